"""The period that a rate needs to answer a question. It becomes a line, and is never hidden."""

import math
from collections.abc import Iterable

from fermi_mcts._sheet.computation import Misfit, compute
from fermi_mcts._sheet.lines import Line, Sheet, unused_name
from fermi_mcts._units import (
    Formula,
    Literal,
    Operation,
    Quantity,
    Unknown,
    format_formula,
    parse_value,
    product_terms,
    substitute,
)


def over_period(sheet: Sheet, period: Quantity | None) -> Sheet:
    """Litres per day answer "How many litres in a week?". A sheet that fits is left as it is."""
    computed = compute(sheet)
    fault = computed.errors.get(computed.answer_name)
    if period is None or fault is None or not isinstance(fault.__cause__, Misfit):
        return sheet
    answer = sheet.line(computed.answer_name)
    formula = parse_value(answer.text)
    rates = [row.quantity.unit for row in computed.rows.values()]
    line = period_line(period, [each.name for each in sheet.lines])
    versions: list[tuple[Formula, list[Line]]]
    if spelt_out := with_days_named(formula, period, rates):
        versions = [(spelt_out, [])]
    else:
        versions = [(Operation(sign, formula, Unknown(line.name)), [line]) for sign in "*/"]
    for version, added in versions:
        mended = sheet.with_lines(
            *added, answer.model_copy(update={"text": format_formula(version)})
        )
        if not compute(mended).errors:
            return mended
    return sheet


def period_line(period: Quantity, taken: Iterable[str]) -> Line:
    name = unused_name("period", list(taken))
    return Line(name=name, text=format_formula(Literal(period)), source="question", supplied=True)


def with_days_named(formula: Formula, period: Quantity, rates: Iterable[str]) -> Formula | None:
    """`[water] * 365` spells the year out already, so the 365 gets its unit, and no year is added.

    `rates` are the units of the formula's inputs.
    """
    spans = {
        name
        for unit in rates
        for name in unit.split("/")[1:]
        if Quantity(1, f"1/{name}").fits("1/s")
    }
    for sign, term in product_terms(formula):
        if sign == "*" and isinstance(term, Literal) and not term.unit and term.quantity.value > 1:
            for span in sorted(spans):
                named = Quantity(term.quantity.value, span)
                if span[0].isalpha() and math.isclose(named.si, period.si, rel_tol=0.02):
                    return substitute(formula, {term: Literal(named)})
    return None
