"""One question being worked on: what is asked, and metered access to the model."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from fermi_mcts._facts.knowledge import Knowledge
from fermi_mcts._language.questions import Wanted
from fermi_mcts._models import Absent, AdapterKind, Cost, Model, Reply, Request, traits_of
from fermi_mcts._models.protocol import foresee
from fermi_mcts._record import Usage
from fermi_mcts._search.paths import Findings
from fermi_mcts._search.settings import Settings
from fermi_mcts._sheet import Factor, Sheet
from fermi_mcts._sheet.factors import Figure


class Halted(Exception):
    """The work must end here. The paths that are already finished still count."""


@dataclass
class Problem:
    """A checked question on its way down. It keeps the one account of what answering it costs."""

    question: str
    wanted: Wanted
    settings: Settings
    model: Model = field(default_factory=Absent)
    """Methods reach it through `ask`, which is the meter."""
    seed: int = 0
    given: Mapping[str, Factor] = field(default_factory=dict)
    method: str = ""
    earlier: Sheet | None = None
    """The sheet that a follow-up changes, as the model is shown it."""
    earlier_in_full: Sheet | None = None
    """The same, with any allowance for a wrong formula."""
    before_batch: Callable[[], None] = lambda: None
    """May raise `Halted`."""
    rows_so_far: tuple[str, ...] = ()
    """Those of the leading sheet, to show while the first wave is written."""
    first_found: Findings | None = None
    """The first sound sheet, which answers until its wave ends."""
    inherited: tuple[str, ...] = ()
    """The warnings on the earlier sheet that no follow-up mends."""
    notes: Counter[str] = field(default_factory=Counter)
    """Warnings for the record, each with the number of times that it applied."""
    _spent: Usage = field(default_factory=Usage)
    _asked: Counter[str] = field(default_factory=Counter)
    _started: float = field(default_factory=time.perf_counter)

    def meet(self, model: Model) -> None:
        """Open the account. The time spent waiting for the model is not in it."""
        model.reset()
        self.model, self.notes, self._asked = model, Counter(), Counter()
        self.rows_so_far, self.first_found = (), None
        self._spent, self._started = Usage(), time.perf_counter()

    @cached_property
    def knowledge(self) -> Knowledge:
        given, settings = map(Figure.of, self.given.values()), self.settings
        return Knowledge.of(
            self.question,
            given=given,
            docs=settings.docs,
            index=settings.index,
            facts=settings.facts,
        )

    @property
    def adapter_writes(self) -> AdapterKind | None:
        """None if the model has no adapter, or is to do without it."""
        has_adapter = self.settings.adapter and self.model.adapter is not None
        return traits_of(self.model).adapter_writes if has_adapter else None

    @property
    def usage(self) -> Usage:
        return self._spent + Usage(seconds=round(time.perf_counter() - self._started, 3))

    def ask(self, requests: Sequence[Request]) -> list[tuple[str, ...]]:
        """Each request's samples."""
        return [reply.texts for reply in self.replies(requests)]

    def replies(self, requests: Sequence[Request]) -> list[Reply]:
        """Seeds are set here, and the token budget is kept here."""
        capped = self.settings.max_tokens is not None
        waiting = [replace(self._prepared(request), capped=capped) for request in requests]
        replies = []
        while waiting:
            batch = waiting[: self.admit(map(self.model.most_tokens, waiting))]
            for reply in self.model.generate(batch):
                self.spend(reply.cost)
                self.notes |= Counter(reply.notes)
                replies.append(reply)
            del waiting[: len(batch)]
        return replies

    def foresee(self, requests: Sequence[Request]) -> None:
        """Say what will probably be asked, which may make it quicker and changes nothing else."""
        foresee(self.model, [self._as_sent(request) for request in requests])

    def admit(self, dearest: Iterable[int]) -> int | None:
        """How many requests, each at its dearest, the budget allows now. None is all of them."""
        self.before_batch()
        if (budget := self.settings.max_tokens) is None:
            return None
        left = budget - self._spent.tokens
        if not (count := sum(total <= left for total in accumulate(dearest))):
            raise Halted(f"the next request could have passed the budget of {budget:,} tokens")
        return count

    def spend(self, cost: Cost) -> None:
        """Count one request that was served."""
        self._spent += cost.usage

    def chance(self, subject: str) -> float:
        """A number in [0, 1) that depends on the seed and the subject alone."""
        return _hash(f"{self.seed} {subject}") / 2**31

    def _prepared(self, request: Request) -> Request:
        sent = self._as_sent(request)
        # A probe reads the very text that the next row is drawn from, and must not move its seed.
        self._asked[request.prompt.text] += bool(request.samples)
        return sent

    def _as_sent(self, request: Request) -> Request:
        """With the seed that it will have when it is next asked."""
        text = request.prompt.text
        return replace(
            request,
            # From the prompt, not the order of asking, so that variants of a run share a cache.
            seed=_hash(f"{self.seed} {self._asked[text] + 1} {text}"),
            # An adapter knows only the layout that it was trained on.
            chat=request.chat or (self.settings.chat and not request.adapted),
            independent=request.independent or self.settings.independent,
        )


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) >> 1
