"""The fast path: all requests decode as one batch over a token trie."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch

from fermi_mcts._errors import InputError
from fermi_mcts._files import cache_folder
from fermi_mcts._models.embedded import hardware
from fermi_mcts._models.embedded.adapter import check_fit, load_adapter
from fermi_mcts._models.embedded.decoding import Decoder
from fermi_mcts._models.embedded.folding import Checkpoint, Folding
from fermi_mcts._models.embedded.layout import Layout
from fermi_mcts._models.embedded.network import Network
from fermi_mcts._models.embedded.prefixes import Prefixes
from fermi_mcts._models.embedded.shape import Shape
from fermi_mcts._models.embedded.source import weights_fingerprint
from fermi_mcts._models.embedded.trie import Trie
from fermi_mcts._models.embedded.weights import DTYPES, load_weights
from fermi_mcts._models.grammar import checked
from fermi_mcts._models.protocol import Reply, Request


@dataclass
class Engine:
    name: str
    fingerprint: str
    adapter: str | None
    layout: Layout
    network: Network
    prefixes: Prefixes
    shape: Shape
    trie: Trie

    def __post_init__(self) -> None:
        self._busy = threading.RLock()
        self.tokenizer = self.layout.tokenizer

    @classmethod
    def open(
        cls,
        name: str,
        folder: Path,
        shape: Shape,
        precision: str | None,
        device: str | None,
        pool: int,
        adapter: Path | None,
    ) -> Self:
        device = hardware.choose_device(device)
        precision = hardware.choose_precision(precision, device)
        checkpoint, layout = Checkpoint(folder), Layout(folder)
        hardware.check_memory(name, checkpoint.size, precision, device)
        updates = load_adapter(adapter, name) if adapter else {}
        if adapter:
            check_fit(adapter, updates, checkpoint)
        identity = weights_fingerprint(folder)
        cache = cache_folder() / "models" / f"{identity}-{precision}"
        folding = Folding(checkpoint, shape, turned=precision == "int8")
        weights = load_weights(folding, precision, device, updates, cache)
        dtype = DTYPES[hardware.float_precision(device) if precision == "int8" else precision]
        network = Network(weights, pool, dtype, device)
        return cls(
            name,
            f"embedded {identity} {precision}",
            hashlib.sha256(adapter.read_bytes()).hexdigest()[:16] if adapter else None,
            layout,
            network,
            Prefixes(network, cache, f"{torch.__version__} {device} {dtype}"),
            shape,
            Trie(pool),
        )

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        prompts = [self._tokens(request) for request in requests]
        decoder = Decoder(self.network, self.tokenizer.decode, self.shape.end_tokens)
        with self._busy:
            try:
                for r in requests:
                    if not r.adapted and (tokens := self.layout.fixed(r.prompt, r.chat)):
                        self.prefixes.load(self.trie, tokens)
                tips = list(map(self.trie.node, prompts, (r.adapted for r in requests)))
                return list(map(checked, requests, decoder.run(self.trie, requests, tips)))
            except BaseException:
                self.reset()  # An interrupted pass leaves slots half written.
                raise

    def most_tokens(self, request: Request) -> int:
        prompt = request.prompt
        fixed = 0 if request.adapted else len(self.layout.fixed(prompt, request.chat))
        return len(self._tokens(request)) - fixed + request.samples * request.limit

    def reset(self) -> None:
        with self._busy:
            self.trie = Trie(self.trie.capacity)

    def _tokens(self, request: Request) -> list[int]:
        tokens = list(self.layout.tokens(request.prompt, request.chat))
        needed = len(tokens) + request.limit
        if needed > self.shape.context:
            raise InputError(f"A request of {needed:,} tokens is more than {self.name} can read.")
        if needed > self.trie.capacity:
            raise InputError(f"A request of {needed:,} tokens does not fit the pool. Raise --pool.")
        return tokens
