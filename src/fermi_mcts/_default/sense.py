"""Whether a sheet makes sense, as a probe reads it from the hidden states of its writer.

A wrong formula's units may well cancel, so no check can see it. The model that wrote it often can,
though it will not say so if it is asked. `tools/probe.py` fits the probe.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from fermi_mcts._default.drafts import GIVEN, Task, read_draft
from fermi_mcts._default.sheet_prompts import prompt_for
from fermi_mcts._models import Probe, Request
from fermi_mcts._search.problem import Problem

SHIPPED = Path(__file__).with_name("probe.npz")


def probe_for(problem: Problem) -> Probe | None:
    """The shipped probe, if the adapter that it was fitted to is writing."""
    adapter, probe = _shipped()
    return probe if problem.settings.adapter and problem.model.adapter == adapter else None


def is_an_estimate(rows: Sequence[str]) -> bool:
    """Whether it has a line, and may guess. Plain arithmetic has the second reading instead."""
    draft = read_draft(rows)
    return bool(draft.lines) and draft.route != GIVEN


def reading_of(task: Task, rows: Sequence[str], probe: Probe | None = None) -> Request:
    """The text is just what the model has written, so only its last token is new to the engine."""
    draft, prompt = read_draft(rows), prompt_for(task, adapted=True)
    heads = len(replace(draft, plan=None, lines=()).rows())
    above, lines = ("".join(f"{row}\n" for row in part) for part in (rows[:heads], rows[heads:]))
    return Request(prompt.asking(prompt.query + above, lines), 0, adapted=True, probe=probe)


@cache
def _shipped() -> tuple[str, Probe]:
    with np.load(SHIPPED) as stored:
        weights, layers = stored["weights"], tuple(map(int, stored["layers"]))
        fingerprint = hashlib.sha256(weights.tobytes()).hexdigest()[:16]
        return str(stored["adapter"]), Probe(fingerprint, layers, weights, float(stored["bias"]))
