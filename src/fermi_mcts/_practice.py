"""Setting a student's own breakdown beside an estimate."""

import math
from collections.abc import Mapping, Sequence

from fermi_mcts import _summary as summary
from fermi_mcts._language import wanted_unit
from fermi_mcts._language.hints import periods_named
from fermi_mcts._language.names import likeness
from fermi_mcts._quantities import Quantity, describe_dimension, divide_units, natural_unit
from fermi_mcts._record import Record
from fermi_mcts._sheet import (
    Estimate,
    Factor,
    checked,
    compute,
    over_period,
    own_sheet,
    sheet_fields,
)

LEAST_LIKENESS = 0.6
NEGLIGIBLE = 0.02
"""Figures within this many decades, about 5%, count as the same."""
MATCHES_TOLD = 3


class Match(Record):
    """A factor that both breakdowns have."""

    name: str
    """As the student wrote it."""
    our_name: str
    yours: float
    ours: float
    unit: str
    decades: float
    """Powers of ten by which yours lies above ours; negative if below."""


class Feedback(Record):
    units_ok: bool
    """Whether the student's formula has the answer's dimension."""
    value: float
    unit: str
    decades: float | None
    """Powers of ten by which `value` lies above ours. None if the two cannot be compared."""
    matches: tuple[Match, ...]
    """Those that differ most come first."""
    sentences: tuple[str, ...]
    """All of the above, in words."""


def compare(estimate: Estimate, formula: str, values: Mapping[str, str | float]) -> Feedback:
    """Check your own breakdown's units, and see where it parts from the estimate.

    `formula` and `values` are as for `worksheet`. No model is loaded.
    """
    estimate = checked(estimate)
    sheet = own_sheet(formula, values, estimate.unit, estimate.question)
    sheet = over_period(sheet, wanted_unit(estimate.question).period)
    units_ok = not compute(sheet).errors
    sheet = sheet if units_ok else sheet.model_copy(update={"want": None})
    answer = compute(sheet).answer
    unit = estimate.unit if units_ok else natural_unit(answer.quantity).unit
    yours = Quantity(answer.value_in(unit), unit)
    decades = _decades(yours, Quantity(estimate.value, estimate.unit))
    matches = _matches(sheet_fields(sheet)["factors"], estimate)
    return Feedback(
        units_ok=units_ok,
        value=yours.value,
        unit=unit,
        decades=decades,
        matches=matches,
        sentences=(*_verdict(estimate, yours, decades), *_differences(estimate, matches)),
    )


def _decades(yours: Quantity, ours: Quantity) -> float | None:
    if yours.fits(ours.unit) and all(0 < each.si < math.inf for each in (yours, ours)):
        return math.log10(yours.si) - math.log10(ours.si)
    return None


def _matches(factors: Sequence[Factor], estimate: Estimate) -> tuple[Match, ...]:
    """Pair each factor with the likest of ours, on any path, that has its dimension."""
    ours: dict[str, Factor] = {}
    for factor in (*estimate.factors, *(each for path in estimate.paths for each in path.factors)):
        ours.setdefault(factor.name, factor)
    matches = []
    for factor in factors:
        alike = {name: likeness(factor.name, name) for name in ours}
        names = [name for name in ours if alike[name] >= LEAST_LIKENESS]
        names.sort(key=alike.__getitem__, reverse=True)
        matches += [match for name in names if (match := _match(factor, ours[name]))][:1]
    return tuple(sorted(matches, key=lambda match: -abs(match.decades)))


def _match(factor: Factor, ours: Factor) -> Match | None:
    rates = [
        Quantity(factor.value, divide_units(factor.unit, per)) for per in periods_named(factor.name)
    ]
    yours = next(
        (each for each in rates if each.fits(ours.unit)), Quantity(factor.value, factor.unit)
    )
    decades = _decades(yours, Quantity(ours.value, ours.unit))
    if decades is None or not math.isfinite(value := yours.to(ours.unit).value):
        return None
    return Match(
        name=factor.name,
        our_name=ours.name,
        yours=value,
        ours=ours.value,
        unit=ours.unit,
        decades=decades,
    )


def _verdict(estimate: Estimate, yours: Quantity, decades: float | None) -> list[str]:
    say = summary.speaker(estimate)
    mine = summary.amount(estimate, yours.value, yours.unit)
    ours = summary.amount(estimate, estimate.value)
    if not yours.fits(estimate.unit):
        return [
            say(
                f"Your units do not check out: your formula gives {describe_dimension(yours.unit)}"
                f" ({mine}), but the answer is {describe_dimension(estimate.unit)}.",
                f"単位が合いません。あなたの式の値は{mine}ですが、こちらの答えは{ours}です。",
            )
        ]
    said = [
        say("Your units check out.", "単位は合っています。"),
        say(f"You get {mine}, and we get {ours}.", f"あなたの答えは{mine}、こちらは{ours}です。"),
    ]
    if decades is not None:
        gap = _gap(estimate, decades)
        said.append(
            say(
                f"Yours is {gap}: {abs(decades):.1f} decades (powers of ten) away.",
                f"あなたの答えは{gap}で、差は{abs(decades):.1f}桁です。",
            )
        )
    return said


def _differences(estimate: Estimate, matches: Sequence[Match]) -> list[str]:
    say = summary.speaker(estimate)
    if not (matches or estimate.factors):
        return [
            say("We have no factors to set beside yours.", "こちらには比べる要素がありません。")
        ]
    if not matches:
        return [say("None of your factors matches one of ours.", "共通する要素はありません。")]
    said = []
    for match in matches[:MATCHES_TOLD]:
        yours, ours = (
            summary.amount(estimate, value, match.unit, 3) for value in (match.yours, match.ours)
        )
        gap = _gap(estimate, match.decades)
        said.append(
            say(
                f"For {match.name} you have {yours} against our {ours}: {gap}.",
                f"{match.name}：あなたは{yours}、こちらは{ours}（{gap}）。",
            )
        )
    return said


def _gap(estimate: Estimate, decades: float) -> str:
    say = summary.speaker(estimate)
    if abs(decades) < NEGLIGIBLE:
        return say("about the same", "ほぼ同じ")
    times = summary.amount(estimate, 10 ** min(abs(decades), 300), "")
    if decades > 0:
        return say(f"{times} times higher", f"{times}倍")
    return say(f"{times} times lower", f"{times}分の1")
