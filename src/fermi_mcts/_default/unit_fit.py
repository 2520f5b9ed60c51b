"""Fitting a written sheet's units to the question's, where that can be done in only one way."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from fermi_mcts._default.numbers import Number
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import Wanted
from fermi_mcts._sheet import Line, Sheet, compute, leftover, over_period
from fermi_mcts._units import (
    Dimension,
    Literal,
    Quantity,
    TwoReadings,
    Unit,
    Unknown,
    currency_of,
    dimension_of,
    format_formula,
    literals,
    parse_value,
    product_of,
    product_terms,
    read_unit,
    with_known_nouns,
    write_unit,
)

MOST_MOVES = 2
_PLACES = ("*", "/", "")
"""Above the fraction bar, below it, and out of the product."""


@dataclass(frozen=True)
class Fit:
    """A finished draft, as a sheet that computes. Its unknowns may still lack values."""

    sheet: Sheet
    moves: int = 0
    """Terms of the answer that were moved for the units' sake, and may have lost their meaning."""
    idle: int = 0
    """Lines that were written, and that the answer does not use."""
    is_cut_short: bool = False
    """The model wrote no answer that would do, so code wrote one."""


def can_give(lines: Sheet, want: str, period: Quantity | None) -> bool:
    """Whether some product of powers of the lines has the dimension that is wanted."""
    if not lines.lines:
        return False
    found = [row.term.dimension for row in compute(lines).rows.values() if not row.uses]
    found += [dimension_of(period.unit)] if period else []
    wanted = [_read_want(want, lines).dimension]
    with suppress(InputError):  # Cups are a measure, and also things to count.
        wanted.append(read_unit(want, "value").dimension)
    rank = _rank(found)
    return any(
        _rank([*found, each]) == rank if each.powers else rank < len(found) for each in wanted
    )


def fitted(sheet: Sheet, numbers: Sequence[Number], wanted: Wanted) -> Fit:
    """As written if all units cancel, or else with the one smallest change that makes them."""
    if compute(sheet).errors:
        readings = [*with_periods_restored(sheet, numbers), _as_an_amount(sheet, wanted.period)]
        sheet = next((each for each in readings if not compute(each).errors), sheet)
    # A rate that is wanted will be taken over the period later, and twice is once too often.
    is_rate = _as_an_amount(sheet, wanted.period) is not sheet
    written = sheet if is_rate else over_period(sheet, wanted.period)
    fits = not compute(written).errors
    for error in compute(written).errors.values():
        if isinstance(error.__cause__, TwoReadings):  # Moving a term would only hide the doubt.
            raise error
    if fits and not leftover(compute(written)):
        return Fit(written)
    for moves in range(1, MOST_MOVES + 1):
        mended = [
            each for each in _moved(sheet, moves, may_omit=not fits) if not compute(each).errors
        ]
        cancelling = [each for each in mended if not leftover(compute(each))]
        if len(choices := cancelling or ([] if fits else mended)) == 1:
            return Fit(choices[0], moves)
    for error in compute(written).errors.values():
        raise error
    return Fit(written)


def as_asked(sheet: Sheet, wanted: Wanted) -> Sheet:
    """Litres a week answer "How many litres in a week?" over a period that can be seen."""
    answer = compute(sheet).answer
    sheet = sheet.model_copy(update={"want": sheet.want or write_unit(answer.unit) or "count"})
    if wanted.unit is None:
        return over_period(_as_an_amount(sheet, wanted.period), wanted.period)
    if answer.quantity.fits(wanted.unit):
        return sheet
    own = Unit(tuple(each for each in answer.unit.powers if each[1] > 0), answer.unit.things)
    unit = read_unit(wanted.unit) * Unit((), own.things) if wanted.named else own
    asked = over_period(
        sheet.model_copy(update={"want": write_unit(unit) or "count"}), wanted.period
    )
    return asked if wanted.named or not compute(asked).errors else sheet


def _as_an_amount(sheet: Sheet, period: Quantity | None) -> Sheet:
    """Wanting litres, if it wants litres a week of a question about a week."""
    if not (sheet.want and period and period.si > 1):
        return sheet
    want = _read_want(sheet.want, sheet)
    if (period.unit, -1) not in want.powers:
        return sheet
    return sheet.model_copy(update={"want": write_unit(want * read_unit(period.unit)) or "count"})


def _read_want(want: str, sheet: Sheet) -> Unit:
    return with_known_nouns(
        want, " ".join([sheet.question, *(e.name for e in sheet.lines)]), read_unit
    )


def _moved(sheet: Sheet, moves: int, *, may_omit: bool) -> Iterator[Sheet]:
    """With so many terms across the bar, or left out, or brought in from a line that lay idle."""
    answer = sheet.lines[-1]
    terms = list(product_terms(parse_value(answer.text)))
    rows = compute(sheet.model_copy(update={"want": None})).rows
    used = {name for row in rows.values() for name in row.uses} | {answer.name}
    terms += [("", Unknown(name)) for name in rows if name not in used]
    for indices in combinations(range(len(terms)), moves):
        # Leaving terms out fits too easily, so it is a mend only by itself.
        places = _PLACES if may_omit and moves == 1 else _PLACES[:2]
        options = [[each for each in places if each != terms[n][0]] for n in indices]
        for chosen in product(*options):
            signs = dict(zip(indices, chosen, strict=True))
            placed = [(signs.get(n, sign), term) for n, (sign, term) in enumerate(terms)]
            kept = [each for each in placed if each[0]]
            if len(kept) > 1 or len(kept) == len(terms):
                text = format_formula(product_of(kept))
                yield sheet.with_lines(answer.model_copy(update={"text": text}))


def _rank(dimensions: Sequence[Dimension]) -> int:
    bases = {base for each in dimensions for base, _ in each.powers}
    powers = [[dict(each.powers).get(base, 0) for base in bases] for each in dimensions]
    return int(np.linalg.matrix_rank(powers)) if bases else 0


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
    if line.is_unknown or line.uses:
        return None
    literal = line.formula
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
