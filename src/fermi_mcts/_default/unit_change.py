"""A follow-up that only names a unit, such as "per month" or "in GB", needs no model."""

import re

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Sheet, compute
from fermi_mcts._units import Unit, dimension_of, read_unit, write_unit

_AROUND = re.compile(
    r"^(?:(?:and|now|what about|how about|in) )*|(?: instead| please)?[?.]*$", re.I
)
_PER_TIME = dimension_of("1/s")


def restated_want(earlier: Sheet, request: str) -> str | None:
    """The new unit. The part that is not named, the amount or its period, stays as it was."""
    try:
        named = read_unit(_AROUND.sub("", request))
    except InputError:
        return None
    if not named.powers or named.things:
        return None
    old = compute(earlier).answer.unit
    (amount, period), (old_amount, old_period) = _parted(named), _parted(old)
    if (amount or old_amount).dimension != old_amount.dimension:
        return write_unit(named) if named.dimension == old.dimension else None
    return write_unit((amount or old_amount) * (period or old_period) * Unit((), old.things))


def _parted(unit: Unit) -> tuple[Unit, Unit]:
    period = Unit(tuple(each for each in unit.powers if Unit((each,)).dimension == _PER_TIME))
    return Unit(unit.powers) / period, period
