"""Carrying the factors' ranges through the formula, and finding whose range matters."""

import numpy as np

from fermi_mcts._quantities import evaluate_draws
from fermi_mcts._record import Estimate, Factor, Interval, Record
from fermi_mcts._worksheet.distributions import Z_95, Draws, at_scores, draws, to_si
from fermi_mcts._worksheet.sheet import Sheet, sheet_of

LEVEL = 0.9
"""That of the factors' own ranges, so a lone factor's range comes back as it went in."""

_SWEEP = np.linspace(-Z_95, Z_95, 33)


class Influence(Record):
    """What one factor's range does to the answer, with the others at their medians."""

    name: str
    share: float
    """Of the uncertainty, from 0 to 1."""
    low: float
    """The answer at the factor's low end. For a divisor, this is the larger answer."""
    high: float


class Uncertainty(Record):
    interval: Interval
    """From the factors' ranges alone. It does not allow for a wrong formula."""
    influences: tuple[Influence, ...]
    """Of the factors that have a range, largest first."""
    look_up_first: str | None
    """The name of the factor that matters most. None if nothing varies."""


def uncertainty(estimate: Estimate) -> Uncertainty | None:
    """The range that follows from the factors, and each factor's share in it.

    None if the estimate has no formula. No model is loaded.
    """
    if (sheet := sheet_of(estimate)) is None:
        return None
    influences = _influences(sheet, estimate.unit)
    answers = simulate(sheet, estimate.unit, estimate.seed)
    return Uncertainty(
        interval=interval_of(answers, sheet.value_in(estimate.unit)),
        influences=influences,
        look_up_first=influences[0].name if influences and influences[0].share else None,
    )


def simulate(sheet: Sheet, unit: str, seed: int) -> Draws:
    """The answer for each draw of the factors, or nan where the formula has no value."""
    return _answers(sheet, unit, {factor.name: draws(factor, seed) for factor in sheet.factors})


def interval_of(answers: Draws, middle: float) -> Interval:
    usable = answers[np.isfinite(answers)]
    low = high = middle
    if usable.size and usable.min() < usable.max():
        low, high = np.quantile(usable, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="nearest")
    return Interval(low=low, high=high, level=LEVEL, kind="propagated")


def _influences(sheet: Sheet, unit: str) -> tuple[Influence, ...]:
    """Shares of the squared swings in decades: for a product, those of the log's variance."""
    sweeps = {
        each.name: _sweep(sheet, unit, each) for each in sheet.factors if each.low != each.high
    }
    if not sweeps:
        return ()
    one_sign = abs(np.mean(np.sign(np.concatenate([*sweeps.values()])))) == 1
    scaled = [np.log(np.abs(each)) if one_sign else each / 2 for each in sweeps.values()]
    swings = np.array([np.ptp(each) for each in scaled])
    squares = (swings / swings.max()) ** 2 if swings.any() else swings
    shares = squares / (squares.sum() or 1)
    influences = [
        Influence(name=name, share=round(share, 12), low=answers[0], high=answers[-1])
        for (name, answers), share in zip(sweeps.items(), shares, strict=True)
    ]
    return tuple(sorted(influences, key=lambda influence: -influence.share))


def _sweep(sheet: Sheet, unit: str, moving: Factor) -> Draws:
    """The answers, where there are any, as one factor goes from its low end to its high end."""
    values = {each.name: at_scores(each, _SWEEP * (each is moving)) for each in sheet.factors}
    answers = _answers(sheet, unit, values)
    usable = answers[np.isfinite(answers)]
    return usable if usable.size else np.array([sheet.value_in(unit)])


def _answers(sheet: Sheet, unit: str, si_values: dict[str, Draws]) -> Draws:
    scale, offset = to_si(unit)
    with np.errstate(all="ignore"):
        return np.atleast_1d((evaluate_draws(sheet.formula, si_values) - offset) / scale)
