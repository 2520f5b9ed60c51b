"""What a person means by a value that they type over another."""

import re
from collections.abc import Mapping
from contextlib import suppress

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import periods_named
from fermi_mcts._sheet.computation import Row, compute
from fermi_mcts._sheet.factors import Factor, factor_of
from fermi_mcts._sheet.indexes import layout_of
from fermi_mcts._sheet.lines import FILL_IN, Case, Line, LineError, Sheet, folded, names_in
from fermi_mcts._sheet.steps import substituted
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    PERCENT,
    Evaluator,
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
    parted,
    physical,
    quoting,
    unknowns,
    write_unit,
)
from fermi_mcts._units.units import without_scale

Values = Mapping[str, str | float]

LONGEST_VALUE = 200
FAR_CRY = 30
"""A number typed over a percentage is a fraction if it would else be so many times smaller."""

_SCALED = re.compile(r"[0-9] ?(?!to\b|e-?[0-9])[^\W\d]")
_SIGNED_PERCENTAGE = re.compile(r"\s*([-+−])\s*([0-9.,]+ ?%)\s*")


def with_values(sheet: Sheet, values: Values) -> Sheet:
    """The sheet with a person's own figures, each of the kind that its line had."""
    rows = compute(sheet).rows
    lines = []
    for typed, old in ((name, line) for name in values for line in _named(sheet, name)):
        value = values[typed]
        row = rows.get(old.name) or (None if old in sheet.lines else rows.get(old.uses[0]))
        value = _built_on(old, row, typed, str(value)) if row and not old.is_unknown else value
        over = row.unit if row else None
        if row and over == PERCENT and _is_bare(old.text) and _is_bare(str(value)):
            over = Unit()  # A share that is typed as a fraction is typed over as one.
        new = entered(old.name, value, over, row.term.si if row else 0)
        kept = {"unit", "heading"} | (set() if old.note == FILL_IN else {"note"})
        lines.append(old.model_copy(update=new.model_dump(exclude=kept)))
    return sheet.with_lines(*lines) if lines else sheet


def _named(sheet: Sheet, typed: str) -> list[Line]:
    """A line and those of its members. A member that has no line gets one, as an exception."""
    stem, members = parted(folded(typed))
    kin = [line for line in sheet.lines if folded(line.stem) == stem]
    if not (members and kin):
        return kin or [sheet.line(stem if members else typed)]
    layout = layout_of(sheet.indexes)
    place, places = layout.place(typed.strip()), {}
    for line in kin:
        with suppress(InputError):  # A fault is told when the sheet is computed.
            places[line] = layout.place(line.name).items()
    within = [line for line, own in places.items() if own >= place.items()]
    wider = [line for line, own in places.items() if own < place.items()]
    if place.items() in places.values() or (within and not wider):
        return within
    base = max(wider, key=lambda line: len(places[line]), default=kin[0])
    return [Line(name=layout.name_of(kin[0].stem, place), text=f"[{base.name}]"), *within]


def _is_bare(text: str) -> bool:
    """Whether it is a fraction, with no unit."""
    with suppress(InputError):
        return "[" not in text and not (term := _term(text)).unit and abs(term.si) <= 1
    return False


def _built_on(line: Line, row: Row, typed: str, text: str) -> str:
    """`+10%`, and the line's own name, start from the value that it had."""
    old = f"({line.text})"
    is_share = row.unit.powers[:1] == PERCENT.powers or (not row.unit and abs(row.value) <= 1)
    if (change := _SIGNED_PERCENTAGE.fullmatch(text)) and not is_share:
        return f"{old} {change[1]} {change[2]}"
    return substituted(text, {typed: old})


def adjusted(sheet: Sheet, values: Values, unit: str | None, above: str | float | None) -> Sheet:
    """With other values, and with another `want` and `above` where those are given."""
    if unit is not None:
        sheet = with_units_spelt(sheet).model_copy(update={"want": unit})
    if above is not None:
        sheet = sheet.model_copy(update={"above": str(above)})
    return with_values(sheet, values)


def with_units_spelt(sheet: Sheet) -> Sheet:
    """A bare `above` and cases' bare values gain their units, to keep when others are shown."""
    computed = compute(sheet)
    rows = {folded(name): row for name, row in computed.rows.items()}

    def spelt(case: Case) -> Case:
        values = ((name, with_unit_of(rows.get(folded(name)), text)) for name, text in case.values)
        return Case(name=case.name, values=tuple(values))

    above = sheet.above and with_unit_of(computed.rows.get(computed.answer_name), sheet.above)
    return sheet.model_copy(update={"above": above, "cases": tuple(map(spelt, sheet.cases))})


def with_unit_of(row: Row | None, text: str) -> str:
    """A bare number with the unit that the line is shown in. Any other text is left as it is."""
    with suppress(InputError):  # A fault is told where the value is used.
        if row and not names_in(text) and not any(e.unit for e in literals(parse_value(text))):
            return entered(row.line.name, text, row.unit, row.term.si).text
    return text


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
    for period in periods_named(folded(parted(name)[0])):  # "3 L", for the water per day
        per = each / Unit.of(period)
        if (term.unit * per).dimension == over.dimension:
            return _followed_by(text, per, term.unit * per)
    per = each * Unit(tuple(e for e in over.powers if e[1] < 0))  # "€2500", over euros a month
    if term.dimension.powers and (term.unit * per).dimension == over.dimension:
        return _followed_by(text, per, over)
    raise InputError(
        f"It is {describe_measure(over)}, but {text!r} is {describe_measure(term.unit)}."
    )


def _is_fraction(term: Term, was: float) -> bool:
    """Over 2%, 1 is 1%. But over 60%, 0.7 is 70%, since 0.7% would be a far cry from it."""
    literal = term.formula
    is_range = isinstance(literal, Literal) and literal.spread and literal.spread.kind == "range"
    ends = (
        literal.spread.parameters
        if isinstance(literal, Literal) and literal.spread and is_range
        else [term.si]
    )
    most = max(map(abs, ends))
    return 0 < FAR_CRY * most / 100 < abs(was) and (most < 1 or abs(was) > 0.5)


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
        is_read = _term(text + suffix).dimension == whole.dimension
    except InputError:
        is_read = False
    is_one_amount = isinstance(parse_value(text), Literal)
    return text + suffix if is_read and is_one_amount else f"({text}){suffix}"


def _term(text: str) -> Term:
    return Evaluator(lambda name: Term.unknown(name.name, Unit())).work(parse_value(text))
