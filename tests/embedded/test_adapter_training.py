import re
import sys

import pytest
import torch
from tiny_models import build

from fermi_mcts import InputError, load_model
from fermi_mcts._models.embedded.adapter import load_adapter, save_adapter
from fermi_mcts._models.loading import DEFAULT_MODEL, SHIPPED_ADAPTER
from fermi_mcts._training import adapter
from fermi_mcts._training.worked import worked_questions


def test_the_shipped_adapter_is_small_and_fits_the_default_model():
    updates = load_adapter(SHIPPED_ADAPTER, DEFAULT_MODEL)
    assert updates["model.layers.23.mlp.down_proj"].down.shape == (8192, 16)
    assert SHIPPED_ADAPTER.stat().st_size < 15e6


def test_the_command_trains_an_adapter_that_the_engine_loads(fermi, tmp_path):
    build("llama", tmp_path)
    file = tmp_path / "tuned" / "adapter.safetensors"
    arguments = ["--model", tmp_path, "--out", file, "--limit", 2, "--epochs", 12]
    status, _, progress = fermi("train-adapter", *arguments)
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", progress)]
    assert status == 0
    assert losses[-1] < losses[0] - 0.05
    assert load_model(str(tmp_path), adapter_file=file).adapter


def test_training_without_its_extra_says_what_to_install(fermi, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    status, _, err = fermi("train-adapter", "--out", tmp_path / "adapter.safetensors")
    assert status == 2 and '".[train]"' in err


def test_an_interrupted_training_ends_as_an_unbroken_one_does(tmp_path, monkeypatch):
    build("llama", tmp_path)
    monkeypatch.setattr(adapter, "CHECKPOINT_EVERY", 2)

    def train(name, on_step):
        file = tmp_path / f"{name}.safetensors"
        adapter.train_adapter(
            tmp_path, "m", worked_questions()[:2], file, epochs=4, on_step=on_step
        )
        return load_adapter(file, "m")

    def interrupt(step, *_):
        if step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("broken", interrupt)
    steps = []
    resumed = train("broken", lambda step, *_: steps.append(step))
    assert steps == [3, 4]
    assert all((resumed[name].up == each.up).all() for name, each in train("whole", print).items())


def test_a_wrong_destination_is_refused_before_any_training(tmp_path):
    with pytest.raises(InputError, match="must name a"):
        adapter.train_adapter(tmp_path, "m", [], tmp_path / "a.progress", epochs=1, on_step=print)


@pytest.mark.parametrize(("layer", "inputs"), [(9, 160), (1, 96)])
def test_an_adapter_for_other_layers_is_refused(tmp_path, layer, inputs):
    build("llama", tmp_path)
    module, file = f"model.layers.{layer}.mlp.down_proj", tmp_path / "a.safetensors"
    pair = {"A": torch.ones(2, inputs), "B": torch.ones(96, 2)}
    save_adapter(file, str(tmp_path), {f"{module}.lora_{k}.weight": pair[k] for k in pair}, 2)
    with pytest.raises(InputError, match="does not fit"):
        load_model(str(tmp_path), adapter_file=file)
