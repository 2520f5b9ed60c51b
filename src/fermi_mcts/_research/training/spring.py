"""Training SPRING's virtual tokens on a frozen model."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from torch.nn import functional

from fermi_mcts._documents import SourceFile
from fermi_mcts._errors import InputError
from fermi_mcts._models.spring import VIRTUAL_TOKENS, FrozenModel, load_frozen, save_tokens
from fermi_mcts._research.training.state import TrainingState, batches_of, check_destination

BATCH = 4
MOST_PASSAGES = 5
HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 100
FIRST_WORDS = "Use the passages above to give a short answer to the question below."
"""The virtual tokens start as the embeddings of this, repeated."""


class AnswerScore(NamedTuple):
    """How an answer compares with the right one, by SQuAD's two measures."""

    exact: float
    f1: float

    @classmethod
    def of(cls, answer: str, right: str) -> "AnswerScore":
        ours, theirs = _words(answer), _words(right)
        shared = (Counter(ours) & Counter(theirs)).total()
        return cls(float(ours == theirs), 2 * shared / max(1, len(ours) + len(theirs)))


def _words(text: str) -> list[str]:
    words = re.sub(r"[^\w\s]", "", text.lower()).split()
    return [word for word in words if word not in ("a", "an", "the")]


class SpringExample(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    question: str = Field(min_length=1, max_length=2000)
    answer: str = Field(min_length=1, max_length=2000)
    passages: tuple[str, ...] = Field(min_length=1)


@dataclass(frozen=True)
class HeldOutResult:
    """On the held-out rows."""

    loss_before: float
    loss_after: float
    alone: tuple[AnswerScore, ...]
    """Of each answer from the passages alone, with no virtual tokens."""
    trained: tuple[AnswerScore, ...]


def read_examples(path: Path, limit: int | None) -> list[SpringExample]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    lines = SourceFile(path, path.name, "records", path.stat().st_size).lines(lambda _: None)
    examples = []
    for number, line in islice((each for each in enumerate(lines, 1) if each[1].strip()), limit):
        try:
            examples.append(SpringExample.model_validate_json(line))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ", ".join([f"{path}, line {number}", *map(str, fault["loc"][:1])])
            raise InputError(f"{place}: {fault['msg']}.") from None
    if len(examples) < 2:
        raise InputError(f"{path} needs at least two rows, since one is held out.")
    return examples


def train_spring(
    name: str,
    examples: Sequence[SpringExample],
    out: Path,
    *,
    epochs: int,
    learning_rate: float,
    on_step: Callable[[int, int, float], None],
    held_out: int | None = None,
    device: str = "cpu",
) -> HeldOutResult:
    """Train for the model `name`. An interrupted run goes on from its last step."""
    check_destination(out)
    shuffled = random.Random(0).sample(examples, len(examples))
    spared = held_out or min(max(1, round(HELD_OUT_SHARE * len(examples))), MOST_HELD_OUT)
    if not (training := shuffled[spared:]):
        raise InputError(f"Holding out {spared:,} of {len(examples):,} rows leaves none to learn.")
    batches = batches_of(training, BATCH, epochs)

    model = load_frozen(name, device)
    words = list(islice(cycle(model.encode(FIRST_WORDS)), VIRTUAL_TOKENS))
    initial = model.embed(words).float()
    virtual = torch.nn.Parameter(initial.clone())
    optimizer = torch.optim.AdamW([virtual], learning_rate, weight_decay=0)

    rows = [example.model_dump() for example in examples]
    plan = [name, epochs, learning_rate, rows] + ([held_out] if held_out else [])
    progress = TrainingState(out, plan, optimizer)
    first = progress.restore()

    for step, batch in enumerate(batches[first:], first + 1):
        loss = _learn(model, virtual, batch, random.Random(step))
        torch.nn.utils.clip_grad_norm_([virtual], 1.0)
        optimizer.step()
        optimizer.zero_grad()
        progress.save(step)
        on_step(step, len(batches), loss)

    outcome = _examine(model, initial, virtual, shuffled[:spared])
    save_tokens(out, name, virtual)  # Last, so that an interrupted run has no file to refuse.
    progress.path.unlink(missing_ok=True)
    return outcome


def _learn(
    model: FrozenModel, virtual: torch.Tensor, batch: list[SpringExample], rng: random.Random
) -> float:
    """Gather a batch's gradient row by row, which needs no padding, and return its loss."""
    total = 0.0
    for example in batch:
        count = rng.randint(1, min(MOST_PASSAGES, len(example.passages)))
        cache = model.read(rng.sample(example.passages, count))
        # Training the first k tokens, for a random k, makes every prefix usable by itself.
        loss = _loss(model, virtual[: rng.randint(1, VIRTUAL_TOKENS)], cache, example)
        torch.autograd.backward(loss / len(batch))
        total += loss.item()
    return total / len(batch)


@torch.no_grad()
def _examine(
    model: FrozenModel, initial: torch.Tensor, trained: torch.Tensor, examples: list[SpringExample]
) -> HeldOutResult:
    """Each row's passages are read once, and serve two losses and two answers."""
    losses, matches = [], []
    for example in examples:
        cache = model.read(example.passages[:MOST_PASSAGES])
        losses.append(
            [_loss(model, v, deepcopy(cache), example).item() for v in (initial, trained)]
        )
        queries = (model.query(virtual, example.question) for virtual in (trained[:0], trained))
        answers = (model.answer(query, deepcopy(cache))[0] for query in queries)
        matches.append([AnswerScore.of(answer, example.answer) for answer in answers])
    before, after = map(fmean, zip(*losses, strict=True))
    alone, with_tokens = zip(*matches, strict=True)
    return HeldOutResult(before, after, alone, with_tokens)


def _loss(
    model: FrozenModel, virtual: torch.Tensor, cache: Any, example: SpringExample
) -> torch.Tensor:
    """Cross-entropy on the answer alone. The cache holds the passages."""
    answer = model.encode(f" {example.answer}\n")
    rows = torch.cat([model.query(virtual, example.question), model.embed(answer[:-1])])
    logits = model.logits(rows, cache, last=len(answer))
    return functional.cross_entropy(logits.float(), torch.tensor(answer, device=logits.device))
