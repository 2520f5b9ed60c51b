"""The grammar of a draft's next row: only names that are defined, and numbers that were given."""

from collections.abc import Sequence

from fermi_mcts._estimator.numbers import FREE_NUMERALS, Number
from fermi_mcts._estimator.sheets.drafts import GIVEN, NONE, ROUTES, Draft, Task
from fermi_mcts._estimator.sheets.grammar.changes import next_change
from fermi_mcts._estimator.sheets.grammar.pieces import (
    UNKNOWN,
    any_of,
    either,
    given,
    grammar,
    years_between,
)
from fermi_mcts._estimator.sheets.unit_fit import can_give
from fermi_mcts._quantities import Quantity
from fermi_mcts._sheet import ANSWER, Sheet

MOST_LINES = 14


def next_row(
    task: Task,
    draft: Draft,
    numbers: Sequence[Number],
    wants: Sequence[str],
    may_decline: bool,
    routes: Sequence[str] = ROUTES,
    period: Quantity | None = None,
) -> str:
    """`numbers` are those not yet used. `wants` are the answer's possible units; none means any.

    The answer cannot come before its lines, with the question's `period`, could give its unit.
    """
    want = f'"want: " {any_of(wants) or "UNIT"}'
    if task.earlier:
        return next_change(task, task.earlier, draft, numbers, want)
    names = [line.name for line in (*task.known, *draft.lines)]
    answer = f'"{ANSWER} = " STEP'
    if draft.want is None:
        row = either([want, any_of([NONE] * may_decline)])
    elif draft.route is None:
        routes = [route for route in routes if route != GIVEN or numbers or task.known]
        row = f'"route: " {any_of(routes)}'
    elif len(draft.lines) < MOST_LINES - 1:
        is_forecast = any(each.is_this_year for each in numbers)
        amounts = [each for each in numbers if not (each.is_year and is_forecast)]
        values = [UNKNOWN, given(amounts, "1"), years_between(numbers), "STEP" * bool(names)]
        so_far = Sheet(question=task.question, lines=(*task.known, *draft.lines))
        row = either(
            [f'NAME " = " {either(values)}', answer * can_give(so_far, draft.want, period)]
        )
    else:
        row = answer
    return grammar([row], names, [*map(str, FREE_NUMERALS), "pi"])
