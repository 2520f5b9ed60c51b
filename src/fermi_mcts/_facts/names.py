"""Whether two names are of one quantity. A miss costs a guess; a false match, a wrong answer."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from fermi_mcts._language.names import JAPANESE, Wording, normalised, read_wording

Relation = Literal["same", "inverse"]

_IDLE = frozenset(
    {"do", "doe", "has", "have", "its", "their", "there", "be", "it", "count", "number", "amount"}
    | {"overall", "current", "usual", "approx", "about", "s"}
)
_FORMS = {
    form: word
    for word, forms in {
        "use": "consume eat",
        "drink": "drunk",
        "drive": "driven",
        "sell": "sold",
        "buy": "bought purchase purchased",
        "send": "sent",
        "spend": "spent spending expenditure",
        "see": "seen",
        "take": "taken",
        "give": "given",
        "lay": "laid",
        "grow": "grown",
        "build": "built",
        "burn": "burnt",
        "fly": "flown",
        "hold": "held",
        "carry": "carried",
        "emitted": "emit",
        "produced": "generate make",
        "revenue": "turnover",
        "employee": "staff",
        "share": "percent",
        "labor": "labour",
        "travel": "travelled traveled",
        "woman": "women",
        "man": "men",
    }.items()
    for form in forms.split()
}
_PAST_OR_E = re.compile(r"(?<=..[^e])ed$|(?<=...)e$")
_JAPANESE_IDLE = re.compile(r"平均的な|一般的な|平均|[のはがをるな、\s]|における")
_AN_AMERICAN = re.compile(r"\ban American(?= \w+s\b)")
_IN_A_PLACE = re.compile(r"\b(?:in|across) (?:the )?(?:[A-Z]|world\b)|\b(?:worldwide|[Gg]lobal)")
_TYPICAL = re.compile(r"\b(?:average|typical|mean|median)\b")
_OF_ITSELF = re.compile(r"\b(\w+) of \1s\b")  # A mole of moles is no mole.
_WHOLE = re.compile(r"\b(?:share|fraction|proportion|percentage) of (.+?) (?:that|who|which)\b")


@lru_cache(maxsize=20_000)
def wording_of(name: str) -> Wording:
    """Its words in one form each, so that "a person drinks" meets "drunk per person"."""
    if JAPANESE.search(name):
        plain = _JAPANESE_IDLE.sub("", normalised(name)).replace("当たり", "あたり")
        return Wording(frozenset([plain]), None, frozenset(), None)
    name = _AN_AMERICAN.sub("a US person", name.replace("one-", "1-"))
    wording = read_wording(name)
    # Teachers in France are all of them, and not those of a typical French school.
    if wording.scope is None and _IN_A_PLACE.search(name) and not _TYPICAL.search(name):
        wording = replace(wording, scope="all")
    # The share of owners who are women is not the share of women who are owners.
    whole = _WHOLE.search(name.lower())
    per = read_wording(whole[1]).words if whole else wording.per
    twice = {"twice"} if _OF_ITSELF.search(name) else set()
    return replace(wording, words=_stems(wording.words | twice), per=_stems(per))


def base_form(word: str) -> str:
    """A word without its inflection, but for "-ing": the cost of parking is not that of a park."""
    return _PAST_OR_E.sub("", _FORMS.get(word, word))


def relation(asked: Wording, known: Wording) -> Relation | None:
    """How two names with the same words are related, if they are. Periods are not compared."""
    if not asked.contradicts(known):
        return "same"
    is_ratio = asked.per and known.per and "shar" not in asked.words
    return "inverse" if is_ratio and asked.per.isdisjoint(known.per) else None


def _stems(words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(base_form, words - _IDLE))
