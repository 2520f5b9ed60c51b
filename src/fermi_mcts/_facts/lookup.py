"""Find the figure that an unknown names, even the other way up or for another period."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from fermi_mcts._facts.almanac import almanac
from fermi_mcts._facts.chemistry import chemical_facts
from fermi_mcts._facts.entries import Entry, constants, period_of
from fermi_mcts._facts.exchange import find_rate
from fermi_mcts._facts.names import Relation, base_form, relation, wording_of
from fermi_mcts._facts.places import place_named, split_place
from fermi_mcts._facts.references import is_placed, references_about
from fermi_mcts._language.name_words import LONG_PERIODS, SHORT_PERIODS
from fermi_mcts._language.names import Wording, read_wording
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Quantity, currency_of, dimension_of, divide_units

Named = Callable[[frozenset[str]], Iterable[Entry]]
"""The entries that may have a name of these words."""

REGION_OVER_CITY = 1.5
RICH = 20_000
"""GDP per person, in dollars."""

_DIAMETERS = {"radius": 0.5, "diameter": 1.0, "circumference": math.pi}
# A vague word, and the measures that it may stand for. The unit picks among them.
_VAGUE = {"capacity": ("volume", "energy", "storage"), "size": ("diameter", "area", "volume")}
# Measures that a name may leave to its unit: "caffeine in a cup of coffee: 95 mg".
_IMPLIED = {"mass": "kg", "volume": "m^3"}
# A word that adds nothing beside another: "floor area of a house". Prices are US ones.
_REDUNDANT = {"land": "area", "floor": "area", "food": "energy", "us": "price"}
# These go on around the clock, so that a minute's worth converts to a year's.
_CEASELESS = frozenset(
    map(base_form, ("heart", "heartbeat", "breath", "blood", "world", "youtube"))
)
# No period of these converts to another: they stop for weekends, or count the same people again.
_SCHEDULED = frozenset(map(base_form, ("work", "wage", "school", "shift", "open", "user")))
# Quoted per year without saying so.
_YEARLY = frozenset(map(base_form, ("gdp", "salary", "income", "budget")))


def find_fact(name: str, unit: str | None, question: str = "") -> Figure | None:
    """The fact that is the same quantity as `name` and fits `unit` (None: any), if there is one.

    The question says which of several namesakes is meant, and the time of a rate of exchange.
    """
    chemical = _fitting(chemical_facts(name, read_wording(name)), unit)
    if certain := find_rate(name, unit, question) or constant(name, unit) or chemical:
        return certain
    cited, written = published(name, unit, question), in_almanac(name, unit)
    if cited and written and is_a_region(written, cited, f"{name}; {question}"):
        return written
    return cited or (None if written and _is_priced_elsewhere(written, question) else written)


def constant(name: str, unit: str | None) -> Figure | None:
    return _among(_constants(), name, unit)


def published(name: str, unit: str | None, question: str = "") -> Figure | None:
    return _among(_by_words(references_about(name, question)), name, unit)


def in_almanac(name: str, unit: str | None) -> Figure | None:
    return _among(almanac().named, name, unit)


def is_a_region(written: Figure, city: Figure, text: str) -> bool:
    """Whether a name means a region and not the city: Kent, unless it is placed near Seattle."""
    is_city = city.citation is not None and city.citation.document.startswith("GeoNames")
    is_larger = written.quantity.si > REGION_OVER_CITY * city.quantity.si
    return is_city and is_larger and not is_placed(city.name.partition(" of ")[2], text)


def _is_priced_elsewhere(written: Figure, question: str) -> bool:
    """Whether the question is on a poor country, where a price with no place says little."""
    if not currency_of(written.quantity.unit) or split_place(written.name)[1]:
        return False
    place = split_place(question)[1]
    return bool(place and place.income and place.income < RICH and place != place_named("world"))


def _among(named: Named, name: str, unit: str | None) -> Figure | None:
    wording = wording_of(name)
    for words in _rephrasings(wording, unit) if wording.words else ():
        asked = replace(wording, words=words)
        if found := _fitting(_figures(named, asked, unit), unit):
            return found
        if found := _fitting(_from_a_circle(named, asked), unit):
            return found
    return None


def _fitting(figures: Iterable[Figure], unit: str | None) -> Figure | None:
    return next((each for each in figures if unit is None or each.quantity.fits(unit)), None)


def _rephrasings(wording: Wording, unit: str | None) -> Iterator[frozenset[str]]:
    words = wording.words
    yield words
    if "adult" in words and wording.scope == "each" and not wording.per:
        yield words - {"adult"} | {"person"}
        yield words - {"adult"}  # An animal is an adult unless said otherwise.
    for word, beside in _REDUNDANT.items():
        if {word, base_form(beside)} <= words and "use" not in words:
            yield words - {word}
    if unit is None:
        return
    for vague, measures in _VAGUE.items():
        if base_form(vague) in words:
            yield from (words - {base_form(vague)} | {base_form(measure)} for measure in measures)
    for measure, base in _IMPLIED.items():
        # The check keeps "mass of cars in the world" from matching their number.
        if dimension_of(unit) in map(dimension_of, (base, f"{base}/({wording.basis or 'day'})")):
            yield words ^ {base_form(measure)}


def _figures(named: Named, asked: Wording, unit: str | None) -> Iterator[Figure]:
    """Each way to read an entry of the same words as what was asked. The unit picks among them."""
    for entry, known in _named_exactly(named, asked, "same"):
        if _basis_converts(asked, known, entry, unit):
            for quantity in readings(entry.quantity, known, asked, unit):
                yield entry.figure(for_period(quantity, asked.basis))
    for entry, known in _named_exactly(named, asked, "inverse"):
        if not (asked.basis or known.basis or entry.period):
            yield entry.figure(inverse(entry.quantity), f"inverse of {entry.names[0]}")


def _named_exactly(named: Named, asked: Wording, how: Relation) -> Iterator[tuple[Entry, Wording]]:
    for entry in sorted(named(asked.words), key=lambda entry: entry.period != asked.basis):
        for known in map(wording_of, entry.names):
            if known.words == asked.words and relation(asked, known) == how:
                yield entry, known


def readings(
    quantity: Quantity, known: Wording, asked: Wording, unit: str | None
) -> Iterator[Quantity]:
    """The figure of a known name in each way that may be meant. The unit picks among them.

    What a figure is quoted per may stand in its unit, or only in its name, and so may the answer's.
    """
    if unit is None:
        yield quantity
        return
    if known.basis and "/" not in quantity.unit:
        if known.basis == asked.basis:
            yield quantity
        quantity = Quantity(quantity.value, divide_units(quantity.unit, known.basis))
    quantity = _counted_as_asked(quantity, asked, unit)
    is_rate = "/" in quantity.unit
    # A plain count is never a ratio of times, as 7.5 hour/day is.
    if "/" in unit or not (is_rate and quantity.fits("")):
        yield quantity
    basis = asked.basis or ("year" if asked.words & _YEARLY else None)
    has_more = quantity.unit.count("/") > unit.count("/")
    if basis and has_more and quantity.fits(per_basis := divide_units(unit, basis)):
        yield Quantity(quantity.to(per_basis).value, unit)
    if "/" in unit and is_rate and not quantity.fits("") and not known.basis:
        yield inverse(quantity)  # A car's fuel use, in km/L.


def for_period(rate: Quantity, period: str | None) -> Quantity:
    """The rate for the period that its line is named after, so "per day" is not in L/year."""
    stated = period_of(rate.unit)
    if stated == period or not {stated, period} <= LONG_PERIODS:
        return rate
    changed = rate.to(rate.unit.replace(f"/{stated}", f"/{period}"))
    return Quantity(float(f"{changed.value:.3g}"), changed.unit)


def _counted_as_asked(quantity: Quantity, asked: Wording, unit: str) -> Quantity:
    """The figure as a time or a count, as asked: "working days per year" may be either."""
    has, per, period = quantity.unit.partition("/")
    wants = unit.partition("/")[0] or "1"
    times = {has, wants} - {"1"}
    if per and has != wants and len(times) == 1 and times <= SHORT_PERIODS | LONG_PERIODS:
        is_named = base_form(times.pop()) in asked.words
        return Quantity(quantity.value, f"{wants}/{period}") if is_named else quantity
    return quantity


def inverse(quantity: Quantity) -> Quantity:
    if quantity.unit == "percent":
        return Quantity(1 / quantity.si)
    return Quantity(1 / quantity.value, divide_units("", quantity.unit))


def _basis_converts(asked: Wording, known: Wording, entry: Entry, unit: str | None) -> bool:
    below = period_of(unit or "")
    basis = asked.basis or (below if entry.period and below in LONG_PERIODS else None)
    stated = known.basis or entry.period
    if basis == stated:
        return True
    if basis is None:
        return not known.basis or (bool(entry.period) if unit is None else "/" in unit)
    if stated is None:
        return "/" in entry.unit
    periods = {basis, stated}
    if periods.isdisjoint(SHORT_PERIODS | LONG_PERIODS):
        return unit is not None
    if entry.period is None or asked.words & _SCHEDULED:
        return False
    # Words spoken per minute say nothing of words spoken per day.
    return periods <= SHORT_PERIODS or periods <= LONG_PERIODS or bool(asked.words & _CEASELESS)


def _from_a_circle(named: Named, asked: Wording) -> Iterator[Figure]:
    for wanted in (each for each in _DIAMETERS if base_form(each) in asked.words):
        for known in _DIAMETERS:
            words = asked.words - {base_form(wanted)} | {base_form(known)}
            for entry, _ in _named_exactly(named, replace(asked, words=words), "same"):
                size = Quantity(entry.value * _DIAMETERS[wanted] / _DIAMETERS[known], entry.unit)
                yield entry.figure(size, f"{wanted}, from the {entry.names[0]}")


def _by_words(entries: Iterable[Entry]) -> Named:
    index: dict[frozenset[str], list[Entry]] = {}
    for entry in entries:
        for words in {wording_of(name).words for name in entry.names}:
            index.setdefault(words, []).append(entry)
    return lambda words: index.get(words, ())


@cache
def _constants() -> Named:
    return _by_words(constants())
