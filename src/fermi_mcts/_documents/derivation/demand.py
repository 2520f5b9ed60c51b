"""What a question demands of the figures that answer it."""

import re
from dataclasses import dataclass

from fermi_mcts._documents.matches import OWN
from fermi_mcts._documents.relevance import IMPLIED
from fermi_mcts._language.mentions import Mention, find_quantities
from fermi_mcts._language.name_words import BASES
from fermi_mcts._language.names import meaning, years_in
from fermi_mcts._language.questions import Wanted
from fermi_mcts._units import Quantity, UnitError, currency_of, describe_dimension, read_unit
from fermi_mcts._units.characters import plain
from fermi_mcts._units.numerals import FIRST_WORDS

MONEY = meaning("price revenue salary payroll earn income worth value fee money invoice charge")

IDLE = meaning("""
    would could if will need get got go went come so into were was had did i you me s t
    estimate calculate combined together both altogether sum either or then when while this
    these those last next current out off put give given cause add bring keep own operate across
    compare compared relative ratio factor times larger bigger greater higher lower smaller fewer
    less equal equally equivalent match same difference exceed most altogether figure
    fit fill worth away throughout during over since past full actually assuming assume suppose
    based according data file company firm business country nation national square cubic metric
    hundred thousand million billion trillion share percent per second minute hour day week month
    year quarter half first third fourth increase decrease grow grown grew growth rise rose fall
    fell change extra additional save cut reduce drop new typical apiece size buy
    happen occur collect supply serve harvest provide receive raise record source located look after
    place placed book booked see saw treat complete perform offer
    january february march april june july august september october november december
    q1 q2 q3 q4 team them through
""")
"""Words that say how to compute, or say nothing, so that no figure need have them."""

_MEASURES = meaning("mass volume area")
_CUES = {
    "ratio": r"times|factor|ratio|as (?:much|many|\w+) as|fits?|fill|equals?|match|equivalent"
    r"|buy|afford|outweigh|needed|cover|would it take|supply|power|feed",
    "share": r"share|fraction|proportion|percent(?:age)?|per cent",
    "sum": r"and|both|combined|together|total|all|altogether|plus|overall|whole",
    "difference": r"(?:more|fewer|less|(?<=much )\w+er) (?!than).*\bthan|difference",
    "change": r"gr[eo]wn?|growth|increased?|r[io]sen?|decreased?|f[ae]ll(?:en)?|changed?|dropped",
    "saving": r"sav(?:e[sd]?|ings?)|cuts?|reduc\w+|extra|additional",
    "average": r"average|mean|typical|median",
    "times": r"how many times|what factor|ratio",
    "price": r"price|salary|wage|rate|charge|fee",
    "per": r"per (?:square|cubic|hectare|km|kilo\w+|mile|kg|kwh|tonne|litre|liter|m2|m²)|density",
}
_PER = re.compile(r"(?i)\b(?:per|each|every) (?:(?:square|cubic) )?(?:[a-z]+-[a-z]+ )?([a-z]+)")
_ONE = re.compile(r"(?i)\b(?:an?|one|single|average|typical) (?=((?:[\w-]+ ?){1,3}))")
_PER_MANY = re.compile(
    r"(?i)\b(?:per|every) (?:1 |one )?(100,?000|10,?000|1,?000|100|thousand|million) ([a-z]+)"
)
_HOW_MUCH = re.compile(
    r"(?i)\bhow much (?:more |less )?(?:do|does|did|is|are|was|were|would|will) "
)
_GERUND = re.compile(r"(?i)\b(?:an?|our|per|each) (\w{3,}ings?)\b")
_PORTION = re.compile(r"(?i)\bin an? (\w+) of\b")
_CONDITION = re.compile(r"(?i)\b(?:if|when|assuming) [^,?]*")
_MEMBER = re.compile(r"\bmembers? of (?=staff)|(?<=staff) members?")
_UP = re.compile(r"(?i)\b(?:r[io]s(?:e|es|ing)|rais\w+|increas\w+|gr[eo]w\w*|up|higher|more)\b")
_DOWN = re.compile(r"(?i)\b(?:f[ae]ll\w*|cut\w*|reduc\w+|drop\w*|down|lower\w*|less|discount)\b")
_THE_CHANGE = re.compile(
    r"(?i)\b(?:sav\w+|extra|additional|lose|add|how (?:much|many) (?:more|less))\b"
)
_CURRENCY = re.compile(r"(?i)\b(?:US|U\.S\.) (?=dollars?\b)")


@dataclass(frozen=True)
class Given:
    text: str
    quantity: Quantity
    things: frozenset[str]
    is_basis: bool = False
    """As in "per 1,000 people"."""

    sign: int = 0
    """Of a percentage: 1 or -1 if what is asked for is the amount after that rise or cut."""

    @property
    def is_share(self) -> bool:
        return "%" in self.text or ("cent" in self.text and not self.quantity.unit)

    @property
    def name(self) -> str:
        if self.is_share:
            return "share given"
        kind = describe_dimension(self.quantity.unit).removeprefix("an ").removeprefix("a ")
        return f"{'amount' if 'quantity' in kind else kind} given"


@dataclass(frozen=True)
class Demand:
    wanted: Wanted
    said: frozenset[str]
    words: frozenset[str]
    """Those that a figure should have."""
    places: frozenset[str]
    """The words that it writes with a capital."""
    implied: frozenset[str]
    """Measures that it needs and does not name."""
    per: frozenset[str]
    """What the answer is for each of."""
    ones: frozenset[str]
    """Words in the singular, as in "a van", which the answer may be for each of."""
    givens: tuple[Given, ...]
    years: frozenset[int]
    cues: frozenset[str]
    is_own: bool
    is_money: bool

    @staticmethod
    def of(question: str, wanted: Wanted) -> "Demand":
        question = without_currency(question)
        said = meaning(question)
        bases = [_basis(*each) for each in _PER_MANY.findall(question)]
        rest = _MEMBER.sub("", _PER_MANY.sub(" ", question))
        mentions = [each for each in find_quantities(rest) if _is_given(each, rest, wanted)]
        givens = [_given(each, rest) for each in mentions]
        spelt = {word for each in givens for word in each.text.split() if word in FIRST_WORDS}
        spelt.add("us")
        text = " ".join(x for x in rest.split() if not (_is_unit(x) or x.strip("?.,") in spelt))
        # "A filling" is a thing, though "to fill" is idle; and "a tablespoon of" is an amount.
        kept = meaning(" ".join([*_GERUND.findall(rest), *_PORTION.findall(rest)]))
        words = frozenset(word for word in meaning(text) - IDLE | kept if not word[0].isdigit())
        cues = cues_in(rest)
        if re.search(r"\btimes\b", rest):
            cues -= {"difference", "change"}
        is_money = words & MONEY or _HOW_MUCH.search(rest)
        return Demand(
            wanted,
            said,
            words,
            meaning(" ".join(re.findall(r"(?<!^)\b[A-Z]\w+", question)) + " world") & said,
            frozenset(word for word, cues in IMPLIED.items() if cues & said),
            per_things(_CONDITION.sub("", rest)),
            meaning(" ".join(_ONE.findall(rest))),
            (*givens, *bases),
            years_in(question),
            frozenset(cues),
            bool(OWN.search(question)),
            bool(is_money if wanted.unit is None else currency_of(wanted.unit)),
        )


def cues_in(text: str) -> set[str]:
    return {cue for cue, form in _CUES.items() if re.search(rf"(?i)\b(?:{form})\b", text)}


def without_currency(question: str) -> str:
    """US dollars say nothing of the US."""
    return _CURRENCY.sub("", plain(question))


def per_things(text: str) -> frozenset[str]:
    """The counted things after "per" and "each"."""
    nouns = (noun for noun in _PER.findall(text) if noun not in BASES and not _is_unit(noun))
    return meaning(" ".join(nouns)) - IDLE - _MEASURES


def _is_unit(word: str) -> bool:
    word = word.strip("?.,()[]")
    try:
        unit = read_unit(word)
    except UnitError:
        return False
    return bool(unit.powers) and not unit.things and word.lower() not in ("cups", "stones", "us")


def _is_given(mention: Mention, question: str, wanted: Wanted) -> bool:
    period = wanted.period
    is_period = period and period.fits(mention.quantity.unit) and period.si == mention.quantity.si
    is_in_a_name = question[mention.start - 1 : mention.start].isalpha()
    return not (mention.is_year or is_period or is_in_a_name or mention.quantity == Quantity(1))


def _given(mention: Mention, question: str) -> Given:
    following = re.match(r"(?: (?:more|extra|new|of))*((?: [\w-]+){0,2})", question[mention.end :])
    things = meaning(following[1] if following else "") - IDLE
    near = question[max(mention.start - 40, 0) : mention.end + 12]
    sign = 0 if _THE_CHANGE.search(question) else bool(_UP.search(near)) - bool(_DOWN.search(near))
    return Given(question[mention.start : mention.end], mention.quantity, things, sign=sign)


def _basis(size: str, thing: str) -> Given:
    [mention] = find_quantities(size if size[0].isdigit() else f"1 {size}")
    return Given(f"{size} {thing}", mention.quantity, meaning(thing), is_basis=True)
