"""Whether a statement in a document gives the value of an unknown.

A wrong citation is worse than a guess, so the words must agree in both directions: the statement
has every word of the name, and says nothing more. "The largest tractor weighs" is no answer to
"mass of a tractor".
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from fermi_mcts._knowledge.documents.passages import Passage
from fermi_mcts._knowledge.documents.statements import Statement
from fermi_mcts._knowledge.documents.terms import stem
from fermi_mcts._language.name_words import BASES, SYNONYMS
from fermi_mcts._language.names import read_wording
from fermi_mcts._quantities import Quantity, Unknown, divide_units
from fermi_mcts._quantities.characters import words

WIDEST_RANGE = 3
NOTE_STRAYS = 1
"""Words beyond the name's that a note may have. Unlike an article, it is about the user's case."""


def _stems(listing: str) -> frozenset[str]:
    return frozenset(map(stem, words(listing)))


_NEUTRAL = _stems("""
    about approximately around roughly nearly almost some over more than just only up to between
    from range vary estimate est typically usually generally normally commonly currently now today
    also it its their they there has have having be being been can may reach measure stand contain
    hold carry take handle process run live exist with as our we my amount number count value rate
    level overall
""")
_CHANGES_THE_CLAIM = _stems("""
    not no never if will would should could might plan target goal hope less fewer extra additional
    increase decrease rise rose fell fall grew drop cut reduce save lose lost old former maximum
    minimum max min peak record largest smallest
""")
_SAME = {
    stem(word): stem(meaning)
    for meaning, listing in {
        "mass": "weigh",
        "height": "tall high",
        "length": "long",
        "width": "wide",
        "depth": "deep",
        "thickness": "thick",
        "diameter": "across",
        "area": "cover",
        "share": "percent",
        "price": "pay paid",
        "use": "consume eat",
        "produced": "generate make",
        "emitted": "emit",
        "employee": "staff employ headcount",
        "drink": "drunk",
        "drive": "driven",
        "sell": "sold",
        "buy": "bought",
        "spend": "spent",
        "send": "sent",
    }.items()
    for word in words(listing)
}
_SPELT = {word: phrase for phrase, word in reversed(SYNONYMS.items()) if " " in phrase}
_KINDS_OF_PLACE = _stems("city capital country river lake planet census according")
_TOLD_BY_THE_UNIT = _stems("mass speed area volume density power price share distance time")
_YEARLY_FLOWS = _stems("use produced emitted export import gdp revenue expenditure")

_FIRST_PERSON = re.compile(r"(?:Our|We|My) |[当弊]社|私")
_OWN = re.compile(r"\b(?:our|my)\b", re.IGNORECASE)
_SIZED = re.compile(r"\ba (large|big|small|medium-sized|busy) ")
_REFERS_BACK = re.compile(r"(?:All|Both|Each|They|Their|It|Its) (?:ha|is |are |[a-z]+ (?:is|are) )")
_RECENT_YEAR = re.compile(r"\b20[12][0-9]\b")
_PAST = re.compile(r"\b(?:was|were|had)\b")
_PREPOSITION = re.compile(r" (?:of|in|on|at|by|for|per|from|to|with|that|who) ")
_COUNT_OF = re.compile(r"^(?:total |average )?number of ")
_FOR_EACH = re.compile(r"\b(?:per|each|every|an?|one|average)\b|あたり|当たり", re.IGNORECASE)
_JAPANESE = re.compile(r"[\u3000-\u30ff\u3400-\u9fff]")
_JAPANESE_WORD = re.compile(r"[\u30a1-\u30fa\u30fc]+|[\u3400-\u9fff]")
_JAPANESE_NEUTRAL = re.compile(
    r"[当弊]社|平均|当たり|(?:毎|[1一１])[日週月年時分秒]間?|[年月]間|[約数量個件]"
)


@dataclass(frozen=True)
class Sought:
    """An unknown, read for matching."""

    unit: str
    words: frozenset[str]
    head: frozenset[str]
    """The words before the first preposition: what is counted, or what a share is of."""
    proper: frozenset[str]
    """The words of proper names."""
    basis: str | None
    per: frozenset[str]
    """What the amount is for each of, in the singular."""
    excused: frozenset[str]
    """The question's words, which a note may add to the name."""

    @staticmethod
    def of(unknown: Unknown, question: str) -> "Sought":
        name = unknown.name
        if _OWN.search(question):  # For "our warehouse", a model may write "a large warehouse".
            name = _SIZED.sub(lambda size: size[0] if size[1] in question else "a ", name)
        wording = read_wording(name)
        subject = _COUNT_OF.sub("", name).removeprefix("share of ")
        return Sought(
            unknown.unit or "",
            _meaning(name),
            _meaning(_PREPOSITION.split(subject)[0]),
            _meaning(" ".join(re.findall(r"(?<= )[A-Z][a-z]+", name))),
            wording.basis,
            wording.per,
            _meaning(question),
        )


@dataclass(frozen=True)
class Match:
    passage: Passage
    statement: Statement
    quantity: Quantity
    """The statement's number, in a unit of the unknown's dimension."""
    strays: int


def query_for(unknown: Unknown) -> str:
    """The name, again with "US" spelt out, and "world population" also turned round."""
    name = unknown.name
    spelt = re.sub(r"\b[A-Z]{2,4}\b", lambda short: _SPELT.get(short[0].lower(), short[0]), name)
    turned = " ".join(reversed(name.split())) if name.count(" ") == 1 else name
    return " ".join(dict.fromkeys([name, spelt, turned]))


def may_tell(sought: Sought, passage: Passage, sentence: str) -> bool:
    """A quick first test, since reading a sentence's quantities takes far longer."""
    said = _meaning(sentence) | _meaning(passage.title or passage.heading)
    return bool(sought.words) and sought.words - _TOLD_BY_THE_UNIT <= said


def match(sought: Sought, passage: Passage, statement: Statement) -> Match | None:
    quantity = _as_sought(sought, statement)
    if not quantity or not 0 < quantity.value <= statement.highest <= WIDEST_RANGE * quantity.value:
        return None
    own = _meaning(statement.before) | _meaning(statement.after)
    around = _meaning(f"{passage.title or passage.heading} {statement.background}")
    needed = sought.words - _TOLD_BY_THE_UNIT
    if not (needed <= own | around and sought.words & own and _sits_right(sought, statement)):
        return None
    if passage.title and not _FIRST_PERSON.match(statement.sentence):
        exact = _says_no_more(sought, passage.title, statement, own)
        return Match(passage, statement, quantity, 0) if exact else None
    strays = own - sought.words
    unexplained = strays - sought.excused - _meaning(passage.heading)
    allowed = NOTE_STRAYS * (2 if _JAPANESE.search(statement.sentence) else 1)
    if not sought.words <= own | around:
        allowed = 0  # "We earn $5 a parcel" lacks "price", and its stray word is why.
    if strays & _CHANGES_THE_CLAIM or len(unexplained) > allowed:
        return None
    return Match(passage, statement, quantity, len(unexplained))


def _says_no_more(sought: Sought, title: str, statement: Statement, own: frozenset[str]) -> bool:
    """The test for a sentence of an article."""
    if sought.proper and sought.proper <= own:
        return own - _KINDS_OF_PLACE <= sought.words
    # "Japan: economy" is about Japan, and so are its figures, whether or not they say so.
    subject = _meaning(title.partition(":")[0])
    return own | subject <= sought.words and not _REFERS_BACK.match(statement.sentence)


def _as_sought(sought: Sought, statement: Statement) -> Quantity | None:
    """The figure in the unknown's dimension. Words such as "each day" can make it a rate."""
    quantity = statement.quantity
    if statement.is_share != (stem("share") in sought.words):
        return None
    basis = read_wording(f"{statement.before} {statement.after}").basis
    if not basis and statement.is_field and sought.basis == "year" and sought.words & _YEARLY_FLOWS:
        basis = None if "/" in quantity.unit else "year"  # Tables leave "per year" unsaid.
    if basis and "/" in sought.unit and "/" not in quantity.unit:
        quantity = Quantity(quantity.value, divide_units(quantity.unit, BASES.get(basis, basis)))
    elif "/" not in quantity.unit and basis != sought.basis:
        return None
    # Hours a day have no dimension, and are still no count.
    return (
        quantity
        if quantity.fits(sought.unit) and bool(quantity.unit) == bool(sought.unit)
        else None
    )


def _sits_right(sought: Sought, statement: Statement) -> bool:
    """The same words can say the reverse: people per dentist are not dentists per person."""
    clause = f"{statement.before} {statement.after}"
    # "Our barn holds 40 cows" is per barn, and "our barns hold" is not.
    if sought.per and not (_FOR_EACH.search(clause) or sought.per <= set(clause.lower().split())):
        return False
    if statement.is_share:
        whole = re.match(r"\s*of (.*)", statement.after)
        return not whole or bool(sought.head & _meaning(_PREPOSITION.split(whole[1])[0]))
    if sought.unit and not sought.unit.startswith("1/"):
        return True
    counted = _meaning(_PREPOSITION.split(f" {statement.after} ")[0])
    named = counted or _meaning(statement.before.lower().partition(" per ")[0])
    return bool(sought.head & named) or bool(_JAPANESE.search(clause))


@lru_cache(maxsize=4096)
def _meaning(text: str) -> frozenset[str]:
    """The informative words, one spelling to a meaning. In Japanese, kanji count one by one."""
    japanese = _JAPANESE_WORD.findall(text := _JAPANESE_NEUTRAL.sub(" ", text))
    text, dated = _RECENT_YEAR.subn(" ", _JAPANESE.sub(" ", text))
    wording = read_wording(_PAST.sub(" ", text) if dated else text)
    stems = (stem(word.strip(".")) for word in wording.words)
    return frozenset([*(_SAME.get(word, word) for word in stems if word), *japanese]) - _NEUTRAL
