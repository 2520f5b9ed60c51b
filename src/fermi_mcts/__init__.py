"""Fermi estimates: a number, an honest range, and the arithmetic behind it."""

from fermi_mcts._errors import FermiError, InputError, ModelError, NoAnswerError
from fermi_mcts._export import export
from fermi_mcts._methods import estimate, load_model
from fermi_mcts._quantities import Quantity, parse_quantity
from fermi_mcts._record import Estimate, load
from fermi_mcts._scoring import fp_score
from fermi_mcts._version import __version__
from fermi_mcts._worksheet import alternatives, compare, edit, refine, uncertainty, worksheet

__all__ = [
    "Estimate",
    "FermiError",
    "InputError",
    "ModelError",
    "NoAnswerError",
    "Quantity",
    "__version__",
    "alternatives",
    "compare",
    "edit",
    "estimate",
    "export",
    "fp_score",
    "load",
    "load_model",
    "parse_quantity",
    "refine",
    "uncertainty",
    "worksheet",
]
