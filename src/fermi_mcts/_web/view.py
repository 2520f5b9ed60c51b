"""A draft as the page shows it. Figures are put into words here, and never in the browser."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from fermi_mcts._api import Estimate, summary, working
from fermi_mcts._api.remarks import remarks, what_was_solved
from fermi_mcts._api.result import threshold_of
from fermi_mcts._errors import InputError
from fermi_mcts._export.charts import ChartAxis
from fermi_mcts._sheet import Computed, Line, Row, Sheet, compute, folded, formula_of
from fermi_mcts._sheet.allowance import is_allowance, without_allowance
from fermi_mcts._sheet.computation import AnswerVaries
from fermi_mcts._sheet.lines import SET_ASIDE
from fermi_mcts._sheet.notation import reopened
from fermi_mcts._sheet.propagation import influences_of
from fermi_mcts._sheet.steps import adds_ranges, joinings, stays_a_line
from fermi_mcts._units import Literal, format_formula, physical, split_name, write_unit
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.reading import ParsedDraft, read
from fermi_mcts._web.results import (
    CaseResult,
    axis_of,
    blank_lines,
    case_of,
    curve_of,
    folded_stem,
    needed_names,
    pruned,
    result_of,
    sound_part,
    with_draws_checked,
)
from fermi_mcts._web.routes import Omission, omissions, routes_of
from fermi_mcts._web.tables import View, line_tables, strays, with_tables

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
        "This is how far the attempts and their guesses spread. The truth may well lie outside it.",
        "試算と推測のばらつきです。実際の値はこの外にあるかもしれません。",
    ),
}


def view_of(draft: PageDraft) -> View:
    reading = read(draft)
    seed = draft.run.seed if draft.run else 0
    plain = compute(reading.sheet.model_copy(update={"cases": ()}))
    computed = with_draws_checked(plain, seed)
    cases = [case_of(computed.sheet, case, seed) for case in reading.sheet.cases]
    voice = Estimate.model_construct(question=reading.sheet.question)  # It sets the language.
    rows, lines = _rows(reading, computed, voice), line_tables(reading, computed)
    for case, faults in cases:
        errors = _by_row(reading, faults)
        for name, row in reading.rows.items():
            amount = "" if faults else _in_case(name, case, computed, voice)
            rows[row.key]["cases"].append({"amount": amount, "error": errors.get(name, "")})
    with_tables(rows, lines, [computed, *(None if faults else e for e, faults in cases)], voice)
    goal = reading.rows.get(computed.goal_name)
    fault = computed.errors.get(computed.goal_name)
    sound = None if reading.index_fault else sound_part(computed)
    return {
        "rows": rows,
        "settled": _settled(draft, reading.draft),
        "indexes": _indexes(reading),
        "strays": [] if reading.index_fault else strays(lines),
        "answerKey": goal.key if goal else None,
        "answerStays": bool(goal and stays_a_line(goal)),
        "answerVaries": bool(fault and isinstance(fault.__cause__, AnswerVaries)),
        "solving": _solving(reading, computed, sound),
        "language": summary.language(voice),
        **_routes(reading, voice),
        "stored": summary.figure(draft.run) if draft.run and draft.run.is_outdated else "",
        "result": sound and _result(reading, sound, cases),
    }


def _settled(sent: PageDraft, settled: PageDraft) -> View | None:
    """The fields that differ, if any do. A row that does not is given by its key alone."""
    names = {"above", "solve", "target", "indexes", "shown_before"}
    fields = settled.model_dump(
        include={e for e in names if getattr(sent, e) != getattr(settled, e)}
    )
    same = set(map(id, sent.rows))
    rows = [row.key if id(row) in same else row.model_dump() for row in settled.rows]
    is_same = not fields and rows == [row.key for row in sent.rows]
    return None if is_same else {"fields": fields, "rows": rows}


def _indexes(reading: ParsedDraft) -> dict[str, View]:
    sizes = {each.name: len(each.members) for each in reading.sheet.indexes}
    return {
        each.key: {"error": error, "size": 0 if error else sizes.get(each.name, 0)}
        for each in reading.draft.indexes
        for error in [reading.faults.get(each.key, "")]
    }


def _solving(reading: ParsedDraft, computed: Computed, sound: Computed | None) -> View:
    """The inputs that can be solved for, and what came of it."""
    part = None if reading.index_fault else pruned(computed)
    fault = part and part.errors.get("")
    needed = needed_names(reading.sheet) - {folded_stem(computed.goal_name)}
    lines = [
        e for e in reading.sheet.lines if e.text and not e.uses and folded_stem(e.name) in needed
    ]
    row = sound.answer if sound and sound.solution else None
    return {
        "inputs": [line.name for line in lines],
        "error": fault.cause if fault else "",
        "key": reading.rows[row.line.name].key if row else None,
        "text": format_formula(Literal.of(float(f"{row.value:.6g}"), row.unit)) if row else "",
    }


def _by_row(reading: ParsedDraft, faults: Mapping[str, str]) -> dict[str, str]:
    """The faults by row. That of a line which the indexes imply goes to the row it is from."""
    heads = {folded(name): name for name in reading.rows}
    return {
        name if name in reading.rows else heads.get(folded_stem(name), ""): cause
        for name, cause in reversed(list(faults.items()))
    }


def _rows(reading: ParsedDraft, computed: Computed, voice: Estimate) -> dict[str, View]:
    sheet, lines = reading.sheet, {line.name: line for line in reading.sheet.lines}
    needed, blanks = needed_names(sheet), blank_lines(sheet)
    known = {
        *map(folded_stem, reading.rows),
        *(folded(each.name) for each in reading.draft.indexes),
    }
    waiting = {line.name for line in lines.values() if not line.text}
    faults = {
        name: error.cause
        for name, error in computed.errors.items()
        if not (name in waiting or name in reading.excused or reading.index_fault)
    }
    errors, rows = _by_row(reading, faults), {}
    waiting |= {line.name for line in sheet.unknowns}
    for name, typed in reading.rows.items():
        uses = {folded_stem(each): split_name(each)[0] for each in typed.uses}
        is_blank = lines.get(name) in blanks
        view: View = {
            "name": name,
            "error": reading.faults.get(typed.key) or errors.get(name, ""),
            "isBlank": is_blank,
            "isWaiting": name in waiting and not is_blank,
            "isStep": bool(uses),
            "missing": [each for stem, each in uses.items() if stem not in known],
            "reopened": _reopened(typed),
            "cases": [],
        }
        if row := computed.rows.get(name):
            view |= _row(row, computed, voice)
            if folded_stem(name) not in needed and not typed.of:
                view["joinings"] = joinings(computed, row)
                view["isAside"] = typed.note == SET_ASIDE or is_allowance(typed)
        rows[typed.key] = view
    return rows


def _reopened(line: Line) -> str:
    """What would run its query again, if it has one."""
    with suppress(InputError):
        return line.query and reopened(line, line.query).text
    return ""


def _row(row: Row, computed: Computed, voice: Estimate) -> View:
    is_own = row.uses or row.line.is_unknown or row.line.source == "user"
    return {
        "amount": _amount(row.line.name, computed, voice),
        "unit": write_unit(row.unit),
        "standing": "" if is_own else summary.standing(row.line, voice),
        "warning": " ".join(row.warnings),
        "addsRanges": adds_ranges(computed, row),
    }


def _amount(name: str, computed: Computed, voice: Estimate) -> str:
    row = computed.rows.get(name)
    if row is None or row.over or math.isnan(row.value):
        return ""
    if computed.solution and name == computed.goal_name:
        row = computed.goal_reached
    elif computed.solution and name == computed.answer_name:
        goal = computed.rows.get(computed.goal_name, row)
        row = replace(row, term=replace(row.term, varies=goal.term.varies))
    return summary.row_amount(voice, row, 3)


def _in_case(name: str, case: Computed, base: Computed, voice: Estimate) -> str:
    """A line's amount in a case. An input's is given only where it differs from the base."""
    row, usual = case.rows.get(name), base.rows.get(name)
    is_same = row and usual and (row.value, row.unit) == (usual.value, usual.unit)
    return "" if row and is_same and not row.uses else _amount(name, case, voice)


def _result(
    reading: ParsedDraft,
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
    solved = what_was_solved(estimate)
    return {
        "solved": " ".join(solved),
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
        "otherReading": working.second_working(estimate) if working.doubts(estimate) else "",
        # A student's units may cancel and still not fit the question, so only the check says so.
        "remarks": [] if draft.practice else [each for each in said if each not in solved],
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


def _routes(reading: ParsedDraft, voice: Estimate) -> View:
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


def _omission(omission: Omission, reading: ParsedDraft) -> View:
    """What a route leaves out, with the lines that could take the figure, going by their unit."""
    figure = omission.figure
    own = figure and compute(Sheet(lines=(figure,))).rows.get(figure.name)
    rows = compute(reading.sheet.model_copy(update={"cases": ()})).rows
    fitting = [
        reading.rows[name].key
        for name, row in rows.items()
        if own and row.term.unit == own.term.unit and not row.uses and row.line.source != "user"
        if not (reading.rows[name].of or is_allowance(row.line))
    ]
    return {
        "what": omission.what,
        "followUp": omission.follow_up,
        "figure": figure and {"name": figure.name, "text": figure.text},
        "fitting": fitting[:MOST_OFFERS],
    }


def _route(sheet: Sheet, voice: Estimate) -> View:
    """A route's formula over its inputs, since two may differ only in steps, and its amount."""
    computed = compute(without_allowance(sheet.model_copy(update={"solve": None, "target": None})))
    sound = sound_part(computed)
    formula = (sound and formula_of(sound.sheet)) or ", ".join(line.name for line in sheet.lines)
    formula = formula[:LONGEST_ROUTE].replace(" * ", " × ").replace(" / ", " ÷ ")
    amount = _amount(computed.answer_name, computed, voice)
    return {"formula": re.sub(r"[\[\]]", "", formula), "amount": amount}
