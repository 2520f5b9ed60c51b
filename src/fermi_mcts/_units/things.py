"""Counted things. A word is one only if it cannot be a slip: a listed word, or an English noun."""

import gzip
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from fermi_mcts._units.dimensions import Powers, combine
from fermi_mcts._units.vocabulary import NAMES, table, word_list

ANY = "item"
"""The thing of "$5 each" and "£85 a head", which cancels whichever thing was counted."""
WORKING = "working"
"""Marks working time, so that it does not pass for calendar time."""
OCCASION = "回"
"""Japanese counts how often with this. It is printed, but like "times" it need not cancel."""
SUBSTANCES = word_list("substances")
"""What a mass is of, where that is easily mixed up with a plain mass."""

_CANONICAL = {
    spelling: word for word in word_list("things") for spelling in (word, word.lower())
} | {
    spelling: thing
    for thing, synonyms in table("synonyms")
    for spelling in (thing, *synonyms.split())
}
_LABELS = word_list("labels")
_AMOUNT_WORDS = word_list("amount words")
_MEASURES = frozenset({*NAMES, "lion"})  # "milion" is no compound noun.
_IRREGULAR_PLURALS = dict(pair.split(":") for pair in word_list("irregular plurals"))
_UNCHANGED = word_list("same in the plural")


def listed_thing(word: str) -> str | None:
    """The thing's one name, or "" for a word such as "times" that counts nothing."""
    spellings = (word, word.lower(), word.removesuffix("s"), word.lower().removesuffix("s"))
    return next((_CANONICAL[each] for each in spellings if each and each in _CANONICAL), None)


@lru_cache(maxsize=4096)
def thing_named(word: str) -> str | None:
    if (name := listed_thing(word)) is not None:
        return name
    if nouns := _lemmas(word).get("NOUN"):
        noun = next((each for each in nouns if each in _IRREGULAR_PLURALS), nouns[0])
        return _CANONICAL.get(noun, noun)
    halves = ((word[:n], word[n:]) for n in range(4, len(word) - 3))  # "cardholders"
    is_compound = any(
        "NOUN" in _lemmas(a) and "NOUN" in _lemmas(b) and singular(b) not in _MEASURES
        for a, b in halves
    )
    return singular(word.lower()) if is_compound else None


def singular(noun: str) -> str:
    """The singular of a noun that the dictionary lacks."""
    return noun if noun.endswith(("ss", "us", "is")) or len(noun) < 3 else noun.removesuffix("s")


def can_describe(word: str) -> bool:
    """Whether the word can qualify a noun or an amount: "active users", "40 hours worked"."""
    if word in _LABELS:
        return True
    kinds = _lemmas(word)
    return "ADJ" in kinds or ("VERB" in kinds and word.endswith(("ed", "ld", "nt", "id")))


def _changes_an_amount(word: str) -> bool:
    parts = word.lower().split("-")
    return any({part, part.removesuffix("s")} & _AMOUNT_WORDS for part in parts)


def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    # A word in capitals is an abbreviation, whatever it spells.
    if len(word) < 3 or not word.isascii() or not word[1:].islower():
        return {}
    if _changes_an_amount(word):
        return {}
    return lemmas_of(word.lower())


def plural(thing: str) -> str:
    if thing in _UNCHANGED or not thing.isascii():
        return thing
    if thing in _IRREGULAR_PLURALS:
        return _IRREGULAR_PLURALS[thing]
    if thing.endswith("y") and thing[-2:-1] not in "aeou":
        return thing[:-1] + "ies"
    return thing + ("es" if thing.endswith(("s", "x", "ch", "sh")) else "s")


def settled(things: Powers) -> Powers:
    """With "each" cancelled against the one thing that it can mean."""
    things = combine(things)
    spare = dict(things).get(ANY, 0)
    others = [name for name, power in things if power * spare < 0 and not is_kind(name)]
    if len(others) != 1:
        return things
    return combine((others[0] if name == ANY else name, power) for name, power in things)


def is_kind(thing: str) -> bool:
    """Whether it marks a kind of mass or time, and is no count."""
    return thing == WORKING or thing in SUBSTANCES


def must_cancel(things: Powers) -> Powers:
    """The things that have to cancel: not working time, which has its own check, nor items."""
    return tuple(
        (name, n)
        for name, n in things
        if name not in (WORKING, OCCASION) and (name != ANY or n < 0)
    )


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
    """LemmInflect's words and its corrections to them, each in order. Its own loader is slow."""
    package = find_spec("lemminflect")
    assert package is not None and package.origin is not None
    folder = Path(package.origin).with_name("resources")
    words = gzip.decompress((folder / "lemma_lu.csv.gz").read_bytes()).decode().splitlines()
    corrections = (folder / "lemma_overrides.csv").read_text("utf-8").splitlines()
    return words, sorted((row.strip() for row in corrections if row[:1].isalpha()), key=_word)
