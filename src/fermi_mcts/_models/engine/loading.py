"""Putting an engine together, on the compiled core if it can be had and on PyTorch if not."""

import logging
from pathlib import Path

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._files import cache_folder
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.adapter import check_fit, load_adapter
from fermi_mcts._models.engine.architecture import ARCHITECTURES, Shape, read_shape
from fermi_mcts._models.engine.cache import PrefixCache, load_weights
from fermi_mcts._models.engine.checkpoint import Checkpoint, FusedModel, weights_fingerprint
from fermi_mcts._models.engine.core.bindings import Core, NoCoreError, chosen_kernels, load_library
from fermi_mcts._models.engine.core_network import CoreNetwork, QuantizedModel
from fermi_mcts._models.engine.decoder import Constraints
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.engine import Engine
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.engine.network import Batcher, Network
from fermi_mcts._models.protocol import Model

QUANTIZED = ("int4", "int5", "int8")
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
    fused_model = FusedModel(checkpoint, shape)
    precision, device = precision_and_device(precision, device, checkpoint.size)
    hardware.check_memory(name, checkpoint.size, precision, device)
    tuning = load_adapter(adapter, name) if adapter else None
    updates = tuning.updates if tuning else {}
    if adapter:
        check_fit(adapter, updates, checkpoint)
    encoder = PromptEncoder(folder, shape.vocabulary)

    network: Network
    if precision in QUANTIZED:
        ranks = sum(len(update.up) for update in updates.values())
        core, weights, mark = quantized_weights(folder, fused_model, encoder, precision, ranks)
        network = CoreNetwork(core, weights, updates, f"{core.kernels} {mark}")
    else:
        from fermi_mcts._models.engine.torch_network import TorchNetwork

        network = TorchNetwork(fused_model, updates, precision, device)
    fingerprint = tuning.fingerprint if tuning else None
    return Engine(
        name,
        f"embedded {weights_fingerprint(folder)} {precision}",
        fingerprint,
        tuning.writer if tuning else "formulas",
        shape,
        encoder,
        Constraints(folder, shape),
        Batcher(network),
        PrefixCache(network, _cache(folder, precision), fingerprint),
        pool,
    )


def quantized_weights(
    folder: Path, fused_model: FusedModel, encoder: PromptEncoder, precision: str, widest: int
) -> tuple[Core, QuantizedModel, str]:
    """With a core for the layers' rows and any up to `widest`, and the preparation's mark."""
    sizes = [
        size for each in fused_model.layers[0].values() for size in (each.inputs, each.outputs)
    ]
    library = load_library()
    core = Core(library, chosen_kernels(library), hardware.thread_count(), max(widest, *sizes))
    weights, cache = (
        QuantizedModel(fused_model, hardware.BITS[precision]),
        _cache(folder, precision),
    )
    mark = load_weights(core, weights, cache, lambda text: encoder.tokenizer.encode(text).ids)
    return core, weights, mark


def _cache(folder: Path, precision: str) -> Path:
    return cache_folder() / "models" / f"{weights_fingerprint(folder)}-{precision}"


def precision_and_device(wanted: str | None, device: str | None, weights: int) -> tuple[str, str]:
    if wanted in QUANTIZED:
        if device not in (None, "cpu"):
            raise InputError(f"{wanted} cannot be used: it runs only on a CPU.")
        device = "cpu"
    device = hardware.choose_device(device, hardware.memory_for(weights, wanted or "bf16") + 1e9)
    if device == "cpu" and wanted in (None, *QUANTIZED):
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


def open_embedded(
    name: str, precision: str | None, device: str | None, pool: int, adapter: Path | None
) -> Model:
    folder = locate(name)
    shape = read_shape(folder)
    try:
        if shape and (folder / "tokenizer.json").exists():
            return open_engine(name, folder, shape, precision, device, pool, adapter)
        if adapter or precision in QUANTIZED:
            raise InputError(
                f"Adapters and integer weights need one of the architectures "
                f"{', '.join(ARCHITECTURES)}, which {name} is not."
            )
        from fermi_mcts._models.engine.transformers_model import TransformersModel

        return TransformersModel(name, folder, precision, device)
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
            raise
        raise ModelError(f"There is not enough memory to load {name}.") from error
