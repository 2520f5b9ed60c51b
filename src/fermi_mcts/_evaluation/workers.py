"""Who answers a run's questions: one model in this process, or a cluster of such."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

from fermi_mcts._errors import InputError, ModelError, NoAnswerError, SetupError
from fermi_mcts._evaluation.configuration import Configuration, ModelIdentity, Trial
from fermi_mcts._evaluation.log import Entry, Failure
from fermi_mcts._evaluation.questions import Question
from fermi_mcts._methods import Inquiry, answer, model_for, prepare
from fermi_mcts._models import Model, ModelOptions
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

    def _model_for(self, trial: Trial) -> Model:
        return model_for(trial.method, self.options, lambda _: self._model)

    def identify(self, trial: Trial) -> ModelIdentity:
        return ModelIdentity.of(self._model_for(trial), trial)

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[Entry]:
        return (self.attempt(trial, configuration, question) for question in questions)

    def attempt(self, trial: Trial, configuration: Configuration, question: Question) -> Entry:
        """A question that has no answer is a result. A model's or a file's fault is raised."""
        if changes := configuration.model_departures(self.identify(trial)):
            raise ModelError(f"The workers' models differ: {changes[0]}. Set --precision.")
        inquiry: Inquiry | None = None
        estimate: Estimate | None = None
        failure: Failure | None = None
        try:
            inquiry = prepare(
                question.text,
                method=trial.method,
                unit=question.unit,
                seed=trial.seed,
                settings=dict(trial.settings),
            )
            estimate = answer(inquiry, self._model_for(trial), salvage=False)
        except SetupError:
            raise
        except (InputError, NoAnswerError) as error:
            failure = Failure(reason=str(error), usage=inquiry.usage if inquiry else Usage())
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
