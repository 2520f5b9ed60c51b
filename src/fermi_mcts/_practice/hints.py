"""Hints, from the gentlest to the most telling. None holds a figure of ours."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from fermi_mcts._api import Estimate, summary
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._practice.attempts import Attempt, read_attempt, unstated_period
from fermi_mcts._practice.matches import Match, decades_between
from fermi_mcts._sheet import Sheet, compute
from fermi_mcts._units import Quantity, dimension_of

OFF = 0.25
"""A line or an answer within this many decades of ours, a factor of 1.8, needs no second look."""
FAR_OFF = 1.5
MOST_TURNED = 20
"""How many inputs, at most, are tried the other way up."""
MOST_NAMED = 4


def hints_for(attempt: Attempt, estimate: Estimate, matches: Sequence[Match]) -> Iterator[str]:
    say = summary.speaker(estimate)
    gap = _gap(attempt, estimate)
    is_off = gap is None or abs(gap) > OFF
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
    worst = next((each for each in matches if is_off or not each.unit_assumed), None)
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


def _turned(attempt: Attempt, estimate: Estimate) -> str | None:
    """The input that, the other way up, mends the units or an answer that is far off."""
    gap = _gap(attempt, estimate)
    if attempt.units_ok and (gap is None or abs(gap) < FAR_OFF):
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
