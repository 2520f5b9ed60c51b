"""The engine: all requests decode as one batch over a token trie."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._models.engine.architecture import Shape
from fermi_mcts._models.engine.cache import SPECIMEN, PrefixCache
from fermi_mcts._models.engine.constraints import Constraints
from fermi_mcts._models.engine.core.bindings import Floats
from fermi_mcts._models.engine.decoder import Decoder, Generation
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.lookahead import Lookahead
from fermi_mcts._models.engine.network import Batcher
from fermi_mcts._models.engine.trie import Trie
from fermi_mcts._models.protocol import AdapterKind, Reply, Request, Traits

QUESTIONS_AT_ONCE = 12
"""One question averages about ten rows a pass, and a pass is cheapest for each row past eighty."""
MOST_BORROWED_PAGES = 256
"""A caller that never resets must not hold on to every fixed prompt that it has used."""


@dataclass
class Engine:
    """Each thread has a trie of its own, so neither its replies nor their cost depend on others."""

    name: str
    fingerprint: str
    adapter: str | None
    adapter_writes: AdapterKind
    device: str
    shape: Shape
    encoder: PromptEncoder
    constraints: Constraints
    batcher: Batcher
    prefixes: PrefixCache
    pool: int

    def __post_init__(self) -> None:
        self._thread = threading.local()
        self._specimen = self.encoder.tokenizer.encode(SPECIMEN.read_text("utf-8"))
        at_once = QUESTIONS_AT_ONCE if self.batcher.network.is_invariant else 1
        self.traits = Traits(
            at_once=at_once, adapter_writes=self.adapter_writes, device=self.device
        )

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        with self._decoder() as decoder:
            tasks = [self._task(decoder.trie, request) for request in requests]
            probes = {task: probe for task in tasks if (probe := task.request.probe)}
            with self.batcher.membership():
                verdicts = {
                    task: probes[task].chance(self._states(task, probes[task].layers))
                    for task in decoder.read([*probes])
                }
                replies = zip(tasks, decoder.run(tasks), strict=True)
            return [replace(reply, verdict=verdicts.get(task)) for task, reply in replies]

    def states(self, requests: Sequence[Request], layers: Sequence[int]) -> list[Floats]:
        """What a probe on these layers would see of each request, to fit one."""
        with self._decoder() as decoder, self.batcher.membership():
            tasks = [self._task(decoder.trie, request) for request in requests]
            found = {task: self._states(task, layers) for task in decoder.read(tasks)}
            return [found[task] for task in tasks]

    def foresee(self, requests: Sequence[Request]) -> None:
        """Begin on likely requests in the passes of others. It changes no reply, and no cost."""
        with self._decoder() as decoder, suppress(InputError):  # Asking it will say so.
            decoder.foresee([self._task(decoder.trie, each, is_foreseen=True) for each in requests])

    def most_tokens(self, request: Request) -> int:
        tokens, fixed = self._tokens(request)
        return len(tokens) - len(fixed) + request.samples * request.limit

    def reset(self) -> None:
        self._thread.decoder = None

    @contextmanager
    def _decoder(self) -> Iterator[Decoder]:
        """This thread's. It is kept only after success: a broken pass leaves slots half written."""
        decoder, batcher = getattr(self._thread, "decoder", None), self.batcher
        if decoder is None or len(decoder.trie.borrowed) > MOST_BORROWED_PAGES:
            decoder = Decoder(
                batcher.step,
                self.encoder.tokenizer.decode,
                self.shape.end_tokens,
                Trie(self.pool, batcher.new_page),
                Lookahead(batcher.network.free_rows, self._specimen),
                is_alone=lambda: batcher.members == 1,
            )
        self.reset()
        try:
            yield decoder
        except MemoryError as error:
            raise ModelError("There is not enough memory to go on. Lower --pool.") from error
        self._thread.decoder = decoder

    def _task(self, trie: Trie, request: Request, *, is_foreseen: bool = False) -> Generation:
        tokens, fixed = self._tokens(request)
        if fixed and not trie.node(fixed, request.adapted).is_borrowed:
            with self.batcher.lock:
                trie.borrow(fixed, request.adapted, self.prefixes.pages(fixed, request.adapted))
        grammar = request.grammar
        constraint = self.constraints.start(grammar, request.stop) if grammar else None
        return Generation(request, trie.node(tokens, request.adapted), constraint, is_foreseen)

    def _states(self, task: Generation, layers: Sequence[int]) -> Floats:
        request, lead = task.request, [task.prompt]
        start = len(self.encoder.tokens(replace(request.prompt, lead=""), request.chat))
        while (parent := lead[-1].parent) and parent.position >= start:
            lead.append(parent)
        with self.batcher.lock:
            values = self.batcher.network.values(lead, layers)
        return np.concatenate([values.mean(axis=0), values[0]])

    def _tokens(self, request: Request) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """All of the prompt's, and those of its fixed beginning."""
        tokens = self.encoder.tokens(request.prompt, request.chat)
        fixed = self.encoder.fixed(request.prompt, request.chat)
        fixed = fixed if tokens[: len(fixed)] == fixed else ()
        needed = len(tokens) + request.limit
        if not tokens:
            raise InputError("A request's prompt is empty.")
        if needed > self.shape.context:
            raise InputError(f"A request of {needed:,} tokens is more than {self.name} can read.")
        if needed - len(fixed) > self.pool:
            raise InputError(f"A request of {needed:,} tokens does not fit the pool. Raise --pool.")
        return tokens, fixed
