"""Who answers a run's questions: one model in this process, or a cluster of such."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing import TimeoutError as StillWaiting
from multiprocessing.pool import ThreadPool
from typing import Protocol

from fermi_mcts._errors import (
    FermiError,
    FilteredError,
    InputError,
    ModelError,
    NoAnswerError,
    RequestError,
    SetupError,
)
from fermi_mcts._evaluation.configuration import Configuration, ModelIdentity, Trial
from fermi_mcts._evaluation.log import Entry, Failure
from fermi_mcts._evaluation.questions import Question
from fermi_mcts._evaluation.results import result_of
from fermi_mcts._methods import Inquiry, answer, model_for, prepare
from fermi_mcts._models import Model, ModelOptions, traits_of
from fermi_mcts._sheet import Estimate, Usage
from fermi_mcts._text import one_line

Opener = Callable[[ModelOptions], Model]


@dataclass(frozen=True)
class Loss:
    """A question lost to a fault that may pass. It is not stored, so a rerun asks it again."""

    question: Question
    reason: str


class Crew(Protocol):
    options: ModelOptions

    def identify(self, trial: Trial) -> ModelIdentity:
        """Loads the model, unless that has been done."""

    def at_once(self, trial: Trial) -> int:
        """How many questions it answers side by side."""

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[Entry | Loss]:
        """One for each question, in any order."""


class Worker:
    """A crew of one, whose model may answer several questions at once."""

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
    ) -> Iterator[Entry | Loss]:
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
    ) -> Entry | Loss:
        """Only a fault that would fail every question is raised, such as a wrong key."""
        if changes := configuration.model_departures(self.identify(trial)):
            raise ModelError(f"The workers' models differ: {changes[0]}. Set --precision.")
        try:
            entry = _entry(question, configuration, self._outcome(trial, question))
            # What would not read back must never reach the folder.
            result_of(Entry.from_json(entry.model_dump_json().encode(), "Its result"))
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
        inquiry: Inquiry | None = None
        try:
            inquiry = prepare(
                question.text,
                method=trial.method,
                unit=question.unit,
                seed=trial.seed,
                settings=dict(trial.settings),
            )
            return answer(inquiry, self._model_for(trial), salvage=False)
        except SetupError:
            raise
        except (InputError, NoAnswerError, FilteredError) as error:
            return Failure(reason=str(error), usage=inquiry.usage if inquiry else Usage())


def _entry(question: Question, configuration: Configuration, outcome: Estimate | Failure) -> Entry:
    return Entry(
        configuration=configuration.id,
        id=question.id,
        row=question.row,
        question=question.text,
        key=question.key,
        source=question.source,
        estimate=outcome if isinstance(outcome, Estimate) else None,
        failure=outcome if isinstance(outcome, Failure) else None,
    )
