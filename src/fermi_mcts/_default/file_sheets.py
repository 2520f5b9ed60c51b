"""From a model's reply on the user's files to a sheet, with each figure fetched by code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fermi_mcts._default.checks import finished_sheet, is_given
from fermi_mcts._default.drafts import Draft, Task, read_draft
from fermi_mcts._default.file_prompts import GENERAL, MISSING, UNCLEAR
from fermi_mcts._default.markup import plain_rows
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._default.unit_fit import in_the_questions_unit, in_whole_money, with_bases_restored
from fermi_mcts._documents.aggregates import Catalog
from fermi_mcts._documents.excerpts import Excerpt
from fermi_mcts._documents.filling import filled
from fermi_mcts._documents.filters import CannotTell
from fermi_mcts._documents.query import read_query
from fermi_mcts._documents.statements import UNCLEAR_NUMBER
from fermi_mcts._errors import InputError
from fermi_mcts._language.names import same_name
from fermi_mcts._language.questions import Wanted
from fermi_mcts._sheet import ANSWER, Citation, Line, Sheet, compute, folded
from fermi_mcts._text import one_line
from fermi_mcts._units import Quantity, Unit, checked_name, physical, quoting, read_unit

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
    _fetched: dict[tuple[str, Unit], Line] = field(default_factory=dict)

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
            if parts["lack"] == UNCLEAR:
                raise InputError(f"No query gives {name!r}.")
            if parts["lack"]:
                return Absence(name)
            if own := next((e for e in self.task.known if same_name(e.name, name)), None):
                others += [f"{name} = [{own.name}]"] * (folded(own.name) != folded(name))
                continue
            if folded(name) == ANSWER:
                name = "figure from the files"
                others.append(f"{ANSWER} = [{name}]")
            try:
                found.append(self._line(name, parts))
            except CannotTell as error:
                return Absence(name, str(error))
        known = (*self.task.known, *found)
        if all(line.source != "document" for line in known):
            return None
        return self._sheet(
            known, read_draft(plain_rows("\n".join(others), (e.name for e in known)))
        )

    def _sheet(self, known: Sequence[Line], draft: Draft) -> Sheet:
        names = [folded(line.name) for line in (*known, *draft.lines)]
        if names[-1:] != [ANSWER] or len(set(names)) < len(names) or not draft.lines[-1].uses:
            raise InputError("The reply is no sheet.")
        task, numbers = replace(self.task, known=(*known,)), numbers_of(self.task.question)
        fit = finished_sheet(task, draft, numbers, self._wanted(draft))
        for error in compute(fit.sheet).errors.values():
            raise error
        used = {line.name for line in fit.sheet.lines}
        if fit.moves or fit.idle or any(e.citation and e.name not in used for e in known):
            raise InputError("The lines do not fit together as they were written.")
        return fit.sheet

    def _wanted(self, draft: Draft) -> Wanted:
        """Kilos a week answer "How many kilos is one week's supply?" over that week."""
        wanted, want = self.wanted, quoting(draft.want or "", self.task.question, read_unit)
        if wanted.named and wanted.unit and not wanted.period:
            for symbol, power in want.powers:
                is_period = power == -1 and Quantity(1, symbol).fits("day")
                if is_period and Quantity(1, physical(want * Unit.of(symbol))).fits(wanted.unit):
                    return replace(wanted, period=Quantity(1, symbol))
        return wanted

    def _line(self, name: str, parts: re.Match[str]) -> Line:
        if parts["note"]:
            return self._from_note(name, int(parts["note"]), parts["figure"])
        unit = quoting(parts["unit"] or "", f"{name} {parts['unit']}", read_unit)
        if (key := (parts["query"], unit)) not in self._fetched:
            line, query = Line(name=name, text="?"), read_query(parts["query"])
            self._fetched[key] = filled(self.catalog, line, query, unit, is_strict=False)
        return self._fetched[key].model_copy(update={"name": name})

    def _from_note(self, name: str, number: int, figure: str) -> Line:
        """The number must stand in the note, whose own unit outranks the model's."""
        if not 0 < number <= len(self.excerpt.notes):
            raise InputError(f"There is no note {number}.")
        note = self.excerpt.notes[number - 1]
        line = Line(name=name, text=figure, source="question")
        numbers = numbers_of(UNCLEAR_NUMBER.sub("?", note.text))
        if line.is_unknown or line.uses or not (numbers and is_given(line, numbers)):
            raise InputError(f"The note does not say {figure}.")
        line = in_whole_money(in_the_questions_unit(line, numbers), numbers)
        [line] = with_bases_restored(Sheet(lines=(line,)), numbers).lines
        citation = Citation(document=note.document, quote=note.text)
        return line.model_copy(update={"source": "document", "citation": citation})
