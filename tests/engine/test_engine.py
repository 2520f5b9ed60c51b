import json
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from conftest import SMALL_MODEL
from tiny_models import DEVICES, build, our_logits

from fermi_mcts import InputError, ModelError, estimate, load_model
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.decoder import draw

COUNTING = Prompt("Count on.", (("1, 2,", "3"), ("5, 6,", "7"), ("20, 21,", "22")), "11, 12,")
GREEDY = Request(COUNTING, temperature=0)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setenv("FERMI_CACHE", str(tmp_path / "cache"))
    build("llama", tmp_path / "model")
    return str(tmp_path / "model")


def test_a_shared_prefix_and_identical_samples_are_computed_once(small_model):
    small_model.reset()
    [one] = small_model.generate([GREEDY])
    small_model.reset()
    many, twin = small_model.generate([replace(GREEDY, samples=16), GREEDY])
    assert one.texts == (" 13",)
    assert many.texts == one.texts * 16
    assert many.cost.generated_tokens == 16 * one.cost.generated_tokens
    assert (many.cost.computed_tokens, twin.cost.computed_tokens) == (one.cost.computed_tokens, 0)
    assert one.cost.tokens <= small_model.most_tokens(GREEDY)


def test_a_sample_cut_off_by_the_limit_is_empty(small_model):
    assert small_model.generate([replace(GREEDY, limit=2)])[0].texts == ("",)


def test_the_same_seed_gives_the_same_run_whatever_came_between(small_model):
    def run(question, seed):
        result = estimate(question, model=small_model, seed=seed, effort="low")
        return result.paths, result.usage.tokens

    first = run("How many owls live in Wales?", 1)
    assert run("How many owls live in Wales?", 2) != first
    assert run("How many owls live in Wales?", 1) == first


def test_a_search_larger_than_the_pool_is_slower_not_wrong():
    prompts = [COUNTING.asking(", ".join(map(str, range(n, n + 9))) + ",") for n in range(30, 42)]
    requests = [Request(prompt, 2, (",", "\n"), 6, seed=n) for n, prompt in enumerate(prompts)]

    def twice(pool):
        model = load_model(SMALL_MODEL, pool=pool)
        replies = model.generate(requests) + model.generate(requests)
        return [reply.texts for reply in replies], sum(reply.cost.tokens for reply in replies)

    (roomy, few), (cramped, many) = twice(4096), twice(256)
    assert cramped == roomy
    assert any(text for texts in roomy for text in texts)
    assert many > 1.3 * few


def test_a_request_larger_than_the_pool_is_refused(small_model):
    with pytest.raises(InputError, match="--pool"):
        small_model.generate([replace(GREEDY, limit=5000)])


def test_draws_follow_the_tempered_distribution():
    rng = np.random.default_rng(0)
    logits = np.log(np.array([0.1, 0.6, 0.3], dtype=np.float32))
    firsts = Counter(draw(logits, 0.5, 3, rng)[0] for _ in range(40_000))
    expected = np.array([0.01, 0.36, 0.09]) / 0.46
    assert [firsts[token] / 40_000 for token in range(3)] == pytest.approx(expected, abs=0.008)


@pytest.mark.parametrize("pattern", ["weights*", "prefix-*"])
@pytest.mark.parametrize("damage", ["flip", "cut", "header"])
def test_damaged_cache_files_are_rebuilt(tiny, tmp_path, pattern, damage):
    load_model(tiny, device="cpu").generate([GREEDY])
    [file] = (tmp_path / "cache").rglob(pattern)
    whole = file.read_bytes()
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 64]) + whole[middle + 1 :]
    file.write_bytes({"flip": flipped, "cut": whole[:middle], "header": b"{" + whole}[damage])
    load_model(tiny, device="cpu").generate([GREEDY])
    assert file.read_bytes() == whole


def test_two_first_starts_at_once_leave_a_cache_that_the_third_reads(tiny, tmp_path):
    command = [sys.executable, "-c", f"import fermi_mcts; fermi_mcts.load_model({tiny!r})"]
    assert [each.wait() for each in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    written = {file: file.stat().st_mtime_ns for file in (tmp_path / "cache").rglob("weights*")}
    cached = our_logits(load_model(tiny), [[5, 6, 7]])
    assert {file: file.stat().st_mtime_ns for file in written} == written
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    np.testing.assert_array_equal(cached, our_logits(load_model(tiny), [[5, 6, 7]]))


def test_weights_that_cannot_be_saved_are_still_prepared_whole(tiny, tmp_path, monkeypatch, caplog):
    saved = our_logits(load_model(tiny), [[5, 6, 7]])
    (tmp_path / "a file").touch()
    monkeypatch.setenv("FERMI_CACHE", str(tmp_path / "a file"))
    np.testing.assert_array_equal(saved, our_logits(load_model(tiny), [[5, 6, 7]]))
    assert "the next start will be slow too" in caplog.text


@pytest.mark.parametrize("device", DEVICES)
def test_another_architecture_runs_on_transformers(tmp_path, device):
    build("gpt2", tmp_path)
    model = load_model(str(tmp_path), device=device)
    request = Request(COUNTING, 3, ("k", "w"), 200, seed=4)
    [reply] = model.generate([request])
    assert model.fingerprint.endswith("plain")
    assert len(set(reply.texts)) == 3
    assert model.generate([request]) == [reply]
    assert reply.cost.tokens <= model.most_tokens(request)


def test_too_little_memory_is_said_before_loading(monkeypatch):
    monkeypatch.setattr(hardware, "_free_memory", lambda device: 1e7)
    with pytest.raises(ModelError, match=r"needs 0\.6 GB"):
        load_model(SMALL_MODEL, precision="fp32", device="cpu")


def test_bad_model_folders(tiny, tmp_path):
    weights = tmp_path / "model" / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(ModelError, match="damaged"):
        load_model(tiny)
    config = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    build("gpt2", tmp_path / "model")
    (tmp_path / "model" / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="cannot be loaded"):
        load_model(tiny)
    weights.rename(weights.with_name("pytorch_model.bin"))
    with pytest.raises(InputError, match="safetensors"):
        load_model(tiny)
    with pytest.raises(InputError, match="no model folder"):
        load_model("./nowhere")


def test_independent_draws_vary_as_a_binomial_does():
    rng, fair = np.random.default_rng(0), np.zeros(2, np.float32)
    assert {sum(draw(fair, 1.0, 16, rng)) for _ in range(200)} == {8}
    heads = [sum(draw(fair, 1.0, 16, rng, independent=True)) for _ in range(2000)]
    assert (np.mean(heads), np.var(heads)) == pytest.approx((8, 4), abs=0.4)
