"""What a student is told: first the checks and the hints, and only then our figures."""

import math
from collections.abc import Iterator, Sequence

from fermi_mcts._api import Estimate, checked, own_sheet, summary
from fermi_mcts._practice.attempts import Attempt, Units, read_attempt, shown_unit
from fermi_mcts._practice.hints import hints_for
from fermi_mcts._practice.matches import Match, decades_between, matches_of
from fermi_mcts._record import Record
from fermi_mcts._sheet import Sheet, Values, warnings_of
from fermi_mcts._units import Quantity, describe_dimension, describe_unit

NEGLIGIBLE = 0.02
"""Figures within this many decades, about 5%, count as the same."""
MATCHES_TOLD = 3


class Feedback(Record):
    units_ok: bool
    """False if the student's sheet measures something else, or its counted things do not cancel."""
    units: Units
    value: float
    unit: str
    decades: float | None
    """Powers of ten by which `value` lies above ours. None if the two cannot be compared."""
    matches: tuple[Match, ...]
    """Those that differ most come first."""
    checks: tuple[str, ...]
    """What the sheet gives, whether its units hold, and roughly how near it is."""
    hints: tuple[str, ...]
    """To show one at a time. Like `checks`, they hold no figure of ours."""
    sentences: tuple[str, ...]
    """The whole comparison in words, with our figures."""


def compare(estimate: Estimate, formula: str, values: Values) -> Feedback:
    """Check your own breakdown's units, and see where it parts from the estimate.

    `formula` and `values` are as for `worksheet`. No model is loaded.
    """
    return review(estimate, own_sheet(formula, values, None, estimate.question))


def review(estimate: Estimate, sheet: Sheet) -> Feedback:
    """As `compare`, for a whole sheet. Raises `InputError` if a line cannot be computed."""
    estimate = checked(estimate)
    attempt = read_attempt(estimate, sheet)
    decades = decades_between(attempt.answer, Quantity(estimate.value, estimate.unit))
    matches = matches_of(attempt, estimate)
    on_units = list(_on_the_units(attempt, estimate))
    return Feedback(
        units_ok=attempt.units_ok,
        units=attempt.units,
        value=attempt.answer.value,
        unit=attempt.answer.unit,
        decades=decades,
        matches=matches,
        checks=(*on_units, *_nearness(attempt, estimate, decades)),
        hints=tuple(hints_for(attempt, estimate, matches)),
        sentences=(
            *on_units,
            *_both_answers(attempt, estimate, decades),
            *_differences(estimate, matches),
        ),
    )


def _on_the_units(attempt: Attempt, estimate: Estimate) -> Iterator[str]:
    say, yours = summary.speaker(estimate), attempt.answer
    for row in attempt.additions:
        name, amount = row.line.name, summary.row_amount(estimate, row)
        if row.line.supplied:
            yield say(f"We took your rate over {amount}.", f"{amount}分として計算しました。")
        else:
            yield say(f"We read {name} as {amount}.", f"{name}は{amount}と読みました。")
    unit = describe_unit(shown_unit(estimate))
    match attempt.units:
        case "misfit":
            mine = summary.amount(estimate, yours.value, yours.unit)
            yield say(
                f"Your units do not check out: your formula gives {mine}, "
                f"but the answer is {describe_dimension(estimate.unit)}.",
                f"単位が合いません。あなたの式の値は{mine}ですが、答えの単位は{unit}です。",
            )
        case "doubtful":
            yield say("Your units do not check out.", "単位が合いません。")
        case "bare":
            yield say(
                "With bare numbers, units go unchecked.", "単位がないため、単位は未確認です。"
            )
            if estimate.unit:
                yield say(
                    f"We take your answer to be in {unit}.", f"答えの単位は{unit}とみなします。"
                )
        case "physical":
            yield say(
                "Your physical units fit, but what is counted is not checked.",
                "物理単位は合っていますが、何を数えているかは確かめていません。",
            )
        case "cancel":
            yield say("Your units check out.", "単位は合っています。")
    if attempt.units != "misfit":
        yield from warnings_of(attempt.read)


def _nearness(attempt: Attempt, estimate: Estimate, decades: float | None) -> Iterator[str]:
    """In bands, so that our figure cannot be worked out from it."""
    say = summary.speaker(estimate)
    if attempt.units == "misfit":
        return
    mine = summary.amount(estimate, attempt.answer.value, figures=3)
    yield say(f"You get {mine}.", f"あなたの答えは{mine}です。")
    if decades is None:
        return
    if within := next((n for n in (2, 3, 10) if abs(decades) <= math.log10(n) + 1e-9), None):
        yield say(
            f"That is within a factor of {within} of ours.", f"こちらの答えの{within}倍以内です。"
        )
    else:
        yield say("That is over a factor of 10 from ours.", "こちらの答えと10倍以上離れています。")


def _both_answers(attempt: Attempt, estimate: Estimate, decades: float | None) -> Iterator[str]:
    say, ours = summary.speaker(estimate), summary.amount(estimate, estimate.value)
    if attempt.units == "misfit":
        yield say(f"We get {ours}.", f"こちらの答えは{ours}です。")
        return
    mine = summary.amount(estimate, attempt.answer.value)
    yield say(f"You get {mine}, and we get {ours}.", f"あなたの答えは{mine}、こちらは{ours}です。")
    if decades is not None:
        gap, far = _gap(estimate, decades), f"{abs(decades):.1f}"
        if abs(decades) < 0.5:
            yield say(f"Yours is {gap}.", f"あなたの答えは{gap}です。")
        else:
            yield say(
                f"Yours is {gap}: {far} powers of ten away.",
                f"あなたの答えは{gap}で、差は{far}桁です。",
            )


def _differences(estimate: Estimate, matches: Sequence[Match]) -> Iterator[str]:
    say = summary.speaker(estimate)
    if not (matches or estimate.basis == "formula" or estimate.second_opinion):
        yield say("We have no lines to set beside yours.", "こちらには比べる要素がありません。")
    elif not matches:
        yield say("None of your lines matches one of ours.", "共通する要素はありません。")
    for match in matches[:MATCHES_TOLD]:
        yours, ours = (
            summary.amount(estimate, value, match.unit, 3) for value in (match.yours, match.ours)
        )
        name, gap = match.name, _gap(estimate, match.decades)
        if match.reciprocal:
            ours_is = "" if match.our_name == name else f" as {match.our_name}"
            name = say(f"{name}, turned over{ours_is},", f"{name}の逆数")
        if match.unit_assumed:
            yours += say(" (if that is your unit)", "（単位はこちらと同じとして）")
        yield say(
            f"For {name} you have {yours} against our {ours}: {gap}.",
            f"{name}：あなたは{yours}、こちらは{ours}（{gap}）。",
        )


def _gap(estimate: Estimate, decades: float) -> str:
    say = summary.speaker(estimate)
    if abs(decades) < NEGLIGIBLE:
        return say("about the same", "ほぼ同じ")
    times = summary.amount(estimate, 10 ** min(abs(decades), 300), "")
    if decades > 0:
        return say(f"{times} times higher", f"{times}倍")
    return say(f"{times} times lower", f"{times}分の1")
