"""Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import logging
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from fermi_mcts._errors import FermiError, InputError, ModelError
from fermi_mcts._models.engine.checkpoint import weight_files

SPARE_BYTES = 100_000_000
"""So that the disk is not left full."""

# No code and no pickles, so nothing that is downloaded can run.
_WEIGHTS = ["model*.safetensors"]
_SETTINGS = [
    *("*config.json", "model.safetensors.index.json", "chat_template.jinja"),
    *("tokenizer*", "vocab.*", "merges.txt", "special*"),
]

log = logging.getLogger("fermi_mcts")

Check = Callable[[Path], object]


def locate(name: str, check: Check = lambda folder: None) -> Path:
    """The folder of a model. Once that is complete, the network is never asked again.

    Before any weights are downloaded, `check` is shown the other files, and may refuse the model.
    """
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith(("/", ".", "~")) or "\\" in name:
            raise InputError(f"There is no model folder {name}.")
        folder = cached(name) or _download(name, check)
    if not _has_weights(folder):
        raise InputError(f"{name} has no config.json with safetensors weights; no others are read.")
    return folder


def cached(name: str) -> Path | None:
    """The hub's current snapshot if it is whole, or else the newest that is.

    It goes by the cache's documented layout, since the hub's client is slow to import.
    """
    if not re.fullmatch(r"[\w.-]{1,96}(?:/[\w.-]{1,96})?", name):
        raise InputError(f"{name!r} is neither a folder nor a Hugging Face model name.")
    home = _hub_cache() / f"models--{name.replace('/', '--')}"
    snapshots = sorted(home.glob("snapshots/*"), key=lambda folder: -folder.stat().st_mtime)
    with suppress(OSError):
        snapshots.insert(0, home / "snapshots" / (home / "refs" / "main").read_text())
    return next((each for each in snapshots if _has_tokenizer(each) and _has_weights(each)), None)


def _has_weights(folder: Path) -> bool:
    return (folder / "config.json").exists() and bool(weight_files(folder))


def _has_tokenizer(folder: Path) -> bool:
    return any((folder / file).exists() for file in ("tokenizer.json", "tokenizer.model"))


def _hub_cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _download(name: str, check: Check) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils.tqdm import tqdm

    class NoBar(tqdm):
        """Only the weights take long enough to need one."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

    fetch: Callable[..., Any] = partial(snapshot_download, name, ignore_patterns=["*/*"])
    try:
        shards = fetch(allow_patterns=_WEIGHTS, dry_run=True, tqdm_class=NoBar)
        if not shards:
            raise InputError(f"{name} has no safetensors weights; no others are read.")
        size = sum(each.file_size for each in shards if each.will_download)
        _check_disk(name, size)
        # The weights come last, so that a folder that has them is whole.
        check(Path(fetch(allow_patterns=_SETTINGS, tqdm_class=NoBar)))
        log.info("Downloading %s, once: %.2f GB.", name, size / 1e9)
        return Path(fetch(allow_patterns=_WEIGHTS))
    except FermiError:
        raise
    except Exception as error:  # The hub's HTTP client has errors of its own, and changes.
        cause = error.__cause__ or error
        refusals = (each for each in (error, cause) if isinstance(each, HfHubHTTPError))
        if any(each.response.status_code in (401, 403, 404) for each in refusals):
            raise InputError(
                f"Hugging Face has no model {name} that you may read. Check the name; "
                "a gated model needs `hf auth login`."
            ) from error
        reason = str(cause).partition("\n")[0].rstrip(".")
        raise ModelError(f"Could not download {name}: {reason}. Try again.") from error


def _check_disk(name: str, size: int) -> None:
    (cache := _hub_cache()).mkdir(parents=True, exist_ok=True)
    if size and size + SPARE_BYTES > (free := shutil.disk_usage(cache).free):
        raise ModelError(
            f"Downloading {name} needs {(size + SPARE_BYTES) / 1e9:.2f} GB in {cache}, "
            f"and {free / 1e9:.2f} GB is free. Make room, or set HF_HOME to another disk."
        )
