"""Reading what a person enters for a factor."""

import re
from collections.abc import Iterable, Mapping

from fermi_mcts._errors import InputError
from fermi_mcts._language import parse_range
from fermi_mcts._methods.checks import user_factor
from fermi_mcts._quantities import (
    Formula,
    Quantity,
    Unknown,
    describe_dimension,
    divide_units,
    parse_formula,
    substitute,
    unknowns,
)
from fermi_mcts._record import Factor
from fermi_mcts._worksheet.distributions import is_named_share
from fermi_mcts._worksheet.names import find_name, folded
from fermi_mcts._worksheet.sheet import Sheet

Values = Mapping[str, str | float]

_PERIODS = {
    "second": r"\bper second\b|毎秒",
    "minute": r"\bper minute\b|毎分",
    "hour": r"\bper hour\b|\bhourly\b|毎時|1時間[あ当]",
    "day": r"\bper day\b|\bdaily\b|毎日|[1一]日",
    "week": r"\bper week\b|\bweekly\b|毎週|週間",
    "month": r"\bper month\b|\bmonthly\b|毎月|月間",
    "year": r"\bper year\b|\b(?:yearly|annual)\b|毎年|年間",
}


def read_formula(text: str, known: Iterable[Factor] = ()) -> Formula:
    """A typed formula, in which names that differ only in case are one name."""
    formula = parse_formula(text)
    spellings = {folded(factor.name): factor.name for factor in known}
    return substitute(
        formula,
        {
            each: Unknown(spellings.setdefault(folded(each.name), each.name), each.unit)
            for each in unknowns(formula)
        },
    )


def filled_in(formula: Formula, values: Values, known: Iterable[Factor] = ()) -> Sheet:
    """The sheet with the entered values, and the known factors for the rest."""
    declared = {unknown.name: unknown.unit for unknown in unknowns(formula)}
    factors = {
        factor.name: factor
        for factor in known
        if factor.name in declared
        if (unit := declared[factor.name]) is None or Quantity(1, factor.unit).fits(unit)
    }
    for typed, value in values.items():
        name = find_name(typed, declared)
        unit = declared[name]
        if unit is None and name in factors:
            unit = factors[name].unit
        factors[name] = read_entry(name, value, unit)
    return Sheet.of(formula, factors.values())


def read_entry(name: str, value: str | float, unit: str | None) -> Factor:
    """A figure or a range, which must have the dimension of `unit` if that is settled."""
    text = str(value)
    factor = user_factor(name, text)
    entered = factor.unit if unit is None else _unit_meant(factor, text, unit)
    factor = factor.model_copy(update={"name": name, "unit": entered})
    if is_named_share(factor) and (factor.low < 0 or Quantity(factor.high, entered).si > 1):
        raise InputError(f"{name!r} is a share, so it lies between 0 and 100%: not {text!r}.")
    return factor


def as_rate(factor: Factor, unit: str) -> str | None:
    """The factor's unit over the period in its name, if that has the dimension of `unit`."""
    rates = [
        divide_units(factor.unit, period)
        for period, pattern in _PERIODS.items()
        if re.search(pattern, folded(factor.name))
    ]
    return next((rate for rate in rates if Quantity(1, rate).fits(unit)), None)


def _unit_meant(factor: Factor, text: str, unit: str) -> str:
    if not factor.unit and _is_bare(text):
        return unit
    if Quantity(1, factor.unit).fits(unit):
        return factor.unit
    if rate := as_rate(factor, unit):
        return rate
    example = f" (such as {unit})" if unit else ""
    raise InputError(
        f"{factor.name!r} is {describe_dimension(unit)}{example}, "
        f"but {text!r} is {describe_dimension(factor.unit)}."
    )


def _is_bare(text: str) -> bool:
    """Whether a unit could follow. "5" is bare, and "5%" and the misspelt "5 kgg" are not."""
    try:
        return "%" not in folded(text) and parse_range(f"{text.strip()} kg")[1].unit == "kg"
    except InputError:
        return False
