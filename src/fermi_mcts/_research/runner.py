"""The one loop behind eval, batch and reproduce: answer whatever the folder does not yet hold."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing import TimeoutError as StillWaiting
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Protocol

from fermi_mcts._api import Estimate
from fermi_mcts._api.estimates import answer, model_for, prepare
from fermi_mcts._api.methods import own_settings
from fermi_mcts._errors import (
    FermiError,
    FilteredError,
    InputError,
    ModelError,
    NoAnswerError,
    RequestError,
    SetupError,
)
from fermi_mcts._models import Model, ModelOptions, Opener, traits_of
from fermi_mcts._record import Usage
from fermi_mcts._research.configuration import Configuration, ModelIdentity, Trial, naming
from fermi_mcts._research.folder import RunFolder, holding
from fermi_mcts._research.questions import Question
from fermi_mcts._research.results import Failure, LogEntry, Result, result_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._text import one_line


@dataclass(frozen=True)
class Loss:
    """A question lost to a fault that may pass. It is not stored, so a rerun asks it again."""

    question: Question
    reason: str


class Workers(Protocol):
    options: ModelOptions

    def identify(self, trial: Trial) -> ModelIdentity:
        """Loads the model, unless that has been done."""

    def at_once(self, trial: Trial) -> int:
        """How many questions it answers side by side."""

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[LogEntry | Loss]:
        """One for each question, in any order."""


class Worker:
    """A single worker, whose model may answer several questions at once."""

    def __init__(self, options: ModelOptions, opener: Opener) -> None:
        self.options = options
        self._opener = opener

    @cached_property
    def _model(self) -> Model:
        return self._opener(self.options)

    def _model_for(self, trial: Trial) -> Model:
        return model_for(trial.method, self.options, lambda _: self._model)

    def identify(self, trial: Trial) -> ModelIdentity:
        return ModelIdentity.of(self._model_for(trial), trial)

    def at_once(self, trial: Trial) -> int:
        return traits_of(self._model_for(trial)).at_once

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[LogEntry | Loss]:
        attempt = partial(self.attempt, trial, configuration)
        at_once = min(self.at_once(trial), len(questions))
        if at_once == 1:
            yield from map(attempt, questions)
            return
        # Unlike an executor's threads, this pool's never hold up Ctrl-C or the exit.
        with ThreadPool(at_once) as pool:
            outcomes = pool.imap_unordered(attempt, questions)
            with suppress(StopIteration):
                while True:
                    with suppress(StillWaiting):  # On Windows, Ctrl-C does not end an endless wait.
                        yield outcomes.next(timeout=0.2)

    def attempt(
        self, trial: Trial, configuration: Configuration, question: Question
    ) -> LogEntry | Loss:
        """Only a fault that would fail every question is raised, such as a wrong key."""
        if changes := configuration.model_departures(self.identify(trial)):
            raise ModelError(f"The workers' models differ: {changes[0]}. Set --precision.")
        try:
            entry = _entry(question, configuration, self._outcome(trial, question))
            # What would not read back must never reach the folder.
            result_of(LogEntry.from_json(entry.model_dump_json().encode(), "Its result"))
        except RequestError as error:
            return Loss(question, str(error))
        except (ModelError, SetupError):
            raise
        except Exception as error:
            if os.environ.get("FERMI_TRACEBACK"):
                raise
            cause = str(error) if isinstance(error, FermiError) else f"Unexpected {error!r}."
            return Loss(question, one_line(cause))
        return entry

    def _outcome(self, trial: Trial, question: Question) -> Estimate | Failure:
        problem: Problem | None = None
        try:
            problem = prepare(
                question.text,
                method=trial.method,
                unit=question.unit,
                seed=trial.seed,
                settings=own_settings(trial.method, trial.settings),
            )
            return answer(problem, self._model_for(trial), salvage=False)
        except SetupError:
            raise
        except (InputError, NoAnswerError, FilteredError) as error:
            return Failure(reason=str(error), usage=problem.usage if problem else Usage())


def _entry(
    question: Question, configuration: Configuration, outcome: Estimate | Failure
) -> LogEntry:
    return LogEntry(
        configuration=configuration.id,
        id=question.id,
        row=question.row,
        question=question.text,
        key=question.key,
        source=question.source,
        estimate=outcome if isinstance(outcome, Estimate) else None,
        failure=outcome if isinstance(outcome, Failure) else None,
    )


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


Watcher = Callable[[Iterable[LogEntry | Loss], Workload], Iterable[LogEntry | Loss]]
"""Passes outcomes on as they come."""


def run(
    trial: Trial,
    questions: Sequence[Question],
    out: Path,
    workers: Workers,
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
            workers.options = folder.configuration.as_begun(workers.options, resuming=bool(pending))
        configuration = _configuration(folder, trial, workers, name, must_load=bool(pending))
        folder.begin(configuration)
        lost: dict[str, Loss] = {}
        if pending:
            workload = Workload(len(wanted) - len(pending), len(pending), workers.at_once(trial))
            for outcome in watch(workers.answers(trial, configuration, pending), workload):
                if isinstance(outcome, Loss):
                    lost[outcome.question.id] = outcome
                else:
                    folder.add(outcome)
            folder.write_results()
        return [lost.get(question.id) or folder.results[question.id] for question in wanted]


def _configuration(
    folder: RunFolder, trial: Trial, workers: Workers, name: str, *, must_load: bool
) -> Configuration:
    stored = folder.configuration
    if stored is None:
        return Configuration.of(trial, workers.identify(trial), workers.options, name)
    changes = stored.departures(trial)
    if not changes and (must_load or stored.model_options != naming(workers.options)):
        changes = stored.model_departures(workers.identify(trial))
    if changes:
        raise InputError(
            f"{folder.path} holds a run with another configuration: {'; '.join(changes)}. "
            "Ask as before to go on with it, or use another folder."
        )
    return stored.model_copy(update={"questions": name})
