"""Making a sheet's ranges come to a calibrated one.

One more line allows for a wrong formula, and takes what the other lines leave of that range. Where
they leave too little, the guesses are narrowed. Given and cited figures always keep their ranges.
"""

import math
from dataclasses import replace
from statistics import NormalDist

from fermi_mcts._language.hints import detect_language
from fermi_mcts._sheet.computation import compute
from fermi_mcts._sheet.factors import Factor
from fermi_mcts._sheet.lines import ANSWER, Line, Sheet, folded, unused_name
from fermi_mcts._sheet.propagation import Influence, influences_of
from fermi_mcts._sheet.rows import Computed, Row
from fermi_mcts._sheet.steps import joined, stays_a_line, without
from fermi_mcts._units import (
    PERCENT,
    Formula,
    Literal,
    Operation,
    Spread,
    Unit,
    Unknown,
    fold,
    format_formula,
    nodes,
    unknowns,
)
from fermi_mcts._units.formula import with_operands
from fermi_mcts._units.spreads import Z_95

NAMES = {"en": "allowance for a wrong formula", "ja": "式の誤りの見込み"}
NOTES = {
    "en": "Set it to 1 once you have checked the formula.",
    "ja": "式を確かめたら1にしてください。",
}
NARROWEST = 0.25
"""A guess keeps at least this share of its range, in decades."""
WIDEST = 30.0
"""In decades. The draws of a wider line would not fit in a float."""
LEAST_ALLOWED = 0.5
"""Of the range, in decades. No figure that is filled in can show that the formula is right."""


def is_allowance(line: Line | Factor | Influence) -> bool:
    return line.name in NAMES.values()


def allowance_of(sheet: Sheet | None) -> Line | None:
    """The line that allows for a wrong formula, if one step uses it and it changes no figure."""
    line = _removable(sheet) if sheet else None
    return line if sheet and line and _users(sheet, line) else None


def without_allowance(sheet: Sheet) -> Sheet:
    return _less(sheet, line) if (line := _removable(sheet)) else sheet


def with_allowance(sheet: Sheet, line: Line | None) -> Sheet:
    """The answer times that line, unless that would change its figure or its unit."""
    if line is None or any(map(is_allowance, sheet.lines)) or (computed := compute(sheet)).errors:
        return sheet
    last = computed.goal.line
    if stays_a_line(last):
        name = unused_name(ANSWER, [each.name for each in sheet.lines])
        last = Line(name=name, text=f"[{last.name}]", source="model")
    others = (each for each in sheet.lines if each.name != last.name)
    allowing = sheet.model_copy(update={"lines": (*others, line, _times(last, line))})
    return allowing if _gives_the_same(allowing, computed) else sheet


def with_allowance_of(sheet: Sheet, earlier: Sheet | None) -> Sheet:
    """With an earlier sheet's allowance, on the part of the formula that it multiplied there.

    On the whole answer, the doubt about the takings would shrink with each cost that is taken off.
    If that part cannot be found, it goes on the whole answer all the same.
    """
    if not (earlier and (line := allowance_of(earlier))) or (computed := compute(sheet)).errors:
        return sheet
    [was] = _users(earlier, line)
    step = next((row.line for row in computed.used if row.line.name == was.name), None)
    if step and (text := _with_part_times(step, _multiplied_by(was.formula, line), line)):
        allowing = sheet.with_lines(line, step.model_copy(update={"text": text}))
        if _gives_the_same(allowing, computed):
            return allowing
    return with_allowance(sheet, line)


def sized_to(sheet: Sheet, reach: float, level: float) -> tuple[Sheet, float]:
    """The sheet whose range at this level reaches so many decades either way, and that reach.

    It reaches further only where its lines cannot be narrowed that far.
    """
    computed, to_lines = compute(sheet), Z_95 / NormalDist().inv_cdf((1 + level) / 2)
    if not reach or (swings := _swings(computed)) is None:
        return sheet, reach
    answer, target = computed.answer, min(reach * to_lines, WIDEST)
    room = 100 / answer.value if answer.unit == PERCENT and 0 < answer.value <= 100 else math.inf
    guesses = {row.line.name: ends for row in computed.inputs if (ends := _guessed_range(row))}
    if sheet.is_recalled:
        own = [_ranging(answer, 10**-target, min(10**target, room))] if guesses else []
        return sheet.with_lines(*own), reach
    # Variances add, and each is a squared number of decades.
    guessed = sum(swings[name] ** 2 for name in guesses)
    kept = sum(swing**2 for name, swing in swings.items() if name not in guesses)
    allowed = max(target**2 - guessed - kept, (LEAST_ALLOWED * target) ** 2)
    left = max(target**2 - allowed - kept, 0)
    if guessed > left + 1e-9:
        share = max(math.sqrt(left / guessed), NARROWEST)
        narrowed = (
            _ranging(computed.rows[name], below**share, above**share)
            for name, (below, above) in guesses.items()
        )
        sheet, guessed = sheet.with_lines(*narrowed), guessed * share**2
    ratio = 10 ** math.sqrt(allowed)
    sheet = with_allowance(sheet, _allowance(sheet, 1 / ratio, min(ratio, room)))
    return sheet, max(reach, math.sqrt(allowed + kept + guessed) / to_lines)


def _swings(computed: Computed) -> dict[str, float] | None:
    """By line, how many decades its range moves the answer either way. None if that passes 0."""
    found = influences_of(computed, computed.answer.term.dimension.unit)
    if computed.answer.term.si <= 0 or any(min(each.low, each.high) <= 0 for each in found):
        return None
    return {each.name: abs(math.log10(each.high / each.low)) / 2 for each in found}


def _guessed_range(row: Row) -> tuple[float, float] | None:
    """A guess's ends, as multiples of its value."""
    match row.line.source, row.term.formula:
        case "model", Literal(_, _, Spread("range", (low, middle, high), False)) if low > 0:
            return low / middle, high / middle
    return None


def _ranging(row: Row, below: float, above: float) -> Line:
    """The guess, with these multiples of its value as its ends."""
    literal = row.term.formula
    assert isinstance(literal, Literal)
    spread = _spread(literal.quantity.value, below, above, figures=3)
    return row.line.model_copy(update={"text": format_formula(replace(literal, spread=spread))})


def _allowance(sheet: Sheet, below: float, above: float) -> Line:
    language = "ja" if detect_language(sheet.question) == "ja" else "en"
    text = format_formula(Literal.of(_spread(1, below, above, figures=2), Unit()))
    return Line(
        name=NAMES[language], text=text, source="model", supplied=True, note=NOTES[language]
    )


def _spread(middle: float, below: float, above: float, figures: int) -> Spread:
    low, high = (float(f"{middle * each:.{figures}g}") for each in (below, above))
    return Spread.between(min(low, middle), max(high, middle), middle)


def _removable(sheet: Sheet) -> Line | None:
    """The allowance, if no case, target or figure of the sheet depends on it."""
    line = next(filter(is_allowance, sheet.lines), None)
    if line is None or (computed := compute(sheet)).errors:
        return None
    is_varied = any(name == line.name for case in sheet.cases for name, _ in case.values)
    if is_varied or computed.answer_name == line.name or len(_users(sheet, line)) > 1:
        return None
    is_one = computed.rows[line.name].term.si == 1
    return line if is_one and _gives_the_same(_less(sheet, line), computed) else None


def _users(sheet: Sheet, line: Line) -> list[Line]:
    return [each for each in sheet.lines if folded(line.name) in map(folded, each.uses)]


def _times(step: Line, allowance: Line) -> Line:
    return step.model_copy(update={"text": joined(step, "*", Unknown(allowance.name))})


def _less(sheet: Sheet, allowance: Line) -> Sheet:
    for step in _users(sheet, allowance):
        bare = step.model_copy(update={"text": step.text.removesuffix(f" * [{allowance.name}]")})
        if _times(bare, allowance) != step:  # Otherwise it stays as it was typed.
            bare = step.model_copy(update={"text": without(step.text, allowance.name)})
        sheet = sheet.with_lines(bare)
    return sheet.model_copy(update={"lines": tuple(e for e in sheet.lines if e != allowance)})


def _multiplied_by(formula: Formula, allowance: Line) -> Formula | None:
    for node in nodes(formula):
        match node:
            case Operation("*", part, Unknown(name)) if name == allowance.name:
                return part
    return None


def _with_part_times(step: Line, old: Formula | None, allowance: Line) -> str | None:
    """The step's text, with the allowance on what has become of `old`. None if nothing has.

    That is its least part that is no smaller than `old`, and has all that is left of its names.
    """
    if not (old and (left := _names(old) & _names(formula := step.formula))):
        return None
    parts = (e for e in nodes(formula) if left <= _names(e) and len(nodes(e)) >= len(nodes(old)))
    if (part := next(parts, formula)) is formula:
        return _times(step, allowance).text

    def scaled(node: Formula, operands: list[Formula]) -> Formula:
        same = with_operands(node, operands)
        return Operation("*", same, Unknown(allowance.name)) if node is part else same

    return format_formula(fold(formula, scaled))


def _names(formula: Formula) -> set[str]:
    return {each.name for each in unknowns(formula)}


def _gives_the_same(sheet: Sheet, before: Computed) -> bool:
    if (after := compute(sheet)).errors:
        return False
    return after.goal.unit == before.goal.unit and math.isclose(after.goal.value, before.goal.value)
