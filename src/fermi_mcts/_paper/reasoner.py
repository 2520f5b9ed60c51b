"""The published reasoner: steps are lines of prose, and the model does the arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass

from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._inquiry.path_rewards import path_rewards
from fermi_mcts._inquiry.replies import in_one_unit, read_answer, read_quantity
from fermi_mcts._inquiry.step_rewards import NEUTRAL, Assumption, needs_samples, step_rewards
from fermi_mcts._models import Request
from fermi_mcts._paper import prose
from fermi_mcts._paper.prose import Steps
from fermi_mcts._search import Candidate
from fermi_mcts._sheet import Path


@dataclass
class PaperReasoner:
    inquiry: Inquiry

    def start(self) -> Steps:
        return ()

    def is_finished(self, state: Steps) -> bool:
        return prose.is_solved(state)

    def propose(self, states: Sequence[Steps]) -> list[list[Candidate[Steps]]]:
        proposed = zip(states, prose.next_steps(self.inquiry, states), strict=True)
        options = [[(*steps, line) for line in lines] for steps, lines in proposed]
        rewards = self._rate([steps for group in options for steps in group])
        return [[Candidate(steps, rewards[steps]) for steps in group] for group in options]

    def conclude(self, states: Sequence[Steps]) -> list[Steps]:
        return prose.with_answers(self.inquiry, states)

    def judge(self, states: Sequence[Steps]) -> list[float]:
        answered = {each: each for each in states if read_answer(each[-1], self.inquiry.wanted)}
        return path_rewards(self.inquiry, states, answered)

    def last_step(self, state: Steps) -> str:
        return state[-1] if state else self.inquiry.question

    def paths(self, ends: Sequence[tuple[Steps, float]]) -> list[Path]:
        """One for each iteration. As in the paper, an ending that is reached again votes again."""
        return [prose.prose_path(self.inquiry, *end) for end in ends]

    def _rate(self, solutions: list[Steps]) -> dict[Steps, float]:
        """The step reward of each solution's last step."""
        if self.inquiry.settings.step_reward == "none":
            numeric = solutions
        else:
            numeric = [steps for steps in dict.fromkeys(solutions) if "=" in steps[-1]]
        samples = self._sample(numeric) if needs_samples(self.inquiry) else {}
        assumptions = [Assumption(steps[-1], samples.get(steps, ())) for steps in numeric]
        rewards = dict(zip(numeric, step_rewards(self.inquiry, assumptions), strict=True))
        return dict.fromkeys(solutions, NEUTRAL) | rewards

    def _sample(self, solutions: list[Steps]) -> dict[Steps, tuple[float | None, ...]]:
        """Each last step's number, m times over. Steps with one instruction share the samples."""
        inquiry, settings = self.inquiry, self.inquiry.settings
        prompts = {steps: prose.number_of_last_step(inquiry, steps) for steps in solutions}
        requests = [
            Request(
                prompt, settings.samples, limit=prose.NUMBER_LIMIT, temperature=settings.temperature
            )
            for prompt in dict.fromkeys(prompts.values())
        ]
        numbers = {
            request.prompt: in_one_unit([read_quantity(text.rpartition("=")[2]) for text in texts])
            for request, texts in zip(requests, inquiry.ask(requests), strict=True)
        }
        return {steps: numbers[prompt] for steps, prompt in prompts.items()}
