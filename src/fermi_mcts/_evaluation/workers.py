"""Who answers a run's questions: one model in this process, or a cluster of such."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol, cast

from fermi_mcts._errors import InputError, ModelError, NoAnswerError, SetupError
from fermi_mcts._evaluation.configuration import Configuration, ModelIdentity, Trial
from fermi_mcts._evaluation.log import Entry, Failure
from fermi_mcts._evaluation.questions import Question
from fermi_mcts._methods import answer, prepare
from fermi_mcts._models import Cost, Model, ModelOptions, Reply, Request
from fermi_mcts._record import Estimate, Usage

Opener = Callable[[ModelOptions], Model]


class Crew(Protocol):
    options: ModelOptions

    def identify(self, trial: Trial) -> ModelIdentity:
        """Loads the model, unless that has been done."""

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[Entry]:
        """One for each question, in any order."""


class Worker:
    """A crew of one."""

    def __init__(self, options: ModelOptions, opener: Opener) -> None:
        self.options = options
        self._opener = opener

    @cached_property
    def _model(self) -> Model:
        return self._opener(self.options)

    def identify(self, trial: Trial) -> ModelIdentity:
        return ModelIdentity.of(self._model, trial)

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[Entry]:
        return (self.attempt(trial, configuration, question) for question in questions)

    def attempt(self, trial: Trial, configuration: Configuration, question: Question) -> Entry:
        """A question that has no answer is a result. A model's or a file's fault is raised."""
        if changes := configuration.model_departures(self.identify(trial)):
            raise ModelError(f"The workers' models differ: {changes[0]}. Set --precision.")
        meter = _Meter(self._model)
        estimate: Estimate | None = None
        failure: Failure | None = None
        try:
            job = prepare(
                question.text,
                method=trial.method,
                unit=question.unit,
                seed=trial.seed,
                settings=dict(trial.settings),
            )
            estimate = answer(job, cast(Model, meter), salvage=False)
        except SetupError:
            raise
        except (InputError, NoAnswerError) as error:
            failure = Failure(reason=str(error), usage=meter.usage)
        return Entry(
            configuration=configuration.id,
            id=question.id,
            row=question.row,
            question=question.text,
            key=question.key,
            source=question.source,
            estimate=estimate,
            failure=failure,
        )


class _Meter:
    """A model that keeps count, since a failure leaves no estimate to state its cost."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._cost = Cost()
        self._requests = 0
        self._started = time.perf_counter()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        replies = self._model.generate(requests)
        self._cost = sum((reply.cost for reply in replies), self._cost)
        self._requests += len(requests)
        return replies

    @property
    def usage(self) -> Usage:
        seconds = round(time.perf_counter() - self._started, 3)
        return Usage(**vars(self._cost), requests=self._requests, seconds=seconds)
