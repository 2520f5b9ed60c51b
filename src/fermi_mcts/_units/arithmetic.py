"""Working a formula out: its value in SI units, its physical unit and its counted things.

Some ways of writing mean more than they say, as `2400 + 15%` does. Each is rewritten here as plain
arithmetic, so that draws and exports need to know nothing of them.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from fermi_mcts._units.amounts import PERCENT
from fermi_mcts._units.compound_unit import Unit
from fermi_mcts._units.dimensions import COUNT, MAX_UNIT_POWER, TIME, Dimension
from fermi_mcts._units.errors import FormulaError
from fermi_mcts._units.formula import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Unknown,
    fold,
    unknowns,
    with_operands,
)
from fermi_mcts._units.natural import typed_unit
from fermi_mcts._units.printer import describe_unit
from fermi_mcts._units.quantity import Quantity
from fermi_mcts._units.things import settled
from fermi_mcts._units.units import dimension_of, measure, physical

ROUNDING_DIGITS = 9
"""Decimals kept before `ceil` and `floor`, so that 3.0000000000000004 buses are 3."""

_FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,  # Unlike `**`, it raises rather than go complex.
    **{name: getattr(math, name) for name in ("sqrt", "log", "log10", "log2", "exp")},
    "abs": abs,
    "min": min,
    "max": max,
    "ceil": lambda x: math.ceil(round(x, ROUNDING_DIGITS)),
    "floor": lambda x: math.floor(round(x, ROUNDING_DIGITS)),
    "round": lambda x: math.copysign(math.floor(round(abs(x) + 0.5, ROUNDING_DIGITS)), x),
}


@dataclass(frozen=True, slots=True)
class Term:
    """A part of a formula, worked out."""

    formula: Formula
    """Rewritten so that it means only what it says."""
    si: float
    """With uncertain values at their medians. It is nan while an unknown has no value."""
    unit: Unit
    dimension: Dimension
    varies: bool = False
    readings: float | None = None
    """How many readings in °C or °F it adds up to: 1 is a temperature, and 0 a difference."""

    @staticmethod
    def of(literal: Literal) -> Term:
        size = measure(literal.quantity.unit)
        is_change = literal.quantity.unit.startswith("delta_")
        readings = 1.0 if size.offset else 0.0 if is_change else None
        varies = literal.spread is not None
        if literal.spread and math.isinf(2 * size.scale * sum(map(abs, literal.spread.parameters))):
            raise FormulaError("Its range is too wide to compute with.")
        return Term(literal, literal.quantity.si, literal.unit, size.dimension, varies, readings)

    @staticmethod
    def unknown(name: str, unit: Unit) -> Term:
        return replace(Term.of(Literal.of(math.nan, unit)), formula=Unknown(name), varies=True)


@dataclass
class Reckoner:
    look_up: Callable[[Unknown], Term]
    degrees_are_changes: bool = False
    """Whether a temperature in a product is a difference, as beside a heat capacity per °C."""
    warnings: list[str] = field(default_factory=list)

    def work(self, formula: Formula) -> Term:
        """Raises `FormulaError` if the units do not fit, or there is no finite, real value."""
        term = fold(formula, self._visit)
        if term.readings is not None and round(term.readings, 9) not in (0, 1):
            raise FormulaError(
                "This adds or multiplies temperatures. Write a difference as 'a rise of 5 °C'."
            )
        if any(abs(n) > MAX_UNIT_POWER for _, n in term.dimension.powers + term.unit.things):
            raise FormulaError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
        return term

    def _visit(self, node: Formula, parts: list[Term]) -> Term:
        match node:
            case Literal():
                return Term.of(node)
            case Unknown():
                return replace(self.look_up(node), formula=node)
            case Pi():
                return Term(node, math.pi, Unit(), COUNT)
            case Negation():
                [inner] = parts
                readings = inner.readings and -inner.readings
                return replace(
                    inner, formula=Negation(inner.formula), si=-inner.si, readings=readings
                )
            case Call():
                return self._call(node, parts)
            case Operation("^"):
                return self._power(*parts)
            case Operation("*" | "/" as sign):
                return self._product(sign, *parts)
            case Operation(sign):
                return self._sum(sign, *parts)

    def _sum(self, sign: str, left: Term, right: Term) -> Term:
        if _is_written_percent(right) and _takes_markup(left):
            return self._product("*", left, self._sum(sign, _number(1), right))
        if left.formula == _number(1).formula and (period := _period(right)):
            right = self._product("*", right, period)  # 1 + 6% a year, over that year
        if left.dimension != right.dimension:
            kinds = f"{left.dimension.describe()} and {right.dimension.describe()}"
            raise FormulaError(f"Cannot add or subtract {kinds}.{_rate_hint(left, right)}")
        if right.unit == PERCENT != left.unit and abs(left.si) >= 2:
            self.warnings.append(
                "A share is added to a number. To mark it up, use * (1 + [share])."
            )
        unit, readings = self._common_unit([left, right]), None
        if left.readings is not None or right.readings is not None:
            # Kelvin is a difference beside a reading, unless a reading is taken from it.
            first = (
                left.readings
                if left.readings is not None
                else float(sign == "-" and right.readings == 1)
            )
            readings = _FUNCTIONS[sign](first, right.readings or 0.0)
            unit = next(each.unit for each in (left, right) if each.readings is not None)
            unit = _on_scale(unit, is_change=not readings)
        return _joined(sign, [left, right], unit, left.dimension, readings)

    def _product(self, sign: str, left: Term, right: Term) -> Term:
        readings = None
        if right.dimension == COUNT and left.readings is not None:
            readings = _apply(sign, left.readings, right.si)
        elif left.dimension == COUNT and right.readings is not None and sign == "*":
            readings = left.si * right.readings
        else:
            left, right = self._in_product(left), self._in_product(right)
        if readings is not None and math.isnan(readings):
            readings = None
        join = operator.mul if sign == "*" else operator.truediv
        unit, dimension = join(left.unit, right.unit), join(left.dimension, right.dimension)
        if unit == PERCENT and any(not each.unit and abs(each.si) > 1 for each in (left, right)):
            unit = Unit()  # 10% of 80 is 8, and not 800%.
        return _joined(sign, [left, right], unit, dimension, readings)

    def _in_product(self, term: Term) -> Term:
        if not term.readings:
            return term
        if self.degrees_are_changes:
            return self._sum(
                "-", term, Term.of(Literal.of(0.0, _on_scale(term.unit, is_change=False)))
            )
        self.warnings.append(
            "A temperature in °C or °F is multiplied as kelvin from absolute zero. "
            "If it is a difference, write it as 'a rise of 35 °C'."
        )
        return replace(term, unit=Unit.of("K"), readings=None)

    def _power(self, base: Term, exponent: Term) -> Term:
        if exponent.dimension == TIME and base.dimension == COUNT:
            exponent = self._product("/", exponent, self._compounding(base, exponent))
        _require_plain(exponent, "An exponent")
        base = self._in_product(base)
        if base.dimension == COUNT and (exponent.varies or not base.unit.things):
            return _joined("^", [base, exponent], Unit(), COUNT)
        if exponent.varies:
            raise FormulaError(f"Cannot raise {base.dimension.describe()} to an unknown power.")
        if abs(exponent.si) > MAX_UNIT_POWER and base.dimension != COUNT:
            raise FormulaError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
        unit = base.unit**exponent.si if abs(exponent.si) <= MAX_UNIT_POWER else Unit()
        return _joined("^", [base, exponent], unit, base.dimension**exponent.si)

    def _compounding(self, base: Term, span: Term) -> Term:
        """The period of the growth in `(1 + [growth]) ^ [span]`."""
        match base.formula:
            case Operation("+" | "-", _, Operation("*", _, Literal(Quantity(1)) as period)):
                if period.quantity.fits("s"):
                    return Term.of(period)
        if span.unit.powers != Unit.of("year").powers:
            raise FormulaError(
                "An exponent that is a time needs a growth rate such as '2% a month'."
            )
        self.warnings.append("The growth is taken to be yearly. To say so, write '6% a year'.")
        return Term.of(Literal(Quantity(1.0, "year")))

    def _call(self, call: Call, parts: list[Term]) -> Term:
        first, name = parts[0], call.function
        if name in ("min", "max"):
            # Zero is a bound in any unit, as in max(0, [profit]).
            bounded = [each for each in parts if each.si or each.unit or each.varies] or parts
            if len({each.dimension for each in bounded}) > 1:
                raise FormulaError(f"{name}() needs values of one kind.")
            unit, first = self._common_unit(bounded), bounded[0]
            return _joined(call, parts, unit, first.dimension, first.readings)
        if name == "abs":
            return _joined(call, parts, first.unit, first.dimension, first.readings)
        if name == "sqrt":
            first = self._in_product(first)
            return _joined(call, [first], first.unit**0.5, first.dimension**0.5)
        if name in ("ceil", "floor", "round"):
            _require_plain(
                first, f"The argument of {name}", " Divide it by one of its units first."
            )
            return _joined(call, parts, Unit((), first.unit.things), COUNT)
        _require_plain(first, f"The argument of {name}")
        return _joined(call, parts, Unit(), COUNT)

    def _common_unit(self, terms: list[Term]) -> Unit:
        """Of terms that are added or compared. A bare number counts what the others do."""
        units = [Unit(each.unit.powers, settled(each.unit.things)) for each in terms]
        marked = [unit for unit in units if unit.things or unit.dimension != COUNT] or units
        if other := next((each for each in marked if each.things != marked[0].things), None):
            mixed = (describe_unit(typed_unit(terms[0].si, each)) for each in (marked[0], other))
            self.warnings.append(f"This mixes {' with '.join(mixed)}.")
        return min(marked, key=lambda unit: len(unit.things)) if other else marked[0]


def formula_unit(formula: Formula) -> str:
    """The result's SI unit, from the units that the unknowns declare."""
    declared = {each.name: each.unit or "" for each in unknowns(formula)}
    return evaluate(
        formula, {name: Quantity(math.nan, unit) for name, unit in declared.items()}
    ).unit


def evaluate(formula: Formula, values: Mapping[str, Quantity]) -> Quantity:
    """The result in SI base units, or `FormulaError`."""

    def look_up(unknown: Unknown) -> Term:
        if unknown.name not in values:
            raise FormulaError(f"The unknown {unknown.name!r} has no value.")
        term = Term.of(Literal(values[unknown.name]))
        return replace(term, varies=math.isnan(term.si))

    term = Reckoner(look_up).work(formula)
    return Quantity(term.si, term.dimension.unit)


def _joined(
    how: str | Call,
    parts: list[Term],
    unit: Unit,
    dimension: Dimension,
    readings: float | None = None,
) -> Term:
    formulas = [each.formula for each in parts]
    formula = Operation(how, *formulas) if isinstance(how, str) else with_operands(how, formulas)
    si = _apply(how if isinstance(how, str) else how.function, *(each.si for each in parts))
    return Term(formula, si, unit, dimension, any(each.varies for each in parts), readings)


def _apply(function: str, *arguments: float) -> float:
    if any(map(math.isnan, arguments)):
        return math.nan
    try:
        result = float(_FUNCTIONS[function](*arguments))
    except OverflowError:
        result = math.inf
    except ZeroDivisionError:
        raise FormulaError("The formula divides by zero.") from None
    except ValueError:
        raise FormulaError("A root, power or logarithm in the formula has no real value.") from None
    if not math.isfinite(result):
        raise FormulaError("The formula overflows: its value is not finite.")
    return result


def _number(value: float) -> Term:
    return Term.of(Literal(Quantity(value)))


def _is_written_percent(term: Term) -> bool:
    return isinstance(term.formula, Literal) and term.unit == PERCENT


def _takes_markup(term: Term) -> bool:
    """`2400 + 15%` is 2,760, but `4% + 3%` is 7% and `1 + 5%` is 1.05."""
    if term.dimension != COUNT or term.unit.things:
        return True
    if term.unit == PERCENT or abs(term.si) <= 1 or _starts_from_one(term.formula):
        return False
    if abs(term.si) < 2:
        raise FormulaError(
            "This percentage could be points or a markup. Write * (1 + 10%) for that."
        )
    return not math.isnan(term.si)


def _starts_from_one(formula: Formula) -> bool:
    while isinstance(formula, Operation) and formula.operator in "+-":
        formula = formula.left
    return formula == _number(1).formula


def _period(rate: Term) -> Term | None:
    """The year of "6% a year"."""
    periods = [name for name, _ in rate.unit.powers if dimension_of(f"1/{name}") == TIME**-1]
    is_rate = rate.dimension == TIME**-1 and len(periods) == 1 and not rate.unit.things
    return Term.of(Literal.of(1.0, Unit.of(periods[0].lstrip("0123456789")))) if is_rate else None


def _on_scale(unit: Unit, *, is_change: bool) -> Unit:
    """°C or °F, as a reading or as a difference."""
    scale = "degF" if "degF" in physical(unit) else "degC"
    return Unit.of(f"delta_{scale}" if is_change else scale)


def _require_plain(term: Term, role: str, hint: str = "") -> None:
    if term.dimension != COUNT:
        raise FormulaError(f"{role} must be a plain number, not {term.dimension.describe()}.{hint}")


def _rate_hint(left: Term, right: Term) -> str:
    bases = [base for base, _ in (left.dimension / right.dimension).powers]
    if len(bases) == 2 and all(len(base) == 3 and base.isupper() for base in bases):
        return f" Add an exchange rate in {bases[0]}/{bases[1]}."
    return ""
