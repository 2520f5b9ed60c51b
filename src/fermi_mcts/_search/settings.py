"""Every setting of every method. Each field is a keyword of `estimate` and a flag."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from fermi_mcts._record import Options

SYMBOLS = {"N": "iterations", "L": "depth", "K": "candidates", "m": "samples", "c": "exploration"}
"""The paper's letters, which serve as keywords and short flags too."""

PLAIN_READING = {"chat": False, "independent": False, "judge_examples": True, "step_context": True}
"""Four departures from the paper that are meant for a small model."""


class Settings(Options):
    """The defaults are the published ones. A method names those that it takes or changes."""

    effort: Literal["low", "medium", "high"] = Field(
        "medium", description="How long the default method searches."
    )
    iterations: int = Field(
        32, ge=1, le=4096, description="The number of search iterations or chains."
    )
    depth: int = Field(8, ge=1, le=32, description="The most steps in a path.")
    candidates: int = Field(
        8, ge=1, le=64, description="Candidates for each step, or sheets to pool."
    )
    samples: int = Field(16, ge=1, le=256, description="How often each guessed number is sampled.")
    exploration: float = Field(2.0, ge=0, le=100, description="The exploration constant of UCT.")
    temperature: float = Field(0.6, ge=0, le=2, description="The model's sampling temperature.")
    bandwidth: float = Field(
        1.0, ge=0.01, le=10, description="Kernel width for choosing the answer, in powers of ten."
    )
    step_bandwidth: float = Field(
        0.3, ge=0.01, le=10, description="Kernel width for a step's reward, in powers of ten."
    )
    branching: int = Field(4, ge=1, le=256, description="The most children that a node may have.")
    wave: int = Field(1, ge=1, le=256, description="How many paths advance in one batch.")
    step_reward: Literal["entropy", "confidence", "range", "agreement", "none"] = Field(
        "entropy", description="How candidate steps are ranked."
    )
    path_reward: Literal["judge", "dimensions", "none"] = Field(
        "judge", description="How finished paths are scored. `dimensions` needs a sheet."
    )
    selection: Literal["density", "reward", "vote", "median"] = Field(
        "density", description="How the answer is chosen from the paths."
    )
    early_stop: bool = Field(False, description="Stop as soon as the paths agree.")
    redraw: bool = Field(True, description="Sample a sheet's row again if it fails its checks.")
    routes: bool = Field(True, description="Also write sheets that start from known figures.")
    second_reading: bool = Field(
        False, description="If a question gives every number, solve it again as a check."
    )
    chat: bool = Field(True, description="Format prompts with the model's chat template.")
    independent: bool = Field(
        True, description="Draw samples independently, and not by systematic sampling."
    )
    judge_examples: bool = Field(False, description="Show the judging model three examples.")
    step_context: bool = Field(
        False, description="Show the earlier steps when sampling a step's number."
    )
    force_number: bool = Field(
        True, description="Make --method spring reply with only a number and a unit."
    )
    adapter: bool = Field(False, description="Use the model's fine-tuned adapter.")
    facts: bool = Field(
        False, description="Look figures up in the published tables and the almanac."
    )
    docs: list[Path] | None = Field(
        None, description="Take figures from this file or folder. Repeatable."
    )
    index: Path | None = Field(None, description="Take figures from a `fermi index` folder.")
    checkpoint: Path | None = Field(None, description="A file from `fermi train-spring`.")
    level: float = Field(
        0.8,
        ge=0.5,
        le=0.95,
        description="How often the range should contain the truth. Default: 0.8.",
    )
    calibration: Path | None = Field(None, description="A file from `fermi calibrate`.")
    time: float | None = Field(
        None, gt=0, description="Give the best answer found within this many seconds."
    )
    max_tokens: int | None = Field(None, ge=1, description="A hard token budget for a question.")
    match_tokens: int = Field(
        2000, ge=1, le=10_000_000, description="The token budget of --method cot-median."
    )

    @field_validator("docs", mode="before")
    @classmethod
    def _as_a_list(cls, docs: object) -> object:
        return [docs] if isinstance(docs, str | os.PathLike) else docs or None
