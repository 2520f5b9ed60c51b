"""Changing a sheet's steps: renaming, removing and joining terms, and adding a period."""

import math
from collections.abc import Iterable, Mapping
from itertools import compress

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.computation import compute
from fermi_mcts._sheet.lines import (
    ANSWER,
    MENTION,
    Line,
    Sheet,
    folded,
    formula_in,
    names_in,
    unused_name,
)
from fermi_mcts._sheet.rows import Computed, Misfit, Row
from fermi_mcts._units import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Quantity,
    TwoReadings,
    Unknown,
    cell_name,
    fold,
    format_formula,
    literals,
    product_of,
    product_terms,
    split_name,
    substitute,
    sum_terms,
    unknowns,
)
from fermi_mcts._units.formula import with_operands


def substituted(text: str, terms: Mapping[str, str]) -> str:
    """The value with other text wherever these names stood, and otherwise as it was typed."""
    new = {folded(name): term for name, term in terms.items()}
    return MENTION.sub(lambda found: new.get(folded(found[1]), found[0]), text)


def renamed(text: str, names: Mapping[str, str]) -> str:
    stems = {folded(old): new for old, new in names.items()}
    parts = {name: split_name(name) for name in names_in(text)}
    cells = {n: cell_name(stems[folded(s)], m) for n, (s, m) in parts.items() if folded(s) in stems}
    return substituted(text, {old: f"[{new}]" for old, new in {**cells, **names}.items()})


def without(text: str, name: str) -> str:
    """The value, less that part of a sum or factor of a product.

    A name that is all there is, or stands alone in a power or a function, is left to be mended.
    """

    def rest(node: Formula, parts: list[Formula]) -> Formula:
        match node, parts:
            case Operation("+" | "-" | "*" | "/"), [left, right] if _is_named(right, name):
                return left
            case Operation("+" | "*"), [left, right] if _is_named(left, name):
                return right
            case Operation("-"), [left, right] if _is_named(left, name):
                return Negation(right)
            case Operation("/"), [left, right] if _is_named(left, name):
                return product_of([("/", right)])
        return with_operands(node, parts)

    if folded(name) not in map(folded, names_in(text)):
        return text
    try:
        return format_formula(fold(formula_in(text), rest))
    except InputError:
        return text


def joined(step: Line, sign: str, term: Formula) -> str:
    """The step's text with one more term, and with the brackets that keep its meaning."""
    formula, text = step.formula, step.text.strip()
    is_loose = sign in "*/" and len(sum_terms(formula)) > 1
    is_loose |= isinstance(formula, Call) or any(each.spread for each in literals(formula))
    tail = format_formula(Operation(sign, Unknown(""), term)).removeprefix("[]")
    return f"({text}){tail}" if is_loose or not step.uses else text + tail


def joinings(computed: Computed, row: Row) -> dict[str, str]:
    """By sign, what the answer would be if it took in this line. A sum needs units that fit.

    An answer that `stays_a_line` is named in the result, which is for a new last line.
    """
    lines = computed.sheet.lines
    answer = next((line for line in lines if line.name == computed.goal_name), lines[-1])
    step = Line(name=ANSWER, text=f"[{answer.name}]") if stays_a_line(answer) else answer
    whole = computed.rows.get(answer.name)
    signs = "+-" if whole and whole.term.dimension == row.term.dimension else ""
    is_bound = whole and computed.sheet.want is not None and row.term.dimension.powers
    signs += "" if is_bound else "*/"
    try:
        return {sign: joined(step, sign, Unknown(row.line.name)) for sign in signs}
    except InputError:
        return {}


def stays_a_line(answer: Line) -> bool:
    """Whether the answer is a named figure, which would lose its source inside a formula."""
    return folded(answer.name) != ANSWER and bool(answer.text) and not answer.uses


def adds_ranges(computed: Computed, row: Row) -> bool:
    """Whether it sums uncertain lines that share no uncertain input, and so vary independently."""
    terms = sum_terms(row.term.formula)
    if len(terms) < 2:
        return False
    inputs = [found for _, term in terms if (found := _uncertain_inputs(computed, term))]
    return len(inputs) > 1 and not set.intersection(*inputs)


def _is_named(term: Formula, name: str) -> bool:
    return isinstance(term, Unknown) and folded(term.name) == folded(name)


def _uncertain_inputs(computed: Computed, formula: Formula) -> set[str]:
    names = [each.name for each in unknowns(formula)]
    seen = set(names)
    for name in names:  # The list grows with the lines that those in it use.
        names += (unseen := set(computed.rows[name].uses) - seen)
        seen |= unseen
    return {name for name in seen if computed.rows[name].term.varies}


def over_period(sheet: Sheet, period: Quantity | None) -> Sheet:
    """The sheet with its rate taken over the question's period, unless it fits already."""
    computed = compute(sheet)
    fault = computed.errors.get(computed.answer_name)
    if period is None or fault is None or not isinstance(fault.__cause__, Misfit):
        return sheet
    answer = sheet.line(computed.answer_name)
    rates = [row.quantity.unit for row in computed.rows.values()]
    if spelt_out := _with_days_named(answer.formula, period, rates):
        versions = [sheet.with_lines(answer.model_copy(update={"text": format_formula(spelt_out)}))]
    else:
        versions = [with_period(sheet, period, sign) for sign in "*/"]
    faults = [[e.__cause__ for e in compute(each).errors.values()] for each in versions]
    # One that is in doubt is returned too, so that its refusal says what to type.
    fitting = (all(isinstance(cause, TwoReadings) for cause in each) for each in faults)
    return next(compress(versions, fitting), sheet)


def with_period(sheet: Sheet, period: Quantity, sign: str = "*") -> Sheet:
    """The answer times the period, which becomes a supplied line."""
    answer = sheet.line(compute(sheet).answer_name)
    name = unused_name("period", [each.name for each in sheet.lines])
    line = Line(name=name, text=format_formula(Literal(period)), source="question", supplied=True)
    step = answer.model_copy(update={"text": joined(answer, sign, Unknown(name))})
    return sheet.with_lines(line, step)


def _with_days_named(formula: Formula, period: Quantity, rates: Iterable[str]) -> Formula | None:
    """The formula with a unit on a number that spells the period out, as in `[water] * 365`.

    `rates` are the units of the formula's inputs.
    """
    spans = {
        name
        for unit in rates
        for name in unit.split("/")[1:]
        if Quantity(1, f"1/{name}").fits("1/s")
    }
    for sign, term in product_terms(formula):
        if sign == "*" and isinstance(term, Literal) and not term.unit and term.quantity.value > 1:
            for span in sorted(spans):
                named = Quantity(term.quantity.value, span)
                if span[0].isalpha() and math.isclose(named.si, period.si, rel_tol=0.02):
                    return substitute(formula, {term: Literal(named)})
    return None
