"""A recursive-descent parser for values and formulas. `docs/sheets.md` has the grammar."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units.amounts import PERCENT, finite, match_amount, match_literal
from fermi_mcts._units.characters import FROM_SUPERSCRIPT, SUPERSCRIPT, plain
from fermi_mcts._units.compound_unit import Unit
from fermi_mcts._units.errors import FormulaError, UnitError, quoted
from fermi_mcts._units.formula import (
    FUNCTIONS,
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Unknown,
    nodes,
    substitute,
    unknowns,
)
from fermi_mcts._units.number_words import match_scales
from fermi_mcts._units.quantity import Quantity
from fermi_mcts._units.scales import Number
from fermi_mcts._units.spreads import KINDS, Spread
from fermi_mcts._units.unit_phrases import MAX_WORDS, Place, UnknownWord, match_phrase
from fermi_mcts._units.units import dimension_of, physical, read_unit

MAX_FORMULA_LENGTH = 2000
MAX_FORMULA_TERMS = 100
MAX_VALUE_LENGTH = 200_000
MAX_VALUE_TERMS = 10_000
MAX_NAME_LENGTH = 200
MAX_DEPTH = 20
MAX_EXPONENT = 10_000

_Read = TypeVar("_Read")

_SPACE = re.compile(r"\s*")
_ADD = re.compile(r"[+-]|plus\b|minus\b")
_SIGN = re.compile(r"[+-]")
_MULTIPLY = re.compile(r"\*(?!\*)|[/×÷·]|(?:x|of|times)(?![A-Za-z])")
_RAISE = re.compile(r"\^|\*\*")
_SUPERSCRIPT = re.compile(SUPERSCRIPT)
_OPEN = re.compile(
    rf"({'|'.join([*FUNCTIONS, *KINDS, 'ln', 'clamp'])})?\s*\(", re.IGNORECASE | re.ASCII
)
_CLOSE = re.compile(r"\)")
_COMMA = re.compile(r"[,;]")
_BOUND = re.compile(r",? ?(?:but |and )?at (least|most) ")
_MARGIN = re.compile(r"±|\+/-")
_PI = re.compile(r"pi\b|π")
_NAME = re.compile(r"\[([^\[\]]*)\]")
_WORD = re.compile(r"[^\W\d]\w*")
_SCALE = re.compile(r" ?[a-z]")
_ARGUMENTS = re.compile(r"\[[^\[\]]*\]|[(),]")
_ACCOUNTING = re.compile(rf"\(\s*[{MONEY_SIGNS}]?[0-9][0-9,.]*\s*[kMm%]?\s*\)")


@lru_cache(maxsize=8192)
def parse_value(text: str) -> Formula:
    """What a person types for a line: an amount, a range, or arithmetic on those and on names.

    Every word is understood, or this raises `FormulaError`. Nothing in it is ever executed.
    """
    if _ACCOUNTING.fullmatch(text.strip()):
        raise FormulaError(f"{quoted(text)} could be negative. Write a minus, or no brackets.")
    return _parse(text, "value", MAX_VALUE_LENGTH, MAX_VALUE_TERMS)


@lru_cache(maxsize=4096)
def parse_formula(text: str) -> Formula:
    """A one-line formula. It differs from a value in that a hyphen is always a minus, a fraction
    always a division, and a cup always a measure."""
    return _parse(text, "formula", MAX_FORMULA_LENGTH, MAX_FORMULA_TERMS)


def quoting(text: str, context: str, read: Callable[[str], _Read]) -> _Read:
    """Read a text in which a word that also stands in `context` counts as a thing.

    A word that a person writes in a line's name too is no slip, unless it is nearly a unit.
    """
    for _ in range(MAX_WORDS):
        try:
            return read(text)
        except (UnitError, FormulaError) as error:
            cause = error.__cause__ or error
            word = cause.word if isinstance(cause, UnknownWord) and not cause.is_slip else ""
            stem = word.removesuffix("s")
            is_noun = (
                re.fullmatch("[a-z]*[aeiouy][a-z]*", word)
                and len(word) > 3
                and not word.endswith("ly")
            )
            if not (is_noun and re.search(rf"\b{stem}s?\b", context, re.IGNORECASE)):
                raise
            text = re.sub(
                rf'(\[[^\[\]]*\]|"[^"]*")|\b{word}\b', lambda m: m[1] or f'"{m[0]}"', text
            )
    return read(text)


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise FormulaError(f"A name must be 1 to {MAX_NAME_LENGTH} printable characters.")
    if set(plain(name)) & set("[]:"):
        raise FormulaError(f"{quoted(name)} cannot be a name: it has a square bracket or a colon.")
    return name


def _parse(text: str, place: Place, longest: int, most_terms: int) -> Formula:
    if len(text) > longest:
        raise FormulaError(f"A {place} may have at most {longest:,} characters.")
    try:
        return _share_declarations(_Parser(text, place, most_terms).whole())
    except UnitError as error:
        raise FormulaError(str(error)) from error


def _share_declarations(formula: Formula) -> Formula:
    """One name is one variable, so a unit declared once holds wherever the name stands."""
    declared = {each.name: each for each in unknowns(formula) if each.unit is not None}
    shared: dict[Formula, Formula] = {}
    for node in nodes(formula):
        if isinstance(node, Unknown) and node.name in declared:
            first = shared[node] = declared[node.name]
            if node.unit is not None and dimension_of(node.unit) != dimension_of(first.unit or ""):
                raise FormulaError(f"The unknown {quoted(node.name)} has two different dimensions.")
    return substitute(formula, shared) if shared else formula


class _Parser:
    def __init__(self, text: str, place: Place, most_terms: int) -> None:
        self._written = " ".join(text.split())  # Names are taken from here, as they were typed.
        self._text = plain(self._written)
        self._place = place
        self._most_terms = most_terms
        self._position = 0
        self._depth = 0
        self._terms = 0

    def whole(self) -> Formula:
        formula = self._bounded()
        if self._next() < len(self._text):
            raise self._expected("an operator")
        return formula

    def _bounded(self) -> Formula:
        formula = self._sum()
        while bound := self._take(_BOUND):
            formula = Call("max" if bound[1] == "least" else "min", (formula, self._sum()))
        return formula

    def _sum(self) -> Formula:
        formula = self._product()
        while operator := self._take(_ADD):
            sign = "+" if operator[0] in ("+", "plus") else "-"
            formula = Operation(sign, formula, self._product())
        return formula

    def _product(self) -> Formula:
        formula = self._signed()
        while operator := self._take(_MULTIPLY):
            formula = Operation("/" if operator[0] in "/÷" else "*", formula, self._signed())
        return formula

    def _signed(self) -> Formula:
        # Every recursion passes through here, so this one count bounds the stack.
        if self._depth > MAX_DEPTH:
            raise FormulaError(f"A formula may be nested at most {MAX_DEPTH} deep.")
        self._depth += 1
        # A sign belongs to its number, so that -40 °C is 233 K and "-2% to 6%" is one range.
        start = self._next()
        signed = match_literal(self._text, start, self._place) if self._sees(_SIGN) else None
        is_base = signed and (
            _RAISE.match(self._text, self._next(signed[1]))
            or _SUPERSCRIPT.match(self._text, signed[1])
        )
        sign = self._take(_SIGN) if is_base or not signed else None
        formula = self._signed() if sign else self._power()
        self._depth -= 1
        return Negation(formula) if sign and sign[0] == "-" else formula

    def _power(self) -> Formula:
        base = self._with_margin(self._atom())
        exponent: Formula
        if superscript := self._take(_SUPERSCRIPT):
            exponent = Literal(Quantity(float(superscript[0].translate(FROM_SUPERSCRIPT))))
        elif self._take(_RAISE):
            exponent = self._signed()
        else:
            return base
        if isinstance(exponent, Literal) and abs(exponent.quantity.value) > MAX_EXPONENT:
            raise FormulaError(f"An exponent may be at most {MAX_EXPONENT:,}.")
        return Operation("^", base, exponent)

    def _with_margin(self, formula: Formula) -> Formula:
        """`[staff] ± 10%`. A margin on a number is part of that number."""
        if not self._take(_MARGIN):
            return formula
        margin = match_amount(self._text, self._position, self._place)
        if not margin or margin.unit != PERCENT or not margin.value:
            raise self._expected("a margin in percent")
        self._position, share = margin.end, abs(margin.value) / 100
        return Operation("*", formula, finite(Spread.between(1 - share, 1 + share, 1.0), Unit()))

    def _atom(self) -> Formula:
        self._terms += 1
        if self._terms > self._most_terms + self._depth:
            raise FormulaError(f"A {self._place} may have at most {self._most_terms:,} terms.")
        if opening := self._take(_OPEN):
            return self._bracketed((opening[1] or "").lower())
        if self._take(_PI):
            return Pi()
        if name := self._take(_NAME):
            return self._unknown(name)
        if literal := match_literal(self._text, self._next(), self._place):
            self._position = literal[1]
            return literal[0]
        raise self._expected("a number or a [name]")

    def _bracketed(self, function: str) -> Formula:
        if function and FUNCTIONS.get(function) != (1, 1) and function != "ln":
            self._part_arguments()
        arguments = [self._sum() if function else self._bounded()]
        while function and self._take(_COMMA):
            arguments.append(self._sum())
        if not self._take(_CLOSE):
            raise self._expected("a closing bracket")
        if function in KINDS:
            return self._distribution(function, arguments)
        inner = _call(function, arguments) if function else arguments[0]
        size, unit = self._scale_and_unit()
        return Operation("*", inner, finite(size, unit)) if unit or size != 1 else inner

    def _part_arguments(self) -> None:
        """Unless a comma and a space part the arguments, every comma does: `beta(9,3)`."""
        depth, commas = 0, []
        for mark in _ARGUMENTS.finditer(self._text, self._position):
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if depth < 0:
                break
            commas += [mark.start()] if mark[0] == "," and not depth else []
        is_spaced = any(self._text.startswith(", ", comma) for comma in commas)
        for comma in commas:
            if not (is_spaced and re.match(r",[0-9]{3}(?![0-9])", self._text[comma : comma + 5])):
                self._text = f"{self._text[:comma]};{self._text[comma + 1 :]}"

    def _distribution(self, kind: str, arguments: list[Formula]) -> Literal:
        given = [each for each in arguments if isinstance(each, Literal) and not each.spread]
        if len(given) < len(arguments):
            raise FormulaError(f"{kind}() takes plain numbers: {KINDS[kind]}.")
        inner = next((each.unit for each in given if each.unit), Unit())
        if inner and kind in ("beta", "lognormal"):
            raise FormulaError(f"Write the unit of {kind}() after its closing bracket.")
        parameters = [
            each.quantity.to(physical(inner)).value if each.unit else each.quantity.value
            for each in given
        ]
        size, unit = self._scale_and_unit()
        return finite(Spread.named(kind, tuple(parameters)).scaled(size), inner * unit)

    def _scale_and_unit(self) -> tuple[float, Unit]:
        """After a closing bracket, as in `triangular(2, 4, 9) days`."""
        size = Number(1.0, self._position)
        if _SCALE.match(self._text, size.end):
            size = match_scales(self._text, size)
        unit, self._position = match_phrase(self._text, size.end, self._place)
        return size.value, unit

    def _unknown(self, match: re.Match[str]) -> Unknown:
        folded, colon, declared = match[1].partition(":")
        name = checked_name(self._written[match.start(1) : match.start(1) + len(folded)])
        if not colon:
            return Unknown(name)
        unit = read_unit(declared)
        dimension_of(physical(unit))  # Raises now if the unit has no finite size.
        return Unknown(name, physical(unit), unit.things)

    def _next(self, position: int | None = None) -> int:
        space = _SPACE.match(self._text, self._position if position is None else position)
        return space.end() if space else self._position

    def _sees(self, token: re.Pattern[str]) -> re.Match[str] | None:
        return token.match(self._text, self._next())

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if match := self._sees(token):
            self._position = match.end()
        return match

    def _expected(self, what: str) -> Exception:
        rest = self._written[self._next() :]
        word = self._sees(_WORD)
        if word and what == "an operator" and len(word[0]) > 2:
            return UnknownWord(word[0])
        is_only_words = not self._position and not re.search(r"[\d\[]", rest)
        if word and is_only_words and self._place == "value":
            return FormulaError(
                f"There is no quantity in {quoted(rest)}. A line's name goes in square brackets."
            )
        where = f"at {quoted(rest, 20)}" if rest else "at its end"
        hint = " A line's name goes in square brackets." if word and "name" in what else ""
        return FormulaError(f"The {self._place} needs {what} {where}.{hint}")


def _call(function: str, arguments: list[Formula]) -> Formula:
    match function, arguments:
        case "ln", _:
            return _call("log", arguments)
        case "clamp", [value, low, high]:
            return Call("min", (Call("max", (value, low)), high))
        case "clamp", _:
            raise FormulaError("clamp() takes a value, its least and its most.")
    fewest, most = FUNCTIONS[function]
    if not fewest <= len(arguments) <= most:
        count = "one value" if most == 1 else f"{fewest} to {most} values"
        raise FormulaError(f"{function}() takes {count}.")
    return Call(function, tuple(arguments))
