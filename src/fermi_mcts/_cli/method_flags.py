"""The flags that choose a method and its settings."""

import functools
from typing import Annotated, Any

import typer
from rich.progress import Progress

from fermi_mcts._cli.flags import Command, spread, with_model_options
from fermi_mcts._cli.terminal import err
from fermi_mcts._inquiry.settings import Settings
from fermi_mcts._knowledge.documents import index_of
from fermi_mcts._methods import METHODS, own_model
from fermi_mcts._models import ModelOptions

MethodFlag = Annotated[str, typer.Option("--method", help=f"One of: {', '.join(METHODS)}.")]


def with_settings(command: Command) -> Command:
    """Turn the parameters `settings` and `options` into flags.

    The first receives a dict of those that were given, and the second a `ModelOptions`.
    """

    @functools.wraps(command)
    def matched(*, settings: dict[str, object], options: ModelOptions, **others: Any) -> None:
        command(settings=settings, options=options.defaulting_to(own_model(settings)), **others)

    return with_model_options(
        spread(matched, "settings", Settings.model_fields, _with_docs_indexed)
    )


def _with_docs_indexed(**settings: Any) -> dict[str, Any]:
    """The library would index them too, but without showing how far it is."""
    if settings.get("docs"):
        with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
            task = bar.add_task("Reading your files", total=None)
            index_of(settings["docs"], lambda done, of: bar.update(task, completed=done, total=of))
    return settings
