"""Computing a sheet: each line's value and unit, or what is wrong with it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from graphlib import CycleError, TopologicalSorter

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import names_a_change, names_a_percentage, names_a_share
from fermi_mcts._sheet.lines import ANSWER, MAX_LINES, Line, Sheet, find_name, folded
from fermi_mcts._units import (
    PERCENT,
    Formula,
    Literal,
    Quantity,
    Reckoner,
    Term,
    Unit,
    Unknown,
    as_change,
    checked_name,
    describe_unit,
    dimension_of,
    literals,
    parse_value,
    physical,
    quoting,
    read_unit,
    settled,
    substitute,
    typed_unit,
    unknowns,
)

_ANGLES = ("radian", "degree")


class LineError(InputError):
    """What is wrong with one line."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(cause if name in ("", ANSWER) else f"In {name!r}: {cause}")
        self.name = name
        self.cause = cause


class Misfit(InputError):
    """A value has another dimension than the unit that it is wanted in."""


@dataclass(frozen=True)
class Row:
    """A line, computed."""

    line: Line
    term: Term
    """Its formula names other lines exactly as they are spelt."""
    value: float
    """In `unit`. It is nan while an unknown under it has no value."""
    unit: Unit
    uses: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def quantity(self) -> Quantity:
        return Quantity(self.value, physical(self.unit))

    def scale_in(self, unit: str) -> tuple[float, float]:
        """What to multiply a value in `unit` by, and then add, to reach SI units."""
        offset = Quantity(0, unit).si
        return Quantity(1, unit).si - offset if offset else Quantity(1, unit).si, (
            0.0 if self.term.readings == 0 else offset
        )

    def value_in(self, unit: str) -> float:
        """Raises `Misfit` if the unit measures something else."""
        if dimension_of(unit) != self.term.dimension:
            raise Misfit(_misfit(self.term, unit))
        is_turning = not any(angle in physical(self.term.unit) for angle in _ANGLES)
        if is_turning and "/" in unit and unit.startswith(_ANGLES):
            raise Misfit(
                "Turns become an angle only by a line of their own: 360 degree/revolution."
            )
        scale, offset = self.scale_in(unit)
        # Rounding drops the noise of the trip through SI units: 112, not 111.99999999999999.
        value = float(f"{(self.term.si - offset) / scale:.14g}")
        if math.isinf(value):
            raise InputError(f"The value is too large to state in {unit}.")
        return round(value, 10) if offset or self.term.readings == 0 else value


@dataclass(frozen=True)
class Computed:
    sheet: Sheet
    rows: Mapping[str, Row]
    """The lines that could be computed, each after those that it uses."""
    errors: Mapping[str, LineError]
    """By line, for those at fault themselves. A line that only uses one is in neither."""
    answer_name: str

    @property
    def answer(self) -> Row:
        """Raises the first fault of any line."""
        for error in self.errors.values():
            raise error
        return self.rows[self.answer_name]

    @cached_property
    def used(self) -> list[Row]:
        """The answer and the lines under it, each after those that it uses, in reading order."""
        order: dict[str, Row] = {}
        waiting = [(self.answer, False)]
        while waiting:
            row, is_ready = waiting.pop()
            if is_ready:
                order.setdefault(row.line.name, row)
            elif row.line.name not in order:
                waiting += [(row, True), *((self.rows[name], False) for name in row.uses[::-1])]
        return list(order.values())

    @property
    def inputs(self) -> list[Row]:
        """The used lines that use no other. Plain arithmetic in the answer itself is no input."""
        return [row for row in self.used if not row.uses and row.line.name != ANSWER]


@lru_cache(maxsize=64)
def compute(sheet: Sheet) -> Computed:
    """Every line that can be computed is, whatever is wrong with the others."""
    if not 0 < len(sheet.lines) <= MAX_LINES:
        error = LineError("", f"A sheet needs 1 to {MAX_LINES:,} lines, such as 'answer = 2 * 3'.")
        return Computed(sheet, {}, {"": error}, "")
    return _Computer(sheet).computed()


def gives(sheet: Sheet, value: float, unit: str) -> bool:
    """Whether the sheet computes, and this is its answer."""
    try:
        return math.isclose(compute(sheet).answer.value_in(unit), value, abs_tol=1e-300)
    except InputError:
        return False


class _Computer:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._lines = {line.name: line for line in sheet.lines}
        self._spellings = {folded(name): name for name in self._lines}
        self._context = " ".join([sheet.question, *self._lines])
        self._formulas: dict[str, Formula] = {}
        self._rows: dict[str, Row] = {}
        self._errors: dict[str, LineError] = {}
        self._read()
        written = [each for formula in self._formulas.values() for each in literals(formula)]
        self._typed_units = {each.unit for each in written}
        self._converts_percent = any(e.quantity in (Quantity(100), Quantity(0.01)) for e in written)
        self._has_per_degree = any(
            symbol in ("degC", "degF") and power < 0
            for unit in self._typed_units
            for symbol, power in unit.powers
        )

    def computed(self) -> Computed:
        uses = {name: [u.name for u in unknowns(each)] for name, each in self._formulas.items()}
        answer = self._spellings.get(ANSWER)
        if answer is None or any(answer in names for names in uses.values()):
            answer = self._sheet.lines[-1].name
        for name in self._in_order(uses):
            if name in self._formulas and all(each in self._rows for each in uses[name]):
                line = self._lines[name]
                wanted = self._sheet.want if name == answer and line.unit is None else line.unit
                try:
                    self._rows[name] = self._row(line, tuple(uses[name]), wanted)
                except InputError as error:
                    self._errors[name] = LineError(name, str(error))
                    self._errors[name].__cause__ = error
        errors = {name: self._errors[name] for name in self._lines if name in self._errors}
        return Computed(self._sheet, self._rows, errors, answer)

    def _read(self) -> None:
        seen: set[str] = set()
        for line in self._sheet.lines:
            try:
                if (key := folded(checked_name(line.name))) in seen:
                    raise InputError("Two lines have this name.")
                seen.add(key)
                self._formulas[line.name] = self._formula(line)
            except InputError as error:
                self._errors[line.name] = LineError(line.name, str(error))

    def _formula(self, line: Line) -> Formula:
        if line.is_unknown:
            unit = quoting(line.text.strip()[1:], self._context, partial(read_unit, place="value"))
            return Literal.of(math.nan, unit)
        formula = quoting(line.text, self._context, parse_value)
        respelt: dict[Formula, Formula] = {
            each: replace(each, name=self._spelling(each.name, line))
            for each in unknowns(formula)
            if each.name not in self._lines
        }
        return substitute(formula, respelt) if respelt else formula

    def _spelling(self, name: str, user: Line) -> str:
        if known := self._spellings.get(folded(name)):
            return known
        # Looking for the nearest name is slow, so a sheet full of faults gets it only at first.
        others = [each for each in self._lines if each != user.name and len(self._errors) < 3]
        return find_name(name, others)

    def _in_order(self, uses: dict[str, list[str]]) -> list[str]:
        sorter = TopologicalSorter(uses)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            path = " → ".join(map(repr, cycle if len(cycle) < 9 else [*cycle[:7], "…", cycle[0]]))
            self._errors[cycle[0]] = LineError(cycle[0], f"Lines depend on themselves: {path}.")
        order: list[str] = []
        while ready := sorter.get_ready():
            order += ready
            sorter.done(*ready)
        return order

    def _row(self, line: Line, uses: tuple[str, ...], wanted: str | None) -> Row:
        reckoner = Reckoner(self._term_of, self._has_per_degree)
        term = reckoner.work(self._as_named(line.name, self._formulas[line.name]))
        if line.is_unknown:
            term = replace(term, varies=True)
        if names_a_share(line.name) and not uses and line.source == "user":
            _check_share(term)
        unit = Unit(term.unit.powers, settled(term.unit.things))
        if unit not in self._typed_units and not isinstance(term.formula, Literal):
            unit = typed_unit(term.si, unit) if term.readings is None else unit
        if unit == Unit() and names_a_share(line.name) and 0 <= term.si <= 1:
            unit = PERCENT
        row = Row(line, replace(term, unit=unit), 0.0, unit, uses, tuple(reckoner.warnings))
        return self._shown_in(row, unit if wanted is None else self._wanted(wanted, term))

    def _shown_in(self, row: Row, unit: Unit) -> Row:
        term = row.term
        if (
            term.readings is None
            and as_change(unit) != unit
            and row.uses
            and len(literals(term.formula)) + len(row.uses) > 1
        ):
            # Heat over a heat capacity is a rise, while the gas law gives a reading.
            if self._has_per_degree:
                row = replace(row, term=replace(term, readings=0.0))
            else:
                note = "Kelvin is converted as a reading. For a difference, ask for K."
                row = replace(row, warnings=(*row.warnings, note))
        return replace(row, value=row.value_in(physical(unit)), unit=unit)

    def _wanted(self, text: str, term: Term) -> Unit:
        """Cups are a measure of volume, and otherwise things to count."""
        measure = quoting(text, self._context, read_unit)
        if measure.dimension != term.dimension:
            with suppress(InputError):
                if (counted := read_unit(text, "value")).dimension == term.dimension:
                    return counted
        return measure

    def _term_of(self, name: Unknown) -> Term:
        term = self._rows[name.name].term
        if name.unit is not None and dimension_of(name.unit) != term.dimension:
            raise InputError(f"{name.name!r} is {term.dimension.describe()}, not {name.unit}.")
        return term

    def _as_named(self, name: str, formula: Formula) -> Formula:
        """A "temperature rise" of 35 °C is 35 K, and a "percentage" of 60 is 60%."""
        if not isinstance(formula, Literal):
            return formula
        amount, unit = formula.spread or formula.quantity.value, formula.unit
        if names_a_change(name):
            unit = as_change(unit)
        is_named = names_a_share(name) or (names_a_percentage(name) and not self._converts_percent)
        if is_named and not unit and abs(formula.quantity.value) > 1:
            unit = PERCENT
        return formula if unit == formula.unit else Literal.of(amount, unit)


def _check_share(term: Term) -> None:
    literal = term.formula
    if isinstance(literal, Literal) and literal.unit in (Unit(), PERCENT):
        is_range = literal.spread and literal.spread.kind == "range"
        ends = (
            literal.spread.parameters if literal.spread and is_range else [literal.quantity.value]
        )
        if any(Quantity(end, literal.quantity.unit).si > 1 or end < 0 for end in ends):
            raise InputError("It is a share, so it lies between 0 and 100%.")


def _misfit(term: Term, unit: str) -> str:
    gives, wanted = term.dimension, dimension_of(unit)
    typed = f" ({describe_unit(term.unit)})" if term.unit else ""
    said = f"The formula gives {gives.describe()}, but the answer is {wanted.describe()}."
    currencies = [base for base, _ in (wanted / gives).powers if len(base) == 3 and base.isupper()]
    if len(currencies) == 2:
        rate = "/".join(sorted(currencies, key=lambda code: -dict((wanted / gives).powers)[code]))
        return f"{said} Add a line with the exchange rate, in {rate}."
    return said.replace(",", f"{typed},", 1) if term.unit.things else said
