"""The patterns in `trades/`, from which firms' folders and questions on them are drawn."""

import random
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

COMMON = "common"
FRAMES = "frames"
"""The 'trade' whose topics are the questions and notes that suit any table."""
SLOT = re.compile(r"([$¢]?)\{([\w.]+)(?:=([^{}]*))?\}")


@dataclass(frozen=True)
class ColumnPattern:
    key: str
    headers: list[str]
    contents: str
    phrases: list[str]
    """Of labels, how a question names one. Of numbers, the nouns for them."""
    questions: list[str]
    """Ways to ask for the sum."""

    @property
    def is_date(self) -> bool:
        return self.contents in ("days", "weeks", "months", "quarters")

    @property
    def is_number(self) -> bool:
        return bool(re.match(r"[\d.]+\.\.|\w+[*+]\w+ ", self.contents))

    @property
    def listing(self) -> str:
        """Its labels, or the name of their list."""
        return self.contents.removeprefix("each ").removeprefix("every ")

    @property
    def unit(self) -> str:
        return self.contents.partition(" ")[2]


@dataclass
class Topic:
    """A table or a note, with the questions that were written for it."""

    key: str
    titles: list[str]
    columns: list[ColumnPattern] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)
    row: list[str] = field(default_factory=list)
    """What a row is, in the singular and the plural, and then ways to ask for their count."""
    like: list[str] = field(default_factory=list)
    """Topics that could answer its questions, and so never stand beside it."""
    questions: list[tuple[list[str], str]] = field(default_factory=list)
    about: tuple[str, ColumnPattern] | None = None
    """The table and the column for which a note of `FRAMES` was filled in."""

    def needs(self, other: "Topic") -> bool:
        """Whether one of its replies takes a figure from the other."""
        names = [f"{{{name}}}" for _, name, _ in SLOT.findall(" ".join(other.wordings))]
        names += [f"= {other.key}: ", f" in {other.key} by "]
        return any(name in reply for _, reply in self.questions for name in names)


@dataclass
class Trade:
    topics: list[Topic] = field(default_factory=list)
    lists: dict[str, list[str]] = field(default_factory=dict)


@cache
def trades() -> dict[str, Trade]:
    found: dict[str, Trade] = {}
    for path in sorted(Path(__file__).with_name("trades").glob("*.txt")):
        trade, topic, asked = Trade(), Topic("", []), [""]
        for row in filter(None, path.read_text("utf-8").splitlines()):
            head, _, rest = row.partition(": ")
            kind, _, key = head.partition(" ")
            if row.startswith("- "):
                topic.wordings.append(row[2:])
            elif kind == "trade":
                trade = found[key] = Trade()
            elif kind.startswith("@"):
                trade.lists[kind] = rest.split(", ")
            elif kind in ("table", "note") and key:
                trade.topics.append(topic := Topic(key, _choices(rest)))
            elif kind == "row":
                topic.row = re.split(r" [|~] ", rest.replace(", ", " | ", 1))
            elif kind == "like":
                topic.like = rest.split(", ")
            elif kind == "Q":
                asked = _choices(rest)
            elif kind == "A":
                topic.questions.append((asked, rest))
            else:
                headers, _, rest = rest.partition(" = ")
                contents, phrases, questions, *_ = [*rest.split(" ~ "), "", ""]
                words = map(_choices, (phrases, questions))
                topic.columns.append(ColumnPattern(kind, _choices(headers), contents, *words))
    return found


def _choices(text: str) -> list[str]:
    return text.split(" | ") if text else []


def drawn(span: str, rng: random.Random) -> str:
    """A number in a span such as 2.50..9, with as many decimals as its low end has."""
    low, high = span.split("..")
    value = rng.uniform(float(low), float(high))
    if places := len(low.partition(".")[2]):
        text = f"{value:.{places}f}"
        return text.removesuffix("0") if places > 2 else text
    step = 100 if value > 10_000 else 5 if value > 200 else 1
    return str(round(value / step) * step)
