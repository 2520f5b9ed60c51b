"""The embedded engine on the default method's own requests: beside its peers and its ceiling, and
what rounding costs.

python -m benchmarks.engine [--peer LLAMA_CPP ...] [--count 5] [--only PART ...]
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from itertools import product, zip_longest
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.special import log_softmax

from benchmarks.peer import CONTEXT, Shape, gguf_of, seconds_of
from fermi_mcts import NoAnswerError, estimate, load_model
from fermi_mcts._files import cache_folder
from fermi_mcts._models import DEFAULT_MODEL, Request
from fermi_mcts._models.engine.core.bindings import MOST_ROWS
from fermi_mcts._models.engine.engine import Engine
from fermi_mcts._models.engine.hardware import thread_count
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.engine.trie import Trie

QUESTIONS = Path(__file__).parent / "questions"
KINDS = ("work_open", "work_complete", "two_facts", "work_paragraphs")
PARTS = ["rows", "requests", "batch", "fidelity"]
ROWS = (1, 2, 4, 8, 16, 32, 64)
REPEATS = 5

Text = tuple[list[int], int, bool]
"""Tokens, how many of them are the prompt, and whether the adapter is on."""


class Recorder:
    """A model that keeps one question's calls, to make them again."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._calls: list[Callable[[], object]] = []
        self.samples: dict[Request, tuple[str, ...]] = {}
        self.rows = 0

    def __getattr__(self, name: str):
        return getattr(self._engine, name)

    def generate(self, requests):
        self._calls.append(partial(self._engine.generate, requests))
        replies = self._calls[-1]()
        self.samples |= {each: reply.texts for each, reply in zip(requests, replies, strict=True)}
        self.rows += sum(reply.cost.computed_tokens for reply in replies)
        return replies

    def foresee(self, requests):
        self._calls.append(partial(self._engine.foresee, requests))
        self._calls[-1]()

    def replay(self) -> None:
        self._engine.reset()
        for call in self._calls:
            call()


class Benchmark:
    """A method for each part, which yields its lines of the report."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.engine = load_model(options.model, precision=options.precision)
        self.network = self.engine.batcher.network

    @cached_property
    def workload(self) -> list[Recorder]:
        """What the default method asks of the model, on questions of each kind in turn."""
        files = [(QUESTIONS / f"{kind}.jsonl").read_text("utf-8").splitlines() for kind in KINDS]
        recorders = []
        for row in [row for rows in zip_longest(*files) for row in rows][: self.options.count]:
            recorders.append(Recorder(self.engine))
            with suppress(NoAnswerError):
                estimate(json.loads(row)["question"], model=recorders[-1])
        return recorders

    def rows(self) -> Iterator[str]:
        """Milliseconds for a pass in which every row needs all its logits."""

        def line(name: str, seconds: list[float]) -> str:
            medians = np.median(np.reshape(seconds, (REPEATS, -1)), axis=0)
            return f"{name:28}" + "".join(f"{1000 * each:7.0f}" for each in medians)

        yield f"{'ms for so many rows':28}" + "".join(f"{count:7}" for count in ROWS)
        trie = Trie(CONTEXT + MOST_ROWS, self.network.new_page)
        context = trie.node(range(CONTEXT), adapted=False)
        self.network.compute(trie.plan([context], CONTEXT)[0])
        nodes = [row for [row] in trie.plan(map(context.child, range(max(ROWS))), max(ROWS))]

        def one_pass(count: int) -> None:
            self.network.compute(nodes[:count])
            self.network.logits(nodes[:count])

        yield line("ours", [timed(one_pass, count) for count in ROWS * REPEATS])
        for name, seconds in self._on_peers([(count, count) for count in ROWS * REPEATS]):
            yield line(name, seconds)

    def requests(self) -> Iterator[str]:
        """A peer makes the passes without our drafts, since each further row costs it more."""
        workload = self.workload
        ours, passes = self._replayed()
        yield f"ours: {ours:.1f} s for {len(workload)} questions, {_counted(passes)}"
        with patch.object(self.network, "free_rows", 0):
            plain, passes = self._replayed()
        yield f"ours without spare rows: {plain:.1f} s, {_counted(passes)}"
        for name, seconds in self._on_peers(passes):
            yield f"{name}: {sum(seconds):.1f} s, or {sum(seconds) / ours:.2f} times ours"

    def batch(self) -> Iterator[str]:
        """The ceiling is the layers' multiplies alone, in the widest passes."""
        workload, weights = self.workload, self.network.weights.layers[0]
        with ThreadPoolExecutor(len(workload)) as threads:
            seconds = timed(lambda: list(threads.map(Recorder.replay, workload)))
        rng = np.random.default_rng(0)
        inputs = {
            k: rng.random((MOST_ROWS, w.fused.inputs), np.float32) for k, w in weights.items()
        }

        def multiplies() -> None:
            for layer, name in product(self.network.layers, weights):
                self.network.core.apply(getattr(layer, name), inputs[name])

        each_row = statistics.median(timed(multiplies) for _ in range(REPEATS)) / MOST_ROWS
        share = sum(question.rows for question in workload) * each_row / seconds
        yield f"{len(workload)} at once: {seconds:.1f} s, at {share:.0%} of the multiplies alone"

    def _replayed(self) -> tuple[float, list[Shape]]:
        """The seconds for all questions, one at a time, and their passes."""
        passes: list[Shape] = []
        step = self.engine.batcher.step

        def noted(rows, tips, needed):
            passes.extend([(len(rows), min(len(tips), len(rows)))] * bool(rows))
            return step(rows, tips, needed)

        with patch.object(self.engine.batcher, "step", noted):
            return sum(timed(question.replay) for question in self.workload), passes

    def _on_peers(self, passes: list[Shape]) -> Iterator[tuple[str, list[float]]]:
        for peer, kind in product(self.options.peer, self.options.kinds):
            gguf = gguf_of(locate(self.engine.name), kind, self.options.ggufs)
            yield f"{peer.name}, {kind}", seconds_of(peer.resolve(), gguf, passes)

    def fidelity(self) -> Iterator[str]:
        """At every distinct token of the prompts, and of each request's first sample.

        The reference is our PyTorch network, which the tests hold to Transformers and PEFT.
        """
        texts, encoder = [], self.engine.encoder
        for question in self.workload:
            for request, samples in question.samples.items():
                prompt = encoder.tokens(request.prompt, request.chat)
                sample = encoder.tokenizer.encode(samples[0], is_whole=False)
                texts.append(([*prompt, *sample], len(prompt), request.adapted))
        exact, _ = all_logits(load_model(self.engine.name, precision=self.options.reference), texts)
        ours, kinds = all_logits(self.engine, texts)
        pairs = (map(log_softmax, pair) for pair in zip(exact, ours, strict=True))
        kl = np.array([np.exp(p) @ (p - q) for p, q in pairs])
        agrees = ours.argmax(1) == exact.argmax(1)
        for name, chosen in kinds.items():
            if count := chosen.sum():
                yield (
                    f"{name} ({count}): KL {kl[chosen].mean():.4f} ± "
                    f"{kl[chosen].std() / count**0.5:.4f}, top-1 {agrees[chosen].mean():.1%}"
                )


def _counted(passes: list[Shape]) -> str:
    return f"{sum(rows for rows, _ in passes):,} rows in {len(passes):,} passes"


def timed(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def all_logits(engine: Engine, texts: list[Text]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """After each distinct token, and which of those rows are of each kind."""
    network = engine.batcher.network
    trie, is_reply = Trie(sum(len(tokens) for tokens, *_ in texts), network.new_page), {}
    for tokens, prompt, adapted in texts:
        for length in range(1, len(tokens) + 1):
            is_reply.setdefault(trie.node(tokens[:length], adapted), length >= prompt)
    nodes = list(is_reply)
    for first in range(0, len(nodes), 256):
        plan = trie.plan(nodes[first : first + 256], 256)
        network.compute([row for rows in plan for row in rows])
    return network.logits(nodes), {
        "all tokens": np.ones(len(nodes), bool),
        "in a reply": np.array(list(is_reply.values())),
        "under the adapter": np.array([node.adapted for node in nodes]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--precision", choices=["int4", "int5", "int8"])
    parser.add_argument("--reference", choices=["bf16", "fp32"], default="fp32")
    parser.add_argument("--count", type=int, default=5, help="Of questions.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peer", type=Path, nargs="+", default=[], help="A built llama.cpp.")
    parser.add_argument("--kinds", nargs="+", choices=["Q4_0", "Q8_0"], default=["Q4_0", "Q8_0"])
    parser.add_argument("--ggufs", type=Path, default=cache_folder() / "gguf", help="Kept here.")
    benchmark = Benchmark(options := parser.parse_args())
    print(f"{benchmark.engine.fingerprint}, on {thread_count()} threads")
    for part in options.only:
        print(f"{part}:")
        for line in getattr(benchmark, part)():
            print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
