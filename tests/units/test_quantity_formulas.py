"""The formula language and its arithmetic."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fermi_mcts._units import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Quantity,
    Unknown,
    evaluate,
    format_formula,
    literals,
    parse_formula,
    product_terms,
    substitute,
    unknowns,
)
from fermi_mcts._units.draws import evaluate_draws
from fermi_mcts._units.errors import FormulaError


def test_units_are_converted() -> None:
    result = evaluate(parse_formula("40 L/day * 2 years"), {})
    assert result.to("cubic metres").value == pytest.approx(29.22)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("2 + 3 * 4 - 1", 13, ""),
        ("24 / 4 / 2", 3, ""),
        ("2^3^2", 512, ""),
        ("-2**2", -4, ""),
        ("2^-1", 0.5, ""),
        ("6 × 4 ÷ 3", 8, ""),
        ("12% * 2.5 million", 3e5, ""),
        ("$20/kg * 1,500 kg", 30_000, "USD"),
        ("6 x 10^24 kg", 6e24, "kg"),
        ("3/day * 2 days", 6, ""),
        ("3 1/day * 2 days", 6, ""),
        ("3 / 1 day", 3 / 86_400, "1/s"),
        ("5 m^2", 5, "m**2"),
        ("(5 m)^2", 25, "m**2"),
        ("2 m*pi", 2 * math.pi, "m"),
        ("6/sqrt(4 m²)", 3, "1/m"),
        ("(27 m^3)^(1/3)", 3, "m"),
        ("log10(1000) + log2(8) + ln(exp(2)) + log(1)", 8, ""),
        ("1 GB / 100 Mbit/s", 80, "s"),
        ("1 km + 500 m", 1500, "m"),
        ("20 °C - -10 °C", 30, "K"),
        ("8 hour/day * 3 day", 86_400, "s"),
        ("３万 * 2リットル", 60, "m**3"),
    ],
)
def test_evaluate(text: str, value: float, unit: str) -> None:
    result = evaluate(parse_formula(text), {})
    assert result.value == pytest.approx(value)
    assert result.unit == unit


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a number"),
        ("[homes] *", "needs a number"),
        ("(1 + 2", "closing bracket"),
        ("[a] [b]", "needs an operator"),
        ("__import__('os')", "needs a number"),
        ("[]", "printable"),
        ("[a\x1b]", "printable"),
        ("[a: blorps]", "Unknown unit"),
        ("[a: kg] * [a: m]", "two different dimensions"),
        ("1e999", "too large"),
        ("2^99999", "exponent"),
        ("(" * 50 + "1" + ")" * 50, "nested"),
        ("-" * 500 + "1", "nested"),
        ("1+" * 200 + "1", "terms"),
        ("1" * 2001, "characters"),
    ],
)
def test_malformed_formulas_name_the_cause(text: str, cause: str) -> None:
    with pytest.raises(FormulaError, match=cause):
        parse_formula(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 / (2 - 2)", "divides by zero"),
        ("9**9**9", "overflows"),
        ("1 / (1e300 * 1e300)", "overflows"),
        ("(-8)^0.5", "no real value"),
        ("log(0)", "no real value"),
        ("[homes] * 2", "'homes' has no value"),
        ("1 kg + 1 m", "a mass .* and a length"),
        ("$1 + €1", "money in USD and money in EUR"),
        ("log(5 kg)", "plain number"),
        ("2^(3 kg)", "plain number"),
        ("(1 m)^100", "power"),
    ],
)
def test_formulas_with_no_value_name_the_cause(text: str, cause: str) -> None:
    formula = parse_formula(text)
    with pytest.raises(FormulaError, match=cause):
        evaluate(formula, {})


def test_one_name_is_one_unknown() -> None:
    formula = parse_formula("[side] * [ side : metres] * [floors] * 2 * [rooms: count]")
    assert unknowns(formula) == [Unknown("side", "m"), Unknown("floors"), Unknown("rooms", "")]
    assert literals(formula) == [Literal(Quantity(2))]
    edited = substitute(formula, {Unknown("side", "m"): parse_formula("1 m + 2 m")})
    assert format_formula(edited) == "(1 m + 2 m) * (1 m + 2 m) * [floors] * 2 * [rooms]"


def test_product_terms_are_flattened() -> None:
    terms = product_terms(parse_formula("[a] * ([b] + 1) / ([c] * [d] / [e])"))
    written = [f"{sign} {format_formula(term)}" for sign, term in terms]
    assert written == ["* [a]", "* [b] + 1", "/ [c]", "/ [d]", "* [e]"]


def test_bad_draws_become_nan() -> None:
    formula = parse_formula("1 km * sqrt([a]) / (1 / [b])")
    draws = evaluate_draws(formula, {"a": np.array([4.0, -1, 4]), "b": np.array([3.0, 1, 0])}, None)
    np.testing.assert_allclose(draws, [6000, np.nan, np.nan])


NUMBERS = st.sampled_from([10.0, 2.0, 0.5]) | st.floats(-1e3, 1e3)
UNITS = st.sampled_from(["", "", "m", "km**2", "1/day", "USD/kWh", "percent", "kg*m/s**2"])
LEAVES = st.sampled_from([Pi(), Unknown("a"), Unknown("b c", "m**2")]) | st.builds(
    Literal, st.builds(Quantity, NUMBERS, UNITS)
)
FORMULAS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds(Operation, st.sampled_from("+-*/^"), inner, inner)
        | st.builds(Negation, inner)
        | st.builds(Call, st.sampled_from(["sqrt", "log", "exp"]), st.tuples(inner))
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(FORMULAS)
def test_formatting_round_trips(formula: Formula) -> None:
    declared = {
        each: Unknown(f"{each.name}: {each.unit or 'count'}")
        for each in unknowns(formula)
        if each.unit is not None
    }
    assert parse_formula(format_formula(substitute(formula, declared))) == formula


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"()[]+-*/^ :.,%$²⁻e019", "m", "day", "pi", "sqrt("]), max_size=12)
)
def test_any_text_gives_a_finite_value_or_a_formula_error(pieces: list[str]) -> None:
    try:
        result = evaluate(parse_formula("".join(pieces)), {})
    except FormulaError:
        return
    assert math.isfinite(result.si)


@pytest.mark.parametrize("text", ["1pi1", "2 m*pi2 + 3", "2^3^2^3pi2"])
def test_pi_is_never_a_unit(text):
    with pytest.raises(FormulaError):
        parse_formula(text)


def test_the_nesting_limit_is_as_stated():
    assert parse_formula("(" * 20 + "1" + ")" * 20) == parse_formula("1")
    with pytest.raises(FormulaError, match="20 deep"):
        parse_formula("(" * 21 + "1" + ")" * 21)
