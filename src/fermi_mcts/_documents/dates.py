"""Dates in any layout, and whether a column of them starts with the day or the month."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from fermi_mcts._documents.database import Grain

if TYPE_CHECKING:
    from dateutil.parser import parser

DateOrder = Literal["day", "month", "unsure"]
"""Which comes first in 03/04/2025."""

_MONTHS = [
    "jan january januar jän janv janvier ene enero gen gennaio januari janeiro",
    "feb february februar févr février febrero febbraio februari fev fevereiro",
    "mar march märz mär mrz mars marzo maart mrt março",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio mei maio",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
]
_SHORT_NAMES = ["", *(names[:3].title() for names in _MONTHS)]
_MONTH = "|".join(" ".join(_MONTHS).split())
_YEAR = r"(?:1[5-9]|2[01])\d\d"
_NAMED = re.compile(rf"(?<![^\W\d])(?:{_MONTH})(?![^\W\d])")
_TIME = re.compile(r"(?:,? |t)\d\d?:\d\d[\d:.]*(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+][\d:]+))*$")
_EITHER = re.compile(r"(?:[a-z]+,? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d\d|\d{4})\.?")
_YEAR_FIRST = re.compile(rf"{_YEAR}[-/.] ?\d\d?[-/.] ?\d\d?\.?")
_PERIODS = [
    re.compile(form)
    for form in (
        rf"(?:fy ?)?(?P<year>{_YEAR})年?|fy ?(?P<yy>\d\d)",
        rf"(?P<year>{_YEAR})[-/.m年](?P<month>\d\d?)月?",
        rf"(?P<month>\d\d?)(?:[-/.](?P<year>{_YEAR})|月)",
        rf"q(?P<quarter>[1-4])(?:[ /-]?(?:fy ?)?(?:(?P<year>{_YEAR})|'?(?P<yy>\d\d)))?",
        rf"(?:fy ?)?(?P<year>{_YEAR})[ /-]?q(?P<quarter>[1-4])",
    )
]
_SHORT_YEAR = re.compile(r"^([^\W\d]+\.?)(?:-| ?['’])(\d\d)$")
_IN_A_NAME = re.compile(rf"{_NAMED.pattern}|\bq[1-4]\b|\d+")


class Period(NamedTuple):
    """0 stands for a part that is not stated. A quarter has its first month."""

    year: int = 0
    month: int = 0
    day: int = 0
    is_quarter: bool = False

    def __str__(self) -> str:
        month = f"Q{self.month // 3 + 1}" if self.is_quarter else _SHORT_NAMES[self.month]
        return " ".join(str(part) for part in (self.day, month, self.year) if part)

    @property
    def grain(self) -> Grain:
        if self.is_quarter:
            return "quarter"
        return "day" if self.day else "month" if self.month else "year"

    @property
    def iso(self) -> str:
        return f"{self.year:04}-{self.month or 1:02}-{self.day or 1:02}"


def without_time(text: str) -> str:
    return _TIME.sub("", text.lower()) if ":" in text else text


@lru_cache(maxsize=4096)
def read_period(text: str, order: DateOrder = "day") -> Period | None:
    """A day, a month, a quarter or a year, if that is all of the text."""
    text = " ".join(without_time(text).lower().split())
    text = re.sub(r"年(\d+)月(\d+)日", r"-\1-\2", text)
    if len(text) > 40:
        return None
    if found := next(filter(None, (form.fullmatch(text) for form in _PERIODS)), None):
        parts = {name: int(part) for name, part in found.groupdict().items() if part}
        year = parts.get("year") or (2000 + parts["yy"] if "yy" in parts else 0)
        month = 3 * parts["quarter"] - 2 if "quarter" in parts else parts.get("month", 0)
        is_possible = month <= 12 and (month or "month" not in parts)
        return Period(year, month, 0, "quarter" in parts) if is_possible else None
    either = _EITHER.fullmatch(text)
    with suppress(ValueError, OverflowError):
        if either or _YEAR_FIRST.fullmatch(text) or _NAMED.search(text):
            text = _SHORT_YEAR.sub(r"\1 20\2", text)
            # The parts that the text states are those that do not follow the default.
            one, other = (
                _parser().parse(text, default, dayfirst=bool(either) and order != "month")
                for default in (datetime(2000, 1, 1), datetime(2004, 1, 15))
            )
            year, day = one.year * (one.year == other.year), one.day * (one.day == other.day)
            return Period(year, one.month, day)
        if re.fullmatch(r"\d{4}-w\d\d", text):
            return Period(*date.fromisoformat(text.upper()).timetuple()[:3])
    return None


def from_number(text: str) -> str:
    """A date that is left as a spreadsheet's count of days, or as 20250314 or 202503."""
    if days := re.fullmatch(r"([2-6]\d{4})(?:\.\d+)?", text):
        return str(date(1899, 12, 30) + timedelta(int(days[1])))
    packed = re.fullmatch(rf"({_YEAR})(\d\d)(\d\d)?", text)
    return "-".join(filter(None, packed.groups())) if packed else text


def with_years(texts: Sequence[str]) -> list[str]:
    """The dates with any short year in full: "Jan 25, Feb 25" are months, "Jan 18, Jan 25" days."""
    pairs = {pair.groups() for text in texts if (pair := re.fullmatch(r"(\D+) ([23]\d)", text))}
    dated = sum(bool(re.search(r"\d", text)) for text in set(texts))
    is_monthly = len(pairs) == dated >= 2 * len({number for _, number in pairs}) > 0
    return [re.sub(r" (?=\d\d$)", " 20", text) if is_monthly else text for text in texts]


def find_order(texts: Sequence[str], context: Period) -> DateOrder | None:
    """Whether day or month comes first in a column's distinct dates. None if it never matters."""
    written = [found for text in texts if (found := _EITHER.fullmatch(text.lower()))]
    day_first = any(int(each[1]) > 12 for each in written)
    month_first = any(int(each[3]) > 12 for each in written)
    if day_first != month_first:
        return "day" if day_first else "month"
    if all(int(each[1]) == int(each[3]) for each in written):
        return None
    if day_first:
        return "unsure"
    if all(each[2] == "." for each in written):
        return "day"
    orders: tuple[DateOrder, ...] = ("day", "month")
    signs = {x: _signs([read_period(each[0], x) for each in written], context) for x in orders}
    return "unsure" if signs["day"] == signs["month"] else max(orders, key=signs.__getitem__)


def _signs(periods: Iterable[Period | None], context: Period) -> tuple[bool, ...]:
    """What speaks for a reading of dates, the strongest first."""
    days = [date.fromisoformat(each.iso) for each in periods if each]
    steps = [(later - earlier).days for earlier, later in pairwise(days)]
    return (
        all(each.month == context.month for each in days),
        len(days) > 1 and all(each.day == 1 for each in days),
        len(days) > 1 and set(steps) == {7},
        len(days) > 5 and (min(steps) > 0 or max(steps) < 0),
    )


def period_in(name: str) -> Period:
    """The one year, and the one month or quarter, that a title or a file's name holds."""
    name = name.lower().replace("_", " ")
    numeric = re.findall(rf"\b{_YEAR}[- .]\d\d\b", name)
    words = [re.sub(r"\D", "-", x) for x in numeric] + _IN_A_NAME.findall(name)
    found = [period for word in words if (period := read_period(word))]
    years = {each.year for each in found if each.year}
    months = {each._replace(year=0) for each in found if each.month}
    month = months.pop() if len(months) == 1 else Period()
    return month._replace(year=years.pop() if len(years) == 1 else 0)


def without_dates(name: str) -> str:
    """A name without its dates: "sales", of both "Sales March 2025" and "sales_2025-04"."""
    return " ".join(re.findall(r"\w+", _IN_A_NAME.sub(" ", name.lower().replace("_", " "))))


@cache
def _parser() -> "parser":
    from dateutil.parser import parser, parserinfo

    class Words(parserinfo):
        MONTHS = [tuple(names.split()) for names in _MONTHS]  # type: ignore[misc]  # noqa: RUF012
        JUMP = [*parserinfo.JUMP, "de"]  # noqa: RUF012

    return parser(Words())
