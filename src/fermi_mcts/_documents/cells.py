"""The numbers in a column: which cells are figures, and with which decimal mark."""

import math
import re
from collections.abc import Iterable

from fermi_mcts._documents.headers import read_unit
from fermi_mcts._tables import NumericCell
from fermi_mcts._units import Quantity
from fermi_mcts._units.characters import plain

_CELL = re.compile(
    r"(?P<open>\(?)(?P<sign>[-−+]?) ?(?P<before>[^\d\s(.,+−-]{0,4}) ?(?P<inner>-?)"
    r"(?P<digits>\d{1,3}(?:(?!\n)[\s'’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|\.\d+)(?P<exponent>[eE][-+]?\d+)?"
    r"(?:[⁰¹²³⁴-⁹*†]+|\[\^?\d+\])?(?P<gap>\s*)(?P<after>(?![-/:.]\d)[^()]{0,40}?)(?:\)?)"
)
_WITH = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|[\d\s'’]*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|[\d\s'’]*)(?:,\d+)?"),
}
_NUMERAL = re.compile(r"\d[\d.,]*\d")
_GROUPING = {".": re.compile(r"[,\s'’]"), ",": re.compile(r"[.\s'’]")}
_MISSING = re.compile(r"(?i)|[-–—?]+|\.+|n/?a|n\.a\.|nan|null|none|tb[cd]|unknown|#[a-z/0]+[!?]?")


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_figure(cell: str) -> bool:
    return isinstance(cell, NumericCell) or any(read_cell(cell, mark) for mark in _WITH)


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
        {mark for mark in _WITH if read_cell(cell, mark)} if "," in cell or "." in cell else set()
    )


def read_cell(cell: str, mark: str) -> tuple[float, Quantity | None] | None:
    """The number, and what 1 stands for with the words around it. None unless all is understood."""
    mark = "." if isinstance(cell, NumericCell) else mark
    cell = cell if cell.isascii() else plain(cell)
    if not (parts := _CELL.fullmatch(cell)) or not _WITH[mark].fullmatch(parts["digits"]):
        return None
    digits = _GROUPING[mark].sub("", parts["digits"]).replace(mark, ".")
    number = float(digits + (parts["exponent"] or ""))
    is_negative = parts["open"] or parts["inner"] or parts["sign"] in ("-", "−")
    one = None
    if parts["before"] or parts["after"]:
        one = read_unit(parts["after"], parts["before"], " " * bool(parts["gap"]))  # 1.5B, 1.5 B
        if one is None:
            return None
    return (-number if is_negative else number, one) if math.isfinite(number) else None
