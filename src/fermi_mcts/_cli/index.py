"""`fermi index`: reading a user's files ahead of their questions."""

from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from fermi_mcts._cli.terminal import complain, err, remark, report_line
from fermi_mcts._documents import build_index, find_sources
from fermi_mcts._text import so_many

INTERRUPTED = 130


def index(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Spreadsheets, documents and notes, or folders of them."),
    ],
    folder: Annotated[Path, typer.Option("--out", help="The folder for the index.")],
) -> None:
    """Index your files, for use with --index."""
    sources, skipped = find_sources(paths)
    try:
        with Progress(console=err, transient=True) as progress:
            task = progress.add_task("Indexing", total=sum(source.size for source in sources))
            built = build_index(
                sources, folder, lambda size: progress.advance(task, size), skipped=skipped
            )
    except KeyboardInterrupt:
        complain(f"Interrupted. {folder} is as it was before.")
        raise typer.Exit(INTERRUPTED) from None
    for notice in built.notices:
        remark(notice)
    passages = so_many(built.passages, "passage")
    report_line(f"Indexed {passages} from {so_many(built.files, 'file')} in {folder}.")
