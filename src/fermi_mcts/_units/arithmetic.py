"""Working a formula out: its value in SI units, its physical unit and its counted things.

Some ways of writing mean more than they say, as `2400 + 15%` does. Each is rewritten here as plain
arithmetic, so that draws and exports need to know nothing of them.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import TYPE_CHECKING

from fermi_mcts._units.dimensions import COUNT, MAX_UNIT_POWER, TIME, Dimension, Powers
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
    sum_terms,
    unknowns,
    with_operands,
)
from fermi_mcts._units.natural import typed_unit
from fermi_mcts._units.printer import describe_measure, describe_unit
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.things import ANY, OCCASION, WORKING, is_kind, settled
from fermi_mcts._units.units import PERCENT, TURN, Quantity, angles_in, measure, physical, turns_in

if TYPE_CHECKING:
    from fermi_mcts._units.cells import Cells, Indexes

ROUNDING_DIGITS = 9
"""Decimals kept before `ceil` and `floor`, so that 3.0000000000000004 buses are 3."""

LARGEST_RATIO = 20
"""A computed number below this may be a ratio, to which a percentage adds points."""
COMPOUNDINGS = (4, 12, 26, 52, 360, 365)
"""A rate that is divided by one of these is compounded so many times in its period."""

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


TEMPERATURE = Dimension((("K", 1.0),))


class TwoReadings(FormulaError):
    """A line could mean either of two things. The message spells both."""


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
    period: Unit | None = None
    """That of a growth, such as `1 + 6% a year`."""
    counts: Unit | None = None
    """The unit of time that a bare number counts, going by its name."""
    scaled: float = 1.0
    """The bare numbers that it was multiplied by: a twelfth, in `1 + [rate] / 12`."""
    bare_counts: int = 0
    """How many numbers that may count something multiply it, less those that divide it."""
    cells: Cells | None = None
    """Where it varies by an index. `si` is then the largest, which settles how all are read."""
    summed_over: Unit | None = None
    """The period that a sum of rates was multiplied by."""

    def with_cells(self, cells: Cells, *, is_known: bool = True) -> Term:
        """Cells that vary by no index are one figure."""
        si = cells.largest if is_known else math.nan
        if is_known and not cells.over and math.isnan(si):
            raise FormulaError("The formula has no finite, real value.")
        return replace(self, si=si, cells=cells if cells.over else None)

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
class Evaluator:
    look_up: Callable[[Unknown], Term]
    degrees_are_changes: bool = False
    """Whether °C or °F in a product is a difference, or else counts from absolute zero."""
    is_typed: bool = False
    """Whether a person wrote it, who can be asked what an amount for each thing is to count."""
    indexes: Indexes = field(default_factory=dict)
    periods: Mapping[str, Unit] = field(default_factory=dict)
    """By index, the time that each of its members lasts."""
    warnings: list[str] = field(default_factory=list)
    multiplied_degrees: list[Term] = field(default_factory=list)
    """The temperatures for which that mattered."""
    sizes: list[int] = field(default_factory=list)
    """How many cells each operation on lines that vary gave."""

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

    def alike(self, members: Mapping[str, Term]) -> Term:
        """What the members of one line have in common. Zero fits any unit."""
        typed = {n: e for n, e in members.items() if e.si or e.unit or e.varies} or members
        (name, first), *others = typed.items()
        for other, term in others:
            if _kind(term) != _kind(first):
                raise FormulaError(
                    f"{name!r} is {_described(first)}, but {other!r} is {_described(term)}. "
                    f"Give them one kind of unit.{rate_hint(first.dimension / term.dimension)}"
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
            raise _points_or_markup(left, sign, right, left.unit / PERCENT)
        if right.unit == PERCENT and _takes_markup(left, sign, right):
            return self._product("*", left, self._sum(sign, _number(1), right))
        if sign == "+" and _is_one(right) and not _is_one(left) and _period(left):
            left, right = right, left
        if _is_one(left) and (period := _period(right)):  # 1 + 6% a year, over that year
            over = self._product("*", right, Term.of(Literal.of(1.0, period)))
            right = replace(over, period=period, scaled=right.scaled)
        if left.dimension != right.dimension:
            raise FormulaError(_unlike(left, right))
        _refuse_share_and_amount(left, right)
        left, right = self._as_turns([left, right])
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
        total = _joined(sign, [left, right], unit, left.dimension, readings)
        rate = right if _is_one(left) else left if _is_one(right) else None
        if left.bare_counts or right.bare_counts:
            total = replace(total, bare_counts=left.bare_counts or right.bare_counts)
        if counted := next((e for e in (left, right) if e.cells and e.counts), None):
            total = replace(total, counts=counted.counts)  # [year] - 2027
        return replace(total, period=rate.period, scaled=rate.scaled) if rate else total

    def _as_turns(self, terms: list[Term]) -> list[Term]:
        """360° is a turn where it is added to turns, or compared with them."""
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
        if readings is None and dimension == TEMPERATURE and "deg" in physical(unit):
            unit, readings = _on_scale(unit, is_change=True), 0.0  # Watts times °C/W are a rise.
        result = _joined(sign, [left, right], unit, dimension, readings)
        if bare := _bare_counts(left) + _bare_counts(right) * (1 if sign == "*" else -1):
            result = replace(result, bare_counts=bare)
        for number, other in ((right, left), (left, right))[: 2 if sign == "*" else 1]:
            if not (number.unit or number.varies or number.cells) and number.si >= 2:
                scaled = _apply(sign, other.scaled, number.si)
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
            return _joined("^", [base, exponent], Unit(), COUNT)
        if not is_fixed:
            raise FormulaError(f"Cannot raise {describe_measure(base.unit)} to an unknown power.")
        if abs(exponent.si) > MAX_UNIT_POWER and base.dimension != COUNT:
            raise FormulaError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
        unit = base.unit**exponent.si if abs(exponent.si) <= MAX_UNIT_POWER else Unit()
        return _joined("^", [base, exponent], unit, base.dimension**exponent.si)

    def _compoundings(self, growth: Term, span: Term) -> Term:
        """How often the growth of `(1 + [rate]) ^ [span]` is compounded."""
        year, parts = Unit.of("year"), round(1 / growth.scaled, 6)
        if parts > 1 and parts not in COMPOUNDINGS and not math.isclose(parts, span.scaled):
            whole = f"{_quoted(span)} / {format_formula(Literal.of(1.0, growth.period or year))}"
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
        return periods if is_counted else self._product("*", periods, _number(parts))

    def _reduction(self, call: Call, term: Term) -> Term:
        name, varying = call.function, term.cells.over if term.cells else ()
        if not (wanted := call.over or varying):
            if name in ("min", "max"):
                raise FormulaError(f"{name}() takes two values, or one that varies by an index.")
            hint = [f" Name one, as in {name}({_quoted(term)}, {each})." for each in self.indexes]
            raise FormulaError(f"{_quoted(term)} varies by no index.{''.join(hint[:1])}")
        if name == "sum" and term.readings:
            raise FormulaError("This adds temperatures. Take their mean, or add differences.")
        result = term
        if term.cells and (over := tuple(each for each in varying if each in wanted)):
            if is_known := not math.isnan(term.si):
                term.cells.check()
            result = replace(term, formula=Call(name, (term.formula,), over), summed_over=None)
            result = result.with_cells(term.cells.reduced(name, over), is_known=is_known)
        # What does not vary by an index counts once for each of its members.
        times = math.prod(len(self.indexes[each]) for each in {*wanted} - {*varying})
        period = period_summed(term.unit, {*varying, *wanted}, wanted, self.periods)
        if name == "sum" and (period or times > 1):
            result = self._product("*", result, Term.of(Literal.of(float(times), period or Unit())))
            return replace(result, summed_over=period)
        return result

    def _call(self, call: Call, parts: list[Term]) -> Term:
        first, name = parts[0], call.function
        if name in ("min", "max"):
            parts = self._as_turns(parts)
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
        substances = {
            name.removesuffix("e")  # CO2 is its own equivalent.
            for unit in units
            for name, _ in telling(unit.things)
            if is_kind(name)
        }
        if len(substances) > 1:
            first, second = sorted(substances)[:2]
            raise FormulaError(
                f"Masses of {first} and of {second} do not add up. "
                f"Multiply one by its weight, in kg {first}/kg {second}."
            )
        marked = [unit for unit in units if unit.things or unit.dimension != COUNT] or units
        counted = telling(marked[0].things)
        if other := next((each for each in marked if telling(each.things) != counted), None):
            if self.is_typed:
                _refuse_each_and_total([each for each in terms if each.unit])
            mixed = (describe_unit(typed_unit(terms[0].si, each)) for each in (marked[0], other))
            self.warnings.append(f"This mixes {' with '.join(mixed)}.")
        return min(marked, key=lambda unit: len(unit.things))


def period_summed(
    unit: Unit, indexes: Iterable[str], over: Iterable[str], periods: Mapping[str, Unit]
) -> Unit | None:
    """What turns a rate that varies by `indexes` into an amount, if it is summed `over` time.

    A cell that is for one month of one year lasts a month, whichever of the two is summed.
    """
    is_rate = any(n == -1 and Unit.of(name).dimension == TIME for name, n in unit.powers)
    if not is_rate or periods.keys().isdisjoint(over):
        return None
    lengths = (periods[name] for name in indexes if name in periods)
    return min(lengths, key=lambda each: Quantity(1, physical(each)).si)


def evaluate(formula: Formula, values: Mapping[str, Quantity]) -> Quantity:
    """The result in SI base units, or `FormulaError`."""

    def look_up(unknown: Unknown) -> Term:
        if unknown.name not in values:
            raise FormulaError(f"The unknown {unknown.name!r} has no value.")
        term = Term.of(Literal(values[unknown.name]))
        return replace(term, varies=math.isnan(term.si))

    term = Evaluator(look_up).work(formula)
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
    function = how if isinstance(how, str) else how.function
    varies = any(each.varies for each in parts)
    if cells := next((each.cells for each in parts if each.cells), None):
        return Term(formula, math.nan, unit, dimension, varies, readings).with_cells(
            cells.joined(function, [each.cells or each.si for each in parts]),
            is_known=not any(math.isnan(each.si) for each in parts),
        )
    si = _apply(function, *(each.si for each in parts))
    return Term(formula, si, unit, dimension, varies, readings)


def _kind(term: Term) -> tuple[Dimension, float | None, Unit | None]:
    """A growth by the month is compounded otherwise than one by the year."""
    is_growth = "percent" in dict(term.unit.powers)
    return term.dimension, term.readings, _period(term) if is_growth else term.period


def _described(term: Term) -> str:
    return f"in {describe_unit(term.unit)}" if term.unit else "a plain number"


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


def _is_one(term: Term) -> bool:
    return isinstance(term.formula, Literal) and term.si == 1 and term.unit in (Unit(), PERCENT)


def _takes_markup(term: Term, sign: str, share: Term) -> bool:
    """`2400 + 15%` is 2,760, but `4% + 3%` is 7% and `1 + 5%` is 1.05."""
    is_ratio = term.dimension == COUNT and not term.unit.things
    if "percent" in dict(term.unit.powers) and term.dimension == TIME**-1:
        raise _points_or_markup(term, sign, share, Unit(term.unit.powers) / PERCENT)
    match term.formula, share.formula:
        case Operation("*", base, Operation("+" | "-" as was, Literal(), earlier)), Unknown():
            first, second = format_formula(earlier), _quoted(share)
            raise TwoReadings(
                f"{second} may apply before or after {first}. Write "
                f"`{_quoted(replace(term, formula=base))} * (1 {was} {first} {sign} {second})`, "
                f"or `{_quoted(term)} * (1 {sign} {second})`."
            )
    if not is_ratio:
        return True
    if len(term.unit.powers) == 1 or _starts_from_one(term.formula) or math.isnan(term.si):
        return False
    if share.si == 1:
        return False  # [new] / [old] - 100%
    if 1 < abs(term.si) < (2 if isinstance(term.formula, Literal) else LARGEST_RATIO):
        raise _points_or_markup(term, sign, share, Unit())
    return abs(term.si) > 1 or (isinstance(term.formula, Literal) and bool(term.unit))


def _points_or_markup(term: Term, sign: str, share: Term, per: Unit) -> TwoReadings:
    points = _quoted(share) if per else f"{share.si:g}"
    points += f" / ({format_formula(Literal.of(1.0, per**-1))})" if per else ""
    return TwoReadings(
        f"{_quoted(share)} could be points or a markup. For a markup, write "
        f"`{_quoted(term)} * (1 {sign} {_quoted(share)})`. For points, write `{points}`."
    )


def _refuse_share_and_amount(left: Term, right: Term) -> None:
    """`15% + 200` and `200 people + [buffer]`, with a buffer of 0.15."""
    for share, amount in ((left, right), (right, left)):
        is_fraction = isinstance(share.formula, Unknown) and not share.unit and 0 < share.si < 1
        is_share = share.unit == PERCENT or (is_fraction and bool(amount.unit.things))
        if is_share and not amount.unit.powers and abs(amount.si) >= 2:
            if _starts_from_one(amount.formula):
                continue
            raise TwoReadings(
                f"{_quoted(share)} may be a share of {_quoted(amount)}. If so, write "
                f"`{_quoted(amount)} * (1 + {_quoted(share)})`. To add it as it is, write "
                f"`{format_formula(Literal.of(share.si, amount.unit))}`."
            )


def _bare_counts(term: Term) -> int:
    """The 110 of `$72/guest * 110` may be the guests, and so may `110/day`. A 1.2 is not."""
    is_bare = not term.unit or (term.dimension == TIME**-1 and term.unit.powers[1:] == ())
    is_count = (
        is_bare and not term.unit.things and (term.si == 1 or not 0 < term.si < 2 or term.unit)
    )
    return 1 if is_count else term.bare_counts


def _refuse_each_and_total(terms: list[Term]) -> None:
    """`$4,500 + $72 per guest`, which lacks the number of guests."""
    counted = [
        (term, {name: n for name, n in telling(settled(term.unit.things)) if not is_kind(name)})
        for term in terms
    ]
    for (each, per), (total, others) in permutations(counted, 2):
        thing = next((name for name, n in per.items() if n < 0 and name not in others), None)
        spare = sum(per.values()) + max(each.bare_counts, 0)
        if thing and spare < sum(n for name, n in others.items() if n < 0 or name in per) + min(
            total.bare_counts, 0
        ):
            one = format_formula(Literal.of(1.0, Unit.counting(thing)))
            raise TwoReadings(
                f"{_quoted(each)} is for each {thing}, and {_quoted(total)} is not. For the total, "
                f"write `{_quoted(each)} * {one}` with their number for the 1. For the amount for "
                f"each, write `{_quoted(total)} / {one}` likewise."
            )


def _starts_from_one(formula: Formula) -> bool:
    while isinstance(formula, Operation) and formula.operator in "+-":
        formula = formula.left
    return formula == _number(1).formula


def _period(rate: Term) -> Unit | None:
    """The year of "6% a year"."""
    if rate.dimension != TIME**-1 or rate.unit.things:
        return None
    periods = [name for name, _ in rate.unit.powers if Unit.of(name).dimension == TIME]
    return Unit.of(periods[0].lstrip("0123456789")) if len(periods) == 1 else None


def _on_scale(unit: Unit, *, is_change: bool) -> Unit:
    """°C or °F, as a reading or as a difference."""
    scale = "degF" if "degF" in physical(unit) else "degC"
    return Unit.of(f"delta_{scale}" if is_change else scale)


def _require_plain(term: Term, role: str, hint: str = "") -> None:
    if term.dimension != COUNT:
        raise FormulaError(
            f"{role} must be a plain number, not {describe_measure(term.unit)}.{hint}"
        )


def _unlike(left: Term, right: Term) -> str:
    kinds = [describe_measure(typed_unit(each.si, each.unit)) for each in (left, right)]
    said = f"Cannot add or subtract {kinds[0]} and {kinds[1]}"
    last = sum_terms(left.formula)[-1][1]
    if unknowns(last) or unknowns(right.formula):
        said += f": {_quoted(replace(left, formula=last))} and {_quoted(right)}"
    return f"{said}.{rate_hint(left.dimension / right.dimension)}"


def rate_hint(missing: Dimension) -> str:
    """What to add, if all that is missing is a rate between two currencies."""
    codes = [base for base, _ in sorted(missing.powers, key=lambda each: -each[1])]
    if len(codes) == 2 and all(len(code) == 3 and code.isupper() for code in codes):
        return f" Add a line with the exchange rate, in {'/'.join(codes)}."
    return ""


def _quoted(term: Term) -> str:
    """As it can be pasted into a product."""
    text = format_formula(term.formula)
    text = text if len(text) <= 80 else f"{text[:80]}…"
    return f"({text})" if len(sum_terms(term.formula)) > 1 else text


def telling(things: Powers) -> Powers:
    """Those that have to cancel. Working time has a check of its own, and items may be anything."""
    return tuple(
        (name, n)
        for name, n in things
        if name not in (WORKING, OCCASION) and (name != ANY or n < 0)
    )
