"""Reading what a model wrote. Its text is data: whatever cannot be read is simply None."""

from collections import Counter
from collections.abc import Sequence

from fermi_mcts._language import Wanted, parse_quantity
from fermi_mcts._quantities import Quantity, dimension_of, divide_units, multiply_units


def read_quantity(text: str) -> Quantity | None:
    try:
        return parse_quantity(text)
    except ValueError:
        return None


def read_answer(text: str, wanted: Wanted) -> Quantity | None:
    """An answer to the question: a bare number is in the unit named, a rate covers its period."""
    answer = read_quantity(text.rpartition("=")[2])
    if answer is None:
        return None
    if wanted.named and wanted.unit and not answer.unit and "%" not in text:
        return Quantity(answer.value, wanted.unit)
    period = wanted.period
    if period is None or (wanted.unit and answer.fits(wanted.unit)):
        return answer
    rate = Quantity(answer.value / period.value, divide_units(answer.unit, period.unit))
    if wanted.unit and rate.fits(wanted.unit):
        return rate
    per = answer.unit.rpartition("/")[2]
    if "/" in answer.unit and period.fits(per):
        return Quantity(answer.value * period.to(per).value, multiply_units(answer.unit, per))
    return answer


def in_one_unit(quantities: Sequence[Quantity | None]) -> tuple[float | None, ...]:
    """SI magnitudes of the commonest dimension. Any other counts as unreadable."""
    dimensions = Counter(dimension_of(each.unit) for each in quantities if each)
    usual = max(dimensions, key=dimensions.__getitem__, default=None)
    return tuple(
        each.si if each and dimension_of(each.unit) == usual else None for each in quantities
    )
