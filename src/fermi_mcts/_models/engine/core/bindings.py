"""Loading the compiled core, and the structures and calls of core.h.

C trusts the sizes that are checked here.
"""

import ctypes
import logging
import os
import sys
import weakref
from ctypes import POINTER, Structure, byref, c_bool, c_char_p, c_float, c_int32, c_void_p
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from fermi_mcts._errors import FermiError, InputError, ModelError
from fermi_mcts._files import cache_folder, replacing
from fermi_mcts._models.engine.core import compiler

GROUP = 128
TILE = 64
MOST_ROWS = 128
WIDEST_HEAD = 256

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Matrix(Structure):
    _fields_ = _fields(c_void_p, "blocks bias") + _fields(c_int32, "tiles groups bits")


class Linear(Structure):
    _fields_ = _fields(Matrix, "weights down up") + _fields(c_void_p, "centre gains observed")


class Layer(Structure):
    _fields_ = (
        *_fields(Linear, "qkv o gate_up down"),
        ("head_gains", c_void_p),
        ("rotary", c_int32),
    )


class NetworkStruct(Structure):
    _fields_ = (
        ("layers", POINTER(Layer)),
        ("frequencies", c_void_p),
        *_fields(c_int32, "depth width heads key_heads head_width"),
        *_fields(c_float, "epsilon attention_scale"),
    )


class Pass(Structure):
    _fields_ = (
        *_fields(c_void_p, "pages parents slots positions adapted x"),
        *_fields(c_int32, "rows capacity"),
    )


def round_up(size: int, step: int) -> int:
    return size + -size % step


def packed_size(outputs: int, inputs: int, bits: int) -> int:
    blocks = round_up(outputs, TILE) // TILE * round_up(inputs, GROUP) // GROUP
    return blocks * (2 * TILE + TILE * GROUP * bits // 8)


def padded(x: NDArray[Any], *steps: int) -> Floats:
    """With zeros added until the length of each axis is a multiple of its step."""
    shape = tuple(map(round_up, x.shape, steps))
    if shape == x.shape:
        return np.ascontiguousarray(x, np.float32)
    whole = np.zeros(shape, np.float32)
    whole[tuple(map(slice, x.shape))] = x
    return whole


def address(array: NDArray[Any]) -> c_void_p:
    """The caller keeps the array alive."""
    assert array.flags.c_contiguous
    return c_void_p(array.ctypes.data)


def matrix(blocks: Bytes, bias: Floats, inputs: int, bits: int) -> Matrix:
    assert len(bias) % TILE == 0 and len(blocks) == packed_size(len(bias), inputs, bits)
    groups = round_up(inputs, GROUP) // GROUP
    return Matrix(address(blocks), address(bias), len(bias) // TILE, groups, bits)


class Core:
    """Threads and scratch memory, for rows of up to `widest` inputs."""

    def __init__(self, library: ctypes.CDLL, kernels: str, threads: int, widest: int) -> None:
        library.core_open.restype, library.core_forward.restype = c_void_p, c_bool
        self.kernels, self.threads, self.widest = kernels, threads, round_up(widest, GROUP)
        self._library = library
        self._handle = c_void_p(library.core_open(c_char_p(kernels.encode()), threads, widest))
        if not self._handle:
            raise MemoryError
        weakref.finalize(self, library.core_close, self._handle).atexit = False

    def pack(self, weights: Floats, bits: int, blocks: Bytes) -> None:
        """Round [output][input] weights into `blocks`. Several threads may do so at once."""
        weights = padded(weights, TILE, GROUP)
        outputs, inputs = weights.shape
        assert len(blocks) == packed_size(outputs, inputs, bits)
        sizes = (outputs // TILE, inputs // GROUP, bits)
        self._library.core_pack(self._handle, address(weights), *sizes, address(blocks))

    def apply(
        self,
        linear: Linear,
        x: Floats,
        epsilon: float | None = None,
        tiles: NDArray[np.int32] | None = None,
    ) -> Floats:
        """After a norm, if there is an `epsilon`. Outputs outside `tiles` are left unset."""
        norm = (0, c_float()) if epsilon is None else (x.shape[1], c_float(epsilon))
        chosen = (None, 0) if tiles is None else (address(tiles), len(tiles))
        x = padded(x, 1, GROUP)
        assert x.shape[1] == linear.weights.groups * GROUP <= self.widest
        y = np.empty((len(x), round_up(linear.weights.tiles * TILE, GROUP)), np.float32)
        for part in even_parts(len(x)):
            given = (address(x[part]), len(x[part]), *norm, *chosen)
            self._library.core_apply(self._handle, byref(linear), *given, address(y[part]))
        return y

    def forward(self, network: NetworkStruct, rows: Pass) -> None:
        assert 0 < rows.rows <= MOST_ROWS
        if not self._library.core_forward(self._handle, byref(network), byref(rows)):
            raise MemoryError


def even_parts(rows: int) -> list[slice]:
    """As few passes as will hold the rows, of about one size."""
    count = round_up(rows, MOST_ROWS) // MOST_ROWS
    return [slice(rows * part // count, rows * (part + 1) // count) for part in range(count)]


def aligned_zeros(size: int) -> Bytes:
    """Starting on a cache line, so that no vector straddles two."""
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size]


log = logging.getLogger("fermi_mcts")


class NoCoreError(ModelError):
    """The core can be neither loaded nor built."""


@cache
def load_library() -> ctypes.CDLL:
    """From beside its source, or else built once into the cache folder."""
    path = compiler.SOURCE / compiler.library_name()
    try:
        if not path.exists():
            path = _built(cache_folder() / "core" / path.name)
        return ctypes.CDLL(str(path))
    except (OSError, RuntimeError, FermiError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise NoCoreError(
            f"The engine's core could not be compiled or loaded: {reason}. Give it a compiler with "
            f"`{sys.executable} -m pip install ziglang`, or run on PyTorch with --precision fp32."
        ) from error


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
