"""`fermi show` and `edit`, which work on a saved run, and how any result is saved and printed."""

from pathlib import Path
from typing import Annotated

import typer

from fermi_mcts import _api
from fermi_mcts._api import Estimate, load
from fermi_mcts._api.result import run_file
from fermi_mcts._cli.display import print_alternatives, print_estimate, print_paths, print_tree
from fermi_mcts._cli.flags import JsonFlag, assignments
from fermi_mcts._cli.terminal import out, remark
from fermi_mcts._errors import InputError
from fermi_mcts._files import Destination
from fermi_mcts._text import one_line

RunArgument = Annotated[Path, typer.Argument(help="A run file, from --save.")]
SaveFlag = Annotated[Path | None, typer.Option(help="Write the result to another file.")]
InPlaceFlag = Annotated[
    bool, typer.Option("--overwrite", help="Replace the run file, or the --save file.")
]


def show(
    run: RunArgument,
    paths: Annotated[bool, typer.Option("--paths", help="List the steps of each attempt.")] = False,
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


def edit(
    run: RunArgument,
    *,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Replace a line's value. Repeatable."),
    ] = None,
    formula: Annotated[
        str | None, typer.Option(help="Your own formula, with names in square brackets.")
    ] = None,
    path: Annotated[int | None, typer.Option(help="Use this numbered formula from --list.")] = None,
    listing: Annotated[
        bool, typer.Option("--list", help="List the formulas that the search found.")
    ] = False,
    as_json: JsonFlag = False,
    save: SaveFlag = None,
    overwrite: InPlaceFlag = False,
) -> None:
    """Recompute a run with your own figures or formula. No model is loaded."""
    estimate, destination = opened_run(run, save, overwrite)
    changes = bool(values) or formula is not None or path is not None
    if listing:
        if changes or as_json or save or overwrite:
            raise InputError("--list only lists the formulas, so it takes no other flag.")
        print_alternatives(estimate)
        return
    if not changes:
        raise InputError("Nothing to change: give --set, --formula or --path, or see --list.")
    index = None if path is None else path - 1  # Paths are shown from 1.
    if index is not None and not (
        0 <= index < len(paths := estimate.paths) and paths[index].formula
    ):
        raise InputError(f"There is no path {path} with a formula. See --list.")
    edited = _api.edit(estimate, assignments(values), formula=formula, path=index)
    deliver_change(edited, destination, as_json)


def opened_run(
    run: Path, save: Path | None, overwrite: bool
) -> tuple[Estimate, Destination | None]:
    """A run and its destination, taken first so that no change to the file falls between."""
    destination = destination_for(save or (run if overwrite else None), overwrite)
    return load(run), destination


def deliver_change(estimate: Estimate, destination: Destination | None, as_json: bool) -> None:
    deliver(estimate, destination, as_json)
    if not destination and not as_json:
        remark("Not saved: add --save FILE or --overwrite to keep this.")


def destination_for(save: Path | None, overwrite: bool) -> Destination | None:
    if overwrite and not save:
        raise InputError("--overwrite needs --save, which names the file.")
    return Destination(save, overwrite=overwrite) if save else None


def deliver(estimate: Estimate, destination: Destination | None, as_json: bool) -> None:
    """Save and print. Neither a closed pipe nor a full disk may lose the other copy."""
    try:
        if destination:
            destination.write(run_file(estimate))
    finally:
        print_estimate(estimate, as_json=as_json)
