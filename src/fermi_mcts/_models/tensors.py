"""Safetensors files that state their kind and format, and show any damage."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from fermi_mcts._errors import FermiError, SetupError
from fermi_mcts._files import check_format, replacing

if TYPE_CHECKING:
    import torch

About = dict[str, str]


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], about: About) -> None:
    from safetensors.torch import save

    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as scratch:
        scratch.write_bytes(save(plain, about | {"checksum": _checksum(plain, about)}))


def read_tensors(
    path: Path, kind: str, known: int, remedy: str
) -> tuple[dict[str, torch.Tensor], About]:
    import torch

    arrays, about = read_arrays(path, kind, known, remedy)
    return {name: torch.tensor(array) for name, array in arrays.items()}, about


def read_arrays(
    path: Path, kind: str, known: int, remedy: str
) -> tuple[dict[str, NDArray[Any]], About]:
    """The tensors and the metadata, whose `format` is "KIND/1", or "1" beside a `kind`."""
    if not path.is_file():
        raise SetupError(f"Could not read {path}: it is missing, or not an ordinary file.")
    try:
        with safe_open(path, "np") as file:
            about = file.metadata() or {}
            stated_kind, _, version = about.get("format", "").rpartition("/")
            if about.get("kind", stated_kind) != kind:
                raise SetupError(f"{path} is not a {kind} file. {remedy}")
            check_format(version, known, str(path))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise SetupError(f"Could not read {path}: {error}.") from error
    except (SafetensorError, TypeError) as error:
        raise damaged(path, remedy) from error
    # The shipped adapter has no checksum.
    if (checksum := about.pop("checksum", None)) and checksum != _checksum(tensors, about):
        raise damaged(path, remedy)
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise damaged(path, remedy)
    return tensors, about


def damaged(path: Path, remedy: str) -> FermiError:
    return FermiError(f"{path} is damaged. {remedy}")


def _checksum(tensors: Mapping[str, Any], about: About) -> str:
    """Of what the file means, since safetensors has no check of its own."""
    sums = {
        name: [*tensor.shape, zlib.crc32(np.asarray(tensor).tobytes())]
        for name, tensor in tensors.items()
    }
    return f"{zlib.crc32(json.dumps([about, sums], sort_keys=True).encode()):08x}"
