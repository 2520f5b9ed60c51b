"""The one loop behind eval, batch and reproduce: answer whatever the folder does not yet hold."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from fermi_mcts._errors import InputError
from fermi_mcts._evaluation.configuration import Configuration, Trial, naming
from fermi_mcts._evaluation.folder import RunFolder, holding
from fermi_mcts._evaluation.log import Entry
from fermi_mcts._evaluation.questions import Question
from fermi_mcts._evaluation.results import Result
from fermi_mcts._evaluation.workers import Crew, Loss

Watcher = Callable[[Iterable[Entry | Loss], int, int], Iterable[Entry | Loss]]
"""Passes outcomes on as they come, given how many are done already and how many are wanted."""


def run(
    trial: Trial,
    questions: Sequence[Question],
    out: Path,
    crew: Crew,
    *,
    name: str = "",
    limit: int | None = None,
    watch: Watcher = lambda outcomes, done, total: outcomes,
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
            answers = crew.answers(trial, configuration, pending)
            for outcome in watch(answers, len(wanted) - len(pending), len(wanted)):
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
