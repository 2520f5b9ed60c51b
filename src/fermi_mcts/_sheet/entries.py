"""A sheet with a person's own values, units and cases."""

import re
from collections.abc import Mapping
from contextlib import suppress

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.computation import compute
from fermi_mcts._sheet.factors import Factor, factor_of
from fermi_mcts._sheet.indexes import layout_of
from fermi_mcts._sheet.lines import FILL_IN, Case, Line, LineError, Sheet, folded, names_in
from fermi_mcts._sheet.rows import Row
from fermi_mcts._sheet.steps import substituted
from fermi_mcts._sheet.typed import entered, is_fraction_alone
from fermi_mcts._units import PERCENT, Call, Unit, literals, nodes, parse_value, split_name

Values = Mapping[str, str | float]

_SIGNED_PERCENTAGE = re.compile(r"\s*([-+−])\s*([0-9.,]+ ?%)\s*")


def with_values(sheet: Sheet, values: Values) -> Sheet:
    """The sheet with a person's own figures, each of the kind that its line had."""
    rows = compute(sheet).rows
    lines = []
    for typed, value in values.items():
        named = _named(sheet, typed)
        for old in named:
            row = rows.get(old.name) or (None if old in sheet.lines else rows.get(old.uses[0]))
            text = _built_on(old, row, typed, str(value)) if row and not old.is_unknown else value
            # An exception stays as it is, unless it has to follow a change such as `+10%`.
            is_exception = len(split_name(old.name)[1]) > len(split_name(folded(typed))[1])
            has_own_line = len(split_name(named[0].name)[1]) == len(split_name(folded(typed))[1])
            follows = folded(old.stem) in (folded(split_name(each)[0]) for each in old.uses)
            if not is_exception or not (has_own_line if text == str(value) else follows):
                lines.append(_typed_over(old, row, text))
    changed = sheet.with_lines(*lines) if lines else sheet
    if len(changed.lines) > len(sheet.lines):
        _refuse_wider_sums(rows, compute(changed).rows)
    return changed


def _typed_over(old: Line, row: Row | None, value: str | float) -> Line:
    over = row.unit if row else None
    if over == PERCENT and is_fraction_alone(old.text) and is_fraction_alone(str(value)):
        over = Unit()  # A share that is typed as a fraction is typed over as one.
    new = entered(old.name, value, over, row.term.si if row else 0)
    kept = {"unit", "heading"} | (set() if old.note == FILL_IN else {"note"})
    return old.model_copy(update=new.model_dump(exclude=kept))


def _named(sheet: Sheet, typed: str) -> list[Line]:
    """The lines that a typed name means: its own, then its members', or a new exception."""
    stem, members = split_name(folded(typed))
    kin = sorted((e for e in sheet.lines if folded(e.stem) == stem), key=lambda e: e.name != e.stem)
    if not (members and kin):
        return kin or [sheet.line(stem if members else typed)]
    layout = layout_of(sheet.indexes)
    place, places = layout.place(typed.strip()), {}
    for line in kin:
        with suppress(InputError):  # A fault is told when the sheet is computed.
            places[line] = layout.place(line.name).items()
    by_width = sorted(places, key=lambda line: len(places[line]))
    within = [line for line in by_width if places[line] >= place.items()]
    wider = [line for line in by_width if places[line] < place.items()]
    if place.items() in places.values() or (within and not wider):
        return within
    base = wider[-1] if wider else kin[0]
    return [Line(name=layout.name_of(base.stem, place), text=f"[{base.name}]"), *within]


def _refuse_wider_sums(before: Mapping[str, Row], after: Mapping[str, Row]) -> None:
    """Raises if a member's new value makes a bare `sum` run over one more index."""

    def summed(row: Row) -> set[str]:
        calls = (node for node in nodes(row.term.formula) if isinstance(node, Call))
        return {index for call in calls for index in call.over}

    for name, row in after.items():
        named = name in before and not row.is_implied and summed(row) - summed(before[name])
        if named and any(
            isinstance(e, Call) and e.is_reduction and not e.over for e in nodes(row.line.formula)
        ):
            raise LineError(
                name,
                f"With that value, it would run over {named.pop()!r} too. "
                "Write the indexes that it is to run over, as in sum([takings], site).",
            )


def _built_on(line: Line, row: Row, typed: str, text: str) -> str:
    """The new text, in which `+10%` and the line's own name start from its old value."""
    old = f"({line.text})"
    is_share = row.unit.powers[:1] == PERCENT.powers or (not row.unit and abs(row.value) <= 1)
    if (change := _SIGNED_PERCENTAGE.fullmatch(text)) and not is_share:
        return f"{old} {change[1]} {change[2]}"
    return substituted(text, {typed: old})


def adjusted(
    sheet: Sheet,
    values: Values,
    unit: str | None,
    above: str | float | None,
    solve: str | None = None,
    target: str | float | None = None,
) -> Sheet:
    """With other values, and with each setting that is given. `unit` is its `want`."""
    if solve is not None and above is None:
        sheet = sheet.model_copy(update={"above": None})  # It was for another answer.
    if unit is not None:
        sheet = with_units_spelt(sheet).model_copy(update={"want": unit})
    settings = {"above": above, "solve": solve, "target": target}
    given = {key: str(value) for key, value in settings.items() if value is not None}
    return with_values(sheet, values).model_copy(update=given)


def with_units_spelt(sheet: Sheet) -> Sheet:
    """The sheet with a unit after each bare setting and case value, to outlast a change."""
    computed = compute(sheet)
    rows = {folded(name): row for name, row in computed.rows.items()}

    def spelt(case: Case) -> Case:
        values = ((name, with_unit_of(rows.get(folded(name)), text)) for name, text in case.values)
        return Case(name=case.name, values=tuple(values))

    above = sheet.above and with_unit_of(computed.rows.get(computed.answer_name), sheet.above)
    target = sheet.target and with_unit_of(computed.rows.get(computed.goal_name), sheet.target)
    cases = tuple(map(spelt, sheet.cases))
    return sheet.model_copy(update={"above": above, "target": target, "cases": cases})


def with_unit_of(row: Row | None, text: str) -> str:
    """A bare number with the unit that the line is shown in. Any other text is left as it is."""
    with suppress(InputError):  # A fault is told where the value is used.
        if row and not names_in(text) and not any(e.unit for e in literals(parse_value(text))):
            return entered(row.line.name, text, row.unit, row.term.si).text
    return text


def in_case(sheet: Sheet, case: Case) -> Sheet:
    return with_values(sheet.model_copy(update={"cases": ()}), dict(case.values))


def user_factor(name: str, value: str | float) -> Factor:
    """A figure or a range ("20 to 60 kg") that the user states before a search."""
    line = entered(name, value)
    if line.is_unknown:
        raise LineError(line.name, "A given figure needs a value.")
    return factor_of(compute(Sheet(lines=(line,))).answer)
