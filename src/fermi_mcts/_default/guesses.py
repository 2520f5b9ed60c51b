"""Putting a value on an unknown. Each is sampled once per question, however many paths use it."""

import math
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fermi_mcts._default.prompts import guess_in_its_unit, guess_prompt, stated_currency
from fermi_mcts._facts import related_facts
from fermi_mcts._language import names_a_share
from fermi_mcts._language.hints import PER_PERIOD, names_a_change
from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.density import densest, entropy_reward
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import NUMBER_STOPS, read_quantity
from fermi_mcts._search.selection import is_sane
from fermi_mcts._sheet import Factor, Line, Row, Sheet, compute, line_of
from fermi_mcts._units import (
    Quantity,
    Unknown,
    as_difference,
    divide_units,
    format_formula,
    format_quantity,
    from_zero,
    literals,
    parse_value,
    portable_unit,
)

RELATED_FACTS = 2
LEAST_SPREAD = 0.1
"""In decades, as a standard deviation: samples that all agree can still be a little off."""
Z_95 = 1.645


BARE_GUESS_SPREAD = 0.2
"""In decades, as a standard deviation, for a guess that a chat model gave no range."""


@dataclass
class Guesser:
    problem: Problem
    known: dict[Unknown, Factor | None] = field(default_factory=dict)
    """None for an unknown that no sample gave a usable value."""

    def valued(self, sheets: Sequence[Sheet]) -> list[Sheet | None]:
        """None where an unknown got no usable value. An earlier sheet's lines keep theirs."""
        settled = self.problem.earlier.lines if self.problem.earlier else ()
        open_rows = [
            [row for row in compute(sheet).inputs if row.line.source == "model"] for sheet in sheets
        ]
        self.learn(_unknown(row) for rows in open_rows for row in rows if row.line.is_unknown)
        filled = []
        for sheet, rows in zip(sheets, open_rows, strict=True):
            lines = [self._with_value(row) for row in rows if row.line not in settled]
            new = sheet.with_lines(*filter(None, lines)) if lines else sheet
            filled.append(None if None in lines or compute(new).errors else new)
        return filled

    def learn(self, unknowns: Iterable[Unknown]) -> None:
        """From what is known, or else by sampling."""
        new = list(dict.fromkeys(each for each in unknowns if each not in self.known))
        unsure = []
        for unknown in new:
            if factor := self.look_up(unknown):
                self.known[unknown] = factor
            else:
                unsure.append(unknown)
        samples = self._sampled({each: self._prompt(each) for each in unsure})
        # The model may be thinking of another quantity, as of cloth by area and not by length.
        astray = [each for each in unsure if each.unit and _usable(samples[each]) < 0.5]
        for unknown, again in self._sampled({e: guess_in_its_unit(e) for e in astray}).items():
            samples[unknown] = max(samples[unknown], again, key=_usable)
        bandwidth = self.problem.settings.step_bandwidth
        self.known |= {each: mode_of(each.name, samples[each], bandwidth) for each in unsure}

    def _with_value(self, row: Row) -> Line | None:
        unknown = _unknown(row)
        if row.line.is_unknown:
            guess = self.known[unknown]
            return _counting(guess, row) if guess else None
        if known := self.look_up(unknown):
            return _counting(known, row)
        if row.term.varies or row.value <= 0:
            return row.line
        return _counting(
            spread_factor(row.line.name, row.quantity, BARE_GUESS_SPREAD, source="model"), row
        )

    def _prompt(self, unknown: Unknown) -> Prompt:
        count = RELATED_FACTS if self.problem.settings.facts else 0
        return guess_prompt(unknown, related_facts(unknown.name, unknown.unit, count))

    def _sampled(self, prompts: dict[Unknown, Prompt]) -> dict[Unknown, list[Quantity | None]]:
        settings = self.problem.settings
        requests = [
            Request(each, settings.samples, NUMBER_STOPS, 20, settings.temperature)
            for each in prompts.values()
        ]
        return {
            unknown: [read_sample(text, unknown) for text in texts]
            for unknown, texts in zip(prompts, self.problem.ask(requests), strict=True)
        }

    def look_up(self, unknown: Unknown) -> Factor | None:
        figure = self.problem.knowledge.find(unknown.name, unknown.unit)
        return figure.factor(unknown.name) if figure else None


def _unknown(row: Row) -> Unknown:
    return Unknown(row.line.name, portable_unit(row.unit), row.unit.things)


def _counting(factor: Factor, row: Row) -> Line:
    """A value has only its physical unit, so it takes the line's counted things."""
    line = line_of(factor)
    [value] = literals(parse_value(line.text))
    return line.model_copy(update={"text": format_formula(replace(value, things=row.unit.things))})


def sureness(sheet: Sheet) -> float:
    """Each guess's entropy reward, squared, and all multiplied."""
    guesses = [row.line.confidence for row in compute(sheet).inputs]
    return math.prod(confidence**2 for confidence in guesses if confidence is not None)


def statement(factor: Factor) -> str:
    return f"{factor.name} = {format_quantity(Quantity(factor.value, factor.unit), figures=3)}"


def read_sample(text: str, unknown: Unknown) -> Quantity | None:
    """The sample as a value of the unknown, or None if it cannot be one."""
    sample = read_quantity(text.rpartition("=")[2])
    if sample and not sample.unit and (currency := stated_currency(unknown)):
        sample = Quantity(sample.value, currency)
    if sample:
        sample = as_difference(sample) if names_a_change(unknown.name) else from_zero(sample)
    value = sample and _in_dimension(sample, unknown)
    if value is None or not 0 < value.si < math.inf:
        return None
    return None if names_a_share(unknown.name) and value.si > 1 else value


def _in_dimension(sample: Quantity, unknown: Unknown) -> Quantity | None:
    unit = unknown.unit or ""
    if "/" in unit and "/" not in sample.unit:
        # "Water drunk per day: 2 L" leaves the "per day" to the name, which outranks the unit.
        above, _, below = unit.rpartition("/")
        named = PER_PERIOD.search(unknown.name)
        per = named[1] if named and Quantity(1, named[1]).fits(below) else below
        if sample.fits(above):
            return Quantity(sample.value, divide_units(sample.unit, per))
        if not sample.unit and Quantity(1, above).fits("s") and f"{above}s" in unknown.name:
            return Quantity(sample.value, divide_units(above, per))
    if sample.fits(unit):
        return sample
    if not unit and re.search(rf"\b{re.escape(sample.unit)}s\b", unknown.name):
        return Quantity(sample.value)  # "Number of years in a reign: 20 years" is a count.
    return None


def spread_factor(name: str, value: Quantity, spread: float, **about: object) -> Factor:
    """A factor to three figures, lognormal with a standard deviation of `spread` decades."""
    value = from_zero(value)
    middle = float(f"{value.value:.3g}") if spread else value.value
    reach = 10 ** (Z_95 * min(spread, 10))
    high = min(middle * reach, 1.0) if names_a_share(name) and middle <= 1 else middle * reach
    bounds = (
        {"low": float(f"{middle / reach:.3g}"), "high": float(f"{high:.3g}")}
        if spread
        else {"low": middle, "high": middle}
    )
    return Factor.model_validate(
        {"name": name, "value": middle, "unit": value.unit, **bounds, **about}
    )


def mode_of(name: str, samples: Sequence[Quantity | None], bandwidth: float) -> Factor | None:
    """The commonest of the samples, with their scatter as its range."""
    usable = [sample for sample in samples if sample and is_sane(sample)]
    if not usable:
        return None
    logs = [math.log10(sample.si) for sample in usable]
    mode = densest(logs, bandwidth)
    spread = math.hypot(statistics.fmean(abs(log - logs[mode]) for log in logs), LEAST_SPREAD)
    confidence = round(entropy_reward(_sizes(samples), bandwidth), 3)
    return spread_factor(name, usable[mode], spread, source="model", confidence=confidence)


def _usable(samples: Sequence[Quantity | None]) -> float:
    return statistics.fmean(sample is not None for sample in samples)


def _sizes(samples: Sequence[Quantity | None]) -> tuple[float | None, ...]:
    return tuple(sample.si if sample else None for sample in samples)
