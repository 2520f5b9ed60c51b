"""What eval, batch and reproduce share: their workers, and their progress on standard error."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from pydantic import Field
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from fermi_mcts._cli.asking import LONG_RUN
from fermi_mcts._cli.flags import Command, spread
from fermi_mcts._cli.terminal import err, remark
from fermi_mcts._errors import InputError
from fermi_mcts._evaluation.configuration import Trial
from fermi_mcts._evaluation.datasets import DATASETS
from fermi_mcts._evaluation.log import Entry
from fermi_mcts._evaluation.runner import Watcher
from fermi_mcts._evaluation.workers import Crew, Worker
from fermi_mcts._models import ModelOptions, open_model
from fermi_mcts._options import Options

SECONDS_BETWEEN_LINES = 30
"""Of progress, where standard error is a file and cannot hold a bar."""

QuestionsArgument = Annotated[
    str, typer.Argument(help=f"A file of questions and answers, or one of: {', '.join(DATASETS)}.")
]
DataFlag = Annotated[Path | None, typer.Option(help="A folder that holds a named set's files.")]
LimitFlag = Annotated[int | None, typer.Option(min=1, help="Only the first N questions.")]


class Staffing(Options):
    ray: str | None = Field(None, description="A Ray cluster's address, or `local`.")
    workers: int = Field(1, ge=1, le=4096, description="Copies of the model, with --ray.")
    gpus: float | None = Field(None, ge=0, le=1, description="Each worker's share of a GPU.")


def with_staffing(command: Command) -> Command:
    """Turn the parameter `staffing` into flags."""
    return spread(command, "staffing", Staffing.model_fields, Staffing.checked)


@contextmanager
def hired(options: ModelOptions, staffing: Staffing) -> Iterator[Crew]:
    if staffing.ray is None:
        if staffing.gpus or staffing.workers > 1:
            raise InputError("--workers and --gpus need --ray, such as --ray local.")
        yield Worker(options, open_model)
        return
    from fermi_mcts._evaluation.cluster import Cluster

    gpus = float(options.device == "cuda") if staffing.gpus is None else staffing.gpus
    with Cluster(options, open_model, staffing.ray, staffing.workers, gpus) as cluster:
        yield cluster


def watcher(trial: Trial, label: str) -> Watcher:
    def watch(entries: Iterable[Entry], done: int, total: int) -> Iterator[Entry]:
        if done:
            remark(f"{label}: resuming, with {done:,} of {total:,} questions done.")
        requests, tokens = trial.forecast(total - done)
        if tokens > LONG_RUN:
            remark(f"{label}: expect about {requests:,} requests and {tokens:,} tokens.")
        columns = TextColumn(label, markup=False), BarColumn(), MofNCompleteColumn()
        status = TextColumn("{task.description}")
        started = printed = time.monotonic()
        with Progress(*columns, status, console=err, disable=not err.is_terminal) as bar:
            task = bar.add_task("", total=total, completed=done)
            for count, entry in enumerate(entries, 1):
                yield entry
                if entry.failure:
                    remark(f"Question {entry.row} failed: {entry.failure.reason}")
                now = time.monotonic()
                left = timedelta(seconds=round((now - started) / count * (total - done - count)))
                bar.update(task, advance=1, description=f"{left} left")
                if bar.disable and (count == 1 or now - printed > SECONDS_BETWEEN_LINES):
                    remark(f"{label}: {done + count:,} of {total:,}, {left} left")
                    printed = now

    return watch
