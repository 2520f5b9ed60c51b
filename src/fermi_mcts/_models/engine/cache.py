"""What the cache folder keeps of a model: its quantized weights, and its fixed prompts.

Both are raw bytes that are mapped into memory, and end in a checksum that shows any damage.
"""

import hashlib
import logging
import mmap
import os
import zlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from fermi_mcts._errors import FermiError
from fermi_mcts._files import cache_folder, replacing
from fermi_mcts._models.engine.checkpoint import Checkpoint, weights_fingerprint
from fermi_mcts._models.engine.core.bindings import GROUP, Bytes, Core, aligned_zeros, round_up
from fermi_mcts._models.engine.core_network import CoreNetwork, InputStatistics, QuantizedModel
from fermi_mcts._models.engine.decoder import ROWS_PER_PASS
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.network import Network
from fermi_mcts._models.engine.trie import PAGE, Page, Trie

WEIGHTS_FORMAT = "fermi-mcts-weights/2"
SPECIMEN = Path(__file__).with_name("specimen.txt")
"""Text like our prompts, on which each matrix's usual inputs are measured."""
ROWS_AT_ONCE = 32

log = logging.getLogger("fermi_mcts")


def model_cache(checkpoint: Checkpoint, precision: str) -> Path:
    """A model whose config or any weight has changed gets another folder."""
    name = f"{weights_fingerprint(checkpoint.folder)}-{checkpoint.digest}-{precision}"
    return cache_folder() / "models" / name


def load_weights(core: Core, weights: QuantizedModel, folder: Path, encoder: PromptEncoder) -> str:
    """Put them in place, preparing them if need be. Returns a mark of this preparation."""
    path = folder / "weights-2.bin"

    def stored() -> Bytes | None:
        parts = _read_mapped(path, WEIGHTS_FORMAT, 1, weights.size)
        return parts[0] if parts else None

    with ThreadPoolExecutor(1) as beside:  # The checksum is taken while the tokenizer loads.
        checked = beside.submit(stored)
        specimen = encoder.tokenizer.encode(SPECIMEN.read_text("utf-8"))
    if (memory := checked.result()) is None:
        with ExitStack() as held:
            with suppress(OSError):  # Then the file cannot be written either, which is said below.
                folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(folder / "lock"))
                for leftover in folder.glob(".weights*"):
                    leftover.unlink()
            if (memory := stored()) is None:  # Another process may have been quicker.
                memory = _prepare(core, weights, specimen, path)
    weights.place(memory)
    # Another instruction set measures slightly other inputs, and the last centre shows it.
    return f"{zlib.crc32(memory[-weights.head.size :][:4096].data):08x}"


def _prepare(core: Core, weights: QuantizedModel, specimen: Sequence[int], path: Path) -> Bytes:
    """Round once blindly, watch that network read the specimen, and round again while saving."""
    log.info("Preparing the weights, once.")
    weights.place(memory := aligned_zeros(weights.size))
    with weights.filling(core, None):
        pass  # Leaving it waits for all the parts.
    usual = _usual_inputs(core, weights, specimen[: weights.fused_model.shape.context])
    with weights.filling(core, usual) as filled:
        try:
            _write_mapped(path, WEIGHTS_FORMAT, [memory], filled)
        except FermiError as error:
            log.warning("%s So the next start will be slow too.", error)
    return memory


def _usual_inputs(
    core: Core, weights: QuantizedModel, tokens: Sequence[int]
) -> list[InputStatistics]:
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
        InputStatistics(mean.astype("f4"), (square - mean**2).clip(0).astype("f4"))
        for mean, square in moments
    ]


PREFIX_FORMAT = "fermi-mcts-prefix/2"
BYTES_IN_MEMORY = 1e9
BYTES_ON_DISK = 3e9


class PrefixCache:
    """The keys and values of fixed prompts, which questions share, in memory and on disk."""

    def __init__(self, network: Network, folder: Path, adapter: str | None) -> None:
        self._network, self._folder, self._adapter = network, folder, adapter
        self._kept: dict[tuple[tuple[int, ...], bool], list[Page]] = {}

    def pages(self, tokens: tuple[int, ...], adapted: bool) -> list[Page]:
        key = (tokens, adapted)
        pages = self._kept.pop(key, None) or self._network.restore(self._snapshots(*key))
        while sum(map(len, self._kept.values())) * self._network.page_size > BYTES_IN_MEMORY:
            del self._kept[next(iter(self._kept))]
        self._kept[key] = pages
        return pages

    def _snapshots(self, tokens: Sequence[int], adapted: bool) -> list[Bytes]:
        network = self._network
        about = f"{PREFIX_FORMAT} {network.stamp} {self._adapter if adapted else None} {tokens}"
        path = self._folder / f"prefix-{hashlib.sha256(about.encode()).hexdigest()[:24]}.bin"
        count = round_up(len(tokens), PAGE) // PAGE
        if stored := _read_mapped(path, PREFIX_FORMAT, count, network.page_size):
            with suppress(OSError):
                path.touch()
            return stored
        trie = Trie(len(tokens), network.new_page)
        tip = trie.node(tokens, adapted)
        while tip.slot is None:
            network.compute(trie.plan([tip], ROWS_PER_PASS)[0])
        snapshots = [network.snapshot(page) for page in trie.pages]
        with suppress(FermiError, OSError):  # A full disk costs only time.
            self._make_room()
            _write_mapped(path, PREFIX_FORMAT, snapshots)
        return snapshots

    def _make_room(self) -> None:
        """Delete those that were used longest ago."""
        size = 0
        for file in sorted(self._folder.glob("prefix-*"), key=lambda file: -file.stat().st_mtime):
            size += file.stat().st_size
            if size > BYTES_ON_DISK:
                file.unlink()


def _write_mapped(
    path: Path, label: str, parts: Sequence[Bytes], pieces: Iterable[Bytes] = ()
) -> None:
    """The label names the format, and all else that the bytes depend on.

    If the parts are still being made, `pieces` gives their bytes in order, as they are ready.
    """
    with replacing(path) as scratch, scratch.open("wb") as file:
        for piece in pieces or parts:
            file.write(piece.data)
            if pieces:  # The disk then works while the rest is made.
                os.fsync(file.fileno())
        file.write(_trailer(label, parts))


def _read_mapped(path: Path, label: str, count: int, size: int) -> list[Bytes] | None:
    """`count` parts of `size` bytes, or None if the file is missing, stale or damaged."""
    try:
        with path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):
        return None
    if len(mapped) != count * size + len(_trailer(label, [])):
        return None
    with suppress(AttributeError, OSError):  # Only Linux has huge pages, and not for every disk.
        mapped.madvise(mmap.MADV_HUGEPAGE)
    parts = list(np.frombuffer(mapped, np.uint8, count * size).reshape(count, size))
    return parts if mapped[count * size :] == _trailer(label, parts) else None


def _trailer(label: str, parts: Sequence[Bytes]) -> bytes:
    """Wrapping sums run at the speed of memory, where a hash would be most of a start."""
    checksum = 0
    for part in parts:
        words = part.view("<u8")
        sums = np.add.reduceat(words, np.arange(0, len(words), 1024))
        checksum = zlib.crc32(sums.data, checksum)
    return f"\n{label} {checksum:08x}\n".encode()
