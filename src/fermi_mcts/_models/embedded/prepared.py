"""Int8 weights, prepared once and kept in the cache folder, already in oneDNN's layout."""

import json
import logging
import os
import zlib
from pathlib import Path
from typing import BinaryIO

import torch
from filelock import FileLock

from fermi_mcts._errors import FermiError
from fermi_mcts._files import replacing
from fermi_mcts._models.embedded.folding import Folding
from fermi_mcts._models.embedded.projections import Int8Projection, blank_packed, packed_memory

FORMAT = 1

log = logging.getLogger("fermi_mcts")

Projections = dict[str, Int8Projection]


def prepared_projections(folding: Folding, plan: dict[str, list[str]], folder: Path) -> Projections:
    """A projection for each name in `plan`, from the modules listed there."""
    path = folder / "weights.int8"
    if stored := _read(path, plan):
        return stored
    projections: Projections = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if stored := _read(path, plan):  # Another process was quicker.
                return stored
            for leftover in folder.glob(".weights.*"):
                leftover.unlink()
            projections = _prepare(folding, plan)
            _write(path, projections)
    except (OSError, FermiError) as error:
        log.warning("The prepared weights cannot be kept, so the next start is slow too. %s", error)
    return projections or _prepare(folding, plan)


def _prepare(folding: Folding, plan: dict[str, list[str]]) -> Projections:
    log.info("Preparing the weights for this CPU, once.")
    return {name: Int8Projection.quantizing(folding.matrix(plan[name])) for name in plan}


def _stamp() -> str:
    """What the packed layout depends on."""
    return f"{FORMAT} {torch.__version__} {os.environ.get('ONEDNN_MAX_CPU_ISA')}"


def _buffers(projection: Int8Projection) -> list[memoryview]:
    floats = [projection.scales, projection.offsets]
    return [packed_memory(projection.packed), *(each.numpy().data.cast("B") for each in floats)]


def _probe(projection: Int8Projection) -> int:
    """A checksum of one product. It catches damage and another CPU's layout alike."""
    levels = torch.arange(projection.packed.shape[0]) * 37 % 251 + 1
    return zlib.crc32(projection.multiply(levels.to(torch.uint8)[None]).numpy().data)


def _write(path: Path, projections: Projections) -> None:
    contents = {name: [*each.packed.shape, _probe(each)] for name, each in projections.items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(json.dumps({"stamp": _stamp(), "contents": contents}).encode() + b"\n")
        for projection in projections.values():
            file.writelines(_buffers(projection))


def _read(path: Path, plan: dict[str, list[str]]) -> Projections | None:
    """None if the file is missing, stale or damaged."""
    try:
        with path.open("rb") as file:
            header = json.loads(file.readline(1_000_000))
            if header["stamp"] != _stamp() or list(header["contents"]) != list(plan):
                return None
            return _read_projections(file, header["contents"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _read_projections(file: BinaryIO, contents: dict[str, list[int]]) -> Projections | None:
    projections = {}
    alike: dict[tuple[int, int], torch.Tensor] = {}
    for name, (inputs, outputs, probe) in contents.items():
        # Packing is slow, so each shape is packed once, then cloned and overwritten.
        twin = alike.get((inputs, outputs))
        packed = blank_packed(outputs, inputs) if twin is None else twin.clone()
        alike[inputs, outputs] = packed
        projections[name] = Int8Projection(packed, torch.empty(outputs), torch.empty(outputs))
        for buffer in _buffers(projections[name]):
            if file.readinto(buffer) != len(buffer):  # type: ignore[attr-defined]
                return None
        if _probe(projections[name]) != probe:
            return None
    return projections
