"""Which of a table's columns multiply, row by row, to an amount that can be added up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

from fermi_mcts._documents.headers import SHARE
from fermi_mcts._language.names import meaning
from fermi_mcts._units import Quantity, currency_of, multiply_units

MOST_FACTORS = 4
MOST_COLUMNS = 8

_PERIODS = ("day", "week", "month", "year")
_PER_ITEM = re.compile(
    r"(?i)\b(?:per (?!year|annum|month|week|day)|price|each|unit\b"
    r"|average|avg|mean|rate|salary|wage|(?:daily|hourly|nightly) fee)"
)
_MEAN = re.compile(r"(?i)\b(?:average|avg|mean)\b")
_ALREADY_TOTAL = re.compile(r"(?i)\b(?:total|amount|revenue|sales|turnover)\b")


@dataclass(frozen=True)
class Column:
    name: str
    unit: str
    values: list[float | None]
    document: str = ""
    """Where it is borrowed from, if from another table."""

    @property
    def measured(self) -> str:
        """The litres of L/km. Empty for a count or a share."""
        return "" if self.unit == SHARE else self.unit.partition("/")[0].removeprefix("1")

    @property
    def divisors(self) -> list[str]:
        return re.split(r"/|(?<!\*)\*(?!\*)", re.sub(r"[()]", "", self.unit.partition("/")[2]))

    @property
    def is_rate(self) -> bool:
        """Whether it is per something other than a day or a longer period."""
        return any(each and each not in _PERIODS for each in self.divisors)

    @property
    def is_per_item(self) -> bool:
        return self.unit == SHARE or self.is_rate or bool(_PER_ITEM.search(self.name))

    @property
    def is_mean(self) -> bool:
        """Whether it is an average that is no price, and does not say of what."""
        is_plain = not (self.is_rate or self.unit == SHARE or currency_of(self.unit))
        return is_plain and _PER_ITEM.search(_MEAN.sub("", self.name)) is None and self.is_per_item

    @property
    def is_count(self) -> bool:
        return not self.measured and not self.is_per_item

    @property
    def is_total(self) -> bool:
        return bool(_ALREADY_TOTAL.search(self.name))


def products(
    columns: Sequence[Column], count: Column | None, question: str
) -> Iterator[tuple[Sequence[Column], str]]:
    """With their units, those nearest to the question first. `count` is in every one."""
    asked = meaning(question)

    def nearness(*factors: Column) -> int:
        return -len(meaning(" ".join(each.name for each in factors)) & asked)

    usable = [each for each in columns if each.is_count or not (count and each.is_total)]
    usable = [each for each in usable if each.unit != SHARE or nearness(each)]
    # Another table's count is of its own rows, and would be counted again in each of these.
    usable = [each for each in usable if not (each.document and each.is_count)]
    usable = sorted(sorted(usable, key=nearness)[:MOST_COLUMNS], key=columns.index)
    chains = [
        factors
        for length in range(MOST_FACTORS, 1, -1)
        for factors in combinations(usable, length)
        if (not count or count in factors) and _cancel(factors, is_counted=bool(count))
        if count or not any(each.is_mean for each in factors) or _count_is_asked(factors, asked)
    ]
    for factors in sorted(chains, key=lambda chain: nearness(*chain)):
        yield factors, reduce(multiply_units, [x.unit for x in factors if x.unit != SHARE], "")


def _count_is_asked(factors: Sequence[Column], asked: frozenset[str]) -> bool:
    """A server's average power may be over time, and then its cores do not multiply it."""
    return all(meaning(each.name) & asked for each in factors if each.is_count)


def _cancel(factors: Sequence[Column], *, is_counted: bool) -> bool:
    """Whether each "per" meets its amount, and one amount is left, for at most one period."""
    amounts, periods = [each.measured for each in factors if each.measured], []
    for per in (per for each in factors for per in each.divisors if per):
        is_period = per in _PERIODS  # Hours a day meet days a week, and not hours.
        met = [x for x in amounts if (x == per if is_period else Quantity(1, x).fits(per))]
        if met:
            amounts.remove(met[0])
        elif is_period:
            periods.append(per)
        else:
            return False
    counts = sum(each.is_count for each in factors)
    if counts > 1 or len(periods) > 1 or (len(amounts) > 1 and not _is_energy(amounts)):
        return False
    per_thing = any(x.is_per_item and not x.is_rate and x.unit != SHARE for x in factors)
    if counts and not is_counted:  # A site's staff times its floor area is nothing.
        return any(each.is_per_item for each in factors)
    return bool(counts) or not per_thing


def _is_energy(amounts: Sequence[str]) -> bool:
    kinds = [{like for like in ("W", "s") if Quantity(1, x).fits(like)} for x in amounts]
    return kinds in ([{"W"}, {"s"}], [{"s"}, {"W"}])
