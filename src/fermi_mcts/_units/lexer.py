"""The next token of a text, given those that the parser can accept there."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from fermi_mcts._errors import InputError
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.errors import FormulaError, quoted
from fermi_mcts._units.lexicon import (
    Place,
    UnknownWord,
    Word,
    match_frequency,
    match_prose_word,
    match_word,
)
from fermi_mcts._units.line_syntax import BRACKETED
from fermi_mcts._units.numerals import YEAR, Numeral, match_number, with_scale
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.things import ANY
from fermi_mcts._units.vocabulary import CURRENCIES, CURRENCY_SIGN, SHORTHAND, SYMBOLS

MAX_WORDS = 24
CURRENCY = rf"{CURRENCY_SIGN}|(?:{'|'.join(sorted(CURRENCIES))})(?![A-Za-z])(?: ?\$)?|Rs\.?"
"""A pattern for what can stand before a sum of money."""

_CURRENCY = re.compile(rf"({CURRENCY}) ?(-)?")
_GAP = re.compile(r" *")
_PROSE_GAP = re.compile(r" {0,3}")
_GAP_AFTER_NUMBER = re.compile(r"(?:\*\*)?(?: {1,3}|-)?")  # "**5** km", "a 5-km run"
_HYPHEN = re.compile(r"(?<=[0-9])-(?!ish|to\b)[a-z]")
_CLOCK = re.compile(r"([0-9]{1,3}):([0-5][0-9](?:\.[0-9]+)?)(?::([0-5][0-9](?:\.[0-9]+)?))?\b")
_DATE = re.compile(rf"[0-3]?[0-9]([/-])[0-3]?[0-9]\1{YEAR}\b|{YEAR}([/-])[01][0-9]\2[0-3][0-9]\b")
_OUT_OF = re.compile(r"[ -](?:in|out of)(?: every)?[ -]|分の")
_TENTHS = re.compile(r"割(?:([0-9])分)?")
_EACH = re.compile(r"(?<= )(?:each|apiece|ea)\b")
_NEGATIVE_POWER = re.compile(r"[A-Za-z]{1,4}(?:\^[({]?-|\*\*-|⁻)|°")
_ARGUMENTS = re.compile(rf"{BRACKETED}|[(),;]")
_GROUPING_COMMA = re.compile(r"(?<![0-9.]{4})(?<=[0-9]),(?=[0-9]{3}(?![0-9]))")
_ANY_WORD = re.compile(r"[^\W\d]\w*")
OF_UNITS = frozenset({"WORD", "POWER", "JOIN", "PER", "UNIT_TIMES", "UNIT_OPEN", "CLOSE"})
OF_AMOUNTS = OF_UNITS | {
    "RATE",
    "CURRENCY",
    "NUMBER",
    "BASIS",
    "OFTEN",
    "AND_PART",
    "ONE",
    "HALF",
}
_HAVE_SMALLER_PARTS = frozenset({"year", "month", "week", "day", "hour", "minute", "ft", "lb"})
_OF_ONE_VALUE = ("sqrt", "log", "ln", "log10", "log2", "exp", "abs", "ceil", "floor", "round")
_MOST_NOUNS = 3


class Token(NamedTuple):
    type: str
    text: str
    start: int
    end: int
    meaning: Any = None
    """A `Numeral`, a `Word` or a `Unit`, where the vocabulary gave one."""


class Clock(NamedTuple):
    """A number such as 1:30, in the unit of its first field."""

    value: float
    end: int
    fields: int


Patterns = dict[str, re.Pattern[str]]
"""The terminals to look for, in the order in which they are tried."""
_Found = tuple[int, Any] | None
"""Where a token ends, and what it means."""


class Lexer:
    """A terminal that its pattern does not settle has a method of its name here, which does."""

    def __init__(self, text: str, position: int, place: Place, patterns: Patterns) -> None:
        self.text = text
        self.position = position
        self.tokens: list[Token] = []
        self._place = place
        self._prose = place == "prose"
        self._alone = place in ("alone", "physical")
        self._patterns = patterns
        self._amount: list[Token] = []
        """The tokens of the amount that is being read."""

    def next(self, expected: dict[str, Any]) -> Token | None:
        gap = _GAP_AFTER_NUMBER if self._last == "NUMBER" else _PROSE_GAP
        start = self.position = _end(gap if self._prose else _GAP, self.text, self.position)
        if (
            self._last == "NUMBER" and not self._prose and _HYPHEN.match(self.text, start)
        ):  # "80-lb bags"
            start += not self._starts_operand(start + 1)
        for name, pattern in self._patterns.items():
            if name in expected and (match := pattern.match(self.text, start)):
                settle: Callable[[re.Match[str]], _Found] | None = getattr(self, name, None)
                if found := settle(match) if settle else (match.end(), None):
                    return self._take(Token(name, self.text[start : found[0]], start, *found))
        return None

    def _take(self, token: Token) -> Token:
        self.position = token.end
        self.tokens.append(token)
        self._amount = [*self._amount, token] if token.type in OF_AMOUNTS else []
        if len(self._amount) > 3 * MAX_WORDS:
            raise FormulaError(f"A unit may have at most {MAX_WORDS} words.")
        return token

    @property
    def _last(self) -> str:
        return self.tokens[-1].type if self.tokens else ""

    def RATE(self, match: re.Match[str]) -> _Found:
        return (match.end(), None) if self._starts_sum(match.end()) else None

    def OPEN(self, match: re.Match[str]) -> _Found:
        if match[0] != "(":
            self._part_arguments(match)
        return match.end(), None

    def CURRENCY(self, match: re.Match[str]) -> _Found:
        if not (sign := _CURRENCY.match(self.text, match.start())):
            return None
        symbol = sign[1][:3] if sign[1][:3] in CURRENCIES else sign[1].rstrip(".")
        is_before_sum = match_number(self.text, sign.end())
        return (sign.end(), Unit(SYMBOLS[symbol])) if is_before_sum else None

    def NUMBER(self, match: re.Match[str]) -> _Found:
        if not self._prose and (date := _DATE.match(self.text, match.start())):
            raise FormulaError(
                f"{quoted(date[0])} may be a date. Write a number of days, or spaces around signs."
            )
        if not self._prose and (clock := _CLOCK.match(self.text, match.start())):
            fields = [float(each) for each in clock.groups() if each]
            value = sum(field / 60**place for place, field in enumerate(fields))
            return clock.end(), Clock(value, clock.end(), len(fields))
        money = self.tokens[-1].meaning.powers[0][0] if self._last == "CURRENCY" else ""
        number = match_number(self.text, match.start(), money=money, prose=self._prose)
        number = number and self._as_share(number)
        return (number.end, number) if number else None

    def BASIS(self, match: re.Match[str]) -> _Found:
        number = self._basis(match.start())
        return (number.end, number) if number else None

    def POWER(self, match: re.Match[str]) -> _Found:
        if re.fullmatch(r"-?[1-4]", match[0]):  # "m2" and "m s-2", but not "2 kg-4 kg" or 6'2"
            word = self.tokens[-1].meaning
            is_second = [each.type for each in self.tokens[-3:-1]].count("WORD") > 0
            allowed = (is_second or self._alone) and not self._prose
            is_inches = self.tokens[-1].text == "'" or self.text.startswith('"', match.end())
            if is_inches or not (word and word.unit.powers and (match[0] in ("2", "3") or allowed)):
                return None
        return match.end(), None

    def HALF(self, match: re.Match[str]) -> _Found:
        is_whole = self._last == "WORD" and self.tokens[-1].meaning.unit.powers
        return (match.end(), None) if is_whole else None

    def SCALE(self, match: re.Match[str]) -> _Found:
        closing = self.tokens[-1].end
        number = with_scale(self.text, Numeral(1.0, closing))
        return (number.end, number) if number.end > closing else None

    def CONVERT(self, match: re.Match[str]) -> _Found:
        if self._alone or self._starts_operand(match.end()):
            return None
        word = match_word(self.text, match.end(), "alone")
        return (match.end(), None) if word and word.unit.powers else None

    def ONE(self, match: re.Match[str]) -> _Found:
        if match[0] in "1#" and not self._alone:
            is_unit = self.text.startswith("/", match.end()) and not self._prose
            return (match.end(), None) if is_unit else None
        return match.end(), None

    def OFTEN(self, match: re.Match[str]) -> _Found:
        if self._last == "PER":
            return None
        if found := match_frequency(self.text, match.start(), self._place):
            # "2 pp" are points, and "£25 pp" is for each person.
            spelt = self.text[match.start() : found.end]
            is_pence = spelt.startswith("p/") and self.text[match.start() - 1].isdigit()
            is_unit = (spelt in SHORTHAND or is_pence) and len(self._amount) < 2
            is_unit |= self.text.startswith("bd ft", match.start())
            is_second = self._prose and self._has_period()
            return None if is_unit or is_second else (found.end, found.unit)
        each = _EACH.match(self.text, match.start())
        if each and not self._prose and not self._starts_divisor(each.end()):
            return each.end(), Unit.counting(ANY) ** -1
        return None

    def PER(self, match: re.Match[str]) -> _Found:
        after = _end(_GAP, self.text, match.end())
        if self.text[match.start() : after + 4].lower() in ("per cent", "per mill") and (
            word := self._word(match.start(), True)
        ):
            return None if word.kind == "unit" else (match.end(), None)
        if self._prose:
            return (match.end(), None) if self._divides_prose(match[0].lower(), after) else None
        if match[0] != "/" or self._alone or not self._starts_operand(after):
            return match.end(), None
        # In "L/100km" and "mg/8h" the number is the unit's own. In "$50/2 hours" it divides.
        is_tight = after == match.end() and self.text[match.start() - 1] != " "
        if not is_tight or not (basis := self._basis(after)):
            return None
        word = self._word(_end(_GAP, self.text, basis.end), True)
        is_round = basis.value >= 10 and f"{basis.value:e}".startswith("1.000000")
        is_period = word and word.unit.dimension == TIME and self.text[basis.end] != " "
        is_own = (word and is_round) or is_period or self.text[after].isalpha()
        return (match.end(), None) if is_own else None

    def UNIT_TIMES(self, match: re.Match[str]) -> _Found:
        is_tight = " " not in self.text[match.start() - 1 : match.end() + 1]
        if match[0] == "·" and is_tight and self._last != "CLOSE":
            return None  # It binds tighter than a division: W/m²·K.
        if self._prose:
            word = self._word(match.end(), True)
            return (match.end(), None) if is_tight and word and word.kind == "unit" else None
        joins = self._alone or (is_tight and not self._starts_operand(match.end()))
        return (match.end(), None) if joins else None

    def UNIT_OPEN(self, match: re.Match[str]) -> _Found:
        if self._prose:
            return (match.end(), None) if self._last == "PER" else None
        return (match.end(), None) if self._alone or not self._starts_operand(match.end()) else None

    def JOIN(self, match: re.Match[str]) -> _Found:
        after = _end(_GAP, self.text, match.end())
        if self._last not in ("WORD", "POWER"):
            return None
        if self._prose and match[0].startswith("of"):
            return match.end(), None
        if self._prose:
            word = self._word(after, True) if match[0] != "." else None
            is_product = word and word.kind == "unit" and not self.text.startswith("in", after)
            return (match.end(), None) if is_product else None
        is_word = self._word(after, True) and not self._starts_operand(after)
        is_label = match[0].startswith("of") and not self._starts_operand(after)
        return (match.end(), None) if is_word or is_label else None

    def WORD(self, match: re.Match[str]) -> _Found:
        start = match.start()
        if not self._prose:
            sign = _CURRENCY.match(self.text, start)
            is_money = sign and not sign[2] and self._starts_sum(start)
            word = None if is_money and not self._alone else self._word(start, True)
            return (word.end, word) if word else None
        last = self.tokens[-1] if self.tokens else None
        is_label = last and (last.type in ("WORD", "POWER", "OFTEN") or last.text.startswith("of"))
        is_factor = _NEGATIVE_POWER.match(self.text, start)  # "m s^-2"
        word = self._word(start, not is_label or bool(is_factor))
        if word and word.kind == "thing":
            run = [each.meaning for each in self.tokens[-_MOST_NOUNS:] if each.type == "WORD"]
            is_last = len(run) == _MOST_NOUNS and all(each.kind == "thing" for each in run)
            if is_last or "NUMBER" not in self._patterns:
                return None
        return (word.end, word) if word else None

    def AND_PART(self, match: re.Match[str]) -> _Found:
        if self._last != "WORD" or self._alone or any(e.type == "PER" for e in self._amount):
            return None
        if "and" in match[0] and any(each.type == "BETWEEN" for each in self.tokens):
            return None
        powers = self.tokens[-1].meaning.unit.powers
        is_whole = not self._prose or (len(powers) == 1 and powers[0][0] in _HAVE_SMALLER_PARTS)
        return (match.end(), None) if is_whole and (self._prose or "," not in match[0]) else None

    def OVER(self, match: re.Match[str]) -> _Found:
        """A sum has one argument, so there even "half" is an index."""
        if not self._starts_operand(match.start() + 1):
            return match.end(), None
        calls: list[str] = []
        for token in self.tokens:
            if token.type in ("OPEN", "UNIT_OPEN"):
                calls.append(token.text.strip("( ").lower())
            elif token.type == "CLOSE":
                calls.pop()
        return (match.end(), None) if calls[-1:] in (["sum"], ["mean"]) else None

    def _word(self, start: int, may_be_unit: bool) -> Word | None:
        if self._prose:
            return match_prose_word(self.text, start, may_be_unit=may_be_unit)
        return match_word(self.text, start, self._place)

    def _basis(self, start: int) -> Numeral | None:
        """The number that a rate is per: 100, "million", or the M of "M tokens"."""
        if number := match_number(self.text, start, prose=self._prose):
            return number
        if self.text[start : start + 1] not in ("k", "K", "M", "b", "m"):
            return None
        lone = with_scale(self.text, Numeral(1.0, start))
        is_kelvin = self.text[start] == "K" and not re.match(
            r" [a-z]{3,}s\b", self.text[lone.end :][:20]
        )
        is_unit = self.text[start : lone.end] in ("m", "mil") or is_kelvin
        return lone if lone.end > start and not is_unit else None

    def _as_share(self, number: Numeral) -> Numeral:
        """Such as "1 in 500", 3分の1 and 3割."""
        text = self.text
        if tenths := _TENTHS.match(text, number.end):
            return Numeral((10 * number.value + int(tenths[1] or 0)) / 100, tenths.end(), 0.1)
        joint = _OUT_OF.match(text, number.end)
        if not joint or not (other := match_number(text, joint.end(), prose=self._prose)):
            return number
        part, whole = (other, number) if joint[0] == "分の" else (number, other)
        is_year = part.value != 1 and re.fullmatch(YEAR, text[joint.end() : other.end])
        word = self._word(_end(_GAP, text, other.end), True)  # "3 in 10 minutes"
        is_share = 0 <= part.value <= whole.value > 0 and not (word and word.unit.powers)
        return Numeral(part.value / whole.value, other.end) if is_share and not is_year else number

    def _starts_sum(self, start: int) -> bool:
        """Whether a number is there, perhaps after its currency."""
        sign = _CURRENCY.match(self.text, start)
        return match_number(self.text, sign.end() if sign else start) is not None

    def _starts_operand(self, start: int) -> bool:
        """Whether an operand starts there, as in `/ $4` and `/ (2 + 3)`, and not a unit."""
        start = _end(re.compile(r"[( ]{0,60}"), self.text, start)
        others = (self._patterns[name] for name in ("PREFIX", "PI", "NAME", "BETWEEN"))
        is_call = re.match(r"[A-Za-z][A-Za-z0-9]{1,11}\(", self.text[start : start + 13])
        start = _end(self._patterns["RATE"], self.text, start)
        if is_call or start == len(self.text) or self._starts_sum(start):
            return True
        return any(each.match(self.text, start) for each in others) and not self._word(start, True)

    def _starts_divisor(self, start: int) -> bool:
        """Whether a divisor follows "each", as in "each day" and "each per day"."""
        start = _end(_GAP, self.text, start)
        per = self._patterns["PER"].match(self.text, start)
        return bool((per and per[0] != "/") or self._basis(start) or self._word(start, True))

    def _has_period(self) -> bool:
        divisors = self.tokens[
            next(
                (n for n, e in enumerate(self.tokens) if e.type in ("PER", "OFTEN")),
                len(self.tokens),
            ) :
        ]
        return any(
            each.type == "OFTEN" or (each.type == "WORD" and each.meaning.unit.dimension == TIME)
            for each in divisors
        )

    def _divides_prose(self, per: str, after: int) -> bool:
        """Whether the word means "per", as in "3 litres a day" but not "5 towns a mile apart"."""
        if not self.tokens or per.startswith(("in ", "for ")):
            return False
        if per.strip("- ") in ("/", "毎", "per"):
            return True
        basis = self._basis(after)
        word = self._word(_end(_GAP_AFTER_NUMBER, self.text, basis.end) if basis else after, True)
        if word and word.unit.dimension == TIME:
            return not self._has_period()
        last = self.tokens[-1] if self._last == "WORD" else self.tokens[0]
        unit = last.meaning.unit if last.type == "WORD" else last.meaning
        is_money = isinstance(unit, Unit) and any(b in CURRENCIES for b, _ in unit.dimension.powers)
        return bool(is_money and (basis or (word and word.kind == "unit")))

    def _part_arguments(self, call: re.Match[str]) -> None:
        """Mark the commas that part arguments: all, unless a semicolon or ", " parts them."""
        text, depth, commas = self.text, 0, []
        for mark in _ARGUMENTS.finditer(text, call.end()):
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if depth < 0:
                break
            if mark[0] == ";" and not depth:
                return
            commas += [mark.start()] if mark[0] == "," and not depth else []
        grouping = [comma for comma in commas if _GROUPING_COMMA.match(text, comma)]
        function = call[0].strip("( ").lower()
        if any(text.startswith(", ", comma) for comma in commas) or function in _OF_ONE_VALUE:
            commas = [comma for comma in commas if comma not in set(grouping)]
        elif grouping and len(commas) > 1 and function in ("min", "max"):
            number = re.search(r"[0-9]+$", text[: grouping[-1]][-3:])
            left, right = number[0] if number else "", text[grouping[-1] + 1 :][:3]
            raise FormulaError(
                f"In {function}(), '{left},{right}' could be one number or two. "
                f"Write '{left}{right}', or '{left}, {right}'."
            )
        characters = list(text) if commas else []
        for comma in commas:
            is_number = text[comma - 1].isdigit() and text[comma + 1 : comma + 2].isdigit()
            characters[comma] = ";" if is_number else ","
        self.text = "".join(characters) or text

    def refusal(self, expected: dict[str, Any]) -> InputError:
        rest = self.text[self.position :]
        word = _ANY_WORD.match(rest)
        wants_operand = "NUMBER" in expected
        if word and not wants_operand and ("WORD" in expected or len(word[0]) > 2):
            return UnknownWord(word[0])
        if self._alone:
            return FormulaError(f"Unknown unit {quoted(self.text)}.")
        if word and not self.tokens and not re.search(r"[\d\[]", rest) and self._place == "value":
            return FormulaError(
                f"There is no quantity in {quoted(rest)}. A line's name goes in square brackets."
            )
        kinds = [each.type for each in self.tokens]
        is_open = kinds.count("OPEN") + kinds.count("UNIT_OPEN") > kinds.count("CLOSE")
        what = "a closing bracket" if is_open and not rest else "an operator"
        what = "a unit" if self._last == "PER" else what
        what = "a number or a [name]" if wants_operand else what
        where = f"at {quoted(rest, 20)}" if rest else "at its end"
        hint = " A line's name goes in square brackets." if word and wants_operand else ""
        if word and (cell := re.match(r"[\w ]{1,40}\[[^\[\]]{1,40}\]", rest)) and wants_operand:
            hint = f" Write [{cell[0]}]."
        hint = " For a ratio, write 1/4 or '1 in 5'." if rest.startswith(":") else hint
        return FormulaError(f"The {self._place} needs {what} {where}.{hint}")


def _end(gap: re.Pattern[str], text: str, start: int) -> int:
    match = gap.match(text, start)
    return match.end() if match else start
