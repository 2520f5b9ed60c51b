"""Computing a person's own sheet, and changing an estimate's. No model is loaded."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from fermi_mcts._api.result import Estimate, estimate_of, recomputed, threshold_of
from fermi_mcts._api.runs import checked
from fermi_mcts._errors import InputError
from fermi_mcts._record import Record
from fermi_mcts._search.selection import sound
from fermi_mcts._sheet import names_in
from fermi_mcts._sheet.allowance import allowance_of, is_allowance, with_allowance
from fermi_mcts._sheet.computation import compute
from fermi_mcts._sheet.entries import Values, with_values
from fermi_mcts._sheet.factors import sheet_of_formula, want_of
from fermi_mcts._sheet.lines import Line, Sheet, checked_question, find_name, folded
from fermi_mcts._sheet.propagation import (
    Distribution,
    Influence,
    Interval,
    distribution_of,
    influences_of,
    interval_of,
    simulate,
)
from fermi_mcts._sheet.steps import over_period
from fermi_mcts._sheet.typed import entered
from fermi_mcts._units import (
    Formula,
    Quantity,
    natural_unit,
    parse_formula,
    physical,
    read_unit,
    substitute,
    unknowns,
)


class Uncertainty(Record):
    interval: Interval
    """From the lines' ranges alone."""
    influences: tuple[Influence, ...]
    """Of the lines that have a range, largest first."""
    look_up_first: str | None
    """The name of the figure that matters most. None if no figure varies."""
    distribution: Distribution | None = None


def worksheet(
    formula: str,
    values: Values,
    *,
    unit: str | None = None,
    question: str = "",
    seed: int = 0,
) -> Estimate:
    """Evaluate your own formula, such as `"[homes] * [pets per home]"`, with units and ranges.

    `values` gives each name a figure, a 90% range or an expression. Without `unit`, the answer
    takes the one that the question names, or else one that suits its size.
    """
    from fermi_mcts._language.questions import wanted_unit  # Its patterns are slow to compile.

    question = checked_question(question) if question.strip() else ""
    wanted = wanted_unit(question)
    if unit is None and wanted.named:
        unit = wanted.unit
    sheet = over_period(own_sheet(formula, values, unit, question), wanted.period)
    answer = compute(sheet).answer
    if unit is not None:
        return estimate_of(sheet, seed)
    natural = natural_unit(Quantity(answer.term.si, answer.term.dimension.unit))
    return estimate_of(sheet, seed, natural.unit)


def edit(
    estimate: Estimate,
    values: Values | None = None,
    *,
    formula: str | None = None,
    path: int | None = None,
) -> Estimate:
    """A copy of the estimate, recomputed with your own figures or another formula.

    `values` maps lines' names to figures or ranges, such as `"20 to 60 kg"`. `formula` is your
    own text, which may name any path's lines. `path` takes the sheet of `estimate.paths[path]`.
    The new range follows from the lines' ranges, among them any allowance for a wrong formula.
    """
    from fermi_mcts._language.questions import wanted_unit

    estimate, values = checked(estimate), values or {}
    if formula is not None and path is not None:
        raise InputError("Give either a formula or a path, not both.")
    if formula is None:
        sheet = sheet_to_edit(estimate, values) if path is None else _path_sheet(estimate, path)
        if sheet.solve and folded(sheet.solve) in map(folded, values):  # It is no longer sought.
            sheet = sheet.model_copy(update={"solve": None, "target": None, "above": None})
        return recomputed(estimate, with_values(sheet, values))
    if not isinstance(formula, str):
        raise InputError("A formula is text. To take a path's formula, give `path`.")
    if (own := estimate.sheet) and own.indexes:  # Its lines are of use only with their indexes.
        last = own.line(compute(own).goal_name).model_copy(update={"text": formula})
        return recomputed(estimate, with_values(own.with_lines(last), values))
    sheets = [*(each.sheet for each in estimate.paths), estimate.second_opinion, estimate.sheet]
    known = [line for each in sheets if each for line in each.lines[:-1]]
    sheet = own_sheet(formula, values, estimate.unit, estimate.question, known)
    if estimate.sheet and estimate.sheet.want:
        sheet = sheet.model_copy(update={"want": estimate.sheet.want})
    return recomputed(estimate, over_period(sheet, wanted_unit(estimate.question).period))


def uncertainty(estimate: Estimate, *, above: str | float | None = None) -> Uncertainty | None:
    """The range that follows from the inputs, and each one's share in it.

    With `above`, its `distribution` gives the chance of passing that figure. None if the estimate
    has no sheet. No model is loaded.
    """
    estimate = checked(estimate)
    if (sheet := estimate.sheet) is None or estimate.is_outdated:
        return None
    computed = compute(sheet if above is None else sheet.model_copy(update={"above": str(above)}))
    ranked = influences(estimate)
    inputs = [each.name for each in ranked if each.share and not is_allowance(each)]
    answers = simulate(computed, estimate.unit, estimate.seed)
    return Uncertainty(
        interval=interval_of(answers, estimate.value),
        influences=ranked,
        look_up_first=next(iter(inputs), None),
        distribution=distribution_of(answers, threshold_of(computed, estimate.unit)),
    )


def influences(estimate: Estimate) -> tuple[Influence, ...]:
    """Each uncertain line's share of the uncertainty, largest first. It takes no random draws."""
    if estimate.sheet is None or estimate.is_outdated:
        return ()
    return influences_of(compute(estimate.sheet), estimate.unit)


def alternatives(estimate: Estimate) -> list[int]:
    """The indices of the paths worth offering to `edit`: one for each distinct, sound formula."""
    paths = estimate.paths
    offered = {estimate.chosen, *sound(paths, Quantity(estimate.value, estimate.unit))}
    best: dict[tuple[float | None, ...], int] = {}
    for index in sorted(
        range(len(paths)), key=lambda i: (i != estimate.chosen, -paths[i].votes * paths[i].reward)
    ):
        path = paths[index]
        if index in offered and path.formula and path.unit == estimate.unit:
            # The same figures under other names are no other way.
            best.setdefault((path.value, *sorted(each.value for each in path.factors)), index)
    return sorted(best.values())


def own_sheet(
    formula: str, values: Values, unit: str | None, question: str, known: Iterable[Line] = ()
) -> Sheet:
    """A typed formula with the typed values, and with known lines for the rest of its names."""
    lines = {folded(line.name): line for line in known}
    tree = _respelt(parse_formula(formula), {key: line.name for key, line in lines.items()})
    declared = {each.name: each for each in unknowns(tree)}
    rows = compute(Sheet(lines=tuple(lines.values()))).rows
    for name, each in declared.items():
        if name in rows and each.unit is not None and not rows[name].quantity.fits(each.unit):
            del lines[folded(name)]
    named = [*declared, *(name for text in values.values() for name in names_in(str(text)))]
    for typed, value in values.items():
        name = find_name(typed, named)
        over, row = None, rows.get(name)
        if name in declared and (text := declared[name].unit) is not None:
            over = replace(read_unit(text), things=declared[name].things)
        elif row:
            over = row.unit
        lines[folded(name)] = entered(name, value, over, row.term.si if row else 0)
    needed = list(dict.fromkeys(map(folded, declared)))
    for key in needed:  # The list grows with the lines that those in it use.
        uses = lines[key].uses if key in lines else []
        needed += [each for each in dict.fromkeys(map(folded, uses)) if each not in needed]
    return sheet_of_formula(tree, [lines[key] for key in needed if key in lines], unit, question)


def _respelt(formula: Formula, spellings: dict[str, str]) -> Formula:
    """Names that differ only in case are one name."""
    same: dict[Formula, Formula] = {
        each: replace(each, name=spellings.setdefault(folded(each.name), each.name))
        for each in unknowns(formula)
    }
    return substitute(formula, same)


def sheet_to_edit(estimate: Estimate, names: Collection[str]) -> Sheet:
    """Beside a recalled figure, the lines to change may be those of the second opinion."""
    if estimate.sheet is None:
        raise InputError(
            "This estimate has no formula, so no factors to change. Give your own with --formula."
        )
    own = {folded(line.name) for line in estimate.sheet.lines}
    if not names:
        return estimate.worked_out or estimate.sheet
    if estimate.second_opinion and not own.issuperset(map(folded, names)):
        return estimate.second_opinion
    return estimate.sheet


def _path_sheet(estimate: Estimate, index: int) -> Sheet:
    """With the path's own figures, except where the user has already put one in."""
    path = estimate.paths[index] if 0 <= index < len(estimate.paths) else None
    if path is None or path.formula is None or path.sheet is None:
        raise InputError(f"The run has no path with a formula at index {index}.")
    sheet = path.sheet.model_copy(
        update={"question": estimate.question, "want": want_of(estimate.unit)}
    )
    theirs = compute(sheet).rows
    mine = compute(estimate.sheet).rows.values() if estimate.sheet else []
    kept = [
        row.line
        for row in mine
        if row.line.source == "user" and not row.uses and row.line.name in theirs
        if theirs[row.line.name].quantity.fits(physical(row.unit))
    ]
    return with_allowance(sheet.with_lines(*kept), allowance_of(estimate.worked_out))
