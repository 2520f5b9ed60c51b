"""An adapter and the prepared weights follow a model's contents, not its name or its dates."""

import os
import shutil

import numpy as np
import pytest
import torch
from tiny_models import TRUNK, build, mean_kl, our_logits, save_lora, their_logits

from fermi_mcts import InputError, load_model
from fermi_mcts._models import DEFAULT_MODEL, loader
from fermi_mcts._models.engine.adapter import load_adapter
from fermi_mcts._models.engine.checkpoint import Checkpoint
from fermi_mcts._models.engine.hub import cached


def down_projection(layer=1, inputs=160):
    name = f"model.layers.{layer}.mlp.down_proj.lora_{{}}.weight"
    return {name.format("A"): torch.ones(2, inputs), name.format("B"): torch.ones(96, 2)}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def model(folder):
    return build("llama", folder)


@pytest.fixture
def adapter(model, folder, tmp_path):
    save_lora(file := tmp_path / "adapter.safetensors", folder, down_projection())
    return file


def change_one_weight(model, folder):
    """The file keeps its size and its date, and the fingerprint's sample misses the weight."""
    file = folder / "model.safetensors"
    before = file.stat()
    model.model.layers[0].input_layernorm.weight.data[50] += 30
    model.save_pretrained(folder)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_adapter_is_refused_once_a_single_weight_has_changed(model, folder, adapter):
    assert load_model(adapter_file=adapter).adapter
    change_one_weight(model, folder)
    with pytest.raises(InputError, match="weights have changed since the adapter"):
        load_model(adapter_file=adapter)


def test_a_changed_model_runs_without_its_shipped_adapter(
    model, folder, adapter, monkeypatch, caplog
):
    monkeypatch.setattr(loader, "DEFAULT_MODEL", str(folder))
    monkeypatch.setattr(loader, "SHIPPED_ADAPTER", adapter)
    assert load_model(str(folder)).adapter
    change_one_weight(model, folder)
    assert load_model(str(folder)).adapter is None
    assert "so it runs without" in caplog.text


def test_prepared_weights_follow_a_single_changed_weight(model, folder):
    before = load_model(str(folder))
    change_one_weight(model, folder)
    after, right = load_model(str(folder)), their_logits(model, TRUNK)
    assert after.fingerprint == before.fingerprint
    stale, fresh = (mean_kl(right, our_logits(each, [TRUNK])[0]) for each in (before, after))
    assert fresh < 0.01 < stale


def test_an_adapter_fits_a_copy_however_that_is_split(model, folder, adapter, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("model.*"))
    model.save_pretrained(copy, max_shard_size="300kB")
    assert len(list(copy.glob("*.safetensors"))) > 2
    ours, its = (load_model(str(each), adapter_file=adapter) for each in (folder, copy))
    np.testing.assert_array_equal(*(our_logits(each, [TRUNK], [True]) for each in (ours, its)))


def test_an_adapter_for_another_model_is_refused(adapter, tmp_path):
    build("qwen2", tmp_path / "other")
    with pytest.raises(InputError, match="was trained for"):
        load_model(str(tmp_path / "other"), adapter_file=adapter)


@pytest.mark.parametrize(("layer", "inputs"), [(9, 160), (1, 96)])
def test_an_adapter_for_other_layers_is_refused(folder, adapter, layer, inputs):
    save_lora(adapter, folder, down_projection(layer, inputs))
    with pytest.raises(InputError, match="does not fit"):
        load_model(adapter_file=adapter)


def test_unchanged_weights_are_read_only_once(model, folder, monkeypatch):
    digest = Checkpoint(folder).digest
    monkeypatch.delattr(Checkpoint, "_digest_of")
    assert Checkpoint(folder).digest == digest


def test_the_shipped_adapter_is_for_the_default_models_weights():
    adapter = load_adapter(loader.SHIPPED_ADAPTER)
    assert (adapter.model, adapter.writer) == (DEFAULT_MODEL, "reasons")
    assert adapter.weights_digest
    if (folder := cached(DEFAULT_MODEL)) is None:
        pytest.skip("needs the default model, which is not downloaded")
    assert adapter.weights_digest == Checkpoint(folder).digest
