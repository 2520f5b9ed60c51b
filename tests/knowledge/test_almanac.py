"""Every line of the almanac means what it says."""

import re

import pytest

from fermi_mcts._facts import find_fact
from fermi_mcts._facts.entries import load_almanac
from fermi_mcts._language.names import read_wording

UNITS_BY_OPENING = {
    "population of|households in|share of|efficiency of": [""],
    "mass of": ["kg", "kg/L"],
    "volume of": ["L"],
    "area of|surface area of": ["m^2"],
    "height of|width of|depth of|thickness of|diameter of|radius of|distance (from|to)": ["m"],
    "length of": ["m", "s"],
    "duration of|lifetime of|age of": ["s"],
    "speed of": ["m/s", "bit/s"],
    "density of": ["kg/m^3"],
    "power of|rated power of": ["W"],
    "energy (in|of)": ["J"],
    "energy density of": ["J/kg", "J/L"],
    "specific heat of": ["J/kg/K"],
    "flow of": ["L/s"],
    "price of (a|an)": ["USD"],
    "GDP|salary of": ["USD/year"],
    "size of|storage of": ["byte"],
    "bitrate of": ["bit/s"],
}


@pytest.mark.parametrize(("opening", "units"), UNITS_BY_OPENING.items())
def test_values_are_of_the_kind_that_their_names_say(opening: str, units: list[str]) -> None:
    facts = [
        entry.figure() for entry in load_almanac() if re.match(f"({opening}) ", entry.names[0])
    ]
    assert facts
    assert [fact for fact in facts if not any(map(fact.quantity.fits, units))] == []


def test_a_name_and_its_value_agree_on_the_period() -> None:
    for entry in load_almanac():
        for wording in map(read_wording, entry.names):
            if wording.basis in ("second", "minute", "hour", "day", "week", "month", "year"):
                assert entry.period == wording.basis, entry


def test_shares_lie_between_zero_and_one() -> None:
    shares = [entry.figure() for entry in load_almanac() if entry.names[0].startswith("share of")]
    assert all(0 < share.quantity.si < 1 for share in shares)


def test_every_name_finds_its_own_entry_so_none_collide() -> None:
    for entry in load_almanac():
        for name in entry.names:
            fact = find_fact(name, entry.quantity.unit)
            assert fact is not None, name
            assert fact.source == "reference" or fact.quantity == entry.quantity, name
