"""Questions that any log or list allows, put together from the words that its pattern gives.

Each is a wording and a reply, in the notation of `trades/README.md`.
"""

import random
import re
from dataclasses import dataclass
from datetime import date, timedelta

from fermi_mcts._documents.filters import MONTHS, WEEKDAYS
from fermi_mcts._documents.query import quoted
from fermi_mcts._research.training.files.firms import SIGNS, Firm, Ledger
from fermi_mcts._research.training.files.patterns import COMMON, ColumnPattern, trades

ABSENT = 0.08
"""The chance that a label or a period is one that the table lacks."""

_THRESHOLDS = {
    "is over": ("over {}", "more than {}", "above {}", "greater than {}"),
    "is under": ("under {}", "less than {}", "below {}"),
    "is at least": ("at least {}", "{} or more", "no less than {}"),
    "is at most": ("at most {}", "{} or less", "no more than {}", "up to {}"),
}
_SAID = {"minute": "minutes", "hour": "hours", "mile": "miles", "L": "litres", "day": "days"}
_SAID |= {"tonne": "tonnes", "m^2": "m2", "m^3": "m3", "ha": "hectares", "m": "metres"}
_LARGER = {"minute": "hour", "kg": "tonne", "kWh": "MWh", "L": "m^3", "g": "kg", "GB": "TB"}
_ORDINALS = ("first", "second", "third", "fourth")


@dataclass(frozen=True)
class Filter:
    words: str = ""
    """They follow the noun, and begin with a space."""
    conditions: tuple[str, ...] = ()
    before: str = ""
    """Words that stand before the noun."""

    def __add__(self, other: "Filter") -> "Filter":
        return Filter(
            self.words + other.words, self.conditions + other.conditions, self.before + other.before
        )

    @property
    def where(self) -> str:
        return " where " + " and ".join(self.conditions) if self.conditions else ""


def label_of(
    firm: Firm, ledger: Ledger, column: ColumnPattern, *but: str, absent: float = ABSENT
) -> tuple[str, str]:
    """A label, now and then one that no row has, and how a question says it."""
    every = dict(each.partition(">")[::2] for each in firm.labels(column) if each != "_")
    held = [each for each in ledger.cells[column.key] if each and each not in but]
    others = [each for each in every if each not in ledger.cells[column.key]]
    is_absent = not held or (others and firm.rng.random() < absent)
    label = firm.rng.choice(others or [*every] if is_absent else held)
    is_name = column.listing in trades()[COMMON].lists or not label[1:].islower()
    is_lowered = firm.rng.random() > 0.85 * is_name
    said = every.get(label) or (label.lower() if is_lowered else label)
    return said if is_absent else label, said


def month_of(ledger: Ledger, rng: random.Random, day: date | None = None) -> tuple[str, str]:
    day = day or rng.choice(ledger.days)
    is_repeated = any(each.month == day.month and each.year != day.year for each in ledger.days)
    name = MONTHS[day.month - 1][: rng.choice([3, 9, 9, 9])]
    return f"{day:%Y-%m}", f"{name} {day.year}" if is_repeated or rng.random() < 0.3 else name


class Asker:
    def __init__(self, firm: Firm, ledger: Ledger, measure: ColumnPattern | None = None) -> None:
        self.firm, self.ledger, self.rng = firm, ledger, firm.rng
        columns = ledger.topic.columns
        self.measures = [each for each in columns if each.is_number and each.phrases]
        self.measures = [measure] if measure else self.measures
        self.labels = [each for each in columns if not each.is_number and each.phrases]
        self.dates = next((each for each in columns if each.is_date), None)

    def question(self, kind: str, wording: str, reply: str) -> tuple[str, str] | None:
        """None if the table cannot be asked so."""
        rng, topic = self.rng, self.ledger.topic
        needs_dates = re.search(r"\{(date|period|month)", wording + reply)
        if (needs_dates and not self.dates) or not (self.measures and self.labels and topic.row):
            return None
        measure, other = rng.choice(self.measures), rng.choice(self.measures)
        label = rng.choice(self.labels)
        own = {"sum": measure.questions, "count": topic.row[2:]}.get(kind)
        if own and rng.random() < 0.7:
            wording = rng.choice(own).replace("{}", "{f}")
        elif "{sum}" in wording:
            if not measure.questions:
                return None
            wording = wording.replace("{sum}", rng.choice(measure.questions).replace("{}", "{f}"))
        slots = self._nouns(measure, other, label) | self._contrasts(measure, label)
        named = [each for each in self.labels if f"{{{each.key}}}" in wording]
        spoken = Filter()
        for column in named:
            value, slots[column.key] = label_of(self.firm, self.ledger, column)
            spoken += Filter(f", {slots[column.key]}", (f"{column.key} is {quoted(value)}",))
        taken = [*named, *[label] * bool(re.search(r"\{(one|label|groups?)\b", wording + reply))]
        chosen = self._filter(wording, taken, with_period=not needs_dates)
        slots |= {"f": chosen.words, "adj": chosen.before}
        chosen += spoken
        slots |= {"name": _cut(chosen.before + slots["noun"] + chosen.words), "where": chosen.where}
        slots["count"] = _cut(chosen.before + slots["rows"] + chosen.words)
        slots["and"] = "".join(f" and {each}" for each in chosen.conditions)
        if any(
            slots.get(name) is None
            for name in re.findall(r"(?<!= )\{([a-z_]{2,})\}", wording + reply)
        ):
            return None

        def filled(text: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda slot: slots.get(slot[1], slot[0]), text)

        return filled(wording), filled(reply)

    def _nouns(
        self, measure: ColumnPattern, other: ColumnPattern, label: ColumnPattern
    ) -> dict[str, str]:
        rng, topic, unit = self.rng, self.ledger.topic, measure.unit
        slots = {"table": topic.key, "row": topic.row[0], "rows": topic.row[1], "unit": unit}
        slots |= {"measure": measure.key, "noun": rng.choice(measure.phrases), "label": label.key}
        slots |= {"thing": topic.row[0].split()[-1]}
        group = label.headers[0].lower()
        if group.isalpha() and not label.contents.startswith("each "):
            slots |= {"group": group, "groups": re.sub("y$", "ie", group) + "s"}
        if self.dates:
            slots["date"] = self.dates.key
            slots |= {"dated_by_day": ""} if self.dates.contents == "days" else {}
        if "/" in unit:
            return slots
        slots |= {"plain": "", "cash": ""} if unit == "$" else {"plain": "", "each": unit}
        if unit in _LARGER:
            slots |= {"larger": _LARGER[unit], "largers": _SAID.get(_LARGER[unit], _LARGER[unit])}
        if other.unit not in (unit, "$") and "/" not in other.unit:
            slots |= {"other": other.key, "other_unit": other.unit, "other_noun": other.phrases[0]}
        return slots

    def _contrasts(self, measure: ColumnPattern, label: ColumnPattern) -> dict[str, str]:
        """Two labels, two months, and a threshold."""
        one, said = label_of(self.firm, self.ledger, label)
        two, said_too = label_of(self.firm, self.ledger, label, one)
        phrase = self.rng.choice([each for each in label.phrases if each[0] != "^"])
        slots = {"one": phrase.format(said), "is_one": f"{label.key} is {quoted(one)}"}
        slots |= {"two": phrase.format(said_too), "is_two": f"{label.key} is {quoted(two)}"}
        slots["beyond"], slots["is_beyond"] = self._threshold(measure)
        if self.dates and len({(each.year, each.month) for each in self.ledger.days}) > 1:
            days = sorted(self.rng.sample(sorted({x.replace(day=1) for x in self.ledger.days}), 2))
            for name, day in zip(("month_a", "month_b"), days, strict=True):
                slots[f"is_{name}"], slots[name] = month_of(self.ledger, self.rng, day)
        return slots

    def _threshold(self, measure: ColumnPattern) -> tuple[str, str]:
        test, unit = self.rng.choice([*_THRESHOLDS, "is over"]), measure.unit.partition("/")[0]
        ends = (float(self.rng.choice(self.ledger.cells[measure.key])) for _ in range(2))
        low, high = sorted(float(f"{each:.{self.rng.choice([1, 2])}g}") for each in ends)

        def said(value: float) -> str:
            if unit == "$":
                return f"{SIGNS[self.firm.currency]}{value:,.10g}"
            word = _SAID.get(unit, unit if len(unit) < 4 else f"{unit}s")
            return f"{value:,.10g} {word}" if self.rng.random() < 0.7 else f"{value:.10g}"

        if unit == "minute" and high >= 100 and self.rng.random() < 0.5:
            words, value = f"{high // 60:g} hours", f"{high // 60:g} hour"
        elif low < high and self.rng.random() < 0.15:
            condition = f"{measure.key} is from {low:.10g} to {high:.10g}"
            return f"between {said(low)} and {said(high)}", condition
        else:
            words, value = said(high), f"{high:.10g}"
        return self.rng.choice(_THRESHOLDS[test]).format(words), f"{measure.key} {test} {value}"

    def _filter(self, wording: str, taken: list[ColumnPattern], *, with_period: bool) -> Filter:
        rng, chosen, last = self.rng, Filter(), Filter()
        if "{f}" not in wording:
            return chosen
        free = [each for each in self.labels if each not in taken]
        count = rng.choices([0, 1, 2], [3 + 6 * len(taken), 6, 2])[0]
        for column in sorted(rng.sample(free, min(count, len(free))), key=self.labels.index):
            (value, said), chance = label_of(self.firm, self.ledger, column), rng.random()
            phrases = [x for x in column.phrases if x[0] != "^" or "{adj}" in wording]
            phrase, values = rng.choice(phrases), quoted(value)
            if chance < 0.12 and value in self.ledger.cells[column.key] and not last.words:
                way = rng.choice(["excluding", "not counting", "leaving out", "apart from"])
                rows = "" if phrase[0] == "^" else f"{rng.choice(['those', 'anything'])} "
                words = f", {way} {rows}{phrase.lstrip('^').format(said)}"
                last = Filter(words, (f"{column.key} is not {values}",))
                continue
            if chance > 0.88:
                other, said_too = label_of(self.firm, self.ledger, column, value)
                said += f" {rng.choice(['and', 'and', 'or'])} {said_too}"
                values += f" or {quoted(other)}"
            words, condition = phrase.lstrip("^").format(said), (f"{column.key} is {values}",)
            is_before = phrase[0] == "^"
            chosen += (
                Filter("", condition, f"{words} ") if is_before else Filter(f" {words}", condition)
            )
        if self.dates and with_period and rng.random() < 0.55:
            words, test = self._period(self.dates.contents)
            chosen += Filter(f" {words}", (f"{self.dates.key} {test}",) * bool(test))
        elif not self.dates and rng.random() < 0.5:  # The title may be all that dates a list.
            for when in (self.firm.values[name] for name in ("Month", "year")):
                chosen += Filter(f" in {when}" * (when.lower() in self.ledger.title.lower()))
        return chosen + last

    def _period(self, step: str) -> tuple[str, str]:
        rng, ledger = self.rng, self.ledger
        day, later = sorted(rng.choices(ledger.days, k=2))
        if rng.random() < ABSENT:
            day = later = day.replace(year=ledger.days[0].year - 1, day=1)
        (month, name), (next_month, next_name) = (month_of(ledger, rng, x) for x in (day, later))
        name += f" {day.year}" * (day < ledger.days[0] and str(day.year) not in name)
        year, quarter, is_one_year = (
            day.year,
            (day.month + 2) // 3,
            day.year == ledger.days[-1].year,
        )
        of_year = "" if is_one_year and day.year == ledger.days[0].year else f" {year}"
        ways = [
            (f"{each} {name}", f"is in {month}") for each in ("in", "in", "in", "during", "for")
        ]
        ways += [(f"in {year}", f"is in {year}"), (f"over the whole of {year}", f"is in {year}")]
        ways += [(rng.choice(["in total", "so far", "altogether", "over the whole log"]), "")]
        ways += [("this year", f"is in {ledger.days[-1].year}")]
        ways += [("last month", f"is in {ledger.days[-1]:%Y-%m}")]
        if (ledger.days[-1] - ledger.days[0]).days > 70:
            in_quarter = f"is in {year}-Q{quarter}"
            ways += [(f"in Q{quarter} {year}", in_quarter), (f"in Q{quarter}{of_year}", in_quarter)]
            ways += [(f"in the {_ORDINALS[quarter - 1]} quarter{of_year}", in_quarter)]
            ways += [
                (f"before {name}", f"is before {month}"),
                (f"after {name}", f"is after {month}"),
            ]
            ways += [(f"since the start of {name}", f"is from {month} to {ledger.days[-1]:%Y-%m}")]
        if (ledger.days[-1] - ledger.days[0]).days > 320:
            ways += [(f"in the first half of {year}", f"is from {year}-01 to {year}-06")]
            ways += [(f"in the second half of {year}", f"is from {year}-07 to {year}-12")]
            ways += [("last year", f"is in {year}")] * 2 * (not of_year)
        if month != next_month:
            ways += [(f"in {name} and {next_name}", f"is in {month} or {next_month}")]
            way = rng.choice(["from {} to {}", "between {} and {}", "for {} through {}"])
            ways += [(way.format(name, next_name), f"is from {month} to {next_month}")] * 2
        if step == "weeks":
            ways += [(f"in the week of {day.day} {name}", f"is in {day}")] * 2
        if step == "days":
            weekday, end = WEEKDAYS[day.isoweekday() % 7], day + timedelta(rng.randint(2, 9))
            ways += [
                (f"on {weekday}s", f"is in {weekday}"),
                (f"on {day.day} {name}", f"is in {day}"),
            ]
            ways += [rng.choice([("at weekends", "is in Saturday or Sunday"),
                                 ("on weekdays", "is not in Saturday or Sunday")])]  # fmt: skip
            ways += [(f"in the first week of {name}", f"is from {month}-01 to {month}-07")]
            if end.month == day.month:
                ways += [(f"from {day.day} to {end.day} {name}", f"is from {day} to {end}")]
        return rng.choice(ways)


def _cut(name: str) -> str:
    return name[:80].rpartition(" ")[0].rstrip(",") if len(name) > 80 else name
