"""A sheet as it stands on the page, where any field may be half typed."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import count
from typing import Any

from pydantic import Field

from fermi_mcts._errors import InputError
from fermi_mcts._record import Record, Stored
from fermi_mcts._sheet import (
    Case,
    Computed,
    Line,
    LineError,
    Sheet,
    compute,
    folded,
    with_unit_of,
    with_values,
)
from fermi_mcts._sheet.lines import MAX_CASES, MAX_LINES, MAX_QUESTION_LENGTH, unused_name
from fermi_mcts._sheet.steps import renamed, without
from fermi_mcts._text import one_line
from fermi_mcts._units import Literal, checked_name, parse_value
from fermi_mcts._units.things import plural
from fermi_mcts._web.api import Run

FORMAT = 1
MOST_ROUTES = 12

_NUMBER = r"(?<![\w.,^-])\d{5,}(?![\d.,]|e[-+\d])"
_SHARED_SCALE = r" (\w+illion)(?= to .* \1)"


class Before(Record):
    name: str
    text: str


class DraftRow(Line):
    key: str = Field(max_length=40)
    """What the page knows it by, whatever its name."""
    was: Before | None = None
    """While it is typed in: the name that other lines use, and the unit for a bare number."""
    cases: tuple[str, ...] = ()
    """What each case types over it, or nothing."""
    gone: bool = False
    """Deleted, and yet to be taken out of the lines that use it."""
    warnings: tuple[str, ...] = ()
    """What was said when its value was looked up."""


class FollowUp(Record):
    text: str = Field(max_length=MAX_QUESTION_LENGTH)
    routes: tuple[int, ...]
    """Those that it was made on."""
    figures: tuple[str, ...] | None
    """The lines that it gave new figures, or None if it did more than that."""

    def holds(self, route: Sheet, place: int) -> bool:
        own = {folded(line.name) for line in route.lines if line.source == "user"}
        is_carried = self.figures is not None and own.issuperset(map(folded, self.figures))
        return place in self.routes or is_carried


class Practice(Record):
    hints: int = Field(default=0, ge=0)
    revealed: bool = False


class PageDraft(Stored):
    format: int = FORMAT
    title: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    """Its name in the list, if not the question."""
    question: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    asked: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    """The question that the rows answer, once another has been typed over it."""
    follow_ups: tuple[FollowUp, ...] = ()
    want: str = ""
    above: str = ""
    rows: tuple[DraftRow, ...] = Field(default=(), max_length=MAX_LINES)
    cases: tuple[str, ...] = Field(default=(), max_length=MAX_CASES)
    shown_before: dict[str, str] = Field(default_factory=dict)
    """While they are typed in: the unit that a row was shown in, by its key, and `want`, by ""."""
    routes: tuple[Sheet, ...] = Field(default=(), max_length=MOST_ROUTES)
    """Every way to the answer, each as it was last left."""
    route: int = Field(default=0, ge=0, lt=MOST_ROUTES)
    """The one that `rows` began as."""
    run: Run | None = None
    """The search that it began from."""
    host: str | None = None
    """The server whose model was last asked about it."""
    practice: Practice | None = None
    """With this, the rows are a student's attempt, and `run` is not shown."""


@dataclass(frozen=True)
class Reading:
    draft: PageDraft
    """With renamings, deletions and bare numbers' units carried through."""
    sheet: Sheet
    """Its question is followed by the follow-ups that hold on this route."""
    rows: dict[str, DraftRow]
    """By their lines' names."""
    faults: dict[str, str]
    """What is wrong with what was typed, by key. A line keeps its name until a new one will do."""
    excused: frozenset[str]
    """The lines that fail only because one further up was given a value of another kind."""


def read(draft: PageDraft) -> Reading:
    filled = [row for row in draft.rows if not row.gone and (row.name + row.text).strip()]
    names, faults = _names(filled)
    carried = _carrying(draft.rows, filled, names)
    asked = Sheet(
        question=one_line(draft.asked or draft.question),
        want=draft.want.strip() or None,
        above=draft.above.strip() or None,
    )

    def sheet_with(texts: dict[str, str], shown: dict[str, str]) -> Sheet:
        lines = (_line(r, names[r.key], texts[r.key], shown.get(r.key, r.unit)) for r in filled)
        want = shown.get("", draft.want).strip() or None
        return asked.model_copy(update={"lines": tuple(lines), "want": want})

    typed = {row.key: carried(row.text) for row in filled}
    olds = typed | {row.key: carried(row.was.text) for row in filled if row.was}
    before = compute(sheet_with(olds, draft.shown_before))
    texts, misfits = dict(typed), {}
    for key, name in names.items():
        try:
            if typed[key] != olds[key] and name in before.rows:
                texts[key] = with_values(before.sheet, {name: typed[key]}).line(name).text
        except LineError as error:
            misfits[name] = error.cause  # It stands as it was typed.
    after = compute(sheet_with(texts, {}))
    blamed, excused = _blame(misfits, before, after)

    def in_its_unit(name: str, text: str) -> str:
        """A bare number is given the unit that it was typed under, once that changes."""
        old, new = before.rows.get(name), after.rows.get(name)
        return text if old and new and new.unit == old.unit else with_unit_of(old, text)

    def settled(row: DraftRow) -> DraftRow:
        if (name := names.get(row.key)) is None:
            return row
        cases = tuple(in_its_unit(name, carried(text)) for text in row.cases)
        # The old value is kept beside one at fault, for the bare number that may mend it.
        is_at_fault = row.was and (name in blamed or _is_mistyped(row.text))
        text = olds[row.key] if is_at_fault else texts[row.key]
        is_open = row.key in faults or text != texts[row.key]
        new: dict[str, Any] = {"text": texts[row.key], "cases": cases}
        new["was"] = Before(name=name, text=text) if is_open else None
        new["name"] = row.name if row.key in faults else name
        is_same = all(getattr(row, field) == value for field, value in new.items())
        return row if is_same else row.model_copy(update=new)

    rows = tuple(settled(row) for row in draft.rows if not row.gone)
    named = {names[row.key]: row for row in rows if row.key in names}
    above = in_its_unit(before.answer_name, draft.above)
    followed = [each.text for each in draft.follow_ups if each.holds(after.sheet, draft.route)]
    sheet = after.sheet.model_copy(
        update={
            "question": " ".join([asked.question, *followed]).strip()[-MAX_QUESTION_LENGTH:],
            "above": with_unit_of(after.rows.get(after.answer_name), above.strip()) or None,
            "cases": _cases(draft.cases, named, after),
        }
    )
    faults = {named[name].key: misfits[name] for name in blamed} | faults
    draft = draft.model_copy(update={"rows": rows, "above": above, "shown_before": {}})
    return Reading(draft, sheet, named, faults, excused)


def with_sheet(draft: PageDraft, sheet: Sheet) -> PageDraft:
    """The draft holding this sheet's lines. One that it had already keeps its key.

    A case's value for a line that the sheet lacks gets an empty line, where the page can mark it.
    """
    known = {folded(name): row for name, row in read(draft).rows.items()}
    keys = {row.key for row in draft.rows}
    fresh = (key for n in count() if (key := f"n{n}") not in keys)
    cases = [{folded(name): text for name, text in case.values} for case in sheet.cases]
    answer, want, rows = compute(sheet).answer_name, sheet.want, []
    present = {folded(line.name) for line in sheet.lines}
    absent = [n for case in sheet.cases for n, _ in case.values if folded(n) not in present]
    for line in sheet.with_lines(*(Line(name=name, text="") for name in absent)).lines:
        old = known.pop(folded(line.name), None)
        fields = dict(line)
        if line.source != "user":
            fields["text"] = _legible(line.text)
        if line.name == answer and line.unit is not None:
            want, fields["unit"] = line.unit, None
        if old and old.text == fields["text"]:
            fields["warnings"] = old.warnings
        values = tuple(case.get(folded(line.name), "") for case in cases)
        rows.append(DraftRow(**fields, key=old.key if old else next(fresh), cases=values))
    asked = {"question": draft.question or sheet.question, "above": sheet.above or ""}
    held = {"rows": tuple(rows), "cases": tuple(case.name for case in sheet.cases)}
    return draft.model_copy(update=asked | held | {"want": want or "", "shown_before": {}})


def as_name(text: str) -> str:
    """Without the signs that a name cannot hold."""
    return one_line(re.sub(r"[\[\]:=#［］：]", " ", text))


def _carrying(
    rows: Sequence[DraftRow], filled: list[DraftRow], names: dict[str, str]
) -> Callable[[str], str]:
    """What the deletions and renamings make of a value."""
    changed = {r.was.name: names[r.key] for r in filled if r.was and r.was.name.strip()}
    changed = {old: new for old, new in changed.items() if old != new}
    gone = {_known_as(row) for row in rows if row.gone}
    gone -= {_known_as(row) for row in filled} | set(names.values())

    def carried(text: str) -> str:
        for name in gone:
            text = without(text, name)
        return renamed(text, changed) if changed else text

    return carried


def _blame(
    misfits: Iterable[str], before: Computed, after: Computed
) -> tuple[set[str], frozenset[str]]:
    """The lines whose new kind of value has broken others, and those others."""
    blamed, broken = set(), set()
    for name in misfits:
        reached = {name}
        for other, row in before.rows.items():  # Each comes after those that it uses.
            reached |= {other} if reached.intersection(row.uses) else set()
        failing = (reached - {name}) & after.errors.keys()
        found = {
            each for each in failing if after.sheet.line(each).text == before.rows[each].line.text
        }
        if found and name in after.rows:
            blamed.add(name)
            broken |= found
    return blamed, frozenset(broken)


def _is_mistyped(text: str) -> bool:
    try:
        parse_value(text)
    except InputError:
        return text.strip()[:1] not in "?？"
    return False


def _known_as(row: DraftRow) -> str:
    return one_line(row.was.name if row.was else row.name)


def _names(rows: list[DraftRow]) -> tuple[dict[str, str], dict[str, str]]:
    names: dict[str, str] = {}
    faults: dict[str, str] = {}
    taken: set[str] = set()
    for row in sorted(rows, key=lambda row: _known_as(row) != row.name):  # The renamed yield.
        try:
            if not row.name.strip():
                raise InputError("This line needs a name.")
            if folded(name := checked_name(one_line(row.name))) in taken:
                raise InputError("Another line has this name.")
        except InputError as error:
            had = ""
            with suppress(InputError):
                had = checked_name(row.was.name) if row.was else ""
            name = unused_name(
                had or "unnamed", taken if had else [*taken, *(e.name for e in rows)]
            )
            if had or row.name.strip():
                faults[row.key] = str(error)
        names[row.key] = name
        taken.add(folded(name))
    return names, faults


def _line(row: DraftRow, name: str, text: str, unit: str | None) -> Line:
    fields = {field: getattr(row, field) for field in Line.model_fields}
    unit = (unit or "").strip() or None
    return Line.model_validate(fields | {"name": name, "text": one_line(text), "unit": unit})


def _cases(
    typed: tuple[str, ...], rows: dict[str, DraftRow], computed: Computed
) -> tuple[Case, ...]:
    """Bare numbers are given their units, which then hold on any route."""
    cases: list[Case] = []
    for place, label in enumerate(typed):
        stem = as_name(label)[:50] or "case"
        cells = ((name, "".join(row.cases[place : place + 1])) for name, row in rows.items())
        values = tuple(
            (name, with_unit_of(computed.rows.get(name), one_line(text)))
            for name, text in cells
            if text.strip()
        )
        cases.append(Case(name=unused_name(stem, [case.name for case in cases]), values=values))
    return tuple(cases)


@lru_cache(maxsize=1024)
def _legible(text: str) -> str:
    """A model's "1850000 to 2700000 person" as "1.85 to 2.7 million people".

    Each change is made only if the value then reads the same.
    """

    def worded(found: re.Match[str]) -> str:
        number = Decimal(found[0])
        scales = ((12, "trillion"), (9, "billion"), (6, "million"))
        power, word = next((each for each in scales if number.adjusted() >= each[0]), (0, ""))
        short = number.scaleb(-power).normalize()
        is_round = word and len(short.as_tuple().digits) <= 4
        return f"{short:,f} {word}" if is_round else f"{number:,f}"

    def changed(text: str, pattern: str, new: str | Callable[[re.Match[str]], str]) -> str:
        with suppress(InputError):
            if Line(name="", text=(after := re.sub(pattern, new, text))).formula == value:
                return after
        return text

    try:
        value = Line(name="", text=text).formula
    except InputError:
        return text
    if not isinstance(value, Literal):
        return text
    text = changed(text, r"^(\S+) to (\S+) to (\S+)(.*)", r"\1 to \3\4, likely \2")
    text = changed(changed(text, _NUMBER, worded), _SHARED_SCALE, "")
    for thing, power in value.things:
        if power == 1 and value.quantity.value != 1:
            text = changed(text, rf"(?<= ){re.escape(thing)}(?=[/,]|$)", plural(thing))
    return text
