"""The lines that vary, in words: as small tables with totals, or each as one phrase."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context

from fermi_mcts._api.result import Estimate
from fermi_mcts._api.summary import language, speaker
from fermi_mcts._sheet import Breakdown, Index, Row, breakdowns
from fermi_mcts._text import one_line
from fermi_mcts._units import Quantity, describe_unit, exact_figures, format_number, physical
from fermi_mcts._units.draws import Draws

ROUGH_FIGURES = 3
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


def tables(estimate: Estimate, *, turned: bool = False) -> list[ShownTable]:
    """The first index runs down, and the second across, unless they are `turned`."""
    lines = breakdowns(estimate.computed) if estimate.computed else []
    return [table for line in lines for table in tables_of(estimate, line, turned=turned)]


def tables_of(estimate: Estimate, line: Breakdown, *, turned: bool = False) -> Iterator[ShownTable]:
    """One, or one for each member of a third index."""
    order = [*line.indexes[:2][:: -1 if turned else 1], *line.indexes[2:]]
    down, *others = order
    for place, member in enumerate(others[1].members) if others[1:] else [(0, "")]:

        def cells(part: Breakdown | None, place: int = place) -> list[list[str]]:
            return _in_words(estimate, line, _grid(part, order, place)) if part else []

        rows, header = cells(line), [down.name, *(others[0].members if others else [""])]
        below = line.total(down.name)
        rows += cells(below)
        if others and (beside := line.total(others[0].name)):
            header.append(_total(estimate, line, beside))
            totals = cells(beside) + cells(below and below.total(others[0].name))
            rows = [row + total for row, total in zip(rows, totals, strict=True)]
        labels = [*down.members, *([_total(estimate, line, below)] if below else [])]
        name = one_line(line.name) + (member and f", {others[1].name} {member}")
        unit = unit_of(line)
        yield ShownTable(
            name=line.name,
            title=f"{name} ({unit})" if unit not in ("", name) else name,
            header=tuple(header),
            rows=tuple((label, *row) for label, row in zip(labels, rows, strict=True)),
            has_totals=below is not None,
            inputs=() if others else _inputs(line, down),
        )


def unit_of(line: Breakdown) -> str:
    return (
        describe_unit(line.unit).replace("percent", "%").replace("degC", "°C").replace("degF", "°F")
        if line.unit
        else ""
    )


def _inputs(line: Breakdown, index: Index) -> tuple[Row | None, ...]:
    rows = line.computed.rows
    parts = {rows[name].at.get(index.name): rows[name] for name in line.row.parts}
    found = (parts.get(place, parts.get(None)) for place in range(len(index.members)))
    return tuple(None if row is None or row.uses else row for row in found)


def _total(estimate: Estimate, line: Breakdown, total: Breakdown) -> str:
    word = speaker(estimate)("Total", "合計")
    return f"{word} ({unit})" if (unit := unit_of(total)) not in ("", unit_of(line)) else word


def _grid(part: Breakdown, order: list[Index], place: int) -> Draws:
    """With two axes, of which one that is summed or absent has the length 1."""
    axes = [part.indexes.index(each) for each in order if each in part.indexes]
    lengths = [len(each.members) if each in part.indexes else 1 for each in order]
    return part.values.transpose(axes).reshape([*lengths, 1, 1][:3])[:, :, place]


def _in_words(estimate: Estimate, line: Breakdown, grid: Draws) -> list[list[str]]:
    unit, things = physical(line.unit), line.unit.things
    is_rough = line.row.term.varies

    def written(value: float) -> str:
        figures = ROUGH_FIGURES if is_rough else exact_figures(Quantity(value, unit), things)
        if PLAIN[0] <= abs(value) < PLAIN[1]:
            return format(
                Context(figures, ROUND_HALF_UP).create_decimal(repr(value)).normalize(), ",f"
            )
        return format_number(value, language=language(estimate), figures=figures)

    return [[written(float(f"{value:.13g}")) for value in row] for row in grid]
