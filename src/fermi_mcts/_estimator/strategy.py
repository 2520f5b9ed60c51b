"""Where the default method spends its effort, and when it stops."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fermi_mcts._estimator.cited_sheet import from_the_files, is_left_to_the_model
from fermi_mcts._estimator.formulas.reasoner import FormulaReasoner
from fermi_mcts._estimator.givens import Givens
from fermi_mcts._estimator.guesses import Guesser
from fermi_mcts._estimator.prompts import subquestion
from fermi_mcts._estimator.sheets.drafts import Task
from fermi_mcts._estimator.sheets.figure_choice import chosen
from fermi_mcts._estimator.sheets.grammar.rows import MOST_LINES
from fermi_mcts._estimator.sheets.reasoner import SheetReasoner
from fermi_mcts._estimator.sheets.splits import best_split, least_sure
from fermi_mcts._inquiry.inquiry import Findings, Inquiry
from fermi_mcts._inquiry.searches import CONSENSUS, agree, pool, search
from fermi_mcts._inquiry.selection import SAME, ballot_of, choose
from fermi_mcts._language import Wanted
from fermi_mcts._models import THINKS
from fermi_mcts._quantities import Unknown, portable_unit
from fermi_mcts._sheet import Path, are_given, compute, line_of, sheet_fields

MOST_KNOWN = 8
MOST_ROWS = MOST_LINES + 2
MOST_CHANGES = 7
"""Rows of a follow-up, with the one that ends it."""


def estimate_by_search(inquiry: Inquiry) -> Iterator[Findings]:
    """From the files if they hold it all, else with sheets or with one-line formulas."""
    findings = Findings([])
    if paths := from_the_files(inquiry) or _one_of_the_files(inquiry):
        yield Findings(paths)
        return
    if inquiry.earlier or inquiry.writer == "sheets":
        for findings in _search_sheets(inquiry):
            yield findings
        # Formulas take many small requests, and a model that thinks would do so before each.
        if inquiry.earlier or inquiry.settings.writer == "sheets" or THINKS in inquiry.notes:
            return
    if not any(path.sheet for path in findings.paths):
        yield from search(inquiry, FormulaReasoner(inquiry))


def estimate_by_pooling(inquiry: Inquiry) -> Iterator[Findings]:
    """The search's control: the same model and checks, and one draw."""
    if not inquiry.is_taught("sheets") or inquiry.writer != "sheets":
        return pool(inquiry, FormulaReasoner(inquiry))
    width = inquiry.settings.candidates
    reasoner = SheetReasoner(inquiry, _task(inquiry), inquiry.wanted, _guesser(inquiry))
    return search(inquiry, reasoner, iterations=width, wave=width, branching=width, depth=MOST_ROWS)


def _one_of_the_files(inquiry: Inquiry) -> list[Path]:
    if is_left_to_the_model(inquiry) or inquiry.writer != "sheets":
        return []
    known = tuple(line_of(each.factor()) for each in inquiry.knowledge.relevant())
    path = chosen(inquiry, Task(inquiry.question, known)) if known else None
    return [path] if path else []


def _search_sheets(inquiry: Inquiry) -> Iterator[Findings]:
    """One wave of sheets. If that settles nothing, a second, and then a split."""
    settings, guesser = inquiry.settings, _guesser(inquiry)
    reasoner = SheetReasoner(inquiry, _task(inquiry), inquiry.wanted, guesser)
    if reasoner.is_remote:
        width = math.ceil(settings.iterations / 5)
        yield from search(inquiry, reasoner, iterations=width, wave=width, branching=width, depth=1)
        return
    width = math.ceil(settings.iterations / (3 if inquiry.earlier else 5))
    depth = MOST_CHANGES if inquiry.earlier else MOST_ROWS
    for findings in search(
        inquiry, reasoner, iterations=2 * width, wave=width, depth=depth, early_stop=False
    ):
        yield findings
        if settings.early_stop and _is_settled(findings.paths, inquiry):
            return
    if settings.split and not inquiry.earlier:
        yield replace(findings, paths=_with_a_split(findings.paths, inquiry, guesser, width))


def _task(inquiry: Inquiry) -> Task:
    figures = [*inquiry.given.values()]
    if is_left_to_the_model(inquiry) and not inquiry.earlier:
        figures += (each.factor() for each in inquiry.knowledge.relevant())
    return Task(inquiry.question, tuple(map(line_of, figures[:MOST_KNOWN])), inquiry.earlier)


def _guesser(inquiry: Inquiry) -> Guesser:
    return Guesser(inquiry, Givens(tuple(inquiry.given.values())))


def _is_settled(paths: Sequence[Path], inquiry: Inquiry) -> bool:
    """Guesswork needs a second way to the same answer. The direct guess is one."""
    if (ballot := ballot_of(paths, inquiry.wanted)) is None:
        return False
    best = paths[ballot.indices[ballot.weights.index(max(ballot.weights))]]
    if inquiry.earlier or are_given(best.factors):
        return max(ballot.support(log, SAME) for log in ballot.logs) >= CONSENSUS
    return agree(paths, inquiry)


def _with_a_split(
    paths: Sequence[Path], inquiry: Inquiry, guesser: Guesser, width: int
) -> Sequence[Path]:
    """The leading sheet shares its votes with a copy that works out its least sure guess."""
    settings = inquiry.settings
    place = choose(paths, inquiry.wanted, settings.selection, settings.bandwidth)
    if place is None or not (sheet := paths[place].sheet) or not (row := least_sure(paths[place])):
        return paths
    unit, width = portable_unit(row.unit), math.ceil(width / 2)
    task = Task(subquestion(Unknown(row.line.name, unit)))
    reasoner = SheetReasoner(inquiry, task, Wanted(unit, True, None), guesser)
    *_, parts = search(inquiry, reasoner, iterations=width, wave=width, depth=MOST_ROWS)
    if not (found := best_split(sheet, row, parts.paths)):
        return paths
    part, split = found
    whole = paths[place].model_copy(update={"votes": paths[place].votes / 2})
    changes = {"value": compute(split).answer.quantity.value, "steps": whole.steps + part.steps}
    copy = whole.model_copy(update={**sheet_fields(split), **changes})
    return [*paths[:place], whole, *paths[place + 1 :], copy]
