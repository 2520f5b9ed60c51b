"""The published reasoner: steps are lines of prose, and the model does the arithmetic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fermi_mcts._models import Request
from fermi_mcts._paper import prose
from fermi_mcts._paper.prose import Steps
from fermi_mcts._paper.step_rewards import NEUTRAL, Assumption, needs_samples, step_rewards
from fermi_mcts._search.path_rewards import path_rewards
from fermi_mcts._search.paths import Findings, Path, search
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import in_one_unit, read_answer, read_quantity
from fermi_mcts._search.selection import agree
from fermi_mcts._search.tree import Candidate


def paper(problem: Problem) -> Iterator[Findings]:
    settings = problem.settings
    for findings in search(
        PaperReasoner(problem),
        iterations=settings.iterations,
        wave=settings.wave,
        depth=settings.depth,
        branching=settings.branching,
        exploration=settings.exploration,
    ):
        yield findings
        if settings.early_stop and agree(findings.paths, problem.wanted):
            return


@dataclass
class PaperReasoner:
    problem: Problem

    def start(self) -> Steps:
        return ()

    def is_finished(self, state: Steps) -> bool:
        return prose.is_solved(state)

    def propose(self, states: Sequence[Steps]) -> list[list[Candidate[Steps]]]:
        proposed = zip(states, prose.next_steps(self.problem, states), strict=True)
        options = [[(*steps, line) for line in lines] for steps, lines in proposed]
        rewards = self._rate([steps for group in options for steps in group])
        return [[Candidate(steps, rewards[steps]) for steps in group] for group in options]

    def conclude(self, states: Sequence[Steps]) -> list[Steps]:
        return prose.with_answers(self.problem, states)

    def judge(self, states: Sequence[Steps]) -> list[float]:
        answered = {each: each for each in states if read_answer(each[-1], self.problem.wanted)}
        return path_rewards(self.problem, states, answered)

    def last_step(self, state: Steps) -> str:
        return state[-1] if state else self.problem.question

    def paths(self, ends: Sequence[tuple[Steps, float]]) -> list[Path]:
        """One for each iteration. As in the paper, an ending that is reached again votes again."""
        return [prose.prose_path(self.problem, *end) for end in ends]

    def _rate(self, solutions: list[Steps]) -> dict[Steps, float]:
        """The step reward of each solution's last step."""
        if self.problem.settings.step_reward == "none":
            numeric = solutions
        else:
            numeric = [steps for steps in dict.fromkeys(solutions) if "=" in steps[-1]]
        samples = self._sample(numeric) if needs_samples(self.problem) else {}
        assumptions = [Assumption(steps[-1], samples.get(steps, ())) for steps in numeric]
        rewards = dict(zip(numeric, step_rewards(self.problem, assumptions), strict=True))
        return dict.fromkeys(solutions, NEUTRAL) | rewards

    def _sample(self, solutions: list[Steps]) -> dict[Steps, tuple[float | None, ...]]:
        """Each last step's number, m times over. Steps with one instruction share the samples."""
        problem, settings = self.problem, self.problem.settings
        prompts = {steps: prose.number_of_last_step(problem, steps) for steps in solutions}
        requests = [
            Request(
                prompt, settings.samples, limit=prose.NUMBER_LIMIT, temperature=settings.temperature
            )
            for prompt in dict.fromkeys(prompts.values())
        ]
        numbers = {
            request.prompt: in_one_unit([read_quantity(text.rpartition("=")[2]) for text in texts])
            for request, texts in zip(requests, problem.ask(requests), strict=True)
        }
        return {steps: numbers[prompt] for steps, prompt in prompts.items()}
