"""The `fermi` command: parse arguments, call the library, show the result."""

import io
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name

import typer

from fermi_mcts._cli.terminal import Remarks, complain
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import forget_changed_files
from fermi_mcts._models import Opener, open_model
from fermi_mcts._version import __version__

COMMANDS = {
    "ask": "ask:ask",
    "calc": "sheets:calc",
    "lookup": "knowledge:lookup",
    "show": "sheets:show",
    "edit": "sheets:edit",
    "refine": "ask:refine_run",
    "export": "sheets:export",
    "practice": "practice:practice",
    "serve": "servers:serve",
    "mcp": "servers:mcp",
    "batch": "evaluation:batch",
    "eval": "evaluation:evaluate",
    "report": "reports:report",
    "reproduce": "reports:reproduce",
    "index": "knowledge:index",
    "train-spring": "training:train_spring",
    "train-adapter": "training:train_adapter",
    "calibrate": "training:calibrate",
}
"""Each by its file and function, so that a command pays only for its own imports."""


def app_of(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_fermi)
    for name in names:
        app.command(name)(resolve_name(f"{__name__}.{COMMANDS[name]}"))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"fermi-mcts {__version__}")
        raise typer.Exit


def _fermi(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Answer a Fermi question with a number, a range and the arithmetic behind it.

    fermi "How many piano tuners work in Chicago?"

    That is short for `fermi ask`. With no question, it opens an interactive prompt.
    An answer's arithmetic is called its sheet, and an answer saved with --save is a run.
    `fermi COMMAND --help` lists a command's options.
    """


def main(arguments: Sequence[str] | None = None, opener: Opener = open_model) -> int:
    """Run the command. The status is 0 for an answer, 1 for a failure and 2 for a wrong call."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, "ask")
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="replace")
    log = logging.getLogger("fermi_mcts")
    log.handlers = [Remarks()]
    log.setLevel(logging.INFO)
    log.propagate = False
    app = app_of(name for name in COMMANDS if words[0] in (name, "-h", "--help"))
    try:
        forget_changed_files()
        return int(app(words, prog_name="fermi", standalone_mode=False, obj=opener) or 0)
    except typer.Abort:
        return 1
    except typer.TyperException as error:
        unquoted = words[0] == "ask" and "extra argument" in error.format_message()
        complain(error.format_message() + (" Put the question in quotes." if unquoted else ""))
        return 2
    except (FermiError, OSError, MemoryError) as error:
        if os.environ.get("FERMI_TRACEBACK"):
            raise
        complain(str(error) or "Out of memory.")
        return 2 if isinstance(error, InputError) else 1
