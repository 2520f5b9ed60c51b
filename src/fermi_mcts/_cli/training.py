"""`fermi train-spring`, `train-adapter` and `calibrate`: fitting weights, and fitting ranges."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

import typer
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from fermi_mcts._cli.flags import OverwriteFlag
from fermi_mcts._cli.terminal import complain, err, out, remark, report_line
from fermi_mcts._extras import require_extra
from fermi_mcts._files import Destination, check_output
from fermi_mcts._models import DEFAULT_MODEL
from fermi_mcts._research import calibration
from fermi_mcts._text import one_line, so_many

SPRING_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

Device = Annotated[Literal["cpu", "cuda", "mps"], typer.Option(help="Where to train.")]


def train_spring(
    data: Annotated[Path, typer.Argument(help="JSON Lines of question, answer and passages.")],
    checkpoint: Annotated[Path, typer.Option("--out", help="The .safetensors file to write.")],
    model: Annotated[str, typer.Option(help="A Hugging Face name or a folder.")] = SPRING_MODEL,
    limit: Annotated[int | None, typer.Option(min=2, help="Use only this many rows.")] = None,
    epochs: Annotated[int, typer.Option(min=1, max=100, help="Passes over the rows.")] = 3,
    learning_rate: Annotated[
        float, typer.Option(min=1e-8, max=1, help="AdamW's learning rate.")
    ] = 1e-4,
    held_out: Annotated[
        int | None, typer.Option(min=1, help="Rows kept for the test. Default: a tenth, up to 100.")
    ] = None,
    device: Device = "cpu",
    overwrite: OverwriteFlag = False,
) -> None:
    """Train the SPRING baseline, for --method spring. Run it again to resume."""
    require_extra("train", "Training")
    check_output(checkpoint, overwrite=overwrite)
    from fermi_mcts._research.runs import paired_differences
    from fermi_mcts._research.training import spring

    rows = spring.read_examples(data, limit)
    with training_progress() as on_step:
        outcome = spring.train_spring(
            model,
            rows,
            checkpoint,
            epochs=epochs,
            learning_rate=learning_rate,
            on_step=on_step,
            held_out=held_out,
            device=device,
        )
    tested = so_many(len(outcome.trained), "held-out row")
    report_line(
        f"Loss on {tested}: {outcome.loss_before:.3f} before, "
        f"{outcome.loss_after:.3f} after. Wrote {checkpoint}."
    )
    sides = outcome.trained, outcome.alone
    gaps = paired_differences(*({str(n): row for n, row in enumerate(side)} for side in sides))
    for place, (name, gap) in enumerate(zip(("Exact match", "F1"), gaps, strict=True)):
        trained, alone = (fmean(row[place] for row in side) for side in sides)
        report_line(f"{name}: {trained:.3f}, against {alone:.3f} from the passages alone: {gap}.")


def train_adapter(
    file: Annotated[Path, typer.Option("--out", help="The .safetensors file to write.")],
    model: Annotated[str, typer.Option(help="A Hugging Face name or a folder.")] = DEFAULT_MODEL,
    epochs: Annotated[int, typer.Option(min=1, max=100, help="Passes over the examples.")] = 1,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only this many examples.")] = None,
    start: Annotated[
        Path | None, typer.Option("--from", help="Continue training this adapter.")
    ] = None,
    more: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            metavar="<path>",
            help="Extra examples, as JSON Lines of prompt and reply.",
        ),
    ] = None,
    device: Device = "cpu",
    overwrite: OverwriteFlag = False,
) -> None:
    """Fine-tune a model to write sheets. Run it again to resume."""
    require_extra("train", "Training")
    check_output(file, overwrite=overwrite)
    from fermi_mcts._research.training import adapter, worked

    texts = worked.training_texts(limit, more or ())
    with training_progress() as show:
        adapter.train_adapter(
            model, texts, file, epochs=epochs, on_step=show, start=start, device=device
        )
    remark(f"Wrote {file}. Use it with --adapter-file.")


def calibrate(
    folders: Annotated[list[Path], typer.Argument(help="Folders from `fermi eval`.")],
    file: Annotated[Path, typer.Option("--out", help="The JSON file to write.")],
    overwrite: OverwriteFlag = False,
) -> None:
    """Fit a model's ranges to its errors in `fermi eval` runs."""
    destination = Destination(file, overwrite=overwrite)
    fitted = calibration.calibrate(folders)
    destination.write(f"{fitted.calibration.model_dump_json()}\n".encode())
    table = Table("80% range", "Coverage", "Median width", "Interval score", box=None)
    parts = fitted.by_folder.items() if len(folders) > 1 else ()
    for name, check in (
        ("By evidence", fitted.by_evidence),
        *((f"  {one_line(folder.name)}", part) for folder, part in parts),
        ("Fixed width", fitted.fixed_width),
    ):
        figures = (f"{check.median_width:.2f} decades", f"{check.interval_score:.2f}")
        table.add_row(Text(name), f"{check.coverage:.1%}", *figures)
    out.print(table)
    answers = len(fitted.calibration.ratios)
    remark(f"Cross-validated on {answers:,} answers. Wrote {file}. Use it with --calibration.")


@contextmanager
def training_progress() -> Iterator[Callable[[int, int, float], None]]:
    """Yields what to call with each step's number, the number of steps, and the loss."""
    try:
        with Progress(console=err, transient=True) as progress:
            task = progress.add_task("Training", total=None)

            def show(step: int, steps: int, loss: float) -> None:
                about = f"Step {step} of {steps}, loss {loss:.3f}"
                progress.update(task, completed=step, total=steps, description=about)
                if not err.is_terminal:
                    remark(about)

            yield show
    except KeyboardInterrupt:
        complain("Interrupted. The same command resumes the training.")
        raise
