"""What the page asks of the model, and what each result makes of the draft."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from pydantic import Field

from fermi_mcts._api import (
    Estimate,
    Progress,
    answer,
    calc,
    estimate_of,
    refine,
    settings_for,
)
from fermi_mcts._errors import InputError, NoAnswerError
from fermi_mcts._sheet import Sheet, compute, warnings_of
from fermi_mcts._sheet.lines import MAX_QUESTION_LENGTH
from fermi_mcts._web.api import Effort, EstimateRequest, RequestBody, problem_for, settings_of
from fermi_mcts._web.draft import PageDraft, distinct, on_route, read, with_run, with_sheet
from fermi_mcts._web.model_queue import ModelQueue, Work
from fermi_mcts._web.results import run_of
from fermi_mcts._web.uploads import Uploads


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


def job_for(queue: ModelQueue, order: Order, uploads: Uploads) -> Job:
    reading = read(order.draft)
    draft, sheet = reading.draft, reading.sheet
    unit = None if draft.practice else sheet.want  # A student's unit may be the mistake.
    asked = EstimateRequest(question=sheet.question, unit=unit, effort=order.effort)
    files = _files(queue, uploads)
    settings: dict[str, Any] = settings_of(queue, asked) | files | {"method": queue.method}
    if order.kind == "ask":
        work = partial(answer, problem_for(queue, asked, files))
        if draft.practice:
            return Job(work, lambda run: draft.model_copy(update={"run": run}))
        return Job(work, partial(with_run, draft), partial(_found, draft))
    if order.kind == "route":
        again = asked.model_copy(update={"seed": len(draft.routes) + 1})
        return Job(partial(answer, problem_for(queue, again, files)), partial(_rerouted, draft))
    if order.kind == "follow":
        change = EstimateRequest(question=order.text, effort=order.effort)
        # The sheet alone, since beside a run's second opinion that would be changed instead.
        problem = problem_for(queue, change, files, estimate_of(sheet))
        return Job(partial(answer, problem), partial(_followed, draft), changes=_changes)
    line = next((sheet.line(n) for n, row in reading.rows.items() if row.key == order.text), None)
    if line is None:
        raise InputError("That line is no longer in the sheet.")
    if order.kind == "fill":
        alone = Sheet(question=sheet.question, lines=(line,))
        return Job(
            lambda model, report: calc(alone, model=model, on_progress=report, **settings),
            lambda run: with_sheet(draft, sheet.with_lines(*_sheet(run).lines)),
        )
    before = run_of(reading)
    return Job(
        lambda model, report: refine(
            before, line.name, model=model, on_progress=report, **settings
        ),
        lambda run: with_sheet(draft, _sheet(run)),
    )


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


def _rerouted(draft: PageDraft, run: Estimate) -> PageDraft:
    known = draft.routes or (read(draft).sheet,)
    new = [
        each
        for each in with_run(draft, run).routes
        if len(distinct([*known, each])) > len(distinct([*known]))
    ]
    if not new:
        raise NoAnswerError("The model found no other way to work this out.")
    return on_route(draft.model_copy(update={"routes": (*known, new[0])}), len(known))


def _followed(draft: PageDraft, run: Estimate) -> PageDraft:
    """The other routes and the search's range were for the question as it stood, so they go."""
    return with_sheet(draft, _sheet(run)).model_copy(update={"run": None, "routes": (), "route": 0})


def _changes(run: Estimate) -> list[str]:
    """The sheet's own warnings stand at their lines."""
    own = warnings_of(compute(_sheet(run)))
    return [*run.changes, *(each for each in run.warnings if each not in own)]


def _sheet(run: Estimate) -> Sheet:
    assert run.sheet is not None
    return run.sheet
