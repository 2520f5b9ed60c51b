"""Training the LoRA adapter that teaches a model to write sheets."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

from fermi_mcts._errors import InputError
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.adapter import (
    TARGETS,
    Adapter,
    check_fit,
    load_adapter,
    save_adapter,
)
from fermi_mcts._models.engine.checkpoint import Checkpoint, FusedModel
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.engine.loading import check_backend, default_precision, required_shape
from fermi_mcts._research.training.lora import RANK, SCALE, LoraNetwork
from fermi_mcts._research.training.state import TrainingState, batches_of, check_destination

LEARNING_RATE = 6e-4
WARM_UP_STEPS = 12
CHECKPOINT_EVERY = 10

TokenPair = tuple[list[int], list[int]]
"""The tokens of a prompt, and those of the reply to learn."""


@dataclass(frozen=True)
class Recipe:
    trained_share: float
    """Of the model's layers, from the top."""
    rank: int
    batch: int
    tokens_at_once: int
    """A batch goes through in parts of about this size, or example by example."""


ON_A_CPU = Recipe(1 / 2, RANK, 8, 0)
"""The backward pass stops halfway down."""
ON_A_GPU = Recipe(1, RANK // 2, 48, 4096)


def learner_for(
    name: str, device: str, start: Path | None
) -> tuple[LoraNetwork, PromptEncoder, Adapter | None]:
    """A network with a new adapter, or with an earlier one's layers, rank and weights."""
    check_backend(None, device)
    folder = locate(name, partial(required_shape, name))
    shape, checkpoint = required_shape(name, folder), Checkpoint(folder)
    precision, recipe = default_precision(device, checkpoint.size), _recipe(device)
    hardware.check_memory(name, 2 * checkpoint.size, precision, device)
    trained, rank, earlier = round(shape.layers * recipe.trained_share), recipe.rank, None
    if start:
        check_fit(start, earlier := load_adapter(start), name, checkpoint)
        trained = max(len(earlier.updates) // len(TARGETS), 1)
        rank = max(len(update.up) for update in earlier.updates.values())
    model = FusedModel(checkpoint, shape)
    learner = LoraNetwork(model, trained, precision, device, _callers(device), rank)
    if start and earlier:
        _go_on_from(start, earlier, learner)
    return learner, PromptEncoder(folder, shape.vocabulary), earlier


def _recipe(device: str) -> Recipe:
    return ON_A_GPU if device == "cuda" else ON_A_CPU


def _callers(device: str) -> int:
    """On the core, whole examples run side by side, so that PyTorch's share is spread too."""
    return min(hardware.thread_count(), ON_A_CPU.batch) if device == "cpu" else 1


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
    learner, encoder, earlier = learner_for(name, device, start)
    encode, recipe = encoder.tokenizer.encode, _recipe(device)
    origin = [earlier.fingerprint] if earlier else []
    weights = list(learner.weights.values())
    optimizer = torch.optim.AdamW(weights, LEARNING_RATE, weight_decay=0, fused=True)
    examples = [(encode(prompt), encode(reply, is_whole=False)) for prompt, reply in texts]
    batches = batches_of(examples, recipe.batch, epochs)

    progress = TrainingState(out, [name, examples, epochs, *origin], optimizer)
    first = progress.restore()
    threads = 1 if device == "cpu" else torch.get_num_threads()
    with _torch_threads(threads), ThreadPoolExecutor(_callers(device)) as pool:
        for step, batch in enumerate(batches[first:], first + 1):
            schedule = min(step / WARM_UP_STEPS, 1.02 - step / len(batches))
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * schedule
            loss = _backpropagate(learner, _parts(batch, recipe.tokens_at_once), pool)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            if step % CHECKPOINT_EVERY == 0:
                progress.save(step)
            on_step(step, len(batches), loss)

    save_adapter(out, name, learner.model.checkpoint.digest, learner.weights, SCALE)
    progress.path.unlink(missing_ok=True)


def _go_on_from(path: Path, earlier: Adapter, learner: LoraNetwork) -> None:
    found = {}
    for module, update in earlier.updates.items():
        found[f"{module}.lora_A.weight"] = torch.tensor(update.down.T)
        found[f"{module}.lora_B.weight"] = torch.tensor(update.up.T / SCALE)
    shapes = [{key: each.shape for key, each in side.items()} for side in (found, learner.weights)]
    if shapes[0] != shapes[1]:
        raise InputError(f"{path} has other layers or another rank than this training would have.")
    for key, weight in learner.weights.items():
        weight.data.copy_(found[key])


def _parts(batch: list[TokenPair], most_tokens: int) -> list[list[TokenPair]]:
    """Examples of like length go together, so that they need little padding."""
    left, parts = sorted(batch, key=lambda example: -sum(map(len, example))), []
    while left:
        count = max(most_tokens // sum(map(len, left[0])), 1)
        parts.append(left[:count])
        del left[:count]
    return parts


def _backpropagate(learner: LoraNetwork, parts: list[list[TokenPair]], pool: Executor) -> float:
    """The mean loss of the replies' tokens."""
    count = sum(len(reply) for part in parts for _, reply in part)
    weights = list(learner.weights.values())

    def learn(part: list[TokenPair]) -> tuple[float, tuple[torch.Tensor, ...]]:
        texts = [prompt + reply[:-1] for prompt, reply in part]
        outputs = learner.outputs([text + [0] * (len(texts[0]) - len(text)) for text in texts])
        places = [
            row * len(texts[0]) + place
            for row, (prompt, _) in enumerate(part)
            for place in range(len(prompt) - 1, len(texts[row]))
        ]
        logits = learner.head(outputs.flatten(0, 1)[places])
        targets = torch.tensor([t for _, reply in part for t in reply], device=logits.device)
        loss = functional.cross_entropy(logits, targets, reduction="sum") / count
        return loss.item(), torch.autograd.grad(loss, weights)

    losses, gradients = zip(*pool.map(learn, parts), strict=True)
    for weight, *shares in zip(weights, *gradients, strict=True):
        weight.grad = torch.stack(shares).sum(0)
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
