"""Telling a question about a quantity from any other text, so that no figure is invented."""

import re

from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.problem import Problem

NO_QUANTITY = 'That does not ask for a quantity. Try a question such as "How many ...?".'

_QUANTITATIVE = re.compile(
    r"\bhow (?!(?:to|do|does|did|can|could|should|would|is|are|was|come|about)\b)\w+"
    r"|\b(?:estimate|number of|size|total|amount|cost|price|mass|weight|volume|area|length|height"
    r"|distance|speed|energy|population|fraction|percentage|probability|odds)\b"
    r"|何[^でがをかの？?]|いくつ|いくら|どの[くぐ]らい|どれ[くぐ]らい|どれだけ|推定|規模",
    re.IGNORECASE,
)
_QUALITATIVE = re.compile(r"^(?:who|whom|whose|where|why)\b|^\W*[a-z]*\W*$", re.IGNORECASE)

_SCREEN = Prompt(
    "Does the text ask for a number or an amount? Reply yes or no.",
    (
        ("Text: What is the longest river in Spain?\nAsks for a number:", "no"),
        ("Text: Bricks in a two-storey house\nAsks for a number:", "yes"),
        ("Text: good morning to you\nAsks for a number:", "no"),
        ("Text: What is the pressure at the bottom of a lake?\nAsks for a number:", "yes"),
        ("Text: Write a poem about rain.\nAsks for a number:", "no"),
        ("Text: What does a barber earn?\nAsks for a number:", "yes"),
    ),
)


def sounds_quantitative(question: str) -> bool:
    return bool(_QUANTITATIVE.search(question)) or wanted_unit(question).unit is not None


def screen_by_rule(question: str) -> None:
    """Refuse at once what plainly asks for no quantity."""
    if _QUALITATIVE.search(question) and not sounds_quantitative(question):
        raise InputError(NO_QUANTITY)


def is_doubtful(problem: Problem) -> bool:
    return not (sounds_quantitative(problem.question) or problem.wanted.named)


def screen_by_model(problem: Problem) -> None:
    """Ask the model about a doubtful text. The adapter needs no asking: it declines by itself."""
    if not is_doubtful(problem) or problem.adapter_writes:
        return
    prompt = _SCREEN.asking(f"Text: {problem.question}\nAsks for a number:")
    [(reply,)] = problem.ask([Request(prompt, stop=("\n", ".", ","), limit=6, temperature=0)])
    if reply.strip(" *").lower() == "no":
        raise InputError(NO_QUANTITY)
