"""An entry is a named figure. The almanac and the constants are text files of them."""

import math
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from fermi_mcts._errors import FermiError
from fermi_mcts._language.name_words import LONG_PERIODS, SHORT_PERIODS
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._sheet.lines import Citation, Source
from fermi_mcts._sheet.temperatures import is_temperature, temperature_reach
from fermi_mcts._units import Quantity, format_quantity, from_zero, parse_unit

FOLDER = Path(__file__).parent

_LINE = re.compile(
    r"(?P<names>[^:]+): (?P<number>[\d.,]+(?:e-?\d+)?)(?: (?P<scale>[mb]illion|trillion))?"
    r" ?(?P<unit>[^~@]*?)(?: ~(?P<spread>[\d.]+))?(?: @(?P<year>\d{4}))?"
)
_90_OVER_80 = 1.645 / 1.282
_DOUBT = {"almanac": 0.05, "reference": 0.0}
"""In decades, beyond the stated spread, for the 90% range to hold as often as it should."""
_SCALES = {None: 1, "million": 1e6, "billion": 1e9, "trillion": 1e12}


@dataclass(frozen=True)
class Entry:
    names: tuple[str, ...]
    value: float
    unit: str
    source: Source
    spread: float = 1.0
    """A real case is within this factor of the value four times in five, by its writer's word."""
    year: int | None = None
    publisher: str = ""

    @cached_property
    def quantity(self) -> Quantity:
        return Quantity(self.value, parse_unit(self.unit))

    @property
    def origin(self) -> str:
        """As a line shows it: "World Bank, 2023" or "almanac"."""
        parts = [self.publisher or self.source, *([str(self.year)] if self.year else [])]
        return ", ".join(parts)

    @property
    def citation(self) -> Citation:
        quote = f"{self.names[0]}: {format_quantity(self.quantity, figures=4)}"
        return Citation(document=self.origin, quote=quote)

    def figure(self, quantity: Quantity | None = None, name: str | None = None) -> Figure:
        """Its own figure, or one that follows from it, with a 90% range."""
        quantity = quantity or self.quantity
        name, citation = name or self.names[0], self.citation if self.publisher else None
        if self.source == "constant":
            return Figure(name, quantity, self.source)
        quantity = from_zero(quantity)
        reach = 10 ** math.hypot(math.log10(self.spread) * _90_OVER_80, _DOUBT[self.source])
        if is_temperature(name, quantity):  # No less sure than a guess.
            reach = min(reach, temperature_reach(quantity.si))
        is_share = quantity.unit == "percent" and quantity.value <= 100
        high = min(quantity.value * reach, 100 if is_share else math.inf)
        low, high = (float(f"{end:.3g}") for end in (quantity.value / reach, high))
        bounds = min(low, quantity.value), max(high, quantity.value)
        return Figure(name, quantity, self.source, citation, bounds)

    @property
    def period(self) -> str | None:
        return period_of(self.unit)


def period_of(unit: str) -> str | None:
    """The period of a rate: "day" for L/day."""
    below = ("second" if each == "s" else each for each in unit.split("/")[1:])
    return next((each for each in below if each in SHORT_PERIODS | LONG_PERIODS), None)


def read_entry(line: str, source: Source = "almanac") -> Entry:
    """`name | another name: value unit ~spread @year`. The unit, spread and year may be absent."""
    if not (parts := _LINE.fullmatch(line.strip())):
        raise FermiError(f"The {source} line {line!r} is not `name: value unit ~spread @year`.")
    return Entry(
        names=tuple(parts["names"].split(" | ")),
        value=float(f"{float(parts['number'].replace(',', '')) * _SCALES[parts['scale']]:.12g}"),
        unit=re.sub("^/", "1/", parts["unit"]),
        source=source,
        spread=float(parts["spread"] or 1),
        year=int(parts["year"]) if parts["year"] else None,
    )


def entry_lines(file: Path) -> list[str]:
    return [
        line for line in file.read_text("utf-8-sig").splitlines() if line.strip()[:1] not in "#"
    ]


@cache
def constants() -> list[Entry]:
    return [read_entry(line, "constant") for line in entry_lines(FOLDER / "constants.txt")]
