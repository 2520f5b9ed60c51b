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
    "parse_quantity",
    "refine",
    "uncertainty",
    "worksheet",
]

if _typing.TYPE_CHECKING:
    from fermi_mcts._errors import FermiError, InputError, ModelError, NoAnswerError
    from fermi_mcts._export import export
    from fermi_mcts._language import parse_quantity
    from fermi_mcts._methods import calc, estimate, load_model, refine
    from fermi_mcts._practice import compare
    from fermi_mcts._quantities import Quantity
    from fermi_mcts._scoring import fp_score
    from fermi_mcts._sheet import Estimate, edit, load, uncertainty, worksheet
    from fermi_mcts._version import __version__
else:
    # Imports take a second, and wait for their first use so that the command can guard them.
    _HOMES = {
        "_errors": ("FermiError", "InputError", "ModelError", "NoAnswerError"),
        "_export": ("export",),
        "_language": ("parse_quantity",),
        "_methods": ("calc", "estimate", "load_model", "refine"),
        "_practice": ("compare",),
        "_quantities": ("Quantity",),
        "_scoring": ("fp_score",),
        "_sheet": ("Estimate", "edit", "load", "uncertainty", "worksheet"),
        "_version": ("__version__",),
    }

    def _notebook_view(estimate: object) -> str:
        return _importlib.import_module(f"{__name__}._export").notebook_html(estimate)

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                if home in ("_export", "_methods", "_practice", "_sheet"):
                    sheet = _importlib.import_module(f"{__name__}._sheet")
                    sheet.Estimate._notebook_view = _notebook_view
                return getattr(_importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
