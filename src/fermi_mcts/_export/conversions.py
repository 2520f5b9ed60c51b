"""A formula for a program with no units: each conversion named, in that program's syntax."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from fermi_mcts._units import (
    Call,
    Dimension,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Quantity,
    Unit,
    Unknown,
    fold,
    unit_label,
)
from fermi_mcts._units.formula import bracketed, with_operands
from fermi_mcts._units.registry import measure_symbol


@dataclass(frozen=True)
class Scale:
    """What a number stands for: its SI value is `number * size + zero`."""

    unit: Unit = field(default_factory=Unit)
    zero: float = 0.0
    """Only a reading in °C or °F has one."""

    @property
    def size(self) -> float:
        return math.prod(measure_symbol(name).scale ** power for name, power in self.unit.powers)

    def number(self, si: float) -> float:
        number = float(f"{(si - self.zero) / self.size:.14g}")
        return round(number, 10) if self.zero else number


@dataclass(frozen=True)
class Scaled:
    """A formula whose number is on this scale."""

    formula: Formula
    scale: Scale = Scale()
    nodes: int = 1


@dataclass(frozen=True)
class Converter:
    name_factor: Callable[[Unit, Unit, float], str]
    """Names the number that says how many of the first unit make one of the second."""

    def join(self, node: Formula, parts: list[Scaled], exponent: Callable[[], float]) -> Scaled:
        """A node over its operands. `exponent` gives that of a power, if it is needed."""
        first, scale = parts[0].scale, Scale()
        match node:
            case Negation():
                scale = replace(first, zero=-first.zero)
            case Operation("+" | "-" as sign):
                second = replace(first, zero=parts[1].scale.zero)
                parts = [parts[0], self.convert(parts[1], second)]
                scale = replace(first, zero=first.zero + second.zero * (1 if sign == "+" else -1))
            case Operation("*" | "/" as sign):
                parts = [self._from_zero(each) for each in parts]
                other = parts[1].scale.unit
                scale = Scale(first.unit * other if sign == "*" else first.unit / other)
                if parts[1].formula == number(1):  # The year of "6% a year" only cancels a unit.
                    return replace(parts[0], scale=scale)
            case Operation("^") if first.unit.dimension.powers:
                parts = [self._from_zero(parts[0]), self.convert(parts[1], Scale())]
                scale = Scale(first.unit ** exponent())
            case Call("sqrt" | "abs" as function):
                parts = [self._from_zero(parts[0])]
                scale = Scale(first.unit**0.5 if function == "sqrt" else first.unit)
            case Call(over=over) if over:
                scale = first
            case Call("min" | "max"):
                scale = next((e.scale for e in parts if e.scale.unit.dimension.powers), first)
                parts = [self.convert(each, scale) for each in parts]
            case _:
                parts = [self.convert(each, Scale()) for each in parts]
        formula = with_operands(node, [each.formula for each in parts])
        return Scaled(formula, scale, 1 + sum(each.nodes for each in parts))

    def convert(self, value: Scaled, to: Scale) -> Scaled:
        formula, ratio = value.formula, Unit(value.scale.unit.powers) / Unit(to.unit.powers)
        if not ratio.dimension.powers:  # Otherwise it is the bare zero of `max(0, [profit])`.
            for above, below in _pairs(ratio):
                size = Scale(above / below).size
                if size > 1 + 1e-12:
                    formula = Operation("*", formula, Unknown(self.name_factor(below, above, size)))
                elif size < 1 - 1e-12:
                    name = self.name_factor(above, below, 1 / size)
                    formula = Operation("/", formula, Unknown(name))
        if shift := round((value.scale.zero - to.zero) / to.size, 9):
            formula = Operation("+" if shift > 0 else "-", formula, number(abs(shift)))
        return Scaled(formula, to, value.nodes)

    def _from_zero(self, value: Scaled) -> Scaled:
        return self.convert(value, Scale(value.scale.unit))


def number(value: float) -> Literal:
    return Literal(Quantity(value))


def titled(name: str, unit: Unit) -> str:
    """Such as "takings (EUR/year)"."""
    return f"{name} ({unit_label(unit)})" if unit else name


def _pairs(ratio: Unit) -> Iterator[tuple[Unit, Unit]]:
    """A ratio of units as the conversions that people know: days with years, km with miles."""
    by_kind: dict[Dimension, Unit] = {}
    for symbol, power in ratio.powers:
        kind = Unit.of(symbol).dimension
        by_kind[kind] = by_kind.get(kind, Unit()) * Unit.of(symbol) ** power
    rest = Unit()
    for unit in by_kind.values():
        above, below = unit.numerator, unit.denominator
        while above and below:
            (top, most), (bottom, least) = above.powers[0], below.powers[0]
            pair = Unit.of(top) ** min(most, least), Unit.of(bottom) ** min(most, least)
            yield pair
            above, below = above / pair[0], below / pair[1]
        rest *= above / below
    if rest:
        yield rest.numerator, rest.denominator


_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}


def expression(
    formula: Formula,
    name: Callable[[str], str],
    spelling: Mapping[str, str],
    totalled: Callable[[list[str], tuple[str, ...]], str],
) -> str:
    """`spelling` holds the signs, `pi` and the templates, such as "LN({})", that differ from ours.
    `totalled` writes the arguments of a total, from their names and the indexes that it is over.

    Signs and powers within powers get brackets, since programs disagree on `-a^b` and `a^b^c`.
    """

    def write(node: Formula, parts: list[tuple[str, int]]) -> tuple[str, int]:
        match node:
            case Literal(quantity):
                return numeral(quantity.value), _SUM if quantity.value < 0 else _ATOM
            case Unknown():
                return name(node.name), _ATOM
            case Pi():
                return spelling.get("pi", "π"), _ATOM
            case Negation():
                return f"-{bracketed(parts[0], _ATOM)}", _SUM
            case Call(function, arguments, over):
                template = spelling.get(function, function + "({})")
                if over:
                    names = [each.name for each in arguments if isinstance(each, Unknown)]
                    return template.format(totalled(names, over)), _ATOM
                return template.format(", ".join(text for text, _ in parts)), _ATOM
            case Operation("^"):
                return f"{bracketed(parts[0], _ATOM)} ^ {bracketed(parts[1], _ATOM)}", _POWER
            case Operation(sign):
                level = _BINDING[sign]
                left, right = bracketed(parts[0], level), bracketed(parts[1], level + 1)
                return f"{left} {spelling.get(sign, sign)} {right}", level

    return fold(formula, write)[0]


def numeral(value: float) -> str:
    return f"{value + 0.0:.15g}".replace("e+", "e")
