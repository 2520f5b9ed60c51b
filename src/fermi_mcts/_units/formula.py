"""Formulas as immutable trees: their nodes, how to walk them and how to write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from fermi_mcts._units.dimensions import Powers
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.spreads import Spread
from fermi_mcts._units.units import Quantity, physical, unit_powers, write_unit

_Result = TypeVar("_Result")

_ODD_BASIS = re.compile(r"/(?=[0-9])(?!10+(?![0-9.])[A-Za-z ])")
"""In `2/8hour` the stroke would make a fraction, unlike that of `7 L/100km`."""


@dataclass(frozen=True, slots=True)
class Literal:
    quantity: Quantity
    things: Powers = ()
    spread: Spread | None = None
    """Where the value is uncertain. `quantity` is then its median, and gives its unit."""

    @staticmethod
    def of(amount: float | Spread, unit: Unit) -> Literal:
        if isinstance(amount, Spread):
            return Literal(Quantity(amount.median, physical(unit)), unit.things, amount)
        return Literal(Quantity(amount, physical(unit)), unit.things)

    @property
    def unit(self) -> Unit:
        return Unit(unit_powers(self.quantity.unit), self.things)

    @property
    def figures(self) -> tuple[float, ...]:
        """The low end, middle and high end of a range, or else its one value."""
        is_range = self.spread and self.spread.kind == "range"
        return self.spread.parameters if self.spread and is_range else (self.quantity.value,)


@dataclass(frozen=True, slots=True)
class Unknown:
    """A name in square brackets."""

    name: str
    unit: str | None = None  # None when undeclared; empty when declared a count
    things: Powers = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class Pi:
    pass


@dataclass(frozen=True, slots=True)
class Negation:
    operand: Formula


@dataclass(frozen=True, slots=True)
class Operation:
    operator: str  # one of + - * / ^
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Call:
    function: str  # a key of FUNCTIONS, or EACH
    arguments: tuple[Formula, ...]
    over: tuple[str, ...] = ()
    """The indexes of `sum([takings], site)`. In a `Term`, they are always spelt out."""

    @property
    def is_reduction(self) -> bool:
        return self.function in REDUCTIONS and len(self.arguments) == 1


Formula = Literal | Unknown | Pi | Negation | Operation | Call

FUNCTIONS = {
    **dict.fromkeys(
        ("sqrt", "log", "log10", "log2", "exp", "abs", "ceil", "floor", "round"), (1, 1)
    ),
    **dict.fromkeys(("min", "max"), (1, 100)),
    **dict.fromkeys(("sum", "mean"), (1, 1)),
}
"""The fewest and the most arguments of each. `log` is the natural logarithm."""
REDUCTIONS = ("sum", "mean", "min", "max")
"""Given one value that varies, these bring its members to one figure."""
EACH = "each"
"""The function of a line that gathers its members' lines. It cannot be typed."""


def operands(formula: Formula) -> tuple[Formula, ...]:
    match formula:
        case Operation(_, left, right):
            return left, right
        case Negation(operand):
            return (operand,)
        case Call(_, arguments):
            return arguments
    return ()


def with_operands(formula: Formula, parts: Sequence[Formula]) -> Formula:
    match formula:
        case Operation(operator):
            return Operation(operator, *parts)
        case Negation():
            return Negation(*parts)
        case Call():
            return replace(formula, arguments=tuple(parts))
    return formula


def nodes(formula: Formula) -> list[Formula]:
    """Operands before what joins them, left to right. A long sum is deep, so nothing recurses."""
    found, waiting = [], [formula]
    while waiting:
        found.append(node := waiting.pop())
        waiting += operands(node)
    return found[::-1]


def fold(formula: Formula, visit: Callable[[Formula, list[_Result]], _Result]) -> _Result:
    """Work from the leaves up. `visit` gets each node with the results of its operands."""
    results: list[_Result] = []
    for node in nodes(formula):
        first = len(results) - len(operands(node))
        results[first:] = [visit(node, results[first:])]
    return results[0]


def unknowns(formula: Formula) -> list[Unknown]:
    """One unknown per name, in order of appearance, with its first declared unit."""
    by_name: dict[str, Unknown] = {}
    for node in nodes(formula):
        if isinstance(node, Unknown) and by_name.setdefault(node.name, node).unit is None:
            by_name[node.name] = node
    return list(by_name.values())


def literals(formula: Formula) -> list[Literal]:
    """Every literal, in order, repeats and exponents included."""
    return [node for node in nodes(formula) if isinstance(node, Literal)]


def substitute(formula: Formula, mapping: Mapping[Formula, Formula]) -> Formula:
    """Replace leaves, once: what is put in is not searched again."""
    return fold(
        formula,
        lambda node, parts: with_operands(node, parts) if parts else mapping.get(node, node),
    )


def product_terms(formula: Formula) -> list[tuple[str, Formula]]:
    """The top-level factors, each with `*` or `/`: `a / (b * c)` is `* a`, `/ b`, `/ c`."""
    return list(_terms(formula, "*", "/"))


def sum_terms(formula: Formula) -> list[tuple[str, Formula]]:
    return list(_terms(formula, "+", "-"))


def _terms(formula: Formula, direct: str, inverse: str) -> Iterator[tuple[str, Formula]]:
    waiting = [(direct, formula)]
    while waiting:
        sign, node = waiting.pop()
        if isinstance(node, Operation) and node.operator in (direct, inverse):
            waiting += [
                (direct if sign == node.operator else inverse, node.right),
                (sign, node.left),
            ]
        else:
            yield sign, node


RANGE, SUM, PRODUCT, SIGNED, POWER, ATOM = range(6)
_PRECEDENCE = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "^": POWER}

Written = tuple[str, int]
"""Text, with how tightly it binds."""


def format_formula(formula: Formula) -> str:
    """Text that parses back to the same tree, but for the units that unknowns declare."""
    text, _ = write_formula(formula, lambda unknown: (f"[{unknown.name}]", ATOM))
    match formula:
        case Operation("-", Literal(), Literal()):
            return f"({text})"  # Typed alone, "2 - 8" is a range.
    return text


def bracketed(part: Written, at_least: int) -> str:
    """Its text, in brackets unless it binds so tightly."""
    text, binding = part
    return text if binding >= at_least else f"({text})"


def write_formula(formula: Formula, name: Callable[[Unknown], Written]) -> Written:
    def write(node: Formula, parts: list[Written]) -> Written:
        match node:
            case Literal(quantity, things, spread):
                is_plain = not (quantity.unit or things or quantity.value < 0)
                # `(5 m)^2` is not `5 m^2`
                return _write_literal(node), RANGE if spread else ATOM if is_plain else SIGNED
            case Unknown():
                return name(node)
            case Pi():
                return "pi", ATOM
            case Call(function, _, over):
                return f"{function}({', '.join([*(text for text, _ in parts), *over])})", ATOM
            case Negation(Literal()):
                return f"-({parts[0][0]})", SIGNED  # without brackets, a negative literal
            case Negation():
                return f"-{bracketed(parts[0], SIGNED)}", SIGNED
            case Operation("^", Literal(Quantity(10, ""), (), None), Literal()):
                # `10^3 kg` is one number, 1000 kg
                return f"(10)^{bracketed(parts[1], ATOM)}", POWER
            case Operation("^"):
                return f"{bracketed(parts[0], ATOM)}^{bracketed(parts[1], SIGNED)}", POWER
            case Operation(operator):
                level = _PRECEDENCE[operator]
                left, right = bracketed(parts[0], level), bracketed(parts[1], level + 1)
                return f"{left} {operator} {right}", level

    return fold(formula, write)


def _write_literal(literal: Literal) -> str:
    spread, unit = literal.spread, write_unit(literal.unit)
    if spread is None:
        amount = _write_number(literal.quantity.value)
    elif spread.kind == "range":
        low, _, high = spread.parameters
        is_even = Spread.between(low, high, even=spread.even) == spread
        amount = " to ".join(map(_write_number, (low, high) if is_even else spread.parameters))
    else:
        amount = f"{spread.kind}({', '.join(map(_write_number, spread.parameters))})"
    unit = _ODD_BASIS.sub(" per ", unit)
    if unit.startswith("1 per"):
        return amount + unit[1:]
    if unit.startswith("percent"):
        return amount + "%" + unit.removeprefix("percent")
    return amount + unit[1:] if unit.startswith("1/") else f"{amount} {unit}".rstrip()


def _write_number(value: float) -> str:
    mantissa, _, exponent = repr(value + 0.0).removesuffix(".0").partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def product_of(terms: Sequence[tuple[str, Formula]]) -> Formula:
    """With a multiplied term first, or else 1."""
    rest = list(terms)
    first = next((each for each in rest if each[0] == "*"), None)
    result = rest.pop(rest.index(first))[1] if first else Literal(Quantity(1.0))
    for sign, term in rest:
        result = Operation(sign, result, term)
    return result
