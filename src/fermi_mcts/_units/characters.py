"""Small tools for text: typographic variants, superscripts and word lists."""

import re

SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
SUPERSCRIPT = rf"[⁻⁺]?[{SUPERSCRIPT_DIGITS}]+"
BRACKETED = r"\[[^\[\]]*(?:\[[^\[\]]*\] ?)?\]"
"""A pattern for a line's name in a value: `[takings]`, or `[takings[Cork]]`."""
QUOTED = r'"(?:[^"\\]|\\.)*"'
QUERY = rf'\bfrom (?:{QUOTED}|[^":#]{{1,200}}): (?:{QUOTED}|[^"#]|"(?!.*")){{0,2000}}'
"""A pattern for a query on the user's tables, which may follow a line's value."""
_OPEN_WITH_QUERY = re.compile(rf"(\s*[?？][^:]{{0,100}}?) ?({QUERY}).*", re.DOTALL)

TO_SUPERSCRIPT = str.maketrans("0123456789-+", SUPERSCRIPT_DIGITS + "⁻⁺")
FROM_SUPERSCRIPT = str.maketrans(SUPERSCRIPT_DIGITS + "⁻⁺", "0123456789-+")

_PLAIN_FORMS: dict[int, str | int] = {
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
    **dict.fromkeys(map(ord, "\t\u00a0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u2212\u2010\u2011"), "-"),
    **str.maketrans("\u2019\u2044\u03bc\u22c5\u301c\uffe5\u00ba\u2126", "'/\u00b5·~¥°\u03a9"),
}


def plain(text: str) -> str:
    """Fold typographic variants. Unlike NFKC, this keeps offsets, superscripts and fractions."""
    return text.translate(_PLAIN_FORMS)


def with_query_apart(value: str) -> tuple[str, str]:
    """`? km from trips: sum of km` as `? km` and its query. Any other value has none."""
    found = _OPEN_WITH_QUERY.fullmatch(value)
    return (found[1], value[found.start(2) :].strip()) if found else (value, "")


def words(listing: str) -> tuple[str, ...]:
    """A word list, written as running text to keep it short."""
    return tuple(listing.split())
