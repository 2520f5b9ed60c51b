import json

import numpy as np
import peft
import pytest
import torch
import transformers
from conftest import SMALL_MODEL
from tiny_models import (
    BACKENDS,
    BRANCHES,
    DEVICES,
    TRUNK,
    build,
    mean_kl,
    our_logits,
    save_lora,
    their_logits,
)

from fermi_mcts import load_model
from fermi_mcts._models.engine.adapter import TARGETS
from fermi_mcts._models.engine.architecture import ARCHITECTURES, read_shape
from fermi_mcts._paper.prose import solution_so_far

PRECISIONS = [("fp32", 1e-6), ("bf16", 2e-3), ("int8", 1e-3), ("int5", 0.03), ("int4", 0.1)]


@pytest.mark.parametrize("unbuilt", [{"sliding_window": 64}, {"partial_rotary_factor": 0.5}])
def test_a_model_that_the_core_would_compute_wrongly_is_left_to_transformers(unbuilt, tmp_path):
    config = build("llama", tmp_path).config.to_dict()
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert read_shape(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(config | unbuilt))
    assert read_shape(tmp_path) is None


@pytest.mark.parametrize("kind", [*ARCHITECTURES, "llama3", "biased"])
@pytest.mark.parametrize("device", DEVICES)
def test_each_architecture_matches_transformers(kind, device, tmp_path):
    reference = build(kind, tmp_path)
    theirs = np.concatenate([their_logits(reference, tokens) for tokens in BRANCHES])
    on_cpu = PRECISIONS if kind == "llama" else PRECISIONS[:3:2]
    for precision, most_kl in on_cpu if device == "cpu" else PRECISIONS[:2]:
        engine = load_model(str(tmp_path), precision=precision, device=device)
        assert mean_kl(theirs, np.concatenate(our_logits(engine, BRANCHES))) < most_kl


@pytest.mark.parametrize(("precision", "device"), BACKENDS)
def test_adapted_and_base_rows_share_a_pass_and_match_peft(precision, device, tmp_path):
    most_kl = dict(PRECISIONS)[precision]
    base = build("qwen2", tmp_path)
    plain = their_logits(base, TRUNK)
    config = peft.LoraConfig(r=4, lora_alpha=8, target_modules=[*TARGETS, "gate_proj"])
    tuned = peft.get_peft_model(base, config).get_base_model()
    lora = {n.replace(".default", ""): w for n, w in tuned.named_parameters() if "lora_" in n}
    with torch.no_grad():
        for weight in lora.values():
            weight.copy_((0.1 * torch.randn_like(weight)).half())
    file = tmp_path / "tuned.lora"
    save_lora(file, tmp_path, lora)

    engine = load_model(str(tmp_path), precision=precision, device=device, adapter_file=file)
    without, adapted = our_logits(engine, [TRUNK, TRUNK], [False, True])
    assert mean_kl(plain, without) < most_kl
    assert mean_kl(their_logits(tuned, TRUNK), adapted) < most_kl
    assert mean_kl(plain, adapted) > 0.05


def test_the_real_model_matches_transformers(small_model):
    reference = transformers.AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype=torch.float32)
    text = solution_so_far("How many owls live in Wales?", ()).text
    tokens = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL).encode(text)
    assert small_model.encoder.tokenizer.encode(text) == tokens
    theirs = their_logits(reference, tokens)
    [exact] = our_logits(load_model(SMALL_MODEL, precision="fp32"), [tokens])
    np.testing.assert_allclose(exact, theirs, atol=5e-3)
    [fast] = our_logits(small_model, [tokens])
    assert mean_kl(theirs, fast) < 0.04
