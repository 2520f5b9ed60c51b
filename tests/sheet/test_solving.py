"""Solving a sheet for one of its inputs."""

import json
import random
import re

import pytest

from fermi_mcts import InputError, calc, edit, load, uncertainty

SHOP = (
    "customers = 100 customer; price = €25/customer/month; cost = €10/customer/month; "
    "fixed = €30,000/month; profit = [customers] * ([price] - [cost]) - [fixed]"
)
LOAN = "each year: 1 to 2; rate = 8%; answer = sum(€60.5 * [year] / (1 + [rate]) ^ [year]) - €155"
DEMAND = "x = €10; answer = [x] * (100 - 2 * [x] / €1)"


def solve(text, name, target, **settings):
    return calc(text.replace("; ", "\n"), solve=name, target=target, guess=False, **settings)


@pytest.mark.parametrize(
    ("text", "name", "target", "value", "unit"),
    [
        (SHOP, "Customers", 0, 2000, ""),
        (SHOP.replace("100 customer", "? customer"), "customers", 0, 2000, ""),
        (SHOP, "price", "€12,000/year", 320, "EUR/month"),
        (LOAN, "rate", 0, 10, "percent"),
        (DEMAND, "x", 1250, 25, "EUR"),
        ("x = 1 m; answer = [x] ^ 2", "x", 4, 2, "m"),
        ("x = 2; answer = 3 * [x] + 5", "x", 5, 0, ""),
        ("x = 2; answer = sqrt([x])", "x", 0, 0, ""),
        ("t = 20 °C; answer = ([t] - 5 °C) * 100 W/K", "t", "-1 kW", -5, "degC"),
        ("each s: a, b; x[a] = 1 kg; x[b] = 500 g; answer = sum([x])", "x[b]", 3, 2000, "g"),
    ],
)
def test_the_result_is_the_input_in_its_own_unit(text, name, target, value, unit):
    found = solve(text, name, target)
    assert (found.value, found.unit) == (pytest.approx(value), unit)
    assert found.interval.low == found.interval.high


@pytest.mark.parametrize(
    ("text", "name", "target", "said"),
    [
        (SHOP, "customers", -45_000, "No value of 'customers' gives -€45,000 per month"),
        (SHOP, "profit", 0, "'profit' is no input"),
        (SHOP, "custmers", 0, "Nearest: 'customers'"),
        (SHOP, "customers", None, "needs both"),
        (SHOP, None, 0, "needs both"),
        (SHOP, "customers", "3 kg", "'3 kg' is a mass"),
        (SHOP, "customers", "1 to 2", "one number"),
        (DEMAND, "x", 1251, "no nearer than €1,250"),
        (DEMAND, "x", 1200, "More than one value of 'x' gives €1,200: €20; €30"),
        ("x = 1; answer = ([x] - 5) ^ 2", "x", 0.0001, "4.99; 5.01"),
        ("x = 1; answer = 1 / ([x] - 3.3)", "x", 0, "only comes ever nearer"),
        ("x = 1; answer = ceil([x])", "x", 3.5, "jumps past it at 3"),
        ("x = 1; answer = ceil([x] / 1000)", "x", 3000, "A whole stretch"),
        ("x = 1; answer = [x] * 0", "x", 3, "does not change"),
        ("x = 1; y = 2; answer = [y] * 2", "x", 3, "does not use 'x'"),
        ("share = 10%; answer = [share] * 1000", "share", 1400, "It would take 140%"),
        ("each s: a, b; x[a] = 1; x[b] = 2; answer = sum([x])", "x", 3, "one member"),
    ],
)
def test_no_solution_and_several_are_said(text, name, target, said):
    with pytest.raises(InputError, match=re.escape(said)):
        solve(text, name, target)


def test_a_range_on_the_input_picks_one_of_several_solutions():
    found = solve(DEMAND.replace("€10", "€25 to €40"), "x", 1200)
    assert found.value == pytest.approx(30)
    assert "also met at €20" in found.warnings[0]


def test_the_range_and_the_shares_come_from_the_other_lines():
    text = SHOP.replace("€25", "€20 to €30").replace("100 c", "50 to 200 c")
    found = solve(text, "customers", 0, above=3000)
    assert (found.interval.low, found.interval.high) == pytest.approx((1500, 3000), rel=1e-3)
    assert found.distribution.chance_above == pytest.approx(0.05, abs=1e-3)
    [price] = uncertainty(found).influences
    assert (price.name, price.low, price.high) == (
        "price",
        pytest.approx(3000),
        pytest.approx(1500),
    )


def test_draws_without_a_solution_lower_the_level():
    found = solve(SHOP.replace("€25/", "normal(15, 5) EUR/"), "customers", 0)
    assert "In 16% of draws, no value" in found.warnings[0]
    assert found.interval.level == 0.76


def test_a_solved_run_is_saved_edited_and_exported(fermi, tmp_path):
    sheet, run, copy = (tmp_path / name for name in ("a.fermi", "a.json", "b.fermi"))
    sheet.write_text(SHOP.replace("; ", "\n") + "\ncase dear: fixed = +50%", "utf-8")
    status, out, _ = fermi("calc", sheet, "--solve", "customers", "--target", 0, "--save", run)
    assert (status, out.split("   ")[0]) == (0, "Solved for customers: about 2,000 customers")
    assert "dear: 3,000 customers" in out
    assert edit(load(run), {"price": 40}).value == pytest.approx(1000)
    unsolved = edit(load(run), {"customers": 3000})
    assert (unsolved.value, unsolved.unit) == (pytest.approx(15_000), "EUR/month")
    assert fermi("export", run, copy)[0] == 0
    assert json.loads(fermi("calc", copy, "--json")[1])["value"] == pytest.approx(2000)
    assert fermi("calc", sheet, "--solve", "customers", "--target", "-1e6")[0] == 2


@pytest.mark.parametrize("seed", range(40))
def test_solving_undoes_computing(seed):
    """Each formula is monotonic in `x` and in `k`, so the ends of one range give the other's."""
    chance = random.Random(seed)
    x, k = (float(f"{10 ** chance.uniform(-2, 5):.4g}") for _ in "xk")
    formula = "[x] / 1 kg * [k]"
    for _ in range(chance.randint(0, 3)):
        forms = ["({}) * 7.5", "3 / ({})", "sqrt({})", "({}) ^ 1.5", "log(1 + {})"]
        formula = chance.choice(forms).format(formula)

    def sheet(x, k):
        return f"x = {x} kg\nk = {k}\nanswer = {formula}"

    target = calc(sheet(x, k)).value
    start = x * 10 ** chance.uniform(-3, 3)
    found = solve(sheet(start, f"{k / 4} to {k * 4}"), "x", target)
    ends = (found.interval.low, found.value, found.interval.high)
    assert ends == pytest.approx((x / 4, x, x * 4), rel=1e-3)
