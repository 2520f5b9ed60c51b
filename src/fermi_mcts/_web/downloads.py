"""A run as a file to download, named after its question."""

import re
from typing import Literal
from urllib.parse import quote

from fastapi import Response

from fermi_mcts._api import Estimate
from fermi_mcts._export import render

Kind = Literal["xlsx", "md", "html", "squiggle", "fermi", "json"]
MEDIA_TYPES: dict[Kind, str] = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "md": "text/markdown",
    "html": "text/html",
    "squiggle": "text/plain",
    "fermi": "text/plain",
    "json": "application/json",
}
LONGEST_NAME = 60


def rendered(run: Estimate, kind: Kind) -> bytes:
    return run.model_dump_json(indent=2).encode() if kind == "json" else render(run, f".{kind}")


def attachment(content: bytes, kind: Kind, title: str) -> Response:
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", title.lower()))
    name = f"{'-'.join(words)[:LONGEST_NAME].strip('-') or 'estimate'}.{kind}"
    named = f'filename="{name}"' if name.isascii() else f"filename*=UTF-8''{quote(name)}"
    headers = {"Content-Disposition": f"attachment; {named}"}
    return Response(content, media_type=MEDIA_TYPES[kind], headers=headers)
