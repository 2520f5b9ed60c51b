"""What a follow-up can do to a sheet."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import (
    Case,
    Line,
    Sheet,
    compute,
    folded,
    substituted,
    unused_name,
    with_units_spelt,
    with_values,
    without,
)
from fermi_mcts._units import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Unit,
    Unknown,
    currency_of,
    fold,
    format_formula,
    parse_value,
    read_unit,
    split_name,
    with_known_nouns,
    write_unit,
)
from fermi_mcts._units.formula import with_operands


def ready_to_follow(sheet: Sheet) -> Sheet:
    """With its answer's unit as its `want` alone, where a follow-up can change it."""
    goal = compute(sheet).goal
    sheet = with_units_spelt(sheet).with_lines(goal.line.model_copy(update={"unit": None}))
    return sheet.model_copy(update={"want": write_unit(goal.unit) or "count"})


def unsolved(sheet: Sheet) -> Sheet:
    return sheet.model_copy(update={"solve": None, "target": None})


def in_order(sheet: Sheet) -> Sheet:
    """As it is, but with each step after the lines that it uses."""
    waiting: dict[str, list[Line]] = defaultdict(list)
    for line in sheet.lines:
        waiting[folded(line.stem)].append(line)
    ordered: list[Line] = []

    def place(name: str) -> None:
        kin = waiting.pop(name, [])
        for used in (used for line in kin for used in line.uses):
            place(folded(split_name(used)[0]))
        ordered.extend(kin)

    for name in list(waiting):
        place(name)
    return sheet.model_copy(update={"lines": tuple(ordered)})


def with_formula(sheet: Sheet, name: str, text: str) -> Sheet:
    """The line's own name in the text stands for what it was. An input stays, as "NAME before"."""
    if any(line.stem == split_name(name)[0] != line.name for line in sheet.lines):
        return with_values(sheet, {name: text})  # Each member builds on its own value.
    old, new = sheet.line(name), Line(name=name, text=text, source="model")
    if old.uses or not _uses(new, name):
        step = with_term(new, name, old.text)
        return sheet.with_lines(
            old.model_copy(
                update={"text": step.text, "source": "model", "citation": None, "note": ""}
            )
        )
    before = unused_name(f"{name} before", [line.name for line in sheet.lines])
    return sheet.with_lines(
        old.model_copy(update={"name": before}), with_term(new, name, f"[{before}]")
    )


def with_unknown(sheet: Sheet, old: str, new: str) -> Sheet:
    """With an unknown of the same kind in a line's place."""
    unit = write_unit(compute(sheet).rows[old].unit)
    unknown = Line(name=new, text=f"? {unit}".rstrip(), source="model")
    lines = (unknown if e.name == old else with_term(e, old, f"[{new}]") for e in sheet.lines)
    return sheet.model_copy(update={"lines": tuple(lines)})


def without_line(sheet: Sheet, name: str) -> Sheet:
    """The terms that it is part of go with it. If that would leave no answer, it goes alone."""
    gone, lines = {folded(name)}, []
    for line in in_order(sheet).lines:
        if folded(line.stem) in gone:
            continue
        if gone.isdisjoint(map(folded, line.uses)):
            lines.append(line)
        elif rest := _less(line.formula, gone):
            lines.append(line.model_copy(update={"text": format_formula(rest)}))
        else:
            gone.add(folded(line.name))
    if folded(compute(sheet).answer_name) in gone:
        others = (line for line in sheet.lines if line.stem != name)
        lines = [line.model_copy(update={"text": without(line.text, name)}) for line in others]
    return sheet.model_copy(update={"lines": tuple(lines)})


def _less(formula: Formula, gone: set[str]) -> Formula | None:
    """What is left when these names count as nothing. None if nothing is."""

    def rest(node: Formula, parts: list[Formula | None]) -> Formula | None:
        match node, parts:
            case Unknown(name), _ if folded(name) in gone:
                return None
            case Operation("+", _, _), [None, right]:
                return right
            case Operation("-", _, _), [None, right]:
                return right and Negation(right)
            case Operation("+" | "-" | "/" | "^", _, _), [left, None]:
                return left
            case Operation("*" | "/" | "^", _, _), [left, right] if _is_one(right):
                return left
            case Operation("^", _, _), [left, _] if _is_one(left):
                return left
        kept = [part for part in parts if part]
        if isinstance(node, Call) and node.function in ("min", "max") and kept and parts[1:]:
            return with_operands(node, kept) if kept[1:] else kept[0]  # A cap or a floor goes.
        return with_operands(node, kept) if len(kept) == len(parts) else None

    return fold(formula, rest)


def _is_one(formula: Formula | None) -> bool:
    return formula == Literal.of(1, Unit())


def in_unit(sheet: Sheet, want: str | None, earlier: Sheet) -> Sheet:
    """As it is if that fits, or else over another period or in another currency."""
    versions = _versions(sheet, want or "count", earlier)
    for version in (written := next(versions), *versions):
        if not compute(version).errors:
            return version
    raise next(iter(compute(written).errors.values()))


def _versions(sheet: Sheet, want: str, earlier: Sheet) -> Iterator[Sheet]:
    unit = with_known_nouns(want, want, read_unit)
    sheet = _exchanged(sheet, unit)
    yield sheet.model_copy(update={"want": want})
    yield without_period(sheet).model_copy(update={"want": want})
    # "In tonnes" and "per van" leave unsaid the rest of the old unit.
    old = compute(earlier).answer.unit
    period = Unit(tuple(each for each in old.powers if each[1] < 0))
    for whole in (unit * period, Unit(old.powers, unit.things)) if unit.things else [unit * period]:
        yield sheet.model_copy(update={"want": write_unit(whole) or "count"})


def without_period(sheet: Sheet) -> Sheet:
    """A rate again, if a period was supplied to make an amount of it."""
    periods = [
        name
        for name, row in compute(sheet).rows.items()
        if row.line.supplied and row.quantity.fits("s")
    ]
    return without_line(sheet, periods[0]) if periods else sheet


def _exchanged(sheet: Sheet, unit: Unit) -> Sheet:
    answer = compute(sheet).answer
    old, new = (currency_of(write_unit(Unit(each.powers))) for each in (answer.unit, unit))
    if not (old and new) or old == new:
        return sheet
    name = unused_name(f"exchange rate from {old} to {new}", [e.name for e in sheet.lines])
    rate = Line(name=name, text=f"? {new}/{old}", source="model")
    own = answer.line.name
    return in_order(with_formula(sheet.with_lines(rate), own, f"[{own}] * [{name}]"))


def pruned(sheet: Sheet, earlier: Sheet) -> Sheet:
    """Without the lines that the answer does not use, unless they stood aside before too."""
    kept = {row.line.name for row in compute(sheet).used}
    aside = compute(earlier).rows.keys() - {row.line.name for row in compute(earlier).used}
    kept |= aside | {name for line in sheet.lines if line.name in aside for name in line.uses}
    lines = tuple(line for line in sheet.lines if line.name in kept)
    over = {index for row in compute(sheet).used for index in row.over}
    indexes = tuple(each for each in sheet.indexes if each.name in over or aside)
    left = sheet.model_copy(update={"lines": lines, "indexes": indexes})
    cases = (_what_holds(case, left) for case in sheet.cases)
    return left.model_copy(update={"cases": tuple(filter(None, cases))})


def _what_holds(case: Case, sheet: Sheet) -> Case | None:
    """The case with those of its values that the sheet still takes. None if it loses them all."""
    values: tuple[tuple[str, str], ...] = ()
    for value in case.values:
        with suppress(InputError):
            if not compute(with_values(sheet, dict([value]))).errors:
                values += (value,)
    return case.model_copy(update={"values": values}) if values or not case.values else None


def _uses(step: Line, name: str) -> bool:
    return folded(name) in map(folded, step.uses)


def with_term(step: Line, name: str, term: str) -> Line:
    """With the term wherever the name stood, and no more brackets than it needs."""
    if not _uses(step, name):
        return step
    text = substituted(step.text, {name: f"({term})"})
    return step.model_copy(update={"text": format_formula(parse_value(text))})
