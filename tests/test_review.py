"""An input that is far from a known figure is pointed out, and a plausible one is not."""

import pytest

from fermi_mcts._api.review import reviewed
from fermi_mcts._export import render


def warnings(sheet, **settings):
    return reviewed(sheet, settings).warnings


@pytest.mark.parametrize(
    ("sheet", "said"),
    [
        ("population of Germany = 8.4 million", "9.9 times below"),
        ("German population = 840 million person", "10 times above"),
        ("population of Germany = 30 to 40 million", "World Bank"),
        ("# How many dentists are in Germany?\npopulation = 8.4 million", "population of Germany"),
        ("each c: Peru,\npopulation[Peru] = 3 million\nanswer = sum([population])", "of Peru"),
        ("speed of light = 300,000 m/s", "1,000 times below"),
        ("area of France = 550,000 hectare", "million hectares"),
        ("mass of a car = 150 kg", "(almanac)"),
        ("population of Peru = 3 million  # from reference", "below"),
    ],
)
def test_a_slip_is_pointed_out(sheet, said):
    [warning] = warnings(sheet)
    assert said in warning


@pytest.mark.parametrize(
    "sheet",
    [
        "population of Germany = 80 million",
        "population of Germany = 8 to 90 million",
        "population of Germany in 1850 = 33 million",
        "population of Germany = 84 million\ncase tiny: population of Germany = 8 million",
        "population of Germany = 0",
        "# How much carpet does a flat in France need?\nfloor area = 60 m^2",
        "mass of a car = 2.8 tonne",
    ],
)
def test_a_plausible_input_is_not(sheet):
    assert warnings(sheet) == ()


def test_a_server_without_facts_compares_nothing():
    assert warnings("population of Germany = 8.4 million", facts=False) == ()


@pytest.mark.parametrize("suffix", [".md", ".html", ".squiggle"])
def test_an_export_says_so_once_before_its_figure(suffix):
    text = render(reviewed("population of Germany = 8.4 million", {}), suffix).decode()
    assert text.count("times below") == 1 and text.index("times below") < text.index("About")
