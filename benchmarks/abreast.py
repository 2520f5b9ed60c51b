"""Run `fermi eval` or `reproduce` with many questions abreast: python -m benchmarks.abreast ARG...

One question keeps a pass nearly empty. Here each has a lane, with its own trie and pool, and the
lanes share the multiplies. Token counts are those of a plain run, and samples differ only as
rounding makes them. The seconds that a run records are not timings: they include the waiting.
It needs an x86 CPU with bf16, a C compiler, and about 0.3 GB for each of its LANES.
"""

import ctypes
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fermi_mcts._cli import main, runs
from fermi_mcts._evaluation.configuration import Configuration, Trial
from fermi_mcts._evaluation.log import Entry
from fermi_mcts._evaluation.questions import Question
from fermi_mcts._evaluation.workers import Worker
from fermi_mcts._models import Model, ModelOptions, open_model
from fermi_mcts._models.cache import CachedModel
from fermi_mcts._models.embedded.engine import Engine
from fermi_mcts._models.embedded.network import Network
from fermi_mcts._models.embedded.shape import Shape
from fermi_mcts._models.embedded.trie import Node, Trie

LANES = int(os.environ.get("LANES", "32"))
CORES = int(os.environ.get("CORES", os.cpu_count() or 1))
ROWS = 128
PATIENCE = 0.01
"""Seconds that a pass waits for another lane."""


@dataclass
class Share:
    """One lane's rows of a pass."""

    lane: "Lane"
    rows: Sequence[Node]
    done: Future[None] = field(default_factory=Future)


@dataclass
class Hub:
    passes: queue.Queue[Share] = field(default_factory=queue.Queue)
    prefixes: dict[bytes, Tensor] = field(default_factory=dict)


def _places(pool: Tensor) -> NDArray[np.int64]:
    """Each slot's address in the first layer, and the bytes from one layer to the next."""
    to_layer, to_slot, _ = (pool.element_size() * stride for stride in pool.stride())
    addresses = pool.data_ptr() + to_slot * np.arange(pool.shape[1])
    return np.column_stack([addresses, np.full_like(addresses, to_layer)])


class Lane(Network):
    def __init__(self, network: Network, capacity: int, hub: Hub) -> None:
        super().__init__(network.weights, capacity, torch.bfloat16, "cpu")
        self.hub = hub
        self.ready: dict[Node, NDArray[np.float32]] = {}
        self.own_places = _places(self._pool)
        self.places = self.own_places.copy()

    def restore(self, rows: Sequence[Node], snapshot: dict[str, Tensor]) -> None:
        """All lanes read one copy of a fixed prompt, which then stays in the CPU's cache."""
        slots, outputs = self._link(rows), snapshot["outputs"]
        pool = self.hub.prefixes.setdefault(outputs[-1].numpy().tobytes(), snapshot["pool"].clone())
        self.places[slots] = _places(pool)[-len(rows) :]
        self._outputs[slots] = outputs[-len(rows) :]

    def compute(self, rows: Sequence[Node]) -> None:
        share = Share(self, rows)
        self.hub.passes.put(share)
        share.done.result()

    def logits(self, nodes: Sequence[Node]) -> NDArray[np.float32]:
        if all(node in self.ready for node in nodes):
            return np.stack([self.ready[node] for node in nodes])
        return super().logits(nodes)


def serve(passes: queue.Queue[Share], gathering: threading.Lock) -> None:
    while True:
        with gathering:
            shares = [passes.get()]
            try:
                while sum(len(share.rows) for share in shares) < ROWS:
                    shares.append(passes.get(timeout=PATIENCE))
            except queue.Empty:
                pass
        try:
            compute_together(shares)
        except Exception as error:
            for share in shares:
                share.done.set_exception(error)
        else:
            for share in shares:
                share.done.set_result(None)


@cache
def _attention(shape: Shape) -> Callable[..., None]:
    """Compiled for this model and CPU. PyTorch's attention is slow on so few rows."""
    sizes = {"HEADS": shape.heads, "KEY_HEADS": shape.key_heads, "WIDTH": shape.head_width}
    flags = ["-O3", "-march=native", "-mprefer-vector-width=512", "-ffast-math", "-fPIC"]
    flags += [f"-D{name}={size}" for name, size in sizes.items()]
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("attend.c"), f"{folder}/attend"
        subprocess.run(["cc", *flags, "-c", source, "-o", f"{library}.o"], check=True)
        subprocess.run(["cc", "-shared", f"{library}.o", "-o", library, "-lm"], check=True)
        attend = ctypes.CDLL(library).attend
    attend.argtypes, attend.restype = [ctypes.c_int64] * 7, None
    return attend


@torch.no_grad()
def compute_together(shares: Sequence[Share]) -> None:
    """`Network.compute`, with attention taken lane by lane."""
    network, rows = shares[0].lane, [row for share in shares for row in share.rows]
    weights, views, start = network.weights, [], 0
    for share in shares:
        slots = share.lane._link(share.rows)
        span = slice(start, start := start + len(slots))
        lane = share.lane
        lane.places[slots] = lane.own_places[slots]
        seen, seeing = np.nonzero(lane._sees[slots].T)
        sights = np.ascontiguousarray(np.column_stack([lane.places[seen], seeing]))
        views.append((lane, span, torch.tensor(slots), sights))
    shape, attend = network._shape, _attention(network._shape)
    scores = torch.empty(max(len(view[-1]) for view in views), shape.heads)
    mixed = torch.empty(len(rows), shape.heads * shape.head_width)
    angles = torch.tensor([row.position for row in rows])[:, None, None] * network._frequencies
    turns = torch.polar(torch.ones_like(angles), angles)
    flags = [[float(row.adapted)] for row in rows]
    adapted = torch.tensor(flags) if [1.0] in flags else None

    x = weights.folding.stream(weights.embeddings[[row.token for row in rows]].float())
    for index, layer in enumerate(weights.layers):
        queries, keys_and_values = network._heads(layer, network._norm(x), turns, adapted)
        queries = queries.transpose(0, 1).contiguous().float()
        for lane, span, written, sights in views:
            lane._pool[index, :, : lane._row].index_copy_(0, written, keys_and_values[span])
            buffers = (each.data_ptr() for each in (queries[span], scores, mixed[span]))
            attend(sights.ctypes.data, len(sights), index, len(written), *buffers)
        x += layer.o(mixed, adapted)
        gate, up = layer.gate_up(network._norm(x), adapted).chunk(2, dim=1)
        inner = functional.silu(gate).mul_(up).to(network._pool.dtype)
        x += layer.down(weights.folding.inner(inner).float(), adapted)
    x = network._norm(x)

    tips = [index for index, row in enumerate(rows) if not row.children]
    logits = dict(zip(tips, weights.head(x[tips]).numpy(), strict=True)) if tips else {}
    for lane, span, written, _ in views:
        lane._outputs[written] = x[span]
        lane.ready = {rows[i]: logits[i] for i in range(span.start, span.stop) if i in logits}


class Abreast(Worker):
    def __init__(self, options: ModelOptions, _: Any) -> None:
        engine = open_model(options.model_copy(update={"cache": None}))
        if not isinstance(engine, Engine) or engine.network._pool.dtype != torch.bfloat16:
            raise SystemExit("This needs the embedded engine's fast path, and a CPU with bf16.")
        self._engine, self._hub = engine, Hub()
        super().__init__(options, self._open_lane)
        self._idle = queue.LifoQueue[Worker]()
        for _ in range(LANES):
            self._idle.put(Worker(options, self._open_lane))
        gathering = threading.Lock()
        for _ in range(CORES):
            threading.Thread(target=serve, args=(self._hub.passes, gathering), daemon=True).start()

    def _open_lane(self, options: ModelOptions) -> Model:
        engine = self._engine
        lane = Lane(engine.network, options.pool, self._hub)
        prefixes = replace(engine.prefixes, network=lane)
        model = replace(engine, network=lane, prefixes=prefixes, trie=Trie(options.pool))
        return CachedModel(model, options.cache) if options.cache else model

    def answers(
        self, trial: Trial, configuration: Configuration, questions: Sequence[Question]
    ) -> Iterator[Entry]:
        def attempt(question: Question) -> Entry:
            worker = self._idle.get()
            try:
                return worker.attempt(trial, configuration, question)
            finally:
                self._idle.put(worker)

        threads = ThreadPoolExecutor(LANES)
        try:
            for entry in as_completed([threads.submit(attempt, each) for each in questions]):
                yield entry.result()
        finally:
            threads.shutdown(cancel_futures=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with patch.object(runs, "Worker", Abreast):
        main()
