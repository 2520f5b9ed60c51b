"""The number in a cell, and the decimal mark that it is written with."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from fermi_mcts._documents.headers import unit_quantity
from fermi_mcts._units import Quantity
from fermi_mcts._units.characters import plain
from fermi_mcts._units.numerals import match_digits
from fermi_mcts._workbooks import Cell, Formatted, NumberFormat, NumericCell, Unreadable, text_of

LARGEST = 1e100
"""A number above this is not read, so that no sum or product of cells overflows."""
LOCAL_SIGNS = {
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "Rs": ("INR", "PKR", "LKR", "NPR", "MUR"),
    "zł": ("PLN",),
    "Kč": ("CZK",),
    "Ft": ("HUF",),
    "lei": ("RON", "MDL"),
}
"""They leave it to the header to say which of these currencies they are."""

_BEFORE = re.compile(r"(?P<open>\(?)(?P<sign>[-−+]?) ?(?P<money>[^\d\s(.,+−-]{0,4}) ?(?P<inner>-?)")
_AFTER = re.compile(  # A footnote's mark or a ledger's minus, and then the words.
    r"\.?(?:[⁰¹²³⁴-⁹*†]+|\[\^?\d+\]|(?P<minus>-$))?"
    r"(?P<gap>\s*)(?P<words>(?!\s|[-/:.,]?\d)[^()]{0,40}?)\)?"
)
_LOCAL_MONEY = re.compile(r"^(kr|Rs)\.? ?(?=[-\d])|(?<=\d)(?:,[-–])? ?(?:(kr|zł|Kč|Ft|lei)\.?)?$")
_MARKS = ".,"
_NUMERAL = re.compile(r"\d[\d.,]*\d")
_BLANK = re.compile(r"(?i)[$€£]? *[-–—]*|\.+|n/?a|n\.a\.|nan|null|none")
_WANTING = re.compile(r"(?i)\?+|tb[acd]|unknown|#[a-z/0]+[!?]?")


class Signs(NamedTuple):
    """What a cell shows around its number."""

    one: Quantity | None = None
    """What 1 stands for with those signs and words."""
    divisor: float = 1.0
    """Of a number format: the cell's value over the number that it shows."""
    is_format: bool = False
    local: str = ""
    """One of `LOCAL_SIGNS`."""


NO_SIGNS = Signs()


def is_blank(cell: Cell) -> bool:
    """Whether it says that there is nothing to enter."""
    return isinstance(cell, str) and bool(_BLANK.fullmatch(cell.strip()))


def is_missing(cell: Cell) -> bool:
    """Whether it is blank, or stands in for a value that is not known."""
    return isinstance(cell, Unreadable) or is_blank(cell) or bool(_WANTING.fullmatch(text_of(cell)))


def is_figure(cell: Cell) -> bool:
    return any(read_number(cell, mark) for mark in _MARKS)


def read_number(cell: Cell, mark: str) -> tuple[float, Signs] | None:
    """A cell's number and signs, if all is understood. `mark` is the decimal mark of text."""
    if isinstance(cell, Formatted):
        return cell.value, _signs_of(cell.format)
    if type(cell) is float and abs(cell) <= LARGEST:
        return cell, NO_SIGNS
    if type(cell) is Unreadable:
        return None
    text = text_of(cell)
    text = text if text.isascii() else plain(text)
    mark = "." if isinstance(text, NumericCell) else mark
    local = "".join(map("".join, _LOCAL_MONEY.findall(text)[:1]))
    text = _LOCAL_MONEY.sub("", text)
    before = _BEFORE.match(text)
    digits = match_digits(text, before.end(), mark) if before else None
    if not (before and digits and (after := _AFTER.fullmatch(text, digits.end))):
        return None
    is_negative = before["open"] or before["inner"] or after["minus"] or before["sign"] in {*"-−"}
    number, signs = -digits.value if is_negative else digits.value, NO_SIGNS
    if before["money"] or after["words"]:
        one = unit_quantity(
            after["words"], before["money"], " " * bool(after["gap"])
        )  # 1.5B, 1.5 B
        if one is None:
            return None
        signs = Signs(one)
    signs = signs._replace(local=local) if local else signs
    return (number, signs) if abs(number) <= LARGEST else None


def marks_shown(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    return {mark for cell in cells if len(possible := _marks(cell)) == 1 for mark in possible}


def is_ambiguous(cell: Cell) -> bool:
    return len(_marks(cell)) == 2 and read_number(cell, ".") != read_number(cell, ",")


def has_decimal_commas(prose: str) -> bool:
    """Whether several numbers show it, and none a point. One "rooms 1,2" is not enough."""
    numerals = set(_NUMERAL.findall(prose))
    return marks_shown(numerals) == {","} and sum(_marks(x) == {","} for x in numerals) > 1


def with_decimal_points(prose: str) -> str:
    """Prose with decimal commas, rewritten where unclear: 2.340 as 2340, and 4,350 as 4.35."""

    def rewritten(numeral: re.Match[str]) -> str:
        read = is_ambiguous(numeral[0]) and read_number(numeral[0], ",")
        return f"{read[0]:g}" if read else numeral[0]

    return _NUMERAL.sub(rewritten, prose)


@lru_cache(maxsize=1024)
def _signs_of(shown: NumberFormat) -> Signs:
    one = unit_quantity(shown.after.strip(), shown.before, " " * shown.after[:1].isspace())
    return Signs(one if shown.before or shown.after else None, shown.divisor, is_format=True)


def _marks(cell: Cell) -> set[str]:
    has_mark = isinstance(cell, str) and ("," in cell or "." in cell)
    return {mark for mark in _MARKS if read_number(cell, mark)} if has_mark else set()
