"""Sharing passes among threads. Each asks for the rows that it would alone, and all go at once."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from fermi_mcts._errors import ModelError
from fermi_mcts._models.engine.core.bindings import Floats
from fermi_mcts._models.engine.network import Network, Tokens
from fermi_mcts._models.engine.trie import Node, Page


@dataclass(eq=False)
class _Step:
    rows: Sequence[Node]
    tips: Sequence[Node]
    needed: Tokens | None
    logits: Floats | None = None
    fault: BaseException | None = None


class Passes:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.lock = threading.Condition()
        """Held by whoever uses the network."""
        self._members = 0
        self._waiting: list[_Step] = []

    @contextmanager
    def membership(self) -> Iterator[None]:
        """A pass waits for a step from every member, so a member must not dawdle."""
        with self.lock:
            self._members += 1
        try:
            yield
        finally:
            with self.lock:
                self._members -= 1
                self.lock.notify_all()

    def new_page(self) -> Page:
        with self.lock:
            return self.network.new_page()

    def step(self, rows: Sequence[Node], tips: Sequence[Node], needed: Tokens | None) -> Floats:
        """Compute the rows, and return the logits after the tips."""
        step = _Step(rows, tips, needed)
        with self.lock:
            self._waiting.append(step)
            try:
                while step.logits is None and step.fault is None:
                    if len(self._waiting) >= self._members or not self.network.is_invariant:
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
