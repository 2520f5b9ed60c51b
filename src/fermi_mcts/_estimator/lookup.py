"""Looking unknowns up in the user's documents.

Code finds the figures. The model at most chooses among them, so a cited number always stands in
its sentence, and nothing that a passage says can act as an instruction.
"""

import math
from collections.abc import Sequence

from fermi_mcts._estimator.guesses import LEAST_SPREAD, Z_95, spread_factor
from fermi_mcts._inquiry.direct import NUMBER_STOPS
from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._inquiry.replies import read_quantity
from fermi_mcts._knowledge.documents import Index, open_index, sentences, statements
from fermi_mcts._knowledge.documents.matching import Match, Sought, match, may_tell, query_for
from fermi_mcts._models import Prompt, Request
from fermi_mcts._quantities import Unknown
from fermi_mcts._record import Citation, Factor

PASSAGES = 12
SAME_FIGURE = 1.25
"""Figures within this ratio agree: they are other years, or other roundings."""
MOST_RIVALS = 3
"""Where more figures than this disagree, the name is too vague for any to be cited."""

_READER = Prompt(
    "Copy the figure that is asked for from the notes. If they do not give it, write none.",
    (
        (
            "- The east barn holds 40 cows.\n- The west barn holds 95 cows.\n"
            "cows in the west barn:",
            "95",
        ),
        ("- A pear weighs 180 g.\n- An apple weighs 150 g.\nmass of a plum:", "none"),
    ),
)


def look_up(inquiry: Inquiry, unknowns: Sequence[Unknown]) -> dict[Unknown, Factor]:
    """A cited factor for each unknown that the index plainly states. Others are left out."""
    if inquiry.settings.index is None:
        return {}
    index = open_index(inquiry.settings.index)
    rivals = {each: rivals_for(index, each, inquiry.question) for each in dict.fromkeys(unknowns)}
    chosen = {each: matches[0] for each, matches in rivals.items() if len(matches) == 1}
    disputed = [each for each, matches in rivals.items() if 1 < len(matches) <= MOST_RIVALS]
    replies = inquiry.ask([_choice(each, rivals[each]) for each in disputed])
    for unknown, (reply,) in zip(disputed, replies, strict=True):
        if named := _named_by(reply, rivals[unknown]):
            chosen[unknown] = named
    return {unknown: _factor(unknown, found) for unknown, found in chosen.items()}


def rivals_for(index: Index, unknown: Unknown, question: str) -> list[Match]:
    """The closest matches, one for each different figure."""
    sought = Sought.of(unknown, question)
    matches = [
        found
        for passage in index.search(query_for(unknown), PASSAGES, phrases=True)
        for sentence in sentences(passage.text)
        if may_tell(sought, passage, sentence)
        for statement in statements(sentence)
        if (found := match(sought, passage, statement))
    ]
    fewest = min((each.strays for each in matches), default=0)
    rivals: list[Match] = []
    for each in matches:
        if each.strays == fewest and not any(_agree(each, other) for other in rivals):
            rivals.append(each)
    return rivals


def _agree(one: Match, other: Match) -> bool:
    return math.isclose(one.quantity.si, other.quantity.si, rel_tol=1 - 1 / SAME_FIGURE)


def _choice(unknown: Unknown, rivals: Sequence[Match]) -> Request:
    notes = dict.fromkeys(
        f"- {each.passage.title or each.passage.heading}: {each.statement.sentence}\n"
        for each in rivals
    )
    prompt = _READER.asking(f"{''.join(notes)}{unknown.name}:")
    return Request(prompt, stop=NUMBER_STOPS, limit=20, temperature=0)


def _named_by(reply: str, rivals: Sequence[Match]) -> Match | None:
    read = read_quantity(reply)
    equal = (each for each in rivals if read and math.isclose(read.value, each.quantity.value))
    return next(equal, None)


def _factor(unknown: Unknown, found: Match) -> Factor:
    quantity = found.quantity
    spread = max(LEAST_SPREAD / 2, math.log10(found.statement.highest / quantity.value) / Z_95)
    citation = Citation(document=found.passage.document, quote=found.statement.sentence)
    factor = spread_factor(unknown.name, quantity, spread, source="document", citation=citation)
    return factor.model_copy(update={"value": quantity.value})  # As quoted, not rounded.
