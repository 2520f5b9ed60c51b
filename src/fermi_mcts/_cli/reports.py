"""`fermi report` and `fermi reproduce`: the paper's tables, from logs or from nothing."""

from pathlib import Path
from typing import Annotated

import typer

from fermi_mcts._cli.runs import (
    DataFlag,
    QuestionsArgument,
    RunFlags,
    check_none_lost,
    hired,
    watcher,
    with_run_flags,
)
from fermi_mcts._cli.terminal import remark
from fermi_mcts._evaluation.configuration import Trial
from fermi_mcts._evaluation.datasets import keyed_questions
from fermi_mcts._evaluation.grid import grid, hours_left, matched, narrowed, step_bandwidths
from fermi_mcts._evaluation.report import write_report
from fermi_mcts._evaluation.runner import run
from fermi_mcts._evaluation.runs import load_runs
from fermi_mcts._models import ModelOptions


def report(
    folders: Annotated[list[Path], typer.Argument(help="Runs of `fermi eval`, or their parent.")],
    out: Annotated[Path, typer.Option(help="For the Markdown, CSV and PNG files.")] = Path(
        "report"
    ),
    bandwidths: Annotated[
        bool, typer.Option("--bandwidths", help="Add the scores at other answer bandwidths.")
    ] = False,
) -> None:
    """Turn runs into the paper's tables and figure. It needs no model."""
    print(write_report(load_runs(folders), out, bandwidths=bandwidths), end="")
    remark(f"The report's files are in {out}.")


@with_run_flags
def reproduce(
    file: QuestionsArgument = "fermi-test",
    *,
    out: Annotated[Path, typer.Option(help="For the runs and the report. A rerun goes on.")],
    method: Annotated[str, typer.Option(help="The search to vary: paper or fermi-mcts.")] = "paper",
    full: Annotated[
        bool, typer.Option("--full", help="The published N=32, K=8, m=16, not N=8, K=3, m=8.")
    ] = False,
    only: Annotated[
        str, typer.Option(metavar="RUN,RUN", help="Only these runs, named as their folders are.")
    ] = "",
    plan: Annotated[
        bool, typer.Option("--plan", help="List the runs and their expected cost, and stop.")
    ] = False,
    bandwidths: Annotated[
        bool, typer.Option("--bandwidths", help="Compare the search's two bandwidths instead.")
    ] = False,
    data: DataFlag = None,
    flags: RunFlags,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Run every baseline and variant of the paper, and report on them."""
    trials = grid(method, settings, flags.seed, full=full)
    if bandwidths:
        trials = step_bandwidths(method, trials[method])
    trials = narrowed(trials, only.replace(",", " ").split())
    questions = keyed_questions(file, data)
    count = len(questions[: flags.limit])
    timed = {name: h for name in trials if (h := hours_left(out / name, count)) is not None}
    if plan:
        for name, trial in trials.items():
            left = f"; {timed[name]:,.1f} hours left" if name in timed else ""
            print(f"{name:<32}{_cost([trial], count)}{left}")
    if "paper" in trials:
        budget = trials["paper"].settings
        remark(f"The budget is N={budget.iterations}, K={budget.candidates}, m={budget.samples}.")
    remark(f"{len(trials)} runs of {count:,} questions: {_cost(list(trials.values()), count)}.")
    if timed:
        remark(
            f"At their pace so far, the {len(timed)} that have begun need "
            f"{sum(timed.values()):,.1f} hours more, divided by the questions answered at once."
        )
    if plan:
        return
    options = options.model_copy(update={"cache": options.cache or out / "cache.sqlite"})
    outcomes = []
    with hired(options, flags) as crew:
        for name, planned in trials.items():
            trial = matched(name, planned, out)
            watch = watcher(trial, name)
            outcomes += run(
                trial,
                questions,
                out / name,
                crew,
                name=Path(file).name,
                limit=flags.limit,
                watch=watch,
            )
    report([out], out / "report", bandwidths)
    check_none_lost(outcomes)


def _cost(trials: list[Trial], questions: int) -> str:
    requests, tokens = map(sum, zip(*(trial.forecast(questions) for trial in trials), strict=True))
    return f"about {requests:,} requests and {tokens:,} tokens"
