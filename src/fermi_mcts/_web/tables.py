"""A line that varies, as the table that the page shows under it."""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from fermi_mcts._api import Estimate, summary
from fermi_mcts._api.tables import ShownTable, tables_of
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Breakdown, Computed, Index, Row, folded
from fermi_mcts._sheet.indexes import EVERY, Key, key_of, layout_of
from fermi_mcts._units import cell_name, split_name
from fermi_mcts._units.cells import Place
from fermi_mcts._web.draft import DraftRow
from fermi_mcts._web.reading import ParsedDraft

View = dict[str, Any]
"""`static/types.d.ts` has its shape."""

CELLS_AT_FIRST = 300
"""Tables are open, from the top, while they have no more cells than this in all."""
MOST_CELLS = 2000
MOST_HEIRS = 3


@dataclass(frozen=True)
class LineTable:
    reading: ParsedDraft
    name: str
    members: tuple[DraftRow, ...]
    varies_by: tuple[str, ...]
    """As it is computed. It may be laid out by more."""

    @property
    def head(self) -> DraftRow:
        return self.reading.rows[self.name]

    @cached_property
    def own(self) -> dict[Key, DraftRow]:
        """The members' rows, but for those that name what is no member."""
        layout, found = layout_of(self.reading.sheet.indexes), {}
        for row in self.members[::-1]:
            with suppress(InputError):
                found[key_of(layout.place(cell_name("line", row.at)))] = row
        return found

    @cached_property
    def indexes(self) -> list[Index]:
        names = {name for key, row in self.own.items() if row.has_value for name, _ in key}
        names |= {each.name for each in self.reading.draft.indexes if each.key in self.head.by}
        return [e for e in self.reading.sheet.indexes if e.name in {*names, *self.varies_by}]

    @property
    def size(self) -> int:
        return math.prod(len(each.members) for each in self.indexes)

    @property
    def places(self) -> Iterator[Place]:
        names = [each.name for each in self.indexes]
        for positions in product(*(range(len(each.members)) for each in self.indexes)):
            yield dict(zip(names, positions, strict=True))

    def cell(self, place: Place) -> DraftRow:
        """Its row. One that is yet to be typed in has its key already, to keep the cursor."""
        if row := self.own.get(key_of(place)):
            return row
        name = layout_of(self.reading.sheet.indexes).name_of(self.name, place)
        at = split_name(name)[1]
        serial = zlib.crc32(ascii((self.head.key, at)).encode())
        while (key := f"{self.head.key[:30]}-{serial:x}") in self._keys:
            serial += 1
        return DraftRow(key=key, name=name, text="", of=self.head.key, at=at)

    def place_of(self, key: str) -> Place:
        """Of that row, or else of the first cell."""
        own = (dict(place) for place, row in self.own.items() if row.key == key)
        spare = (place for place in self.places if self.cell(place).key == key)
        return next(own, None) or next(spare, None) or next(self.places)

    @cached_property
    def _keys(self) -> set[str]:
        return {row.key for row in self.members}


def line_tables(reading: ParsedDraft, computed: Computed) -> dict[str, LineTable]:
    """A table for each line, by its key. One that does not vary has no indexes."""
    members: dict[str, list[DraftRow]] = {}
    for row in reading.rows.values():
        members.setdefault(row.of, []).append(row)
    return {
        row.key: LineTable(
            reading, name, tuple(members.get(row.key, ())), whole.over if whole else ()
        )
        for name, row in reading.rows.items()
        if not row.of
        for whole in [_whole(computed, name)]
    }


def with_tables(
    rows: dict[str, View],
    found: dict[str, LineTable],
    cases: Sequence[Computed | None],
    voice: Estimate,
) -> None:
    """Adds each to its line's view, and the figures of its members. `cases` begin with the base."""
    room = CELLS_AT_FIRST
    for key, table in found.items():
        if not table.indexes:
            continue
        is_open = table.size <= room if table.head.is_open is None else table.head.is_open
        room -= table.size * is_open
        names = [each.name for each in table.indexes]
        totals = [_total(each, table.name, voice) for each in cases]
        rows[key]["table"] = view = {
            "label": summary.varying_by(voice, names),
            "by": names,
            "isOpen": is_open,
            "excess": "",
            "members": [],
            "grids": [],
            "totals": totals if totals[0] and set(names) == set(table.varies_by) else [],
        }
        if is_open and table.size > MOST_CELLS:
            view["excess"] = f"It has {table.size:,} cells, and the page shows {MOST_CELLS:,}."
        elif is_open and len(names) > 1:
            view["grids"] = list(_grids(table, cases[0], voice))
        elif is_open:
            view["members"] = list(_members(rows, table, cases, voice))


def strays(found: dict[str, LineTable]) -> list[View]:
    """The members that have values but are in no index, with those that could take them over."""
    holders: dict[str, list[LineTable]] = {}
    for table in found.values():
        layout = layout_of(table.reading.sheet.indexes)
        for member in (each for row in table.members if row.has_value for each in row.at):
            try:
                layout.place(cell_name("line", [member]))
            except InputError:
                if not any(member in members for members in layout.indexes.values()):
                    holders.setdefault(member, []).append(table)
    return [
        {"member": member, "count": len(held), "heirs": _heirs(member, held)[:MOST_HEIRS]}
        for member, held in holders.items()
    ]


def _heirs(member: str, held: Sequence[LineTable]) -> list[str]:
    taken = {folded(e) for table in held for row in table.members if row.has_value for e in row.at}
    free = [
        [each for each in index.members if folded(each) not in taken]
        for index in held[0].reading.sheet.indexes
        if index.members[0].isdecimal() == member.isdecimal()
    ]
    return [each for members in free for each in members]


def _whole(computed: Computed | None, name: str) -> Row | None:
    """The line with any exceptions."""
    if computed is None or (whole := cell_name(name, [EVERY])) in computed.errors:
        return None
    return computed.rows.get(whole) or computed.rows.get(name)


def _breakdown(computed: Computed | None, name: str) -> Breakdown | None:
    row = _whole(computed, name)
    return (
        Breakdown(computed, row)
        if computed and row and row.over and not math.isnan(row.value)
        else None
    )


def _worded(line: Breakdown, value: float, voice: Estimate) -> str:
    figure = replace(line.row.term, cells=None)
    row = replace(line.row, term=figure, value=float(f"{value:.13g}"), unit=line.unit)
    return summary.row_amount(voice, row, 3)


def _total(computed: Computed | None, name: str, voice: Estimate) -> str:
    total = (line := _breakdown(computed, name)) and line.total()
    return _worded(total, float(total.values), voice) if total else ""


def _column(computed: Computed | None, table: LineTable, voice: Estimate) -> list[str]:
    line = _breakdown(computed, table.name)
    if line is None or list(line.indexes) != table.indexes:
        return [""] * table.size
    return [_worded(line, value, voice) for value in line.values]


def _members(
    rows: dict[str, View], table: LineTable, cases: Sequence[Computed | None], voice: Estimate
) -> Iterator[View]:
    """The rows of a table by one index: one for each member, with or without a value."""
    head = rows[table.head.key]
    columns = [_column(each, table, voice) for each in cases]
    for place, base, *others in zip(table.places, *columns, strict=True):
        row = table.cell(place)
        blank = {"name": row.name, "error": "", "missing": []}
        view = rows.setdefault(row.key, blank | {"cases": [{"error": ""} for _ in others]})
        if not row.text.strip():
            view["amount"] = base or head.get("amount", "")
        for cell, other in zip(view["cases"], others, strict=True):
            cell["amount"] = cell.get("amount") or other * (
                other != base or bool(head.get("isStep"))
            )
        yield _cell(row)


def _cell(row: DraftRow) -> View:
    return row.model_dump(include={"key", "name", "of", "at"})


def _grids(table: LineTable, computed: Computed | None, voice: Estimate) -> Iterator[View]:
    """The first index runs down and the second across. Each member of a third has a grid."""
    down, across, *third = table.indexes
    line = _breakdown(computed, table.name)
    # In a table of millions, a bare number that is typed in a cell would be in doubt.
    shown = list(tables_of(voice, line, scaled=False)) if line else []
    is_whole = line is not None and list(line.indexes) == table.indexes
    for layer, member in enumerate(third[0].members if third else [""]):
        own = shown[layer] if is_whole else None
        rows = []
        for n, label in enumerate(down.members):
            cells = []
            for m in range(len(across.members)):
                place = {down.name: n, across.name: m} | {each.name: layer for each in third}
                figure = _figure(shown, line, place) if line else ""
                cells.append(_cell(table.cell(place)) | {"figure": figure})
            totals = own.rows[n][len(cells) + 1 :] if own else ()
            rows.append({"label": label, "cells": cells, "totals": totals})
        layer_name = f", {third[0].name} {member}" if third else ""
        yield {
            "title": own.title
            if own
            else (shown[0].title if len(shown) == 1 else table.name) + layer_name,
            "header": own.header if own else (down.name, *across.members),
            "rows": rows,
            "totals": own.rows[-1] if own and own.has_totals else (),
        }


def _figure(shown: Sequence[ShownTable], line: Breakdown, place: Place) -> str:
    down, across, layer, *_ = (*(place[each.name] for each in line.indexes), 0, 0)
    return shown[layer].rows[down][across + 1]
