"""Workers that are Ray actors. Each holds the model, and only the driver writes."""

from __future__ import annotations

import logging
import os
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar
from unittest.mock import patch

from pydantic import BaseModel

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._extras import require_extra
from fermi_mcts._models import ModelOptions, Opener
from fermi_mcts._research.configuration import Configuration, ModelIdentity, Trial
from fermi_mcts._research.questions import Question
from fermi_mcts._research.results import LogEntry
from fermi_mcts._research.runner import Loss, Worker

MOST_LOSSES = 3
"""After this many workers are lost to one question, or to loading, it is no accident."""

Fields = TypeVar("Fields", bound=BaseModel)


class Cluster:
    """Connects when first needed. `address` is a Ray cluster's, or "local" to start one here."""

    def __init__(
        self, options: ModelOptions, opener: Opener, address: str, workers: int, gpus: float = 0
    ) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        if address == "local":  # Ray then listens on loopback only. It reads this when imported.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        require_extra("ray", "--ray")
        import ray

        self.options = options
        self._ray: Any = ray
        self._opener = opener
        self._address = address
        self._workers = workers
        self._gpus = gpus

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ray.shutdown()

    def identify(self, trial: Trial) -> ModelIdentity:
        """From whichever worker is ready first."""
        calls = [actor.identify.remote(trial) for actor in self._actors]
        while True:
            [call], calls = self._ray.wait(calls)
            try:
                identity: ModelIdentity = self._get(call)
                return identity
            except _Lost as loss:
                if not calls:
                    raise FermiError(f"Every worker died while loading the model: {loss}") from loss

    def at_once(self, trial: Trial) -> int:
        return self._workers

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[LogEntry | Loss]:
        """A worker gets a question only once it is up, since a new one may find no room."""
        trial = replace(trial, settings=_absolute(trial.settings))
        actors, waiting = self._actors, deque(questions)
        calls: dict[Any, tuple[int, Question | None]] = {
            actor.identify.remote(trial): (seat, None) for seat, actor in enumerate(actors)
        }
        idle: list[int] = []
        losses: Counter[Question | int] = Counter()
        while waiting or any(question for _, question in calls.values()):
            while waiting and idle:
                seat, asked = idle.pop(), waiting.popleft()
                calls[actors[seat].attempt.remote(trial, configuration, asked)] = seat, asked
            [call], _ = self._ray.wait(list(calls))
            seat, question = calls.pop(call)
            try:
                reply = self._get(call)
            except _Lost as loss:
                losses[question or seat] += 1
                if losses[question or seat] < MOST_LOSSES:
                    waiting.extendleft([question] if question else [])
                elif question:
                    yield Loss(question, f"{MOST_LOSSES} workers died on it: {loss}")
                else:
                    raise FermiError(f"{MOST_LOSSES} workers died while loading: {loss}") from loss
                self._ray.kill(actors[seat])
                actors[seat] = self._hire()
                calls[actors[seat].identify.remote(trial)] = seat, None
                continue
            idle.append(seat)
            if question:
                yield reply

    def _get(self, call: Any) -> Any:
        errors = self._ray.exceptions
        try:
            return self._ray.get(call)
        except errors.RayTaskError as error:
            if isinstance(error.cause, FermiError):
                raise error.cause from None
            raise FermiError(f"A worker failed: {error.cause!r}") from error
        except errors.RayError as error:
            raise _Lost(str(error).strip().partition("\n")[0]) from error

    @cached_property
    def _actors(self) -> list[Any]:
        quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            if self._address == "local":
                with without_dashboard():
                    self._ray.init("local", include_dashboard=False, **quiet)
            else:
                self._ray.init(self._address, **quiet)
        except (OSError, ValueError, RuntimeError) as error:
            raise FermiError(f"Could not reach Ray at {self._address}: {error}") from error
        if self._gpus and not self._ray.cluster_resources().get("GPU"):
            raise InputError("The Ray cluster has no GPU. Leave out --gpus and --device.")
        return [self._hire() for _ in range(self._workers)]

    def _hire(self) -> Any:
        actor = self._ray.remote(Worker).options(
            num_cpus=self._cores, num_gpus=self._gpus, scheduling_strategy="SPREAD"
        )
        return actor.remote(_absolute(self.options), self._opener)

    @cached_property
    def _cores(self) -> int:
        """The most that each worker can have while all still fit. Ray sets its threads to match."""
        nodes = [int(n["Resources"].get("CPU", 0)) for n in self._ray.nodes() if n["Alive"]]
        shares = range(1, max(nodes) + 1)
        fitting = (n for n in shares if sum(cores // n for cores in nodes) >= self._workers)
        return 0 if self._gpus else max(fitting, default=0)


class _Lost(Exception):
    """A worker died, or its node did."""


@contextmanager
def without_dashboard() -> Iterator[None]:
    """Start a head node without its dashboard process.

    Even with the dashboard and usage statistics off, Ray starts that process, and it asks the
    cloud providers' metadata addresses which cloud this is. No setting prevents that.
    """
    with patch("ray._private.node.Node.start_api_server"):
        yield


def _absolute(fields: Fields) -> Fields:
    """The fields with absolute paths, since a worker's working folder is not the driver's."""
    paths = {name: value.absolute() for name, value in fields if isinstance(value, Path)}
    return fields.model_copy(update=paths)
