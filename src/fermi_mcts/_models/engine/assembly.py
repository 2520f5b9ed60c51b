"""Putting an engine together, on the compiled core if it can be had and on PyTorch if not."""

import logging
from pathlib import Path

from fermi_mcts._errors import InputError
from fermi_mcts._files import cache_folder
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.adapter import check_fit, load_adapter
from fermi_mcts._models.engine.checkpoint import Checkpoint
from fermi_mcts._models.engine.constraints import Constraints
from fermi_mcts._models.engine.core.bindings import Core
from fermi_mcts._models.engine.core.library import NoCoreError, chosen_kernels, load_library
from fermi_mcts._models.engine.core_network import CoreNetwork
from fermi_mcts._models.engine.engine import Engine
from fermi_mcts._models.engine.fused_weights import Folding
from fermi_mcts._models.engine.layout import Layout
from fermi_mcts._models.engine.network import Network
from fermi_mcts._models.engine.passes import Passes
from fermi_mcts._models.engine.prefixes import Prefixes
from fermi_mcts._models.engine.preparation import load_weights
from fermi_mcts._models.engine.prepared import Weights
from fermi_mcts._models.engine.shape import Shape
from fermi_mcts._models.engine.source import weights_fingerprint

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
    precision, device = precision_and_device(precision, device, checkpoint.size)
    hardware.check_memory(name, checkpoint.size, precision, device)
    tuning = load_adapter(adapter, name) if adapter else None
    updates = tuning.updates if tuning else {}
    if adapter:
        check_fit(adapter, updates, checkpoint)
    layout = Layout(folder, shape.vocabulary)

    network: Network
    if precision in ROUNDED:
        ranks = sum(len(update.up) for update in updates.values())
        core, weights, mark = rounded_weights(folder, folding, layout, precision, ranks)
        network = CoreNetwork(core, weights, updates, f"{core.kernels} {mark}")
    else:
        from fermi_mcts._models.engine.torch_network import TorchNetwork

        network = TorchNetwork(folding, updates, precision, device)
    fingerprint = tuning.fingerprint if tuning else None
    return Engine(
        name,
        f"embedded {weights_fingerprint(folder)} {precision}",
        fingerprint,
        tuning.writer if tuning else "formulas",
        shape,
        layout,
        Constraints(folder, shape),
        Passes(network),
        Prefixes(network, _cache(folder, precision), fingerprint),
        pool,
    )


def rounded_weights(
    folder: Path, folding: Folding, layout: Layout, precision: str, widest: int
) -> tuple[Core, Weights, str]:
    """With a core for the layers' rows and any up to `widest`, and the preparation's mark."""
    sizes = [size for each in folding.layers[0].values() for size in (each.inputs, each.outputs)]
    library = load_library()
    core = Core(library, chosen_kernels(library), hardware.thread_count(), max(widest, *sizes))
    weights, cache = Weights(folding, hardware.BITS[precision]), _cache(folder, precision)
    mark = load_weights(core, weights, cache, lambda text: layout.tokenizer.encode(text).ids)
    return core, weights, mark


def _cache(folder: Path, precision: str) -> Path:
    return cache_folder() / "models" / f"{weights_fingerprint(folder)}-{precision}"


def precision_and_device(wanted: str | None, device: str | None, weights: int) -> tuple[str, str]:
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
