"""The named methods, and `estimate`, which runs one on a question."""

from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._methods.calculation import calc
from fermi_mcts._methods.estimates import Progress, answer, estimate, load_model, model_for
from fermi_mcts._methods.preparation import check_model, own_model, prepare, ready_settings
from fermi_mcts._methods.refinement import refine
from fermi_mcts._methods.table import DEFAULT_METHOD, METHODS, settings_for

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "Inquiry",
    "Progress",
    "answer",
    "calc",
    "check_model",
    "estimate",
    "load_model",
    "model_for",
    "own_model",
    "prepare",
    "ready_settings",
    "refine",
    "settings_for",
]
