"""What to type, where the units of a sheet with indexes do not fit."""

from collections.abc import Sequence

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.lines import Line
from fermi_mcts._units import (
    Literal,
    Term,
    Unit,
    currency_of,
    describe_unit,
    format_formula,
    physical,
    sum_terms,
)
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.rates import Timeline, seconds_in
from fermi_mcts._units.terms import TwoReadings, as_operand
from fermi_mcts._units.units import times_in


def time_remedy(line: Line, term: Term, wanted: Unit) -> str | None:
    """What to type where a total is an amount and a rate is wanted, or the reverse."""
    missing = wanted.dimension / term.dimension
    rate = term.unit if missing == TIME else wanted
    periods = [Unit.of(name) for name, power in times_in(rate).items() if power == -1]
    if missing not in (TIME, TIME**-1) or not periods:
        return None
    period = max(periods, key=seconds_in)
    one = format_formula(Literal.of(1.0, period))
    text = f"({line.text})" if len(sum_terms(term.formula)) > 1 else line.text
    if missing == TIME:
        return (
            "Only a sum over an index named as a time, such as `year`, is an amount by itself. "
            f"Write `{line.name} = {text} * {one}`, with the time that each member lasts in "
            f"place of {one}."
        )
    if term.span and term.span.quantity.si > 1.01 * seconds_in(period):
        span = format_formula(term.span)
        return (
            f"A sum over time is an amount: ask for {describe_unit(wanted * period)}. "
            f"For the average rate, write `{line.name} = {text} / {span}`."
        )
    return f"If it is the total for {one}, write `{line.name} = {text} / {one}`."


def two_totals(level: Term, timeline: Timeline) -> TwoReadings:
    """The error for a power or a speed that is summed over time, with nothing to settle it."""
    period = timeline.shortest(level.cells.over if level.cells else ())
    period = period or timeline.shortest(timeline.periods) or Unit()
    return TwoReadings(
        f"A sum of {describe_unit(level.unit)} over time has two readings. If it goes on "
        f"all through each {describe_unit(period)}, sum "
        f"`{as_operand(level)} * {format_formula(Literal.of(1.0, period))}`. To add the figures as "
        "they are, give the answer's unit with `want:`."
    )


def refuse_currencies(lines: Sequence[Line], units: Sequence[Unit], wanted: Unit) -> None:
    """Raises `InputError` if the members of one line are in different currencies."""
    codes = [(line, currency_of(physical(e))) for line, e in zip(lines, units, strict=True)]
    found = list(dict.fromkeys(code for _, code in codes if code))
    if len(found) < 2:
        return
    to = currency_of(physical(wanted)) or found[0]
    line, code = next((line, code) for line, code in codes if code and code != to)
    rate, text = f"{to} per {code}", line.text
    text = f"({text})" if not line.is_unknown and len(sum_terms(line.formula)) > 1 else text
    raise InputError(
        f"Its members are in {found[0]} and {found[1]}, but must share a currency. Convert each in "
        f"its own line, as in `{line.name} = {text} * [{rate}]`, and give each exchange rate a "
        f"plain line, as in `{rate} = ? {to}/{code}`."
    )
