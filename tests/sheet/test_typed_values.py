"""Values as people type them: each is read right, or refused with its cause."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from fermi_mcts import InputError, Quantity, worksheet
from fermi_mcts._api.summary import headline
from fermi_mcts._units import format_formula, parse_value, physical, read_unit
from fermi_mcts._units.vocabulary import FREQUENCIES, SHORTHAND

CASES = Path(__file__).parents[3] / "shared/data/typed_cases.jsonl"

READ = [
    ("$4/1M tokens", 4e-6, "USD"),
    ("$4/M tokens", 4e-6, "USD"),
    ("€2/100 g", 20, "EUR/kg"),
    ("100k RPS", 1e5, "1/s"),
    ("20k/day", 2e4, "1/day"),
    ("300 TFLOP/s", 3e14, "1/s"),
    ("5 ppb", 5e-9, ""),
    ("1800 rpm", 30, "Hz"),
    ("160 kWh/m²/year", 160, "kWh/m^2/year"),
    ("0.3 W/m²·K", 0.3, "W/m^2/K"),
    ("40 hectolitres", 4000, "L"),
    ("2 solar masses", 3.97682e30, "kg"),
    ("150 kg N/ha", 150, "kg/hectare"),
    ("500 mg tid", 1500, "mg/day"),
    ("10 mg/kg q8h", 3e-5, "1/day"),
    ("£1,200 pcm", 1200, "GBP/month"),
    ("28p/kWh", 0.28, "GBP/kWh"),
    ("25 bps", 0.0025, ""),
    ("9600 bps", 9600, "bit/s"),
    ("512 B", 512, "byte"),
    ("8.1 B people", 8.1e9, ""),
    ("40m users", 4e7, ""),
    ("40 m of cable", 40, "m"),
    ("5m €", 5e6, "EUR"),
    ("$20 CAD", 20, "CAD"),
    ("€2,5 Mio.", 2.5e6, "EUR"),
    ("about two and a half million people", 2.5e6, ""),
    ("5 ft 10 in", 70, "inch"),
    ("1/2 hour", 30, "minute"),
    ("$50 / 2 hours", 25, "USD/hour"),
    ("1 in 5", 0.2, ""),
    ("4x a day", 4, "1/day"),
    ("2 million monthly active users", 2e6, ""),
    ("6 x 10^24 kg", 6e24, "kg"),
    ("2-8 million", 4e6, ""),
    ("$20 to 45 a month", 30, "USD/month"),
    ("500 g to 2 kg", 1, "kg"),
    ("between 10 and 1000 kg", 100, "kg"),
    ("-2% to 6%", 0.02, ""),
    ("10 to 20 °C", 15, "degC"),
    ("2 to 4 to 9 days", 4, "day"),
    ("50 ± 10%", 50, ""),
    ("5 ± 1 million", 5e6, ""),
    ("2400 + 15%", 2760, ""),
    ("€80 - 25%", 60, "EUR"),
    ("4% + 3%", 0.07, ""),
    ("1 - 20%", 0.8, ""),
    ("2035 - 2020", 15, ""),
    ("beta(9,3)", 0.7642, ""),
    ("triangular(100,200,300) kg", 200, "kg"),
    ("pert(2, 4, 6) days", 4, "day"),
    ("normal(1,500, 20)", 1500, ""),
    ("lognormal(0, 1) million", 1e6, ""),
    ("uniform(0, 800)", 400, ""),
    ("10 to 1000, at most 50", 50, ""),
    ("clamp(7, 1, 5)", 5, ""),
    ("max(0, $3 - $5)", 0, "USD"),
    ("ceil(0.1 * 3 * 10)", 3, ""),
    ('12 "zorbs" a day', 12, "1/day"),
    ("1億2000万人", 1.2e8, ""),
    ("1日あたり2リットル", 2, "L/day"),
    ("時速60キロ", 60, "km/hour"),
    ("3割", 0.3, ""),
]


@pytest.mark.parametrize(("text", "value", "unit"), READ)
def test_a_value_is_read(text, value, unit):
    found = worksheet("[a]", {"a": text})
    assert Quantity(found.value, found.unit).to(unit).value == approx(value, rel=1e-4)


@pytest.mark.parametrize("text", [text for text, _, _ in READ])
def test_a_value_survives_being_written(text):
    assert parse_value(format_formula(parse_value(text))) == parse_value(text)


@pytest.mark.parametrize("spelling", [*SHORTHAND, *FREQUENCIES])
def test_each_trades_shorthand_is_read_and_written(spelling):
    value = parse_value(f"2000 {spelling}")
    assert value.unit
    assert parse_value(format_formula(value)) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2.7 milion", "'milion'. Did you mean 'million'"),
        ("9 thousnd people", "'thousnd'. Did you mean 'thousand'"),
        ("40 XQZ", "'XQZ'"),
        ("3 kg per dya", "'dya'"),
        ("three nines", "'nines'"),
        ("2 gross", "'gross'"),
        ("5 m poles", "'million', or 'm of'"),
        ("42ppl", "'42 people' or '42 pence/L'"),
        ("COP 3.4", "pesos, or a coefficient"),
        ("(1,200)", "could be negative"),
        ("(10-20) * 3", "'to' for a range"),
        ("8-2", "'to' for a range"),
        ("1.5 + 10%", "points or a markup"),
        ("5 kg day", "two units side by side"),
        ("2 kg to 8 m", "from a mass to a length"),
        ("up to 5", "at 'up to 5'"),
        ("20 °C + 5 °C", "a rise of"),
        ("ceil(3.2 days)", "Divide it"),
        ("normal(5, -1)", "positive standard deviation"),
        ("2 ± 1e308 1/cmh", "too wide|too large"),
        ("$5 + €5", "exchange rate"),
    ],
)
def test_a_value_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        worksheet("[a]", {"a": text})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("$50 / 2 hours", "$25 per hour"),
        ("7 L/100km", "7 litres per 100 km"),
        ("60 fps", "60 frames per second"),
        ("$20/hour * 40 hours a week", "$800 per week"),
        ("3 kW * 5 hours a day", "15 kWh per day"),
        ("80 TB / 10 Gbps", "17.778 hours"),
        ("70 °F - 30 °F", "40 °F"),
        ("3 tCO2e a year", "3 tonnes CO2e per year"),
    ],
)
def test_the_headline_keeps_the_units_typed(text, shown):
    assert headline(worksheet("[a]", {"a": text})) == f"About {shown}"


def test_worksheet_still_returns_a_unit_that_suits_the_size():
    found = worksheet("[a]", {"a": "$50 / 2 hours"})
    assert (found.value, found.unit) == (approx(219_150), "USD/year")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from([text for text, _, _ in READ if '"' not in text]),
    st.sampled_from(["milion", "zqx", "KPX", "dayz", "bi-weekly", "fewer", "squareish"]),
    st.integers(0, 9),
)
def test_no_word_is_ignored(text, word, place):
    words = text.split(" ")
    words.insert(min(place, len(words)), word)
    with pytest.raises(InputError):
        parse_value(" ".join(words))


@pytest.mark.skipif(not CASES.exists(), reason="../shared/data/typed_cases.jsonl is absent")
def test_the_collected_cases():
    wrong = []
    for case in map(json.loads, CASES.read_text("utf-8").splitlines()):
        asked = {"unit": case["unit"], "question": case.get("question", "")}
        try:
            value = worksheet(case["formula"], case["values"], **asked).value
            is_right = value == approx(case["expect"], rel=case["tolerance"], abs=0)
        except InputError:
            is_right = case.get("or_refuse", False)
        wrong += [] if is_right else [case]
    assert not wrong


def test_values_from_five_trades_are_read_rightly_or_refused():
    file = Path(__file__).parents[2] / "benchmarks" / "questions" / "typed_values.jsonl"
    read = 0
    for case in map(json.loads, file.read_text("utf-8").splitlines()):
        with suppress(InputError):
            [found] = worksheet(f"[{case['name']}]", {case["name"]: case["text"]}).factors
            unit = physical(read_unit(case["unit"].replace("milliequivalent", "mEq"), "value"))
            ends = [Quantity(end, found.unit).si for end in (found.low, found.high)]
            key = [Quantity(case.get(end, case.get("value")), unit).si for end in ("low", "high")]
            assert (ends, Quantity(1, unit).fits(found.unit)) == (approx(key, rel=2e-3), True), case
            read += 1
    assert read >= 98
