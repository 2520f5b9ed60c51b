"""Reported runs are made abreast, so that must compute what the model computes."""

import platform
import shutil
from dataclasses import replace

import pytest
from tiny_models import build, mean_kl, their_logits

from benchmarks.abreast import Hub, Lane, Share, compute_together
from fermi_mcts import load_model
from fermi_mcts._models.embedded.trie import Trie


@pytest.mark.skipif(
    not shutil.which("cc") or platform.machine() != "x86_64", reason="needs a C compiler on x86"
)
def test_lanes_that_share_passes_match_transformers(tmp_path):
    reference = build("qwen3", tmp_path)
    engine = load_model(str(tmp_path), precision="bf16", device="cpu")
    trunk = list(range(300, 320))
    work = [[[*trunk, 7, 8], [*trunk, 11]], [[*trunk[:4], 42, *trunk]]]
    hub = Hub()
    lanes = [(Lane(engine.network, 64, hub), Trie(64), branches) for branches in work]
    for lane, trie, _ in lanes:
        replace(engine.prefixes, network=lane).load(trie, trunk[:4])
    for _ in range(2):
        shares = []
        for lane, trie, branches in lanes:
            plan = trie.plan([trie.node(tokens, False) for tokens in branches], 15)
            shares.append(Share(lane, [row for rows in plan for row in rows]))
        compute_together(shares)
    for lane, trie, branches in lanes:
        for tokens in branches:
            ours = lane.ready[trie.node(tokens, False)]
            assert mean_kl(their_logits(reference, tokens)[-1], ours) < 2e-3
