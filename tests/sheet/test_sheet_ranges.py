"""Ranges against their closed forms, including the faults known from other estimation tools."""

import math

import numpy as np
import pytest
from pytest import approx

from fermi_mcts import InputError, calc, edit, uncertainty, worksheet
from fermi_mcts._sheet import compute, simulate


def ends(estimate):
    return estimate.interval.low, estimate.interval.high


def test_units_are_converted():
    assert worksheet("40 L/day * 2 years", {}, unit="m^3").value == approx(29.22)


@pytest.mark.parametrize("seed", [0, 1, -7, 10**30])
def test_a_long_tail_does_not_move_the_figure(seed):
    sheet = worksheet("[a] * [b] * [c]", dict.fromkeys("abc", "1 to 1000"), seed=seed)
    assert sheet.value == approx(1000**1.5)
    assert ends(sheet) == approx((80, 12.6e6), rel=0.15)


def test_the_headline_is_the_median():
    sheet = worksheet("3^[rounds]", {"rounds": "4 to 16"})
    assert sheet.value == approx(6561)
    assert ends(sheet) == approx((81, 3**16), rel=0.01)


@pytest.mark.parametrize("name", ["share", "spoilage"])
def test_a_share_is_never_drawn_above_one(name):
    sheet = worksheet(f"5000 * (1 - [{name}])", {name: "0.1% to 40%"})
    draws = simulate(compute(sheet.sheet), "", 0)
    assert np.all((draws >= 0) & (draws <= 5000))
    assert ends(sheet) == approx((3000, 4995), rel=0.001)


def test_a_range_from_zero_is_refused():
    with pytest.raises(InputError, match="positive low end"):
        worksheet("[visitors]", {"visitors": "0 to 800"})


@pytest.mark.parametrize("formula", ["[side] * [side]", "[Side] * [side]", "[side]^2"])
def test_one_name_is_one_variable(formula):
    sheet = worksheet(formula, {"side": "10 to 1000 m"}, unit="m^2")
    assert ends(sheet) == approx((100, 1e6), rel=0.01)
    assert len(sheet.factors) == 1


def test_a_seed_repeats():
    def run(seed):
        return worksheet("[a] / [b]", {"a": "1 to 9", "b": "2 to 5"}, seed=seed).interval

    assert run(3) == run(3) != run(4)


def test_exact_figures_have_no_range():
    sheet = worksheet("[a] * 3", {"a": 0.1})
    assert ends(sheet) == (sheet.value, sheet.value)
    assert uncertainty(sheet).look_up_first is None


def test_shares_of_a_product_are_those_of_the_log_variance():
    sheet = worksheet("[a] * [b] / [c]", {"a": "1 to 10", "b": 7, "c": "1 to 100"})
    found = uncertainty(sheet)
    assert [(each.name, each.share) for each in found.influences] == [
        ("c", approx(0.8)),
        ("a", approx(0.2)),
    ]
    assert found.look_up_first == "c"
    divisor = found.influences[0]
    assert (divisor.low, divisor.high) == approx((7 * math.sqrt(10), 0.07 * math.sqrt(10)))


def test_a_wide_but_small_term_of_a_sum_matters_little():
    sheet = worksheet("[big] + [small]", {"big": "900 to 1100", "small": "0.01 to 10"})
    assert uncertainty(sheet).look_up_first == "big"


def test_a_difference_may_cross_zero():
    sheet = worksheet("[in] - [out]", {"in": "50 to 200", "out": "90 to 110"})
    assert sheet.interval.low < 0 < sheet.interval.high
    assert uncertainty(sheet).look_up_first == "in"


def test_a_range_that_would_leave_out_many_draws_is_refused():
    with pytest.raises(InputError, match="no value in 5% of draws"):
        worksheet("sqrt([a] - 1)", {"a": "1 to 100"})


def test_the_propagated_range_is_that_of_the_sheet_alone(tuners):
    found = uncertainty(tuners)
    assert found.interval.kind == "propagated"
    assert found.interval == edit(tuners).interval
    assert uncertainty(tuners.model_copy(update={"formula": None, "sheet": None})) is None


def test_a_figure_to_pass_that_overflows_is_refused():
    with pytest.raises(InputError, match="too large"):
        calc("above: 1e308\nanswer = 120% * 1", unit="ppb", above="1e308 %")
