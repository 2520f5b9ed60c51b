"""Cells that are pasted from a spreadsheet, or lines of text, as lines of the sheet."""

import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from fermi_mcts._errors import InputError
from fermi_mcts._record import Record
from fermi_mcts._sheet import Line, Row, Sheet, compute, folded, read_sheet, renamed, unused_name
from fermi_mcts._sheet.lines import MAX_LINES
from fermi_mcts._text import one_line, so_many
from fermi_mcts._web.draft import DraftRow, PageDraft, as_name

ROUNDING = 1e-3
"""A total of rounded cells may miss their sum by half a unit each, by half the smallest cell,
and by this share of it."""
YEARS = range(1900, 2101)

_BRACKETED = re.compile(r"(\D{0,4})\(([^()]+)\)(\D{0,4})")


class Paste(Record):
    draft: PageDraft
    key: str
    """The row that it is pasted in. The empty one under the others is not in the draft."""
    column: int | None = None
    """0 for the values, and from 1 the cases. None for the names."""
    text: str


class Pasted(Record):
    fills: dict[str, str]
    """What to type in that column, or as values, by the rows' keys."""
    lines: list[Line]
    """New ones, to stand above the row."""
    said: list[str]


def pasted(paste: Paste) -> Pasted:
    """Raises `InputError` for what could be meant in more than one way."""
    if paste.text.count("\n") + len(paste.draft.rows) > MAX_LINES:
        raise InputError(f"A sheet may have at most {MAX_LINES:,} lines.")
    if "\t" not in paste.text and "=" in paste.text and not paste.column:
        return _added(paste.draft, _written(paste.text), [])
    lines, said = _headed(_cells(paste.text))
    rows = list(dropwhile(lambda row: row.key != paste.key, paste.draft.rows))
    is_on_line = paste.column is not None and len(rows) > 1 and rows[0].name
    if (paste.column or is_on_line) and not any(line.name for line in lines):
        if re.search(r"\n\s*\n", paste.text.strip()):
            raise InputError("The column has an empty cell. Paste the parts one at a time.")
        return _filled(rows, lines, said)
    if paste.column:
        raise InputError("A case takes one column of figures, without their names.")
    return _added(paste.draft, *_totalled(lines, said))


def _written(text: str) -> list[Line]:
    sheet = read_sheet(f"#\n{text}")  # With no question, a first comment is a heading.
    if sheet.cases or sheet.want or sheet.above:
        raise InputError("It has settings or cases, so open it as a .fermi file instead.")
    return list(sheet.lines)


def _cells(text: str) -> list[list[str]]:
    """An empty row is left out, and so is an empty cell."""
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True))
    except csv.Error as error:
        raise InputError(f"The cells cannot be read: {error}.") from error
    rows = [row[0].split("=", 1) if len(row) == 1 else row for row in rows]
    return [cells for row in rows if (cells := list(filter(None, map(one_line, row))))]


def _headed(table: list[list[str]]) -> tuple[list[Line], list[str]]:
    """A first row without a figure, above rows that have one, is a header."""
    lines = [_line(cells) for cells in table]
    if not any(line.text for line in lines[1:]):
        return lines, []
    first, last = lines[0].text, len(lines) - 2
    is_year = first.isdecimal() and int(first) in YEARS and last in _totals(lines[1:])
    if first and not is_year:
        return lines, []
    header = ", ".join(table[0])
    headed = lines[1].model_copy(update={"heading": header})
    return [headed, *lines[2:]], [f"“{header}” was read as a header."]


def _line(cells: list[str]) -> Line:
    """A name, a figure with any unit beside it, and notes. Any of them may be missing."""
    name = "" if _amount(_signed(cells[0])) else cells[0]
    rest = cells[bool(name) :]
    places = [n for n, cell in enumerate(rest) if _is_value(cell)]
    if len(places) > 1:
        raise InputError(
            f"The row “{', '.join(cells)[:80]}” has {len(places)} figures, and a line has one. "
            "Copy one column of figures, with or without their names."
        )
    if not places:
        return Line(name=name, text="", note=", ".join(rest))
    before, text, after = rest[: places[0]], _signed(rest[places[0]]), rest[places[0] + 1 :]
    if before and _amount(f"{before[-1]} {text}"):
        text = f"{before.pop()} {text}"
    if after and _amount(f"{text} {after[0]}"):
        text = f"{text} {after.pop(0)}"
    return Line(name=name, text=text, note=", ".join(before + after))


def _is_value(cell: str) -> bool:
    """One that cannot be read counts too, so that its line says why."""
    is_numeric = any(map(str.isdigit, cell)) and not cell[0].isalpha()
    return is_numeric or "[" in cell or _amount(cell) is not None


def _signed(cell: str) -> str:
    """Accounts write a negative figure in brackets."""
    found = _BRACKETED.fullmatch(cell)
    return f"-{''.join(found.groups())}" if found and _amount(found[2]) else cell


def _amount(text: str) -> Row | None:
    if not any(map(str.isdigit, text)):
        return None
    return compute(Sheet(lines=(Line(name="cell", text=text),))).rows.get("cell")


def _totals(lines: Sequence[Line]) -> dict[int, list[int]]:
    """By its place, each line that equals the sum of others, with their places.

    A total comes last or first. One further in is a subtotal only if the last line is a total too.
    """
    amounts = {n: row for n, line in enumerate(lines) if (row := _amount(line.text))}

    def is_sum(total: int, parts: list[int]) -> bool:
        whole, sizes = amounts[total], [amounts[n].term.si for n in parts]
        if len(parts) < 2 or not whole.term.si:
            return False
        miss = abs(math.fsum(sizes) / whole.term.si - 1)
        is_rounding = miss < ROUNDING and miss * abs(whole.value) <= len(parts) / 2
        return is_rounding and all(2 * miss < abs(each / whole.term.si) for each in sizes if each)

    if len(places := list(amounts)) < 3:
        return {}
    if is_sum(places[-1], places[:-1]):
        return {places[-1]: places[:-1]}
    totals: dict[int, list[int]] = {}
    uncounted: list[int] = []
    for place in places:
        group = list(takewhile(lambda n: n not in totals, uncounted[::-1]))[::-1]
        if parts := next((each for each in (uncounted, group) if is_sum(place, each)), None):
            totals[place], uncounted = parts, uncounted[: -len(parts)]
        uncounted = [*uncounted, place]
    if places[-1] in totals:
        return totals
    return {places[0]: places[1:]} if is_sum(places[0], places[1:]) else {}


def _totalled(lines: list[Line], said: list[str]) -> tuple[list[Line], list[str]]:
    """Each line gets a name of its own, and each total becomes the sum that it is."""
    totals, names = _totals(lines), list[str]()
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
    """A line that waits for a value takes its namesake's. No other value is replaced."""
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
    """A column goes down the lines as far as the next formula."""
    room = [*rows[:1], *takewhile(lambda row: not row.uses, rows[1:-1])]
    if len(lines) != len(room) and (totals := _totals(lines)):
        said = [*said, *(f"{lines[n].text} was read as a total, and left out." for n in totals)]
        lines = [line for place, line in enumerate(lines) if place not in totals]
    if len(lines) > len(room):
        raise InputError(
            f"That is {len(lines)} figures, for {so_many(len(room), 'line')} from here down. "
            "Paste them in “Add a line” to make a line of each."
        )
    fills = {row.key: line.text for row, line in zip(room, lines, strict=False)}
    return Pasted(fills=fills, lines=[], said=[f"Filled {so_many(len(fills), 'line')}.", *said])
