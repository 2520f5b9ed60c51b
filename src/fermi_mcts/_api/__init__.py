"""What the library offers: `estimate`, `calc` and `edit`, their result, and its file."""

from fermi_mcts._api.calculation import calc, refine
from fermi_mcts._api.edits import Uncertainty, alternatives, edit, own_sheet, uncertainty, worksheet
from fermi_mcts._api.estimates import (
    Progress,
    answer,
    check_model,
    estimate,
    for_checkpoint,
    load_model,
    model_for,
    prepare,
    ready_settings,
)
from fermi_mcts._api.lookups import lookup
from fermi_mcts._api.methods import DEFAULT_METHOD, METHODS, own_settings, settings_for
from fermi_mcts._api.result import Estimate, estimate_of, recomputed
from fermi_mcts._api.runs import checked, load, parse_run
from fermi_mcts._search.problem import Problem

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "Estimate",
    "Problem",
    "Progress",
    "Uncertainty",
    "alternatives",
    "answer",
    "calc",
    "check_model",
    "checked",
    "edit",
    "estimate",
    "estimate_of",
    "for_checkpoint",
    "load",
    "load_model",
    "lookup",
    "model_for",
    "own_settings",
    "own_sheet",
    "parse_run",
    "prepare",
    "ready_settings",
    "recomputed",
    "refine",
    "settings_for",
    "uncertainty",
    "worksheet",
]
