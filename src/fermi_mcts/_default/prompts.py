"""The prompts that ask for a guess. All examples are our own."""

import re
from collections.abc import Sequence

from fermi_mcts._models import Prompt
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Unknown, currency_of, format_quantity

_GUESSES = Prompt(
    "Typical real-world values. Each is one best estimate: a number, with its unit.",
    (
        ("The population of Portugal is about", "10 million"),
        ("The mass of a plum is about", "50 g"),
        ("The share of adults who wear glasses is about", "60%"),
        ("The milk given by a dairy cow per day is about", "25 L"),
        ("The volume of Lake Geneva is about", "89 km^3"),
        ("The number of people per pharmacy in France is about", "3,200"),
        ("The mass of a pollen grain is about", "1e-8 g"),
        ("The price of a cinema ticket is about", "$11"),
    ),
)
_GUESSES_IN_A_UNIT = Prompt(
    "Typical real-world values. Each is one best estimate, in the unit that is named.",
    (
        ("The mass of a plum, in g, is about", "50 g"),
        ("The yarn in a sweater, in m, is about", "1,200 m"),
        ("The yield of potatoes, in tonne/hectare, is about", "40 tonne/hectare"),
        ("The work of painting a bedroom, in hour, is about", "9 hour"),
        ("The volume of Lake Geneva, in m^3, is about", "89 billion m^3"),
        ("The water use of a shower, in L/minute, is about", "9 L/minute"),
    ),
)
_PER_PERSON = (
    "The number of televisions per person in Sweden is about 0.9\n"
    "The number of vets per person in Sweden is about 0.0003\n"
)
"""Without these, the model gives a rare thing's rate per thousand, as it is usually quoted."""
_COUNTED = re.compile(r"(?!number)(?!\w+ (?:of|for) )(?:\w+ )?(?:\w+[^\Wsu]s|people)\b")


def subquestion(unknown: Unknown) -> str:
    return f"Estimate: {unknown.name}" + (f" ({_written(unknown.unit)})" if unknown.unit else "")


def guess_prompt(unknown: Unknown, related: Sequence[Figure]) -> Prompt:
    known = "".join(
        f"{_is_about(fact.name, fact.quantity.unit)} {format_quantity(fact.quantity)}\n"
        for fact in related
    )
    if not unknown.unit and ("person", -1) in unknown.things:
        known += _PER_PERSON
    name, currency = unknown.name, stated_currency(unknown)
    if currency and not name.endswith(f" in {currency}"):
        name += f" in {currency}"
    return _GUESSES.asking(known + _is_about(name, unknown.unit, _names_its_things(unknown)))


def guess_in_its_unit(unknown: Unknown) -> Prompt:
    return _GUESSES_IN_A_UNIT.asking(
        f"The {unknown.name}, in {_written(unknown.unit or '')}, is about"
    )


def stated_currency(unknown: Unknown) -> str | None:
    """The model prices everything in dollars, unless its prompt names a currency."""
    currency = currency_of(unknown.unit or "")
    return None if currency == "USD" and not unknown.name.endswith(" in USD") else currency


def _names_its_things(unknown: Unknown) -> bool:
    """As "left-handed students in Ohio" does, if it counts students."""
    head = re.split(r" (?:of|in|per|for|on|at|to) ", unknown.name.lower())[0]
    things = [thing.lower() for thing, power in unknown.things if power > 0]
    return any(re.search(rf"\b{re.escape(each[:-1])}\w{{1,3}}s\b", head) for each in things)


def _is_about(name: str, unit: str | None, is_counted: bool = False) -> str:
    """A sentence calls a figure to mind better than a list does."""
    counted = (unit or "1/").startswith("1/") and (is_counted or _COUNTED.match(name))
    return f"The {'number of ' if counted else ''}{name} is about"


def _written(unit: str) -> str:
    return unit.replace("**", "^")
