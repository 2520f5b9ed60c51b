"""The named methods, and `estimate`, which runs one on a question."""

from fermi_mcts._methods.estimating import Progress, answer, estimate, load_model
from fermi_mcts._methods.job import Job, check_model, prepare, ready_settings
from fermi_mcts._methods.table import DEFAULT_METHOD, METHODS, settings_for

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "Job",
    "Progress",
    "answer",
    "check_model",
    "estimate",
    "load_model",
    "prepare",
    "ready_settings",
    "settings_for",
]
