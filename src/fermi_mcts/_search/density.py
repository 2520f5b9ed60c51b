"""Gaussian kernel densities. Every point and bandwidth here is a base-10 logarithm: a decade."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray


def density(
    at: ArrayLike, points: Sequence[float], bandwidth: float, weights: Sequence[float] | None = None
) -> NDArray[np.float64]:
    distances = (np.asarray(at, dtype=float)[..., None] - np.asarray(points)) / bandwidth
    kernels = np.exp(-0.5 * distances**2) / (bandwidth * np.sqrt(2 * np.pi))
    return np.asarray(np.average(kernels, axis=-1, weights=weights))


def densest(
    points: Sequence[float],
    bandwidth: float,
    weights: Sequence[float] | None = None,
    least_share: float = 0.0,
) -> int:
    """The index of the point where the density is highest; the first, in a tie.

    A point with less than `least_share` of the heaviest one's weight is passed over.
    """
    heights = density(points, points, bandwidth, weights).round(12)
    if weights is not None:
        heights[np.less(weights, least_share * max(weights))] = 0
    return int(np.argmax(heights))


def excess_entropy(points: Sequence[float], bandwidth: float) -> float:
    """The density's entropy less a single kernel's, in nats: 0 if all agree, at most ln n."""
    nodes, weights = _quadrature()
    around_each = np.asarray(points)[:, None] + bandwidth * nodes
    surprise = -np.log(density(around_each, points, bandwidth))
    entropy = np.average(surprise.mean(axis=0), weights=weights)
    return max(0.0, float(entropy - np.log(bandwidth * np.sqrt(2 * np.pi * np.e))))


@cache
def _quadrature() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.polynomial.hermite_e.hermegauss(48)


def quantile(points: Sequence[float], weights: Sequence[float], share: float) -> float:
    """The lowest point with at least `share` of the weight at or below it."""
    return float(np.quantile(points, share, weights=weights, method="inverted_cdf"))


def entropy_reward(samples: Sequence[float | None], bandwidth: float) -> float:
    """`1 / (1 + H)`, lowered in proportion to the samples that have no logarithm."""
    logs = [math.log10(sample) for sample in samples if sample is not None and sample > 0]
    if not logs:
        return 0.0
    return len(logs) / len(samples) / (1 + excess_entropy(logs, bandwidth))
