"""Whole sheets: their checks, their text, `fermi calc`, and runs that were changed by hand."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scripted import ScriptedModel

from fermi_mcts import InputError, Quantity, calc, load, uncertainty, worksheet
from fermi_mcts._api.remarks import remarks
from fermi_mcts._api.summary import headline
from fermi_mcts._api.working import arithmetic
from fermi_mcts._sheet import Case, Citation, Line, Sheet, read_sheet, write_sheet

FLEET = """\
# What does our fleet's fuel cost?
want: EUR/year
vans = 40 van
distance per van = 150 km/van/day
share of days worked = 60% to 80%
fuel use = 11 L/100km
fuel = [vans] * [distance per van] * [share of days worked] * [fuel use]
answer = [fuel] * €1.70/L
"""
FLEET_COST = 40 * 150 * (0.6 * 0.8) ** 0.5 * 0.11 * 1.7 * 365.25


@pytest.fixture
def fleet(tmp_path):
    (path := tmp_path / "fleet.fermi").write_text(FLEET, "utf-8")
    return path


def test_a_sheet_has_subtotals_and_ends_in_its_headline():
    found = calc(FLEET)
    totals = [entry for entry in arithmetic(found) if entry.sign == "="]
    assert (found.value, found.unit) == (approx(FLEET_COST), "EUR/year")
    assert (totals[0].name, totals[0].amount) == ("fuel", "457 litres per day")
    assert headline(found) == f"About {totals[-1].name}"
    assert "Units check out." in remarks(found)


def test_the_flat_formula_gives_the_same_answer():
    found = calc(FLEET)
    values = {each.name: f"{each.value} {each.unit}" for each in found.factors}
    assert worksheet(found.formula, values, unit=found.unit).value == approx(found.value)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (
            "want: tuner\npeople = 3M people\nload = 2e4 person/tuner\nanswer = [people] * [load]",
            "This gives person²/tuner, and you asked for tuners.",
        ),
        ("want: L/day\nanswer = 600 pupils * 2 L/day", "L·student/day, and you asked for L/day"),
        ("answer = 5 kg CO2e + 2 kg", "mixes kg CO2e with kg"),
        ("answer = 5 vans + 3 trucks", "mixes vans with trucks"),
        ("spare = 3\nanswer = 2", "does not use 'spare'"),
    ],
)
def test_a_thing_that_does_not_cancel_is_a_warning(text, warning):
    found = calc(text)
    assert any(warning in each for each in found.warnings)
    assert "Units check out." not in remarks(found) or "spare" in text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("want: tuner\nanswer = 2.7M residents / 20k people per tuner", 135),
        ("want: USD\nanswer = 30 million tokens * $4/1M tokens", 120),
        ("want: GBP\nanswer = 120 guests * £85 a head", 10_200),
        ("want: kg\nanswer = 3,000 kWh * 350 gCO2e/kWh", 1050),
        ("want: USD\nanswer = €100 * 1.1 USD/EUR", 110),
        ("want: kJ\ntemperature rise = 35 °C\nanswer = 1 kg * 4 kJ/kg/K * [temperature rise]", 140),
        ("want: °C\nanswer = (68 °F + 30 °C) / 2", 25),
        ("want: °C\nanswer = 20 °C + a rise of 9 °F", 25),
        ("answer = 1000 * (1 + 2% a month) ^ (1 year)", 1000 * 1.02**12),
        ("stomata per leaf = 9 stomata/leaf\nanswer = [stomata per leaf] * 2 leaves", 18),
        ("total = [Part] * 2\npart = 4\nanswer = [ TOTAL ]", 8),
    ],
)
def test_units_that_cancel_check_out(text, value):
    found = calc(text)
    assert (found.value, found.warnings) == (approx(value), ())
    assert "Units check out." in remarks(found)


def test_bare_counts_are_welcome_and_not_vouched_for():
    found = calc("want: USD\ntokens = 30 million\nanswer = [tokens] * $4/1M tokens")
    assert (found.value, found.warnings) == (approx(120), ())
    assert "Units check out." not in remarks(found)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = [b]\nb = [a] * 2\nanswer = [a]", "'a' → 'b' → 'a'|'b' → 'a' → 'b'"),
        ("vans = 4\nanswer = [van] * 2", "no line 'van'. Nearest: 'vans'"),
        ("a = 1\nA = 2", "Two lines"),
        ("want: kg\nanswer = 3 m", r"gives a length \(m\), but the answer is a mass \(kg\)"),
        ("want: EUR\nanswer = $3", "exchange rate, in EUR/USD"),
        ("answer = 3\nnonsense", "Line 2"),
        ("# only a question", "needs 1 to"),
        ("answer = 3 kg\ncase big: answer = 3 m", "Case 'big'"),
        ("".join(f"a{n} = 1\n" for n in range(5001)), "at most 5,000 lines"),
        ("answer = " + "(" * 500 + "1" + ")" * 500, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_refused_by_name(text, cause):
    with pytest.raises(InputError, match=cause):
        calc(text)


def test_a_skewed_sum_shows_its_median_too():
    tasks = "".join(f"t{n} = 1 to 30 days\n" for n in range(15))
    found = calc(tasks + "answer = " + " + ".join(f"[t{n}]" for n in range(15)), above="20 weeks")
    spread = found.distribution
    assert (found.value, spread.percentiles[50]) == (approx(82.16, rel=1e-3), approx(131, rel=0.01))
    assert (spread.mean, spread.chance_above) == (approx(140, rel=0.02), approx(0.42, abs=0.02))
    assert any("median is 131 days" in each for each in remarks(found))
    assert uncertainty(found, above=found.interval.high).distribution.chance_above == approx(
        0.05, abs=0.001
    )


def test_long_sums_and_chains_do_not_recurse():
    parts = "".join(f"p{n} = 1\n" for n in range(1500))
    assert calc(parts + "answer = " + " - ".join(f"[p{n}]" for n in range(1500))).value == -1498
    doubling = "s0 = 1\n" + "".join(f"s{n + 1} = [s{n}] + [s{n}]\n" for n in range(200))
    assert calc(doubling).value == approx(2.0**200)


def test_the_model_fills_in_an_unknown():
    model = ScriptedModel({"A:": ["0.11 L/km"]})
    found = calc(FLEET.replace("11 L/100km", "? L/100km"), model=model, facts=False)
    assert (found.value, found.sheet.line("fuel use").source) == (approx(FLEET_COST), "model")


def test_calc_sets_saves_and_exports(fermi, fleet, tmp_path):
    run, text = tmp_path / "run.json", tmp_path / "again.fermi"
    status, printed, _ = fermi("calc", fleet, "--set", "vans=80", "--json", "--save", run)
    assert (status, json.loads(printed)["value"]) == (0, approx(2 * FLEET_COST))
    assert fermi("export", run, text)[0] == 0
    assert json.loads(fermi("calc", text, "--json")[1]) == json.loads(printed)
    assert fermi("calc", fleet, "--save", fleet)[0] == 2
    assert fleet.read_text("utf-8") == FLEET


def test_a_search_exports_to_the_same_answer(tuners):
    assert calc(write_sheet(tuners.sheet)).value == tuners.value


def as_format_2(run):
    run["format"] = 2
    return run


@pytest.mark.parametrize(
    ("change", "times"),
    [
        (lambda run: as_format_2(run)["factors"][0].update(value=400, low=400, high=400), 10),
        (lambda run: run["sheet"]["lines"][0].update(text="400 van"), 10),
        (lambda run: run.update(format=2, formula=f"10 * {run['formula']}"), 10),
        (lambda run: as_format_2(run)["sheet"]["lines"][0].update(text="400 van"), 10),
        (lambda run: run.update(value=7), 1),
        (lambda run: run.update(format=1, sheet=None, value=7), 1),
    ],
)
def test_a_run_changed_by_hand_is_recomputed(tmp_path, change, times):
    run = calc(FLEET).model_dump(mode="json")
    change(run)
    (path := tmp_path / "run.json").write_text(json.dumps(run))
    found = load(path)
    assert found.value == approx(times * FLEET_COST)
    assert "recomputed" in found.warnings[0]


def test_a_range_that_was_edited_among_the_factors_of_format_2_is_kept(tmp_path):
    run = as_format_2(calc("vans = 40 van\nanswer = [vans] * 2").model_dump(mode="json"))
    run["factors"][0].update(low=20, high=80)
    (path := tmp_path / "run.json").write_text(json.dumps(run))
    found = load(path).interval
    assert (found.low, found.high) == approx((40, 160), rel=0.01)


def test_formula_and_factors_are_not_read(tmp_path):
    run = calc(FLEET).model_dump(mode="json") | {"formula": "[nobody]", "factors": 7}
    (path := tmp_path / "run.json").write_text(json.dumps(run))
    assert load(path) == calc(FLEET)


WORDS = st.lists(
    st.sampled_from(["a", "van", "#", "=", '"', "from", "user", "燃料", "\\", ","]), max_size=4
).map(" ".join)
LINES = st.builds(
    Line,
    name=WORDS.filter(bool),
    text=st.sampled_from(["40 van", "? L/100km", "[a #] * 2", '3 "zorb"', "2 to 8"]),
    unit=st.sampled_from([None, "kg"]),
    source=st.sampled_from(["user", "model", "document"]),
    supplied=st.booleans(),
    confidence=st.none() | st.floats(0, 1),
    citation=st.none() | st.builds(Citation, document=WORDS, quote=WORDS),
    note=WORDS,
    heading=WORDS,
)
CASE = st.just(Case(name="low", values=(("a =", "3"),)))
SHEETS = st.builds(
    Sheet,
    question=WORDS,
    want=st.sampled_from([None, "EUR/year"]),
    above=st.sampled_from([None, "3k"]),
    lines=st.lists(LINES, min_size=1, max_size=3).map(tuple),
    cases=st.lists(CASE, max_size=1).map(tuple),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(SHEETS)
def test_a_sheet_survives_being_written_and_read(sheet):
    assert read_sheet(write_sheet(sheet)) == sheet


def typed(value, unit, units):
    return st.sampled_from(units).map(
        lambda each: f"{Quantity(value, unit).to(each).value!r} {each}"
    )


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    typed(150, "L/day", ["L/day", "gallon/week", "m^3/year", "mL/s", "hL/month"]),
    typed(50, "degC", ["degC", "degF", "K"]),
    typed(15, "degC", ["degC", "degF"]),
    typed(0.9, "", ["", "%", "permille"]),
    typed(0.3, "USD/kWh", ["USD/MWh", "cent/kWh", "USD/MJ", "USD/therm"]),
    st.sampled_from(["{} to {} hour", "{}00 to {}00 minute * 0.6", "uniform({}, {}) hour"]),
)
def test_the_answer_does_not_depend_on_the_units_typed(flow, hot, cold, share, price, span):
    sheet = f"""
        want: USD
        flow = {flow}
        heat = [flow] * 1 kg/L * 4.2 kJ/kg/K * ({hot} - {cold}) / {share}
        answer = [heat] * {price} * ({span.format(2, 8)})
    """
    hours = 5 if "uniform" in span else 4
    assert calc(sheet).value == approx(150 * 4.2 * 35 / 0.9 / 3600 * 0.3 * hours / 24)


def test_calc_prints_in_an_ascii_locale(fleet):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    command = [sys.executable, "-m", "fermi_mcts", "calc", fleet]
    run = subprocess.run(command, env=os.environ | plain, capture_output=True)
    assert (run.returncode, run.stderr, run.stdout[:6]) == (0, b"", b"About ")
