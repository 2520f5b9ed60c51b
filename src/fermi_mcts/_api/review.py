"""An agent's own sheet: computed with no language model, and held against the known figures."""

from collections.abc import Mapping
from typing import Any

from fermi_mcts._api.calculation import calc
from fermi_mcts._api.remarks import FAR_OFF
from fermi_mcts._api.result import Estimate
from fermi_mcts._errors import InputError
from fermi_mcts._facts import find_fact
from fermi_mcts._facts.places import split_place
from fermi_mcts._sheet import Factor, LineError, Sheet, compute, folded, in_words, read_sheet
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._text import one_line
from fermi_mcts._units import Quantity, format_number, format_quantity

FAR = {"constant": 1.25, "reference": 1.5, "almanac": 3.0}
"""The factor between two ranges from which they disagree. The almanac has only typical cases."""
MOST_FAULTS = 5


def reviewed(sheet: str | Sheet, settings: Mapping[str, Any], **changes: Any) -> Estimate:
    """`calc`, whose first warnings name each input that is far from a known figure.

    `settings` are the server's, of which only the sources of figures count.
    """
    sheet = read_sheet(sheet) if isinstance(sheet, str) else sheet
    sources: dict[str, Any] = {key: settings.get(key) for key in ("docs", "index", "facts")}
    try:
        found = calc(sheet, guess=False, **changes, **sources)
    except LineError as error:
        # Each fault that goes unsaid would cost the agent another call.
        others = (each for each in compute(sheet).errors.values() if each.name != error.name)
        raise InputError(" ".join(map(str, [error, *others][:MOST_FAULTS]))) from error
    if sources["facts"] is False:
        return found
    solved = found.computed.answer_name if found.computed and found.computed.solution else None
    inputs = (each for each in found.factors if each.name != solved)
    doubts = filter(None, (discrepancy(each, found.question) for each in inputs))
    return found.model_copy(update={"warnings": (*doubts, *found.warnings)})


def discrepancy(own: Factor, question: str) -> str | None:
    """What to say of an input that is far from the known figure of the same name."""
    known = own.source != "document" and _known(own, question)
    is_far = known and _gap(own, known.factor()) > FAR[known.source]
    return _disagreement(own, known) if known and is_far else None


def _known(factor: Factor, question: str) -> Figure | None:
    name = in_words(factor.name)
    # An "area" or "workers" are seldom those of the whole place that the question names.
    if folded(name) == "population" and (place := split_place(question)[1]):
        name = f"population of {place}"
    return find_fact(name, factor.unit, question)


def _gap(own: Factor, known: Factor) -> float:
    """The factor between their nearer ends, or 1 where that means nothing."""
    (low, high), (known_low, known_high) = (
        [Quantity(end, each.unit).si for end in (each.low, each.high)] for each in (own, known)
    )
    return max(low / known_high, known_low / high) if min(high, known_low) > 0 else 1


def _disagreement(own: Factor, known: Figure) -> str:
    typed = Quantity(own.value, own.unit)
    ratio = typed.si / known.quantity.si
    size = format_number(max(ratio, 1 / ratio), figures=2)
    source = known.citation.document if known.citation else known.source
    return one_line(
        f"{FAR_OFF} In {own.name!r}, {format_quantity(typed, figures=3)} is {size} times "
        f"{'above' if ratio > 1 else 'below'} the known figure, {known.name}: "
        f"{format_quantity(known.quantity.to(own.unit), figures=3)} ({source})."
    )
