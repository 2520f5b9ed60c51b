"""From a model's reply on the user's files to a sheet, with each figure fetched by code."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fermi_mcts._default.checks import finished_sheet, is_given
from fermi_mcts._default.drafts import Draft, Task, read_draft
from fermi_mcts._default.file_prompts import GENERAL, MISSING, UNCLEAR
from fermi_mcts._default.markup import plain_rows
from fermi_mcts._default.numbers import Number, numbers_of
from fermi_mcts._default.unit_fit import in_the_questions_unit, in_whole_money, with_bases_restored
from fermi_mcts._documents import query as words
from fermi_mcts._documents.aggregates import Catalog
from fermi_mcts._documents.excerpts import Excerpt
from fermi_mcts._documents.filling import filled
from fermi_mcts._documents.filters import CannotTell, column_named
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.query import Operand, Query, read_query
from fermi_mcts._documents.statements import UNCLEAR_NUMBER
from fermi_mcts._errors import InputError
from fermi_mcts._language.names import same_name
from fermi_mcts._language.questions import Wanted
from fermi_mcts._sheet import ANSWER, Citation, Line, Sheet, compute, folded, unused_name
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    Quantity,
    Unit,
    checked_name,
    literals,
    physical,
    read_unit,
    with_known_nouns,
)

SAME_SPAN = 0.1
"""Rows cover a period if their span is within this share of it."""

_ROW = re.compile(
    r"[-*` ]*(?P<name>[^=]+?) = (?:"
    rf"(?P<lack>{MISSING}|{UNCLEAR})\b.*"
    r"|from note (?P<note>\d+): (?P<figure>.*?)"
    r"|(?P<query>from .*?)(?: -> (?P<unit>[^>]*?))?"
    r")[` ]*"
)


@dataclass(frozen=True)
class Absence:
    """The files do not hold a figure that the answer needs."""

    name: str
    cause: str = ""


@dataclass(frozen=True)
class FileReader:
    """Reads the replies to one question."""

    catalog: Catalog
    excerpt: Excerpt
    task: Task
    wanted: Wanted
    _fetched: dict[tuple[Query, Unit], Line] = field(default_factory=dict)

    def read(self, reply: str) -> Sheet | Absence | None:
        """None if it takes nothing from the files. Raises `InputError` if it makes no sense."""
        if reply.strip(" \n`*.").lower() == GENERAL:
            return None
        found, others = [], []
        for row in map(one_line, reply.splitlines()):
            if not (parts := _ROW.fullmatch(row)):
                others.append(row)
                continue
            name = checked_name(parts["name"].strip("[]"))
            if folded(name) == ANSWER:
                name = "figure asked for"
                others.append(f"{ANSWER} = [{name}]")
            if parts["lack"] == UNCLEAR:
                raise InputError(f"No query gives {name!r}.")
            if parts["lack"]:
                return Absence(name)
            if own := next((e for e in self.task.known if same_name(e.name, name)), None):
                others += [f"{name} = [{own.name}]"] * (folded(own.name) != folded(name))
                continue
            try:
                found.append(self._line(name, parts))
            except CannotTell as error:
                return Absence(name, str(error))
        above = (line.name for line in (*self.task.known, *found))
        sheet = self._sheet(found, read_draft(plain_rows("\n".join(others), above)))
        return sheet if found else None

    def _sheet(self, found: Sequence[Line], draft: Draft) -> Sheet:
        names = [folded(line.name) for line in (*self.task.known, *found, *draft.lines)]
        if names[-1:] != [ANSWER] or len(set(names)) < len(names) or not draft.lines[-1].uses:
            raise InputError("The reply is no sheet.")
        _check_totals(found, draft)
        want = with_known_nouns(draft.want or "", self.task.question, read_unit)
        has_time = any(_is_of_time(each) for each in (*self.task.known, *found, *draft.lines))
        known, steps = [*self.task.known], []
        for line in found:
            *inputs, last = self._as_a_rate(line, None if has_time else _period_of(want), names)
            known += inputs or [last]
            steps += [last] * bool(inputs)
        task, numbers = replace(self.task, known=(*known,)), numbers_of(self.task.question)
        draft = replace(draft, lines=(*steps, *draft.lines))
        fit = finished_sheet(task, draft, numbers, self._wanted(want))
        for error in compute(fit.sheet).errors.values():
            raise error
        used = {line.name for line in fit.sheet.lines}
        if fit.moves or fit.idle or any(e.citation and e.name not in used for e in known):
            raise InputError("The lines do not fit together as they were written.")
        return fit.sheet

    def _wanted(self, want: Unit) -> Wanted:
        """Kilos a week answer "How many kilos is one week's supply?" over that week."""
        wanted, period = self.wanted, _period_of(want)
        if period and wanted.named and wanted.unit and not wanted.period:
            is_amount = Quantity(1, physical(want * Unit.of(period))).fits(wanted.unit)
            return replace(wanted, period=Quantity(1, period)) if is_amount else wanted
        return wanted

    def _as_a_rate(self, line: Line, wanted: str | None, names: list[str]) -> list[Line]:
        """A log's total is for a period only if the log covers it. Else it is over the log's span.

        `wanted` is the period of an answer that no other line could make a rate.
        """
        if not (line.query and (dates := self._dates_of_log(query := read_query(line.query)))):
            return [line]
        unit = literals(line.formula)[0].unit
        own = _period_of(unit)
        if not (period := own or wanted):
            return [line]
        covering = Query(query.table, words.SPAN, (Operand(dates),))
        span = self._filled(unused_name("time covered", names), covering, Unit())
        length = literals(span.formula)[0].quantity.to(period).value
        if own and math.isclose(length, 1, rel_tol=SAME_SPAN):
            return [line]
        whole = unit * Unit.of(own) if own else unit
        total = self._filled(unused_name("total of the rows", names), query, whole)
        names += [span.name, total.name]
        step = Line(name=line.name, text=f"[{total.name}] / [{span.name}]", source="model")
        return [total, span, step]

    def _dates_of_log(self, query: Query) -> str | None:
        """For a total over all of a log's time. A log's dates stand before its figures."""
        _, table = self.catalog.named(query.table)
        dates = next((each for each in table.columns if each.kind == "date"), None)
        if not dates or query.grouping or query.aggregate not in (words.SUM, words.COUNT):
            return None
        measures = [column_named(table, e.column) for e in query.measure if not e.table]
        is_log = dates.position < min((e.position for e in measures), default=2)
        is_rate = any(_period_of(read_unit(unit)) for each in measures for unit in each.units)
        is_dated = any(column_named(table, e.column) == dates for e in query.conditions)
        return dates.name if is_log and not (is_rate or is_dated or dates.grain == "year") else None

    def _line(self, name: str, parts: re.Match[str]) -> Line:
        if parts["note"]:
            return self._from_note(name, int(parts["note"]), parts["figure"])
        unit = with_known_nouns(parts["unit"] or "", f"{name} {parts['unit']}", read_unit)
        return self._filled(name, read_query(parts["query"]), unit)

    def _filled(self, name: str, query: Query, unit: Unit) -> Line:
        if (query, unit) not in self._fetched:
            line = Line(name=name, text="?")
            self._fetched[query, unit] = filled(self.catalog, line, query, unit, is_strict=False)
        return self._fetched[query, unit].model_copy(update={"name": name})

    def _from_note(self, name: str, number: int, figure: str) -> Line:
        """The number must stand in that note, or else in just one. Its own unit wins."""
        line, notes = Line(name=name, text=figure, source="question"), self.excerpt.notes
        holding = [each for each in notes if _is_said(line, _numbers_in(each))]
        named = [each for each in notes[number - 1 : number] if each in holding]
        if len(named or holding) != 1:
            raise InputError(f"Note {number} does not say {figure}.")
        [note] = named or holding
        numbers = _numbers_in(note)
        line = in_whole_money(in_the_questions_unit(line, numbers), numbers)
        [line] = with_bases_restored(Sheet(lines=(line,)), numbers).lines
        citation = Citation(document=note.document, quote=note.text)
        return line.model_copy(update={"source": "document", "citation": citation})


def draws_on_the_files(reply: str) -> bool:
    return any(_ROW.fullmatch(one_line(row)) for row in reply.splitlines())


def _is_time(symbol: str) -> bool:
    return Quantity(1, physical(Unit.of(symbol))).fits("day") if symbol != "%" else False


def _period_of(unit: Unit) -> str | None:
    """The week of kg/week."""
    return next((symbol for symbol, power in unit.powers if power == -1 and _is_time(symbol)), None)


def _is_of_time(line: Line) -> bool:
    """Whether it is a rate, or a time that could make one."""
    if line.is_unknown:
        return bool(_period_of(with_known_nouns(line.open_unit, line.name, read_unit)))
    units = [each.unit for each in literals(line.formula)]
    is_span = not line.query or read_query(line.query).aggregate == words.SPAN
    return any(_is_time(x) and (n < 0 or is_span) for unit in units for x, n in unit.powers)


def _numbers_in(note: Passage) -> list[Number]:
    return numbers_of(UNCLEAR_NUMBER.sub("?", note.text))


def _is_said(line: Line, numbers: Sequence[Number]) -> bool:
    """Whether a note has the figure. One that it gives per litre is none per km."""
    if line.is_unknown or line.uses or not (numbers and is_given(line, numbers)):
        return False
    written = literals(line.formula)[0]

    def measures(unit: Unit) -> set[object]:
        return {Unit((each,)).dimension for each in unit.powers if not _is_time(each[0])}

    said = (each for each in numbers if each.is_in(written))
    return any(
        not each.quantity or measures(read_unit(each.quantity.unit)) <= measures(written.unit)
        for each in said
    )


def _check_totals(found: Sequence[Line], draft: Draft) -> None:
    """A total over rows has counted them already."""
    queries = {line.name: read_query(line.query) for line in found if line.query}
    for step in (line for line in draft.lines if line.uses):
        for term in re.split(r" [-+/] ", step.text):
            used = [query for name, query in queries.items() if f"[{name}]" in term]
            counted = {each.table for each in used if each.aggregate == words.COUNT}
            if any(each.aggregate == words.SUM and each.table in counted for each in used):
                raise InputError("A total is multiplied by a count of the same table's rows.")
