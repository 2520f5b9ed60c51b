"""Which units of time in an amount are worked, and so are fewer than the clock counts."""

import re

from fermi_mcts._sheet.lines import ANSWER
from fermi_mcts._sheet.names import spaced
from fermi_mcts._units import WORKING, Literal, currency_of
from fermi_mcts._units.rates import seconds_of
from fermi_mcts._units.units import times_in

PART_TIME: dict[tuple[str, ...], tuple[float, float, float]] = {
    ("hour", "day"): (3, 6, 8),
    ("hour", "week"): (3, 15, 40),
    ("hour", "month"): (5, 80, 160),
    ("hour", "year"): (5, 200, 2000),
    ("day", "week"): (3, 5, 5),
    ("day", "month"): (8, 15, 21),
    ("day", "year"): (15, 100, 250),
    ("week", "month"): (3, 4, 4),
    ("week", "year"): (8, 30, 48),
    ("month", "year"): (5, 11, 11),
}
"""How many of the one are worked in the other: the fewest that a number typed after a rate may
mean, the fewest that any other may, and the usual."""
USUAL_PAY = {"hour": (5, 1000), "year": (15_000, 400_000)}
"""Dollars by the hour or by the year may be somebody's pay if they are of these sizes."""
DAY_RATES = (200, 3000)
"""So may dollars by the day, unless their line's name says what else they are."""
DOLLARS_WORTH = {"JPY": 150, "KRW": 1400, "INR": 20, "CNY": 4, "SEK": 10, "NOK": 10, "DKK": 7}
"""What a dollar of pay is in the currencies where that is far from one."""

_PAY = re.compile(r"\b(?:wages?|salary|salaries|pay|day rate)\b|時給|日給|月給|年収")
_NONSTOP = re.compile(
    r"\b(?:always on|non ?stop|24 ?(?:/ ?7|hour)|a?round the clock"
    r"|(?:server|instance|node|cluster|gpu|vm|cloud)s?)\b"
)


def worked_units(literal: Literal) -> list[str]:
    """The unit of time that is worked: the day of "220 working days a year"."""
    times, power = times_in(literal.unit), dict(literal.things).get(WORKING)
    if literal.things in ((("person", 1),), (("man", 1),)) and len(literal.unit.powers) == 1:
        power = None if "year" in times else 1  # Person-years are lived, too.
    return sorted((name for name in times if times[name] == power), key=seconds_of)[:1]


def paid_units(literal: Literal, name: str) -> list[str]:
    """The units of time in which this is earned, if it may be somebody's pay."""
    unit, currency = literal.unit, currency_of(literal.quantity.unit)
    if (
        not currency
        or len(unit.powers) != 2
        or says_nonstop(f"{name} {' '.join(dict(unit.things))}")
    ):
        return []
    dollars = literal.quantity.value / DOLLARS_WORTH.get(currency, 1)
    for period in times_in(unit):
        is_day_rate = period == "day" and name in (ANSWER, "rate", "daily rate")
        least, most = DAY_RATES if is_day_rate else USUAL_PAY.get(period, (0, -1))
        if names_pay(name) or ((currency, 1) in unit.powers and least <= dollars <= most):
            return [period] if period in ("hour", "day") else ["hour", "minute"]
    return []


def names_pay(name: str) -> bool:
    return _PAY.search(spaced(name)) is not None


def says_nonstop(text: str) -> bool:
    """Whether it speaks of running round the clock, or of a computer, which does."""
    return _NONSTOP.search(spaced(text)) is not None
