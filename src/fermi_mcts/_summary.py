"""An estimate in words, shared by the terminal, the page and the exports."""

import math
from dataclasses import dataclass

from fermi_mcts._quantities import (
    Formula,
    FormulaError,
    Literal,
    Quantity,
    Unknown,
    detect_language,
    evaluate,
    format_formula,
    format_number,
    format_quantity,
    parse_formula,
    product_terms,
    unknowns,
)
from fermi_mcts._record import Estimate, Factor

_SIGNS = {"*": "×", "/": "÷"}
_SOURCES = {
    "question": "from the question",
    "user": "yours",
    "document": "cited",
    "constant": "constant",
    "almanac": "almanac",
}
_SURENESS = ((0.8, "sure"), (0.55, "fairly sure"), (0.0, "unsure"))


@dataclass(frozen=True)
class Line:
    """One line of the arithmetic."""

    sign: str
    name: str
    amount: str = ""
    standing: str = ""


def amount(estimate: Estimate, value: float, unit: str | None = None, figures: int = 2) -> str:
    """A value in the question's language, and by default in the answer's unit."""
    quantity = Quantity(value, estimate.unit if unit is None else unit)
    return format_quantity(quantity, language=_language(estimate), figures=figures)


def headline(estimate: Estimate) -> str:
    figure = amount(estimate, estimate.value)
    return f"約{figure}" if _language(estimate) == "ja" else f"About {figure}"


def range_text(estimate: Estimate) -> str:
    interval = estimate.interval
    if interval.low == interval.high:
        return "no range: nothing varies" if interval.kind == "propagated" else "no range"
    low, high = (
        format_number(bound, language=_language(estimate))
        if estimate.unit
        else amount(estimate, bound)
        for bound in (interval.low, interval.high)
    )
    return {
        "calibrated": f"{interval.level:.0%} range {low} to {high}",
        "spread": f"spread of the paths {low} to {high} (uncalibrated)",
        "propagated": f"{interval.level:.0%} range from the factors alone {low} to {high}",
    }[interval.kind]


def standing(factor: Factor) -> str:
    """Where a factor came from or, for a guess, how well its samples agreed."""
    if factor.source != "model":
        return _SOURCES[factor.source]
    sureness = next(word for least, word in _SURENESS if (factor.confidence or 0) >= least)
    return f"guess, {sureness}"


def arithmetic(estimate: Estimate) -> list[Line]:
    """The formula, a term to a line, down to its result. Empty if there is no formula."""
    if estimate.formula is None:
        return []
    formula = parse_formula(estimate.formula)
    factors = {factor.name: factor for factor in estimate.factors}

    def factor_line(sign: str, name: str, indent: str = "") -> Line:
        factor = factors[name]
        value = amount(estimate, factor.value, factor.unit, figures=4)
        return Line(sign, indent + name, value, standing(factor))

    lines: list[Line] = []
    for operator, term in product_terms(formula):
        sign = _SIGNS[operator] if lines or operator == "/" else ""
        match term:
            case Unknown(name):
                lines.append(factor_line(sign, name))
            case Literal(quantity):
                lines.append(Line(sign, amount(estimate, quantity.value, quantity.unit, figures=6)))
            case _:
                lines.append(Line(sign, format_formula(term).replace(" * ", " × ")))
                lines += [factor_line("", part.name, "  ") for part in unknowns(term)]
    return [*lines, Line("=", _result(estimate, formula))]


def remarks(estimate: Estimate) -> list[str]:
    """How the figure came about, and how well the paths agree."""
    said = []
    if estimate.basis == "guess":
        check = "; the formula is a cross-check" if estimate.formula else ""
        said.append(f"The figure is the model's direct guess{check}.")
    values = [p.value for p in estimate.paths if p.value and p.unit == estimate.unit]
    if estimate.chosen is not None and len(values) > 1:
        near = sum(1 / 3 <= value / estimate.value <= 3 for value in values)
        verb = "agrees" if near == 1 else "agree"
        said.append(f"{near} of {len(values)} paths {verb} within a factor of 3.")
    if estimate.basis == "formula" and estimate.settings.get("path_reward") == "dimensions":
        said.append("Units check out.")
    return said


def _result(estimate: Estimate, formula: Formula) -> str:
    values = {factor.name: Quantity(factor.value, factor.unit) for factor in estimate.factors}
    try:
        result = evaluate(formula, values)
    except FormulaError as error:
        return str(error)
    if not result.fits(estimate.unit):
        return f"{amount(estimate, result.value, result.unit)}, which is not the unit asked for"
    value = result.to(estimate.unit).value
    return amount(estimate, estimate.value if math.isclose(value, estimate.value) else value)


def _language(estimate: Estimate) -> str:
    return "ja" if detect_language(estimate.question) == "ja" else "en"
