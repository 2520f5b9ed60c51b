"""Computing a sheet: each line's value and unit, or what is wrong with it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import (
    names_a_change,
    names_a_percentage,
    names_a_share,
    periods_named,
)
from fermi_mcts._sheet.conversions import ConversionCheck, Doubt, may_be_doubted, with_unit
from fermi_mcts._sheet.formulas import Formulas
from fermi_mcts._sheet.indexes import MAX_CELLS, too_many_cells
from fermi_mcts._sheet.lines import ANSWER, MAX_LINES, Line, LineError, Sheet
from fermi_mcts._sheet.names import is_bare, rate_named, span_named, units_of_names
from fermi_mcts._sheet.readings import as_typed, spelt_out
from fermi_mcts._sheet.remedies import refuse_currencies, time_remedy, two_totals
from fermi_mcts._sheet.rows import Computed, Misfit, Row, gathers, mismatch
from fermi_mcts._sheet.solving import solved
from fermi_mcts._sheet.summands import with_steps_in_goal_unit
from fermi_mcts._sheet.temperatures import degrees_in, settled_kelvin, settled_product
from fermi_mcts._units import (
    PERCENT,
    Call,
    Evaluator,
    Formula,
    Literal,
    Quantity,
    Term,
    TwoReadings,
    Unit,
    Unknown,
    as_change,
    describe_measure,
    dimension_of,
    literals,
    nodes,
    physical,
    read_unit,
    settled,
    split_name,
    unknowns,
    with_known_nouns,
)
from fermi_mcts._units.cells import Cells
from fermi_mcts._units.dimensions import COUNT, TEMPERATURE, TIME
from fermi_mcts._units.natural import cancelled_unit
from fermi_mcts._units.rates import is_rate, may_be_level

MOST_ROUNDS = 5
"""Of supplying units. Each round settles one numeral of each line."""
OPERATIONS_IN_A_CELL = 10
"""Toward the limit on cells, a longer formula counts as several lines."""


class AnswerVaries(InputError):
    """The last line has a value for each member, where it must have one."""


@lru_cache(maxsize=64)
def compute(sheet: Sheet) -> Computed:
    """The sheet as it is meant, with its lines as they were typed, and solved if it says so."""
    plain = _as_meant(sheet)
    if plain.errors or (sheet.solve, sheet.target) == (None, None):
        return plain
    try:
        return solved(plain, _as_meant)
    except InputError as error:
        return plain.refusing(LineError("", str(error)))


def _as_meant(sheet: Sheet) -> Computed:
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
    try:
        if not 0 < len(sheet.lines) <= MAX_LINES:
            raise InputError(f"A sheet needs 1 to {MAX_LINES:,} lines, such as 'answer = 2 * 3'.")
        computer = _Computer(sheet)
    except InputError as error:
        return Computed(sheet, {}, {"": LineError("", str(error))}, "")
    best = computer.computed({})
    for units in units_of_names(sheet, computer.symbols) if best.errors else ():
        if len((other := computer.computed(units)).rows) > len(best.rows):
            best = other
    return with_steps_in_goal_unit(best)


def gives(sheet: Sheet, value: float, unit: str) -> bool:
    """Whether the sheet computes, and this is its answer."""
    try:
        return math.isclose(compute(sheet).answer.value_in(unit), value, abs_tol=1e-300)
    except InputError:
        return False


class _Computer:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._read = read = Formulas(sheet)
        self._lines, self._uses, self._answer = read.lines, read.uses, read.answer
        self._context, self._layout = read.context, read.layout
        self._rows: dict[str, Row] = {}
        self._errors: dict[str, LineError] = {}
        self._supplied: list[tuple[str, Literal]] = []
        self._cells = 0
        self._timeline = self._layout.timeline
        self._levels: dict[str, Term] = {}
        """By line, what it sums over time that may be a level as well as a rate."""
        written = [each for formula in read.formulas.values() for each in literals(formula)]
        self._typed_units = {each.unit for each in written}
        self._converts_percent = any(e.quantity in (Quantity(100), Quantity(0.01)) for e in written)
        self._degrees = degrees_in(written)
        self._may_be_doubted = any(map(may_be_doubted, written))

    @property
    def symbols(self) -> set[str]:
        """The units that the sheet is written in."""
        return {name for unit in (*self._typed_units, self._want) for name, _ in unit.powers}

    @cached_property
    def _want(self) -> Unit:
        """A plain number if it cannot be read, which is the answer's fault to report."""
        with suppress(InputError):
            return with_known_nouns(self._sheet.want or "", self._context, read_unit)
        return Unit()

    def computed(self, units: Mapping[str, Unit]) -> Computed:
        """The rows, with these units for the lines that have none.

        A power that is summed over years is tried both as an energy and as a power.
        """
        self._levels = {}
        kept = self._computed(units, levels_run=False)
        if not self._levels:
            return kept
        name, level = next(iter(self._levels.items()))
        run = self._computed(units, levels_run=True)
        if kept.errors or run.errors:
            return run if len(run.rows) > len(kept.rows) else kept
        one, other = kept.answer.term, run.answer.term
        if one.dimension == other.dimension and not abs(one.si - other.si) > 1e-9 * abs(one.si):
            return run
        self._fail(name, two_totals(level, self._timeline))
        return kept.refusing(self._errors[name])

    def _computed(self, units: Mapping[str, Unit], *, levels_run: bool) -> Computed:
        self._timeline = replace(self._timeline, levels_run=levels_run)
        formulas, supplied = dict(self._read.formulas), []
        for _ in range(MOST_ROUNDS):
            self._rows, self._errors, self._supplied = {}, dict(self._read.errors), []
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
        whole = replace(whole, timeline=self._timeline)
        return whole.refusing(*(self._errors[n] for n in self._lines if n in self._errors))

    def _compute_rows(self, formulas: Mapping[str, Formula], units: Mapping[str, Unit]) -> None:
        self._cells = 0
        for name in self._read.order:
            if name in formulas and all(each in self._rows for each in self._uses[name]):
                try:
                    term, evaluator = self._term(name, self._as_named(name, formulas[name]))
                    if (unit := units.get(name)) and is_bare(term, unit):
                        self._supplied.append((name, Literal.of(term.si, term.unit * unit)))
                        term, _ = self._term(name, with_unit(term.formula, unit))
                    self._rows[name] = self._row(self._lines[name], term, evaluator)
                except InputError as error:
                    self._fail(name, error)
                    if self._cells > MAX_CELLS:
                        return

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

    def _term(self, name: str, formula: Formula) -> tuple[Term, Evaluator]:
        line, layout = self._lines[name], self._layout
        is_change = self._degrees == "differences"
        working = partial(Evaluator, self._term_of, indexes=layout.indexes, timeline=self._timeline)
        evaluator = working(is_change, line.source == "user")
        if name in layout.indexes:
            cells = Cells.along(layout.indexes, name, layout.numbers(name))
            term = Term(formula, 0, Unit(), COUNT, counts=self._timeline.periods.get(name))
            return term.with_cells(cells), evaluator
        term = self._gathered(formula, evaluator) if gathers(formula) else evaluator.work(formula)
        if evaluator.levels:
            self._levels.setdefault(name, evaluator.levels[0])
        if evaluator.multiplied_degrees:
            other = working(not is_change).work(formula)
            term = settled_product(term, other, evaluator.multiplied_degrees[0], self._degrees)
        if term.cells and (place := self._read.places.get(name)):
            term = term.with_cells(term.cells.narrowed(place), is_known=not math.isnan(term.si))
        if term.dimension == COUNT and (periods := periods_named(line.stem)):  # "monthly growth"
            term = replace(term, period=read_unit(periods[0]), scaled=1.0)
        if not term.unit and (span := span_named(name)) and span.dimension == TIME:
            term = replace(term, counts=span)
        return term, evaluator

    def _gathered(self, formula: Formula, evaluator: Evaluator) -> Term:
        rows = [self._rows[each.name] for each in unknowns(formula)]
        refuse_currencies([e.line for e in rows], [e.term.unit for e in rows], self._want)
        term = evaluator.alike({row.line.name: row.term for row in rows})
        parts = [(row.at, row.term.cells or row.term.si) for row in rows]
        return replace(term, formula=formula).with_cells(
            Cells.gathered(self._layout.indexes, parts),
            is_known=not any(math.isnan(row.term.si) for row in rows),
        )

    def _size(self, line: Line, term: Term, evaluator: Evaluator) -> int:
        """The line's number of cells. Refuses too many, an empty one, and an answer that varies."""
        size = max([term.cells.values.size if term.cells else 1, *evaluator.sizes])
        self._cells += max(size, sum(evaluator.sizes) // OPERATIONS_IN_A_CELL)
        if self._cells > MAX_CELLS:
            raise too_many_cells()
        if term.cells and not math.isnan(term.si):
            term.cells.check()
        if term.cells and line.name == self._answer:
            whole = f"sum({line.text})" if line.name == ANSWER else f"sum([{line.stem}])"
            raise AnswerVaries(
                f"The answer is one figure, but this varies by {' and '.join(term.cells.over)}. "
                f"End the sheet with `answer = {whole}`, or with its mean, min or max."
            )
        return size

    def _row(self, line: Line, term: Term, evaluator: Evaluator) -> Row:
        uses, size = self._uses[line.name], self._size(line, term, evaluator)
        if line.is_unknown:
            term = replace(term, varies=True)
        if names_a_share(line.stem) and not uses and line.source == "user":
            _check_share(term)
        unit = Unit(term.unit.powers, settled(term.unit.things))
        is_typed = isinstance(term.formula, Literal) or unit in self._typed_units
        is_total = self._is_total(line, term)
        if not is_typed and term.readings is None:
            unit = self._tidied(term, unit, may_be_summed=bool(term.cells) or is_total)
        if unit == Unit() and names_a_share(line.stem) and 0 <= term.si <= 1:
            unit = PERCENT
        term, wanted = replace(term, unit=unit), self._wanted_of(line)
        shown = unit if wanted is None else self._wanted(wanted, term)
        if wanted is not None and is_total and (remedy := time_remedy(line, term, shown)):
            raise Misfit(f"{mismatch(term, physical(shown))} {remedy}")
        if term.cells and shown.dimension == term.dimension and _settles_level(shown, unit):
            term = replace(term, unit=Unit(shown.powers, unit.things))
        is_implied = line.name in self._read.implied
        if is_implied:
            asked = (self._rows[name] for name in uses if self._lines[name].unit is not None)
            shown = next((each.unit for each in asked), shown)
        if term.readings is None and term.dimension == TEMPERATURE and as_change(shown) != shown:
            term = settled_kelvin(line.stem, term, self._degrees)
        at = self._read.places.get(line.name, {})
        row = Row(line, term, 0.0, shown, uses, tuple(evaluator.warnings), at, is_implied, size)
        return replace(row, value=row.value_in(physical(shown)))

    def _is_total(self, line: Line, term: Term) -> bool:
        """Whether it rests on a sum over time, or itself sums over any index."""
        parts = nodes(self._read.formulas[line.name]) if self._layout.indexes else ()
        return bool(term.span) or any(isinstance(e, Call) and e.function == "sum" for e in parts)

    def _tidied(self, term: Term, unit: Unit, *, may_be_summed: bool) -> Unit:
        """The unit to show. A rate that may be summed over time keeps the form that was typed."""
        if may_be_summed and is_rate(unit) and unit.powers in {e.powers for e in self._typed_units}:
            return unit
        return cancelled_unit(term.si, unit)

    def _wanted_of(self, line: Line) -> str | None:
        return self._sheet.want if line.name == self._answer and line.unit is None else line.unit

    def _wanted(self, text: str, term: Term) -> Unit:
        """The unit asked for, read to fit the term: cups are a volume, or else things to count."""
        measure = with_known_nouns(text, self._context, read_unit)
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
        """A literal in the unit that its name implies: a "rise" of 35 °C is 35 K."""
        if not isinstance(formula, Literal):
            return formula
        name = split_name(name)[0]
        amount, unit = formula.spread or formula.quantity.value, formula.unit
        if names_a_change(name):
            unit = as_change(unit)
        is_named = names_a_share(name) or (names_a_percentage(name) and not self._converts_percent)
        if is_named and not unit and abs(formula.quantity.value) > 1:
            unit = PERCENT
        return formula if unit == formula.unit else Literal.of(amount, unit)


def _settles_level(shown: Unit, unit: Unit) -> bool:
    """Whether the unit asked for makes a power a rate, as `MWh/year` does."""
    return is_rate(unit) and may_be_level(unit) and not may_be_level(shown)


def _check_share(term: Term) -> None:
    literal = term.formula
    if not isinstance(literal, Literal) or literal.unit not in (Unit(), PERCENT):
        return
    if any(Quantity(end, literal.quantity.unit).si > 1 or end < 0 for end in literal.figures):
        raise InputError("It is a share, so it lies between 0 and 100%.")
