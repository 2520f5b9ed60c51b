"""Carrying the inputs' ranges through the sheet, and finding whose range matters."""

from __future__ import annotations

import math
import typing
import zlib
from functools import cache, lru_cache
from itertools import count
from statistics import NormalDist

import numpy as np

from fermi_mcts._record import Record
from fermi_mcts._sheet.flow import Draw, RangeKey, draws_of, flow
from fermi_mcts._sheet.lines import LineError
from fermi_mcts._sheet.rows import Computed, Row
from fermi_mcts._sheet.solving import solutions
from fermi_mcts._units import Literal, literals
from fermi_mcts._units.draws import Draws, at_scores, evaluate_draws, median_of, range_ends
from fermi_mcts._units.spreads import Z_95

LEVEL = 0.9
"""That of the inputs' own ranges, so a lone input's range comes back as it went in."""
PERCENTILES = (5, 10, 25, 50, 75, 90, 95)
DRAWS = 16_384
FEWER_DRAWS = 4096
MANY_RANGES = 40
"""A sheet with more ranges than this gets the fewer draws, and a sweep of their ends alone."""
MANY_CELLS = 500
"""So does a sheet with more cells than this."""
MOST_LOST = 0.02
"""The share of draws without a value from which the range would no longer be true."""
WEAK_RATIO = 1e4


class Interval(Record):
    low: float
    high: float
    level: float
    kind: typing.Literal["calibrated", "spread", "propagated", "unconfirmed"] = "spread"
    """Calibrated on known answers, the bare spread of the paths, carried from the factors, or
    around arithmetic that no second reading bears out."""

    @property
    def is_weak(self) -> bool:
        """Whether a search's range spans more than four powers of ten."""
        return self.kind != "propagated" and 0 < self.low * WEAK_RATIO < self.high


class Distribution(Record):
    """Of the answer, over the ranges of the sheet's inputs."""

    percentiles: dict[int, float]
    mean: float
    threshold: float | None = None
    chance_above: float | None = None


class Influence(Record):
    """What one line's range does to the answer, with the others at their medians."""

    name: str
    share: float
    """Of the uncertainty, from 0 to 1."""
    low: float
    """The answer at the line's low end. For a divisor, this is the larger answer."""
    high: float


def simulate(computed: Computed, unit: str, seed: int) -> Draws:
    """The answer for each draw of the inputs, or nan where it has no value."""
    return _answers(computed, unit, *sampler(computed, seed))


def sampler(computed: Computed, seed: int) -> tuple[Draw, int]:
    """What draws each range of this sheet, and how many times."""
    is_small = sum(row.size - 1 for row in computed.used) <= MANY_CELLS
    size = DRAWS if is_small and len(_ranges(computed)) <= MANY_RANGES else FEWER_DRAWS
    return lambda key, literal: _draws(literal, key, seed, size), size


def share_lost(answers: Draws) -> float:
    """Of the draws, those that have no value, or 0 if they are too few to matter."""
    share = float(np.mean(~np.isfinite(answers)))
    return share if share >= MOST_LOST else 0


def fault_in_draws(computed: Computed, answers: Draws, seed: int) -> LineError | None:
    """Names the first line that loses many draws, as a root does of a range through zero."""
    if computed.solution:
        answers = draws_of(computed, computed.goal, *sampler(computed, seed))
    if not (share := share_lost(answers)):
        return None
    lost = dict.fromkeys((row.line.name for row in computed.used), 0)
    for row, values in flow(computed, computed.goal, *sampler(computed, seed)):
        lost[row.line.name] += int(np.isnan(values).reshape(-1, values.shape[-1]).any(0).sum())
    name = max(lost, key=lost.__getitem__)
    cause = f"It has no value in {share:.0%} of draws. Narrow a range, or bound it with max()."
    return LineError(name, cause)


def ends_of(row: Row) -> tuple[float, float]:
    """The 5th and 95th percentiles of an input, in SI units."""
    formula = row.term.formula
    if not row.term.varies:
        return row.term.si, row.term.si
    if isinstance(formula, Literal):
        low, high = range_ends(formula)
    else:
        places = count()
        values = evaluate_draws(
            formula, {}, lambda e: _draws(e, ("", next(places)), 0, FEWER_DRAWS)
        )
        usable = values[np.isfinite(values)]
        low, high = np.quantile(usable, [0.05, 0.95]) if usable.size else [row.term.si] * 2
    return float(low), float(high)


def interval_of(answers: Draws, middle: float) -> Interval:
    usable = answers[np.isfinite(answers)]
    low = high = middle
    if usable.size and usable.min() < usable.max():
        low, high = _ranked(usable, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    level = round(LEVEL * (1 - share_lost(answers)), 2)  # It holds no draw that has no solution.
    return Interval(low=low, high=high, level=level, kind="propagated")


def headline_of(answers: Draws, at_medians: float) -> float:
    """The sheet at its inputs' medians, unless that lies outside the range: then the draws' median.

    A long sum of skewed ranges does so, since some of its terms are always far above their medians.
    """
    ends = interval_of(answers, at_medians)
    if ends.low <= at_medians <= ends.high:
        return at_medians
    if math.isclose(at_medians, nearest := ends.low if at_medians < ends.low else ends.high):
        return nearest
    return _ranked(answers[np.isfinite(answers)], [0.5])[0]


def distribution_of(answers: Draws, threshold: float | None) -> Distribution | None:
    """None if nothing varies, and no chance is asked for."""
    usable = answers[np.isfinite(answers)]
    if not usable.size or (usable.min() == usable.max() and threshold is None):
        return None
    found = _ranked(usable, [each / 100 for each in PERCENTILES])
    return Distribution(
        percentiles=dict(zip(PERCENTILES, found, strict=True)),
        mean=np.sum(usable / usable.size),
        threshold=threshold,
        chance_above=None
        if threshold is None
        else float(np.mean(usable > threshold + abs(threshold) * 1e-12)),
    )


def influences_of(computed: Computed, unit: str) -> tuple[Influence, ...]:
    """Shares of the squared swings in decades: for a product, those of the log's variance."""
    keys = _ranges(computed)
    if not keys:
        return ()
    # One pass sweeps every range: each moves in its own row, and stays at its median in the rest.
    sweep = np.linspace(-Z_95, Z_95, 33 if len(keys) <= MANY_RANGES else 2)
    sweeps = np.concatenate(
        [_swept(computed, unit, keys[n : n + 512], sweep) for n in range(0, len(keys), 512)]
    )
    sweeps = np.where(np.isfinite(sweeps), sweeps, computed.answer.value_in(unit))
    one_sign = abs(np.mean(np.sign(sweeps))) == 1
    swings = np.ptp(np.log(np.abs(sweeps)) if one_sign else sweeps / 2, axis=1)
    squares = (swings / swings.max()) ** 2 if swings.any() else swings
    shares = squares / (squares.sum() or 1)
    by_name: dict[str, Influence] = {}
    for index in np.argsort(shares, kind="stable")[::-1]:
        name, (low, *_, high) = keys[index][0], sweeps[index]
        first = by_name.get(name, Influence(name=name, share=0, low=low, high=high))
        by_name[name] = first.model_copy(
            update={"share": round(float(first.share + shares[index]), 12)}
        )
    order = {name: place for place, (name, _) in enumerate(keys)}
    return tuple(sorted(by_name.values(), key=lambda each: (-each.share, order[each.name])))


def _ranked(draws: Draws, shares: list[float]) -> list[float]:
    """The draws that are nearest to these quantiles. `np.quantile` would import masked arrays."""
    ordered = np.sort(draws)
    return [float(ordered[round(share * (len(draws) - 1))]) for share in shares]


def _ranges(computed: Computed) -> list[RangeKey]:
    return [
        (row.line.name, place)
        for row in computed.used
        if row.term.varies
        for place in range(sum(each.spread is not None for each in literals(row.term.formula)))
    ]


def _swept(computed: Computed, unit: str, keys: list[RangeKey], sweep: Draws) -> Draws:
    rows = {key: row for row, key in enumerate(keys)}

    def moving(key: RangeKey, literal: Literal) -> Draws:
        if key not in rows:
            return median_of(literal)
        values = np.full((len(keys), len(sweep)), literal.quantity.si)
        values[rows[key]] = at_scores(literal, sweep)
        return values.ravel()

    return _answers(computed, unit, moving, len(keys) * len(sweep)).reshape(len(keys), -1)


def _answers(computed: Computed, unit: str, draw: Draw, size: int) -> Draws:
    scale, offset = computed.answer.scale_in(unit)
    with np.errstate(all="ignore"):
        if computed.solution:
            return (solutions(computed, draw, size) - offset) / scale
        return (draws_of(computed, computed.answer, draw, size).ravel() - offset) / scale


@lru_cache(maxsize=512)
def _draws(literal: Literal, key: RangeKey, seed: int, size: int) -> Draws:
    """A Latin hypercube column. It depends on the name, so an edit leaves the others' alone."""
    name, place = key
    generator = np.random.default_rng(zlib.crc32(f"{seed} {name!a}".encode()) + place)
    return at_scores(literal, generator.permutation(_even_scores(size)))


@cache
def _even_scores(size: int) -> Draws:
    quantile = NormalDist().inv_cdf
    return np.array([quantile((rank + 0.5) / size) for rank in range(size)])
