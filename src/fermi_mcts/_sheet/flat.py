"""A sheet as one formula over its inputs, which is how programs and format 1 know an estimate."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fermi_mcts._errors import InputError
from fermi_mcts._language import names_a_share
from fermi_mcts._sheet.computation import Computed, LineError, Row, compute
from fermi_mcts._sheet.figures import Factor
from fermi_mcts._sheet.lines import ANSWER, Line, Sheet, Source, unused_name
from fermi_mcts._sheet.propagation import (
    ends_of,
)
from fermi_mcts._units import (
    PERCENT,
    Formula,
    Literal,
    Quantity,
    Spread,
    Unknown,
    format_formula,
    physical,
    portable_unit,
    read_unit,
    substitute,
    unknowns,
    write_formula,
    write_unit,
)
from fermi_mcts._units.formula import ATOM, Written

RECALLED = "recalled figure"
LONGEST_FLAT_FORMULA = 200_000
"""Steps that share steps can double in length with every line."""


def flat_formula(computed: Computed) -> str | None:
    written: dict[str, Written] = {
        row.line.name: (f"[{row.line.name}]", ATOM) for row in computed.inputs
    }
    for row in computed.used:
        if row.line.name not in written:
            if sum(len(written[name][0]) for name in row.uses) > LONGEST_FLAT_FORMULA:
                return None
            written[row.line.name] = write_formula(
                row.term.formula, lambda each: written[each.name]
            )
    return written[computed.answer_name][0]


def factors_of(computed: Computed) -> tuple[Factor, ...]:
    """The inputs that have a value."""
    return tuple(factor_of(row) for row in computed.inputs if not row.line.is_unknown)


def factor_of(row: Row) -> Factor:
    line, unit = row.line, portable_unit(row.term.unit)
    scale, offset = row.scale_in(unit)
    low, high = (float(f"{(end - offset) / scale:.14g}") for end in ends_of(row))
    if not math.isfinite(high - low):
        raise LineError(line.name, "Its range is too wide to compute with.")
    value = row.value_in(unit)
    return Factor(
        name=line.name,
        value=value,
        unit=unit,
        low=min(low, value) if row.term.varies else value,
        high=max(high, value) if row.term.varies else value,
        source=line.source,
        confidence=line.confidence,
        citation=line.citation,
        supplied=line.supplied,
    )


def ends_in_unit(row: Row) -> tuple[float, float]:
    """An input's 5th and 95th percentiles, in the unit that it is shown in."""
    scale, offset = row.scale_in(physical(row.unit))
    low, high = ends_of(row)
    return (low - offset) / scale, (high - offset) / scale


def line_of(factor: Factor) -> Line:
    unit = read_unit(factor.unit)
    low, value, high = factor.low, factor.value, factor.high
    if not unit and names_a_share(factor.name) and high <= 1:
        unit, (low, value, high) = PERCENT, (float(f"{100 * n:.15g}") for n in (low, value, high))
    even = bool(Quantity(0, factor.unit).si)
    amount = (
        value
        if low == high
        else Spread.between(min(low, value), max(high, value), value, even=even)
    )
    text = format_formula(Literal.of(amount, unit))
    return Line(text=text, **factor.model_dump(exclude={"value", "unit", "low", "high"}))


def unknown_line(unknown: Unknown) -> Line:
    unit = replace(read_unit(unknown.unit or ""), things=unknown.things)
    return Line(name=unknown.name, text=f"? {write_unit(unit)}".rstrip(), source="model")


def sheet_of_formula(
    formula: Formula,
    inputs: Iterable[Line],
    unit: str | None,
    question: str = "",
    source: Source = "user",
) -> Sheet:
    """A one-line formula as a sheet. Of two inputs with one name, the later counts."""
    lines = {line.name: line for line in inputs}
    names = [unknown.name for unknown in unknowns(formula)]
    if missing := [name for name in names if name not in lines]:
        raise InputError(f"The formula needs a value for {', '.join(map(repr, missing))}.")
    bare = substitute(formula, {each: Unknown(each.name) for each in unknowns(formula)})
    answer = Line(name=unused_name(ANSWER, lines), text=format_formula(bare), source=source)
    ordered = [lines.pop(name) for name in names]
    return Sheet(question=question, want=want_of(unit), lines=(*ordered, *lines.values(), answer))


def recalled(figure: Factor, question: str = "") -> Sheet:
    """A figure that the model merely recalls is a sheet of one line."""
    line = line_of(figure.model_copy(update={"name": RECALLED}))
    return Sheet(question=question, want=want_of(figure.unit), lines=(line,))


def want_of(unit: str | None) -> str | None:
    return None if unit is None else write_unit(read_unit(unit)) or "count"


def sheet_fields(sheet: Sheet) -> dict[str, Any]:
    """What an `Estimate` or a `Path` holds of a sheet: itself, and its flattened form."""
    computed = compute(sheet)
    return {"sheet": sheet, "formula": flat_formula(computed), "factors": factors_of(computed)}
