"""The grammar of a draft's next row: only names that are defined, and numbers that were given."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

from fermi_mcts._default.drafts import ASIDE, GIVEN, NONE, PLAN, ROUTES, Draft, Task
from fermi_mcts._default.numbers import FREE_NUMERALS, Number, numbers_of
from fermi_mcts._default.unit_fit import can_give
from fermi_mcts._models.grammar import literal
from fermi_mcts._sheet import ANSWER, Sheet
from fermi_mcts._units import Quantity

# Terminals cannot recur, so brackets go three deep.
TERMINALS = r"""
NAME: /[^\s\[\]=:?#()*+][^\n\[\]=:;?#*]{0,88}[^\s\[\]=:?#*]|\p{Han}/ & ~/(?i:answer).*/
UNIT: /[A-Za-z%°"][A-Za-z0-9%°^\/*_" ]{0,40}/ | /1\/[A-Za-z]{1,12}/
SIGN: " + " | " - " | " * " | " / " | " ^ "
OPEN: /(ceil|floor|sqrt|exp|log|log2|log10|min|max)?\(-?/
JOINT: SIGN | ", "
INNERMOST: ATOM | OPEN ATOM (JOINT ATOM)* ")"
INNER: INNERMOST | OPEN INNERMOST (JOINT INNERMOST)* ")"
OUTER: INNER | OPEN INNER (JOINT INNER)* ")"
STEP: OUTER (SIGN OUTER){0,9}
WORDS: /\S[^\n]{1,240}/
WHOLE: /[1-9][0-9]{0,2}/
"""
_SCALES = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"), (1e3, " thousand"), (1, ""))
_AS_WRITTEN = re.compile(r"(?:[0-9.]+[千万億兆]+)+[0-9]*|[0-9]割(?:[0-9]分)?|^[0-9]+\.[0-9]+")

_UNIT = '((" " | "/") UNIT)?'
UNKNOWN = '"?" (" " UNIT)?'


def grammar(rows: Iterable[str], names: Iterable[str], numerals: Iterable[str]) -> str:
    """Any one of the rows. A `STEP` in them may hold these names and numerals."""
    atoms = any_of([*(f"[{name}]" for name in names), *numerals])
    return f"start: ROW\nROW: {either(rows)}\nATOM: {atoms}{TERMINALS}"


def given(numbers: Sequence[Number], *free: str) -> str:
    """One of the numbers or a range between two, perhaps with a unit. Empty if there is none."""
    amounts = any_of([*spellings(numbers), *free])
    return amounts and f'{amounts} (" to " {amounts})? {_UNIT}'


def years_between(numbers: Sequence[Number]) -> str:
    years = sorted({each.text for each in numbers if each.is_year})
    return any_of(f"{later} - {earlier}" for earlier, later in combinations(years, 2))


def spellings(numbers: Iterable[Number]) -> list[str]:
    return [text for number in numbers for text in _spellings(number)]


def any_of(texts: Iterable[str]) -> str:
    return either(literal(text) for text in dict.fromkeys(texts) if text)


def either(choices: Iterable[str]) -> str:
    joined = " | ".join(filter(None, choices))
    return joined and f"({joined})"


def _spellings(number: Number) -> list[str]:
    as_written = _AS_WRITTEN.findall(number.text)[:1]
    if number.is_percent:
        return [f"{number.value:.12g}%", *(each for each in as_written if "割" in each)]
    scaled = [f"{number.value / size:.12g}{word}" for size, word in _SCALES if number.value >= size]
    as_price = [f"{number.value:.2f}"] if round(number.value, 2) == number.value else []
    texts = [*scaled, *as_price, *as_written, f"{Decimal(f'{number.value:.12g}'):f}"]
    is_negative = number.quantity and number.quantity.value < 0
    part = Fraction(number.value).limit_denominator(1000)
    texts += [str(part)] if 0 < part < 1 and float(part) == number.value else []
    return texts + [f"-{text}" for text in texts if is_negative]


MOST_LINES = 22
SPARE_LINES = 8
"""Beyond one for each number. A longer sheet with no plan has lost its way, and never wins."""


def _most_lines(task: Task, draft: Draft) -> int:
    return (
        MOST_LINES if draft.plan else min(len(numbers_of(task.question)) + SPARE_LINES, MOST_LINES)
    )


def want_row(units: Sequence[str]) -> str:
    return f'"want: " {any_of(units) or "UNIT"}'


def next_row(
    task: Task,
    draft: Draft,
    numbers: Sequence[Number],
    wants: Sequence[str],
    may_decline: bool,
    period: Quantity | None = None,
    may_plan: bool = False,
) -> str:
    """`numbers` are those that it may write. `wants` are the answer's units; none means any.

    The answer cannot come before its lines, with the question's `period`, could give its unit.
    """
    names = [line.name for line in (*task.known, *draft.lines)]
    answer = f'"{ANSWER} = " STEP'
    if draft.want is None:
        row = either([want_row(wants), any_of([NONE] * may_decline)])
    elif draft.route is None:
        routes = [route for route in ROUTES if route != GIVEN or numbers or task.known]
        row = f'"route: " {any_of(routes)}'
    elif len(draft.lines) < _most_lines(task, draft) - 1:
        is_forecast = any(each.is_this_year for each in numbers)
        amounts = [each for each in numbers if not (each.is_year and is_forecast)]
        values = [UNKNOWN, given(amounts, "1"), years_between(numbers)]
        if draft.plan:
            values.append(f'WHOLE ("/" WHOLE)? {_UNIT}')
        so_far = Sheet(question=task.question, lines=(*task.known, *draft.lines))
        # With nothing left to guess, to hold the answer back would only force a senseless line.
        may_end = names and (draft.route == GIVEN or can_give(so_far, draft.want, period))
        is_plannable = may_plan and numbers and not (draft.plan or draft.lines)
        row = either(
            [
                f'"{PLAN}: " WORDS' * bool(is_plannable),
                f'"{ASIDE}: " NAME " = " {given(numbers)}' * bool(draft.plan and numbers),
                f'NAME " = " {either(values)}',
                'NAME " = " STEP' * bool(names),
                answer * bool(may_end),
            ]
        )
    else:
        row = answer
    multiples = spellings(each for each in numbers if draft.plan and not each.is_percent)
    return grammar([row], names, [*map(str, FREE_NUMERALS), "pi", *filter(str.isdigit, multiples)])
