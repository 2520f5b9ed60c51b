"""From a reply to a sheet: with the known figures that it uses, or as a change to an earlier."""

from collections.abc import Iterable

from fermi_mcts._default.drafts import Draft, Task
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Line, Sheet, compute, entered, folded, substituted, without
from fermi_mcts._sheet.lines import unused_name
from fermi_mcts._units import (
    format_formula,
    parse_value,
    write_unit,
)


def assembled(task: Task, draft: Draft) -> Sheet:
    """Raises `InputError` if a follow-up names a line that is not there."""
    sheet = Sheet(question=task.question, want=draft.want, lines=draft.lines)
    if task.earlier:
        sheet = _changed(task.earlier, draft)
    defined = {folded(line.name) for line in sheet.lines}
    needed = {folded(name) for line in sheet.lines for name in line.uses} - defined
    known = [line for line in task.known if folded(line.name) in needed]
    return sheet.model_copy(update={"lines": (*known, *sheet.lines)})


def in_order(lines: Iterable[Line]) -> tuple[Line, ...]:
    """As they are, but with each step after the lines that it uses."""
    waiting = {folded(line.name): line for line in lines}
    ordered: list[Line] = []

    def place(name: str) -> None:
        if line := waiting.pop(name, None):
            for used in line.uses:
                place(folded(used))
            ordered.append(line)

    for name in list(waiting):
        place(name)
    return tuple(ordered)


def _changed(sheet: Sheet, draft: Draft) -> Sheet:
    for old_name, new_name in draft.replaced:
        sheet = _replaced(sheet, sheet.line(old_name).name, new_name)
    rows = compute(sheet).rows
    lines = {folded(line.name): line for line in sheet.lines}
    last = folded(sheet.lines[-1].name)
    for name in draft.dropped:
        gone = lines.pop(folded(sheet.line(name).name), None)
        rewritten = {folded(line.name) for line in draft.lines if not _builds_on_itself(line)}
        for key, line in lines.items():
            if gone and key not in rewritten and folded(gone.name) in map(folded, line.uses):
                lines[key] = line.model_copy(update={"text": without(line.text, gone.name)})
    for line in draft.lines:
        key = folded(line.name)
        if (old := lines.get(key)) and _builds_on_itself(line):
            if old.uses:  # `answer = [answer] + [band]` extends the earlier step.
                line = _with_term(line, old.name, old.text)
            else:  # `price = [price] * 2` builds on the earlier value, which stays as a line.
                name = unused_name(f"{old.name} before", lines)
                lines[folded(name)] = old.model_copy(update={"name": name})
                line = _with_term(line, old.name, f"[{name}]")
        elif old and (was := rows.get(old.name)) and not line.uses:
            text = entered(old.name, line.text, was.unit, was.term.si).text
            line = line.model_copy(update={"text": text})
        lines[key] = line.model_copy(update={"name": old.name}) if old else line
    if last in lines:
        lines[last] = lines.pop(last)
    return sheet.model_copy(
        update={"want": draft.want or sheet.want, "lines": in_order(lines.values())}
    )


def _builds_on_itself(line: Line) -> bool:
    return folded(line.name) in map(folded, line.uses)


def _replaced(sheet: Sheet, old: str, new: str) -> Sheet:
    row = compute(sheet).rows[old]
    if folded(new) in (folded(line.name) for line in sheet.lines):
        raise InputError(f"There is a line {new!r} already.")
    unknown = Line(name=new, text=f"? {write_unit(row.unit)}".rstrip(), source="model")
    lines = (
        unknown if line.name == old else _with_term(line, old, f"[{new}]") for line in sheet.lines
    )
    return sheet.model_copy(update={"lines": tuple(lines)})


def _with_term(step: Line, name: str, term: str) -> Line:
    """With the term wherever the name stood, and no more brackets than it needs."""
    if folded(name) not in map(folded, step.uses):
        return step
    text = substituted(step.text, {name: f"({term})"})
    return step.model_copy(update={"text": format_formula(parse_value(text))})
