"""Training the LoRA adapter that teaches a model to write sheets."""

import random
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

from fermi_mcts._errors import InputError
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.adapter import check_fit, load_adapter, save_adapter
from fermi_mcts._models.engine.checkpoint import Checkpoint, FusedModel
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.engine.loading import (
    QUANTIZED,
    check_backend,
    default_precision,
    required_shape,
)
from fermi_mcts._research.training.lora import SCALE, LoraNetwork
from fermi_mcts._research.training.state import TrainingState, check_destination

LEARNING_RATE = 6e-4
BATCH = 8
TRAINED_SHARE = 1 / 2
"""Of the model's layers, from the top."""
WARM_UP_STEPS = 12
CHECKPOINT_EVERY = 10

TokenPair = tuple[list[int], list[int]]
"""The tokens of a prompt, and those of the reply to learn."""


def train_adapter(
    name: str,
    texts: list[tuple[str, str]],
    out: Path,
    *,
    epochs: int,
    on_step: Callable[[int, int, float], None],
    start: Path | None = None,
    device: str = "cpu",
) -> None:
    """Teach each prompt its reply. An interrupted run goes on from its last checkpoint."""
    check_destination(out)
    check_backend(None, device)
    folder = locate(name, partial(required_shape, name))
    shape, checkpoint = required_shape(name, folder), Checkpoint(folder)
    encode = PromptEncoder(folder, shape.vocabulary).tokenizer.encode
    precision = default_precision(device, checkpoint.size)
    hardware.check_memory(name, 2 * checkpoint.size, precision, device)
    trained = round(shape.layers * TRAINED_SHARE)
    # On the core, whole examples run side by side, so that PyTorch's share is spread too.
    callers = min(hardware.thread_count(), BATCH) if precision in QUANTIZED else 1
    learner = LoraNetwork(FusedModel(checkpoint, shape), trained, precision, device, callers)
    origin = [_go_on_from(start, name, checkpoint, learner)] if start else []
    weights = list(learner.weights.values())
    optimizer = torch.optim.AdamW(weights, LEARNING_RATE, weight_decay=0, fused=True)
    examples = [
        (encode(prompt).ids, encode(reply, add_special_tokens=False).ids) for prompt, reply in texts
    ]
    batches = [batch for epoch in range(epochs) for batch in _batches(examples, epoch)]

    progress = TrainingState(out, [name, examples, epochs, *origin], optimizer)
    first, _ = progress.restore()
    threads = 1 if precision in QUANTIZED else torch.get_num_threads()
    with _torch_threads(threads), ThreadPoolExecutor(callers) as pool:
        for step, batch in enumerate(batches[first:], first + 1):
            schedule = min(step / WARM_UP_STEPS, 1.02 - step / len(batches))
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * schedule
            loss = _backpropagate(learner, batch, pool)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            if step % CHECKPOINT_EVERY == 0:
                progress.save(step)
            on_step(step, len(batches), loss)

    save_adapter(out, name, checkpoint.digest, learner.weights, SCALE)
    progress.path.unlink(missing_ok=True)


def _go_on_from(path: Path, name: str, checkpoint: Checkpoint, learner: LoraNetwork) -> str:
    """Give the learner an earlier adapter's weights, and return that one's fingerprint."""
    earlier = load_adapter(path)
    check_fit(path, earlier, name, checkpoint)
    found = {}
    for module, update in earlier.updates.items():
        found[f"{module}.lora_A.weight"] = torch.tensor(update.down.T)
        found[f"{module}.lora_B.weight"] = torch.tensor(update.up.T / SCALE)
    shapes = [{key: each.shape for key, each in side.items()} for side in (found, learner.weights)]
    if shapes[0] != shapes[1]:
        raise InputError(f"{path} has other layers or another rank than this training would have.")
    for key, weight in learner.weights.items():
        weight.data.copy_(found[key])
    return earlier.fingerprint


def _batches(examples: list[TokenPair], seed: int) -> list[list[TokenPair]]:
    shuffled = random.Random(seed).sample(examples, len(examples))
    return [shuffled[start : start + BATCH] for start in range(0, len(shuffled), BATCH)]


def _backpropagate(learner: LoraNetwork, batch: list[TokenPair], pool: Executor) -> float:
    """The mean loss of the replies' tokens. Examples go one by one, which needs no padding."""
    count, weights = sum(len(reply) for _, reply in batch), list(learner.weights.values())

    def learn(example: TokenPair) -> tuple[float, tuple[torch.Tensor, ...]]:
        prompt, reply = example
        logits = learner.logits(prompt + reply[:-1], len(prompt) - 1)
        targets = torch.tensor(reply, device=logits.device)
        loss = functional.cross_entropy(logits, targets, reduction="sum") / count
        return loss.item(), torch.autograd.grad(loss, weights)

    longest_first = sorted(batch, key=lambda example: -sum(map(len, example)))
    losses, gradients = zip(*pool.map(learn, longest_first), strict=True)
    for weight, *parts in zip(weights, *gradients, strict=True):
        weight.grad = torch.stack(parts).sum(0)
    return float(sum(losses))


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    """PyTorch's threads spin while they wait, which would take the cores from the compiled core."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
