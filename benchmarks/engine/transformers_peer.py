"""`transformers.generate`: prefixes cached, each prompt computed once, samples batched.

It runs in bf16 where the CPU has that, and in fp32 where bf16 would be emulated.
"""

import copy
import time
from pathlib import Path

import torch
import transformers

from benchmarks.engine.workload import Script
from fermi_mcts._models.engine.hardware import float_precision
from fermi_mcts._models.engine.torch_network import DTYPES


@torch.no_grad()
def replay(folder: Path, batches: list[list[Script]]) -> float:
    dtype = DTYPES[float_precision("cpu")]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    scripts = [script for batch in batches for script in batch]
    cached = {prefix: transformers.DynamicCache() for prefix in {each.prefix for each in scripts}}
    for prefix, cache in cached.items():
        if prefix:
            model.model(torch.tensor([prefix]), past_key_values=cache)

    started = time.perf_counter()
    for script in scripts:
        _generate(model, copy.deepcopy(cached[script.prefix]), script)
    return time.perf_counter() - started


def _generate(
    model: transformers.PreTrainedModel, cache: transformers.Cache, script: Script
) -> None:
    prompt = [*script.prefix, *script.rest]
    if script.rest[:-1]:
        model.model(torch.tensor([script.rest[:-1]]), past_key_values=cache)
    cache.batch_repeat_interleave(len(script.samples))

    def recorded_token(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        step = tokens.shape[1] - len(prompt)
        for row, sample in enumerate(script.samples):
            scores[row, sample[min(step, len(sample) - 1)]] = 1e4
        return scores

    inputs = torch.tensor([prompt] * len(script.samples))
    model.generate(
        inputs,
        attention_mask=torch.ones_like(inputs),
        past_key_values=cache,
        max_new_tokens=max(map(len, script.samples)),
        logits_processor=[recorded_token],
        do_sample=False,
    )
