"""The numbers in a column: which cells are figures, and with which decimal mark."""

import math
import re
from collections.abc import Iterable

from fermi_mcts._documents.headers import read_unit
from fermi_mcts._tables import NumericCell
from fermi_mcts._units import Quantity
from fermi_mcts._units.characters import plain
from fermi_mcts._units.numerals import match_digits

_BEFORE = re.compile(r"(?P<open>\(?)(?P<sign>[-−+]?) ?(?P<money>[^\d\s(.,+−-]{0,4}) ?(?P<inner>-?)")
_AFTER = re.compile(  # A footnote's mark, and then the words.
    r"\.?(?:[⁰¹²³⁴-⁹*†]+|\[\^?\d+\])?(?P<gap>\s*)(?P<words>(?!\s|[-/:.,]?\d)[^()]{0,40}?)\)?"
)
_MARKS = ".,"
_NUMERAL = re.compile(r"\d[\d.,]*\d")
_MISSING = re.compile(r"(?i)|[-–—?]+|\.+|n/?a|n\.a\.|nan|null|none|tb[cd]|unknown|#[a-z/0]+[!?]?")


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_figure(cell: str) -> bool:
    return isinstance(cell, NumericCell) or any(read_cell(cell, mark) for mark in _MARKS)


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    shown: set[str] = set()
    for cell in cells:
        if not isinstance(cell, NumericCell) and len(possible := _marks(cell)) == 1:
            shown |= possible
    return shown


def has_decimal_commas(prose: str) -> bool:
    """One "rooms 1,2" is not enough to show it."""
    numerals = set(_NUMERAL.findall(prose))
    return marks_shown(numerals) == {","} and sum(_marks(x) == {","} for x in numerals) > 1


def with_decimal_points(prose: str) -> str:
    """Of prose with decimal commas: 2.340 as 2340, and 4,350 as 4.35. The rest reads either way."""

    def rewritten(numeral: re.Match[str]) -> str:
        read = is_ambiguous(numeral[0]) and read_cell(numeral[0], ",")
        return f"{read[0]:g}" if read else numeral[0]

    return _NUMERAL.sub(rewritten, prose)


def is_ambiguous(cell: str) -> bool:
    return len(_marks(cell)) == 2 and read_cell(cell, ".") != read_cell(cell, ",")


def _marks(cell: str) -> set[str]:
    return (
        {mark for mark in _MARKS if read_cell(cell, mark)} if "," in cell or "." in cell else set()
    )


def read_cell(cell: str, mark: str) -> tuple[float, Quantity | None] | None:
    """The number, and what 1 stands for with the words around it. None unless all is understood."""
    mark = "." if isinstance(cell, NumericCell) else mark
    cell = cell if cell.isascii() else plain(cell)
    before = _BEFORE.match(cell)
    digits = match_digits(cell, before.end(), mark) if before else None
    if not (before and digits and (after := _AFTER.fullmatch(cell, digits.end))):
        return None
    is_negative = before["open"] or before["inner"] or before["sign"] in ("-", "−")
    number, one = -digits.value if is_negative else digits.value, None
    if before["money"] or after["words"]:
        one = read_unit(after["words"], before["money"], " " * bool(after["gap"]))  # 1.5B, 1.5 B
        if one is None:
            return None
    return (number, one) if math.isfinite(number) else None
