"""Putting an engine together, on the compiled core if it can be had and on PyTorch if not."""

import hashlib
import logging
from pathlib import Path

from fermi_mcts._errors import InputError
from fermi_mcts._files import cache_folder
from fermi_mcts._models.embedded import hardware
from fermi_mcts._models.embedded.adapter import check_fit, load_adapter
from fermi_mcts._models.embedded.checkpoint import Checkpoint
from fermi_mcts._models.embedded.constraints import Constraints
from fermi_mcts._models.embedded.core.bindings import Core
from fermi_mcts._models.embedded.core.library import NoCoreError, chosen_kernels, load_library
from fermi_mcts._models.embedded.core_network import CoreNetwork
from fermi_mcts._models.embedded.engine import Engine
from fermi_mcts._models.embedded.folding import Folding
from fermi_mcts._models.embedded.layout import Layout
from fermi_mcts._models.embedded.network import Network
from fermi_mcts._models.embedded.passes import Passes
from fermi_mcts._models.embedded.prefixes import Prefixes
from fermi_mcts._models.embedded.preparation import load_weights
from fermi_mcts._models.embedded.prepared import Weights
from fermi_mcts._models.embedded.shape import Shape
from fermi_mcts._models.embedded.source import weights_fingerprint

ROUNDED = ("int4", "int5", "int8")
SMALL = 1e9
"""Models with fewer weights lose too much below 8 bits, and are fast anyway."""

log = logging.getLogger("fermi_mcts")


def open_engine(
    name: str,
    folder: Path,
    shape: Shape,
    precision: str | None,
    device: str | None,
    pool: int,
    adapter: Path | None,
) -> Engine:
    checkpoint = Checkpoint(folder)
    folding = Folding(checkpoint, shape)
    precision, device = _choose(precision, device, checkpoint.size)
    hardware.check_memory(name, checkpoint.size, precision, device)
    updates = load_adapter(adapter, name) if adapter else {}
    if adapter:
        check_fit(adapter, updates, checkpoint)
    identity = weights_fingerprint(folder)
    cache = cache_folder() / "models" / f"{identity}-{precision}"

    network: Network
    if precision in ROUNDED:
        widest = max(size for f in folding.layers[0].values() for size in (f.inputs, f.outputs))
        ranks = sum(len(update.up) for update in updates.values())
        library = load_library()
        core = Core(library, chosen_kernels(library), hardware.thread_count(), max(widest, ranks))
        weights = Weights(folding, hardware.BITS[precision])
        layout = Layout(folder, shape.vocabulary)
        mark = load_weights(core, weights, cache, lambda text: layout.tokenizer.encode(text).ids)
        network = CoreNetwork(core, weights, updates, f"{core.kernels} {mark}")
    else:
        from fermi_mcts._models.embedded.torch_network import TorchNetwork

        layout = Layout(folder, shape.vocabulary)
        network = TorchNetwork(folding, updates, precision, device)
    tuning = hashlib.sha256(adapter.read_bytes()).hexdigest()[:16] if adapter else None
    return Engine(
        name,
        f"embedded {identity} {precision}",
        tuning,
        shape,
        layout,
        Constraints(folder, shape),
        Passes(network),
        Prefixes(network, cache, tuning),
        pool,
    )


def _choose(wanted: str | None, device: str | None, weights: int) -> tuple[str, str]:
    """The precision and the device."""
    if wanted in ROUNDED:
        if device not in (None, "cpu"):
            raise InputError(f"{wanted} cannot be used: it runs only on a CPU.")
        device = "cpu"
    device = hardware.choose_device(device, hardware.memory_for(weights, wanted or "bf16") + 1e9)
    if device == "cpu" and wanted in (None, *ROUNDED):
        try:
            load_library()
            return wanted or ("int8" if weights < SMALL else "int5"), device
        except NoCoreError as reason:
            if wanted:
                raise InputError(f"{wanted} needs the compiled core: {reason}.") from reason
            log.warning(
                "Using PyTorch, which is slower, for want of the compiled core: %s.", reason
            )
    return wanted or hardware.float_precision(device), device
