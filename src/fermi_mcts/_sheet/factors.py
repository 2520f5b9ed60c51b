"""A sheet's inputs as plain figures, and the sheet as one formula over them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import names_a_share
from fermi_mcts._record import Record
from fermi_mcts._sheet.computation import compute
from fermi_mcts._sheet.lines import ANSWER, Citation, Line, Sheet, Source, unused_name
from fermi_mcts._sheet.propagation import ends_of
from fermi_mcts._sheet.rows import Row
from fermi_mcts._units import (
    PERCENT,
    Formula,
    Literal,
    Quantity,
    Spread,
    Unknown,
    format_formula,
    portable_unit,
    read_unit,
    substitute,
    unknowns,
    write_formula,
    write_unit,
)
from fermi_mcts._units.formula import ATOM, Written
from fermi_mcts._units.units import in_full


class Factor(Record):
    """An input of the sheet."""

    name: str
    value: float
    unit: str
    low: float
    high: float
    """With `low`, the 5th and 95th percentiles. Both equal `value` for an exact figure."""
    source: Source
    confidence: float | None = None
    """How well a guess's samples agreed: their entropy reward, from 0 to 1."""
    citation: Citation | None = None
    supplied: bool = False

    @staticmethod
    def exact(value: float, unit: str) -> Factor:
        """A figure that the model states, with no range of its own."""
        return Factor(name="", value=value, unit=unit, low=value, high=value, source="model")


def are_given(factors: Sequence[Factor]) -> bool:
    """Whether all are the asker's own figures, whose arithmetic takes no calibrated range."""
    return bool(factors) and all(e.source in ("question", "user", "document") for e in factors)


@dataclass(frozen=True)
class Figure:
    name: str
    quantity: Quantity
    source: Source
    citation: Citation | None = None
    bounds: tuple[float, float] | None = None
    """In the quantity's unit: the range that the source states, or that its rivals span."""
    rivals: tuple[Figure, ...] = ()
    """Other values that the same files give for the same thing."""

    @staticmethod
    def of(factor: Factor) -> Figure:
        quantity, bounds = Quantity(factor.value, factor.unit), (factor.low, factor.high)
        return Figure(factor.name, quantity, factor.source, factor.citation, bounds)

    def factor(self, name: str | None = None) -> Factor:
        """As an input of an estimate."""
        quantity = self.quantity
        low, high = self.bounds or (quantity.value, quantity.value)
        return Factor(
            name=name or self.name,
            value=quantity.value,
            unit=quantity.unit,
            low=low,
            high=high,
            source=self.source,
            citation=self.citation,
        )


RECALLED = "recalled figure"
LONGEST_FLAT_FORMULA = 200_000
"""Steps that share steps can double in length with every line."""


def formula_of(sheet: Sheet) -> str | None:
    """The sheet as one formula over its inputs. None if it is too long, or a line is at fault."""
    if (computed := compute(sheet)).errors:
        return None
    written: dict[str, Written] = {
        row.line.name: (f"[{row.line.name}]", ATOM)
        for row in [*computed.inputs, *(row for row in computed.used if row.is_implied)]
    }
    for row in computed.used:
        if row.line.name not in written:
            if sum(len(written[name][0]) for name in row.uses) > LONGEST_FLAT_FORMULA:
                return None
            written[row.line.name] = write_formula(
                row.term.formula, lambda each: written[each.name]
            )
    return written[computed.goal_name][0]


@lru_cache(maxsize=64)
def factors_of(sheet: Sheet) -> tuple[Factor, ...]:
    """The inputs that have a value. While a line is at fault, all that can be read."""
    computed = compute(sheet)
    rows = computed.rows.values() if computed.errors else computed.inputs
    return tuple(factor_of(e) for e in rows if not (e.uses or e.is_implied or e.line.is_unknown))


def factor_of(row: Row) -> Factor:
    line, unit = row.line, portable_unit(row.term.unit)
    low, high = (row.from_si(end, unit) for end in ends_of(row))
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
    low, high = (row.from_si(end, in_full(row.quantity).unit) for end in ends_of(row))
    return low, high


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
) -> Sheet:
    """A one-line formula as a sheet. Of two inputs with one name, the later counts."""
    lines = {line.name: line for line in inputs}
    names = [unknown.name for unknown in unknowns(formula)]
    if missing := [name for name in names if name not in lines]:
        raise InputError(f"The formula needs a value for {', '.join(map(repr, missing))}.")
    bare = substitute(formula, {each: Unknown(each.name) for each in unknowns(formula)})
    answer = Line(name=unused_name(ANSWER, lines), text=format_formula(bare))
    ordered = [lines.pop(name) for name in names]
    return Sheet(question=question, want=want_of(unit), lines=(*ordered, *lines.values(), answer))


def recalled(figure: Factor, question: str = "") -> Sheet:
    """A figure that the model merely recalls, as a sheet of one line."""
    line = line_of(figure.model_copy(update={"name": RECALLED}))
    return Sheet(question=question, want=want_of(figure.unit), lines=(line,))


def want_of(unit: str | None) -> str | None:
    return None if unit is None else write_unit(read_unit(unit)) or "count"
