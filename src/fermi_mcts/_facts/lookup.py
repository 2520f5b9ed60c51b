"""Find the fact that an unknown names. A miss costs a guess; a false match, a wrong answer."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from fermi_mcts._facts.chemistry import chemical_facts
from fermi_mcts._facts.entries import Entry, constants, load_almanac
from fermi_mcts._facts.exchange import find_rate
from fermi_mcts._facts.references import is_placed, references_about
from fermi_mcts._language.name_words import LONG_PERIODS, SHORT_PERIODS
from fermi_mcts._language.names import Wording, read_wording
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Quantity, dimension_of, multiply_units

Index = dict[frozenset[str], list[tuple[Wording, Entry]]]

REGION_OVER_CITY = 3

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


def find_fact(name: str, unit: str | None, question: str = "") -> Figure | None:
    """The fact that is the same quantity as `name` and fits `unit` (None: any), if there is one.

    The question says which of several namesakes is meant, and the time of a rate of exchange.
    """
    wording = read_wording(name)
    published = _first(_facts(wording, unit, _by_words(references_about(name, question))), unit)
    listed = _first(_facts(wording, unit, _index()), unit)
    if published and listed and _is_a_region(listed, published, f"{name} {question}"):
        return listed
    return (
        find_rate(name, unit, question)
        or published
        or listed
        or _first(chemical_facts(name, wording), unit)
    )


def _first(facts: Iterable[Figure], unit: str | None) -> Figure | None:
    return next((fact for fact in facts if unit is None or fact.quantity.fits(unit)), None)


def _is_a_region(listed: Figure, city: Figure, text: str) -> bool:
    """Kent is a county before it is a city near Seattle, unless the text places it there."""
    is_city = city.citation is not None and city.citation.document.startswith("GeoNames")
    is_larger = listed.quantity.si > REGION_OVER_CITY * city.quantity.si
    return is_city and is_larger and not is_placed(city.name.partition(" of ")[2], text)


def _facts(wording: Wording, unit: str | None, index: Index) -> Iterator[Figure]:
    for words in _rephrasings(wording, unit):
        yield from _listed_facts(replace(wording, words=words), unit, index)
        yield from _circle_facts(replace(wording, words=words), index)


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


def _listed_facts(wording: Wording, unit: str | None, index: Index) -> Iterator[Figure]:
    for known, entry in index.get(wording.words, ()):
        if wording.contradicts(known) or not _basis_converts(wording, entry):
            continue
        fact = entry.figure()
        # "hours of sleep per day" as a plain count means 7.5, which 7.5 hour/day is not.
        if unit is None or "/" in unit or not entry.period or not fact.quantity.fits(""):
            yield fact
        basis = wording.basis or (entry.period if wording.words & _YEARLY else None)
        if basis and unit is not None and "/" not in unit and "/" in entry.unit:
            # In `[price of rice per kg: USD]`, the name holds what the unit leaves out.
            amount = Quantity(fact.quantity.value, multiply_units(fact.quantity.unit, basis))
            if amount.fits(unit):
                yield replace(fact, name=f"{fact.name}, for 1 {basis}", quantity=amount.to(unit))


def _basis_converts(wording: Wording, entry: Entry) -> bool:
    if wording.basis is None or wording.basis == entry.period:
        return True
    if entry.period is None:
        return "/" in entry.unit
    if wording.words & _SCHEDULED:
        return False
    # Words spoken per minute say nothing of words spoken per day.
    periods = {wording.basis, entry.period}
    return periods <= SHORT_PERIODS or periods <= LONG_PERIODS or bool(wording.words & _CEASELESS)


def _circle_facts(wording: Wording, index: Index) -> Iterator[Figure]:
    for wanted in wording.words & _DIAMETERS.keys():
        for known in _DIAMETERS:
            words = wording.words - {wanted} | {known}
            for fact in _listed_facts(replace(wording, words=words), None, index):
                value = fact.quantity.value * _DIAMETERS[wanted] / _DIAMETERS[known]
                quantity = Quantity(value, fact.quantity.unit)
                yield replace(fact, name=f"{wanted}, from the {fact.name}", quantity=quantity)


def _by_words(entries: Iterable[Entry]) -> Index:
    index: Index = {}
    for entry in entries:
        for wording in map(read_wording, entry.names):
            index.setdefault(wording.words, []).append((wording, entry))
    return index


@cache
def _index() -> Index:
    return _by_words([*constants(), *load_almanac()])
