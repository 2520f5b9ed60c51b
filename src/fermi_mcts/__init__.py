"""Fermi estimates: a number, an honest range, and the arithmetic behind it."""

from fermi_mcts._errors import FermiError, InputError, ModelError, NoAnswerError
from fermi_mcts._methods import estimate, load_model
from fermi_mcts._quantities import Quantity, parse_quantity
from fermi_mcts._record import Estimate, load
from fermi_mcts._scoring import fp_score
from fermi_mcts._version import __version__

__all__ = [
    "Estimate",
    "FermiError",
    "InputError",
    "ModelError",
    "NoAnswerError",
    "Quantity",
    "__version__",
    "estimate",
    "fp_score",
    "load",
    "load_model",
    "parse_quantity",
]
