"""The benchmark of Kalyan et al. (2021), by name."""

import hashlib
import http.client
import urllib.request
from pathlib import Path

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import cache_folder, replacing
from fermi_mcts._research.questions import LARGEST_QUESTION_FILE, Question, numbered, read_questions

ORIGIN = (
    "https://raw.githubusercontent.com/allenai/fermi/dfd4ceec41ef5fa0fe63e24c6027f13730d39a36/data"
)
CHECKSUMS = {
    "realFP/test_realfp.json": "aefa45fe9c035d6a19aba46e2a895e0206c10e0fb38b2d5fe0718d740a9032d1",
    "synthFP/test_synthfp.json": "c76cef168087f270b88afab56e04beb0ff9f0b2dae39822f16f2155c1d7e3740",
    "realFP/train_realfp.json": "7286f67b9fb1f02b3c95b0be9987e8e1155e45ad88d1c7117308becdb436dc18",
}
SIZES = dict(zip(CHECKSUMS, (557, 1000, 185), strict=True))
DATASETS = {
    "fermi-test": ("realFP/test_realfp.json", "synthFP/test_synthfp.json"),
    "realfp-test": ("realFP/test_realfp.json",),
    "synthfp-test": ("synthFP/test_synthfp.json",),
    "realfp-train": ("realFP/train_realfp.json",),
}
"""The authors' validation files have no name here, because they repeat test questions."""


def count_of(name: str, data: Path | None = None) -> int:
    """A named set is not fetched for this."""
    if Path(name).is_file() or name not in DATASETS:
        return len(keyed_questions(name, data))
    return sum(SIZES[file] for file in DATASETS[name])


def keyed_questions(name: str, data: Path | None = None) -> list[Question]:
    """The questions of a file, or of a named set. `data` is a folder with the authors' files."""
    if Path(name).is_file() or name not in DATASETS:
        if not Path(name).exists():
            raise InputError(f"There is no file or data set {name}. Sets: {', '.join(DATASETS)}.")
        return read_questions(Path(name), keyed=True)
    files = [_local(file, data) if data else _downloaded(file) for file in DATASETS[name]]
    return numbered(_interleaved([read_questions(file, keyed=True) for file in files]))


def _interleaved(parts: list[list[Question]]) -> list[Question]:
    """A fixed shuffle, in which any prefix keeps the parts' proportions."""
    placed = [
        ((rank + 0.5) / len(part), question)
        for part in parts
        for rank, question in enumerate(sorted(part, key=lambda question: question.id))
    ]
    return [question for _, question in sorted(placed, key=lambda pair: pair[0])]


def _is_intact(file: str, content: bytes) -> bool:
    # Git on Windows may have changed the line ends.
    versions = (content, content.replace(b"\r\n", b"\n"))
    return any(hashlib.sha256(each).hexdigest() == CHECKSUMS[file] for each in versions)


def _local(file: str, data: Path) -> Path:
    places = (data / Path(file).name, data / file, data / "data" / file)
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        raise InputError(f"{data} does not hold {Path(file).name}.")
    if not _is_intact(file, path.read_bytes()):
        raise InputError(
            f"{path} is not the published file: its checksum differs. "
            "To use it anyway, give its path in place of the set's name."
        )
    return path


def _downloaded(file: str) -> Path:
    path = cache_folder() / "datasets" / Path(file).name
    if path.is_file() and _is_intact(file, path.read_bytes()):
        return path
    url = f"{ORIGIN}/{file}"
    remedy = "Try again, or give a folder that holds the file with --data."
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            content = response.read(LARGEST_QUESTION_FILE)
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise FermiError(f"Could not download {url}: {cause}. {remedy}") from error
    if not _is_intact(file, content):
        raise FermiError(f"The download of {url} has the wrong checksum. {remedy}")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path
