"""What a student is told: first the checks and the hints, and only then our figures."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fermi_mcts._api import Estimate, checked, own_sheet, summary
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._practice.attempts import Attempt, Units, read_attempt, shown_unit, unstated_period
from fermi_mcts._practice.matches import Match, decades_between, matches_of
from fermi_mcts._record import Record
from fermi_mcts._sheet import Sheet, Values, compute, warnings_of
from fermi_mcts._units import Quantity, describe_dimension, describe_unit, dimension_of

OFF = 0.25
"""A line or an answer within this many decades of ours, a factor of 1.8, needs no second look."""
FAR_OFF = 1.5
MOST_TURNED = 20
"""How many inputs, at most, are tried the other way up."""
MOST_NAMED = 4


def hints_for(attempt: Attempt, estimate: Estimate, matches: Sequence[Match]) -> Iterator[str]:
    say = summary.speaker(estimate)
    gap = _gap(attempt, estimate)
    is_off = gap is None or (abs(gap) > OFF and not _may_be_right(attempt, estimate))
    against = (each.name for each in matches if _pulls_the_other_way(attempt, estimate, each))
    turned = _turned(attempt, estimate) or (next(against, None) if is_off else None)
    if turned:
        yield say(
            f"Should you multiply by {turned}, or divide by it?",
            f"{turned}は、掛けるべきでしょうか、割るべきでしょうか。",
        )
    elif attempt.units == "misfit":
        yield from _on_a_misfit(attempt, estimate)
    elif is_off and gap is not None:
        yield from _on_the_period(attempt, estimate, gap)
    # If the answer is near, a bare number that looks far off is only in another unit.
    sure = (each for each in matches if not each.is_doubted)
    worst = next((each for each in sure if is_off or not each.unit_assumed), None)
    if worst and abs(worst.decades) > OFF:
        name, is_high = worst.name, worst.is_high
        yield say(
            f"Look again at {name}: of your lines, it is furthest from ours.",
            f"{name}を見直しましょう。こちらの値と最も離れています。",
        )
        yield say(
            f"We put {name} {'lower' if is_high else 'higher'} than you do.",
            f"こちらは{name}をもっと{'小さく' if is_high else '大きく'}見ています。",
        )
    if is_off and not turned:
        yield from _on_our_route(estimate, matches)
    if is_off and gap is not None:
        yield say(
            f"Our answer is {'lower' if gap > 0 else 'higher'} than yours.",
            f"こちらの答えは、あなたの答えより{'小さい' if gap > 0 else '大きい'}です。",
        )


def _gap(attempt: Attempt, estimate: Estimate) -> float | None:
    return decades_between(attempt.answer, Quantity(estimate.value, estimate.unit))


def _may_be_right(attempt: Attempt, estimate: Estimate) -> bool:
    """Whether we are too unsure of our answer to steer the student toward it."""
    return bool(summary.admission(estimate)) or _is_in_our_range(attempt, estimate)


def _is_in_our_range(attempt: Attempt, estimate: Estimate) -> bool:
    ours, yours = estimate.interval, attempt.answer
    is_comparable = ours.kind == "calibrated" and yours.fits(estimate.unit)
    return is_comparable and ours.low <= yours.to(estimate.unit).value <= ours.high


def _turned(attempt: Attempt, estimate: Estimate) -> str | None:
    """The input that, the other way up, mends the units or an answer that is far off."""
    gap = _gap(attempt, estimate)
    if attempt.units_ok and (gap is None or abs(gap) < FAR_OFF or _may_be_right(attempt, estimate)):
        return None
    gaps: dict[str, float] = {}
    for row in attempt.typed.inputs[:MOST_TURNED]:
        # The name's own period is turned with it.
        per = (
            f" / (1 {period})"
            if attempt.units == "misfit" and (period := unstated_period(row))
            else ""
        )
        line = row.line.model_copy(update={"text": f"1 / (({row.line.text}){per})", "unit": None})
        with suppress(InputError):
            other = read_attempt(estimate, attempt.typed.sheet.with_lines(line))
            if other.units_ok and (left := _gap(other, estimate)) is not None:
                gaps[line.name] = abs(left)
    best = min(gaps, key=gaps.__getitem__, default=None)
    return best if best and gaps[best] < (2 * OFF if attempt.units_ok else FAR_OFF) else None


def _on_a_misfit(attempt: Attempt, estimate: Estimate) -> Iterator[str]:
    say = summary.speaker(estimate)
    gives, wanted = attempt.typed.answer.term.dimension, dimension_of(estimate.unit)
    if not (gives * wanted).powers:
        yield say("Your formula is upside down.", "式の分子と分母が逆です。")
        return
    lacking = wanted / gives
    is_surplus = all(power < 0 for _, power in lacking.powers)
    part = lacking**-1 if is_surplus else lacking
    yield say(
        f"To reach the answer's unit, you would {'divide' if is_surplus else 'multiply'} by "
        f"{part.describe()}. Is a line missing, or a unit?",
        f"答えの単位にするには、{part.unit}の量で{'割り' if is_surplus else '掛け'}ます。"
        "要素か単位が抜けていませんか。",
    )
    if bare := [row.line.name for row in attempt.typed.inputs if not row.unit][:MOST_NAMED]:
        yield say(
            f"These have no unit: {', '.join(bare)}. Give each measure its unit, or give none.",
            f"単位のない要素：{'、'.join(bare)}。単位はすべてに付けるか、すべて省いてください。",
        )


def _on_the_period(attempt: Attempt, estimate: Estimate, gap: float) -> Iterator[str]:
    """An answer that is off by about the days in the question's year has lost or doubled them."""
    say, asked = summary.speaker(estimate), wanted_unit(estimate.question).period
    if asked is None:
        return
    span = summary.amount(estimate, asked.value, asked.unit)
    if gap > FAR_OFF and any(row.line.supplied for row in attempt.additions):
        yield say(
            f"Does a bare number of yours stand for {span} already? If so, give it its unit.",
            f"単位のない数がすでに{span}分を表していませんか。その数に単位を付けてください。",
        )
    for row in attempt.read.inputs:
        period = unstated_period(row)
        short = decades_between(Quantity(1, period), asked) if period else None
        if short and abs(gap - short) < 2 * OFF:
            yield say(
                f"The question asks about {span}, and {row.line.name} is for one {period}. "
                "Does your formula cover the right time?",
                f"問題は{span}の量を尋ねています。{row.line.name}の期間は合っていますか。",
            )
            return


def _pulls_the_other_way(attempt: Attempt, estimate: Estimate, match: Match) -> bool:
    """Whether more of this line raises one sheet's answer and lowers the other's."""
    if estimate.sheet is None:
        return False
    pull = _pull(attempt.read.sheet, match.name) * _pull(estimate.sheet, match.our_name)
    return (-pull if match.reciprocal else pull) < 0


def _pull(sheet: Sheet, name: str) -> float:
    try:
        line = sheet.line(name)
        more = sheet.with_lines(line.model_copy(update={"text": f"({line.text}) * 1.01"}))
        return math.copysign(bool(change := _answer(more) - _answer(sheet)), change)
    except InputError:  # The line is on another route, or cannot be scaled.
        return 0


def _answer(sheet: Sheet) -> float:
    return compute(sheet).answer.term.si


def _on_our_route(estimate: Estimate, matches: Sequence[Match]) -> Iterator[str]:
    route = estimate.second_opinion if estimate.basis == "guess" else estimate.sheet
    shared = {match.our_name for match in matches}
    lines = [row.line for row in compute(route).inputs] if route else []
    if names := [e.name for e in lines if e.name not in shared and not e.supplied][:MOST_NAMED]:
        yield summary.speaker(estimate)(
            f"Our route uses: {'; '.join(names)}.", f"こちらが使った要素：{'、'.join(names)}。"
        )


NEGLIGIBLE = 0.022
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
    yield from _on_our_doubt(attempt, estimate, decades)


def _on_our_doubt(attempt: Attempt, estimate: Estimate, decades: float) -> Iterator[str]:
    if abs(decades) > 1 and _may_be_right(attempt, estimate):
        yield summary.speaker(estimate)(
            "We are unsure, so yours may be the better answer.",
            "こちらの答えは不確かなので、あなたの答えのほうが正しいかもしれません。",
        )


def _both_answers(attempt: Attempt, estimate: Estimate, decades: float | None) -> Iterator[str]:
    say, ours = summary.speaker(estimate), summary.amount(estimate, estimate.value)
    if attempt.units == "misfit":
        yield say(f"We get {ours}.", f"こちらの答えは{ours}です。")
        return
    mine = summary.amount(estimate, attempt.answer.value)
    yield say(f"You get {mine}, and we get {ours}.", f"あなたの答えは{mine}、こちらは{ours}です。")
    if decades is not None:
        gap, far = _gap_in_words(estimate, decades), f"{abs(decades):.1f}"
        if abs(decades) < 0.5:
            yield say(f"Yours is {gap}.", f"あなたの答えは{gap}です。")
        else:
            yield say(
                f"Yours is {gap}: {far} powers of ten away.",
                f"あなたの答えは{gap}で、差は{far}桁です。",
            )
        yield from _on_our_doubt(attempt, estimate, decades)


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
        name, gap = match.name, _gap_in_words(estimate, match.decades)
        if match.reciprocal:
            ours_is = "" if match.our_name == name else f" as {match.our_name}"
            name = say(f"{name}, turned over{ours_is},", f"{name}の逆数")
        if match.unit_assumed:
            yours += say(" (if that is your unit)", "（単位はこちらと同じとして）")
        yield say(
            f"For {name} you have {yours} against our {ours}: {gap}.",
            f"{name}：あなたは{yours}、こちらは{ours}（{gap}）。",
        )


def _gap_in_words(estimate: Estimate, decades: float) -> str:
    say = summary.speaker(estimate)
    if abs(decades) < NEGLIGIBLE:
        return say("about the same", "ほぼ同じ")
    times = summary.amount(estimate, 10 ** min(abs(decades), 300), "")
    if decades > 0:
        return say(f"{times} times higher", f"{times}倍")
    return say(f"{times} times lower", f"{times}分の1")
