"""Choosing a device and a precision that this machine can really run."""

import logging
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._models.embedded.projections import int8_fault

BYTES_PER_WEIGHT = {"int8": 1, "bf16": 2, "fp32": 4}

log = logging.getLogger("fermi_mcts")


def choose_device(wanted: str | None) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted and not present[wanted]:
        raise InputError(f"PyTorch finds no {wanted} device on this machine.")
    return wanted or next(device for device in present if present[device])


def float_precision(device: str) -> str:
    """bf16, unless the CPU would have to emulate it."""
    if device != "cpu":
        return "bf16"
    with suppress(AttributeError, RuntimeError):
        flags = torch.cpu.get_capabilities()
        native = flags.get("avx512_bf16") or flags.get("bf16")
        if native and torch.ops.mkldnn._is_mkldnn_bf16_supported():
            return "bf16"
    return "fp32"


def choose_precision(wanted: str | None, device: str) -> str:
    if wanted in ("bf16", "fp32"):
        return wanted
    fault = int8_fault() if device == "cpu" else "it runs only on a CPU"
    if fault and wanted:
        raise InputError(f"int8 cannot be used: {fault}.")
    if fault and device == "cpu":
        log.warning("Using %s, which is slower than int8: %s.", float_precision(device), fault)
    return float_precision(device) if fault else "int8"


def check_memory(name: str, weights: int, precision: str, device: str) -> None:
    """Refuse at once, rather than be killed halfway through loading."""
    needed = 1.1 * weights * BYTES_PER_WEIGHT[precision]
    free = torch.cuda.mem_get_info()[0] if device == "cuda" else _free_memory()
    if needed > free:
        raise ModelError(
            f"{name} needs {needed / 1e9:.1f} GB of memory in {precision}, and {free / 1e9:.1f} GB "
            "is free. Close other programs, or try --model HuggingFaceTB/SmolLM2-360M-Instruct."
        )


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # A container's limit, if there is one.
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free
