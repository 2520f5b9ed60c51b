"""`estimate`: checking a call before any model loads, then running its method until it stops."""

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import StrictStr

from fermi_mcts._api.conclusion import conclude
from fermi_mcts._api.follow_ups import changed, followed, sheet_to_follow
from fermi_mcts._api.methods import DEFAULT_METHOD, METHODS, settings_for
from fermi_mcts._api.result import UNCONFIRMED, Estimate, is_in_doubt
from fermi_mcts._documents import index_of, open_index
from fermi_mcts._errors import InputError, ModelError, NoAnswerError
from fermi_mcts._extras import require_extra
from fermi_mcts._language.hints import detect_language
from fermi_mcts._language.questions import Wanted, wanted_unit
from fermi_mcts._models import (
    DEFAULT_MODEL,
    Absent,
    Model,
    ModelOptions,
    model_name,
    open_model,
    open_once,
)
from fermi_mcts._record import Options, Usage, refuse_unknown
from fermi_mcts._search.calibration import calibration_for
from fermi_mcts._search.paths import Findings
from fermi_mcts._search.problem import Halted, Problem
from fermi_mcts._search.screening import screen_by_model, screen_by_rule
from fermi_mcts._search.selection import poll_of
from fermi_mcts._search.settings import SYMBOLS, Settings
from fermi_mcts._sheet import checked_question, user_factor
from fermi_mcts._units import (
    dimension_of,
    physical,
    read_unit,
    with_known_nouns,
)


class _Arguments(Options):
    """What the type annotations promise, for callers that no type checker has seen."""

    question: StrictStr
    unit: StrictStr = ""
    seed: int = 0
    given: Mapping[str, str | float] = {}


def prepare(
    question: str,
    *,
    method: str = DEFAULT_METHOD,
    unit: str | None = None,
    seed: int = 0,
    given: Mapping[str, str | float] | None = None,
    settings: Mapping[str, object] | None = None,
    earlier: Estimate | None = None,
) -> Problem:
    _Arguments.checked(question=question or "", unit=unit, seed=seed, given=given)
    question = checked_question(question or "")
    checked = ready_settings(method, settings or {})
    if given and not METHODS[method].computes:
        raise InputError(f"Given figures need a sheet, which {method} does not write.")
    if earlier is not None and method != DEFAULT_METHOD:
        raise InputError(f"A follow-up needs the method {DEFAULT_METHOD}, not {method}.")
    sheet = None if earlier is None else sheet_to_follow(earlier)
    wanted = Wanted(None, False, None) if sheet and unit is None else _wanted(question, unit)
    if not (wanted.named or sheet):
        screen_by_rule(question)
    pinned = [user_factor(name, value) for name, value in (given or {}).items()]
    figures = {each.name: each for each in pinned}
    return Problem(
        question,
        wanted,
        checked,
        seed=seed or 0,
        given=figures,
        method=method,
        earlier=sheet,
        earlier_in_full=earlier.worked_out if earlier else None,
        inherited=(UNCONFIRMED,) if earlier and is_in_doubt(earlier) else (),
    )


def ready_settings(method: str, changes: Mapping[str, object]) -> Settings:
    """The method's settings, once the files that they name have been found sound."""
    settings = settings_for(method, changes)
    METHODS[method].check(settings)
    if settings.docs:
        index_of(settings.docs)
    if settings.index:
        open_index(settings.index)
    return settings


def for_checkpoint(options: ModelOptions, checkpoint: Path | None) -> ModelOptions:
    """With the model that a SPRING checkpoint was trained for, unless another is named."""
    if checkpoint is None or options.model:
        return options
    require_extra("torch", "SPRING")
    from fermi_mcts._models.spring import read_checkpoint

    return options.model_copy(update={"model": read_checkpoint(checkpoint)[0]})


def check_model(problem: Problem, model: str) -> None:
    """Refuse a question that the model of this name cannot serve."""
    calibration_for(model, problem.method, problem.settings)
    if "smollm2" in model.lower() and detect_language(problem.question) != "en":
        raise InputError(
            f"{model} knows only English. Ask in English, or choose a multilingual model, "
            f"such as --model {DEFAULT_MODEL}."
        )


def _wanted(question: str, unit: str | None) -> Wanted:
    """A unit that the user names wins over the question's wording."""
    wanted = wanted_unit(question)
    if unit is None:
        return wanted
    typed = with_known_nouns(unit, question, read_unit)
    dimension_of(physical(typed))  # Raises if it has no finite size.
    return Wanted(physical(typed), True, wanted.period, typed.things)


_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Progress:
    """Sent before each batch of model requests."""

    usage: Usage
    best: Estimate | None
    """The answer from the paths that are finished, if there is one yet."""
    rows: tuple[str, ...] = ()
    """Until then, the rows that the model has written of its leading sheet."""


def load_model(model: str | os.PathLike[str] | None = None, **options: Any) -> Model:
    """Load a model for `estimate`. The options are flags of the command, such as `precision`."""
    return open_model(_options(model, options))


def estimate(
    question: str,
    *,
    model: str | os.PathLike[str] | Model | None = None,
    method: str = DEFAULT_METHOD,
    unit: str | None = None,
    seed: int = 0,
    given: Mapping[str, str | float] | None = None,
    earlier: Estimate | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> Estimate:
    """Answer a Fermi question.

    `model` is a name, a folder, or the result of `load_model`; a named model stays loaded for the
    next call. `given` pins facts, as in `{"population of Chicago": "2.7 million"}`. Every flag of
    the command is a keyword, and so are the paper's letters `c`, `N`, `L`, `K` and `m`.

    With `earlier`, the question is a follow-up that changes that sheet: "what if we had 60 vans?".
    """
    refuse_unknown(settings, [*Settings.model_fields, *ModelOptions.model_fields, *SYMBOLS])
    options = {name: settings.pop(name) for name in ModelOptions.model_fields.keys() & settings}
    problem = prepare(
        question,
        method=method,
        unit=unit,
        seed=seed,
        given=given,
        settings=settings,
        earlier=earlier,
    )
    if model is not None and not isinstance(model, str | os.PathLike):
        if not hasattr(model, "generate"):
            raise InputError(f"A model is a name, a folder or from `load_model`, not {model!r}.")
        if options:
            raise InputError(f"{min(options)} is for `load_model`: this model is loaded already.")
        return answer(problem, model, on_progress)
    chosen = for_checkpoint(_options(model, options), problem.settings.checkpoint)
    check_model(problem, model_name(chosen))
    with _ONE_AT_A_TIME:  # Threads would otherwise share the model that is kept loaded.
        return answer(problem, model_for(method, chosen, open_once), on_progress)


def model_for(method: str, options: ModelOptions, opener: Callable[[ModelOptions], Model]) -> Model:
    """The model that the options name, which is not loaded for a method that asks nothing."""
    return opener(options) if METHODS[method].needs_model else Absent(model_name(options))


def _options(model: str | os.PathLike[str] | None, others: dict[str, Any]) -> ModelOptions:
    name = os.fspath(model) if isinstance(model, os.PathLike) else model
    return ModelOptions.checked(model=name, **others)


def answer(
    problem: Problem,
    model: Model,
    on_progress: Callable[[Progress], None] | None = None,
    *,
    salvage: bool = True,
) -> Estimate:
    """Answer a prepared question. `on_progress` may raise `Halted` to end it early.

    With `salvage`, Ctrl-C or a model's fault gives the best answer so far. Long runs turn that
    off, and ask the question again when they resume.
    """
    check_model(problem, model.name)
    adapter = model.adapter if problem.settings.adapter else None
    calibration = calibration_for(model.name, problem.method, problem.settings, adapter=adapter)
    problem.meet(model)
    findings = Findings([])

    def found() -> Findings:
        has_poll = poll_of(findings.paths, problem.wanted) is not None
        return findings if has_poll else problem.first_found or findings

    def has_answer() -> bool:
        if problem.earlier:
            return bool(changed(findings.paths, problem.earlier))
        return poll_of(found().paths, problem.wanted) is not None

    def concluded() -> Estimate:
        if problem.earlier:
            return followed(problem, problem.earlier, findings.paths)
        return conclude(problem, found(), calibration)

    def before_batch() -> None:
        if on_progress:
            best = concluded() if has_answer() else None
            on_progress(Progress(problem.usage, best, () if best else problem.rows_so_far))
        if problem.settings.time and problem.usage.seconds > problem.settings.time and has_answer():
            raise Halted(f"the time limit of {problem.settings.time:g} s had passed")

    problem.before_batch = before_batch
    try:
        if METHODS[problem.method].needs_model and not problem.earlier:
            screen_by_model(problem)
        for findings in METHODS[problem.method].run(problem):  # noqa: B007
            pass
        if problem.settings.time and problem.usage.seconds > problem.settings.time:
            problem.notes["The last batch of requests ran past the time limit."] += 1
    except Halted as reason:
        if not has_answer():
            raise NoAnswerError(f"No path was finished when {reason}.") from None
        problem.notes[f"Stopped early: {reason}."] += 1
    except (KeyboardInterrupt, ModelError) as fault:
        if not (salvage and has_answer()):
            raise
        problem.notes[f"Stopped early: {str(fault) or 'interrupted.'}"] += 1
    return concluded()
