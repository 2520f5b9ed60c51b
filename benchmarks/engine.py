"""The embedded engine's speed beside its ceiling and llama.cpp, and what rounding costs.

python -m benchmarks.engine [--model NAME] [--precision int5] [--count 5] [--only PART ...]
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from benchmarks.gguf_export import export_gguf
from fermi_mcts import NoAnswerError, estimate, load_model
from fermi_mcts._models import DEFAULT_MODEL, Prompt, Request
from fermi_mcts._models.engine.engine import Engine
from fermi_mcts._models.engine.hardware import thread_count
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.engine.trie import Trie

QUESTIONS = Path(__file__).parent / "questions" / "work_open.jsonl"
PARTS = ["sharing", "decoding", "llama", "fidelity"]
PROMPT = Prompt("Count on.", tuple((f"{n}, {n + 1},", str(n + 2)) for n in range(10, 20)))
BATCHES = (1, 8, 32)
STEPS = 16
REPEATS = 3

Text = tuple[list[int], int, bool]
"""Tokens, how many of them are the prompt, and whether the adapter is on."""


class Recorder:
    """A model that keeps the batches of requests that it is given, and their replies."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.batches: list[dict[Request, tuple[str, ...]]] = []

    def __getattr__(self, name: str):
        return getattr(self._engine, name)

    def generate(self, requests):
        replies = self._engine.generate(requests)
        self.batches.append(
            {request: reply.texts for request, reply in zip(requests, replies, strict=True)}
        )
        return replies


class Benchmark:
    """A method for each part, which returns its lines of the report."""

    def __init__(self, model: str, precision: str | None, count: int, reference: str) -> None:
        self.engine = load_model(model, precision=precision)
        self.count, self.reference = count, reference

    @cached_property
    def workload(self) -> list[Recorder]:
        """What the default method asks of the model, question by question."""
        recorders = []
        for row in QUESTIONS.read_text("utf-8").splitlines()[: self.count]:
            recorders.append(Recorder(self.engine))
            with suppress(NoAnswerError):
                estimate(json.loads(row)["question"], model=recorders[-1])
        return recorders

    def sharing(self) -> list[str]:
        def replay(question: Recorder) -> None:
            self.engine.reset()
            for batch in question.batches:
                self.engine.generate(list(batch))

        def seconds(questions: list[Recorder], at_once: int) -> float:
            started = time.perf_counter()
            with ThreadPoolExecutor(at_once) as threads:
                list(threads.map(replay, questions))
            return time.perf_counter() - started

        return [f"{n} at a time: {seconds(self.workload, n):.1f} s" for n in (1, self.count)]

    def decoding(self) -> list[str]:
        rates = {batch: decoding_rates(self.engine, batch) for batch in BATCHES}
        return [
            f"batch {batch}: {rate:.0f} tokens/s, {rate / ceiling:.0%} of the multiplies alone"
            for batch, (rate, ceiling) in rates.items()
        ]

    def llama(self) -> list[str]:
        """The same decoding by llama.cpp's own benchmark, which does no sampling."""
        prompt = len(self.engine.encoder.fixed(PROMPT, chat=False))
        flags = f"-t {thread_count()} -c 2048 -kvu -pps -npp {prompt} -ntg {STEPS}".split()
        flags += ["-npl", ",".join(map(str, BATCHES)), "--output-format", "jsonl"]
        lines = []
        for kind in ("Q4_0", "Q8_0"):
            with tempfile.TemporaryDirectory() as folder:
                export_gguf(locate(self.engine.name), gguf := Path(folder, "model.gguf"), kind)
                command = ["llama-batched-bench", "-m", gguf, *flags]
                output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            rows = [json.loads(row) for row in output.splitlines() if row.startswith("{")]
            lines += [f"{kind}, batch {row['pl']}: {row['speed_tg']:.0f} tokens/s" for row in rows]
        return lines

    def fidelity(self) -> list[str]:
        """At every distinct token of the prompts, and of each request's first sample.

        The reference is our PyTorch network, which the tests hold to Transformers and PEFT.
        """
        texts, encoder = [], self.engine.encoder
        for batch in (batch for question in self.workload for batch in question.batches):
            for request, samples in batch.items():
                prompt = encoder.tokens(request.prompt, request.chat)
                sample = encoder.tokenizer.encode(samples[0], add_special_tokens=False).ids
                texts.append(([*prompt, *sample], len(prompt), request.adapted))
        exact, _ = all_logits(load_model(self.engine.name, precision=self.reference), texts)
        ours, kinds = all_logits(self.engine, texts)
        pairs = (map(log_softmax, pair) for pair in zip(exact, ours, strict=True))
        kl = np.array([np.exp(p) @ (p - q) for p, q in pairs])
        agrees = ours.argmax(1) == exact.argmax(1)
        return [
            f"{name} ({chosen.sum()}): KL {kl[chosen].mean():.4f} ± "
            f"{kl[chosen].std() / chosen.sum() ** 0.5:.4f}, top-1 {agrees[chosen].mean():.1%}"
            for name, chosen in kinds.items()
            if chosen.any()
        ]


def decoding_rates(engine: Engine, batch: int) -> tuple[float, float]:
    """Tokens a second, sampling included; and the same of the multiplies alone."""
    network = engine.batcher.network
    names = list(network.weights.layers[0])
    linears = [*(getattr(layer, name) for layer in network.layers for name in names), network.head]
    rng = np.random.default_rng(0)
    inputs = [rng.random((batch, each.fused.inputs), np.float32) for each in network.weights]
    # One distinct token after the fixed prompt, so that no two streams ever share a row.
    requests = [
        Request(PROMPT.asking(chr(ord("A") + index)), stop=(), limit=STEPS, seed=index)
        for index in range(batch)
    ]
    rates, ceilings = [], []
    for _ in range(REPEATS):
        engine.reset()
        engine.generate([Request(PROMPT.asking("?"), limit=1)])
        started = time.perf_counter()
        tokens = sum(reply.cost.generated_tokens for reply in engine.generate(requests))
        decoded = time.perf_counter()
        for linear, x in [*zip(linears, inputs, strict=True)] * 4:
            network.core.apply(linear, x)
        rates.append(tokens / (decoded - started))
        ceilings.append(4 * batch / (time.perf_counter() - decoded))
    return statistics.median(rates), statistics.median(ceilings)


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
    chosen = parser.parse_args()
    benchmark = Benchmark(chosen.model, chosen.precision, chosen.count, chosen.reference)
    print(f"{benchmark.engine.fingerprint}, on {thread_count()} threads")
    for part in chosen.only:
        print(f"{part}:", *getattr(benchmark, part)(), sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
