"""Cells that are pasted from a spreadsheet, or lines of text, as lines of the sheet."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from pydantic import SerializeAsAny

from fermi_mcts._errors import InputError
from fermi_mcts._record import Record
from fermi_mcts._sheet import Line, Sheet, compute, folded, read_sheet, renamed, unused_name
from fermi_mcts._sheet.indexes import layout_of
from fermi_mcts._sheet.lines import MAX_LINES
from fermi_mcts._text import so_many
from fermi_mcts._web.blocks import placed
from fermi_mcts._web.cells import block_of, filled_cells, headed, totals_of
from fermi_mcts._web.draft import DraftRow, PageDraft, as_name
from fermi_mcts._web.reading import read
from fermi_mcts._web.tables import LineTable, line_tables


class Paste(Record):
    draft: PageDraft
    key: str
    """The row that it is pasted in. The empty one under the others is not in the draft."""
    column: int | None = None
    """0 for the values, and from 1 the cases. None for the names."""
    of: str = ""
    """If that row is a member's, which need not be in the draft either, the key of its line."""
    text: str


class Pasted(Record):
    fills: dict[str, str]
    """What to type in that column, or as values, by the rows' keys."""
    lines: list[SerializeAsAny[Line]]
    """New ones, to stand above the row."""
    said: list[str]
    members: tuple[DraftRow, ...] = ()
    """Members' rows that `fills` needs, and that the draft lacks."""


def pasted(paste: Paste) -> Pasted:
    """Raises `InputError` for what could be meant in more than one way."""
    if paste.text.count("\n") + len(paste.draft.rows) > MAX_LINES:
        raise InputError(f"A sheet may have at most {MAX_LINES:,} lines.")
    if "\t" not in paste.text and "=" in paste.text and not paste.column:
        return _added(paste.draft, _written(paste.text), [])
    if in_table := _in_table(paste, block := block_of(paste.text)):
        return in_table
    lines, said = headed(filled_cells(block))
    rows = list(dropwhile(lambda row: row.key != paste.key, paste.draft.rows))
    is_on_line = paste.column is not None and len(rows) > 1 and rows[0].name
    if (paste.column or is_on_line) and not any(line.name for line in lines):
        if re.search(r"\n\s*\n", paste.text.strip()):
            raise InputError("The column has an empty cell. Paste the parts one at a time.")
        return _filled(rows, lines, said)
    if paste.column:
        raise InputError("A case takes one column of figures, without their names.")
    return _added(paste.draft, *_totalled(lines, said))


def _in_table(paste: Paste, block: list[list[str]]) -> Pasted | None:
    """None unless it is pasted in a table, or its rows or columns are named after members."""
    reading = read(paste.draft)
    if not (indexes := reading.sheet.indexes):
        return None
    table = line_tables(reading, compute(reading.sheet)).get(paste.of or paste.key)
    found = None if paste.of else placed(block, indexes, {})
    if not found and table and table.indexes and paste.column is not None:
        found = placed(block, indexes, table.place_of(paste.key))
    if not found:
        return None
    lines: list[Line] = []
    if table is None or paste.column is None:
        name = unused_name(
            as_name(found.title) or "line", [*reading.rows, *(e.name for e in indexes)]
        )
        lines = [head := DraftRow(key=f"p{secrets.token_hex(4)}", name=name, text="")]
        table = LineTable(replace(reading, rows={name: head}), name, (), ())
    cells = [(table.cell(place), text) for place, text in found.values]
    fills = {row.key: text for row, text in cells}
    said = [f"Filled {so_many(len(fills), 'cell')}.", *found.said]
    # A figure for all members has no more use once each has its own.
    places = [place for place, text in found.values if text]
    is_whole = places and layout_of(indexes).first_gap(places) is None
    if is_whole and table.head.text and not (paste.column or table.head.uses):
        fills[table.head.key] = ""
    held = {row.key for row in table.members}
    members = tuple(row for row, _ in cells if row.key not in held)
    return Pasted(fills=fills, lines=lines, said=said, members=members)


def _written(text: str) -> list[Line]:
    sheet = read_sheet(f"#\n{text}")  # With no question, a first comment is a heading.
    if sheet != Sheet(lines=sheet.lines):
        raise InputError("It has settings, indexes or cases, so open it as a .fermi file instead.")
    return list(sheet.lines)


def _totalled(lines: list[Line], said: list[str]) -> tuple[list[Line], list[str]]:
    """The lines, each with a name of its own, and with each total as the sum that it is."""
    totals, names = totals_of(lines), list[str]()
    for place, line in enumerate(lines):
        unnamed = "total" if place in totals else f"line {place + 1}"
        names.append(unused_name(as_name(line.name) or unnamed, names))
    changes = [{"name": name} for name in names]
    for place, parts in totals.items():
        changes[place]["text"] = " + ".join(f"[{names[n]}]" for n in parts)
        said = [
            *said,
            f"“{names[place]}”, {lines[place].text}, is a sum of others, so it is now a formula.",
        ]
    return [line.model_copy(update=new) for line, new in zip(lines, changes, strict=True)], said


def _added(draft: PageDraft, lines: list[Line], said: list[str]) -> Pasted:
    """Add the lines. One fills an empty namesake, and no other value is replaced."""
    waiting = {folded(row.name): row.key for row in draft.rows if not row.text.strip()}
    taken = {folded(row.name) for row in draft.rows} - waiting.keys()
    names = [*taken, *waiting, *(line.name for line in lines)]
    new = {e.name: unused_name(e.name, names) for e in lines if folded(e.name) in taken}
    fills, added = {}, []
    for line in lines:
        name, text = new.get(line.name, line.name), renamed(line.text, new)
        if key := waiting.pop(folded(name), None):
            fills[key] = text
        else:
            added.append(line.model_copy(update={"name": name, "text": text}))
    clashes = [f"There is a line “{old}” already, so this is “{new[old]}”." for old in new]
    return Pasted(fills=fills, lines=added, said=said + clashes)


def _filled(rows: Sequence[DraftRow], lines: list[Line], said: list[str]) -> Pasted:
    """Fill a column of figures down the lines, as far as the next formula."""
    room = [*rows[:1], *takewhile(lambda row: not row.uses, rows[1:-1])]
    if len(lines) != len(room) and (totals := totals_of(lines)):
        said = [*said, *(f"{lines[n].text} was read as a total, and left out." for n in totals)]
        lines = [line for place, line in enumerate(lines) if place not in totals]
    if len(lines) > len(room):
        raise InputError(
            f"That is {len(lines)} figures, for {so_many(len(room), 'line')} from here down. "
            "Paste them in “Add a line” to make a line of each."
        )
    fills = {row.key: line.text for row, line in zip(room, lines, strict=False)}
    return Pasted(fills=fills, lines=[], said=[f"Filled {so_many(len(fills), 'line')}.", *said])
