"""A sheet made of the files' figures alone. A small model cannot join them, so code does."""

from fermi_mcts._documents.derivation import Working
from fermi_mcts._language import Wanted
from fermi_mcts._models import traits_of
from fermi_mcts._search.paths import Path, path_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._sheet import ANSWER, Line, Sheet, compute, line_of, write_line
from fermi_mcts._sheet.figures import Figure
from fermi_mcts._sheet.lines import unused_name
from fermi_mcts._sheet.periods import period_line
from fermi_mcts._units import format_formula, format_quantity, parse_value, write_unit

OTHER_READING = 0.5
"""The reward of a second reading, which widens the range and never wins."""


def is_left_to_the_model(problem: Problem) -> bool:
    """Whether the model is to join the files' figures: it is large, or the user steers it."""
    is_steered = problem.earlier or problem.given or problem.settings.writer != "auto"
    return bool(is_steered) or traits_of(problem.model).remote


def from_the_files(problem: Problem) -> list[Path]:
    """Empty if a figure is missing, or if the sheet is left to the model."""
    if is_left_to_the_model(problem):
        return []
    workings = problem.knowledge.worked_out(problem.wanted)
    sheets = [_sheet(each, problem.wanted) for each in workings]
    if not sheets or not sheets[0]:
        return []
    problem.notes.update(workings[0].caveats)
    for other in filter(None, sheets[1:]):
        value = format_quantity(compute(other).answer.quantity, figures=3)
        problem.notes[f"The files can also be read as {value}: {other.lines[-1].text}."] += 1
    return [
        path_of(each, tuple(map(write_line, each.lines)), OTHER_READING**place)
        for place, each in enumerate(sheets)
        if each
    ]


def _sheet(working: Working[Figure], wanted: Wanted) -> Sheet | None:
    lines: list[Line] = []
    for figure in working.inputs:
        name = unused_name(figure.name, [ANSWER, *(each.name for each in lines)])
        lines.append(line_of(figure.factor(name)))
    text = working.formula.format(*(f"[{each.name}]" for each in lines))
    if working.period:
        lines.append(period_line(working.period, (each.name for each in lines)))
        text += f" * [{lines[-1].name}]"
    lines.append(Line(name=ANSWER, text=format_formula(parse_value(text)), source="document"))
    sheet = Sheet(want=wanted.unit if wanted.named else None, lines=tuple(lines))
    if (computed := compute(sheet)).errors:
        return None
    return sheet.model_copy(update={"want": write_unit(computed.answer.unit) or "count"})
