"""What a typed sheet leaves unsaid and yet shows: which ton it means, or how it is to be converted.

Each is spelt out in the sheet's text before it is computed, so the rows show what was understood.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.clock import with_times_of_day
from fermi_mcts._sheet.lines import Line, Sheet, Unsettled
from fermi_mcts._units import Literal, Pi, Unit, nodes, read_unit, shown_unit
from fermi_mcts._units.dimensions import COUNT, ENERGY, LENGTH, TIME
from fermi_mcts._units.doubts import AS_TYPED, Ambiguity, ambiguities
from fermi_mcts._units.units import TURN, angles_in, turns_in

if TYPE_CHECKING:
    from fermi_mcts._sheet.rows import Computed, Row

Compute = Callable[[Sheet], "Computed"]

_WORD = re.compile(r"\b([A-Za-z]{3,}?)s?\b")
_FORCES = ("N", "kN", "lbf", "kgf", "foot_pound")
_TURN_NUMERALS = (360, 180, 6.283, 3.1416, 57.3, 0.1047, 9.549, 9549, 5252, 63025)
"""Numbers with which people convert turns by hand."""


def spelt_out(sheet: Sheet, compute: Compute) -> tuple[Sheet, Unsettled | None]:
    """The sheet as it is meant, and the first doubt that it cannot settle."""
    if not any(line.source == "user" for line in sheet.lines):
        return sheet, None
    sheet = _with_shown_units(sheet)
    try:
        sheet = with_times_of_day(sheet)
    except Unsettled as doubt:
        return sheet, doubt
    names = " ".join([sheet.question, *(line.name for line in sheet.lines)])
    values = [_without_unit(line.text, line.unit) for line in sheet.lines]
    wanted = [each for each in (sheet.want, *(line.unit for line in sheet.lines)) if each]
    found = ambiguities(values, wanted, names)
    meanings = {each: each.shown[0] for each in found if _typed_in(sheet, each)}
    try:
        for ambiguity in meanings:
            meanings[ambiguity] = _meaning(sheet, ambiguity, meanings, compute)
        return _converted(_respelt(sheet, meanings), compute), None
    except Unsettled as doubt:
        return _respelt(sheet, meanings), doubt


def as_typed(computed: Computed, sheet: Sheet) -> Computed:
    """With the lines of the sheet that was spelt out, for editing and saving."""
    lines = {line.name: line for line in sheet.lines}
    rows = {
        name: replace(row, line=lines.get(name, row.line)) for name, row in computed.rows.items()
    }
    return replace(computed, sheet=sheet, rows=rows)


def repeated_words(sheet: Sheet) -> list[str]:
    """The words that stand in several values. They are no slips, and may be counted things."""
    words = (set(_WORD.findall(text)) for _, text in _texts(sheet))
    return [word for word, count in Counter(chain(*words)).items() if count > 1]


def _with_shown_units(sheet: Sheet) -> Sheet:
    """The sheet with `26.2 miles in km` as `26.2 miles -> km`, unless `want` overrides it."""
    changed = []
    for line in sheet.lines[:-1] if sheet.want else sheet.lines:
        with suppress(InputError):
            if line.unit is None and not line.is_unknown and (unit := shown_unit(line.text)):
                changed.append(line.model_copy(update={"unit": unit}))
    return sheet.with_lines(*changed) if changed else sheet


def _without_unit(text: str, shown: str | None) -> str:
    """A value without the unit that it is to be shown in: "26.2 miles", of "26.2 miles in km"."""
    return re.sub(rf"(?:in|into|to|as) +{re.escape(shown)} *$", "", text) if shown else text


def _texts(sheet: Sheet) -> Iterator[tuple[Line, str]]:
    for line in sheet.lines:
        yield from ((line, text) for text in (line.text, line.unit) if text)
    if sheet.want:
        yield sheet.lines[-1], sheet.want


def _typed_in(sheet: Sheet, ambiguity: Ambiguity) -> Line | None:
    typed = ((line, text) for line, text in _texts(sheet) if line.source == "user")
    return next((line for line, text in typed if ambiguity.is_in(text)), None)


def _respelt(sheet: Sheet, meanings: dict[Ambiguity, str]) -> Sheet:
    def respelt(text: str | None) -> str | None:
        for ambiguity, meaning in meanings.items():
            text = text and ambiguity.respell(text, meaning)
        return text

    if all(meaning == AS_TYPED for meaning in meanings.values()):
        return sheet
    lines = tuple(
        line.model_copy(update={"text": respelt(line.text), "unit": respelt(line.unit)})
        for line in sheet.lines
    )
    return sheet.model_copy(update={"lines": lines, "want": respelt(sheet.want)})


def _meaning(
    sheet: Sheet, ambiguity: Ambiguity, others: dict[Ambiguity, str], compute: Compute
) -> str:
    """The meaning that the sheet shows or computes with, or any if all give one answer."""

    def answers(meanings: tuple[str, ...]) -> dict[str, Row]:
        results = {each: compute(_respelt(sheet, others | {ambiguity: each})) for each in meanings}
        return {each: result.answer for each, result in results.items() if not result.errors}

    possible = answers(ambiguity.shown) or answers(ambiguity.hinted) or answers(ambiguity.meanings)
    if len(possible) < 2:
        return next(iter(possible), ambiguity.shown[0])
    first, *rest = possible.values()
    if all(_agree(first.term.si, each.term.si) and first.unit == each.unit for each in rest):
        return next(iter(possible))
    # So many pints are so many pints, whichever their size.
    is_a_name = re.fullmatch(r"[a-z ]+|[A-Z][a-z]{2,}|[A-Z]{3,}", ambiguity.spelling)
    if is_a_name and all(_agree(first.value, each.value) for each in rest) and answers((AS_TYPED,)):
        return AS_TYPED
    line = _typed_in(sheet, ambiguity) or sheet.lines[-1]
    typed = line.text if ambiguity.is_in(line.text) and len(line.text) < 60 else ambiguity.spelling
    offers = (each.replace(AS_TYPED, ambiguity.spelling) for each in possible)
    spellings = " or ".join(
        repr(ambiguity.respell(typed, each) if ambiguity.is_in(typed) else each) for each in offers
    )
    raise Unsettled(line.name, f"{ambiguity.spelling!r} has several meanings. Write {spellings}.")


def _agree(a: float, b: float) -> bool:
    return math.isclose(a, b) or (math.isnan(a) and math.isnan(b))


def _converted(sheet: Sheet, compute: Compute) -> Sheet:
    """With the conversions that are no factor of units: mpg to L/100km, and turns to angles."""
    computed = compute(sheet)
    units = [unit for row in computed.rows.values() for unit in (row.unit, row.term.unit)]
    if not (computed.errors or any(turns_in(each) or angles_in(each) for each in units)):
        return sheet
    unshown = tuple(line.model_copy(update={"unit": None}) for line in sheet.lines)
    plain = compute(sheet.model_copy(update={"lines": unshown, "want": None}))
    for line in sheet.lines:
        wanted = line.unit or (sheet.want if line.name == plain.answer_name else None)
        row = plain.rows.get(line.name)
        if row is None or line.is_unknown or (wanted is None and line.name != plain.answer_name):
            continue
        try:
            unit = read_unit(wanted) if wanted else Unit(row.unit.powers)
        except InputError:
            continue
        if conversion := _inversion(row, unit) or _turning(row, unit, plain):
            value = _without_unit(line.text, shown_unit(line.text))
            return sheet.with_lines(line.model_copy(update={"text": conversion.format(value)}))
    return sheet


def _inversion(row: Row, wanted: Unit) -> str | None:
    """The template that inverts a value, as from L/100km to mpg or from a pace to a speed."""
    kinds = [Unit.of(symbol).dimension for symbol, _ in wanted.powers]
    is_economy = len(kinds) == 2 and LENGTH in kinds and {LENGTH**3, ENERGY, TIME} & set(kinds)
    return "1 / ({})" if is_economy and row.term.dimension * wanted.dimension == COUNT else None


def _turning(row: Row, wanted: Unit, computed: Computed) -> str | None:
    """The template that converts between turns and angles, where the wanted unit needs it."""
    unit = row.term.unit
    leaves = [node for each in computed.rows.values() for node in nodes(each.term.formula)]
    written = [each for each in leaves if isinstance(each, Literal)]
    turns, angles = turns_in(unit) - turns_in(wanted), angles_in(wanted) - angles_in(unit)
    is_all_angles = not any(turns_in(each.unit) or _hertz(each.unit) for each in written)
    if is_all_angles and any(angles_in(each.unit) > 0 for each in written):
        angles = angles_in(wanted) - 1  # A product drops its radians.
    is_torque = wanted.dimension == (ENERGY / TIME if turns > 0 else ENERGY) and any(
        symbol in _FORCES
        for each in (wanted, *(e.unit for e in written))
        for symbol, _ in each.powers
    )
    hertz = _hertz(unit) - _hertz(wanted)
    if angles and angles == hertz and not turns:
        turns, turn = hertz, "360 degree"
    elif abs(turns) == 1 and (turns == angles or is_torque):
        turn = f"360 degree/{TURN}"
    else:
        return None
    bare = [each.quantity.value for each in written if not each.unit]
    if Pi() in leaves or any(
        math.isclose(a, b, rel_tol=2e-3) for a in bare for b in _TURN_NUMERALS
    ):
        if is_torque:
            return None
        raise Unsettled(
            row.line.name,
            "Turns convert to angles by themselves, so pi or 360 would count twice. Leave it out, "
            f"or write it as 360 degree/{TURN}.",
        )
    return f"({{}}) {'*' if turns > 0 else '/'} ({turn})"


def _hertz(unit: Unit) -> float:
    return sum(power for symbol, power in unit.powers if symbol.endswith("Hz"))
