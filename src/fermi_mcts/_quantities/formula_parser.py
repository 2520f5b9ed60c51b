"""A recursive-descent parser for formulas. `docs/quantities.md` has the grammar."""

import math
import re
from functools import lru_cache

from fermi_mcts._quantities.characters import FROM_SUPERSCRIPT, SUPERSCRIPT, plain
from fermi_mcts._quantities.errors import FormulaError, UnitError, quoted
from fermi_mcts._quantities.formula import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Unknown,
    leaves,
    substitute,
    unknowns,
)
from fermi_mcts._quantities.quantity import Quantity
from fermi_mcts._quantities.scales import ENGLISH_SCALES, JAPANESE_SCALES, shifted
from fermi_mcts._quantities.units import dimension_of, multiply_units, parse_unit

MAX_FORMULA_LENGTH = 2000
MAX_NAME_LENGTH = 200
MAX_TERMS = 100
MAX_DEPTH = 20
MAX_EXPONENT = 10_000

_SCALES = ENGLISH_SCALES | JAPANESE_SCALES
_OPERATORS = {"×": "*", "x": "*", "·": "*", "÷": "/"}
_FUNCTIONS = "sqrt|log10|log2|log|ln|exp"

_ADD = re.compile(r"[+-]")
_MULTIPLY = re.compile(r"\*(?!\*)|[/×÷·]|x\b")
_RAISE = re.compile(r"\^|\*\*")
_SUPERSCRIPT = re.compile(SUPERSCRIPT)
_OPEN = re.compile(rf"({_FUNCTIONS})?\s*\(")
_CLOSE = re.compile(r"\)")
_PI = re.compile(r"pi\b|π")
_UNKNOWN = re.compile(r"\[([^\[\]]*)\]")
_NUMBER = re.compile(
    r"(?P<currency>[$€£¥₹])?"
    r"(?P<digits>(?:(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)"
    r"(?:[eE][+-]?[0-9]+)?)"
    rf"(?: ?(?P<scale>(?:{'|'.join(ENGLISH_SCALES)})\b|[{''.join(JAPANESE_SCALES)}]))?"
)
# A unit runs on for as long as no space surrounds its `*` and `/`.
_NAME = rf"(?!(?:{_FUNCTIONS}|pi|x)\b|π)(?:[%$€£¥℃℉]|°?[^\W_]\w*)"
_FACTOR = rf"(?![0-9]){_NAME}(?:(?:\^|\*\*)-?[0-9]+(?:\.[0-9]+)?|{SUPERSCRIPT})?"
_GROUP = rf"(?:{_FACTOR}|\({_FACTOR}(?:[*/·]{_FACTOR})*\))"
_UNIT = re.compile(rf"(?:(?: +1)?(?=/)| *{_FACTOR})(?:(?:[*/·]| per ){_GROUP})*")


@lru_cache(maxsize=4096)
def parse_formula(text: str) -> Formula:
    """Read a formula, or raise `FormulaError`. Nothing in the text is ever executed."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise FormulaError(f"A formula may have at most {MAX_FORMULA_LENGTH:,} characters.")
    try:
        return _share_declarations(_Parser(text).formula())
    except UnitError as error:
        raise FormulaError(str(error)) from error


def _share_declarations(formula: Formula) -> Formula:
    """One name is one variable, so a unit declared once holds wherever the name stands."""
    declared = {unknown.name: unknown for unknown in unknowns(formula)}
    shared: dict[Formula, Formula] = {}
    for leaf in leaves(formula):
        if isinstance(leaf, Unknown):
            first = shared[leaf] = declared[leaf.name]
            if leaf.unit is not None and dimension_of(leaf.unit) != dimension_of(first.unit or ""):
                raise FormulaError(f"The unknown {quoted(leaf.name)} has two different dimensions.")
    return substitute(formula, shared)


class _Parser:
    def __init__(self, text: str) -> None:
        self._written = text  # names are taken from here, as they were typed
        self._text = plain(text)
        self._position = 0
        self._depth = 0
        self._terms = 0

    def formula(self) -> Formula:
        formula = self._sum()
        if self._rest():
            raise self._expected("an operator")
        return formula

    def _sum(self) -> Formula:
        formula = self._product()
        while operator := self._take(_ADD):
            formula = Operation(operator[0], formula, self._product())
        return formula

    def _product(self) -> Formula:
        formula = self._signed()
        while operator := self._take(_MULTIPLY):
            formula = Operation(_OPERATORS.get(operator[0], operator[0]), formula, self._signed())
        return formula

    def _signed(self) -> Formula:
        # Every recursion passes through here, so this one count bounds the stack.
        if self._depth > MAX_DEPTH:
            raise FormulaError(f"A formula may be nested at most {MAX_DEPTH} deep.")
        self._depth += 1
        sign = self._take(_ADD)
        is_number = _NUMBER.match(self._rest())
        formula = self._signed() if sign else self._power()
        self._depth -= 1
        if not sign or sign[0] == "+":
            return formula
        if is_number and isinstance(formula, Literal):  # so that -40 degC is 233 K, not -313 K
            return Literal(Quantity(-formula.quantity.value, formula.quantity.unit))
        return Negation(formula)

    def _power(self) -> Formula:
        base = self._atom()
        exponent: Formula
        if superscript := self._take(_SUPERSCRIPT):
            power = float(superscript[0].translate(FROM_SUPERSCRIPT))
            exponent, bracketed = Literal(Quantity(power, self._unit())), False
        elif self._take(_RAISE):
            bracketed = self._rest().startswith("(")
            exponent = self._signed()
        else:
            return base
        if isinstance(exponent, Literal):
            power, unit = exponent.quantity.value, exponent.quantity.unit
            if abs(power) > MAX_EXPONENT:
                raise FormulaError(f"An exponent may be at most {MAX_EXPONENT:,}.")
            if base == Literal(Quantity(10)) and unit and power.is_integer() and not bracketed:
                return _finite_literal(shifted(1.0, int(power)), unit)  # as in 6 * 10^24 kg
        return Operation("^", base, exponent)

    def _atom(self) -> Formula:
        if opening := self._take(_OPEN):
            inner = self._sum()
            if not self._take(_CLOSE):
                raise self._expected("a closing bracket")
            return Call({"ln": "log"}.get(opening[1], opening[1]), inner) if opening[1] else inner
        self._terms += 1
        if self._terms > MAX_TERMS:
            raise FormulaError(f"A formula may have at most {MAX_TERMS} terms.")
        if self._take(_PI):
            return Pi()
        if unknown := self._take(_UNKNOWN):
            return self._unknown(unknown)
        if number := self._take(_NUMBER):
            value = shifted(
                float(number["digits"].replace(",", "")), _SCALES.get(number["scale"], 0)
            )
            currency, unit = number["currency"] or "", self._unit()
            if currency and parse_unit(currency) != unit:  # "$20 USD" names it twice
                unit = multiply_units(currency, unit)
            return _finite_literal(value, unit)
        raise self._expected("a number or an [unknown]")

    def _unknown(self, match: re.Match[str]) -> Unknown:
        folded, colon, unit = match[1].partition(":")
        name = " ".join(self._written[match.start(1) : match.start(1) + len(folded)].split())
        if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise FormulaError(f"A name must be 1 to {MAX_NAME_LENGTH} printable characters.")
        return Unknown(name, _usable(parse_unit(unit)) if colon else None)

    def _unit(self) -> str:
        if not (match := _UNIT.match(self._text, self._position)) or match[0].strip() == "1":
            return ""
        self._position = match.end()
        return parse_unit(match[0])

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        match = token.match(self._text, len(self._text) - len(self._rest()))
        if match:
            self._position = match.end()
        return match

    def _rest(self) -> str:
        return self._text[self._position :].lstrip()

    def _expected(self, what: str) -> FormulaError:
        where = f"at {quoted(self._rest(), 20)}" if self._rest() else "at its end"
        return FormulaError(f"The formula needs {what} {where}.")


def _finite_literal(value: float, unit: str) -> Literal:
    if not math.isfinite(value):
        raise FormulaError("A number in the formula is too large.")
    return Literal(Quantity(value, _usable(unit)))


def _usable(unit: str) -> str:
    dimension_of(unit)  # raises now, rather than in the arithmetic, if the unit has no finite size
    return unit
