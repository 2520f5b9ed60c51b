"""Fermi estimates: a number, an honest range, and the arithmetic behind it."""

import importlib as _importlib
import typing as _typing

__all__ = [
    "Estimate",
    "FermiError",
    "InputError",
    "ModelError",
    "NoAnswerError",
    "Quantity",
    "__version__",
    "calc",
    "compare",
    "edit",
    "estimate",
    "export",
    "fp_score",
    "load",
    "load_model",
    "lookup",
    "parse_quantity",
    "refine",
    "uncertainty",
    "worksheet",
]

if _typing.TYPE_CHECKING:
    from fermi_mcts._api import Estimate, edit, load, uncertainty, worksheet
    from fermi_mcts._api.calculation import calc, refine
    from fermi_mcts._api.estimates import estimate, load_model
    from fermi_mcts._api.lookups import lookup
    from fermi_mcts._errors import FermiError, InputError, ModelError, NoAnswerError
    from fermi_mcts._export import export
    from fermi_mcts._language.mentions import parse_quantity
    from fermi_mcts._practice import compare
    from fermi_mcts._scoring import fp_score
    from fermi_mcts._units import Quantity
    from fermi_mcts._version import __version__
else:
    # Imports take a second, and wait for their first use so that the command can guard them.
    _HOMES = {
        "_errors": ("FermiError", "InputError", "ModelError", "NoAnswerError"),
        "_export": ("export",),
        "_language.mentions": ("parse_quantity",),
        "_api": ("Estimate", "edit", "load", "uncertainty", "worksheet"),
        "_api.calculation": ("calc", "refine"),
        "_api.estimates": ("estimate", "load_model"),
        "_api.lookups": ("lookup",),
        "_practice": ("compare",),
        "_units": ("Quantity",),
        "_scoring": ("fp_score",),
        "_version": ("__version__",),
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(_importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
