"""Fitting a written sheet to the unit that is wanted, where the units leave one way to do so."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from fermi_mcts._default.given_units import with_periods_restored
from fermi_mcts._default.numbers import Number
from fermi_mcts._errors import InputError
from fermi_mcts._language import Wanted
from fermi_mcts._sheet import Sheet, compute, leftover, over_period
from fermi_mcts._units import (
    Dimension,
    Quantity,
    Unit,
    Unknown,
    dimension_of,
    format_formula,
    parse_value,
    product_of,
    product_terms,
    quoting,
    read_unit,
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
    written = over_period(sheet, wanted.period)
    fits = not compute(written).errors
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
    return quoting(want, " ".join([sheet.question, *(e.name for e in sheet.lines)]), read_unit)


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
