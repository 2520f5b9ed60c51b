"""What every model is: a batch of requests in, texts and their cost out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from fermi_mcts._errors import ModelError
from fermi_mcts._record import Usage

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

THINKS = "The model's thinking could not be turned off, and costs tokens."
"""A note on each reply of such a model, so that a replay from the cache knows of it too."""
SHORT = "The server returned fewer samples than it was asked for."
UNFINISHED = "The model ran out of tokens before it had finished a reply, which was not used."


AdapterKind = Literal["formulas", "sheets", "reasons"]
"""What an adapter was trained to write: one-line formulas, bare sheets, or sheets with a plan.

The last kind also writes follow-ups and queries.
"""


@dataclass(frozen=True)
class Prompt:
    """A few-shot prompt, kept in parts so that it can be laid out as plain text or as a chat."""

    instruction: str = ""
    examples: tuple[tuple[str, str], ...] = ()
    """Pairs of a query and its reply."""
    query: str = ""
    lead: str = ""
    """The start of the reply, already written. A sample is what follows it."""

    def asking(self, query: str, lead: str = "") -> Prompt:
        return Prompt(self.instruction, self.examples, query, lead)

    @property
    def prefix(self) -> str:
        """The part of the text that is the same for every question."""
        gap = "\n\n" if any("\n" in query + reply for query, reply in self.examples) else "\n"
        heading = f"{self.instruction}\n\n" if self.instruction else ""
        return heading + "".join(_join(query, reply) + gap for query, reply in self.examples)

    @property
    def text(self) -> str:
        return self.prefix + _join(self.query, self.lead)


def _join(query: str, reply: str) -> str:
    return f"{query} {reply}" if reply and not query.endswith("\n") else query + reply


@dataclass(frozen=True, eq=False)
class Probe:
    """A logistic classifier on the hidden states with which the model reads a prompt's lead."""

    fingerprint: str
    layers: tuple[int, ...]
    """Whose attention values it sees: their mean over the lead, then those of its last token."""
    weights: NDArray[np.float32]
    bias: float

    def chance(self, states: NDArray[np.float32]) -> float:
        logit = float((states * self.weights).sum(dtype=float)) + self.bias
        return (1 + math.tanh(logit / 2)) / 2


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    samples: int = 1
    stop: tuple[str, ...] = ("\n",)
    limit: int = 32
    """The most tokens in one sample."""
    temperature: float = 0.6
    seed: int = 0
    adapted: bool = False
    """Whether to apply the model's adapter."""
    grammar: str | None = None
    """What a sample must be, without its stop string, in llguidance's dialect of Lark.

    A sample ends once the grammar is complete, or at a stop string where it may end.
    """
    chat: bool = False
    """Whether to lay the prompt out with the model's chat template, rather than as plain text."""
    independent: bool = False
    """Whether samples must be independent. Otherwise they may be spread to vary less as a set."""
    structured: bool = False
    """Whether a server that can should be held to a list of lines, with no talk around them.

    It is for requests with no stop and no lead. The samples are plain lines either way.
    """
    capped: bool = False
    """Whether a budget rests on `most_tokens`, so that a cut-off sample is not asked for again."""
    probe: Probe | None = None
    """In place of samples, it asks for this probe's verdict. Only the embedded engine gives one."""


@dataclass(frozen=True)
class Cost:
    prompt_tokens: int = 0
    """Prompt text that had to be computed."""
    generated_tokens: int = 0
    """The length of all samples."""
    computed_tokens: int = 0
    """Rows that went through the model. Only the embedded engine knows."""

    @property
    def usage(self) -> Usage:
        """As one request's entry in a question's account."""
        return Usage(**vars(self), requests=1)

    @property
    def tokens(self) -> int:
        return self.usage.tokens

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            self.prompt_tokens + other.prompt_tokens,
            self.generated_tokens + other.generated_tokens,
            self.computed_tokens + other.computed_tokens,
        )


@dataclass(frozen=True)
class Reply:
    texts: tuple[str, ...]
    """One per sample, without its stop string. One that failed or met the limit is empty."""
    cost: Cost = Cost()
    notes: tuple[str, ...] = ()
    """What the user should know, such as a parameter that a server refused."""
    verdict: float | None = None
    """The chance that the request's probe gives."""

    @property
    def failed(self) -> bool:
        """Whether a server spoilt a sample, which with more room it might not."""
        return any(note in (SHORT, UNFINISHED) for note in self.notes)


@dataclass(frozen=True)
class Traits:
    """How a model is best used. It may state them as its attribute `traits`."""

    remote: bool = False
    """A chat model behind a server, which suits a few large requests and takes no grammar."""
    host: str | None = None
    """That server's name and port."""
    at_once: int = 1
    """How many questions it can answer side by side, each in a thread of its own."""
    adapter_writes: AdapterKind = "sheets"
    """What its adapter writes, if it has one."""
    device: str = "cpu"
    """Where it runs, if in this process."""


def traits_of(model: Model) -> Traits:
    return getattr(model, "traits", Traits())


def foresee(model: Model, requests: Sequence[Request]) -> None:
    """Tell a model that has a method `foresee` what it will probably be asked, to start early.

    A request for no samples tells only of its prompt.
    """
    if hasattr(model, "foresee"):
        model.foresee(requests)


class Model(Protocol):
    @property
    def name(self) -> str:
        """As the user would write it."""

    @property
    def fingerprint(self) -> str:
        """Differs whenever the replies could: other weights, precision or server."""

    @property
    def adapter(self) -> str | None:
        """The fingerprint of the adapter, if the model has one."""

    def generate(self, requests: Sequence[Request]) -> list[Reply]: ...

    def most_tokens(self, request: Request) -> int:
        """An upper bound on `cost.tokens` of the reply."""

    def reset(self) -> None:
        """Forget the last question, so that no answer depends on what was asked before it."""


@dataclass(frozen=True)
class Absent:
    name: str = "none"
    """Of the model that was named, so that a control stands beside that model's runs."""
    fingerprint: str = "none"
    adapter: str | None = None

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        raise ModelError("No model is loaded.")

    def most_tokens(self, request: Request) -> int:
        return 0

    def reset(self) -> None:
        pass
