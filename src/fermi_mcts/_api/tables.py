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
    exact_figures,
    format_number,
    physical,
    unit_label,
)
from fermi_mcts._units.draws import Draws

ROUGH_FIGURES, EXACT_FIGURES, TYPED_FIGURES = 3, 5, 12
PLAIN = (1e-4, 1e15)
"""The sizes of number that are written out, so that a column's digits line up."""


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
        cells = grid[:, :, place] / scale
        words = cells_in_words(estimate, line, cells, has_scales=scale < _scale(line))
        rows = np.reshape(words, cells.shape)
        labels = [*down.members, *total(below)]
        yield ShownTable(
            name=line.name,
            title=f"{name} ({unit})" if unit not in ("", name) else name,
            header=header,
            rows=tuple((label, *row) for label, row in zip(labels, rows.tolist(), strict=True)),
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
    unit = unit_label(line.unit)
    return (speaker(estimate)("million ", "百万") + unit).strip() if scale > 1 else unit


def cells_in_words(
    estimate: Estimate, line: Breakdown, values: Draws, *, has_scales: bool = False
) -> list[str]:
    """With the same decimals in all. Rough figures that run to thousands have three digits each."""
    numbers = [Decimal(f"{value + 0.0:.14g}").normalize() for value in values.flat]
    plain = [each for each in numbers if PLAIN[0] <= abs(each) < PLAIN[1]]
    is_rough = line.row.term.varies
    decimals = (
        None if is_rough and max(map(abs, plain), default=0) >= 1000 else _decimals(line, plain)
    )

    def written(number: Decimal) -> str:
        if has_scales or (number and not PLAIN[0] <= abs(number) < PLAIN[1]):
            figures = ROUGH_FIGURES if is_rough else exact_figures(Quantity(float(number)))
            return format_number(float(number), language=language(estimate), figures=figures)
        if decimals is None:
            return f"{Context(ROUGH_FIGURES, ROUND_HALF_UP).normalize(number):,f}"
        return f"{number.quantize(Decimal(10) ** -decimals, ROUND_HALF_UP, Context(40)):,f}"

    return list(map(written, numbers))


def _decimals(line: Breakdown, numbers: list[Decimal]) -> int:
    """All that they have, if those are few or were typed. Otherwise enough for the smallest."""
    if not numbers:
        return 0
    needed = max(0, *(-int(each.as_tuple().exponent) for each in numbers))
    least, *_, most = sorted(each.adjusted() + 1 for each in numbers * 2)
    enough, unit = max(0, ROUGH_FIGURES - least), line.unit
    if line.row.term.varies:
        return min(needed, enough)
    is_money = bool(currency_of(physical(unit)))
    parts = [line.computed.rows[name] for name in line.row.parts]
    is_typed = parts and all(not e.uses and e.unit.powers == unit.powers for e in parts)
    if most + needed <= (TYPED_FIGURES if is_typed else EXACT_FIGURES + 1):
        return 2 if is_money and needed == 1 else needed
    if is_money:
        return max(2, enough) * bool(needed)
    is_count = unit.things and not any(power > 0 for _, power in unit.powers)
    return min(needed, max(enough, 0 if is_count else EXACT_FIGURES - most))
