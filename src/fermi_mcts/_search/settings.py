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
        "medium", description="Trades time for accuracy, in the default method."
    )
    iterations: int = Field(32, ge=1, le=4096, description="Paths to follow, or chains to sample.")
    depth: int = Field(8, ge=1, le=32, description="The most steps in a path.")
    candidates: int = Field(8, ge=1, le=64, description="Steps proposed at once, or sheets pooled.")
    samples: int = Field(16, ge=1, le=256, description="Samples of each step's number.")
    exploration: float = Field(2.0, ge=0, le=100, description="The UCT constant.")
    temperature: float = Field(0.6, ge=0, le=2, description="Of every sampled request.")
    bandwidth: float = Field(1.0, ge=0.01, le=10, description="Of the answer density, in decades.")
    step_bandwidth: float = Field(
        0.3, ge=0.01, le=10, description="Of a step's density, in decades."
    )
    branching: int = Field(4, ge=1, le=256, description="The most children of a node.")
    wave: int = Field(1, ge=1, le=256, description="Paths advanced in one batch.")
    step_reward: Literal["entropy", "confidence", "range", "agreement", "none"] = Field(
        "entropy", description="How candidate steps are ranked."
    )
    path_reward: Literal["judge", "dimensions", "none"] = Field(
        "judge", description="How finished paths are graded. Only sheets have dimensions."
    )
    selection: Literal["density", "reward", "vote", "median"] = Field(
        "density", description="How the answer is chosen from the paths."
    )
    early_stop: bool = Field(False, description="Stop as soon as the paths agree.")
    redraw: bool = Field(True, description="Draw a sheet's row again if it fails its checks.")
    routes: bool = Field(True, description="Try another route when the first sheets disagree.")
    second_reading: bool = Field(
        False, description="Check arithmetic on given numbers against a working in prose."
    )
    chat: bool = Field(True, description="Lay prompts out with the model's chat template.")
    independent: bool = Field(
        True, description="Draw samples independently. Otherwise they are spread to vary less."
    )
    judge_examples: bool = Field(False, description="Show the judge three worked verdicts.")
    step_context: bool = Field(
        False, description="Sample a prose step's number from the solution so far."
    )
    force_number: bool = Field(True, description="Let spring write only a number and its unit.")
    adapter: bool = Field(False, description="Write with the model's trained adapter.")
    facts: bool = Field(False, description="Use constants, references and the almanac.")
    docs: list[Path] | None = Field(
        None, description="Take figures from this file or folder of yours. May be repeated."
    )
    index: Path | None = Field(None, description="Look figures up in this `fermi index` folder.")
    checkpoint: Path | None = Field(None, description="A file from `fermi train-spring`.")
    level: float = Field(0.8, ge=0.5, le=0.95, description="The share that the range should hold.")
    calibration: Path | None = Field(None, description="A file from `fermi calibrate`.")
    time: float | None = Field(
        None, gt=0, description="Give the best answer found within this many seconds."
    )
    max_tokens: int | None = Field(None, ge=1, description="A hard token budget for a question.")
    match_tokens: int = Field(
        2000, ge=1, le=10_000_000, description="The tokens that cot-median spends on chains."
    )

    @field_validator("docs", mode="before")
    @classmethod
    def _as_a_list(cls, docs: object) -> object:
        return [docs] if isinstance(docs, str | os.PathLike) else docs or None
