"""Unit text: its canonical form, its dimension and its size."""

import math
import re
from functools import lru_cache

from fermi_mcts._quantities.characters import plain
from fermi_mcts._quantities.dimensions import (
    COUNT,
    Dimension,
    Powers,
    combine,
    raised,
    write_powers,
)
from fermi_mcts._quantities.errors import UnitError, quoted
from fermi_mcts._quantities.registry import Measure, measure_symbol
from fermi_mcts._quantities.unit_names import MAX_UNIT_POWER, UnitMatch, match_power, match_unit
from fermi_mcts._quantities.vocabulary import CURRENCIES

MAX_UNIT_LENGTH = 100

_DIVIDE = re.compile(r" ?/ ?|[ -]?\b(?:per(?! cent$)|a|an|each|every)[ -]|毎")
_MULTIPLY = re.compile(r" ?[*·×・] ?|[ .-]")
_ONE = re.compile(r"[1#](?![0-9.])")


def parse_unit(text: str) -> str:
    """The canonical text of a unit: "square kilometres" is `km**2`, and a count is empty."""
    return write_powers(unit_powers(text))


@lru_cache(maxsize=4096)
def unit_powers(text: str) -> Powers:
    if len(text) > MAX_UNIT_LENGTH:
        raise UnitError(f"A unit may have at most {MAX_UNIT_LENGTH} characters.")
    tidy = re.sub(r" ?(\*\*|\^) ?", r"\1", " ".join(plain(text).split()))
    tidy = tidy.replace("( ", "(").replace(" )", ")").replace("U.S.", "US").removesuffix(".")
    if not tidy:
        return ()
    match = _match_product(tidy, 0)
    if match is None or match.end < len(tidy):
        raise UnitError(f"Unknown unit {quoted(text)}.")
    return _within_limits(combine(match.powers))


def _match_product(text: str, start: int) -> UnitMatch | None:
    match = UnitMatch((), start) if _DIVIDE.match(text, start) else _match_factor(text, start)
    while match:
        divide = _DIVIDE.match(text, match.end)
        if not (operator := divide or _MULTIPLY.match(text, match.end)):
            break
        if not (factor := _match_factor(text, operator.end())):
            return None
        match = UnitMatch(match.powers + raised(factor.powers, -1 if divide else 1), factor.end)
    return match


def _match_factor(text: str, start: int) -> UnitMatch | None:
    if one := _ONE.match(text, start):
        return UnitMatch((), one.end())
    if not text.startswith("(", start):
        return match_unit(text, start, prose=False)
    inner = _match_product(text, start + 1)
    if inner is None or not text.startswith(")", inner.end):
        return None
    exponent, end = match_power(text, inner.end + 1)
    return UnitMatch(_within_limits(raised(inner.powers, exponent)), end)


def _within_limits(powers: Powers) -> Powers:
    if any(abs(exponent) > MAX_UNIT_POWER for _, exponent in powers):
        raise UnitError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
    return powers


@lru_cache(maxsize=4096)
def measure(unit: str) -> Measure:
    powers = unit_powers(unit)
    if len(powers) == 1 and powers[0][1] == 1:
        return measure_symbol(powers[0][0])
    # Inside a compound unit, such as J/kg/degC, a temperature is a difference and has no offset.
    scale, dimension = 1.0, COUNT
    for symbol, exponent in powers:
        part = measure_symbol(symbol)
        dimension *= part.dimension**exponent
        try:
            scale *= math.pow(part.scale, exponent)
        except (OverflowError, ValueError):
            scale = math.nan
    if not 0 < scale < math.inf:
        raise UnitError(f"The unit {quoted(unit)} is too large or too small to compute with.")
    return Measure(scale, dimension)


def dimension_of(unit: str) -> Dimension:
    return measure(unit).dimension


def currency_of(unit: str) -> str | None:
    """The currency of a sum or a price: EUR, of `EUR/kg`."""
    powers = dimension_of(unit).powers
    return next((base for base, power in powers if base in CURRENCIES and power == 1), None)


def describe_dimension(unit: str) -> str:
    """What a unit measures, for messages: "a mass", "a volume per time", "money in USD"."""
    return dimension_of(unit).describe()


def conversion_factor(from_unit: str, to_unit: str) -> float:
    """How many of `to_unit` make one `from_unit`. For temperatures, this converts differences."""
    source, target = measure(from_unit), measure(to_unit)
    if source.dimension != target.dimension:
        raise UnitError(f"Cannot convert {_explain(from_unit)} to {_explain(to_unit)}.")
    return source.scale / target.scale


def _explain(unit: str) -> str:
    description, canonical = describe_dimension(unit), parse_unit(unit)
    if not canonical or description.endswith(f" in {canonical}"):
        return description
    return f"{description} ({canonical})"


def multiply_units(a: str, b: str) -> str:
    """The product as written. Only identical symbols cancel, so no value needs rescaling."""
    return write_powers(combine(unit_powers(a) + unit_powers(b)))


def divide_units(a: str, b: str) -> str:
    return write_powers(combine(unit_powers(a) + raised(unit_powers(b), -1)))
