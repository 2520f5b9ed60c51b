"""Whether two names mean the same: each is reduced to its informative words, in one spelling."""

import re
import unicodedata
from calendar import month_name
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from fermi_mcts._language.name_words import (
    BASES,
    FILLERS,
    IRREGULAR_PLURALS,
    NEUTRAL,
    NOUNS,
    SYNONYMS,
)
from fermi_mcts._units.numerals import YEAR

Scope = Literal["each", "all"]

_LONGEST_PHRASE = max(len(phrase.split()) for phrase in SYNONYMS)
_SINGLE = frozenset({"a", "an", "one", "single", "each", "every", "per"})
_PREPOSITIONS = frozenset({"of", "in", "on", "at", "by", "for", "per", "from", "to", "with"})
_BASIS = "|".join(re.escape(basis) for basis in BASES)
# "per day", "in a year", "of a kg of rice"; but not the "a day" of "length of a day".
_BASIS_PHRASE = re.compile(
    rf"\b(?:per|each|every|in a|in an|in one) ({_BASIS})(?!\S)"
    rf"|\b(?:a|one) ({_BASIS})(?= of\b)"
    rf"|(?<!of )\b(?:a|an) ({_BASIS})$"
)
# As a noun, an American is a person and not the country.
_AN_AMERICAN = re.compile(r"\bamericans\b|\bamerican(?= per | in | an? | each |$)")
_PLURAL = re.compile(r"(?<=..[^sui])s$")
_ENDING = re.compile(r"(?<=..[^e])ed$|(?<=...)(?:ing|e)$")
_DOUBLED = re.compile(r"(?<=..([a-z]))\1$")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_BREAKS = str.maketrans("-_/([", "     ")
_PREMISES = "warehouse|depot|office|site|store|shop|branch|plant|clinic"
_NAME = rf"\b(?!(?:{'|'.join(month_name[1:])}|The|Our|My|Each|Every)\b)[A-Z][a-zà-ü]+\b"
_PROPER = re.compile(rf"(?<=[a-z,] ){_NAME}(?!['’]s)|{_NAME}(?= (?:{_PREMISES}))")
_YEAR = re.compile(rf"\b(?:FY)?({YEAR})\b")
_PAST = re.compile(r"\b(?:was|were|had)\b")
JAPANESE = re.compile(r"[\u3000-\u30ff\u3400-\u9fff]")
_JAPANESE_WORD = re.compile(r"[\u30a1-\u30fa\u30fc]+|[\u3400-\u9fff]")
_JAPANESE_NEUTRAL = re.compile(
    r"[当弊]社|平均|当たり|(?:毎|[1一１])[日週月年時分秒]間?|[年月]間|[約数量個件]"
)


@dataclass(frozen=True)
class Wording:
    """Content words in no order, and the few things about their order that do matter."""

    words: frozenset[str]
    basis: str | None  # The unit that the amount is quoted per: "day", "kg".
    per: frozenset[str]  # The thing that it is counted per: {"us", "household"}.
    scope: Scope | None  # "mass of an ant" is "each"; "mass of ants" is "all".

    def contradicts(self, known: "Wording") -> bool:
        """Whether a known name of the same words still means something else."""
        if self.scope and known.scope and self.scope != known.scope:
            return True
        if self.per and known.per:  # People per household are not households per person.
            return self.per.isdisjoint(known.per)
        if known.per:
            # "human CO2 emissions" may well be everyone's, so they are not those per person.
            return self.scope != "each" and known.scope == "each"
        # "volume per person" is a share of some space, not the "volume of a person".
        return "person" in self.per


def same_name(first: str, second: str) -> bool:
    """Whether two names are of one quantity: the same thing, place, year and period."""
    one, other = read_wording(first), read_wording(second)
    if not (words := _stems(first)):
        return first.casefold() == second.casefold()
    return (
        (words, years_in(first), one.basis) == (_stems(second), years_in(second), other.basis)
        and not one.contradicts(other)
        and not other.contradicts(one)
    )


def likeness(first: str, second: str) -> float:
    """The share of their meaning that two names have in common, from 0 to 1."""
    one, other = meaning(first), meaning(second)
    return len(one & other) / len(one | other) if one else float(same_name(first, second))


@lru_cache(maxsize=20_000)
def meaning(text: str) -> frozenset[str]:
    """The stems of the informative words, without years. In Japanese, kanji count one by one."""
    return _stems(text) - _NEUTRAL


def _stems(text: str) -> frozenset[str]:
    japanese = _JAPANESE_WORD.findall(text := _JAPANESE_NEUTRAL.sub(" ", text))
    text, is_dated = _YEAR.subn(" ", JAPANESE.sub(" ", text))
    wording = read_wording(_PAST.sub(" ", text) if is_dated else text)
    stems = (stem(word.strip(".")) for word in wording.words)
    return frozenset([*(_NOUNS.get(word, word) for word in stems if word), *japanese]) - {
        "our",
        "my",
    }


def years_in(text: str) -> frozenset[int]:
    return frozenset(map(int, _YEAR.findall(text)))


@lru_cache(maxsize=256)
def spellings(text: str) -> tuple[str, ...]:
    """Every phrase that has a part of the text's meaning, for searching."""
    meant = meaning(text)
    others = (each for each in (*SYNONYMS, *SYNONYMS.values(), *NOUNS) if meaning(each))
    return tuple(sorted({*meant, *(each for each in others if meaning(each) <= meant)}))


@lru_cache(maxsize=10_000)
def stem(word: str) -> str:
    """Undo English inflection, and no more: "ships" and "shipped" meet, "shipment" stays apart.

    Indexes store these stems, so changing them changes their format.
    """
    if word in ("use", "uses", "used", "using"):
        return "use"  # Not "us".
    word = _DOUBLED.sub("", _ENDING.sub("", _PLURAL.sub("", word)))
    return word[:-1] + "i" if word.endswith("y") and len(word) > 3 else word


_NEUTRAL = frozenset(map(stem, NEUTRAL))
_NOUNS = {stem(word): stem(noun) for word, noun in NOUNS.items()}


@lru_cache(maxsize=20_000)
def read_wording(name: str) -> Wording:
    """Normalise a name. Every word that is no filler survives, so "toy car" is never "car"."""
    tokens = _tokens(name)
    text = " ".join(_preferred([_singular(token) for token in tokens]))
    basis = None
    if match := _BASIS_PHRASE.search(text):
        basis = BASES[next(group for group in match.groups() if group)]
        text = f"{text[: match.start()]} {text[match.end() :]}"
    terms = text.split()
    words = frozenset(terms) - FILLERS
    if "distance" in words:
        words -= {"from", "to", "between"}  # Only a distance is the same both ways.

    scope: Scope | None = None
    if _is_collective(tokens):
        scope = "all"
    elif not _SINGLE.isdisjoint(terms):
        scope = "each"
    per = _object_of(terms, terms.index("per")) if "per" in terms else []
    return Wording(words, basis, frozenset(per) - FILLERS, scope)


def normalised(text: str) -> str:
    """In lower case, without accents, and with a space for each hyphen, slash or bracket."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return text.lower().translate(_BREAKS)


def proper_names(text: str) -> list[str]:
    """Capitalised words inside a sentence, and the first of "Hamburg warehouse"."""
    return _PROPER.findall(text)


def _tokens(name: str) -> list[str]:
    text = re.sub(r"['\u2019]s\b|\.(?!\d)|\bnumber of\b", "", normalised(name))
    return re.findall(r"[\w^&.%]+", _AN_AMERICAN.sub("us person", text))


def _singular(word: str) -> str:
    """A crude singular. Both sides get it, so it does no harm that Texas becomes "texa"."""
    if word in IRREGULAR_PLURALS:
        return IRREGULAR_PLURALS[word]
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes", "toes")) else word[:-1]


def _preferred(words: list[str]) -> list[str]:
    preferred = []
    start = 0
    while start < len(words):
        for end in range(min(start + _LONGEST_PHRASE, len(words)), start, -1):
            phrase = " ".join(words[start:end])
            if phrase in SYNONYMS:
                break
        preferred.append(SYNONYMS.get(phrase, phrase))
        start = end
    return preferred


def _object_of(words: list[str], preposition: int) -> list[str]:
    following = words[preposition + 1 :]
    end = next((i for i, word in enumerate(following) if word in _PREPOSITIONS), len(following))
    return following[:end]


def _is_collective(tokens: list[str]) -> bool:
    if "all" in tokens or "population" in tokens:
        return True
    for position, token in enumerate(tokens):
        if token in ("of", "by"):
            things = _object_of(tokens, position)
            return _SINGLE.isdisjoint(things) and any(_singular(w) != w for w in things)
    return False
