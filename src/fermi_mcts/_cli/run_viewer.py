"""`fermi show`."""

from pathlib import Path
from typing import Annotated

import typer

from fermi_mcts._cli.display import print_estimate, print_paths, print_tree
from fermi_mcts._cli.flags import JsonFlag
from fermi_mcts._cli.terminal import out
from fermi_mcts._sheet import load
from fermi_mcts._text import one_line


def show(
    run: Annotated[Path, typer.Argument(help="A run file, from --save.")],
    paths: Annotated[bool, typer.Option("--paths", help="List every path's steps.")] = False,
    tree: Annotated[bool, typer.Option("--tree", help="Draw the search tree.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show a saved run."""
    estimate = load(run)
    if as_json:
        print_estimate(estimate, as_json=True)
        return
    if estimate.question:
        out.print(one_line(estimate.question), end="\n\n")
    print_estimate(estimate)
    if paths:
        print_paths(estimate)
    if tree:
        print_tree(estimate)
