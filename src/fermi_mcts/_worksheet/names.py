"""Finding the factor that a person means."""

import difflib
import re
import unicodedata
from collections.abc import Collection

from fermi_mcts._errors import InputError
from fermi_mcts._text import one_line

_FILLER = frozenset(["a", "an", "the", "of", "in", "number", "average", "typical", "total"])


def folded(name: str) -> str:
    """The same for any case, width or spacing, and with or without the brackets."""
    return one_line(unicodedata.normalize("NFKC", name[:1000])).strip("[] ").casefold()


def find_name(typed: str, names: Collection[str]) -> str:
    if typed in names:
        return typed
    by_folded = {folded(name): name for name in names}
    wanted = folded(typed)
    if wanted in by_folded:
        return by_folded[wanted]
    containing = [name for name in by_folded if wanted in name]
    nearest = difflib.get_close_matches(wanted, containing or by_folded, 1, 0)
    hint = f"Nearest: {by_folded[nearest[0]]!r}." if nearest else "The formula has none."
    raise InputError(f"There is no factor {typed[:200]!r}. {hint}")


def likeness(a: str, b: str) -> float:
    """The share of their words that two names have in common, from 0 to 1."""
    first, second = _words(a), _words(b)
    return len(first & second) / len(first | second) if first else float(folded(a) == folded(b))


def _words(name: str) -> set[str]:
    # Japanese has no spaces, so each kanji and each run of katakana stands for a word.
    words = re.findall(r"[一-龥]|[ァ-ー]+|[^\Wぁ-ー一-龥]+", folded(name).replace("'s", ""))
    return {word.removesuffix("s") for word in words if word not in _FILLER}
