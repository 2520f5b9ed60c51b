"""`fermi calc`: a sheet from a file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fermi_mcts._cli.display import print_estimate
from fermi_mcts._cli.flags import JsonFlag, SeedFlag, assignments, with_model_options
from fermi_mcts._errors import InputError
from fermi_mcts._models import ModelOptions
from fermi_mcts._sheet import Estimate, Sheet, adjusted, estimate_of, open_sheet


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
    lines = adjusted(open_sheet(sheet), assignments(values), unit, above)
    if save and save.exists() and save.samefile(sheet):
        raise InputError(f"{save} is the sheet itself. Save to another name.")
    estimate = _filled_in(lines, seed, options) if lines.unknowns else estimate_of(lines, seed)
    try:  # Neither a closed pipe nor a full disk may lose the other copy.
        if save:
            estimate.save(save)
    finally:
        print_estimate(estimate, as_json=as_json)


def _filled_in(sheet: Sheet, seed: int, options: ModelOptions) -> Estimate:
    from fermi_mcts import _methods  # Importing these takes longer than computing a sheet.

    keywords: dict[str, Any] = options.model_dump(exclude_unset=True)
    return _methods.calc(sheet, seed=seed, **keywords)
