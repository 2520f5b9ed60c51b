"""`fermi export`: a run as a file to hand on."""

from pathlib import Path
from typing import Annotated

import typer

from fermi_mcts._api import estimate_of, load
from fermi_mcts._cli.flags import OverwriteFlag
from fermi_mcts._errors import InputError
from fermi_mcts._export import render
from fermi_mcts._files import Destination, is_same_file
from fermi_mcts._sheet import open_sheet
from fermi_mcts._text import one_line


def export(
    run: Annotated[Path, typer.Argument(help="A run file, from --save, or a .fermi sheet.")],
    out: Annotated[
        Path, typer.Argument(help="Ends in .xlsx, .svg, .csv, .md, .html, .squiggle or .fermi.")
    ],
    overwrite: OverwriteFlag = False,
) -> None:
    """Write a run as a workbook, a chart or another format."""
    estimate = estimate_of(open_sheet(run)) if run.suffix.lower() == ".fermi" else load(run)
    if is_same_file(run, out):
        raise InputError(f"{out} is the run file itself. Export to another name.")
    content = render(estimate, out.suffix)
    Destination(out, overwrite=overwrite).write(content)
    typer.secho(one_line(f"Wrote {out}."), dim=True, err=True)  # One line is not worth Rich.
