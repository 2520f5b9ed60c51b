"""Reshaping a sheet: renaming and removing lines, bringing one into use, and changing route."""

import re
from collections.abc import Mapping

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.computation import Computed, Row, compute
from fermi_mcts._sheet.lines import ANSWER, Case, Line, Sheet, folded
from fermi_mcts._units import (
    Formula,
    Literal,
    Negation,
    Operation,
    Quantity,
    Unknown,
    format_formula,
    parse_value,
    product_terms,
    sum_terms,
    unknowns,
)

_MENTION = re.compile(r"(?<=\[)[^\[\]:]+(?=[\]:])")


def mentions(text: str) -> list[str]:
    """The names in square brackets, even of a value that is half written."""
    return [name.strip() for name in _MENTION.findall(text) if name.strip()]


def renamed(text: str, names: Mapping[str, str]) -> str:
    """The value with new names for the lines that it uses, and otherwise as it was typed."""
    new = {folded(old): name for old, name in names.items()}
    return _MENTION.sub(lambda found: new.get(folded(found[0]), found[0]), text)


def without(text: str, name: str) -> str:
    """The sum or product less that term. A name that stands deeper is left for a person to mend."""
    try:
        formula = parse_value(text)
    except InputError:
        return text
    for terms in (sum_terms(formula), product_terms(formula)):
        kept = [(sign, term) for sign, term in terms if not _is_named(term, name)]
        if 0 < len(kept) < len(terms):
            (sign, first), *rest = kept
            starts: dict[str, Formula] = {
                "-": Negation(first),
                "/": Operation("/", Literal(Quantity(1)), first),
            }
            left = starts.get(sign, first)
            for sign, term in rest:
                left = Operation(sign, left, term)
            return format_formula(left)
    return text


def joinings(computed: Computed, row: Row) -> dict[str, str]:
    """By sign, what the answer would be if it took in this line. A sum needs units that fit.

    An answer that `stays_a_line` is named in the result, which is for a new last line.
    """
    answer = next(line for line in computed.sheet.lines if line.name == computed.answer_name)
    text, name = answer.text.strip(), f"[{row.line.name}]"
    text = f"[{answer.name}]" if stays_a_line(answer) else text
    try:
        formula = parse_value(text)
    except InputError:
        return {}
    whole = computed.rows.get(answer.name)
    signs = "+-" if whole and whole.term.dimension == row.term.dimension else ""
    is_bound = whole and computed.sheet.want is not None and row.term.dimension.powers
    signs += "" if is_bound else "*/"
    is_sum, is_amount = len(sum_terms(formula)) > 1, not unknowns(formula)
    return {
        sign: f"({text}) {sign} {name}"
        if is_amount or (is_sum and sign in "*/")
        else f"{text} {sign} {name}"
        for sign in signs
    }


def stays_a_line(answer: Line) -> bool:
    """A named figure is not folded into a formula, where it would lose its name and source."""
    return folded(answer.name) != ANSWER and bool(answer.text) and not mentions(answer.text)


def adds_ranges(computed: Computed, row: Row) -> bool:
    """Whether it sums uncertain lines that share no uncertain input, and so vary independently."""
    terms = sum_terms(row.term.formula)
    if len(terms) < 2:
        return False
    inputs = [found for _, term in terms if (found := _uncertain_inputs(computed, term))]
    return len(inputs) > 1 and not set.intersection(*inputs)


def with_own_figures(route: Sheet, mine: Sheet) -> Sheet:
    """Another route to the same answer, with the person's figures and cases wherever they fit."""
    theirs = {folded(name): row for name, row in compute(route).rows.items()}
    shared = {
        name: other.line.name
        for name, row in compute(mine).rows.items()
        if (other := theirs.get(folded(name))) and not (row.uses or other.uses)
        if other.term.dimension == row.term.dimension
    }
    own = [
        line.model_copy(update={"name": shared[line.name]})
        for line in mine.lines
        if line.name in shared and line.source == "user"
    ]
    earlier = {case.name: case.values for case in route.cases}
    cases = tuple(
        Case(
            name=case.name,
            values=(
                *(each for each in earlier.get(case.name, ()) if each[0] not in shared.values()),
                *((shared[name], text) for name, text in case.values if name in shared),
            ),
        )
        for case in mine.cases
    )
    asked = {"question": mine.question, "want": mine.want, "above": mine.above, "cases": cases}
    return route.with_lines(*own).model_copy(update=asked)


def _is_named(term: Formula, name: str) -> bool:
    return isinstance(term, Unknown) and folded(term.name) == folded(name)


def _uncertain_inputs(computed: Computed, formula: Formula) -> set[str]:
    names = [each.name for each in unknowns(formula)]
    seen = set(names)
    for name in names:  # The list grows with the lines that those in it use.
        names += (unseen := set(computed.rows[name].uses) - seen)
        seen |= unseen
    return {name for name in seen if computed.rows[name].term.varies}
