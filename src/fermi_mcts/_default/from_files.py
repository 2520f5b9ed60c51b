"""An answer from the user's files alone.

A small model chooses one figure well. Left to join several, it joins too many, so code joins them.
"""

from collections import Counter
from contextlib import suppress
from importlib.resources import files

from fermi_mcts._default.checks import finished_sheet, unused
from fermi_mcts._default.drafts import Task, read_draft
from fermi_mcts._default.grammar import any_of
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._documents.derivation import Working
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import Wanted
from fermi_mcts._models import Prompt, Request, traits_of
from fermi_mcts._search.paths import Path, path_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.selection import CONSENSUS
from fermi_mcts._sheet import ANSWER, Line, Sheet, compute, line_of, with_period, write_line
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._sheet.lines import unused_name
from fermi_mcts._units import format_formula, format_quantity, parse_value, write_unit

OTHER_READING = 0.5
"""The reward of a second reading, which widens the range and never wins."""


def is_left_to_the_model(problem: Problem) -> bool:
    """Whether the model is to join the files' figures: it is large, or the user steers it."""
    return bool(problem.earlier or problem.given) or traits_of(problem.model).remote


def from_the_files(problem: Problem) -> list[Path]:
    """Empty if a figure is missing, or if the sheet is left to the model."""
    if is_left_to_the_model(problem):
        return []
    return _worked_out(problem) or _chosen(problem)


def _worked_out(problem: Problem) -> list[Path]:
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
    lines.append(Line(name=ANSWER, text=format_formula(parse_value(text)), source="document"))
    sheet = Sheet(want=wanted.unit if wanted.named else None, lines=tuple(lines))
    if working.period:
        sheet = with_period(sheet, working.period)
    if (computed := compute(sheet)).errors:
        return None
    return sheet.model_copy(update={"want": write_unit(computed.answer.unit) or "count"})


LIMIT = 80
REFUSALS = ("several", "missing")

_EXAMPLES = files(__package__).joinpath("examples", "choices.txt").read_text("utf-8").strip()
_CHOICES = Prompt(
    "Name the one known figure that answers each question. Write several if figures would have to "
    "be combined, and missing if the figure is not there.",
    tuple(
        (f"{task}\n", row)
        for task, _, row in (each.rpartition("\n") for each in _EXAMPLES.split("\n\n"))
    ),
)


def _chosen(problem: Problem) -> list[Path]:
    """The one figure that answers, if the samples agree and the question has none of its own."""
    known = tuple(line_of(each.factor()) for each in problem.knowledge.relevant())
    if not known:
        return []
    task = Task(problem.question, known)
    settings, numbers = problem.settings, numbers_of(task.question)
    choices = any_of([*(f"[{line.name}]" for line in task.known), *REFUSALS])
    request = Request(
        _CHOICES.asking(task.written() + "\n"),
        settings.samples,
        limit=LIMIT,
        temperature=settings.temperature,
        grammar=f'start: ROW\nROW: "{ANSWER} = " {choices}',
    )
    [texts] = problem.ask([request])
    [(row, count)] = Counter(texts).most_common(1)
    if count < CONSENSUS * len(texts) or not row.endswith("]"):
        return []
    with suppress(InputError):
        sheet = finished_sheet(task, read_draft([row]), numbers, problem.wanted).sheet
        if not (compute(sheet).errors or unused(sheet, numbers)):
            return [path_of(sheet, (row,), reward=1)]
    return []
