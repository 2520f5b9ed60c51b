"""Counted things. A word is one only if it cannot be a slip: a listed word, or an English noun."""

from functools import lru_cache

from fermi_mcts._units.characters import words
from fermi_mcts._units.dimensions import Powers, combine
from fermi_mcts._units.vocabulary import NAMES

ANY = "item"
"""The thing of "$5 each" and "£85 a head", which cancels whichever thing was counted."""
WORKING = "working"
"""Marks working time, so that it does not pass for calendar time."""
SUBSTANCES = {
    **dict.fromkeys(words("CO2e CO₂e CO2eq CO2-eq co2e"), "CO2e"),
    **dict.fromkeys(words("CO2 CO₂ co2"), "CO2"),
    **{name: name for name in words("N P K P2O5 K2O DM CH4 N2O NOx NaCl KCl")},
}
"""What a mass is of, where that is easily mixed up with a plain mass."""

_SYNONYMS = {
    "": "count number dimensionless unitless ratio fraction share probability none time times x 倍",
    ANY: "item items each head heads hd unit units thing things piece pieces pcs ea 個 つ",
    "person": "people persons capita resident inhabitant citizen individual human pax 人 名",
    "request": "req reqs query",
    "transaction": "txn txns tx",
    "message": "msg msgs",
    "operation": "op ops",
    "packet": "pkt pkts",
    "token": "tok toks",
    "household": "home hh 世帯",
    "child": "children kid",
    "employee": "staff worker FTE FTEs",
    "student": "pupil",
    "customer": "client",
    "revolution": "rev revs turn",
    "tablet": "tab tabs",
    "parameter": "param params",
    "shop": "store",
    "truck": "lorry",
}
# The commonest need no dictionary. Many of the rest are too new for one, or are abbreviations.
_LISTED = words("""
    adult user passenger house family car van vehicle trip visit event call page word step beat
    breath cycle serving meal grain drop pin point dot pixel bag atom molecule particle cell frame
    impression order server seat guest cup stone pageview signup login checkout upload download
    email app website smartphone laptop microservice dataset datapoint webhook hashtag podcast
    livestream e-bike e-scooter t-shirt lightbulb terminal qubit millicore vet rep ad burger fridge
    cube square taco latte pub tin county attendee
    CPU vCPU GPU TPU VM SKU DALY QALY FLOP IU U mEq CFU TEU EV PC TV ATM LED API SMS PDF LU
""")
_CANONICAL = {spelling: word for word in _LISTED for spelling in (word, word.lower())} | {
    spelling: thing
    for thing, synonyms in _SYNONYMS.items()
    for spelling in (thing, *words(synonyms))
}
# The dictionary's nouns and adjectives that change an amount, or say that it is no estimate.
_AMOUNT_WORDS = frozenset(
    words("""
    score gross grand mil thou nine ten half double triple quarter third percentile more less fewer
    up down off over under above below plus minus maximum minimum most least square cube squared
    cubed cubic dozen hundred thousand million billion trillion fold biweekly bimonthly biannual
    semiannual biennial monthly weekly annual daily short long imperial dry fluid light milliard
""")
)
_MEASURES = frozenset(
    spelling for name in NAMES for spelling in (name, f"{name}s", "lion", "lions")
)
_IRREGULAR_PLURALS = dict(
    pair.split(":")
    for pair in words("""
    person:people child:children man:men woman:women leaf:leaves loaf:loaves life:lives calf:calves
    shelf:shelves knife:knives wolf:wolves tooth:teeth mouse:mice goose:geese ox:oxen
    potato:potatoes tomato:tomatoes
""")
)
_UNCHANGED = frozenset(words("sheep fish cattle aircraft deer series species IU U mEq CFU"))


def listed_thing(word: str) -> str | None:
    """The thing's one name, or "" for a word such as "times" that counts nothing."""
    spellings = (word, word.lower(), word.removesuffix("s"), word.lower().removesuffix("s"))
    return next((_CANONICAL[each] for each in spellings if each and each in _CANONICAL), None)


@lru_cache(maxsize=4096)
def thing_named(word: str) -> str | None:
    if (listed := listed_thing(word)) is not None:
        return listed
    if nouns := _lemmas(word).get("NOUN"):
        noun = next((each for each in nouns if each in _IRREGULAR_PLURALS), nouns[0])
        return _CANONICAL.get(noun, noun)
    halves = ((word[:n], word[n:]) for n in range(4, len(word) - 3))  # "cardholders"
    is_compound = any(
        "NOUN" in _lemmas(a) and "NOUN" in _lemmas(b) and b not in _MEASURES for a, b in halves
    )
    return singular(word.lower()) if is_compound else None


def singular(noun: str) -> str:
    """Of a word that the dictionary lacks."""
    return noun if noun.endswith(("ss", "us", "is")) or len(noun) < 3 else noun.removesuffix("s")


def can_describe(word: str) -> bool:
    """Whether the word can stand before a noun, as in "active users"."""
    return thing_named(word) is not None or "ADJ" in _lemmas(word)


def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    # A word in capitals is an abbreviation, whatever it spells.
    if len(word) < 3 or not word.isascii() or not word[1:].islower():
        return {}
    if {word.lower(), word.lower().removesuffix("s")} & _AMOUNT_WORDS:
        return {}
    from lemminflect import getAllLemmas  # Its dictionary takes a moment to load.

    lemmas: dict[str, tuple[str, ...]] = getAllLemmas(word.lower())
    return lemmas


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
    return thing == WORKING or thing in SUBSTANCES.values()
