"""A probe sees the same hidden states as Transformers computes, on every backend."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_models import BACKENDS, build

from fermi_mcts import load_model
from fermi_mcts._models import Probe, Prompt, Request
from fermi_mcts._models.cache import CachedModel

LAYERS = (0, 1)
READING = Request(Prompt(query="Q: owls?\n", lead="owls = ?\nanswer = [owls]\n"), samples=0)


def their_values(reference, tokens):
    seen = []
    for layer in LAYERS:
        projection = reference.model.layers[layer].self_attn.v_proj
        projection.register_forward_hook(lambda _, __, values: seen.append(values[0]))
    with torch.no_grad():
        reference(torch.tensor([tokens]))
    return torch.cat(seen, dim=1).numpy()


@pytest.mark.parametrize(("precision", "device"), BACKENDS)
def test_states_are_the_mean_values_of_the_lead_and_then_its_last(precision, device, tmp_path):
    reference = build("llama", tmp_path)
    engine = load_model(str(tmp_path), precision=precision, device=device)
    before = engine.encoder.tokens(replace(READING.prompt, lead=""), False)
    values = their_values(reference, engine.encoder.tokens(READING.prompt, False))[len(before) :]
    theirs = np.concatenate([values.mean(axis=0), values[-1]])
    [ours] = engine.states([READING], LAYERS)
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


def probe_for(model, seed):
    [states] = model.states([READING], LAYERS)
    weights = np.random.default_rng(seed).normal(size=len(states)) / np.linalg.norm(states)
    return Probe(str(seed), LAYERS, weights.astype("f4"), 0.5), states


def test_a_verdict_is_the_logistic_of_the_states_and_changes_no_sample(small_model):
    probe, states = probe_for(small_model, 0)
    sampling = replace(READING, samples=3, limit=64)
    small_model.reset()
    [alone] = small_model.generate([sampling])
    small_model.reset()
    beside, probed = small_model.generate([sampling, replace(READING, probe=probe)])
    assert probed.verdict == pytest.approx(1 / (1 + np.exp(-states @ probe.weights - 0.5)))
    assert (beside.texts, beside.verdict) == (alone.texts, None)
    assert beside.cost.tokens + probed.cost.tokens == alone.cost.tokens


def test_more_readings_than_the_pool_holds_come_out_the_same(small_model):
    leads = [" ".join(map(str, range(n, n + 30))) + "\n" for n in range(8)]
    readings = [replace(READING, prompt=replace(READING.prompt, lead=each)) for each in leads]
    cramped = load_model(small_model.name, pool=256)
    np.testing.assert_array_equal(*(e.states(readings, LAYERS) for e in (small_model, cramped)))


def test_the_cache_keeps_each_probe_s_verdict_apart(small_model, tmp_path):
    requests = [replace(READING, probe=probe_for(small_model, seed)[0]) for seed in (1, 2)]
    verdicts = [each.verdict for each in small_model.generate(requests)]
    for _ in range(2):
        cached = CachedModel(small_model, tmp_path / "outputs.sqlite")
        assert [each.verdict for each in cached.generate(requests)] == verdicts
    assert verdicts[0] != verdicts[1]
