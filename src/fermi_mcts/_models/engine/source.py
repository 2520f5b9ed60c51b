"""Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import hashlib
import json
import re
from pathlib import Path

from fermi_mcts._errors import InputError, ModelError


def locate(name: str) -> Path:
    """The folder of a model. Once that is complete, the network is never asked again."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith(("/", ".", "~")) or "\\" in name:
            raise InputError(f"There is no model folder {name}.")
        folder = cached(name) or _download(name)
    if not (folder / "config.json").exists() or not weight_files(folder):
        raise InputError(f"{name} has no config.json with safetensors weights; no others are read.")
    return folder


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
    """Changes with the weights, without reading them all: sizes, and a sample of every file."""
    digest = hashlib.sha256((folder / "config.json").read_bytes())
    for path in weight_files(folder):
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb") as file:
            for offset in range(0, size, size // 512 + 1):
                file.seek(offset)
                digest.update(file.read(256))
    return digest.hexdigest()[:16]


def cached(name: str) -> Path | None:
    """By the cache's documented layout, since the hub's client is slow to import."""
    from huggingface_hub import constants

    if not re.fullmatch(r"[\w.-]{1,96}(?:/[\w.-]{1,96})?", name):
        raise InputError(f"{name!r} is neither a folder nor a Hugging Face model name.")
    home = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    try:
        folder = home / "snapshots" / (home / "refs" / "main").read_text()
    except OSError:
        return None
    has_tokenizer = any((folder / file).exists() for file in ("tokenizer.json", "tokenizer.model"))
    is_whole = has_tokenizer and (folder / "config.json").exists() and weight_files(folder)
    return folder if is_whole else None


def _download(name: str) -> Path:
    from fermi_mcts._models.engine.download import download

    return download(name)
