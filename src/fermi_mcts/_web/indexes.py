"""A draft's indexes: reading them as they are typed, and taking an index or a member away."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import (
    Index,
    Sheet,
    compute,
    folded,
    names_in,
    read_index,
    renamed,
    substituted,
    write_index,
)
from fermi_mcts._sheet.indexes import layout_of
from fermi_mcts._sheet.lines import formula_in
from fermi_mcts._units import Call, Formula, cell_name, fold, format_formula, split_name, unknowns
from fermi_mcts._units.formula import with_operands
from fermi_mcts._web.draft import DraftIndex, DraftRow, PageDraft

Members = tuple[str, ...]


def typed_index(index: Index, key: str) -> DraftIndex:
    return DraftIndex(key=key, name=index.name, text=write_index(index).partition(": ")[2])


def read_indexes(
    typed: Sequence[DraftIndex],
) -> tuple[tuple[DraftIndex, ...], tuple[Index, ...], dict[str, str]]:
    """The typed indexes tidied, those that can be read, and the faults by key."""
    settled, indexes, faults = [], tuple[Index, ...](), {}
    for each in typed:
        try:
            if each.text.strip():
                if not each.name.strip():
                    raise InputError("This index needs a name, such as 'site' or 'year'.")
                layout_of(wider := (*indexes, read_index(each.name, each.text)))
                indexes, each = wider, each.model_copy(update={"name": wider[-1].name, "was": ""})
        except InputError as error:
            faults[each.key] = str(error)
        settled.append(each)
    return tuple(settled), indexes, faults


def with_index_renamed(text: str, old: str, new: str) -> str:
    def respelt(call: Call) -> Formula:
        return replace(call, over=tuple(new if folded(e) == folded(old) else e for e in call.over))

    return text if old == new else _with_totals(renamed(text, {old: new}), respelt)


def without_index(draft: PageDraft, sheet: Sheet, key: str) -> tuple[PageDraft, str]:
    """The sheet for the first member of that index alone, and a word on that."""
    left = draft.model_copy(update={"indexes": tuple(e for e in draft.indexes if e.key != key)})
    names = [each.name for each in draft.indexes if each.key == key]
    if (index := next((each for each in sheet.indexes if each.name in names), None)) is None:
        return left, ""
    layout, first = layout_of(sheet.indexes), index.members[0]
    rest = layout_of(tuple(each for each in sheet.indexes if each is not index))
    computed = compute(sheet.model_copy(update={"solve": None, "target": None}))
    over = {folded(row.line.name).removesuffix("[*]"): row.over for row in computed.rows.values()}

    def narrowed(members: Members) -> Members | None:
        with suppress(InputError):  # What is no member stays, as a fault.
            if (place := dict(layout.place(cell_name("line", members)))).pop(index.name, 0):
                return None
            return split_name(rest.name_of("line", place))[1]
        return members

    def unsummed(call: Call) -> Formula:
        own = {e for name in unknowns(call) for e in over.get(folded(name.name), ())}
        if set(map(folded, call.over or own)) == {folded(index.name)}:
            return call.arguments[0]
        return replace(call, over=tuple(e for e in call.over if folded(e) != folded(index.name)))

    def rewritten(text: str) -> str:
        return substituted(_with_totals(text, unsummed), {index.name: first})

    after = _with_members(left, narrowed, rewritten)
    said = f"The sheet is now for {first} alone." if after.rows != left.rows else ""
    return after, said


def with_member_replaced(draft: PageDraft, old: str, new: str) -> PageDraft:
    """The values of a member that no index has go to another, or with "" are deleted."""

    def replaced(members: Members) -> Members | None:
        if folded(old) not in map(folded, members):
            return members
        return tuple(new if folded(e) == folded(old) else e for e in members) if new else None

    return _with_members(draft, replaced, str)


def _with_members(
    draft: PageDraft, change: Callable[[Members], Members | None], rewritten: Callable[[str], str]
) -> PageDraft:
    """With other members in each name. A row goes if it has None, and takes the place of any that
    has its new name. A formula that names a row that has gone is left to be mended."""

    def name_for(name: str) -> str:
        stem, members = split_name(name)
        new = change(members) if members else None
        return name if new is None else cell_name(stem, new)

    def text_for(text: str) -> str:
        text = rewritten(text)
        return substituted(text, {name: f"[{name_for(name)}]" for name in names_in(text)})

    def place_of(row: DraftRow, at: Members) -> tuple[str, frozenset[str]]:
        return row.of or row.key, frozenset(map(folded, at))

    rows: dict[tuple[str, frozenset[str]], DraftRow] = {}
    for row in sorted(draft.rows, key=lambda row: len(row.at)):
        at = change(row.at) if row.of else ()
        if at is None or (row.of and not row.has_value):
            continue
        fields = {"name": name_for(row.name), "at": at, "text": text_for(row.text)}
        new = row.model_copy(update=fields | {"cases": tuple(map(text_for, row.cases))})
        if wider := rows.get(place := place_of(row, at)):
            text = substituted(new.text, {wider.name: f"({wider.text})"})
            own = dict(new) | {"text": text} if new.text.strip() else dict(wider)
            own["cases"] = new.cases if any(new.cases) else wider.cases
            new = DraftRow(**own | wider.model_dump(include={"key", "of", "heading", "by"}))
        rows[place] = new
    ordered = tuple(sorted(rows.values(), key=lambda row: not row.of))
    return draft.model_copy(
        update={"rows": ordered, "solve": draft.solve and name_for(draft.solve)}
    )


def _with_totals(text: str, change: Callable[[Call], Formula]) -> str:
    """With each `sum`, `mean`, `min` and `max` changed. If none is, the text stays as typed."""

    def changed(node: Formula, parts: list[Formula]) -> Formula:
        node = with_operands(node, parts)
        return change(node) if isinstance(node, Call) and node.is_reduction else node

    with suppress(InputError):
        if (new := fold(old := formula_in(text), changed)) != old:
            return format_formula(new)
    return text
