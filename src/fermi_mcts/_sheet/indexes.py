"""A sheet's indexes: their members, and the cells that a line's name points to."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, pairwise

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.lines import MAX_LINES, Index, folded, nearest_hint
from fermi_mcts._text import one_line
from fermi_mcts._units import Unit, cell_name, checked_name, read_unit, split_name
from fermi_mcts._units.cells import Place, size_of
from fermi_mcts._units.characters import words
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.rates import Timeline, seconds_in, seconds_of

MAX_INDEXES = 3
MAX_MEMBERS = MAX_LINES
MAX_CELLS = 200_000
LONGEST_MEMBER = 60
EVERY = "*"
"""Stands for the members that a name leaves open. `fee[*]` is `fee` with its exceptions."""

_RUN = re.compile(r"(-?[0-9]{1,9}) ?(?:to|-|–|\.\.|~|〜|から) ?(-?[0-9]{1,9})")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_GROUPED = re.compile(r"(?<![0-9])[0-9]{1,3},[0-9]{3}\b")
_NAME = re.compile(r"[^\W\d][\w -]*")
_MONTHS = tuple(words("jan feb mar apr may jun jul aug sep oct nov dec"))
_MARKS = re.compile(r"[][,:=#*［］，、：＝＊]")


def read_index(name: str, text: str) -> Index:
    """The index in the two halves of `each year: 2027 to 2031` or `each site: Cork, Galway`."""
    text = one_line(text)
    members = [each.strip() for each in re.split("[,，、]", text.removesuffix(","))]
    if run := _RUN.fullmatch(text):
        first, last = map(int, run.groups())
        if first > last:
            raise InputError(f"The members of an index count upward: write '{last} to {first}'.")
        members = list(map(str, range(first, min(last, first + MAX_MEMBERS) + 1)))
    elif members == [text] and re.search(r" to |\.\.", text):
        raise InputError(f"Only whole numbers can be counted. List {text!r} with commas.")
    elif (number := _GROUPED.search(text)) and (", " in text or ",000" in text):
        raise InputError(f"A comma parts members, so write {number[0]} without it.")
    return _checked(Index(name=one_line(name), members=tuple(members)))


def write_index(index: Index) -> str:
    first, *rest = members = index.members
    is_whole = rest and first.removeprefix("-").isdecimal()
    is_run = is_whole and members == tuple(str(int(first) + n) for n in range(len(members)))
    # A comma after a lone "18 to 24" keeps it one member.
    listed = ", ".join(members) + ("," if not rest and not first.isalnum() else "")
    return one_line(f"each {index.name}: {f'{first} to {members[-1]}' if is_run else listed}")


def member_name(text: str) -> str:
    """Any text, such as a cell of a table, as a member can be spelt."""
    return one_line(_MARKS.sub(" ", one_line(text)))[:LONGEST_MEMBER].strip() or "blank"


def _checked(index: Index) -> Index:
    if not _NAME.fullmatch(checked_name(index.name)):
        raise InputError(f"An index is named in words, such as 'site', and not {index.name!r}.")
    if not 0 < len(index.members) <= MAX_MEMBERS:
        raise InputError(f"An index has 1 to {MAX_MEMBERS:,} members.")
    seen: set[str] = set()
    for member in index.members:
        if member != member_name(member):
            raise InputError(
                f"{member[:LONGEST_MEMBER]!r} cannot be a member of {index.name!r}. A member has "
                f"1 to {LONGEST_MEMBER} characters, and none of [ ] : = # *."
            )
        if folded(member) in seen:
            raise InputError(f"{member!r} is a member of {index.name!r} twice.")
        seen.add(folded(member))
    return index


def in_words(name: str) -> str:
    """`population[France, 2020]` as "population of France in 2020", to be looked up or asked."""
    said, members = split_name(name)
    for member in sorted(members, key=str.isdecimal):
        said += f" {'in' if member.isdecimal() or ' of ' in said else 'of'} {member}"
    return said


def too_many_cells() -> InputError:
    return InputError(f"A sheet may have at most {MAX_CELLS:,} cells. Use fewer members or lines.")


class Layout:
    """The indexes of one sheet, checked and ready to be looked up."""

    def __init__(self, indexes: tuple[Index, ...]) -> None:
        if len(indexes) > MAX_INDEXES:
            raise InputError(f"A sheet may have at most {MAX_INDEXES} indexes.")
        self.indexes = {each.name: _checked(each).members for each in indexes}
        self._spellings = {folded(name): name for name in self.indexes}
        if len(self._spellings) < len(indexes):
            raise InputError("Two indexes have the same name.")
        if size_of(self.indexes, self.indexes) > MAX_CELLS:
            raise too_many_cells()
        periods = {name: unit for name in self.indexes if (unit := _period(name))}
        gaps = ((name, _gap_in(self.indexes[name], unit)) for name, unit in periods.items())
        self.timeline = Timeline(periods, {name: gap for name, gap in gaps if gap})
        self._positions: dict[str, dict[str, int]] = {}
        for name, members in self.indexes.items():
            for position, member in enumerate(members):
                for spelling in (member, f"{name} {member}"):
                    self._positions.setdefault(folded(spelling), {})[name] = position

    def index_named(self, typed: str) -> str | None:
        return self._spellings.get(folded(typed))

    def find_index(self, typed: str) -> str:
        if name := self.index_named(typed):
            return name
        hint = nearest_hint(typed, self.indexes) or f" Declare it as 'each {typed}: A, B'."
        raise InputError(f"There is no index {typed!r}.{hint}")

    def numbers(self, index: str) -> list[float]:
        if word := next((e for e in self.indexes[index] if not _NUMBER.fullmatch(e)), None):
            raise InputError(f"[{index}] is no number, since it has the member {word!r}.")
        return list(map(float, self.indexes[index]))

    def place(self, name: str) -> Place:
        """The cell that `members[Cork]` names. Order matters only if two indexes share a member."""
        members = [each for each in split_name(name)[1] if each != EVERY]
        found = [self._positions.get(folded(each)) or self._refuse(each) for each in members]
        if len(found) == len(self.indexes) and all(map(dict.__contains__, found, self.indexes)):
            return {index: each[index] for index, each in zip(self.indexes, found, strict=True)}
        place: dict[str, int] = {}
        for member, positions in zip(members, found, strict=True):
            if len(positions) > 1:
                spellings = " or ".join(f"'{index} {member}'" for index in positions)
                raise InputError(f"Two indexes have the member {member!r}. Write {spellings}.")
            if twice := place.keys() & positions:
                raise InputError(f"{name!r} names two members of {twice.pop()!r}. Name one.")
            place |= positions
        return {index: place[index] for index in self.indexes if index in place}

    def name_of(self, stem: str, place: Place) -> str:
        """The one spelling that `place` reads back as this place."""
        members = {index: self.indexes[index][position] for index, position in place.items()}
        is_full = len(place) == len(self.indexes)
        return cell_name(
            stem,
            [
                member
                if is_full or len(self._positions[folded(member)]) == 1
                else f"{index} {member}"
                for index, member in members.items()
            ],
        )

    def first_gap(self, places: Collection[Place]) -> Place | None:
        """A cell that none of these places holds, of the indexes that they name."""
        over = [name for name in self.indexes if any(name in each for each in places)]
        held = set(map(key_of, places))
        cells: list[Place] = [{}]
        for name in over:
            wider = ({**cell, name: n} for cell in cells for n in range(len(self.indexes[name])))
            cells = [cell for cell in wider if held.isdisjoint(keys_around(cell))]
        return cells[0] if cells else None

    def _refuse(self, member: str) -> dict[str, int]:
        if not self.indexes:
            raise InputError(f"{member!r} is a member of no index. Add 'each site: {member}, …'.")
        if index := self.index_named(member):
            raise InputError(f"Name one member of {index!r}, such as {self.indexes[index][0]!r}.")
        members = [each for members in self.indexes.values() for each in members]
        indexes = " or ".join(map(repr, self.indexes))
        raise InputError(f"{member!r} is no member of {indexes}.{nearest_hint(member, members)}")


Key = frozenset[tuple[str, int]]


def key_of(place: Place) -> Key:
    return frozenset(place.items())


def keys_around(place: Place) -> list[Key]:
    """The keys of the place itself, and of each wider one that holds it."""
    sizes = range(len(place) + 1)
    return [frozenset(part) for size in sizes for part in combinations(place.items(), size)]


@lru_cache(maxsize=16)
def layout_of(indexes: tuple[Index, ...]) -> Layout:
    return Layout(indexes)


def _period(name: str) -> Unit | None:
    """The time that an index is named after: a year for "fiscal year", none for "half year"."""
    with suppress(InputError):
        *before, word = folded(name).split()
        if before[-1:] in (["half"], ["quarter"]):
            return None
        if (len(word) > 2 or not word.isascii()) and (unit := read_unit(word)).dimension == TIME:
            return Unit(unit.powers)
    return None


def _gap_in(members: tuple[str, ...], period: Unit) -> tuple[str, str] | None:
    """The first two members that do not follow on, by their numbers or their months."""
    places = [_place_in_time(each) for each in members]
    numbers = [each for each in places if each is not None]
    if len(set(numbers)) < len(members):
        return None
    years = seconds_in(period) / seconds_of("year")
    steps = (1, round(years)) if years > 1 else (1,)  # Decades may be named by their years.
    # November, December and January follow on.
    if years < 1 and all(b - a == 1 or b <= 1 < a for a, b in pairwise(numbers)):
        return None
    ordered = sorted(zip(numbers, members, strict=True))
    gaps = ((one, other) for (a, one), (b, other) in pairwise(ordered) if b - a not in steps)
    return next(gaps, None)


def _place_in_time(member: str) -> float | None:
    if (month := folded(member)[:3]) in _MONTHS:
        return _MONTHS.index(month) + 1
    number = _NUMBER.fullmatch(member) or re.search("[0-9]+", member)
    return float(number[0]) if number else None
