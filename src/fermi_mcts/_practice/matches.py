"""Finding the lines that a student's sheet and ours have in common, either way up."""

import math
import re

from fermi_mcts._api import Estimate
from fermi_mcts._api.summary import UNSURE
from fermi_mcts._facts.lookup import find_fact
from fermi_mcts._language.names import likeness, meaning, proper_names
from fermi_mcts._practice.attempts import Attempt, unstated_period
from fermi_mcts._record import Record
from fermi_mcts._sheet import Row, Sheet, compute, ends_in_unit, line_of
from fermi_mcts._units import PERCENT, Quantity, Unit, physical, portable_unit
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.things import listed_thing

LEAST_LIKENESS = 0.6

_PER = re.compile(r"(?P<above>.+?)(?: per | ?/ ?)(?P<below>.+?)(?= per | in | of | ?/|$)", re.I)
_PER_JA = re.compile(r"(?P<below>.+?)(?:あたり|当たり)の?(?P<above>.+)")


class Match(Record):
    """A line that both sheets have."""

    name: str
    """As the student wrote it."""
    our_name: str
    yours: float
    """Restated as our line is: in its unit, and the same way up."""
    ours: float
    unit: str
    decades: float
    """Powers of ten by which `yours` lies above ours; negative if below."""
    reciprocal: bool = False
    """Whether the student wrote it the other way up, as households per pole."""
    unit_assumed: bool = False
    """Whether the student wrote a bare number, which we took to be in our line's unit."""
    is_doubted: bool = False
    """Whether ours is a guess that is unsure, or whose range holds the student's figure."""

    @property
    def is_high(self) -> bool:
        """Of the figure as the student typed it."""
        return (self.decades > 0) != self.reciprocal


def matches_of(attempt: Attempt, estimate: Estimate) -> tuple[Match, ...]:
    """Each input with the likest of the lines that we show. Those that differ most come first."""
    ours: dict[str, Row] = {}
    for sheet in (estimate.sheet, estimate.second_opinion):
        if sheet and not (computed := compute(sheet)).errors:
            for row in computed.used[:-1]:
                ours.setdefault(row.line.name, row)
    given = meaning(" ".join(proper_names(estimate.question)))
    matches = []
    for row in attempt.read.inputs:
        alike = {name: _likeness(row, other, given) for name, other in ours.items()}
        names = sorted(ours, key=lambda name: -alike[name])
        found = (_match(row, ours[name]) for name in names if alike[name] >= LEAST_LIKENESS)
        if not row.line.supplied and (
            match := _with_a_reference(row, estimate) or next(filter(None, found), None)
        ):
            matches.append(match)
    return tuple(sorted(matches, key=lambda match: -abs(match.decades)))


def _with_a_reference(yours: Row, estimate: Estimate) -> Match | None:
    """A known figure of that very name says more than a line of ours."""
    if not estimate.settings.get("facts"):
        return None
    if not (known := find_fact(yours.line.name, portable_unit(yours.unit), estimate.question)):
        return None
    return _match(yours, compute(Sheet(lines=(line_of(known.factor(yours.line.name)),))).answer)


def decades_between(yours: Quantity, ours: Quantity) -> float | None:
    if yours.fits(ours.unit) and all(0 < each.si < math.inf for each in (yours, ours)):
        return math.log10(yours.si) - math.log10(ours.si)
    return None


def _likeness(yours: Row, ours: Row, given: frozenset[str]) -> float:
    """The question's proper names go without saying, and units make up for a terse name."""
    one, other = (meaning(_name(row)) - given for row in (yours, ours))
    is_same_measure = yours.term.dimension == ours.term.dimension and yours.term.dimension.powers
    is_alike = _ratio_power(yours, ours) or (
        one and other and (one == other or (is_same_measure and one < other))
    )
    return max(likeness(_name(yours), _name(ours)), LEAST_LIKENESS if is_alike else 0)


def _name(row: Row) -> str:
    """With one word for each counted thing: homes are households."""
    return " ".join(listed_thing(word) or word for word in row.line.name.split())


def _ratio_power(yours: Row, ours: Row) -> int:
    """1 for ratios of the same counted things, -1 for one the other way up, and otherwise 0."""
    mine, theirs = dict(yours.unit.things), ours.unit.things
    powers = (n for n in (1, -1) if mine == {name: n * power for name, power in theirs})
    return next(powers, 0) if len(mine) > 1 else 0


def _match(yours: Row, ours: Row) -> Match | None:
    if (is_inverse := _is_inverse(yours, ours)) is None:
        return None
    unit, our_unit = _with_period(yours), _with_period(ours)
    is_borrowed = not yours.unit.powers and ours.unit.powers not in ((), PERCENT.powers)
    if not (yours.unit.powers or ours.unit.powers == PERCENT.powers):
        unit = _borrowed(unit, our_unit**-1 if is_inverse else our_unit)
    elif not yours.unit.powers and yours.value > 1 >= ours.term.si:
        unit = PERCENT
    if is_inverse and not yours.value:
        return None
    value, unit = (1 / yours.value, unit**-1) if is_inverse else (yours.value, unit)
    mine, theirs = Quantity(value, physical(unit)), Quantity(ours.value, physical(our_unit))
    decades = decades_between(mine, theirs)
    if decades is None or not math.isfinite(value := mine.to(theirs.unit).value):
        return None
    low, high = ends_in_unit(ours)
    is_unsure = (ours.line.confidence or 1) < UNSURE
    return Match(
        name=yours.line.name,
        our_name=ours.line.name,
        yours=value,
        ours=theirs.value,
        unit=theirs.unit,
        decades=decades,
        reciprocal=is_inverse,
        unit_assumed=is_borrowed,
        is_doubted=ours.line.source == "model" and (is_unsure or low <= value <= high),
    )


def _is_inverse(yours: Row, ours: Row) -> bool | None:
    """None if they share words, but are ratios of different things."""
    if yours.term.dimension.powers and ours.term.dimension.powers:
        return not (yours.term.dimension * ours.term.dimension).powers
    if power := _ratio_power(yours, ours):
        return power < 0
    one, other = _nouns(_name(yours)), _nouns(_name(ours))
    if not (one and other) or (one[0] & other[0] and one[1] & other[1]):
        return False
    if one[0] & other[1] and one[1] & other[0]:
        return True
    return False if unstated_period(yours) or unstated_period(ours) else None


def _nouns(name: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """What is counted, and what per: "people per piano tuner" is person and tuner."""
    if not (sides := _PER.match(name) or _PER_JA.match(name)):
        return None
    return meaning(sides["above"]), meaning(sides["below"].rpartition(" ")[2])


def _with_period(row: Row) -> Unit:
    period = unstated_period(row)
    return Unit(row.unit.powers) / Unit.of(period) if period else Unit(row.unit.powers)


def _borrowed(period: Unit, ours: Unit) -> Unit:
    """A bare number is in our line's unit, but for the period that its own name states."""
    if not period:
        return ours
    kept = [(name, n) for name, n in ours.powers if n > 0 or Unit.of(name).dimension != TIME]
    return Unit(tuple(kept)) * period
