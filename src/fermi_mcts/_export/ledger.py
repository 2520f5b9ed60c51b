"""A sheet for a program that knows no units: inputs, conversions and steps, all plain numbers.

Each entry keeps the unit that its line is shown in, except that a percentage is held as a fraction.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from fermi_mcts._export.conversions import Converter, Scale, Scaled, number, unit_label
from fermi_mcts._sheet import ANSWER, Computed, Line, Row, Sheet, compute, in_case
from fermi_mcts._units import (
    PERCENT,
    Formula,
    Literal,
    Operation,
    Unit,
    Unknown,
    fold,
    literals,
    parse_value,
    physical,
    read_unit,
)
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.draws import Draws, at_scores, evaluate_draws
from fermi_mcts._units.spreads import Z_95
from fermi_mcts._units.units import currency_of, measure

MOST_NODES = 300
"""A longer formula gets subtotals, as spreadsheets and Squiggle both have their limits."""

Say = Callable[[str, str], str]


@dataclass(frozen=True)
class LedgerEntry:
    name: str
    unit: Unit
    """As it is shown, with its percent sign and its counted things."""
    scale: Scale
    line: Line
    """The line that it is, or that it was written in."""
    formula: Formula
    """A step's arithmetic on plain numbers, or the `Literal` of an input as it was typed."""
    is_input: bool = False
    copies: str | None = None
    """In a case such as `+10%`, the sheet's own input that this one starts from."""

    @property
    def literal(self) -> Literal | None:
        return self.formula if self.is_input and isinstance(self.formula, Literal) else None

    @property
    def is_percentage(self) -> bool:
        return self.unit.powers != self.scale.unit.powers

    def is_like(self, other: LedgerEntry) -> bool:
        return (self.formula, self.is_input) == (other.formula, other.is_input)

    @property
    def ends(self) -> tuple[float, float] | None:
        """The 5th and 95th percentiles of an uncertain input."""
        if not (self.literal and self.literal.spread):
            return None
        low, high = at_scores(self.literal, np.array([-Z_95, Z_95]))
        return self.scale.number(low), self.scale.number(high)


@dataclass(frozen=True)
class CaseColumn:
    """The sheet itself, or one of its cases."""

    name: str
    entries: Mapping[str, LedgerEntry]
    """Each after those that it uses."""
    answer: Formula
    """In the estimate's unit."""


@dataclass
class Ledger:
    sheet: Sheet
    unit: str
    say: Say
    conversions: dict[str, float] = field(default_factory=dict)
    columns: list[CaseColumn] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._slots: dict[object, dict[object, tuple[str, Unit, Scale]]] = {}
        self._taken = {line.name for line in self.sheet.lines}
        self._factors: dict[tuple[Unit, Unit], str] = {}
        self.converter = Converter(self._name_factor)
        cases = [(case.name, in_case(self.sheet, case)) for case in self.sheet.cases]
        for name, sheet in [("", self.sheet), *cases]:
            self.columns.append(_Bookkeeper(self, compute(sheet)).column(name))

    def values(
        self, column: CaseColumn, moved: Mapping[str, Draws] | None = None
    ) -> dict[str, Draws]:
        """Every name's number, with the answer under the empty name. `moved` overrides inputs."""
        values = {name: np.asarray(size) for name, size in self.conversions.items()}
        for name, entry in column.entries.items():
            if moved and name in moved:
                values[name] = moved[name]
            elif entry.literal:
                values[name] = np.asarray(entry.scale.number(entry.literal.quantity.si))
            else:
                values[name] = _evaluated(entry.formula, values)
        return values | {"": _evaluated(column.answer, values)}

    def slot(self, key: object, name: str, unit: Unit, scale: Scale) -> tuple[str, Unit, Scale]:
        """The name and unit that all columns hold this value under."""
        kinds = self._slots.setdefault(key, {})  # A case may turn a line into another kind.
        if (kind := (unit.dimension, bool(scale.zero))) not in kinds:
            kinds[kind] = name if key == name and not kinds else self._unused(name), unit, scale
        return kinds[kind]

    def _name_factor(self, small: Unit, large: Unit, size: float) -> str:
        if (small, large) not in self._factors:
            many, one = (unit_label(each) or "1" for each in (small, large))
            many += "s" if many.isalpha() and small.dimension == TIME and len(many) > 2 else ""
            name = self._unused(self.say(f"{many} per {one}", f"{many}/{one}"))
            self._factors[small, large] = name
            self.conversions[name] = float(f"{size:.15g}")
        return self._factors[small, large]

    def _unused(self, stem: str) -> str:
        name, count = stem, 1
        while name in self._taken:
            name = f"{stem} {(count := count + 1)}"
        self._taken.add(name)
        return name


class _Bookkeeper:
    def __init__(self, ledger: Ledger, computed: Computed) -> None:
        self._ledger, self._computed = ledger, computed
        self._entries: dict[str, LedgerEntry] = {}
        self._lines: dict[str, Scaled] = {}
        self._si = {name: np.asarray(row.term.si) for name, row in computed.rows.items()}

    def column(self, name: str) -> CaseColumn:
        computed, unit = self._computed, self._ledger.unit
        rows = {row.line.name: row for row in computed.used} | dict(computed.rows)
        for row in rows.values():
            if not math.isnan(row.term.si):
                self._lines[row.line.name] = self._enter_row(row)
        scale = Scale(read_unit(unit, "physical"), computed.answer.scale_in(unit)[1])
        answer = self._ledger.converter.convert(self._lines[computed.answer_name], scale)
        return CaseColumn(name, self._entries, answer.formula)

    def _enter_row(self, row: Row) -> Scaled:
        line, formula = row.line, row.term.formula
        scale = _held(row.unit, row.scale_in(physical(row.unit))[1])
        value = formula if isinstance(formula, Literal) else self._restated(row)
        return self._enter(line.name, line.name, row.unit, scale, line, value)

    def _restated(self, row: Row) -> Scaled:
        """Each amount that was typed into the formula becomes an input of its own."""
        line, say = row.line, self._ledger.say
        typed = set(literals(parse_value(line.text)))
        where = "" if line.name == ANSWER else say(f" in {line.name}", f"（{line.name}）")
        counts: dict[str, int] = {}
        columns = self._ledger.columns
        base = columns[0].entries.get(line.name) if columns else None

        def enter(name: str, unit: Unit, scale: Scale, value: Scaled | Literal) -> Scaled:
            name = say("number", "数") if name == line.name else name  # Not "vans in vans".
            counts[name] = counts.get(name, 0) + 1
            return self._enter(
                (line.name, name, counts[name]), name + where, unit, scale, line, value
            )

        def visit(node: Formula, parts: list[Scaled]) -> Scaled:
            match node:
                case Unknown(name):
                    return self._lines[name]
                case Literal(quantity, _, spread):
                    zero = measure(quantity.unit).offset
                    if base and node == base.literal and f"({base.line.text})" in line.text:
                        name = say(f"{line.name}, before the change", f"{line.name}（変更前）")
                        key = (line.name, None)
                        return self._enter(key, name, base.unit, base.scale, line, node, base.name)
                    if node in typed and (spread or node.unit):
                        return enter(_kind(node.unit, say), node.unit, _held(node.unit, zero), node)
                    return Scaled(number(quantity.value), Scale(node.unit, zero))
                case _ if not parts:
                    return Scaled(node)
            joined = self._ledger.converter.join(node, parts, lambda: self._exponent(node))
            if joined.nodes > MOST_NODES:
                return enter(say("subtotal", "小計"), joined.scale.unit, joined.scale, joined)
            return joined

        return fold(row.term.formula, visit)

    def _enter(
        self,
        key: object,
        name: str,
        unit: Unit,
        scale: Scale,
        line: Line,
        value: Scaled | Literal,
        copies: str | None = None,
    ) -> Scaled:
        name, unit, scale = self._ledger.slot(key, name, unit, scale)
        is_input = isinstance(value, Literal)
        if isinstance(value, Scaled):
            formula = self._ledger.converter.convert(value, scale).formula
        else:
            formula = value
        self._entries[name] = LedgerEntry(name, unit, scale, line, formula, is_input, copies)
        return Scaled(Unknown(name), scale)

    def _exponent(self, power: Formula) -> float:
        assert isinstance(power, Operation)
        return float(_evaluated(power.right, self._si))


def _held(unit: Unit, zero: float) -> Scale:
    return Scale(unit / PERCENT if PERCENT.powers[0] in unit.powers else unit, zero)


def _evaluated(formula: Formula, values: Mapping[str, Draws]) -> Draws:
    return evaluate_draws(formula, values, lambda each: np.asarray(each.quantity.si))


def _kind(unit: Unit, say: Say) -> str:
    """What to call an amount that has no name: "price per L", "period" or "vans"."""
    above = Unit(
        *(tuple(each for each in side if each[1] > 0) for side in (unit.powers, unit.things))
    )
    per = above / unit
    if currency_of(physical(above)):
        kind = say("price", "単価") if per and per.dimension != TIME else say("amount", "金額")
    elif above.powers == PERCENT.powers:
        kind = say("percentage", "割合")
    elif above.dimension == TIME:
        kind = say("time", "時間") if per else say("period", "期間")
    elif not above.powers:
        kind = unit_label(above) or say("number", "数")
    else:
        kind = say(above.dimension.describe().removeprefix("an ").removeprefix("a "), "量")
    parts = [Unit((each,)) for each in per.powers] + [Unit((), (each,)) for each in per.things]
    labels = [each.things[0][0] if each.things else unit_label(each) for each in parts]
    return say(" per ", "/").join([kind, *labels])
