"""A small model's slips that have one remedy. The dimension check says which, if any, applies."""

import re
from collections.abc import Collection, Iterator

from fermi_mcts._sheet.periods import with_days_named
from fermi_mcts._units import (
    Formula,
    Literal,
    Operation,
    Quantity,
    Unknown,
    currency_of,
    divide_units,
    formula_unit,
    literals,
    product_of,
    product_terms,
    substitute,
    unknowns,
)

_TIME_COUNTED = re.compile(r"^(?:number of )?(?:\w+ )?(second|minute|hour|day|week|month)s\b")
_IN_ONE_UNIT = re.compile(r"\b(?:in|of) (?:a|one) (litre|liter|gallon|kilogram|gram|tonne) of\b")
_CONTAINERS = re.compile(r"\bhow many (\w+?)(?:(?<=ss)e|(?<=[cs]h)e|(?<=x)e)?s of (\w+)", re.I)
_WATERY = re.compile(
    r"\b(?:water|rain|ice|milk|beer|wine|tea|coffee|juice|soda|soup|blood|sweat|tears)\b", re.I
)
_WATER = Unknown("density of water", "kg/m**3")
_OPPOSITE = {"*": "/", "/": "*"}


def versions(
    formula: Formula, unit: str, period: Quantity | None, question: str
) -> Iterator[Formula]:
    """The formula as written, and then with each slip mended."""
    rate = _exchange_rate(formula, unit)
    for version in _mended(formula, unit, period, question):
        yield version
        if rate:
            yield Operation("*", version, rate)


def _mended(
    formula: Formula, unit: str, period: Quantity | None, question: str
) -> Iterator[Formula]:
    for reading in (formula, substitute(formula, {u: _reread(u) for u in unknowns(formula)})):
        yield reading
        if period and not any(each.quantity == period for each in literals(reading)):
            rates = [each.unit or "" for each in unknowns(reading)]
            rates += [each.quantity.unit for each in literals(reading)]
            yield with_days_named(reading, period, rates) or Operation(
                "*", reading, Literal(period)
            )
    match formula:
        case Operation("*", rest, Literal(last)) if last.value == 1 and last.fits("s"):
            yield rest
        case Operation("/", rest, Unknown(name)) if unit in name.split():
            yield rest  # Code converts to teaspoons, so the model need not divide by one.
    if containers := _CONTAINERS.search(question):  # Cups of tea were asked for, not litres.
        one = f"one {containers[1]} of {containers[2]}".lower()
        yield Operation("/", formula, Unknown(f"volume of {one}", "L"))
        yield Operation("/", formula, Unknown(f"mass of {one}", "kg"))
    if _WATERY.search(question) and formula_unit(formula) in ("kg", "m**3", "m**3/kg", "kg/m**3"):
        yield Operation("*", formula, _WATER)
        yield Operation("/", formula, _WATER)


def repairs(formula: Formula) -> Iterator[Formula]:
    """Bolder changes: the inverse, or one term moved across the fraction bar or left out."""
    yield inverse(formula)
    terms = product_terms(formula)
    for index in range(len(terms)):
        yield flipped(formula, [index])
        if len(terms) > 2:
            yield product_of([*terms[:index], *terms[index + 1 :]])


def flipped(formula: Formula, places: Collection[int]) -> Formula:
    """With the terms at these places moved across the fraction bar."""
    terms = enumerate(product_terms(formula))
    return product_of(
        [(_OPPOSITE[sign] if n in places else sign, term) for n, (sign, term) in terms]
    )


def inverse(formula: Formula) -> Formula:
    return product_of([(_OPPOSITE[sign], term) for sign, term in product_terms(formula)])


def _exchange_rate(formula: Formula, unit: str) -> Unknown | None:
    """Swedish haircuts are priced in kronor, even when dollars were asked for."""
    wanted = currency_of(unit)
    own = wanted and currency_of(formula_unit(formula))
    if wanted and own and own != wanted:
        return Unknown(f"value of one {own} in {wanted}", divide_units(wanted, own))
    return None


def _reread(unknown: Unknown) -> Unknown:
    """The other unit that a name allows: working days are days; salt in a litre is per litre."""
    unit = unknown.unit or ""
    if unit.startswith("1/") and (counted := _TIME_COUNTED.search(unknown.name)):
        return Unknown(unknown.name, divide_units(counted[1], unit[2:]))
    if "/" not in unit and (amount := _IN_ONE_UNIT.search(unknown.name)):
        return Unknown(unknown.name, divide_units(unit, amount[1]))
    return unknown
