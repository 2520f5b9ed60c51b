"""`fermi practice`: a student's own breakdown first, and ours after."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fermi_mcts._api import Estimate, load, own_sheet
from fermi_mcts._api.estimates import check_model, prepare
from fermi_mcts._cli.amendments import amended, completed, is_amendment
from fermi_mcts._cli.ask import answer_live
from fermi_mcts._cli.display import print_estimate, print_sentences
from fermi_mcts._cli.flags import JsonFlag, SeedFlag, assignments
from fermi_mcts._cli.keyboard import Keyboard
from fermi_mcts._cli.settings import with_settings
from fermi_mcts._cli.terminal import complain, err, remark
from fermi_mcts._errors import InputError
from fermi_mcts._models import ModelOptions, model_name
from fermi_mcts._practice import Feedback, check_attempt, review
from fermi_mcts._sheet import ANSWER, Sheet, open_sheet, write_line
from fermi_mcts._text import one_line
from fermi_mcts._units import parse_value

_COMMANDS = {"hint": "the next hint", "show": "your own lines", "quit": "leave, with ours unseen"}


@with_settings
def practice(
    ctx: typer.Context,
    question: Annotated[
        str, typer.Argument(help="A question, or a run file (.json), which needs no model.")
    ],
    *,
    formula: Annotated[str | None, typer.Option(help="Your formula. Default: ask for it.")] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Your figure for a name. Repeatable."),
    ] = None,
    sheet: Annotated[Path | None, typer.Option(help="Your attempt as a .fermi file.")] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
    settings: dict[str, object],
    options: ModelOptions,
) -> None:
    """Try a question yourself, and get hints and feedback."""
    figures = assignments(values)
    if figures and formula is None:
        raise InputError("--set needs --formula.")
    if sheet and formula is not None:
        raise InputError("Give either --sheet or --formula, not both.")
    exercise = _Exercise()
    if question.lower().endswith(".json"):
        estimate = load(question)
        exercise.begin(estimate.question, formula, figures, sheet)
    else:
        problem = prepare(question, seed=seed, settings=settings)
        check_model(problem, model_name(options))
        exercise.begin(problem.question, formula, figures, sheet)
        estimate = answer_live(problem, ctx.obj(options), hidden=True)
    if as_json:
        print(review(estimate, exercise.attempt).model_dump_json(ensure_ascii=True))
        return
    feedback = exercise.coach(estimate)
    print_sentences(each for each in feedback.sentences if each not in feedback.checks)
    print_estimate(estimate)


class _Exercise:
    def __init__(self) -> None:
        self.attempt = Sheet()
        self._keyboard = Keyboard(lambda: self.attempt, _COMMANDS)
        self._is_talking = self._keyboard.is_live

    def begin(
        self, question: str, formula: str | None, figures: dict[str, str], file: Path | None
    ) -> None:
        """Get an attempt that computes, before the model is loaded or anything of ours is shown."""
        if file or (formula is not None and (figures or "[" not in formula)):
            self.attempt = open_sheet(file) if file else own_sheet(formula or "", figures, None, "")
            check_attempt(self.attempt)
            return
        self._is_talking = True
        err.print(one_line(question), style="bold")
        remark("Write a formula with names in brackets, such as [homes] * [pets per home].")
        remark("Then give each name a figure or a range. Units help, but bare numbers will do.")
        try:
            while not self._is_written(formula or self._keyboard.read("Your formula:")):
                formula = None
        except EOFError:
            raise InputError("The input ended before your breakdown was complete.") from None
        err.line()

    def _is_written(self, formula: str) -> bool:
        try:
            if not is_amendment(formula, None):
                parse_value(formula)
                formula = f"{ANSWER} = {formula}"
            self.attempt = check_attempt(completed(amended(Sheet(), formula), self._keyboard))
        except InputError as error:
            complain(str(error))
            return False
        return True

    def coach(self, estimate: Estimate) -> Feedback:
        """Checks and hints, and changes to the attempt, until the student asks for our answer."""
        feedback = review(estimate, self.attempt)
        print_sentences([*feedback.checks, *map(_as_hint, feedback.hints[:1])])
        given = 1
        if self._is_talking:
            remark("Try again with name = value, ask for a hint, or press Enter to see ours.")
        with suppress(EOFError):
            while self._is_talking and (typed := self._keyboard.read("practice>")):
                if typed in ("quit", "exit"):
                    raise typer.Exit
                if typed == "show":
                    print_sentences([write_line(line) for line in self.attempt.lines])
                elif typed == "hint":
                    hints = feedback.hints[given : given + 1]
                    none = f"There are no {'more ' * bool(feedback.hints)}hints. Enter shows ours."
                    print_sentences([*map(_as_hint, hints)] or [none])
                    given += 1
                elif revised := self._revised(estimate, typed):
                    feedback, given = revised, 1
                    print_sentences([*feedback.checks, *map(_as_hint, feedback.hints[:1])])
        return feedback

    def _revised(self, estimate: Estimate, typed: str) -> Feedback | None:
        try:
            if not is_amendment(typed, self.attempt):
                raise InputError("Type name = value, hint, show or quit. Enter shows our answer.")
            attempt = completed(amended(self.attempt, typed), self._keyboard)
            feedback = review(estimate, attempt)
        except InputError as error:
            complain(str(error))
            return None
        self.attempt = attempt
        return feedback


def _as_hint(hint: str) -> str:
    return f"→ {hint}"
