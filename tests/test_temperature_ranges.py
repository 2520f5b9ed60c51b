"""A temperature is a point on a scale, so its range is not that of an amount."""

import pytest
from pytest import approx
from scripted import SHEETS, ScriptedModel, written_sheet
from test_allowance import ask

from fermi_mcts import calc, refine
from fermi_mcts._sheet.allowance import allowance_of
from fermi_mcts._units import Quantity

UNITS = ("K", "degC", "degF")
COFFEE = "How hot is a cup of coffee?"
COOLED = ("pot = ? K", "drop in the cup = ? K", "answer = [pot] - [drop in the cup]")


def ends(found, unit):
    interval = found.interval
    return [Quantity(end, found.unit).to(unit).value for end in (interval.low, interval.high)]


def assert_uncalibrated(found):
    assert found.interval.kind == "spread" and not allowance_of(found.sheet)
    assert found.interval.low < found.value < found.interval.high
    assert not any("fermi calibrate" in each for each in found.warnings)


@pytest.mark.parametrize(
    ("samples", "unit", "low", "high"),
    [
        (["70 °C"], "degC", 49, 93),
        (["60 °C", "70 °C", "185 °F"], "degC", 24, 100),
        (["-18 °C"], "degC", -33, -2),
        (["-196 °C"], "degC", -213, -174),
        (["5800 K"], "K", 3420, 9830),
        (["15 million K"], "K", 2.4e6, 9.3e7),
    ],
)
def test_a_recalled_temperature_has_one_sensible_range_in_every_unit(samples, unit, low, high):
    for asked in UNITS:
        found = ask("How hot is it?", {"A:": samples}, unit=asked)
        assert_uncalibrated(found)
        assert ends(found, unit) == approx([low, high], rel=0.02, abs=2)


def test_a_worked_out_temperature_ranges_over_its_lines_and_the_other_paths():
    for unit in UNITS:
        script = {SHEETS: [written_sheet(unit, *COOLED)], "A:": ["130 °C", "150 °C", "170 °C"]}
        script |= {"pot:": ["90 °C"], "drop in the cup:": ["10 °C"]}
        found = ask(COFFEE, script, unit=unit)
        assert_uncalibrated(found)
        low, high = ends(found, "degC")
        assert 0 < low <= 80 and 130 <= high < 250


def test_a_rise_ranges_alike_in_kelvin_and_in_celsius():
    lines = ("heat = ? J", "heat capacity = ? J/K", "answer = [heat] / [heat capacity]")
    script = {"heat:": ["8000 J"], "heat capacity:": ["4000 J/K"]}
    kelvin, celsius = (
        ask("How much does it warm?", script | {SHEETS: [written_sheet(unit, *lines)]}, unit=unit)
        for unit in UNITS[:2]
    )
    assert kelvin.value == celsius.value == 2
    assert ends(celsius, "degC") == approx(ends(kelvin, "K"))
    assert 0.2 < celsius.interval.low < 1 and 4 < celsius.interval.high < 20


def test_unconfirmed_arithmetic_on_temperatures_is_doubted_by_degrees():
    lines = ("start = 20 degC", "rise = 15 degC", "answer = [start] + [rise]")
    sheet = written_sheet("degC", *lines).replace("parts", "given")
    found = ask("It is 20 °C, and warms by 15 °C. How hot is it, in °C?", {SHEETS: [sheet]})
    assert (found.value, found.interval.kind) == (35, "unconfirmed")
    assert ends(found, "degC") == approx([21, 50], abs=1)


def test_splitting_a_recalled_temperature_keeps_its_range():
    recalled = ask(COFFEE, {"A:": ["70 °C"]}, unit="degC")
    script = {SHEETS: [written_sheet("degC", *COOLED)], "pot:": ["80 °C"], "cup:": ["10 °C"]}
    model = ScriptedModel(script)
    split = refine(recalled, "recalled figure", model=model, facts=False, adapter=False)
    assert split.basis == "formula"
    assert ends(split, "degC") == approx(ends(recalled, "degC"), abs=15)


def test_the_almanac_s_room_is_neither_frozen_nor_boiling():
    found = calc("room temperature = ? °C", guess=False)
    assert ends(found, "degC") == approx([9, 31], abs=1)


@pytest.mark.parametrize(("sample", "celsius"), [("0.5 °C", 0.5), ("37 °C", 37), ("212 °F", 100)])
def test_a_recalled_temperature_keeps_its_degrees(sample, celsius):
    assert ask("How hot is it?", {"A:": [sample]}, unit="degC").value == approx(celsius, abs=0.01)
