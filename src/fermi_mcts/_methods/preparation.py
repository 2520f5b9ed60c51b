"""Checking a call, so that whatever is wrong with it is said before a model loads."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import StrictStr

from fermi_mcts._errors import InputError
from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._inquiry.question_screen import screen_by_rule
from fermi_mcts._inquiry.settings import Settings
from fermi_mcts._knowledge.documents import index_of, open_index
from fermi_mcts._language import (
    Wanted,
    detect_language,
    wanted_unit,
)
from fermi_mcts._methods.calibration import as_calibrated, calibration_for, read_calibration
from fermi_mcts._methods.follow_ups import sheet_to_follow
from fermi_mcts._methods.table import DEFAULT_METHOD, METHODS, settings_for
from fermi_mcts._models import DEFAULT_MODEL, SHIPPED_ADAPTERS
from fermi_mcts._options import Options
from fermi_mcts._quantities import (
    dimension_of,
    physical,
    quoting,
    read_unit,
)
from fermi_mcts._sheet import Estimate, checked_question, user_factor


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
) -> Inquiry:
    _Arguments.checked(question=question or "", unit=unit, seed=seed, given=given)
    question = checked_question(question or "")
    checked = as_calibrated(ready_settings(method, settings or {}))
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
    return Inquiry(
        question, wanted, checked, seed=seed or 0, given=figures, method=method, earlier=sheet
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


def own_model(settings: Mapping[str, object]) -> str | None:
    """The model that the settings' checkpoint or calibration was made for."""
    if isinstance(checkpoint := settings.get("checkpoint"), Path):
        from fermi_mcts._models.spring import read_checkpoint

        return read_checkpoint(checkpoint)[0]
    if isinstance(calibration := settings.get("calibration"), Path):
        # Any other name may be a server's, which must not be looked for on the hub.
        name = str(read_calibration(calibration).scope.get("model"))
        return name if name in SHIPPED_ADAPTERS else None
    return None


def check_model(inquiry: Inquiry, model: str) -> None:
    """Refuse a question that the model of this name cannot serve."""
    calibration_for(model, inquiry.method, inquiry.settings)
    if "smollm2" in model.lower() and detect_language(inquiry.question) != "en":
        raise InputError(
            f"{model} knows only English. Ask in English, or choose a multilingual model, "
            f"such as --model {DEFAULT_MODEL}."
        )


def _wanted(question: str, unit: str | None) -> Wanted:
    """A unit that the user names wins over the question's wording."""
    wanted = wanted_unit(question)
    if unit is None:
        return wanted
    typed = quoting(unit, question, read_unit)
    dimension_of(physical(typed))  # Raises if it has no finite size.
    return Wanted(physical(typed), True, wanted.period, typed.things)
