"""What a release made public keeps working: `public.txt` may gain lines, and never lose one.

After adding to the surface, run `python tests/test_public_surface.py >| tests/public.txt`.
"""

import dataclasses
import inspect
from pathlib import Path
from typing import Literal, get_args, get_origin

import anyio
import typer
from pydantic import BaseModel
from scripted import ScriptedModel

import fermi_mcts
from fermi_mcts._api import METHODS, Progress, Uncertainty
from fermi_mcts._cli import app_of
from fermi_mcts._mcp import create_server
from fermi_mcts._models import ModelOptions
from fermi_mcts._practice import Feedback
from fermi_mcts._search.settings import SYMBOLS, Settings
from fermi_mcts._web import ModelQueue
from fermi_mcts._web.app import create_app

FROZEN = Path(__file__).with_name("public.txt")


def parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = f"{place}" if each.kind is each.POSITIONAL_OR_KEYWORD else each.kind.description
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"{name}({where}: {each.name}{default})"


def parts(annotation):
    yield annotation
    for argument in get_args(annotation):
        yield from parts(argument)


def fields(model, seen):
    """With each one's choices, and the fields of the records inside it."""
    seen.add(model)
    for name, field in model.model_fields.items():
        yield f"{model.__name__}.{name}"
        for part in parts(field.annotation):
            if get_origin(part) is Literal:
                yield from (f"{model.__name__}.{name}={choice}" for choice in get_args(part))
            elif inspect.isclass(part) and issubclass(part, BaseModel) and part not in seen:
                yield from fields(part, seen)


def library():
    for name in fermi_mcts.__all__:
        member = getattr(fermi_mcts, name)
        yield name
        if inspect.isfunction(inspect.unwrap(member)):
            yield from parameters(name, member)
        elif inspect.isclass(member) and issubclass(member, Exception):
            yield from (f"{name} is {base.__name__}" for base in member.__bases__)
    for kind in (fermi_mcts.Estimate, fermi_mcts.Quantity):
        for name in (name for name in vars(kind) if not name.startswith(("_", "model_"))):
            yield f"{kind.__name__}.{name}"
            if inspect.isfunction(method := getattr(kind, name)):
                yield from parameters(f"{kind.__name__}.{name}", method)
    yield from parameters("Quantity", fermi_mcts.Quantity)
    yield from (f"Progress.{field.name}" for field in dataclasses.fields(Progress))
    seen = set()
    for model in (fermi_mcts.Estimate, Uncertainty, Feedback, Settings, ModelOptions):
        yield from fields(model, seen)
    yield from (f"Settings.{letter}" for letter in SYMBOLS)
    yield from (f"method {name}" for name in METHODS)


def commands():
    root = typer.main.get_command(app_of())
    for name, command in [("", root), *root.commands.items()]:
        words = []
        for each in command.params:
            words += [f"{word}{'!' * each.required}" for word in (*each.opts, *each.secondary_opts)]
        yield from (" ".join(filter(None, ["fermi", name, word])) for word in words)


def keys(name, schema):
    required = schema.get("required", ())
    return (f"{name} {key}{'!' * (key in required)}" for key in schema["properties"])


def services():
    api = create_app(ModelQueue(ScriptedModel()), None).openapi()
    for route, verbs in api["paths"].items():
        for verb, operation in verbs.items():
            body = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
            schema = api["components"]["schemas"][body.rpartition("/")[2]]
            yield from keys(f"{verb.upper()} {route}", schema)
    for tool in anyio.run(create_server(ModelOptions(), "fermi-mcts", {}).list_tools):
        yield from keys(f"mcp {tool.name}", tool.input_schema)
        yield from keys(f"mcp {tool.name} ->", tool.output_schema)


def surface():
    """A line for each promise. `!` marks what is required."""
    return sorted({*library(), *commands(), *services()})


def test_no_promise_is_broken_and_none_is_made_by_accident():
    assert surface() == FROZEN.read_text("utf-8").splitlines()


if __name__ == "__main__":
    print("\n".join(surface()))
