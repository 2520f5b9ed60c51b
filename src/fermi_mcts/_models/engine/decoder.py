"""Decoding a batch of requests over the trie, each held to its grammar by llguidance.

There are no tensors here, only bookkeeping.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from fermi_mcts._errors import ModelError
from fermi_mcts._models.engine.architecture import Shape
from fermi_mcts._models.engine.core.bindings import Floats
from fermi_mcts._models.engine.lookahead import Lookahead
from fermi_mcts._models.engine.network import Tokens
from fermi_mcts._models.engine.trie import Trie, TrieNode
from fermi_mcts._models.grammar import compiled, literal
from fermi_mcts._models.protocol import Cost, Reply, Request


@dataclass(frozen=True)
class Constraint:
    """How far a sample has come in its grammar."""

    matcher: LLMatcher
    stop: list[int]
    """The tokens of a stop string. Where they may come, the model may also end its turn."""
    end_tokens: Tokens

    def after(self, token: int) -> Constraint:
        matcher = self.matcher.deep_copy()
        matcher.consume_token(token)
        return Constraint(matcher, self.stop, self.end_tokens)

    def take_forced(self) -> tuple[list[int], bytes]:
        """Consume the tokens that must come next. Also gives the bytes that must follow those."""
        tokens = self.matcher.compute_ff_tokens()
        self.matcher.consume_tokens(tokens)
        return tokens, self.matcher.compute_ff_bytes()

    @property
    def is_complete(self) -> bool:
        return self.matcher.is_stopped() and not self.matcher.is_error()

    def allowed(self) -> Tokens:
        """There are none if the grammar has proved too complex."""
        mask = np.frombuffer(self.matcher.compute_logit_bias(), np.uint8) != 0
        if self.stop and self.matcher.validate_tokens(self.stop) == len(self.stop):
            mask[self.end_tokens] = True
        return np.flatnonzero(mask & (not self.matcher.is_error()))


class Constraints:
    def __init__(self, folder: Path, shape: Shape) -> None:
        self._folder, self._shape = folder, shape
        self._compiled = lru_cache(maxsize=128)(self._compile)

    def start(self, grammar: str, stops: tuple[str, ...]) -> Constraint:
        stop = self._tokenizer.greedy_tokenize(stops[0]) if stops else []
        ends = np.array(sorted(self._shape.end_tokens), np.intp)
        return Constraint(self._compiled(grammar, stops).deep_copy(), stop, ends)

    def _compile(self, grammar: str, stops: tuple[str, ...]) -> LLMatcher:
        if stops:  # One token, such as "]\n", may hold both a sample's end and its stop string.
            ended = f"start: @sample STOP\nSTOP: ({' | '.join(map(literal, stops))}) /(?s:.*)/"
            parts = [{"lark_grammar": ended}, {"name": "sample", "lark_grammar": grammar}]
            grammar = json.dumps({"grammars": parts})
        return compiled(grammar, self._tokenizer)

    @cached_property
    def _tokenizer(self) -> LLTokenizer:
        source = (self._folder / "tokenizer.json").read_text("utf-8")
        try:
            ends = sorted(self._shape.end_tokens) or None
            return LLTokenizer(source, self._shape.vocabulary, ends, slices=[])
        except ValueError as error:
            raise ModelError(f"This model's tokenizer cannot follow a grammar: {error}") from error


ROWS_PER_PASS = 64
"""Beyond this, a pass is no faster for each row."""
NEGLIGIBLE = 18.0
"""A token this many nats less likely than the best is never drawn."""


@dataclass(eq=False)
class Generation:
    """One request being served."""

    request: Request
    prompt: TrieNode
    constraint: Constraint | None
    cost: Cost = field(default_factory=Cost)

    def __post_init__(self) -> None:
        self.texts = [""] * self.request.samples
        self.likelihoods = [0.0] * self.request.samples


@dataclass(eq=False)
class Stream:
    """The samples of a request that have agreed so far. Together they cost one row."""

    task: Generation
    tip: TrieNode
    samples: list[int]
    constraint: Constraint | None
    tokens: tuple[int, ...] = ()
    surprises: tuple[float, ...] = ()
    """The negative log-probability of each token that was drawn, rather than forced."""
    allowed: Tokens | None = None

    def append(self, token: int) -> None:
        self.tokens += (token,)
        self.tip = self.tip.child(token)
        self.task.cost += Cost(generated_tokens=len(self.samples))

    def pay_for(self, rows: Sequence[TrieNode]) -> None:
        in_prompt = sum(row.position <= self.task.prompt.position for row in rows)
        self.task.cost += Cost(prompt_tokens=in_prompt, computed_tokens=len(rows))


@dataclass
class Decoder:
    step: Callable[[Sequence[TrieNode], Sequence[TrieNode], Tokens | None], Floats]
    """Computes rows, and gives the logits after some tips, at least of the tokens needed."""
    detokenize: Callable[[Sequence[int]], str]
    end_tokens: frozenset[int]
    lookahead: Callable[[], Lookahead | None] = lambda: None
    """Gives none while other questions fill the passes."""

    def run(self, trie: Trie, tasks: Sequence[Generation]) -> list[Reply]:
        streams = [Stream(t, t.prompt, list(range(len(t.texts))), t.constraint) for t in tasks]
        streams = [stream for stream in streams if stream.samples and self._goes_on(stream)]
        while streams:
            streams = self._advance(streams, self._plan(trie, streams))
        return [Reply(tuple(t.texts), t.cost, likelihoods=tuple(t.likelihoods)) for t in tasks]

    def draw(self, stream: Stream, logits: Floats) -> list[int]:
        """Seeded by its place in the request, so the order of serving streams does not matter."""
        request = stream.task.request
        rng = np.random.default_rng([request.seed, len(stream.tokens), stream.samples[0]])
        return draw(logits, request.temperature, len(stream.samples), rng, request.independent)

    def _plan(self, trie: Trie, streams: list[Stream]) -> list[TrieNode]:
        """One pass, of prompt tokens and sampled tokens alike. Streams that do not fit wait."""
        tips, lookahead = [stream.tip for stream in streams], self.lookahead()
        for stream in streams:
            stream.pay_for(_guessed_rightly(stream.tip))
        if lookahead and any(tip.slot is not None for tip in tips):
            return []  # It draws again at once, and the next pass serves it too.
        guessed = _guessed_tips(lookahead, streams) if lookahead else []
        plan = trie.plan([*tips, *guessed], ROWS_PER_PASS)
        for place, rows in enumerate(plan):
            for row in rows:
                row.is_guessed = place >= len(streams)
        for stream, rows in zip(streams, plan, strict=False):
            stream.pay_for(rows)
        return [row for rows in plan for row in rows]

    def _advance(self, streams: list[Stream], rows: list[TrieNode]) -> list[Stream]:
        """Compute the rows, and draw the next token of every stream whose tip is then known."""
        ready = [stream for stream in streams if stream.tip.slot is not None][: 2 * ROWS_PER_PASS]
        tips = list(dict.fromkeys(stream.tip for stream in ready))
        few = [stream.allowed for stream in ready if stream.allowed is not None]
        needed = np.concatenate(few) if few and len(few) == len(ready) else None
        logits = dict(zip(tips, self.step(rows, tips, needed), strict=True))
        forks = {stream: self._fork(stream, logits[stream.tip]) for stream in ready}
        return [each for stream in streams for each in forks.get(stream, [stream])]

    def _fork(self, stream: Stream, logits: Floats) -> list[Stream]:
        task, allowed = stream.task, stream.allowed
        logits = logits if allowed is None else logits[allowed]
        drawn = self.draw(stream, logits)
        normaliser = log_sum_exp(logits)
        forks = []
        for index in dict.fromkeys(drawn):
            token = index if allowed is None else int(allowed[index])
            samples = [s for s, its in zip(stream.samples, drawn, strict=True) if its == index]
            constraint = stream.constraint and stream.constraint.after(token)
            surprises = (*stream.surprises, normaliser - float(logits[index]))
            forks.append(Stream(task, stream.tip, samples, constraint, stream.tokens, surprises))
            forks[-1].append(token)
        return [fork for fork in forks if self._goes_on(fork)]

    def _goes_on(self, stream: Stream) -> bool:
        """Add what the grammar forces, and hand in the text if the stream ends there."""
        task, constraint = stream.task, stream.constraint
        text = self._ended(stream)
        if text is None and constraint:
            tokens, certain = constraint.take_forced()
            room = task.request.limit - len(stream.tokens)
            for token in tokens[:room]:
                stream.append(token)
            if len(tokens) <= room:
                stream.allowed = constraint.allowed()
                text = self._ended(stream, certain.decode(errors="replace"), constraint.is_complete)
        is_stuck = stream.allowed is not None and not len(stream.allowed)
        if text is None and len(stream.tokens) < task.request.limit and not is_stuck:
            return True
        for sample in stream.samples:
            task.texts[sample] = text or ""
            task.likelihoods[sample] = -sum(stream.surprises) / max(len(stream.surprises), 1)
        return False

    def _ended(self, stream: Stream, certain: str = "", is_complete: bool = False) -> str | None:
        if stream.tokens and stream.tokens[-1] in self.end_tokens:
            return self.detokenize(stream.tokens[:-1])
        text = self.detokenize(stream.tokens) + certain
        cut = before_stop(text, stream.task.request.stop)
        return text if cut is None and is_complete else cut


def _guessed_tips(lookahead: Lookahead, streams: list[Stream]) -> list[TrieNode]:
    """The likeliest guesses that the grammars allow, as many as ride free in this pass."""
    needed: set[TrieNode] = set()
    for stream in streams:
        lookahead.read(node := stream.tip)
        while node.parent and node.slot is None and len(needed) < lookahead.rows:
            needed.add(node)
            node = node.parent
    room, found = lookahead.rows - len(needed), []
    for stream in streams if room else ():
        guesses = list(islice(lookahead.guesses(node := stream.tip), room))
        if stream.constraint:
            del guesses[stream.constraint.matcher.validate_tokens([t for _, t in guesses]) :]
        found += [(chance, node := node.child(token)) for chance, token in guesses]
    return [node for _, node in sorted(found, key=lambda each: -each[0])[:room]]


def _guessed_rightly(tip: TrieNode) -> list[TrieNode]:
    """A guess is paid for when it is first needed, so that guessing changes no cost."""
    right = []
    while tip.parent and (tip.slot is None or tip.is_guessed):
        right += [tip] * (tip.slot is not None)
        tip.is_guessed, tip = False, tip.parent
    return right


def before_stop(text: str, stops: Sequence[str]) -> str | None:
    """The text up to its first stop string, or None if it has none."""
    found = [index for stop in stops if (index := text.find(stop)) >= 0]
    return text[: min(found)] if found else None


def log_sum_exp(logits: Floats) -> float:
    best = logits.max()
    return float(best + np.log(np.exp(logits - best).sum()))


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
    best = logits.max()
    likely = np.flatnonzero(logits >= best - NEGLIGIBLE * temperature)
    if independent or count == 1:
        points = rng.random(count)
    else:  # Systematic sampling: evenly spaced points, over the tokens in order of likelihood.
        likely = likely[np.argsort(-logits[likely], kind="stable")]
        points = (rng.permutation(count) + rng.random()) / count
    cumulative = np.exp((logits[likely] - best) / temperature, dtype=np.float64).cumsum()
    return [int(token) for token in likely[cumulative.searchsorted(points * cumulative[-1])]]
