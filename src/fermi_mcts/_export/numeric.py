"""A sheet for a program that knows no units: inputs, conversions and steps, all plain numbers.

Each entry keeps the unit that its line is shown in, except that a percentage is held as a fraction.
A line that varies has an entry for each of its cells.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fermi_mcts._errors import InputError
from fermi_mcts._export.conversions import Converter, Scale, Scaled, number
from fermi_mcts._export.grids import CellNames, NumericTable, index_across, indexes_in, of_cells
from fermi_mcts._sheet import ANSWER, Breakdown, Computed, Line, Row, Sheet, compute, in_case
from fermi_mcts._sheet.indexes import EVERY, key_of, keys_around
from fermi_mcts._units import (
    PERCENT,
    Call,
    Formula,
    Literal,
    Operation,
    Unit,
    Unknown,
    cell_name,
    fold,
    literals,
    parse_value,
    physical,
    read_unit,
    split_name,
    unit_label,
    unknowns,
)
from fermi_mcts._units.cells import Place
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.draws import Draws, evaluate_draws, median_of, range_ends
from fermi_mcts._units.units import currency_of, measure

MOST_CELLS = 250_000
MOST_NODES = 300
"""A longer formula gets subtotals, as spreadsheets and Squiggle both have their limits."""

Say = Callable[[str, str], str]


class Slot(NamedTuple):
    name: str
    unit: Unit
    scale: Scale


@dataclass(frozen=True)
class NumericEntry:
    name: str
    unit: Unit
    """As it is shown, with its percent sign and its counted things."""
    scale: Scale
    line: Line
    """The line that it is, or that it was written in."""
    formula: Formula
    """A step's arithmetic on plain numbers, or the `Literal` of an input as it was typed."""
    written: Formula
    """The same, naming whole lines where `formula` names their cells."""
    is_input: bool = False
    copies: str | None = None
    """In a case such as `+10%`, the sheet's own input that this one starts from."""

    @property
    def literal(self) -> Literal | None:
        return self.formula if self.is_input and isinstance(self.formula, Literal) else None

    @property
    def is_percentage(self) -> bool:
        return self.unit.powers != self.scale.unit.powers

    def is_like(self, other: NumericEntry) -> bool:
        return (self.formula, self.is_input) == (other.formula, other.is_input)

    @property
    def ends(self) -> tuple[float, float] | None:
        """The 5th and 95th percentiles of an uncertain input."""
        if not (self.literal and self.literal.spread):
            return None
        low, high = range_ends(self.literal)
        return self.scale.number(low), self.scale.number(high)


class Equation(NamedTuple):
    """Three entries: `input` is solved for, so that `goal` comes to `target`."""

    input: str
    goal: str
    target: str


@dataclass(frozen=True)
class CaseColumn:
    """The sheet itself, or one of its cases."""

    name: str
    entries: Mapping[str, NumericEntry]
    """Each after those that it uses."""
    answer: Formula
    """In the estimate's unit."""
    tables: Mapping[str, NumericTable]
    equation: Equation | None

    def single_figures(self) -> dict[str, NumericEntry]:
        """The entries that are in no table."""
        cells = {name for table in self.tables.values() for name in table.cells.flat}
        return {name: entry for name, entry in self.entries.items() if name not in cells}


@dataclass
class NumericSheet:
    sheet: Sheet
    unit: str
    say: Say
    conversions: dict[str, float] = field(default_factory=dict)
    columns: list[CaseColumn] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._slots: dict[object, dict[object, Slot]] = {}
        sheets = [self.sheet, *(in_case(self.sheet, case) for case in self.sheet.cases)]
        rows = [row for sheet in sheets for row in compute(sheet).rows.values()]
        if (cells := sum(row.size for row in rows)) > MOST_CELLS:
            raise InputError(
                f"With its cases, this has {cells:,} cells, and a file of formulas may have "
                f"{MOST_CELLS:,}. Leave out some cases, or export to .csv."
            )
        self._taken = {row.line.name for row in rows}
        self._factors: dict[tuple[Unit, Unit], str] = {}
        self.converter = Converter(self._name_factor)
        for name, sheet in zip(["", *(e.name for e in self.sheet.cases)], sheets, strict=True):
            self.columns.append(_ColumnBuilder(self, compute(sheet)).column(name))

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
                values[name] = evaluate_draws(entry.formula, values)
        return values | {"": evaluate_draws(column.answer, values)}

    def slot(self, key: object, name: str, unit: Unit, scale: Scale) -> Slot:
        """The name and unit that all columns hold this value under."""
        kinds = self._slots.setdefault(key, {})  # A case may turn a line into another kind.
        if (kind := (unit.dimension, bool(scale.zero))) not in kinds:
            kinds[kind] = Slot(
                name if key == name and not kinds else self._unused(name), unit, scale
            )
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


class _ColumnBuilder:
    def __init__(self, numeric: NumericSheet, computed: Computed) -> None:
        self._numeric, self._computed = numeric, computed
        self._entries: dict[str, NumericEntry] = {}
        self._tables: dict[str, NumericTable] = {}
        self._grids: dict[str, CellNames] = {}
        """Of the tables, and of the members that are picked from them."""
        self._lines: dict[str, Scaled] = {}
        rows = computed.rows.values()
        self._wholes = {part: row for row in rows for part in row.parts}
        self._si = {
            e.line.name: e.term.cells.values if e.term.cells else np.asarray(e.term.si)
            for e in rows
        }

    def column(self, name: str) -> CaseColumn:
        computed, unit = self._computed, self._numeric.unit
        rows = {row.line.name: row for row in computed.used} | dict(computed.rows)
        for row in rows.values():
            if not math.isnan(row.term.si):
                self._lines[row.line.name] = self._enter_row(row)
        scale = Scale(read_unit(unit, "physical"), computed.answer.scale_in(unit)[1])
        answer = self._numeric.converter.convert(self._lines[computed.answer_name], scale)
        formula = of_cells(answer.formula, {}, self._grids)
        return CaseColumn(name, self._entries, formula, self._tables, self._equation())

    def _equation(self) -> Equation | None:
        computed = self._computed
        if computed.solution is None:
            return None
        sought, goal = (
            self._entries[unknowns(of_cells(self._lines[name].formula, {}, self._grids))[0].name]
            for name in (computed.answer_name, computed.goal_name)
        )
        slot = self._numeric.slot(
            None, self._numeric.say("target", "目標値"), goal.unit, goal.scale
        )
        line, value = Line(name=slot.name, text=""), number(computed.solution.target)
        self._entries[slot.name] = NumericEntry(*slot, line, value, value, is_input=True)
        return Equation(sought.name, goal.name, slot.name)

    def _enter_row(self, row: Row) -> Scaled:
        line, formula = row.line, row.term.formula
        if row.parts:
            return self._enter_members(row)
        if row.is_index:
            numbers = self._computed.layout.numbers(line.name)
            slot = self._numeric.slot(line.name, line.name, Unit(), Scale())
            return self._tabulate(slot, row, row.over, lambda at: number(numbers[at[line.name]]))
        if row.is_implied:  # One member of another line needs no cell of its own.
            whole = self._lines[row.uses[0]]
            assert isinstance(whole.formula, Unknown)
            if whole.formula.name not in self._grids:
                return whole
            self._grids[line.name] = self._grids[whole.formula.name].narrowed(row.at)
            return Scaled(Unknown(line.name), whole.scale)
        value = formula if isinstance(formula, Literal) else self._restated(row)
        shown = self._wholes.get(line.name, row)  # The members of one line share a unit.
        return self._enter(line.name, line.name, shown.unit, _scale_of(shown), row, value)

    def _enter_members(self, row: Row) -> Scaled:
        """Enter a line's table. A cell is its member's own line, or refers to a wider one."""
        name, parts = row.line.name, [self._computed.rows[each] for each in row.parts]
        slot = self._numeric.slot(name, name, row.unit, _scale_of(row))
        latest = {key_of(part.at): (order, part) for order, part in enumerate(parts)}

        def cell(place: Place) -> Formula | str:
            _, part = max(latest[key] for key in keys_around(place) if key in latest)
            value = self._lines[part.line.name]
            formula = self._numeric.converter.convert(value, slot.scale).formula
            is_for_one = len(part.at) == len(place)
            return formula.name if is_for_one and isinstance(formula, Unknown) else formula

        return self._tabulate(slot, row, row.over, cell)

    def _restated(self, row: Row) -> Scaled:
        """The row's formula on plain numbers, with each amount typed in it as an input."""
        line, say = row.line, self._numeric.say
        typed = set(literals(parse_value(line.text)))
        where = "" if line.name == ANSWER else say(f" in {line.name}", f"（{line.name}）")
        counts: dict[str, int] = {}
        columns = self._numeric.columns
        base = columns[0].entries.get(line.name) if columns else None

        def enter(name: str, unit: Unit, scale: Scale, value: Scaled | Literal) -> Scaled:
            name = say("number", "数") if name == line.name else name  # Not "vans in vans".
            counts[name] = counts.get(name, 0) + 1
            key = (line.name, name, counts[name])
            return self._enter(key, name + where, unit, scale, row, value)

        def visit(node: Formula, parts: list[Scaled]) -> Scaled:
            match node:
                case Unknown(name):
                    return self._lines[name]
                case Literal(quantity, _, spread):
                    zero = measure(quantity.unit).offset
                    if base and node == base.literal and f"({base.line.text})" in line.text:
                        name = say(f"{line.name}, before the change", f"{line.name}（変更前）")
                        key = (line.name, None)
                        return self._enter(key, name, base.unit, base.scale, row, node, base.name)
                    if node in typed and (spread or node.unit):
                        return enter(_kind(node.unit, say), node.unit, _held(node.unit, zero), node)
                    return Scaled(number(quantity.value), Scale(node.unit, zero))
                case Call(over=over) if over and not isinstance(parts[0].formula, Unknown):
                    [terms] = parts  # A spreadsheet totals cells, and not a formula.
                    parts = [enter(say("terms", "各項"), terms.scale.unit, terms.scale, terms)]
                case _ if not parts:
                    return Scaled(node)
            joined = self._numeric.converter.join(node, parts, lambda: self._exponent(node))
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
        row: Row,
        value: Scaled | Literal,
        copies: str | None = None,
    ) -> Scaled:
        """Enter a value: the row's own if `key` is its name, and else a part of its formula."""
        slot, is_own = self._numeric.slot(key, name, unit, scale), key == row.line.name
        if isinstance(value, Literal):
            self._entries[slot.name] = NumericEntry(*slot, row.line, value, value, True, copies)
            return Scaled(Unknown(slot.name), slot.scale)
        formula, at = (
            self._numeric.converter.convert(value, slot.scale).formula,
            row.at if is_own else {},
        )
        if over := indexes_in(formula, self._grids) - at.keys():
            return self._tabulate(slot, row, over, lambda _: formula, formula, is_own=is_own)
        cells = of_cells(formula, at, self._grids)
        self._entries[slot.name] = NumericEntry(*slot, row.line, cells, formula)
        return Scaled(Unknown(slot.name), slot.scale)

    def _tabulate(
        self,
        slot: Slot,
        row: Row,
        over: Collection[str],
        cell: Callable[[Place], Formula | str],
        written: Formula | None = None,
        *,
        is_own: bool = True,
    ) -> Scaled:
        """Enter a table. `cell` gives a place's formula, or the name of the entry already there."""
        indexes = tuple(each for each in self._computed.sheet.indexes if each.name in over)
        order, at = tuple(each.name for each in indexes), row.at if is_own else {}
        names = np.empty([len(each.members) for each in indexes], object)
        stem, fixed = split_name(slot.name)
        for position in np.ndindex(names.shape):
            place = dict(zip(order, position, strict=True))
            if isinstance(formula := cell(place), str):
                names[position] = formula
                continue
            members = [*fixed, *(index.members[place[index.name]] for index in indexes)]
            spelt = cell_name(stem, [each for each in members if each != EVERY])
            own = self._numeric.slot((slot.name, *members), spelt, slot.unit, slot.scale)
            cells = of_cells(formula, {**at, **place}, self._grids)
            self._entries[own.name] = NumericEntry(*own, row.line, cells, formula)
            names[position] = own.name
        self._grids[slot.name] = CellNames(order, names)
        label = stem if row.parts else slot.name
        if is_own and row.line.name in self._wholes and not row.at:
            label = self._numeric.say(f"{label}, before exceptions", f"{label}（例外の前）")
        self._tables[slot.name] = NumericTable(
            label,
            row.line,
            indexes,
            index_across(self._computed, indexes),
            slot.scale,
            names,
            written,
            Breakdown(self._computed, row) if is_own else None,
        )
        return Scaled(Unknown(slot.name), slot.scale)

    def _exponent(self, power: Formula) -> float:
        assert isinstance(power, Operation)
        return evaluate_draws(
            power.right, self._si, median_of, self._computed.layout.indexes
        ).item()


def _scale_of(row: Row) -> Scale:
    return _held(row.unit, row.scale_in(physical(row.unit))[1])


def _held(unit: Unit, zero: float) -> Scale:
    return Scale(unit / PERCENT if PERCENT.powers[0] in unit.powers else unit, zero)


def _kind(unit: Unit, say: Say) -> str:
    """What to call an amount that has no name: "price per L", "period" or "vans"."""
    above, per = unit.numerator, unit.denominator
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
