"""Printing numbers and quantities, and choosing their units."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fermi_mcts._language.mentions import parse_quantity
from fermi_mcts._units import Quantity, format_number, format_quantity, natural_unit
from fermi_mcts._units.dimensions import write_powers
from fermi_mcts._units.vocabulary import NAMES, SYMBOLS


@pytest.mark.parametrize(
    ("value", "english", "japanese"),
    [
        (0, "0", "0"),
        (1.234, "1.2", "1.2"),
        (0.00351, "0.0035", "0.0035"),
        (-4250, "-4,300", "-4300"),
        (903_000, "900,000", "90万"),
        (999_999, "1 million", "100万"),
        (3.4e6, "3.4 million", "340万"),
        (1.2e8, "120 million", "1.2億"),
        (6.02e23, "6.0 × 10^23", "6.0 × 10^23"),
        (1.6e-19, "1.6 × 10^-19", "1.6 × 10^-19"),
    ],
)
def test_format_number(value: float, english: str, japanese: str) -> None:
    assert format_number(value) == english
    assert format_number(value, language="ja") == japanese


def test_more_figures() -> None:
    assert format_number(2_746_388, figures=4) == "2.746 million"


@pytest.mark.parametrize(
    ("quantity", "english", "japanese"),
    [
        (Quantity(3.4e6, "L"), "3.4 million litres", "340万リットル"),
        (Quantity(1, "L"), "1 litre", "1リットル"),
        (Quantity(200, "mL"), "200 mL", "200 mL"),
        (Quantity(4.2e6, "USD"), "$4.2 million", "420万ドル"),
        (Quantity(3.5, "USD/gallon"), "$3.50 per gallon", "3.5ドル/ガロン"),
        (Quantity(1.2, "1/day"), "1.2 per day", "1.2/日"),
        (Quantity(8, "hour/day"), "8 hours per day", "8時間/日"),
        (Quantity(35, "percent"), "35%", "35%"),
        (Quantity(12, "km**2"), "12 km²", "12 km²"),
        (Quantity(60, "km/hour"), "60 km/h", "60 km/時間"),
        (Quantity(3, "ft**2"), "3 square feet", "3 ft²"),
        (Quantity(2, "century"), "2 centuries", "2世紀"),
    ],
)
def test_format_quantity(quantity: Quantity, english: str, japanese: str) -> None:
    assert format_quantity(quantity) == english
    assert format_quantity(quantity, language="ja") == japanese


@pytest.mark.parametrize(
    ("quantity", "text"),
    [
        (Quantity(6.6e7, "s"), "2.1 years"),
        (Quantity(600, "s"), "10 minutes"),
        (Quantity(3400, "m**3"), "3.4 million litres"),
        (Quantity(5e4, "kg"), "50 tonnes"),
        (Quantity(9.1e-31, "kg"), "9.1 × 10^-31 kg"),
        (Quantity(42_000, "m"), "42 km"),
        (Quantity(7.2e6, "kg*m**2/s**2"), "2 kWh"),
        (Quantity(1.6e-19, "J"), "1.6 × 10^-19 J"),
        (Quantity(1.6e10, "bit"), "2 GB"),
        (Quantity(25, "m/s"), "90 km/h"),
        (Quantity(1e-3, "1/s"), "86 per day"),
        (Quantity(1e-6, "m**3/s"), "86 litres per day"),
        (Quantity(1, "USD/s"), "$32 million per year"),
        (Quantity(4e-8, "USD/J"), "$0.14 per kWh"),
        (Quantity(20, "degC"), "20 °C"),
        (Quantity(0.5), "0.5"),
    ],
)
def test_natural_unit(quantity: Quantity, text: str) -> None:
    assert format_quantity(natural_unit(quantity)) == text


# In prose, "1 °C" is a reading and "1 quarter" a fraction, however they came to be printed.
UNITS = sorted(
    {write_powers(powers) for powers in (*SYMBOLS.values(), *NAMES.values())}
    - {"delta_degC", "delta_degF", "quarter_year"}
)
COMPOUNDS = ["", "1/day", "1/km**2", "USD/kWh", "kg*m/s**2", "J/kg/K", "hour/day", "L/m**2/year"]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_unit_reads_back(language: str) -> None:
    unread = []
    for quantity in (Quantity(value, unit) for unit in UNITS + COMPOUNDS for value in (1, 2.5e6)):
        text = format_quantity(quantity, language=language)
        read = parse_quantity(text)
        if not read.fits(quantity.unit) or read.si != pytest.approx(quantity.si, abs=0, rel=1e-9):
            unread.append(text)
    assert unread == []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.floats(-40, 40),
    st.sampled_from([1, -1]),
    st.sampled_from([*COMPOUNDS, "USD", "m", "kg", "L", "s"]),
    st.sampled_from(["en", "ja"]),
)
def test_any_size_reads_back(exponent: float, sign: int, unit: str, language: str) -> None:
    quantity = Quantity(sign * 10**exponent, unit)
    for shown in (quantity, natural_unit(quantity)):
        read = parse_quantity(format_quantity(shown, language=language)).to(unit)
        assert read.value == pytest.approx(quantity.value, rel=0.051, abs=0)


def test_a_power_of_ten_is_not_padded_with_zeros():
    assert format_number(5e-5, figures=5) == "5.0 × 10^-5"
