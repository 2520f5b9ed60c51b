"""The server model: each request is cut into calls that the server takes, sent side by side."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from fermi_mcts._errors import ModelError
from fermi_mcts._models.config import Server
from fermi_mcts._models.protocol import Cost, Reply, Request
from fermi_mcts._models.server.chat import chat_for, likely_prompt_tokens, most_prompt_tokens
from fermi_mcts._models.server.connection import Connection
from fermi_mcts._models.server.dialect import learn_dialect
from fermi_mcts._models.server.metering import cost_of
from fermi_mcts._models.server.reading import continuation
from fermi_mcts._models.server.workers import run_all
from fermi_mcts._version import __version__

SEEDS = 2**31 - 2**16
"""So that a seed plus a sample's number still fits 31 bits."""
SHORT = "The server returned fewer samples than it was asked for."
LOST_IN_THOUGHT = "The model ran out of tokens while thinking, and gave no reply."


class ServerModel:
    adapter = None

    def __init__(self, server: Server) -> None:
        self._server = server
        self._connection = Connection(server)
        self._dialect = learn_dialect(self._connection, server)
        self.name = server.model
        # The release is part of it because the layout and reading of a chat are ours.
        self.fingerprint = _digest(server.url, server.model, self._dialect, __version__)[:16]

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        for request in requests:
            self._check_fits(request)
        groups = [self._calls(request) for request in requests]
        calls = [call for group in groups for call in group]
        replies = iter(run_all(self._sample, calls, self._server.concurrency))
        return [self._joined(list(islice(replies, len(group)))) for group in groups]

    def most_tokens(self, request: Request) -> int:
        return sum(map(self._allowance, self._calls(request)))

    def reset(self) -> None:
        """Nothing is kept from one question to the next."""

    def _calls(self, request: Request) -> list[Request]:
        """Servers give choice i the seed plus i, so seeds that are close would share samples."""
        seed = int(_digest(request.seed, request.prompt), 16) % SEEDS
        width = self._dialect.width if request.temperature else 1  # vLLM refuses a greedy `n`.
        return [
            replace(request, samples=min(width, request.samples - first), seed=seed + first)
            for first in range(0, request.samples, width)
        ]

    def _sample(self, call: Request, abandoned: threading.Event) -> Reply:
        """Top up a reply that has too few choices, as far as the call's allowance goes."""
        reply = self._ask(call, abandoned)
        while missing := call.samples - len(reply.texts):
            rest = replace(call, samples=missing, seed=call.seed + len(reply.texts))
            if reply.cost.tokens + self._dearest(rest) > self._allowance(call):
                return self._joined([reply, Reply(("",) * missing, notes=(SHORT,))])
            reply = self._joined([reply, self._ask(rest, abandoned)])
        return reply

    def _ask(self, call: Request, abandoned: threading.Event) -> Reply:
        completion = self._connection.complete(self._dialect.fields(call), abandoned)
        choices = sorted(completion.choices, key=lambda choice: choice.index)[: call.samples]
        texts = tuple(
            continuation(choice.message.content or "", call, met_limit=choice.met_limit)
            for choice in choices
        )
        cost, notes = cost_of(completion, chat_for(call), self._dialect.limit(call))
        if completion.shows_thinking and not any(texts) and choices[0].met_limit:
            notes.append(LOST_IN_THOUGHT)
        return Reply(texts, cost, tuple(notes))

    def _joined(self, parts: Sequence[Reply]) -> Reply:
        notes = [*self._dialect.notes, *(note for part in parts for note in part.notes)]
        return Reply(
            tuple(text for part in parts for text in part.texts),
            sum((part.cost for part in parts), Cost()),
            tuple(dict.fromkeys(notes)),
        )

    def _dearest(self, call: Request) -> int:
        prompt = self._dialect.template_tokens + most_prompt_tokens(chat_for(call))
        return prompt + call.samples * self._dialect.limit(call)

    def _allowance(self, call: Request) -> int:
        """A call for several samples may need its prompt again, to top up."""
        return self._dearest(call) + (call.samples > 1) * self._dearest(replace(call, samples=0))

    def _check_fits(self, request: Request) -> None:
        needed = likely_prompt_tokens(chat_for(request)) + self._dialect.limit(request)
        if (context := self._dialect.context) and needed > context:
            raise ModelError(
                f"A request needs about {needed:,} tokens, and a server may silently cut it to a "
                f"context of {context:,}. Give the server a larger one (for Ollama, "
                "OLLAMA_CONTEXT_LENGTH), and state it with --context."
            )


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
