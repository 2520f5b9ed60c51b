"""From a draft to the sheet that it stands for, and back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import (
    Case,
    Computed,
    Line,
    LineError,
    Row,
    Sheet,
    compute,
    entered,
    folded,
    with_unit_of,
    with_values,
)
from fermi_mcts._sheet.indexes import EVERY, MAX_INDEXES
from fermi_mcts._sheet.lines import MAX_QUESTION_LENGTH, unused_name
from fermi_mcts._sheet.steps import renamed, without
from fermi_mcts._text import one_line
from fermi_mcts._units import cell_name, checked_name, parse_value, split_name
from fermi_mcts._web.draft import Before, DraftRow, PageDraft, as_name, grouped
from fermi_mcts._web.indexes import read_indexes, typed_index, with_index_renamed
from fermi_mcts._web.legible import legible


@dataclass(frozen=True)
class ParsedDraft:
    draft: PageDraft
    """With renamings, deletions and bare numbers' units carried through."""
    sheet: Sheet
    """Its question is followed by the follow-ups that hold on this route."""
    rows: dict[str, DraftRow]
    """By name. An empty member's row is no line of the sheet, nor is an empty row with members."""
    faults: dict[str, str]
    """What is wrong with what was typed, by key. A line keeps its name until a new one will do."""
    excused: frozenset[str]
    """The lines that fail only because one further up was given a value of another kind."""

    @property
    def index_fault(self) -> str:
        """The sheet lacks an index that is at fault, so nothing can be made of it meanwhile."""
        return next(filter(None, (self.faults.get(each.key) for each in self.draft.indexes)), "")


def read(draft: PageDraft) -> ParsedDraft:
    live = grouped(draft.rows)
    filled, names, faults = _named(live)
    typed_indexes, indexes, index_faults = read_indexes(draft.indexes)
    new_indexes = {
        old.was: new.name
        for old, new in zip(draft.indexes, typed_indexes, strict=True)
        if old.was and not new.was
    }
    carried = _carrying(live, filled, names, new_indexes)
    asked = Sheet(question=one_line(draft.asked or draft.question), indexes=indexes)

    def computed_with(texts: dict[str, str], shown: dict[str, str]) -> Computed:
        want = shown.get("", draft.want).strip() or None
        lines = tuple(_lines(filled, names, texts, shown))
        return compute(asked.model_copy(update={"lines": lines, "want": want}))

    typed = {row.key: carried(row.text) for row in filled}
    olds = typed | {row.key: carried(row.was.text) for row in filled if row.was}
    before = computed_with(olds, draft.shown_before)
    texts, misfits = dict(typed), {}
    for key, name in names.items():
        try:
            if typed[key] != olds[key] and typed[key].strip():
                texts[key] = _in_kind(before, name, typed[key])
        except LineError as error:
            misfits[name] = error.cause  # It stands as it was typed.
    after = computed_with(texts, {})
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

    rows = tuple(settled(row) for row in live if not row.gone and (not row.of or row.of in names))
    named = {names[row.key]: row for row in rows if row.key in names}
    solve = draft.solve and carried(f"[{draft.solve}]")[1:-1]
    target = in_its_unit(before.answer_name, draft.target)
    sought = solve if target.strip() else None
    above = in_its_unit(sought or before.answer_name, draft.above)
    answer, goal = (after.rows.get(name or after.answer_name) for name in (sought, None))
    followed = [each.text for each in draft.follow_ups if each.holds(after.sheet, draft.route)]
    sheet = after.sheet.model_copy(
        update={
            "question": " ".join([asked.question, *followed]).strip()[-MAX_QUESTION_LENGTH:],
            "above": with_unit_of(answer, above.strip()) or None,
            "solve": sought or None,
            "target": with_unit_of(goal, target.strip()) if sought else None,
            "cases": _cases(draft.cases, named, after),
        }
    )
    faults = {named[name].key: misfits[name] for name in blamed} | faults | index_faults
    settings = {"above": above, "solve": solve, "target": target, "indexes": typed_indexes}
    draft = draft.model_copy(update={"rows": rows, "shown_before": {}, **settings})
    return ParsedDraft(draft, sheet, named, faults, excused)


def with_sheet(draft: PageDraft, sheet: Sheet) -> PageDraft:
    """The draft holding this sheet's lines. One that it had already keeps its key.

    A case's value for a line that the sheet lacks gets an empty row, where the page can show it.
    """
    reading = read(draft)
    known = {folded(name): row for name, row in reading.rows.items()}
    keys = {row.key for row in draft.rows} | {each.key for each in draft.indexes}
    fresh = (key for n in count() if (key := f"n{n}") not in keys)
    cases = [{folded(name): text for name, text in case.values} for case in sheet.cases]
    answer, want, rows = compute(sheet).goal_name, sheet.want, []
    present = {folded(line.name) for line in sheet.lines}
    named = [*(name for case in sheet.cases for name, _ in case.values)]
    named += [line.stem for line in sheet.lines]
    absent = (Line(name=name, text="") for name in named if folded(name) not in present)
    for line in sheet.with_lines(*absent).lines:
        old = known.pop(folded(line.name), None)
        fields = dict(line)
        if line.source != "user":
            fields["text"] = legible(line.text)
        if line.name == answer and line.unit is not None:
            want, fields["unit"] = line.unit, None
        if old:
            fields |= {"by": old.by, "is_open": old.is_open}
            fields["warnings"] = old.warnings if old.text == fields["text"] else ()
        values = tuple(case.get(folded(line.name), "") for case in cases)
        rows.append(DraftRow(**fields, key=old.key if old else next(fresh), cases=values))
    index_keys = {each.name: each.key for each in reading.draft.indexes}
    indexes = [
        typed_index(each, index_keys.get(each.name) or next(fresh)) for each in sheet.indexes
    ]
    taken = {each.name for each in (*sheet.indexes, *reading.sheet.indexes)}
    indexes += [each for each in reading.draft.indexes if each.name not in taken]  # Half typed.
    return draft.model_copy(
        update={
            "question": draft.question or sheet.question,
            "want": want or "",
            "above": sheet.above or "",
            "solve": sheet.solve,
            "target": sheet.target or "",
            "indexes": tuple(indexes[:MAX_INDEXES]),
            "rows": grouped(tuple(rows)),
            "cases": tuple(case.name for case in sheet.cases),
            "shown_before": {},
        }
    )


def _named(rows: Sequence[DraftRow]) -> tuple[list[DraftRow], dict[str, str], dict[str, str]]:
    """The rows that hold anything, each line before its members, with their names and faults."""
    members: dict[str, list[DraftRow]] = {}
    for row in (row for row in rows if row.of and not row.gone):
        members.setdefault(row.of, []).append(row)
    lines = [row for row in rows if not (row.of or row.gone)]
    lines = [row for row in lines if (row.name + row.text).strip() or row.key in members]
    names, faults = _names(lines)
    taken, filled = set(map(folded, names.values())), []
    for line in lines:
        filled.append(line)
        for row in members.get(line.key, ()):
            if folded(name := cell_name(names[line.key], row.at)) in taken:
                faults[row.key] = "This member has a value already."
                name = cell_name(names[line.key], [*row.at, row.key])
            names[row.key] = name
            taken.add(folded(name))
            filled.append(row)
    return filled, names, faults


def _lines(
    rows: Sequence[DraftRow],
    names: Mapping[str, str],
    texts: Mapping[str, str],
    shown: Mapping[str, str],
) -> Iterable[Line]:
    """The rows as lines. An empty row hands its heading, note and unit to its first member."""
    varying = {row.of for row in rows if row.of and texts[row.key].strip()}
    handed: dict[str, str | None] = {}
    for row in rows:
        fields = {field: getattr(row, field) for field in Line.model_fields}
        fields["unit"] = (shown.get(row.key, row.unit) or "").strip() or None
        if texts[row.key].strip() or not (row.of or row.key in varying):
            fields |= {field: fields[field] or value for field, value in handed.items()}
            yield Line.model_validate(
                fields | {"name": names[row.key], "text": one_line(texts[row.key])}
            )
            handed = {}
        elif not row.of:
            handed = {field: fields[field] for field in ("heading", "note", "unit")}


def _alike(computed: Computed, name: str) -> Row | None:
    """The row of this name or, if it has no value, one of the same line that shows its unit."""
    stem = split_name(name)[0]
    kin = (row for row in computed.rows.values() if row.line.stem == stem)
    return computed.rows.get(name) or computed.rows.get(stem) or next(kin, None)


def _in_kind(before: Computed, name: str, text: str) -> str:
    """The text, with a bare number in the unit of the value it replaces, or of its siblings."""
    if (row := _alike(before, name)) is None:
        return text
    if row.line.name == name and not row.is_implied:
        return with_values(before.sheet, {name: text}).line(name).text
    whole = entered(name, text, row.unit, row.term.si).text
    return legible(whole) if whole != text and legible(whole).startswith(text) else whole


def _carrying(
    rows: Sequence[DraftRow], filled: list[DraftRow], names: dict[str, str], indexes: dict[str, str]
) -> Callable[[str], str]:
    """What the deletions and renamings make of a value."""
    lines = [row for row in filled if not row.of]
    changed = {r.was.name: names[r.key] for r in lines if r.was and r.was.name.strip()}
    changed = {old: new for old, new in changed.items() if old != new}
    gone = {_known_as(row) for row in rows if row.gone}
    gone -= {_known_as(row) for row in filled} | set(names.values())

    def carried(text: str) -> str:
        for name in gone:
            text = without(text, name)
        for old, new in indexes.items():
            text = with_index_renamed(text, old, new)
        return renamed(text, changed) if changed else text

    return carried


def _blame(
    misfits: Iterable[str], before: Computed, after: Computed
) -> tuple[set[str], frozenset[str]]:
    """The lines whose new kind of value has broken others, and those others."""
    blamed, broken = set(), set()
    olds, texts = ({line.name: line.text for line in e.sheet.lines} for e in (before, after))
    for name in misfits:
        stem = split_name(name)[0]
        reached = {name} if name in before.rows else {name, stem, cell_name(stem, [EVERY])}
        for other, row in before.rows.items():  # Each comes after those that it uses.
            reached |= {other} if reached.intersection(row.uses) else set()
        failing = (reached - {name}) & after.errors.keys()
        found = {each for each in failing if texts.get(each) == olds.get(each)}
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


def _cases(
    typed: tuple[str, ...], rows: dict[str, DraftRow], computed: Computed
) -> tuple[Case, ...]:
    """The cases, with a unit after each bare number, so that it holds on any route."""
    cases: list[Case] = []
    for place, label in enumerate(typed):
        stem = as_name(label)[:50] or "case"
        cells = ((name, "".join(row.cases[place : place + 1])) for name, row in rows.items())
        values = tuple(
            (name, with_unit_of(_alike(computed, name), one_line(text)))
            for name, text in cells
            if text.strip()
        )
        cases.append(Case(name=unused_name(stem, [case.name for case in cases]), values=values))
    return tuple(cases)
