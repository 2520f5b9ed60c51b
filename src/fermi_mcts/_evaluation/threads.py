"""Calls made side by side. Unlike an executor's threads, these never hold up Ctrl-C or exit."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def run_all(
    work: Callable[[Task, threading.Event], Result], tasks: Sequence[Task], limit: int
) -> list[Result]:
    """The results in order, or the first fault. The event tells `work` that nobody is waiting."""
    waiting = deque(enumerate(tasks))
    outcomes: queue.SimpleQueue[tuple[int, Result] | Exception] = queue.SimpleQueue()
    abandoned = threading.Event()

    def drain() -> None:
        while not abandoned.is_set():
            try:
                place, task = waiting.popleft()
            except IndexError:
                return
            try:
                outcomes.put((place, work(task, abandoned)))
            except Exception as fault:
                outcomes.put(fault)
                abandoned.set()

    results: dict[int, Result] = {}
    try:
        for _ in range(min(limit, len(tasks))):
            threading.Thread(target=drain, daemon=True).start()
        while len(results) < len(tasks):
            with suppress(queue.Empty):  # On Windows, Ctrl-C does not end an endless wait.
                if isinstance(outcome := outcomes.get(timeout=0.2), Exception):
                    raise outcome
                place, results[place] = outcome
    finally:
        abandoned.set()
    return [results[place] for place in range(len(tasks))]
