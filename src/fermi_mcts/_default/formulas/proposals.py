"""Asking the model for formulas and a direct guess, and keeping count of what it proposes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fermi_mcts._default.formulas.written_line import Proposal, read_proposal
from fermi_mcts._default.givens import Givens
from fermi_mcts._default.guesses import Guess, guesses_from
from fermi_mcts._default.prompts import formula_prompt, subquestion
from fermi_mcts._errors import InputError
from fermi_mcts._models import Request
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import direct_request, read_answer
from fermi_mcts._search.screening import NO_QUANTITY, sounds_quantitative
from fermi_mcts._units import (
    Dimension,
    Formula,
    Literal,
    Unknown,
    dimension_of,
    substitute,
    unknowns,
)

FORMULA_LIMIT = 96
SPLITS_PER_UNKNOWN = 2
WHOLE_ANSWER = "direct guess"


class Proposals:
    def __init__(self, problem: Problem, givens: Givens) -> None:
        self._problem = problem
        self._givens = givens
        self._variables: dict[tuple[str, Dimension], Unknown] = {}
        self.draws = 0
        """Formulas sampled for the whole question, usable or not."""
        self.votes: Counter[Proposal] = Counter()
        self.splits: dict[Unknown, list[Formula]] = {}
        self.direct: Guess | None = None

    @property
    def unknowns(self) -> list[Unknown]:
        formulas = [proposal.formula for proposal in self.votes]
        formulas += [parts for splits in self.splits.values() for parts in splits]
        return [unknown for formula in formulas for unknown in unknowns(formula)]

    def draw(self, for_question: bool, to_split: Sequence[Unknown]) -> None:
        """Sample new formulas, all in one batch. The first draw brings the direct guess too."""
        problem, wanted = self._problem, self._problem.wanted
        requests = [self._request(subquestion(u), u.unit, SPLITS_PER_UNKNOWN) for u in to_split]
        if for_question:
            question = self._givens.known_to(problem.question)
            unit = wanted.unit if wanted.named or wanted.unit in ("", "USD") else None
            requests.append(self._request(question, unit, problem.settings.candidates))
        if is_first := for_question and not self.draws:
            requests.append(direct_request(problem, problem.settings.samples))

        replies = iter(problem.ask(requests))
        for unknown in to_split:
            self.splits[unknown] = self._read_splits(unknown, next(replies))
        if for_question:
            self._count_votes(next(replies))
        if is_first:
            self.direct = self._read_direct(next(replies))

    def _request(self, question: str, unit: str | None, samples: int) -> Request:
        adapted = self._problem.is_taught("formulas")
        temperature = self._problem.settings.temperature
        prompt = formula_prompt(question, unit, adapted=adapted)
        return Request(prompt, samples, ("\n",), FORMULA_LIMIT, temperature, adapted=adapted)

    def _count_votes(self, lines: Sequence[str]) -> None:
        problem, wanted = self._problem, self._problem.wanted
        declined = sum(line.strip().lower() == "none" for line in lines) > len(lines) / 2
        if declined and not self.draws and not sounds_quantitative(problem.question):
            raise InputError(NO_QUANTITY)
        self.draws += len(lines)
        for line in lines:
            proposal = read_proposal(line, wanted.unit, wanted.period, problem.question)
            if proposal and (proposal.fits or problem.settings.path_reward != "dimensions"):
                formula = self._unified(self._givens.named(proposal.formula))
                is_bare_guess = isinstance(formula, Literal) and formula.quantity.value != 1
                if not is_bare_guess:
                    self.votes[replace(proposal, formula=formula)] += 1

    def _read_splits(self, unknown: Unknown, lines: Sequence[str]) -> list[Formula]:
        proposals = [read_proposal(line, unknown.unit) for line in lines]
        return [
            self._unified(proposal.formula)
            for proposal in dict.fromkeys(proposals)
            if proposal and proposal.fits
            if (names := [part.name for part in unknowns(proposal.formula)])
            if unknown.name not in names
        ]

    def _read_direct(self, texts: Sequence[str]) -> Guess | None:
        """In the question's dimension or, where that is open, the one that most formulas have."""
        wanted = self._problem.wanted
        answers = [read_answer(text, wanted) for text in texts]
        units = Counter(proposal.unit for proposal in self.votes.elements())
        units = units or Counter(answer.unit for answer in answers if answer)
        unit = max(units, key=units.__getitem__, default="") if wanted.unit is None else wanted.unit
        whole = Unknown(WHOLE_ANSWER, unit)
        fitting = [answer if answer and answer.fits(unit) else None for answer in answers]
        return guesses_from(self._problem, {whole: fitting})[whole]

    def _unified(self, formula: Formula) -> Formula:
        """One name is one variable, in whatever unit it was first declared."""
        first: dict[Formula, Formula] = {
            each: self._variables.setdefault((each.name, dimension_of(each.unit or "")), each)
            for each in unknowns(formula)
        }
        return substitute(formula, first)
