"""The flags that choose a method and its settings."""

from typing import Annotated, Any

import typer
from rich.progress import Progress

from fermi_mcts._cli.flags import Command, spread
from fermi_mcts._cli.terminal import err
from fermi_mcts._inquiry.settings import Settings
from fermi_mcts._knowledge.documents import index_of
from fermi_mcts._methods import METHODS

MethodFlag = Annotated[str, typer.Option("--method", help=f"One of: {', '.join(METHODS)}.")]


def with_settings(command: Command) -> Command:
    """Turn the parameter `settings` into flags. It receives a dict of those that were given."""
    return spread(command, "settings", Settings.model_fields, _with_docs_indexed)


def _with_docs_indexed(**settings: Any) -> dict[str, Any]:
    """The library would index them too, but without showing how far it is."""
    if settings.get("docs"):
        with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
            task = bar.add_task("Reading your files", total=None)
            index_of(settings["docs"], lambda done, of: bar.update(task, completed=done, total=of))
    return settings
