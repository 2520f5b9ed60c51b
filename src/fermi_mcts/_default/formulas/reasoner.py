"""One-line formulas on the search: split an unknown into a formula, estimate it, or look it up."""

from collections import Counter
from collections.abc import Sequence
from functools import partial, reduce

from fermi_mcts._default.formulas import remedies
from fermi_mcts._default.formulas.merit import grade
from fermi_mcts._default.formulas.plan import Plan
from fermi_mcts._default.formulas.proposals import Proposals
from fermi_mcts._default.formulas.written_line import Proposal
from fermi_mcts._default.givens import find_givens
from fermi_mcts._default.guesses import Guess, Guesser
from fermi_mcts._search.path_rewards import path_rewards
from fermi_mcts._search.paths import Path
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.tree import Candidate
from fermi_mcts._sheet import sheet_fields
from fermi_mcts._units import (
    Formula,
    Quantity,
    Unknown,
    unknowns,
)

WORTH_SPLITTING = 0.6
"""An unknown whose step reward is at least this is left whole."""
SLIVER = 1e-3
ROOT = Plan()


class FormulaReasoner:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._givens = find_givens(problem.question, problem.given)
        self._guesser = Guesser(problem, self._givens)
        self._proposals = Proposals(problem, self._givens)
        self._expanded: set[Plan] = set()

    def start(self) -> Plan:
        return ROOT

    def is_finished(self, state: Plan) -> bool:
        return bool(state.steps) and not state.pending

    def propose(self, states: Sequence[Plan]) -> list[list[Candidate[Plan]]]:
        """A first visit costs nothing below the root. A second one splits the weakest unknown."""
        plans = list(dict.fromkeys(states))
        again = [self._weakest(plan) for plan in plans if plan in self._expanded - {ROOT}]
        self._proposals.draw(ROOT in plans, list(filter(self._can_split, dict.fromkeys(again))))
        self._guesser.learn(self._proposals.unknowns)
        self._expanded.update(plans)
        return [self._next_steps(plan) if plan.steps else self._first_steps() for plan in states]

    def conclude(self, states: Sequence[Plan]) -> list[Plan]:
        return [
            reduce(Plan.settling, [self._guess(each).factor for each in plan.pending], plan)
            if plan.steps
            else Plan(steps=("no usable formula or guess",))
            for plan in states
        ]

    def judge(self, states: Sequence[Plan]) -> list[float]:
        answered = {plan: plan.steps for plan in states if plan.result()}
        merit = partial(grade, givens=self._givens, question=self._problem.question)
        return path_rewards(self._problem, states, answered, merit)

    def last_step(self, state: Plan) -> str:
        return state.steps[-1] if state.steps else self._problem.question

    def paths(self, ends: Sequence[tuple[Plan, float]]) -> list[Path]:
        """A path visited twice counts once. A formula's paths share the votes that it got.

        The direct guess has as many votes as there were draws of a formula.
        """
        rewards = dict(ends)
        sharing = Counter(plan.proposal for plan in rewards)
        paths = []
        for plan, reward in rewards.items():
            votes = self._proposals.votes[plan.proposal] if plan.proposal else self._proposals.draws
            paths.append(self._path(plan, votes / sharing[plan.proposal], reward))
        return paths

    def _path(self, plan: Plan, votes: float, reward: float) -> Path:
        result = plan.result()
        if result and plan.proposal and not plan.proposal.fits:
            # Without the dimension check, a formula's number is taken for what was asked.
            unit = plan.proposal.unit
            result = Quantity(result.value / Quantity(1, unit).si, unit)
        fields = sheet_fields(plan.sheet) if result else {}
        if plan.proposal is None:
            fields.pop("formula", None)
        return Path(
            value=result.value if result else None,
            unit=result.unit if result else "",
            reward=reward,
            votes=votes,
            steps=plan.steps,
            **fields,
        )

    def _first_steps(self) -> list[Candidate[Plan]]:
        guess = self._proposals.direct
        direct = [Candidate(Plan.guessing(guess.factor), guess.reward)] if guess else []
        return direct + [
            Candidate(Plan.following(proposal, self._upright(proposal)), worth)
            for proposal, _ in self._proposals.votes.most_common()
            if (worth := self._worth(proposal.formula)) is not None
        ]

    def _upright(self, proposal: Proposal) -> Formula:
        """A ratio is upside down if it counts a sliver where the direct guess counts many."""
        direct, formula = self._proposals.direct, proposal.formula
        factors = tuple(self._guess(each).factor for each in unknowns(formula))
        result = reduce(Plan.settling, factors, Plan.following(proposal, formula)).result()
        is_ratio = proposal.fits and not proposal.unit and any(each.unit for each in factors)
        if is_ratio and result and direct and result.si < SLIVER and direct.factor.value > 1:
            return remedies.inverse(formula)
        return formula

    def _next_steps(self, plan: Plan) -> list[Candidate[Plan]]:
        unknown = self._weakest(plan)
        guess = self._guess(unknown)
        steps = [Candidate(plan.settling(guess.factor), guess.reward)]
        for parts in self._proposals.splits.get(unknown, []):
            if plan.has_room_for(parts) and (worth := self._worth(parts)) is not None:
                steps.append(Candidate(plan.splitting(unknown, parts), worth))
        return steps

    def _worth(self, formula: Formula) -> float | None:
        """`1 / (1 + H)` of the summed entropies. None if an unknown got no usable sample."""
        guesses = [self._guesser.known[unknown] for unknown in unknowns(formula)]
        if None in guesses:
            return None
        return 1 / (1 + sum(1 / max(guess.reward, 1e-6) - 1 for guess in guesses if guess))

    def _guess(self, unknown: Unknown) -> Guess:
        guess = self._guesser.known[unknown]
        assert guess is not None, "formulas with such an unknown never join the tree"
        return guess

    def _weakest(self, plan: Plan) -> Unknown:
        return min(plan.pending, key=lambda unknown: self._guess(unknown).reward)

    def _can_split(self, unknown: Unknown) -> bool:
        """Not a count or its rate: any formula of counts would pass the dimension check."""
        counted = (unknown.unit or "1/").startswith("1/")
        unsure = self._guess(unknown).reward < WORTH_SPLITTING
        return unsure and not counted and unknown not in self._proposals.splits
