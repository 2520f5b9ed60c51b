"""Reduce a quantity's name to what it means, so that two phrasings can be compared."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from fermi_mcts._language.name_words import BASES, FILLERS, IRREGULAR_PLURALS, SYNONYMS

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


def _tokens(name: str) -> list[str]:
    text = unicodedata.normalize("NFKD", name).lower()
    text = re.sub(r"[\u0300-\u036f]", "", text)  # Accents.
    text = re.sub(r"['\u2019]s\b|\.(?!\d)|\bnumber of\b", "", text)
    return re.findall(r"[\w^&.%]+", _AN_AMERICAN.sub("us person", text))


def _singular(word: str) -> str:
    """Crude, but applied to both sides: it does no harm that Texas becomes "texa"."""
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
