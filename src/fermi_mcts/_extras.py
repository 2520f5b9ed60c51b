"""The optional parts of the install, and what to run where one is missing."""

import sys
from importlib.util import find_spec
from typing import Literal

from fermi_mcts._errors import SetupError

Extra = Literal["torch", "train", "plot", "ray"]

_MODULES: dict[Extra, tuple[str, ...]] = {
    "torch": ("torch", "transformers"),
    "train": ("torch", "transformers"),
    "plot": ("matplotlib",),
    "ray": ("ray",),
}


def require_extra(extra: Extra, purpose: str) -> None:
    """Refuse `purpose` unless the extra is installed. Nothing is imported."""
    if not all(map(find_spec, _MODULES[extra])):
        raise SetupError(
            f"{purpose} needs the {extra} extra. In a clone of fermi-mcts, run: "
            f'{sys.executable} -m pip install ".[{extra}]"'
        )
