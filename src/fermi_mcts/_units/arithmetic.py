"""Working a formula out: its value in SI units, its physical unit and its counted things.

Some ways of writing mean more than they say, as `2400 + 15%` does. Each is rewritten here as plain
arithmetic, so that draws and exports need to know nothing of them.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fermi_mcts._units.addends import (
    bare_counts_of,
    points_or_markup,
    refuse_each_and_total,
    refuse_share_and_amount,
    takes_markup,
    unlike,
)
from fermi_mcts._units.dimensions import COUNT, MAX_UNIT_POWER, TEMPERATURE, TIME, Dimension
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
    format_formula,
)
from fermi_mcts._units.natural import typed_unit
from fermi_mcts._units.printer import describe_measure, describe_unit
from fermi_mcts._units.rates import Timeline, growth_period, is_rate, may_be_level
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.terms import (
    Term,
    TwoReadings,
    as_operand,
    calculated,
    combined,
    is_one,
    number,
)
from fermi_mcts._units.things import is_kind, must_cancel, settled
from fermi_mcts._units.units import PERCENT, TURN, Quantity, angles_in, physical, turns_in

if TYPE_CHECKING:
    from fermi_mcts._units.cells import Indexes

COMPOUNDINGS = (4, 12, 26, 52, 360, 365)
"""A rate that is divided by one of these is compounded so many times in its period."""


@dataclass
class Evaluator:
    look_up: Callable[[Unknown], Term]
    degrees_are_changes: bool = False
    """Whether °C or °F in a product is a difference, or else counts from absolute zero."""
    is_typed: bool = False
    """Whether a person wrote it, who can be asked what an amount for each thing is to count."""
    indexes: Indexes = field(default_factory=dict)
    timeline: Timeline = field(default_factory=Timeline)
    warnings: list[str] = field(default_factory=list)
    multiplied_degrees: list[Term] = field(default_factory=list)
    """The temperatures for which that mattered."""
    levels: list[Term] = field(default_factory=list)
    """What was summed over time, and may be a level as well as a rate."""
    sizes: list[int] = field(default_factory=list)
    """How many cells each operation on lines that vary gave."""

    def work(self, formula: Formula) -> Term:
        """A formula's term. Raises `FormulaError` if units misfit or it has no real value."""
        term = fold(formula, self._visit)
        if term.readings is not None and round(term.readings, 9) not in (0, 1):
            raise FormulaError(
                "This adds or multiplies temperatures. Write a difference as 'a rise of 5 °C'."
            )
        if any(abs(n) > MAX_UNIT_POWER for _, n in term.dimension.powers + term.unit.things):
            raise FormulaError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
        return term

    def alike(self, members: Mapping[str, Term]) -> Term:
        """What the members of one line have in common. Zero fits any unit."""
        typed = {n: e for n, e in members.items() if e.si or e.unit or e.varies} or members
        (name, first), *others = typed.items()
        for other, term in others:
            if _kind(term) != _kind(first):
                raise FormulaError(
                    f"{name!r} is {_described(first)}, but {other!r} is {_described(term)}. "
                    "Give them one kind of unit."
                )
        shares = [name for name, each in typed.items() if each.unit == PERCENT]
        if shares and (bare := [n for n, e in typed.items() if not e.unit and abs(e.si) > 1]):
            raise TwoReadings(f"{shares[0]!r} is a percentage. Write {bare[0]!r} with % too.")
        unit = self._common_unit(list({each.unit: each for each in typed.values()}.values()))
        return replace(first, unit=unit, varies=any(each.varies for each in members.values()))

    def _visit(self, node: Formula, parts: list[Term]) -> Term:
        term = self._worked(node, parts)
        if term.cells and parts:
            self.sizes.append(term.cells.values.size)
        return term

    def _worked(self, node: Formula, parts: list[Term]) -> Term:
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
                inner = replace(inner, si=-inner.si, cells=inner.cells and -inner.cells)
                return replace(inner, formula=Negation(inner.formula), readings=readings)
            case Call() if node.is_reduction:
                return self._reduction(node, *parts)
            case Call():
                return self._call(node, parts)
            case Operation("^"):
                return self._power(*parts)
            case Operation("*" | "/" as sign):
                return self._product(sign, *parts)
            case Operation(sign):
                return self._sum(sign, *parts)

    def _sum(self, sign: str, left: Term, right: Term) -> Term:
        is_share_of_each = left.unit.powers == PERCENT.powers and left.unit.things
        if self.is_typed and is_share_of_each and right.unit == PERCENT:
            raise points_or_markup(left, sign, right, left.unit / PERCENT)
        if right.unit == PERCENT and takes_markup(left, sign, right):
            return self._product("*", left, self._sum(sign, number(1), right))
        if sign == "+" and is_one(right) and not is_one(left) and growth_period(left):
            left, right = right, left
        if is_one(left) and (period := growth_period(right)):  # 1 + 6% a year, over that year
            over = self._product("*", right, Term.of(Literal.of(1.0, period)))
            right = replace(over, period=period, scaled=right.scaled)
        if left.dimension != right.dimension:
            raise FormulaError(unlike(left, right, self.timeline))
        refuse_share_and_amount(left, right)
        left, right = self._as_turns([left, right])
        unit, readings = self._common_unit([left, right]), None
        if left.readings is not None or right.readings is not None:
            # Kelvin is a difference beside a reading, unless a reading is taken from it.
            first = (
                left.readings
                if left.readings is not None
                else float(sign == "-" and right.readings == 1)
            )
            readings = calculated(sign, first, right.readings or 0.0)
            unit = next(each.unit for each in (left, right) if each.readings is not None)
            unit = _on_scale(unit, is_change=not readings)
        total = combined(sign, [left, right], unit, left.dimension, readings)
        rate = right if is_one(left) else left if is_one(right) else None
        if left.bare_counts or right.bare_counts:
            total = replace(total, bare_counts=left.bare_counts or right.bare_counts)
        if counted := next((e for e in (left, right) if e.cells and e.counts), None):
            total = replace(total, counts=counted.counts)  # [year] - 2027
        return replace(total, period=rate.period, scaled=rate.scaled) if rate else total

    def _as_turns(self, terms: list[Term]) -> list[Term]:
        """The terms, with angles as turns if any of them counts turns."""
        if not any(turns_in(each.unit) == 1 for each in terms):
            return terms
        turn = Term.of(Literal.of(360.0, Unit.of("degree") / Unit.counting(TURN)))
        return [self._product("/", e, turn) if angles_in(e.unit) == 1 else e for e in terms]

    def _product(self, sign: str, left: Term, right: Term) -> Term:
        for total, other in ((left, right), (right, left)) if sign == "*" else ():
            if total.summed_over and other.formula == Literal.of(1.0, total.summed_over):
                return replace(total, summed_over=None)  # It has that period already.
        readings = None
        if (left.readings and right.cells) or (right.readings and left.cells):
            left, right = self._in_product(left), self._in_product(right)
        elif right.dimension == COUNT and left.readings is not None:
            readings = calculated(sign, left.readings, right.si)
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
        if readings is None and dimension == TEMPERATURE and "deg" in physical(unit):
            unit, readings = _on_scale(unit, is_change=True), 0.0  # Watts times °C/W are a rise.
        result = combined(sign, [left, right], unit, dimension, readings)
        if bare := bare_counts_of(left) + bare_counts_of(right) * (1 if sign == "*" else -1):
            result = replace(result, bare_counts=bare)
        for factor, other in ((right, left), (left, right))[: 2 if sign == "*" else 1]:
            if not (factor.unit or factor.varies or factor.cells) and factor.si >= 2:
                scaled = calculated(sign, other.scaled, factor.si)
                return replace(result, period=other.period, scaled=scaled)
        return result

    def _in_product(self, term: Term) -> Term:
        if not term.readings:
            return term
        self.multiplied_degrees.append(term)
        if self.degrees_are_changes:
            return self._sum(
                "-", term, Term.of(Literal.of(0.0, _on_scale(term.unit, is_change=False)))
            )
        return replace(term, unit=Unit.of("K"), readings=None)

    def _power(self, base: Term, exponent: Term) -> Term:
        if exponent.counts and base.period and base.period != exponent.counts and base.scaled == 1:
            exponent = self._product("*", exponent, Term.of(Literal.of(1.0, exponent.counts)))
        if exponent.dimension == TIME and base.dimension == COUNT:
            exponent = self._compoundings(base, exponent)
        _require_plain(exponent, "An exponent")
        base = self._in_product(base)
        is_fixed = not (exponent.varies or exponent.cells)
        if base.dimension == COUNT and not (is_fixed and base.unit.things):
            return combined("^", [base, exponent], Unit(), COUNT)
        if not is_fixed:
            raise FormulaError(f"Cannot raise {describe_measure(base.unit)} to an unknown power.")
        if abs(exponent.si) > MAX_UNIT_POWER and base.dimension != COUNT:
            raise FormulaError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
        unit = base.unit**exponent.si if abs(exponent.si) <= MAX_UNIT_POWER else Unit()
        return combined("^", [base, exponent], unit, base.dimension**exponent.si)

    def _compoundings(self, growth: Term, span: Term) -> Term:
        """How often the growth of `(1 + [rate]) ^ [span]` is compounded."""
        year, parts = Unit.of("year"), round(1 / growth.scaled, 6)
        if parts > 1 and parts not in COMPOUNDINGS and not math.isclose(parts, span.scaled):
            whole = f"{as_operand(span)} / {format_formula(Literal.of(1.0, growth.period or year))}"
            raise TwoReadings(
                f"The rate is divided by {parts:g}. If it is compounded that often, raise it to "
                f"`({parts:g} * {whole})`. If it is only smaller, raise it to `({whole})`."
            )
        if not (growth.period or parts > 1 or span.unit.powers == year.powers):
            raise FormulaError(
                "An exponent that is a time needs a growth rate such as '2% a month'."
            )
        periods = self._product("/", span, Term.of(Literal.of(1.0, growth.period or year)))
        is_counted = parts <= 1 or math.isclose(parts, span.scaled)
        return periods if is_counted else self._product("*", periods, number(parts))

    def _reduction(self, call: Call, term: Term) -> Term:
        name, varying = call.function, term.cells.over if term.cells else ()
        if not (wanted := call.over or varying):
            if name in ("min", "max"):
                raise FormulaError(f"{name}() takes two values, or one that varies by an index.")
            hint = [
                f" Name one, as in {name}({as_operand(term)}, {each})." for each in self.indexes
            ]
            raise FormulaError(f"{as_operand(term)} varies by no index.{''.join(hint[:1])}")
        if name == "sum" and term.readings:
            raise FormulaError("This adds temperatures. Take their mean, or add differences.")
        result = term
        if term.cells and (over := tuple(each for each in varying if each in wanted)):
            if is_known := not math.isnan(term.si):
                term.cells.check()
            result = replace(term, formula=Call(name, (term.formula,), over), summed_over=None)
            result = result.with_cells(term.cells.reduced(name, over), is_known=is_known)
        return self._total(term, result, wanted) if name == "sum" else result

    def _total(self, term: Term, cells: Term, over: tuple[str, ...]) -> Term:
        """A sum's term, from `cells`, the plain sum of `term`. Over time, a rate is an amount."""
        timeline, varying = self.timeline, term.cells.over if term.cells else ()
        timed = [each for each in over if each in timeline.periods]
        period = timeline.period_summed(term.unit, {*varying, *over}, over)
        if timed and is_rate(term.unit) and may_be_level(term.unit):
            self.levels.append(term)
        if period and (index := next((each for each in timed if each in timeline.gaps), None)):
            one = format_formula(Literal.of(1.0, period))
            raise TwoReadings(
                f"{index!r} goes from {' to '.join(timeline.gaps[index])}, so the time that "
                "this sum covers is unclear. List every one, or write "
                f"`sum({as_operand(term)} * {one}, {', '.join(over)})` with the time that each "
                "member stands for in place of the 1."
            )
        # What does not vary by an index counts once for each of its members.
        times = math.prod(len(self.indexes[each]) for each in {*over} - {*varying})
        if period or times > 1:
            cells = self._product("*", cells, Term.of(Literal.of(float(times), period or Unit())))
        if timed and (each_lasts := timeline.shortest({*varying, *over})):
            count = math.prod(len(self.indexes[each]) for each in timed)
            cells = replace(cells, span=Literal.of(float(count), each_lasts))
        return replace(cells, summed_over=period)

    def _call(self, call: Call, parts: list[Term]) -> Term:
        first, name = parts[0], call.function
        if name in ("min", "max"):
            parts = self._as_turns(parts)
            # Zero is a bound in any unit, as in max(0, [profit]).
            bounded = [each for each in parts if each.si or each.unit or each.varies] or parts
            if len({each.dimension for each in bounded}) > 1:
                raise FormulaError(f"{name}() needs values of one kind.")
            unit, first = self._common_unit(bounded), bounded[0]
            return combined(call, parts, unit, first.dimension, first.readings)
        if name == "abs":
            return combined(call, parts, first.unit, first.dimension, first.readings)
        if name == "sqrt":
            first = self._in_product(first)
            return combined(call, [first], first.unit**0.5, first.dimension**0.5)
        if name in ("ceil", "floor", "round"):
            _require_plain(
                first, f"The argument of {name}", " Divide it by one of its units first."
            )
            return combined(call, parts, Unit((), first.unit.things), COUNT)
        _require_plain(first, f"The argument of {name}")
        return combined(call, parts, Unit(), COUNT)

    def _common_unit(self, terms: list[Term]) -> Unit:
        """The unit of terms that are added or compared. A bare number counts what the others do."""
        units = [Unit(each.unit.powers, settled(each.unit.things)) for each in terms]
        substances = {
            name.removesuffix("e")  # CO2 is its own equivalent.
            for unit in units
            for name, _ in must_cancel(unit.things)
            if is_kind(name)
        }
        if len(substances) > 1:
            first, second = sorted(substances)[:2]
            raise FormulaError(
                f"Masses of {first} and of {second} do not add up. "
                f"Multiply one by its weight, in kg {first}/kg {second}."
            )
        marked = [unit for unit in units if unit.things or unit.dimension != COUNT] or units
        counted = must_cancel(marked[0].things)
        if other := next((each for each in marked if must_cancel(each.things) != counted), None):
            if self.is_typed:
                refuse_each_and_total([each for each in terms if each.unit])
            mixed = (describe_unit(typed_unit(terms[0].si, each)) for each in (marked[0], other))
            self.warnings.append(f"This mixes {' with '.join(mixed)}.")
        return min(marked, key=lambda unit: len(unit.things))


def term_of(formula: Formula) -> Term:
    """Worked out on its own, with each name as a plain number that has no value."""
    return Evaluator(lambda name: Term.unknown(name.name, Unit())).work(formula)


def evaluate(formula: Formula, values: Mapping[str, Quantity]) -> Quantity:
    """The result in SI base units, or `FormulaError`."""

    def look_up(unknown: Unknown) -> Term:
        if unknown.name not in values:
            raise FormulaError(f"The unknown {unknown.name!r} has no value.")
        term = Term.of(Literal(values[unknown.name]))
        return replace(term, varies=math.isnan(term.si))

    term = Evaluator(look_up).work(formula)
    return Quantity(term.si, term.dimension.unit)


def _kind(term: Term) -> tuple[Dimension, float | None, Unit | None]:
    """What the members of a line must share, down to the period that a growth compounds over."""
    is_growth = "percent" in dict(term.unit.powers)
    return term.dimension, term.readings, growth_period(term) if is_growth else term.period


def _described(term: Term) -> str:
    return f"in {describe_unit(term.unit)}" if term.unit else "a plain number"


def _on_scale(unit: Unit, *, is_change: bool) -> Unit:
    """°C or °F, as a reading or as a difference."""
    scale = "degF" if "degF" in physical(unit) else "degC"
    return Unit.of(f"delta_{scale}" if is_change else scale)


def _require_plain(term: Term, role: str, hint: str = "") -> None:
    if term.dimension != COUNT:
        raise FormulaError(
            f"{role} must be a plain number, not {describe_measure(term.unit)}.{hint}"
        )
