"""The dates that label a table's rows, and the ones that a question asks about."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from fermi_mcts._language.names import years_in
from fermi_mcts._units.numerals import YEAR

_NAMES = (
    "january february march april may june july august september october november december "
    "januar februar märz april mai juni juli august september oktober november dezember"
)
_MONTHS = {
    spelling: place % 12 + 1
    for place, name in enumerate(_NAMES.split())
    for spelling in (name, name[:3], name[:4])
}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_YEAR = rf"(?:fy ?)?(?P<year>{YEAR})"
_TIME = r"(?:[t ][0-9:.+z-]+(?: ?[ap]m)?)?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_YEAR}(?:[-/.年](?P<month>[0-9]{{1,2}})月?(?:[-/.]?(?P<day>[0-9]{{1,2}})日?{_TIME})?|年)?",
        rf"(?:(?P<day>[0-9]{{1,2}})[ .-]+)?(?P<month>{_MONTH})\.?"
        rf"(?:[ -]{_YEAR}|[ -]'?(?P<yy>\d\d))?",
        rf"(?P<month>{_MONTH})\.? (?P<day>[0-9]{{1,2}}),? {_YEAR}",
        rf"(?P<month>[0-9]{{1,2}})[/.]{_YEAR}",
        rf"(?P<day>[0-9]{{1,2}})[-/.](?P<month>[0-9]{{1,2}})[-/.](?:{_YEAR}|(?P<yy>\d\d)){_TIME}",
        rf"q(?P<quarter>[1-4])(?:[ /-]{_YEAR})?",
        rf"{_YEAR}[ /-]?q(?P<quarter>[1-4])",
    )
]
_SLASHED = re.compile(r"([0-9]{1,2})/([0-9]{1,2})/")
_SERIAL = re.compile(r"([2-6][0-9]{4})(?:\.[0-9]+)?")
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_PART = re.compile(r"\b(?i:q([1-4])|(first|second|third|fourth) (quarter|half))\b")
_NAMED_MONTH = re.compile(
    rf"(?:\b([0-9]{{1,2}})(?:st|nd|rd|th)? )?(?<= )(?=[A-Z])((?i:{_MONTH}))\b"
)
_WEEK_OF = re.compile(r"(?i)\bweek (?:of|from|beginning|commencing|starting) \d")
_SPAN = re.compile(rf"(?i)(?:{_MONTH}|[0-9]{{4}})(?: to | through |[-–])\w|between ")


class Period(NamedTuple):
    """0 stands for a part that is not stated. A quarter has its first month."""

    year: int = 0
    month: int = 0
    day: int = 0
    is_quarter: bool = False

    def __str__(self) -> str:
        month = f"Q{self.month // 3 + 1}" if self.is_quarter else calendar.month_abbr[self.month]
        return " ".join(str(part) for part in (self.day, month, self.year) if part)


@dataclass(frozen=True)
class Window:
    """The years, months and days that a question names. None named means any."""

    years: frozenset[int]
    months: frozenset[int]
    days: frozenset[int]

    @staticmethod
    def of(question: str) -> "Window":
        named = _NAMED_MONTH.findall(question)
        years, months = set(years_in(question)), {_MONTHS[month.lower()] for _, month in named}
        if _SPAN.search(question):
            years, months = ({*range(min(of), max(of) + 1)} if of else of for of in (years, months))
        for quarter, ordinal, part in _PART.findall(question):
            place, length = int(quarter or _ORDINALS[ordinal.lower()]), 6 if part == "half" else 3
            months |= set(range((place - 1) * length + 1, place * length + 1))
        days = frozenset(int(day) for day, _ in named if day)
        if _WEEK_OF.search(question):
            days = frozenset(day + later for day in days for later in range(7))
        return Window(frozenset(years), frozenset(months), days)

    def holds(self, period: Period) -> bool:
        months = {period.month + later for later in range(3 if period.is_quarter else 1)}
        return (
            (not self.years or not period.year or period.year in self.years)
            and (not self.months or not period.month or months <= self.months)
            and (not self.days or not period.day or period.day in self.days)
        )


def without_days(question: str) -> str:
    """The 2 of "2 March" does not name "Room 2"."""
    return _NAMED_MONTH.sub(r"\2", question)


def read_period(cell: str, *, month_first: bool = False) -> Period | None:
    cell = " ".join(cell.lower().split())
    if not (match := next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None)):
        return None
    parts = match.groupdict()
    year = int(parts["year"] or (f"20{parts['yy']}" if parts.get("yy") else 0))
    if quarter := parts.get("quarter"):
        return Period(year, 3 * int(quarter) - 2, is_quarter=True)
    month, day = _MONTHS.get(parts["month"]) or int(parts["month"] or 0), int(parts.get("day") or 0)
    if month_first and _SLASHED.match(cell):
        month, day = day, month
    return Period(year, month, day) if month <= 12 and day <= 31 else None


def from_serial(cell: str) -> str:
    """A date that a spreadsheet has left as its number of days."""
    days = _SERIAL.fullmatch(cell)
    return str(date(1899, 12, 30) + timedelta(int(days[1]))) if days else cell


def read_periods(cells: Sequence[str]) -> tuple[list[Period], bool] | None:
    """A column's dates, and whether their months are sure: 01/02/2024 gives only its year."""
    start = [cell for cell in cells if cell][:20]
    if 2 * sum(bool(read_period(x) or _SLASHED.match(x)) for x in start) <= len(start):
        return None
    ways = [{x: read_period(x, month_first=first) for x in set(cells)} for first in (False, True)]
    most = max(sum(map(bool, read.values())) for read in ways)
    readings = [
        [read[cell] or Period() for cell in cells]
        for read in ways
        if sum(map(bool, read.values())) == most
    ]
    # Monthly rows are dated the first of each month, rather than each day of January.
    monthly = [each for each in readings if len({one.day for one in each if one.day}) == 1]
    if readings[0] == readings[-1] or len(monthly) == 1:
        return (monthly or readings)[0], True
    return [Period(each.year) for each in readings[0]], False


def spans_of(dates: Sequence[Period], period: str) -> float:
    """How many days, months or whole years these distinct dates cover. 0 if they do not tell."""
    if not dates:
        return 0
    months = len({each[:2] for each in dates if each.month}) * (3 if dates[0].is_quarter else 1)
    days = len(dates) if all(each.day for each in dates) and len(dates) > months else 0
    years = (0 if months % 12 else months / 12) if months else len(dates)
    return {"day": days, "month": months, "year": years}.get(period, 0)


def describe(dates: Sequence[Period]) -> str:
    """Of sorted dates: "3 Jan 2024", "Jan 2024 to Mar 2024", or "2024" for all of its months."""
    ends = [*dates[:1], *dates[-1:]]
    if len({each[:2] for each in dates}) > 1:
        ends = [each._replace(day=0) for each in ends]
    if dates and dates[0].year == dates[-1].year and spans_of(dates, "year") == 1:
        return str(dates[0].year or "all twelve months")
    return " to ".join(dict.fromkeys(map(str, ends)))
