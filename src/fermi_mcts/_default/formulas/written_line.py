"""From a line that the model wrote to a formula of the right dimension."""

import re
from dataclasses import dataclass, field

from fermi_mcts._default.formulas import remedies
from fermi_mcts._language.hints import PER_PERIOD
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    Formula,
    Literal,
    Quantity,
    Unknown,
    as_difference,
    dimension_of,
    divide_units,
    formula_unit,
    literals,
    parse_formula,
    parse_unit,
    product_terms,
    substitute,
    unknowns,
)

MOST_UNKNOWNS = 6
_PERIODS = "second|minute|hour|day|week|month|year"
_ONE_PERIOD = re.compile(rf"(?:length|duration) of (?:an?|one) ({_PERIODS})")


@dataclass(frozen=True)
class Proposal:
    formula: Formula
    unit: str
    """The unit that the formula is meant to give."""
    fits: bool
    """Whether it has that unit's dimension."""
    repaired: bool = False
    """Whether that took a change which may have lost the model's meaning."""
    period: Quantity | None = field(default=None, compare=False)
    """The question's, if a mend added it."""
    supplied: frozenset[str] = field(default=frozenset(), compare=False)
    """The unknowns that a mend added."""


def read_proposal(
    line: str, unit: str | None, period: Quantity | None = None, question: str = ""
) -> Proposal | None:
    """Read `UNIT = FORMULA`. A `unit` that the question settles overrules the line's own."""
    stated, _, text = one_line(line).strip("`* ").rpartition("=")
    try:
        formula = parse_formula(text)
        formula = substitute(formula, {each: _declared(each) for each in unknowns(formula)})
        formula = substitute(formula, _temperature_changes(formula, question))
        if len(unknowns(formula)) > MOST_UNKNOWNS or any(each.spread for each in literals(formula)):
            return None
        unit = parse_unit(stated) if unit is None else unit
        for version in remedies.versions(formula, unit, period, question):
            if _fits(version, unit):
                added = frozenset(each.name for each in unknowns(version)) - {
                    u.name for u in unknowns(formula)
                }
                is_own = any(each.quantity == period for each in literals(formula))
                return Proposal(
                    version, unit, fits=True, period=None if is_own else period, supplied=added
                )
        repaired = {each for each in remedies.repairs(formula) if _fits(each, unit)}
        if len(repaired) == 1:
            return Proposal(repaired.pop(), unit, fits=True, repaired=True)
        return Proposal(formula, unit, fits=False)
    except ValueError:
        return None


def _fits(formula: Formula, unit: str) -> bool:
    """An unknown divided by itself would pass the check, and say nothing."""
    terms = product_terms(formula)
    cancels = any({("*", each), ("/", each)} <= set(terms) for each in unknowns(formula))
    return not cancels and dimension_of(formula_unit(formula)) == dimension_of(unit)


def _declared(unknown: Unknown) -> Formula:
    """Give the unknown a unit that agrees with its name: whatever is "per day" is a rate."""
    unit = unknown.unit or ""
    if (period := _ONE_PERIOD.fullmatch(unknown.name)) and Quantity(1, unit).fits("s"):
        return Literal(Quantity(1, period[1]))  # The length of a month needs no guess.
    if (period := PER_PERIOD.search(unknown.name)) and "/" not in unit:
        unit = divide_units(unit, period[1])
    return Unknown(unknown.name, unit)


def _temperature_changes(formula: Formula, question: str) -> dict[Formula, Formula]:
    """Heating "by 10 °C" is a difference, not 283 K."""
    return {
        each: Literal(as_difference(each.quantity))
        for each in literals(formula)
        if re.search(rf"\b(?:by|rise of) (?:\w+ )?{each.quantity.value:g}\b", question)
    }
