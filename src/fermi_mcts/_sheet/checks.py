"""What a sheet that computes may still have wrong. A physical misfit is an error; these warn."""

import math
from typing import Literal

from fermi_mcts._sheet.computation import Computed, Row
from fermi_mcts._units import (
    ANY,
    WORKING,
    Quantity,
    Unit,
    describe_unit,
    dimension_of,
    is_kind,
    literals,
    physical,
    product_terms,
    settled,
)
from fermi_mcts._units import Literal as Written

Verdict = Literal["cancel", "physical", "doubtful"]
"""All units cancel; the physical ones do, and counts carry none; or a warning says what is off."""

_CALENDAR = (24, 52, 365, 1440, 3600, 8760, 86_400)
_TIMES = ("s", "minute", "hour", "day", "week", "month", "year")
_NEAR = 0.02
_COUNTS = (dimension_of(""), dimension_of("1/s"))


def warnings_of(computed: Computed) -> list[str]:
    needed = {name for row in computed.rows.values() for name in row.uses} | {computed.answer_name}
    idle = [name for name, row in computed.rows.items() if not row.uses and name not in needed]
    unused = ", ".join(map(repr, idle[:5])) + (
        f" and {len(idle) - 5} more" if len(idle) > 5 else ""
    )
    return unit_warnings(computed) + ([f"The answer does not use {unused}."] if idle else [])


def unit_warnings(computed: Computed) -> list[str]:
    said = [
        warning if row is computed.answer else f"In {row.line.name!r}: {warning}"
        for row in computed.used
        for warning in row.warnings
    ]
    said += filter(None, (leftover(computed), _counted_twice(computed)))
    return list(dict.fromkeys(said))


def verdict(computed: Computed) -> Verdict:
    if unit_warnings(computed):
        return "doubtful"
    is_open = _is_unchecked(computed) or any(
        _is_bare_count(row) and row.line.source != "user" for row in computed.inputs
    )
    return "physical" if is_open else "cancel"


def leftover(computed: Computed) -> str | None:
    """The counted things that do not cancel, in words."""
    answer = computed.answer
    gives, wanted = answer.term.unit, answer.unit
    things = dict(_without_substances(gives, wanted))
    if computed.sheet.want is None and answer.line.unit is None:
        counts = [power for name, power in things.items() if not is_kind(name)]
        is_odd = any(abs(power) != 1 for power in counts) or counts.count(1) > 1
        is_odd |= 1 in counts and gives.dimension not in _COUNTS and len(gives.powers) > 1
        is_odd |= any(is_kind(name) for name in things) and not _is_working_time(gives)
        return f"This gives {describe_unit(gives)}{_mixing(things)}." if is_odd else None
    spare = Unit((), tuple(things.items())) / Unit((), wanted.things)
    is_plain_count = (
        not wanted.things and wanted.dimension in _COUNTS and "percent" not in physical(wanted)
    )
    if not settled(spare.things) or _is_unchecked(computed):
        return None
    if is_plain_count and list(things.values()) == [1] and not is_kind(next(iter(things))):
        return None
    if dict(spare.things).keys() == {ANY} and not things:
        return None
    shown = Unit(wanted.powers, gives.things)
    return (
        f"This gives {describe_unit(shown)}, and you asked for {describe_unit(wanted)}"
        f"{_mixing(dict(spare.things))}."
    )


def _is_unchecked(computed: Computed) -> bool:
    """Whether the things that are missing could be those that bare numbers count."""
    answer = computed.answer
    written = [each for row in computed.used for each in literals(row.term.formula)]
    if not any(each.things for each in written):
        return any(not is_kind(name) for name, _ in answer.unit.things)
    spare = settled((answer.term.unit / answer.unit).things)
    missing = -sum(power for name, power in spare if power < 0 and not is_kind(name))
    extra = [power for _, power in spare if power > 0]
    is_count = not answer.unit.things and answer.unit.dimension in _COUNTS
    fits = not extra or (is_count and extra == [1])
    return fits and 0 < missing <= sum(map(_is_bare_count, computed.inputs))


def _without_substances(gives: Unit, wanted: Unit) -> list[tuple[str, float]]:
    """Kilograms of CO2e answer a question in kilograms."""
    masses = [n for name, n in wanted.powers if dimension_of(f"1/{name}") == dimension_of("1/kg")]
    is_named = any(is_kind(name) for name, _ in wanted.things) and wanted != gives
    return [
        (name, power)
        for name, power in gives.things
        if not is_kind(name) or name == WORKING or is_named or power not in masses
    ]


def _is_working_time(unit: Unit) -> bool:
    """Whether working time is all that it has of time, as in "USD per working day"."""
    return (
        dict(unit.things).get(WORKING) == dict(unit.dimension.powers).get("s", 0)
        and len(
            [name for name, _ in unit.powers if dimension_of(f"1/{name}") == dimension_of("1/s")]
        )
        == 1
    )


def _mixing(things: dict[str, float]) -> str:
    if WORKING in things:
        return ": it mixes working time with calendar time"
    kind = next(filter(is_kind, things), None)
    return f": it mixes a mass of {kind} with another mass" if kind else ""


def _is_bare_count(row: Row) -> bool:
    is_count = row.term.dimension in _COUNTS and not row.term.unit.things
    is_time_share = row.term.dimension == _COUNTS[0] and row.unit.powers  # 60%, or 8 hour/day
    return is_count and not is_time_share


def _counted_twice(computed: Computed) -> str | None:
    """Units convert by themselves, so a `* 365` beside a conversion to years counts twice."""
    answer = computed.answer
    ratios: list[float] = []
    if answer.term.readings is None and answer.term.unit.powers != answer.unit.powers:
        ratio = Quantity(1, physical(answer.term.unit)).si / Quantity(1, physical(answer.unit)).si
        ratios += [each for each in (ratio, 1 / ratio) if each > 6]
    periods = [r for r in computed.inputs if r.line.supplied and r.quantity.fits("s")]
    ratios += _CALENDAR if periods else ()
    ratios += _steps_of_time(computed)
    for number in _bare_factors(computed, days_too=bool(periods)):
        if any(math.isclose(number, ratio, rel_tol=_NEAR) for ratio in ratios) or any(
            _is_part_of(period, number, computed) for period in periods
        ):
            return (
                f"Units convert by themselves, so the {number:g} may count twice. "
                "Give it a unit, or leave it out."
            )
    return None


def _steps_of_time(computed: Computed) -> list[float]:
    """What a person would multiply by, on the way from a rate's unit of time to a longer span's."""
    units = [row.unit.powers for row in computed.inputs]
    rates = [name for name in _TIMES if any((name, -1) in each for each in units)]
    longest = max((at for at, name in enumerate(_TIMES) if ((name, 1),) in units), default=0)
    ratios = (
        Quantity(1, span).si / Quantity(1, per).si
        for per in rates
        for span in _TIMES[: longest + 1]
    )
    return [each for each in ratios if each > 6]


def _bare_factors(computed: Computed, *, days_too: bool) -> list[float]:
    numbers = [
        term.quantity.value
        for row in computed.used
        if row.uses or row is computed.answer
        for _, term in product_terms(row.term.formula)
        if isinstance(term, Written) and not term.unit
    ]
    spans = ("hours", "days", "weeks", "months")
    return numbers + [
        row.value
        for row in computed.inputs
        if days_too and not row.unit and any(span in row.line.name.lower() for span in spans)
    ]


def _is_part_of(period: Row, number: float, computed: Computed) -> bool:
    """Whether it looks like the days that count in the period, as 220 does in a year."""
    rates = [name for row in computed.inputs for name, power in row.unit.powers if power == -1]
    spans = [span for name in rates if (span := Quantity(1, f"1/{name}")).fits("1/s")]
    return any(number > 4 and 0.5 <= number / (period.term.si * span.si) <= 1.02 for span in spans)
