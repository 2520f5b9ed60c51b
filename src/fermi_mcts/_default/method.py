"""Where the default method spends its effort, and when it stops."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fermi_mcts._default.cited_sheet import from_the_files, is_left_to_the_model
from fermi_mcts._default.drafts import Task
from fermi_mcts._default.figure_choice import chosen
from fermi_mcts._default.formulas.reasoner import FormulaReasoner
from fermi_mcts._default.givens import Givens
from fermi_mcts._default.grammar import MOST_LINES
from fermi_mcts._default.guesses import Guesser
from fermi_mcts._default.prompts import subquestion
from fermi_mcts._default.reasoner import SheetReasoner
from fermi_mcts._default.splits import best_split, least_sure
from fermi_mcts._language import Wanted
from fermi_mcts._models import THINKS
from fermi_mcts._search.paths import Path
from fermi_mcts._search.problem import Findings, Problem
from fermi_mcts._search.searches import CONSENSUS, agree, pool, search
from fermi_mcts._search.selection import SAME, choose, poll_of
from fermi_mcts._sheet import are_given, compute, line_of, sheet_fields
from fermi_mcts._units import Unknown, portable_unit

MOST_KNOWN = 8
MOST_ROWS = MOST_LINES + 2
MOST_CHANGES = 7
"""Rows of a follow-up, with the one that ends it."""


def estimate_by_search(problem: Problem) -> Iterator[Findings]:
    """From the files if they hold it all, else with sheets or with one-line formulas."""
    findings = Findings([])
    if paths := from_the_files(problem) or _one_of_the_files(problem):
        yield Findings(paths)
        return
    if problem.earlier or problem.writer == "sheets":
        for findings in _search_sheets(problem):
            yield findings
        # Formulas take many small requests, and a model that thinks would do so before each.
        if problem.earlier or problem.settings.writer == "sheets" or THINKS in problem.notes:
            return
    if not any(path.sheet for path in findings.paths):
        yield from search(problem, FormulaReasoner(problem))


def estimate_by_pooling(problem: Problem) -> Iterator[Findings]:
    """The search's control: the same model and checks, and one draw."""
    if not problem.is_taught("sheets") or problem.writer != "sheets":
        return pool(problem, FormulaReasoner(problem))
    width = problem.settings.candidates
    reasoner = SheetReasoner(problem, _task(problem), problem.wanted, _guesser(problem))
    return search(problem, reasoner, iterations=width, wave=width, branching=width, depth=MOST_ROWS)


def _one_of_the_files(problem: Problem) -> list[Path]:
    if is_left_to_the_model(problem) or problem.writer != "sheets":
        return []
    known = tuple(line_of(each.factor()) for each in problem.knowledge.relevant())
    path = chosen(problem, Task(problem.question, known)) if known else None
    return [path] if path else []


def _search_sheets(problem: Problem) -> Iterator[Findings]:
    """One wave of sheets. If that settles nothing, a second, and then a split."""
    settings, guesser = problem.settings, _guesser(problem)
    reasoner = SheetReasoner(problem, _task(problem), problem.wanted, guesser)
    if reasoner.is_remote:
        width = math.ceil(settings.iterations / 5)
        yield from search(problem, reasoner, iterations=width, wave=width, branching=width, depth=1)
        return
    width = math.ceil(settings.iterations / (3 if problem.earlier else 5))
    depth = MOST_CHANGES if problem.earlier else MOST_ROWS
    for findings in search(
        problem, reasoner, iterations=2 * width, wave=width, depth=depth, early_stop=False
    ):
        yield findings
        if settings.early_stop and _is_settled(findings.paths, problem):
            return
    if settings.split and not problem.earlier:
        yield replace(findings, paths=_with_a_split(findings.paths, problem, guesser, width))


def _task(problem: Problem) -> Task:
    figures = [*problem.given.values()]
    if is_left_to_the_model(problem) and not problem.earlier:
        figures += (each.factor() for each in problem.knowledge.relevant())
    return Task(problem.question, tuple(map(line_of, figures[:MOST_KNOWN])), problem.earlier)


def _guesser(problem: Problem) -> Guesser:
    return Guesser(problem, Givens(tuple(problem.given.values())))


def _is_settled(paths: Sequence[Path], problem: Problem) -> bool:
    """Guesswork needs a second way to the same answer. The direct guess is one."""
    if (poll := poll_of(paths, problem.wanted)) is None:
        return False
    best = paths[poll.indices[poll.weights.index(max(poll.weights))]]
    if problem.earlier or are_given(best.factors):
        return max(poll.support(log, SAME) for log in poll.logs) >= CONSENSUS
    return agree(paths, problem)


def _with_a_split(
    paths: Sequence[Path], problem: Problem, guesser: Guesser, width: int
) -> Sequence[Path]:
    """The leading sheet shares its votes with a copy that works out its least sure guess."""
    settings = problem.settings
    place = choose(paths, problem.wanted, settings.selection, settings.bandwidth)
    if place is None or not (sheet := paths[place].sheet) or not (row := least_sure(paths[place])):
        return paths
    unit, width = portable_unit(row.unit), math.ceil(width / 2)
    task = Task(subquestion(Unknown(row.line.name, unit)))
    reasoner = SheetReasoner(problem, task, Wanted(unit, True, None), guesser)
    *_, parts = search(problem, reasoner, iterations=width, wave=width, depth=MOST_ROWS)
    if not (found := best_split(sheet, row, parts.paths)):
        return paths
    part, split = found
    whole = paths[place].model_copy(update={"votes": paths[place].votes / 2})
    changes = {"value": compute(split).answer.quantity.value, "steps": whole.steps + part.steps}
    copy = whole.model_copy(update={**sheet_fields(split), **changes})
    return [*paths[:place], whole, *paths[place + 1 :], copy]
