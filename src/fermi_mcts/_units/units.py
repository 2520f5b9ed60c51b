"""Unit text and quantities: a unit's canonical form, its dimension and its size."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from fermi_mcts._errors import InputError
from fermi_mcts._units.characters import FROM_SUPERSCRIPT, plain
from fermi_mcts._units.dimensions import (
    COUNT,
    ENERGY,
    LENGTH,
    MASS,
    MAX_UNIT_POWER,
    TIME,
    Dimension,
    Powers,
    combine,
    raised,
    write_powers,
)
from fermi_mcts._units.errors import FormulaError, UnitError, quoted
from fermi_mcts._units.lexer import CURRENCY, Token
from fermi_mcts._units.lexicon import Place, UnknownWord, match_frequency, match_word
from fermi_mcts._units.numerals import ENGLISH_SCALES, SCALE_NAMES, Numeral, times, with_scale
from fermi_mcts._units.registry import Measure, Unit, measure_symbol, split_multiple
from fermi_mcts._units.syntax import branches, leaves, parse, scan, tokens_of
from fermi_mcts._units.things import SUBSTANCES, WORKING, is_kind, listed_thing
from fermi_mcts._units.vocabulary import CURRENCIES, NAMES, PREFIXES, SYMBOLS, scales

if TYPE_CHECKING:
    from lark import Tree

MAX_UNIT_LENGTH = 100
PERCENT = Unit.of("percent")
TURN = "revolution"

# After a number, the bare names of these would read as counted things.
_UNAMBIGUOUS = {"cup": "US cup", "stone": "imperial stone", "ML": "megalitre"}
_SCALES = {*ENGLISH_SCALES, *(f"{word}s" for word in ENGLISH_SCALES), *scales("suffix")}
_MONEY = re.compile(CURRENCY)
_ANGLES = ("radian", "degree", "mrad", "arcminute", "arcsecond")
_SIDE_BY_SIDE = (ENERGY, MASS * LENGTH, LENGTH**3)
"""Products whose names are written with a space: "tonne km", "acre feet"."""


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
    if tidy in SYMBOLS and place == "physical":
        return Unit(SYMBOLS[tidy])
    if not tidy:
        return Unit()
    if place == "alone" and (scaled := _scaled(tidy)):
        return scaled
    try:
        is_abbreviated = tidy.endswith(".") and tidy.count(".") == 1
        return unit_of(parse(tidy[:-1] if is_abbreviated else tidy, "unit", place), place)
    except (FormulaError, UnknownWord) as error:
        if any(word in _SCALES for word in re.findall(r"[A-Za-z]+", tidy)):
            raise UnitError(
                f"A scale cannot stand there. Leave it out of {quoted(text)}."
            ) from error
        if isinstance(error, UnknownWord):
            raise
        raise UnitError(f"Unknown unit {quoted(text)}.") from error


def _scaled(text: str) -> Unit | None:
    """Such as `$M`, `£k/year` and `million people`."""
    money = sign[0] if (sign := _MONEY.match(text)) else ""
    code = SYMBOLS.get(money, (("", 1),))[0][0]
    size, end, _ = with_scale(text, Numeral(1.0, len(money)), code)
    # Without money, a letter such as K is a unit.
    if size not in SCALE_NAMES or not (money or text[:end] not in SYMBOLS):
        return None
    unit = read_unit(money + text[end:].removeprefix(" of"))
    head = next((name for name, power in unit.powers if power == 1), "")
    if head and (not head[0].isalpha() or measure_symbol(head).offset):
        return None
    return Unit.of(f"{size:.15g}{head}") * (unit / Unit.of(head) if head else unit)


def without_scale(unit: Unit) -> tuple[float, Unit]:
    """A unit's scale and the rest of it: 1,000 and pounds a year, for `£k/year`."""
    for symbol, power in unit.powers:
        size, base = split_multiple(symbol)
        if power == 1 and size in SCALE_NAMES:
            return size, (Unit.of(base) if base else Unit()) * unit / Unit.of(symbol)
    return 1.0, unit


class UnitMatch(NamedTuple):
    powers: Powers
    end: int


def scan_unit(text: str, start: int) -> UnitMatch | None:
    """The physical unit at a position in running text, such as "miles an hour", and its end."""
    for tree in scan(text, start, "unit"):
        try:
            unit = unit_of(tree, "prose")
            measure(physical(unit))
        except InputError:
            continue
        return UnitMatch(unit.powers, tokens_of(tree)[-1].end)
    return None


def unit_of(tree: Tree[Token], place: Place, *, below: bool = False) -> Unit:
    """What a `unit` of the grammar means."""
    unit, parts = Unit(), branches(tree)
    divisors = [_divisor(each, place) if each.data == "divisor" else None for each in parts]
    is_ratio = len(parts) > 1 and bool(divisors[1] and divisors[1].things)
    for part, divisor in zip(parts, divisors, strict=True):
        factor = _group(part, place, below, is_ratio) if divisor is None else divisor
        if unit.powers and "OFTEN" in leaves(part):  # The churn of "5% monthly churn" is a label.
            factor = Unit(factor.powers, tuple(each for each in factor.things if each[1] < 0))
        unit *= factor
    return _within_limits(unit)


def _divisor(tree: Tree[Token], place: Place) -> Unit:
    tokens = leaves(tree)
    is_below = "OFTEN" not in tokens
    unit = next((_group(each, place, is_below) for each in branches(tree)), Unit())
    if not is_below:
        often: Unit = tokens["OFTEN"].meaning
        return unit * often
    basis = tokens.get("BASIS")
    if basis is None or basis.meaning.value == 1:
        return unit**-1
    if not 1e-30 < basis.meaning.value < 1e30:
        raise UnitError(f"A rate cannot be per {quoted(basis.text)}.")
    multiple = f"{basis.meaning.value:.15g}"
    match unit.powers:
        case [(symbol, 1)] if symbol[0].isalpha() and not measure_symbol(symbol).offset:
            return Unit(((multiple + symbol, 1.0),), unit.things) ** -1
    return (Unit.of(multiple) * unit) ** -1


def _group(tree: Tree[Token], place: Place, below: bool, is_ratio: bool = False) -> Unit:
    """Words that stand together: "GB-month", "kg of rice", "active users", "(kg K)"."""
    if "UNIT_OPEN" in (tokens := leaves(tree)):
        inner = unit_of(branches(tree)[0], place, below=True)
        return _within_limits(inner ** _exponent(tokens.get("POWER")))
    done, last, is_label, head = Unit(), Unit(), False, None
    for tokens in map(leaves, branches(tree)):
        word, join = tokens["WORD"], tokens["JOIN"].text if "JOIN" in tokens else ""
        unit = word.meaning.unit ** _exponent(tokens.get("POWER"))
        substance = word.text if word.text in SUBSTANCES else listed_thing(word.text)
        is_label |= join.startswith("of") or bool(last.powers and not join and not unit.powers)
        is_joined = bool(join) and not is_label
        are_symbols = head is not None and _are_symbols(head, word)
        if place == "prose" or is_joined:
            done, last = done * last, unit
        elif (
            substance in SUBSTANCES and last.dimension == MASS and not (below and word.text == "K")
        ):
            last *= Unit.counting("" if place == "physical" else substance or "")
        elif word.meaning.kind == "label":
            continue
        elif is_label and not unit.powers:
            # "order" is counted in `2.3% order/visit`, and "churn" is not in `5% churn/month`.
            done = unit if is_ratio and last == PERCENT else done
        elif unit.powers and (
            is_label or (last.powers and not (are_symbols or _multiply(last, unit, place, below)))
        ):
            written = " ".join(each.text for each in tokens_of(tree))
            raise UnitError(
                f"{quoted(written)} has two units side by side. Put * or / between them."
            )
        else:  # Of two nouns the first only describes the second, but "GPU hours" is a product.
            done, last = done * last if unit.powers else done, unit
        head = word
    if head is None and (below or place == "alone"):
        raise UnknownWord(word.text)
    return done * last


def _are_symbols(first: Token, second: Token) -> bool:
    """Whether two words are symbols that multiply, as in `J s`, but not `m A` or `t C`."""
    return (
        all(each.text in SYMBOLS and each.text not in NAMES for each in (first, second))
        and not currency_of(physical(first.meaning.unit * second.meaning.unit))
        and first.text not in PREFIXES
        and not (first.meaning.unit.dimension == MASS and second.text.istitle())
        and first.meaning.unit.dimension != second.meaning.unit.dimension
    )


def _multiply(first: Unit, second: Unit, place: Place, below: bool) -> bool:
    is_inverse = all(power < 0 for _, power in second.powers)
    is_usual = (first * second).dimension in _SIDE_BY_SIDE
    return below or place in ("alone", "physical") or is_inverse or is_usual


def _exponent(power: Token | None) -> float:
    written = power.text.strip("^*(){}").translate(FROM_SUPERSCRIPT) if power else "1"
    return {"squared": 2, "cubed": 3}.get(written) or float(written)


def _within_limits(unit: Unit) -> Unit:
    if any(abs(exponent) > MAX_UNIT_POWER for _, exponent in unit.powers + unit.things):
        raise UnitError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
    return unit


def physical(unit: Unit) -> str:
    """Canonical text without the counted things, as results and stored files state a unit."""
    return write_powers(unit.powers)


def write_unit(unit: Unit) -> str:
    """Text that reads back as this unit, alone or after a number."""
    size, unit = without_scale(unit)
    if size != 1:
        return f"{SCALE_NAMES[size]} {write_unit(unit)}".replace(" 1/", "/").rstrip()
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


@lru_cache(maxsize=1024)
def _noun(thing: str) -> str:
    is_plain = match_word(thing, 0, "value") == (Unit.counting(thing), len(thing), "thing")
    return thing if is_plain and not match_frequency(thing, 0, "value") else f'"{thing}"'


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


def times_in(unit: Unit) -> dict[str, float]:
    """Its units of time, with their powers."""
    return {name: power for name, power in unit.powers if measure_symbol(name).dimension == TIME}


def turns_in(unit: Unit) -> float:
    return dict(unit.things).get(TURN, 0)


def angles_in(unit: Unit) -> float:
    return sum(power for symbol, power in unit.powers if symbol in _ANGLES)


def describe_dimension(unit: str) -> str:
    """What a unit measures, for messages: "a mass", "a volume per time", "money in USD"."""
    return dimension_of(unit).describe()


def conversion_factor(from_unit: str, to_unit: str) -> float:
    """How many of `to_unit` make one `from_unit`. For temperatures, this converts differences."""
    source, target = measure(from_unit), measure(to_unit)
    if source.dimension != target.dimension:
        raise UnitError(f"Cannot convert {_explain(from_unit)} to {_explain(to_unit)}.")
    return source.scale / target.scale


def linear_factor(from_unit: str, to_unit: str) -> float | None:
    """What a figure is multiplied by to convert it. None if no factor does, as for °C to °F."""
    source, target = measure(from_unit), measure(to_unit)
    is_linear = (source.dimension, source.offset) == (target.dimension, target.offset)
    return source.scale / target.scale if is_linear else None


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


@dataclass(frozen=True, slots=True)
class Quantity:
    """`unit` is empty for a count; otherwise text that Pint reads, with ISO currency codes."""

    value: float
    unit: str = ""

    @property
    def si(self) -> float:
        """The magnitude in SI base units, with data in bits and money in its own currency."""
        scale, _, offset = measure(self.unit)
        return self.value * scale + offset

    def fits(self, unit: str) -> bool:
        """Whether this can be expressed in `unit`."""
        return dimension_of(self.unit) == dimension_of(unit)

    def to(self, unit: str) -> Quantity:
        """The same quantity in another unit. Raises `UnitError` if the dimensions differ."""
        factor = conversion_factor(self.unit, unit)
        shift = (measure(self.unit).offset - measure(unit).offset) / measure(unit).scale
        return Quantity(self.value * factor + shift, parse_unit(unit))


def in_full(quantity: Quantity) -> Quantity:
    """The quantity without a scale in its unit: 6 in `$M` is 6,000,000 dollars."""
    size, unit = without_scale(Unit(unit_powers(quantity.unit)))
    return quantity if size == 1 else Quantity(times(quantity.value, size), physical(unit))


def as_difference(quantity: Quantity) -> Quantity:
    """The quantity as a difference: 10 °C is 10 K, and anything else is itself."""
    scale, _, offset = measure(quantity.unit)
    return Quantity(quantity.value * scale, "K") if offset else quantity


def from_zero(quantity: Quantity) -> Quantity:
    """In kelvin if it is in °C or °F, so that ratios mean something. Otherwise itself."""
    return quantity.to("K") if measure(quantity.unit).offset else quantity
