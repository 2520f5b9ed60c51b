"""The worked questions that the adapter learns from."""

from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"


@dataclass(frozen=True)
class WorkedQuestion:
    question: str
    line: str
    """`UNIT = FORMULA`, or `none`."""


def worked_questions() -> list[WorkedQuestion]:
    worked = []
    for path in sorted(EXAMPLES.glob("*.txt")):
        for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
            question, line = block.split("\n")
            worked.append(WorkedQuestion(question.removeprefix("Q: "), line.removeprefix("F: ")))
    return worked
