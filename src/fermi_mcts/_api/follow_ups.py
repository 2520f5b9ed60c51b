"""A follow-up: the model writes what changes in an earlier sheet, and all else stays."""

from collections import Counter
from collections.abc import Iterator, Sequence

from fermi_mcts._api.conclusion import provenance
from fermi_mcts._api.result import Estimate, estimate_of
from fermi_mcts._api.runs import checked
from fermi_mcts._api.summary import row_amount
from fermi_mcts._default.changes import NEW_QUESTION
from fermi_mcts._default.follow_up_writers import UNSOLVED, left_out
from fermi_mcts._default.revisions import ready_to_follow, unsolved
from fermi_mcts._errors import InputError, NoAnswerError
from fermi_mcts._search.paths import Path
from fermi_mcts._search.problem import Problem
from fermi_mcts._sheet import Sheet, compute, write_index
from fermi_mcts._sheet.allowance import with_allowance_of, without_allowance
from fermi_mcts._sheet.lines import MAX_QUESTION_LENGTH
from fermi_mcts._units import Unit, read_unit, write_unit

MOST_LINES = 60
"""The model reads the whole sheet."""


def sheet_to_follow(earlier: Estimate) -> Sheet:
    if not isinstance(earlier, Estimate):
        raise InputError("`earlier` is an estimate, such as one from `load`.")
    earlier = checked(earlier)
    if (sheet := earlier.worked_out) is None:
        raise InputError("That estimate has no sheet to change. Ask the whole question again.")
    if len(sheet.lines) > MOST_LINES:
        raise InputError(f"A follow-up reads at most {MOST_LINES} lines. Edit this sheet by hand.")
    return ready_to_follow(without_allowance(sheet))


def changed(paths: Sequence[Path], before: Sheet) -> Path | None:
    """The best reply, if it is a change."""
    best = _best(paths, before)
    return best if best and best.sheet != before else None


def _best(paths: Sequence[Path], before: Sheet) -> Path | None:
    """The likelier of changing and not, and then the outcome with the most weight."""
    kept = [path for path in paths if path.sheet == before]
    changes = [path for path in paths if path.sheet and path.sheet != before]
    paths = max(kept, changes, key=lambda side: sum(path.votes for path in side))
    weights: Counter[tuple[str, str]] = Counter()
    for path in paths:
        weights[_outcome(path)] += round(1e6 * path.votes * path.reward)
    return max(paths, key=lambda e: (weights[_outcome(e)], e.votes * e.reward), default=None)


def _outcome(path: Path) -> tuple[str, str]:
    return f"{path.value:.6g}", path.unit


def followed(problem: Problem, before: Sheet, paths: Sequence[Path]) -> Estimate:
    best = _best(paths, before)
    if best and best.steps == (NEW_QUESTION,):
        raise NoAnswerError("That reads as a new question, not a change. Ask it on its own.")
    if best and best.steps[-1].startswith(UNSOLVED):
        raise NoAnswerError(best.steps[-1].removeprefix(UNSOLVED))
    if not (best and (sheet := best.sheet) and sheet != before):
        raise NoAnswerError(
            "The model found no change to make. Name the line and its new value, or edit the sheet."
        )
    question = f"{before.question} {problem.question}".strip()[-MAX_QUESTION_LENGTH:]
    sheet = sheet.model_copy(update={"question": question})
    if (wanted := problem.wanted).unit is not None:
        unit = Unit(read_unit(wanted.unit).powers, wanted.things)
        sheet = sheet.model_copy(update={"want": write_unit(unit) or "count"})
    dimensions = {compute(each).answer.unit.dimension for each in (sheet, before)}
    if len(dimensions) > 1 or sheet.solve != before.solve:
        sheet = sheet.model_copy(update={"above": None})
    found = estimate_of(with_allowance_of(sheet, problem.earlier_in_full), problem.seed)
    left = left_out(best.steps, problem.question, before, sheet)
    warnings = [f"The change does not use your {each.text}." for each in left]
    return found.model_copy(
        update={
            "changes": tuple(_changes(found, before, sheet)),
            "warnings": (*problem.inherited, *problem.notes, *warnings, *found.warnings),
            **provenance(problem),
        }
    )


def _changes(estimate: Estimate, before: Sheet, after: Sheet) -> Iterator[str]:
    """Every line, index, case and formula that differs is named."""
    old, new = compute(unsolved(before)), compute(unsolved(after))
    if before.solve and not after.solve:
        yield f"It is no longer solved for {before.solve}."
    for index in (each for each in after.indexes if each not in before.indexes):
        yield f"Now for {write_index(index)}."
    stems, old_stems = (dict.fromkeys(e.stem for e in sheet.lines) for sheet in (after, before))
    for stem in stems:
        is_kept_value = stem.removesuffix(" before") in old_stems
        if not (is_kept_value or stem == new.answer_name):
            yield f"Added: {stem}."
    for name, row in new.rows.items():
        was = old.rows.get(name) or (old.rows.get(row.line.stem) if not row.is_implied else None)
        if was and was.line.text != row.line.text and name != new.answer_name:
            first, second = (row_amount(estimate, each) for each in (was, row))
            how = f"to {row.line.text}" if first == second else f"from {first} to {second}"
            yield f"Changed: {name}, {how}."
    yield from (f"Removed: {stem}." for stem in old_stems if stem not in stems)
    held = {(case.name, name) for case in after.cases for name, _ in case.values}
    for case in before.cases:
        if lost := [name for name, _ in case.values if (case.name, name) not in held]:
            yield f"Removed from case {case.name}: {', '.join(lost)}."
    if new.answer.uses and old.answer.line.text != new.answer.line.text:
        yield f"The formula is now {new.answer.line.text}."
    yield f"The answer was {row_amount(estimate, compute(before).answer, 2)}."
