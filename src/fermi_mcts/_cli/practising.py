"""`fermi practice`: a student's own breakdown first, and ours after."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from fermi_mcts._cli.asking import answer_live
from fermi_mcts._cli.display import print_estimate, print_feedback
from fermi_mcts._cli.flags import JsonFlag, SeedFlag, assignments, with_model_options
from fermi_mcts._cli.method_flags import with_settings
from fermi_mcts._cli.terminal import complain, err, remark
from fermi_mcts._errors import InputError
from fermi_mcts._methods import prepare
from fermi_mcts._methods.checks import check_model
from fermi_mcts._models import ModelOptions, model_name, open_model
from fermi_mcts._practice import compare
from fermi_mcts._quantities import Unknown, format_formula, parse_formula, unknowns
from fermi_mcts._sheet import load, worksheet
from fermi_mcts._text import one_line


@with_model_options
@with_settings
def practice(
    question: Annotated[
        str, typer.Argument(help="A question, or a run file (.json), which needs no model.")
    ],
    *,
    formula: Annotated[str | None, typer.Option(help="Your formula. Default: ask for it.")] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Your figure for a name. Repeatable."),
    ] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Enter your own breakdown, and then see how it compares with ours."""
    if question.lower().endswith(".json"):
        estimate = load(question)
        formula, figures = _attempt(estimate.question, formula, assignments(values))
    else:
        inquiry = prepare(question, seed=seed, settings=settings)
        check_model(inquiry, model_name(options))
        formula, figures = _attempt(inquiry.question, formula, assignments(values))
        estimate = answer_live(inquiry, open_model(options))
    feedback = compare(estimate, formula, figures)
    if as_json:
        print(feedback.model_dump_json(ensure_ascii=True))
        return
    print_feedback(feedback)
    print_estimate(estimate)


def _attempt(
    question: str, formula: str | None, figures: dict[str, str]
) -> tuple[str, dict[str, str]]:
    """The student's formula and figures, checked before any of ours are shown."""
    if formula is not None and figures:
        worksheet(formula, figures)
        return formula, figures
    if figures:
        raise InputError("--set needs --formula.")
    err.print(one_line(question), style="bold")
    remark("Write a formula with names in brackets, such as [homes] * [pets per home].")
    remark("Then give each name a figure or a range, with its unit: 20 to 60 kg.")
    while True:
        formula = formula or _entered("Your formula", parse_formula)
        figures = {
            each.name: _entered(each.name, partial(_check_figure, each))
            for each in unknowns(parse_formula(formula))
        }
        try:
            worksheet(formula, figures)
        except InputError as error:
            complain(str(error))
            formula = None
        else:
            err.line()
            return formula, figures


def _check_figure(unknown: Unknown, text: str) -> None:
    worksheet(format_formula(unknown, units=True), {unknown.name: text})


def _entered(prompt: str, check: Callable[[str], object]) -> str:
    """Ask until the reply passes the check, so that a slip costs one line and not the attempt."""
    while True:
        err.print(f"{one_line(prompt)}: ", end="", soft_wrap=True)
        line = sys.stdin.readline()
        err.line(int(not (line and sys.stdin.isatty())))
        if not line:
            raise InputError("The input ended before your breakdown was complete.")
        try:
            check(line.strip())
        except InputError as error:
            complain(str(error))
        else:
            return line.strip()
