"""From a method's paths to the estimate: the figure, its unit, its range and its formula."""

import math
import os
from typing import Any

from fermi_mcts._api.methods import METHODS, own_settings
from fermi_mcts._api.result import Estimate
from fermi_mcts._default.checks import unused
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._default.second_reading import confirms
from fermi_mcts._errors import NoAnswerError
from fermi_mcts._language.names import same_name
from fermi_mcts._models import traits_of
from fermi_mcts._search.calibration import Calibration, calibrated_range, doubt_of, spread_range
from fermi_mcts._search.paths import Findings, Path
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.selection import AGREEMENT, SELECTIONS, Poll, poll_of
from fermi_mcts._sheet import (
    Interval,
    Sheet,
    are_given,
    compute,
    factors_of,
    simulate,
    unit_warnings,
)
from fermi_mcts._sheet.propagation import interval_of
from fermi_mcts._units import Quantity, Unit, natural_unit, read_unit, write_unit

PRIVATE = "(private)"
"""Stands in an answer's settings for the path of a file or folder."""


def conclude(problem: Problem, findings: Findings, calibration: Calibration | None) -> Estimate:
    settings, paths = problem.settings, findings.paths
    poll = poll_of(paths, problem.wanted)
    if poll is None:
        advice = "No path gave a usable answer. Try rewording the question, or naming its unit."
        raise NoAnswerError(" ".join([advice, *problem.notes]))
    place = SELECTIONS[settings.selection](poll, settings.bandwidth)
    winner = paths[poll.indices[place]]
    figure = Quantity(winner.value or 0.0, winner.unit)
    named = problem.wanted.unit if problem.wanted.named else None
    own = compute(winner.sheet).answer.unit if _states_its_unit(winner) and winner.sheet else None
    figure = (
        figure.to(named)
        if named is not None
        else figure
        if own is not None
        else natural_unit(figure)
    )
    things = problem.wanted.things or (own or Unit()).things
    unit = Unit(read_unit(figure.unit).powers, things)
    sheet = _answering(winner, problem.question, unit)
    rival = None if winner.formula else _nearest_formula(findings, poll, poll.logs[place])
    if sheet:
        sheet = problem.knowledge.with_gaps_marked(sheet)
        figure = compute(sheet).answer.quantity
    doubt = doubt_of(poll, place, winner)
    is_arithmetic = own is not None and are_given(winner.factors)
    is_checked = is_arithmetic and settings.second_reading and findings.tree is not None
    is_confirmed = _is_confirmed(winner, findings)
    if is_checked and not is_confirmed:
        rival = _other_reading(winner, findings, poll)
        interval = _between(figure, rival, settings.level)
    elif is_checked and sheet:
        interval = interval_of(simulate(compute(sheet), figure.unit, problem.seed), figure.value)
    elif calibration and not is_arithmetic:
        reach = calibration.reach(doubt, settings.level)
        interval = calibrated_range(figure, reach, settings.level)
    else:
        interval = spread_range(figure, poll, place, settings.level)
        if sheet and own is not None:
            interval = _covering(interval, sheet, figure, problem.seed)

    warnings = [note if n == 1 else f"{note} ({n} times)" for note, n in problem.notes.items()]
    warnings += unit_warnings(compute(sheet)) if sheet else []
    if not any(poll.rewards):
        warnings.append("No path passed the unit check, so all count equally.")
    if interval.is_weak:
        warnings.append("This is a weak guess: the range spans more than four powers of ten.")
    is_guessed = any(factor.source == "model" for factor in winner.factors)
    if own is not None and is_guessed and interval.kind != "calibrated":
        warnings.append(
            "The range is the model's own, and is often far too narrow. "
            "`fermi calibrate` fits one to questions with known answers."
        )
    used = [factor.name for factor in winner.factors if factor.source == "user"]
    warnings += [
        f"The answer does not use your figure for {name}."
        for name in problem.given
        if not any(same_name(name, each) for each in used)
    ]
    if sheet and own is not None and (is_confirmed or winner is not findings.second_reading):
        left = unused(sheet, numbers_of(problem.question))
        warnings += [f"The answer does not use the question's {each.text}." for each in left]
    hints = []
    if METHODS[problem.method].computes:
        inputs = factors_of(sheet) if sheet else ()
        warnings += problem.knowledge.notices(inputs)
        hints = problem.knowledge.hints(inputs)
    return Estimate(
        question=problem.question,
        value=figure.value,
        unit=figure.unit,
        interval=interval,
        basis="formula" if winner.formula else METHODS[problem.method].basis,
        sheet=sheet,
        second_opinion=_answering(rival, problem.question, unit) if rival else None,
        paths=tuple(_in_unit(path, figure.unit) for path in paths),
        chosen=poll.indices[place],
        doubt=doubt,
        tree=findings.tree,
        warnings=tuple(warnings),
        hints=tuple(hints),
        seed=problem.seed,
        **provenance(problem),
    )


def provenance(problem: Problem) -> dict[str, Any]:
    """The fields that say how an answer was found. It is handed on, so they hold no path."""
    name, settings = problem.model.name, own_settings(problem.method, problem.settings)
    files = [key for key, value in problem.settings if isinstance(value, os.PathLike | list)]
    return {
        "usage": problem.usage,
        "model": os.path.basename(os.path.abspath(name)) if _is_path(name) else name,
        "host": traits_of(problem.model).host,
        "method": problem.method,
        "settings": settings | {key: PRIVATE for key in files if key in settings},
    }


def _is_path(model: str) -> bool:
    """A server, too, may know its model by the path of the weights."""
    return os.path.isabs(model) or model.startswith((".", "~")) or os.path.isdir(model)


def _states_its_unit(path: Path) -> bool:
    """A whole sheet does, where a one-line formula and a recalled figure do not."""
    return bool(path.formula and path.sheet and path.sheet.want)


def _is_confirmed(winner: Path, findings: Findings) -> bool:
    """Whether the prose and a sheet both come to its figure."""
    if not (reading := findings.second_reading) or not confirms(reading, winner):
        return False
    return any(confirms(reading, each) for each in findings.paths if each is not reading)


def _other_reading(winner: Path, findings: Findings, poll: Poll) -> Path | None:
    """Beside a sheet, the prose; and beside the prose, the heaviest sheet."""
    ranked = sorted(zip(poll.weights, poll.indices, strict=True), reverse=True)
    others = [each for _, n in ranked if (each := findings.paths[n]).formula and each is not winner]
    is_prose = winner is findings.second_reading
    return next((each for each in others if is_prose or each is findings.second_reading), None)


def _between(figure: Quantity, rival: Path | None, level: float) -> Interval:
    """From one reading to the other. Where there is no other, a factor of 3 either way."""
    if rival and rival.value:
        low, high = sorted([figure.value, Quantity(rival.value, rival.unit).to(figure.unit).value])
        return Interval(low=low, high=high, level=level, kind="unconfirmed")
    return calibrated_range(figure, AGREEMENT, level).model_copy(update={"kind": "unconfirmed"})


def _covering(interval: Interval, sheet: Sheet, figure: Quantity, seed: int) -> Interval:
    """Sheets that agree are still no surer than their own guesses."""
    own = interval_of(simulate(compute(sheet), figure.unit, seed), figure.value)
    ends = {"low": min(interval.low, own.low), "high": max(interval.high, own.high)}
    return (
        own
        if own.low <= interval.low and interval.high <= own.high
        else interval.model_copy(update=ends)
    )


def _answering(path: Path, question: str, unit: Unit) -> Sheet | None:
    """None for prose, and for a formula that a path reward without the unit check let through."""
    if path.sheet is None:
        return None
    sheet = path.sheet.model_copy(
        update={"question": question, "want": write_unit(unit) or "count"}
    )
    return None if compute(sheet).errors else sheet


def _nearest_formula(findings: Findings, poll: Poll, log: float) -> Path | None:
    """The second opinion on a recalled figure: a formula with much weight that lands near it."""
    rivals = zip(poll.indices, poll.logs, poll.weights, strict=True)
    merits = {
        index: weight / (1 + (other - log) ** 2)
        for index, other, weight in rivals
        if findings.paths[index].formula
    }
    return findings.paths[max(merits, key=merits.__getitem__)] if merits else None


def _in_unit(path: Path, unit: str) -> Path:
    if path.value is None or not (answer := Quantity(path.value, path.unit)).fits(unit):
        return path
    value = answer.to(unit).value
    return path.model_copy(update={"value": value, "unit": unit}) if math.isfinite(value) else path
