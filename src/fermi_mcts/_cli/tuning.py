"""`fermi train-adapter` and `fermi calibrate`: giving another model what the default one has."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from fermi_mcts._cli.terminal import out, remark, training_progress
from fermi_mcts._errors import InputError
from fermi_mcts._evaluation import calibration
from fermi_mcts._files import write_text
from fermi_mcts._models import DEFAULT_MODEL
from fermi_mcts._models.embedded.shape import ARCHITECTURES, read_shape
from fermi_mcts._models.embedded.source import locate
from fermi_mcts._training.worked import worked_questions


def train_adapter(
    file: Annotated[Path, typer.Option("--out", help="The .safetensors file to write.")],
    model: Annotated[str, typer.Option(help="A Hugging Face name or a folder.")] = DEFAULT_MODEL,
    epochs: Annotated[int, typer.Option(min=1, max=100, help="Passes over the examples.")] = 2,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only so many examples.")] = None,
) -> None:
    """Teach a model to write formulas. Run it again to resume."""
    if find_spec("peft") is None:
        raise InputError('Training needs PEFT. In the checkout: pip install ".[train]"')
    folder = locate(model)
    if read_shape(folder) is None:
        known = ", ".join(ARCHITECTURES)
        raise InputError(f"Adapters need one of the architectures {known}, which {model} is not.")
    from fermi_mcts._training import adapter

    worked = worked_questions()
    worked = worked[:: max(len(worked) // limit, 1)][:limit] if limit else worked
    with training_progress() as on_step:
        adapter.train_adapter(folder, model, worked, file, epochs=epochs, on_step=on_step)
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
