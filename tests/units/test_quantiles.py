import numpy as np
import pytest
from scipy import special

from fermi_mcts import calc
from fermi_mcts._units.quantiles import beta_at, normal_share

SCORES = np.linspace(-5, 5, 101)
SHAPES = [0.0011, 0.05, 0.5, 1, 2, 4.6, 40, 3e4, 9e8]


def test_the_normal_share_is_scipys():
    np.testing.assert_allclose(normal_share(2 * SCORES), special.ndtr(2 * SCORES), rtol=1e-13)


@pytest.mark.parametrize("a", SHAPES)
def test_beta_quantiles_are_scipys_over_all_the_shapes_that_a_sheet_allows(a):
    tails = special.ndtr(-np.abs(SCORES))
    for b in SHAPES:
        low, high = special.betaincinv(a, b, tails), special.betainccinv(a, b, tails)
        right = np.where(SCORES < 0, low, high)
        # SciPy's own values are uneven by 3e-8 at the largest shape.
        np.testing.assert_allclose(beta_at(a, b, SCORES), right, rtol=1e-7, atol=1e-300)


@pytest.mark.parametrize(
    ("value", "median"), [("beta(3, 3)", 0.5), ("pert(10, 20, 30)", 20), ("uniform(1, 4)", 2.5)]
)
def test_a_symmetric_distribution_has_an_exact_median(value, median):
    assert calc(f"answer = {value}").value == median
