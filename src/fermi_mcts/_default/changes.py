"""A follow-up's reply, row by row, as changes to the earlier sheet.

`_research/training/sheets/README.md` describes the rows, with examples.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import reduce

from fermi_mcts._default.checks import is_given
from fermi_mcts._default.new_indexes import NewIndex
from fermi_mcts._default.numbers import FREE_NUMERALS, numbers_of
from fermi_mcts._default.revisions import (
    in_order,
    in_unit,
    pruned,
    unsolved,
    with_formula,
    with_unknown,
    without_line,
)
from fermi_mcts._default.sheet_prompts import GUESS
from fermi_mcts._default.unit_fit import in_the_questions_unit, in_whole_money
from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import detect_language
from fermi_mcts._sheet import (
    ANSWER,
    Line,
    Row,
    Sheet,
    compute,
    entered,
    folded,
    read_sheet,
    unused_name,
    with_values,
)
from fermi_mcts._sheet.lines import find_name
from fermi_mcts._units import checked_name, read_unit, split_name, with_known_nouns

DONE = "done"
NEW_QUESTION = "new question"
REFUSALS = ("no change", NEW_QUESTION)
"""Each is a whole reply."""
IMPLIED = ("0", *map(str, FREE_NUMERALS), "0%", "100%")
"""What words can say with no number: "free", "a decade", "all of them"."""

_GROWTH = re.compile(
    r"(?P<name>.+) by (?P<rate>\[.+\]|\S+)"
    r"(?: for (?P<span>.+)|(?: from (?P<first>\d{4}))? until (?P<last>\d{4}))?"
)
_VARYING = re.compile(r"(?P<name>.+?)(?: = (?P<figures>.+)| -> (?P<pattern>.+))")
SCALE = re.compile(" (?:thousand|million|billion)")


@dataclass(frozen=True)
class Change:
    """The earlier sheet after some rows. It is held to no unit until it is finished."""

    request: str
    earlier: Sheet
    sheet: Sheet
    want: str | None = None
    settled: frozenset[str] = frozenset()
    """The lines that have their new values."""
    each: NewIndex | None = None
    goal: tuple[str, str] | None = None
    """The input to solve for, and the answer's target."""

    @classmethod
    def to(cls, earlier: Sheet, request: str, rows: Iterable[str] = ()) -> "Change":
        """Raises `InputError` for a row that cannot stand."""
        start = cls(request, earlier, unsolved(earlier).model_copy(update={"want": None}))
        return reduce(cls._after, rows, start)

    @property
    def idle(self) -> list[str]:
        """New lines that nothing uses yet."""
        old = (*self.earlier.lines, *(self.each.stand_in if self.each else ()))
        known = {ANSWER, *(folded(line.stem) for line in old)}
        known |= {folded(name) for line in self.sheet.lines for name in line.uses}
        return [line.name for line in self.sheet.lines if folded(line.stem) not in known]

    @property
    def _is_japanese(self) -> bool:
        return detect_language(self.request) == "ja"

    def finished(self) -> Sheet:
        """Raises `InputError` if it does not give the unit that is wanted."""
        earlier = unsolved(self.earlier)
        sheet = in_unit(self.sheet, self.want or earlier.want, earlier)
        sheet = pruned(self.each.declared_in(sheet) if self.each else sheet, earlier)
        solve, target = self.goal or self._earlier_goal(sheet)
        sheet = sheet.model_copy(update={"solve": solve, "target": target})
        return self.earlier if _gist(sheet) == _gist(self.earlier) else sheet

    def _earlier_goal(self, sheet: Sheet) -> tuple[str | None, str | None]:
        """A solved sheet stays solved, unless that input or the answer's unit changes."""
        solve = self.earlier.solve
        name = compute(self.earlier).answer_name
        is_open = name in compute(sheet).rows and name not in self.settled
        return (
            (solve, self.earlier.target)
            if is_open and sheet.want == self.earlier.want
            else (None, None)
        )

    def _after(self, row: str) -> "Change":
        kind, _, rest = row.partition(": ")
        if kind not in KINDS:  # A chat model writes a line without its kind.
            kind, rest = self._kind_of(_line(row)), row
        after = KINDS[kind](self, rest)
        before, computed = compute(self.sheet), compute(after.sheet)
        for error in computed.errors.values():
            raise error
        for name, was in before.rows.items():
            if name in computed.rows and len(computed.rows[name].warnings) > len(was.warnings):
                raise InputError("The change adds unlike things.")
        return after

    def _kind_of(self, line: Line) -> str:
        return "add" if not self._has(line.name) else "adjust" if line.uses else "set"

    def _has(self, name: str) -> bool:
        return folded(split_name(name)[0]) in (folded(line.stem) for line in self.sheet.lines)

    def _row(self, name: str) -> Row:
        """Of a line, or of the members' lines that share a name."""
        rows = compute(self.sheet).rows
        return rows[find_name(name.strip(), rows)]

    def _with(self, sheet: Sheet, *settled: str) -> "Change":
        return replace(self, sheet=in_order(sheet), settled=self.settled.union(settled))

    def _want(self, unit: str) -> "Change":
        if with_known_nouns(unit, f"{self.request} {unit}", read_unit) == read_unit(
            self.earlier.want or ""
        ):
            return self
        return replace(self, want=unit)

    def _drop(self, name: str) -> "Change":
        return self._with(without_line(self.sheet, self._row(name).line.name))

    def _replace(self, names: str) -> "Change":
        old, _, new = names.partition("->")
        if self._has(new := checked_name(new)):
            raise InputError(f"There is a line {new!r} already.")
        return self._with(with_unknown(self.sheet, self._row(old).line.name, new))

    def _set(self, row: str) -> "Change":
        line = self._stated(_line(row))
        old = self._row(line.stem).line
        if line.source == "model" and old.source != "model":
            raise InputError("A figure that was given is never guessed again.")
        if old.uses and old.name == compute(self.sheet).answer_name:
            raise InputError("The answer would lose its arithmetic.")
        sheet = with_values(self.sheet, {line.name: line.text})
        new = (
            e.model_copy(update={"source": line.source})
            for e in {*sheet.lines} - {*self.sheet.lines}
        )
        return self._with(sheet.with_lines(*new), line.name)

    def _add(self, row: str) -> "Change":
        if self._has((line := _line(row)).name):
            raise InputError("That line is not new.")
        return self._with(self.sheet.with_lines(self._stated(line)), line.name)

    def _adjust(self, row: str) -> "Change":
        line = _line(row)
        name = self._row(line.name).line.name
        # Under its old name, an answer in a new unit would be mislabelled.
        renames = bool(self.want) and name == compute(self.sheet).answer_name != ANSWER
        if renames and not self._has(ANSWER):
            lines = (*self.sheet.lines, line.model_copy(update={"name": ANSWER}))
            return self._with(self.sheet.model_copy(update={"lines": lines}))
        return self._with(with_formula(self.sheet, name, line.text), name)

    def _grow(self, text: str) -> "Change":
        if not (growth := _GROWTH.fullmatch(text)):
            raise InputError("Growth needs a line and a rate.")
        name, after = self._row(growth["name"]).line.name, self
        is_japanese = self._is_japanese
        if not (rate := growth["rate"]).startswith("["):
            owner = "" if name == ANSWER else f"{name}の" if is_japanese else f" of {name}"
            after, rate = after._named(f"{owner}伸び率" if is_japanese else f"growth{owner}", rate)
        if growth["span"] or growth["last"]:
            years = f"({growth['last']} - {growth['first'] or date.today().year}) year"
            after, span = after._named("期間" if is_japanese else "span", growth["span"] or years)
        elif self.each and self.each.base_year:
            span = f"([{self.each.index.name}] - {self.each.base_year})"
            if name == compute(self.sheet).answer_name:
                name = self.each.summed_line(self.sheet) or name
        else:
            raise InputError("Growth needs a span.")
        grown = with_formula(after.sheet, name, f"[{name}] * (1 + {rate}) ^ {span}")
        return after._with(grown, name)

    def _named(self, stem: str, value: str) -> tuple["Change", str]:
        """With the value on a line, which several rows may share, and how a step names it."""
        if any((line.name, line.text) == (stem, value) for line in self.sheet.lines):
            return self, f"[{stem}]"
        name = unused_name(stem, [line.name for line in self.sheet.lines])
        line = Line(name=name, text=value, source="question")
        return self._with(self.sheet.with_lines(line), name), f"[{name}]"

    def _solve(self, text: str) -> "Change":
        name, _, target = text.rpartition(" for ")
        answer = compute(self.sheet).answer
        target = entered(answer.line.name, target, answer.unit, answer.term.si).text
        return replace(self, goal=(self._row(name).line.name, target))

    def _each(self, text: str) -> "Change":
        each = NewIndex.read(text, self._is_japanese)
        if self._has(each.index.name):
            raise InputError(f"There is a line {each.index.name!r} already.")
        return replace(self._with(self.sheet.with_lines(*each.stand_in)), each=each)

    def _vary(self, text: str) -> "Change":
        if not (self.each and (found := _VARYING.fullmatch(text))):
            raise InputError("A line varies by an index, with values or a new name.")
        row = self._row(found["name"])
        if found["figures"]:
            each = self.each.with_figures(row, found["figures"].split(", "))
        else:
            each = self.each.with_unknowns(row, found["pattern"])
        return replace(self._with(self.sheet, row.line.name), each=each)

    def _stated(self, line: Line) -> Line:
        """A guess stays the model's. Any other value is the request's, in the request's unit."""
        if line.is_unknown or line.uses or line.text.startswith(GUESS):
            return line
        numbers = numbers_of(self.request)
        allowed = [*numbers, *numbers_of("; ".join(IMPLIED))]
        # "86, not 68" leaves the old value's thousand unsaid.
        unscaled = line.model_copy(update={"text": SCALE.sub("", line.text)})
        if not (is_given(line, allowed) or is_given(unscaled, allowed)):
            return line
        line = in_whole_money(in_the_questions_unit(line, numbers), numbers)
        return line.model_copy(update={"source": "question"})


KINDS: dict[str, Callable[[Change, str], Change]] = {
    "want": Change._want,
    "drop": Change._drop,
    "replace": Change._replace,
    "set": Change._set,
    "add": Change._add,
    "adjust": Change._adjust,
    "grow": Change._grow,
    "solve": Change._solve,
    "each": Change._each,
    "vary": Change._vary,
}


def _gist(sheet: Sheet) -> object:
    return {e.name: e.text for e in sheet.lines}, sheet.want, sheet.solve, sheet.target


def _line(row: str) -> Line:
    if not (lines := read_sheet(row).lines):
        raise InputError(f"{row!r} is no line.")
    return Line(name=lines[0].name, text=lines[0].text, source="model")
