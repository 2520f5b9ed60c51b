"""The one loop behind eval, batch and reproduce: answer whatever the folder does not yet hold."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fermi_mcts._errors import InputError
from fermi_mcts._evaluation.configuration import Configuration, Trial, naming
from fermi_mcts._evaluation.folder import RunFolder, holding
from fermi_mcts._evaluation.log import Entry
from fermi_mcts._evaluation.questions import Question
from fermi_mcts._evaluation.results import Result
from fermi_mcts._evaluation.workers import Crew, Loss


@dataclass(frozen=True)
class Workload:
    """A run's questions, as it starts or resumes."""

    done: int
    pending: int
    at_once: int

    @property
    def total(self) -> int:
        return self.done + self.pending

    def seconds_left(self, answered: int, seconds: float) -> float:
        """All but the newest of the questions under way are taken to be half done."""
        under_way = min(self.at_once - 1, self.pending - answered)
        progress = answered + under_way / 2
        return seconds * (self.pending - progress) / progress


Watcher = Callable[[Iterable[Entry | Loss], Workload], Iterable[Entry | Loss]]
"""Passes outcomes on as they come."""


def run(
    trial: Trial,
    questions: Sequence[Question],
    out: Path,
    crew: Crew,
    *,
    name: str = "",
    limit: int | None = None,
    watch: Watcher = lambda outcomes, _: outcomes,
) -> list[Result | Loss]:
    """The outcomes of the first `limit` questions, in order. `name` says where they are from."""
    wanted = questions[:limit]
    with holding(out, questions) as folder:
        pending = [question for question in wanted if question.id not in folder.results]
        trial = folder.configuration.continued(trial) if folder.configuration else trial
        if folder.configuration:
            crew.options = crew.options.defaulting_to(folder.configuration.own_model)
        if folder.configuration and pending:
            crew.options = folder.configuration.as_begun(crew.options)
        configuration = _configuration(folder, trial, crew, name, must_load=bool(pending))
        folder.begin(configuration)
        lost: dict[str, Loss] = {}
        if pending:
            workload = Workload(len(wanted) - len(pending), len(pending), crew.at_once(trial))
            for outcome in watch(crew.answers(trial, configuration, pending), workload):
                if isinstance(outcome, Loss):
                    lost[outcome.question.id] = outcome
                else:
                    folder.add(outcome)
            folder.write_results()
        return [lost.get(question.id) or folder.results[question.id] for question in wanted]


def _configuration(
    folder: RunFolder, trial: Trial, crew: Crew, name: str, *, must_load: bool
) -> Configuration:
    stored = folder.configuration
    if stored is None:
        return Configuration.of(trial, crew.identify(trial), crew.options, name)
    changes = stored.departures(trial)
    if not changes and (must_load or stored.model_options != naming(crew.options)):
        changes = stored.model_departures(crew.identify(trial))
    if changes:
        raise InputError(
            f"{folder.path} holds a run with another configuration: {'; '.join(changes)}. "
            "Ask as before to go on with it, or use another folder."
        )
    return stored.model_copy(update={"questions": name})
