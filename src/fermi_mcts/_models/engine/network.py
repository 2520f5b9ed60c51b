"""What the engine asks of a network, whether it runs on the compiled core or on PyTorch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import count
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._models.engine.core.bindings import Bytes, Floats
from fermi_mcts._models.engine.trie import Node, Page

Tokens = NDArray[np.intp]


class Network(ABC):
    """It serves one call at a time."""

    is_invariant: bool
    """Whether a row comes out the same to the last bit, whatever shares its pass."""
    stamp: str
    """What the bytes of a page depend on, beyond the model and the precision."""
    page_size: int

    def __init__(self) -> None:
        self._pages: WeakValueDictionary[int, Page] = WeakValueDictionary()

    def new_page(self, stored: Bytes | None = None) -> Page:
        page = Page(next(index for index in count() if index not in self._pages))
        self._pages[page.index] = page
        self._open(page, stored)
        return page

    def restore(self, stored: Sequence[Bytes]) -> list[Page]:
        """Pages of one sequence of tokens, from their snapshots."""
        return [self.new_page(each) for each in stored]

    @abstractmethod
    def compute(self, rows: Sequence[Node]) -> None:
        """Fill the slots of these nodes. Parents come before their children."""

    @abstractmethod
    def logits(self, nodes: Sequence[Node], needed: Tokens | None = None) -> Floats:
        """A row for each node. Only those of the `needed` tokens are sure to be set."""

    @abstractmethod
    def snapshot(self, page: Page) -> Bytes: ...

    @abstractmethod
    def _open(self, page: Page, stored: Bytes | None) -> None: ...


def slots_of(nodes: Sequence[Node]) -> list[int]:
    slots = [node.slot for node in nodes if node.slot is not None]
    assert len(slots) == len(nodes)
    return slots
