"""Two small SVG charts. They draw in `currentColor`, so they suit a light page and a dark one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rich.cells import cell_len, set_cell_size

from fermi_mcts._api import Estimate, summary, uncertainty
from fermi_mcts._export.renderer import fill
from fermi_mcts._search.density import density
from fermi_mcts._sheet import compute, simulate
from fermi_mcts._text import one_line
from fermi_mcts._units import format_number, read_unit, unit_label
from fermi_mcts._units.draws import Draws

WIDTH = 440
MARGIN = 36
CURVE_HEIGHT = 90
CHARACTER_WIDTH = 7
MOST_BARS = 10
MOST_TICKS = 5
LONGEST_LABEL = 56
"""In half-width characters."""
SMOOTHING = 0.04
"""The bandwidth of the drawn curve, as a share of the axis."""


@dataclass(frozen=True)
class ChartAxis:
    """It is never logarithmic if a value on it is not positive."""

    start: float
    end: float
    logarithmic: bool

    @staticmethod
    def around(values: Sequence[float], padding: float, *, logarithmic: bool = True) -> ChartAxis:
        logarithmic = logarithmic and min(values) > 0
        places = [math.log10(value) if logarithmic else value for value in values]
        low, high = (max(-1e300, min(end, 1e300)) for end in (min(places), max(places)))
        reach = padding * (high - low) or (0.5 if logarithmic else abs(high) or 1)
        return ChartAxis(low - reach, high + reach, logarithmic)

    @staticmethod
    def from_zero(values: Sequence[float]) -> ChartAxis:
        axis = ChartAxis.around([0, *values], 0.04, logarithmic=False)
        return replace(axis, start=0) if min(values) >= 0 else axis

    def shares(self, values: Draws | Sequence[float]) -> Draws:
        """How far along each value lies. One that is off the axis is not from 0 to 1."""
        with np.errstate(all="ignore"):
            places = np.log10(values) if self.logarithmic else np.asarray(values)
            shares: Draws = np.nan_to_num((places - self.start) / (self.end - self.start), nan=-1)
        return shares

    def share(self, value: float) -> float:
        return float(self.shares([value]).clip(0, 1)[0])

    def x(self, value: float) -> float:
        return round(MARGIN + self.share(value) * (WIDTH - 2 * MARGIN), 1)

    def ticks(self, language: str, room: float, most: int = MOST_TICKS) -> list[tuple[float, str]]:
        """Round values with their labels, less those that would overlap in `room` characters."""
        ticks, taken = [], -math.inf
        for value in self._round_values(most):
            middle, label = (
                self.share(value) * room,
                format_number(value, language=language, figures=6),
            )
            reach = (cell_len(label) + 1) / 2
            if middle - reach >= taken:
                ticks.append((value, label))
                taken = middle + reach
        return ticks

    def _round_values(self, most: int) -> list[float]:
        low, high = self.start, self.end
        if self.logarithmic:
            low, high = (10 ** max(-300, min(end, 300)) for end in (low, high))
        if self.logarithmic and high > 6 * low:
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            digits = (1, 2, 5) if high < 40 * low else (1, 3) if high < 300 * low else (1,)
            values = [digit * 10.0**power for power in powers for digit in digits]
        elif high > low:
            least = (high - low) / most
            power = 10.0 ** math.floor(math.log10(least))
            step = next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= least)
            values = [(math.ceil(low / step) + count) * step for count in range(most + 1)]
        else:
            return []
        values = [value for value in values if low <= value <= high]
        return values[:: -(-len(values) // most) or 1]


def tornado_svg(estimate: Estimate) -> str:
    """A bar for how far each factor's range moves the answer. Empty if nothing varies."""
    found = uncertainty(estimate)
    if (
        estimate.basis == "guess"
        or found is None
        or not any(each.share for each in found.influences)
    ):
        return ""
    show, influences = _as_shown(estimate), found.influences[:MOST_BARS]
    middle, ends = show(estimate.value), [show(end) for i in influences for end in (i.low, i.high)]
    axis = ChartAxis.around([middle, *ends], 0.03)
    bars = [
        {
            "label": _shortened(one_line(each.name)),
            "share": summary.percentage(each.share),
            "title": f"{one_line(each.name)}: {summary.span(estimate, each.low, each.high)}",
            "ends": sorted([axis.x(show(each.low)), axis.x(show(each.high))]),
        }
        for each in influences
    ]
    title = summary.speaker(estimate)(
        "How far each input moves the answer", "各要素が答えを動かす幅"
    )
    return _chart("tornado.svg", estimate, axis, title, bars=bars, middle=axis.x(middle))


def density_svg(estimate: Estimate) -> str:
    """Where the paths' answers lie or, once edited, the factors' draws. Empty if all is exact."""
    say, sheet, show = summary.speaker(estimate), estimate.sheet, _as_shown(estimate)
    middle, low, high = map(show, (estimate.value, estimate.interval.low, estimate.interval.high))
    dots: list[float] = []
    if sheet and estimate.chosen is None and not estimate.is_outdated:
        draws = simulate(compute(sheet), summary.shown(estimate, 0).unit, estimate.seed)
        # A few draws at zero, as of `1 - share`, should not cost the chart its log axis.
        usable = draws[np.isfinite(draws) & ((draws > 0) | (low <= 0))]
        if low == high or not usable.size:
            return ""
        answers = np.quantile(usable, np.linspace(0.005, 0.995, 200), method="nearest").tolist()
        weights = [1.0] * len(answers)
        title = say("Where the answer lies", "要素の幅から見た答えの分布")
    else:
        paths = [path for path in estimate.paths if path.value and path.unit == estimate.unit]
        if not paths:
            return ""
        answers = dots = [show(path.value) for path in paths if path.value]
        weights = [min(path.votes * path.reward, 1e9) + 1e-9 for path in paths]
        title = say("Where the attempts' answers lie", "各試算の答えの分布")
    axis = ChartAxis.around([*answers, middle, low, high], 0.15)
    along = np.linspace(0, 1, 93)
    heights = density(along, [axis.share(answer) for answer in answers], SMOOTHING, weights)
    xs, ys = MARGIN + along * (WIDTH - 2 * MARGIN), -CURVE_HEIGHT * heights / heights.max()
    return _chart(
        "density.svg",
        estimate,
        axis,
        title,
        curve=" ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)),
        peak=CURVE_HEIGHT,
        dots=sorted({axis.x(dot) for dot in dots}),
        band=(axis.x(low), axis.x(high)),
        middle=axis.x(middle),
        headline=summary.headline(estimate),
    )


def _as_shown(estimate: Estimate) -> Callable[[float], float]:
    return lambda value: summary.shown(estimate, value).value


def _chart(template: str, estimate: Estimate, axis: ChartAxis, title: str, **marks: object) -> str:
    if unit := unit_label(read_unit(summary.shown(estimate, 0).unit, "physical")):
        title += f" ({'per ' + unit[2:] if unit.startswith('1/') else unit})"
    room = (WIDTH - 2 * MARGIN) / CHARACTER_WIDTH
    ticks = [(axis.x(at), label) for at, label in axis.ticks(summary.language(estimate), room)]
    return fill(template, title=title, ticks=ticks, width=WIDTH, margin=MARGIN, **marks)


def _shortened(name: str) -> str:
    return name if cell_len(name) <= LONGEST_LABEL else set_cell_size(name, LONGEST_LABEL) + "…"
