"""The grammar of a unit as it is typed: "kWh/m²/year", "L/100km", "requests a second".

Every word that it takes is a unit, a counted thing, or says what one of those is of.
"""

from __future__ import annotations

import difflib
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units import things
from fermi_mcts._units.characters import words
from fermi_mcts._units.compound_unit import Unit
from fermi_mcts._units.dimensions import MASS, TIME, combine
from fermi_mcts._units.errors import UnitError, quoted
from fermi_mcts._units.numerals import match_scaled
from fermi_mcts._units.registry import measure_symbol
from fermi_mcts._units.scales import ENGLISH_SCALES
from fermi_mcts._units.trades import FREQUENCIES, SHORTHAND
from fermi_mcts._units.unit_names import MAX_UNIT_POWER, match_power, match_unit
from fermi_mcts._units.vocabulary import NAMES, SYMBOLS

MAX_WORDS = 24

Place = Literal["value", "formula", "alone", "physical"]
"""Where the unit stands. In a `value`, "cups" and "barns" are things, and elsewhere units. A unit
that stands `alone` has no arithmetic around it. A `physical` one takes only the listed things."""


class Phrase(NamedTuple):
    unit: Unit
    end: int


_KEYWORDS = frozenset(words("to per a an each every and or of out at by for plus minus pi x times"))
_THING_IN_VALUES = ("cup", "stone")
_SHARES_OF = ("VAT", "GST", "RH", "LTV", "ROI", "CTR", "ABV", "DM", "CPU")
_WORD = re.compile(r"[A-Za-zµ][A-Za-z0-9₂²µ]*(?:-eq\b)?")
_SPELLING = re.compile(r"[A-Za-zµ][A-Za-z0-9²_]*")
_FLOP = re.compile(r"(?:([kMGTPEZ]) ?)?(?:FLOP|[Ff]lop)(?:(S)|s)?\b")
_HYPHENATED = re.compile(r"[A-Za-z]-[a-z]+")
_QUOTED = re.compile(r'"([^"\[\]#]{1,40})"')
_JAPANESE = re.compile(
    r"(?:(?![以半未強弱割分約程超毎倍万億兆千百十〜前後])[一-鿿]){1,4}|[ァ-ー]{2,12}|[つ倍]"
)
_MASS_OF = re.compile(rf"(k?g|[kMG]?t)({'|'.join(sorted(things.SUBSTANCES, reverse=True))})\b")
_WORKING = re.compile(r"(?:work(?:ing)?|business|school|trading)[ -]", re.IGNORECASE)
_PLAIN_KIND = re.compile(r"(?:calendar|full|whole|billable|linear) ", re.IGNORECASE)
_COUNTRY = re.compile(r" ?\((UK|US|imperial|metric|short|long)\)", re.IGNORECASE)
_SLASH = re.compile(r" ?/ ?|毎")
_PER = re.compile(r"[ -]?(?<![A-Za-z])(?:each )?(?:per|a|an|each|every)[ -]", re.IGNORECASE)
_EACH = re.compile(r" (?:each|apiece|ea)\b")
_FREQUENCY = re.compile(
    rf" ?(?<![A-Za-z])(?:({'|'.join(map(re.escape, sorted(FREQUENCIES, reverse=True)))})"
    r"|[qQ]([1-9][0-9]?) ?(?:h|H|hr))(?![A-Za-z0-9/])"
)
_TIMES = re.compile(r"\*(?!\*)|×")
_SPACED_TIMES = re.compile(r" ?(?:\*(?!\*)|[×·]) ?")
_JOINT = re.compile(r"[·・.-]")
_NOT_INCHES = re.compile(rf"in (?!(?:to|x|per|of)\b)[\w{MONEY_SIGNS}]")
_CALL = re.compile(r"[a-z][a-z0-9]{1,10}\(")
_ONE = re.compile(r"[1#](?![0-9.A-Za-z])")
_TIMES_AS_OFTEN = re.compile(r" ?(?:x|×|times)(?= ?$| ?[/)]| (?:per|an?|each|every|\w+ly)\b)")


def match_phrase(text: str, start: int, place: Place) -> Phrase:
    """The unit that starts at `start`, after at most one space. It may be empty."""
    return _Reader(text, place).phrase(start)


class UnknownWord(UnitError):
    def __init__(self, word: str) -> None:
        known = {each.lower(): each for each in (*SHORTHAND, *SYMBOLS, *NAMES, *ENGLISH_SCALES)}
        nearest = difflib.get_close_matches(word.lower(), known, 1, 0.66)
        self.word = word
        self.is_slip = bool(difflib.get_close_matches(word.lower(), nearest, 1, 0.8))
        offer = f" Did you mean {known[nearest[0]]!r}?" if nearest else ""
        escape = (
            "" if self.is_slip else " If it is a thing that you count, put it in double quotes."
        )
        super().__init__(f"Unknown unit or word {quoted(word)}.{offer}{escape}")


@lru_cache(maxsize=256)
def _meaning(spelt_out: str) -> Unit:
    return match_phrase(spelt_out, 0, "physical").unit


class _Reader:
    def __init__(self, text: str, place: Place) -> None:
        self._text = text
        self._place = place
        self._alone = place in ("alone", "physical")
        self._budget = MAX_WORDS

    def phrase(self, start: int) -> Phrase:
        text = self._text
        unit, end = self._head(start)
        while True:
            if often := _FREQUENCY.match(text, end):
                found = Phrase(Unit.of(FREQUENCIES.get(often[1], f"{often[2]}hour")), often.end())
                sign = -1
            elif divisor := self._divisor(end):
                found, sign = divisor, -1
            elif factor := self._factor(end) if end > start else None:
                found, sign = factor, 1
            else:
                return Phrase(_within_limits(unit), end)
            unit, end = unit * found.unit**sign, found.end

    def _head(self, start: int) -> Phrase:
        text = self._text
        if times := _TIMES_AS_OFTEN.match(text, start):
            return Phrase(Unit(), times.end())
        first = start + text.startswith(" ", start)
        if (one := _ONE.match(text, first)) and (self._alone or text.startswith("/", one.end())):
            return Phrase(Unit(), one.end())
        if _FREQUENCY.match(text, start) and not self._describes_a_noun(first):
            return Phrase(Unit(), start)
        return self._group(first, below=False) or Phrase(Unit(), start)

    def _describes_a_noun(self, start: int) -> bool:
        """As "monthly" does in "2 million monthly active users", where it is no rate."""
        return bool(re.match(r"[a-z]+ active ", self._text[start : start + 20]))

    def _factor(self, start: int) -> Phrase | None:
        times = (_SPACED_TIMES if self._alone else _TIMES).match(self._text, start)
        return self._group(times.end(), below=False) if times else None

    def _divisor(self, start: int) -> Phrase | None:
        text = self._text
        if per := _PER.match(text, start):
            if found := self._amount(per.end(), any_number=True):
                return found
            if not _EACH.match(text, start):
                raise UnitError(f"A unit must follow {per[0].strip()!r}.")
        if each := _EACH.match(text, start):
            return Phrase(Unit.counting(things.ANY), each.end())
        if not (slash := _SLASH.match(text, start)):
            return None
        if self._alone or " " not in slash[0]:
            return self._amount(slash.end(), any_number=self._alone)
        return self._group(slash.end(), below=True)

    def _amount(self, start: int, *, any_number: bool) -> Phrase | None:
        """What a rate is per: "day", "100 km" or "M tokens". In `$50/2 hours`, the 2 divides."""
        text = self._text
        if not (number := match_scaled(text, start)):
            return self._group(start, below=True)
        rest = self._group(number.end + text.startswith(" ", number.end), below=True)
        is_round = number.value >= 10 and f"{number.value:e}".startswith("1.000000")
        is_joined = rest and rest.unit.dimension == TIME and text[number.end].isalpha()  # "mg/8h"
        if not (any_number or (is_round and rest) or is_joined or not text[start].isdigit()):
            return None
        if not 1e-30 < number.value < 1e30:
            raise UnitError(f"A rate cannot be per {quoted(text[start : number.end])}.")
        unit, end = rest or Phrase(Unit(), number.end)
        multiple = f"{number.value:.15g}"
        if number.value == 1:
            return Phrase(unit, end)
        match unit.powers:
            case [(symbol, 1)] if symbol[0].isalpha() and not measure_symbol(symbol).offset:
                return Phrase(Unit(((multiple + symbol, 1.0),), unit.things), end)
        return Phrase(Unit.of(multiple) * unit, end)

    def _group(self, start: int, *, below: bool) -> Phrase | None:
        """Words that stand together: "GB-month", "kg of rice", "active users", "(kg K)"."""
        text = self._text
        if text.startswith("(", start):
            return self._bracketed(start)
        if not (last := self._word(start)):
            return None
        unit = Unit()
        while True:
            joint = _JOINT.match(text, last.end)
            if joint and (following := self._word(joint.end())):
                unit, last = unit * last.unit, following
            elif label := self._label(last):
                return Phrase(unit * last.unit * label.unit, label.end)
            elif text.startswith(" ", last.end) and (following := self._word(last.end + 1)):
                if following.unit.powers and not self._multiplies(last, following, below):
                    raise UnitError(
                        f"{quoted(text[start : following.end])} has two units side by side. "
                        "Put * or / between them."
                    )
                # Of two nouns the first only describes the second, but "GPU hours" is a product.
                unit, last = unit * last.unit if following.unit.powers else unit, following
            else:
                return Phrase(unit * last.unit, last.end)

    def _multiplies(self, first: Phrase, second: Phrase, below: bool) -> bool:
        if not first.unit.powers:
            return bool(first.unit)
        is_inverse = all(power < 0 for _, power in second.unit.powers)
        is_energy = (first.unit * second.unit).dimension == Unit.of("J").dimension
        return below or self._alone or is_inverse or is_energy

    def _bracketed(self, start: int) -> Phrase | None:
        opening = self._text[start + 1 : start + 2]
        if not (self._alone or opening.isalpha() or opening == "°"):
            return None
        self._spend()
        inner = _Reader(self._text, "alone" if self._place != "physical" else "physical")
        inner._budget = self._budget
        try:
            unit, end = inner.phrase(start + 1)
        except UnitError:
            if self._alone:
                raise
            return None
        if end == start + 1 or not self._text.startswith(")", end):
            return None
        exponent, end = match_power(self._text, end + 1)
        return Phrase(_within_limits(unit**exponent), end)

    def _label(self, of: Phrase) -> Phrase | None:
        """What an amount is of. Only a substance that is easily confused is kept."""
        text, end, found = self._text, of.end, None
        if self._place == "physical":
            return None
        if text.startswith(" of ", end):
            end += 3
        elif not of.unit.powers:
            return None
        is_share = of.unit == Unit.of("percent")
        unit = Unit()
        while text.startswith(" ", end) and (word := _WORD.match(text, end + 1)):
            if word[0] in things.SUBSTANCES and of.unit.dimension == MASS:
                unit = Unit.counting(things.SUBSTANCES[word[0]])
            elif (
                word[0] in _KEYWORDS
                or _FREQUENCY.match(text, end)
                or self._unit(end + 1)
                or not (things.can_describe(word[0]) or (is_share and word[0] in _SHARES_OF))
            ):
                break
            elif is_share and self._counts_a_ratio(word.end()):
                return Phrase(Unit.counting(things.thing_named(word[0]) or ""), word.end())
            end = word.end()
            found = Phrase(unit, end)
        return found

    def _counts_a_ratio(self, end: int) -> bool:
        """As "order" does in `2.3% order/visit`, and "churn" does not in `5% churn/month`."""
        divisor = self._divisor(end)
        return bool(divisor and divisor.unit.things)

    def _word(self, start: int) -> Phrase | None:
        """A unit or a counted thing. None at a keyword, or where there is no word."""
        text = self._text
        word = _WORD.match(text, start)
        if word and (word[0] in _KEYWORDS or _CALL.match(text, start)):
            return self._unit(start) if word[0] == "per" else None  # "per cent"
        if _NOT_INCHES.match(text, start):
            return None
        if found := self._unit(start) or self._thing(start):
            self._spend()
            return found
        if word and _FREQUENCY.match(text, start) and not self._describes_a_noun(start):
            return None
        if word and text.startswith(" ", word.end()) and self._place != "physical":
            is_adjective = things.can_describe(word[0]) or self._describes_a_noun(start)
            noun = self._word(word.end() + 1) if is_adjective and self._spend() else None
            if noun and not noun.unit.powers:
                return noun
        if word:
            raise UnknownWord(word[0])
        return None

    def _unit(self, start: int) -> Phrase | None:
        text = self._text
        if (working := _WORKING.match(text, start)) and (time := self._named(working.end())):
            is_time = time.unit.dimension == TIME
            return Phrase(time.unit * Unit.counting(things.WORKING), time.end) if is_time else None
        if kind := _PLAIN_KIND.match(text, start):
            return self._named(kind.end())
        if mass := _MASS_OF.match(text, start):
            return Phrase(_meaning(mass[1]) * Unit.counting(things.SUBSTANCES[mass[2]]), mass.end())
        if flop := _FLOP.match(text, start):
            unit = Unit(((f"{flop[1]}FLOP", 1.0),) if flop[1] else (), (("FLOP", 1.0),))
            return Phrase(unit / Unit.of("s") if flop[2] else unit, flop.end())
        if (word := _SPELLING.match(text, start)) and word[0] in SHORTHAND:
            return Phrase(_meaning(SHORTHAND[word[0]]), word.end())
        return self._named(start)

    def _named(self, start: int) -> Phrase | None:
        text, in_value = self._text, self._place == "value"
        word = _WORD.match(text, start)
        found = match_unit(text, start, prose=False)
        if word and in_value and word[0].lower().removesuffix("s") in _THING_IN_VALUES:
            return None
        if word and not found and things.listed_thing(word[0]) is None:
            is_noun = (
                in_value and not text.startswith("_", word.end()) and things.can_describe(word[0])
            )
            found = None if is_noun else match_unit(text, start, prose=False, rare=True)
        if not found:
            return None
        if country := _COUNTRY.match(text, found.end):
            name = f"{country[1]} {text[start : found.end]}"
            if (local := match_unit(name, 0, prose=False)) and local.end == len(name):
                return Phrase(Unit(local.powers), country.end())
        return Phrase(Unit(combine(found.powers)), found.end)

    def _thing(self, start: int) -> Phrase | None:
        text, listed = self._text, self._place == "physical"
        word = _HYPHENATED.match(text, start) or _WORD.match(text, start)
        if word:
            spelling = word[0].removesuffix("²")
            name = things.listed_thing(spelling) if listed else things.thing_named(spelling)
            end = start + len(spelling)
        elif word := _QUOTED.match(text, start) or _JAPANESE.match(text, start):
            spelling, end = word[0].strip('"'), word.end()
            name = things.listed_thing(spelling)
            name = things.singular(spelling) if name is None and not listed else name
        else:
            return None
        if name is None:
            return None
        exponent, end = match_power(text, end)
        return Phrase(Unit.counting(name) ** exponent, end)

    def _spend(self) -> bool:
        self._budget -= 1
        if self._budget < 0:
            raise UnitError(f"A unit may have at most {MAX_WORDS} words.")
        return True


def _within_limits(unit: Unit) -> Unit:
    if any(abs(exponent) > MAX_UNIT_POWER for _, exponent in unit.powers + unit.things):
        raise UnitError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
    return unit
