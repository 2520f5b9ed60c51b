"""What is measured on our engine: in a fresh process, against its ceiling, and shared."""

import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.engine.workload import Workload, replay
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.engine.engine import Engine

STEPS = 12
REPEATS = 3


@dataclass(frozen=True)
class Run:
    seconds: float
    """Of the requests alone."""
    whole: float
    """From the process's start."""
    rows: int
    peak: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.rows} rows, peak {self.peak / 1e9:.2f} GB"


def in_process(file: Path, questions: range, model: str, **environment: str) -> Run:
    command = [sys.executable, "-m", "benchmarks.engine.process", str(file)]
    command += [str(questions.start), str(questions.stop), model]
    started = time.time()
    result = json.loads(subprocess.check_output(command, env=os.environ | environment))
    return Run(whole=result.pop("ended") - started, **result)


def decoding(engine: Engine, prompt: Prompt, batch: int) -> tuple[float, float]:
    """Tokens a second, sampling included; and the same of the multiplies alone."""
    network = engine.batcher.network
    names = list(network.weights.layers[0])
    linears = [*(getattr(layer, name) for layer in network.layers for name in names), network.head]
    rng = np.random.default_rng(0)
    inputs = [rng.random((batch, each.fused.inputs), np.float32) for each in network.weights]
    # One distinct token after the fixed prompt, so that no two streams ever share a row.
    requests = [
        Request(prompt.asking(chr(ord("A") + index)), stop=(), limit=STEPS, seed=index)
        for index in range(batch)
    ]
    rates, ceilings = [], []
    for _ in range(REPEATS):
        engine.reset()
        engine.generate([Request(prompt.asking("?"), limit=1)])
        started = time.perf_counter()
        tokens = sum(reply.cost.generated_tokens for reply in engine.generate(requests))
        decoded = time.perf_counter()
        for linear, x in [*zip(linears, inputs, strict=True)] * 4:
            network.core.apply(linear, x)
        rates.append(tokens / (decoded - started))
        ceilings.append(4 * batch / (time.perf_counter() - decoded))
    return statistics.median(rates), statistics.median(ceilings)


def shared(engine: Engine, workload: Workload) -> float:
    """Seconds for all questions at once, each in a thread."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(workload)) as threads:
        list(threads.map(lambda question: replay(engine, [question]), workload))
    return time.perf_counter() - started
