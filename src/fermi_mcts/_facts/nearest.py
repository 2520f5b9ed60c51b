"""The entries nearest in meaning to a name, each restated as nearly as code can in its terms.

None of them is taken to be the quantity that is named. They are what a guess starts from.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from fermi_mcts._facts.almanac import almanac
from fermi_mcts._facts.entries import Entry, period_of
from fermi_mcts._facts.exchange import latest_rate
from fermi_mcts._facts.lookup import for_period, inverse, published, readings
from fermi_mcts._facts.names import relation, wording_of
from fermi_mcts._facts.places import (
    PEOPLE_PER,
    PER_PERSON,
    Place,
    place_named,
    split_place,
    topic_of,
)
from fermi_mcts._facts.vectors import meanings
from fermi_mcts._language.hints import names_a_share
from fermi_mcts._language.name_words import LONG_PERIODS
from fermi_mcts._language.names import JAPANESE, Wording
from fermi_mcts._units import Quantity, currency_of, multiply_units

CANDIDATES = 80
LEAST_NEARNESS = 0.45
LEAST_LIKENESS = 0.6
"""Of two Japanese names: the share of their pairs of characters that both have."""
# What is taken off an entry's cosine.
NO_PLACE = 0.03
OTHER_PLACE = 0.05
OTHER_INCOME = 0.04
"""For each factor of ten between the two places' incomes."""
OTHER_KIND = 0.15
"""A nation's total says little of one shop's, and a count little of a share."""
OTHER_PER = 0.08
"""Milk per cow is not milk per person, though water per adult nearly is."""
RESCALED = 0.03

Form = Literal["total", "per person", "people per"]

_RATIO = re.compile(r"(?:number of )?(.+?) per (.+?)((?: (?:in|at|on|of) .*)?)")
_PERIOD = re.compile(
    r" (?:per|each|in an?|in one) (?:day|week|month|year)\b"
    r"|\b(?:annual|yearly|monthly|weekly|daily) "
)


@dataclass(frozen=True)
class Near:
    entry: Entry
    nearness: float
    """The cosine between the names, less something for another place or kind. At most 1."""
    name: str
    quantity: Quantity
    """What follows from the entry for `name`."""


def nearest(name: str, unit: str | None, count: int, question: str = "") -> list[Near]:
    """Up to `count` that fit `unit` (None: any), the nearest first. Without an embedder, none."""
    if not (index := meanings()) or not (name := _listed_in_english(name)):
        return []
    topic, place = split_place(name)
    meant = place or split_place(question)[1]
    found = []
    if (cited := published(name, unit, question)) and cited.citation:  # A city's has no vector.
        value, origin = cited.quantity, cited.citation.document
        entry = Entry((cited.name,), value.value, value.unit, "reference", publisher=origin)
        found.append(Near(entry, 1, cited.name, cited.quantity))
    for cosine, entry in index.similar(topic_of(name), meant, CANDIDATES):
        near = _for_the_place(Near(entry, cosine, entry.names[0], entry.quantity), name, meant)
        fitted = _in_unit(_right_way_up(near, topic), name, unit)
        if fitted and fitted.nearness >= LEAST_NEARNESS:
            found.append(fitted)
    distinct: dict[object, Near] = {}
    for near in sorted(found, key=lambda each: -each.nearness):
        distinct.setdefault(wording_of(near.name).words, near)
    return list(distinct.values())[:count]


def _listed_in_english(name: str) -> str:
    """For a Japanese name, that of the entry whose own Japanese name is most like it, if any is."""
    if not JAPANESE.search(name):
        return name
    pairs, names = _pairs(name), almanac().names
    likeness = {
        row: 2 * len(pairs & _pairs(other)) / (len(pairs) + len(_pairs(other)))
        for row, other in enumerate(names)
        if not other.isascii() and JAPANESE.search(other)
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return (
        almanac().entry(best).names[0]
        if best is not None and likeness[best] >= LEAST_LIKENESS
        else ""
    )


def _pairs(name: str) -> set[str]:
    [plain] = wording_of(name).words
    return {plain[start : start + 2] for start in range(len(plain))} | {""}


def _for_the_place(near: Near, name: str, meant: Place | None) -> Near:
    """The entry for the place that is meant, with a total or a rate scaled by population."""
    place = split_place(near.name)[1]
    has, wants = _form(near.name, near.entry), _form(name)
    is_share = near.quantity.unit == "percent" or names_a_share(near.name)
    is_elsewhere = split_place(name)[1] or place != meant
    is_of_a_nation = has == "people per" or (has == "total" and bool(is_elsewhere))
    is_other_kind = names_a_share(name) != is_share or (is_of_a_nation and not wants)
    is_other_kind |= not (has and wants) and _is_for_another(wording_of(name), near)
    is_other_kind |= wants == "total" and not has and bool(wording_of(near.name).per)
    cost = _distance(place, meant) + OTHER_KIND * is_other_kind
    cost += OTHER_PER * bool(wants == "per person" and not has and wording_of(near.name).per)
    near = replace(near, nearness=near.nearness - cost)
    if not (has and wants) or (has == wants and (has != "total" or place == meant)):
        return near
    # The world is not a larger country: most of it is poorer, and a firm's total is no share of it.
    is_worldwide = wants == "total" and _is_world(place) != _is_world(meant)
    if is_worldwide or (wants == "people per" and near.quantity.unit):
        return replace(near, nearness=near.nearness - OTHER_KIND)
    each = 1 / near.quantity.value if has == "people per" else near.quantity.value
    each /= place.population if has == "total" and place else 1
    things, where = topic_of(near.name), f" in {place}" if place else ""
    if has == "people per":  # "People per dentist in rich countries" counts dentists.
        things = re.sub(r"s?( of .*)?$", r"s\1", things.partition(" in ")[0], count=1)
    if wants == "total" and meant:
        new_name, value = f"{things} in {meant}", each * meant.population
    elif wants == "per person":
        new_name, value = f"{things} per person{where}", each
    else:
        new_name, value = f"people per {things.removesuffix('s')}{where}", 1 / each
    return Near(near.entry, near.nearness - RESCALED, new_name, Quantity(value, near.quantity.unit))


def _is_for_another(asked: Wording, near: Near) -> bool:
    """Whether it is per something that the name lacks, or is millions where one is asked of."""
    known = wording_of(near.name)
    if known.per and not names_a_share(near.name):
        return not asked.per and asked.scope != "each" and known.per.isdisjoint(asked.words)
    is_many = known.scope != "each" and near.quantity.value >= 1e6
    return is_many and asked.scope == "each" and not _is_a_size(near.entry)


def _is_a_size(entry: Entry) -> bool:
    return bool(entry.unit) and not entry.period and not currency_of(entry.unit)


def _is_world(place: Place | None) -> bool:
    return place == place_named("world")


def _distance(place: Place | None, meant: Place | None) -> float:
    if place == meant:
        return 0
    if not (place and meant):
        return NO_PLACE
    incomes = place.income and meant.income and abs(math.log10(place.income / meant.income))
    return OTHER_PLACE + OTHER_INCOME * (incomes or 0.5)


def _form(name: str, entry: Entry | None = None) -> Form | None:
    """How a figure depends on the number of people in its place, if it is known to."""
    if PER_PERSON.search(split_place(name)[0]):
        return "per person"
    if PEOPLE_PER.match(name) and not (entry and entry.unit):
        return "people per"
    wording = wording_of(name)
    is_whole = split_place(name)[1] and wording.scope == "all" and not names_a_share(name)
    return "total" if is_whole and not wording.per and (not entry or _is_large(entry)) else None


def _is_large(entry: Entry) -> bool:
    """Whether an entry is large enough to be a place's total, unlike a price or a wage."""
    if currency_of(entry.unit):
        return entry.value >= 1e8
    is_count = entry.unit in ("", f"1/{entry.period}")
    return entry.value >= 500 if is_count else bool(entry.period) and entry.value >= 1e4


def _right_way_up(near: Near, topic: str) -> Near:
    """The entry, inverted if it is of desks per employee and people per desk are asked for."""
    asked, known = wording_of(topic), wording_of(near.name)
    parts = _RATIO.fullmatch(near.name)
    if not parts or near.quantity.unit or relation(asked, known) != "inverse":
        return near
    if asked.per.isdisjoint(wording_of(parts[1]).words):
        return near
    name = f"{parts[2]}s per {parts[1].removesuffix('s')}{parts[3]}"
    return replace(near, name=name, quantity=inverse(near.quantity))


def _in_unit(near: Near, name: str, unit: str | None) -> Near | None:
    """In the currency and for the period of `unit`, but otherwise in the entry's own unit."""
    if unit is None:
        return near
    quantity = _in_currency(near.quantity, unit)
    asked, known = wording_of(name), wording_of(near.name)
    found = next((e for e in readings(quantity, known, asked, unit) if e.fits(unit)), None)
    if found is None or (found.fits("") and ("/" in found.unit) != ("/" in unit)):
        return None  # Hours a week are no share, though both are plain numbers.
    period = asked.basis if asked.basis in LONG_PERIODS else period_of(unit)
    if period in LONG_PERIODS and (listed := near.entry.period) and listed != period:
        if listed not in LONG_PERIODS:
            return None  # An hour's pay is not earned around the clock.
        near = replace(near, name=f"{_PERIOD.sub('', near.name)} per {period}")
        found = for_period(found, period)
    return replace(near, quantity=found)


def _in_currency(quantity: Quantity, unit: str) -> Quantity:
    of, to = currency_of(quantity.unit), currency_of(unit)
    if of and to and of != to and (rate := latest_rate(of, to)):
        return Quantity(quantity.value * rate, multiply_units(quantity.unit, f"{to}/{of}"))
    return quantity
