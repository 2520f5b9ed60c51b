"""One chart for a slide: a line that varies, or else the answer's range and what drives it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from fermi_mcts._api import Estimate, summary
from fermi_mcts._api.remarks import where_asked
from fermi_mcts._export.canvas import (
    HEIGHT,
    INK,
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
from fermi_mcts._units import Unknown, format_number, sum_terms

MOST_BARS = 12
MOST_DRIVERS = 6
MOST_TICKS = 8
WIDEST_LABEL = 290
WIDE = 10
"""A range whose ends are further apart than this factor gets a logarithmic axis."""


@dataclass(frozen=True)
class Bar:
    """A row of a chart. With no `ends` and no `value`, it is a heading."""

    label: str
    value: float | None = None
    ends: tuple[float, float] | None = None
    remark: str = ""


def slide(report: Report) -> str:
    drawn, estimate = _Slide(report), report.estimate
    if estimate.interval.low != estimate.interval.high:
        drawn.ranges()
    elif bars := _cases(report) or _parts(report):
        drawn.bars(_shown_unit(report), bars)
    else:
        drawn.arithmetic()
    return drawn.canvas.svg()


def _shown_unit(report: Report) -> str:
    return report.labelled(summary.shown(report.estimate, 0).unit)


def _cases(report: Report) -> list[Bar]:
    """The sheet's own answer, and each case's. Empty if it has none."""
    cases = report.case_estimates
    named = [(report.say("Base", "基準"), report.estimate), *cases.items()]
    return [_answer(name, each) for name, each in named] if cases else []


def _answer(label: str, estimate: Estimate) -> Bar:
    interval = estimate.interval
    low, value, high = (
        summary.shown(estimate, each).value
        for each in (interval.low, estimate.value, interval.high)
    )
    return Bar(label, value, (low, high) if low < high else None, summary.figure(estimate))


def _parts(report: Report) -> list[Bar]:
    """The lines that an answer adds up. Empty if it is any other formula."""
    estimate, computed = report.estimate, report.estimate.computed
    terms = sum_terms(computed.answer.term.formula) if computed else []
    names = [(sign, term.name) for sign, term in terms if isinstance(term, Unknown)]
    if not (computed and 1 < len(names) == len(terms)) or computed.answer.term.readings:
        return []
    rows = [(sign, computed.rows[name]) for sign, name in names]
    if any(row.term.dimension != computed.answer.term.dimension for _, row in rows):
        return []
    values = [row.value_in(estimate.unit) * (-1 if sign == "-" else 1) for sign, row in rows]
    return [
        Bar(
            name,
            summary.shown(estimate, value).value,
            None,
            summary.amount(estimate, value, figures=None),
        )
        for (_, name), value in zip(names, values, strict=True)
    ]


class _Slide:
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
        self._write(
            summary.figure(self._estimate) if is_exact else report.answer_in_words, 19, MAIN
        )
        self._top += 14

    def ranges(self) -> None:
        """The answer's range, each case's, and how far each input moves it, on one axis."""
        report, estimate, say = self._report, self._estimate, self._say
        bars = _cases(report) or [_answer(say("Answer", "答え"), estimate)]
        drivers = [each for each in report.influences.values() if each.share and report.advice]
        drivers = drivers[: min(MOST_DRIVERS, max(MOST_BARS - len(bars) - 1, 0))]
        if drivers:
            share = say("Share of the uncertainty", "不確かさの割合")
            bars.append(Bar(say("What drives it", "答えを動かす要素"), remark=share))
        for each in drivers:
            low, high = sorted(summary.shown(estimate, e).value for e in (each.low, each.high))
            bars.append(Bar(each.name, None, (low, high), summary.percentage(each.share)))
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
        x, rows = self._rows(_shown_unit(report), bars, axis)
        for bar, y, height in rows:
            if bar.ends:
                self.canvas.bar(*map(x, bar.ends), y, height, PALE if bar.value is None else MAIN)
            if bar.value is not None:
                self.canvas.dot(x(bar.value), y, min(height / 2 - 1, 7), MAIN)
                self.canvas.dot(x(bar.value), y, min(height / 2 - 3, 5), "#FFFFFF")
            elif bar.ends and (middle := bars[0].value) is not None:
                self.canvas.bar(x(middle) - 1, x(middle) + 1, y, height, MAIN)

    def bars(self, caption: str, bars: Sequence[Bar]) -> None:
        say, largest = self._say, sorted(bars, key=lambda each: -abs(each.value or 0))[:MOST_BARS]
        cut = say(
            f"These are the {len(largest)} largest of {len(bars):,}.",
            f"{len(bars):,}件のうち大きい{len(largest)}件です。",
        )
        key = say("Whiskers are 90% ranges.", "ひげは90%範囲です。")
        self._footer(cut * (len(largest) < len(bars)), key * any(each.ends for each in largest))
        bars = largest if len(largest) < len(bars) else bars
        x, rows = self._rows(caption, bars, ChartAxis.from_zero(_values(bars)))
        for bar, y, height in rows:
            self.canvas.bar(x(0), x(bar.value or 0), y, height, "#6FA3CF" if bar.ends else MAIN)
            if bar.ends:
                self.canvas.bar(*map(x, bar.ends), y, 1.5, INK)
                for end in map(x, bar.ends):
                    self.canvas.bar(end - 0.75, end + 0.75, y, height / 2, INK)

    def arithmetic(self) -> None:
        """An exact product has nothing to plot, so its working is set out."""
        self._footer()
        lines = summary.arithmetic(self._estimate)
        lines = lines[-MOST_BARS:] if len(lines) > 1 else []
        pitch = min((self._bottom - self._top) / max(len(lines), 1), 44)
        names = min(width_of((each.name for each in lines[:-1]), 18), WIDTH / 2)
        for place, line in enumerate(lines):
            y, is_total = self._top + (place + 0.5) * pitch, line.sign == "="
            text = partial(self.canvas.text, y=y, size=18, bold=is_total)
            if is_total:
                self.canvas.bar(MARGIN, WIDTH - MARGIN, y - pitch / 2, 1, RULE)
            text(MARGIN, text=line.sign, fill=QUIET)
            if line.amount:
                text(MARGIN + 28, text=line.name, room=names)
            left = MARGIN + 68 + names
            text(left, text=line.amount or line.name, room=WIDTH - MARGIN - left)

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
        guesses = sum(each.source in ("model", "almanac") for each in lines if not each.uses)
        said = [
            *keys,
            *self._report.warnings,
            summary.second_working(estimate) if estimate.interval.kind == "unconfirmed" else "",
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


def _values(bars: Sequence[Bar]) -> list[float]:
    return [e for bar in bars for e in (bar.value, *(bar.ends or ())) if e is not None]
