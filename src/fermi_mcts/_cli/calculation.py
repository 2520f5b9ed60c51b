"""`fermi calc`: a sheet from a file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fermi_mcts._cli.display import print_estimate
from fermi_mcts._cli.flags import JsonFlag, SeedFlag, assignments, with_model_options
from fermi_mcts._errors import InputError
from fermi_mcts._methods import calc as calculate
from fermi_mcts._models import ModelOptions
from fermi_mcts._sheet import open_sheet


@with_model_options
def calc(
    sheet: Annotated[Path, typer.Argument(help="A .fermi file.")],
    *,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Another value for a line. Repeatable."),
    ] = None,
    unit: Annotated[str | None, typer.Option(help="The answer's unit.")] = None,
    above: Annotated[str | None, typer.Option(help="Give the chance of passing this.")] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    save: Annotated[Path | None, typer.Option(help="Write a run file.")] = None,
    options: ModelOptions,
) -> None:
    """Compute a sheet. A model is loaded only if a line is `?`."""
    lines = open_sheet(sheet)
    if save and save.exists() and save.samefile(sheet):
        raise InputError(f"{save} is the sheet itself. Save to another name.")
    keywords: dict[str, Any] = options.model_dump(exclude_unset=True)
    estimate = calculate(lines, assignments(values), unit=unit, above=above, seed=seed, **keywords)
    try:  # Neither a closed pipe nor a full disk may lose the other copy.
        if save:
            estimate.save(save)
    finally:
        print_estimate(estimate, as_json=as_json)
