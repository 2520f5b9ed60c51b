"""The server model: each request is cut into calls that the server takes, sent side by side."""

import difflib
import hashlib
from collections.abc import Sequence
from dataclasses import replace

from fermi_mcts._errors import InputError, ModelError, RequestError
from fermi_mcts._models.config import Endpoint
from fermi_mcts._models.grammar import checked
from fermi_mcts._models.protocol import (
    SHORT,
    UNFINISHED,
    Cost,
    Prompt,
    Reply,
    Request,
    Traits,
)
from fermi_mcts._models.server.chat import (
    Messages,
    continuation,
    likely_prompt_tokens,
    likely_tokens,
    most_prompt_tokens,
)
from fermi_mcts._models.server.connection import Connection, finished, together
from fermi_mcts._models.server.dialect import Dialect
from fermi_mcts._models.server.errors import (
    ContextFullError,
    NoRoomError,
    RefusedError,
    TokenLimitError,
)
from fermi_mcts._models.server.responses import Completion, ListedModel, ResponseChoice
from fermi_mcts._text import one_line

CHAT_LAYOUT = "0.1.0"
"""Part of a model's fingerprint, since laying out and reading a chat is ours. Raising it retires
the cached outputs of every server, and stops their runs from being resumed."""

SEEDS = 2**31 - 2**16
"""So that a seed plus a sample's number still fits 31 bits."""
WIDTHS = (16, 8, 4, 2, 1)
SMALLEST_LIMIT = 32
SHORTEST_CUT = 512
"""A server that cuts a prompt keeps half of its context. A smaller count is only a bad count."""
UNSEEN_TEMPLATE_TOKENS = 512
"""Allowed for a chat template's own text where the server counts nothing."""
NO_USAGE = "The server does not count tokens, so they are estimated."

_PROBE = Request(Prompt("Reply with the number alone.", (("1 + 1 =", "2"),), "2 + 2 ="), limit=1)


class ServerModel:
    adapter = None

    def __init__(self, server: Endpoint) -> None:
        self._server = server
        self._connection = Connection(server)
        self.name = server.model
        self.traits = Traits(remote=True, host=server.host, at_once=server.concurrency)
        listed = finished(self._connection.models())
        entry = next((each for each in listed if self.name in (each.id, *each.aliases)), None)
        if entry is None and any(each.owned_by == "llamacpp" for each in listed):
            raise _unknown_model(server, listed)  # llama-server would answer to any name.
        entry = entry or ListedModel(id=self.name)
        self._dialect = Dialect.expected(server, entry)
        try:
            self._width, self._template_tokens = finished(self._probe())
        except RefusedError as refusal:
            raise _explained(refusal, server, listed) from None
        weights = entry.root, {k: v for k, v in (entry.meta or {}).items() if k != "n_ctx"}
        self.fingerprint = _digest(server.url, self.name, weights, CHAT_LAYOUT)[:16]

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        # The limits are those that `most_tokens` gave, whatever the first replies teach.
        limits = [self._dialect.limit(request) for request in requests]
        replies = finished(together(map(self._reply, requests, limits)))
        return list(map(checked, requests, replies))

    def most_tokens(self, request: Request) -> int:
        """It holds for a request that is `capped`."""
        prompt = self._template_tokens + most_prompt_tokens(self._dialect.messages(request))
        limit = self._dialect.limit(replace(request, capped=True))
        return len(self._calls(request)) * prompt + request.samples * limit

    def reset(self) -> None:
        """Nothing of a question is kept."""

    async def _probe(self) -> tuple[int, int]:
        """Ask for 2 + 2, so that a wrong address, key or name shows before any question is sent.

        Gives the most samples that one call brings, and a bound on what the chat template adds.
        """
        for width in WIDTHS:
            call = replace(_PROBE, samples=width)
            try:
                completion = await self._complete(call, self._dialect.limit(call))
                break
            except RefusedError as refusal:
                if width == 1 or refusal.status not in (400, 422):
                    raise
        if completion.choices[0].met_limit and not self._dialect.thinks:
            await self._sample(_PROBE, self._dialect.limit(_PROBE))  # Its end may show a thought.
        counted = completion.usage.prompt_tokens
        return min(width, len(completion.choices)), counted or UNSEEN_TEMPLATE_TOKENS

    def _calls(self, request: Request) -> list[Request]:
        """Servers give choice i the seed plus i, so seeds that are close would share samples."""
        seed = int(_digest(request.seed, request.prompt), 16) % SEEDS
        width = self._width if request.temperature else 1  # vLLM refuses a greedy `n`.
        return _split(replace(request, seed=seed), width)

    async def _reply(self, request: Request, limit: int) -> Reply:
        parts = await together(self._sample(call, limit) for call in self._calls(request))
        return _joined([*parts, Reply((), notes=tuple(self._dialect.notes))])

    async def _sample(self, call: Request, limit: int) -> Reply:
        try:
            completion = await self._complete(call, limit)
        except ContextFullError:
            if call.samples == 1 or call.capped:  # Smaller calls would each cost a prompt.
                raise
            self._width = min(self._width, call.samples // 2)
            parts = _split(call, self._width)
            return _joined([await self._sample(each, limit) for each in parts])
        cost, notes = _cost_of(completion, self._dialect.messages(call), limit)
        choices = sorted(completion.choices, key=lambda choice: choice.index)
        at_limit = (completion.usage.completion_tokens or 0) >= limit

        async def text(place: int) -> Reply:
            """A sample that is missing is asked for again, as is one that can have more room."""
            if place < len(choices):
                choice = choices[place]
                if choice.filtered:
                    return Reply(("",))
                if not _is_unfinished(choice, at_limit):
                    return Reply((continuation(choice.message.answer, call),))
                self._dialect.wordy = True
            room = self._dialect.limit(call)
            if call.capped or (place < len(choices) and room <= limit):
                return Reply(("",), notes=(UNFINISHED if place < len(choices) else SHORT,))
            return await self._sample(replace(call, samples=1, seed=call.seed + place), room)

        texts = await together(map(text, range(call.samples)))
        return _joined([Reply((), cost, tuple(notes)), *texts])

    async def _complete(self, call: Request, limit: int) -> Completion:
        while True:
            fields = self._dialect.fields(call, limit)
            try:
                completion = await self._connection.complete(fields)
            except TokenLimitError:
                self._dialect.allow_thinking()
                return Completion(choices=[ResponseChoice(finish_reason="length")] * call.samples)
            except NoRoomError:
                if (limit := limit // 2) < SMALLEST_LIMIT:
                    raise
            except RefusedError as refusal:
                if not self._dialect.yield_to(refusal, fields):
                    raise
            else:
                self._dialect.observe(completion)
                return completion


def _split(request: Request, width: int) -> list[Request]:
    return [
        replace(request, samples=min(width, request.samples - first), seed=request.seed + first)
        for first in range(0, request.samples, width)
    ]


def _is_unfinished(choice: ResponseChoice, at_limit: bool) -> bool:
    """It may be a thought with no tags, so none of it can be trusted, however whole it looks."""
    unexplained = at_limit and not choice.finish_reason
    return choice.met_limit or unexplained or not choice.message.answer


def _joined(parts: Sequence[Reply]) -> Reply:
    return Reply(
        tuple(text for part in parts for text in part.texts),
        sum((part.cost for part in parts), Cost()),
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _explained(refusal: RefusedError, server: Endpoint, listed: list[ListedModel]) -> Exception:
    is_listed = any(each.id == server.model for each in listed)
    if refusal.status in (400, 404) and not is_listed and "model" in refusal.reason.lower():
        return _unknown_model(server, listed)
    if refusal.status in (404, 405, 501) or refusal.status < 400:
        return InputError(f"{refusal} Check the base URL: it usually ends in /v1.")
    return ModelError(str(refusal))


def _unknown_model(server: Endpoint, listed: list[ListedModel]) -> InputError:
    names = difflib.get_close_matches(server.model, [each.id for each in listed], 5, 0)
    remedy = f"It has {one_line(', '.join(names))}." if names else "Check the name."
    return InputError(
        f"{server.url} has no model {server.model!r}. {remedy} "
        "To run a model on this machine instead, name its --device."
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _cost_of(completion: Completion, messages: Messages, limit: int) -> tuple[Cost, list[str]]:
    """The cost, and what is doubtful about it."""
    usage, sent = completion.usage, likely_prompt_tokens(messages)
    lengths = [_length(choice, limit) for choice in completion.choices]
    if SHORTEST_CUT <= (usage.prompt_tokens or 0) < sent / 3:
        raise RequestError(
            f"The server read {usage.prompt_tokens:,} tokens of a prompt of about {sent:,}, so it "
            "has cut it. Start the server with a larger context."
        )
    if not usage.prompt_tokens or usage.completion_tokens is None:
        return Cost(sent, sum(lengths)), [NO_USAGE]
    generated = usage.completion_tokens + usage.unlisted_tokens
    if completion.timings:  # llama-server counts the first choice alone.
        generated = max(generated, min(generated, limit) + sum(lengths[1:]))
    return Cost(max(0, usage.prompt_tokens - completion.cached_tokens), generated), []


def _length(choice: ResponseChoice, limit: int) -> int:
    text = choice.message.thought + choice.message.answer
    return limit if choice.met_limit else min(limit, likely_tokens(text) + 1)
