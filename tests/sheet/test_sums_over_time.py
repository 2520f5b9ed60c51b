"""Sums over years and months: their units, their refusals, and the tables that show them."""

import re

import pytest

from fermi_mcts import InputError, calc
from fermi_mcts._api.tables import tables

YEARS = "each year: 2026 to 2028; "
PLANT = YEARS + "load = 100 kW; tariff = €0.18/kWh; "
BILL = PLANT + "cost = [load] * 6000 h/year * [tariff] * 1.1 ^ ([year] - 2026); "
BUILT = YEARS + "built = 5 MW; built[2028] = 7 MW; "
SPEEDS = YEARS + "v = 10 km/h; v[2028] = 40 km/h; "


def run(text):
    return calc(text.replace("; ", "\n"), guess=False)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        (BILL + "answer = sum([cost])", 108_000 * 3.31, "EUR"),
        (PLANT + "cost = [load] * 6000 h/year * [tariff]; y = sum([cost], year)", 324_000, "EUR"),
        (PLANT + "want: MWh; answer = sum([load] * [tariff] / [tariff], year)", 2629.8, "MWh"),
        (PLANT + "answer = sum([load] * [tariff], year)", 18 * 3 * 8766, "EUR"),
        (BUILT + "want: MW; answer = sum([built])", 17, "MW"),
        (BUILT + "want: MWh; answer = sum([built])", 17 * 8766, "MWh"),
        (BUILT + "want: EUR; answer = sum([built]) * €1/W", 17e6, "EUR"),
        (BUILT + "want: EUR/MWh; answer = €17M / sum([built])", 1e6 / 8766, "EUR/MWh"),
        (BUILT + "want: %; answer = sum([built] - 5 MW) / sum([built])", 200 / 17, "percent"),
        (BUILT + "want: MWh; answer = sum([built]) * 1 year", 17 * 8766, "MWh"),
        (BUILT + "made = [built] -> kWh/year; answer = sum([made])", 17e3 * 8766, "kWh"),
        (SPEEDS + "want: km/h; answer = sum([v]) / 3", 20, "km/hour"),
        (YEARS + "answer = sum(100 km/year, year)", 300, "km"),
        (YEARS + "paid = €70/week * 1 day * ([year] - 2025); answer = sum([paid])", 60, "EUR"),
        (YEARS + "answer = sum(€70/week * 1 day * ([year] - 2025))", 60, "EUR"),
        (
            YEARS + "want: person*hour; n = 2 person; n[2028] = 5 person; "
            "work = [n] * 1000 h/year; answer = sum([work])",
            9000,
            "hour",
        ),
        ("each year: 2025, 2030; answer = sum(€100, year)", 200, "EUR"),
        ("each year: 2025, 2030; answer = mean(€100/year, year)", 100, "EUR/year"),
        ("each year: 2027, 2026; answer = sum(€100/year, year)", 200, "EUR"),
        ("each month: Nov, Dec, Jan; answer = sum(€100/month, month)", 300, "EUR"),
        ("each decade: 2020, 2030; answer = sum(€100/year, decade)", 2000, "EUR"),
        ("each half: H1, H2; " + YEARS + "answer = sum(€5, year, half)", 30, "EUR"),
        ("each half year: H1, H2; answer = sum(€5/year, half year)", 10, "EUR/year"),
    ],
)
def test_a_rate_is_known_by_what_it_measures(text, value, unit):
    found = run(text)
    assert (found.value, found.unit) == (pytest.approx(value), unit)


@pytest.mark.parametrize(
    "text",
    [BUILT + "y = sum([built])", SPEEDS + "y = sum([v])", YEARS + "y = sum(2 Gbit/s, year)"],
)
def test_a_power_or_a_speed_over_years_is_refused_where_nothing_settles_it(text):
    with pytest.raises(InputError, match=r"two readings.* \* 1 year`.*`want:`"):
        run(text)


@pytest.mark.parametrize(
    "index",
    ["year: 2025, 2030, 2035", "year: FY26, FY28", "month: Jan, Apr", "quarter: Q1, Q3"],
)
def test_a_rate_is_not_summed_across_a_gap(index):
    with pytest.raises(InputError, match="the time that this sum covers is unclear"):
        run(f"each {index}; answer = sum(€100/year, {index.partition(':')[0]})")


@pytest.mark.parametrize(
    ("text", "old", "new", "value"),
    [
        (
            BILL + "want: EUR/year; answer = sum([cost])",
            "answer = sum([cost])",
            "answer = sum([cost]) / 3 year",
            36_000 * 3.31,
        ),
        (
            "want: EUR/week; each day: Fri, Sat; t = €80/day; t[Sat] = €200/day; y = sum([t])",
            "y = sum([t])",
            "y = sum([t]) / 1 week",
            280,
        ),
        (
            "want: EUR/year; each season: Wet, Dry; y = sum(€2/month * 6 month, season) + €1",
            "y = sum(€2/month * 6 month, season) + €1",
            "y = (sum(€2/month * 6 month, season) + €1) / 1 year",
            25,
        ),
        (
            "want: EUR; each period: 1 to 3; y = sum(€10/year, period)",
            "y = sum(€10/year, period)",
            "y = sum(€10/year, period) * 1 year",
            30,
        ),
        (
            "each year: 2025, 2030; rent = €100/year; y = sum([rent], year)",
            "sum([rent], year)",
            "sum([rent] * 1 year, year)",
            200,
        ),
        (
            YEARS + "capex = €0; capex[2026] = €300; opex = €20/year; y = sum([capex] + [opex])",
            "[capex]",
            "[capex] / 1 year",
            360,
        ),
        (
            YEARS + "hires = 4 person/year; y = max(20 person + [hires] * ([year] - 2026))",
            "[hires] * ([year] - 2026)",
            "[hires] * ([year] - 2026) * 1 year",
            28,
        ),
        (
            YEARS + "cash = €10/year; last = [cash] / 10%; y = sum([cash], year) + [last]",
            "[last]",
            "[last] * 1 year",
            130,
        ),
        (
            "each year: 2026 to 2027; n[2026] = 10; n = [n[year - 1]] * 2; y = [n[2027]]",
            "n = [n[year - 1]] * 2",
            "n[2027] = [n[2026]] * 2",
            20,
        ),
        (
            "want: EUR; each land: UK, IE; EUR per GBP = 2 EUR/GBP; "
            "r[UK] = £2; r[IE] = €3; y = sum([r])",
            "r[UK] = £2",
            "r[UK] = £2 * [EUR per GBP]",
            7,
        ),
    ],
)
def test_a_refusal_says_what_to_type_and_that_computes(text, old, new, value):
    with pytest.raises(InputError, match=re.escape(f"`{new}`")) as refusal:
        run(text)
    assert "[*]" not in str(refusal.value)
    assert run(text.replace(old, new)).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "title", "first"),
    [
        (BILL + "answer = sum([cost])", "cost (EUR/year)", "108,000"),
        (
            "each band: Peak, Night; p = $0.3/kWh; p[Night] = $0.1/kWh; "
            "cost = 4 h/day * 100 kW * [p]; answer = sum([cost])",
            "cost (USD/day)",
            "120",
        ),
        (
            "each month: 1 to 2; bill = $2/server/hour * 1 server * [month]; y = sum([bill])",
            "bill (USD/month)",
            "1,461",
        ),
        (
            YEARS + "want: m3/year; use = 4000 L/day * ([year] - 2025); y = max([use])",
            "use (m³/year)",
            "1,461",
        ),
        (
            YEARS + "wage = €20/hour * 1.1 ^ ([year] - 2026); y = sum([wage] * 1000 hour/year)",
            "wage (EUR/hour)",
            "20.00",
        ),
    ],
)
def test_what_the_answer_adds_up_is_shown_in_its_unit(text, title, first):
    table = tables(run(text))[-1]
    assert (table.title, table.rows[0][1]) == (title, first)


def test_a_table_has_no_total_across_a_gap():
    [table] = tables(run("each year: 2025, 2030; r = €1/year * [year]; answer = max([r])"))
    assert not table.has_totals


@pytest.mark.parametrize(
    ("formula", "cells"),
    [
        ("£1M/year * 1.0301 ^ ([year] - 2025)", ["1,030,100.00", "1,061,106.01", "1,093,045.30"]),
        ("2680 kg/year * 0.96 ^ ([year] - 2026)", ["2,680.0", "2,572.8", "2,469.9"]),
        ("200 customer * 1.06 ^ ([year] - 2026)", ["200.00", "212.00", "224.72"]),
    ],
)
def test_a_column_has_the_same_true_decimals_throughout(formula, cells):
    [table] = tables(run(YEARS + f"x = {formula}; answer = max([x])"))
    assert [row[1] for row in table.rows[:3]] == cells
