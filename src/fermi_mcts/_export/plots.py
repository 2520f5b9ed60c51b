"""The plots that a slide can hold, under its title and above its footer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np

from fermi_mcts._api import summary, working
from fermi_mcts._api.remarks import what_was_solved, where_asked
from fermi_mcts._export.canvas import (
    COLOURS,
    HEIGHT,
    INK,
    LIGHT,
    MAIN,
    MARGIN,
    PALE,
    QUIET,
    RULE,
    WIDTH,
    Canvas,
    width_of,
    wrapped,
)
from fermi_mcts._export.charts import ChartAxis
from fermi_mcts._export.report import Report
from fermi_mcts._sheet.allowance import is_allowance
from fermi_mcts._units import format_number
from fermi_mcts._units.draws import Draws

MOST_BARS = 12
MOST_TICKS = 8
WIDEST_LABEL = 290
STEEP = 0.25
"""A line of a greater slope would run through a label that is centred above it."""
WIDE = 10
"""A range whose ends are further apart than this factor gets a logarithmic axis."""

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Bar:
    """A row of a chart. With no `ends` and no `value`, it is a heading."""

    label: str
    value: float | None = None
    ends: tuple[float, float] | None = None
    remark: str = ""


@dataclass(frozen=True)
class Series:
    label: str
    values: Draws
    band: tuple[Draws, Draws] | None = None


class Slide:
    """The question and its answer stand above the chart, and what must be known below it."""

    def __init__(self, report: Report) -> None:
        self._report, self._estimate, self._say = report, report.estimate, report.say
        self._language = summary.language(report.estimate)
        self._number = partial(format_number, language=self._language, figures=3)
        self.canvas = Canvas(f"{report.title} {report.answer_in_words}")
        self._top, self._bottom = float(MARGIN - 8), float(HEIGHT - 20)
        if report.estimate.question:
            self._write(report.title, 22, INK, bold=True)
        if report.doubts:
            self._write(" ".join(report.doubts), 14, INK)
        interval = report.estimate.interval
        is_exact = interval.kind == "propagated" and interval.low == interval.high
        exact = summary.headline if report.sheet.solve else summary.figure
        self._write(exact(self._estimate) if is_exact else report.answer_in_words, 19, MAIN)
        for said in what_was_solved(self._estimate):
            self._write(said, 14, INK)
        self._top += 14

    def ranges(self, caption: str, answers: Sequence[Bar], drivers: Sequence[Bar]) -> None:
        """The answers' ranges, and how far each input moves the first, on one axis."""
        say = self._say
        share = say("Share of the uncertainty", "不確かさの割合")
        heading = [Bar(say("What drives it", "答えを動かす要素"), remark=share)] * bool(drivers)
        bars = [*answers, *heading, *drivers]
        values = _values(bars)
        is_wide = 0 < WIDE * min(values) < max(values)
        axis = ChartAxis.around(values, 0.06, logarithmic=is_wide)
        key = say(
            "A pale bar is the answer as that input alone goes through its 90% range.",
            "淡い帯は、その要素だけを90%範囲で動かしたときの答えです。",
        )
        self._footer(
            key * bool(drivers), say("The scale is logarithmic.", "対数目盛です。") * is_wide
        )
        x, rows = self._rows(caption, bars, axis)
        for bar, y, height in rows:
            if bar.ends:
                low, high = map(x, bar.ends)
                self.canvas.bar(low, high, y, height, PALE if bar.value is None else MAIN)
            if bar.value is not None:
                self.canvas.dot(x(bar.value), y, min(height / 2 - 1, 7), MAIN)
                self.canvas.dot(x(bar.value), y, min(height / 2 - 3, 5), "#FFFFFF")
            elif bar.ends and (middle := bars[0].value) is not None:
                self.canvas.bar(x(middle) - 1, x(middle) + 1, y, height, MAIN)

    def bars(self, caption: str, bars: Sequence[Bar]) -> None:
        bars, cut = self._largest(bars, MOST_BARS, lambda each: abs(each.value or 0))
        key = self._say("Whiskers are 90% ranges.", "ひげは90%範囲です。")
        self._footer(key * any(each.ends for each in bars))
        caption = cut + caption
        x, rows = self._rows(caption, bars, ChartAxis.from_zero(_values(bars)))
        for bar, y, height in rows:
            self.canvas.bar(x(0), x(bar.value or 0), y, height, LIGHT)
            if bar.ends:
                low, high = map(x, bar.ends)
                self.canvas.bar(low, high, y, 1.5, INK)
                for end in (low, high):
                    self.canvas.bar(end - 0.75, end + 0.75, y, height / 2, INK)

    def lines(
        self, caption: str, steps: Sequence[str], total: Series | None, parts: Sequence[Series]
    ) -> None:
        canvas = self.canvas
        parts, cut = self._largest(parts, len(COLOURS), lambda each: np.abs(each.values).sum())
        series = [*zip(parts, COLOURS, strict=False), *([(total, MAIN)] if total else [])]
        key = self._say("A band is a 90% range.", "帯は90%範囲です。")
        self._footer(key * any(each.band for each, _ in series))
        canvas.text(MARGIN, self._top, cut + caption, 14, QUIET)
        axis = ChartAxis.from_zero(
            [v for e, _ in series for vs in (e.values, *(e.band or ())) for v in vs]
        )
        ticks = axis.ticks(self._language, HEIGHT, MOST_TICKS - 2)
        ends = [f"{e.label}  {self._number(e.values[-1])}".strip() for e, _ in series]
        names = min(width_of(ends, 15), WIDEST_LABEL)
        left, right = MARGIN + width_of((e for _, e in ticks), 13) + 10, WIDTH - MARGIN - names - 14
        top, floor = self._top + 26, self._bottom - 24
        labels = list(map(self._number, total.values[:-1])) if total else []
        xs = np.linspace(left + max(44, width_of(labels[:1], 13)), right, len(steps))

        def ys(values: Draws | Sequence[float]) -> Draws:
            return floor - axis.shares(values) * (floor - top)

        for value, label in ticks:
            [y] = ys([value])
            canvas.line([(left, y), (right, y)], RULE if value else QUIET)
            canvas.text(left - 8, y, label, 13, QUIET, anchor="end")
        every = math.ceil((min(width_of(steps, 13), 120) + 14) / (xs[1] - xs[0]))
        for x, step in list(zip(xs, steps, strict=True))[::every]:
            canvas.text(x, floor + 16, step, 13, QUIET, anchor="middle", room=120)
        for each, colour in series:
            if each.band:
                low, high = (list(zip(xs, ys(end), strict=True)) for end in each.band)
                canvas.area([*low, *high[::-1]], colour, 0.13)
        for each, colour in series:
            canvas.line(zip(xs, ys(each.values), strict=True), colour, 3.5 if each is total else 2)
        if total and width_of(labels, 13) + 14 < xs[1] - xs[0]:
            self._label_points(xs, ys(total.values), [*labels, ""], ys([0])[0], floor)
        heights = _apart(ys([each.values[-1] for each, _ in series]), floor)
        for (each, colour), label, y in zip(series, ends, heights, strict=True):
            canvas.text(right + 12, y, label, 14, colour, bold=each is total, room=names)

    def _label_points(
        self, xs: Draws, ys: Draws, labels: Sequence[str], zero: float, floor: float
    ) -> None:
        """Label each point, on a side that neither the line nor an axis passes."""
        falls = np.diff(ys, prepend=ys[0], append=ys[-1]) / (xs[1] - xs[0])
        for x, y, label, before, after in zip(xs, ys, labels, falls[:-1], falls[1:], strict=True):
            self.canvas.dot(x, y, 4.5, MAIN)
            for anchor, side in product(("middle", "start", "end"), (-1, 1)):
                is_left_free, is_right_free = side * before >= -STEEP, side * after <= STEEP
                is_free = (is_left_free or anchor == "start") and (is_right_free or anchor == "end")
                if is_free and abs((height := y + 17 * side) - zero) > 11 and height < floor - 4:
                    self.canvas.text(x, height, label, 13, MAIN, anchor=anchor)
                    break

    def arithmetic(self) -> None:
        """Set out the working, for an exact product, which has nothing to plot."""
        self._footer()
        lines = working.arithmetic(self._estimate)
        lines = lines[-MOST_BARS:] if len(lines) > 1 else []
        pitch = min((self._bottom - self._top) / max(len(lines), 1), 44)
        names = min(width_of((each.name for each in lines if each.amount), 18), WIDTH / 2)
        for place, line in enumerate(lines):
            y, is_total = self._top + (place + 0.5) * pitch, line.sign == "="
            text = partial(self.canvas.text, y=y, size=18, bold=is_total)
            if is_total:
                self.canvas.bar(MARGIN, WIDTH - MARGIN, y - pitch / 2, 1, RULE)
            text(MARGIN, text=line.sign, fill=QUIET)
            if line.amount:
                text(MARGIN + 28, text=line.name, room=names)
            left = MARGIN + (68 + names if line.amount or is_total else 28)
            text(left, text=line.amount or line.name, room=WIDTH - MARGIN - left)

    def _largest(
        self, items: Sequence[_Item], most: int, size: Callable[[_Item], float]
    ) -> tuple[Sequence[_Item], str]:
        """As many as there is room for, and what to begin the caption with if that is not all."""
        if len(items) <= most:
            return items, ""
        count = f"{len(items):,}"
        cut = self._say(f"The {most} largest of {count}: ", f"{count}件のうち大きい{most}件：")
        return sorted(items, key=size, reverse=True)[:most], cut

    def _rows(
        self, caption: str, bars: Sequence[Bar], axis: ChartAxis
    ) -> tuple[Callable[[float], float], list[tuple[Bar, float, float]]]:
        """Draws the labels and the axis. Gives a value's x, and each bar with its y and height."""
        canvas = self.canvas
        labels = min(width_of(each.label for each in bars) + 10, WIDEST_LABEL)
        remarks = min(width_of(e.remark for e in bars if e.ends or e.value is not None), 220)
        left, right = MARGIN + labels + 12, WIDTH - MARGIN - remarks - 24
        pitch = min((self._bottom - self._top - 48) / len(bars), 64)
        self._top += (self._bottom - self._top - 48 - pitch * len(bars)) / 3
        floor = self._top + pitch * len(bars)

        def x(value: float) -> float:
            return left + axis.share(value) * (right - left)

        for value, label in axis.ticks(
            self._language, (right - left) / width_of("0", 13), MOST_TICKS
        ):
            canvas.line([(x(value), self._top), (x(value), floor)], RULE if value else QUIET)
            canvas.text(x(value), floor + 14, label, 13, QUIET, anchor="middle")
        canvas.text((left + right) / 2, floor + 35, caption, 13, QUIET, anchor="middle", room=640)
        rows = []
        for place, bar in enumerate(bars):
            y, is_heading = self._top + (place + 0.5) * pitch, bar.value is None and not bar.ends
            size, fill = (13, QUIET) if is_heading else (15, INK)
            text = partial(canvas.text, y=y + 0.2 * pitch * is_heading, size=size, fill=fill)
            if is_heading:
                canvas.bar(MARGIN, WIDTH - MARGIN, y, pitch, "#FFFFFF")
            text(MARGIN, text=bar.label, bold=is_heading, room=labels)
            text(WIDTH - MARGIN, text=bar.remark, anchor="end", bold=is_heading, room=220)
            rows.append((bar, y, min(0.62 * pitch, 32)))
        return x, rows

    def _write(self, text: str, size: int, fill: str, *, bold: bool = False) -> None:
        for row in wrapped(text, size + 2 * bold, 2 if bold else 3):
            self.canvas.text(MARGIN, self._top + 0.6 * size, row, size, fill, bold=bold)
            self._top += 1.3 * size
        self._top += 5

    def _footer(self, *keys: str) -> None:
        """How to read the chart, its warnings, and the documents that it cites."""
        estimate, say = self._estimate, self._say
        lines = [row.line for row in estimate.computed.used] if estimate.computed else []
        cited = (e.citation.document for e in lines if e.citation and e.source != "model")
        sources = "; ".join(dict.fromkeys(cited))
        guesses = sum(
            each.source in ("model", "almanac")
            for each in lines
            if not (each.uses or is_allowance(each))
        )
        said = [
            *keys,
            *self._report.warnings,
            working.second_working(estimate),
            say(
                f"Inputs from a model's memory: {guesses}.",
                f"モデルの記憶による入力：{guesses}件。",
            )
            * bool(guesses),
            *where_asked(estimate),
            say(f"Sources: {sources}.", f"出典：{sources}。") * bool(sources),
        ]
        for row in reversed(wrapped(" ".join(filter(None, said)), 11, 3)):
            self.canvas.text(MARGIN, self._bottom, row, 11, QUIET)
            self._bottom -= 15
        self._bottom -= 6


def _apart(heights: Draws, floor: float) -> Draws:
    """The labels' heights, moved up from the floor until none covers another."""
    heights = heights.copy()
    for place in np.argsort(-heights):
        heights[place] = min(heights[place], floor)
        floor = heights[place] - 17
    return heights


def _values(bars: Sequence[Bar]) -> list[float]:
    return [e for bar in bars for e in (bar.value, *(bar.ends or ())) if e is not None]
