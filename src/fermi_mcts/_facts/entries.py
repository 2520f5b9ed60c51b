"""An entry is a named figure. The almanac and the constants are text files of them."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from fermi_mcts._errors import FermiError
from fermi_mcts._language.name_words import LONG_PERIODS, SHORT_PERIODS
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._sheet.lines import Citation, Source
from fermi_mcts._units import Quantity, format_quantity, parse_unit

FOLDER = Path(__file__).parent

_LINE = re.compile(
    r"(?P<names>[^:]+): (?P<number>[\d.,]+(?:e-?\d+)?)(?: (?P<scale>[mb]illion|trillion))?"
    r" ?(?P<unit>[^~@]*?)(?: ~(?P<spread>[\d.]+))?(?: @(?P<year>\d{4}))?"
)
_SCALES = {None: 1, "million": 1e6, "billion": 1e9, "trillion": 1e12}


@dataclass(frozen=True)
class Entry:
    names: tuple[str, ...]
    value: float
    unit: str
    source: Source
    spread: float = 1.0
    """A real case is within this factor of the value four times in five, by its writer's word."""
    year: int | None = None
    publisher: str = ""

    @cached_property
    def quantity(self) -> Quantity:
        return Quantity(self.value, parse_unit(self.unit))

    def figure(self, name: str | None = None, quantity: Quantity | None = None) -> Figure:
        """Its own figure, or one that follows from it."""
        citation = None
        if self.publisher:
            quote = f"{self.names[0]}: {format_quantity(self.quantity, figures=4)}"
            citation = Citation(document=f"{self.publisher}, {self.year or 'undated'}", quote=quote)
        return Figure(name or self.names[0], quantity or self.quantity, self.source, citation)

    @property
    def period(self) -> str | None:
        """The period of a rate: "day" for 2 L/day."""
        below = self.unit.rpartition("/")[2] if "/" in self.unit else ""
        below = "second" if below == "s" else below
        return below if below in SHORT_PERIODS | LONG_PERIODS else None


def read_entry(line: str, source: Source = "almanac") -> Entry:
    """`name | another name: value unit ~spread @year`. The unit, spread and year may be absent."""
    if not (parts := _LINE.fullmatch(line.strip())):
        raise FermiError(f"The {source} line {line!r} is not `name: value unit ~spread @year`.")
    return Entry(
        names=tuple(parts["names"].split(" | ")),
        value=float(f"{float(parts['number'].replace(',', '')) * _SCALES[parts['scale']]:.12g}"),
        unit=re.sub("^/", "1/", parts["unit"]),
        source=source,
        spread=float(parts["spread"] or 1),
        year=int(parts["year"]) if parts["year"] else None,
    )


def entry_lines(file: Path) -> list[str]:
    return [
        line for line in file.read_text("utf-8-sig").splitlines() if line.strip()[:1] not in "#"
    ]


@cache
def constants() -> list[Entry]:
    return [read_entry(line, "constant") for line in entry_lines(FOLDER / "constants.txt")]


@cache
def load_almanac() -> list[Entry]:
    return [read_entry(line) for line in entry_lines(FOLDER / "almanac.txt")]
