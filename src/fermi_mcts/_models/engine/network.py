"""What the engine asks of a network, and how several threads share its passes."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._errors import ModelError
from fermi_mcts._models.engine.core.bindings import Bytes, Floats
from fermi_mcts._models.engine.trie import Page, TrieNode

Tokens = NDArray[np.intp]


class Network(ABC):
    """It serves one call at a time."""

    is_invariant: bool
    """Whether a row comes out the same to the last bit, whatever shares its pass."""
    stamp: str
    """What the bytes of a page depend on, beyond the model and the precision."""
    page_size: int
    free_rows = 0
    """A pass of so many rows is hardly slower than one of a single row."""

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
    def compute(self, rows: Sequence[TrieNode]) -> None:
        """Fill the slots of these nodes. Parents come before their children."""

    @abstractmethod
    def logits(self, nodes: Sequence[TrieNode], needed: Tokens | None = None) -> Floats:
        """A row for each node. Only those of the `needed` tokens are sure to be set."""

    @abstractmethod
    def values(self, nodes: Sequence[TrieNode], layers: Sequence[int]) -> Floats:
        """A row for each node: its attention values in those layers, head after head."""

    @abstractmethod
    def snapshot(self, page: Page) -> Bytes: ...

    @abstractmethod
    def _open(self, page: Page, stored: Bytes | None) -> None: ...


def slots_of(nodes: Sequence[TrieNode]) -> list[int]:
    slots = [node.slot for node in nodes if node.slot is not None]
    assert len(slots) == len(nodes)
    return slots


@dataclass(eq=False)
class _Step:
    rows: Sequence[TrieNode]
    tips: Sequence[TrieNode]
    needed: Tokens | None
    logits: Floats | None = None
    fault: BaseException | None = None


class Batcher:
    """Each thread asks for the rows that it would alone, and all go in one pass."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.lock = threading.Condition()
        """Held by whoever uses the network."""
        self.members = 0
        self._waiting: list[_Step] = []

    @contextmanager
    def membership(self) -> Iterator[None]:
        """A pass waits for a step from every member, so a member must not dawdle."""
        with self.lock:
            self.members += 1
        try:
            yield
        finally:
            with self.lock:
                self.members -= 1
                self.lock.notify_all()

    def new_page(self) -> Page:
        with self.lock:
            return self.network.new_page()

    def step(
        self, rows: Sequence[TrieNode], tips: Sequence[TrieNode], needed: Tokens | None
    ) -> Floats:
        """Compute the rows, and return the logits after the tips."""
        step = _Step(rows, tips, needed)
        with self.lock:
            self._waiting.append(step)
            try:
                while step.logits is None and step.fault is None:
                    if len(self._waiting) >= self.members or not self.network.is_invariant:
                        self._serve()
                    else:
                        self.lock.wait()
            finally:
                if step in self._waiting:  # It was interrupted.
                    self._waiting.remove(step)
        if step.logits is None:
            raise ModelError(f"A shared pass failed: {step.fault!r}.") from step.fault
        return step.logits

    def _serve(self) -> None:
        steps, self._waiting = self._waiting, []
        try:
            self.network.compute([row for step in steps for row in step.rows])
            logits = self._logits([step for step in steps if step.tips])
            for step in steps:
                step.logits, logits = logits[: len(step.tips)], logits[len(step.tips) :]
        except BaseException as fault:
            for step in steps:
                step.fault = fault
            raise
        finally:
            self.lock.notify_all()

    def _logits(self, steps: list[_Step]) -> Floats:
        if not steps:
            return np.empty((0, 0), np.float32)
        few = [step.needed for step in steps if step.needed is not None]
        needed = np.concatenate(few) if len(few) == len(steps) else None
        return self.network.logits([tip for step in steps for tip in step.tips], needed)
