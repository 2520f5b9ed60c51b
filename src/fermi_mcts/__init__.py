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

if _typing.TYPE_CHECKING:
    from fermi_mcts._errors import FermiError, InputError, ModelError, NoAnswerError
    from fermi_mcts._export import export
    from fermi_mcts._language import parse_quantity
    from fermi_mcts._methods import estimate, load_model
    from fermi_mcts._quantities import Quantity
    from fermi_mcts._record import Estimate, load
    from fermi_mcts._scoring import fp_score
    from fermi_mcts._version import __version__
    from fermi_mcts._worksheet import compare, edit, refine, uncertainty, worksheet
else:
    # Imports take a second, and wait for their first use so that the command can guard them.
    _HOMES = {
        "_errors": ("FermiError", "InputError", "ModelError", "NoAnswerError"),
        "_export": ("export",),
        "_methods": ("estimate", "load_model"),
        "_language": ("parse_quantity",),
        "_quantities": ("Quantity",),
        "_record": ("Estimate", "load"),
        "_scoring": ("fp_score",),
        "_version": ("__version__",),
        "_worksheet": ("compare", "edit", "refine", "uncertainty", "worksheet"),
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(_importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
