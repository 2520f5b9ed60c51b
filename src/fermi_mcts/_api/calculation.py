"""`calc` and `refine`: a person's own sheet, in which the model fills in or splits single lines."""

import math
import os
from typing import Any

from fermi_mcts._api import estimates
from fermi_mcts._api.edits import sheet_to_edit
from fermi_mcts._api.methods import DEFAULT_METHOD, settings_for
from fermi_mcts._api.result import (
    Estimate,
    estimate_of,
    is_in_doubt,
    recomputed,
    unknowns_used,
    with_work_of,
)
from fermi_mcts._api.runs import checked
from fermi_mcts._default.prompts import subquestion
from fermi_mcts._default.splits import best_split
from fermi_mcts._documents.filling import with_queries_run
from fermi_mcts._documents.filters import some_names
from fermi_mcts._errors import InputError, NoAnswerError, NotInFilesError
from fermi_mcts._facts import find_fact
from fermi_mcts._facts.knowledge import Knowledge
from fermi_mcts._language.hints import names_a_change
from fermi_mcts._models import Model
from fermi_mcts._record import Usage
from fermi_mcts._sheet import (
    ANSWER,
    Citation,
    Factor,
    Line,
    Row,
    Sheet,
    Values,
    adjusted,
    are_given,
    compute,
    in_words,
    read_sheet,
)
from fermi_mcts._sheet.allowance import is_allowance, sized_to
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._sheet.propagation import ends_of
from fermi_mcts._units import (
    Literal,
    Quantity,
    Spread,
    Unknown,
    conversion_factor,
    format_formula,
    physical,
    portable_unit,
)

INSTEAD_OF_A_GUESS = "Look up the nearest figures, and give it a value or a range of your own."


def calc(
    sheet: str | Sheet,
    values: Values | None = None,
    *,
    unit: str | None = None,
    above: str | float | None = None,
    solve: str | None = None,
    target: str | float | None = None,
    guess: bool = True,
    model: str | os.PathLike[str] | Model | None = None,
    seed: int = 0,
    **settings: Any,
) -> Estimate:
    """Compute a sheet, given as the text of a `.fermi` file or as `Estimate.sheet`.

    `values` replaces lines' values, `unit` the sheet's `want`, and `above` the figure whose chance
    of being passed is reported. With `solve`, the result is the value of that input at which the
    answer is `target`. A line that is `?` runs its query on any `docs` or `index`. With no
    query, it is looked up by its name in those, then in the tables and the almanac, and else asked
    of the model, or refused if `guess` is false.
    `model` and `settings` are those of `estimate`.
    """
    if not isinstance(sheet, str | Sheet):
        raise InputError("A sheet is the text of a .fermi file, or the `sheet` of an estimate.")
    sheet = read_sheet(sheet) if isinstance(sheet, str) else sheet
    sheet = adjusted(sheet, values or {}, unit, above, solve, target)
    if not sheet.unknowns:
        return estimate_of(sheet, seed)
    chosen = {key: settings.get(key) for key in ("docs", "index", "facts")}
    sources = settings_for(DEFAULT_METHOD, chosen)
    files = Knowledge.of("", docs=sources.docs, index=sources.index, facts=False)
    sheet = with_queries_run(sheet, files.documents.catalog if files.documents else None)
    lines, asked = [], []
    for row in unknowns_used(compute(sheet)):
        name = in_words(row.line.name)
        figure = files.find(name, portable_unit(row.unit))
        if not figure and sources.facts:
            figure = find_fact(name, portable_unit(row.unit), sheet.question)
        if figure:
            line = _known(row, figure.factor())
        elif not guess:
            raise InputError(f"No figure is known for {row.line.name!r}. {INSTEAD_OF_A_GUESS}")
        else:
            asked.append(_ask(row, model, seed, settings))
            line = _filled(row, asked[-1])
        lines.append(line)
    result = estimate_of(sheet := sheet.with_lines(*lines), seed)
    absent = [line.name for line in lines if files.documents and line.source != "document"]
    notices = [f'"{name}" was not found in your files.' for name in absent]
    notices += files.notices_of_files(sheet.lines)
    tables = [*files.documents.catalog.tables] if files.documents and absent else []
    hints = [f"A `?` may be followed by a query on {some_names(tables)}."] if tables else []
    return result.model_copy(
        update={
            "model": asked[0].model if asked else result.model,
            "host": asked[0].host if asked else None,
            "hints": tuple(hints),
            "usage": sum((each.usage for each in asked), Usage()),
            "warnings": (*result.warnings, *dict.fromkeys(notices)),
        }
    )


def _estimated(question: str, **settings: Any) -> Estimate:
    """One line of a sheet is to be guessed, where the files lack it."""
    try:
        return estimates.estimate(question, **settings)
    except NotInFilesError:
        settings |= {"docs": None, "index": None}
        return estimates.estimate(question, **settings)


def _question_on(row: Row) -> str:
    if is_allowance(row.line):
        raise InputError(f"{row.line.name!r} is no quantity to estimate. Give it a range, or 1.")
    return subquestion(Unknown(in_words(row.line.name), portable_unit(row.unit)))


def _ask(row: Row, model: Any, seed: int, settings: dict[str, Any]) -> Estimate:
    """Each unknown is a Fermi question of its own, with the range of one."""
    question, unit = _question_on(row), portable_unit(row.unit)
    settings = {"level": 0.9} | settings
    try:
        return _estimated(question, model=model, unit=unit, seed=seed, **settings)
    except NoAnswerError as error:
        raise NoAnswerError(f"The model found no value for {row.line.name!r}. {error}") from error


def _filled(row: Row, found: Estimate) -> Line:
    factors = [each for each in found.factors if not is_allowance(each)]
    only = factors[0] if len(factors) == 1 and not is_in_doubt(found) else None
    if only and only.source != "model" and Quantity(only.value, only.unit).fits(found.unit):
        return _known(row, only)
    text = _written(row, (found.interval.low, found.value, found.interval.high), found.unit, 3)
    cited = [each.citation for each in found.factors if each.source == "document" and each.citation]
    if not (cited and found.formula and are_given(found.factors)) or is_in_doubt(found):
        return row.line.model_copy(update={"text": text, "source": "model"})
    citation = Citation(
        document="; ".join(dict.fromkeys(each.document for each in cited)),
        quote=f"{found.formula}, of: {'; '.join(each.quote for each in cited)}",
    )
    quantity, bounds = Quantity(found.value, found.unit), (found.interval.low, found.interval.high)
    return _known(row, Figure(row.line.name, quantity, "document", citation, bounds).factor())


def _known(row: Row, factor: Factor) -> Line:
    """To the digit, since it is cited, and with its source's range."""
    text = _written(row, (factor.low, factor.value, factor.high), factor.unit, 12)
    return row.line.model_copy(
        update={"text": text, "source": factor.source, "citation": factor.citation}
    )


def _written(row: Row, figures: tuple[float, float, float], unit: str, digits: int) -> str:
    """A low, a likely and a high figure in the line's unit. 10 °C is 50 °F, unless a rise."""
    own = physical(row.unit)
    if names_a_change(row.line.stem):
        converted = [each * conversion_factor(unit, own) for each in figures]
    else:
        converted = [Quantity(each, unit).to(own).value for each in figures]
    low, value, high = (float(f"{each:.{digits}g}") for each in converted)
    amount = Spread.between(low, high, value) if low < high else value
    return format_formula(Literal.of(amount, row.unit))


def refine(
    estimate: Estimate,
    name: str,
    *,
    model: str | Model | None = None,
    seed: int = 0,
    **settings: Any,
) -> Estimate:
    """A copy of the estimate in which the model has turned one input into a step.

    `model` and `settings` are those of `estimate`. The other lines keep their figures. Raises
    `NoAnswerError` if the model finds no breakdown, or none that comes near the input.
    """
    estimate = checked(estimate)
    sheet = sheet_to_edit(estimate, [name])
    whole = compute(sheet).rows[sheet.line(name).name]
    if whole.uses:
        raise InputError(f"{whole.line.name!r} is a step already. Name one of its inputs.")
    question = estimate.question if sheet.is_recalled else _question_on(whole)
    unit = portable_unit(whole.unit)
    found = _estimated(question, model=model, unit=unit, seed=seed, **settings)
    split = best_split(sheet, whole, found.paths)
    if sheet.is_recalled and not sheet.cases:
        split = _in_place_of_a_recall(split, whole)
    return recomputed(with_work_of(estimate, found), split)


def _in_place_of_a_recall(split: Sheet, recalled: Row) -> Sheet:
    """Its last step is now the answer, and is no surer than the figure that it replaces."""
    *parts, step = split.lines
    sheet = split.model_copy(update={"lines": (*parts, step.model_copy(update={"name": ANSWER}))})
    low, high = ends_of(recalled)
    return sized_to(sheet, math.log10(high / low) / 2, 0.9)[0] if 0 < low < high else sheet
