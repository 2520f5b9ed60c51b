"""Flags that commands share, and flags made from the fields of a group of options."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from fermi_mcts._errors import InputError

Command = Callable[..., None]

SeedFlag = Annotated[int, typer.Option("--seed", help="The same seed gives the same result.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
OverwriteFlag = Annotated[bool, typer.Option("--overwrite", help="Replace a file that exists.")]


def with_model_options(command: Command) -> Command:
    """Turn the parameter `options` into flags. It receives a `ModelOptions`."""
    from fermi_mcts._models import ModelOptions  # Commands without them start sooner.

    return spread(command, "options", ModelOptions.model_fields, ModelOptions.checked)


def assignments(texts: list[str] | None) -> dict[str, str]:
    """Read repeated `NAME=VALUE` flags."""
    pairs = [text.partition("=") for text in texts or []]
    for name, equals, _ in pairs:
        if not equals:
            raise InputError(f'{name!r} needs a value, as in "population of Chicago=2.7 million".')
    return {name.strip(): value.strip() for name, _, value in pairs}


def spread(
    command: Command,
    parameter: str,
    fields: dict[str, FieldInfo],
    collect: Callable[..., object],
    letters: Mapping[str, str] | None = None,
) -> Command:
    """Give the command a flag for each field. `letters` maps short flags to fields."""
    short = {name: f"-{letter}" for letter, name in (letters or {}).items()}

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        given = {name: value for name in fields if (value := values.pop(name)) is not None}
        command(**values, **{parameter: collect(**given)})

    own = [p for p in inspect.signature(command).parameters.values() if p.name != parameter]
    parameters = own + [_flag(name, field, short.get(name)) for name, field in fields.items()]
    vars(gathered)["__signature__"] = inspect.Signature(parameters)
    gathered.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathered


def _flag(name: str, field: FieldInfo, short: str | None) -> inspect.Parameter:
    flag = name.replace("_", "-")
    spellings = [f"--{flag}/--no-{flag}" if field.annotation is bool else f"--{flag}"]
    spellings += [short] if short else []
    kind: Any = field.annotation
    # Choices go in the text, as their own column would squeeze it.
    choices = next((get_args(k) for k in (kind, *get_args(kind)) if get_origin(k) is Literal), ())
    about = f"{field.description} One of: {', '.join(choices)}." if choices else field.description
    # Typer would show a list's Python type.
    metavar = "NAME" if choices else "<path>" if list[Path] in get_args(kind) else None
    option = typer.Option(None, *spellings, help=about, metavar=metavar)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind | None
    )
