"""The paper's path reward: the model judges whether a solution's units are consistent."""

import re
from collections.abc import Sequence

from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._models import Prompt, Request

UNCLEAR = 0.5

_RUBRIC = Prompt(
    "You are a strict checker of unit consistency. Judge whether the steps give a dimensionally "
    "plausible result for the quantity asked. Reply with a reason of one or two sentences, then "
    '{"score": x}, then </answer>. The score is 1.0 if the units are consistent, 0.5 if they are '
    "unclear but possible, and 0.0 if they are inconsistent."
)
_WITH_EXAMPLES = Prompt(
    _RUBRIC.instruction,
    (
        (
            "Question: How far does a postman walk in a week?\n"
            "Distance walked per day = 12 km\nWorking days per week = 5\n"
            "Multiply 12 km by 5 = 60 km\nAnswer = 60 km\nVerdict:",
            'Km per day times days is a distance, as asked. {"score": 1.0}</answer>',
        ),
        (
            "Question: How many crates fit in a van?\n"
            "Volume of a van = 9 m^3\nMass of a crate = 15 kg\n"
            "Divide 9 by 15 = 0.6\nAnswer = 0.6\nVerdict:",
            'A volume divided by a mass is not a count. {"score": 0.0}</answer>',
        ),
        (
            "Question: How much flour does a bakery use in a day?\n"
            "Loaves baked = 400\nFlour needed = 0.5\n"
            "Multiply 400 by 0.5 = 200\nAnswer = 200\nVerdict:",
            'No units are given, though it could be kg. {"score": 0.5}</answer>',
        ),
    ),
)
_SCORE = re.compile(r"""score["']?\s*:\s*["']?(1(?:\.0+)?|0(?:\.\d+)?)(?![\d.]\d|\d)""", re.I)


def read_verdict(reply: str) -> float | None:
    scores = _SCORE.findall(reply)
    return float(scores[-1]) if scores else None


def judge(inquiry: Inquiry, solutions: Sequence[Sequence[str]]) -> list[float]:
    """A reward for each solution, given as its steps."""
    # With no example of brevity a reason runs longer, and one that meets the limit is lost.
    prompt, limit = (_WITH_EXAMPLES, 96) if inquiry.settings.judge_examples else (_RUBRIC, 256)
    requests = [
        Request(
            prompt.asking("\n".join([f"Question: {inquiry.question}", *steps, "Verdict:"])),
            stop=("</answer>", "\nQuestion:"),
            limit=limit,
            temperature=inquiry.settings.temperature,
        )
        for steps in solutions
    ]
    verdicts = [read_verdict(reply) for (reply,) in inquiry.ask(requests)]
    if unread := verdicts.count(None):
        advice = "" if prompt.examples else " A small model may need --judge-examples."
        inquiry.notes[f"The judge's reply could not be read, and counted as 0.5.{advice}"] += unread
    return [UNCLEAR if verdict is None else verdict for verdict in verdicts]
