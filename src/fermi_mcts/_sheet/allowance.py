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
from fermi_mcts._sheet.lines import ANSWER, Line, Sheet, unused_name
from fermi_mcts._sheet.propagation import Influence, influences_of
from fermi_mcts._sheet.rows import Computed, Row
from fermi_mcts._sheet.steps import joined, stays_a_line, without
from fermi_mcts._units import PERCENT, Literal, Spread, Unit, Unknown, format_formula, sum_terms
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
    """The line that allows for a wrong formula, if the answer is still just multiplied by it."""
    line = next(filter(is_allowance, sheet.lines), None) if sheet else None
    if not (sheet and line) or (computed := compute(sheet)).errors:
        return None
    row = computed.rows[line.name]
    users = [each for each in computed.rows.values() if line.name in each.uses]
    is_sought = computed.answer_name == line.name
    is_varied = any(name == line.name for case in sheet.cases for name, _ in case.values)
    is_plain = users == [computed.goal] and row.term.si == 1 and not (is_sought or is_varied)
    return line if is_plain and _gives_the_same(_less(sheet, line), computed) else None


def without_allowance(sheet: Sheet) -> Sheet:
    return _less(sheet, line) if (line := allowance_of(sheet)) else sheet


def with_allowance(sheet: Sheet, line: Line | None) -> Sheet:
    """The answer times that line, unless that would change its figure or its unit."""
    if line is None or any(map(is_allowance, sheet.lines)) or (computed := compute(sheet)).errors:
        return sheet
    last = computed.goal.line
    if stays_a_line(last):
        name = unused_name(ANSWER, [each.name for each in sheet.lines])
        last = Line(name=name, text=f"[{last.name}]", source="model")
    step = last.model_copy(update={"text": joined(last, "*", Unknown(line.name))})
    others = (each for each in sheet.lines if each.name != last.name)
    allowing = sheet.model_copy(update={"lines": (*others, line, step)})
    return allowing if _gives_the_same(allowing, computed) else sheet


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


def _less(sheet: Sheet, allowance: Line) -> Sheet:
    last = compute(sheet).goal.line
    text = last.text.removesuffix(f" * [{allowance.name}]")  # So that it stays as it was typed.
    if text == last.text or len(sum_terms(Line(name=ANSWER, text=text).formula)) > 1:
        text = without(last.text, allowance.name)
    step = last.model_copy(update={"text": text})
    lines = tuple(step if each == last else each for each in sheet.lines if each != allowance)
    return sheet.model_copy(update={"lines": lines})


def _gives_the_same(sheet: Sheet, before: Computed) -> bool:
    if (after := compute(sheet)).errors:
        return False
    return after.goal.unit == before.goal.unit and math.isclose(after.goal.value, before.goal.value)
