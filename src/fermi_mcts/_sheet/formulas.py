"""A sheet's lines as formulas that name each other, with the lines that its indexes imply."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, product

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.indexes import EVERY, Key, key_of, keys_around, layout_of
from fermi_mcts._sheet.lines import ANSWER, Line, LineError, Sheet, find_name, folded
from fermi_mcts._sheet.readings import repeated_words
from fermi_mcts._units import (
    EACH,
    Call,
    Formula,
    Literal,
    Unit,
    Unknown,
    cell_name,
    checked_name,
    fold,
    parse_value,
    read_unit,
    split_name,
    unknowns,
    with_known_nouns,
)
from fermi_mcts._units.cells import Place
from fermi_mcts._units.formula import with_operands

_SHIFT = re.compile(r"(.+?) ?([-+]) ?([0-9]{1,4})")


class Formulas:
    """Three kinds of line are implied: one that gathers its members' lines, one member of a line
    that varies (`[takings[2031]]`), and a numeric index (`[year]`)."""

    def __init__(self, sheet: Sheet) -> None:
        self.layout = layout_of(sheet.indexes)
        self.lines = {line.name: line for line in sheet.lines}
        stems = dict.fromkeys(split_name(name)[0] for name in self.lines)
        self.context = " ".join(
            [sheet.question, *stems, *self.layout.indexes, *repeated_words(sheet)]
        )
        """The words that may be counted things."""
        self.formulas: dict[str, Formula] = {}
        """They name other lines exactly as those are spelt."""
        self.places: dict[str, Place] = {}
        self.implied: set[str] = set()
        self.errors: dict[str, LineError] = {}
        self._spellings = {folded(name): name for name in self.lines}
        self._seen: set[str] = set()
        self._members: dict[str, dict[Key, str]] = {}
        """By a line's folded name, its members' lines."""
        self._wholes: dict[str, str] = {}
        """By the same, the line that gathers them."""
        self._wider: set[tuple[str, Key]] = set()
        """The places that hold a narrower one's line."""
        self._each(sheet.lines, self._enter)
        for stem, members in self._members.items():
            self._gather(stem, members)
        self._each([e for e in sheet.lines if e.name not in self.errors], self._read)
        self.uses = {n: tuple(u.name for u in unknowns(e)) for n, e in self.formulas.items()}
        self.answer = self._answer(sheet.lines[-1].name)
        self.order = self._in_order()

    def _each(self, lines: Iterable[Line], step: Callable[[Line], None]) -> None:
        for line in lines:
            try:
                step(line)
            except InputError as error:
                self.errors[line.name] = LineError(line.name, str(error))

    def _enter(self, line: Line) -> None:
        stem, members = split_name(checked_name(line.name))
        if self.layout.index_named(stem):
            raise InputError("An index has this name.")
        is_twice = folded(line.name) in self._seen
        self._seen.add(folded(line.name))
        if members:
            siblings = self._members.setdefault(folded(stem), {})
            if EVERY in members:
                raise InputError(f"For every member, write '{stem} = …'.")
            place = self.places[line.name] = self.layout.place(line.name)
            is_twice |= siblings.setdefault(key_of(place), line.name) != line.name
            self._wider.update((folded(stem), key) for key in keys_around(place)[:-1])
        if is_twice:
            raise InputError("Two lines have this name.")

    def _gather(self, stem: str, members: dict[Key, str]) -> None:
        """Add the line that joins a line's members. A plain line stands in for those left out."""
        if not members:
            return
        parts = sorted(members.values(), key=lambda name: len(self.places[name]))
        plain, spelt = self._spellings.get(stem), split_name(parts[0])[0]
        name = self._wholes[stem] = cell_name(plain, [EVERY]) if plain else spelt
        self._imply(name, Call(EACH, tuple(map(Unknown, [plain, *parts] if plain else parts))))
        if not plain and (gap := self.layout.first_gap([self.places[each] for each in parts])):
            cause = f"There is no line {self.layout.name_of(spelt, gap)!r}. Each member needs one."
        elif clash := self._clash(members):
            cause = f"{clash[0]!r} and {clash[1]!r} overlap. Add a line for the cell they share."
        else:
            return
        del self.formulas[name]
        self.errors[name] = LineError(name, cause)

    def _clash(self, members: dict[Key, str]) -> tuple[str, str] | None:
        """Two lines for one cell, of which neither is the narrower."""
        kinds: dict[frozenset[str], list[Key]] = {}
        for key in members:
            kinds.setdefault(frozenset(dict(key)), []).append(key)
        for (one, ones), (other, others) in combinations(kinds.items(), 2):
            for a, b in product(ones, others) if not (one <= other or other <= one) else ():
                if len(a | b) == len(one | other) and a | b not in members:
                    return members[a], members[b]
        return None

    def _imply(self, name: str, formula: Formula, text: str = "") -> str:
        self.lines[name] = Line(name=name, text=text)
        self.formulas[name] = formula
        self.implied.add(name)
        self._spellings[folded(name)] = name
        return name

    def _read(self, line: Line) -> None:
        if line.is_unknown:
            unit = with_known_nouns(line.open_unit, self.context, partial(read_unit, place="value"))
            self.formulas[line.name] = Literal.of(math.nan, unit)
            return

        def respelt(node: Formula, parts: list[Formula]) -> Formula:
            if isinstance(node, Unknown):
                return replace(node, name=self._spelling(node.name, line))
            if isinstance(node, Call) and node.over:
                node = replace(node, over=tuple(map(self._index, node.over)))
            return with_operands(node, parts)

        formula = with_known_nouns(line.text, self.context, parse_value)
        self.formulas[line.name] = fold(formula, respelt)

    def _index(self, name: str) -> str:
        if not self.layout.index_named(name) and (
            folded(name) in self._spellings or not self.layout.indexes
        ):
            raise InputError(f"A line's name goes in square brackets: [{name}].")
        return self.layout.find_index(name)

    def _spelling(self, name: str, user: Line) -> str:
        stem, members = split_name(name)
        key = folded(stem)
        # In `fee[Cork] = [fee] * 1.1`, the fee is that of the plain line.
        is_kin = user.name in self.places and folded(split_name(user.name)[0]) == key
        whole = (not is_kin and self._wholes.get(key)) or self._spellings.get(key)
        if whole is None and (index := self.layout.index_named(stem)):
            numbers = self.layout.numbers(index)
            span = f"{min(numbers):.15g} to {max(numbers):.15g}"
            whole = self._imply(index, Literal.of(math.nan, Unit()), span)
        if whole is None and key in self._members:  # Its lines are all at fault.
            return next(each for each in self.errors if folded(split_name(each)[0]) == key)
        if whole is None:
            # Looking for the nearest name is slow, so a sheet full of faults gets it only at first.
            others = [each for each in self.lines if each != user.name and len(self.errors) < 3]
            return find_name(stem, others)
        self._refuse_shift(members, user)
        if not members or not (place := self.layout.place(name)):
            return whole
        own = self._members.get(key, {}).get(key_of(place))
        if own and (is_kin or (key, key_of(place)) not in self._wider):
            return own
        picked = self.layout.name_of(split_name(whole)[0], place)
        if own:
            picked = cell_name(split_name(picked)[0], [*split_name(picked)[1], EVERY])
        self.places[picked] = place
        return self._imply(picked, Unknown(self._wholes.get(key, whole)))

    def _refuse_shift(self, members: tuple[str, ...], user: Line) -> None:
        """Raises at a member that is worked out, as in `[subscribers[year - 1]]`."""
        for shift in filter(None, map(_SHIFT.fullmatch, members)):
            index, steps = self.layout.index_named(shift[1]), int(shift[3])
            if index and len(known := self.layout.indexes[index]) > steps:
                own, other = (
                    (known[steps], known[0]) if shift[2] == "-" else (known[0], known[steps])
                )
                raise InputError(
                    f"A member is named, and cannot be worked out. Give each {index} its own line, "
                    f"as in `{user.stem}[{own}] = {user.text.replace(shift[0], other)}`."
                )

    def _answer(self, last: str) -> str:
        answer = self._wholes.get(ANSWER) or self._spellings.get(ANSWER)
        if answer is None or any(answer in names for names in self.uses.values()):
            return self._wholes.get(folded(split_name(last)[0]), last)
        return answer

    def _in_order(self) -> list[str]:
        sorter = TopologicalSorter(self.uses)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            path = " → ".join(map(repr, cycle if len(cycle) < 9 else [*cycle[:7], "…", cycle[0]]))
            self.errors[cycle[0]] = LineError(cycle[0], f"Lines depend on themselves: {path}.")
        order: list[str] = []
        while ready := sorter.get_ready():
            order += ready
            sorter.done(*ready)
        return order
