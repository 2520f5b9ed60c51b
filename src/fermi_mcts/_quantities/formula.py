"""Formulas as immutable trees: their nodes, how to walk them and how to write them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from fermi_mcts._quantities.quantity import Quantity


@dataclass(frozen=True, slots=True)
class Literal:
    quantity: Quantity


@dataclass(frozen=True, slots=True)
class Unknown:
    name: str
    unit: str | None = None  # None when undeclared; empty when declared a count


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
    function: str  # sqrt, log (natural), log10, log2 or exp
    argument: Formula


Formula = Literal | Unknown | Pi | Negation | Operation | Call


def leaves(formula: Formula) -> Iterator[Literal | Unknown | Pi]:
    match formula:
        case Operation(_, left, right):
            yield from leaves(left)
            yield from leaves(right)
        case Negation(inner) | Call(_, inner):
            yield from leaves(inner)
        case _:
            yield formula


def unknowns(formula: Formula) -> list[Unknown]:
    """One unknown per name, in order of appearance, with its first declared unit."""
    by_name: dict[str, Unknown] = {}
    for leaf in leaves(formula):
        if isinstance(leaf, Unknown) and by_name.setdefault(leaf.name, leaf).unit is None:
            by_name[leaf.name] = leaf
    return list(by_name.values())


def literals(formula: Formula) -> list[Literal]:
    """Every literal, in order, repeats and exponents included."""
    return [leaf for leaf in leaves(formula) if isinstance(leaf, Literal)]


def substitute(formula: Formula, mapping: Mapping[Formula, Formula]) -> Formula:
    """Replace leaves, once: what is put in is not searched again."""
    match formula:
        case Operation(operator, left, right):
            return Operation(operator, substitute(left, mapping), substitute(right, mapping))
        case Negation(operand):
            return Negation(substitute(operand, mapping))
        case Call(function, argument):
            return Call(function, substitute(argument, mapping))
        case _:
            return mapping.get(formula, formula)


def product_terms(formula: Formula) -> list[tuple[str, Formula]]:
    """The top-level factors, each with `*` or `/`: `a / (b * c)` is `* a`, `/ b`, `/ c`."""
    match formula:
        case Operation("*", left, right):
            return product_terms(left) + product_terms(right)
        case Operation("/", left, right):
            inverted = [("/" if sign == "*" else "*", term) for sign, term in product_terms(right)]
            return product_terms(left) + inverted
        case _:
            return [("*", formula)]


_SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(5)
_PRECEDENCE = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "^": _POWER}


def format_formula(formula: Formula, *, units: bool = False) -> str:
    """Text that parses back to the same tree. `units` adds the unknowns' declared units."""

    def write(node: Formula, at_least: int = _SUM) -> str:
        text = format_formula(node, units=units)
        return text if _precedence(node) >= at_least else f"({text})"

    match formula:
        case Literal(quantity):
            return _format_literal(quantity)
        case Unknown(name, unit) if units and unit is not None:
            return f"[{name}: {unit.replace('**', '^') or 'count'}]"
        case Unknown(name):
            return f"[{name}]"
        case Pi():
            return "pi"
        case Call(function, argument):
            return f"{function}({write(argument)})"
        case Negation(Literal() as operand):
            return f"-({write(operand)})"  # without brackets it would be a negative literal
        case Negation(operand):
            return f"-{write(operand, _SIGNED)}"
        case Operation("^", base, Literal(quantity) as exponent) if quantity.unit:
            return f"{write(base, _ATOM)}^({write(exponent)})"  # `10^3 kg` is 1000 kg
        case Operation("^", base, exponent):
            return f"{write(base, _ATOM)}^{write(exponent, _SIGNED)}"
        case Operation(operator, left, right):
            level = _PRECEDENCE[operator]
            return f"{write(left, level)} {operator} {write(right, level + 1)}"


def _precedence(formula: Formula) -> int:
    match formula:
        case Operation(operator):
            return _PRECEDENCE[operator]
        case Negation():
            return _SIGNED
        case Literal(quantity) if quantity.unit or quantity.value < 0:
            return _SIGNED  # `(5 m)^2` is not `5 m^2`
        case _:
            return _ATOM


def _format_literal(quantity: Quantity) -> str:
    mantissa, _, exponent = repr(quantity.value + 0.0).removesuffix(".0").partition("e")
    number = f"{mantissa}e{int(exponent)}" if exponent else mantissa
    unit = quantity.unit.replace("**", "^")
    if unit == "percent":
        return f"{number}%"
    return number + unit[1:] if unit.startswith("1/") else f"{number} {unit}".rstrip()
