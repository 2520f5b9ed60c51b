"""From a line that the model wrote to a formula of the right dimension."""

import re
from dataclasses import dataclass

from fermi_mcts._quantities import (
    Formula,
    Literal,
    Operation,
    Quantity,
    Unknown,
    dimension_of,
    divide_units,
    formula_unit,
    parse_formula,
    parse_unit,
    substitute,
    unknowns,
)
from fermi_mcts._text import one_line

MOST_UNKNOWNS = 7

_PER_PERIOD = re.compile(r"\bper (second|minute|hour|day|week|month|year)\b")
_TIME_COUNTED = re.compile(r"^(?:number of )?(?:\w+ )?(second|minute|hour|day|week|month)s\b")


@dataclass(frozen=True)
class Proposal:
    formula: Formula
    unit: str
    """The unit that the formula is meant to give."""
    fits: bool
    """Whether it has that unit's dimension."""


def read_proposal(line: str, unit: str | None, period: Quantity | None) -> Proposal | None:
    """Read `UNIT = FORMULA`. A `unit` that the question settles overrules the line's own."""
    stated, _, text = one_line(line).strip("`* ").rpartition("=")
    try:
        formula = parse_formula(text)
        formula = substitute(formula, {each: _declared(each) for each in unknowns(formula)})
        if len(unknowns(formula)) > MOST_UNKNOWNS:
            return None
        unit = parse_unit(stated) if unit is None else unit
        for version in _with_periods_mended(formula, period):
            if dimension_of(formula_unit(version)) == dimension_of(unit):
                return Proposal(version, unit, fits=True)
        return Proposal(formula, unit, fits=False)
    except ValueError:
        return None


def _declared(unknown: Unknown) -> Unknown:
    """Give the unknown a unit that agrees with its name: whatever is "per day" is a rate."""
    unit = unknown.unit or ""
    if (period := _PER_PERIOD.search(unknown.name)) and "/" not in unit:
        if not unit and (counted := _TIME_COUNTED.search(unknown.name)):
            unit = counted[1]
        unit = divide_units(unit, period[1])
    return Unknown(unknown.name, unit)


def _with_periods_mended(formula: Formula, period: Quantity | None) -> list[Formula]:
    """The formula, then with the question's period added, then without a closing period."""
    versions = [formula]
    if period:
        versions.append(Operation("*", formula, Literal(period)))
    match formula:
        case Operation("*", rest, Literal(last)) if last.value == 1 and last.fits("s"):
            versions.append(rest)
    return versions
