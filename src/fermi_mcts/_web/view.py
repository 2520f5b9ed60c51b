"""A draft as the page shows it. Figures are put into words here, and never in the browser."""

import math
import re
from typing import Any

from fermi_mcts._api import Estimate, summary
from fermi_mcts._api.remarks import remarks
from fermi_mcts._api.result import threshold_of
from fermi_mcts._errors import InputError
from fermi_mcts._export.charts import ChartAxis
from fermi_mcts._sheet import (
    Computed,
    Row,
    Sheet,
    compute,
    folded,
    formula_of,
)
from fermi_mcts._sheet.propagation import influences_of
from fermi_mcts._sheet.steps import (
    adds_ranges,
    joinings,
    stays_a_line,
)
from fermi_mcts._units import physical, write_unit
from fermi_mcts._web.draft import PageDraft, Reading, read
from fermi_mcts._web.results import (
    CaseResult,
    axis_of,
    blank_lines,
    case_of,
    curve_of,
    needed_names,
    result_of,
    sound_part,
    with_draws_checked,
)
from fermi_mcts._web.routes import Omission, omissions, routes_of

View = dict[str, Any]
"""`static/types.d.ts` has its shape."""

LONGEST_ROUTE = 600
AXIS_CHARACTERS = 34
MOST_OFFERS = 3

_MEANINGS = {
    "unconfirmed": (
        "The figures are given, and the doubt is in the formula. The truth may lie outside this.",
        "値は与えられたもので、不確かなのは式です。実際の値はこの外にあるかもしれません。",
    ),
    "calibrated": (
        "The range allows for a wrong approach too, going by our misses on known answers.",
        "答えの分かっている問題での誤差をもとに、式の誤りも見込んだ範囲です。",
    ),
    "spread": (
        "This is how far the attempts lie apart. The truth may well lie outside it.",
        "試算どうしのばらつきです。実際の値はこの外にあるかもしれません。",
    ),
}


def view_of(draft: PageDraft) -> View:
    reading = read(draft)
    seed = draft.run.seed if draft.run else 0
    computed = with_draws_checked(compute(reading.sheet.model_copy(update={"cases": ()})), seed)
    cases = [case_of(computed.sheet, case, seed) for case in reading.sheet.cases]
    voice = Estimate.model_construct(question=reading.sheet.question)  # It sets the language.
    rows = _rows(reading, computed, voice)
    for name, row in reading.rows.items():
        usual = computed.rows.get(name), rows[row.key].get("amount", "")
        rows[row.key]["cases"] = [_cell(name, *case, *usual, voice) for case in cases]
    sent = {row.key: row for row in draft.rows}
    answer = reading.rows.get(computed.answer_name)
    view: View = {
        "rows": rows,
        "settled": [row.model_dump() for row in reading.draft.rows if row is not sent[row.key]],
        "above": reading.draft.above,
        "answerKey": answer.key if answer else None,
        "answerStays": bool(answer) and stays_a_line(computed.sheet.line(computed.answer_name)),
        "language": summary.language(voice),
        **_routes(reading, voice),
        "stored": summary.figure(draft.run) if draft.run and draft.run.is_outdated else "",
        "result": None,
    }
    if sound := sound_part(computed):
        view["result"] = _result(reading, sound, cases)
    return view


def _rows(reading: Reading, computed: Computed, voice: Estimate) -> dict[str, View]:
    named = {line.name: line.uses for line in computed.sheet.lines}
    needed, blanks = needed_names(reading.sheet), blank_lines(reading.sheet)
    known = set(map(folded, named))
    rows = {}
    for line in computed.sheet.lines:
        key, row = reading.rows[line.name].key, computed.rows.get(line.name)
        error = (
            computed.errors.get(line.name)
            if line.text and line.name not in reading.excused
            else None
        )
        view: View = {
            "name": line.name,
            "error": reading.faults.get(key) or (error.cause if error else ""),
            "isBlank": line in blanks,
            "missing": list(
                {folded(n): n for n in named[line.name] if folded(n) not in known}.values()
            ),
        }
        if row:
            view |= _row(row, computed, voice)
            if folded(line.name) not in needed:
                view["joinings"] = joinings(computed, row)
        rows[key] = view
    return rows


def _row(row: Row, computed: Computed, voice: Estimate) -> View:
    is_own = row.uses or row.line.is_unknown or row.line.source == "user"
    return {
        "amount": _amount(row, voice),
        "unit": write_unit(row.unit),
        "isStep": bool(row.uses),
        "standing": "" if is_own else summary.standing(row.line, voice),
        "warning": " ".join(row.warnings),
        "addsRanges": adds_ranges(computed, row),
    }


def _amount(row: Row | None, voice: Estimate) -> str:
    return "" if row is None or math.isnan(row.value) else summary.row_amount(voice, row, 3)


def _cell(
    name: str,
    case: Computed,
    faults: dict[str, str],
    usual: Row | None,
    amount: str,
    voice: Estimate,
) -> View:
    """An input's amount is given only where it differs, and none while a value is refused."""
    row = None if faults else case.rows.get(name)
    if row and usual and (row.value, row.unit) == (usual.value, usual.unit):
        return {"amount": amount if row.uses else "", "error": ""}
    return {"amount": _amount(row, voice), "error": faults.get(name, "")}


def _result(
    reading: Reading,
    sound: Computed,
    cases: list[tuple[Computed, dict[str, str]]],
) -> View:
    draft, unit = reading.draft, physical(sound.answer.unit)
    base = result_of(sound, draft, unit)
    results: list[CaseResult | None] = [base]
    for computed, faults in cases:
        part = None if faults else sound_part(computed)
        fits = part and part.answer.term.dimension == sound.answer.term.dimension
        results.append(result_of(part, draft, unit) if part and fits else None)
    axis, estimate = axis_of([each for each in results if each]), base.estimate
    influences = [each for each in influences_of(sound, unit) if each.share]
    language, meaning = summary.language(estimate), _MEANINGS.get(estimate.interval.kind)
    # The chance has a place of its own, beside each case.
    found = estimate.distribution and estimate.distribution.model_copy(update={"threshold": None})
    said = remarks(estimate.model_copy(update={"distribution": found}))
    return {
        "answers": [each and _answer(each, axis) for each in results],
        "ticks": [(axis.share(at), label) for at, label in axis.ticks(language, AXIS_CHARACTERS)]
        if axis
        else [],
        "meaning": summary.speaker(estimate)(*meaning) if meaning and axis else "",
        "matters": [
            {
                "key": reading.rows[each.name].key,
                "name": each.name,
                "share": each.share,
                "percent": summary.percentage(each.share),
                "swing": summary.span(estimate, *sorted((each.low, each.high))),
            }
            for each in influences[:4]
            if len(influences) > 1
        ],
        "admission": summary.admission(estimate),
        "otherReading": summary.second_working(estimate) if summary.doubts(estimate) else "",
        # A student's units may cancel and still not fit the question, so only the check says so.
        "remarks": [] if draft.practice else said,
        "warnings": estimate.warnings,
        "aboveError": _above_error(sound, unit),
    }


def _answer(result: CaseResult, axis: ChartAxis | None) -> View:
    estimate, found = result.estimate, result.estimate.distribution
    interval, chance = estimate.interval, found.chance_above if found else None
    varies = interval.low != interval.high
    return {
        "figure": summary.figure(estimate),
        "range": summary.span(estimate, interval.low, interval.high) if varies else "",
        "level": None
        if interval.kind in ("spread", "unconfirmed")
        else round(100 * interval.level),
        "isUnconfirmed": interval.kind == "unconfirmed",
        "chance": "" if chance is None else summary.percentage(chance),
        "curve": curve_of(result, axis) if axis else None,
    }


def _above_error(computed: Computed, unit: str) -> str:
    try:
        threshold_of(computed, unit)
    except InputError as error:
        return getattr(error, "cause", str(error))
    return ""


def _routes(reading: Reading, voice: Estimate) -> View:
    """Each with the amount that it would give, and with what of the person's it leaves out."""
    draft, routes = reading.draft, routes_of(reading)
    left = [list(omissions(draft, routes, place)) for place in range(len(routes))]
    here = min(draft.route, len(routes) - 1)
    return {
        "routes": [
            _route(route.model_copy(update={"cases": ()}), voice)
            | {"without": [e.what for e in omitted]}
            for route, omitted in zip(routes, left, strict=True)
            if len(routes) > 1
        ],
        "followUps": [each.text for each in draft.follow_ups if each.holds(routes[here], here)],
        "omissions": [_omission(each, reading) for each in left[here]],
    }


def _omission(omission: Omission, reading: Reading) -> View:
    """A figure is offered to the lines that are in its unit, unless they are the person's too."""
    figure = omission.figure
    own = figure and compute(Sheet(lines=(figure,))).rows.get(figure.name)
    rows = compute(reading.sheet.model_copy(update={"cases": ()})).rows
    fitting = [
        reading.rows[name].key
        for name, row in rows.items()
        if own and row.term.unit == own.term.unit and not row.uses and row.line.source != "user"
    ]
    return {
        "what": omission.what,
        "followUp": omission.follow_up,
        "figure": figure and {"name": figure.name, "text": figure.text},
        "fitting": fitting[:MOST_OFFERS],
    }


def _route(sheet: Sheet, voice: Estimate) -> View:
    """In terms of its inputs, since two routes may differ only in their steps."""
    computed = compute(sheet)
    sound = sound_part(computed)
    formula = (sound and formula_of(sound.sheet)) or ", ".join(line.name for line in sheet.lines)
    formula = formula[:LONGEST_ROUTE].replace(" * ", " × ").replace(" / ", " ÷ ")
    amount = _amount(computed.rows.get(computed.answer_name), voice)
    return {"formula": re.sub(r"[\[\]]", "", formula), "amount": amount}
