"""Lines of a sheet typed at a prompt: telling them from questions, and putting them in."""

import re
from contextlib import suppress
from dataclasses import replace

from fermi_mcts._cli.keyboard import Keyboard
from fermi_mcts._cli.terminal import complain
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import (
    ANSWER,
    Case,
    Line,
    Sheet,
    compute,
    entered,
    folded,
    joined,
    read_sheet,
    with_units_spelt,
    with_values,
)
from fermi_mcts._sheet.lines import unused_name
from fermi_mcts._units import (
    PERCENT,
    Literal,
    Operation,
    Quantity,
    Unit,
    Unknown,
    cell_name,
    parse_value,
    product_terms,
    read_unit,
    split_name,
    sum_terms,
    unknowns,
)

_SETTING = re.compile(
    r"(?:want|above|solve|target|each [\w -]+)\s*[:：]|case [^\[\]:=]+:.*=", re.IGNORECASE
)
_ASSIGNMENT = re.compile(r"([^=＝]+)[=＝](.*)")
_PROSE = re.compile(r"^(?:how|what|if|estimate|suppose|assume|given)\b|[,?？、。]|\. ", re.I)
_JOINING = re.compile(r"([-+*/×÷])\s*(.*)", re.DOTALL)
_SIGNS = {"×": "*", "÷": "/"}


def is_amendment(text: str, sheet: Sheet | None) -> bool:
    """Whether text changes a sheet, as `vans = 60` does, unlike "If vans = 60, how much fuel?"."""
    rows = [row.strip() for row in text.splitlines() if row.strip()[:1] not in ("", "#")]
    if not rows:
        return False
    if _SETTING.match(rows[0]) or rows[0].startswith("format:"):
        return True
    if not (sides := _ASSIGNMENT.match(rows[0])):
        return bool(_JOINING.match(rows[0])) and not rows[0].endswith(("?", "？"))
    name, value = split_name(sides[1].strip())[0], sides[2].partition("#")[0].strip()
    is_known = sheet is not None and folded(name) in _names(sheet)
    is_asking = value.endswith(("?", "？")) and len(value) > 1
    return not is_asking and (is_known or not _PROSE.search(name))


def amended(sheet: Sheet, text: str) -> Sheet:
    """With any lines of a `.fermi` file put in. One that begins with a sign joins the answer."""
    if joining := _JOINING.match(text):
        return _joined(sheet, _SIGNS.get(joining[1], joining[1]), joining[2])
    typed = _read(text)
    if typed.question and typed.lines:
        return typed
    if typed.want is not None or any(line.unit is not None for line in typed.lines):
        sheet = with_units_spelt(sheet) if sheet.lines else sheet
    indexes = {folded(each.name): each for each in (*sheet.indexes, *typed.indexes)}
    sheet = sheet.model_copy(update={"indexes": tuple(indexes.values())})
    for line in typed.lines:
        sheet = _with_line(sheet, line)
    settings = typed.model_dump(include={"want", "above", "solve", "target"})
    changes = {key: text or None for key, text in settings.items() if text is not None}
    cases = {case.name: dict(case.values) for case in sheet.cases}
    for case in typed.cases:
        values = {_spelt(sheet, name): value for name, value in case.values}
        cases[case.name] = cases.get(case.name, {}) | values
    merged = tuple(Case(name=name, values=tuple(each.items())) for name, each in cases.items())
    return sheet.model_copy(update={**changes, "cases": merged})


def _spelt(sheet: Sheet, name: str) -> str:
    stem, members = split_name(name)
    spelt = next((e.stem for e in sheet.lines if folded(e.stem) == folded(stem)), None)
    return cell_name(spelt or sheet.line(stem).name, members)


def completed(sheet: Sheet, keyboard: Keyboard) -> Sheet:
    """Ask for each name that has no line. A slip costs that one value, and not the rest."""
    while missing := _first_missing(sheet):
        over = None
        if missing.unit is not None:
            over = replace(read_unit(missing.unit), things=missing.things)
        try:
            sheet = sheet.with_lines(_asked_for(missing.name, over, keyboard))
        except InputError as error:
            complain(str(error))
    return sheet


def _asked_for(name: str, over: Unit | None, keyboard: Keyboard) -> Line:
    line = entered(name, keyboard.read(f"{name} =", is_reply=True), over)
    alone = Sheet(lines=(line,))
    if _first_missing(alone) is None:
        compute(alone).check()
    return line


def _first_missing(sheet: Sheet) -> Unknown | None:
    known = _names(sheet) | {folded(each.name) for each in sheet.indexes}
    for line in sheet.lines:
        with suppress(InputError):  # The line's own fault is told when the sheet is computed.
            for each in unknowns(parse_value(line.text)):
                if folded(split_name(each.name)[0]) not in known:
                    return each
    return None


def _with_line(sheet: Sheet, line: Line) -> Sheet:
    if folded(line.stem) not in _names(sheet):
        # As in a file, the last line is the answer, unless one is named so or a unit is wanted.
        is_settled = ANSWER in _names(sheet) or sheet.want is not None
        if is_settled and folded(line.name) != ANSWER:
            return sheet.with_lines(line)
        return sheet.model_copy(update={"lines": (*sheet.lines, line)})
    if all(folded(each.name) != folded(line.name) for each in sheet.lines):  # Of its members.
        return with_values(sheet, {line.name: line.text})
    old = sheet.line(line.name)
    try:
        sheet = with_values(sheet, {old.name: line.text})
        new = sheet.line(old.name)
    except InputError:
        if _is_pinned(sheet, old):
            raise
        new = line.model_copy(update={"name": old.name, "heading": old.heading})
    extras = {"unit": line.unit or new.unit, "note": line.note or new.note}
    return sheet.with_lines(new.model_copy(update=extras))


def _is_pinned(sheet: Sheet, line: Line) -> bool:
    """Whether a line must keep its kind: it is not the person's own, or a unit is wanted."""
    return sheet.want is not None or line.source != "user"


def _joined(sheet: Sheet, sign: str, text: str) -> Sheet:
    if not sheet.lines:
        raise InputError(f"There is no answer yet for {sign} to change.")
    answer = sheet.line(compute(sheet).goal_name)
    added = _read(text).lines[:1] if _ASSIGNMENT.match(text) else ()
    if added and folded(added[0].name) in _names(sheet):
        name = sheet.line(added[0].name).name
        raise InputError(f"There is a line {name!r} already. To use it, type {sign} [{name}].")
    term = Unknown(added[0].name) if added else parse_value(text)
    if sign in "+-" and _is_percentage(sheet, added[0].text if added else text):
        sign, term = "*", Operation(sign, Literal(Quantity(1)), term)  # "+ tax = 20%" is a markup.
    so_far, lines = answer.formula, [e for e in sheet.lines if e is not answer]
    other_kind = product_terms(so_far) if sign in "+-" else sum_terms(so_far)
    if len(other_kind) > 1 or not answer.uses:  # It stays in sight, as a line of its own.
        name = unused_name("subtotal", _names(sheet)) if answer.name == ANSWER else answer.name
        lines.append(answer.model_copy(update={"name": name, "unit": answer.unit or sheet.want}))
        answer = Line(name=unused_name(ANSWER, [each.name for each in lines]), text=f"[{name}]")
    step = answer.model_copy(update={"text": joined(answer, sign, term)})
    return sheet.model_copy(update={"lines": (*lines, *added, step)})


def _is_percentage(sheet: Sheet, text: str) -> bool:
    """Whether the value is one, and the answer is not."""
    trial = Line(name=unused_name("trial", _names(sheet)), text=text)
    rows = compute(Sheet(indexes=sheet.indexes, lines=(*sheet.lines, trial))).rows
    shown = [rows.get(name) for name in (trial.name, compute(sheet).goal_name)]
    return [row is not None and row.unit == PERCENT for row in shown] == [True, False]


def _read(text: str) -> Sheet:
    try:
        return read_sheet(text)
    except InputError as error:
        raise InputError(str(error).removeprefix("" if "\n" in text else "Line 1: ")) from error


def _names(sheet: Sheet) -> set[str]:
    return {folded(line.stem) for line in sheet.lines}
