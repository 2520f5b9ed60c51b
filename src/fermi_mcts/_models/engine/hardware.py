"""Choosing a device and a precision that this machine can really run.

PyTorch takes seconds to import, so it is asked only where there is a sign of a GPU.
"""

import ctypes
import logging
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from fermi_mcts._errors import InputError, ModelError

BITS = {"int4": 4, "int5": 5, "int8": 8, "bf16": 16, "fp32": 32}
OLDEST_CUDA = (8, 0)
"""Cards before this generation have no bfloat16."""

log = logging.getLogger("fermi_mcts")


def choose_device(wanted: str | None, needed: float = 0) -> str:
    """A GPU if there is one that can hold `needed` bytes and compute, unless the user chose."""
    if wanted == "cpu" or not (wanted or _may_have_gpu()):
        return "cpu"
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted and not present[wanted]:
        raise InputError(f"PyTorch finds no {wanted} device on this machine.")
    device = wanted or next(device for device in present if present[device])
    if not wanted and device != "cpu" and (fault := _gpu_fault(device, needed)):
        log.warning("Using the CPU, since the GPU %s.", fault)
        return "cpu"
    return device


def float_precision(device: str) -> str:
    """bf16, unless the CPU would have to emulate it."""
    if device != "cpu":
        return "bf16"
    import torch

    with suppress(AttributeError, RuntimeError):
        flags = torch.cpu.get_capabilities()
        native = flags.get("avx512_bf16") or flags.get("bf16")
        if native and torch.ops.mkldnn._is_mkldnn_bf16_supported():
            return "bf16"
    return "fp32"


def thread_count() -> int:
    """One for each real core that this process may use, or as many as `OMP_NUM_THREADS` says."""
    with suppress(KeyError, ValueError):
        return min(max(int(os.environ["OMP_NUM_THREADS"]), 1), 256)
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    with suppress(AttributeError):  # macOS has no such thing.
        cores = min(cores, len(psutil.Process().cpu_affinity()))
    return cores


def memory_for(weights: int, precision: str) -> float:
    return 1.1 * weights * BITS[precision] / 8


def check_memory(name: str, weights: int, precision: str, device: str) -> None:
    """Refuse at once, rather than be killed halfway through loading."""
    needed, free = memory_for(weights, precision), _free_memory(device)
    if needed > free:
        raise ModelError(
            f"{name} needs {needed / 1e9:.1f} GB of memory in {precision}, and {free / 1e9:.1f} GB "
            "is free. Close other programs, or try --model HuggingFaceTB/SmolLM2-360M-Instruct."
        )


def _may_have_gpu() -> bool:
    with suppress(OSError):
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
        return True
    return os.path.exists("/dev/kfd") or (sys.platform, platform.machine()) == ("darwin", "arm64")


def _gpu_fault(device: str, needed: float) -> str | None:
    import torch

    try:
        if device == "cuda" and torch.cuda.get_device_capability() < OLDEST_CUDA:
            return "is too old to compute in bfloat16"
        square = torch.ones((8, 8), dtype=torch.bfloat16, device=device)
        (square @ square).cpu()
        free = _free_memory(device)
    except (RuntimeError, TypeError) as error:
        return f"cannot be used by this PyTorch ({str(error).splitlines()[0].rstrip('.')})"
    if needed > free:
        return f"has {free / 1e9:.1f} GB free, and the model needs {needed / 1e9:.1f} GB"
    return None


def _free_memory(device: str) -> int:
    if device == "cuda":
        import torch

        return torch.cuda.mem_get_info()[0]
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # A container's limit, if there is one.
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free
