"""The index that a follow-up makes: "for each of France and Spain", "over the next five years"."""

import re
from dataclasses import dataclass, replace
from datetime import date

from fermi_mcts._default.revisions import with_term, without_period
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import (
    ANSWER,
    Index,
    Line,
    Row,
    Sheet,
    compute,
    entered,
    folded,
    in_words,
    read_index,
    unused_name,
)
from fermi_mcts._units import (
    Call,
    Quantity,
    Unit,
    Unknown,
    cell_name,
    physical,
    split_name,
    write_unit,
)
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.natural import cancelled_unit
from fermi_mcts._units.rates import is_rate

TOTALS = ("sum", "mean", "min", "max")

_ROW = re.compile(rf"(.+?) = (.+) -> ({'|'.join(TOTALS)})")
_YEARS = re.compile(r"next (\d{1,3})|(\d{4}) to \d{4}")
_EACH = ("each ", "各")


def standing_alone(row: Row) -> str:
    """A name to look up: `population of each country[Peru]` is the population of Peru."""
    name, members = split_name(row.line.name)
    for index, member in zip(row.at, members, strict=False):
        for each in _EACH:
            name = name.replace(each + index, member)
    return in_words(row.line.name) if name == row.line.stem else name


@dataclass(frozen=True)
class NewIndex:
    """It is declared last, since until the answer is a total, no line may vary."""

    index: Index
    total: str
    """The function that brings the answer back to one figure."""
    is_japanese: bool
    base_year: int | None = None
    """If the members are years: the one that the sheet's own figures are for."""
    varied: tuple[tuple[str, tuple[Line, ...]], ...] = ()
    """Inputs, each with the members' lines that take its place."""

    @classmethod
    def read(cls, text: str, is_japanese: bool) -> "NewIndex":
        if not (found := _ROW.fullmatch(text)):
            raise InputError("An index needs its members, and what to make of them.")
        name, members, total = found.groups()
        base = None
        if years := _YEARS.fullmatch(members):
            base = int(years[2] or date.today().year)
            members = f"{base + 1} to {base + int(years[1])}" if years[1] else members
        return cls(read_index(name, members), total, is_japanese, base)

    @property
    def stand_in(self) -> tuple[Line, ...]:
        """A line that steps can name as the year, until the index is declared."""
        return (Line(name=self.index.name, text=self.index.members[-1]),) if self.base_year else ()

    def with_figures(self, row: Row, figures: list[str]) -> "NewIndex":
        if len(figures) != len(self.index.members):
            raise InputError("Each member needs a value.")
        lines = [entered(row.line.name, text, row.unit, row.term.si) for text in figures]
        stated = [line.model_copy(update={"source": "question"}) for line in lines]
        return self._varying(row.line.name, row.line.name, stated)

    def with_unknowns(self, row: Row, pattern: str) -> "NewIndex":
        """The pattern is a name such as `population of [country]`. A known figure is kept."""
        if (mark := f"[{self.index.name}]") not in pattern:
            raise InputError(f"The new name needs {mark}.")
        unknown = Line(name="", text=f"? {write_unit(row.unit)}".rstrip(), source="model")
        lines = [
            row.line if folded(pattern.replace(mark, member)) == folded(row.line.name) else unknown
            for member in self.index.members
        ]
        stem = pattern.replace(mark, _EACH[self.is_japanese] + self.index.name)
        return self._varying(row.line.name, stem, lines)

    def _varying(self, old: str, stem: str, lines: list[Line]) -> "NewIndex":
        cells = tuple(
            line.model_copy(update={"name": cell_name(stem, [member])})
            for line, member in zip(lines, self.index.members, strict=True)
        )
        return replace(self, varied=(*self.varied, (old, cells)))

    def summed_line(self, sheet: Sheet) -> str | None:
        """The line that the answer is such a total of already, over another index."""
        match compute(sheet).answer.line.formula:
            case Call(function, (Unknown(name),)) if function == self.total:
                return sheet.line(name).name
        return None

    def declared_in(self, sheet: Sheet) -> Sheet:
        """The sheet, which is in its wanted unit, with the index and with a total for an answer."""
        unit = compute(sheet).answer.unit
        summed, sheet = self.summed_line(sheet), sheet.model_copy(update={"want": None})
        want = write_unit(unit) or None
        shown = sheet.line(summed).unit if summed else want
        if self.base_year and self.total == "sum":
            sheet = without_period(_shown_in(sheet, summed, None) if summed else sheet)
            want, shown = _over_the_years(unit, compute(sheet).answer)
        if not summed:
            sheet, summed = self._with_total(sheet)
        lines = [e for e in _shown_in(sheet, summed, shown).lines if e not in self.stand_in]
        for old, cells in self.varied:
            lines = [with_term(line, old, f"[{cells[0].stem}]") for line in lines]
            lines = [new for line in lines for new in (cells if line.name == old else [line])]
        indexes = (*sheet.indexes, self.index)
        return sheet.model_copy(
            update={"want": want or "count", "lines": (*lines,), "indexes": indexes}
        )

    def _with_total(self, sheet: Sheet) -> tuple[Sheet, str]:
        old = compute(sheet).answer.line
        name = old.name
        if name == ANSWER:
            name = unused_name("結果" if self.is_japanese else "result", compute(sheet).rows)
        lines = [e.model_copy(update={"name": name}) if e == old else e for e in sheet.lines]
        total = Line(name=ANSWER, text=f"{self.total}([{name}])", source="model")
        return sheet.model_copy(update={"lines": (*lines, total)}), name


def _shown_in(sheet: Sheet, name: str, unit: str | None) -> Sheet:
    return sheet.with_lines(sheet.line(name).model_copy(update={"unit": unit}))


def _over_the_years(unit: Unit, yearly: Row) -> tuple[str | None, str | None]:
    """The units of the sum and of each year's figure. Euros a week sum to euros, and kW to kWh."""
    powers = (each for each in unit.powers if Unit((each,)).dimension != TIME**-1)
    amount = Unit(tuple(powers), unit.things)
    if amount == unit and is_rate(unit):
        hourly = unit * Unit.of("hour")
        amount = cancelled_unit(Quantity(1, physical(hourly)).si, hourly)
    rate = amount / Unit.of("year")
    each_year = rate if yearly.term.dimension == rate.dimension else unit
    return write_unit(amount) or None, write_unit(each_year) or None
