"""The terms that a text is indexed and searched by. Changing them changes the index format."""

import re
import unicodedata
from functools import lru_cache

from fermi_mcts._language.names import stem
from fermi_mcts._units.characters import words

_UNSPACED = r"\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_STOP_WORDS = frozenset(
    words("""
    a an and are as at be by did do does for from had has have how in is it its many much of on
    or s that the there this to was were what when which who with
    """)
)


def terms(text: str) -> list[str]:
    """Stems of words. Japanese, which has no spaces, gives every pair of adjacent characters."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    return [term for token in tokens for term in _terms_of(token)]


@lru_cache(maxsize=100_000)
def _terms_of(token: str) -> tuple[str, ...]:
    if _IS_UNSPACED.match(token):
        return tuple(token[start : start + 2] for start in range(max(1, len(token) - 1)))
    if token in _STOP_WORDS:
        return ()
    return (stem(_ACCENT.sub("", unicodedata.normalize("NFD", token))),)
