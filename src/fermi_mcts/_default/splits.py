"""Putting a sheet of its own in the place of one input."""

import math
from collections.abc import Sequence

from fermi_mcts._errors import NoAnswerError
from fermi_mcts._language.hints import names_a_share
from fermi_mcts._language.names import same_name
from fermi_mcts._language.questions import Wanted
from fermi_mcts._search.paths import Path
from fermi_mcts._search.selection import AGREEMENT, NEAR, choose, passes_its_checks
from fermi_mcts._sheet import (
    Computed,
    Row,
    Sheet,
    compute,
    ends_in_unit,
    folded,
    simulate,
)
from fermi_mcts._sheet.propagation import share_lost
from fermi_mcts._units import Literal, Unknown, format_quantity, portable_unit, product_terms

BANDWIDTH = 1.0


def best_split(sheet: Sheet, whole: Row, paths: Sequence[Path]) -> Sheet:
    """The sheet with the best breakdown in the place of `whole`, of those that come near it.

    Raises `NoAnswerError` if there is none, and says so if the breakdowns disagree with it.
    """
    name, wanted = whole.line.name, Wanted(portable_unit(whole.unit), True, None)
    splits = [(path, split) for path in paths if (split := _grafted(sheet, whole, path))]
    near = [each for each in splits if _is_near(compute(each[1]).rows[name], whole)]
    best = choose([path for path, _ in near or splits], wanted, "density", BANDWIDTH)
    if best is None:
        raise NoAnswerError(
            f"The model found no way to split {name!r}. Try another seed, or more effort."
        )
    if near:
        return near[best][1]
    path, split = splits[best]
    theirs, ours = (
        format_quantity(row.quantity, figures=2) for row in (compute(split).rows[name], whole)
    )
    raise NoAnswerError(
        f"The split was not applied, since it disagrees with {name!r}: {path.formula} gives "
        f"{theirs}, and the line has {ours}. One of the two is wrong."
    )


def _is_near(parts: Row, whole: Row) -> bool:
    """Within a factor of 3, or within the line's own range and a factor of 10."""
    if not (parts.term.si > 0 and whole.term.si > 0):
        return False
    low, high = ends_in_unit(whole)
    gap = abs(math.log10(parts.term.si / whole.term.si))
    return gap <= AGREEMENT or (
        gap <= NEAR and low <= whole.value * parts.term.si / whole.term.si <= high
    )


def _grafted(sheet: Sheet, whole: Row, path: Path) -> Sheet | None:
    """With the path as a breakdown of `whole`, if it is one. A name in use keeps its figure."""
    if path.sheet is None or not (path.reward and passes_its_checks(path)):
        return None
    parts = compute(path.sheet)
    in_use = {folded(line.name) for line in sheet.lines}
    lines = [row.line for row in parts.used if row is not parts.answer]
    # Its "given length" or "period" is not the main question's.
    is_mistaken = any(e.source == "question" and folded(e.name) in in_use for e in lines)
    if is_mistaken or _restates(parts, whole):
        return None
    step = whole.line.model_copy(
        update={
            "text": parts.answer.line.text,
            "source": "model",
            "confidence": None,
            "citation": None,
        }
    )
    split = sheet.with_lines(*(line for line in lines if folded(line.name) not in in_use), step)
    if (computed := compute(split)).errors:
        return None
    term = computed.rows[step.name].term
    is_sound = term.dimension == whole.term.dimension and not (
        names_a_share(step.name) and term.si > 1
    )
    if not is_sound or share_lost(simulate(computed, portable_unit(computed.answer.unit), 0)):
        return None
    return split


def _restates(parts: Computed, whole: Row) -> bool:
    """Whether it names the input itself, or is a lone unknown or number under another name."""
    names = [row.line.name for row in parts.inputs if not row.line.supplied]
    terms = [
        term
        for _, term in product_terms(parts.answer.term.formula)
        if not (isinstance(term, Literal) and term.quantity.value == 1)
        if not (isinstance(term, Unknown) and parts.rows[term.name].line.supplied)
    ]
    is_renaming = len(terms) == 1 and isinstance(terms[0], Unknown)
    return not names or is_renaming or any(same_name(name, whole.line.name) for name in names)
