"""An estimate as Squiggle source, in which each factor is a distribution."""

import math
import re
from collections.abc import Iterator, Sequence

from fermi_mcts import _summary as summary
from fermi_mcts._export.expressions import expression, number
from fermi_mcts._export.report import Report
from fermi_mcts._quantities import Literal, Unknown, format_formula
from fermi_mcts._quantities.spreads import Z_95
from fermi_mcts._sheet import Estimate, Factor, Sheet
from fermi_mcts._text import one_line

_FUNCTIONS = {
    "sqrt": "(({}) ^ 0.5)",
    "log": "log({})",
    "log10": "log10({})",
    "log2": "(log({}) / log(2))",
    "exp": "exp({})",
}
_RESERVED = re.compile(
    r"answer|skewed|normal|min|abs|exp|log|log10|to|if|then|else|true|false|import|export|as"
)
_SKEWED = f"""// Like `low to high`, with a median that is off centre.
skewed(low, median, high) = SampleSet.map(
  normal(0, 1),
  {{|z| median * ((z < 0 ? low : high) / median) ^ (abs(z) / {Z_95:.6f})}}
)
"""


def squiggle(report: Report) -> str:
    estimate = report.estimate
    about = [
        report.title,
        f"{summary.headline(estimate)}, {summary.range_text(estimate)}",
        *summary.prose_steps(estimate),
        *report.notes,
        *summary.citations(estimate),
        report.provenance,
    ]
    body = _model(report.sheet, estimate) if report.sheet else _bare(estimate)
    return "\n".join([*map(_comment, about), "", *body, "answer", ""])


def _model(sheet: Sheet, estimate: Estimate) -> Iterator[str]:
    variables = _variables(sheet.factors)
    units = {factor.name: factor.unit for factor in sheet.factors}
    if any(map(_is_skewed, sheet.factors)):
        yield _SKEWED
    for factor in sheet.factors:
        unit = f" ({factor.unit})" if factor.unit else ""
        yield _comment(f"{factor.name}{unit}: {summary.standing(factor, estimate)}")
        yield f"{variables[factor.name]} = {_distribution(factor)}\n"

    def in_si(leaf: Literal | Unknown) -> str:
        if isinstance(leaf, Literal):
            return _converted(number(leaf.quantity.value), leaf.quantity.unit)
        return _converted(variables[leaf.name], units[leaf.name])

    answer = expression(sheet.formula, in_si, _FUNCTIONS)
    scale, offset = to_si(estimate.unit)
    if offset:
        answer = f"{answer} - {number(offset)}"
    if scale != 1:
        answer = f"({answer}) / {number(scale)}"
    unit = f", worked in SI units and given in {estimate.unit}" if estimate.unit else ""
    yield _comment(format_formula(sheet.formula) + unit)
    yield f"answer = {answer}"


def _bare(estimate: Estimate) -> Iterator[str]:
    yield _comment(f"There is no formula, so this is the figure alone. {estimate.unit}")
    yield f"answer = {number(estimate.value)}"


def _distribution(factor: Factor) -> str:
    low, value, high = map(number, (factor.low, factor.value, factor.high))
    if factor.low == factor.high:
        return value
    spread = f"skewed({low}, {value}, {high})" if _is_skewed(factor) else f"{low} to {high}"
    most = ceiling(factor)
    return spread if most is None else f"SampleSet.map({spread}, {{|x| min([x, {number(most)}])}})"


def _is_skewed(factor: Factor) -> bool:
    if factor.low == factor.high:
        return False
    balanced = math.isclose(factor.value / factor.low, factor.high / factor.value, rel_tol=1e-6)
    return not (balanced and 0 < factor.low < factor.high)


def _converted(text: str, unit: str) -> str:
    scale, offset = to_si(unit)
    steps = (f" * {number(scale)}" if scale != 1 else "") + (f" + {offset:.15g}" if offset else "")
    return f"({text}{steps})" if steps else text


def _variables(factors: Sequence[Factor]) -> dict[str, str]:
    variables: dict[str, str] = {}
    for place, factor in enumerate(factors, 1):
        variable = "_".join(re.findall(r"[a-z][a-z0-9]*", factor.name.lower())) or f"factor_{place}"
        while _RESERVED.fullmatch(variable) or variable in variables.values():
            variable += f"_{place}"
        variables[factor.name] = variable
    return variables


def _comment(text: str) -> str:
    return f"// {one_line(text)}"
