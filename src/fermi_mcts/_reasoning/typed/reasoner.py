"""Typed steps on the search: split an unknown into a formula, estimate it, or look it up."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

from fermi_mcts._errors import InputError
from fermi_mcts._models import Request
from fermi_mcts._quantities import Formula, Quantity, Unknown, format_formula, unknowns
from fermi_mcts._reasoning.direct import direct_request
from fermi_mcts._reasoning.inquiry import Inquiry
from fermi_mcts._reasoning.judge import judge
from fermi_mcts._reasoning.replies import read_answer
from fermi_mcts._reasoning.screening import NO_QUANTITY, sounds_quantitative
from fermi_mcts._reasoning.typed.formulas import MOST_UNKNOWNS, Proposal, read_proposal
from fermi_mcts._reasoning.typed.givens import find_givens
from fermi_mcts._reasoning.typed.grading import DIRECT_VOTES, grade
from fermi_mcts._reasoning.typed.guesses import Guess, Guesser, guesses_from
from fermi_mcts._reasoning.typed.lookup import look_up
from fermi_mcts._reasoning.typed.plan import WHOLE_ANSWER, Plan
from fermi_mcts._reasoning.typed.prompts import formula_prompt, subquestion
from fermi_mcts._record import Path
from fermi_mcts._search import Candidate

FORMULA_LIMIT = 96
SPLITS_PER_UNKNOWN = 2
WORTH_SPLITTING = 0.6
"""An unknown whose step reward is at least this is left whole."""
ROOT = Plan()


class TypedReasoner:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._givens = find_givens(inquiry.question, inquiry.given)
        self._guesser = Guesser(inquiry, self._givens, look_up)
        self._direct: list[Guess] = []
        self._votes: Counter[Proposal] = Counter()
        self._draws = 0
        self._splits: dict[Unknown, list[Formula]] = {}
        self._expanded: set[Plan] = set()

    def start(self) -> Plan:
        return ROOT

    def is_finished(self, state: Plan) -> bool:
        return bool(state.steps) and not state.pending

    def propose(self, states: Sequence[Plan]) -> list[list[Candidate[Plan]]]:
        """A first visit costs nothing below the root. A second one splits the weakest unknown."""
        plans = list(dict.fromkeys(states))
        again = [self._weakest(plan) for plan in plans if plan in self._expanded - {ROOT}]
        self._draw(ROOT in plans, [unknown for unknown in again if self._can_split(unknown)])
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
        answered = [plan for plan in states if plan.result()]
        match self._inquiry.settings.path_reward:
            case "dimensions":
                rewards = [grade(plan, self._givens) for plan in answered]
            case "judge":
                rewards = judge(self._inquiry, [plan.steps for plan in answered])
            case "none":
                rewards = [1.0] * len(answered)
        earned = dict(zip(answered, rewards, strict=True))
        return [earned.get(plan, 0.0) for plan in states]

    def last_step(self, state: Plan) -> str:
        return state.steps[-1] if state.steps else self._inquiry.question

    def paths(self, ends: Sequence[tuple[Plan, float, int]]) -> list[Path]:
        """A path visited twice counts once. A formula's paths share the votes that it got."""
        first_visits = {plan: (reward, tokens) for plan, reward, tokens in reversed(ends)}
        plans = list(dict.fromkeys(plan for plan, _, _ in ends))
        sharing = Counter(plan.proposal for plan in plans)
        paths = []
        for plan in plans:
            votes = self._votes[plan.proposal] if plan.proposal else DIRECT_VOTES * self._draws
            paths.append(self._path(plan, votes / sharing[plan.proposal], *first_visits[plan]))
        return paths

    def _path(self, plan: Plan, votes: float, reward: float, tokens: int) -> Path:
        result = plan.result()
        if result and plan.proposal and not plan.proposal.fits:
            # Without the dimension check, a formula's number is taken for what was asked.
            unit = plan.proposal.unit
            result = Quantity(result.value / Quantity(1, unit).si, unit)
        return Path(
            value=result.value if result else None,
            unit=result.unit if result else "",
            reward=reward,
            votes=votes,
            steps=plan.steps,
            formula=format_formula(plan.formula) if plan.formula and plan.proposal else None,
            factors=plan.factors,
            tokens=tokens,
        )

    def _draw(self, at_root: bool, to_split: list[Unknown]) -> None:
        """Sample new formulas in one batch, and then their unknowns in another."""
        inquiry, wanted = self._inquiry, self._inquiry.wanted
        requests = [
            self._formula_request(subquestion(each), each.unit, SPLITS_PER_UNKNOWN)
            for each in to_split
        ]
        if at_root:
            question = self._givens.known_to(inquiry.question)
            unit = wanted.unit if wanted.named or wanted.unit in ("", "USD") else None
            requests.append(self._formula_request(question, unit, inquiry.settings.candidates))
        if first_draw := at_root and not self._draws:
            requests.append(direct_request(inquiry, inquiry.settings.samples))

        replies = iter(inquiry.ask(requests))
        for unknown in to_split:
            self._splits[unknown] = self._read_splits(unknown, next(replies))
        if at_root:
            self._count_votes(next(replies))
        formulas = [proposal.formula for proposal in self._votes]
        formulas += [parts for unknown in to_split for parts in self._splits[unknown]]
        self._guesser.learn(unknown for formula in formulas for unknown in unknowns(formula))
        if first_draw:
            self._direct = self._read_direct(next(replies))

    def _formula_request(self, question: str, unit: str | None, samples: int) -> Request:
        adapted, temperature = self._inquiry.adapted, self._inquiry.settings.temperature
        prompt = formula_prompt(question, unit, adapted=adapted)
        return Request(prompt, samples, ("\n",), FORMULA_LIMIT, temperature, adapted=adapted)

    def _count_votes(self, lines: Sequence[str]) -> None:
        inquiry, wanted = self._inquiry, self._inquiry.wanted
        declined = sum(line.strip().lower() == "none" for line in lines)
        if declined > len(lines) / 2 and not sounds_quantitative(inquiry.question):
            raise InputError(NO_QUANTITY)
        self._draws += len(lines)
        for line in lines:
            proposal = read_proposal(line, wanted.unit, wanted.period, inquiry.question)
            if proposal and (proposal.fits or inquiry.settings.path_reward != "dimensions"):
                formula = self._givens.named(proposal.formula)
                self._votes[Proposal(formula, proposal.unit, proposal.fits)] += 1

    def _read_splits(self, unknown: Unknown, lines: Sequence[str]) -> list[Formula]:
        proposals = [read_proposal(line, unknown.unit) for line in lines]
        return [
            proposal.formula
            for proposal in dict.fromkeys(proposals)
            if proposal and proposal.fits
            if (names := [part.name for part in unknowns(proposal.formula)])
            if unknown.name not in names
        ]

    def _read_direct(self, texts: Sequence[str]) -> list[Guess]:
        wanted = self._inquiry.wanted
        answers = [read_answer(text, wanted) for text in texts]
        units = Counter(proposal.unit for proposal in self._votes.elements())
        units = units or Counter(answer.unit for answer in answers if answer)
        unit = max(units, key=units.__getitem__, default="") if wanted.unit is None else wanted.unit
        fitting = [answer if answer and answer.fits(unit) else None for answer in answers]
        guesses = guesses_from(self._inquiry, {Unknown(WHOLE_ANSWER, unit): fitting})
        return [guess for guess in guesses.values() if guess]

    def _first_steps(self) -> list[Candidate[Plan]]:
        direct = [Candidate(Plan.guessing(guess.factor), guess.reward) for guess in self._direct]
        return direct + [
            Candidate(Plan.following(proposal), worth)
            for proposal, _ in self._votes.most_common()
            if (worth := self._worth(proposal.formula)) is not None
        ]

    def _next_steps(self, plan: Plan) -> list[Candidate[Plan]]:
        unknown = self._weakest(plan)
        guess = self._guess(unknown)
        steps = [Candidate(plan.settling(guess.factor), guess.reward)]
        for parts in self._splits.get(unknown, []):
            split = plan.splitting(unknown, parts)
            worth = self._worth(parts)
            if worth is not None and len(split.pending + list(plan.factors)) <= MOST_UNKNOWNS:
                steps.append(Candidate(split, worth))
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
        return unsure and not counted and unknown not in self._splits
