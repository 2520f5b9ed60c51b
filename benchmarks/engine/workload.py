"""The requests that release 0.1 made on five questions, with its samples, in `requests.json`.

The questions are not ours to ship, so that file has `{question}` in their place.
This module also runs against that release, and so uses nothing newer.
"""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from fermi_mcts._models import Model, Prompt, Request

Batch = list[tuple[Request, list[str]]]
"""Requests that were made together, each with its samples."""
Workload = list[list[Batch]]
"""The batches of each question."""


@dataclass(frozen=True)
class Script:
    """A request in tokens. Peers are led through the recorded samples, so all do equal work."""

    prefix: tuple[int, ...]
    rest: list[int]
    samples: list[list[int]]


def load(questions: Path, count: int) -> Workload:
    stored = json.loads(Path(__file__).with_name("requests.json").read_bytes())
    rows = questions.read_text("utf-8").splitlines()[:count]

    def entry(question: str, kind: int, query: str, lead: str, seed: int, texts: list[str]):
        fields = dict(stored["kinds"][kind])
        instruction, examples = fields.pop("instruction"), tuple(map(tuple, fields.pop("examples")))
        prompt = Prompt(instruction, examples, query.replace("{question}", question), lead)
        return Request(prompt, len(texts), tuple(fields.pop("stop")), seed=seed, **fields), texts

    return [
        [[entry(json.loads(row)["question"], *each) for each in batch] for batch in batches]
        for row, batches in zip(rows, stored["questions"], strict=False)
    ]


def replay(model: Model, workload: Workload) -> tuple[float, int]:
    """The seconds taken, and the rows computed."""
    started, rows = time.perf_counter(), 0
    for batches in workload:
        model.reset()
        for batch in batches:
            replies = model.generate([request for request, _ in batch])
            rows += sum(reply.cost.computed_tokens for reply in replies)
    return time.perf_counter() - started, rows


def script(tokenizer, request: Request, texts: list[str]) -> Script:
    def encode(text: str) -> list[int]:
        return tokenizer.encode(text).ids

    prefix = encode(request.prompt.prefix)[:-1]
    samples = [encode(text + "\n") for text in texts]
    return Script(tuple(prefix), encode(request.prompt.text)[len(prefix) :], samples)


def scripts(tokenizer, workload: Workload) -> list[list[Script]]:
    batches = [batch for batches in workload for batch in batches]
    return [[script(tokenizer, *each) for each in batch] for batch in batches]
