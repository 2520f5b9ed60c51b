"""A sheet as it stands on the page, where any field may be half typed."""

import re

from pydantic import Field, field_validator

from fermi_mcts._record import Record, Stored
from fermi_mcts._sheet import Line, Sheet, folded
from fermi_mcts._sheet.indexes import MAX_INDEXES
from fermi_mcts._sheet.lines import MAX_CASES, MAX_LINES, MAX_QUESTION_LENGTH
from fermi_mcts._text import one_line
from fermi_mcts._units import split_name
from fermi_mcts._web.api import Run

FORMAT = 2
MOST_ROUTES = 12


class Before(Record):
    name: str
    text: str


class DraftRow(Line):
    key: str = Field(max_length=40)
    """What the page knows it by, whatever its name."""
    was: Before | None = None
    """While it is typed in: the name that other lines use, and the unit for a bare number."""
    cases: tuple[str, ...] = ()
    """What each case types over it, or nothing."""
    gone: bool = False
    """Deleted, and yet to be taken out of the lines that use it."""
    warnings: tuple[str, ...] = ()
    """What was said when its value was looked up."""
    of: str = ""
    """For a member's value, the key of its line's row, which gives it its name."""
    at: tuple[str, ...] = ()
    """And the members that it is for."""
    by: tuple[str, ...] = ()
    """The keys of indexes that it is laid out by, even while no member has a value of its own."""
    is_open: bool | None = None
    """Whether its table is shown, once the person has said."""

    @property
    def has_value(self) -> bool:
        return bool("".join((self.text, *self.cases)).strip())


class DraftIndex(Record):
    key: str = Field(max_length=40)
    name: str
    text: str
    """Its members, as they are typed."""
    was: str = ""
    """While its name is typed in: the one that formulas use."""


class FollowUp(Record):
    text: str = Field(max_length=MAX_QUESTION_LENGTH)
    routes: tuple[int, ...]
    """Those that it was made on."""
    figures: tuple[str, ...] | None
    """The lines that it gave new figures, or None if it did more than that."""

    def holds(self, route: Sheet, place: int) -> bool:
        own = {folded(line.name) for line in route.lines if line.source == "user"}
        is_carried = self.figures is not None and own.issuperset(map(folded, self.figures))
        return place in self.routes or is_carried


class Practice(Record):
    hints: int = Field(default=0, ge=0)
    revealed: bool = False


class PageDraft(Stored):
    format: int = FORMAT
    title: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    """Its name in the list, if not the question."""
    question: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    asked: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    """The question that the rows answer, once another has been typed over it."""
    follow_ups: tuple[FollowUp, ...] = ()
    want: str = ""
    above: str = ""
    solve: str | None = None
    """The input to solve for. It is empty while that is being chosen."""
    target: str = ""
    indexes: tuple[DraftIndex, ...] = Field(default=(), max_length=MAX_INDEXES)
    rows: tuple[DraftRow, ...] = Field(default=(), max_length=2 * MAX_LINES)
    """Members' rows come first, and then the lines in their order."""
    cases: tuple[str, ...] = Field(default=(), max_length=MAX_CASES)
    shown_before: dict[str, str] = Field(default_factory=dict)
    """While they are typed in: the unit that a row was shown in, by its key, and `want`, by ""."""
    routes: tuple[Sheet, ...] = Field(default=(), max_length=MOST_ROUTES)
    """Every way to the answer, each as it was last left."""
    route: int = Field(default=0, ge=0, lt=MOST_ROUTES)
    """The one that `rows` began as."""
    run: Run | None = None
    """The search that it began from."""
    host: str | None = None
    """The server whose model was last asked about it."""
    practice: Practice | None = None
    """With this, the rows are a student's attempt, and `run` is not shown."""

    @field_validator("format")
    @classmethod
    def _newest(cls, _: int) -> int:
        """An older draft only lacks fields."""
        return FORMAT


def as_name(text: str) -> str:
    """Without the signs that a name cannot hold."""
    return one_line(re.sub(r"[\[\]:=#［］：]", " ", text))


def grouped(rows: tuple[DraftRow, ...]) -> tuple[DraftRow, ...]:
    """The rows, with each filled one such as `members[Cork]` made a member of `members`.

    That row is made if there is none.
    """
    heads = {folded(row.name): row for row in rows if not (row.of or row.gone)}
    members, lines = [row for row in rows if row.of], dict[str, DraftRow]()
    for row in (row for row in rows if not row.of):
        stem, at = split_name(one_line(row.name))
        if row.gone or not (at and stem and row.has_value):
            lines.setdefault(row.key, row)
            continue
        head = heads.setdefault(folded(stem), DraftRow(key=f"h{row.key}"[:40], name=stem, text=""))
        member = {"of": head.key, "at": at, "was": None}
        if head.key not in lines and not head.heading:
            lines[head.key] = head.model_copy(update={"heading": row.heading})
            member["heading"] = ""
        if row is rows[-1]:  # The last line may be the answer.
            lines[head.key] = lines.pop(head.key, head)
        members.append(row.model_copy(update=member))
    return (*members, *lines.values())
