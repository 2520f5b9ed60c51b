"""Putting an engine together, on the compiled core unless the options or the model need PyTorch."""

import logging
from functools import partial
from pathlib import Path

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._extras import require_extra
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.adapter import Adapter, ChangedWeightsError, check_fit, load_adapter
from fermi_mcts._models.engine.architecture import ARCHITECTURES, Shape, read_shape
from fermi_mcts._models.engine.cache import PrefixCache, load_weights, model_cache
from fermi_mcts._models.engine.checkpoint import Checkpoint, FusedModel, weights_fingerprint
from fermi_mcts._models.engine.constraints import Constraints
from fermi_mcts._models.engine.core.bindings import Core, chosen_kernels, load_library
from fermi_mcts._models.engine.core_network import CoreNetwork, QuantizedModel
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.engine import Engine
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.engine.network import Batcher, Network
from fermi_mcts._models.protocol import Model

QUANTIZED = ("int4", "int5", "int8")
SMALL = 1e9
"""Models with fewer weights lose too much below 8 bits, and are fast anyway."""

log = logging.getLogger("fermi_mcts")


def open_embedded(
    name: str,
    precision: str | None,
    device: str | None,
    pool: int,
    adapter: Path | None,
    adapter_is_optional: bool = False,
) -> Model:
    """What cannot run here is refused before any weights are downloaded."""
    device = device or "cpu"
    check_backend(precision, device)
    find_shape = partial(_engine_shape, name, is_needed=bool(adapter) or precision in QUANTIZED)
    folder = locate(name, find_shape)
    try:
        if (shape := find_shape(folder)) is None:
            from fermi_mcts._models.engine.transformers_model import TransformersModel

            return TransformersModel(name, folder, precision, device)
        checkpoint = Checkpoint(folder)
        precision = precision or default_precision(device, checkpoint.size)
        hardware.check_memory(name, checkpoint.size, precision, device)
        fitting = _fitting(adapter, name, checkpoint, adapter_is_optional) if adapter else None
        return _engine(name, FusedModel(checkpoint, shape), fitting, precision, device, pool)
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
            raise
        raise ModelError(f"There is not enough memory to load {name}.") from error


def check_backend(precision: str | None, device: str) -> None:
    """Refuse unless the core, or else PyTorch and its device, can be had."""
    if device == "cpu" and precision in (None, *QUANTIZED):
        load_library()
    elif precision in QUANTIZED:
        raise InputError(f"{precision} cannot be used: it runs only on a CPU.")
    else:
        flag = f"--precision {precision}" if device == "cpu" else f"--device {device}"
        require_extra("torch", flag)
        hardware.prepare_torch(device)


def default_precision(device: str, weights: int) -> str:
    if device != "cpu":
        return "bf16"
    return "int8" if weights < SMALL else "int5"


def required_shape(name: str, folder: Path) -> Shape:
    if (shape := read_shape(folder)) is None:
        raise InputError(
            "Adapters and integer weights need a tokenizer.json and one of the architectures "
            f"{', '.join(ARCHITECTURES)}, which {name} is not."
        )
    return shape


def quantized_weights(
    model: FusedModel, encoder: PromptEncoder, precision: str, widest: int
) -> tuple[Core, QuantizedModel, str]:
    """With a core for the layers' rows and any up to `widest`, and the preparation's mark."""
    sizes = [size for each in model.layers[0].values() for size in (each.inputs, each.outputs)]
    library = load_library()
    core = Core(library, chosen_kernels(library), hardware.thread_count(), max(widest, *sizes))
    weights = QuantizedModel(model, hardware.BITS[precision])
    cache = model_cache(model.checkpoint, precision)
    mark = load_weights(core, weights, cache, encoder)
    return core, weights, mark


def _engine_shape(name: str, folder: Path, *, is_needed: bool) -> Shape | None:
    """None for a model that only Transformers can run."""
    shape = required_shape(name, folder) if is_needed else read_shape(folder)
    if shape is None:
        require_extra("torch", f"{name}, whose architecture the compiled core does not know,")
    return shape


def _fitting(path: Path, name: str, checkpoint: Checkpoint, is_optional: bool) -> Adapter | None:
    adapter = load_adapter(path)
    try:
        check_fit(path, adapter, name, checkpoint)
    except ChangedWeightsError:
        if not is_optional:
            raise
        log.warning(
            "The weights of %s have changed since its adapter was trained, so it runs without. "
            "Upgrade fermi-mcts, or train one with `fermi train-adapter`.",
            name,
        )
        return None
    return adapter


def _engine(
    name: str, model: FusedModel, adapter: Adapter | None, precision: str, device: str, pool: int
) -> Engine:
    folder, shape = model.checkpoint.folder, model.shape
    updates, fingerprint = (adapter.updates, adapter.fingerprint) if adapter else ({}, None)
    encoder = PromptEncoder(folder, shape.vocabulary, sorted(shape.end_tokens))
    network: Network
    if precision in QUANTIZED:
        ranks = sum(len(update.up) for update in updates.values())
        core, weights, mark = quantized_weights(model, encoder, precision, ranks)
        network = CoreNetwork(core, weights, updates, f"{core.kernels} {mark}")
    else:
        from fermi_mcts._models.engine.torch_network import TorchNetwork

        network = TorchNetwork(model, updates, precision, device)
    return Engine(
        name,
        f"embedded {weights_fingerprint(folder)} {precision}",
        fingerprint,
        adapter.writer if adapter else "sheets",
        device,
        shape,
        encoder,
        Constraints(encoder.tokenizer),
        Batcher(network),
        PrefixCache(network, model_cache(model.checkpoint, precision), fingerprint),
        pool,
    )
