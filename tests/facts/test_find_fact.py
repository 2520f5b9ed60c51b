"""What counts as the same quantity."""

import pytest

from fermi_mcts._facts import find_fact
from fermi_mcts._facts.names import relation, wording_of


@pytest.mark.parametrize(
    ("name", "unit", "value"),
    [
        ("speed of light in a vacuum", "m/s", 299_792_458),
        ("Avogadro's number", "1/mol", 6.022e23),
        ("Planck's constant", "J*s", 6.626e-34),
        ("acceleration due to gravity", "m/s^2", 9.807),
        ("gravitational constant", "m^3/kg/s^2", 6.674e-11),
        ("electron mass", "kg", 9.109e-31),
        ("Planck length", "m", 1.616e-35),
        ("Stefan-Boltzmann constant", "W/m^2/K^4", 5.670e-8),
        ("length of one light-year", "km", 9.461e12),
        ("mass of a gold atom", "kg", 3.271e-25),
        ("mass of a water molecule", "kg", 2.992e-26),
        ("mass of an oxygen atom", "kg", 2.657e-26),
        ("mass of an oxygen molecule", "kg", 5.313e-26),
        ("mass of a CO2 molecule", "kg", 7.308e-26),
        ("mass of a uranium-235 atom", "kg", 3.903e-25),
        ("molar mass of ethanol", "g/mol", 46.07),
        ("molar mass of iron", "g/mol", 55.85),
        ("molar mass of Ca(OH)2", "g/mol", 74.09),
        ("molecular weight of sulphuric acid", "g/mol", 98.08),
        ("density of aluminium", "kg/m^3", 2699),
        ("density of solid gold", "kg/m^3", 19_300),
    ],
)
def test_constants_have_their_published_values(name: str, unit: str, value: float) -> None:
    fact = find_fact(name, unit)
    assert fact is not None
    assert fact.source == "constant"
    assert fact.quantity.to(unit).value == pytest.approx(value, rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("name", "unit", "value"),
    [
        ("number of people living in the U.S.", "", 340e6),
        ("number of Americans", "count", 340e6),
        ("São Paulo's population", "", 12e6),
        ("global population", "", 8.1e9),
        ("average weight of an adult human", "kg", 70),
        ("mass of an adult horse", "kg", 500),
        ("Earth's radius", "km", 6371),
        ("circumference of the Earth", "km", 40_030),
        ("distance between the Moon and the Earth", "km", 384_400),
        ("capacity of a bathtub", "L", 200),
        ("land area of Kenya", "km^2", 580_000),
        ("density of helium", "kg/m^3", 0.17),
        ("daily electricity consumption of an American household", "kWh/day", 28.75),
        ("electricity used per US household per year", "kWh", 10_500),
        ("mass of rice eaten per person per year", "kg/year", 55),
        ("heartbeats of a person per day", "1/day", 100_800),
        ("working hours per week", "hour/week", 40),
        ("speed of light in water", "m/s", 2.25e8),
        ("gravitational acceleration on Jupiter", "m/s^2", 24.8),
        ("hours of sleep per day", "", 7.5),
        ("electricity used by US households per year", "TWh/year", 1480),
        ("GDP of Japan", "USD", 4e12),
        ("price of a litre of petrol", "USD", 0.88),
    ],
)
def test_other_phrasings_match(name: str, unit: str, value: float) -> None:
    fact = find_fact(name, unit)
    assert fact is not None
    assert fact.quantity.to(unit).value == pytest.approx(value, rel=0.12)


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("mass of a toy car", "kg"),
        ("mass of a car", "m"),
        ("capacity of a bus", "kg"),
        ("total mass of ants", "kg"),
        ("mass of cars in the world", "kg"),
        ("adult population of Brazil", ""),
        ("people in cities in Mexico", ""),
        ("households per person", ""),
        ("volume per person", "m^3"),
        ("human CO2 emissions per year", "tonne/year"),
        ("food energy used in the US per year", "J/year"),
        ("water consumption per person per day", "L/day"),
        ("water used for showers per day", "L"),
        ("words read per day", "1/day"),
        ("working hours per month", "hour/month"),
        ("commercial flights to the US per day", "1/day"),
        ("price of a pizza", "EUR"),
        ("density of Mercury", "kg/m^3"),
        ("density of argon", "kg/m^3"),
        ("mass of gold", "kg"),
        ("mass of a water atom", "kg"),
        ("mass of an HIV molecule", "kg"),
        ("molar mass of Xx2O", "g/mol"),
        ("mass of a carbon-999 atom", "kg"),
        ("", None),
        ("of the per", None),
        ("東京の人口", None),
    ],
)
def test_other_quantities_do_not_match(name: str, unit: str | None) -> None:
    assert find_fact(name, unit) is None


def test_a_ratio_is_found_the_other_way_up() -> None:
    people, dentists = find_fact("people per dentist", ""), find_fact("dentists per person", "")
    assert dentists.quantity.value == pytest.approx(1 / people.quantity.value)
    assert dentists.bounds[0] < dentists.quantity.value < dentists.bounds[1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("teachers in a typical French primary school", "primary school teachers in France"),
        ("people per household in France", "number of one-person households in France"),
        ("cans an American uses per year", "cans used in the United States per year"),
        ("share of nurses who are men", "share of men who are nurses"),
        ("cost of parking", "price of a park"),
        ("area of Boston Common", "area of Boston"),
    ],
)
def test_the_same_words_may_name_another_quantity(first: str, second: str) -> None:
    one, other = wording_of(first), wording_of(second)
    assert one.words != other.words or relation(one, other) is None


def test_a_rich_countrys_price_is_not_taken_for_a_poor_ones() -> None:
    assert find_fact("price of a haircut", "USD", "What do barbers earn in Ohio?")
    assert not find_fact("price of a haircut", "USD", "What do barbers earn in Nepal?")


def test_no_unit_accepts_any_dimension() -> None:
    fact = find_fact("mass of a car", None)
    assert fact is not None
    assert fact.quantity.fits("kg")
