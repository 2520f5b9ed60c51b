"""What a typed value means: its syntax tree as a formula. `value.lark` has the grammar."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from fermi_mcts._errors import InputError
from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units.amounts import (
    Amount,
    amount_of,
    as_change,
    finite,
    in_one_unit,
    range_of,
    with_margin,
)
from fermi_mcts._units.arithmetic import term_of
from fermi_mcts._units.characters import FROM_SUPERSCRIPT, plain
from fermi_mcts._units.errors import FormulaError, UnitError, quoted
from fermi_mcts._units.formula import (
    FUNCTIONS,
    REDUCTIONS,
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
from fermi_mcts._units.lexer import MAX_WORDS, Token
from fermi_mcts._units.lexicon import Place, UnknownWord
from fermi_mcts._units.line_syntax import BRACKETED, checked_name
from fermi_mcts._units.natural import typed_unit
from fermi_mcts._units.numerals import YEAR
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.spreads import KINDS, Spread
from fermi_mcts._units.syntax import branches, leaves, parse, tokens_of
from fermi_mcts._units.units import PERCENT, Quantity, dimension_of, physical, read_unit, unit_of

if TYPE_CHECKING:
    from lark import Tree

MAX_FORMULA_LENGTH = 2000
MAX_FORMULA_TERMS = 100
MAX_VALUE_LENGTH = 200_000
MAX_VALUE_TERMS = 10_000
MAX_EXPONENT = 10_000

_Read = TypeVar("_Read")
_Node: TypeAlias = "Tree[Token] | Token"

_ACCOUNTING = re.compile(rf"\(\s*[{MONEY_SIGNS}]?[0-9][0-9,.]*\s*[kMm%]?\s*\)")
_CONVERSION = re.compile(r"(?:in|to|as) +[^\d\s]")
_NOUN = re.compile(r"(?=.*[aeiouy])[A-Za-z][a-z]{2,}(?<!ly)|[A-Z]{3,6}s?")
_MINUS = ("-", "–", "minus", "less", "マイナス")
_DIVIDE = ("/", "÷", "divided by", "in", "out of")
_ALIASES = {"ln": "log", "ceiling": "ceil", "roundup": "ceil", "rounddown": "floor"}
_ALIASES |= {"total": "sum", "average": "mean", "avg": "mean"}
_ONE = Literal(Quantity(1.0))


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
    """A one-line formula. It differs from a value in that a hyphen is always a minus, and a cup
    always a measure."""
    return _parse(text, "formula", MAX_FORMULA_LENGTH, MAX_FORMULA_TERMS)


def shown_unit(text: str) -> str | None:
    """The unit that a value asks to be shown in: the "km" of "26.2 miles in km"."""
    if not _CONVERSION.search(text):
        return None
    text = " ".join(text.split())
    conversion = leaves(parse(plain(text), "value", "value", MAX_VALUE_TERMS)).get("CONVERT")
    return text[conversion.end :] if conversion else None


def with_known_nouns(text: str, context: str, read: Callable[[str], _Read]) -> _Read:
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
            is_noun = _NOUN.fullmatch(word)
            if not (is_noun and re.search(rf"\b{stem}s?\b", context, re.IGNORECASE)):
                raise
            text = re.sub(rf'({BRACKETED}|"[^"]*")|\b{word}\b', lambda m: m[1] or f'"{m[0]}"', text)
    return read(text)


def _parse(text: str, place: Place, longest: int, most_terms: int) -> Formula:
    if len(text) > longest:
        raise FormulaError(f"A {place} may have at most {longest:,} characters.")
    try:
        return _share_declarations(_Reader(text, place, most_terms).whole())
    except UnitError as error:
        raise FormulaError(str(error)) from error


def _share_declarations(formula: Formula) -> Formula:
    """The formula, with a unit that is declared for a name wherever that name stands."""
    declared = {each.name: each for each in unknowns(formula) if each.unit is not None}
    shared: dict[Formula, Formula] = {}
    for node in nodes(formula):
        if isinstance(node, Unknown) and node.name in declared:
            first = shared[node] = declared[node.name]
            if node.unit is not None and dimension_of(node.unit) != dimension_of(first.unit or ""):
                raise FormulaError(f"The unknown {quoted(node.name)} has two different dimensions.")
    return substitute(formula, shared) if shared else formula


class _Reader:
    def __init__(self, text: str, place: Place, most_terms: int) -> None:
        self._text = " ".join(text.split())  # Names are taken from here, as they were typed.
        self._place = place
        self._most_terms = most_terms
        tree = parse(plain(self._text), "value", place, most_terms)
        self._root: _Node = tree.children[0]

    def whole(self) -> Formula:
        return self._formula(self._root)

    def _formula(self, node: _Node) -> Formula:
        if amount := self._amount(node):
            return finite(amount.value, amount.unit)
        if isinstance(node, Token):
            return Pi() if node.type == "PI" else self._unknown(node)
        read: Callable[[Tree[Token]], Formula] = getattr(self, f"_{node.data}")
        return read(node)

    def _amount(self, node: _Node) -> Amount | None:
        """A node's amount, with its sign, so that -40 °C is 233 K. None if it is anything else."""
        if isinstance(node, Token) or node.data not in ("amount", "signed"):
            return None
        if node.data == "amount":
            return amount_of(node, self._place)
        prefix = leaves(node)["PREFIX"].text.strip().lower()
        if not (amount := self._amount(node.children[1])):
            return None
        if prefix in _MINUS:
            return replace(amount, value=-amount.value)
        is_change = prefix == "δ" or prefix.endswith(" of")
        return replace(amount, unit=as_change(amount.unit)) if is_change else amount

    def _bounded(self, tree: Tree[Token]) -> Formula:
        operands, words = _split(tree)
        formula = self._formula(operands[0])
        for word, bound in zip(words, operands[1:], strict=True):
            ends = _split(operands[0])[0]
            if "likely" not in word.text:
                function = "max" if "least" in word.text else "min"
                formula = Call(function, (formula, self._formula(bound)))
            elif isinstance(formula, Literal) and formula.spread and len(ends) == 2:
                formula = range_of([self._figure(each) for each in (ends[0], bound, ends[1])])
            else:
                raise FormulaError("'likely' follows a range, as in '2 to 8 days, likely 3'.")
        return formula

    def _range(self, tree: Tree[Token]) -> Formula:
        """A range. `to` binds loosest, or where that gives none, joins the amounts beside it."""
        ends, joints = _split(tree)
        if not any(map(_is_arithmetic, ends)):
            figures = [self._figure(each) for each in ends]
            self._check_range(tree, joints[-1], figures)
            return range_of(figures)
        whole, loose = self._written(tree), self._loose_ends(ends)
        pairs = [(_edge(low, -1), _edge(high, 0)) for low, high in pairwise(ends)]
        tight = self._bracketed(tree, pairs)
        if loose and _rises(loose) and all(self._are_rising(*pair) for pair in pairs):
            if len({_operators(each) for each in ends}) > 1:
                each = " to ".join(f"({self._written(end)})" for end in ends)
                raise FormulaError(f"{quoted(whole)} has two readings. Write {each}, or {tight}.")
            return range_of(loose)
        if loose and not all(self._are_rising(*pair) for pair in pairs):
            return range_of(loose)
        if tight == f"({whole})" or not all(self._amount(e) for pair in pairs for e in pair):
            raise _no_range(whole)
        return _Reader(tight, self._place, self._most_terms).whole()

    def _loose_ends(self, ends: list[_Node]) -> list[Amount] | None:
        kinds = {token.type for end in ends for token in tokens_of(end)}
        if len(ends) > 3 or kinds & {"NAME", "TO", "AND", "MARGIN"}:
            return None
        with suppress(InputError):
            figures = [self._figure(each) for each in ends]
            in_one_unit(figures)
            # In "3*10^4 to 2*10^5 m" the ends are numbers, which share a unit as any others do.
            are_numbers = not any(" " in self._written(each) for each in ends[:-1]) and all(
                self._is_tight(token) for end in ends for token in _split(end)[1]
            )
            measured = {(each.unit.dimension, each.unit.things) for each in figures}
            return figures if are_numbers or len(measured) == 1 else None
        return None

    def _check_range(self, tree: Tree[Token], joint: Token, ends: list[Amount]) -> None:
        low, high, written = ends[0], ends[-1], quoted(self._written(tree))
        if len(ends) > 3:
            raise FormulaError(f"{written} has too many ends: a range has two, or three.")
        if joint.text in ("–", "—") and not self._is_tight(joint) and not _rises(ends):
            raise FormulaError(f"In {written}, write 'to' for a range, or '-' for a minus.")
        suffix = self._text[high.digits.stop - 2 : high.digits.stop]
        is_open = low.scale == 1 and low.end == low.digits.stop and re.fullmatch(r"\d[kKM]", suffix)
        if is_open and 10 * abs(low.value) * high.scale <= abs(high.value) and low.value:
            first, last = (self._written(each) for each in _split(tree)[0][:: len(ends) - 1])
            raise FormulaError(
                f"{written} has two readings. Write '{first}{suffix[1]} to {last}', "
                f"or '{first} to {high.value:,.15g}'."
            )

    def _figure(self, node: _Node) -> Amount:
        """An end of a range, worked out."""
        if amount := self._amount(node):
            return amount
        formula = self._formula(node)
        term = term_of(formula)
        if term.varies:
            raise _no_range(self._written(node))
        unit = term.unit if isinstance(formula, Literal) else typed_unit(term.si, term.unit)
        value = Quantity(term.si, term.dimension.unit).to(physical(unit)).value
        return Amount(float(f"{value:.15g}"), unit, end=-1)

    def _are_rising(self, low: _Node, high: _Node) -> bool:
        first, last = self._amount(low), self._amount(high)
        return bool(first and last and _rises([first, last]))

    def _bracketed(self, tree: Tree[Token], pairs: list[tuple[_Node, _Node]]) -> str:
        """The text, with brackets around each pair of neighbours."""
        opens = {_span(low)[0] for low, _ in pairs} - {_span(high)[0] for _, high in pairs}
        closes = {_span(high)[1] for _, high in pairs} - {_span(low)[1] for low, _ in pairs}
        cuts = sorted({*_span(tree), *opens, *closes})
        return "".join(
            "(" * (start in opens) + self._text[start:end] + ")" * (end in closes)
            for start, end in pairwise(cuts)
        )

    def _sum(self, tree: Tree[Token]) -> Formula:
        terms, signs = _split(tree)
        formula = self._formula(terms[0])
        for sign, (left, right) in zip(signs, pairwise(terms), strict=True):
            if sign.text == "-" and (ends := self._hyphenated(tree, left, sign, right)):
                self._check_range(tree, sign, ends)
                return range_of(ends)
            formula = Operation("-" if sign.text in _MINUS else "+", formula, self._formula(right))
        return formula

    def _hyphenated(
        self, tree: Tree[Token], left: _Node, hyphen: Token, right: _Node
    ) -> list[Amount] | None:
        """The ends of "2-8 million". Where the hyphen could be either, the value is refused."""
        first, last = _edge(left, -1), _edge(right, 0)
        low, high = self._amount(first), self._amount(last)
        if self._place != "value" or not (low and high):
            return None
        try:
            values, _ = in_one_unit([low, high])
        except FormulaError:
            return None
        is_whole = tree is self._root and tree.children == [first, hyphen, last]
        is_tight, rises = self._is_tight(hyphen), values[0] < values[1]
        is_remainder = (low.value, low.unit, high.unit) == (1, Unit(), PERCENT)
        if is_remainder and not (is_tight and is_whole):
            return None
        if is_whole and rises:
            return [low, high]
        if is_tight and (is_whole or rises):
            written = self._text[_span(first)[0] : _span(last)[1]]
            raise FormulaError(
                f"In {quoted(written)}, write 'to' for a range, or put spaces around a minus."
            )
        return None

    def _product(self, tree: Tree[Token]) -> Formula:
        operands, operators = _split(tree)
        values = [self._formula(each) for each in operands]
        for n in reversed(range(len(operators))):  # In "20% off 10% off $80", the 10% comes first.
            if operators[n].text == "off":
                cut, price = values[n : n + 2]
                is_share = isinstance(cut, Literal) and cut.unit == PERCENT
                rest = Operation("*", price, Operation("-", _ONE, cut))
                values[n : n + 2] = [rest if is_share else Operation("-", price, cut)]
                del operators[n], operands[n]
        signs, factors = ["*"], values[:1]
        for n, operator in enumerate(operators):
            left, right = factors[-1], values[n + 1]
            is_divisor = signs[-1] == "/" and not self._is_tight(operators[n - 1])
            is_ratio = is_divisor and operator.text == "/" and self._is_tight(operator)
            if self._is_one_ratio(operator, operands[n], operands[n + 1], is_ratio):
                factors[-1] = Operation("/", left, right)
            else:
                signs.append("/" if operator.text in _DIVIDE else "*")
                factors.append(right)
        formula = factors[0]
        for sign, factor in zip(signs[1:], factors[1:], strict=True):
            formula = Operation(sign, formula, factor)
        return formula

    def _is_one_ratio(self, operator: Token, left: _Node, right: _Node, is_divisor: bool) -> bool:
        """Whether it binds tighter than a division before it, as in `[dose] / 250mg/5ml`."""
        if operator.text != "in" and not is_divisor:
            return operator.text == "out of"
        above, below = self._amount(left), self._amount(right)
        written = self._text[_span(left)[0] : _span(right)[1]]
        has_units = bool(above and above.unit and below and below.unit)
        if operator.text == "in" and (not has_units or re.search(rf" in {YEAR}\b", written)):
            raise FormulaError(
                f"In {quoted(written)}, write an operator for 'in', or leave it out."
            )
        if above and below and not has_units and not above.unit and above.value < below.value:
            raise FormulaError(
                f"A division by {quoted(written)} has two readings. "
                f"Write '/ ({written})', or '/ {written.replace('/', ' / ', 1)}'."
            )
        return has_units

    def _margin(self, tree: Tree[Token]) -> Formula:
        """`50 ± 5 kg` is one range, and `[staff] ± 10%` is the line times one."""
        middle, margin = (self._amount(each) for each in _split(tree)[0])
        if middle and margin:
            return with_margin(middle, margin)
        if not margin or margin.unit != PERCENT or not margin.value:
            raise FormulaError(f"{quoted(self._written(tree))} needs a margin in percent.")
        share = abs(margin.value) / 100
        spread = finite(Spread.between(1 - share, 1 + share, 1.0), Unit())
        return Operation("*", self._formula(tree.children[0]), spread)

    def _signed(self, tree: Tree[Token]) -> Formula:
        formula = self._formula(tree.children[1])
        is_negative = leaves(tree)["PREFIX"].text.strip().lower() in _MINUS
        return Negation(formula) if is_negative else formula

    def _power(self, tree: Tree[Token]) -> Formula:
        exponent: Formula
        if superscript := leaves(tree).get("SUPERSCRIPT"):
            exponent = Literal(Quantity(float(superscript.text.translate(FROM_SUPERSCRIPT))))
        else:
            exponent = self._formula(tree.children[2])
        if isinstance(exponent, Literal) and abs(exponent.quantity.value) > MAX_EXPONENT:
            raise FormulaError(f"An exponent may be at most {MAX_EXPONENT:,}.")
        return Operation("^", self._formula(tree.children[0]), exponent)

    def _brackets(self, tree: Tree[Token]) -> Formula:
        tokens = leaves(tree)
        function = tokens["OPEN"].text.strip("( ").lower()
        function = _ALIASES.get(function, function)
        closing = tree.children.index(tokens["CLOSE"])
        indexes = [e for e in tree.children if isinstance(e, Token) and e.type == "OVER"]
        over = tuple(self._written(each)[1:].strip() for each in indexes)
        arguments = [self._formula(each) for each in tree.children[1 : closing - len(over) : 2]]
        if over and (function not in REDUCTIONS or len(arguments) > 1):
            raise FormulaError(
                f"The {self._place} needs a number or a [name] at {quoted(over[0])}. "
                "A line's name goes in square brackets."
            )
        size = tokens["SCALE"].meaning.value if "SCALE" in tokens else 1.0
        units = (unit_of(each, self._place) for each in branches(tree) if each.data == "unit")
        unit = next(units, Unit())
        if function in KINDS:
            return _distribution(function, arguments, size, unit)
        if not function and len(arguments) > 1:
            raise FormulaError(f"{quoted(self._written(tree))} needs an operator for its comma.")
        inner = _call(function, arguments, over) if function else arguments[0]
        return Operation("*", inner, finite(size, unit)) if unit or size != 1 else inner

    def _unknown(self, token: Token) -> Unknown:
        folded, colon, declared = token.text[1:-1].partition(":")
        name = checked_name(self._text[token.start + 1 : token.start + 1 + len(folded)])
        if not colon:
            return Unknown(name)
        unit = read_unit(declared)
        dimension_of(physical(unit))  # Raises now if the unit has no finite size.
        return Unknown(name, physical(unit), unit.things)

    def _written(self, node: _Node) -> str:
        return self._text[slice(*_span(node))]

    def _is_tight(self, token: Token) -> bool:
        return " " not in self._text[token.start - 1 : token.end + 1]


def _split(node: _Node) -> tuple[list[_Node], list[Token]]:
    """The operands of a rule that alternates them with operators, and those operators."""
    if isinstance(node, Token) or node.data in ("amount", "brackets", "signed"):
        return [node], []
    children = [each for each in node.children if getattr(each, "type", "") != "BETWEEN"]
    return children[::2], [each for each in children[1::2] if isinstance(each, Token)]


def _operators(node: _Node) -> tuple[str, ...]:
    """A node's operators that a reader may take to bind looser than `to`, unlike a power."""
    return tuple(token.text for token in _split(node)[1] if token.type in ("ADD", "MULTIPLY"))


def _is_arithmetic(node: _Node) -> bool:
    return not isinstance(node, Token) and node.data in ("sum", "product", "power")


def _edge(node: _Node, side: int) -> _Node:
    """The first or the last operand that is no arithmetic itself."""
    while _is_arithmetic(node):
        node = _split(node)[0][side]
    return node


def _span(node: _Node) -> tuple[int, int]:
    tokens = tokens_of(node)
    return tokens[0].start, tokens[-1].end


def _rises(ends: list[Amount]) -> bool:
    try:
        values, _ = in_one_unit(ends)
    except FormulaError:
        return False
    return values == sorted(values)


def _no_range(written: str) -> FormulaError:
    return FormulaError(
        f"The ends of a range are figures, unlike {quoted(written)}. "
        "For a range around a line, write [line] * (0.8 to 1.2)."
    )


def _distribution(kind: str, arguments: list[Formula], size: float, unit: Unit) -> Literal:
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
    return finite(Spread.named(kind, tuple(parameters)).scaled(size), inner * unit)


def _call(function: str, arguments: list[Formula], over: tuple[str, ...]) -> Formula:
    match function, arguments:
        case "clamp", [value, low, high]:
            return Call("min", (Call("max", (value, low)), high))
        case "clamp", _:
            raise FormulaError("clamp() takes a value, its least and its most.")
        case "ceil" | "floor" | "round", [value, Literal(Quantity(0, ""))]:
            return Call(function, (value,))
        case "sum" | "mean", [_, _, *_]:
            raise FormulaError(
                f"{function}() takes one line that varies, and any index without brackets, as in "
                f"{function}([takings], site). To add lines, write + between them."
            )
    if function not in FUNCTIONS:
        known = ", ".join([*FUNCTIONS, "clamp", *KINDS])
        raise FormulaError(f"There is no function {quoted(function)}. There are {known}.")
    fewest, most = FUNCTIONS[function]
    if not fewest <= len(arguments) <= most:
        count = "one value" if most == 1 else f"up to {most} values"
        raise FormulaError(f"{function}() takes {count}.")
    return Call(function, tuple(arguments), over)
