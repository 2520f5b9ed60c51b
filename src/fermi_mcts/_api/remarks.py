"""What is said under an answer: how it came about, and how far it can be trusted."""

from collections.abc import Iterator

from fermi_mcts._api.result import Estimate, is_in_doubt
from fermi_mcts._api.summary import amount, citations, percentage, row_amount, speaker, target
from fermi_mcts._sheet import ANSWER, are_given, compute, gives, verdict
from fermi_mcts._sheet.allowance import is_allowance
from fermi_mcts._sheet.lines import SET_ASIDE
from fermi_mcts._text import one_line
from fermi_mcts._units import Literal, Quantity, format_formula

SKEWED = 1.1
"""A median that is this many times the headline, or less than its inverse, is shown too."""
EXACTLY = 1.005
"""Two results of plain arithmetic agree if they are within this factor."""
FAR_OFF = "Check this input first."
"""Begins the warning on an input that is far from a known figure, which goes before the answer."""

_VERDICTS = {
    "cancel": ("Units check out.", "単位は合っています。"),
    "physical": (
        "The physical units fit, but what is counted is not checked.",
        "物理単位は合っていますが、何を数えているかは確かめていません。",
    ),
}


def remarks(estimate: Estimate) -> list[str]:
    say, said = speaker(estimate), [*map(one_line, estimate.changes)]
    said += what_was_solved(estimate)
    if estimate.basis == "guess":
        said.append(
            say(
                "The model recalled this figure, and did not work it out.",
                "この値はモデルが思い出したもので、計算の結果ではありません。",
            )
        )
    if estimate.second_opinion and estimate.basis == "guess":
        other = compute(estimate.second_opinion).answer.value_in(estimate.unit)
        said.append(
            say(
                f"As a second opinion, working it out gives {amount(estimate, other)}.",
                f"参考までに、計算で求めると{amount(estimate, other)}です。",
            )
        )
    values = [p.value for p in estimate.paths if p.value and p.unit == estimate.unit]
    if estimate.chosen is not None and len(values) > 1:
        is_exact = are_given(estimate.factors)
        factor, how = (
            (EXACTLY, ("", "")) if is_exact else (3, (" within a factor of 3", "3倍以内で"))
        )
        near = sum(_is_within(factor, estimate, value) for value in values)
        verb = "agrees" if near == 1 else "agree"
        said.append(
            say(
                f"{near} of {len(values)} attempts {verb}{how[0]}.",
                f"{len(values)}通りの試算のうち{near}通りが{how[1]}一致しています。",
            )
        )
    said += _on_the_arithmetic(estimate)
    said += _on_what_is_set_aside(estimate)
    said += _on_the_distribution(estimate)
    if (computed := estimate.computed) and estimate.basis == "formula":
        for name, read in computed.supplied:
            number, whole = (
                format_formula(Literal(Quantity(read.quantity.value))),
                format_formula(read),
            )
            said.append(
                say(
                    f"In {one_line(name)!r}, {number} is read as {whole}.",
                    f"「{one_line(name)}」の{number}は{whole}と読みました。",
                )
            )
        # Beside a doubt about the formula, a word on its units would read as assurance.
        phrases = not is_in_doubt(estimate) and _VERDICTS.get(verdict(computed))
        said += [say(*phrases)] if phrases else []
    return said + where_asked(estimate)


def what_was_solved(estimate: Estimate) -> list[str]:
    if not ((computed := estimate.computed) and (reached := target(estimate))):
        return []
    name, goal = one_line(computed.answer_name), one_line(computed.goal_name)
    what = "the answer" if goal == ANSWER else repr(goal)
    return [
        speaker(estimate)(
            f"This is the value of {name!r} at which {what} is {reached}.",
            f"「{goal}」が{reached}になる「{name}」の値です。",
        )
    ]


def where_asked(estimate: Estimate) -> list[str]:
    if not estimate.host:
        return []
    host, say = one_line(estimate.host), speaker(estimate)
    return [say(f"The model was asked at {host}.", f"モデルへの問い合わせ先は{host}です。")]


def _is_within(factor: float, estimate: Estimate, value: float) -> bool:
    return 1 / factor <= estimate.value / value <= factor


def _on_the_arithmetic(estimate: Estimate) -> Iterator[str]:
    """A sheet of given figures looks exact, whether or not its formula is right."""
    is_arithmetic = estimate.formula and are_given(estimate.factors)
    if estimate.chosen is None or not is_arithmetic:
        return
    say = speaker(estimate)
    if citations(estimate):
        yield say(
            "The model chose these rows and notes: check that each is the one meant.",
            "行とメモはモデルが選んだものです。意図したものか確かめてください。",
        )
        return
    rivals = {
        path.votes * path.reward: path.value
        for path in estimate.paths
        if path.unit == estimate.unit and path.reward and path.value and path.value > 0
        if not _is_within(EXACTLY, estimate, path.value)
    }
    if estimate.settings.get("second_reading") and estimate.interval.kind == "propagated":
        yield say(
            "A second reading of the question, in prose, gives the same figure.",
            "問題を文章で解き直しても、同じ値になります。",
        )
        return
    if rivals:
        other = amount(estimate, rivals[max(rivals)], figures=3)
        yield say(f"Another gives {other}.", f"別の試算では{other}です。")
    if estimate.interval.kind != "unconfirmed":
        yield say(
            "The figures are given, but the formula is the model's: check it.",
            "値は与えられたものですが、式はモデルが立てたものです。確かめてください。",
        )


def _on_what_is_set_aside(estimate: Estimate) -> Iterator[str]:
    if computed := estimate.computed:
        used = {row.line.name for row in computed.used}
        idle = (row for name, row in computed.rows.items() if name not in used)
        aside = [
            f"{one_line(row.line.name)} ({row_amount(estimate, row)})"
            for row in idle
            if row.line.note == SET_ASIDE
        ]
        if aside:
            yield speaker(estimate)(
                f"Set aside: {', '.join(aside)}.", f"使わなかった値：{'、'.join(aside)}。"
            )


def _on_the_distribution(estimate: Estimate) -> Iterator[str]:
    say, found = speaker(estimate), estimate.distribution
    if found is None:
        return
    low, high, median = estimate.interval.low, estimate.interval.high, found.percentiles[50]
    gap = abs(median - estimate.value)
    if estimate.computed and not gives(estimate.computed.sheet, estimate.value, estimate.unit):
        yield say(
            "The ranges are so skewed that the answer is the median of its draws.",
            "幅の偏りが大きいため、答えには試行の中央値を示しています。",
        )
    elif gap > (SKEWED - 1) * min(abs(median), abs(estimate.value)) and gap > (high - low) / 50:
        middle, mean = (amount(estimate, each, figures=3) for each in (median, found.mean))
        yield say(
            f"The ranges are skewed, so the answer's median is {middle}, and its mean {mean}.",
            f"幅に偏りがあるため、答えの中央値は{middle}、平均は{mean}です。",
        )
    if found.threshold is not None and found.chance_above is not None:
        chance, bar = (
            percentage(found.chance_above),
            amount(estimate, found.threshold, figures=None),
        )
        yield say(f"The chance of passing {bar} is {chance}.", f"{bar}を超える確率は{chance}です。")
    if low != high and not any(is_allowance(e) and e.low < e.high for e in estimate.factors):
        yield say(
            "The range does not allow for a wrong formula.",
            "この範囲は、式そのものの誤りを見込んでいません。",
        )
