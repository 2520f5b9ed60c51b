"""The lines that vary, in words: as tables with totals."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np

from fermi_mcts._api.result import Estimate
from fermi_mcts._api.summary import language, speaker
from fermi_mcts._sheet import Breakdown, Index, Row, breakdowns
from fermi_mcts._text import one_line
from fermi_mcts._units import (
    Quantity,
    currency_of,
    describe_unit,
    exact_figures,
    format_number,
    physical,
)
from fermi_mcts._units.draws import Draws

ROUGH_FIGURES = 3
PLAIN = (1e-4, 1e15)
"""The sizes of number that are written out, so that a column's digits line up."""

_SIGNS = {"percent": "%", "degC": "°C", "degF": "°F"}


@dataclass(frozen=True)
class ShownTable:
    name: str
    title: str
    """The line's name and unit, and any member of a third index."""
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """Each starts with its member."""
    has_totals: bool
    """Whether the last row is one."""
    inputs: tuple[Row | None, ...] = ()
    """With one index, the input that each member takes its value from, if any."""


def tables(estimate: Estimate) -> list[ShownTable]:
    lines = breakdowns(estimate.computed) if estimate.computed else []
    return [table for line in lines for table in tables_of(estimate, line)]


def tables_of(
    estimate: Estimate, line: Breakdown, *, turned: bool = False, scaled: bool = True
) -> Iterator[ShownTable]:
    """The first index runs down and the second across, unless they are `turned`. Each member of a
    third has a table. Unless it is `scaled`, large figures each say their own "million"."""
    order = [*line.indexes[:2][:: -1 if turned else 1], *line.indexes[2:]]
    down, *others = order
    below = line.total(down.name)
    beside = line.total(others[0].name) if others else None
    corner = below.total(others[0].name) if below and beside else None
    bands = [(line, beside), (below, corner)] if below else [(line, beside)]
    grid = np.vstack([np.hstack([_grid(part, order) for part in e if part]) for e in bands])

    say, scale = speaker(estimate), _scale(line) if scaled else 1
    unit = _unit(estimate, line, scale)

    def total(part: Breakdown | None) -> list[str]:
        own = _unit(estimate, part, scale) if part else ""
        return (
            [say("Total", "合計") + (f" ({own})" if own not in ("", unit) else "")] if part else []
        )

    header = (down.name, *(others[0].members if others else [""]), *total(beside))
    for place, member in enumerate(others[1].members if others[1:] else [""]):
        name = one_line(line.name) + (member and f", {others[1].name} {member}")
        rows = _in_words(estimate, line, grid[:, :, place] / scale, scale < _scale(line))
        labels = [*down.members, *total(below)]
        yield ShownTable(
            name=line.name,
            title=f"{name} ({unit})" if unit not in ("", name) else name,
            header=header,
            rows=tuple((label, *row) for label, row in zip(labels, rows, strict=True)),
            has_totals=below is not None,
            inputs=() if others else _inputs(line, down),
        )


def _inputs(line: Breakdown, index: Index) -> tuple[Row | None, ...]:
    rows = line.computed.rows
    parts = {rows[name].at.get(index.name): rows[name] for name in line.row.parts}
    found = (parts.get(place, parts.get(None)) for place in range(len(index.members)))
    return tuple(None if row is None or row.uses else row for row in found)


def _grid(part: Breakdown, order: list[Index]) -> Draws:
    """With three axes, of which one that is summed or absent has the length 1."""
    axes = [part.indexes.index(each) for each in order if each in part.indexes]
    lengths = [len(each.members) if each in part.indexes else 1 for each in order]
    return part.values.transpose(axes).reshape([*lengths, 1, 1][:3])


def _scale(line: Breakdown) -> float:
    """Rough figures that all run to millions are given in millions."""
    sizes = np.abs(line.values[line.values != 0])
    is_large = line.row.term.varies and sizes.size and sizes.min() >= 1e6 and sizes.max() < PLAIN[1]
    return 1e6 if is_large else 1


def _unit(estimate: Estimate, line: Breakdown, scale: float) -> str:
    unit = describe_unit(line.unit) if line.unit else ""
    for word, sign in _SIGNS.items():
        unit = unit.replace(word, sign)
    return (speaker(estimate)("million ", "百万") + unit).strip() if scale > 1 else unit


def _in_words(
    estimate: Estimate, line: Breakdown, grid: Draws, has_scales: bool
) -> list[list[str]]:
    unit, things = physical(line.unit), line.unit.things
    is_rough = line.row.term.varies
    is_money = not is_rough and bool(currency_of(unit))

    def written(value: float) -> str:
        figures = ROUGH_FIGURES if is_rough else exact_figures(Quantity(value, unit), things)
        if has_scales or not PLAIN[0] <= abs(value) < PLAIN[1]:
            return format_number(value, language=language(estimate), figures=figures)
        number = Context(figures, ROUND_HALF_UP).create_decimal(repr(value)).normalize()
        return format(number, ",f")

    rows = [[written(float(f"{value:.13g}")) for value in row] for row in grid]
    decimals = {len(cell.partition(".")[2]) for row in rows for cell in row}
    if is_money and max(decimals) in (1, 2):  # Where one has cents, all have.
        return [[f"{Decimal(cell.replace(',', '')):,.2f}" for cell in row] for row in rows]
    return rows
