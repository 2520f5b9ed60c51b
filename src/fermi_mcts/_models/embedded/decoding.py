"""Decoding a batch of requests over the trie. There are no tensors here, only bookkeeping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._models.embedded.trie import Node, Trie
from fermi_mcts._models.protocol import Cost, Reply, Request

ROWS_PER_PASS = 64
"""Beyond this, a pass is no faster for each row."""
NEGLIGIBLE = 18.0
"""A token this many nats less likely than the best is never drawn."""


class Computer(Protocol):
    def compute(self, rows: Sequence[Node]) -> None: ...

    def logits(self, nodes: Sequence[Node]) -> NDArray[np.float32]: ...


@dataclass(eq=False)
class Task:
    """One request being served."""

    request: Request
    prompt: Node
    rng: np.random.Generator
    texts: list[str]
    cost: Cost = field(default_factory=Cost)


@dataclass
class Stream:
    """The samples of a request that have agreed so far. Together they cost one row."""

    task: Task
    tip: Node
    samples: list[int]
    tokens: tuple[int, ...] = ()


@dataclass
class Decoder:
    computer: Computer
    detokenize: Callable[[Sequence[int]], str]
    end_tokens: frozenset[int]

    def run(self, trie: Trie, requests: Sequence[Request], prompts: Sequence[Node]) -> list[Reply]:
        tasks = [
            Task(request, prompt, np.random.default_rng(request.seed), [""] * request.samples)
            for request, prompt in zip(requests, prompts, strict=True)
        ]
        streams = [Stream(task, task.prompt, list(range(task.request.samples))) for task in tasks]
        while streams:
            self._compute(trie, streams)
            streams = self._advance(streams)
        return [Reply(tuple(task.texts), task.cost) for task in tasks]

    def _compute(self, trie: Trie, streams: list[Stream]) -> None:
        """One pass, of prompt tokens and sampled tokens alike. Streams that do not fit wait."""
        plan = trie.plan((stream.tip for stream in streams), ROWS_PER_PASS)
        for stream, rows in zip(streams, plan, strict=False):
            in_prompt = sum(row.position <= stream.task.prompt.position for row in rows)
            stream.task.cost += Cost(prompt_tokens=in_prompt, computed_tokens=len(rows))
        if rows := [row for rows in plan for row in rows]:
            self.computer.compute(rows)

    def _advance(self, streams: list[Stream]) -> list[Stream]:
        """Draw the next token of every stream whose tip is computed."""
        ready = list(dict.fromkeys(s.tip for s in streams if s.tip.slot is not None))
        ready = ready[: 2 * ROWS_PER_PASS]
        logits = dict(zip(ready, self.computer.logits(ready), strict=True)) if ready else {}
        advanced = []
        for stream in streams:
            advanced += self._fork(stream, logits[stream.tip]) if stream.tip in logits else [stream]
        return advanced

    def _fork(self, stream: Stream, logits: NDArray[np.float32]) -> list[Stream]:
        task, request = stream.task, stream.task.request
        count = len(stream.samples)
        drawn = draw(logits, request.temperature, count, task.rng, request.independent)
        task.cost += Cost(generated_tokens=len(drawn))
        forks = []
        for token in dict.fromkeys(drawn):
            samples = [s for s, its in zip(stream.samples, drawn, strict=True) if its == token]
            tokens = (*stream.tokens, token)
            if token in self.end_tokens:
                text: str | None = self.detokenize(stream.tokens)
            else:
                text = before_stop(self.detokenize(tokens), request.stop)
            if text is not None:
                for sample in samples:
                    task.texts[sample] = text
            elif len(tokens) < request.limit:
                forks.append(Stream(task, stream.tip.child(token), samples, tokens))
        return forks


def before_stop(text: str, stops: Sequence[str]) -> str | None:
    """The text up to its first stop string, or None if it has none."""
    found = [index for stop in stops if (index := text.find(stop)) >= 0]
    return text[: min(found)] if found else None


def draw(
    logits: NDArray[np.float32],
    temperature: float,
    count: int,
    rng: np.random.Generator,
    independent: bool = False,
) -> list[int]:
    """Each draw has the model's distribution. Systematic ones vary less, taken together."""
    if temperature == 0:
        return [int(logits.argmax())] * count
    best = logits.max()
    likely = np.flatnonzero(logits >= best - NEGLIGIBLE * temperature)
    likely = likely[np.argsort(-logits[likely], kind="stable")]
    cumulative = np.exp((logits[likely] - best) / temperature, dtype=np.float64).cumsum()
    points = rng.random(count) if independent else (rng.permutation(count) + rng.random()) / count
    return [int(token) for token in likely[cumulative.searchsorted(points * cumulative[-1])]]
