"""Unit text, dimensions and conversions."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fermi_mcts._units import (
    Quantity,
    conversion_factor,
    describe_dimension,
    dimension_of,
    divide_units,
    multiply_units,
    parse_unit,
)
from fermi_mcts._units.errors import UnitError


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("", ""),
        ("count", ""),
        ("people", ""),
        ("grains", ""),
        ("square kilometres", "km**2"),
        ("m2", "m**2"),
        ("km^2", "km**2"),
        ("m ** 3", "m**3"),
        ("litres per day", "L/day"),
        ("kg/person/day", "kg/day"),
        ("per year", "1/year"),
        ("kg·m", "kg*m"),
        ("m*s**-1", "m/s"),
        ("m s-2", "m/s**2"),
        ("J/(kg K)", "J/kg/K"),
        ("hour/day", "hour/day"),
        ("dollars", "USD"),
        ("$/kWh", "USD/kWh"),
        ("centuries", "century"),
        ("decades", "decayear"),
        ("Planck lengths", "planck_length"),
        ("light-years", "light_year"),
        ("kilowatt-hours", "kWh"),
        ("%", "percent"),
        ("per cent", "percent"),
        ("tons", "tonne"),
        ("US tons", "short_ton"),
        ("calories", "kcal"),
        ("cal", "cal"),
        ("cups", "cup"),
        ("slugs", "slug"),
        ("立方メートル", "m**3"),
        ("円/日", "JPY/day"),
    ],
)
def test_parse_unit(text: str, unit: str) -> None:
    assert parse_unit(text) == unit
    assert parse_unit(unit) == unit


@pytest.mark.parametrize(
    "text",
    [
        "cats",
        "blorps",
        "m**9**9**9",
        "m^99",
        "(m^12)^12",
        "kg/",
        "(m",
        "2 kg",
        "decibel",
        "m" * 101,
    ],
)
def test_bad_units_are_refused(text: str) -> None:
    with pytest.raises(UnitError):
        parse_unit(text)


def test_messages_hold_no_terminal_escapes() -> None:
    with pytest.raises(UnitError) as caught:
        parse_unit("\x1b[2J\nm")
    assert str(caught.value).isprintable()


@pytest.mark.parametrize(
    ("quantity", "unit", "value"),
    [
        (Quantity(1, "mile"), "km", 1.609344),
        (Quantity(1, "kWh"), "MJ", 3.6),
        (Quantity(2, "GB"), "Mbit", 16_000),
        (Quantity(250, "cent"), "USD", 2.5),
        (Quantity(6, "hour/day"), "", 0.25),
        (Quantity(1, "hour/day"), "hour/week", 7),
        (Quantity(0.35), "percent", 35),
        (Quantity(100, "degC"), "degF", 212),
        (Quantity(0, "K"), "degC", -273.15),
        (Quantity(4.2, "J/g/degC"), "J/kg/K", 4200),
    ],
)
def test_conversion(quantity: Quantity, unit: str, value: float) -> None:
    assert quantity.fits(unit)
    assert quantity.to(unit).value == pytest.approx(value)
    assert quantity.to(unit).si == pytest.approx(quantity.si, abs=1e-9)


@pytest.mark.parametrize(("a", "b"), [("USD", "EUR"), ("USD", ""), ("byte", ""), ("kg", "L")])
def test_unlike_dimensions_do_not_convert(a: str, b: str) -> None:
    assert dimension_of(a) != dimension_of(b)
    with pytest.raises(UnitError, match="Cannot convert"):
        conversion_factor(a, b)


@pytest.mark.parametrize(
    ("unit", "description"),
    [
        ("lb", "a mass"),
        ("", "a count"),
        ("1/day", "a count per time"),
        ("L/day", "a volume per time"),
        ("dollars", "money in USD"),
        ("EUR/kWh", "money in EUR per energy"),
        ("kg*m", "a quantity in kg*m"),
    ],
)
def test_describe_dimension(unit: str, description: str) -> None:
    assert describe_dimension(unit) == description


def test_unit_algebra() -> None:
    assert multiply_units("L/day", "day") == "L"
    assert multiply_units("km", "km") == "km**2"
    assert divide_units("", "year") == "1/year"
    assert divide_units("hour", "day") == "hour/day"
    assert dimension_of("USD/kWh").unit == "USD*s**2/kg/m**2"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"()*/^ -.²1209_", "m", "kg", "day", "per", "$", "pi"]), max_size=9)
)
def test_any_unit_text_is_canonical_or_refused(pieces: list[str]) -> None:
    try:
        unit = parse_unit("".join(pieces))
        dimension_of(unit)
    except UnitError:
        return
    assert dimension_of(parse_unit(unit)) == dimension_of(unit)


def test_importing_is_light() -> None:
    code = "import sys, fermi_mcts._units; print({'pint', 'scipy', 'torch'} & set(sys.modules))"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert result.stdout.strip() == "set()"


def test_the_dictionary_is_read_as_its_own_package_reads_it():
    import lemminflect

    from fermi_mcts._units.things import lemmas_of

    lemmatizer = lemminflect.Lemmatizer()
    words = [*list(lemmatizer._getLemmaDict())[::7], *lemmatizer._getOverridesDict(), "zzzz"]
    for word in map(str.lower, words):
        ours, theirs = lemmas_of(word), lemminflect.getAllLemmas(word)
        assert all(ours.get(kind) == theirs.get(kind) for kind in ("NOUN", "ADJ", "VERB")), word
