"""Reading cells that were copied from a spreadsheet: figures, headers and totals."""

import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import takewhile

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Line, Row, Sheet, compute
from fermi_mcts._text import one_line

ROUNDING = 1e-3
"""A total of rounded cells may miss their sum by half a unit each, by half the smallest cell,
and by this share of it."""
YEARS = range(1900, 2101)

_BRACKETED = re.compile(r"(\D{0,4})\(([^()]+)\)(\D{0,4})")


def block_of(text: str) -> list[list[str]]:
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True)
        return [list(map(one_line, row)) for row in rows]
    except csv.Error as error:
        raise InputError(f"The cells cannot be read: {error}.") from error


def filled_cells(block: list[list[str]]) -> list[list[str]]:
    """The block without its empty rows and cells."""
    rows = [row[0].split("=", 1) if len(row) == 1 else row for row in block]
    return [cells for row in rows if (cells := list(filter(None, map(one_line, row))))]


def headed(table: list[list[str]]) -> tuple[list[Line], list[str]]:
    """The rows as lines, with a first row that has no figure as their heading, and notices."""
    lines = [line_of_cells(cells) for cells in table]
    if not any(line.text for line in lines[1:]):
        return lines, []
    first, last = lines[0].text, len(lines) - 2
    if first and not (is_year(first) and last in totals_of(lines[1:])):
        return lines, []
    header = ", ".join(table[0])
    headed = lines[1].model_copy(update={"heading": header})
    return [headed, *lines[2:]], [f"“{header}” was read as a header."]


def line_of_cells(cells: list[str]) -> Line:
    """A name, a figure with any unit beside it, and notes. Any of them may be missing."""
    name = "" if _amount(signed(cells[0])) else cells[0]
    rest = cells[bool(name) :]
    places = [n for n, cell in enumerate(rest) if is_value(cell)]
    if len(places) > 1:
        raise InputError(
            f"The row “{', '.join(cells)[:80]}” has {len(places)} figures, and a line has one. "
            "Copy one column of figures, with or without their names."
        )
    if not places:
        return Line(name=name, text="", note=", ".join(rest))
    before, text, after = rest[: places[0]], signed(rest[places[0]]), rest[places[0] + 1 :]
    if before and _amount(f"{before[-1]} {text}"):
        text = f"{before.pop()} {text}"
    if after and _amount(f"{text} {after[0]}"):
        text = f"{text} {after.pop(0)}"
    return Line(name=name, text=text, note=", ".join(before + after))


def is_value(cell: str) -> bool:
    """Whether a cell is meant as a figure. An unreadable one counts, so that its line says why."""
    is_numeric = any(map(str.isdigit, cell)) and not cell[0].isalpha()
    return is_numeric or "[" in cell or _amount(cell) is not None


def is_year(cell: str) -> bool:
    return len(cell) == 4 and cell.isdecimal() and int(cell) in YEARS


def signed(cell: str) -> str:
    """The cell with a minus in place of the brackets that accounts put around a negative."""
    found = _BRACKETED.fullmatch(cell)
    return f"-{''.join(found.groups())}" if found and _amount(found[2]) else cell


def _amount(text: str) -> Row | None:
    if not any(map(str.isdigit, text)):
        return None
    return compute(Sheet(lines=(Line(name="cell", text=text),))).rows.get("cell")


def totals_of(lines: Sequence[Line]) -> dict[int, list[int]]:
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
