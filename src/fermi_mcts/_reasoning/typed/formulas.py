"""From a line that the model wrote to a formula of the right dimension."""

import re
from collections.abc import Iterator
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
    literals,
    parse_formula,
    parse_unit,
    substitute,
    unknowns,
)
from fermi_mcts._text import one_line

MOST_UNKNOWNS = 6
PER_PERIOD = re.compile(r"\bper (second|minute|hour|day|week|month|year)\b")

_TIME_COUNTED = re.compile(r"^(?:number of )?(?:\w+ )?(second|minute|hour|day|week|month)s\b")
_IN_ONE_UNIT = re.compile(r"\b(?:in|of) (?:a|one) (litre|liter|gallon|kilogram|gram|tonne) of\b")
_CONTAINERS = re.compile(r"\bhow many (\w+?)(?:(?<=ss)e|(?<=[cs]h)e|(?<=x)e)?s of (\w+)", re.I)
_WATERY = re.compile(
    r"\b(?:water|rain|ice|milk|beer|wine|tea|coffee|juice|soda|soup|blood|sweat|tears)\b", re.I
)
_WATER = Unknown("density of water", "kg/m**3")


@dataclass(frozen=True)
class Proposal:
    formula: Formula
    unit: str
    """The unit that the formula is meant to give."""
    fits: bool
    """Whether it has that unit's dimension."""


def read_proposal(
    line: str, unit: str | None, period: Quantity | None = None, question: str = ""
) -> Proposal | None:
    """Read `UNIT = FORMULA`. A `unit` that the question settles overrules the line's own."""
    stated, _, text = one_line(line).strip("`* ").rpartition("=")
    try:
        formula = parse_formula(text)
        formula = substitute(formula, {each: _declared(each) for each in unknowns(formula)})
        formula = substitute(formula, _temperature_changes(formula, question))
        if len(unknowns(formula)) > MOST_UNKNOWNS:
            return None
        unit = parse_unit(stated) if unit is None else unit
        for version in _versions(formula, period, question):
            if dimension_of(formula_unit(version)) == dimension_of(unit):
                return Proposal(version, unit, fits=True)
        return Proposal(formula, unit, fits=False)
    except ValueError:
        return None


def _declared(unknown: Unknown) -> Unknown:
    """Give the unknown a unit that agrees with its name: whatever is "per day" is a rate."""
    unit = unknown.unit or ""
    if (period := PER_PERIOD.search(unknown.name)) and "/" not in unit:
        unit = divide_units(unit, period[1])
    return Unknown(unknown.name, unit)


def _temperature_changes(formula: Formula, question: str) -> dict[Formula, Formula]:
    """Heating "by 10 °C" is a difference, not 283 K."""
    return {
        each: Literal(each.quantity.as_difference)
        for each in literals(formula)
        if re.search(rf"\b(?:by|rise of) (?:\w+ )?{each.quantity.value:g}\b", question)
    }


def _versions(formula: Formula, period: Quantity | None, question: str) -> Iterator[Formula]:
    """The formula as written, and then with each of the slips mended that have one remedy."""
    for reading in (formula, substitute(formula, {u: _reread(u) for u in unknowns(formula)})):
        yield reading
        if period and not any(each.quantity == period for each in literals(reading)):
            yield Operation("*", reading, Literal(period))
    match formula:
        case Operation("*", rest, Literal(last)) if last.value == 1 and last.fits("s"):
            yield rest
    if containers := _CONTAINERS.search(question):  # Cups of tea were asked for, not litres.
        one = f"one {containers[1]} of {containers[2]}".lower()
        yield Operation("/", formula, Unknown(f"volume of {one}", "L"))
        yield Operation("/", formula, Unknown(f"mass of {one}", "kg"))
    if _WATERY.search(question) and formula_unit(formula) in ("kg", "m**3", "m**3/kg", "kg/m**3"):
        yield Operation("*", formula, _WATER)
        yield Operation("/", formula, _WATER)


def _reread(unknown: Unknown) -> Unknown:
    """The other unit that a name allows: working days are days; salt in a litre is per litre."""
    unit = unknown.unit or ""
    if unit.startswith("1/") and (counted := _TIME_COUNTED.search(unknown.name)):
        return Unknown(unknown.name, divide_units(counted[1], unit[2:]))
    if "/" not in unit and (amount := _IN_ONE_UNIT.search(unknown.name)):
        return Unknown(unknown.name, divide_units(unit, amount[1]))
    return unknown
