"""A sheet as it stands on the page, where any field may be half typed."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from pydantic import Field

from fermi_mcts._api import Estimate, alternatives
from fermi_mcts._errors import InputError
from fermi_mcts._record import Record, Stored
from fermi_mcts._sheet import Case, Factor, Line, Sheet, compute, entered, folded, recalled
from fermi_mcts._sheet.lines import MAX_CASES, MAX_LINES, MAX_QUESTION_LENGTH, unused_name
from fermi_mcts._sheet.steps import renamed, with_own_figures, without
from fermi_mcts._text import one_line
from fermi_mcts._units import Literal, checked_name, parse_value
from fermi_mcts._web.api import Run

FORMAT = 1
MOST_ROUTES = 12
FIRST_ROUTES = 5

_NUMBER = re.compile(r"(?<![\w.,^-])\d{5,}(?![\d.,]|e[-+\d])")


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


class Practice(Record):
    hints: int = Field(default=0, ge=0)
    revealed: bool = False


class PageDraft(Stored):
    format: int = FORMAT
    title: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    """Its name in the list, if not the question."""
    question: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    want: str = ""
    above: str = ""
    rows: tuple[DraftRow, ...] = Field(default=(), max_length=MAX_LINES)
    cases: tuple[str, ...] = Field(default=(), max_length=MAX_CASES)
    routes: tuple[Sheet, ...] = Field(default=(), max_length=MOST_ROUTES)
    """Every way to the answer, each as it was last left."""
    route: int = Field(default=0, ge=0, lt=MOST_ROUTES)
    """The one that `rows` began as."""
    run: Run | None = None
    """The search that it began from."""
    practice: Practice | None = None
    """With this, the rows are a student's attempt, and `run` is not shown."""


@dataclass(frozen=True)
class Reading:
    draft: PageDraft
    """With renamings, deletions and bare numbers' units carried through."""
    sheet: Sheet
    rows: dict[str, DraftRow]
    """By their lines' names."""
    faults: dict[str, str]
    """What is wrong with names, by key. Such a line keeps the name that it had."""


def read(draft: PageDraft) -> Reading:
    filled = [row for row in draft.rows if not row.gone and (row.name + row.text).strip()]
    names, faults = _names(filled)
    changed = {r.was.name: names[r.key] for r in filled if r.was and r.was.name.strip()}
    changed = {old: new for old, new in changed.items() if old != new}
    gone = {_known_as(row) for row in draft.rows if row.gone}
    gone -= {_known_as(row) for row in filled} | set(names.values())

    def carried(text: str) -> str:
        for name in gone:
            text = without(text, name)
        return renamed(text, changed) if changed else text

    asked = Sheet(
        question=one_line(draft.question),
        want=draft.want.strip() or None,
        above=draft.above.strip() or None,
    )
    texts = {row.key: carried(row.text) for row in filled}
    if typed := [row for row in filled if row.was and row.was.text != row.text]:
        olds = texts | {row.key: carried(row.was.text) for row in typed if row.was}
        lines = tuple(_line(row, names[row.key], olds[row.key]) for row in filled)
        before = compute(asked.model_copy(update={"lines": lines})).rows
        for row in typed:
            with suppress(InputError):  # A value of another kind stands as it was typed.
                if old := before.get(name := names[row.key]):
                    texts[row.key] = entered(name, texts[row.key], old.unit, old.term.si).text

    def settled(row: DraftRow) -> DraftRow:
        if row.key not in names:
            return row
        new: dict[str, Any] = {"text": texts[row.key], "cases": tuple(map(carried, row.cases))}
        # The unit of a value that is mistyped is kept for the bare number that may mend it.
        text = row.was.text if row.was and _is_mistyped(row.text) else texts[row.key]
        is_open = row.key in faults or text != texts[row.key]
        new["was"] = Before(name=names[row.key], text=carried(text)) if is_open else None
        new["name"] = row.name if row.key in faults else names[row.key]
        is_same = all(getattr(row, field) == value for field, value in new.items())
        return row if is_same else row.model_copy(update=new)

    rows = tuple(settled(row) for row in draft.rows if not row.gone)
    named = {names[row.key]: row for row in rows if row.key in names}
    lines = tuple(_line(row, name, row.text) for name, row in named.items())
    sheet = asked.model_copy(update={"lines": lines, "cases": _cases(draft.cases, named)})
    return Reading(draft.model_copy(update={"rows": rows}), sheet, named, faults)


def with_sheet(draft: PageDraft, sheet: Sheet) -> PageDraft:
    """The draft holding this sheet. A line that it had already keeps its key."""
    known = {folded(name): row for name, row in read(draft).rows.items()}
    keys = {row.key for row in draft.rows}
    fresh = (key for n in range(2 * MAX_LINES) if (key := f"n{n}") not in keys)
    cases = [{folded(name): text for name, text in case.values} for case in sheet.cases]
    answer, want, rows = compute(sheet).answer_name, sheet.want, []
    for line in sheet.lines:
        old = known.pop(folded(line.name), None)
        fields = dict(line)
        if line.source != "user":
            fields["text"] = _legible(line.text)
        if line.name == answer and line.unit is not None:
            want, fields["unit"] = line.unit, None
        values = tuple(case.get(folded(line.name), "") for case in cases)
        rows.append(DraftRow(**fields, key=old.key if old else next(fresh), cases=values))
    asked = {"question": sheet.question, "want": want or "", "above": sheet.above or ""}
    names = tuple(case.name for case in sheet.cases)
    return draft.model_copy(update=asked | {"rows": tuple(rows), "cases": names})


def with_run(draft: PageDraft, run: Estimate) -> PageDraft:
    """The draft beginning from this run, whose other sheets are its other routes."""
    own = sheet_of(run)
    ranked = sorted(alternatives(run), key=lambda n: -run.paths[n].votes * run.paths[n].reward)
    others = [run.paths[index].sheet for index in ranked if index != run.chosen]
    routes = distinct([own, *filter(None, [run.second_opinion, *others])])[:FIRST_ROUTES]
    return with_sheet(draft, own).model_copy(update={"run": run, "routes": routes, "route": 0})


def on_route(draft: PageDraft, index: int) -> PageDraft:
    """The person's figures go to every route that has their lines, so none is ever dropped."""
    if not 0 <= index < len(draft.routes):
        raise InputError("This estimate has no such route.")
    mine = read(draft).sheet
    routes = tuple(
        mine if place == draft.route else with_own_figures(route, mine)
        for place, route in enumerate(draft.routes)
    )
    return with_sheet(draft, routes[index]).model_copy(update={"routes": routes, "route": index})


def distinct(sheets: list[Sheet]) -> tuple[Sheet, ...]:
    """The first of those that name the same lines."""
    firsts: dict[frozenset[str], Sheet] = {}
    for sheet in sheets:
        firsts.setdefault(frozenset(folded(line.name) for line in sheet.lines), sheet)
    return tuple(firsts.values())[:MOST_ROUTES]


def sheet_of(run: Estimate) -> Sheet:
    """A figure that rests on prose is a sheet of one line."""
    sheet = run.sheet or recalled(Factor.exact(run.value, run.unit))
    return sheet.model_copy(update={"question": run.question})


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


def _line(row: DraftRow, name: str, text: str) -> Line:
    fields = {field: getattr(row, field) for field in Line.model_fields}
    unit = (row.unit or "").strip() or None
    return Line.model_validate(fields | {"name": name, "text": one_line(text), "unit": unit})


def _cases(typed: tuple[str, ...], rows: dict[str, DraftRow]) -> tuple[Case, ...]:
    cases: list[Case] = []
    for place, label in enumerate(typed):
        stem = one_line(re.sub(r"[\[\]:=#]", " ", label))[:50] or "case"
        cells = ((name, "".join(row.cases[place : place + 1])) for name, row in rows.items())
        values = tuple((name, one_line(text)) for name, text in cells if text.strip())
        cases.append(Case(name=unused_name(stem, [case.name for case in cases]), values=values))
    return tuple(cases)


@lru_cache(maxsize=1024)
def _legible(text: str) -> str:
    """A model's "1850000 to 2700000" as "1.85 million to 2.7 million", if that reads the same."""

    def worded(found: re.Match[str]) -> str:
        number = Decimal(found[0])
        scales = ((12, "trillion"), (9, "billion"), (6, "million"))
        power, word = next((each for each in scales if number.adjusted() >= each[0]), (0, ""))
        short = number.scaleb(-power).normalize()
        is_round = word and len(short.as_tuple().digits) <= 4
        return f"{short:,f} {word}" if is_round else f"{number:,f}"

    with suppress(InputError):
        plain = _NUMBER.sub(worded, text)
        if isinstance(parse_value(text), Literal) and parse_value(plain) == parse_value(text):
            return plain
    return text
