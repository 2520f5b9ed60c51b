"""The unit that a question wants its answer in, by rule."""

import re
from dataclasses import dataclass

from fermi_mcts._quantities.characters import plain
from fermi_mcts._quantities.clauses import asking_clause, asking_sentence
from fermi_mcts._quantities.dimensions import (
    ENERGY,
    INFORMATION,
    LENGTH,
    TIME,
    Powers,
    combine,
    raised,
    write_powers,
)
from fermi_mcts._quantities.errors import UnitError
from fermi_mcts._quantities.measures import MONEY, implied_unit
from fermi_mcts._quantities.mentions import find_quantities
from fermi_mcts._quantities.periods import find_period
from fermi_mcts._quantities.prose_units import MAX_FACTORS, is_money, is_time, match_product
from fermi_mcts._quantities.quantity import Quantity
from fermi_mcts._quantities.unit_names import UnitMatch, match_unit
from fermi_mcts._quantities.units import dimension_of, parse_unit, unit_powers

MAX_QUESTION_LENGTH = 4000

_BRACKETED = re.compile(
    r"[\[(](?:(?:answer )?in |units?: ?)?([^\[\]]{1,40}?)[\])](?= *(?:[?.,]|$))"
)
_MODIFIERS = (
    "more|fewer|less|total|extra|additional|whole|full|working|work|business|calendar|earth|metric"
    "|standard|billable|man|person|labou?r|GPU|CPU|liquid"
)
_HOW_MANY = re.compile(rf"\b(?:how many|number of) (?:(?:{_MODIFIERS}) ){{0,2}}", re.I)
_IN = re.compile(r"\b(?:in|into) (?:(?:units|terms) of |(?:19|20)[0-9]{2} |earth )?", re.I)
_PERCENTAGE = re.compile(r"\b(?:what|which|the|a|in) (?:percent(?:age)?|per cent|%)", re.I)
_JAPANESE_ASK = re.compile(r"何[十百千万億兆]*")
_JAPANESE_SPEED = {"時速": "hour", "分速": "minute", "秒速": "s"}
_PER = re.compile(r" ?/ ?| per |毎")
_ARTICLE = re.compile(r" an? ")
# After these, "foot" or "light" begins a longer noun: "how many second graders".
_ENDS_PHRASE = re.compile(
    r"$|[^\w -]| [\[(]| (?:of|in|is|are|was|were|do|does|did|would|will|can|could|should|has|have"
    r"|per|an?|to|for|that|from|at|on|if|and|or|how|what|needed|required|each|every)\b",
    re.I,
)
_OBJECT = re.compile(r"(?:, | \()in (?:terms of |units of )?(?:[a-z'-]+ ){0,3}[a-z-]+s\)?[?.]?$")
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


def wanted_unit(question: str) -> Wanted:
    text = " ".join(plain(question[-MAX_QUESTION_LENGTH:]).replace("U.S.", "US").split())
    sentence, afterwards = asking_sentence(text)
    lead_in, ask = asking_clause(sentence)
    period = find_period(f"{lead_in.rstrip(', ')} {ask}")
    implied = implied_unit(ask)
    named = _bracketed(sentence + afterwards)
    if named is None:
        named = _counted_unit(ask) or _unit_after_in(sentence, lead_in, ask, afterwards)
    if named is None and (_PERCENTAGE.search(f"{lead_in} {ask}") and implied in (None, "")):
        named = unit_powers("percent")
    if named:
        return _named(_in_context(named, implied, text), period)
    if named is not None or (implied != "" and _OBJECT.search(sentence)):
        return Wanted("", False, period)
    unit = _currency(text) if implied == MONEY else implied
    return Wanted(unit, False, None if unit in ("m/s", "W") else period)


def _named(powers: Powers, period: Quantity | None) -> Wanted:
    """Split "litres per day" into litres and a day, and leave km/h and Mbit/s whole."""
    unit = write_powers(powers)
    per = next(
        (symbol for symbol, power in powers if power == -1 and is_time(((symbol, 1),))), None
    )
    if per is None:
        return Wanted(unit, True, None if dimension_of(unit) in _RATES else period)
    is_speed = dimension_of(unit) == LENGTH / TIME and per in ("hour", "minute")
    amount = write_powers(combine((*powers, (per, 1))))
    if per == "s" or is_speed or not amount:
        return Wanted(unit, True, None)
    return Wanted(amount, True, Quantity(1, per))


def _bracketed(text: str) -> Powers | None:
    """A unit in brackets at the end of a clause: "[m2]", "(in kg)", or "[#]" for a count."""
    for match in reversed(list(_BRACKETED.finditer(text))):
        # Round brackets also hold abbreviations, so there a lone capital is no unit.
        if match[0][0] == "(" and match[1] in ("A", "B", "C", "F", "T", "s", "a", "d", "1"):
            continue
        try:
            dimension_of(match[1])
        except UnitError:
            continue
        return unit_powers(match[1])
    return None


def _counted_unit(ask: str) -> Powers | None:
    """The unit in "how many litres" or 何リットル."""
    if (cue := _HOW_MANY.search(ask)) and not _is_ratio(ask, cue):
        unit = _match_compound(ask, cue.end())
        if unit and (
            _is_plural_or_symbol(ask[cue.end() : unit.end]) or _ENDS_PHRASE.match(ask, unit.end)
        ):
            return unit.powers
    if cue := _JAPANESE_ASK.search(ask):
        unit = _match_compound(ask, cue.end())
        powers = (
            unit.powers
            if unit
            else unit_powers("km")
            if "何キロ" in ask and "重" not in ask
            else None
        )
        per = _JAPANESE_SPEED.get(ask[max(0, cue.start() - 2) : cue.start()])
        return (*powers, (per, -1)) if powers and per else powers
    return None


def _is_ratio(ask: str, cue: re.Match[str]) -> bool:
    """Whether "number of" is only part of what is asked: "the ratio of the number of hours to"."""
    return (
        cue[0].lower().startswith("number")
        and implied_unit(ask[: cue.end()]) is None
        or (
            cue.start() > 0
            and bool(re.search(r"\b(?:ratio|fraction|how)\b", ask[: cue.start()], re.I))
        )
    )


def _is_plural_or_symbol(written: str) -> bool:
    first = written.split(" per ")[0]
    return first.endswith(("s", "feet", "hertz", "power", "yen", "millennia")) or not (
        first.islower()
        and len(first) > 4
        or first in ("foot", "day", "year", "hour", "yard", "bar", "mile", "ton", "bit", "inch")
    )


def _unit_after_in(sentence: str, lead_in: str, ask: str, afterwards: str) -> Powers | None:
    """The unit in "in km". A given's unit follows a number or "a", so it is never taken."""
    for text in (afterwards, lead_in, ask, sentence[sentence.find(ask) + len(ask) :]):
        for cue in _IN.finditer(text):
            unit = _match_compound(text, cue.end())
            if unit is None and re.match(r"cups\b", text[cue.end() :]):
                unit = match_unit(text, cue.end(), prose=False)
            if unit is None or not _ENDS_PHRASE.match(text, unit.end):
                continue
            # "How many atoms are in grams of salt" still counts atoms.
            if not (
                text is ask
                and ask.lower().startswith("how many")
                and "," not in text[: cue.start()]
            ):
                return unit.powers
    return None


def _match_compound(text: str, start: int) -> UnitMatch | None:
    """A unit with the divisors that directly follow it: "metres per second", "miles an hour"."""
    unit = match_product(text, start)
    for _ in range(MAX_FACTORS):
        if unit is None:
            return None
        article = _ARTICLE.match(text, unit.end)
        per = _PER.match(text, unit.end) or article
        divisor = match_product(text, per.end()) if per else None
        if divisor is None or (article and not is_time(divisor.powers)):
            break
        unit = UnitMatch(unit.powers + raised(divisor.powers, -1), divisor.end)
    try:
        return unit and UnitMatch(unit_powers(write_powers(unit.powers)), unit.end)
    except UnitError:
        return None


def _in_context(powers: Powers, implied: str | None, question: str) -> Powers:
    """Pounds are money when the question asks for a cost."""
    if powers[0][0] == "lb" and (implied == MONEY or ("£" in question and implied != "kg")):
        return (("GBP", 1.0), *powers[1:])
    return powers


def _currency(question: str) -> str:
    for mention in find_quantities(question):
        powers = unit_powers(mention.quantity.unit)
        if is_money(powers[:1]):
            return parse_unit(powers[0][0])
    return "JPY" if re.search(r"[ぁ-ゖ]", question) else "USD"
