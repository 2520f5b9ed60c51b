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
    docs: Annotated[
        list[Path] | None,
        typer.Option(help="Files or folders to look up `?` lines in. Repeatable."),
    ] = None,
    index: Annotated[Path | None, typer.Option(help="The same, from `fermi index`.")] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    save: Annotated[Path | None, typer.Option(help="Write a run file.")] = None,
    options: ModelOptions,
) -> None:
    """Compute a sheet. A model is loaded only for a `?` line that no file has."""
    lines = adjusted(open_sheet(sheet), assignments(values), unit, above)
    if save and save.exists() and save.samefile(sheet):
        raise InputError(f"{save} is the sheet itself. Save to another name.")
    keywords = options.model_dump(exclude_unset=True) | {"docs": docs, "index": index}
    estimate = _filled_in(lines, seed, keywords) if lines.unknowns else estimate_of(lines, seed)
    try:  # Neither a closed pipe nor a full disk may lose the other copy.
        if save:
            estimate.save(save)
    finally:
        print_estimate(estimate, as_json=as_json)


def _filled_in(sheet: Sheet, seed: int, keywords: dict[str, Any]) -> Estimate:
    from fermi_mcts import _methods  # Importing these takes longer than computing a sheet.

    return _methods.calc(sheet, seed=seed, **keywords)
