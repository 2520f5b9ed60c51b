"""How many requests are out at once: fewer for a server that lags, more while it keeps up."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fermi_mcts._models.server.faults import Hiccup


class Gate:
    """Requests wait here rather than in the server's queue, where their time would run out."""

    def __init__(self, most: int, timeout: float) -> None:
        self._most = self._width = most
        self._prompt = timeout / 4
        """A reply within these seconds shows that the server has time for one more."""
        self._places = asyncio.Semaphore(most)
        self._open = most
        """Places that exist. Those above the width are closed as they come free."""

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        await self._places.acquire()
        started = time.monotonic()
        try:
            yield
            if time.monotonic() - started < self._prompt:
                self._width = min(self._width + 1, self._most)
        except Hiccup as hiccup:
            if hiccup.crowded:
                self._width = max(self._width // 2, 1)
            raise
        finally:
            self._open -= 1
            while self._open < self._width:
                self._open += 1
                self._places.release()
