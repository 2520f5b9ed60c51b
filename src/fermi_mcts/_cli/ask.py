"""`fermi ask` and `fermi refine`: a question for the model, alone or at a prompt."""

import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from fermi_mcts._api import Estimate, load, summary
from fermi_mcts._api.calculation import calc, refine
from fermi_mcts._api.estimates import Progress, answer, check_model, model_for, prepare
from fermi_mcts._api.methods import DEFAULT_METHOD, METHODS
from fermi_mcts._cli.display import INDENT, sheet_so_far
from fermi_mcts._cli.flags import JsonFlag, OverwriteFlag, SeedFlag, assignments
from fermi_mcts._cli.settings import MethodFlag, with_settings
from fermi_mcts._cli.sheets import (
    InPlaceFlag,
    RunArgument,
    SaveFlag,
    deliver,
    deliver_change,
    destination_for,
    opened_run,
)
from fermi_mcts._cli.terminal import err, remark
from fermi_mcts._errors import InputError
from fermi_mcts._models import Model, ModelOptions, model_name
from fermi_mcts._search.problem import Problem
from fermi_mcts._text import one_line

LONG_RUN = 10_000
"""A question forecast to take more tokens than this says so first."""


@with_settings
def ask(
    ctx: typer.Context,
    question: Annotated[
        str | None, typer.Argument(help="The question, in quotes. Omit it for a prompt.")
    ] = None,
    *,
    unit: Annotated[str | None, typer.Option(help="The answer's unit, such as km or USD.")] = None,
    given: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A figure that you know. Repeatable."),
    ] = None,
    run: Annotated[
        Path | None,
        typer.Option("--from", help="Ask a follow-up to this run file."),
    ] = None,
    method: MethodFlag = DEFAULT_METHOD,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    save: Annotated[Path | None, typer.Option(help="Save the result as a run file.")] = None,
    overwrite: OverwriteFlag = False,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Answer a question, or open an interactive prompt.

    The everyday options are --unit, --given, --docs, --from, --save, --effort and --model.
    Most of the others tune the search, and their defaults depend on --method.
    """
    facts = assignments(given)

    def problem_for(text: str, earlier: Estimate | None = None) -> Problem:
        problem = prepare(
            text,
            method=method,
            unit=unit,
            seed=seed,
            given=facts,
            settings=settings,
            earlier=earlier,
        )
        check_model(problem, model_name(options))
        return problem

    model = cache(partial(model_for, method, options, ctx.obj))
    if question is not None:
        destination = destination_for(save, overwrite)
        estimate = answer_live(problem_for(question, load(run) if run else None), model())
        deliver(estimate, destination, as_json)
        return
    if save:
        raise InputError("--save needs a question. At the prompt, type save.")
    if run:
        raise InputError("--from needs a follow-up. At the prompt, type open and the file's name.")
    problem_for("How much?")  # A wrong flag is refused at once.
    from fermi_mcts._cli.prompt import ModelCalls, Repl  # One question starts sooner without it.

    def thought(work: Callable[..., Estimate], *arguments: object) -> Estimate:
        loaded = model()
        with err.status("Thinking"):
            return work(*arguments, model=loaded, seed=seed, **settings)

    calls = ModelCalls(
        ask=lambda text, earlier: answer_live(problem_for(text, earlier), model()),
        fill=partial(thought, calc),
        split=partial(thought, refine),
    )
    repl = Repl(calls, seed=seed, as_json=as_json, overwrite=overwrite)
    if not repl.run() and not sys.stdin.isatty():
        raise typer.Exit(1)


def answer_live(problem: Problem, model: Model, *, hidden: bool = False) -> Estimate:
    """Unless `hidden`, a terminal shows the rows as they come, and then the best sheet so far."""
    requests, tokens = METHODS[problem.method].forecast(problem.settings)
    if tokens > LONG_RUN:
        remark(
            f"Expect about {requests:,} requests and {tokens:,} tokens: minutes, on a CPU. "
            "--time or Ctrl-C gives the best answer so far."
        )
    if hidden or not err.is_terminal:
        with err.status("Thinking"):
            return answer(problem, model)
    spinner = Spinner("dots", "Thinking", style="status.spinner")
    with Live(spinner, console=err, transient=True, refresh_per_second=8) as live:

        def show(progress: Progress) -> None:
            working: RenderableType = Text("\n".join(map(one_line, progress.rows)), "dim")
            if best := progress.best:
                spinner.update(text=Text(f"So far: {summary.figure(best)}"))
                working = sheet_so_far(best)
            live.update(Group(spinner, Padding(working, (0, 0, 0, INDENT))), refresh=True)

        return answer(problem, model, show)


@with_settings
def refine_run(
    run: RunArgument,
    name: Annotated[str, typer.Argument(help="The name of the input to split.")],
    *,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    save: SaveFlag = None,
    overwrite: InPlaceFlag = False,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Have the model break one input of a run into parts."""
    estimate, destination = opened_run(run, save, overwrite)
    keywords: dict[str, Any] = options.model_dump(exclude_unset=True) | settings
    with err.status("Thinking"):
        refined = refine(estimate, name, seed=seed, **keywords)
    deliver_change(refined, destination, as_json)
