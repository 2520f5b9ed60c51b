"""Small tools for text: typographic variants, superscripts and word lists."""

SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
SUPERSCRIPT = rf"[⁻⁺]?[{SUPERSCRIPT_DIGITS}]+"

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


def words(listing: str) -> tuple[str, ...]:
    """A word list, written as running text to keep it short."""
    return tuple(listing.split())
