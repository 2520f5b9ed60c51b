"""Choose the unit that a person would use: 2.1 years, not 66 million seconds."""

from functools import cache
from itertools import product

from fermi_mcts._units.dimensions import COUNT, TIME, Dimension, combine, write_powers
from fermi_mcts._units.registry import Unit, split_multiple
from fermi_mcts._units.units import (
    Quantity,
    dimension_of,
    divide_units,
    measure,
    times_in,
    unit_powers,
)
from fermi_mcts._units.vocabulary import OWN_SIZES

# Units in rising order, each with the least amount of it that is worth saying.
_Ladder = tuple[tuple[str, float], ...]


def _ladder(*rungs: str | tuple[str, float]) -> _Ladder:
    return tuple((rung, 1) if isinstance(rung, str) else rung for rung in rungs)


_LADDERS = (
    _ladder("ns", "us", "ms", "s", ("minute", 2), ("hour", 1.5), ("day", 2), "year"),
    _ladder("nm", "um", "mm", "cm", "m", "km", ("light_year", 0.1)),
    _ladder("mm**2", "cm**2", ("m**2", 0.1), "hectare", "km**2"),
    _ladder("mL", "L", ("m**3", 1e6), "km**3"),
    _ladder("ug", "mg", "g", "kg", "tonne", ("kg", 1e18)),
    _ladder("J", "kJ", ("kWh", 0.1), "MWh", "GWh", "TWh", ("J", 1e22)),
    _ladder("mW", "W", "kW", "MW", "GW", "TW", ("W", 1e15)),
    _ladder("byte", "kB", "MB", "GB", "TB", "PB", "EB"),
    _ladder("bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"),
    _ladder("mm/year", "cm/day", "m/hour", ("km/hour", 0.1), ("km/s", 3)),
    _ladder("N", "kN", "MN"),
    _ladder("Pa", "kPa", "MPa", "GPa"),
    _ladder("V"),
    _ladder("coulomb"),
    _ladder("kg/m**3"),
    _ladder("m/s**2"),
    _ladder("MJ/kg"),
    _ladder("J/kg/K"),
    _ladder("W/m**2"),
)
_PER = ("kg", "L", "km", "m**2", "kWh", "GB")
_SMALLEST_WORTH_A_PREFIX = 1e-3


@cache
def _ladders() -> dict[Dimension, _Ladder]:
    return {dimension_of(ladder[0][0]): ladder for ladder in _LADDERS}


def natural_unit(quantity: Quantity) -> Quantity:
    """The same quantity, in a unit that suits its dimension and its size."""
    dimension, size = dimension_of(quantity.unit), abs(quantity.si)
    # These already say it best: "percent", "hour/day", "degC" and "kHz".
    if dimension == COUNT or measure(quantity.unit).offset or quantity.unit.endswith("Hz"):
        return quantity
    if unit := _amount_unit(dimension, size):
        return quantity.to(unit)
    if dimension == TIME**-1:
        per_day = size * measure("day").scale
        return quantity.to("1/s" if size >= 1e3 else "1/day" if per_day >= 1 else "1/year")
    period = "year" if _is_money(dimension * TIME) else "day"
    for per in (period, *_PER):
        if unit := _amount_unit(dimension * dimension_of(per), size * measure(per).scale):
            return quantity.to(divide_units(unit, per))
    if dimension == dimension_of("1/m**2"):
        return quantity.to("1/km**2" if size < 0.1 else "1/m**2")
    return quantity


def typed_unit(si: float, unit: Unit) -> Unit:
    """A product's unit, tidied into the units that went in: $/hour times hour/week is $/week."""
    if unit.dimension == COUNT:
        is_share = {symbol for symbol, _ in unit.powers} == {"percent"} and not unit.things
        return Unit((("percent", 1.0),) if is_share and unit.powers[0][1] > 0 else (), unit.things)
    kinds: dict[Dimension, list[tuple[str, float]]] = {}
    for symbol, power in unit.powers:
        base = split_multiple(symbol)[1]
        base = OWN_SIZES[base][1] if base in ("cent", "euro_cent", "pence") else base
        if base and (dimension_of(base) != COUNT or base.endswith("FLOP")):
            kinds.setdefault(dimension_of(base), []).append((base, power))
    merged = combine(_merged(powers) for powers in kinds.values())
    if Unit(merged).dimension == dimension_of("W") and len(merged) == 1 and TIME in kinds:
        # A power for some hours a day is an energy a day, and not a smaller power.
        below = [symbol for symbol, power in kinds[TIME] if power == -1]
        if len(below) == 1 and len(kinds[TIME]) == 2:
            energy = _amount_unit(dimension_of("J"), abs(si) * measure(below[0]).scale)
            return Unit(unit_powers(f"{energy}/{below[0]}"), unit.things)
    period = tuple(each for each in merged if each[1] == -1 and Unit((each,)).dimension == TIME**-1)
    amount = Unit(merged) / Unit(period)
    # Seconds that come out of a division, as in GB over Mbit/s, are nobody's choice.
    if len(amount.powers) > 1 or (amount.dimension == TIME and len(unit.powers) > 1):
        size = abs(si) / measure(write_powers(period)).scale
        is_calendar = len(amount.powers) == 1 and amount.powers[0][0] != "s"
        if not is_calendar and (simpler := _amount_unit(amount.dimension, size)):
            merged = combine(unit_powers(simpler) + period)
    if len(merged) > 2 and Unit(merged).dimension == TIME**-1:
        merged = period or (("s", -1.0),)
    return Unit(merged, unit.things)


def cancelled_unit(si: float, unit: Unit) -> Unit:
    """As `typed_unit`, in which a kW also cancels a kWh: `kW * h/day * USD/kWh` is USD/day."""
    tidy = typed_unit(si, unit)
    for (above, up), (below, down) in product(tidy.powers, repeat=2):
        pair = Unit.of(above) / Unit.of(below)
        if up > 0 > down and pair.dimension in (TIME, TIME**-1) and not times_in(pair):
            kinds = (Unit.of(above).dimension, Unit.of(below).dimension)
            kept = tuple(each for each in tidy.powers if Unit.of(each[0]).dimension not in kinds)
            # The typed times come back, since the longest of them names the rate.
            times = Unit(tuple(times_in(unit).items())) / Unit(tuple(times_in(tidy).items()))
            hour = Unit.of("hour") ** (1 if pair.dimension == TIME else -1)
            rest = Unit(kept, unit.things) * times * hour
            return typed_unit(si, rest) if rest.dimension == unit.dimension else tidy
    return tidy


def _merged(powers: list[tuple[str, float]]) -> tuple[str, float]:
    """Units of one dimension, as the largest of those on the side of the bar that is left over."""
    total = sum(power for _, power in powers)
    side = [symbol for symbol, power in powers if power * total >= 0] or [powers[0][0]]
    return max(side, key=lambda symbol: measure(symbol).scale), total


def portable_unit(unit: Unit) -> str:
    """As stored files state an input's unit: shares as fractions, and no cents or multiples."""
    powers = []
    for symbol, power in unit.powers:
        base = split_multiple(symbol)[1]
        base = "K" if base.startswith("delta_") else OWN_SIZES.get(base, (1, base))[1]
        powers += [(base, power)] if base else []
    return write_powers(combine(powers))


def _is_money(dimension: Dimension) -> bool:
    return len(dimension.unit) == 3 and dimension.unit.isupper()


def _amount_unit(dimension: Dimension, size: float) -> str | None:
    if _is_money(dimension) or dimension.unit in ("K", "mol", "A"):
        return dimension.unit
    if not (ladder := _ladders().get(dimension)):
        return None
    reached = [unit for unit, least in ladder if size >= least * measure(unit).scale * (1 - 1e-9)]
    if reached:
        return reached[-1]
    smallest = ladder[0][0]
    if size >= _SMALLEST_WORTH_A_PREFIX * measure(smallest).scale:
        return smallest
    # Far off the ladder, as for an electron's mass, a prefix only hides the figure.
    return next((unit for unit, _ in ladder if measure(unit).scale == 1), smallest)
