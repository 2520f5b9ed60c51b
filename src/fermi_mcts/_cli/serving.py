"""`fermi serve` and `fermi mcp`: the library, for a browser and for another program."""

from typing import Annotated

import typer

from fermi_mcts._cli.flags import with_model_options
from fermi_mcts._cli.method_flags import MethodFlag, with_settings
from fermi_mcts._cli.terminal import remark
from fermi_mcts._methods import DEFAULT_METHOD, ready_settings
from fermi_mcts._methods.calibration import calibration_for
from fermi_mcts._models import ModelOptions, model_name, open_model


@with_model_options
@with_settings
def serve(
    *,
    host: Annotated[str, typer.Option(help="Any but a loopback one needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    token: Annotated[
        str | None, typer.Option(envvar="FERMI_TOKEN", help="A secret that requests must carry.")
    ] = None,
    method: MethodFlag = DEFAULT_METHOD,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Serve the web page and its JSON API."""
    from fermi_mcts._web import Desk, Server, check_exposure, listen, page_address

    # Whatever is wrong with the call or the port is said before the model loads.
    check_exposure(host, token)
    _check(method, settings, options)
    with listen(host, port) as listener:
        server = Server(Desk(open_model(options), method, settings), token)
        secret = "#token=YOUR-TOKEN" if token else ""
        remark(f"Open {page_address(listener)}{secret} in a browser. Ctrl-C stops the server.")
        server.serve_until_stopped(listener)


@with_model_options
@with_settings
def mcp(
    *, method: MethodFlag = DEFAULT_METHOD, settings: dict[str, object], options: ModelOptions
) -> None:
    """Serve the Model Context Protocol on standard input and output."""
    from fermi_mcts._mcp import create_server

    _check(method, settings, options)
    create_server(options, method, settings).run("stdio")


def _check(method: str, settings: dict[str, object], options: ModelOptions) -> None:
    """Refuse to start with what would fail every request."""
    calibration_for(model_name(options), method, ready_settings(method, settings))
