"""Putting a value on an unknown. Each is sampled once per question, however many paths use it."""

import math
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fermi_mcts._default.new_indexes import standing_alone
from fermi_mcts._default.prompts import (
    adapt_prompt,
    english_prompt,
    guess_in_its_unit,
    recall_prompt,
    stated_currency,
)
from fermi_mcts._facts import Near, nearest
from fermi_mcts._language.hints import names_a_change, names_a_share
from fermi_mcts._language.names import JAPANESE, read_wording
from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.density import entropy_reward
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import NUMBER_STOPS, read_quantity
from fermi_mcts._search.selection import is_sane
from fermi_mcts._sheet import Factor, Line, Row, Sheet, compute, line_of
from fermi_mcts._sheet.temperatures import is_temperature, temperature_spread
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
from fermi_mcts._units.spreads import Z_95

MOST_SHOWN = 3
MOST_LISTED = 8
LEAST_NEARNESS = 0.66
"""The model copies even an entry that is beside the point, so it sees none further off."""
NEARNESS_GAP = 0.1
"""Nor any this much further off than the nearest."""
FOLLOWED = 3
"""A guess within this factor of an entry that was shown is said to be from it."""
MOST_VOTES = 1.5
"""Those of an entry whose name is as near as can be, for each of the model's samples."""

# A guess's standard deviation in decades, fitted to the errors that `benchmarks.unknowns` measures.
LEAST_SPREAD = 0.35
LEAST_SPREAD_FROM_AN_ENTRY = 0.08
SPREAD_PER_SCATTER = 1.3
"""Scatter is the votes' mean distance from their median."""
WIDEST_SPREAD = 2.5
BARE_GUESS_SPREAD = 0.2
"""In decades, as a standard deviation, for a guess that a chat model gave no range."""


@dataclass
class Guesser:
    problem: Problem
    known: dict[Unknown, Factor | None] = field(default_factory=dict)
    """None for an unknown that no sample gave a usable value."""
    _near: dict[Unknown, list[Near]] = field(default_factory=dict)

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
        self.known |= {each: self.look_up(each) for each in new}
        left = [each for each in new if self.known[each] is None]
        names = in_english(self.problem, [each.name for each in left])
        unsure = {each: replace(each, name=name) for each, name in zip(left, names, strict=True)}
        shown = {each: self._shown(each) for each in unsure.values()}
        samples = self._sampled({each: self._prompts(each) for each in shown})
        # The model may be thinking of another quantity, as of cloth by area and not by length.
        astray = [each for each in shown if each.unit and _usable(samples[each]) < 0.5]
        for unknown, again in self._sampled({e: [guess_in_its_unit(e)] for e in astray}).items():
            samples[unknown] = max(samples[unknown], again, key=_usable)
        bandwidth = self.problem.settings.step_bandwidth
        for unknown, asked in unsure.items():
            self.known[unknown] = guess_of(unknown.name, samples[asked], bandwidth, shown[asked])

    def foresee(self, row: Row) -> None:
        """Tell the model of an unknown's prompts, while its sheet is still being written."""
        unknown = _unknown(row)
        is_new = unknown not in self.known and unknown not in self._near
        if is_new and not (JAPANESE.search(unknown.name) or self.look_up(unknown)):
            self.problem.foresee([Request(each, samples=0) for each in self._prompts(unknown)])

    def _shown(self, unknown: Unknown) -> list[Near]:
        if unknown not in self._near:
            self._near[unknown] = near_enough(self.problem, unknown.name, unknown.unit)
        return self._near[unknown]

    def _prompts(self, unknown: Unknown) -> list[Prompt]:
        earlier = self.problem.earlier
        question = f"{earlier.question if earlier else ''} {self.problem.question}".strip()
        return [adapt_prompt(unknown, self._shown(unknown)), recall_prompt(unknown, question)]

    def _with_value(self, row: Row) -> Line | None:
        unknown = _unknown(row)
        if row.line.is_unknown:
            guess = self.known[unknown]
            return _counting(guess, row) if guess else None
        if known := self.look_up(unknown):
            return _counting(known, row)
        if row.term.varies or row.term.si <= 0:
            return row.line
        spread = _least_spread(row.line.name, row.quantity, BARE_GUESS_SPREAD)
        return _counting(spread_factor(row.line.name, row.quantity, spread, source="model"), row)

    def _sampled(
        self, prompts: dict[Unknown, list[Prompt]]
    ) -> dict[Unknown, list[Quantity | None]]:
        """An unknown's prompts share its samples."""
        count, temperature = self.problem.settings.samples, self.problem.settings.temperature
        requests = [
            (unknown, Request(each, math.ceil(count / len(ways)), NUMBER_STOPS, 20, temperature))
            for unknown, ways in prompts.items()
            for each in ways
        ]
        samples: dict[Unknown, list[Quantity | None]] = {each: [] for each in prompts}
        replies = self.problem.ask([request for _, request in requests])
        for (unknown, _), texts in zip(requests, replies, strict=True):
            samples[unknown] += (read_sample(text, unknown) for text in texts)
        return samples

    def look_up(self, unknown: Unknown) -> Factor | None:
        figure = self.problem.knowledge.find(unknown.name, unknown.unit)
        return figure.factor(unknown.name) if figure else None


def in_english(problem: Problem, names: Sequence[str]) -> list[str]:
    """The almanac is in English. A translation can err, so it leads only to a guess."""
    japanese = [name for name in names if problem.settings.facts and JAPANESE.search(name)]
    replies = problem.ask([Request(english_prompt(name), temperature=0) for name in japanese])
    english = {name: text.strip() for name, [text] in zip(japanese, replies, strict=True)}
    return [english.get(name) or name for name in names]


def near_enough(problem: Problem, name: str, unit: str | None) -> list[Near]:
    """The entries that are worth their tokens in a prompt."""
    found = nearest(name, unit, MOST_SHOWN, problem.question) if problem.settings.facts else []
    least = max([LEAST_NEARNESS, *(each.nearness - NEARNESS_GAP for each in found)])
    return [each for each in found if each.nearness >= least]


def listed_for(question: str) -> str:
    """The names of the entries nearest to a whole question, as a sheet's writer is shown them."""
    return "; ".join(each.name for each in nearest(question, None, MOST_LISTED, question))


def _unknown(row: Row) -> Unknown:
    return Unknown(standing_alone(row), portable_unit(row.unit), row.unit.things)


def _counting(factor: Factor, row: Row) -> Line:
    """A value has only its physical unit, so it takes the line's counted things."""
    line = line_of(factor).model_copy(update={"name": row.line.name})
    [value] = literals(parse_value(line.text))
    return line.model_copy(update={"text": format_formula(replace(value, things=row.unit.things))})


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
        named = read_wording(unknown.name).basis
        per = named if named and Quantity(1, named).fits(below) else below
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
    figures = 6 if value.unit == "K" else 3  # To three, 0.5 °C would become 0.85 °C.
    middle = float(f"{value.value:.{figures}g}") if spread else value.value
    reach = 10 ** (Z_95 * min(spread, 10))
    whole = Quantity(1).to(value.unit).value if names_a_share(name) and value.fits("") else 0
    high = min(middle * reach, whole) if middle <= whole else middle * reach
    bounds = (
        {"low": float(f"{middle / reach:.3g}"), "high": float(f"{high:.3g}")}
        if spread
        else {"low": middle, "high": middle}
    )
    return Factor.model_validate(
        {"name": name, "value": middle, "unit": value.unit, **bounds, **about}
    )


def guess_of(
    name: str, samples: Sequence[Quantity | None], bandwidth: float, shown: Sequence[Near]
) -> Factor | None:
    """The median of the samples, among which the nearest entry has more votes the nearer it is."""
    votes = list(samples)
    for near in shown[:1]:
        closeness = (near.nearness - LEAST_NEARNESS) / (1 - LEAST_NEARNESS)
        votes += [from_zero(near.quantity)] * round(MOST_VOTES * len(samples) * closeness**2)
    if not (usable := sorted((e for e in votes if e and is_sane(e)), key=lambda each: each.si)):
        return None
    median = usable[(len(usable) - 1) // 2]

    def off(other: Quantity) -> float:
        return abs(math.log10(other.si) - math.log10(median.si))

    followed = next((near for near in shown if off(near.quantity) < math.log10(FOLLOWED)), None)
    least = _least_spread(name, median, LEAST_SPREAD_FROM_AN_ENTRY if followed else LEAST_SPREAD)
    return spread_factor(
        name,
        median,
        min(least + SPREAD_PER_SCATTER * statistics.fmean(map(off, usable)), WIDEST_SPREAD),
        source="model",
        confidence=round(entropy_reward(_sizes(votes), bandwidth), 3),
        citation=followed and followed.entry.citation,
    )


def _least_spread(name: str, value: Quantity, of_an_amount: float) -> float:
    return temperature_spread(value.si) if is_temperature(name, value) else of_an_amount


def _usable(samples: Sequence[Quantity | None]) -> float:
    return statistics.fmean(sample is not None for sample in samples)


def _sizes(samples: Sequence[Quantity | None]) -> tuple[float | None, ...]:
    return tuple(sample.si if sample else None for sample in samples)
