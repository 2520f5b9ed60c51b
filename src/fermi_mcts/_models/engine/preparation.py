"""A first start: rounding a model's weights once, and keeping them in the cache folder."""

import logging
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from fermi_mcts._errors import FermiError
from fermi_mcts._models.engine.core.bindings import GROUP, Bytes, Core, aligned_zeros, round_up
from fermi_mcts._models.engine.core_network import CoreNetwork
from fermi_mcts._models.engine.prepared import Inputs, Weights
from fermi_mcts._models.engine.sealed import read_sealed, write_sealed
from fermi_mcts._models.engine.trie import Trie

LABEL = "fermi-mcts-weights/2"
SPECIMEN = Path(__file__).with_name("specimen.txt")
"""Text like our prompts, on which each matrix's usual inputs are measured."""
ROWS_AT_ONCE = 32

log = logging.getLogger("fermi_mcts")

Encoder = Callable[[str], Sequence[int]]


def load_weights(core: Core, weights: Weights, folder: Path, encode: Encoder) -> str:
    """Put them in place, preparing them if need be. Returns a mark of this preparation."""
    path = folder / "weights-2.bin"

    def stored() -> Bytes | None:
        parts = read_sealed(path, LABEL, 1, weights.size)
        return parts[0] if parts else None

    if (memory := stored()) is None:
        with ExitStack() as held:
            with suppress(OSError):  # Then the file cannot be written either, which is said below.
                folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(folder / "lock"))
                for leftover in folder.glob(".weights*"):
                    leftover.unlink()
            if (memory := stored()) is None:  # Another process may have been quicker.
                memory = _prepare(core, weights, encode(SPECIMEN.read_text("utf-8")))
                try:
                    write_sealed(path, LABEL, [memory])
                except FermiError as error:
                    log.warning("%s So the next start will be slow too.", error)
    weights.place(memory)
    # Another instruction set measures slightly other inputs, and the last centre shows it.
    return f"{zlib.crc32(memory[-weights.head.size :][:4096].data):08x}"


def _prepare(core: Core, weights: Weights, specimen: Sequence[int]) -> Bytes:
    """Round once blindly, watch that network read the specimen, and round again."""
    log.info("Preparing the weights, once.")
    weights.place(memory := aligned_zeros(weights.size))
    weights.fill(core, None)
    weights.fill(core, _usual_inputs(core, weights, specimen[: weights.folding.shape.context]))
    return memory


def _usual_inputs(core: Core, weights: Weights, tokens: Sequence[int]) -> list[Inputs]:
    network = CoreNetwork(core, weights, {}, "")
    names = list(weights.layers[0])
    linears = [*(getattr(layer, name) for layer in network.layers for name in names), network.head]
    widths = [each.fused.inputs for each in weights]
    seen = [np.zeros((ROWS_AT_ONCE, round_up(width, GROUP)), np.float32) for width in widths]
    for linear, rows in zip(linears, seen, strict=True):
        linear.observed = rows.ctypes.data
    moments = [np.zeros((2, width)) for width in widths]

    trie = Trie(len(tokens), network.new_page)
    tip = trie.node(tokens, adapted=False)
    network.compute(trie.plan([tip], 1)[0])  # A first token's activations are huge, and unusual.
    while tip.slot is None:
        [nodes] = trie.plan([tip], ROWS_AT_ONCE)
        network.compute(nodes)
        network.logits(nodes, np.array([0]))
        for sums, rows in zip(moments, seen, strict=True):
            x = rows[: len(nodes), : sums.shape[1]]
            sums += np.array([x.sum(0), np.square(x).sum(0)]) / (len(tokens) - 1)
    return [
        Inputs(mean.astype("f4"), (square - mean**2).clip(0).astype("f4"))
        for mean, square in moments
    ]
