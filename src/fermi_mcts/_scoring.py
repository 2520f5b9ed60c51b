"""The benchmark's metric."""

import math

from fermi_mcts._errors import InputError


def fp_score(prediction: float, truth: float, k: float = 3) -> float:
    """1 for the exact answer, falling to 0 at `k` powers of ten away.

    Zero and negative values are treated as in the scorer of Kalyan et al. (2021).
    """
    if not k > 0:
        raise InputError(f"k must be positive, not {k}.")
    if not (0 <= prediction < math.inf and 0 <= truth < math.inf):
        return 0.0
    if prediction == truth:
        return 1.0
    if prediction == 0 or truth == 0:
        return max(0.0, 1 - abs(math.log10(prediction + truth)))
    return max(0.0, 1 - abs(math.log10(prediction) - math.log10(truth)) / k)
