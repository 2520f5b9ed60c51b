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
from fermi_mcts._sheet import ANSWER, Line, Sheet, compute, in_words
from fermi_mcts._sheet.lines import MAX_QUESTION_LENGTH
from fermi_mcts._web.api import Effort, EstimateRequest, RequestBody, problem_for, settings_of
from fermi_mcts._web.draft import MOST_ROUTES, PageDraft
from fermi_mcts._web.model_queue import ModelQueue, Work
from fermi_mcts._web.reading import Reading, read, with_sheet
from fermi_mcts._web.results import blank_lines, run_of, search_warnings, without_blanks
from fermi_mcts._web.routes import on_new_route, sheet_of, with_follow_up, with_run
from fermi_mcts._web.tables import tables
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
    line = next((sheet.line(n) for n, row in reading.rows.items() if row.key == order.text), None)
    if line is None:
        raise InputError("That line is no longer in the sheet.")
    if order.kind == "fill":
        unknowns = _unknowns(reading, order.text, line)
        # Each is asked by itself, whatever is amiss in the rest of the sheet.
        asked_for = [e.model_copy(update={"name": in_words(e.name)}) for e in unknowns]
        names = ", ".join(f"[{each.name}]" for each in asked_for)
        last = [Line(name=ANSWER, text=f"max({names})")] if asked_for[1:] else []
        alone = Sheet(question=sheet.question, lines=(*asked_for, *last))
        return Job(
            lambda model, report: calc(alone, model=model, on_progress=report, **settings),
            partial(_filled, draft, sheet, line, unknowns),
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
    """Uploads are read beside the files that the server was started with."""
    own = settings_for(queue.method, queue.settings)
    if not uploads.index.exists():
        return {}
    return {"docs": [*(own.docs or ()), uploads.files]} if own.index else {"index": uploads.index}


def _found(draft: PageDraft, progress: Progress) -> PageDraft | None:
    """The warning is there from the first, since a reload may leave this draft standing."""
    if (best := progress.best) is None:
        return None
    said = "Stopped early, so this is the best answer found by then."
    return with_run(draft, best.model_copy(update={"warnings": (*best.warnings, said)}))


def _unknowns(reading: Reading, key: str, line: Line) -> list[Line]:
    """The line or, if it is laid out by an index, each of its members that has no value."""
    table = tables(reading, compute(reading.sheet)).get(key)
    if not (table and table.indexes):
        return [line]
    if table.size > MOST_ASKED:
        raise InputError(f"The model is asked for at most {MOST_ASKED} members of a line at once.")
    cells = [row for row in map(table.cell, table.places) if not row.text.strip()]
    if not cells:
        raise InputError("Every member has a value, so clear this one.")
    return [Line(name=row.name, text=line.text) for row in cells]


def _filled(
    draft: PageDraft, sheet: Sheet, line: Line, unknowns: list[Line], run: Estimate
) -> PageDraft:
    found = zip(unknowns, sheet_of(run).lines, strict=False)
    lines = [new.model_copy(update={"name": old.name}) for old, new in found]
    emptied = [] if line in unknowns else [line.model_copy(update={"text": ""})]
    filled = with_sheet(draft, sheet.with_lines(*emptied, *lines))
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
