"""SPRING (Zhu et al., 2025): virtual tokens between the passages and the question.

They are embeddings that stand for no word, so this runs on Transformers and not on our engine.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer
from safetensors import SafetensorError

from fermi_mcts._errors import ModelError, SetupError
from fermi_mcts._models.engine.hardware import float_precision, prepare_torch
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.grammar import compiled
from fermi_mcts._models.protocol import Cost
from fermi_mcts._models.tensors import damaged, read_tensors, write_tensors

FORMAT = 1
KIND = "fermi-mcts-spring"
VIRTUAL_TOKENS = 50
LONGEST_PASSAGE = 256
"""In tokens. Five of them, the virtual tokens and a question fit a context of 2,048."""
ANSWER_LIMIT = 24


@dataclass(frozen=True)
class FrozenModel:
    """A model whose weights never change, and the layout of its input."""

    network: Any
    tokenizer: Any

    def encode(self, text: str) -> list[int]:
        return list(
            self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        )

    def embed(self, tokens: Sequence[int]) -> torch.Tensor:
        ids = torch.tensor(tokens, dtype=torch.long, device=self.network.device)
        embeddings: torch.Tensor = self.network.get_input_embeddings()(ids)
        return embeddings

    def context(self, passages: Sequence[str]) -> torch.Tensor:
        """What comes before the virtual tokens."""
        tokens = list(self.tokenizer.encode("Passages:\n"))
        for passage in passages:
            tokens += self.encode(passage)[:LONGEST_PASSAGE] + self.encode("\n")
        return self.embed(tokens)

    def query(self, virtual: torch.Tensor, question: str) -> torch.Tensor:
        """The virtual tokens and the question, up to where the answer starts."""
        asked = self.embed(self.encode(f"\nQuestion: {question}\nAnswer:"))
        return torch.cat([virtual.to(asked), asked])

    def new_cache(self) -> Any:
        return transformers.DynamicCache(config=self.network.config)

    def logits(self, rows: torch.Tensor, cache: Any, last: int = 1) -> torch.Tensor:
        """Of the `last` rows. All rows follow those in the cache, and join it."""
        # Transformers renamed this argument within version 5, and ignores one that it lacks.
        is_renamed = "cache" in inspect.signature(self.network.forward).parameters
        kept = {"cache" if is_renamed else "past_key_values": cache}
        output = self.network(inputs_embeds=rows[None], use_cache=True, logits_to_keep=last, **kept)
        logits: torch.Tensor = output.logits[0]
        return logits

    @torch.no_grad()
    def read(self, passages: Sequence[str]) -> Any:
        """A cache of the passages. They come first, so no gradient passes through them."""
        cache = self.new_cache()
        self.logits(self.context(passages), cache)
        return cache

    @torch.no_grad()
    def answer(
        self, prompt: torch.Tensor, cache: Any = None, grammar: str | None = None
    ) -> tuple[str, Cost]:
        """One greedy line. As from any model, a free line that meets the limit is empty."""
        tokens: list[int] = []
        text, written, rows = "", "", prompt
        cache = self.new_cache() if cache is None else cache
        matcher = compiled(grammar, self._vocabulary) if grammar else None
        while len(tokens) < ANSWER_LIMIT:
            logits = self.logits(rows, cache)[0]
            if not written:  # Untrained, a chat model ends its turn at once, and so scores nothing.
                logits[self.tokenizer.all_special_ids] = -torch.inf
            tokens.append(_best_allowed(logits, matcher) if matcher else int(logits.argmax()))
            written = self.tokenizer.decode(tokens, skip_special_tokens=True).lstrip()
            ended = "\n" in written or tokens[-1] == self.tokenizer.eos_token_id
            if ended or (matcher and matcher.is_accepting()):
                text = written.partition("\n")[0]
            if ended:
                break
            rows = self.embed(tokens[-1:])
        return text, Cost(len(prompt), len(tokens), len(prompt) + len(tokens) - 1)

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        return from_tokenizer(self.tokenizer, self.network.config.vocab_size)


def _best_allowed(logits: torch.Tensor, matcher: LLMatcher) -> int:
    allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
    token = int(logits.cpu().masked_fill(allowed == 0, -torch.inf).argmax())
    matcher.consume_token(token)
    return token


@lru_cache(maxsize=1)
def load_frozen(name: str, device: str) -> FrozenModel:
    prepare_torch(device)
    folder = locate(name)
    dtype = torch.bfloat16 if float_precision(device) == "bf16" else torch.float32
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        network: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype, use_safetensors=True
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise ModelError(f"Could not load {name}: {error}") from error
    return FrozenModel(network.to(device).eval().requires_grad_(False), tokenizer)


def save_tokens(path: Path, model: str, virtual: torch.Tensor) -> None:
    about = {"kind": KIND, "format": str(FORMAT), "model": _identity(model)}
    write_tensors(path, {"tokens": virtual.float()}, about)


def load_tokens(path: Path, model: str) -> torch.Tensor:
    """The `[50, hidden]` tensor of a checkpoint that was trained for `model`."""
    its_model, tokens = read_checkpoint(path)
    if its_model != _identity(model):
        raise SetupError(f"{path} was trained for {its_model}, not for {model}.")
    return tokens


def read_checkpoint(path: Path) -> tuple[str, torch.Tensor]:
    """Its model's name, and its tokens."""
    remedy = "Train one with `fermi train-spring`."
    tensors, about = read_tensors(path, KIND, FORMAT, remedy)
    if "model" not in about or "tokens" not in tensors or tensors["tokens"].ndim != 2:
        raise damaged(path, remedy)
    return about["model"], tensors["tokens"]


def _identity(model: str) -> str:
    """A folder is the same model however its path is written."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model
