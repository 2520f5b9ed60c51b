"""`fermi report` and `fermi reproduce`: the paper's tables, from logs or from nothing."""

from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from fermi_mcts._cli.evaluation import (
    DataFlag,
    QuestionsArgument,
    RunFlags,
    check_none_lost,
    watcher,
    with_run_flags,
    workers_for,
)
from fermi_mcts._cli.flags import OverwriteFlag
from fermi_mcts._cli.terminal import remark
from fermi_mcts._errors import InputError
from fermi_mcts._files import check_output
from fermi_mcts._models import ModelOptions
from fermi_mcts._research.configuration import Trial
from fermi_mcts._research.datasets import count_of, keyed_questions
from fermi_mcts._research.grid import grid, matched, narrowed, seconds_so_far, step_bandwidths
from fermi_mcts._research.report import REPORT, write_report
from fermi_mcts._research.runner import run
from fermi_mcts._research.runs import load_runs
from fermi_mcts._text import so_many


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(help="Folders from `fermi eval`, or their parent."),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the report.")] = Path("report"),
    bandwidths: Annotated[
        bool, typer.Option("--bandwidths", help="Add the scores at other answer bandwidths.")
    ] = False,
    overwrite: OverwriteFlag = False,
) -> None:
    """Turn runs into the paper's tables and figure. It needs no model."""
    print(write_report(load_runs(folders), out, bandwidths=bandwidths, overwrite=overwrite), end="")
    remark(f"The report's files are in {out}.")


@with_run_flags
def reproduce(
    ctx: typer.Context,
    file: QuestionsArgument = "fermi-test",
    *,
    out: Annotated[Path, typer.Option(help="The folder for the runs and the report.")],
    method: Annotated[str, typer.Option(help="The search to vary: paper or fermi-mcts.")] = "paper",
    full: Annotated[
        bool, typer.Option("--full", help="Use the paper's N=32, K=8, m=16, not N=8, K=3, m=8.")
    ] = False,
    only: Annotated[
        str, typer.Option(metavar="RUN,RUN", help="Do only these runs. --plan lists their names.")
    ] = "",
    plan: Annotated[
        bool, typer.Option("--plan", help="List the runs and their expected cost, and stop.")
    ] = False,
    bandwidths: Annotated[
        bool, typer.Option("--bandwidths", help="Compare kernel bandwidths, not methods.")
    ] = False,
    overwrite: OverwriteFlag = False,
    data: DataFlag = None,
    flags: RunFlags,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Run the paper's experiments, and report on them. Run it again to resume."""
    trials = grid(method, settings, flags.seed, full=full)
    if bandwidths:
        trials = step_bandwidths(method, trials[method])
    trials = narrowed(trials, only.replace(",", " ").split())
    if plan:
        count = count_of(file, data)
        _forecast(trials, min(count, flags.limit or count), out, each_run=True)
        return
    check_output(out / "report" / REPORT, overwrite=overwrite, rerun=True)
    questions = keyed_questions(file, data)
    _forecast(trials, len(questions[: flags.limit]), out, each_run=False)
    options = options.model_copy(update={"cache": options.cache or out / "cache.sqlite"})
    outcomes = []
    with workers_for(options, flags, ctx.obj) as workers:
        for name, planned in trials.items():
            trial = matched(name, planned, out)
            watch = watcher(trial, name)
            outcomes += run(
                trial,
                questions,
                out / name,
                workers,
                name=Path(file).name,
                limit=flags.limit,
                watch=watch,
            )
    report([out], out / "report", bandwidths, overwrite)
    check_none_lost(outcomes)


def _forecast(trials: dict[str, Trial], count: int, out: Path, *, each_run: bool) -> None:
    """What is still to be spent, and for a run that has begun, the hours at its pace so far."""
    costs, hours = [], []
    for name, planned in trials.items():
        trial = planned
        with suppress(InputError):  # Until its search has run, a control has only the forecast.
            trial = matched(name, planned, out)
        seconds = seconds_so_far(out / name, trial)
        left = max(0, count - len(seconds))
        costs.append(trial.forecast(left))
        hours += [left * fmean(seconds) / 3600] if seconds else []
        if each_run:
            pace = f"; {hours[-1]:,.1f} hours left" if seconds else ""
            print(f"{name:<32}{_cost(costs[-1:]) + pace if left else 'done'}")
    if "paper" in trials:
        budget = trials["paper"].settings
        remark(f"The budget is N={budget.iterations}, K={budget.candidates}, m={budget.samples}.")
    remark(f"{so_many(len(trials), 'run')} of {so_many(count, 'question')}: {_cost(costs)}.")
    if any(hours):
        remark(
            f"At the pace so far, what has begun needs {sum(hours):,.1f} hours more at most. "
            "If questions were answered side by side, divide by how many were."
        )


def _cost(costs: list[tuple[int, int]]) -> str:
    requests, tokens = map(sum, zip(*costs, strict=True))
    return f"about {requests:,} requests and {tokens:,} tokens"
