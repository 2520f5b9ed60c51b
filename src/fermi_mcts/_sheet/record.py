"""An estimate, as the library returns it, `--json` prints it and a run file stores it."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Callable, Sequence
from typing import ClassVar, Literal

from pydantic import JsonValue

from fermi_mcts._files import write_text
from fermi_mcts._record import Record, Stored
from fermi_mcts._sheet.lines import Citation, Sheet, Source

FORMAT = 2
WEAK_RATIO = 1e4


class Interval(Record):
    low: float
    high: float
    level: float
    kind: Literal["calibrated", "spread", "propagated"] = "spread"
    """Calibrated on known answers, the bare spread of the paths, or carried from the factors."""

    @property
    def is_weak(self) -> bool:
        """Whether a search's range spans more than four powers of ten."""
        return self.kind != "propagated" and 0 < self.low * WEAK_RATIO < self.high


class Distribution(Record):
    """Of the answer, over the ranges of the sheet's inputs."""

    percentiles: dict[int, float]
    mean: float
    threshold: float | None = None
    chance_above: float | None = None


class Factor(Record):
    """An input of the sheet."""

    name: str
    value: float
    unit: str
    low: float
    high: float
    """With `low`, the 5th and 95th percentiles. Both equal `value` for an exact figure."""
    source: Source
    confidence: float | None = None
    """How well a guess's samples agreed: their entropy reward, from 0 to 1."""
    citation: Citation | None = None
    supplied: bool = False


def are_given(factors: Sequence[Factor]) -> bool:
    """Arithmetic on such figures alone is right or wrong, so no calibrated range suits it."""
    return bool(factors) and all(e.source in ("question", "user", "document") for e in factors)


class Path(Record):
    value: float | None
    """None if the path ended without an answer."""
    unit: str
    reward: float
    steps: tuple[str, ...]
    votes: float = 1.0
    """The path weighs `votes * reward` in the answer."""
    formula: str | None = None
    factors: tuple[Factor, ...] = ()
    sheet: Sheet | None = None


class Branch(Record):
    step: str
    visits: int
    mean_reward: float
    step_reward: float
    children: tuple[Branch, ...] = ()


class Usage(Record):
    prompt_tokens: int = 0
    generated_tokens: int = 0
    computed_tokens: int = 0
    requests: int = 0
    seconds: float = 0.0

    @property
    def tokens(self) -> int:
        """What budgets and comparisons count."""
        return self.computed_tokens or self.prompt_tokens + self.generated_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(**{name: amount + getattr(other, name) for name, amount in self})


class Estimate(Stored):
    """A figure, its range, and how it came about. `unit` is empty for a plain count."""

    format: int = FORMAT
    question: str
    value: float
    unit: str
    interval: Interval
    basis: Literal["formula", "guess", "prose"]
    """What `value` rests on: arithmetic, a figure that the model recalled, or its prose."""
    sheet: Sheet | None = None
    """Its answer is `value`. None only beside prose."""
    second_opinion: Sheet | None = None
    """Another route's sheet, beside a recalled figure."""
    distribution: Distribution | None = None
    """None beside a search's range, and where nothing varies."""
    formula: str | None = None
    """The sheet flattened to its inputs, which are `factors`, named in square brackets."""
    factors: tuple[Factor, ...] = ()
    paths: tuple[Path, ...] = ()
    chosen: int | None = None
    """The index of the path that gave `value`; None once edited."""
    doubt: float = 0.0
    """How far the paths and their guesses scatter, in decades. Calibration scales it."""
    tree: Branch | None = None
    warnings: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    """What a follow-up changed, in words."""
    usage: Usage = Usage()
    model: str
    method: str
    seed: int
    settings: dict[str, JsonValue]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run file, atomically."""
        write_text(pathlib.Path(path), self.model_dump_json(indent=2) + "\n")

    _notebook_view: ClassVar[Callable[[Estimate], str] | None] = None
    """Set by the package, since drawing a page is the job of a room above this one."""

    def _repr_html_(self) -> str | None:
        return Estimate._notebook_view(self) if Estimate._notebook_view else None
