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
        ("population of Chicago", "", 2.5e6, 2.8e6, "GeoNames"),
        ("population of the urban area of Chicago", "", 8e6, 1e7, "CIA World Factbook"),
        ("population of Lesotho", "", 2e6, 2.5e6, "World Bank, 2025"),
        ("area of Malawi", "km^2", 1.1e5, 1.2e5, "CIA World Factbook"),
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
    ("name", "question", "meant"),
    [
        ("population of Victoria", "", "population of Victoria"),
        ("population of Kent", "", "population of Kent"),
        ("population of Kent", "Buses in Kent, Washington?", "population of Kent, Washington"),
        ("population of Valencia", "", "population of Valencia, Spain"),
        ("population of London", "Canada's tourists in London?", "population of London, United K"),
        ("population of London", "Taxis in London, Ontario?", "population of London, Canada"),
        ("population of Georgia", "Farms in the state of Georgia?", "population of Georgia, U"),
    ],
)
def test_a_place_is_the_one_that_is_meant_or_else_the_best_known(name, question, meant):
    found = Knowledge(question).find(name, "")
    assert found.name.startswith(meant)
    assert ("," in found.name) == ("," in meant)


@pytest.mark.parametrize(
    ("question", "when"),
    [
        ("What was 100 EUR in dollars in 2008?", "mean of 2008"),
        ("What is 100 EUR in dollars?", "-"),
        ("We opened in 2008. What is our rent in dollars today?", "-"),
        ("What was 100 EUR in dollars 10 years ago?", None),
        ("What was 100 EUR in dollars in 1985?", None),
    ],
)
def test_a_rate_is_for_the_time_that_is_asked_or_is_not_given(question, when):
    found = Knowledge(question).find("USD per EUR", "USD/EUR")
    assert when in found.citation.document if when else found is None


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
