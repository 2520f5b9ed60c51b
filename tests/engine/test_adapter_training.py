import re

import peft
import pytest
import torch
from tiny_models import BACKENDS, DEVICES, build, save_lora

from fermi_mcts import InputError, load_model
from fermi_mcts._models.engine.adapter import TARGETS, load_adapter
from fermi_mcts._models.engine.architecture import read_shape
from fermi_mcts._models.engine.checkpoint import Checkpoint, FusedModel
from fermi_mcts._research.training import adapter
from fermi_mcts._research.training.lora import RANK, SCALE, LoraNetwork, Past
from fermi_mcts._research.training.worked import training_texts


@pytest.mark.parametrize("device", DEVICES)
def test_the_command_trains_an_adapter_that_the_engine_loads(fermi, tmp_path, device):
    build("llama", tmp_path)
    file = tmp_path / "tuned" / "adapter.safetensors"
    arguments = ["--model", tmp_path, "--out", file, "--limit", 2, "--epochs", 12]
    status, _, progress = fermi("train-adapter", *arguments, "--device", device)
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", progress)]
    assert status == 0
    assert losses[-1] < losses[0] - 0.05
    assert load_model(str(tmp_path), adapter_file=file).adapter


@pytest.mark.parametrize("kind", ["biased", "qwen3", "smollm3", "granite"])
@pytest.mark.parametrize(("precision", "device"), BACKENDS)
def test_gradients_match_those_of_peft(kind, precision, device, tmp_path):
    most_error = 1e-4 if precision == "fp32" else 0.15
    config = peft.LoraConfig(
        r=RANK, lora_alpha=RANK * SCALE, target_modules=[*TARGETS], layers_to_transform=[1, 2]
    )
    reference = peft.get_peft_model(build(kind, tmp_path), config).get_base_model()
    theirs = {n.replace(".default", ""): w for n, w in reference.named_parameters() if "lora" in n}
    fused_model = FusedModel(Checkpoint(tmp_path), read_shape(tmp_path))
    learner = LoraNetwork(fused_model, 2, precision, device)
    assert list(learner.weights) == list(theirs)  # A released progress file holds them in order.
    for name, weight in learner.weights.items():
        theirs[name].data.copy_(weight.data.normal_(0, 0.03))

    tokens = list(range(100, 190))
    ours = learner.head(learner.outputs([tokens[:-1]])[0, 9:])
    for logits in (ours, reference(torch.tensor([tokens]))[0][0, 9:-1]):
        torch.nn.functional.cross_entropy(logits.cpu(), torch.tensor(tokens[10:])).backward()
    for name, weight in learner.weights.items():
        assert (weight.grad.cpu() - theirs[name].grad).norm() < most_error * theirs[
            name
        ].grad.norm()


def test_texts_that_grow_side_by_side_match_those_read_whole(tmp_path):
    build("smollm3", tmp_path)
    learner = LoraNetwork(FusedModel(Checkpoint(tmp_path), read_shape(tmp_path)), 2, "fp32", "cpu")
    texts, past = [list(range(start, start + 40)) for start in (100, 200, 300)], Past()
    with torch.no_grad():
        whole = learner.outputs(texts)
        for place in range(40):
            if place == 20:
                past.keep([0, 2])
                del texts[1]
            last = learner.outputs([[text[place]] for text in texts], past)
    assert torch.allclose(last[:, 0], whole[[0, 2], -1], atol=1e-4)


def test_a_later_round_goes_on_from_an_earlier_adapter(fermi, tmp_path):
    build("llama", tmp_path)
    first, second = tmp_path / "1.safetensors", tmp_path / "2.safetensors"

    def losses(*more):
        arguments = ["--model", tmp_path, "--limit", 1, *more]
        return [
            float(x) for x in re.findall(r"loss ([\d.]+)", fermi("train-adapter", *arguments)[2])
        ]

    earlier = losses("--out", first, "--epochs", 12)
    assert losses("--out", second, "--from", first)[0] <= earlier[-1] < earlier[0] - 0.05
    assert load_model(str(tmp_path), adapter_file=second).traits.adapter_writes == "reasons"

    pair = {"A": torch.ones(2, 160), "B": torch.ones(96, 2)}
    other = {f"model.layers.2.mlp.down_proj.lora_{k}.weight": pair[k] for k in pair}
    save_lora(first, tmp_path, other)
    second.unlink()
    status, _, err = fermi("train-adapter", "--model", tmp_path, "--out", second, "--from", first)
    assert status == 2 and "another rank" in " ".join(err.split())


def test_an_interrupted_training_ends_as_an_unbroken_one_does(tmp_path, monkeypatch):
    build("llama", tmp_path)
    monkeypatch.setattr(adapter, "CHECKPOINT_EVERY", 2)

    def train(name, on_step):
        file = tmp_path / f"{name}.safetensors"
        adapter.train_adapter(str(tmp_path), training_texts(2), file, epochs=4, on_step=on_step)
        return load_adapter(file).updates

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
        adapter.train_adapter("m", [], tmp_path / "a.progress", epochs=1, on_step=print)
