"""Checking a draft as it grows, and making a sheet of a finished one."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fermi_mcts._default.drafts import SIMILAR, Draft, Task, assembled
from fermi_mcts._default.numbers import (
    FREE_NUMERALS,
    Number,
    fractions_in,
    is_defined,
    numbers_of,
    stands_in,
)
from fermi_mcts._default.sheet_prompts import GUESS
from fermi_mcts._default.unit_fit import (
    Fit,
    as_asked,
    fitted,
    in_the_questions_unit,
    in_whole_money,
    with_bases_restored,
)
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import Wanted
from fermi_mcts._sheet import ANSWER, Line, Sheet, compute
from fermi_mcts._sheet.lines import SET_ASIDE
from fermi_mcts._units import (
    Formula,
    Operation,
    Unknown,
    literals,
    nodes,
    product_terms,
    read_unit,
    with_known_nouns,
)

MOST_UNKNOWNS = 6
_CONVERSION = re.compile(
    r"(?:number of )?(?:second|minute|hour|day|week|month)s (?:per|in an?|in one) [a-z]+"
)


def check_so_far(task: Task, draft: Draft, numbers: Sequence[Number]) -> None:
    """Raises `InputError` for a fault that no later row could mend."""
    if draft.want is not None:
        with_known_nouns(draft.want, task.question, read_unit)
    if not draft.lines:
        return
    if len({line.name for line in draft.lines}) < len(draft.lines):
        raise InputError("A line is written twice.")
    if sum(line.is_unknown for line in draft.lines) > MOST_UNKNOWNS:
        raise InputError("It guesses too much.")
    computed = compute(assembled(task, draft).model_copy(update={"want": None}))
    for error in computed.errors.values():
        raise error
    for line in draft.lines[-1:]:
        is_implied = draft.plan and _is_defined(line, numbers)
        if not (line.is_unknown or line.uses or is_implied or is_given(line, numbers)):
            raise InputError("A value is made up of numerals.")
        if line.name == ANSWER and not line.uses:
            raise InputError("The answer uses no line.")
        if _CONVERSION.fullmatch(line.name) and not draft.plan:
            raise InputError("Units convert by themselves.")
        row = computed.rows[computed.sheet.line(line.name).name]
        if line.is_unknown and _is_per_many(line.name) and any(n < 0 for _, n in row.unit.things):
            raise InputError("A figure is named for many things, and its unit is for one.")
        formula = row.term.formula
        if any(_is_to_a_percentage(node, computed.sheet) for node in nodes(formula)):
            raise InputError("A percentage is used as a power.")
        terms = product_terms(formula)
        if any(("/", term) in terms for sign, term in terms if sign == "*"):
            raise InputError("A term cancels itself.")


def _is_per_many(name: str) -> bool:
    """As "dentists per million people" is, which would be a million times a figure per person."""
    return any(each.value > 1 and name[: each.start].endswith("per ") for each in numbers_of(name))


def _is_to_a_percentage(node: Formula, sheet: Sheet) -> bool:
    match node:
        case Operation("^", _, Unknown(name)):
            return sheet.line(name).text.endswith("%")
    return False


def unspent(numbers: Sequence[Number], draft: Draft) -> list[Number]:
    """Each number goes into one line. A lone year, and the one of "a day", go into none."""
    years = [each for each in numbers if each.is_year]
    left = [each for each in numbers if each.value != 1 or each.is_percent]
    left = [each for each in left if not (each.is_year and len(years) == 1)]
    for line in draft.lines:
        for literal in () if line.is_unknown else literals(line.formula):
            held = [each for each in left if each.is_in(literal)]
            spent = held if literal.spread else held[:1]
            left = [each for each in left if each not in spent]
    return left


def finished_sheet(task: Task, draft: Draft, numbers: Sequence[Number], wanted: Wanted) -> Fit:
    """Raises `InputError` if the draft cannot be made to give what is wanted."""
    if any(line.name == ANSWER and line.is_unknown for line in draft.lines):
        raise InputError("The answer is left open.")
    lines = tuple(_with_source(line, numbers, bool(draft.plan)) for line in draft.lines)
    aside = tuple(line for line in lines if line.note == SET_ASIDE)
    sheet = assembled(task, replace(draft, lines=tuple(e for e in lines if e not in aside)))
    fit = fitted(with_bases_restored(sheet, numbers), numbers, wanted)
    sheet = as_asked(fit.sheet, wanted)
    used = _pruned(sheet)
    if draft.route == SIMILAR and sum(not row.line.supplied for row in compute(used).inputs) < 2:
        raise InputError("A similar thing stands in for what was asked, and is not scaled.")
    first, *rest = used.lines
    *steps, last = first.model_copy(update={"heading": draft.plan or first.heading}), *rest
    lines = (*steps, *aside, last)
    idle = len(sheet.lines) - len(used.lines)
    return Fit(used.model_copy(update={"lines": lines}), fit.moves, idle)


def invented(sheet: Sheet, numbers: Sequence[Number]) -> int:
    """How many numerals of its steps are neither the question's nor those of geometry."""
    steps = [row for row in compute(sheet).used if row.uses]
    written = [each for row in steps for each in literals(row.term.formula)]
    return sum(
        not (each.quantity.value in FREE_NUMERALS or stands_in(each, numbers)) for each in written
    )


def unused(sheet: Sheet, numbers: Sequence[Number]) -> list[Number]:
    """The question's quantities that are neither used nor set aside. Years and names are none."""
    computed = compute(sheet)
    aside = [row for row in computed.rows.values() if row.line.note == SET_ASIDE]
    formulas = [
        row.term.formula
        for row in (*computed.used, *aside)
        if row.uses or row.line.source != "model"
    ]
    written = [each for formula in formulas for each in literals(formula) + fractions_in(formula)]
    numbers = [each for each in numbers if not each.is_year]
    held = {number.start for number in numbers if any(map(number.is_in, written))}
    queried = {each.value for row in computed.used for each in numbers_of(row.line.query)}
    held |= {number.start for number in numbers if number.value in queried}
    return [
        each for each in numbers if each.quantity and each.value != 1 and each.start not in held
    ]


def _with_source(line: Line, numbers: Sequence[Number], may_imply: bool) -> Line:
    """Only a number that stands in the question is shown as the question's."""
    if line.is_unknown or line.uses or line.text.startswith(GUESS):
        return line
    if not (numbers and is_given(line, numbers)):
        is_implied = may_imply and _is_defined(line, numbers)
        return line.model_copy(
            update={"source": "question", "supplied": True} if is_implied else {}
        )
    line = in_whole_money(in_the_questions_unit(line, numbers), numbers)
    return line.model_copy(update={"source": "question"})


def is_given(line: Line, numbers: Sequence[Number]) -> bool:
    is_fraction = any(
        stands_in(e, numbers) for e in fractions_in(line.formula) if e.quantity.value < 1
    )
    return is_fraction or all(stands_in(each, numbers) for each in literals(line.formula))


def _is_defined(line: Line, numbers: Sequence[Number]) -> bool:
    is_value = not (line.is_unknown or line.uses)
    return is_value and all(is_defined(e) or stands_in(e, numbers) for e in literals(line.formula))


def _pruned(sheet: Sheet) -> Sheet:
    """Without the lines that the answer does not use."""
    kept = {row.line.name for row in compute(sheet).used}
    return sheet.model_copy(update={"lines": tuple(e for e in sheet.lines if e.name in kept)})
