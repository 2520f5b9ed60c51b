"""An estimate as Squiggle source, with a variable for each input, conversion and step."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from fermi_mcts._errors import InputError
from fermi_mcts._export.conversions import expression, numeral, titled
from fermi_mcts._export.numeric import CaseColumn, NumericEntry
from fermi_mcts._export.report import Report
from fermi_mcts._text import one_line
from fermi_mcts._units import Formula, Spread, Unknown, unknowns
from fermi_mcts._units.draws import at_scores, is_share
from fermi_mcts._units.spreads import Z_95
from fermi_mcts._units.terms import ROUNDING_DIGITS

RARE_SCORE = 3.7
"""One draw in 10,000 lies further out. A share that stays under 100% so far needs no cap."""

_SPELLING = {
    "pi": "Math.pi",
    "sqrt": "(({}) ^ 0.5)",
    "log2": "(log({}) / log(2))",
    "abs": "absolute({})",
    "min": "least([{}])",
    "max": "most([{}])",
    "sum": "added([{}])",
    "mean": "averaged([{}])",
    "ceil": "roundUp({})",
    "floor": "roundDown({})",
    "round": "nearest({})",
}
# Squiggle's own min, max and rounding do not work draw by draw. Each comes after those it calls.
_HELPERS = {
    "drawByDraw": """drawByDraw(values, f) = {
  draws = List.map(values, {|x| typeOf(x) == "Number" ? SampleSet.make(x) : x})
  List.every(values, {|x| typeOf(x) == "Number"}) ? f(values) : SampleSet.mapN(draws, f)
}""",
    "tidy": f"tidy(x) = abs(x - round(x)) < 5e-{ROUNDING_DIGITS + 1} ? round(x) : x",
    "least": "least(values) = drawByDraw(values, {|x| min(x)})",
    "most": "most(values) = drawByDraw(values, {|x| max(x)})",
    "added": "added(values) = drawByDraw(values, {|x| sum(x)})",
    "averaged": "averaged(values) = drawByDraw(values, {|x| mean(x)})",
    "absolute": "absolute(value) = drawByDraw([value], {|x| abs(x[0])})",
    "roundUp": "roundUp(value) = drawByDraw([value], {|x| ceil(tidy(x[0]))})",
    "roundDown": "roundDown(value) = drawByDraw([value], {|x| floor(tidy(x[0]))})",
    "nearest": "nearest(value) = drawByDraw([value], "
    "{|x| (x[0] < 0 ? -1 : 1) * floor(tidy(abs(x[0]) + 0.5))})",
    "pert": """pert(low, mode, high) = {
  peak = (mode - low) / (high - low)
  low + (high - low) * beta(1 + 4 * peak, 5 - 4 * peak)
}""",
    "skewed": f"""// Like `low to high`, with a median that is off centre.
skewed(low, median, high) = SampleSet.map(
  normal(0, 1),
  {{|z| median * ((z < 0 ? low : high) / median) ^ (abs(z) / {Z_95:.6f})}}
)""",
    "evenly": f"""// The 5th, 50th and 95th percentiles, with half a normal curve on each side.
evenly(low, median, high) = SampleSet.map(
  normal(0, 1),
  {{|z| median + ((z < 0 ? low : high) - median) * abs(z) / {Z_95:.6f}}}
)""",
}
_KEYWORDS = "to if then else true false import export as"
_CALLED = "normal lognormal uniform triangular beta exp log log10"
_RESERVED = frozenset({*_HELPERS, *_KEYWORDS.split(), *_CALLED.split(), "answer", "cases"})


def squiggle(report: Report) -> str:
    if report.sheet.solve:
        raise InputError(
            "Squiggle cannot solve for an input. Export the sheet as it was before solving, "
            "or choose another format."
        )
    body = list(_model(report))
    code = "\n".join(line for line in body if not line.lstrip().startswith("//"))
    helpers: list[str] = []
    for name, source in reversed(_HELPERS.items()):
        if re.search(rf"\b{name}\(", "\n".join([code, *helpers])):
            helpers.insert(0, f"{source}\n")
    about = [report.title, *report.afterword]
    return "\n".join([*map(_comment, about), "", *helpers, *body, "answer", ""])


def _model(report: Report) -> Iterator[str]:
    numeric = report.numeric
    base, *cases = numeric.columns
    names = [name for column in numeric.columns for name in column.entries]
    variables = _variables([*names, *numeric.conversions])
    if isinstance(base.answer, Unknown) and base.answer.name == "answer":
        variables["answer"] = "answer"

    for entry in report.inputs(base.entries.values()):
        yield from _defined(entry, variables, report.origin(entry))
    if numeric.conversions:
        yield _comment(report.say("Conversions", "単位の換算"))
        yield from (f"{variables[n]} = {numeral(size)}" for n, size in numeric.conversions.items())
        yield ""
    for entry in base.entries.values():
        if not entry.is_input:
            yield from _defined(entry, variables, entry.line.note)
    if (answer := _written(base.answer, variables)) != "answer":
        yield _comment(f"{report.say('Answer', '答え')} ({report.unit})".removesuffix(" ()"))
        yield f"answer = {answer}\n"
    if cases:
        yield "cases = {"
        for case in cases:
            yield f"  {json.dumps(one_line(case.name), ensure_ascii=False)}: {{"
            for entry in _changed(case, base):
                yield f"    {variables[entry.name]} = {_value(entry, variables)}"
            yield f"    {_written(case.answer, variables)}\n  }},"
        yield "}\n"


def _defined(entry: NumericEntry, variables: Mapping[str, str], remark: str) -> Iterator[str]:
    label = titled(entry.name, entry.scale.unit)
    yield _comment(f"{label}: {remark}" if remark else label)
    yield f"{variables[entry.name]} = {_value(entry, variables)}\n"


def _changed(case: CaseColumn, base: CaseColumn) -> Iterator[NumericEntry]:
    """What the case alters, and all that follows from it. The rest shares the sheet's draws."""
    changed: set[str] = set()
    for name, entry in case.entries.items():
        is_same = name in base.entries and entry.is_like(base.entries[name])
        if not is_same or any(each.name in changed for each in unknowns(entry.formula)):
            changed.add(name)
            yield entry


def _written(formula: Formula, variables: Mapping[str, str]) -> str:
    name = variables.__getitem__
    return expression(formula, name, _SPELLING, lambda names, _: ", ".join(map(name, names)))


def _value(entry: NumericEntry, variables: Mapping[str, str]) -> str:
    if entry.literal is None:
        return _written(entry.formula, variables)
    quantity, spread = entry.literal.quantity, entry.literal.spread
    if spread is None:
        return numeral(entry.scale.number(quantity.si))
    shift = entry.scale.number(replace(quantity, value=0).si)
    size = float(f"{entry.scale.number(replace(quantity, value=1).si) - shift:.10g}")
    if spread.kind == "beta":
        text = _distribution(spread) + (f" * {numeral(size)}" if size != 1 else "")
    else:
        text = _distribution(spread.scaled(size))
    if is_share(entry.literal) and at_scores(entry.literal, np.array(RARE_SCORE)) >= 1:
        text = f"least([{text}, {numeral(entry.scale.number(1))}])"
    return f"({text}) + {numeral(shift)}" if shift else text


def _distribution(spread: Spread) -> str:
    listed = ", ".join(map(numeral, spread.parameters))
    match spread.kind, spread.parameters:
        case "range", [low, _, high] if low == high:
            return numeral(low)
        case "range", [low, middle, high] if spread.even:
            if math.isclose(middle - low, high - middle):
                return f"normal({{p5: {numeral(low)}, p95: {numeral(high)}}})"
            return f"evenly({listed})"
        case "range", [low, middle, high]:
            if low > 0 and math.isclose(middle / low, high / middle, rel_tol=1e-6):
                return f"{numeral(low)} to {numeral(high)}"
            return f"skewed({listed})"
        case "triangular", [low, mode, high] if mode in (low, high):  # Squiggle's own refuses it.
            shape = "beta(1, 2)" if mode == low else "beta(2, 1)"
            return f"{numeral(low)} + {numeral(high - low)} * {shape}"
    return f"{spread.kind}({listed})"


def _variables(names: Iterable[str]) -> dict[str, str]:
    variables: dict[str, str] = {}
    taken = set(_RESERVED)
    for place, name in enumerate(dict.fromkeys(names), 1):
        variable = "_".join(re.findall(r"[a-z0-9]+", name.lower()))
        if not variable[:1].isalpha():
            variable = f"line_{variable or place}"
        while variable in taken:
            variable += f"_{place}"
        taken.add(variables.setdefault(name, variable))
    return variables


def _comment(text: str) -> str:
    return f"// {one_line(text)}"
