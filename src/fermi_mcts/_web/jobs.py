"""What the page asks of the model, and what each result makes of the draft."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from pydantic import Field

from fermi_mcts._api import Estimate, estimate_of
from fermi_mcts._api.calculation import calc, refine
from fermi_mcts._api.estimates import Progress, answer
from fermi_mcts._api.methods import settings_for
from fermi_mcts._errors import InputError
from fermi_mcts._models.protocol import traits_of
from fermi_mcts._sheet import ANSWER, Line, Sheet, compute, in_words, unused_name
from fermi_mcts._sheet.lines import MAX_QUESTION_LENGTH
from fermi_mcts._web.api import Effort, EstimateRequest, RequestBody, problem_for, settings_of
from fermi_mcts._web.draft import MOST_ROUTES, PageDraft
from fermi_mcts._web.model_queue import ModelQueue, Work
from fermi_mcts._web.reading import ParsedDraft, read, with_sheet
from fermi_mcts._web.results import blank_lines, run_of, search_warnings, without_blanks
from fermi_mcts._web.routes import on_new_route, sheet_of, with_follow_up, with_run
from fermi_mcts._web.tables import line_tables
from fermi_mcts._web.uploads import Uploads

MOST_ASKED = 60


class Order(RequestBody):
    kind: Literal["ask", "follow", "fill", "split", "route"]
    draft: PageDraft
    text: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    """The follow-up, or the key of the line."""
    effort: Effort = None


@dataclass(frozen=True)
class Job:
    work: Work
    finished: Callable[[Estimate], PageDraft]
    so_far: Callable[[Progress], PageDraft | None] = lambda _: None
    changes: Callable[[Estimate], list[str]] = lambda _: []
    """Said once and never stored, as an estimate's `hints` must be."""


def job_for(queue: ModelQueue, order: Order, uploads: Uploads) -> Job:
    reading = read(order.draft)
    draft, sheet = reading.draft, reading.sheet
    unit = None if draft.practice else sheet.want  # A student's unit may be the mistake.
    asked = EstimateRequest(question=draft.asked or draft.question, unit=unit, effort=order.effort)
    if order.kind == "ask" and draft.asked:  # The unit was the earlier question's.
        asked = EstimateRequest(question=draft.question, effort=order.effort)
    if host := traits_of(queue.model).host:
        draft = draft.model_copy(update={"host": host})
    files = _files(queue, uploads)
    settings: dict[str, Any] = settings_of(queue, asked) | files | {"method": queue.method}
    if order.kind == "ask":
        work = partial(answer, problem_for(queue, asked, files))
        if draft.practice:
            return Job(work, lambda run: draft.model_copy(update={"run": run}))
        return Job(
            work,
            partial(with_run, draft),
            partial(_found, draft),
            lambda run: [*_lost(draft), *run.hints],
        )
    if order.kind == "route":
        if len(draft.routes) == MOST_ROUTES:
            raise InputError(f"An estimate keeps at most {MOST_ROUTES} routes.")
        again = asked.model_copy(update={"seed": len(draft.routes) + 1})
        work = partial(answer, problem_for(queue, again, files))
        return Job(work, partial(on_new_route, draft), changes=_said_of)
    blanks = blank_lines(sheet)
    if order.kind == "follow":
        change = EstimateRequest(question=order.text, effort=order.effort)
        # The sheet alone, since beside a run's second opinion that would be changed instead.
        problem = problem_for(queue, change, files, estimate_of(without_blanks(sheet)))
        return Job(
            partial(answer, problem),
            lambda run: with_follow_up(draft, order.text, sheet, sheet_of(run).with_lines(*blanks)),
            changes=lambda run: [*run.changes, *_said_of(run)],
        )
    line = next((e for e in sheet.lines if reading.rows[e.name].key == order.text), None)
    if line is None:
        raise InputError("That line is no longer in the sheet.")
    if order.kind == "fill":
        if line.query and not (settings.get("docs") or settings.get("index")):
            raise InputError("A query needs your files. Add them on the first screen.")
        alone, names = _for_query(sheet, line) if line.query else _for_guess(reading, line)
        return Job(
            lambda model, report: calc(alone, model=model, on_progress=report, **settings),
            partial(_filled, draft, sheet, line, names),
            changes=lambda run: list(run.hints),
        )
    before = run_of(reading)
    return Job(
        lambda model, report: refine(
            before, line.name, model=model, on_progress=report, **settings
        ),
        lambda run: with_sheet(draft, sheet_of(run).with_lines(*blanks)),
    )


def _said_of(run: Estimate) -> list[str]:
    return [*search_warnings(run), *run.hints]


def _files(queue: ModelQueue, uploads: Uploads) -> dict[str, object]:
    """The settings that add the uploads to the files that the server was started with."""
    own = settings_for(queue.method, queue.settings)
    if not uploads.index.exists():
        return {}
    return {"docs": [*(own.docs or ()), uploads.files]} if own.index else {"index": uploads.index}


def _found(draft: PageDraft, progress: Progress) -> PageDraft | None:
    """The draft with the best answer so far, and a warning, since a reload may leave it so."""
    if (best := progress.best) is None:
        return None
    said = "Stopped early, so this is the best answer found by then."
    return with_run(draft, best.model_copy(update={"warnings": (*best.warnings, said)}))


def _for_guess(reading: ParsedDraft, line: Line) -> tuple[Sheet, dict[str, str]]:
    """A sheet that asks for the line alone, or for each of its members that has no value, whatever
    is amiss elsewhere. With it comes, for each name there, the name here."""
    table = line_tables(reading, compute(reading.sheet)).get(reading.rows[line.name].key)
    names = {in_words(line.name): line.name}
    if table and table.indexes:
        if table.size > MOST_ASKED:
            raise InputError(f"The model is asked for at most {MOST_ASKED} members at once.")
        cells = (row for row in map(table.cell, table.places) if not row.text.strip())
        if not (names := {in_words(row.name): row.name for row in cells}):
            raise InputError("Every member has a value, so clear this one.")
    lines = [line.model_copy(update={"name": name, "heading": ""}) for name in names]
    if lines[1:]:
        lines.append(Line(name=ANSWER, text=f"max({', '.join(f'[{name}]' for name in names)})"))
    return Sheet(question=reading.sheet.question, lines=tuple(lines)), names


def _for_query(sheet: Sheet, line: Line) -> tuple[Sheet, dict[str, str]]:
    """The same for a query, which may give a value to each member that has none typed."""
    name = in_words(line.name)
    typed = [e for e in sheet.lines if e.stem == name != e.name and not (e.query or e.is_unknown)]
    lines = [line.model_copy(update={"name": name, "heading": ""})]
    lines += [Line(name=each.name, text=f"? {line.open_unit}") for each in typed]
    lines.append(Line(name=unused_name("end", [name]), text="1"))
    return Sheet(indexes=sheet.indexes, lines=tuple(lines)), {name: line.name}


def _filled(
    draft: PageDraft, sheet: Sheet, line: Line, names: dict[str, str], run: Estimate
) -> PageDraft:
    """The draft with the values that were found for a line, or for its members."""
    found = sheet_of(run)
    lines = [
        each.model_copy(update={"name": name, "heading": line.heading if name == line.name else ""})
        for each in found.lines
        if each.stem in names and each.source != "user"
        for name in [names.get(each.name, each.name)]
    ]
    sheet = sheet.with_lines(line.model_copy(update={"text": ""}), *lines)
    filled = with_sheet(draft, sheet.model_copy(update={"indexes": found.indexes or sheet.indexes}))
    said = {"warnings": tuple(search_warnings(run))}
    rows = tuple(e.model_copy(update=said) if e.name == line.name else e for e in filled.rows)
    return filled.model_copy(update={"rows": rows})


def _lost(draft: PageDraft) -> list[str]:
    """What a new question's sheet goes without."""
    own = [f"“{row.name}”" for row in draft.rows if row.source == "user" and row.text]
    own += [f"“{each.text}”" for each in draft.follow_ups]
    own += [f"index “{each.name}”" for each in draft.indexes]
    own += [f"case {name}" for name in draft.cases]
    said = f"This is a new sheet, without your {', '.join(own)}. Undo brings back the earlier one."
    return [said] if own else []
