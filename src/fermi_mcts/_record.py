"""An estimate, as the library returns it, `--json` prints it and a run file stores it."""

from __future__ import annotations

import json
import os
import pathlib
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import check_format, write_text

FORMAT = 1
LARGEST_RUN_FILE = 50_000_000

Source = Literal["model", "question", "document", "user", "constant", "reference", "almanac"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Stored(Record):
    """A record that is a file, or a line of one. `name` is what errors call that."""

    format: int
    """Each kind's default is the newest that it reads."""

    @classmethod
    def from_json(cls, content: bytes, name: str) -> Self:
        try:
            fields = json.loads(content)  # Given bytes, it finds the encoding and skips a BOM.
        except (ValueError, RecursionError) as error:
            raise FermiError(f"{name} is damaged, or not JSON: {error}.") from error
        return cls.from_fields(fields, name)

    @classmethod
    def from_fields(cls, fields: object, name: str) -> Self:
        stated = fields.get("format") if isinstance(fields, dict) else None
        check_format(stated, cls.model_fields["format"].default, name)
        try:
            record = cls.model_validate(fields)
            record.model_dump_json()  # JSON can spell half a character, which cannot be written.
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "its record"
            raise FermiError(f"{name} is damaged at {place}: {fault['msg']}.") from error
        except ValueError as error:
            raise FermiError(f"{name} is damaged: it holds text that is not Unicode.") from error
        return record


class Interval(Record):
    low: float
    high: float
    level: float
    kind: Literal["calibrated", "spread", "propagated"] = "spread"
    """Calibrated on known answers, the bare spread of the paths, or carried from the factors."""


class Citation(Record):
    document: str
    quote: str


class Factor(Record):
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
    """What `value` rests on. Beside a direct guess, `formula` is only a cross-check."""
    formula: str | None = None
    """Over the names of `factors`, in square brackets."""
    factors: tuple[Factor, ...] = ()
    paths: tuple[Path, ...] = ()
    chosen: int | None = None
    """The index of the path that gave `value`; None once edited."""
    doubt: float = 0.0
    """How far the paths and their guesses scatter, in decades. Calibration scales it."""
    tree: Branch | None = None
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    model: str
    method: str
    seed: int
    settings: dict[str, JsonValue]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run file, atomically."""
        write_text(pathlib.Path(path), self.model_dump_json(indent=2) + "\n")

    def _repr_html_(self) -> str:
        from fermi_mcts._export import notebook_html

        return notebook_html(self)


def load(path: str | os.PathLike[str]) -> Estimate:
    """Open a run file."""
    try:
        with open(path, "rb") as file:
            return parse_run(file.read(LARGEST_RUN_FILE + 1), str(path))
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}.") from error
    except OSError as error:
        raise FermiError(f"Could not read {path}: {error.strerror}.") from error


def parse_run(content: bytes, name: str) -> Estimate:
    if len(content) > LARGEST_RUN_FILE:
        raise FermiError(f"{name} is over {LARGEST_RUN_FILE:,} bytes, too large for a run file.")
    return Estimate.from_json(content, name)
