"""The distribution that a factor's three figures stand for."""

import zlib
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._language import names_a_share
from fermi_mcts._quantities import Quantity
from fermi_mcts._record import Factor

Draws = NDArray[np.float64]

DRAWS = 16_384
Z_95 = NormalDist().inv_cdf(0.95)


def is_named_share(factor: Factor) -> bool:
    return factor.unit in ("", "percent") and names_a_share(factor.name)


def ceiling(factor: Factor) -> float | None:
    """100% in the factor's unit, if it is a share. "0.1% to 40%" is stored as 0.001 to 0.4."""
    if factor.unit not in ("", "percent"):
        return None
    whole = Quantity(1).to(factor.unit).value
    is_share = is_named_share(factor) or factor.unit == "percent"
    if (is_share and factor.value <= whole) or (factor.source == "user" and factor.high <= whole):
        return whole
    return None


def at_scores(factor: Factor, scores: Draws) -> Draws:
    """The factor's SI values at these standard normal scores.

    Each side of the median has its own spread, since a share's high end may have been cut short.
    """
    values = np.full_like(scores, factor.value)
    with np.errstate(all="ignore"):
        if factor.low != factor.high:
            ends = np.where(scores < 0, factor.low, factor.high)
            values *= (ends / factor.value) ** (np.abs(scores) / Z_95)
        if (most := ceiling(factor)) is not None:
            values = np.minimum(values, most)
        scale, offset = to_si(factor.unit)
        return values * scale + offset


def draws(factor: Factor, seed: int) -> Draws:
    """A Latin hypercube column. It depends on the name, so an edit leaves the others' alone."""
    generator = np.random.default_rng(zlib.crc32(f"{seed} {factor.name!a}".encode()))
    return at_scores(factor, generator.permutation(_even_scores()))


def to_si(unit: str) -> tuple[float, float]:
    """What to multiply by, and then add, to reach SI units."""
    offset = Quantity(0, unit).si
    return Quantity(1, unit).si - offset, offset


@cache
def _even_scores() -> Draws:
    quantile = NormalDist().inv_cdf
    return np.array([quantile((rank + 0.5) / DRAWS) for rank in range(DRAWS)])
