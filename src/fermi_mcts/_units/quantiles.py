"""The normal distribution's tail, and the beta distribution's quantiles, over arrays."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_CELLS = 1024
"""Of the table of the distribution, on each side of its mode."""
_FARTHEST_SCORE = 9
_NEWTON_STEPS = 2
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(4)


def normal_share(scores: Floats) -> Floats:
    """The share of a standard normal distribution that lies below each score."""
    return np.asarray(np.vectorize(math.erfc, otypes=[float])(-scores / math.sqrt(2)) / 2)


def beta_at(a: float, b: float, scores: Floats) -> Floats:
    """The values of beta(a, b) at these standard normal scores.

    Each is found from its nearer tail, where a small share keeps all its digits.
    """
    tails, is_low = normal_share(-np.abs(scores).clip(max=_FARTHEST_SCORE)), scores <= 0
    logits = np.empty_like(tails)
    logits[is_low] = _logits_at(a, b, tails[is_low])
    logits[~is_low] = -_logits_at(b, a, tails[~is_low])
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def _logits_at(a: float, b: float, shares: Floats) -> Floats:
    """In logits every beta distribution is smooth, with one mode, so quadrature suits them all."""
    log_p, log_q = -math.log1p(b / a), -math.log1p(a / b)

    def density(offsets: Floats) -> Floats:
        """At a distance from the mode, relative to the density there."""
        rising, falling = np.logaddexp(log_p, log_q - offsets), np.logaddexp(log_q, log_p + offsets)
        return np.exp(-a * rising - b * falling)

    def mass(starts: Floats, ends: Floats) -> Floats:
        middles, halves = (starts + ends) / 2, (ends - starts) / 2
        return np.asarray(halves * (density(middles + np.outer(_POINTS, halves)).T @ _WEIGHTS))

    # The cells widen away from the mode, out to where the density is below e^-100.
    width = math.sqrt(1 / a + 1 / b)
    scale, reach = min(width, 1), 15 * width + 100 / min(a, b)
    edges = scale * np.sinh(np.arange(-_CELLS, _CELLS + 1) * math.asinh(reach / scale) / _CELLS)
    cells = mass(edges[:-1], edges[1:])
    below = np.concatenate([[0], cells.cumsum()])
    # Each side is summed from its tail, so that a symmetric distribution has an exact median.
    wanted = shares * (below[_CELLS] + cells[_CELLS:][::-1].cumsum()[-1])

    cell = below.searchsorted(wanted, "right") - 1
    starts, rest = edges[cell], wanted - below[cell]
    # A tail is nearly exponential within a cell.
    part = np.log1p(rest / below[cell]) / np.log1p(cells[cell] / below[cell])
    offsets = starts + (edges[cell + 1] - starts) * part
    for _ in range(_NEWTON_STEPS):
        offsets += (rest - mass(starts, offsets)) / density(offsets)
    return np.asarray(offsets + math.log(a / b))
