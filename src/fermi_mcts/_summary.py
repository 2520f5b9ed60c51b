"""An estimate in words, shared by the terminal, the page and the exports."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from fermi_mcts._language import detect_language, names_a_share
from fermi_mcts._quantities import (
    Formula,
    FormulaError,
    Literal,
    Operation,
    Quantity,
    Unknown,
    evaluate,
    format_formula,
    format_number,
    format_quantity,
    parse_formula,
    product_terms,
    unknowns,
)
from fermi_mcts._record import Estimate, Factor, Interval
from fermi_mcts._text import one_line

_SIGNS = {"*": "×", "/": "÷"}
_SOURCES = {
    "question": ("from the question", "問題文より"),
    "user": ("yours", "入力値"),
    "document": ("cited", "出典あり"),
    "constant": ("constant", "定数"),
    "reference": ("published reference", "公開資料"),
    "almanac": ("almanac", "資料値"),
}
_GUESSES = (
    (0.8, ("guess, sure", "推測・確度高")),
    (0.55, ("guess, fairly sure", "推測・確度中")),
    (-math.inf, ("guess, unsure", "推測・確度低")),
)


@dataclass(frozen=True)
class Line:
    """One line of the arithmetic."""

    sign: str
    name: str
    amount: str = ""
    standing: str = ""
    factor: Factor | None = None


def language(estimate: Estimate) -> str:
    return "ja" if detect_language(estimate.question) == "ja" else "en"


def speaker(estimate: Estimate) -> Callable[[str, str], str]:
    """Picks, from an English and a Japanese phrase, the one in the question's language."""
    in_japanese = language(estimate) == "ja"
    return lambda english, japanese: japanese if in_japanese else english


def amount(estimate: Estimate, value: float, unit: str | None = None, figures: int = 2) -> str:
    """A value in the question's language, and by default in the answer's unit."""
    quantity = Quantity(value, estimate.unit if unit is None else unit)
    return format_quantity(quantity, language=language(estimate), figures=figures)


def headline(estimate: Estimate) -> str:
    figure = amount(estimate, estimate.value)
    return speaker(estimate)(f"About {figure}", f"約{figure}")


def span(estimate: Estimate, low: float, high: float) -> str:
    """Two ends, such as "20 to 60", whose unit is left to the figure beside them."""
    ends = [format_number(end, language=language(estimate)) for end in (low, high)]
    if ends[0] == ends[1]:
        ends = [format_number(end, language=language(estimate), figures=4) for end in (low, high)]
    if (scale := ends[1].split()[-1]).endswith("illion"):
        ends[0] = ends[0].removesuffix(f" {scale}")  # "2 to 3 million"
    return speaker(estimate)(" to ", "〜").join(ends)


def range_text(estimate: Estimate, interval: Interval | None = None) -> str:
    """The estimate's own range, or another, with what kind of range it is."""
    say, interval = speaker(estimate), interval or estimate.interval
    if interval.low == interval.high:
        if interval.kind == "propagated":
            return say("no range: nothing varies", "範囲なし（すべて確定値）")
        return say("no range", "範囲なし")
    ends, level = span(estimate, interval.low, interval.high), f"{interval.level:.0%}"
    return {
        "calibrated": say(f"{level} range {ends}", f"{level}範囲 {ends}"),
        "spread": say(f"spread of the paths {ends} (uncalibrated)", f"経路の幅 {ends}（未較正）"),
        "propagated": say(
            f"{level} range {ends} (factors alone)", f"{level}範囲 {ends}（要素の幅のみ）"
        ),
    }[interval.kind]


def standing(factor: Factor, estimate: Estimate | None = None) -> str:
    """Where a factor came from or, for a guess, how well its samples agreed.

    It is in the language of the estimate, if one is given.
    """
    if factor.source == "model":
        phrases = next(each for least, each in _GUESSES if (factor.confidence or 0) >= least)
    else:
        phrases = _SOURCES[factor.source]
    return speaker(estimate)(*phrases) if estimate else phrases[0]


def percentage(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def advice(estimate: Estimate, name: str, share: float) -> str:
    is_cited = any(each.name == name and each.citation for each in estimate.factors)
    name, percent = one_line(name), percentage(share)
    return speaker(estimate)(
        f"{'Check' if is_cited else 'Look up'} first: {name} ({percent} of the uncertainty).",
        f"まず調べるもの：{name}（不確かさの{percent}）。",
    )


def citations(estimate: Estimate) -> list[str]:
    return [
        one_line(f'{factor.name}: "{cited.quote}" ({cited.document})')
        for factor in estimate.factors
        if (cited := factor.citation)
    ]


def prose_steps(estimate: Estimate) -> list[str]:
    """The model's own working, where the figure rests on that rather than on a formula."""
    if estimate.basis != "prose" or estimate.chosen is None:
        return []
    return [one_line(step) for step in estimate.paths[estimate.chosen].steps]


def arithmetic(estimate: Estimate) -> list[Line]:
    """The formula, a term to a line, down to its result. Empty if there is no formula."""
    if estimate.formula is None:
        return []
    formula = parse_formula(estimate.formula)
    factors = {factor.name: factor for factor in estimate.factors}

    def factor_line(sign: str, name: str, indent: str = "") -> Line:
        factor = factors[name]
        is_share = not factor.unit and names_a_share(name) and factor.value <= 1
        shown = (100 * factor.value, "percent") if is_share else (factor.value, factor.unit)
        value = amount(estimate, *shown, figures=4)
        return Line(sign, indent + one_line(name), value, standing(factor, estimate), factor)

    lines: list[Line] = []
    for operator, term in product_terms(formula):
        sign = _SIGNS[operator] if lines or operator == "/" else ""
        match term:
            case Unknown(name):
                lines.append(factor_line(sign, name))
            case Literal(quantity):
                lines.append(Line(sign, amount(estimate, quantity.value, quantity.unit, figures=6)))
            case _:
                lines.append(Line(sign, _term(term)))
                lines += [factor_line("", part.name, "  ") for part in unknowns(term)]
    return [*lines, Line("=", _result(estimate, formula))]


def remarks(estimate: Estimate) -> list[str]:
    """How the figure came about, and how well the paths agree."""
    say, said = speaker(estimate), []
    if estimate.basis == "guess" and estimate.formula:
        said.append(
            say(
                "The figure is the model's direct guess; the formula is a cross-check.",
                "この値はモデルが直接推測したもので、式は検算用です。",
            )
        )
    elif estimate.basis == "guess":
        said.append(
            say("The figure is the model's direct guess.", "この値はモデルが直接推測したものです。")
        )
    values = [p.value for p in estimate.paths if p.value and p.unit == estimate.unit]
    if estimate.chosen is not None and len(values) > 1:
        near = sum(1 / 3 <= estimate.value / value <= 3 for value in values)
        verb = "agrees" if near == 1 else "agree"
        said.append(
            say(
                f"{near} of {len(values)} paths {verb} within a factor of 3.",
                f"{len(values)}本の経路のうち{near}本が3倍以内で一致しています。",
            )
        )
    recomputed = estimate.interval.kind == "propagated"
    if recomputed and estimate.interval.low != estimate.interval.high:
        said.append(
            say(
                "The range does not allow for a wrong formula.",
                "この範囲は、式そのものの誤りを見込んでいません。",
            )
        )
    checked = recomputed or estimate.settings.get("path_reward") == "dimensions"
    if estimate.basis == "formula" and checked:
        said.append(say("Units check out.", "単位は合っています。"))
    return said


def _term(term: Formula) -> str:
    """A term that is more than one factor. A sum keeps its brackets, as a product's term."""
    text = one_line(format_formula(term)).replace(" * ", " × ")
    return f"({text})" if isinstance(term, Operation) and term.operator in "+-" else text


def _result(estimate: Estimate, formula: Formula) -> str:
    values = {factor.name: Quantity(factor.value, factor.unit) for factor in estimate.factors}
    try:
        result = evaluate(formula, values)
    except FormulaError as error:
        return str(error)
    if not result.fits(estimate.unit):
        figure = amount(estimate, result.value, result.unit)
        return speaker(estimate)(
            f"{figure}, which is not the unit asked for", f"{figure}（求める単位と異なります）"
        )
    value = result.to(estimate.unit).value
    return amount(estimate, estimate.value if math.isclose(value, estimate.value) else value)
