"""How a line's name is written, with any members, and the query that may follow its value."""

import re
from collections.abc import Sequence
from functools import lru_cache

from fermi_mcts._units.characters import plain
from fermi_mcts._units.errors import FormulaError, quoted

BRACKETED = r"\[[^\[\]]*(?:\[[^\[\]]*\] ?)?\]"
"""A pattern for a line's name in a value: `[takings]`, or `[takings[Cork]]`."""
QUOTED = r'"(?:[^"\\]|\\.)*"'
QUERY = rf'\bfrom (?:{QUOTED}|[^":#]{{1,200}}): (?:{QUOTED}|[^"#]|"(?!.*")){{0,2000}}'
"""A pattern for a query on the user's tables, which may follow a line's value."""
MAX_NAME_LENGTH = 200

_OPEN_WITH_QUERY = re.compile(rf"(\s*[?？][^:]{{0,100}}?) ?({QUERY}).*", re.DOTALL)
_CELL = re.compile(r"([^\[\]]+?) ?[\[［]([^\[\]]+)[\]］]")


def with_query_apart(value: str) -> tuple[str, str]:
    """`? km from trips: sum of km` as `? km` and its query. Any other value has none."""
    found = _OPEN_WITH_QUERY.fullmatch(value)
    return (found[1], value[found.start(2) :].strip()) if found else (value, "")


@lru_cache(maxsize=8192)
def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise FormulaError(f"A name must be 1 to {MAX_NAME_LENGTH} printable characters.")
    stem, members = split_name(name)
    if set(plain("".join([stem, *members]))) & set("[]:"):
        raise FormulaError(f"{quoted(name)} cannot be a name: it has a square bracket or a colon.")
    return cell_name(stem, members)


def cell_name(stem: str, members: Sequence[str]) -> str:
    """Such as `takings[Cork, 2027]`."""
    return f"{stem}[{', '.join(members)}]" if members else stem


@lru_cache(maxsize=8192)
def split_name(name: str) -> tuple[str, tuple[str, ...]]:
    """The inverse of `cell_name`."""
    if not (name.endswith(("]", "］")) and (cell := _CELL.fullmatch(name))):
        return name, ()
    return cell[1], tuple(each.strip() for each in re.split("[,，、]", cell[2]))
