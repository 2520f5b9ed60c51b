"""Whole sheets on the search: a step is a row that the model writes, and code checks each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from fermi_mcts._default.drafts import Task
from fermi_mcts._default.guesses import Guesser, guesses_from, statement
from fermi_mcts._default.reward import marks_of, marks_of_recall, merit, merit_of_change
from fermi_mcts._default.unit_fit import Fit
from fermi_mcts._default.valuation import valued
from fermi_mcts._default.writers import LineScribe, Prefix, WholeScribe
from fermi_mcts._language import Wanted
from fermi_mcts._models import traits_of
from fermi_mcts._search.path_rewards import path_rewards
from fermi_mcts._search.paths import Path, path_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import direct_requests, read_answer
from fermi_mcts._search.tree import Candidate
from fermi_mcts._sheet import Sheet, are_given, compute, recalled
from fermi_mcts._units import Unknown


class SheetReasoner:
    def __init__(self, problem: Problem, task: Task, wanted: Wanted, guesser: Guesser) -> None:
        self._problem, self._earlier, self._guesser = problem, task.earlier, guesser
        self._is_whole = task.question == problem.question and not task.earlier
        self.is_remote = traits_of(problem.model).remote
        self._scribe = (WholeScribe if self.is_remote else LineScribe)(problem, task, wanted)
        self._sheets: dict[Prefix, Sheet | None] = {}

    def start(self) -> Prefix:
        return Prefix()

    def is_finished(self, state: Prefix) -> bool:
        return state.is_finished

    def propose(self, states: Sequence[Prefix]) -> list[list[Candidate[Prefix]]]:
        return self._scribe.propose(states)

    def conclude(self, states: Sequence[Prefix]) -> list[Prefix]:
        return [self._scribe.closed(page) for page in states]

    def judge(self, states: Sequence[Prefix]) -> list[float]:
        """Only now are unknowns guessed, so a draft that fails costs no guess."""
        proofs = {page: page.proof for page in states if page.proof}
        sheets = valued([each.sheet for each in proofs.values()], self._guesser, self._earlier)
        self._sheets |= dict(zip(proofs, sheets, strict=True))
        whole = {p: replace(proofs[p], sheet=sheet) for p in proofs if (sheet := self._sheets[p])}
        answered = {page: page.rows for page in whole}
        return path_rewards(self._problem, states, answered, lambda page: self._merit(whole[page]))

    def _merit(self, proof: Fit) -> float:
        if self._earlier:
            return merit_of_change(proof.sheet, self._scribe.numbers, self._earlier)
        return merit(marks_of(proof, self._scribe.numbers))

    def last_step(self, state: Prefix) -> str:
        return state.rows[-1] if state.rows else self._problem.question

    def paths(self, ends: Sequence[tuple[Prefix, float]]) -> list[Path]:
        """The sheets share one vote by their likelihood, and the direct guess has another."""
        paths = [self._path(page, reward) for page, reward in dict(ends).items()]
        best = max(paths, key=lambda path: path.reward)
        is_guessing = not best.sheet or not are_given(best.factors)
        if is_guessing and self._is_whole and not self.is_remote and self._direct:
            paths.append(self._direct)
        return paths

    def _path(self, page: Prefix, reward: float) -> Path:
        votes = self._scribe.likelihood(page)
        if not (sheet := self._sheets.get(page)):
            return Path(value=None, unit="", reward=0, steps=page.rows, votes=votes)
        return path_of(sheet, page.rows, reward, votes)

    @cached_property
    def _direct(self) -> Path | None:
        """The model's answer outright, in the sheets' commonest dimension that it fits."""
        problem = self._problem
        texts = chain.from_iterable(problem.ask(direct_requests(problem)))
        answers = [read_answer(text, problem.wanted) for text in texts]
        sheets = list(filter(None, self._sheets.values()))
        found = [compute(each).answer.quantity for each in sheets]
        read = list(filter(None, answers))
        units = Counter(each.unit for each in found or read if any(x.fits(each.unit) for x in read))
        if not units:
            return None
        whole = Unknown("direct guess", max(units, key=units.__getitem__))
        fitting = [each if each and each.fits(whole.unit or "") else None for each in answers]
        if not (guess := guesses_from(problem, {whole: fitting})[whole]):
            return None
        figure, sheet = guess.factor, recalled(guess.factor)
        return Path(
            value=figure.value,
            unit=figure.unit,
            reward=merit(marks_of_recall(sheet, self._scribe.numbers, sheets)),
            steps=(statement(figure),),
            factors=(figure,),
            sheet=sheet,
        )
