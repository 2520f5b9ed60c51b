"""Training the LoRA adapter that teaches a model to write formulas."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from fermi_mcts._estimator.prompts import adapter_prompt
from fermi_mcts._models.embedded.adapter import TARGETS, save_adapter
from fermi_mcts._models.embedded.hardware import choose_device, float_precision
from fermi_mcts._models.embedded.torch_network import DTYPES
from fermi_mcts._training.progress import Progress, check_destination
from fermi_mcts._training.worked import WorkedQuestion

RANK = 16
SCALE = 2
TRAINED_SHARE = 2 / 3  # Of the layers, from the top: the backward pass stops below them.
LEARNING_RATE = 6e-4
BATCH = 8
WARM_UP_STEPS = 12
CHECKPOINT_EVERY = 20
UNSCORED = -100

Example = tuple[list[int], list[int]]
"""The tokens of a prompt, and those of the line to learn."""


def train_adapter(
    folder: Path,
    name: str,
    worked: list[WorkedQuestion],
    out: Path,
    *,
    epochs: int,
    on_step: Callable[[int, int, float], None],
) -> None:
    """Train on the model in `folder`. An interrupted run goes on from its last checkpoint."""
    check_destination(out)
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = _with_lora(folder)
    weights = {key: weight for key, weight in model.named_parameters() if weight.requires_grad}
    optimizer = torch.optim.AdamW(weights.values(), LEARNING_RATE, weight_decay=0, fused=True)
    examples = [
        (
            tokenizer.encode(adapter_prompt(each.question)),
            tokenizer.encode(f" {each.line}\n", add_special_tokens=False),
        )
        for each in worked
    ]
    batches = [batch for epoch in range(epochs) for batch in _batches(examples, epoch)]

    progress = Progress(out, [name, examples, epochs], optimizer)
    first, _ = progress.restore()
    for step, batch in enumerate(batches[first:], first + 1):
        schedule = min(step / WARM_UP_STEPS, 1.02 - step / len(batches))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * schedule
        loss = _loss(model, batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % CHECKPOINT_EVERY == 0:
            progress.save(step)
        on_step(step, len(batches), loss.item())

    save_adapter(out, name, {key.replace(".default", ""): weights[key] for key in weights}, SCALE)
    progress.path.unlink(missing_ok=True)


def _with_lora(folder: Path) -> Any:
    device = choose_device(None)
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=DTYPES[float_precision(device)], use_safetensors=True
    )
    depth = model.config.num_hidden_layers
    config = peft.LoraConfig(
        r=RANK,
        lora_alpha=RANK * SCALE,
        target_modules=list(TARGETS),
        layers_to_transform=list(range(depth - round(depth * TRAINED_SHARE), depth)),
    )
    return peft.get_peft_model(model.to(device), config).get_base_model()


def _batches(examples: list[Example], seed: int) -> list[list[Example]]:
    """Shuffled batches of nearly equal lengths, since padding costs as much as text."""
    rng = random.Random(seed)
    ordered = sorted(examples, key=lambda pair: len(pair[0] + pair[1]) + rng.uniform(0, 4))
    batches = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    rng.shuffle(batches)
    return batches


def _loss(model: Any, batch: list[Example]) -> torch.Tensor:
    """Cross-entropy on the formula alone; no logits are computed for the question."""
    tokens = [torch.tensor(prompt + line[:-1]) for prompt, line in batch]
    following = [torch.tensor([UNSCORED] * (len(prompt) - 1) + line) for prompt, line in batch]
    targets = pad_sequence(following, True, UNSCORED).to(model.device)
    scored = targets != UNSCORED
    hidden = model.model(pad_sequence(tokens, True).to(model.device), use_cache=False)[0]
    return functional.cross_entropy(model.lm_head(hidden[scored]).float(), targets[scored])
