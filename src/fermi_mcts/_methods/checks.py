"""Checking a call, so that whatever is wrong with it is said before a model loads."""

from collections.abc import Mapping

from pydantic import StrictStr

from fermi_mcts._errors import InputError
from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._inquiry.screening import screen_by_rule
from fermi_mcts._inquiry.settings import Settings
from fermi_mcts._knowledge.documents import index_of, open_index
from fermi_mcts._language import (
    Wanted,
    detect_language,
    find_quantities,
    parse_quantity,
    parse_range,
    wanted_unit,
)
from fermi_mcts._methods.calibration import calibration_for
from fermi_mcts._methods.table import DEFAULT_METHOD, METHODS, settings_for
from fermi_mcts._options import Options
from fermi_mcts._quantities import describe_dimension, dimension_of, divide_units, parse_unit
from fermi_mcts._record import Factor
from fermi_mcts._text import one_line

LONGEST_QUESTION = 2000
LONGEST_VALUE = 200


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
) -> Inquiry:
    _Arguments.checked(question=question or "", unit=unit, seed=seed, given=given)
    question = checked_question(question or "")
    checked = ready_settings(method, settings or {})
    if given and not METHODS[method].typed:
        raise InputError(f"Given figures need typed steps, which {method} lacks.")
    wanted = _wanted(question, unit)
    if not wanted.named:
        screen_by_rule(question)
    pinned = [user_factor(name, value) for name, value in (given or {}).items()]
    figures = {each.name: each for each in pinned}
    return Inquiry(question, wanted, checked, seed=seed or 0, given=figures, method=method)


def ready_settings(method: str, changes: Mapping[str, object]) -> Settings:
    """The method's settings, once the files that they name have been found sound."""
    settings = settings_for(method, changes)
    METHODS[method].check(settings)
    if settings.docs:
        index_of(settings.docs)
    if settings.index:
        open_index(settings.index)
    return settings


def checked_question(question: str) -> str:
    if len(question) > LONGEST_QUESTION:
        raise InputError(
            f"The question has {len(question):,} characters; the limit is {LONGEST_QUESTION:,}."
        )
    if not (question := one_line(question)):
        raise InputError("The question is empty.")
    return question


def check_model(inquiry: Inquiry, model: str) -> None:
    """Refuse a question that the model of this name cannot serve."""
    calibration_for(model, inquiry.method, inquiry.settings)
    if "smollm2" in model.lower() and detect_language(inquiry.question) != "en":
        raise InputError(
            f"{model} knows only English. Ask in English, or choose a multilingual model, "
            "such as --model Qwen/Qwen2.5-1.5B-Instruct."
        )


def user_factor(name: str, value: str | float) -> Factor:
    """A figure or a range ("20 to 60 kg") that the user states."""
    name = one_line(name)
    if not name or set(name) & set("[]:"):
        raise InputError(f"{name!r} cannot be a name: it must be text without brackets or colons.")
    text = str(value)
    if len(text) > LONGEST_VALUE:
        raise InputError(f"The value of {name!r} has over {LONGEST_VALUE} characters.")
    low, high = parse_range(text)
    if len({mention.quantity for mention in find_quantities(text)}) > (1 if low == high else 2):
        raise InputError(f'{name!r} takes one figure, or a range such as "20 to 60": not {text!r}.')
    if low != high and low.value <= 0:
        raise InputError(f"The range of {name} needs a positive low end, such as 1 rather than 0.")
    middle = parse_quantity(text).value  # Of "500 ± 50", that is 500 and no geometric mean.
    return Factor(
        name=name, value=middle, unit=low.unit, low=low.value, high=high.value, source="user"
    )


def _wanted(question: str, unit: str | None) -> Wanted:
    wanted = wanted_unit(question)
    if unit is None:
        return wanted
    unit = parse_unit(unit)
    asked = wanted.unit if wanted.named else None
    if asked and dimension_of(unit) not in map(dimension_of, (asked, _as_rate(asked, wanted))):
        raise InputError(
            f"The question asks for {describe_dimension(asked)}, "
            f"but the unit {unit or 'count'} is {describe_dimension(unit)}."
        )
    return Wanted(unit, True, wanted.period)


def _as_rate(unit: str, wanted: Wanted) -> str:
    return divide_units(unit, wanted.period.unit) if wanted.period else unit
