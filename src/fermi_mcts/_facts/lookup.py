"""Find the fact that an unknown names. A miss costs a guess; a false match, a wrong answer."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from fermi_mcts._facts.almanac import Entry, load_almanac
from fermi_mcts._facts.chemistry import chemical_facts
from fermi_mcts._facts.constants import find_constant
from fermi_mcts._language.name_words import LONG_PERIODS, SHORT_PERIODS
from fermi_mcts._language.names import Wording, read_wording
from fermi_mcts._sheet.figures import Figure
from fermi_mcts._units import Quantity, dimension_of, multiply_units

_DIAMETERS = {"radius": 0.5, "diameter": 1.0, "circumference": math.pi}
# A vague word, and the measures that it may stand for. The unit picks among them.
_VAGUE = {
    "amount": ("mass", "volume", "energy"),
    "capacity": ("volume", "energy", "storage"),
    "size": ("diameter", "area", "volume"),
}
# Measures that an entry may leave to its unit: "caffeine in a cup of coffee: 95 mg".
_IMPLIED = {"mass": "kg", "volume": "m^3", "amount": None}
# A word that adds nothing beside another: "land area of Kenya". The almanac's prices are US ones.
_REDUNDANT = {"land": "area", "floor": "area", "food": "energy", "us": "price"}
# These go on around the clock, so that a minute's worth converts to a year's.
_CEASELESS = frozenset({"heart", "heartbeat", "breath", "breathed", "blood", "world", "youtube"})
# These stop for nights, weekends and holidays, so that no period converts to another.
_SCHEDULED = frozenset({"work", "wage", "school"})
# Quoted per year without saying so.
_YEARLY = frozenset({"gdp", "salary", "income", "budget"})


def find_fact(name: str, unit: str | None) -> Figure | None:
    """The fact that is the same quantity as `name` and fits `unit` (None: any), if there is one."""
    for fact in _candidates(name, unit):
        if unit is None or fact.quantity.fits(unit):
            return fact
    return None


def _candidates(name: str, unit: str | None) -> Iterator[Figure]:
    wording = read_wording(name)
    if constant := find_constant(wording):
        yield constant
    for words in _rephrasings(wording, unit):
        yield from _almanac_facts(replace(wording, words=words), unit)
        yield from _circle_facts(replace(wording, words=words))
    yield from chemical_facts(name, wording)


def _rephrasings(wording: Wording, unit: str | None) -> Iterator[frozenset[str]]:
    words = wording.words
    yield words
    if "adult" in words and wording.scope == "each" and not wording.per:
        yield words - {"adult"} | {"person"}
        yield words - {"adult"}  # An animal is an adult unless said otherwise.
    for word, beside in _REDUNDANT.items():
        if {word, beside} <= words and "use" not in words:
            yield words - {word}
    if unit is None:
        return
    for vague in words & _VAGUE.keys():
        yield from (words - {vague} | {measure} for measure in _VAGUE[vague])
    for measure in words & _IMPLIED.keys():
        # The check keeps "mass of cars in the world" from matching their number.
        if _is_measured_in(_IMPLIED[measure], wording, unit):
            yield words - {measure}


def _is_measured_in(measure: str | None, wording: Wording, unit: str) -> bool:
    if measure is None:
        return True
    expected = (measure, f"{measure}/({wording.basis or 'day'})")
    return any(dimension_of(unit) == dimension_of(candidate) for candidate in expected)


def _almanac_facts(wording: Wording, unit: str | None) -> Iterator[Figure]:
    for name, known, entry in _index().get(wording.words, ()):
        if wording.contradicts(known) or not _basis_converts(wording, entry):
            continue
        fact = replace(entry.fact, name=name)
        # "hours of sleep per day" as a plain count means 7.5, which 7.5 hour/day is not.
        if unit is None or "/" in unit or not entry.period or not fact.quantity.fits(""):
            yield fact
        basis = wording.basis or (entry.period if wording.words & _YEARLY else None)
        if basis and unit is not None and "/" not in unit and "/" in entry.value:
            # In `[price of rice per kg: USD]`, the name holds what the unit leaves out.
            amount = Quantity(fact.quantity.value, multiply_units(fact.quantity.unit, basis))
            if amount.fits(unit):
                yield replace(fact, name=f"{name}, for 1 {basis}", quantity=amount.to(unit))


def _basis_converts(wording: Wording, entry: Entry) -> bool:
    if wording.basis is None or wording.basis == entry.period:
        return True
    if entry.period is None:
        return "/" in entry.value
    if wording.words & _SCHEDULED:
        return False
    # Words spoken per minute say nothing of words spoken per day.
    periods = {wording.basis, entry.period}
    return periods <= SHORT_PERIODS or periods <= LONG_PERIODS or bool(wording.words & _CEASELESS)


def _circle_facts(wording: Wording) -> Iterator[Figure]:
    for wanted in wording.words & _DIAMETERS.keys():
        for known in _DIAMETERS:
            words = wording.words - {wanted} | {known}
            for fact in _almanac_facts(replace(wording, words=words), None):
                value = fact.quantity.value * _DIAMETERS[wanted] / _DIAMETERS[known]
                quantity = Quantity(value, fact.quantity.unit)
                yield replace(fact, name=f"{wanted}, from the {fact.name}", quantity=quantity)


@cache
def _index() -> dict[frozenset[str], list[tuple[str, Wording, Entry]]]:
    index: dict[frozenset[str], list[tuple[str, Wording, Entry]]] = {}
    for entry in load_almanac():
        for name, wording in zip(entry.names, entry.wordings, strict=True):
            index.setdefault(wording.words, []).append((name, wording, entry))
    return index
