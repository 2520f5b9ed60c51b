"""The `fermi` command: parse arguments, call the library, show the result."""

import ast
import io
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import typer

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import forget_changed_files
from fermi_mcts._version import __version__

if TYPE_CHECKING:
    from fermi_mcts._models import Model, ModelOptions, Opener

COMMANDS = {
    "ask": "ask:ask",
    "calc": "calc:calc",
    "lookup": "lookup:lookup",
    "show": "sheets:show",
    "edit": "sheets:edit",
    "refine": "ask:refine_run",
    "export": "export:export",
    "practice": "practice:practice",
    "serve": "servers:serve",
    "mcp": "servers:mcp",
    "batch": "evaluation:batch",
    "eval": "evaluation:evaluate",
    "report": "reports:report",
    "reproduce": "reports:reproduce",
    "index": "index:index",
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


def _listing() -> typer.Typer:
    """For the list of commands. Their docstrings are read from the source, which runs no import."""
    app = app_of(())
    for name, home in COMMANDS.items():
        file, _, function = home.partition(":")
        source = ast.parse(Path(__file__).with_name(f"{file}.py").read_bytes()).body
        functions = {each.name: each for each in source if isinstance(each, ast.FunctionDef)}
        app.command(name, help=ast.get_docstring(functions[function]))(lambda: None)
    return app


def _open_model(options: "ModelOptions") -> "Model":
    from fermi_mcts._models import open_model

    return open_model(options)


def _complain(message: str) -> None:
    from fermi_mcts._cli.terminal import complain

    complain(message)


class _Remarks(logging.Handler):
    """Shows the library's notices, such as a download, as remarks."""

    def emit(self, record: logging.LogRecord) -> None:
        from fermi_mcts._cli.terminal import remark

        remark(record.getMessage())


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


def main(arguments: Sequence[str] | None = None, opener: "Opener" = _open_model) -> int:
    """Run the command. The status is 0 for an answer, 1 for a failure and 2 for a wrong call."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, "ask")
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            stream.reconfigure(errors="replace")
    log = logging.getLogger("fermi_mcts")
    log.handlers = [_Remarks()]
    log.setLevel(logging.INFO)
    log.propagate = False
    app = _listing() if words[0] in ("-h", "--help") else app_of(COMMANDS.keys() & words[:1])
    try:
        forget_changed_files()
        return int(app(words, prog_name="fermi", standalone_mode=False, obj=opener) or 0)
    except typer.Abort:
        return 1
    except typer.TyperException as error:
        unquoted = words[0] == "ask" and "extra argument" in error.format_message()
        _complain(error.format_message() + (" Put the question in quotes." if unquoted else ""))
        return 2
    except (FermiError, OSError, MemoryError) as error:
        if os.environ.get("FERMI_TRACEBACK"):
            raise
        _complain(str(error) or "Out of memory.")
        return 2 if isinstance(error, InputError) else 1
