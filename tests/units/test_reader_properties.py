"""What must hold of every value. Run it with SECONDS [SEED] to try random texts for that long."""

import random
import sys
import time
from contextlib import suppress
from fractions import Fraction

import pytest
from pytest import approx

from fermi_mcts import InputError, parse_quantity
from fermi_mcts._documents.cells import read_number
from fermi_mcts._language.mentions import find_quantities
from fermi_mcts._units import evaluate, format_formula, parse_formula, parse_value, read_unit
from fermi_mcts._units.vocabulary import FREQUENCIES, JAPANESE, NAMES, SHORTHAND, SYMBOLS

# Each amount, as its exact size in SI units and the ways to spell it.
AMOUNTS = [
    (Fraction(4), ["$4", "4 USD", "USD 4", "4 dollars", "400 cents", "$4.00"]),
    (Fraction(2500), ["2,500", "2.5k", "2.5e3", "2 500", "2.5 thousand", "2.5 x 10^3", "2千5百"]),
    (Fraction(3, 4), ["75%", "0.75", "¾", "three quarters", "3 in 4", "7500 bp"]),
    (Fraction(2700), ["45 min", "3/4 hour", "0:45 h", "0h 45m", "2700 s", "45分"]),
    (Fraction(1778, 1000), ["5 ft 10 in", "5'10\"", "70 inches", "1778 mm", "177.8cm"]),
    (Fraction(25), ["90 km/h", "90 kph", "25 m/s", "90 km per hour", "時速90キロ", "25 m s^-1"]),
    (Fraction(7, 10**8), ["7 L/100km", "7 litres per 100 km", "70 mL/km", "0.07 L / km"]),
    (Fraction(1, 21600), ["4 a day", "4x daily", "4/day", "28 times a week", "1 every 6 hours"]),
]
PIECES = [
    *"0123456789 ,.-+/^*%$€eE()[]±x°²⁻½万十割年'\":;@~–",
    *(f" {word} " for word in ["to", "per", "a", "and", "in", "of", "off", "each", "half", "m"]),
    *[" between ", " about ", " at most ", " k"],
    *[
        "min(",
        "beta(",
        "1e308",
        "2020",
        "1,000",
        "1.200",
        "[a]",
        "kg",
        "day",
        "people",
        "p.a.",
        "h",
    ],
]
WORDS = [*SYMBOLS, *NAMES, *JAPANESE, *SHORTHAND, *FREQUENCIES]


def product(rng):
    """A product of amounts, each perhaps in brackets, and its exact value."""
    text, exact = "", Fraction(1)
    for place in range(rng.randint(1, 4)):
        size, spellings = rng.choice(AMOUNTS)
        divides = place and rng.random() < 0.5
        exact *= 1 / size if divides else size
        sign = rng.choice([" / ", " ÷ "] if divides else [" * ", " × "]) if place else ""
        text += sign + rng.choice(["{}", "{}", "({} )", "(({}))"]).format(rng.choice(spellings))
    return text, exact


def test_a_product_is_the_same_however_it_is_spelt_or_bracketed():
    rng = random.Random(0)
    for _ in range(1500):
        text, exact = product(rng)
        formula = parse_value(f"1 * {text}")
        assert (text, evaluate(formula, {}).value) == (text, approx(float(exact), rel=1e-9, abs=0))
        assert parse_value(format_formula(formula)) == formula


def test_to_binds_loosest():
    rng = random.Random(0)
    for _ in range(300):
        a, b, c, d = sorted(rng.sample(range(2, 60), 4))
        sign = rng.choice(["*", " * ", " + ", "^"])
        low, high = f"{a}{sign}{b % 5 + 1}", f"{d}{sign}{b % 5 + c % 3 + 1}"
        assert parse_value(f"{low} to {high}") == parse_value(f"({low}) to ({high})")


@pytest.mark.parametrize(
    ("text", "value"),
    [("40 k", 4e4), ("1.5B", 1.5e9), ("40m users", 4e7), ("50 bps", 0.005), ("2 Cr", 2e7)],
)
def test_a_sheet_a_question_and_a_cell_agree(text, value):
    number, signs = read_number(text, ".")
    [mention] = find_quantities(f"We have {text} now.")
    typed = evaluate(parse_value(text), {})
    readings = [typed.si, mention.quantity.si, parse_quantity(text).si, number * signs.one.si]
    assert readings == approx([value] * 4)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("1 + " * 10_001 + "1", "10,000 terms"),
        ("(" * 5000 + "1" + ")" * 5000, "20 deep"),
        ("2^" * 5000 + "2", "20 deep"),
        ("min(1, " * 5000, "20 deep"),
        ("1 " + "kg/" * 5000 + "m", "24 words"),
        ("1 " + "big " * 5000, "24 words"),
        ("1" * 200_001, "200,000 characters"),
    ],
    ids=range(7),
)
def test_a_value_past_a_limit_is_refused(text, limit):
    with pytest.raises(InputError, match=limit):
        parse_value(text)


def noise(rng):
    choices = [PIECES] * 6 + [WORDS, rng.choice(AMOUNTS)[1]]
    return "".join(rng.choice(rng.choice(choices)) for _ in range(rng.randint(1, 9)))


def read_every_way(text):
    """Any fault but a refusal is raised."""
    for read in (parse_formula, read_unit, parse_quantity):
        with suppress(InputError):
            read(text)
    try:
        formula = parse_value(text)
    except InputError:
        return
    written = format_formula(formula)
    assert format_formula(parse_value(written)) == written


@pytest.mark.parametrize("text", ["7² to 3 in ", "2*7² to 3 in", "5 ± 5 kg", "1e308 ± 8", "-4 ± 4"])
def test_what_once_broke_the_reader_is_read_or_refused(text):
    read_every_way(text)


def test_any_text_is_read_or_refused():
    rng = random.Random(0)
    for _ in range(3000):
        read_every_way(noise(rng))


if __name__ == "__main__":
    rng, count, faults = random.Random(int(sys.argv[2]) if sys.argv[2:] else 1), 0, 0
    while time.process_time() < float(sys.argv[1]):
        text, count = noise(rng), count + 1
        try:
            read_every_way(text)
        except Exception as error:
            faults += 1
            print(f"{text!r}: {error!r}", flush=True)
    print(f"{count:,} texts, {faults} faults")
    sys.exit(faults > 0)
