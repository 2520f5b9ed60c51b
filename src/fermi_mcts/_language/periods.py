"""The period that a question's amount is for: "a year", "each week", "annual", "1年間に"."""

import re

from fermi_mcts._language.mentions import Mention, find_quantities
from fermi_mcts._units import Powers, Quantity, Unit
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.lexicon import PERIODS, match_unit
from fermi_mcts._units.numerals import match_number

_ADJECTIVES = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "day",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
    "annually": "year",
    "annual": "year",
}
_CUE = re.compile(
    r"\b(?:(?P<per>per|each|every)|(?:in|within|over|during|on) (?:the course of )?"
    r"(?:an?|one|1)|an?|last|this) "
    r"(?:(?:single|typical|average|normal|given|full|whole|calendar) )?"
    rf"|/|\b(?P<adjective>{'|'.join(_ADJECTIVES)})\b",
    re.IGNORECASE | re.ASCII,
)
_DAYS = re.compile(
    r"(?:weekday|night|morning|(?:work(?:ing)?|school|business) day)\b", re.IGNORECASE
)
# "a day's pay", "a year ago"
_NO_PERIOD = re.compile(r"'s|[-^²³23]|\*\*| (?:ago|old|later|earlier|long)\b")
_RELATIVE = re.compile(r"(?: [\w-]+){0,3},? (?:who|which|that|each)\b")
_AS_OBJECT = re.compile(r"\b(?:up|of|for|than|to|into|equal) $", re.IGNORECASE)

_JAPANESE = re.compile(
    r"(?:毎|(?<![0-9十.月])[1一][かヶカヵケ]?)([秒分時日週月年])(?![生目前後]|間?[はっ])|(?<![0-9何一-鿿])([年月])間"
)


def is_time(powers: Powers) -> bool:
    return len(powers) == 1 and powers[0][1] == 1 and Unit(powers).dimension == TIME


def find_period(clause: str) -> Quantity | None:
    """The period of the amount that `clause` asks for. Periods of given amounts are passed over."""
    if japanese := _JAPANESE.search(clause):
        return Quantity(1, PERIODS[japanese[1] or japanese[2]])
    givens = [mention for mention in find_quantities(clause) if not mention.is_year]
    periods = [
        (not cue["per"], period)
        for cue in _CUE.finditer(clause)
        if not any(_belongs_to(given, clause, cue.start()) for given in givens)
        and (period := _read_period(clause, cue))
    ]
    # "per day" outranks "last year" and "in a year"; among equals, the first stands.
    return min(periods, key=lambda found: found[0])[1] if periods else None


def _belongs_to(given: Mention, clause: str, cue: int) -> bool:
    """As in "150 scans a year", and in "80 men who each get a haircut every 5 weeks"."""
    relative = _RELATIVE.match(clause, given.end)
    return given.start < cue < given.end or bool(relative and relative.end() < cue)


def _read_period(clause: str, cue: re.Match[str]) -> Quantity | None:
    if cue["adjective"]:
        return Quantity(1, _ADJECTIVES[cue["adjective"].lower()])
    if _DAYS.match(clause, cue.end()):
        return Quantity(1, "day")
    number = match_number(clause, cue.end(), prose=True) if cue["per"] else None
    unit = match_unit(clause, number.end + 1 if number else cue.end(), "prose")
    if unit is None or not is_time(unit.unit.powers) or _NO_PERIOD.match(clause, unit.end):
        return None
    if not cue["per"] and _AS_OBJECT.search(clause, max(0, cue.start() - 8), cue.start()):
        return None  # "enough for a year" is a given, not the period of the answer
    if number and not 0 < number.value < 1e12:
        return None
    return Quantity(number.value if number else 1, unit.unit.powers[0][0])
