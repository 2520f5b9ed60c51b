"""Decoding a batch of requests over the trie.

There are no tensors here, only bookkeeping.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from fermi_mcts._models.engine.constraints import Constraint
from fermi_mcts._models.engine.core.bindings import Floats
from fermi_mcts._models.engine.lookahead import Lookahead
from fermi_mcts._models.engine.network import Tokens
from fermi_mcts._models.engine.trie import Trie, TrieNode
from fermi_mcts._models.protocol import Cost, Reply, Request

ROWS_PER_PASS = 64
"""Beyond this, a pass is no faster for each row."""
NEGLIGIBLE = 18.0
"""A token this many nats less likely than the best is never drawn."""
# What spare rows cost and save, where a row of a wide pass costs 1.
SPARE_ROW = (0.15, 0.5)
"""The cost of one in the first half of a narrow pass, and in the second."""
ROW_AHEAD = 0.6
"""The gain from a row that is needed later."""
SAVED_PASS = 3.0
"""The gain from right drafts for all the streams that wait on each other."""
FEW_TOKENS = 4096
"""More than so many lie in nearly every tile of the last matrix, so all logits are computed."""


@dataclass(eq=False)
class Generation:
    """One request being served."""

    request: Request
    prompt: TrieNode
    constraint: Constraint | None
    is_foreseen: bool = False
    """Nobody waits for it. It leaves its tokens in the trie, for the requests that are to come."""
    cost: Cost = field(default_factory=Cost)

    def __post_init__(self) -> None:
        self.texts = [""] * self.request.samples

    @property
    def is_greedy(self) -> bool:
        """Whether each token follows from those before it, and from nothing else."""
        return self.request.temperature == 0 and self.constraint is None


@dataclass(eq=False)
class Stream:
    """The samples of a request that have agreed so far. Together they cost one row."""

    task: Generation
    tip: TrieNode
    samples: list[int]
    constraint: Constraint | None
    tokens: tuple[int, ...] = ()
    allowed: Tokens | None = None
    """Its next tokens, unless very many are allowed."""

    def append(self, token: int) -> None:
        self.tokens += (token,)
        self.tip = self.tip.child(token)
        self.task.cost += Cost(generated_tokens=len(self.samples))

    def allows(self, tokens: Sequence[int]) -> bool:
        return self.constraint is None or self.constraint.allows(tokens)

    def follow_foreseen(self) -> bool:
        """Add the likeliest token, if that is known and there is room."""
        if self.tip.likeliest is None or len(self.tokens) == self.task.request.limit:
            return False
        self.pay()
        self.append(self.tip.likeliest)
        return True

    def pay(self) -> None:
        """For the rows up to its tip. So a row computed ahead costs nothing until it is needed."""
        node, rows, in_prompt = self.tip, 0, 0
        while node.parent and (node.slot is None or node.is_unpaid) and not self.task.is_foreseen:
            rows += node.slot is not None
            in_prompt += node.slot is not None and node.position <= self.task.prompt.position
            node.is_unpaid, node = False, node.parent
        self.task.cost += Cost(prompt_tokens=in_prompt, computed_tokens=rows)


@dataclass
class Decoder:
    step: Callable[[Sequence[TrieNode], Sequence[TrieNode], Tokens | None], Floats]
    """Computes rows, and gives the logits after some tips, at least of the tokens needed."""
    detokenize: Callable[[Sequence[int]], str]
    end_tokens: frozenset[int]
    trie: Trie
    lookahead: Lookahead
    is_alone: Callable[[], bool]
    """Whether no other question fills the passes."""
    _foreseen: list[Stream] = field(default_factory=list)
    _drafted: dict[TrieNode, Floats] = field(default_factory=dict)
    """The logits after the last pass's drafts."""

    def run(self, tasks: Sequence[Generation]) -> list[Reply]:
        streams = [*self._started(tasks), *self._foreseen]
        while streams and not streams[0].task.is_foreseen:
            streams = self._advance(streams)
        self._foreseen = streams
        return [Reply(tuple(t.texts), t.cost) for t in tasks]

    def read(self, tasks: Sequence[Generation]) -> Iterator[Generation]:
        """Compute prompts, and draw nothing. Each task is yielded before any of it is evicted."""
        streams = [Stream(task, task.prompt, [], None) for task in tasks]
        while streams:
            rows, _ = self._plan(streams)
            for stream in streams:
                stream.pay()
            self.step(rows, [], None)
            yield from (stream.task for stream in streams if stream.tip.slot is not None)
            streams = [stream for stream in streams if stream.tip.slot is None]

    def foresee(self, tasks: Sequence[Generation]) -> None:
        """Samples are written in the passes of others. A prompt with none fills spare rows."""
        self._foreseen += self._started(tasks)
        self.lookahead.prompts += [task.prompt for task in tasks if not task.request.samples]

    def draw(self, stream: Stream, logits: Floats) -> list[int]:
        """Seeded by its place in the request, so the order of serving streams does not matter."""
        request = stream.task.request
        rng = np.random.default_rng([request.seed, len(stream.tokens), stream.samples[0]])
        return draw(logits, request.temperature, len(stream.samples), rng, request.independent)

    def _started(self, tasks: Sequence[Generation]) -> list[Stream]:
        streams = [Stream(t, t.prompt, list(range(len(t.texts))), t.constraint) for t in tasks]
        return [stream for stream in streams if stream.samples and self._goes_on(stream)]

    def _advance(self, streams: list[Stream]) -> list[Stream]:
        """Make a pass, and draw the next token of every stream whose tip is then known."""
        rows, drafts = self._plan(streams)
        for stream in streams:
            stream.pay()
        ready = [stream for stream in streams if stream.tip.slot is not None][: 2 * ROWS_PER_PASS]
        logits = self._logits(rows, drafts, ready)
        forks = {stream: self._fork(stream, logits[stream.tip]) for stream in ready}
        return [each for stream in streams for each in forks.get(stream, [stream])]

    def _plan(self, streams: list[Stream]) -> tuple[list[TrieNode], list[TrieNode]]:
        """A pass's rows, and the drafts among them. Streams that do not fit wait."""
        tips, has_room = [stream.tip for stream in streams], self.lookahead.rows and self.is_alone()
        if has_room and any(tip.slot is not None for tip in tips):
            return [], []  # It draws again at once, and the next pass serves it too.
        drafts, prompts = _free_riders(self.lookahead, streams) if has_room else ([], [])
        plan = self.trie.plan([*tips, *drafts, *prompts], ROWS_PER_PASS)
        rows = [row for its_rows in plan for row in its_rows]
        for row in rows:
            row.is_unpaid = True
        return rows, [each for each in drafts if each.slot is not None]

    def _logits(
        self, rows: list[TrieNode], drafts: list[TrieNode], ready: list[Stream]
    ) -> dict[TrieNode, Floats]:
        """Where all of the last matrix is read, the drafts' logits come free too."""
        if rows:
            self._drafted = {}
        waiting = [stream for stream in ready if stream.tip not in self._drafted]
        few = [s.allowed for s in waiting if s.allowed is not None and len(s.allowed) < FEW_TOKENS]
        needed = np.concatenate(few) if few and len(few) == len(waiting) else None
        drafts = drafts if waiting and needed is None else []
        tips = list(dict.fromkeys([*(stream.tip for stream in waiting), *drafts]))
        logits = dict(zip(tips, self.step(rows, tips, needed), strict=True))
        self._drafted |= {each: logits[each] for each in drafts}
        return logits | self._drafted

    def _fork(self, stream: Stream, logits: Floats) -> list[Stream]:
        task, allowed = stream.task, stream.allowed
        if allowed is None and stream.constraint:
            likely = likely_tokens(logits, task.request.temperature)
            if not len(allowed := stream.constraint.allowed_of(likely, int(logits.argmax()))):
                return []
        logits = logits if allowed is None else logits[allowed]
        drawn = self.draw(stream, logits)
        forks = []
        for index in dict.fromkeys(drawn):
            token = index if allowed is None else int(allowed[index])
            samples = [s for s, its in zip(stream.samples, drawn, strict=True) if its == index]
            constraint = stream.constraint and stream.constraint.after(token)
            forks.append(Stream(task, stream.tip, samples, constraint, stream.tokens))
            forks[-1].append(token)
            if task.is_foreseen and task.is_greedy:
                stream.tip.likeliest = token
        return [fork for fork in forks if self._goes_on(fork)]

    def _goes_on(self, stream: Stream) -> bool:
        """Add what is foreseen or forced, and hand in the text if the stream ends there."""
        task, constraint = stream.task, stream.constraint
        text = self._ended(stream)
        while text is None and task.is_greedy and stream.follow_foreseen():
            text = self._ended(stream)
        if text is None and constraint:
            tokens, certain = constraint.take_forced()
            room = task.request.limit - len(stream.tokens)
            for token in tokens[:room]:
                stream.append(token)
            if len(tokens) <= room:
                stream.allowed = None if constraint.allows_many else constraint.allowed()
                text = self._ended(stream, certain.decode(errors="replace"), constraint.is_complete)
        is_stuck = stream.allowed is not None and not len(stream.allowed)
        if text is None and len(stream.tokens) < task.request.limit and not is_stuck:
            return True
        for sample in stream.samples:
            task.texts[sample] = text or ""
        return False

    def _ended(self, stream: Stream, certain: str = "", is_complete: bool = False) -> str | None:
        if stream.tokens and stream.tokens[-1] in self.end_tokens:
            return self.detokenize(stream.tokens[:-1])
        text = self.detokenize(stream.tokens) + certain
        cut = before_stop(text, stream.task.request.stop)
        return text if cut is None and is_complete else cut


def _free_riders(
    lookahead: Lookahead, streams: list[Stream]
) -> tuple[list[TrieNode], list[TrieNode]]:
    """Drafts and rows of foreseen prompts: the best, while they gain more than they cost."""
    for stream in streams:
        lookahead.read(stream.tip)
    needed = {node for stream in streams for node in stream.tip.uncomputed()}
    if len(needed) >= lookahead.rows:
        return [], []

    def drafts(stream: Stream) -> Iterator[tuple[float, TrieNode]]:
        request = stream.task.request
        batch = sum(each.task.request.adapted == request.adapted for each in streams)
        for chance, node in lookahead.drafts(stream.tip, stream.allows):
            yield chance * (ROW_AHEAD + SAVED_PASS / batch), node

    prompts = lookahead.prompt_rows(lookahead.rows)
    offers = [((ROW_AHEAD, row) for row in prompts), *map(drafts, streams)]
    best: list[TrieNode] = []
    for gain, node in heapq.merge(*offers, key=lambda offer: -offer[0]):
        rows = len(needed) + len(best)
        if rows == lookahead.rows or gain < SPARE_ROW[2 * rows // lookahead.rows]:
            break
        if node.slot is None and node not in needed and node not in best:
            best.append(node)
    return [node for node in best if node not in prompts], [n for n in best if n in prompts]


def before_stop(text: str, stops: Sequence[str]) -> str | None:
    """The text up to its first stop string, or None if it has none."""
    found = [index for stop in stops if (index := text.find(stop)) >= 0]
    return text[: min(found)] if found else None


def likely_tokens(logits: Floats, temperature: float) -> Tokens:
    """All that can be drawn."""
    return np.flatnonzero(logits >= logits.max() - NEGLIGIBLE * temperature)


def draw(
    logits: Floats,
    temperature: float,
    count: int,
    rng: np.random.Generator,
    independent: bool = False,
) -> list[int]:
    """Each draw has the model's distribution. Unless independent, together they vary less."""
    if temperature == 0:
        return [int(logits.argmax())] * count
    best, likely = logits.max(), likely_tokens(logits, temperature)
    if independent or count == 1:
        points = rng.random(count)
    else:  # Systematic sampling: evenly spaced points, over the tokens in order of likelihood.
        likely = likely[np.argsort(-logits[likely], kind="stable")]
        points = (rng.permutation(count) + rng.random()) / count
    cumulative = np.exp((logits[likely] - best) / temperature, dtype=np.float64).cumsum()
    return [int(token) for token in likely[cumulative.searchsorted(points * cumulative[-1])]]
