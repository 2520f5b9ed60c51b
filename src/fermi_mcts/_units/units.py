"""Unit text: its canonical form, its dimension and its size."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from fermi_mcts._units.characters import plain
from fermi_mcts._units.compound_unit import Unit
from fermi_mcts._units.dimensions import (
    COUNT,
    MASS,
    TIME,
    Dimension,
    Powers,
    combine,
    raised,
    write_powers,
)
from fermi_mcts._units.errors import UnitError, quoted
from fermi_mcts._units.registry import Measure, measure_symbol, split_multiple
from fermi_mcts._units.things import WORKING, is_kind
from fermi_mcts._units.unit_phrases import Place, match_phrase
from fermi_mcts._units.vocabulary import CURRENCIES

MAX_UNIT_LENGTH = 100

# After a number, the bare names of these would read as counted things.
_UNAMBIGUOUS = {"cup": "US cup", "stone": "imperial stone"}


def parse_unit(text: str) -> str:
    """The canonical text of a unit: "square kilometres" is `km**2`, and a count is empty."""
    return write_powers(unit_powers(text))


def unit_powers(text: str) -> Powers:
    return read_unit(text, "physical").powers


@lru_cache(maxsize=4096)
def read_unit(text: str, place: Place = "alone") -> Unit:
    """A unit with its counted things, such as `USD/DALY`. Every word must be understood."""
    if len(text) > MAX_UNIT_LENGTH:
        raise UnitError(f"A unit may have at most {MAX_UNIT_LENGTH} characters.")
    tidy = re.sub(r" ?(\*\*|\^) ?", r"\1", " ".join(plain(text).split()))
    tidy = tidy.replace("( ", "(").replace(" )", ")").replace("U.S.", "US")
    unit, end = match_phrase(tidy, 0, place)
    if tidy[end:] not in ("", "."):
        raise UnitError(f"Unknown unit {quoted(text)}.")
    return unit


def physical(unit: Unit) -> str:
    """Canonical text without the counted things, as results and stored files state a unit."""
    return write_powers(unit.powers)


def write_unit(unit: Unit) -> str:
    """Text that reads back as this unit, alone or after a number."""
    above: list[str] = []
    below: list[str] = []
    for name, power in _spelt(unit.powers, unit.things):
        exponent = "" if abs(power) == 1 else f"^{abs(power):g}"
        (above if power > 0 else below).append(name + exponent)
    return "/".join(["*".join(above) or "1", *below]) if below else "*".join(above)


def _spelt(powers: Powers, counted: Powers) -> Iterator[tuple[str, float]]:
    kinds = {name: power for name, power in counted if is_kind(name)}
    nouns = [(_noun(name), n) for name, n in unspoken(powers, counted) if name not in kinds]
    symbols = []
    for symbol, power in powers:
        name, dimension = _UNAMBIGUOUS.get(symbol, symbol), measure_symbol(symbol).dimension
        for kind in [each for each in kinds if kinds[each] == power and abs(power) == 1]:
            if dimension == (TIME if kind == WORKING else MASS) and name == symbol:
                name = f"{kind} {name}" if kind == WORKING else f"{name} {kind}"
                del kinds[kind]
        if not split_multiple(symbol)[1] and power < 0:  # "per 1000" goes with what it counts.
            noun = next((each for each in nouns if each[1] == -1), None)
            name += f" {nouns.pop(nouns.index(noun))[0]}" if noun else ""
        symbols.append((name, power))
    everything = [*symbols, *nouns, *((f'"{name}"', power) for name, power in kinds.items())]
    # "L/person/day" reads better than "L/day/person".
    yield from sorted(everything, key=lambda each: each[1] < 0 and each not in nouns)


def unspoken(powers: Powers, counted: Powers) -> Powers:
    """The things that no symbol names already, as TFLOP does."""
    named = tuple(("FLOP", -power) for symbol, power in powers if symbol.endswith("FLOP"))
    return combine(counted + named) if "FLOP" in dict(counted) else counted


def _noun(thing: str) -> str:
    try:
        is_plain = match_phrase(thing, 0, "value") == (Unit.counting(thing), len(thing))
    except UnitError:
        is_plain = False
    return thing if is_plain else f'"{thing}"'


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
