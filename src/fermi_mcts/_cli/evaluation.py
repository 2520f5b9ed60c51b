"""`fermi eval` and `fermi batch`: a file of questions, with known answers or without."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import Field
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Table

from fermi_mcts._api.methods import DEFAULT_METHOD
from fermi_mcts._cli.ask import LONG_RUN
from fermi_mcts._cli.flags import Command, JsonFlag, OverwriteFlag, spread
from fermi_mcts._cli.settings import MethodFlag, with_settings
from fermi_mcts._cli.terminal import err, remark
from fermi_mcts._cli.terminal import out as console
from fermi_mcts._errors import FermiError, InputError, ModelError
from fermi_mcts._files import Destination, check_output
from fermi_mcts._models import ModelOptions, Opener
from fermi_mcts._record import Options
from fermi_mcts._research.answers import answers_file, check_destination
from fermi_mcts._research.configuration import Trial
from fermi_mcts._research.datasets import DATASETS, keyed_questions
from fermi_mcts._research.questions import Question, read_questions
from fermi_mcts._research.results import DECADES, LOG, LogEntry, Result, read_log
from fermi_mcts._research.runner import Loss, Watcher, Worker, Workers, Workload, run
from fermi_mcts._research.runs import summarize

SECONDS_BETWEEN_LINES = 30
"""Of progress, where standard error is a file and cannot hold a bar."""

QuestionsArgument = Annotated[
    str, typer.Argument(help=f"A file of questions and answers, or one of: {', '.join(DATASETS)}.")
]
DataFlag = Annotated[Path | None, typer.Option(help="Read a named set from this folder.")]


class RunFlags(Options):
    limit: int | None = Field(None, ge=1, description="Run only this many questions.")
    seed: int = Field(0, description="The same seed gives the same result.")
    ray: str | None = Field(None, description="A Ray cluster's address, or `local`.")
    workers: int = Field(1, ge=1, le=4096, description="The number of workers, with --ray.")
    gpus: float | None = Field(None, ge=0, le=1, description="Each worker's share of a GPU.")


def with_run_flags(command: Command) -> Command:
    """Turn the parameters `flags`, `settings` and `options` into flags."""
    command = spread(command, "flags", RunFlags.model_fields, RunFlags.checked)
    return with_settings(command)


@contextmanager
def workers_for(options: ModelOptions, flags: RunFlags, opener: Opener) -> Iterator[Workers]:
    if flags.ray is None:
        if flags.gpus or flags.workers > 1:
            raise InputError("--workers and --gpus need --ray, such as --ray local.")
        yield Worker(options, opener)
        return
    from fermi_mcts._research.cluster import Cluster

    gpus = float(options.device == "cuda") if flags.gpus is None else flags.gpus
    with Cluster(options, opener, flags.ray, flags.workers, gpus) as cluster:
        yield cluster


def watcher(trial: Trial, label: str) -> Watcher:
    def watch(outcomes: Iterable[LogEntry | Loss], workload: Workload) -> Iterator[LogEntry | Loss]:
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


SOURCES_SHOWN = 8


@with_run_flags
def evaluate(
    ctx: typer.Context,
    file: QuestionsArgument,
    *,
    out: Annotated[Path, typer.Option(help="The folder for the results. A rerun resumes there.")],
    method: MethodFlag = DEFAULT_METHOD,
    data: DataFlag = None,
    as_json: JsonFlag = False,
    flags: RunFlags,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Score a method on questions with known answers."""
    trial = Trial.of(method, settings, flags.seed)
    questions = keyed_questions(file, data)
    with workers_for(options, flags, ctx.obj) as workers:
        watch = watcher(trial, method)
        outcomes = run(
            trial, questions, out, workers, name=Path(file).name, limit=flags.limit, watch=watch
        )
    if results := [each for each in outcomes if isinstance(each, Result)]:
        summary = summarize(results) | {"lost": len(outcomes) - len(results)}
        if as_json:
            print(json.dumps({"method": method, "seed": flags.seed, **summary}))
        else:
            _print_summary(summary)
    check_none_lost(outcomes)


@with_run_flags
def batch(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(help="Questions, as text, CSV, xlsx or JSON.")],
    *,
    out: Annotated[Path, typer.Option(help="The answers: a .csv or .jsonl file.")],
    log: Annotated[
        Path | None, typer.Option(help="The folder that lets a rerun resume. Default: OUT.run.")
    ] = None,
    overwrite: OverwriteFlag = False,
    method: MethodFlag = DEFAULT_METHOD,
    flags: RunFlags,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Answer a file of questions."""
    trial = Trial.of(method, settings, flags.seed)
    check_destination(out, file)
    questions = read_questions(file, keyed=False)
    folder = log or out.with_name(f"{out.name}.run")
    if not (folder / LOG).exists():  # Then this is no rerun, and any answers are another run's.
        check_output(out, overwrite=overwrite)
    answers = Destination(out, overwrite=overwrite, rerun=True)
    wanted = questions[: flags.limit]
    try:
        with workers_for(options, flags, ctx.obj) as workers:
            watch = watcher(trial, method)
            outcomes = run(trial, questions, folder, workers, limit=flags.limit, watch=watch)
    except ModelError as fault:  # What was answered before it is still handed over.
        if (folder / LOG).exists():
            _hand_over(answers, folder, wanted, [Loss(each, str(fault)) for each in wanted])
        raise
    answered = _hand_over(
        answers, folder, wanted, [each for each in outcomes if isinstance(each, Loss)]
    )
    check_none_lost(outcomes)
    if not answered:
        raise FermiError(f"No question was answered. {out} gives the reasons.")


def _hand_over(
    out: Destination, folder: Path, questions: list[Question], losses: list[Loss]
) -> int:
    """Write a row for each question, from the log or else its loss. Counts those answered."""
    found: dict[str, LogEntry | Loss] = {loss.question.id: loss for loss in losses}
    rows = {question.id: question.row for question in questions}
    logged = (
        [each for each in read_log(folder) if each.id in rows] if (folder / LOG).exists() else []
    )
    found |= {entry.id: entry.model_copy(update={"row": rows[entry.id]}) for entry in logged}
    if rows.keys() - found.keys():
        raise FermiError(f"The log in {folder} has lost lines. Delete the folder, and run again.")
    out.write(answers_file([found[id] for id in rows], out.path.suffix))
    answered = sum(entry.estimate is not None for entry in logged)
    remark(f"Answered {answered:,} of {len(rows):,} questions, in {out.path}.")
    return answered


def _print_summary(summary: dict[str, Any]) -> None:
    table = Table("", "n", "failed", *(f"fp@{k}" for k in DECADES), box=None, pad_edge=False)
    sources = sorted(summary["sources"].items(), key=lambda pair: -pair[1]["n"])
    for name, figures in [("All", summary), *sources[:SOURCES_SHOWN]]:
        scores = (
            f"{figures[f'fp@{k}']:.3f} ± {_or_dash(figures[f'fp@{k}_se'], '.3f')}" for k in DECADES
        )
        table.add_row(name, f"{figures['n']:,}", f"{figures['failed']:,}", *scores)
    console.print(table)
    if len(sources) > SOURCES_SHOWN:
        console.print(f"--json has all {len(sources)} sources.")
    console.print(
        f"\nMedian error     {_or_dash(summary['median_error'], '.2f')} decades"
        f"\nWithin 2×, 10×   {summary['within_2x']:.0%}, {summary['within_10x']:.0%}"
        f"\nRange            holds {summary['coverage']:.0%} of the keys; "
        f"median width {_or_dash(summary['median_width'], '.2f')} decades"
        f"\nUnit mismatches  {summary['unit_mismatches']:,}"
        f"\nA question       {summary['tokens_per_question']:,.0f} tokens, "
        f"{summary['seconds_per_question']:.1f} s"
    )


def _or_dash(figure: float | None, style: str) -> str:
    return "–" if figure is None else format(figure, style)
