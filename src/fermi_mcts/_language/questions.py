"""The unit and the period that a question wants its answer in, by rule."""

import re
from dataclasses import dataclass
from itertools import pairwise

from fermi_mcts._language.mentions import Mention, find_quantities
from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units import Unit
from fermi_mcts._units.characters import plain
from fermi_mcts._units.dimensions import (
    ENERGY,
    INFORMATION,
    LENGTH,
    TIME,
    Powers,
    combine,
    write_powers,
)
from fermi_mcts._units.errors import UnitError
from fermi_mcts._units.lexicon import PERIODS, kilo, match_unit
from fermi_mcts._units.numerals import YEAR, match_number
from fermi_mcts._units.units import Quantity, currency_of, dimension_of, scan_unit, unit_powers
from fermi_mcts._units.vocabulary import NAMES

MONEY = "money"

_NOUNS = {
    "": "number|count|population|fraction|proportion|ratio|share|probability|chances?|odds"
    "|likelihood|portion",
    "kg": "mass|weight|biomass",
    "m": "distance|height|width|depth|thickness|diameter|radius|circumference|perimeter|altitude"
    "|wavelength|wingspan",
    "m**2": "area",
    "m**3": "volume",
    "s": "duration|lifespan|lifetime|half-life|age|time",
    "m/s": "speed|velocity",
    "m/s**2": "acceleration",
    "kg/m**3": "density",
    "J": "energy",
    "W": "power|wattage|luminosity",
    "N": "force|thrust",
    "Pa": "pressure",
    "K": "temperature",
    MONEY: "cost|price|revenue|budget|salary|income|gdp|profit|worth|spending|market size|money",
}
_ADJECTIVE_UNITS = {
    "": "many|likely",
    "kg": "heavy|massive",
    "m": "far|tall|high|deep|wide|thick",
    "s": "old|much (?:more |less )?time|long (?:ago|until|before|to|since)"
    r"|long (?:\w+ ){1,12}?(?:take|takes|last|live|survive|wait|spend|run)",
    "m/s": r"fast (?:\w+ ){1,12}?(?:travel|move|go|run|fly|swim|fall|drive|orbit)\w*"
    "|fast (?:is|are)",
    "J": r"much (?:\w+ )?(?:energy|electricity)",
    "W": r"much (?:\w+al )?power|powerful",
    "N": "much force",
    "Pa": "much pressure",
    "K": "hot|cold",
    "m**2": "much (?:land|(?:surface )?area)",
    "m**3": "much volume",
    "bit": "much (?:data|information|memory)",
    MONEY: "expensive|much (?:money|revenue|profit|cash|income|tax)",
}
_VERBS = {
    "kg": r"much (?:mass|weight)|much (?:\S+ ){1,25}?weighs?",
    MONEY: r"much (?:(?:does|do|did|would|will|is|are|was|should|could|to|it) (?:\S+ ){0,25}?)"
    r"(?:costs?|worth|earn|pay|spend|spent)",
}
_JAPANESE_MEASURES = {
    "kg": "重さ|重量|質量",
    "m": "距離|高さ|深さ",
    "m**2": "面積|広さ",
    "m**3": "体積|容積",
    MONEY: "いくら|金額|市場規模|売上",
    "": "何[人個台本枚杯回件軒校頭匹羽冊名店粒倍割世]|いくつ|人口|数[はを]|割合|確率",
}

OPENING = (
    r"(?:what(?:'s| is| was| are| would be| will be)?|estimate|calculate|compute|find|determine)?"
    r" ?(?:(?:the|an?|their|its|total|average|typical|approximate|combined|annual|yearly|daily"
    r"|monthly|weekly|global|maximum|minimum|mean|surface|kinetic|potential|thermal|land|net|top"
    r"|US|world|gravitational|estimated|[\w.]+'s) )*"
)
# The noun must end its phrase: "the mass of", but not "the mass extinction" or "the energy bill".
_CLOSING = (
    r"(?= (?:of|in|from|between|to|at|on|for|that|will|can|do|would|does|is|it|per|\w+ed)\b"
    r"|[?.,]|$| [\[(])"
)

_RULES = [
    *(
        (rf"how (?:{words})\b", unit)
        for unit, words in (*_ADJECTIVE_UNITS.items(), *_VERBS.items())
    ),
    (r"what (?:would|does|will|did) (?:\S+ ){1,25}?cost\b", MONEY),
    (rf"{OPENING}volume of (?:\w+ )?(?:sales|traffic|data|trade)", None),
    *((rf"{OPENING}(?:{words}){_CLOSING}", unit) for unit, words in _NOUNS.items()),
    *((rf".*?(?:{words})", unit) for unit, words in _JAPANESE_MEASURES.items()),
]


def implied_unit(ask: str) -> str | None:
    """A unit of the dimension asked for, `MONEY` for any currency, or None when unsure."""
    return next((unit for pattern, unit in _RULES if re.match(pattern, ask, re.IGNORECASE)), None)


_SENTENCE_END = re.compile(
    r"(?<![A-Z])(?<!\bSt)(?<!\bMt)(?<!\b[DM]r)(?<!\bvs)[.?!;] +(?=[^a-z\[(])|[。\n]"
)
_STRONG_ASK = re.compile(
    r"\bhow (?:many|much|long|far|tall|high|deep|wide|thick|heavy|massive|fast|quickly|big|large"
    r"|old|often|hot|cold|likely|expensive|dense|powerful)\b|\bwhat\b|何|いくら|いくつ|どの[くぐ]らい|どれ[くぐだ]",
    re.IGNORECASE,
)
_WEAK_ASK = re.compile(
    r"\b(?:estimate|calculate|compute|find|guess|determine|give)\b|\?", re.IGNORECASE
)
_CONDITION = re.compile(
    r",? \b(?:if|assuming|given that|when|supposing|provided|knowing that|where)\b", re.IGNORECASE
)
# A lead-in that belongs to the ask: "In milliseconds, how long", "Each year, on average, how many"
_LEAD_IN = re.compile(
    r"(?:in|within|per|each|every|on|over|during|annually|daily)\b.{0,30}", re.IGNORECASE
)


def asking_sentence(question: str) -> tuple[str, str]:
    """The sentence that asks, and whatever follows it, which may name a unit."""
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(question)), len(question)]
    spans = list(pairwise(ends))
    for cue in (_STRONG_ASK, _WEAK_ASK):
        for start, end in reversed(spans):
            if cue.search(question, start, end):
                return question[start:end].strip(), question[end:]
    return question, ""


def asking_clause(sentence: str) -> tuple[str, str]:
    """The lead-in, and the ask up to its first condition. Opening conditions are dropped."""
    asks = list(_STRONG_ASK.finditer(sentence))
    if not asks or not asks[0][0].isascii():  # Japanese puts its question word last
        return "", _CONDITION.split(sentence, maxsplit=1)[0]
    ask = next((ask for ask in asks if ask[0].lower() != "what"), asks[0])
    if asks[0].start() == 0 and not sentence.lower().startswith("what if"):
        ask = asks[0]
    before = sentence[: ask.start()]
    if "," in before or _CONDITION.match(f" {before}"):
        parts = (part.strip() for part in before.split(","))
        before = ", ".join(part for part in parts if _LEAD_IN.fullmatch(part))
    return before, _CONDITION.split(sentence[ask.start() :], maxsplit=1)[0]


_ADJECTIVES = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "day",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
    "annually": "year",
    "annual": "year",
}
_CUE = re.compile(
    r"\b(?:(?P<per>per|each|every)|(?:in|within|over|during|on) (?:the course of )?"
    r"(?:an?|one|1)|an?|last|this) "
    r"(?:(?:single|typical|average|normal|given|full|whole|calendar) )?"
    rf"|/|\b(?P<adjective>{'|'.join(_ADJECTIVES)})\b",
    re.IGNORECASE | re.ASCII,
)
_DAYS = re.compile(
    r"(?:weekday|night|morning|(?:work(?:ing)?|school|business) day)\b", re.IGNORECASE
)
# "a day's pay", "a year ago"
_NO_PERIOD = re.compile(r"'s|[-^²³23]|\*\*| (?:ago|old|later|earlier|long)\b")
_RELATIVE = re.compile(r"(?: [\w-]+){0,3},? (?:who|which|that|each)\b")
_AS_OBJECT = re.compile(r"\b(?:up|of|for|than|to|into|equal) $", re.IGNORECASE)

_JAPANESE = re.compile(
    r"(?:毎|(?<![0-9十.月])[1一][かヶカヵケ]?)([秒分時日週月年])(?![生目前後]|間?[はっ])|(?<![0-9何一-鿿])([年月])間"
)


def is_time(powers: Powers) -> bool:
    return len(powers) == 1 and powers[0][1] == 1 and Unit(powers).dimension == TIME


def find_period(clause: str) -> Quantity | None:
    """The period of the amount that `clause` asks for. Periods of given amounts are passed over."""
    if japanese := _JAPANESE.search(clause):
        return Quantity(1, PERIODS[japanese[1] or japanese[2]])
    givens = [mention for mention in find_quantities(clause) if not mention.is_year]
    periods = [
        (not cue["per"], period)
        for cue in _CUE.finditer(clause)
        if not any(_belongs_to(given, clause, cue.start()) for given in givens)
        and (period := _read_period(clause, cue))
    ]
    # "per day" outranks "last year" and "in a year"; among equals, the first stands.
    return min(periods, key=lambda found: found[0])[1] if periods else None


def _belongs_to(given: Mention, clause: str, cue: int) -> bool:
    """Whether a period is that of a given amount, as in "150 scans a year"."""
    relative = _RELATIVE.match(clause, given.end)
    return given.start < cue < given.end or bool(relative and relative.end() < cue)


def _read_period(clause: str, cue: re.Match[str]) -> Quantity | None:
    if cue["adjective"]:
        return Quantity(1, _ADJECTIVES[cue["adjective"].lower()])
    if _DAYS.match(clause, cue.end()):
        return Quantity(1, "day")
    number = match_number(clause, cue.end(), prose=True) if cue["per"] else None
    unit = match_unit(clause, number.end + 1 if number else cue.end(), "prose")
    if unit is None or not is_time(unit.unit.powers) or _NO_PERIOD.match(clause, unit.end):
        return None
    if not cue["per"] and _AS_OBJECT.search(clause, max(0, cue.start() - 8), cue.start()):
        return None  # "enough for a year" is a given, not the period of the answer
    if number and not 0 < number.value < 1e12:
        return None
    return Quantity(number.value if number else 1, unit.unit.powers[0][0])


MOST_READ = 4000
"""Characters, from the end of a text, in which its question is looked for."""

_BRACKETED = re.compile(
    r"[\[(](?:(?:answer )?in |units?: ?)?([^\[\]]{1,40}?)[\])](?= *(?:[?.,]|$))"
)
_MODIFIERS = (
    "more|fewer|less|total|extra|additional|whole|full|working|work|business|calendar|earth|metric"
    "|standard|billable|man|person|labou?r|GPU|CPU|liquid"
)
_HOW_MANY = re.compile(
    rf"(?:how (?:many|much) |{OPENING}number of )(?:(?:{_MODIFIERS}) ){{0,2}}", re.IGNORECASE
)
# Driving hours and sick days are still hours and days.
_KIND_OF_TIME = re.compile(
    r"(?!leap|dog|light)[a-z]+(?<!s) (?=(?:minute|hour|day|week|month|year)s\b)"
)
_OPENING = re.compile(OPENING, re.IGNORECASE)
_IN = re.compile(rf"\b(?:in|into) (?:(?:units|terms) of |{YEAR} |earth )?", re.IGNORECASE)
_PERCENTAGE = re.compile(r"\b(?:what|which|the|a|in) (?:percent(?:age)?|per cent|%)", re.IGNORECASE)
_JAPANESE_ASK = re.compile(r"(?:([秒分時])速)?何[十百千万億兆]*")
# After these, "foot" or "light" begins a longer noun: "how many second graders".
_ENDS_PHRASE = re.compile(
    r"$|[^\w -]| [\[(]| (?:of|in|is|are|was|were|do|does|did|would|will|can|could|should|has|have"
    r"|per|an?|to|for|that|from|at|on|if|and|or|how|what|[a-z]+ed|each|every|long|tall|high|deep|wide|thick|away|old)\b",
    re.IGNORECASE,
)
# The measure is a thing, so the answer is a count of it.
_THINGS = r"(?:[a-z'-]+ ){0,3}[a-z-]+[^s]s\)?[?.]?$"
_OBJECT = re.compile(
    rf"(?:, | \(|\b(?:weigh|mass|weight) |\bmeasured |\bexpressed )in (?!the |its |their ){_THINGS}"
    rf"|\bin terms of (?:the |an? |{_THINGS})|\bin (?:units|multiples) of "
    r"|\bas a (?:multiple|fraction) of |\bin (?:[\w-]+ ){1,3}(?:widths|lengths|masses|radii)\b"
    r"|\bby what factor\b|(?:^R|, r)elative to\b",
)
_AS_A_RATE = re.compile(
    r"\b(?:rate|flow|speed|velocity|fast|throughput)\b"
    rf"|(?<![0-9] )(?<![^ (\[])[^\s0-9{MONEY_SIGNS}]\S*/(?:h|min|day|week|month|y)",
    re.IGNORECASE,
)
_TNT = re.compile(" of tnt", re.IGNORECASE)
_OF_GOODS = re.compile(r"\bpounds of\b|\blbs?\b|\bweigh", re.IGNORECASE)
_PRICED = re.compile(
    r"£|\b(?:cost|price|budget|revenue|spen[dt]|charge[sd]?\b|bill\b|wage|salar|quote|earn"
    r"|pa(?:y|id)\b|fees?\b|rent\b|bring in|owe[ds]?\b|worth\b|invoic|profit|turnover)",
    re.IGNORECASE,
)
_WITHIN = re.compile(r"how many \w+ (?:are |is )?(?:there )?in an? \w+\??$", re.IGNORECASE)
_RATES = {LENGTH / TIME, ENERGY / TIME, INFORMATION / TIME, LENGTH**3 / TIME}


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a question asks for.

    If `named`, the answer must be in `unit`. Otherwise `unit` only stands for the dimension, and
    is None when the wording leaves that open. `period` is the span of time that the amount is for.
    """

    unit: str | None
    named: bool
    period: Quantity | None
    things: Powers = ()
    """The counted things of a unit that the user typed."""


def wanted_unit(question: str) -> Wanted:
    """The unit, or the dimension, that the asking clause calls for; the givens are passed over."""
    text = plain(question[-MOST_READ:]).replace("U.S.", "US").replace("\u200b", "")
    text = " ".join(text.split())
    sentence, afterwards = asking_sentence(text)
    lead_in, ask = asking_clause(sentence)
    period = find_period(f"{lead_in.rstrip(', ')} {ask}")
    implied = implied_unit(ask)
    named = _bracketed(sentence + afterwards)
    if named is None:
        named = _counted_unit(ask) or _unit_after_in(sentence, lead_in, ask, afterwards)
    if named is None and (_PERCENTAGE.search(f"{lead_in} {ask}") and implied in (None, "")):
        named = unit_powers("percent")
    if named and combine(named):
        if is_time(named) and _WITHIN.match(ask):  # "how many seconds are in a year" converts
            period = None
        return _named(_in_context(named, implied, text), period, ask)
    if named is not None or (implied != "" and _OBJECT.search(sentence)):
        return Wanted("", False, period)
    unit = _currency(text) if implied == MONEY else implied
    return Wanted(unit, False, None if unit in ("m/s", "W") else period)


def _named(powers: Powers, period: Quantity | None, ask: str) -> Wanted:
    """Split "litres per day" into litres and a day, and leave km/h and Mbit/s whole."""
    powers = combine(powers)
    unit = write_powers(powers)
    per = next(
        (symbol for symbol, power in powers if power == -1 and is_time(((symbol, 1),))), None
    )
    if per is None:
        return Wanted(unit, True, None if dimension_of(unit) in _RATES else period)
    is_speed = dimension_of(unit) == LENGTH / TIME and per in ("hour", "minute")
    amount = write_powers(combine((*powers, (per, 1))))
    if per == "s" or is_speed or _AS_A_RATE.search(ask) or not amount:
        return Wanted(unit, True, None)
    return Wanted(amount, True, Quantity(1, per))


def _bracketed(text: str) -> Powers | None:
    """A unit in brackets at the end of a clause: "[m2]", "(in kg)", or "[#]" for a count."""
    for match in reversed(list(_BRACKETED.finditer(text))):
        # Round brackets also hold abbreviations, so there a lone capital is no unit.
        if match[0][0] == "(" and match[1] in ("A", "B", "C", "F", "T", "s", "a", "d", "1"):
            continue
        if _is_usable(match[1]):
            return unit_powers(match[1])
    return None


def _counted_unit(ask: str) -> Powers | None:
    """The unit in "how many litres", "estimate the tonnes of" or 何リットル."""
    if cue := _HOW_MANY.match(ask):
        kind = _KIND_OF_TIME.match(ask, cue.end())
        unit = scan_unit(ask, cue.end()) or (kind and scan_unit(ask, kind.end()))
        if unit and _TNT.search(ask, cue.end(), unit.end):  # an amount of the explosive itself
            return unit_powers(ask[cue.end() : unit.end].split()[0])
        # A singular name before a noun only describes it: "how many gallon jugs".
        if unit and (
            not _is_singular(ask[cue.end() : unit.end]) or _ENDS_PHRASE.match(ask, unit.end)
        ):
            return unit.powers
    if (cue := _OPENING.match(ask)) and (unit := scan_unit(ask, cue.end())):
        is_singular = _is_singular(ask[cue.end() : unit.end])  # "a litre of milk costs"
        return unit.powers if not is_singular and ask.startswith(" of ", unit.end) else None
    for cue in _JAPANESE_ASK.finditer(ask):
        unit = scan_unit(ask, cue.end())
        if unit:
            powers = kilo(ask).powers if ask[cue.end() : unit.end] == "キロ" else unit.powers
            return (*powers, (PERIODS[cue[1]], -1)) if cue[1] else powers
    return None


def _is_singular(written: str) -> bool:
    return written.lower() in NAMES and written.lower() != "feet"


def _unit_after_in(sentence: str, lead_in: str, ask: str, afterwards: str) -> Powers | None:
    """The unit in "in km". A given's unit follows a number or "a", so it is never taken."""
    conditions = sentence.partition(ask)[2] if ask else ""
    if ask.lower().startswith("how many"):  # "how many trees grow in yards" still counts trees
        ask, conditions = ask.partition(",")[2], ""
    for text in (afterwards, lead_in, ask, conditions):
        for cue in _IN.finditer(text):
            if text.startswith("cups", cue.end()):
                return unit_powers("cup")
            unit = scan_unit(text, cue.end())
            if unit and _ENDS_PHRASE.match(text, unit.end):
                return unit.powers
    return None


def _is_usable(unit: str) -> bool:
    try:
        dimension_of(unit)
    except UnitError:
        return False
    return True


def _in_context(powers: Powers, implied: str | None, question: str) -> Powers:
    """The unit, with pounds as money if the question asks for a cost."""
    is_priced = not implied and _PRICED.search(question) and not _OF_GOODS.search(question)
    if powers[0][0] == "lb" and (implied == MONEY or is_priced):
        return (("GBP", 1.0), *powers[1:])
    return powers


def _currency(question: str) -> str:
    for mention in find_quantities(question):
        for symbol, _ in unit_powers(mention.quantity.unit)[:1]:
            if currency_of(symbol):
                return symbol
    return "JPY" if re.search(r"[ぁ-ゖ]", question) else "USD"
