"""Finding the compiled core: beside its source, or else built once into the cache folder."""

import ctypes
import logging
import os
from functools import cache
from itertools import count, takewhile
from pathlib import Path

from filelock import FileLock

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import cache_folder, replacing
from fermi_mcts._models.engine.core import compiler

log = logging.getLogger("fermi_mcts")


class NoCoreError(Exception):
    """The core can be neither loaded nor built, for the reason given."""


@cache
def load_library() -> ctypes.CDLL:
    path = compiler.SOURCE / compiler.library_name()
    try:
        if not path.exists():
            path = _built(cache_folder() / "core" / path.name)
        return ctypes.CDLL(str(path))
    except (OSError, RuntimeError, FermiError) as error:
        raise NoCoreError(str(error).partition("\n")[0].rstrip(".")) from error


def kernel_names(library: ctypes.CDLL) -> list[str]:
    """The instruction sets that this CPU has, the fastest first."""
    library.core_kernel_name.restype = ctypes.c_char_p
    return [name.decode() for name in takewhile(bool, map(library.core_kernel_name, count()))]


def chosen_kernels(library: ctypes.CDLL) -> str:
    names = kernel_names(library)
    name = os.environ.get("FERMI_ISA") or names[0]
    if name not in names:
        raise InputError(f"FERMI_ISA is {name!r}, but this CPU runs only {', '.join(names)}.")
    return name


def _built(path: Path) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name("lock")):
            if not path.exists():  # Another process may have been quicker.
                log.info("Compiling the engine's core, once.")
                with replacing(path) as scratch:
                    compiler.compile_library(scratch)
    return path
