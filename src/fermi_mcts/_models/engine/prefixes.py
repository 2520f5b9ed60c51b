"""The keys and values of fixed prompts, which questions share, in memory and on disk."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fermi_mcts._errors import FermiError
from fermi_mcts._models.engine.core.bindings import Bytes, round_up
from fermi_mcts._models.engine.decoder import ROWS_PER_PASS
from fermi_mcts._models.engine.network import Network
from fermi_mcts._models.engine.sealed import read_sealed, write_sealed
from fermi_mcts._models.engine.trie import PAGE, Page, Trie

LABEL = "fermi-mcts-prefix/2"
BYTES_IN_MEMORY = 1e9
BYTES_ON_DISK = 3e9


class Prefixes:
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
        about = f"{LABEL} {network.stamp} {self._adapter if adapted else None} {tokens}"
        path = self._folder / f"prefix-{hashlib.sha256(about.encode()).hexdigest()[:24]}.bin"
        count = round_up(len(tokens), PAGE) // PAGE
        if stored := read_sealed(path, LABEL, count, network.page_size):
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
            write_sealed(path, LABEL, snapshots)
        return snapshots

    def _make_room(self) -> None:
        """Delete those that were used longest ago."""
        size = 0
        for file in sorted(self._folder.glob("prefix-*"), key=lambda file: -file.stat().st_mtime):
            size += file.stat().st_size
            if size > BYTES_ON_DISK:
                file.unlink()
