"""The path reward of a whole sheet: its marks, each of which costs a factor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fermi_mcts._default.checks import invented, unused
from fermi_mcts._default.numbers import numbers_of, with_this_year
from fermi_mcts._default.unit_fit import Fit
from fermi_mcts._language.hints import names_a_share
from fermi_mcts._sheet import Row, Sheet, are_given, compute, factors_of, unit_warnings

LEAST_SENSE = 0.001
MOST_SPREAD = 4
MOST_SCATTER = 6


class Marks(NamedTuple):
    """What may count against a sheet."""

    nonsense: float
    """-ln p, for the probe's chance p that it makes sense."""
    spread: float
    """Half the width, in decades, of the range that its lines' ranges would give a product."""
    scatter: float
    """Of the direct guess's samples: -2 ln r, for their entropy reward r."""
    lone_line: float
    """It guesses nothing, and is one line of the several that were written."""
    shares: float
    """Guessed ones, which a small model adds when it has lost its way."""
    sliver: float
    """It counts less than one of something."""
    unused: float
    """Numbers of the question."""
    invented: float
    unit_warning: float
    """Its counted things do not cancel, or a conversion may count twice."""
    moves: float
    cut_short: float
    """Code wrote its answer."""
    overflow: float
    """It is a percentage over 100, which is more often upside down than true."""


FACTORS = Marks(
    nonsense=0.47,
    spread=0.58,
    scatter=0.64,
    lone_line=0.34,
    shares=0.83,
    sliver=0.24,
    unused=0.5,
    invented=0.55,
    unit_warning=0.4,
    moves=0.3,
    cut_short=0.33,
    overflow=0.28,
)
"""Fitted to the loss of `benchmarks.reward`, with the probe's held-out chances, except `unused`.

Quiz questions are full of numbers that do not matter, and would make it 1. A user's numbers do.
"""


def marks_of(fit: Fit, question: str, sense: float | None = None) -> Marks:
    sheet, computed = fit.sheet, compute(fit.sheet)
    numbers = with_this_year(numbers_of(question))
    inputs = [each for each in factors_of(sheet) if not each.supplied]
    guessed = [each.name for each in inputs if each.source == "model"]
    reaches = [math.log10(each.high / each.low) / 2 for each in inputs if each.low > 0]
    answer = computed.answer
    return Marks(
        nonsense=0 if sense is None else -math.log(max(sense, LEAST_SENSE)),
        spread=0 if are_given(inputs) else min(math.hypot(*reaches), MOST_SPREAD),
        scatter=0,
        lone_line=len(inputs) == 1 and bool(fit.idle) and not guessed,
        shares=sum(map(names_a_share, guessed)),
        sliver=_counts_things(answer) and answer.value < 1,
        unused=len(unused(sheet, numbers)),
        invented=invented(sheet, numbers),
        unit_warning=bool(unit_warnings(computed)),
        moves=fit.moves,
        cut_short=fit.is_cut_short,
        overflow=answer.quantity.unit == "percent" and answer.value > 100,
    )


def marks_of_recall(sheet: Sheet, question: str, rivals: Sequence[Sheet]) -> Marks:
    """Of the direct guess, which counts things if a sheet for the same question does."""
    answer = compute(sheet).answer.quantity
    is_count = not answer.unit and any(_counts_things(compute(each).answer) for each in rivals)
    [figure] = factors_of(sheet)
    scatter = min(-2 * math.log(figure.confidence), MOST_SCATTER) if figure.confidence else 0
    marks = marks_of(Fit(sheet), question)
    return marks._replace(scatter=scatter, sliver=is_count and answer.value < 1)


def _counts_things(answer: Row) -> bool:
    """Whole things, and not so many for each of another."""
    powers = [power for _, power in answer.unit.things]
    return bool(powers) and min(powers) > 0 and not answer.unit.powers


def reward_of(marks: Marks, factors: Marks = FACTORS) -> float:
    return math.prod(map(math.pow, factors, marks))
