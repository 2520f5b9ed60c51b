"""Running a method on a question, until it ends or has to stop."""

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

from fermi_mcts._errors import InputError, ModelError, NoAnswerError
from fermi_mcts._inquiry.inquiry import Findings, Halted, Inquiry
from fermi_mcts._inquiry.question_screen import screen_by_model
from fermi_mcts._inquiry.selection import ballot_of
from fermi_mcts._inquiry.settings import SYMBOLS, Settings
from fermi_mcts._methods.calibration import calibration_for
from fermi_mcts._methods.conclusion import conclude
from fermi_mcts._methods.follow_ups import changed, followed
from fermi_mcts._methods.preparation import check_model, own_model, prepare
from fermi_mcts._methods.table import DEFAULT_METHOD, METHODS
from fermi_mcts._models import Absent, Model, ModelOptions, model_name, open_model
from fermi_mcts._options import refuse_unknown
from fermi_mcts._sheet import Estimate, Usage

_ONE_AT_A_TIME = threading.Lock()
_open_once = lru_cache(maxsize=1)(open_model)
_UNNAMED: WeakValueDictionary[tuple[int, ModelOptions], Model] = WeakValueDictionary()
"""Default models from `load_model`, which give way to the model of a file made for another."""


@dataclass(frozen=True)
class Progress:
    """Sent before each batch of model requests."""

    usage: Usage
    best: Estimate | None
    """The answer from the paths that are finished, if there is one yet."""


def load_model(model: str | os.PathLike[str] | None = None, **options: Any) -> Model:
    """Load a model for `estimate`. The options are flags of the command, such as `precision`."""
    loaded = open_model(chosen := _options(model, options))
    if model is None:
        _UNNAMED[id(loaded), chosen] = loaded
    return loaded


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
    inquiry = prepare(
        question,
        method=method,
        unit=unit,
        seed=seed,
        given=given,
        settings=settings,
        earlier=earlier,
    )
    own = own_model(dict(inquiry.settings))
    if model is None or isinstance(model, str | os.PathLike):
        chosen = _options(model, options)
    elif not hasattr(model, "generate"):
        raise InputError(f"A model is a name, a folder or from `load_model`, not {model!r}.")
    elif options:
        raise InputError(f"{min(options)} is for `load_model`: this model is loaded already.")
    elif own not in (None, model.name) and (loaded_with := _options_if_unnamed(model)):
        chosen = loaded_with
    else:
        return answer(inquiry, model, on_progress)
    chosen = chosen.defaulting_to(own)
    check_model(inquiry, model_name(chosen))
    with _ONE_AT_A_TIME:  # Threads would otherwise share the model that is kept loaded.
        return answer(inquiry, model_for(method, chosen, _open_once), on_progress)


def model_for(method: str, options: ModelOptions, opener: Callable[[ModelOptions], Model]) -> Model:
    """The model that the options name, which is not loaded for a method that asks nothing."""
    return opener(options) if METHODS[method].needs_model else Absent(model_name(options))


def _options_if_unnamed(model: Model) -> ModelOptions | None:
    return next((options for (_, options), each in _UNNAMED.items() if each is model), None)


def _options(model: str | os.PathLike[str] | None, others: dict[str, Any]) -> ModelOptions:
    name = os.fspath(model) if isinstance(model, os.PathLike) else model
    return ModelOptions.checked(model=name, **others)


def answer(
    inquiry: Inquiry,
    model: Model,
    on_progress: Callable[[Progress], None] | None = None,
    *,
    salvage: bool = True,
) -> Estimate:
    """Answer a prepared question. `on_progress` may raise `Halted` to end it early.

    With `salvage`, Ctrl-C or a model's fault gives the best answer so far. Long runs turn that
    off, and ask the question again when they resume.
    """
    check_model(inquiry, model.name)
    adapter = model.adapter if inquiry.settings.adapter else None
    calibration = calibration_for(model.name, inquiry.method, inquiry.settings, adapter=adapter)
    inquiry.meet(model)
    findings = Findings([])

    def has_answer() -> bool:
        if inquiry.earlier:
            return bool(changed(findings.paths, inquiry.earlier))
        return ballot_of(findings.paths, inquiry.wanted) is not None

    def concluded() -> Estimate:
        if inquiry.earlier:
            return followed(inquiry, inquiry.earlier, findings.paths)
        return conclude(inquiry, findings, calibration)

    def before_batch() -> None:
        if on_progress:
            best = concluded() if has_answer() else None
            on_progress(Progress(inquiry.usage, best))
        if inquiry.settings.time and inquiry.usage.seconds > inquiry.settings.time and has_answer():
            raise Halted(f"the time limit of {inquiry.settings.time:g} s had passed")

    inquiry.before_batch = before_batch
    try:
        if METHODS[inquiry.method].needs_model and not inquiry.earlier:
            screen_by_model(inquiry)
        for findings in METHODS[inquiry.method].run(inquiry):  # noqa: B007
            pass
        if inquiry.settings.time and inquiry.usage.seconds > inquiry.settings.time:
            inquiry.notes["The last batch of requests ran past the time limit."] += 1
    except Halted as reason:
        if not has_answer():
            raise NoAnswerError(f"No path was finished when {reason}.") from None
        inquiry.notes[f"Stopped early: {reason}."] += 1
    except (KeyboardInterrupt, ModelError) as fault:
        if not (salvage and has_answer()):
            raise
        inquiry.notes[f"Stopped early: {str(fault) or 'interrupted.'}"] += 1
    return concluded()
