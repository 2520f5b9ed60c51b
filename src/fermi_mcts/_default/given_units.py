"""A given line's unit, held to the one that the question wrote beside that number."""

import math
from collections.abc import Iterator, Sequence

from fermi_mcts._default.assembly import names_in
from fermi_mcts._default.numbers import Number
from fermi_mcts._sheet import Line, Sheet, compute
from fermi_mcts._units import (
    Literal,
    Quantity,
    Unit,
    currency_of,
    format_formula,
    literals,
    parse_value,
    quoting,
    read_unit,
)


def in_the_questions_unit(line: Line, numbers: Sequence[Number]) -> Line:
    """A small model copies 500 lb as 500 kg, and 18 NOK/kg as 18 NOK/tonne."""
    if not (found := _source(line, numbers)):
        return line
    literal, stated = found
    own = dict(literal.unit.powers)
    for symbol, power in stated.powers:
        alike = [each for each in own if _measures(each, own[each]) == _measures(symbol, power)]
        # A currency's sign has many readings, and nm may be nautical miles.
        if symbol not in own and len(alike) == 1 and not (currency_of(symbol) or symbol == "nm"):
            own = {symbol if each == alike[0] else each: n for each, n in own.items()}
    return _with_unit(line, literal, Unit(tuple(own.items()), literal.things))


def in_whole_money(line: Line, numbers: Sequence[Number]) -> Line:
    """A small model copies 65p as 65 GBP."""
    literal = _figure(line)
    if (
        not literal
        or literal.spread
        or (currency_of(literal.quantity.unit), 1) not in literal.unit.powers
    ):
        return line
    starts = {each.start for each in numbers if each.is_in(literal)}
    changes = [each for each in numbers if each.is_small_change and {each.start} == starts]
    if not changes or changes[0].is_in(literal):
        return line
    text = format_formula(Literal.of(changes[0].value, literal.unit))
    return line.model_copy(update={"text": text})


def with_periods_restored(sheet: Sheet, numbers: Sequence[Number]) -> Iterator[Sheet]:
    """Each way to put back an "a year" that the question has and the sheet left out."""
    for line in sheet.lines:
        if found := _source(line, numbers):
            literal, stated = found
            periods = [each for each in stated.powers if _measures(*each) == _measures("s", -1)]
            if periods and stated.dimension != literal.unit.dimension:
                yield sheet.with_lines(_with_unit(line, literal, literal.unit * Unit((*periods,))))


def with_bases_restored(sheet: Sheet, numbers: Sequence[Number]) -> Sheet:
    """With the "per million" of "$3 per million tokens", unless some line holds that million."""
    written = [each for row in compute(sheet).rows.values() for each in literals(row.term.formula)]
    for line in sheet.lines:
        literal = _figure(line) if line.source == "question" else None
        if not (literal and (basis := _lost_basis(literal, numbers))):
            continue
        if not any(math.isclose(each.quantity.value, basis) for each in written):
            text = format_formula(Literal.of(literal.quantity.value / basis, literal.unit))
            sheet = sheet.with_lines(line.model_copy(update={"text": text}))
    return sheet


def _lost_basis(literal: Literal, numbers: Sequence[Number]) -> int | None:
    """A number's basis is folded into its quantity, so a bare copy is that many times too large."""
    match [each for each in numbers if each.quantity and each.is_in(literal)]:
        case [Number(value=value, quantity=Quantity() as stated, is_percent=False)] if stated.value:
            basis = round(value / stated.value)
            is_bare = not literal.spread and math.isclose(literal.quantity.si, stated.si * basis)
            return basis if basis > 1 and is_bare else None
    return None


def _figure(line: Line) -> Literal | None:
    if line.is_unknown or names_in(line):
        return None
    literal = quoting(line.text, line.text, parse_value)
    return literal if isinstance(literal, Literal) else None


def _source(line: Line, numbers: Sequence[Number]) -> tuple[Literal, Unit] | None:
    """The line's figure and the question's unit for it, if only one number there can be meant."""
    if not (literal := _figure(line)):
        return None
    held = [each for each in numbers if each.is_in(literal)]
    read = [range(each.start, each.start + len(each.text)) for each in held if each.quantity]
    held = [each for each in held if each.quantity or not any(each.start in at for at in read)]
    if len({each.quantity and each.quantity.unit for each in held}) != 1:
        return None
    quantity = held[0].quantity
    # Where a unit's own number was folded in, as of L/100km, the two are not to be compared.
    if quantity is None or not (held[0].is_percent or abs(quantity.value) == held[0].value):
        return None
    is_converted = quantity.fits(literal.quantity.unit) and quantity.si == literal.quantity.si
    return None if is_converted else (literal, read_unit(quantity.unit))


def _measures(symbol: str, power: float) -> object:
    return Unit(((symbol, power),)).dimension


def _with_unit(line: Line, literal: Literal, unit: Unit) -> Line:
    if unit == literal.unit:
        return line
    text = format_formula(Literal.of(literal.spread or literal.quantity.value, unit))
    return line.model_copy(update={"text": text})
