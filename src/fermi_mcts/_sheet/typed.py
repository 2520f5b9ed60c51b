"""What a person means by a value that they type over another."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import periods_named
from fermi_mcts._sheet.lines import Line, LineError, Sheet, folded
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    PERCENT,
    Literal,
    Operation,
    Quantity,
    Spread,
    Term,
    Unit,
    checked_name,
    describe_measure,
    format_formula,
    literals,
    parse_value,
    physical,
    split_name,
    unknowns,
    with_known_nouns,
    write_unit,
)
from fermi_mcts._units.arithmetic import term_of
from fermi_mcts._units.line_syntax import with_query_apart
from fermi_mcts._units.units import without_scale

if TYPE_CHECKING:
    from fermi_mcts._sheet.rows import Computed, Row

LONGEST_VALUE = 200
FRACTION_RATIO = 30
"""A number typed over a percentage is a fraction if it would else be so many times smaller."""

_SCALED = re.compile(r"[0-9] ?(?!to\b|e-?[0-9])[^\W\d]")


def entered(name: str, value: str | float, over: Unit | None = None, was: float = 0) -> Line:
    """A typed value as a line. A bare number takes the unit that it is typed `over`.

    `was` is the SI value that stood there. Raises `LineError` for a value of another kind.
    """
    name, text = checked_name(one_line(name)), one_line(str(value))
    try:
        if len(with_query_apart(text)[0]) > LONGEST_VALUE and "[" not in text:
            raise InputError(f"The value has over {LONGEST_VALUE} characters.")
        if text in ("?", "？") and over:
            text = f"? {write_unit(over)}"
        line = Line(name=name, text=text)
        if line.is_unknown or over is None:
            return line
        text = with_known_nouns(text, f"{name} {write_unit(over)}", _readable)
        if unknowns(parse_value(text)):
            return line
        return Line(name=name, text=_in_kind(name, text, over, was))
    except InputError as error:
        raise LineError(name, str(error)) from error


def figure_for(name: str, text: str, row: Row, compute: Callable[[Sheet], Computed]) -> Row:
    """One number to hold a line against. A bare one is in the unit that the line is shown in."""
    line = entered(name, text, row.unit, row.term.si)
    if line.uses or (figure := compute(Sheet(lines=(line,))).answer).term.varies:
        raise LineError(name, "It is one number, not a range or a line.")
    return figure


def is_fraction_alone(text: str) -> bool:
    """Whether it is a fraction, with no unit."""
    with suppress(InputError):
        return (
            "[" not in text and not (term := term_of(parse_value(text))).unit and abs(term.si) <= 1
        )
    return False


def _readable(text: str) -> str:
    parse_value(text)
    return text


def _in_kind(name: str, text: str, over: Unit, was: float) -> str:
    term = term_of(parse_value(text))
    units = {each.unit for each in literals(term.formula)}
    over = without_scale(over)[1] if _SCALED.search(text) else over  # "5 million", over $M
    is_marked_up = units == {Unit(), PERCENT} and bool(over.dimension.powers)  # "120 + 10%"
    if not any(units) or is_marked_up:
        size = Quantity(1, physical(over / PERCENT)).si if PERCENT.powers[0] in over.powers else 0
        if size and _is_fraction(term, was / size):
            text = _in_percent(term)
        return _followed_by(text, over, over)
    # "0.3 L/day", typed over litres a person a day, is still for each person.
    each = Unit((), () if term.unit.things else tuple(e for e in over.things if e[1] < 0))
    if term.dimension == over.dimension:
        return _followed_by(text, each, over)
    for period in periods_named(folded(split_name(name)[0])):  # "3 L", for the water per day
        per = each / Unit.of(period)
        if (term.unit * per).dimension == over.dimension:
            return _followed_by(text, per, term.unit * per)
    per = each / Unit(over.denominator.powers)  # "€2500", over euros a month
    if term.dimension.powers and (term.unit * per).dimension == over.dimension:
        return _followed_by(text, per, over)
    raise InputError(
        f"It is {describe_measure(over)}, but {text!r} is {describe_measure(term.unit)}."
    )


def _is_fraction(term: Term, was: float) -> bool:
    """Whether a number typed over a percentage is a fraction: 0.7 over 60%, but not 1 over 2%."""
    most = max(map(abs, term.formula.figures if isinstance(term.formula, Literal) else [term.si]))
    return 0 < FRACTION_RATIO * most / 100 < abs(was) and (most < 1 or abs(was) > 0.5)


def _in_percent(fraction: Term) -> str:
    literal = fraction.formula
    if not isinstance(literal, Literal) or (literal.spread and literal.spread.kind != "range"):
        return format_formula(Operation("*", literal, Literal(Quantity(100.0))))
    ends = literal.spread.parameters[::2] if literal.spread else (literal.quantity.value,)
    if literal.spread and Spread.between(*ends[:2]) != literal.spread:
        ends = literal.spread.parameters
    return " to ".join(f"{100 * end:.12g}" for end in ends)


def _followed_by(text: str, unit: Unit, whole: Unit) -> str:
    """The text with a unit after it, and brackets only if it needs them to come to `whole`."""
    if not unit:
        return text
    written = write_unit(unit).replace("percent", "%")
    suffix = (
        written[1:] if written.startswith("1/") else written if written[0] == "%" else f" {written}"
    )
    try:
        is_read = term_of(parse_value(text + suffix)).dimension == whole.dimension
    except InputError:
        is_read = False
    is_one_amount = isinstance(parse_value(text), Literal)
    return text + suffix if is_read and is_one_amount else f"({text}){suffix}"
