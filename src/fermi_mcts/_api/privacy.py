"""What is kept out of a run that is handed on: paths, and the files that it does not cite."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from pydantic import JsonValue

PRIVATE = "(private)"
"""Stands in an answer's settings for the path of a file or folder."""
PATH_SETTINGS = ("docs", "index", "checkpoint", "calibration")

# A stored run may have any of these warnings, though a new one only counts what went unread.
_NEAREST = re.compile(r"(?:The nearest there:|To join such figures yourself).*")
_UNREAD = re.compile(
    r'(?:[^":：]*[:：] ?)??'
    r'(?:Skipped\b|(?P<file>[^":：]+?\.(?:[ct]sv|xls[xm]?|ods|pdf|docx|html?|md|markdown|txt'
    r"|jsonl|ndjson|gz))[,:])",
    re.IGNORECASE,
)


def model_without_path(model: str) -> str:
    """A server, too, may know its model by the path of the weights."""
    is_path = os.path.isabs(model) or model.startswith((".", "~")) or os.path.isdir(model)
    return os.path.basename(os.path.abspath(model)) if is_path else model


def settings_without_paths(settings: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    return {**settings, **{key: PRIVATE for key in PATH_SETTINGS if settings.get(key)}}


def warnings_on_cited_files(warnings: Iterable[str], cited: Sequence[str]) -> tuple[str, ...]:
    """Those about any other file are only counted. `cited` are the places that the sheet cites."""
    kept, unread = [], 0
    for warning in warnings:
        found = _UNREAD.match(warning)
        if found and not (found["file"] and any(e.startswith(found["file"]) for e in cited)):
            unread += 1
        elif rest := _NEAREST.sub("", warning).rstrip():
            kept.append(rest)
    return (*kept, *[f"Files, or parts of them, went unread: {unread:,}."] * bool(unread))
