"""Read `almanac.txt`."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from fermi_mcts._language import parse_quantity
from fermi_mcts._language.name_words import LONG_PERIODS, SHORT_PERIODS
from fermi_mcts._language.names import Wording, read_wording
from fermi_mcts._sheet.figures import Figure


@dataclass(frozen=True)
class Entry:
    """A line of the almanac. Its value is parsed on first use, which keeps loading quick."""

    names: tuple[str, ...]
    wordings: tuple[Wording, ...]
    value: str

    @cached_property
    def fact(self) -> Figure:
        return Figure(self.names[0], parse_quantity(self.value), "almanac")

    @property
    def period(self) -> str | None:
        """The period of a rate: "day" for 2 L/day."""
        denominator = self.value.partition("/")[2]
        denominator = "second" if denominator == "s" else denominator
        return denominator if denominator in SHORT_PERIODS | LONG_PERIODS else None


@cache
def load_almanac() -> tuple[Entry, ...]:
    lines = files(__package__).joinpath("almanac.txt").read_text("utf-8").splitlines()
    return tuple(_read_entry(line) for line in lines if line and not line.startswith("#"))


def _read_entry(line: str) -> Entry:
    label, value = line.split(": ")
    names = tuple(label.split(" | "))
    return Entry(names, tuple(read_wording(name) for name in names), value)
