"""From a method's paths to the estimate: the figure, its unit, its range and its formula."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fermi_mcts._api.methods import METHODS, own_settings
from fermi_mcts._api.privacy import model_without_path, settings_without_paths
from fermi_mcts._api.result import Estimate
from fermi_mcts._default.second_reading import confirms, is_confirmed, left_out
from fermi_mcts._errors import NoAnswerError
from fermi_mcts._language.names import same_name
from fermi_mcts._models import traits_of
from fermi_mcts._search.calibration import (
    UNCHECKED,
    Calibration,
    Evidence,
    calibrated_range,
    evidence_of,
    spread_range,
)
from fermi_mcts._search.paths import Findings, Path
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.selection import AGREEMENT, SELECTIONS, Poll, poll_of, sound
from fermi_mcts._sheet import (
    Interval,
    Sheet,
    are_given,
    compute,
    factors_of,
    simulate,
    unit_warnings,
)
from fermi_mcts._sheet.allowance import sized_to
from fermi_mcts._sheet.propagation import interval_of
from fermi_mcts._sheet.temperatures import temperature_reach
from fermi_mcts._units import Quantity, Unit, natural_unit, read_unit, write_unit


@dataclass(frozen=True)
class Choice:
    """The path that answers, with its figure and its sheet in the unit to answer in."""

    poll: Poll
    place: int
    """Of the path, in the poll."""
    path: Path
    figure: Quantity
    unit: Unit
    sheet: Sheet | None
    is_confirmed: bool
    """Whether the prose and a whole sheet both come to its figure."""
    evidence: Evidence

    @property
    def is_arithmetic(self) -> bool:
        """Whether it is a whole sheet that guesses nothing."""
        return self.path.is_whole_sheet and are_given(self.path.factors)

    @property
    def is_in_degrees(self) -> bool:
        """A calibration is fitted to ratios of amounts, and says nothing of such an answer."""
        return self.figure.fits("K")


def conclude(problem: Problem, findings: Findings, calibration: Calibration | None) -> Estimate:
    choice, method = _choose(problem, findings), METHODS[problem.method]
    rival = _rival(problem, findings, choice)
    sheet, level = choice.sheet, problem.settings.level
    second = _answering(rival, problem.question, choice.unit) if rival else None
    if calibration and not (findings.is_doubted or choice.is_arithmetic or choice.is_in_degrees):
        reach = calibration.reach(choice.evidence, level)
        sheet, reach = sized_to(sheet, reach, level) if sheet else (None, reach)
        second = second and sized_to(second, reach, level)[0]
        interval = calibrated_range(choice.figure, reach, level)
    else:
        interval = _uncalibrated_range(problem, findings, choice, rival)
    warnings = [
        *_on_the_search(problem, choice, interval),
        *_on_unused_figures(problem, findings, choice),
    ]
    if method.computes:
        inputs = factors_of(choice.sheet) if choice.sheet else ()
        warnings += problem.knowledge.notices(inputs)
    return Estimate(
        question=problem.question,
        value=choice.figure.value,
        unit=choice.figure.unit,
        interval=interval,
        basis="formula" if choice.path.formula else method.basis,
        sheet=sheet,
        second_opinion=second,
        paths=tuple(_in_unit(path, choice.figure.unit) for path in findings.paths),
        chosen=choice.poll.indices[choice.place],
        doubt=choice.evidence.doubt,
        tree=findings.tree,
        warnings=tuple(warnings),
        seed=problem.seed,
        **provenance(problem),
    )


def _choose(problem: Problem, findings: Findings) -> Choice:
    settings, wanted = problem.settings, problem.wanted
    if (poll := poll_of(findings.paths, wanted)) is None:
        advice = "No path gave a usable answer. Try rewording the question, or naming its unit."
        raise NoAnswerError(" ".join([advice, *problem.notes]))
    place = SELECTIONS[settings.selection](poll, settings.bandwidth)
    path = findings.paths[poll.indices[place]]
    figure = Quantity(path.value or 0.0, path.unit)
    own = compute(path.sheet).answer.unit if path.sheet and path.is_whole_sheet else None
    if wanted.named and wanted.unit is not None:
        figure = figure.to(wanted.unit)
    elif own is None:
        figure = natural_unit(figure)
    unit = Unit(read_unit(figure.unit).powers, wanted.things or (own or Unit()).things)
    if sheet := _answering(path, problem.question, unit):
        sheet = problem.knowledge.with_gaps_marked(sheet)
        figure = compute(sheet).answer.quantity
    reading = findings.second_reading
    is_sure = (
        reading is not None
        and confirms(reading, path)
        and is_confirmed(reading, findings.paths, problem.question)
    )
    evidence = evidence_of(poll, place, findings.paths)
    if findings.is_first:
        evidence = evidence._replace(doubt=evidence.doubt + UNCHECKED)
    return Choice(poll, place, path, figure, unit, sheet, is_sure, evidence)


def _rival(problem: Problem, findings: Findings, choice: Choice) -> Path | None:
    """The path that is shown beside a recalled or an unconfirmed figure."""
    poll, path = choice.poll, choice.path
    if findings.is_doubted:
        return next((findings.paths[n] for n in poll.indices if findings.paths[n] != path), None)
    if _needs_confirming(problem, findings, choice) and not choice.is_confirmed:
        return _other_reading(path, findings, poll)
    return None if path.formula else _nearest_formula(findings, choice)


def _uncalibrated_range(
    problem: Problem, findings: Findings, choice: Choice, rival: Path | None
) -> Interval:
    figure, sheet, level = choice.figure, choice.sheet, problem.settings.level
    if findings.is_doubted:
        return _between(choice, rival, level)
    if _needs_confirming(problem, findings, choice):
        if not choice.is_confirmed:
            return _between(choice, rival, level)
        if sheet:
            return _propagated(sheet, figure, problem.seed)
    spread = spread_range(figure, choice.poll, choice.place, level)
    if sheet and choice.is_in_degrees and not choice.is_arithmetic:
        own = _propagated(sheet, figure, problem.seed).model_copy(update={"kind": "spread"})
        return _covering(_covering(spread, own), _as_a_guessed_temperature(sheet, level))
    if sheet and choice.path.is_whole_sheet:
        own = _propagated(sheet, figure, problem.seed)
        is_exact = choice.is_arithmetic or own.low == own.high
        return _covering(spread, own if is_exact else own.model_copy(update={"kind": "spread"}))
    return spread


def _on_the_search(problem: Problem, choice: Choice, interval: Interval) -> Iterator[str]:
    yield from (note if n == 1 else f"{note} ({n} times)" for note, n in problem.notes.items())
    if choice.sheet:
        yield from unit_warnings(compute(choice.sheet))
    if not any(choice.poll.rewards):
        yield "No path passed the unit check, so all count equally."
    if interval.is_weak:
        yield "This is a weak guess: the range spans more than four powers of ten."
    is_guessed = any(factor.source == "model" for factor in choice.path.factors)
    if choice.is_in_degrees and interval.kind == "spread":
        yield "The range of an answer in degrees is not calibrated, and may be too narrow."
    elif choice.path.is_whole_sheet and is_guessed and interval.kind != "calibrated":
        yield (
            "The range is the model's own, and is often far too narrow. "
            "`fermi calibrate` fits one to questions with known answers."
        )


def _on_unused_figures(problem: Problem, findings: Findings, choice: Choice) -> Iterator[str]:
    path = choice.path
    used = [factor.name for factor in path.factors if factor.source == "user"]
    for name in problem.given:
        if not any(same_name(name, each) for each in used):
            yield f"The answer does not use your figure for {name}."
    is_lone_prose = path is findings.second_reading and not choice.is_confirmed
    if choice.sheet and path.is_whole_sheet and not is_lone_prose:
        for number in left_out(path, problem.question):
            yield f"The answer does not use the question's {number.text}."


def provenance(problem: Problem) -> dict[str, Any]:
    """The fields that say how an answer was found. It is handed on, so they hold no path."""
    return {
        "usage": problem.usage,
        "model": model_without_path(problem.model.name),
        "host": traits_of(problem.model).host,
        "method": problem.method,
        "settings": settings_without_paths(own_settings(problem.method, problem.settings)),
    }


def _needs_confirming(problem: Problem, findings: Findings, choice: Choice) -> bool:
    """A model's arithmetic does. A sheet from the files has no tree, and its own check."""
    return choice.is_arithmetic and problem.settings.second_reading and findings.tree is not None


def _other_reading(winner: Path, findings: Findings, poll: Poll) -> Path | None:
    """Beside a sheet, the prose; and beside the prose, the heaviest sheet."""
    own = math.log10(Quantity(winner.value or 0.0, winner.unit).si)
    ranked = sorted(zip(poll.weights, poll.indices, poll.logs, strict=True), reverse=True)
    differing = (findings.paths[n] for _, n, log in ranked if not math.isclose(log, own))
    others = [each for each in differing if each.formula]
    is_prose = winner is findings.second_reading
    return next((each for each in others if is_prose or each is findings.second_reading), None)


def _between(choice: Choice, rival: Path | None, level: float) -> Interval:
    """From one reading to the other. Where there is no other, a factor of 3 around an amount."""
    figure = choice.figure
    if rival and rival.value:
        low, high = sorted([figure.value, Quantity(rival.value, rival.unit).to(figure.unit).value])
        return Interval(low=low, high=high, level=level, kind="unconfirmed")
    if choice.sheet and choice.is_in_degrees:
        around = _as_a_guessed_temperature(choice.sheet, level)
    else:
        around = calibrated_range(figure, AGREEMENT, level)
    return around.model_copy(update={"kind": "unconfirmed"})


def _as_a_guessed_temperature(sheet: Sheet, level: float) -> Interval:
    """Through the answer's row, which knows whether its degrees are a rise."""
    answer = compute(sheet).answer
    kelvin, unit = answer.term.si, answer.quantity.unit
    ratio = temperature_reach(abs(kelvin)) if kelvin else 1
    low, high = sorted(answer.from_si(end, unit) for end in (kelvin / ratio, kelvin * ratio))
    return Interval(low=low, high=high, level=level)


def _propagated(sheet: Sheet, figure: Quantity, seed: int) -> Interval:
    return interval_of(simulate(compute(sheet), figure.unit, seed), figure.value)


def _covering(interval: Interval, own: Interval) -> Interval:
    """Sheets that agree are still no surer than their own guesses."""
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


def _nearest_formula(findings: Findings, choice: Choice) -> Path | None:
    """The second opinion on a recalled figure: a sound formula of much weight that is near it."""
    poll, offered = choice.poll, sound(findings.paths, choice.figure)
    log = poll.logs[choice.place]
    rivals = zip(poll.indices, poll.logs, poll.weights, strict=True)
    merits = {
        index: weight / (1 + (other - log) ** 2)
        for index, other, weight in rivals
        if index in offered
    }
    return findings.paths[max(merits, key=merits.__getitem__)] if merits else None


def _in_unit(path: Path, unit: str) -> Path:
    if path.value is None or not (answer := Quantity(path.value, path.unit)).fits(unit):
        return path
    value = answer.to(unit).value
    return path.model_copy(update={"value": value, "unit": unit}) if math.isfinite(value) else path
