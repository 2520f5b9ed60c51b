import pytest

from fermi_mcts._facts.knowledge import Knowledge
from fermi_mcts._language.names import same_name

find = Knowledge().find


@pytest.mark.parametrize(
    ("name", "unit", "low", "high", "source"),
    [
        ("population of Lyon", "", 4e5, 6e5, "GeoNames"),
        ("people living in Portland, Oregon", "", 5e5, 8e5, "GeoNames"),
        ("population of London, Canada", "", 3e5, 5e5, "GeoNames"),
        ("population of Lesotho", "", 2e6, 2.5e6, "World Bank, 2025"),
        ("area of Malawi", "km^2", 1.1e5, 1.2e5, "World Bank"),
        ("exchange rate in 2008", "USD/EUR", 1.46, 1.48, "European Central Bank, mean of 2008"),
        ("yen per dollar", "JPY/USD", 70, 250, "European Central Bank, 20"),
    ],
)
def test_a_reference_is_cited(name, unit, low, high, source):
    figure = find(name, unit)
    assert low < figure.quantity.value < high
    assert figure.citation.document.startswith(source)


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("population of Lyon in 1850", ""),
        ("population of Ontario", ""),
        ("people per Lyon", ""),
        ("students in Lyon", ""),
        ("desert area of Malawi", "km^2"),
        ("exchange rate in 1970", "USD/EUR"),
        ("exchange rate in 2022", "RUB/EUR"),
        ("exchange rate", "RUB/EUR"),
        ("exchange rate 10 years ago", "USD/EUR"),
        ("sales per cost", "USD/EUR"),
    ],
)
def test_another_quantity_has_no_reference(name, unit):
    figure = find(name, unit)
    assert figure is None or figure.source != "reference"


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("Chicago's population", "number of people in Chicago", True),
        ("annual weight of lorries", "mass of trucks per year", True),
        ("revenue in 2023", "revenue in 2024", False),
        ("rent per month", "rent per year", False),
        ("pianos per tuner", "tuners per piano", False),
        ("population of York", "population of New York", False),
        ("price of a can", "price", False),
        ("東京の人口", "大阪の人口", False),
    ],
)
def test_which_names_are_the_same(first, second, is_same):
    assert same_name(first, second) == same_name(second, first) == is_same
