"""The keys and values of fixed prompts, kept on disk so that no question computes them again."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from fermi_mcts._errors import FermiError
from fermi_mcts._files import replacing
from fermi_mcts._models.embedded.decoding import ROWS_PER_PASS
from fermi_mcts._models.embedded.network import Network
from fermi_mcts._models.embedded.trie import Trie

FORMAT = 1
MOST_KEPT = 32

Snapshot = dict[str, torch.Tensor]


@dataclass
class Prefixes:
    network: Network
    folder: Path
    stamp: str
    """Whatever else the keys and values depend on."""

    def load(self, trie: Trie, tokens: Sequence[int]) -> None:
        """Put a prefix into the pool, unless it is there."""
        [rows] = trie.plan([trie.node(tokens, adapted=False)], len(tokens))
        if rows:
            self.network.restore(rows, self._stored(tokens) or self._prepare(tokens))

    def _prepare(self, tokens: Sequence[int]) -> Snapshot:
        """Compute it in a pool of its own, so that it comes out the same whatever else is there."""
        trie, network = Trie(len(tokens)), self.network.with_capacity(len(tokens))
        tip, rows = trie.node(tokens, adapted=False), []
        while tip.slot is None:
            [more] = trie.plan([tip], ROWS_PER_PASS)
            network.compute(more)
            rows += more
        snapshot = network.snapshot(rows)
        with suppress(FermiError, OSError):  # A full disk costs only time.
            with replacing(self._path(tokens)) as scratch:
                scratch.write_bytes(save(snapshot, {"checksum": _checksum(snapshot)}))
            files = sorted(self.folder.glob("prefix-*"), key=lambda file: file.stat().st_mtime)
            for file in files[:-MOST_KEPT]:
                file.unlink()
        return snapshot

    def _stored(self, tokens: Sequence[int]) -> Snapshot | None:
        """None if it is missing or damaged."""
        with suppress(OSError, SafetensorError), safe_open(self._path(tokens), "pt") as file:
            snapshot = {name: file.get_tensor(name) for name in ("pool", "outputs")}
            if file.metadata() == {"checksum": _checksum(snapshot)}:
                return snapshot
        return None

    def _path(self, tokens: Sequence[int]) -> Path:
        digest = hashlib.sha256(f"{FORMAT} {self.stamp} {list(tokens)}".encode()).hexdigest()
        return self.folder / f"prefix-{digest[:24]}.safetensors"


def _checksum(snapshot: Snapshot) -> str:
    # A wrapping sum runs at the speed of memory, where a hash would cost more than the restore.
    return " ".join(
        str(each.flatten().view(torch.int64).sum().item()) for each in snapshot.values()
    )
