import os
import subprocess
import sys

import numpy as np
import peft
import pytest
import torch
import transformers
from conftest import SMALL_MODEL
from tiny_models import build, mean_kl, our_logits, their_logits

from fermi_mcts import InputError, load_model
from fermi_mcts._models.embedded.adapter import TARGETS, save_adapter
from fermi_mcts._models.embedded.projections import int8_fault
from fermi_mcts._paper.prose import solution_so_far

TRUNK = list(range(300, 340))
BRANCHES = [[*TRUNK, 7, 8, 9], [*TRUNK, 7, 11], [*TRUNK[:5], 900, 901], [42, 43]]

needs_int8 = pytest.mark.skipif(bool(int8_fault()), reason=str(int8_fault()))
PRECISIONS = [("fp32", 1e-6), ("bf16", 2e-3), pytest.param("int8", 5e-3, marks=needs_int8)]


@pytest.mark.parametrize("kind", ["llama", "llama3", "biased", "qwen2", "qwen3"])
@pytest.mark.parametrize(("precision", "most_kl"), PRECISIONS)
def test_each_architecture_matches_transformers(kind, precision, most_kl, tmp_path):
    reference = build(kind, tmp_path)
    engine = load_model(str(tmp_path), precision=precision, device="cpu")
    for tokens, ours in zip(BRANCHES, our_logits(engine, BRANCHES), strict=True):
        assert mean_kl(their_logits(reference, tokens), ours) < most_kl


@pytest.mark.parametrize(("precision", "most_kl"), PRECISIONS)
def test_adapted_and_base_rows_share_a_pass_and_match_peft(precision, most_kl, tmp_path):
    base = build("qwen2", tmp_path)
    plain = their_logits(base, TRUNK)
    config = peft.LoraConfig(r=4, lora_alpha=8, target_modules=list(TARGETS))
    tuned = peft.get_peft_model(base, config).get_base_model()
    lora = {n.replace(".default", ""): w for n, w in tuned.named_parameters() if "lora_" in n}
    with torch.no_grad():
        for weight in lora.values():
            weight.copy_((0.1 * torch.randn_like(weight)).half())
    file = tmp_path / "tuned.lora"
    save_adapter(file, str(tmp_path), lora, 2)

    engine = load_model(str(tmp_path), precision=precision, device="cpu", adapter_file=file)
    without, adapted = our_logits(engine, [TRUNK, TRUNK], [False, True])
    assert mean_kl(plain, without) < most_kl
    assert mean_kl(their_logits(tuned, TRUNK), adapted) < most_kl
    assert mean_kl(plain, adapted) > 0.05
    with pytest.raises(InputError, match="was trained for"):
        load_model(SMALL_MODEL, adapter_file=file)


def test_the_real_model_matches_transformers(small_model):
    reference = transformers.AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype=torch.float32)
    text = solution_so_far("How many owls live in Wales?", ()).text
    tokens = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL).encode(text)
    assert small_model.tokenizer.encode(text).ids == tokens
    theirs = their_logits(reference, tokens)
    [exact] = our_logits(load_model(SMALL_MODEL, precision="fp32"), [tokens])
    np.testing.assert_allclose(exact, theirs, atol=5e-3)
    [fast] = our_logits(small_model, [tokens])
    assert mean_kl(theirs, fast) < 0.04


@needs_int8
def test_a_cpu_without_vnni_falls_back_and_says_why(tmp_path):
    build("llama", tmp_path)
    program = (
        f"import fermi_mcts as f; print(f.load_model({str(tmp_path)!r}, device='cpu').fingerprint)"
    )
    run = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout.split()[-1] == "fp32"
    assert "saturates" in run.stderr
