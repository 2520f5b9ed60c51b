"""Training SPRING's virtual tokens on a frozen model."""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from torch.nn import functional

from fermi_mcts._errors import InputError
from fermi_mcts._knowledge.documents import Source
from fermi_mcts._models.spring import VIRTUAL_TOKENS, Frozen, load_frozen, save_tokens
from fermi_mcts._training.progress import Progress, check_destination

BATCH = 4
MOST_PASSAGES = 5
HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 100
FIRST_WORDS = "Use the passages above to give a short answer to the question below."
"""The virtual tokens start as the embeddings of this, repeated."""


class Example(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    question: str = Field(min_length=1, max_length=2000)
    answer: str = Field(min_length=1, max_length=2000)
    passages: tuple[str, ...] = Field(min_length=1)


@dataclass(frozen=True)
class Outcome:
    held_out: int
    loss_before: float
    loss_after: float


def read_examples(path: Path, limit: int | None) -> list[Example]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    lines = Source(path, path.name, "records", path.stat().st_size).lines(lambda _: None)
    examples = []
    for number, line in islice((each for each in enumerate(lines, 1) if each[1].strip()), limit):
        try:
            examples.append(Example.model_validate_json(line))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ", ".join([f"{path}, line {number}", *map(str, fault["loc"][:1])])
            raise InputError(f"{place}: {fault['msg']}.") from None
    if len(examples) < 2:
        raise InputError(f"{path} needs at least two rows, since one is held out.")
    return examples


def train_spring(
    name: str,
    examples: Sequence[Example],
    out: Path,
    *,
    epochs: int,
    learning_rate: float,
    on_step: Callable[[int, int, float], None],
) -> Outcome:
    """Train for the model `name`. An interrupted run goes on from its last step."""
    check_destination(out)
    shuffled = random.Random(0).sample(examples, len(examples))
    spared = min(max(1, round(HELD_OUT_SHARE * len(examples))), MOST_HELD_OUT)
    held_out, training = shuffled[:spared], shuffled[spared:]
    batches = [batch for epoch in range(epochs) for batch in _batches(training, epoch)]

    model = load_frozen(name)
    words = list(islice(cycle(model.encode(FIRST_WORDS)), VIRTUAL_TOKENS))
    virtual = torch.nn.Parameter(model.embed(words).float())
    optimizer = torch.optim.AdamW([virtual], learning_rate, weight_decay=0)

    rows = [example.model_dump() for example in examples]
    progress = Progress(out, [name, epochs, learning_rate, rows], optimizer)
    first, before = progress.restore()
    if not first:
        before = _held_out_loss(model, virtual, held_out)

    for step, batch in enumerate(batches[first:], first + 1):
        loss = _learn(model, virtual, batch, random.Random(step))
        torch.nn.utils.clip_grad_norm_([virtual], 1.0)
        optimizer.step()
        optimizer.zero_grad()
        progress.save(step, before)
        on_step(step, len(batches), loss)

    after = _held_out_loss(model, virtual, held_out)
    save_tokens(out, name, virtual)
    progress.path.unlink(missing_ok=True)
    return Outcome(spared, before, after)


def _batches(examples: list[Example], seed: int) -> list[list[Example]]:
    order = random.Random(seed).sample(examples, len(examples))
    return [order[start : start + BATCH] for start in range(0, len(order), BATCH)]


def _learn(model: Frozen, virtual: torch.Tensor, batch: list[Example], rng: random.Random) -> float:
    """Gather a batch's gradient row by row, which needs no padding, and return its loss."""
    total = 0.0
    for example in batch:
        count = rng.randint(1, min(MOST_PASSAGES, len(example.passages)))
        passages = rng.sample(example.passages, count)
        # Training the first k tokens, for a random k, makes every prefix usable by itself.
        loss = _loss(model, virtual[: rng.randint(1, VIRTUAL_TOKENS)], passages, example)
        torch.autograd.backward(loss / len(batch))
        total += loss.item()
    return total / len(batch)


@torch.no_grad()
def _held_out_loss(model: Frozen, virtual: torch.Tensor, examples: list[Example]) -> float:
    return statistics.fmean(
        _loss(model, virtual, each.passages[:MOST_PASSAGES], each).item() for each in examples
    )


def _loss(
    model: Frozen, virtual: torch.Tensor, passages: Sequence[str], example: Example
) -> torch.Tensor:
    """Cross-entropy on the answer alone."""
    cache = model.new_cache()
    with torch.no_grad():  # The passages come first, so no gradient passes through them.
        model.logits(model.context(passages), cache)
    answer = model.encode(f" {example.answer}\n")
    rows = torch.cat([model.query(virtual, example.question), model.embed(answer[:-1])])
    logits = model.logits(rows, cache, last=len(answer))
    return functional.cross_entropy(logits.float(), torch.tensor(answer, device=logits.device))
