"""Read the unit that follows a number in running text: "kg of rice per person per day"."""

import re
from typing import NamedTuple

from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units.characters import words
from fermi_mcts._units.dimensions import TIME, Powers, combine, raised, write_powers
from fermi_mcts._units.japanese import kilo
from fermi_mcts._units.numerals import match_number
from fermi_mcts._units.unit_names import UnitMatch, match_unit
from fermi_mcts._units.units import dimension_of
from fermi_mcts._units.vocabulary import CURRENCIES

MAX_FACTORS = 4

PERIOD_ADVERBS = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "day",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
    "annually": "year",
}

_FUNCTION_WORDS = words("""
    a an and are as at be but by can could did do does each every for from had has have if in
    into is of on or over per than that the then to was were which who will with within would
""")
_NOUN = rf"(?!(?:{'|'.join([*_FUNCTION_WORDS, *PERIOD_ADVERBS])})\b)[A-Za-z][A-Za-z0-9₂'-]{{0,30}}"
_THINGS = re.compile(rf"(?: {_NOUN}){{0,3}}(?: of(?: them)?(?: {_NOUN}){{0,3}})?")
_JAPANESE_COUNTER = re.compile(r"[一-鿿]{1,2}?(?=[/毎])")
_ONE_THING = re.compile(rf"{_NOUN}(?: {_NOUN}(?= per |/))?|[人個台世帯本回件]{{1,2}}")
_PER = re.compile(r" ?/ ?|[ -](?i:per)[ -]|毎|(?P<loose>(?: each)? (?:a|an|each|every) )")
_ADVERB = re.compile(rf" ({'|'.join(PERIOD_ADVERBS)})\b")
_TIMES = re.compile(r"[·*-](?!in\b)|(?=°)")
_NEGATIVE_POWER = re.compile(r" [A-Za-z]{1,4}(?:\^[({]?-|\*\*-|⁻)")
_GAP = re.compile(r"(?:\*\*)?(?: {1,3}|-)?")
# GPU-hours and passenger-km are hours and kilometres.
_AGENT = re.compile(r"[A-Za-z]{2,20}-(?=(?:hour|day|week|month|year|minute|mile|km|kilomet))")
_DEGREES = re.compile(r"(?:° ?|deg(?:rees?)? )?([CF])\b(?![$-])")
_FALSE_FRIEND = re.compile(
    rf"in(?:-| +[\w(\"'*{MONEY_SIGNS}])"  # 25 in a classroom
    r"|seconds?[ -]hand|A [a-z]+ [a-z]|[A-Za-z]['-](?:s\b|[A-Za-z]{4})"  # T-shirts, d'Artagnan
)


class UnitPhrase(NamedTuple):
    powers: Powers
    end: int
    factor: float = 1.0  # 0.01 for "per 100 km"


def match_unit_phrase(text: str, start: int, currency: Powers = ()) -> UnitPhrase:
    """The unit of the number that ends at `start`; counted things have none, and take no text."""
    head = _match_head(text, start)
    if currency and not (head and is_money(head.powers)):
        head = UnitMatch(currency, start)
    phrase = UnitPhrase(*head) if head else UnitPhrase((), start)
    for _ in range(MAX_FACTORS):
        if not (divisor := _match_divisor(text, phrase)):
            break
        powers = phrase.powers + raised(divisor.powers, -1)
        phrase = UnitPhrase(powers, divisor.end, phrase.factor / divisor.factor)
    return phrase._replace(powers=combine(phrase.powers))


def match_product(text: str, start: int) -> UnitMatch | None:
    """A unit, or several joined without a division: `km`, `tonne-km`, `kg·m`, `GPU-hours`."""
    unit = match_unit(text, start, prose=True)
    if unit is None and (agent := _AGENT.match(text, start)):
        unit = match_unit(text, agent.end(), prose=True)
    if unit is None or _FALSE_FRIEND.match(text, start):
        return None
    for _ in range(MAX_FACTORS):
        times = _TIMES.match(text, unit.end)
        if not (times or _NEGATIVE_POWER.match(text, unit.end)):  # m s^-2
            break
        if not (factor := match_unit(text, times.end() if times else unit.end + 1, prose=True)):
            break
        unit = UnitMatch(unit.powers + factor.powers, factor.end)
    return unit


def is_money(powers: Powers) -> bool:
    return any(symbol in CURRENCIES or symbol == "cent" for symbol, _ in powers)


def is_time(powers: Powers) -> bool:
    return len(powers) == 1 and powers[0][1] == 1 and dimension_of(write_powers(powers)) == TIME


def _match_head(text: str, start: int) -> UnitMatch | None:
    position = gap.end() if (gap := _GAP.match(text, start)) else start
    if degrees := _DEGREES.match(text, position):
        return UnitMatch(((f"deg{degrees[1]}", 1.0),), degrees.end())
    unit = match_product(text, position)
    if unit is None and text.startswith("キロ", position):
        return UnitMatch(kilo(text[max(0, start - 12) : start + 6]), position + 2)
    return unit


def _match_divisor(text: str, phrase: UnitPhrase) -> UnitPhrase | None:
    """The next "per ...", which may come after the things measured: "litres of water a day"."""
    has_period = any(power < 0 and is_time(((symbol, 1),)) for symbol, power in phrase.powers)
    things = _THINGS.match(text, phrase.end)
    counter = _JAPANESE_COUNTER.match(text, phrase.end)
    for position in (phrase.end, *(match.end() for match in (things, counter) if match)):
        if (adverb := _ADVERB.match(text, position)) and not has_period:
            return UnitPhrase(((PERIOD_ADVERBS[adverb[1]], 1.0),), adverb.end())
        if not (per := _PER.match(text, position)):
            continue
        divisor = _match_amount(text, per.end())
        if not per["loose"]:
            thing = _ONE_THING.match(text, per.end())
            return divisor or (UnitPhrase((), thing.end()) if thing else None)
        # "a" means "per" in "3 litres a day" and "$3 a gallon", but not in "5 towns a mile apart".
        if divisor and is_time(divisor.powers):
            return None if has_period else divisor
        if divisor and position == phrase.end and is_money(phrase.powers):
            return divisor
    return None


def _match_amount(text: str, start: int) -> UnitPhrase | None:
    """What a rate is per: "day", "(kg·K)", "100 km" or "1,000 people"."""
    if text.startswith("(", start):
        unit = match_product(text, start + 1)
        closed = unit and text.startswith(")", unit.end)
        return UnitPhrase(unit.powers, unit.end + 1) if unit and closed else None
    number = match_number(text, start)
    if number is None:
        unit = match_product(text, start)
        return UnitPhrase(*unit) if unit else None
    if not 1e-30 < number.value < 1e30:
        return None
    if unit := _match_head(text, number.end):
        return UnitPhrase(unit.powers, unit.end, number.value)
    things = _ONE_THING.match(text, number.end + 1) if text.startswith(" ", number.end) else None
    return UnitPhrase((), things.end() if things else number.end, number.value)
