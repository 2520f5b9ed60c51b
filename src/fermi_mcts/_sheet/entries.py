"""What a person means by a value that they type over another."""

import re
from collections.abc import Mapping

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import periods_named
from fermi_mcts._sheet.computation import LineError, Row, compute
from fermi_mcts._sheet.factors import Factor, factor_of
from fermi_mcts._sheet.lines import FILL_IN, Case, Line, Sheet, folded
from fermi_mcts._sheet.steps import substituted
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    PERCENT,
    Evaluator,
    Literal,
    Term,
    Unit,
    checked_name,
    describe_unit,
    literals,
    parse_value,
    quoting,
    unknowns,
    write_unit,
)

Values = Mapping[str, str | float]

LONGEST_VALUE = 200

_SIGNED_PERCENTAGE = re.compile(r"\s*([-+−])\s*([0-9.,]+ ?%)\s*")


def with_values(sheet: Sheet, values: Values) -> Sheet:
    """The sheet with a person's own figures, each of the kind that its line had."""
    rows = compute(sheet).rows
    lines = []
    for typed, value in values.items():
        old = sheet.line(typed)
        row = rows.get(old.name)
        value = _built_on(row, str(value)) if row and not old.is_unknown else value
        new = entered(old.name, value, row.unit if row else None, row.term.si if row else 0)
        kept = {"unit", "heading"} | (set() if old.note == FILL_IN else {"note"})
        lines.append(old.model_copy(update=new.model_dump(exclude=kept)))
    return sheet.with_lines(*lines) if lines else sheet


def _built_on(row: Row, text: str) -> str:
    """`+10%`, and the line's own name, start from the value that it had."""
    old = f"({row.line.text})"
    is_share = row.unit.powers[:1] == PERCENT.powers or (not row.unit and abs(row.value) <= 1)
    if (change := _SIGNED_PERCENTAGE.fullmatch(text)) and not is_share:
        return f"{old} {change[1]} {change[2]}"
    return substituted(text, {row.line.name: old})


def adjusted(sheet: Sheet, values: Values, unit: str | None, above: str | float | None) -> Sheet:
    """With other values, and with another `want` and `above` where those are given."""
    changes = {"want": unit, "above": None if above is None else str(above)}
    given = {key: new for key, new in changes.items() if new is not None}
    return with_values(sheet.model_copy(update=given), values)


def in_case(sheet: Sheet, case: Case) -> Sheet:
    return with_values(sheet.model_copy(update={"cases": ()}), dict(case.values))


def entered(name: str, value: str | float, over: Unit | None = None, was: float = 0) -> Line:
    """A typed value as a line. A bare number takes the unit that it is typed `over`.

    `was` is the SI value that stood there. Raises `LineError` for a value of another kind.
    """
    name, text = checked_name(one_line(name)), one_line(str(value))
    try:
        if len(text) > LONGEST_VALUE and "[" not in text:
            raise InputError(f"The value has over {LONGEST_VALUE} characters.")
        if text in ("?", "？") and over:
            text = f"? {write_unit(over)}"
        line = Line(name=name, text=text)
        if line.is_unknown or over is None:
            return line
        text = quoting(text, f"{name} {write_unit(over)}", _readable)
        if unknowns(parse_value(text)):
            return line
        return Line(name=name, text=_in_kind(name, text, over, was))
    except InputError as error:
        raise LineError(name, str(error)) from error


def user_factor(name: str, value: str | float) -> Factor:
    """A figure or a range ("20 to 60 kg") that the user states before a search."""
    line = entered(name, value)
    if line.is_unknown:
        raise LineError(line.name, "A given figure needs a value.")
    return factor_of(compute(Sheet(lines=(line,))).answer)


def _readable(text: str) -> str:
    parse_value(text)
    return text


def _in_kind(name: str, text: str, over: Unit, was: float) -> str:
    term = _term(text)
    units = {each.unit for each in literals(term.formula)}
    is_marked_up = units == {Unit(), PERCENT} and bool(over.dimension.powers)  # "120 + 10%"
    if not any(units) or is_marked_up:
        if over.powers[:1] == PERCENT.powers and _is_fraction(term, was):
            over = over / PERCENT
        return _followed_by(text, over, over)
    # "0.3 L/day", typed over litres a person a day, is still for each person.
    each = Unit((), () if term.unit.things else tuple(e for e in over.things if e[1] < 0))
    if term.dimension == over.dimension:
        return _followed_by(text, each, over)
    for period in periods_named(folded(name)):  # "3 L", for the water per day
        per = each / Unit.of(period)
        if (term.unit * per).dimension == over.dimension:
            return _followed_by(text, per, term.unit * per)
    example = f" (such as {describe_unit(over)})" if over else ""
    raise InputError(
        f"It is {over.dimension.describe()}{example}, but {text!r} is {term.dimension.describe()}."
    )


def _is_fraction(term: Term, was: float) -> bool:
    """Over 60%, both 70 and 0.7 mean 70%. Over 120%, 1.5 means 150%."""
    literal = term.formula
    is_range = isinstance(literal, Literal) and literal.spread and literal.spread.kind == "range"
    ends = (
        literal.spread.parameters
        if isinstance(literal, Literal) and literal.spread and is_range
        else [term.si]
    )
    most = max(map(abs, ends))
    return most <= 1 or (was > 1 and most < 10 * was)


def _followed_by(text: str, unit: Unit, whole: Unit) -> str:
    """The text with a unit after it, and brackets only if it needs them to come to `whole`."""
    if not unit:
        return text
    written = write_unit(unit).replace("percent", "%")
    suffix = (
        written[1:] if written.startswith("1/") else written if written[0] == "%" else f" {written}"
    )
    try:
        is_read = _term(text + suffix).dimension == whole.dimension
    except InputError:
        is_read = False
    is_one_amount = isinstance(parse_value(text), Literal)
    return text + suffix if is_read and is_one_amount else f"({text}){suffix}"


def _term(text: str) -> Term:
    return Evaluator(lambda name: Term.unknown(name.name, Unit())).work(parse_value(text))
