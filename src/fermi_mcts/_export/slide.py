"""One chart for a slide: a line that varies, or else the answer's range and what drives it."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from fermi_mcts._api import Estimate, summary
from fermi_mcts._api.tables import cells_in_words
from fermi_mcts._export.canvas import COLOURS
from fermi_mcts._export.conversions import titled
from fermi_mcts._export.grids import in_rows, index_across, is_series, labels_of
from fermi_mcts._export.plots import MOST_BARS, Bar, Series, Slide
from fermi_mcts._export.report import Report
from fermi_mcts._sheet import Breakdown, Index
from fermi_mcts._sheet.summands import in_goal_unit, summands
from fermi_mcts._units import Quantity, Unknown, format_number, physical, sum_terms
from fermi_mcts._units.draws import Draws

MOST_DRIVERS = 6


def slide(report: Report) -> str:
    drawn, estimate = Slide(report), report.estimate
    unit = report.labelled(summary.shown(estimate, 0).unit)
    has_range = estimate.interval.low != estimate.interval.high
    if report.sheet.solve and not has_range and (crossing := _crossing(report)):
        drawn.lines(*crossing)
    elif report.main_line and not (has_range and report.sheet.solve):
        _plot(drawn, report, report.main_line)
    elif has_range:
        answers = _cases(report) or [_answer(report, report.say("Answer", "答え"), estimate)]
        drawn.ranges(unit, answers, _drivers(report)[: max(MOST_BARS - len(answers) - 1, 0)])
    elif bars := _cases(report) or _parts(report):
        drawn.bars(unit, bars)
    else:
        drawn.arithmetic()
    return drawn.canvas.svg()


def _plot(drawn: Slide, report: Report, line: Breakdown) -> None:
    """Draw a line that varies: as lines over time, and else as bars, summed where it adds up."""
    if line.row.line.name in summands(line.computed):
        line = replace(line, row=in_goal_unit(line.computed, line.row))
    axis, seed = index_across(line.computed, line.indexes), report.estimate.seed
    is_line = is_series(line.computed, axis)
    axis = axis if is_line else line.indexes[0]
    others = [each.name for each in line.indexes if each != axis]
    whole = line.total(*others) if others else line
    if not is_line:
        line = whole or line
        drawn.bars(_caption(report, line), _members(report, line))
    elif whole is None:
        drawn.lines(_caption(report, line), axis.members, None, _series(line, axis, seed))
    else:
        parts = line.total(*others[1:]) if others[1:] else line
        members = _series(parts, axis) if parts and others else []
        [total] = _series(whole, axis, seed)
        total = Series(report.say("Total", "合計") * bool(others), total.values, total.band)
        shown = members if 1 < len(members) <= len(COLOURS) else []
        drawn.lines(_caption(report, whole), axis.members, total, shown)


def _caption(report: Report, line: Breakdown) -> str:
    by = [each.name for each in line.indexes]
    caption = report.say(f"{line.name} by {' and '.join(by)}", f"{'・'.join(by)}別の{line.name}")
    caption = titled(caption, line.unit)
    total, answer = line.total(), line.computed.answer.term.si
    if (
        total
        and not line.computed.solution
        and math.isclose(Quantity(total.values.item(), physical(total.unit)).si, answer)
    ):
        caption += report.say(". The answer is the total.", "。答えはその合計です。")
    return caption


def _band(line: Breakdown, seed: int | None) -> tuple[Draws, Draws] | None:
    return line.ends(seed) if seed is not None and line.row.term.varies else None


def _members(report: Report, line: Breakdown) -> list[Bar]:
    band, language = _band(line, report.estimate.seed), summary.language(report.estimate)
    low, high = band or (line.values, line.values)
    labels = labels_of(line.indexes)
    if band:
        remarks = [format_number(each, language=language, figures=3) for each in line.values.flat]
    else:
        remarks = cells_in_words(report.estimate, line, line.values)
    cells = zip(labels, line.values.flat, low.flat, high.flat, remarks, strict=True)
    return [Bar(label, e, (a, b) if a < b else None, remark) for label, e, a, b, remark in cells]


def _series(line: Breakdown, axis: Index, seed: int | None = None) -> list[Series]:
    """One for each member of the other indexes. With a seed, they have their ranges."""
    rows = partial(in_rows, indexes=line.indexes, axis=axis)
    band, values = _band(line, seed), rows(line.values)
    labels = labels_of(each for each in line.indexes if each != axis)
    return [
        Series(label, values[place], band and (rows(band[0])[place], rows(band[1])[place]))
        for place, label in enumerate(labels)
    ]


def _crossing(report: Report) -> tuple[str, list[str], Series, list[Series]] | None:
    """The goal on either side of the solution, and the target. None if it has no value there."""
    estimate, column = report.estimate, report.numeric.columns[0]
    assert column.equation
    name, goal, target = column.equation
    exact, shares = report.numeric.values(column), np.linspace(0.4, 1.6, 7)
    reached = report.numeric.values(column, {name: exact[name] * shares})[goal]
    if not (estimate.value and np.isfinite(reached).all()) or column.entries[name].scale.zero:
        return None
    reached[len(shares) // 2] = exact[target]
    caption = report.say(f"{goal} by {name}", f"{name}別の{goal}")
    caption = titled(caption, column.entries[goal].scale.unit)
    number = partial(format_number, language=summary.language(estimate), figures=3)
    sign = "%" * column.entries[name].is_percentage
    steps = [number(summary.shown(estimate, estimate.value * e).value) + sign for e in shares]
    return (
        caption,
        steps,
        Series("", reached),
        [Series(target, np.full(len(shares), exact[target]))],
    )


def _drivers(report: Report) -> list[Bar]:
    bars = []
    for each in report.influences.values() if report.advice else ():
        low, high = sorted(summary.shown(report.estimate, e).value for e in (each.low, each.high))
        bars += [Bar(each.name, None, (low, high), summary.percentage(each.share))] * bool(
            each.share
        )
    return bars[:MOST_DRIVERS]


def _cases(report: Report) -> list[Bar]:
    """The sheet's own answer, and each case's. Empty if it has none."""
    cases = report.case_estimates
    named = [(report.say("Base", "基準"), report.estimate), *cases.items()]
    return [_answer(report, name, each) for name, each in named] if cases else []


def _answer(report: Report, label: str, estimate: Estimate) -> Bar:
    """An answer as a bar, in the unit of the report's own, whatever its case is typed in."""
    interval = estimate.interval
    low, value, high = (
        summary.shown(report.estimate, each).value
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
