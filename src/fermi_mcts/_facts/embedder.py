"""A sentence embedder in NumPy: all-MiniLM-L6-v2, a BERT of six layers, over mapped weights."""

import json
import logging
import mmap
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._errors import FermiError, SetupError

Vectors = NDArray[np.float32]

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
"""The almanac's vectors come from these weights."""
FILES = ("tokenizer.json", "model.safetensors")
VARIABLE = "FERMI_EMBEDDER"
"""A folder that holds `FILES`, or "none" to do without."""

LAYERS, HEADS, WIDTH = 6, 12, 384
MOST_TOKENS = 64
BATCH = 32

log = logging.getLogger("fermi_mcts")


class Embedder:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self.folder = folder
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / FILES[0]))
            self._weights = _mapped(folder / FILES[1])
        except Exception as error:  # The tokenizer raises nothing narrower.
            raise self.damaged() from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def damaged(self) -> FermiError:
        return SetupError(
            f"The embedder in {self.folder} is missing, damaged, or not {MODEL}. To download it "
            f"again, delete that folder and unset {VARIABLE}. To do without, set {VARIABLE}=none."
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of unit length for each text. Texts of one length go together, with no padding."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        by_length = defaultdict(list)
        for row, each in enumerate(tokens):
            by_length[len(each)].append(row)
        vectors = np.empty((len(texts), WIDTH), np.float32)
        try:
            for rows in by_length.values():
                for start in range(0, len(rows), BATCH):
                    batch = rows[start : start + BATCH]
                    with np.errstate(all="ignore"):
                        ids = np.array([tokens[row] for row in batch])
                        vectors[batch] = normalised(self._forward(ids))
        except (KeyError, IndexError, ValueError, OSError) as error:
            raise self.damaged() from error
        return vectors

    def _forward(self, ids: NDArray[np.int_]) -> Vectors:
        texts, length = ids.shape
        # Half of the file is words. Their pages leave memory with a mapping of their own.
        x = (
            _mapped(self.folder / FILES[1])["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][:length]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        x = self._norm(x.reshape(-1, WIDTH), "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            query, key, value = (
                self._linear(x, f"{layer}.attention.self.{part}")
                .reshape(texts, length, HEADS, -1)
                .swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) * (WIDTH // HEADS) ** -0.5
            attention = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = attention / attention.sum(-1, keepdims=True) @ value
            x = self._added(x, mixed.swapaxes(1, 2).reshape(-1, WIDTH), f"{layer}.attention.output")
            x = self._added(
                x, _gelu(self._linear(x, f"{layer}.intermediate.dense")), f"{layer}.output"
            )
        return np.asarray(x.reshape(texts, length, WIDTH).mean(1))

    def _added(self, x: Vectors, update: Vectors, name: str) -> Vectors:
        return self._norm(x + self._linear(update, f"{name}.dense"), name)

    def _linear(self, x: Vectors, name: str) -> Vectors:
        return (self._weights[f"{name}.weight"] @ x.T).T + self._weights[f"{name}.bias"]

    def _norm(self, x: Vectors, name: str) -> Vectors:
        scaled: Vectors = normalised(x - x.mean(-1, keepdims=True)) * np.float32(WIDTH**0.5)
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return scaled * gain + bias


def normalised(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None])


def _gelu(x: Vectors) -> Vectors:
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978846 * x * (1 + 0.044715 * x * x))))


def _mapped(file: Path) -> dict[str, Vectors]:
    with file.open("rb") as opened:
        content = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(content[:8], "little")
    weights = {}
    for name, tensor in json.loads(content[8:start]).items():
        if tensor.get("dtype") == "F32":
            begin, end = tensor["data_offsets"]
            numbers = np.frombuffer(content, "<f4", (end - begin) // 4, start + begin)
            weights[name] = numbers.reshape(tensor["shape"])
    return weights


def embedder_folder() -> Path | None:
    """The user's folder, or the one in Hugging Face's cache. None if the user wants none."""
    if chosen := os.environ.get(VARIABLE):
        return None if chosen == "none" else Path(chosen).expanduser()
    from huggingface_hub import constants  # Its client is slow to import, and seldom needed.

    home = Path(constants.HF_HUB_CACHE, f"models--{MODEL.replace('/', '--')}")
    folder = home / "snapshots" / REVISION
    if not all((folder / file).exists() for file in FILES):
        _download()
    return folder


def _download() -> None:
    from huggingface_hub import constants, hf_hub_download

    log.info("Downloading %s, once: 0.09 GB.", MODEL)
    afresh = not constants.HF_HUB_OFFLINE  # A damaged file outlives the folder that linked to it.
    try:
        for file in FILES:
            hf_hub_download(MODEL, file, revision=REVISION, force_download=afresh)
    except Exception as error:  # The hub's HTTP client has errors of its own, and changes.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise SetupError(
            f"Could not download the embedder {MODEL}: {cause}. Try again, or set {VARIABLE} to a "
            "folder that holds it, or to none."
        ) from error
