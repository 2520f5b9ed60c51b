"""A model's `tokenizer.json`: text to tokens and back, and the vocabulary that grammars follow."""

from __future__ import annotations

import codecs
import json
import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from llguidance import LLTokenizer

from fermi_mcts._errors import ModelError

if TYPE_CHECKING:
    import tokenizers

RANKED = (0x67002223, 128_256)
"""The CRC-32 of the default model's file and its tokens' count: what `RankedTokenizer` is for."""

_UNPRINTABLE = (*range(0x21), *range(0x7F, 0xA1), 0xAD)
_LETTERS = "".join(
    chr(0x100 + _UNPRINTABLE.index(byte) if byte in _UNPRINTABLE else byte) for byte in range(256)
)
"""A byte-level vocabulary's letter for each byte: Latin-1's, or one of those that follow it."""


def open_tokenizer(folder: Path, vocabulary: int, ends: Sequence[int] = ()) -> Tokenizer:
    """For a model with so many tokens, of which `ends` end a sample."""
    file = folder / "tokenizer.json"
    if ends and (zlib.crc32(content := file.read_bytes()), vocabulary) == RANKED:
        return RankedTokenizer(file, vocabulary, ends, content)
    return Tokenizer(file, vocabulary, ends)


class Tokenizer:
    """Hugging Face's. A special token's spelling is only text to it."""

    def __init__(self, file: Path, vocabulary: int, ends: Sequence[int]) -> None:
        self.file, self.vocabulary, self.ends = file, vocabulary, list(ends)

    @cached_property
    def library(self) -> tokenizers.Tokenizer:
        import tokenizers

        try:
            loaded = tokenizers.Tokenizer.from_file(str(self.file))
        except Exception as error:  # The library raises nothing narrower.
            raise ModelError(f"{self.file} is damaged: {error}.") from error
        added = loaded.get_added_tokens_decoder()
        if max(loaded.get_vocab_size(False) - 1, *added, 0) >= self.vocabulary:
            raise ModelError(f"The tokenizer in {self.file.parent} has more tokens than its model.")
        loaded.no_truncation()
        loaded.no_padding()
        loaded.encode_special_tokens = True
        return loaded

    @cached_property
    def special(self) -> dict[str, int]:
        added = self.library.get_added_tokens_decoder()
        return {each.content: token for token, each in added.items() if each.special}

    @cached_property
    def for_grammars(self) -> LLTokenizer:
        try:
            return LLTokenizer(self.library.to_str(), self.vocabulary, self.ends or None, slices=[])
        except ValueError as error:
            raise ModelError(f"This model's tokenizer cannot follow a grammar: {error}") from error

    def encode(self, text: str, *, is_whole: bool = True) -> list[int]:
        """A whole text gets any token that the model wants before one."""
        return list(self.library.encode(text, add_special_tokens=is_whole).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        """Without the special tokens."""
        return str(self.library.decode(tokens))


class RankedTokenizer(Tokenizer):
    """For a vocabulary from tiktoken, in which a token's number is the rank of its merge.

    llguidance can tokenize by those ranks itself. Reading the list of merges, which is most of the
    file, and building a second tokenizer would be half of a start.
    """

    def __init__(self, file: Path, vocabulary: int, ends: Sequence[int], content: bytes) -> None:
        super().__init__(file, vocabulary, ends)
        about: Any = json.loads(content[: content.index(b'"merges": [')] + b'"merges": []}}')
        to_bytes, added = codecs.charmap_build(_LETTERS), about["added_tokens"]
        ranks = {
            codecs.charmap_encode(spelling, "strict", to_bytes)[0]: token
            for spelling, token in about["model"]["vocab"].items()
        }
        self.special = {each["content"]: each["id"] for each in added if each["special"]}
        self._tags = {each["content"]: each["id"] for each in added if not each["special"]}
        self._any_tag = re.compile(f"({'|'.join(map(re.escape, self._tags))})")
        self._bytes = [*ranks, *(b"" if e["special"] else e["content"].encode() for e in added)]
        self.for_grammars = LLTokenizer.from_tiktoken(  # type: ignore[attr-defined]
            encoder=ranks,
            special_tokens=self.special | self._tags,
            pattern=about["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"],
            eos_token=self.ends,
            n_vocab=vocabulary,
            slices=[],
        )

    def encode(self, text: str, *, is_whole: bool = True) -> list[int]:
        tokens: list[int] = []
        for piece in self._any_tag.split(text):
            tag = self._tags.get(piece)
            tokens += [tag] if tag else self.for_grammars.tokenize_str(piece)
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        return b"".join(self._bytes[token] for token in tokens).decode(errors="replace")
