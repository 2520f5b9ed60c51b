"""Reading quantities as people and models write them."""

import json
import math
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fermi_mcts._errors import InputError
from fermi_mcts._language.mentions import find_quantities, parse_quantity, parse_range
from fermi_mcts._units import Quantity
from fermi_mcts._units.errors import UnitError

SPELLINGS = Path(__file__).parents[3] / "shared" / "data" / "spellings.jsonl"


@pytest.mark.skipif(not SPELLINGS.exists(), reason="../shared/data/spellings.jsonl is absent")
def test_every_shared_spelling() -> None:
    for row in map(json.loads, SPELLINGS.read_text(encoding="utf-8").splitlines()):
        if row["value"] is None:
            with pytest.raises(InputError):
                parse_quantity(row["text"])
        else:
            read = parse_quantity(row["text"]).to(row["unit"])
            assert read.value == pytest.approx(row["value"], rel=1e-9, abs=0), row["text"]


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        # Numbers
        ("1.500.000", 1.5e6, ""),
        ("1,5 million", 1.5e6, ""),
        ("6.022 × 10²³ per mole", 6.022e23, "1/mol"),
        ("2^10", 1024, ""),
        ("two hundred fifty thousand", 250_000, ""),
        ("three million two hundred and five thousand and one", 3_205_001, ""),
        ("three quarters of a million", 750_000, ""),
        ("two point five billion", 2.5e9, ""),
        ("two dozen eggs", 24, ""),
        ("3 out of 4", 0.75, ""),
        ("300K", 300_000, ""),
        ("minus 5", -5, ""),
        # Units
        ("300 K", 300, "K"),
        ("5 inches", 5, "inch"),
        ("10 in.", 10, "inch"),
        ("1500 sq. ft.", 1500, "ft**2"),
        ("4 fl. oz", 4, "fluid_ounce"),
        ("1.4 tons", 1.4, "tonne"),
        ("3 short tons", 3, "short_ton"),
        ("-40 °F", -40, "degF"),
        ("4186 J/(kg·K)", 4186, "J/kg/K"),
        ("9.8 m s^-2", 9.8, "m/s**2"),
        ("3 GPU-hours", 3, "hour"),
        ("2 petalitres", 2, "PL"),
        ("half an hour", 0.5, "hour"),
        ("about an hour", 1, "hour"),
        ("an hour and a half", 1.5, "hour"),
        ("7 lb 8 oz", 7.5, "lb"),
        ("5'10\"", 70 / 12, "ft"),
        # Counted things
        ("3 cups of coffee", 3, ""),
        ("12 bars of soap", 12, ""),
        ("40 T-shirts", 40, ""),
        ("2 second-hand cars", 2, ""),
        ("5 towns a mile apart", 5, ""),
        # Rates
        ("2 cups of coffee per person per day", 2, "1/day"),
        ("40 visits a year", 40, "1/year"),
        ("twice a day", 2, "1/day"),
        ("8 hours a day", 8, "hour/day"),
        ("2 kg per person per day", 2, "kg/day"),
        ("2,000 calories daily", 2000, "kcal/day"),
        ("300 people per square km", 300, "1/km**2"),
        ("6 litres per 100 km", 0.06, "L/km"),
        ("12 per 1,000 people", 0.012, ""),
        ("2 haircuts every 5 weeks", 0.4, "1/week"),
        ("5% per year", 0.05, "1/year"),
        ("30 mpg", 30, "mile/gallon"),
        ("60 mph", 60, "mile/hour"),
        ("70 bpm", 70, "1/minute"),
        # Money
        ("$3 per gallon", 3, "USD/gallon"),
        ("$3 a gallon", 3, "USD/gallon"),
        ("12 cents per kWh", 0.12, "USD/kWh"),
        ("US$5 billion", 5e9, "USD"),
        ("EUR 3,50", 3.5, "EUR"),
        # Ranges
        ("30 minutes to 2 hours", 1, "hour"),
        ("$20-80 million", 4e7, "USD"),
        ("1 to 4 x 10^6", 2e6, ""),
        ("500 to 2 million", 1e9**0.5, ""),
        # Chatter
        ("Sure! That is about **40 million**.", 4e7, ""),
        ("With 3 shifts, you need **12** staff.", 12, ""),
        ("1. The answer is 42.", 42, ""),
        ("3 x 4 = 12 kg", 12, "kg"),
        ("A 5 kg bag holds about 240,000 grains", 240_000, ""),
        ("2.7 million, about 30% of the state", 2.7e6, ""),
        ("The population in 2019 was 8.4 million", 8.4e6, ""),
        (r"\boxed{1{,}200 \text{ kg}}", 1200, "kg"),
        (r"$2.7 \times 10^{6}$", 2.7e6, ""),
        ("2020", 2020, ""),
        # Japanese
        ("1億2000万人", 1.2e8, ""),
        ("三千五百万", 3.5e7, ""),
        ("1万5000円", 15_000, "JPY"),
        ("1時間30分", 1.5, "hour"),
        ("時速60キロ", 60, "km/hour"),
        ("1日あたり2リットル", 2, "L/day"),
        ("4分の1", 0.25, ""),
    ],
)
def test_parse_quantity(text: str, value: float, unit: str) -> None:
    quantity = parse_quantity(text)
    assert quantity.value == pytest.approx(value, rel=1e-9, abs=0)
    assert quantity.unit == unit


@pytest.mark.parametrize(
    "text",
    ["", "millions", "1e999", "10^400", "CO2", "no one knows", "the 4th", "九州", "1e308 km"],
)
def test_text_with_no_quantity_is_refused(text: str) -> None:
    with pytest.raises(ValueError, match="no quantity"):
        parse_quantity(text)


@pytest.mark.parametrize(
    ("text", "low", "high", "unit"),
    [
        ("20 to 60 kg", 20, 60, "kg"),
        ("60 to 20 kg", 20, 60, "kg"),
        ("500 g to 2 kg", 0.5, 2, "kg"),
        ("0.1% to 40%", 0.001, 0.4, ""),
        ("20-30%", 0.2, 0.3, ""),
        ("0 to 800", 0, 800, ""),
        ("-10 to 5 °C", -10, 5, "degC"),
        ("1000 to 2000", 1000, 2000, ""),
        ("between 1000 and 2000 kg", 1000, 2000, "kg"),
        ("$20 to 30 a month", 20, 30, "USD/month"),
        ("500 ± 50 g", 450, 550, "g"),
        ("5 ± 1 million", 4e6, 6e6, ""),
        ("500 g ± 10%", 450, 550, "g"),
        ("30 ± 5%", 0.25, 0.35, ""),
        ("2.7 million", 2.7e6, 2.7e6, ""),
    ],
)
def test_parse_range(text: str, low: float, high: float, unit: str) -> None:
    ends = parse_range(text)
    assert [end.value for end in ends] == pytest.approx([low, high])
    assert [end.unit for end in ends] == [unit, unit]


def test_a_range_has_one_dimension() -> None:
    with pytest.raises(UnitError, match="from a mass to a length"):
        parse_range("2 kg to 5 km")


def test_mentions_come_in_order_with_their_places() -> None:
    text = (
        "In 2019 an A380, a B-52 and a Boeing 747 emitted ５ tonnes of CO2 on 3 trips at $25 each"
    )
    found = [(text[m.start : m.end], m.quantity, m.is_year) for m in find_quantities(text)]
    assert found == [
        ("2019", Quantity(2019), True),
        ("５ tonnes", Quantity(5, "tonne"), False),
        ("3", Quantity(3), False),
        ("$25", Quantity(25, "USD"), False),
    ]


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("in 2000 homes", [False]),
        ("in 2000 kg of steel", [False]),
        ("the 2020 census counted 1950 farms", [True, False]),
        ("on July 4, 1776 at 3:30 pm", [True]),
        ("in 2021–22", [True, True]),
        ("2020年に3人", [True, False]),
    ],
)
def test_years_are_told_from_amounts(text: str, years: list[bool]) -> None:
    assert [mention.is_year for mention in find_quantities(text)] == years


def test_overlong_text_is_refused() -> None:
    with pytest.raises(InputError, match="100,000 characters"):
        parse_quantity("1" * 100_001)


@pytest.mark.parametrize(
    "piece",
    ["9", "1,", ",000", "1 ", "9**", "million ", "十", "one and ", "1 m per ", "$^", "1.", "a"],
)
def test_reading_time_is_linear(piece: str) -> None:
    def seconds(length: int) -> float:
        start = time.process_time()
        find_quantities("1" + piece * (length // len(piece)))
        return time.process_time() - start

    seconds(100)
    assert seconds(20_000) < 30 * seconds(2000) + 0.1


PIECES = st.sampled_from(
    [
        *"0123456789 ,.-/^*%$eE()±x°²⁻½万十割\n",
        *[
            "  ",
            " to ",
            " per ",
            " a ",
            " and ",
            " in ",
            " million",
            "half",
            "one",
            "1e308",
            "2020",
        ],
        *[
            " kg",
            " m",
            " day",
            " hour",
            "°C",
            " cents",
            "m^12",
            "分の",
            "キロ",
            "1日",
            "K",
            "ſ",
            "İ",
        ],
    ]
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(PIECES, max_size=12).map("".join) | st.text(max_size=30))
def test_any_text_gives_a_finite_quantity_or_an_input_error(text: str) -> None:
    spans = [place for mention in find_quantities(text) for place in (mention.start, mention.end)]
    assert spans == sorted(spans)
    try:
        low, high = parse_range(text)
    except InputError:
        return
    assert low.value <= parse_quantity(text).value <= high.value
    assert math.isfinite(low.value) and math.isfinite(high.value)
