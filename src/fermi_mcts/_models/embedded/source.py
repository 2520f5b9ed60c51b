"""Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import hashlib
import json
import logging
from fnmatch import fnmatch
from pathlib import Path

from fermi_mcts._errors import InputError, ModelError

# No code and no pickles, so nothing that is downloaded can run.
_WANTED = ["*config.json", "model*.safetensors*", "tokenizer*", "vocab.*", "merges.txt", "special*"]

log = logging.getLogger("fermi_mcts")


def locate(name: str) -> Path:
    """The folder of a model. Once that is complete, the network is never asked again."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith(("/", ".", "~")) or "\\" in name:
            raise InputError(f"There is no model folder {name}.")
        folder = _cached(name) or _download(name)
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


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError as error:
        raise InputError(f"{name!r} is neither a folder nor a Hugging Face model name.") from error
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_tokenizer = any((folder / file).exists() for file in ("tokenizer.json", "tokenizer.model"))
    return folder if has_tokenizer and weight_files(folder) else None


def _download(name: str) -> Path:
    from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_url, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    try:
        listed = [each.rfilename for each in HfApi().model_info(name, timeout=20).siblings or []]
        files = [f for f in listed if "/" not in f and any(fnmatch(f, kind) for kind in _WANTED)]
        shards = [hf_hub_url(name, file) for file in files if file.endswith(".safetensors")]
        if not shards:
            raise InputError(f"{name} has no safetensors weights; no others are read.")
        size = sum(get_hf_file_metadata(url).size or 0 for url in shards)
        log.info("Downloading %s, once: %.2f GB.", name, size / 1e9)
        return Path(snapshot_download(name, allow_patterns=files))
    except InputError:
        raise
    except Exception as error:  # The hub's HTTP client has errors of its own, and changes.
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise InputError(
                f"Hugging Face has no model {name} that you may read. Check the name; "
                "a gated model needs `hf auth login`."
            ) from error
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ModelError(f"Could not download {name}: {cause}. Try again to resume.") from error
