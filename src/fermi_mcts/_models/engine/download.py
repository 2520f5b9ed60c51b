"""Downloading a model into the Hugging Face cache, so that an interrupted download resumes."""

import hashlib
import logging
import shutil
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock
from huggingface_hub import HfApi, constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get, repo_folder_name
from huggingface_hub.utils._headers import build_hf_headers

from fermi_mcts._errors import FermiError, InputError, ModelError

SPARE_BYTES = 100_000_000
"""For the tokenizer, and so that the disk is not left full."""

# No code and no pickles, so nothing that is downloaded can run.
_WANTED = [
    *("*config.json", "model*.safetensors*", "chat_template.jinja"),
    *("tokenizer*", "vocab.*", "merges.txt", "special*"),
]

log = logging.getLogger("fermi_mcts")


@dataclass(frozen=True)
class _Shard:
    """A file of weights. The hub's client would delete the part of it that had come."""

    url: str
    size: int
    etag: str
    """The file's SHA-256, where it is stored as a large file."""
    path: Path
    blob: Path
    """Where the hub's client keeps it, if another program has downloaded it."""

    @property
    def part(self) -> Path:
        return self.blob.with_name(f"{self.etag}.part")

    @property
    def missing(self) -> int:
        if self.path.exists() or self.blob.exists():
            return 0
        return self.size - (self.part.stat().st_size if self.part.exists() else 0)

    def fetch(self) -> None:
        if self.path.exists() or self.blob.exists():
            return
        with self.part.open("ab") as file:
            http_get(
                self.url,
                file,
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=self.size,
                displayed_filename=self.path.name,
            )
        with self.part.open("rb") as whole:
            digest = hashlib.file_digest(whole, "sha256").hexdigest()
        if len(self.etag) == len(digest) and self.etag != digest:
            self.part.unlink()
            raise ModelError(f"{self.path.name} arrived damaged, and was deleted. Try again.")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.part.replace(self.path)


def download(name: str) -> Path:
    """The model's folder. Its size is told, and the disk checked, before anything is fetched."""
    try:
        listed = [each.rfilename for each in HfApi().model_info(name, timeout=20).siblings or []]
        files = [f for f in listed if "/" not in f and any(fnmatch(f, kind) for kind in _WANTED)]
        home = Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=name, repo_type="model")
        shards = [_shard(name, file, home) for file in files if file.endswith(".safetensors")]
        if not shards:
            raise InputError(f"{name} has no safetensors weights; no others are read.")
        (home / "blobs").mkdir(parents=True, exist_ok=True)
        with FileLock(home / "blobs" / ".download.lock"):
            _announce(name, shards, home)
            for shard in shards:
                shard.fetch()
        # File by file, since some mirrors lack the listing that `snapshot_download` asks for.
        # The configuration comes last: a folder that has it counts as whole.
        files.sort(key=lambda file: file == "config.json")
        fetched = [hf_hub_download(name, file) for file in files]
        return Path(fetched[-1]).parent
    except FermiError:
        raise
    except Exception as error:  # The hub's HTTP client has errors of its own, and changes.
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise InputError(
                f"Hugging Face has no model {name} that you may read. Check the name; "
                "a gated model needs `hf auth login`."
            ) from error
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ModelError(f"Could not download {name}: {cause}. Try again to resume.") from error


def _shard(name: str, file: str, home: Path) -> _Shard:
    stated = get_hf_file_metadata(hf_hub_url(name, file))
    commit, etag = stated.commit_hash or "", stated.etag or ""
    if not (stated.size and commit.isalnum() and etag.replace("-", "").isalnum()):
        raise ModelError(f"Could not download {name}: the hub does not describe {file}.")
    path = home / "snapshots" / commit / file
    return _Shard(hf_hub_url(name, file), stated.size, etag, path, home / "blobs" / etag)


def _announce(name: str, shards: list[_Shard], home: Path) -> None:
    size, missing = sum(each.size for each in shards), sum(each.missing for each in shards)
    if missing and missing + SPARE_BYTES > (free := shutil.disk_usage(home).free):
        raise ModelError(
            f"Downloading {name} needs {(missing + SPARE_BYTES) / 1e9:.2f} GB in {home.parent}, "
            f"and {free / 1e9:.2f} GB is free. Make room, or set HF_HOME to another disk."
        )
    left = f", of which {missing / 1e9:.2f} GB is left" * (missing < size)
    log.info("Downloading %s, once: %.2f GB%s.", name, size / 1e9, left)
