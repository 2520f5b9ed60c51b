"""The words that multiply a number, as powers of ten."""

from decimal import Decimal
from typing import NamedTuple

ENGLISH_SCALES = {
    "hundred": 2,
    "thousand": 3,
    "lakh": 5,
    "million": 6,
    "crore": 7,
    "billion": 9,
    "trillion": 12,
    "quadrillion": 15,
    "quintillion": 18,
    "sextillion": 21,
    "septillion": 24,
    "octillion": 27,
    "nonillion": 30,
    "decillion": 33,
}
JAPANESE_SCALES = {"万": 4, "億": 8, "兆": 12, "京": 16}


class Number(NamedTuple):
    """A number read from a text, and where it ends."""

    value: float
    end: int
    scale: float = 1.0  # of a closing word such as "million", which a range's ends may share


def shifted(value: float, places: int) -> float:
    """`value * 10**places` without binary noise, so that 8.1 billion is exactly 8.1e9."""
    return float(Decimal(repr(value)).scaleb(max(-999, min(places, 999))))
