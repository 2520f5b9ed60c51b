"""One model, one question at a time, and a short line of those that wait."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from fermi_mcts._api import DEFAULT_METHOD, Estimate, Progress
from fermi_mcts._errors import FermiError
from fermi_mcts._models import Model
from fermi_mcts._search.problem import Halted

LONGEST_LINE = 8
"""Questions in the queue, counting the one that is being answered."""

Work = Callable[[Model, Callable[[Progress], None]], Estimate]
"""What is done with the model, given a way to report progress."""


class BusyError(FermiError):
    """The line is full."""


@dataclass(eq=False)
class Ticket:
    """One question's place. The worker writes `progress`, and the event loop all the rest."""

    outcome: Future[Estimate] = field(init=False)
    progress: Progress | None = None
    halt: str | None = None
    """Why the search must end at its next batch."""

    def report(self, progress: Progress) -> None:
        if self.halt:
            raise Halted(self.halt)
        self.progress = progress


class ModelQueue:
    """Its methods belong to the event loop. Only the search itself runs on the worker's thread."""

    def __init__(
        self,
        model: Model,
        method: str = DEFAULT_METHOD,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.model = model
        self.method = method
        self.settings = settings or {}
        self._line: list[Ticket] = []
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="search")

    def join(self, work: Work) -> Ticket:
        """Take a place, which the caller must `leave`."""
        if len(self._line) >= LONGEST_LINE:
            raise BusyError(f"{LONGEST_LINE} questions are already in line. Try again shortly.")
        ticket = Ticket()
        self._line.append(ticket)
        ticket.outcome = self._worker.submit(work, self.model, ticket.report)
        return ticket

    def ahead_of(self, ticket: Ticket) -> int:
        return self._line.index(ticket)

    def leave(self, ticket: Ticket) -> None:
        """Give up the place, and free the model if it is still at work on this question."""
        ticket.halt = "its client had left"
        ticket.outcome.cancel()
        self._line.remove(ticket)

    def close(self) -> None:
        """End every search with what it has."""
        for ticket in self._line:
            ticket.halt = "the server was stopped"
