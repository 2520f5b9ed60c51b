"""Working a computed sheet through for many values of its ranges at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from fermi_mcts._units import Literal
from fermi_mcts._units.cells import gather, narrow
from fermi_mcts._units.draws import Draws, evaluate_draws

if TYPE_CHECKING:
    from fermi_mcts._sheet.rows import Computed, Row

RangeKey = tuple[str, int]
"""A range, by its line and its place in that line."""
Draw = Callable[[RangeKey, Literal], Draws]
"""A range's SI values: one for each draw, or one for all."""

BATCH = 200_000
"""Lines that vary take so few draws at a time that the largest has about this many numbers."""
FEWEST_IN_A_BATCH = 16


def draws_of(computed: Computed, top: Row, draw: Draw, size: int) -> Draws:
    """One line's SI values, with the draws along the last axis. An exact line has only one."""
    return np.concatenate([e for row, e in flow(computed, top, draw, size) if row is top], axis=-1)


def flow(computed: Computed, top: Row, draw: Draw, size: int) -> Iterator[tuple[Row, Draws]]:
    """The lines under `top` with their SI values, each at once or in several batches of draws."""
    at_once: dict[str, Row] = {}
    batched: dict[str, Row] = {}
    for row in computed.under(top):
        is_small = row.size <= max(len(row.parts), 1) and batched.keys().isdisjoint(row.uses)
        (at_once if is_small or not row.term.varies else batched)[row.line.name] = row
    needed = {name for row in batched.values() for name in row.uses} & at_once.keys()
    whole: dict[str, Draws] = {}
    yield from _worked(computed, at_once, whole, needed, draw, size)
    if not batched:
        return
    step = max(BATCH // max(row.size for row in batched.values()), FEWEST_IN_A_BATCH)
    drawn = cache(draw)
    for start in range(0, size, step):

        def cut(values: Draws, start: int = start) -> Draws:
            return values[..., start : start + step] if values.shape[-1:] == (size,) else values

        values = {name: cut(whole[name]) for name in needed}
        width = min(step, size - start)
        yield from _worked(computed, batched, values, (), lambda *e: cut(drawn(*e)), width)


def _worked(
    computed: Computed,
    rows: Mapping[str, Row],
    values: dict[str, Draws],
    kept: Collection[str],
    draw: Draw,
    width: int,
) -> Iterator[tuple[Row, Draws]]:
    """Adds to `values`, and drops each after its last use, unless it is to be `kept`."""
    last_users = {used: name for name, row in rows.items() for used in row.uses}
    for name, row in rows.items():
        found = values[name] = _value(computed, row, values, draw)
        shape = (*found.shape[:-1], width if row.term.varies else 1)
        yield row, found if found.shape == shape else np.broadcast_to(found, shape)
        for used in row.uses:
            if last_users[used] == name and used not in kept:
                del values[used]


def _value(computed: Computed, row: Row, values: Mapping[str, Draws], draw: Draw) -> Draws:
    term, indexes, places = row.term, computed.layout.indexes, count()
    if not term.varies:
        return term.cells.values if term.cells else np.asarray(term.si)
    if row.parts:
        return gather(indexes, row.over, [(computed.rows[n].at, values[n]) for n in row.parts])
    found = evaluate_draws(
        term.formula, values, lambda each: draw((row.line.name, next(places)), each), indexes
    )
    return narrow(indexes, found, row.at) if row.at and found.ndim > 1 else found
