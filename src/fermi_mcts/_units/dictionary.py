"""English words, from LemmInflect's tables. Its own loader takes a tenth of a second."""

import gzip
from bisect import bisect_left, bisect_right
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def lemmas_of(word: str) -> dict[str, tuple[str, ...]]:
    """By part of speech, such as "NOUN", what a word in lower case is a form of."""
    rows = (
        row.split(",")
        for table in _tables()
        for row in table[bisect_left(table, word, key=_word) : bisect_right(table, word, key=_word)]
    )
    return {kind.upper(): tuple(forms.lower().split("/")) for _, kind, forms in rows}


def _word(row: str) -> str:
    return row.partition(",")[0]


@cache
def _tables() -> tuple[list[str], list[str]]:
    """Its words and its corrections to them, each in order."""
    package = find_spec("lemminflect")
    assert package is not None and package.origin is not None
    folder = Path(package.origin).with_name("resources")
    words = gzip.decompress((folder / "lemma_lu.csv.gz").read_bytes()).decode().splitlines()
    corrections = (folder / "lemma_overrides.csv").read_text("utf-8").splitlines()
    return words, sorted((row.strip() for row in corrections if row[:1].isalpha()), key=_word)
