"""One question being worked on: what is asked, and metered access to the model."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fermi_mcts._inquiry.settings import Settings
from fermi_mcts._language import Wanted
from fermi_mcts._models import Cost, Model, Request
from fermi_mcts._record import Branch, Factor, Path, Usage


class Halted(Exception):
    """The work must end here. The paths that are already finished still count."""


@dataclass(frozen=True)
class Findings:
    """All that a method has found so far."""

    paths: Sequence[Path]
    tree: Branch | None = None


@dataclass
class Inquiry:
    question: str
    wanted: Wanted
    settings: Settings
    model: Model
    seed: int = 0
    given: Mapping[str, Factor] = field(default_factory=dict)
    before_batch: Callable[[], None] = lambda: None
    """May raise `Halted`."""
    cost: Cost = field(default_factory=Cost)
    requests: int = 0
    notes: Counter[str] = field(default_factory=Counter)
    """Warnings for the record, each with the number of times that it applied."""
    _asked: Counter[str] = field(default_factory=Counter)
    _started: float = field(default_factory=time.perf_counter)

    @property
    def adapted(self) -> bool:
        return self.settings.adapter and self.model.adapter is not None

    @property
    def usage(self) -> Usage:
        seconds = round(time.perf_counter() - self._started, 3)
        return Usage(**vars(self.cost), requests=self.requests, seconds=seconds)

    def ask(self, requests: Sequence[Request]) -> list[tuple[str, ...]]:
        """Each request's samples. Seeds are set here, and the token budget is kept here."""
        waiting = [self._seeded(request) for request in requests]
        samples: list[tuple[str, ...]] = []
        while waiting:
            self.before_batch()
            batch = self._affordable(waiting)
            for reply in self.model.generate(batch):
                self.spend(reply.cost)
                self.notes |= Counter(reply.notes)
                samples.append(reply.texts)
            del waiting[: len(batch)]
        return samples

    def spend(self, cost: Cost) -> None:
        """Count one request that was served."""
        self.cost += cost
        self.requests += 1

    def chance(self, subject: str) -> float:
        """A number in [0, 1) that depends on the seed and the subject alone."""
        return _hash(f"{self.seed} {subject}") / 2**31

    def _seeded(self, request: Request) -> Request:
        # From the prompt, not the order of asking, so that variants of a run share a cache.
        text = request.prompt.text
        self._asked[text] += 1
        return replace(request, seed=_hash(f"{self.seed} {self._asked[text]} {text}"))

    def _affordable(self, requests: list[Request]) -> list[Request]:
        """The first requests, as many as stay within the budget even at their dearest."""
        budget = self.settings.max_tokens
        if budget is None:
            return list(requests)
        spent = self.cost.tokens
        batch = []
        for request in requests:
            spent += self.model.most_tokens(request)
            if spent > budget:
                break
            batch.append(request)
        if not batch:
            raise Halted(f"the next request could have passed the budget of {budget:,} tokens")
        return batch


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) >> 1
