"""Values for a written sheet's open lines: from what is known first, and else the model's guess."""

from collections.abc import Sequence
from dataclasses import replace

from fermi_mcts._default.guesses import Guesser, spread_factor
from fermi_mcts._sheet import Factor, Line, Row, Sheet, compute, line_of
from fermi_mcts._units import Unknown, format_formula, literals, parse_value, portable_unit

BARE_GUESS_SPREAD = 0.2
"""In decades, as a standard deviation, for a guess that a chat model gave no range."""


def valued(sheets: Sequence[Sheet], guesser: Guesser, earlier: Sheet | None) -> list[Sheet | None]:
    """None where an unknown got no usable value. The lines of `earlier` keep theirs."""
    settled = earlier.lines if earlier else ()
    open_rows = [
        [row for row in compute(sheet).inputs if row.line.source == "model"] for sheet in sheets
    ]
    guesser.learn(_unknown(row) for rows in open_rows for row in rows if row.line.is_unknown)
    filled = []
    for sheet, rows in zip(sheets, open_rows, strict=True):
        lines = [_with_value(row, guesser) for row in rows if row.line not in settled]
        new = sheet.with_lines(*filter(None, lines)) if lines else sheet
        filled.append(None if None in lines or compute(new).errors else new)
    return filled


def _unknown(row: Row) -> Unknown:
    return Unknown(row.line.name, portable_unit(row.unit), row.unit.things)


def _with_value(row: Row, guesser: Guesser) -> Line | None:
    if row.line.is_unknown:
        guess = guesser.known[_unknown(row)]
        return _counting(guess.factor, row) if guess else None
    if known := guesser.look_up(_unknown(row)):
        return _counting(known, row)
    if row.term.varies or row.value <= 0:
        return row.line
    return _counting(
        spread_factor(row.line.name, row.quantity, BARE_GUESS_SPREAD, source="model"), row
    )


def _counting(factor: Factor, row: Row) -> Line:
    """A value has only its physical unit, so it takes the line's counted things."""
    line = line_of(factor)
    [value] = literals(parse_value(line.text))
    return line.model_copy(update={"text": format_formula(replace(value, things=row.unit.things))})
