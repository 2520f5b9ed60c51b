"""`fermi eval` and `fermi batch`: a file of questions, with known answers or without."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from fermi_mcts._cli.flags import JsonFlag
from fermi_mcts._cli.method_flags import MethodFlag
from fermi_mcts._cli.runs import (
    DataFlag,
    QuestionsArgument,
    RunFlags,
    check_none_lost,
    hired,
    watcher,
    with_run_flags,
)
from fermi_mcts._cli.terminal import out as console
from fermi_mcts._cli.terminal import remark
from fermi_mcts._errors import FermiError, ModelError
from fermi_mcts._evaluation.answers import check_destination, write_answers
from fermi_mcts._evaluation.configuration import Trial
from fermi_mcts._evaluation.datasets import keyed_questions
from fermi_mcts._evaluation.log import LOG, Entry, read_log
from fermi_mcts._evaluation.questions import Question, read_questions
from fermi_mcts._evaluation.results import DECADES, Result
from fermi_mcts._evaluation.runner import run
from fermi_mcts._evaluation.scores import summarize
from fermi_mcts._evaluation.workers import Loss
from fermi_mcts._methods import DEFAULT_METHOD
from fermi_mcts._models import ModelOptions

SOURCES_SHOWN = 8


@with_run_flags
def evaluate(
    file: QuestionsArgument,
    *,
    out: Annotated[Path, typer.Option(help="The run's folder. A rerun goes on where it stopped.")],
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
    with hired(options, flags) as crew:
        watch = watcher(trial, method)
        outcomes = run(
            trial, questions, out, crew, name=Path(file).name, limit=flags.limit, watch=watch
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
    file: Annotated[Path, typer.Argument(help="Questions, as text, CSV, xlsx or JSON.")],
    *,
    out: Annotated[Path, typer.Option(help="The answers: a .csv or .jsonl file.")],
    log: Annotated[
        Path | None, typer.Option(help="The folder that lets a rerun go on. Default: OUT.run.")
    ] = None,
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
    wanted = questions[: flags.limit]
    try:
        with hired(options, flags) as crew:
            watch = watcher(trial, method)
            outcomes = run(trial, questions, folder, crew, limit=flags.limit, watch=watch)
    except ModelError as fault:  # What was answered before it is still handed over.
        if (folder / LOG).exists():
            _hand_over(out, folder, wanted, [Loss(each, str(fault)) for each in wanted])
        raise
    answered = _hand_over(
        out, folder, wanted, [each for each in outcomes if isinstance(each, Loss)]
    )
    check_none_lost(outcomes)
    if not answered:
        raise FermiError(f"No question was answered. {out} gives the reasons.")


def _hand_over(out: Path, folder: Path, questions: list[Question], losses: list[Loss]) -> int:
    """Write a row for each question, from the log or else its loss. Counts those answered."""
    found: dict[str, Entry | Loss] = {loss.question.id: loss for loss in losses}
    rows = {question.id: question.row for question in questions}
    logged = (
        [each for each in read_log(folder) if each.id in rows] if (folder / LOG).exists() else []
    )
    found |= {entry.id: entry.model_copy(update={"row": rows[entry.id]}) for entry in logged}
    if rows.keys() - found.keys():
        raise FermiError(f"The log in {folder} has lost lines. Delete the folder, and run again.")
    write_answers(out, [found[id] for id in rows])
    answered = sum(entry.estimate is not None for entry in logged)
    remark(f"Answered {answered:,} of {len(rows):,} questions, in {out}.")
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
