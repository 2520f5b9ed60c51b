"""Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import re
from pathlib import Path

from fermi_mcts._errors import InputError
from fermi_mcts._models.engine.checkpoint import weight_files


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
