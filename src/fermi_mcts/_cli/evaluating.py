"""`fermi eval` and `fermi batch`: a file of questions, with known answers or without."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from fermi_mcts._cli.flags import JsonFlag, MethodFlag, SeedFlag, with_model_options, with_settings
from fermi_mcts._cli.running import (
    DataFlag,
    LimitFlag,
    QuestionsArgument,
    Staffing,
    hired,
    watcher,
    with_staffing,
)
from fermi_mcts._cli.terminal import out as console
from fermi_mcts._cli.terminal import remark
from fermi_mcts._errors import FermiError
from fermi_mcts._evaluation.answers import check_destination, write_answers
from fermi_mcts._evaluation.configuration import Trial
from fermi_mcts._evaluation.datasets import keyed_questions
from fermi_mcts._evaluation.log import read_log
from fermi_mcts._evaluation.questions import read_questions
from fermi_mcts._evaluation.results import DECADES
from fermi_mcts._evaluation.runner import run
from fermi_mcts._evaluation.scores import summarize
from fermi_mcts._methods import DEFAULT_METHOD
from fermi_mcts._models import ModelOptions

SOURCES_SHOWN = 8


@with_model_options
@with_settings
@with_staffing
def evaluate(
    file: QuestionsArgument,
    *,
    out: Annotated[Path, typer.Option(help="The run's folder. A rerun goes on where it stopped.")],
    method: MethodFlag = DEFAULT_METHOD,
    limit: LimitFlag = None,
    seed: SeedFlag = 0,
    data: DataFlag = None,
    as_json: JsonFlag = False,
    staffing: Staffing,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Score a method on questions with known answers."""
    trial = Trial.of(method, settings, seed)
    questions = keyed_questions(file, data)
    with hired(options, staffing) as crew:
        watch = watcher(trial, method)
        results = run(trial, questions, out, crew, name=Path(file).name, limit=limit, watch=watch)
    summary = summarize(results)
    if as_json:
        print(json.dumps({"method": method, "seed": seed, **summary}))
    else:
        _print_summary(summary)


@with_model_options
@with_settings
@with_staffing
def batch(
    file: Annotated[Path, typer.Argument(help="Questions, as text, CSV or JSON Lines.")],
    *,
    out: Annotated[Path, typer.Option(help="The answers: a .csv or .jsonl file.")],
    log: Annotated[
        Path | None, typer.Option(help="The folder that lets a rerun go on. Default: OUT.run.")
    ] = None,
    method: MethodFlag = DEFAULT_METHOD,
    limit: LimitFlag = None,
    seed: SeedFlag = 0,
    staffing: Staffing,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Answer a file of questions."""
    trial = Trial.of(method, settings, seed)
    check_destination(out, file)
    questions = read_questions(file, keyed=False)
    folder = log or out.with_name(f"{out.name}.run")
    with hired(options, staffing) as crew:
        run(trial, questions, folder, crew, limit=limit, watch=watcher(trial, method))
    logged = {entry.id: entry for entry in read_log(folder)}
    if any(question.id not in logged for question in questions[:limit]):
        raise FermiError(f"The log in {folder} has lost lines. Delete the folder, and run again.")
    entries = [logged[each.id].model_copy(update={"row": each.row}) for each in questions[:limit]]
    write_answers(out, entries)
    answered = sum(entry.estimate is not None for entry in entries)
    if not answered:
        raise FermiError(f"No question was answered. {out} gives the reasons.")
    remark(f"Answered {answered:,} of {len(entries):,} questions, in {out}.")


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
