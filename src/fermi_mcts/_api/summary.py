"""An estimate's figure, range and sources in words, wherever it is shown."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from fermi_mcts._api.edits import influences
from fermi_mcts._api.result import Estimate, estimate_of, may_be_senseless, recomputed
from fermi_mcts._language.hints import detect_language
from fermi_mcts._sheet import (
    FILL_IN,
    Factor,
    Interval,
    Line,
    Row,
    in_case,
    in_words,
    leftover,
)
from fermi_mcts._sheet.allowance import is_allowance, without_allowance
from fermi_mcts._sheet.lines import LineError
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    Powers,
    Quantity,
    exact_figures,
    format_number,
    format_quantity,
)
from fermi_mcts._units.units import in_full

UNSURE = 0.55
"""Below this, a guess's samples disagree. None is called sure: a model repeats its errors."""

_SOURCES = {
    "model": ("guess", "推測"),
    "question": ("from the question", "問題文より"),
    "user": ("yours", "入力値"),
    "document": ("cited", "出典あり"),
    "reference": ("published", "公表値"),
    "constant": ("constant", "定数"),
    "almanac": ("almanac", "資料値"),
}


def language(estimate: Estimate) -> str:
    return "ja" if detect_language(estimate.question) == "ja" else "en"


def speaker(estimate: Estimate) -> Callable[[str, str], str]:
    """Picks, from an English and a Japanese phrase, the one in the question's language."""
    in_japanese = language(estimate) == "ja"
    return lambda english, japanese: japanese if in_japanese else english


def shown(estimate: Estimate, value: float) -> Quantity:
    """A value in the estimate's unit, as shown: in the units typed, unless asked otherwise."""
    if estimate.computed is None:
        return Quantity(value, estimate.unit)
    answer = estimate.computed.answer
    unit = in_full(answer.quantity).unit
    (scale, offset), (to_scale, to_offset) = map(answer.scale_in, (estimate.unit, unit))
    is_same = (scale, offset) == (to_scale, to_offset)
    return Quantity(value if is_same else (value * scale + offset - to_offset) / to_scale, unit)


def amount(
    estimate: Estimate, value: float, unit: str | None = None, figures: int | None = 2
) -> str:
    """A value in the question's language. Without a unit, it is one of the answer's.

    With `figures` None it is exact, and keeps its digits.
    """
    if unit is not None:
        return quantity_text(estimate, Quantity(value, unit), (), figures)
    counted: Powers = ()
    if computed := estimate.computed:
        counted = computed.answer.unit.things
        if not (computed.answer.unit or leftover(computed)):
            counted = tuple(each for each in computed.answer.term.unit.things if each[1] > 0)
    return quantity_text(estimate, shown(estimate, value), counted, figures)


def quantity_text(
    estimate: Estimate, quantity: Quantity, things: Powers, figures: int | None
) -> str:
    figures = figures or exact_figures(quantity, things)
    return format_quantity(quantity, things, language=language(estimate), figures=figures)


def figure(estimate: Estimate) -> str:
    """Exact arithmetic keeps its digits. A rough figure has as many as the ends of its range."""
    interval = estimate.interval
    if interval.low == interval.high or interval.kind == "unconfirmed":
        is_exact = interval.kind in ("propagated", "unconfirmed")
        return amount(estimate, estimate.value, figures=None if is_exact else 2)
    low, high = (shown(estimate, end).value for end in (interval.low, interval.high))
    return amount(estimate, estimate.value, figures=_figures_between(low, high))


def admission(estimate: Estimate) -> str:
    """What stands before a figure that is too uncertain to lead, or else nothing."""
    say = speaker(estimate)
    if estimate.interval.kind == "unconfirmed":
        if estimate.second_opinion and estimate.interval.low != estimate.interval.high:
            return say(
                "I am not sure: two readings of the question disagree. Check both.",
                "確かではありません。問題の二通りの読み方が一致しません。両方を確かめてください。",
            )
        return say(
            "I am not sure: no second reading confirms this. Check the formula.",
            "確かではありません。別の読み方で確認できませんでした。式を確かめてください。",
        )
    if may_be_senseless(estimate):
        return say(
            "I am not sure: this formula may not make sense. Check it.",
            "確かではありません。この式は筋が通っていないかもしれません。確かめてください。",
        )
    if not estimate.interval.is_weak:
        return ""
    worked = second_opinion(estimate) if estimate.basis == "guess" else estimate
    ranked = influences(worked) if worked else ()
    guessed = {e.name for e in worked.factors if e.source == "model"} if worked else set()
    said = say("I cannot pin this down.", "この値は絞り込めません。")
    if figure := next((e for e in ranked if e.name in guessed and not is_allowance(e)), None):
        name = one_line(figure.name)
        said += say(f" Fill in: {name}.", f"次の値を入れてください：{name}。")
    if ranked and is_allowance(ranked[0]):
        said += say(" Check the formula.", "式を確かめてください。")
    return said


def headline(estimate: Estimate) -> str:
    say, value = speaker(estimate), figure(estimate)
    if name := solved_for(estimate):
        return say(f"Solved for {name}: about {value}", f"{name}を逆算：約{value}")
    return say(f"About {value}", f"約{value}")


def answer_in_words(estimate: Estimate) -> str:
    return f"{headline(estimate)}, {range_text(estimate)}"


def solved_for(estimate: Estimate) -> str | None:
    """The input that the figure is the value of, if the sheet is solved for one."""
    computed = estimate.computed
    return one_line(computed.answer_name) if computed and computed.solution else None


def span(estimate: Estimate, low: float, high: float) -> str:
    """Two of the answer's values, such as "20 to 60", whose unit is left to the headline."""
    return ends_text(estimate, shown(estimate, low).value, shown(estimate, high).value)


def range_text(estimate: Estimate, interval: Interval | None = None) -> str:
    """The estimate's own range, or another, with what kind of range it is."""
    say, interval = speaker(estimate), interval or estimate.interval
    if interval.low == interval.high:
        if interval.kind == "propagated":
            return say("no range: nothing varies", "範囲なし（すべて確定値）")
        return say("no range", "範囲なし")
    ends, level = span(estimate, interval.low, interval.high), f"{interval.level:.0%}"
    if interval.kind == "unconfirmed":
        return say(f"could be {ends}", f"{ends}の可能性")
    if interval.kind == "spread":
        return say(f"roughly {ends} (uncalibrated)", f"おおよそ{ends}（未較正）")
    return say(f"{level} range {ends}", f"{level}範囲 {ends}")


def standing(origin: Line | Factor, estimate: Estimate | None = None) -> str:
    """Where an input came from or, for a guess, whether its samples disagreed.

    It is in the language of the estimate, if one is given.
    """
    say = speaker(estimate) if estimate else lambda english, _: english
    if origin.source == "model" and is_allowance(origin):
        return say("calibrated", "較正値")
    if origin.source == "model" and isinstance(origin, Line) and origin.note == FILL_IN:
        phrases = ("guess: fill in", "推測・要入力")
    elif origin.source == "model" and origin.citation:
        entry = one_line(origin.citation.quote.rpartition(": ")[0])
        phrases = (f"guess, from {entry}", f"推測（{entry} より）")
    elif origin.source == "reference" and origin.citation:
        phrases = (one_line(origin.citation.document),) * 2
    elif origin.source == "model" and origin.confidence is not None and origin.confidence < UNSURE:
        phrases = ("guess, unsure", "推測・確度低")
    else:
        phrases = _SOURCES[origin.source]
    if not origin.supplied:
        return say(*phrases)
    return say("supplied", "補った値") + (
        "" if origin.source == "question" else f", {say(*phrases)}"
    )


def percentage(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def advice(estimate: Estimate) -> str:
    """What would narrow the range most, or else nothing."""
    ranked = [each for each in influences(estimate) if each.share]
    if estimate.basis == "guess" or not ranked:
        return ""
    say, name, percent = speaker(estimate), one_line(ranked[0].name), percentage(ranked[0].share)
    if is_allowance(ranked[0]):
        guessed = {each.name for each in estimate.factors if each.source == "model"}
        then = next((one_line(each.name) for each in ranked[1:] if each.name in guessed), "")
        return say(
            f"Check first: the formula ({percent} of the uncertainty). "
            "If it is right, set its allowance to 1.",
            f"まず確かめるもの：式（不確かさの{percent}）。正しければ、{name}を1にしてください。",
        ) + (then and say(f" Then look up: {then}.", f"次に調べるもの：{then}。"))
    is_cited = any(each.name == ranked[0].name and _is_cited(each) for each in estimate.factors)
    return say(
        f"{'Check' if is_cited else 'Look up'} first: {name} ({percent} of the uncertainty).",
        f"まず調べるもの：{name}（不確かさの{percent}）。",
    )


def citations(estimate: Estimate) -> list[str]:
    return [
        one_line(f'{line.name}: "{cited.quote}" ({cited.document})')
        for line in (estimate.sheet.lines if estimate.sheet else ())
        if (cited := line.citation) and _is_cited(line)
        # A table's figure under the line's own name would say nothing that the line does not.
        if not (line.source == "reference" and cited.quote.startswith(f"{in_words(line.name)}: "))
    ]


def _is_cited(origin: Line | Factor) -> bool:
    """A guess only starts from the entry that it names."""
    return origin.citation is not None and origin.source != "model"


def target(estimate: Estimate) -> str:
    """What a sheet that is solved for an input comes to, or else nothing."""
    if not ((computed := estimate.computed) and computed.solution):
        return ""
    return row_amount(estimate, computed.goal_reached)


def row_amount(estimate: Estimate, row: Row, figures: int = 4) -> str:
    """`figures` are those of an uncertain line. One that varies says by what."""
    if row.over:
        return varying_by(estimate, row.over)
    return quantity_text(
        estimate, row.quantity, row.unit.things, figures if row.term.varies else None
    )


def varying_by(estimate: Estimate, indexes: Sequence[str]) -> str:
    return speaker(estimate)(f"by {' and '.join(indexes)}", f"{'・'.join(indexes)}ごと")


def second_opinion(estimate: Estimate) -> Estimate | None:
    """What was worked out beside a recalled or an unconfirmed figure, as an estimate of its own."""
    with suppress(LineError):  # Its ranges may leave it without a value in many draws.
        if sheet := estimate.second_opinion:
            return recomputed(estimate, without_allowance(sheet))
    return None


def cases(estimate: Estimate) -> list[str]:
    """Each case's answer and range, to stand under the sheet's own."""
    sheet, said = None if estimate.is_outdated else estimate.sheet, []
    for case in sheet.cases if sheet else ():
        assert sheet is not None
        other = estimate_of(in_case(sheet, case), estimate.seed, estimate.unit)
        ends = f" ({range_text(other)})" if other.interval.low != other.interval.high else ""
        # A case that happens to fix every range is no more exact than the sheet.
        is_rough = not ends and estimate.interval.low != estimate.interval.high
        value = amount(other, other.value, figures=3) if is_rough else figure(other)
        said.append(f"{one_line(case.name)}: {value}{ends}")
    return said


def ends_text(estimate: Estimate, low: float, high: float) -> str:
    figures = _figures_between(low, high)
    ends = [format_number(end, language=language(estimate), figures=figures) for end in (low, high)]
    digits, _, scale = ends[1].partition(" ")
    if scale.isalpha() and 0 < abs(low) < float(digits.replace(",", "")):
        ends[1] = f"{float(f'{high:.{figures}g}'):,.0f}"  # "160 to 850 million" shares its scale.
    return speaker(estimate)(" to ", "〜").join(ends)


def _figures_between(low: float, high: float) -> int:
    """Enough to tell the ends of a range apart, and a figure between them."""
    size, width = max(abs(low), abs(high)), abs(high - low)
    if not 0 < width < size / 4:
        return 2
    return min(max(3, math.ceil(math.log10(size / width)) + 1), 12)
