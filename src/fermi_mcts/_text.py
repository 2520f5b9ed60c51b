"""Text for people: signs of money, harmless lines and counted nouns."""

import re

MONEY_SIGNS = "$£¥฿\u20a0-\u20c0"
"""For a character class. The range is Unicode's block of them, with € and ₹."""

_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def one_line(text: str) -> str:
    """Without line breaks, terminal escapes or other control characters."""
    return " ".join(_CONTROL.sub(" ", text).split())


def so_many(count: int, noun: str) -> str:
    """As in "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
