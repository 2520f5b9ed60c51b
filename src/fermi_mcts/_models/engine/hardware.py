"""What this machine, or the container on it, can really run."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from fermi_mcts._errors import InputError, ModelError

BITS = {"int4": 4, "int5": 5, "int8": 8, "bf16": 16, "fp32": 32}


def prepare_torch(device: str) -> None:
    """Refuse a GPU that is not there, and keep PyTorch to this process's share of the CPU."""
    import torch

    if device != "cpu" and not getattr(torch, device).is_available():
        raise InputError(f"PyTorch finds no {device} device on this machine.")
    if device == "cuda":  # cuDNN plans afresh for each new length, and every pass has one.
        torch.backends.cuda.enable_cudnn_sdp(False)
    torch.set_num_threads(min(torch.get_num_threads(), thread_count()))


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
    return math.ceil(min(cores, cpu_quota()))


def cpu_quota(root: Path = Path("/")) -> float:
    """How many cores' time Linux's control groups allow, as `docker run --cpus` sets it."""
    quotas = [math.inf]
    for group in _control_groups(root):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # No limit is written "max", or -1.
                quota, period = (int(n) for f in files for n in (group / f).read_text().split())
                quotas.append(quota / period if quota > 0 else math.inf)
    return min(quotas)


def check_memory(name: str, weights: int, precision: str, device: str) -> None:
    """Refuse at once, rather than be killed halfway through loading."""
    needed, free = 1.1 * weights * BITS[precision] / 8, _free_memory(device)
    if needed > free:
        raise ModelError(
            f"{name} needs {needed / 1e9:.1f} GB of memory in {precision}, and {free / 1e9:.1f} GB "
            "is free. Close other programs, or try --model HuggingFaceTB/SmolLM2-360M-Instruct."
        )


def _free_memory(device: str) -> int:
    if device == "cuda":
        import torch

        return torch.cuda.mem_get_info()[0]
    free = psutil.virtual_memory().available
    for group in _control_groups(Path("/")):
        with suppress(OSError, ValueError):
            free = min(free, int((group / "memory.max").read_text()))
    return free


def _control_groups(root: Path) -> Iterator[Path]:
    """The folders of this process's groups, and of all above them, since each one's limit holds."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / g for g in (group, *group.parents))
