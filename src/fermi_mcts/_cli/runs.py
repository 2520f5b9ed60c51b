"""What eval, batch and reproduce share: their flags, their workers and their progress."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from pydantic import Field
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from fermi_mcts._cli.flags import Command, spread
from fermi_mcts._cli.method_flags import with_settings
from fermi_mcts._cli.question import LONG_RUN
from fermi_mcts._cli.terminal import err, remark
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._evaluation.configuration import Trial
from fermi_mcts._evaluation.datasets import DATASETS
from fermi_mcts._evaluation.log import Entry
from fermi_mcts._evaluation.runner import Watcher, Workload
from fermi_mcts._evaluation.workers import Crew, Loss, Worker
from fermi_mcts._models import ModelOptions, open_model
from fermi_mcts._options import Options

SECONDS_BETWEEN_LINES = 30
"""Of progress, where standard error is a file and cannot hold a bar."""

QuestionsArgument = Annotated[
    str, typer.Argument(help=f"A file of questions and answers, or one of: {', '.join(DATASETS)}.")
]
DataFlag = Annotated[Path | None, typer.Option(help="A folder that holds a named set's files.")]


class RunFlags(Options):
    limit: int | None = Field(None, ge=1, description="Only the first N questions.")
    seed: int = Field(0, description="The same seed gives the same result.")
    ray: str | None = Field(None, description="A Ray cluster's address, or `local`.")
    workers: int = Field(1, ge=1, le=4096, description="Copies of the model, with --ray.")
    gpus: float | None = Field(None, ge=0, le=1, description="Each worker's share of a GPU.")


def with_run_flags(command: Command) -> Command:
    """Turn the parameters `flags`, `settings` and `options` into flags."""
    command = spread(command, "flags", RunFlags.model_fields, RunFlags.checked)
    return with_settings(command)


@contextmanager
def hired(options: ModelOptions, flags: RunFlags) -> Iterator[Crew]:
    if flags.ray is None:
        if flags.gpus or flags.workers > 1:
            raise InputError("--workers and --gpus need --ray, such as --ray local.")
        yield Worker(options, open_model)
        return
    from fermi_mcts._evaluation.cluster import Cluster

    gpus = float(options.device == "cuda") if flags.gpus is None else flags.gpus
    with Cluster(options, open_model, flags.ray, flags.workers, gpus) as cluster:
        yield cluster


def watcher(trial: Trial, label: str) -> Watcher:
    def watch(outcomes: Iterable[Entry | Loss], workload: Workload) -> Iterator[Entry | Loss]:
        done, total = workload.done, workload.total
        if done:
            remark(f"{label}: resuming, with {done:,} of {total:,} questions done.")
        requests, tokens = trial.forecast(workload.pending)
        if tokens > LONG_RUN:
            remark(f"{label}: expect about {requests:,} requests and {tokens:,} tokens.")
        columns = TextColumn(label, markup=False), BarColumn(), MofNCompleteColumn()
        status = TextColumn("{task.description}")
        started = printed = time.monotonic()
        with Progress(*columns, status, console=err, disable=not err.is_terminal) as bar:
            task = bar.add_task("", total=total, completed=done)
            for count, outcome in enumerate(outcomes, 1):
                yield outcome
                if isinstance(outcome, Loss):
                    remark(f"Question {outcome.question.row} was lost: {outcome.reason}")
                elif outcome.failure:
                    remark(f"Question {outcome.row} failed: {outcome.failure.reason}")
                now = time.monotonic()
                left = timedelta(seconds=round(workload.seconds_left(count, now - started)))
                bar.update(task, advance=1, description=f"{left} left")
                if bar.disable and (count == 1 or now - printed > SECONDS_BETWEEN_LINES):
                    remark(f"{label}: {done + count:,} of {total:,}, {left} left")
                    printed = now

    return watch


def check_none_lost(outcomes: Sequence[object]) -> None:
    if lost := sum(isinstance(outcome, Loss) for outcome in outcomes):
        raise FermiError(
            f"{lost:,} of {len(outcomes):,} questions were lost to faults that may pass. "
            "Run the same command to ask them again."
        )
