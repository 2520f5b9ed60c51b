"""The distributions that an uncertain value can have."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fermi_mcts._units.errors import FormulaError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Z_95 = 1.6448536269514722

KINDS = {
    "normal": "a mean and a positive standard deviation",
    "lognormal": "the mean and the positive standard deviation of the natural logarithm",
    "uniform": "a low and a higher end",
    "triangular": "the least, the likeliest and the most",
    "pert": "the least, the likeliest and the most",
    "beta": "two positive shapes",
}
"""Each named distribution, with what it takes."""


@dataclass(frozen=True, slots=True)
class Spread:
    kind: str
    """One of `KINDS`, or `range`, whose parameters are the 5th, 50th and 95th percentiles."""
    parameters: tuple[float, ...]
    even: bool = False
    """Whether each side of a range is half a normal distribution, and not half a lognormal."""

    @staticmethod
    def between(
        low: float, high: float, middle: float | None = None, *, even: bool = False
    ) -> Spread:
        """A lognormal range, unless it holds zero or is on a scale with no true zero."""
        even = even or low <= 0 <= high
        if middle is None:
            geometric = math.copysign(math.sqrt(abs(low)) * math.sqrt(abs(high)), low)
            middle = float(f"{low / 2 + high / 2 if even else geometric:.15g}")
            middle = min(max(middle, low), high)
        if not low <= middle <= high:
            raise FormulaError("A three-point estimate runs from low to middle to high.")
        return Spread("range", (low, middle, high), even)

    @staticmethod
    def named(kind: str, parameters: tuple[float, ...]) -> Spread:
        match kind, parameters:
            case "normal", [_, width] if width > 0:
                pass
            case "lognormal", [mean, width] if width > 0 and abs(mean) + 5 * width < 100:
                pass
            case "uniform", [low, high] if low < high:
                pass
            case "triangular" | "pert", [low, mode, high] if low <= mode <= high and low < high:
                pass
            case "beta", [a, b] if min(a, b) > 1e-3 and max(a, b) < 1e9:
                pass
            case _:
                raise FormulaError(f"{kind}() takes {KINDS[kind]}.")
        return Spread(kind, parameters)

    @property
    def median(self) -> float:
        if self.kind == "range":
            return self.parameters[1]
        import numpy as np

        return float(f"{self.at(np.zeros(1))[0]:.15g}")

    def scaled(self, size: float) -> Spread:
        if size == 1:
            return self
        if self.kind == "beta":
            raise FormulaError("beta() is a share, so it takes no scale.")
        if self.kind == "lognormal":
            mean, width = self.parameters
            return replace(self, parameters=(mean + math.log(size), width))
        return replace(self, parameters=tuple(each * size for each in self.parameters))

    def at(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """The values at these standard normal scores."""
        import numpy as np  # The rest of this package starts faster without it.

        with np.errstate(all="ignore"):
            match self.kind, self.parameters:
                case "range", [low, middle, high]:
                    ends, reach = np.where(scores < 0, low, high), np.abs(scores) / Z_95
                    if self.even:
                        return np.asarray(middle + (ends - middle) * reach)
                    return np.asarray(middle * (ends / middle) ** reach)
                case "normal", [mean, width]:
                    return mean + width * scores
                case "lognormal", [mean, width]:
                    return np.exp(mean + width * scores)
            return self._bounded(scores)

    def _bounded(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        import numpy as np

        from fermi_mcts._units.quantiles import beta_at, normal_share

        low, high = self.parameters[0], self.parameters[-1]
        if self.kind == "beta":
            return beta_at(low, high, scores)
        peak = (self.parameters[1] - low) / (high - low)
        if self.kind == "pert":
            shares = beta_at(1 + 4 * peak, 5 - 4 * peak, scores)
        else:
            shares = normal_share(scores)
        if self.kind == "triangular":
            rising, falling = np.sqrt(shares * peak), 1 - np.sqrt((1 - shares) * (1 - peak))
            shares = np.where(shares < peak, rising, falling)
        return np.asarray(low + (high - low) * shares)
