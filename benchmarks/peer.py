"""llama.cpp or ik_llama.cpp, as a peer that makes the same passes as our engine.

It gets the better of the deal: our trie's sharing for nothing, a short context, and no adapter,
grammar or sampling.
"""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.gguf_export import export_gguf
from fermi_mcts._models.engine.hardware import thread_count

CONTEXT = 64
"""Tokens that each pass attends to, before its own."""

Shape = tuple[int, int]
"""A pass's rows, and how many of them need logits."""


def gguf_of(model: Path, kind: str, folder: Path) -> Path:
    """Exported once, and kept."""
    if not (file := folder / f"{model.name}-{kind}.gguf").exists():
        export_gguf(model, file, kind)
    return file


def seconds_of(peer: Path, gguf: Path, passes: Sequence[Shape]) -> list[float]:
    """`peer` is a built checkout, or any folder that has its headers and shared libraries."""
    header, library = next(peer.rglob("llama.h")), min(peer.rglob("libllama.so"))
    flags = [f"-I{each.parent}" for each in (header, *peer.rglob("ggml.h"))]
    flags += ["-DIK"] * ("repack_tensors" in header.read_text("utf-8"))
    flags += ["-w", library, f"-Wl,-rpath,{library.parent},--allow-shlib-undefined"]
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "peer"), Path(__file__).with_suffix(".cpp")
        subprocess.run(["c++", source, "-o", program, *flags], check=True)
        run = subprocess.run(
            [program, gguf, str(thread_count()), str(CONTEXT)],
            input="".join(f"{rows} {logits}\n" for rows, logits in passes),
            capture_output=True,
            text=True,
            errors="replace",
        )
    if run.returncode:
        raise SystemExit(run.stderr[-1000:])
    return [float(line) for line in run.stdout.splitlines()[-len(passes) :]]
