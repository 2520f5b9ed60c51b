"""The model's figure for the whole question, with no sheet. It counts as one more path."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from fermi_mcts._default.guesses import guess_of, in_english, near_enough, statement
from fermi_mcts._default.prompts import as_a_name, direct_prompts
from fermi_mcts._default.reward import marks_of_recall, reward_of
from fermi_mcts._models import Request
from fermi_mcts._search.paths import Path, path_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import NUMBER_STOPS, read_answer
from fermi_mcts._sheet import Sheet, compute, recalled
from fermi_mcts._units import portable_unit

ANSWER_LIMIT = 16


class DirectGuess:
    def __init__(self, problem: Problem, sheets: Sequence[Sheet]) -> None:
        """The sheets say which units the answer may have. Their unknowns need no values yet."""
        self._problem, self._sheets, settings = problem, sheets, problem.settings
        self._units = [portable_unit(compute(each).answer.unit) for each in sheets]
        usual = statistics.mode(self._units) if sheets else problem.wanted.unit
        [name] = in_english(problem, [as_a_name(problem.question)])
        self._shown = near_enough(problem, name, usual)[:2]
        prompts = direct_prompts(problem.question, problem.wanted, self._shown)
        count = math.ceil(settings.samples / len(prompts))
        self.requests = [
            Request(each, count, NUMBER_STOPS, ANSWER_LIMIT, settings.temperature)
            for each in prompts
        ]

    def path(self) -> Path | None:
        """In the sheets' commonest unit that a sample fits. None if no sample is usable."""
        problem = self._problem
        texts = chain.from_iterable(problem.ask(self.requests))
        answers = [read_answer(text, problem.wanted) for text in texts]
        read = list(filter(None, answers))
        offered = self._units or [each.unit for each in read]
        units = Counter(unit for unit in offered if any(each.fits(unit) for each in read))
        if not units:
            return None
        unit = max(units, key=units.__getitem__)
        fitting = [each if each and each.fits(unit) else None for each in answers]
        shown = [each for each in self._shown if each.quantity.fits(unit)]
        figure = guess_of("direct guess", fitting, problem.settings.step_bandwidth, shown)
        if figure is None:
            return None
        sheet = recalled(figure)
        marks = marks_of_recall(sheet, problem.question, self._sheets)
        return path_of(sheet, (statement(figure),), reward_of(marks))
