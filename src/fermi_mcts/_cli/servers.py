"""`fermi serve` and `fermi mcp`: the library, for a browser and for another program."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from fermi_mcts._api.estimates import ready_settings
from fermi_mcts._api.methods import DEFAULT_METHOD
from fermi_mcts._cli.settings import MethodFlag, with_settings
from fermi_mcts._cli.terminal import remark
from fermi_mcts._models import ModelOptions, model_name
from fermi_mcts._search.calibration import calibration_for

_FOLDER_VARIABLES = (
    "FERMI_CACHE",
    "FERMI_CONFIG",
    "FERMI_EMBEDDER",
    "HF_HOME",
    "HF_HUB_CACHE",
    "PYTHONPATH",
)


@with_settings
def serve(
    ctx: typer.Context,
    *,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Only loopback works without a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="Use 0 to pick a free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="FERMI_TOKEN", help="A secret that users of a shared server must send."
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, unless there is a token.")] = True,
    method: MethodFlag = DEFAULT_METHOD,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Serve the web page and its JSON API."""
    from fermi_mcts._web import (
        ModelQueue,
        WebServer,
        check_exposure,
        listen,
        open_in_browser,
        page_address,
    )

    # Whatever is wrong with the call or the port is said before the model loads.
    check_exposure(host, token)
    _check(method, settings, options)
    with listen(host, port) as listener:
        server = WebServer(ModelQueue(ctx.obj(options), method, settings), token)
        address = page_address(listener) + ("#token=YOUR-TOKEN" if token else f"#key={server.key}")
        remark(f"Open {address} in a browser. Ctrl-C stops the server.")
        if browser and not token:
            open_in_browser(address)
        server.serve_until_stopped(listener)


@with_settings
def mcp(
    ctx: typer.Context,
    *,
    recipe: Annotated[
        bool, typer.Option("--recipe", help="Print the entry for a client's configuration.")
    ] = False,
    method: MethodFlag = DEFAULT_METHOD,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Serve tools to an AI assistant over MCP. It uses standard input and output."""
    from fermi_mcts._mcp import create_server

    _check(method, settings, options)
    if recipe:
        flags = {"method": method, **settings, **options.model_dump(exclude_unset=True)}
        print(json.dumps({"mcpServers": {"fermi": _client_entry(flags)}}, indent=2))
    else:
        create_server(options, method, settings, ctx.obj).run("stdio")


def _client_entry(flags: dict[str, object]) -> dict[str, object]:
    """The server's entry for a client, which passes on no path, folder or variable of ours."""
    for variable in filter(os.environ.get, ("OPENAI_API_KEY", "FERMI_API_KEY")):
        remark(f"A client will not pass {variable} on. Put the key in the config file.")
    words = [word for name, value in flags.items() for word in _as_flag(name, value)]
    kept = {name: os.environ[name] for name in _FOLDER_VARIABLES if name in os.environ}
    return {"command": sys.executable, "args": ["-m", "fermi_mcts", "mcp", *words], "env": kept}


def _as_flag(name: str, value: object) -> list[str]:
    flag = name.replace("_", "-")
    if isinstance(value, list):
        return [word for each in value for word in _as_flag(name, each)]
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    is_path = isinstance(value, Path) or (name == "model" and os.path.isdir(str(value)))
    return [f"--{flag}", os.path.abspath(str(value)) if is_path else str(value)]


def _check(method: str, settings: dict[str, object], options: ModelOptions) -> None:
    """Refuse to start with what would fail every request."""
    calibration_for(model_name(options), method, ready_settings(method, settings))
