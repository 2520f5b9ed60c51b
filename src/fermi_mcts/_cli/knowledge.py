"""`fermi lookup` and `fermi index`: the figures that are known, and those in a user's files."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from fermi_mcts._api import lookups
from fermi_mcts._cli.flags import JsonFlag
from fermi_mcts._cli.terminal import complain, err, out, remark, report_line
from fermi_mcts._documents import build_index, find_sources
from fermi_mcts._errors import NoAnswerError
from fermi_mcts._text import so_many
from fermi_mcts._units import Quantity, format_quantity

INTERRUPTED = 130


def lookup(
    name: Annotated[str, typer.Argument(help='A quantity, such as "people per dentist".')],
    unit: Annotated[str | None, typer.Option(help="Only figures that fit this unit.")] = None,
    count: Annotated[int, typer.Option(help="How many to list.")] = 5,
    as_json: JsonFlag = False,
) -> None:
    """Search the published tables and the almanac. No language model is loaded."""
    facts = lookups.lookup(name, unit=unit, count=count)
    if as_json:
        print(json.dumps([fact.model_dump() for fact in facts]))
        return
    if not facts:
        raise NoAnswerError("No known figure is near that. Try other words, or another unit.")
    table = Table.grid(padding=(0, 2))
    for fact in facts:
        amount = format_quantity(Quantity(fact.value, fact.unit), figures=4 if fact.same else 3)
        source = fact.source + (f", from {fact.derived_from}" if fact.derived_from else "")
        sign = "=" if fact.same else "~"
        table.add_row(sign, fact.name, amount, Text(source, "dim"), style="bold" * fact.same)
    out.print(table)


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
