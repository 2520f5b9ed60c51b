"""`fermi calc`: a person's own sheet."""

from pathlib import Path
from typing import Annotated

import typer

from fermi_mcts._api import estimate_of
from fermi_mcts._cli.flags import JsonFlag, OverwriteFlag, SeedFlag, assignments, with_model_options
from fermi_mcts._cli.sheets import deliver, destination_for
from fermi_mcts._errors import InputError
from fermi_mcts._files import is_same_file
from fermi_mcts._models import ModelOptions
from fermi_mcts._sheet import adjusted, open_sheet


@with_model_options
def calc(
    sheet: Annotated[Path, typer.Argument(help="A .fermi file.")],
    *,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Replace a line's value. Repeatable."),
    ] = None,
    unit: Annotated[str | None, typer.Option(help="The answer's unit.")] = None,
    above: Annotated[str | None, typer.Option(help="Show the chance of exceeding this.")] = None,
    solve: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Find the value of this input that gives --target."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The answer that --solve should reach.")
    ] = None,
    docs: Annotated[
        list[Path] | None,
        typer.Option(metavar="<path>", help="Look `?` lines up in these files. Repeatable."),
    ] = None,
    index: Annotated[Path | None, typer.Option(help="A `fermi index` folder to use.")] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    save: Annotated[Path | None, typer.Option(help="Save the result as a run file.")] = None,
    overwrite: OverwriteFlag = False,
    options: ModelOptions,
) -> None:
    """Compute your own sheet. A model is loaded only for a `?` that cannot be looked up."""
    lines = adjusted(open_sheet(sheet), assignments(values), unit, above, solve, target)
    if save and is_same_file(sheet, save):
        raise InputError(f"{save} is the sheet itself. Save to another name.")
    destination = destination_for(save, overwrite)
    if lines.unknowns:
        # Only a `?` needs the files, the almanac or a model, which are slow to import.
        from fermi_mcts._api import calculation
        from fermi_mcts._cli.settings import read_files

        read_files(docs, index)
        keywords = options.model_dump(exclude_unset=True)
        estimate = calculation.calc(lines, seed=seed, docs=docs, index=index, **keywords)
    else:
        estimate = estimate_of(lines, seed)
    deliver(estimate, destination, as_json)
