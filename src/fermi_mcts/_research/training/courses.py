"""What an adapter is taught: prompts and replies, exactly as the estimator lays them out."""

import random
from dataclasses import dataclass, replace

from fermi_mcts._default.prompts import adapter_prompt
from fermi_mcts._default.sheet_prompts import line_by_line, prompt_for
from fermi_mcts._models import Writer
from fermi_mcts._research.training.worked import worked_questions, worked_sheets


@dataclass(frozen=True)
class Course:
    writer: Writer
    texts: list[tuple[str, str]]
    """Each prompt, and the reply to learn."""
    trained_share: float
    """Of the model's layers, from the top."""

    def limited(self, count: int | None) -> "Course":
        """An even sample of the examples."""
        step = max(len(self.texts) // count, 1) if count else 1
        return replace(self, texts=self.texts[::step][:count])


def course_for(writer: Writer) -> Course:
    if writer == "formulas":
        lines = [(adapter_prompt(each.question), f" {each.line}\n") for each in worked_questions()]
        return Course(writer, lines, 2 / 3)
    texts = [
        (prompt_for(task, adapted=True).text, "\n".join(line_by_line(task, draft)) + "\n")
        for task, draft in worked_sheets()
    ]
    # The files go by subject, and a limit must not leave the last of them out.
    return Course(writer, random.Random(0).sample(texts, len(texts)), 1 / 2)
