"""A model's safetensors, read a few rows at a time and fused as the networks run them."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from fermi_mcts._errors import FermiError, ModelError
from fermi_mcts._files import cache_folder, write_text
from fermi_mcts._models.engine.architecture import Shape
from fermi_mcts._models.engine.core.bindings import Floats
from fermi_mcts._models.engine.hardware import thread_count

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"}


class Checkpoint:
    """The files are mapped, and not read by their library, since NumPy has no bfloat16."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tensors: dict[str, tuple[Path, int, str]] = {}
        self._lengths: dict[str, int] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        for path in weight_files(folder):
            try:
                with safe_open(path, "np"), path.open("rb") as file:  # The first checks the header.
                    length = int.from_bytes(file.read(8), "little")
                    header = json.loads(file.read(length))
            except SafetensorError as error:
                raise ModelError(f"{path} is damaged. Delete it, and fetch it again.") from error
            header.pop("__metadata__", None)
            for name, each in header.items():
                start, end = each["data_offsets"]
                self._tensors[name] = (path, 8 + length + start, each["dtype"])
                self._lengths[name] = end - start
                self.shapes[name] = tuple(each["shape"])

    @property
    def size(self) -> int:
        """The number of weights."""
        return sum(map(math.prod, self.shapes.values()))

    @cached_property
    def digest(self) -> str:
        """Of every weight, however the files are named, split or dated.

        That takes seconds, so the cache folder remembers it until a file is written or replaced.
        """
        files = {path.resolve(): path.stat() for path in weight_files(self.folder)}
        states = [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in files.items()]
        memo = cache_folder() / "digests" / hashlib.sha256(repr(states).encode()).hexdigest()
        with suppress(OSError, ValueError):
            if re.fullmatch("[0-9a-f]{16}", remembered := memo.read_text()):
                return remembered
        with ThreadPoolExecutor(thread_count()) as threads:
            parts = threads.map(self._digest_of, sorted(self._tensors))
            digest = hashlib.sha256(b"".join(parts)).hexdigest()[:16]
        with suppress(FermiError):  # A cache that cannot be written costs only time.
            write_text(memo, digest)
        return digest

    def require(self, name: str, *shape: int) -> None:
        if name not in self.shapes:
            raise ModelError(f"The model's weights lack {name}.")
        if self.shapes[name] != shape or self._tensors[name][2] not in _STORED_AS:
            raise ModelError(f"The model's {name} is not what its config.json describes.")

    def read(self, name: str, rows: Any = slice(None)) -> Floats:
        """A copy. The file is unmapped again, so that memory stays low."""
        chosen = self._mapped(name)[rows]
        return _widen(chosen, np.empty(chosen.shape, np.float32))

    def read_into(self, out: Floats, name: str, rows: NDArray[np.intp]) -> None:
        """Each row of `out` gets the one that `rows` names, if the tensor has that row."""
        stored = self._mapped(name)
        places = np.flatnonzero((rows >= 0) & (rows < len(stored)))
        # Neighbours are widened together, straight from the file.
        breaks = (np.diff(places) != 1) | (np.diff(rows[places]) != 1)
        for run in filter(len, np.split(places, np.flatnonzero(breaks) + 1)):
            _widen(stored[rows[run[0]] :][: len(run)], out[run[0] :][: len(run)])

    def _mapped(self, name: str) -> NDArray[Any]:
        path, offset, kind = self._tensors[name]
        return np.asarray(np.memmap(str(path), _STORED_AS[kind], "r", offset, self.shapes[name]))

    def _digest_of(self, name: str) -> bytes:
        path, offset, kind = self._tensors[name]
        digest = hashlib.sha256(f"{name} {kind} {list(self.shapes[name])}".encode())
        digest.update(np.memmap(path, np.uint8, "r", offset, self._lengths[name]).data)
        return digest.digest()


def _widen(stored: NDArray[Any], out: Floats) -> Floats:
    if stored.dtype == _STORED_AS["BF16"]:
        np.left_shift(stored, 16, out=out.view(np.uint32), dtype=np.uint32)
    else:
        out[...] = stored
    return out


def weight_files(folder: Path) -> list[Path]:
    """All of the model's shards, or none if any is missing."""
    index = folder / "model.safetensors.index.json"
    names = {"model.safetensors"}
    if index.exists():
        try:
            names = set(json.loads(index.read_bytes())["weight_map"].values())
        except (ValueError, KeyError) as error:
            raise ModelError(f"{index} is damaged: {error}.") from error
    files = sorted(folder / name for name in names)
    return files if all(file.exists() for file in files) else []


def weights_fingerprint(folder: Path) -> str:
    """The model's name in stored runs and outputs: its config, and a sample of every file."""
    digest = hashlib.sha256((folder / "config.json").read_bytes())
    for path in weight_files(folder):
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb") as file:
            for offset in range(0, size, size // 512 + 1):
                file.seek(offset)
                digest.update(file.read(256))
    return digest.hexdigest()[:16]


EMBEDDINGS = "model.embed_tokens"


@dataclass(frozen=True)
class FusedMatrix:
    """Modules that take the same input, stacked as one matrix of [output][input]."""

    checkpoint: Checkpoint
    modules: dict[str, int]
    """Each with its number of outputs."""
    inputs: int
    norm: str | None = None
    scale: float = 1

    def __post_init__(self) -> None:
        for module, outputs in self.modules.items():
            self.checkpoint.require(f"{module}.weight", outputs, self.inputs)
            if f"{module}.bias" in self.checkpoint.shapes:
                self.checkpoint.require(f"{module}.bias", outputs)
        if self.norm:
            self.checkpoint.require(f"{self.norm}.weight", self.inputs)

    @property
    def outputs(self) -> int:
        return sum(self.modules.values())

    def gains(self) -> Floats:
        """What each input's weights are multiplied by."""
        if self.norm:
            return self.checkpoint.read(f"{self.norm}.weight") * np.float32(self.scale)
        return np.full(self.inputs, self.scale, np.float32)

    def rows(self, chosen: NDArray[np.intp]) -> Floats:
        """Without their gains. A row past the last is zeros."""
        matrix = np.empty((len(chosen), self.inputs), np.float32)
        matrix[chosen >= self.outputs] = 0
        for module, start, _ in self._spans():
            self.checkpoint.read_into(matrix, f"{module}.weight", chosen - start)
        return matrix

    def bias(self) -> Floats:
        bias = np.zeros(self.outputs, np.float32)
        for module, start, end in self._spans():
            if f"{module}.bias" in self.checkpoint.shapes:
                bias[start:end] = self.checkpoint.read(f"{module}.bias") * self.scale
        return bias

    def update(self, adapter: Mapping[str, LowRank]) -> LowRank | None:
        """The adapter's changes to all of the modules, as one."""
        downs, ups = [], []
        for module, start, end in self._spans():
            if each := adapter.get(module):
                downs.append(each.down * self.gains()[:, None])
                ups.append(np.pad(each.up, ((0, 0), (start, self.outputs - end))))
        return LowRank(np.hstack(downs), np.vstack(ups)) if downs else None

    def _spans(self) -> list[tuple[str, int, int]]:
        ends = np.cumsum(list(self.modules.values())).tolist()
        return list(zip(self.modules, [0, *ends], ends, strict=False))


class FusedModel:
    """Four multiplies a layer, and one for the logits.

    Each norm's gains are folded into the matrix after it, and each multiplier into the one before.
    """

    def __init__(self, checkpoint: Checkpoint, shape: Shape) -> None:
        self.checkpoint, self.shape = checkpoint, shape
        checkpoint.require(f"{EMBEDDINGS}.weight", shape.vocabulary, shape.width)
        head = {
            "lm_head" if "lm_head.weight" in checkpoint.shapes else EMBEDDINGS: shape.vocabulary
        }
        self.head = FusedMatrix(
            checkpoint, head, shape.width, "model.norm", 1 / shape.logit_divisor
        )
        self.layers = [self._layer(f"model.layers.{index}") for index in range(shape.layers)]

    def embed(self, tokens: list[int]) -> Floats:
        embeddings = self.checkpoint.read(f"{EMBEDDINGS}.weight", tokens)
        return embeddings * np.float32(self.shape.embedding_scale)

    def head_gains(self, layer: int) -> Floats | None:
        """For the queries and for the keys, in a model that normalises each head."""
        names = [f"model.layers.{layer}.self_attn.{kind}_norm.weight" for kind in "qk"]
        if names[0] not in self.checkpoint.shapes:
            return None
        for name in names:
            self.checkpoint.require(name, self.shape.head_width)
        return np.stack([self.checkpoint.read(name) for name in names])

    def _layer(self, layer: str) -> dict[str, FusedMatrix]:
        shape, checkpoint = self.shape, self.checkpoint
        width, inner, residual = shape.width, shape.inner_width, shape.residual_scale
        queries, keys = shape.heads * shape.head_width, shape.key_heads * shape.head_width
        attention, mlp = f"{layer}.self_attn", f"{layer}.mlp"
        qkv = {
            f"{attention}.{k}_proj": n for k, n in zip("qkv", (queries, keys, keys), strict=True)
        }
        gate_up = {f"{mlp}.gate_proj": inner, f"{mlp}.up_proj": inner}
        return {
            "qkv": FusedMatrix(checkpoint, qkv, width, f"{layer}.input_layernorm"),
            "o": FusedMatrix(checkpoint, {f"{attention}.o_proj": width}, queries, scale=residual),
            "gate_up": FusedMatrix(checkpoint, gate_up, width, f"{layer}.post_attention_layernorm"),
            "down": FusedMatrix(checkpoint, {f"{mlp}.down_proj": width}, inner, scale=residual),
        }


@dataclass(frozen=True)
class LowRank:
    """Adds `x @ down @ up` to a projection's output."""

    down: Floats
    up: Floats
