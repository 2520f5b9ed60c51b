"""Finding where a conversion that the units make may not be what the writer meant.

Units convert by themselves, so the 12 of `[rent] * 12` counts twice if it is the months of a year,
and a day has 24 hours even where pay is by the hour. Each value is followed as the products that
were typed, up to where it is converted: in a sum, an exponent, or the unit that it is shown in.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations, product

from fermi_mcts._language.hints import periods_named
from fermi_mcts._sheet.lines import Line
from fermi_mcts._sheet.names import Counting, counting_of, span_named
from fermi_mcts._sheet.working_time import (
    PART_TIME,
    names_pay,
    paid_units,
    says_nonstop,
    worked_units,
)
from fermi_mcts._units import (
    ANY,
    PERCENT,
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Quantity,
    Term,
    Unit,
    Unknown,
    currency_of,
    describe_unit,
    fold,
    format_formula,
    nodes,
    physical,
    read_unit,
    split_name,
    sum_terms,
)
from fermi_mcts._units.dimensions import COUNT, INFORMATION
from fermi_mcts._units.formula import with_operands
from fermi_mcts._units.rates import seconds_of
from fermi_mcts._units.units import times_in

FEW = 10
"""A number before an amount is a count if it is below this."""
MOST_PRODUCTS = 64
MOST_NUMERALS = 6


@dataclass(frozen=True)
class Doubt:
    """A line that has two readings."""

    name: str
    cause: str
    meant: Formula | None = None
    """The line with the missing unit, where the sheet shows which reading was meant."""
    supplied: Literal | None = None


@dataclass(frozen=True)
class BareNumber:
    """A factor that has no unit."""

    line: str
    value: float
    is_named: bool
    """Whether it is a whole line, and not a part of one."""
    node: Formula = field(compare=False)
    power: int = 1


@dataclass(frozen=True)
class Product:
    """One term of a value, as it was typed."""

    unit: Unit = field(default_factory=Unit)
    numerals: tuple[BareNumber, ...] = ()
    working: frozenset[str] = frozenset()
    """The units of time that are worked, and not those of the clock."""
    is_number: bool = False
    """Whether it has no factor but its numerals."""

    def __mul__(self, other: Product) -> Product:
        return Product(
            self.unit * other.unit,
            (self.numerals + other.numerals)[-MOST_NUMERALS:],
            self.working | other.working,
            self.is_number and other.is_number,
        )

    @property
    def inverse(self) -> Product:
        numerals = tuple(replace(each, power=-each.power) for each in self.numerals)
        return replace(self, unit=self.unit**-1, numerals=numerals)


Products = tuple[Product, ...]


class ConversionCheck:
    """Is given each line after those that it uses, and gathers their `doubts`."""

    def __init__(self, question: str) -> None:
        self._is_nonstop = says_nonstop(question) and not names_pay(question)
        self.doubts: dict[str, Doubt] = {}
        self._formulas: dict[str, Formula] = {}
        self._products: dict[str, Products] = {}
        self._name = ""
        self._typed: set[str] = set()

    def add(self, line: Line, term: Term, shown: Unit | None, *, is_guessed: bool = False) -> None:
        """Check a line. `shown` is its unit, if it is the answer or asks for one.

        A unit that `is_guessed` has to cancel as it stands.
        """
        name = self._name = line.name
        self._formulas[name] = term.formula
        self._typed |= {name} if line.source == "user" else set()
        products = self._of(term.formula)
        is_bare = not term.unit and not any(each.unit for each in products)
        is_number = all(each.is_number for each in products)
        if is_bare and span_named(name) and not term.cells:
            products = (Product(numerals=(BareNumber(name, term.si, True, term.formula),)),)
        elif is_number and (isinstance(term.formula, Literal) or len(products) > 1):
            products = self._number(term.formula, term.si, is_named=True)
        if is_guessed:
            products = tuple(replace(e, working=frozenset(times_in(term.unit))) for e in products)
        if term.dimension.powers and len(products[0].unit.powers) > 1:
            self._check_name(term, products)
        if shown is not None:
            self._check(term.formula, products, Unit(shown.powers))
            products = (Product(Unit(shown.powers)),)
        self._products[name] = products

    def check_spans_cancel(self, term: Term) -> None:
        """Doubt a bare time that multiplies a rate, as in `$50/hour * [hours]`."""
        if any(power < 0 for power in times_in(term.unit).values()):
            for each in self._of(term.formula):
                self._check_spans(numeral for numeral in each.numerals if numeral.power > 0)

    def _of(self, formula: Formula) -> Products:
        if len(terms := sum_terms(formula)) > 1:
            return self._sum(formula, terms)
        return fold(formula, self._visit)

    def _visit(self, node: Formula, parts: list[Products]) -> Products:
        match node:
            case Literal(quantity) if not node.unit:
                return self._number(node, quantity.value)
            case Literal():
                working = worked_units(node) or (
                    () if self._is_nonstop else paid_units(node, self._name)
                )
                return (Product(Unit(node.unit.powers), working=frozenset(working)),)
            case Unknown(name):
                return self._products[name]
            case Negation() | Call("abs" | "sum" | "mean" | "min" | "max", [_]):
                return parts[0]
            case Operation("*"):
                return _multiplied(*parts)
            case Operation("/"):
                return _multiplied(parts[0], tuple(each.inverse for each in parts[1]))
            case Operation("^", _, Literal(Quantity(exponent, ""), (), None)):
                return (Product(parts[0][0].unit ** exponent if abs(exponent) < 13 else Unit()),)
            case Operation("^", _, exponent):
                self._check(exponent, parts[1], Unit(), is_sure=True)
            case Call("sqrt"):
                return (Product(parts[0][0].unit ** 0.5),)
            case Operation(sign, left, right):
                return self._sum(node, [("+", left), (sign, right)], parts)
            case Call("min" | "max" | "each", arguments):
                return self._sum(node, [("", each) for each in arguments], parts)
            case Call(_, [argument]):
                self._check(argument, parts[0], Unit())
        return (Product(),)

    def _number(self, node: Formula, value: float, *, is_named: bool = False) -> Products:
        numerals = () if value == 1 else (BareNumber(self._name, value, is_named, node),)
        return (Product(numerals=numerals, is_number=True),)

    def _sum(
        self, node: Formula, terms: list[tuple[str, Formula]], parts: list[Products] | None = None
    ) -> Products:
        parts = parts or [fold(term, self._visit) for _, term in terms]
        every = [each for part in parts for each in part]
        if all(each.is_number for each in every) and terms[0][0]:
            signs = [-1 if sign == "-" else 1 for sign, _ in terms]
            values = [_size(part[0].numerals) for part in parts]
            return self._number(node, sum(map(float.__mul__, values, map(float, signs))))
        units = list(dict.fromkeys(each.unit for each in every))[:8]
        for (_, term), part in zip(terms, parts, strict=True):
            own = tuple(replace(e, working=e.working & times_in(e.unit).keys()) for e in part)
            for unit in units if len(units) > 1 else ():
                self._check(term, own, unit)
        amounts = [each for each in every if not each.is_number] or [Product()]
        if any(each.is_number and not each.numerals for each in every):  # 1 + 5%
            amounts = [replace(each, unit=Unit()) for each in amounts]
        return _fewest(amounts)

    def _check_name(self, term: Term, products: Products) -> None:
        """Doubt a conversion by hand, as in a "yearly rent" that is still by the month."""
        if not any(each.numerals for each in products):
            return
        for period, each in product(periods_named(split_name(self._name)[0]), products):
            match [name for name, power in times_in(each.unit).items() if power == -1]:
                case [own]:
                    named = each.unit * Unit.of(own) / read_unit(period)
                    spelt = tuple(n for n in each.numerals if not span_named(n.line))
                    self._check_numerals(
                        replace(each, numerals=spelt), each.unit / named, is_sure=True
                    )

    def _check(self, node: Formula, products: Products, to: Unit, *, is_sure: bool = False) -> None:
        for each in products:
            if not (each.numerals or each.working) or each.unit.dimension != to.dimension:
                continue
            left = each.unit / to
            if len(times_in(spelt := _with_hours_apart(left))) > 1:
                self._check_spans(each.numerals)
            is_to_percent = to == PERCENT and spelt == PERCENT**-1
            if not self._check_numerals(each, spelt, is_sure=is_sure or is_to_percent):
                self._check_working(node, each.working, left)

    def _check_spans(self, numerals: Iterable[BareNumber]) -> None:
        for each in numerals:
            if each.is_named and (unit := span_named(each.line)):
                spelt = format_formula(with_unit(each.node, unit))
                cause = f"Its name says that it is a time. Give it its unit, as in `{spelt}`."
                self.doubts.setdefault(each.line, Doubt(each.line, cause))

    def _check_numerals(self, term: Product, left: Unit, *, is_sure: bool) -> bool:
        """Whether some of its numerals make one of the conversions that are `left` to the units."""
        usable = [each for each in term.numerals if each.value > 0]
        groups = [each for size in (4, 3, 2, 1) for each in combinations(usable, size)]
        for is_exact, unit, group in product((True, False), _conversions(left), groups):
            is_typed = len(group) == 1 and group[0].line in self._typed
            trails = is_typed and not self._leads(group)
            if not _may_convert(group, unit, is_exact=is_exact, trails=trails):
                continue
            is_count = self._counts_an_amount(group) and not is_sure
            if is_count and not times_in(unit):
                continue
            numeral = next((each for each in group[::-1] if not each.is_named), group[-1])
            doubt = self._doubt(numeral, group, unit**-numeral.power, term.working)
            # Money by the day and anything by the hour are too often part-time to be taken so.
            is_steady = "hour" not in times_in(unit) and not currency_of(physical(term.unit))
            if is_count and is_steady and not is_exact and numeral.value < FEW:
                doubt = self._settled(doubt, numeral, Unit.counting(ANY))
            elif is_exact and not self._leads(group) and (is_sure or _is_unmistakable(group, unit)):
                doubt = self._settled(doubt, numeral, unit**-numeral.power)
            self.doubts.setdefault(numeral.line, doubt)
            return True
        return False

    def _leads(self, group: tuple[BareNumber, ...]) -> bool:
        """Whether the number opens its formula, where people put a count and not a conversion."""
        numeral, first = group[0], nodes(self._formulas[group[0].line])[0]
        return len(group) == 1 and not numeral.is_named and first is numeral.node

    def _counts_an_amount(self, group: tuple[BareNumber, ...]) -> bool:
        """Whether the number stands before an amount, as in `12 * 2 ft`."""
        after = nodes(self._formulas[group[0].line])[1:2]
        return self._leads(group) and any(isinstance(e, Literal) and e.unit for e in after)

    def _settled(self, doubt: Doubt, numeral: BareNumber, unit: Unit) -> Doubt:
        node = numeral.node
        meant = _replaced(self._formulas[numeral.line], {id(node): with_unit(node, unit)})
        return replace(doubt, meant=meant, supplied=Literal.of(numeral.value, unit))

    def _doubt(
        self,
        numeral: BareNumber,
        group: tuple[BareNumber, ...],
        unit: Unit,
        working: frozenset[str],
    ) -> Doubt:
        def spelt(numerals: Iterable[BareNumber], unit: Unit) -> str:
            new = {id(each.node): with_unit(each.node, unit) for each in numerals}
            return _quoted(_replaced(self._formulas[numeral.line], new), new[id(numeral.node)])

        cause = (
            f"The {' and '.join(f'{each.value:g}' for each in group)} may be a conversion "
            f"({describe_unit(unit)}), which the units make by themselves. "
            f"If so, write `{spelt([numeral], unit)}`. For so many of something, "
        )
        if working & times_in(unit).keys():  # A count alone would be refused in its turn.
            return Doubt(numeral.line, cause + "say what it counts, and how long they work.")
        return Doubt(numeral.line, cause + f"write `{spelt(group, Unit.counting(ANY))}`.")

    def _check_working(self, node: Formula, working: frozenset[str], left: Unit) -> None:
        times = times_in(left)
        for own in sorted(working & times.keys()):
            others = [name for name, power in times.items() if power * times[own] < 0]
            if not others or any(max(seconds_of(own), seconds_of(e)) <= 3600 for e in others):
                continue  # A working hour has 60 minutes, like any other.
            short, long = sorted((own, others[0]), key=seconds_of)
            clock = float(f"{seconds_of(long) / seconds_of(short):.4g}")
            usual = PART_TIME.get((short, long), (0, 0, round(clock / 4)))[2]
            unit, sign = Unit.of(short) / Unit.of(long), "*" if times[short] < 0 else "/"
            worked, whole = (
                _quoted(_replaced(self._formulas[self._name], {id(node): new}), new)
                for new in (Operation(sign, node, Literal.of(n, unit)) for n in (usual, clock))
            )
            cause = (
                f"This may be working time, but the units count every {short} of the {long}. "
                f"Say how many count, as in `{worked}`, or `{whole}` for all of them."
            )
            self.doubts.setdefault(self._name, Doubt(self._name, cause))


def may_be_doubted(literal: Literal) -> bool:
    """Whether an amount calls for the check: a bare number, pay, or working time."""
    is_timed_money = currency_of(literal.quantity.unit) and times_in(literal.unit)
    return bool(not literal.unit or is_timed_money or (literal.things and worked_units(literal)))


def with_unit(number: Formula, unit: Unit) -> Formula:
    if isinstance(number, Literal):
        return Literal.of(number.spread or number.quantity.value, number.unit * unit)
    return Operation("*", number, Literal.of(1.0, unit))


def _may_convert(
    group: tuple[BareNumber, ...], unit: Unit, *, is_exact: bool, trails: bool
) -> bool:
    """Whether the numerals come to this conversion, or else to the working part of it."""
    size, ratio = _size(group), _ratio(unit)
    if not (size and ratio):  # Too small for a float, which no conversion is.
        return False
    if ratio < 1:
        size, ratio, unit = 1 / size, 1 / ratio, unit**-1
    if unit == PERCENT**-1:
        return size == 100 and [(each.value, each.is_named) for each in group] == [(100, False)]
    if is_exact:
        is_binary = size >= 1024 and math.log2(size).is_integer()
        near = 0.1 if is_binary else 0.025 if times_in(unit) else 0.011 if ratio > 1.5 else 0.003
        fits = math.isclose(size, ratio, rel_tol=near)  # 30 days pass for a month, 1,024 for 1,000.
    else:
        pair = tuple(sorted(times_in(unit), key=seconds_of))
        after_rate, fewest, _ = PART_TIME.get(pair, (math.inf,) * 3)
        if trails and pair in PART_TIME:  # A small divisor shares something out.
            fewest = after_rate if group[0].power > 0 else min(fewest, 0.75 * ratio)
        fits = len(unit.powers) == 2 and fewest <= size < ratio
    barred = {Counting.THINGS} if is_exact else {Counting.THINGS, Counting.SOMETHING}
    return fits and not any(e.is_named and counting_of(e.line) in barred for e in group)


def _is_unmistakable(group: tuple[BareNumber, ...], unit: Unit) -> bool:
    """Whether the numbers can only be a conversion: 3,600 or 2.54, but not 12 or 1,000."""
    size, ratio = sorted((_size(group), 1 / _size(group)))[1], max(_ratio(unit), 1 / _ratio(unit))
    is_round = math.isclose(math.log10(size), round(math.log10(size)))
    is_rare = size >= 300 or len(f"{size:g}".partition(".")[2]) > 1
    is_close = math.isclose(size, ratio, rel_tol=2e-3) or (len(group) > 1 and bool(times_in(unit)))
    return is_rare and is_close and not is_round


@lru_cache(maxsize=1024)
def _conversions(left: Unit) -> list[Unit]:
    """Each part of a unit of no dimension that is a conversion by itself, the largest first."""
    powers = left.powers[:8]
    parts = [Unit(each) for n in range(len(powers), 0, -1) for each in combinations(powers, n)]
    singles = [Unit(((name, math.copysign(1.0, power)),)) for name, power in powers]
    parts += singles
    parts += [a * b for a, b in combinations(singles, 2)]
    parts += [a / b for a, b in combinations(singles, 2) if a.dimension == b.dimension != COUNT]
    found = [each for each in parts if each.dimension == COUNT and _ratio(each) != 1]
    # Bytes become bits by an 8, whatever the prefixes do.
    data = [each for each in powers if dict(Unit((each,)).dimension.powers).get("bit")]
    if data and Unit(tuple(data)).dimension.powers[:1] != INFORMATION.powers:
        eights = sum(power for name, power in data if "bit" not in name and "bps" not in name)
        found += [(Unit.of("byte") / Unit.of("bit")) ** eights] if abs(eights) == 1 else []
    return list(dict.fromkeys(found))


def _multiplied(left: Products, right: Products) -> Products:
    return _fewest([a * b for a in left for b in right[: MOST_PRODUCTS // len(left) + 1]])


def _fewest(products: list[Product]) -> Products:
    """Without repeats. Of too many, those that could raise a doubt are kept."""
    distinct = list(dict.fromkeys(products))
    if len(distinct) > MOST_PRODUCTS:
        distinct.sort(
            key=lambda each: not (each.working or any(not n.is_named for n in each.numerals))
        )
    return tuple(distinct[:MOST_PRODUCTS])


def _replaced(formula: Formula, new: dict[int, Formula]) -> Formula:
    """With the nodes of these ids replaced, and not their equals."""
    return fold(formula, lambda node, parts: new.get(id(node)) or with_operands(node, parts))


def _quoted(line: Formula, part: Formula) -> str:
    """The whole line, ready to paste, unless it is too long to read."""
    text = format_formula(line)
    return text if len(text) <= 200 else format_formula(part)[-200:]


def _size(numerals: Iterable[BareNumber]) -> float:
    return math.prod((e.value if e.power > 0 else 1 / (e.value or 1) for e in numerals), start=1.0)


def _ratio(unit: Unit) -> float:
    return Quantity(1, physical(unit)).si


def _with_hours_apart(unit: Unit) -> Unit:
    """The unit with each kilowatt-hour as kilowatts times hours, which convert too."""
    for name, power in unit.powers:
        if name.endswith(("Wh", "Ah")) and name.isalpha():
            unit *= (read_unit(name[:-1]) * Unit.of("hour") / Unit.of(name)) ** power
    return unit
