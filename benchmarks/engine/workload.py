"""Recording the default method's real requests, and replaying them on our engine."""

import time
from dataclasses import dataclass

from fermi_mcts import estimate
from fermi_mcts._models import Reply, Request
from fermi_mcts._models.embedded.engine import Engine

Batch = list[tuple[Request, Reply]]
Workload = list[list[Batch]]
"""The batches of each question."""


@dataclass(frozen=True)
class Script:
    """A request in tokens. Peers are led through the recorded samples, so all do equal work."""

    prefix: tuple[int, ...]
    rest: list[int]
    samples: list[list[int]]


class Recorder:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.workload: Workload = []

    def __getattr__(self, name: str) -> object:
        return getattr(self.engine, name)

    def reset(self) -> None:
        self.engine.reset()
        self.workload.append([])

    def generate(self, requests: list[Request]) -> list[Reply]:
        replies = self.engine.generate(requests)
        self.workload[-1].append(list(zip(requests, replies, strict=True)))
        return replies


def record(engine: Engine, questions: list[str]) -> Workload:
    recorder = Recorder(engine)
    for question in questions:
        estimate(question, model=recorder)
    return recorder.workload


def replay(engine: Engine, workload: Workload) -> float:
    started = time.perf_counter()
    for batches in workload:
        engine.reset()
        for batch in batches:
            engine.generate([request for request, _ in batch])
    return time.perf_counter() - started


def scripts(engine: Engine, workload: Workload) -> list[list[Script]]:
    def encode(text: str) -> list[int]:
        return engine.tokenizer.encode(text).ids

    def script(request: Request, reply: Reply) -> Script:
        prefix = encode(request.prompt.prefix)[:-1]
        samples = [encode(text) + encode("\n") for text in reply.texts]
        return Script(tuple(prefix), encode(request.prompt.text)[len(prefix) :], samples)

    return [[script(*pair) for pair in batch] for batches in workload for batch in batches]
