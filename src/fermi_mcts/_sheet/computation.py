"""Computing a sheet: each line's value and unit, or what is wrong with it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from graphlib import CycleError, TopologicalSorter

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import (
    names_a_change,
    names_a_percentage,
    names_a_share,
    periods_named,
)
from fermi_mcts._sheet.conversions import ConversionCheck, Doubt, may_be_doubted, with_unit
from fermi_mcts._sheet.lines import ANSWER, MAX_LINES, Line, Sheet, find_name, folded
from fermi_mcts._sheet.names import is_bare, rate_named, span_named, units_of_names
from fermi_mcts._sheet.readings import as_typed, repeated_words, spelt_out
from fermi_mcts._sheet.temperatures import degrees_in, settled_kelvin, settled_product
from fermi_mcts._units import (
    PERCENT,
    Evaluator,
    Formula,
    Literal,
    Quantity,
    Term,
    TwoReadings,
    Unit,
    Unknown,
    as_change,
    checked_name,
    describe_measure,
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
from fermi_mcts._units.arithmetic import TEMPERATURE, rate_hint
from fermi_mcts._units.dimensions import COUNT, TIME
from fermi_mcts._units.units import angles_in, turns_in

MOST_ROUNDS = 5
"""Of supplying units. Each round settles one numeral of each line."""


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
        if turns_in(self.term.unit) and angles_in(read_unit(unit, "physical")):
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
    supplied: tuple[tuple[str, Literal], ...] = ()
    """By line, the bare numbers that were given the unit that the sheet shows them to have."""

    @property
    def answer(self) -> Row:
        """Raises the first fault of any line."""
        for error in self.errors.values():
            raise error
        return self.rows[self.answer_name]

    def refusing(self, *faults: LineError) -> Computed:
        """Without these lines' rows, and those that use them."""
        errors = {each.name: each for each in faults}
        rows: dict[str, Row] = {}
        for name, row in self.rows.items():
            if name not in errors and all(each in rows for each in row.uses):
                rows[name] = row
        return replace(self, rows=rows, errors={**errors, **self.errors} | errors)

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
    """The sheet as it is meant, with its lines as they were typed."""
    meant, doubt = spelt_out(sheet, _compute)
    computed = _compute(meant) if meant is sheet else as_typed(_compute(meant), sheet)
    if doubt is None:
        return computed
    error = LineError(doubt.name, str(doubt))
    error.__cause__ = TwoReadings(str(doubt))
    return computed.refusing(error)


@lru_cache(maxsize=64)
def _compute(sheet: Sheet) -> Computed:
    """Every line that can be computed is, whatever is wrong with the others.

    Where bare numbers leave a fault or a doubt, they are tried in the units that their names give.
    """
    if not 0 < len(sheet.lines) <= MAX_LINES:
        error = LineError("", f"A sheet needs 1 to {MAX_LINES:,} lines, such as 'answer = 2 * 3'.")
        return Computed(sheet, {}, {"": error}, "")
    computer = _Computer(sheet)
    best = computer.computed({})
    for units in units_of_names(sheet, computer.symbols) if best.errors else ():
        if len((other := computer.computed(units)).rows) > len(best.rows):
            best = other
    return best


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
        self._context = " ".join([sheet.question, *self._lines, *repeated_words(sheet)])
        self._formulas: dict[str, Formula] = {}
        self._rows: dict[str, Row] = {}
        self._errors: dict[str, LineError] = {}
        self._supplied: list[tuple[str, Literal]] = []
        self._read()
        written = [each for formula in self._formulas.values() for each in literals(formula)]
        self._typed_units = {each.unit for each in written}
        self._converts_percent = any(e.quantity in (Quantity(100), Quantity(0.01)) for e in written)
        self._degrees = degrees_in(written)
        self._unread = dict(self._errors)
        self._uses = {n: tuple(u.name for u in unknowns(e)) for n, e in self._formulas.items()}
        answer = self._spellings.get(ANSWER)
        is_used = any(answer in names for names in self._uses.values())
        self._answer = sheet.lines[-1].name if answer is None or is_used else answer
        self._order = self._in_order()
        self._may_be_doubted = any(map(may_be_doubted, written))

    @property
    def symbols(self) -> set[str]:
        """The units that the sheet is written in."""
        units = set(self._typed_units)
        with suppress(InputError):
            units.add(quoting(self._sheet.want or "", self._context, read_unit))
        return {name for unit in units for name, _ in unit.powers}

    def computed(self, units: Mapping[str, Unit]) -> Computed:
        """With these units for the lines that have none."""
        formulas, supplied = dict(self._formulas), []
        for _ in range(MOST_ROUNDS):
            self._rows, self._errors, self._supplied = {}, dict(self._unread), []
            self._compute_rows(formulas, units)
            doubts = self._doubts(units)
            meant = {each.name: each.meant for each in doubts if each.meant}
            if not meant:
                break
            formulas |= meant
            supplied += [(e.name, e.supplied) for e in doubts if e.meant and e.supplied]
        for doubt in doubts:
            self._fail(doubt.name, TwoReadings(doubt.cause))
        whole = Computed(self._sheet, self._rows, {}, self._answer, (*self._supplied, *supplied))
        return whole.refusing(*(self._errors[n] for n in self._lines if n in self._errors))

    def _compute_rows(self, formulas: Mapping[str, Formula], units: Mapping[str, Unit]) -> None:
        for name in self._order:
            if name in formulas and all(each in self._rows for each in self._uses[name]):
                try:
                    term, warnings = self._term(name, self._as_named(name, formulas[name]))
                    if (unit := units.get(name)) and is_bare(term, unit):
                        self._supplied.append((name, Literal.of(term.si, term.unit * unit)))
                        term, _ = self._term(name, with_unit(term.formula, unit))
                    self._rows[name] = self._row(self._lines[name], term, warnings)
                except InputError as error:
                    self._fail(name, error)

    def _doubts(self, units: Mapping[str, Unit]) -> list[Doubt]:
        check = ConversionCheck(self._sheet.question)
        for name, row in self._rows.items() if self._may_be_doubted else ():
            is_converted = name == self._answer or row.line.unit is not None
            is_guessed = name in units and units[name] not in (span_named(name), rate_named(name))
            check.add(row.line, row.term, row.unit if is_converted else None, is_guessed=is_guessed)
            if name == self._answer and self._wanted_of(row.line) is None:
                check.check_spans_cancel(row.term)
        return list(check.doubts.values())

    def _fail(self, name: str, cause: InputError) -> None:
        self._errors[name] = LineError(name, str(cause))
        self._errors[name].__cause__ = cause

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

    def _in_order(self) -> list[str]:
        sorter = TopologicalSorter(self._uses)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            path = " → ".join(map(repr, cycle if len(cycle) < 9 else [*cycle[:7], "…", cycle[0]]))
            self._unread[cycle[0]] = LineError(cycle[0], f"Lines depend on themselves: {path}.")
        order: list[str] = []
        while ready := sorter.get_ready():
            order += ready
            sorter.done(*ready)
        return order

    def _term(self, name: str, formula: Formula) -> tuple[Term, list[str]]:
        is_typed = self._lines[name].source == "user"
        evaluator = Evaluator(self._term_of, self._degrees == "differences", is_typed)
        term = evaluator.work(formula)
        if evaluator.multiplied_degrees:
            other = Evaluator(self._term_of, not evaluator.degrees_are_changes).work(formula)
            term = settled_product(term, other, evaluator.multiplied_degrees[0], self._degrees)
        if term.dimension == COUNT and (periods := periods_named(name)):  # "monthly growth"
            term = replace(term, period=read_unit(periods[0]), scaled=1.0)
        if not term.unit and (span := span_named(name)) and span.dimension == TIME:
            term = replace(term, counts=span)
        return term, evaluator.warnings

    def _row(self, line: Line, term: Term, warnings: list[str]) -> Row:
        uses = self._uses[line.name]
        if line.is_unknown:
            term = replace(term, varies=True)
        if names_a_share(line.name) and not uses and line.source == "user":
            _check_share(term)
        unit = Unit(term.unit.powers, settled(term.unit.things))
        is_typed = isinstance(term.formula, Literal) or unit in self._typed_units
        if not is_typed and term.readings is None:
            unit = typed_unit(term.si, unit)
        if unit == Unit() and names_a_share(line.name) and 0 <= term.si <= 1:
            unit = PERCENT
        term, wanted = replace(term, unit=unit), self._wanted_of(line)
        shown = unit if wanted is None else self._wanted(wanted, term)
        if term.readings is None and term.dimension == TEMPERATURE and as_change(shown) != shown:
            term = settled_kelvin(line.name, term, self._degrees)
        row = Row(line, term, 0.0, shown, uses, tuple(warnings))
        return replace(row, value=row.value_in(physical(shown)))

    def _wanted_of(self, line: Line) -> str | None:
        return self._sheet.want if line.name == self._answer and line.unit is None else line.unit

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
            raise InputError(f"{name.name!r} is {describe_measure(term.unit)}, not {name.unit}.")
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
    gives, wanted = describe_measure(term.unit), describe_measure(read_unit(unit, "physical"))
    said = f"The formula gives {gives}, but the answer is {wanted}."
    missing = dimension_of(unit) / term.dimension
    if missing in (TIME, TIME**-1):
        action = "Multiply" if missing == TIME else "Divide"
        return f"{said} {action} it by a time, or give a bare number its unit of time."
    return said + rate_hint(missing)
