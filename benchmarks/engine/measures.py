"""What is measured on our engine alone: the ceiling, fidelity, start-up and scaling."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from benchmarks.engine.workload import Script
from fermi_mcts import estimate
from fermi_mcts._files import cache_folder
from fermi_mcts._models import Request
from fermi_mcts._models.embedded.engine import Engine
from fermi_mcts._models.embedded.folding import FUSED
from fermi_mcts._models.embedded.trie import Trie
from fermi_mcts._paper.prose import solution_so_far

BATCH = 32
STEPS = 16
REPEATS = 5


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def decoding_and_ceiling(engine: Engine) -> tuple[float, float]:
    """Tokens a second at batch 32, sampling included, and of the int8 multiplies alone."""
    weights = engine.network.weights
    projections = [getattr(layer, name).projection for layer in weights.layers for name in FUSED]
    work = [
        (each, torch.ones(BATCH, each.packed.shape[0], dtype=torch.uint8))
        for each in (*projections, weights.head)
    ]
    # One distinct token after a fixed prompt, so that no two streams ever share a row.
    prompt = solution_so_far("", ())
    requests = [
        Request(prompt.asking(chr(ord("A") + index)), stop=(), limit=STEPS, seed=index)
        for index in range(BATCH)
    ]
    decoding, ceiling = [], []
    for _ in range(REPEATS):
        engine.reset()
        engine.generate([Request(prompt.asking("?"), limit=1)])
        started = time.perf_counter()
        tokens = sum(reply.cost.generated_tokens for reply in engine.generate(requests))
        decoding.append(tokens / (time.perf_counter() - started))
        taken = seconds(lambda: [each.multiply(x).shape for _ in range(4) for each, x in work])
        ceiling.append(4 * BATCH / taken)
    return statistics.median(decoding), statistics.median(ceiling)


@torch.no_grad()
def fidelity(engine: Engine, folder: Path, scripts: list[Script]) -> dict[str, torch.Tensor]:
    """KL from fp32 and top-1 agreement, at each token of the base model's prompts and samples."""
    reference = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    kl, agreement, sampled = [], [], []
    caches: dict[tuple[int, ...], transformers.DynamicCache] = {}
    for script in scripts:
        tokens = [*script.prefix, *script.rest, *script.samples[0][:-1]]
        first = len(script.prefix) if script.prefix in caches else 0  # Each prefix counts once.
        cache = caches.setdefault(script.prefix, transformers.DynamicCache())
        theirs = reference(torch.tensor([tokens[first:]]), past_key_values=cache).logits[0]
        cache.crop(len(script.prefix) - len(tokens))

        engine.reset()
        engine.prefixes.load(trie := Trie(engine.trie.capacity), script.prefix)
        nodes = [trie.node(tokens[: at + 1], adapted=False) for at in range(first, len(tokens))]
        engine.network.compute(trie.plan(nodes[-1:], len(tokens))[0])
        ours = torch.from_numpy(engine.network.logits(nodes)).log_softmax(1)
        kl.append((theirs.softmax(1) * (theirs.log_softmax(1) - ours)).sum(1))
        agreement.append(theirs.argmax(1) == ours.argmax(1))
        sampled.append(torch.arange(first, len(tokens)) >= len(tokens) - len(script.samples[0]))
    return {"kl": torch.cat(kl), "agreement": torch.cat(agreement), "sampled": torch.cat(sampled)}


def start_up(engine: Engine) -> tuple[float, float, float]:
    """Seconds to a new process's first token, to import the libraries, and to read the weights."""
    first_token = (
        "import fermi_mcts; from fermi_mcts._models import Prompt, Request;"
        f"fermi_mcts.load_model({engine.name!r}).generate([Request(Prompt(query='Q:'), limit=1)])"
    )
    weights = next((cache_folder() / "models").glob(f"{engine.fingerprint.split()[1]}*/weights.*"))

    def python(program: str) -> float:
        ended = [sys.executable, "-c", f"{program}; import os; os._exit(0)"]
        return min(seconds(lambda: subprocess.run(ended, check=True)) for _ in range(3))

    read = min(seconds(weights.read_bytes) for _ in range(2))
    return python(first_token), python("import torch, transformers"), read


def scaling(engine: Engine, question: str) -> list[tuple[int, float, int]]:
    """Iterations, seconds and tokens, for a search and for one ten times as long."""
    runs = [
        (n, estimate(question, model=engine, iterations=n, branching=n, early_stop=False).usage)
        for n in (9, 90)
    ]
    return [(iterations, usage.seconds, usage.tokens) for iterations, usage in runs]
