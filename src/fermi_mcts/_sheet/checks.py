"""What a sheet that computes may still have wrong. Counted things that do not cancel only warn."""

from typing import Literal

from fermi_mcts._sheet.allowance import is_allowance
from fermi_mcts._sheet.lines import SET_ASIDE
from fermi_mcts._sheet.rows import Computed, Row
from fermi_mcts._units import (
    ANY,
    WORKING,
    Powers,
    Unit,
    describe_unit,
    dimension_of,
    is_kind,
    literals,
    physical,
    settled,
)
from fermi_mcts._units.dimensions import COUNT, TIME
from fermi_mcts._units.things import OCCASION, must_cancel

Verdict = Literal["cancel", "physical", "doubtful"]
"""All units cancel; the physical ones do, and counts carry none; or a warning says what is off."""

_COUNTS = (COUNT, TIME**-1)


def warnings_of(computed: Computed) -> list[str]:
    rows = computed.rows.values()
    named = {name for row in rows if not row.parts for name in row.uses} | {computed.goal_name}
    gathered = {name for row in rows for name in row.parts}
    idle = [
        row.line.stem
        for row in rows
        if (row.parts or not row.uses) and row.line.name not in gathered
        if named.isdisjoint([row.line.name, *row.parts]) and row.line.note != SET_ASIDE
    ]
    unused = ", ".join(map(repr, idle[:5])) + (
        f" and {len(idle) - 5} more" if len(idle) > 5 else ""
    )
    return unit_warnings(computed) + ([f"The answer does not use {unused}."] if idle else [])


def unit_warnings(computed: Computed) -> list[str]:
    said = [
        warning if row is computed.goal else f"In {row.line.name!r}: {warning}"
        for row in computed.used
        for warning in row.warnings
    ]
    said += filter(None, [leftover(computed)])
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
    answer = computed.goal
    gives, wanted = (Unit(e.powers, _counted(e)) for e in (answer.term.unit, answer.unit))
    things = dict(_without_substances(gives, wanted))
    if computed.sheet.want is None and answer.line.unit is None:
        counts = [power for name, power in must_cancel(tuple(things.items())) if not is_kind(name)]
        is_odd = any(abs(power) != 1 for power in counts) or counts.count(1) > 1
        is_odd |= 1 in counts and gives.dimension not in _COUNTS and len(gives.powers) > 1
        is_odd |= any(is_kind(name) for name in things)
        return f"This gives {describe_unit(gives)}{_mixing(things)}." if is_odd else None
    spare = Unit((), tuple(things.items())) / Unit((), wanted.things)
    is_plain_count = (
        not wanted.things and wanted.dimension in _COUNTS and "percent" not in physical(wanted)
    )
    if not must_cancel(settled(spare.things)) or _is_unchecked(computed):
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


def _counted(unit: Unit) -> Powers:
    return tuple(each for each in unit.things if each[0] not in (WORKING, OCCASION))


def _is_unchecked(computed: Computed) -> bool:
    """Whether the things that are missing could be those that bare numbers count."""
    answer = computed.goal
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
    """The things given, less any substance: kg of CO2e answers a question in kg."""
    masses = [n for name, n in wanted.powers if dimension_of(f"1/{name}") == dimension_of("1/kg")]
    is_named = any(is_kind(name) for name, _ in wanted.things) and wanted != gives
    return [
        (name, power)
        for name, power in gives.things
        if not is_kind(name) or is_named or power not in masses
    ]


def _mixing(things: dict[str, float]) -> str:
    kind = next(filter(is_kind, things), None)
    return f": it mixes a mass of {kind} with another mass" if kind else ""


def _is_bare_count(row: Row) -> bool:
    is_count = row.term.dimension in _COUNTS and not row.term.unit.things
    is_time_share = row.term.dimension == _COUNTS[0] and row.unit.powers  # 60%, or 8 hour/day
    return is_count and not (is_time_share or is_allowance(row.line))
