"""Asking for an answer outright, and reading what a model wrote. Unreadable text is None."""

from collections import Counter
from collections.abc import Sequence

from fermi_mcts._language.mentions import parse_quantity
from fermi_mcts._language.questions import Wanted
from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.problem import Problem
from fermi_mcts._units import Quantity, dimension_of, divide_units, multiply_units

NUMBER_STOPS = ("\n", " (", ", ", ". ")
"""What follows these is commentary, and costs tokens."""

_DIRECT = Prompt(
    "Give your best estimate for each question: one number, with its unit.",
    (
        ("Q: How many people live in Portugal?\nA:", "10 million"),
        ("Q: How much does a plum weigh?\nA:", "50 g"),
        ("Q: How many bricks are in a two-storey house?\nA:", "12,000"),
        ("Q: How many litres of milk does a dairy cow give in a year?\nA:", "8,000 litres"),
        ("Q: How many atoms are in a steel nail?\nA:", "3e22"),
        ("Q: What do Americans spend on pet food each year?\nA:", "$55 billion"),
    ),
)


def direct_request(problem: Problem, samples: int) -> Request:
    prompt = _DIRECT.asking(f"Q: {problem.question}\nA:")
    return Request(prompt, samples, NUMBER_STOPS, 24, problem.settings.temperature)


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
