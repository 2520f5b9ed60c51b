"""The flags of the commands that ask a model: its method, its settings, and files to read."""

import functools
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import Progress

from fermi_mcts._api.estimates import for_checkpoint
from fermi_mcts._api.methods import METHODS
from fermi_mcts._cli.flags import Command, spread, with_model_options
from fermi_mcts._cli.terminal import err, remark
from fermi_mcts._documents import index_of, open_index
from fermi_mcts._facts.knowledge import NOTICES_SHOWN
from fermi_mcts._models import ModelOptions
from fermi_mcts._search.settings import SYMBOLS, Settings

MethodFlag = Annotated[
    str, typer.Option("--method", help=f"How to answer. One of: {', '.join(METHODS)}.")
]


def with_settings(command: Command) -> Command:
    """Turn the parameters `settings` and `options` into flags.

    The first receives a dict of those that were given, and the second a `ModelOptions`.
    """

    @functools.wraps(command)
    def matched(*, settings: dict[str, Any], options: ModelOptions, **others: Any) -> None:
        command(
            settings=settings, options=for_checkpoint(options, settings.get("checkpoint")), **others
        )

    return with_model_options(
        spread(matched, "settings", Settings.model_fields, _with_files_read, SYMBOLS)
    )


def read_files(docs: list[Path] | None, index: Path | None) -> None:
    """Index the files ahead of the library, to show the progress and what is skipped."""
    indexes = [open_index(index)] if index else []
    if docs:
        with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
            task = bar.add_task("Reading your files", total=None)
            indexes.append(
                index_of(docs, lambda done, of: bar.update(task, completed=done, total=of))
            )
    notices = [notice for each in indexes for notice in each.notices]
    for notice in notices[:NOTICES_SHOWN]:
        remark(notice)
    if more := len(notices[NOTICES_SHOWN:]):
        remark(f"`fermi index` lists {more:,} more that went unread.")


def _with_files_read(**settings: Any) -> dict[str, Any]:
    read_files(settings.get("docs"), settings.get("index"))
    return settings
