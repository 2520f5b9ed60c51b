"""Finding the factor that a person means."""

import difflib
import unicodedata
from collections.abc import Collection

from fermi_mcts._errors import InputError
from fermi_mcts._text import one_line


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
