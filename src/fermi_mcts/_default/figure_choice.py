"""The one figure of the files that is the answer, if the model sees one.

A small model chooses one figure well. Left to join several, it joins too many.
"""

from collections import Counter
from contextlib import suppress
from importlib.resources import files

from fermi_mcts._default.checks import proofed, unused
from fermi_mcts._default.drafts import Task, read_draft
from fermi_mcts._default.grammar import any_of
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._errors import InputError
from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.paths import Path, path_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.searches import CONSENSUS
from fermi_mcts._sheet import ANSWER, compute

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


def chosen(problem: Problem, task: Task) -> Path | None:
    """None unless the samples agree, its unit fits, and the question has no figure of its own."""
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
        return None
    with suppress(InputError):
        sheet = proofed(task, read_draft([row]), numbers, problem.wanted).sheet
        if not (compute(sheet).errors or unused(sheet, numbers)):
            return path_of(sheet, (row,), reward=1)
    return None
