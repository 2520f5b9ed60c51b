"""The prompts that show a model how to write a sheet. Their examples are model-written.

A guess in an example starts with "about". A model that writes line by line sees a `?` there.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

from fermi_mcts._default.drafts import Draft, Task, read_example
from fermi_mcts._models import Prompt
from fermi_mcts._sheet import Line
from fermi_mcts._units import literals, parse_value, write_unit

GUESS = "about "

_QUESTIONS = (
    "Turn each question into a short sheet that computes its answer, and write nothing else. "
    "'want' is the answer's unit. Then give each input a line, with a name that makes sense alone "
    "and a unit. Copy the numbers that the question gives. Where it takes thought, first write a "
    "'plan', and set 'aside' each number that does not matter. "
    "{guesses} The last line is the answer, as a formula over [names]. Units convert by "
    "themselves, so write no conversion factors. Counted things are units too, and must cancel. "
    "Use Known figures by their exact names. Write names in the question's language, and units in "
    "English."
)
_LEFT_OPEN = "Write ? for a value that is not given."
_GUESSED = "For a value that is not given, write 'about' and a range that you are 90% sure of."


def prompt_for(task: Task, *, with_guesses: bool = False, adapted: bool = False) -> Prompt:
    """An adapter was trained on the bare task, and needs no examples."""
    prompt = Prompt() if adapted else _prompt(with_guesses)
    return prompt.asking(task.written() + "\n")


def examples_in(name: str) -> list[tuple[Task, Draft]]:
    text = Path(__file__).with_name("examples").joinpath(f"{name}.txt").read_text(encoding="utf-8")
    return [read_example(block) for block in text.split("\n\n")]


@cache
def _prompt(with_guesses: bool) -> Prompt:
    examples = []
    for task, draft in examples_in("questions"):
        rows = draft.rows() if with_guesses else line_by_line(draft)
        examples.append((task.written() + "\n", "\n".join(rows)))
    return Prompt(_QUESTIONS.format(guesses=_GUESSED if with_guesses else _LEFT_OPEN), (*examples,))


def line_by_line(draft: Draft) -> list[str]:
    """The rows as the grammar has them."""
    return _left_open(draft).rows()


def _left_open(draft: Draft) -> Draft:
    def opened(line: Line) -> Line:
        if not line.text.startswith(GUESS):
            return line
        [guess] = literals(parse_value(line.text))
        return line.model_copy(update={"text": f"? {write_unit(guess.unit)}"})

    return replace(draft, lines=tuple(map(opened, draft.lines)))
