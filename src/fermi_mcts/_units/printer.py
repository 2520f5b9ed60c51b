"""Print numbers and quantities as a person would, in text that `parse_quantity` reads back."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal

from fermi_mcts._units.characters import TO_SUPERSCRIPT, words
from fermi_mcts._units.dimensions import TIME, Powers, positive, raised
from fermi_mcts._units.registry import Unit, split_multiple
from fermi_mcts._units.things import ANY, OCCASION, WORKING, is_kind, plural
from fermi_mcts._units.units import (
    Quantity,
    currency_of,
    in_full,
    unit_powers,
    unspoken,
    write_unit,
)
from fermi_mcts._units.vocabulary import CURRENCIES, JAPANESE_NAME

_SCALES = {
    "en": {12: " trillion", 9: " billion", 6: " million"},
    "ja": {12: "兆", 8: "億", 4: "万"},
}
_FIRST_SCIENTIFIC = {"en": 15, "ja": 16}
_SMALLEST_DECIMAL = -4
_MOST_BEFORE_A_SCALE = 5
"""Digits: "1,234,567" reads better than "1.234567 million"."""

_CURRENCY_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_SIGNS = {"degC": "°C", "degF": "°F", "um": "µm", "ug": "µg", "us": "µs", "uL": "µL"}
_SIGNS |= {"delta_degC": "°C", "delta_degF": "°F", "permille": "‰", "umol": "µmol"}
_SHORT = {"hour": "h", "minute": "min"}
# Units printed as words, where the word is not the canonical symbol.
_WORDS = {
    "L": "litre",
    "s": "second",
    "ft": "foot",
    "decayear": "decade",
    "quarter_year": "quarter",
    "picometer": "picometre",
    "cd": "candela",
    # The bare names of these three would read back as counted things.
    "cup": "US cup",
    "stone": "imperial stone",
    "degree": "angular degree",
    "light_year": "light-year",
    "oil_barrel": "barrel",
    "planck_length": "Planck length",
    "planck_time": "Planck time",
    "planck_mass": "Planck mass",
    "ton_TNT": "ton of TNT",
    "kiloton_TNT": "kiloton of TNT",
    "megaton_TNT": "megaton of TNT",
    "bit": "bit",
    "day": "day",
}
_PLURALS = {"foot": "feet", "century": "centuries", "millennium": "millennia", "pence": "pence"}
_PLURALS |= {"siemens": "siemens", "henry": "henries"}
_NOT_WORDS = frozenset(words("kcal kbit mbar mmol umol kmol nmol pmol torr permille"))


def format_number(value: float, *, language: str = "en", figures: int = 2) -> str:
    """Such as "3.4 million", "900,000", "0.0035" or "6.0 × 10^23"; in Japanese, "340万"."""
    if not math.isfinite(value) or value == 0:
        return f"{value + 0.0:g}"
    language = language if language in _SCALES else "en"
    figures = max(figures, 1)
    rounded = Context(figures, ROUND_HALF_UP).create_decimal(repr(float(value)))
    magnitude = rounded.adjusted()
    if not _SMALLEST_DECIMAL <= magnitude < _FIRST_SCIENTIFIC[language]:
        shown = max(len(rounded.normalize().as_tuple().digits), min(figures, 2))
        return f"{rounded.scaleb(-magnitude):.{shown - 1}f} × 10^{magnitude}"
    power = next((power for power in _SCALES[language] if magnitude >= power), 0)
    if len(rounded.normalize().as_tuple().digits) > _MOST_BEFORE_A_SCALE:
        return format(rounded.normalize(), ",f")
    return _decimal(rounded.scaleb(-power), language) + _SCALES[language].get(power, "")


def exact_figures(quantity: Quantity, things: Powers = ()) -> int:
    """How many digits of an exact figure to show: all of them, unless they never end.

    Then money has its cents, a count is to the nearest one or so, and a measure has five.
    """
    quantity = in_full(quantity)
    number = Context(14).create_decimal(repr(float(quantity.value))).normalize()
    if not number.is_finite():
        return 1
    digits, whole = len(number.as_tuple().digits), max(number.adjusted() + 1, 0)
    powers = unit_powers(quantity.unit)
    is_sum = bool(currency_of(quantity.unit)) and all(
        name in CURRENCIES or Unit.of(name).dimension == TIME for name, _ in powers
    )
    is_count = bool(positive(things)) and not positive(powers)
    if is_sum and whole:
        return whole + 2 if digits <= whole + 2 or whole <= 6 else min(whole, 9)
    if digits <= max(whole, 6 if is_count else 9):
        return digits
    return max(3 if is_count else 5, whole if whole <= 6 else 0)


def _decimal(number: Decimal, language: str) -> str:
    return format(number.normalize(), "f" if language == "ja" else ",f")


def format_quantity(
    quantity: Quantity, things: Powers = (), *, language: str = "en", figures: int = 2
) -> str:
    """The quantity in its own unit: "3.4 million litres", "$4.2 million", "1.2 visits per day"."""
    quantity = in_full(quantity)
    number = format_number(quantity.value, language=language, figures=figures)
    powers = unit_powers(quantity.unit)
    things = unspoken(powers, things)
    if positive(powers):  # Twelve items at $5 are $60.
        things = tuple(each for each in things if each[0] != ANY or each[1] < 0)
    if positive(powers) or len(positive(things)) > 1:
        things = tuple(each for each in things if each != (OCCASION, 1))
    above, below = positive(powers), positive(raised(powers, -1))
    if language == "ja":
        # A model counts in English nouns, and the question already says what is counted.
        named = (({"person": "人"}.get(name, name), power) for name, power in things)
        counted = tuple((name, power) for name, power in named if not name.isascii())
        return _japanese(number, above + positive(counted), positive(raised(counted, -1)) + below)
    only = above[0][0] if len(above) == 1 and above[0][1] == 1 else None
    if only in _CURRENCY_SIGNS:
        sign = "-" if number.startswith("-") else ""
        amount = sign + _CURRENCY_SIGNS[only] + _with_cents(number.removeprefix("-"))
    elif only == "percent":
        amount = f"{number}%"
    elif not things and _reads_as_symbols(above, below):
        return f"{number} {_symbols(above, _SIGNS)}" + "".join(
            f"/{_symbols((power,), _SIGNS | _SHORT)}" for power in below
        )
    elif above:
        working = f"{WORKING} " if (WORKING, 1) in things and Unit(above).dimension == TIME else ""
        things = tuple(each for each in things if not (working and each[0] == WORKING))
        amount = f"{number} {working}{_name(above, plural=number != '1')}"
    else:
        amount = number
    if counted := positive(things):
        is_sole = not above and len(counted) == 1 and counted[0][1] == 1
        is_mass_of = len(counted) == 1 and is_kind(counted[0][0])
        noun = plural(counted[0][0]) if is_sole and number != "1" else _symbols(counted, {})
        amount += ("·" if above and not is_mass_of and only != "percent" else " ") + noun
    return amount + "".join(
        f" per {each}" for each in _divisors(below, positive(raised(things, -1)))
    )


def describe_unit(unit: Unit) -> str:
    """For messages: "tuners", "person²/tuner" or "a plain number"."""
    match unit.powers, unit.things:
        case [], []:
            return "a plain number"
        case [], [(thing, 1)]:
            return plural(thing)
    text = write_unit(unit).replace("*", "·").replace('"', "")
    return re.sub(r"\^([0-9]+)(?![0-9.])", lambda n: n[1].translate(TO_SUPERSCRIPT), text)


def unit_label(unit: Unit) -> str:
    """Such as "L/100km", "°C" or "USD/seat/month". Empty for a plain number."""
    text = describe_unit(unit) if unit else ""
    for symbol, sign in {"delta_": "Δ", "degC": "°C", "degF": "°F", "percent": "%"}.items():
        text = text.replace(symbol, sign)
    return text.replace("_", " ")


def describe_measure(unit: Unit) -> str:
    """For messages, in the units that were typed: "a volume per time (L/day)"."""
    kind, typed = unit.dimension.describe(), describe_unit(unit)
    if not unit or kind == f"money in {typed}":
        return kind
    return f"an amount in {typed}" if " in " in kind else f"{kind} ({typed})"


def _divisors(symbols: Powers, things: Powers) -> list[str]:
    nouns = [_symbols((each,), {}) for each in things]
    names = []
    for symbol, power in symbols:
        size, base = split_multiple(symbol)
        if base == symbol:
            names.append(_name(((symbol, power),), plural=False))
            continue
        of = _name(((base, power),), plural=True) if base else plural(nouns.pop()) if nouns else ""
        names.append(f"{format_number(size, figures=6)} {of}".rstrip())
    return nouns + names


def _with_cents(number: str) -> str:
    """The number with both digits of its cents: 3.50, and not 3.5."""
    return number + "0" if number[-2:-1] == "." else number


def _is_word(symbol: str) -> bool:
    return symbol in _WORDS or (len(symbol) > 3 and symbol.islower() and symbol not in _NOT_WORDS)


def _reads_as_symbols(above: Powers, below: Powers) -> bool:
    """Whether to print symbols, as in km/h and kg/m³, and not words, as in "kg per year"."""
    if not above or any(_is_word(s) for s, _ in above) or any(s[0].isdigit() for s, _ in below):
        return False
    is_speed = above == (("km", 1),) and below == (("hour", 1),)
    return is_speed or all(symbol in ("s", "L") or not _is_word(symbol) for symbol, _ in below)


def _name(powers: Powers, *, plural: bool) -> str:
    symbol, power = powers[0]
    if len(powers) > 1 or not _is_word(symbol):
        return _symbols(powers, _SIGNS)
    word = _WORDS.get(symbol, symbol.replace("_", " "))
    if plural:
        noun, of, rest = word.partition(" of ")
        word = _PLURALS.get(noun, noun + ("es" if noun.endswith(("ch", "s")) else "s")) + of + rest
    if power == 1:
        return word
    if power in (2, 3) and symbol in ("ft", "inch", "yard", "mile", "light_year"):
        return f"{'square' if power == 2 else 'cubic'} {word}"
    return _symbols(powers, _SIGNS)


def _symbols(powers: Powers, spellings: dict[str, str]) -> str:
    return "·".join(spellings.get(symbol, symbol) + _exponent(power) for symbol, power in powers)


def _exponent(power: float) -> str:
    if power == 1:
        return ""
    return f"{power:g}".translate(TO_SUPERSCRIPT) if power == int(power) else f"^{power:g}"


def _japanese(number: str, above: Powers, below: Powers) -> str:
    unit = "/".join([_japanese_name(above), *(_japanese_name((power,)) for power in below)])
    needs_space = unit[:1].isascii() and unit[:1].isalpha()
    return f"{number} {unit}" if needs_space else number + unit


def _japanese_name(powers: Powers) -> str:
    """Words and money in Japanese. Symbols such as km are the same in both languages."""
    if len(powers) == 1 and powers[0][1] == 1:
        symbol = powers[0][0]
        if symbol in JAPANESE_NAME and (_is_word(symbol) or symbol in _CURRENCY_SIGNS):
            return JAPANESE_NAME[symbol]
        return _name(powers, plural=False)
    return _symbols(powers, _SIGNS)
