"""`fermi train-adapter` and `fermi calibrate`: giving another model what the default one has."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from fermi_mcts._cli.terminal import out, remark, training_progress
from fermi_mcts._evaluation import calibration
from fermi_mcts._files import write_text
from fermi_mcts._models import FIRST_MODEL, Writer
from fermi_mcts._models.embedded.source import locate
from fermi_mcts._training.courses import course_for


def train_adapter(
    file: Annotated[Path, typer.Option("--out", help="The .safetensors file to write.")],
    model: Annotated[str, typer.Option(help="A Hugging Face name or a folder.")] = FIRST_MODEL,
    epochs: Annotated[int, typer.Option(min=1, max=100, help="Passes over the examples.")] = 2,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only so many examples.")] = None,
    writer: Annotated[Writer, typer.Option(help="What the adapter is to write.")] = "formulas",
    start: Annotated[Path | None, typer.Option("--from", help="An adapter to go on from.")] = None,
) -> None:
    """Teach a model to write formulas or sheets. Run it again to resume."""
    from fermi_mcts._training import adapter

    folder, course = locate(model), course_for(writer).limited(limit)
    with training_progress() as show:
        adapter.train_adapter(folder, model, course, file, epochs=epochs, on_step=show, start=start)
    remark(f"Wrote {file}. Use it with --adapter-file.")


def calibrate(
    folders: Annotated[list[Path], typer.Argument(help="Folders from `fermi eval`.")],
    file: Annotated[Path, typer.Option("--out", help="The JSON file to write.")],
) -> None:
    """Fit honest ranges for a model and method, from runs with known answers."""
    fitted = calibration.calibrate(folders)
    write_text(file, fitted.calibration.model_dump_json() + "\n")
    table = Table("80% range", "Coverage", "Median width", "Interval score", box=None)
    for name, check in (("By doubt", fitted.by_doubt), ("Fixed width", fitted.fixed_width)):
        figures = (f"{check.median_width:.2f} decades", f"{check.interval_score:.2f}")
        table.add_row(name, f"{check.coverage:.1%}", *figures)
    out.print(table)
    answers = len(fitted.calibration.ratios)
    remark(f"Cross-validated on {answers:,} answers. Wrote {file}. Use it with --calibration.")
