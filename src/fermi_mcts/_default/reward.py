"""The path reward of a whole sheet: its marks, each of which costs a factor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fermi_mcts._default.checks import invented, unused
from fermi_mcts._default.guesses import sureness
from fermi_mcts._default.numbers import Number
from fermi_mcts._default.unit_fit import Fit
from fermi_mcts._language.hints import names_a_share
from fermi_mcts._sheet import Row, Sheet, compute, unit_warnings


class Marks(NamedTuple):
    """What may count against a sheet."""

    recalled: float
    """It is the direct guess, which passes every check for free."""
    lone_guess: float
    """It is one guessed line under another name, or one line of the several that were written."""
    shares: float
    """Guessed ones, which a small model adds when it has lost its way."""
    sliver: float
    """It counts less than one of something."""
    scatter: float
    """Of its guesses' samples: -2 ln r, summed over their entropy rewards r.

    So a factor of 0.21 multiplies by each r to the power -2 ln 0.21, which is 3.1.
    """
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
    recalled=0.43,
    lone_guess=0.41,
    shares=0.62,
    sliver=0.21,
    scatter=0.21,
    unused=0.34,
    invented=0.5,
    unit_warning=0.32,
    moves=0.52,
    cut_short=0.28,
    overflow=0.28,
)
"""Fitted to measured errors, as `python -m benchmarks.reward` does."""


def marks_of(fit: Fit, numbers: Sequence[Number], *, is_recalled: bool = False) -> Marks:
    sheet, computed = fit.sheet, compute(fit.sheet)
    guessed = [row.line.name for row in computed.inputs if row.line.source == "model"]
    answer = computed.answer
    named = sum(not row.line.supplied for row in computed.inputs)
    return Marks(
        recalled=is_recalled,
        lone_guess=named == 1 and bool(guessed or fit.idle) and not is_recalled,
        shares=sum(map(names_a_share, guessed)),
        sliver=_counts_things(answer) and answer.value < 1,
        scatter=-math.log(max(sureness(sheet), 1e-9)),
        unused=len(unused(sheet, numbers)),
        invented=invented(sheet, numbers),
        unit_warning=bool(unit_warnings(computed)),
        moves=fit.moves,
        cut_short=fit.is_cut_short,
        overflow=answer.quantity.unit == "percent" and answer.value > 100,
    )


def marks_of_recall(sheet: Sheet, numbers: Sequence[Number], rivals: Sequence[Sheet]) -> Marks:
    """Of the direct guess, which counts things if a sheet for the same question does."""
    answer = compute(sheet).answer.quantity
    is_count = not answer.unit and any(_counts_things(compute(each).answer) for each in rivals)
    marks = marks_of(Fit(sheet), numbers, is_recalled=True)
    return marks._replace(sliver=is_count and answer.value < 1)


def _counts_things(answer: Row) -> bool:
    """Whole things, and not so many for each of another."""
    powers = [power for _, power in answer.unit.things]
    return bool(powers) and min(powers) > 0 and not answer.unit.powers


def reward_of(marks: Marks, factors: Marks = FACTORS) -> float:
    return math.prod(map(math.pow, factors, marks))
