"""How far rounding moves the model: KL from fp32, and agreement on the likeliest token.

The reference is our PyTorch path, which the tests hold to Transformers and PEFT.
"""

import hashlib

import numpy as np
from scipy.special import log_softmax

from benchmarks.engine.workload import Workload, script
from fermi_mcts import load_model
from fermi_mcts._files import cache_folder, replacing
from fermi_mcts._models.engine.engine import Engine
from fermi_mcts._models.engine.trie import Trie

Text = tuple[list[int], int, bool]
"""Tokens, how many of them are the prompt, and whether the adapter is on."""


def fidelity(engine: Engine, workload: Workload) -> str:
    """At every distinct token of the prompts, and of each request's first sample."""
    texts = []
    for request, samples in (each for batches in workload for batch in batches for each in batch):
        its = script(engine.encoder.tokenizer, request, samples)
        prompt = [*its.prefix, *its.rest]
        texts.append((prompt + its.samples[0][:-1], len(prompt), request.adapted))
    reference = _reference(engine, texts)
    ours, kinds = _logits(engine, texts)
    kl, agrees = np.zeros(len(ours)), ours.argmax(1) == reference.argmax(1)
    for row in range(len(ours)):
        p, q = log_softmax(reference[row]), log_softmax(ours[row])
        kl[row] = np.exp(p) @ (p - q)
    return "; ".join(
        f"{name} ({chosen.sum()}): KL {kl[chosen].mean():.4f} ± "
        f"{kl[chosen].std() / chosen.sum() ** 0.5:.4f}, top-1 {agrees[chosen].mean():.1%}"
        for name, chosen in kinds.items()
    )


def _reference(engine: Engine, texts: list[Text]) -> np.ndarray:
    """Kept in the cache folder, since it takes minutes."""
    about = repr((engine.fingerprint.split()[1], engine.adapter, texts))
    path = cache_folder() / f"fp32-logits-{hashlib.sha256(about.encode()).hexdigest()[:12]}.npy"
    if not path.exists():
        exact = load_model(engine.name, precision="fp32", device="cpu")
        with replacing(path) as scratch:
            np.save(scratch, _logits(exact, texts)[0])
    return np.load(path, mmap_mode="r")


def _logits(engine: Engine, texts: list[Text]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    network = engine.batcher.network
    trie, is_sampled = Trie(sum(len(tokens) for tokens, *_ in texts), network.new_page), {}
    for tokens, prompt, adapted in texts:
        for length in range(1, len(tokens) + 1):
            is_sampled.setdefault(trie.node(tokens[:length], adapted), length >= prompt)
    nodes = list(is_sampled)
    for first in range(0, len(nodes), 256):
        network.compute(
            [row for rows in trie.plan(nodes[first : first + 256], 256) for row in rows]
        )
    return network.logits(nodes), {
        "all tokens": np.ones(len(nodes), bool),
        "where a token is drawn": np.array(list(is_sampled.values())),
        "formulas": np.array([node.adapted for node in nodes]),
    }
