"""Reading one column of cells as labels, dates or numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._documents.cells import (
    LARGEST,
    LOCAL_SIGNS,
    NO_SIGNS,
    Signs,
    is_ambiguous,
    is_blank,
    is_figure,
    is_missing,
    marks_shown,
    read_number,
)
from fermi_mcts._documents.database import ColumnKind, Grain
from fermi_mcts._documents.dates import (
    DateOrder,
    Period,
    find_order,
    from_number,
    read_period,
    with_years,
    without_time,
)
from fermi_mcts._documents.headers import SHARE, Header, read_header
from fermi_mcts._text import one_line
from fermi_mcts._units import Quantity, currency_of
from fermi_mcts._units.units import linear_factor
from fermi_mcts._workbooks import Cell, Unreadable, text_of

LONGEST_LABEL = 200
BLOCK = 2048
"""So many plain numbers are read at once."""
GRAINS: tuple[Grain, ...] = ("day", "month", "quarter", "year")

_YEAR = re.compile(r"(?i).*\b(?:year|yr|fy|jahr|année|año|built|opened|founded)\b.*|年度?")
_DATE = re.compile(r"(?i)(?:.* )?(?:date|day|month|period|datum|monat|fecha)|日付")
_IDENTIFIER = re.compile(
    r"(?i)(?:.* )?(?:id|code|zip|postcode|phone|sku|ref)|.+ (?:no\.?|nr\.?|#)"
    r"|(?:invoice|order|account|part) number"
)
_DOLLARS = ("CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", "BRL")


@dataclass
class ColumnValues:
    """A column's values: floats with NaN for none, or else text with None."""

    name: str
    kind: ColumnKind
    values: NDArray[Any]
    unread: dict[int, str] = field(default_factory=dict)
    """What each cell said that could not be read, by its row."""
    units: str | NDArray[Any] = ""
    """One for all rows, or one for each."""
    grain: Grain | None = None
    order: DateOrder | None = None
    """If it is unsure, the values have the day first."""


def find_kind(name: str, sample: Sequence[Cell]) -> ColumnKind:
    """What most of the cells that say anything are."""
    name, header = name.replace("_", " "), read_header(name)
    if not (cells := [cell for cell in sample if not is_missing(cell)]):
        return "number" if header.unit or any(type(x) is Unreadable for x in sample) else "label"
    texts = list(map(text_of, cells))
    figures = list(filter(is_figure, cells))
    if _DATE.fullmatch(name):
        texts = list(map(from_number, texts))
    may_be_dates = 2 * len(figures) <= len(cells) or _DATE.fullmatch(name) or _YEAR.fullmatch(name)
    is_a_rate = "/" in header.unit or bool(currency_of(header.unit))
    if may_be_dates and not is_a_rate and 2 * sum(map(_is_date, texts)) > len(cells):
        return "date"
    is_code = _IDENTIFIER.fullmatch(name) or any(re.fullmatch(r"0\d{3,}", x) for x in texts)
    if is_code and not header.unit:
        return "label"
    is_number = 2 * len(figures) >= len(cells) or (header.unit and 5 * len(figures) >= len(cells))
    return "number" if is_number and not _are_names(texts) else "label"


def _is_date(text: str) -> bool:
    return read_period(without_time(text)) is not None


def _are_names(texts: Sequence[str]) -> bool:
    """Whether the cells are names, such as 1st and 2nd or the rooms 5A and 3B, and no amounts."""
    ends = [found[1] for x in texts if (found := re.fullmatch(r"\d+(st|nd|rd|th|[A-F])", x))]
    return 2 * len(ends) >= len(texts) and (len(set(ends)) > 1 or "st" in ends)


def read_labels(name: str, cells: Sequence[Cell]) -> ColumnValues:
    labels: dict[Cell, str | None] = dict.fromkeys(cells)
    unknown = set()
    for cell in labels:
        if type(cell) is str and cell.isascii() and cell.isalnum():  # Quick, for identifiers.
            labels[cell] = cell[:LONGEST_LABEL]
        elif type(cell) is Unreadable:
            unknown.add(cell)
        else:
            text = one_line(unicodedata.normalize("NFKC", text_of(cell)))
            labels[cell] = text[:LONGEST_LABEL] or None
    return ColumnValues(name, "label", _mapped(labels.__getitem__, cells), _written(cells, unknown))


def read_dates(name: str, cells: Sequence[Cell], context: Period) -> ColumnValues:
    """A column of dates, or of labels if neither they nor the table's `context` has a year."""
    distinct = list(dict.fromkeys(cells))
    texts = [without_time(text_of(cell)) for cell in distinct]
    days = list(dict.fromkeys(texts))
    spelled = with_years(list(map(from_number, days)))
    order = find_order(spelled, context)
    periods = {x: read_period(y, order or "day") for x, y in zip(days, spelled, strict=True)}
    known = [each for each in periods.values() if each]
    if 2 * sum(bool(each.year) for each in known) <= len(known):
        # A year that starts in April is not one calendar year.
        if not context.year or known != sorted(known):
            return read_labels(name, cells)
        periods = {x: y and y._replace(year=y.year or context.year) for x, y in periods.items()}
    grains = Counter(each.grain for each in periods.values() if each and each.year)
    grain = max(grains, key=lambda each: (grains[each], GRAINS.index(each)))
    iso = {
        text: each.iso
        for text, each in periods.items()
        if each and each.year and GRAINS.index(each.grain) <= GRAINS.index(grain)
    }
    firsts = [each.endswith("-01") for each in set(iso.values())]
    if grain == "day" and order != "unsure" and len(firsts) > 1 and all(firsts):
        grain = "month"  # As a spreadsheet stores one.
    dates = dict(zip(distinct, map(iso.get, texts), strict=True))
    odd = {cell for cell, read in dates.items() if not read and not is_blank(cell)}
    values = _mapped(dates.__getitem__, cells)
    return ColumnValues(name, "date", values, _written(cells, odd), grain=grain, order=order)


def find_mark(sample: Sequence[Cell], in_table: set[str], delimiter: str | None) -> str | None:
    """The decimal mark that the column or the table shows; else a point, or None if in doubt."""
    if len(shown := marks_shown(sample)) == 1:
        return min(shown)
    shown = shown or in_table
    unclear = [text_of(cell) for cell in sample if is_ambiguous(cell)]
    # Beside a plain 900, 1,400 may be thousands even where the prices have decimal commas.
    has_hundreds = any(re.fullmatch(r"[1-9]\d\d", text_of(cell)) for cell in sample)
    if len(shown) == 1 and not (has_hundreds and any(min(shown) in text for text in unclear)):
        return min(shown)
    is_round = unclear and all(re.search(r"\d\.\d00\b", text) for text in unclear)
    return None if len(shown) > 1 or (unclear and (shown or delimiter == ";" or is_round)) else "."


def read_numbers(
    name: str,
    cells: Sequence[Cell],
    mark: str | None,
    stated: Header | Sequence[Header | None],
    *,
    is_one_measure: bool,
) -> ColumnValues:
    """A column of numbers. `stated` is the unit and scale of the column, or of each row.

    With no `mark`, a cell such as 4.200 is unreadable. A column of one measure has its units
    converted to the commonest; a list of facts keeps each row's own.
    """
    values, signs, unread = _numbers(cells, mark)
    if isinstance(stated, Header) and not signs:
        return ColumnValues(name, "number", _scaled(values, stated.scale), unread, stated.unit)
    headers = repeat(stated) if isinstance(stated, Header) else stated
    shown = map(signs.get, range(len(cells)), repeat(NO_SIGNS))
    kinds: dict[tuple[Signs, Header | None], int] = {}
    codes = np.array([kinds.setdefault(x, len(kinds)) for x in zip(shown, headers, strict=False)])
    ones = [_one(name, own, header) if header else None for own, header in kinds]
    counts = np.bincount(codes[~np.isnan(values)], minlength=len(ones))
    if is_one_measure:
        ones = _in_one_unit(ones, counts.tolist())
    ones = _in_their_money(ones, [own.local for own, _ in kinds])
    for row in np.flatnonzero(
        np.isin(codes, [i for i, x in enumerate(ones) if x is None])
    ).tolist():
        unread |= {} if is_blank(cells[row]) else {row: text_of(cells[row])}
    values = _scaled(values, np.array([x.value if x else np.nan for x in ones])[codes])
    units = np.array([x.unit if x else "" for x in ones], object)
    used = set(units[counts > 0])
    return ColumnValues(
        name, "number", values, unread, units[codes] if len(used) > 1 else "".join(used)
    )


def _numbers(
    cells: Sequence[Cell], mark: str | None
) -> tuple[NDArray[np.float64], dict[int, Signs], dict[int, str]]:
    @cache
    def read(cell: Cell) -> tuple[float, Signs] | None:
        if mark:
            return read_number(cell, mark)
        return None if is_ambiguous(cell) else read_number(cell, ".") or read_number(cell, ",")

    values = np.full(len(cells), np.nan)
    signs, unread = {}, {}
    for start in range(0, len(cells), BLOCK):
        block = cells[start : start + BLOCK]
        if mark and (plain := _plain_numbers(block, mark)) is not None:
            values[start : start + BLOCK] = plain
            continue
        for row, cell in enumerate(block, start):
            if found := read(cell):
                values[row] = found[0]
                if found[1] is not NO_SIGNS:
                    signs[row] = found[1]
            elif not is_blank(cell):
                unread[row] = text_of(cell)
    return values, signs, unread


def _plain_numbers(cells: Sequence[Cell], mark: str) -> NDArray[np.float64] | None:
    """All at once, if each is empty or has only digits and a decimal mark."""
    filled: Sequence[Any] = cells
    if mark == ",":
        if {*map(type, cells)} != {str} or "." in (joined := "\0".join(filled)):
            return None
        filled = joined.replace(",", ".").split("\0")
    if "" in filled:
        filled = [np.nan if cell == "" else cell for cell in filled]
    with suppress(ValueError, TypeError):
        numbers = np.fromiter(map(float, filled), np.float64, len(filled))
        return None if (np.abs(numbers) > LARGEST).any() else numbers
    return None


def _one(name: str, signs: Signs, header: Header) -> Quantity:
    """What 1 in a cell stands for. A number format never outranks the header's unit."""
    one = signs.one
    if one == Quantity(1, "m") and (
        signs.divisor == 1e6 or currency_of(header.unit) or read_header(f"{name} (m)").multiple > 1
    ):
        one = Quantity(1e6)
    if one and header.unit and one.unit not in ("", SHARE):
        is_dollar = one.unit == "USD" and header.unit.startswith(_DOLLARS)
        one = Quantity(one.value) if signs.is_format or is_dollar else one
    # `#,##0,` shows thousands. Unless the cell or the header says so, the value itself is meant.
    is_scaled = header.multiple != 1 or (one and one.value != 1)
    return header.applied(1 / signs.divisor if is_scaled else 1, one)


def _in_one_unit(ones: Sequence[Quantity | None], counts: Sequence[int]) -> list[Quantity | None]:
    """Each in the commonest unit where it converts. A bare number takes the only unit there is."""
    units: Counter[str] = Counter()
    for one, count in zip(ones, counts, strict=True):
        units[one.unit if one else ""] += count
    stated = [unit for unit, count in units.most_common() if count and unit]
    if not stated or stated[0] == SHARE:
        return list(ones)

    def converted(one: Quantity) -> Quantity:
        if not one.unit:
            return Quantity(one.value, stated[0]) if len(stated) == 1 else one
        return (
            one.to(stated[0]) if one.unit != SHARE and linear_factor(one.unit, stated[0]) else one
        )

    return [one and converted(one) for one in ones]


def _in_their_money(ones: Sequence[Quantity | None], signs: Sequence[str]) -> list[Quantity | None]:
    """Each, or None where a local sign does not fit, as with 100 kr in a column of euros."""

    def fits(one: Quantity, sign: str) -> bool:
        currency = currency_of(one.unit)
        return currency in LOCAL_SIGNS[sign] if currency else {*signs} <= {sign, ""}

    pairs = zip(ones, signs, strict=True)
    return [one if one and (not sign or fits(one, sign)) else None for one, sign in pairs]


def _scaled(values: NDArray[np.float64], by: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """The values scaled, with 53.8% as exactly 0.538, so that a threshold of 53.8% meets it."""
    if np.all(by == 1):
        return values
    return np.where(by == 0.01, np.round(values * by, 14), values * by)


def _mapped(read: Callable[[Cell], str | None], cells: Sequence[Cell]) -> NDArray[Any]:
    return np.fromiter(map(read, cells), object, len(cells))


def _written(cells: Sequence[Cell], odd: set[Any]) -> dict[int, str]:
    return {row: text_of(cell) for row, cell in enumerate(cells) if cell in odd} if odd else {}
