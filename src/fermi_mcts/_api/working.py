"""How an estimate was worked out, laid out a term to a line."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from fermi_mcts._api.result import Estimate, may_be_senseless
from fermi_mcts._api.summary import (
    admission,
    ends_text,
    figure,
    quantity_text,
    row_amount,
    second_opinion,
    speaker,
    standing,
    target,
)
from fermi_mcts._sheet import Computed, Line, Row, compute, ends_in_unit, write_line
from fermi_mcts._sheet.lines import as_typed_names
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    Call,
    Formula,
    Literal,
    Operation,
    Spread,
    Unknown,
    format_formula,
    product_terms,
    sum_terms,
    unknowns,
)

_SIGNS = {"*": "×", "/": "÷", "+": "+", "-": "−"}
_REDUCTIONS = {
    "sum": ("sum", "合計"),
    "mean": ("mean", "平均"),
    "min": ("least", "最小"),
    "max": ("most", "最大"),
}


@dataclass(frozen=True)
class ShownLine:
    """One line of the arithmetic as it is shown. A step ends with the sign `=`."""

    sign: str
    name: str
    amount: str = ""
    standing: str = ""
    ends: str = ""
    """The 90% range of an uncertain input."""
    line: Line | None = None
    """The input that it shows."""
    parts: tuple[str, ...] = ()
    """For an input that varies, its members' lines."""


def prose_steps(estimate: Estimate) -> list[str]:
    """The working as it was written, where it cannot be computed: prose, or an outdated sheet."""
    if estimate.sheet and estimate.is_outdated:
        return [write_line(line) + _mark(estimate, line) for line in estimate.sheet.lines]
    if estimate.sheet or estimate.chosen is None:
        return []
    return [one_line(step) for step in estimate.paths[estimate.chosen].steps]


def arithmetic(estimate: Estimate) -> list[ShownLine]:
    """Each step, a term to a line, down to its subtotal. The last line is the headline."""
    if (computed := estimate.computed) is None:
        return []
    answer, used = computed.goal, {row.line.name for row in computed.used}
    aside = [row for name, row in computed.rows.items() if name not in used]
    entries: list[ShownLine] = []
    for row in [*aside, *computed.used]:
        if row.uses and not row.is_implied and row is not answer:
            entries += _terms(estimate, computed, row)
            name, subtotal = one_line(row.line.name), row_amount(estimate, row, 3)
            entries.append(ShownLine("=", name, subtotal))
    is_input = any(row is answer for row in computed.inputs)
    entries += [_named(estimate, "", answer)] if is_input else _terms(estimate, computed, answer)
    if computed.solution:
        return [*entries, ShownLine("=", target(estimate))]
    if not math.isclose(answer.value_in(estimate.unit), estimate.value):
        at_medians = speaker(estimate)("with each line at its median", "各行が中央値のとき")
        entries += [ShownLine("=", at_medians, row_amount(estimate, answer, 2))]
    return [*entries, ShownLine("=", figure(estimate))]


def plan(estimate: Estimate) -> str:
    """What the model set out to do, which heads its sheet. Empty once the sheet is edited."""
    lines = estimate.sheet.lines if estimate.sheet and estimate.chosen is not None else ()
    return next((one_line(line.heading) for line in lines if line.heading), "")


def second_working(estimate: Estimate) -> str:
    """The second opinion's arithmetic in one sentence, or else nothing."""
    if (other := second_opinion(estimate)) is None:
        return ""
    words = []
    for line in arithmetic(other):
        term = " ".join(
            filter(None, (line.sign, line.name.strip(), line.amount and f"({line.amount})"))
        )
        words.append(f"{term};" if line.sign == "=" else term)
    working, say = " ".join(words).removesuffix(";"), speaker(estimate)
    if estimate.interval.kind == "unconfirmed":
        return say(f"The other reading: {working}.", f"もう一つの読み方：{working}。")
    return say(f"The second opinion: {working}.", f"参考の計算：{working}。")


def doubts(estimate: Estimate) -> list[str]:
    """What must go with a figure in doubt, where there is room for nothing else."""
    if estimate.interval.kind != "unconfirmed" and not may_be_senseless(estimate):
        return []
    return list(filter(None, [admission(estimate), second_working(estimate)]))


def _mark(estimate: Estimate, line: Line) -> str:
    if estimate.sheet and line.name in compute(estimate.sheet).errors:
        return "  ← refused"
    is_reread = any(each.startswith(f"In {line.name!r}: it was read") for each in estimate.warnings)
    return "  ← read otherwise now" if is_reread else ""


def _terms(estimate: Estimate, computed: Computed, step: Row) -> Iterator[ShownLine]:
    terms = sum_terms(step.term.formula)
    if len(terms) == 1:
        terms = product_terms(step.term.formula)
    for place, (operator, term) in enumerate(terms):
        sign = _SIGNS[operator] if place or operator in "/-" else ""
        match term:
            case Unknown(name):
                yield _named(estimate, sign, computed.rows[name])
            case Literal(quantity, things, None):
                yield ShownLine(sign, quantity_text(estimate, quantity, things, None))
            case Literal(quantity, things, Spread("range", (low, _, high))):
                middle = quantity_text(estimate, quantity, things, 4)
                yield ShownLine(sign, f"{middle} ({ends_text(estimate, low, high)})")
            case Call(function, [Unknown(name)], over) if over:
                yield _reduced(estimate, sign, function, computed.rows[name], over)
                if computed.rows[name].parts:
                    yield _named(estimate, "", computed.rows[name], "  ")
            case _:
                yield ShownLine(sign, _written(term, bracketed=len(terms) > 1))
                for part in unknowns(term):
                    yield _named(estimate, "", computed.rows[part.name], "  ")


def _reduced(
    estimate: Estimate, sign: str, function: str, row: Row, over: tuple[str, ...]
) -> ShownLine:
    say, name = speaker(estimate), one_line(row.line.stem if row.parts else row.line.name)
    english, japanese = _REDUCTIONS[function]
    across = say(f"over {' and '.join(over)}", f"全{'・'.join(over)}")
    return ShownLine(sign, say(f"{english} of {name}", f"{name}の{japanese}"), across)


def input_line(estimate: Estimate, row: Row) -> ShownLine:
    return _named(estimate, "", row)


def _named(estimate: Estimate, sign: str, row: Row, indent: str = "") -> ShownLine:
    name = indent + one_line(row.line.stem if row.parts else row.line.name)
    if row.is_index:
        return ShownLine(sign, name, row.line.text)
    if row.parts and (computed := estimate.computed):
        members = [computed.rows[each] for each in row.parts]
        origins = {standing(each.line, estimate) for each in members if not each.uses}
        origin = origins.pop() if len(origins) == 1 else ""
        return ShownLine(sign, name, row_amount(estimate, row), origin, parts=row.parts)
    if row.uses:
        return ShownLine(sign, name, row_amount(estimate, row, 3))
    if (computed := estimate.computed) and computed.solution and row is computed.answer:
        solved = speaker(estimate)("solved for", "逆算")
        is_rough = estimate.interval.low != estimate.interval.high
        value = quantity_text(estimate, row.quantity, row.unit.things, 4 if is_rough else None)
        return ShownLine(sign, name, value, solved, line=row.line)
    ends = ends_text(estimate, *ends_in_unit(row)) if row.term.varies else ""
    return ShownLine(
        sign, name, row_amount(estimate, row), standing(row.line, estimate), ends, row.line
    )


def _written(term: Formula, *, bracketed: bool) -> str:
    text = as_typed_names(one_line(format_formula(term))).replace(" * ", " × ")
    is_sum = isinstance(term, Operation) and term.operator in "+-"
    return f"({text})" if is_sum and bracketed and not text.startswith("(") else text
