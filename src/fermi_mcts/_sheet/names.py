"""What a line's name says about a number that has no unit."""

import re
from enum import Enum, auto
from functools import lru_cache

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import periods_named
from fermi_mcts._sheet.lines import Sheet
from fermi_mcts._units import Quantity, Term, Unit, currency_of, physical, read_unit, split_name
from fermi_mcts._units.dimensions import COUNT, TIME
from fermi_mcts._units.doubts import ambiguities
from fermi_mcts._units.numerals import match_number
from fermi_mcts._units.rates import seconds_of
from fermi_mcts._units.things import listed_thing, thing_named

_SPANS = {
    "s": "seconds|secs|秒数",
    "minute": "minutes|mins",
    "hour": "hours|hrs|時間",
    "day": "(?:work|week)?days|日数",
    "week": "weeks|wks|週数",
    "month": "months|月数",
    "year": "years|yrs|年数",
}
_ANY_SPAN = "|".join(f"(?P<{unit}>{words})" for unit, words in _SPANS.items())
_SPAN = re.compile(rf"(?<![a-z0-9])(?<![0-9] )(?:{_ANY_SPAN})(?: [a-z]+(?:ed|ing)| open| on)?$")
_DONE = re.compile(r" (?:[a-z]+ed|driven|sold|run)$")
_HEAD_END = re.compile(r" (?:per|an?|each|in|of|to|for|at|after|until|within|over|by) |/| \(")
_NUMBER_OF = re.compile(r"^(?:total )?(?:number|no\.?|num) (?:of )?")
_PER = re.compile(r"(?:\b(?:per|an?|each|in an?|in one) |/ ?)([a-z]+)$")
_MAY_BE_TIME = re.compile(
    rf"\b(?:{_ANY_SPAN}|nights|shifts|periods|payments|instal+ments)\b"
    r"|\b(?:season|term|period|duration|usage|(?:run|up)?time)(?: length)?$"
)


class Counting(Enum):
    """What a named number is likely to count."""

    THINGS = auto()
    """As "flats" and "team size" do. It is no conversion, whatever its value."""
    SOMETHING = auto()
    """As "herd" and "factor" do."""
    ANYTHING = auto()
    """As "n" and "nights" do: the name tells no more than a numeral would."""


@lru_cache(maxsize=8192)
def span_named(name: str) -> Unit | None:
    """The unit of time that a name states: hours a year, for "billable hours per year"."""
    name = _NUMBER_OF.sub("", spaced(name))
    if not (found := _SPAN.search(_HEAD_END.split(name)[0])):
        return None
    span = Unit.of(str(found.lastgroup))
    named = [read_unit(each) for each in periods_named(name)] or [_per(name) or Unit()]
    return span / named[0] if named[0] != span else span


def rate_named(name: str) -> Unit | None:
    """The rate that a name states: one a day, for "orders per day"."""
    period = _per(spaced(name))
    return period**-1 if period and not span_named(name) else None


def _measure_named(name: str, symbols: set[str]) -> Unit | None:
    """The unit that a name states, as "loaded miles" does, if it is among `symbols`."""
    spelt = _NUMBER_OF.sub("", spaced(name)).removesuffix(")").replace(" (", " ")
    head, *rest = _HEAD_END.split(spelt)
    words, rate = _DONE.sub("", head).split()[-8:], rate_named(name) or Unit()
    first = next((n for n in range(len(words)) if _physical(" ".join(words[n:]))), len(words))
    unit = _physical(measure := " ".join(words[first:]))
    is_plain = len(rest) == bool(rate) and (rate or not periods_named(name))
    is_scaled = any(len(each) < 3 or match_number(each, 0) for each in words[:first])
    if not is_plain or is_scaled or len(measure) < 2 or measure == "in":
        return None
    is_measure = unit.dimension not in (COUNT, TIME) and not currency_of(physical(unit))
    is_sure = symbols.issuperset(dict(unit.powers)) and not ambiguities([measure], [], "")
    return unit * rate if is_measure and is_sure else None


def units_of_names(sheet: Sheet, symbols: set[str]) -> list[dict[str, Unit]]:
    """The ways in which the names can give their lines units, the likeliest first.

    "Hours" beside "days" may be hours a day. `symbols` are the units that the sheet has.
    """
    bare = [e.name for e in sheet.lines if not e.is_unknown and not e.uses and e.source == "user"]
    measures = {name: unit for name in bare if (unit := _measure_named(name, symbols))}
    times = {name for name in symbols if Unit.of(name).dimension == TIME}
    spans = {e.name: unit for e in sheet.lines if not e.is_unknown and (unit := span_named(e.name))}
    rates = {e.name: unit for e in sheet.lines if not e.is_unknown and (unit := rate_named(e.name))}
    times = times | {unit.powers[0][0] for unit in spans.values()}
    rising = sorted(times, key=seconds_of)

    def in_next_longer(unit: Unit) -> Unit:
        longer = rising[rising.index(unit.powers[0][0]) + 1 :]
        return unit / Unit.of(longer[0]) if longer and len(unit.powers) == 1 else unit

    chained = {name: in_next_longer(unit) for name, unit in spans.items()}
    ways = [chained, spans, chained | rates, spans | rates]
    ways += [way | measures for way in ways]
    return [way for place, way in enumerate(ways) if way and way not in ways[:place]]


def is_bare(term: Term, named: Unit) -> bool:
    """Whether the value lacks the unit of its name. What is per day may be a count of things."""
    is_rate = all(power < 0 for _, power in named.powers)
    return (
        not term.dimension.powers and not term.unit.powers[1:] and (is_rate or not term.unit.things)
    )


def counting_of(name: str) -> Counting:
    name = spaced(name)
    words = re.findall(r"[^\W\d_]+", name)
    if _MAY_BE_TIME.search(name) or sum(len(_physical(each).powers) for each in words) > 1:
        return Counting.ANYTHING
    nouns = [each for each in words if thing_named(each) is not None and not _physical(each)]
    is_count = any(
        each.endswith(("s", "count", "size")) or listed_thing(each) is not None for each in nouns
    )
    if is_count and not periods_named(name):
        return Counting.THINGS
    return Counting.SOMETHING if nouns or not name.isascii() else Counting.ANYTHING


def spaced(name: str) -> str:
    return split_name(name)[0].lower().replace("_", " ").replace("-", " ")


def _per(name: str) -> Unit | None:
    """The period that the name ends in."""
    unit = _physical(found[1]) if (found := _PER.search(name)) else Unit()
    return unit if len(unit.powers) == 1 and Quantity(1, unit.powers[0][0]).fits("s") else None


def _physical(word: str) -> Unit:
    try:
        return Unit(read_unit(word, "value").powers)
    except InputError:
        return Unit()
