"""Pieces of a row's grammar, in llguidance's Lark."""

from collections.abc import Iterable, Sequence

from fermi_mcts._estimator.numbers import Number
from fermi_mcts._models import literal

# Terminals cannot recur, so brackets go two deep.
_TERMINALS = r"""
NAME: /[^\s\[\]=:?#()*+][^\n\[\]=:?#*]{1,88}[^\s\[\]=:?#*]/
UNIT: /[A-Za-z%°][A-Za-z0-9%°^\/* ]{0,40}/ | /1\/[a-z]{1,12}/
SIGN: " + " | " - " | " * " | " / " | " ^ "
OPEN: "(" | "ceil(" | "sqrt(" | "log("
INNER: ATOM | OPEN ATOM (SIGN ATOM){0,5} ")"
OUTER: INNER | OPEN INNER (SIGN INNER){1,6} ")"
STEP: OUTER (SIGN OUTER){0,9}
"""
_SCALES = ((1e9, " billion"), (1e6, " million"), (1e3, " thousand"), (1, ""))

UNKNOWN = '"?" (" " UNIT)?'


def grammar(rows: Iterable[str], names: Iterable[str], numerals: Iterable[str]) -> str:
    """Any one of the rows. A `STEP` in them may hold these names and numerals."""
    atoms = any_of([*(f"[{name}]" for name in names), *numerals])
    return f"start: ROW\nROW: {either(rows)}\nATOM: {atoms}{_TERMINALS}"


def given(numbers: Sequence[Number]) -> str:
    """One of the numbers or a range between two, perhaps with a unit. Empty if there is none."""
    amounts = any_of(spellings(numbers))
    return amounts and f'{amounts} (" to " {amounts})? ((" " | "/") UNIT)?'


def spellings(numbers: Iterable[Number]) -> list[str]:
    return [text for number in numbers for text in _spellings(number)]


def any_of(texts: Iterable[str]) -> str:
    return either(literal(text) for text in dict.fromkeys(texts) if text)


def either(choices: Iterable[str]) -> str:
    joined = " | ".join(filter(None, choices))
    return joined and f"({joined})"


def _spellings(number: Number) -> list[str]:
    if number.is_percent:
        return [f"{number.value:.12g}%"]
    scaled = [f"{number.value / size:.12g}{word}" for size, word in _SCALES if number.value >= size]
    as_price = [f"{number.value:.2f}"] if round(number.value, 2) == number.value else []
    return [*scaled, *as_price, f"{number.value:.12g}"]
