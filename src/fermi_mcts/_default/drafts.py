"""What the model reads and writes: a task, and the rows of its reply.

`_research/training/sheets/README.md` describes the format, with examples.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Line, Sheet, folded, read_sheet, write_line
from fermi_mcts._sheet.lines import SET_ASIDE

NONE = "none"
PLAN, ASIDE, LISTED = "plan", "aside", "listed"
GIVEN = "given"
"""The route of a sheet that guesses nothing."""
SIMILAR = "similar"
ROUTES = (GIVEN, "fact", "demand", "supply", "parts", "physics", SIMILAR)
ALMANAC = "almanac"
"""The route that only the search takes. The next row lists entries that are near the question."""


@dataclass(frozen=True)
class Task:
    question: str
    known: tuple[Line, ...] = ()
    """Figures from the user or their files, which a step may use without defining them."""

    def written(self) -> str:
        rows = ["Known:", *map(write_line, self.known)] if self.known else []
        return "\n".join([*rows, f"Q: {self.question}"])


@dataclass(frozen=True)
class Draft:
    """A reply, or the beginning of one."""

    want: str | None = None
    route: str | None = None
    lines: tuple[Line, ...] = ()
    declines: bool = False
    plan: str | None = None
    listed: str | None = None

    def rows(self) -> list[str]:
        heads = {"want": self.want, "route": self.route, LISTED: self.listed, PLAN: self.plan}
        rows = [f"{key}: {text}" for key, text in heads.items() if text is not None]
        rows += map(_row, self.lines)
        return [NONE] if self.declines else rows


def assembled(task: Task, draft: Draft) -> Sheet:
    """The draft as a sheet, with the known figures that it uses."""
    defined = {folded(line.name) for line in draft.lines}
    needed = {folded(name) for line in draft.lines for name in line.uses} - defined
    known = [line for line in task.known if folded(line.name) in needed]
    return Sheet(question=task.question, want=draft.want, lines=(*known, *draft.lines))


def _row(line: Line) -> str:
    return f"{ASIDE}: {write_line(line)}" if line.note == SET_ASIDE else write_line(line)


def read_draft(rows: Iterable[str]) -> Draft:
    """Raises `InputError` for a row that is no part of a reply."""
    heads: dict[str, str] = {}
    lines: list[Line] = []
    for row in map(str.strip, rows):
        key, colon, rest = row.partition(":")
        if row == NONE:
            return Draft(declines=True)
        if colon and key in ("want", "route", PLAN, LISTED):
            heads[key] = rest.strip()
        elif colon and key == ASIDE:
            lines += _lines(rest, note=SET_ASIDE)
        else:
            lines += _lines(row)
    want, route, plan, listed = map(heads.get, ("want", "route", PLAN, LISTED))
    return Draft(want, route, (*lines,), plan=plan, listed=listed)


def _lines(row: str, note: str = "") -> list[Line]:
    written = read_sheet(row).lines
    return [Line(name=each.name, text=each.text, source="model", note=note) for each in written]


def read_example(block: str) -> tuple[Task, Draft]:
    rows = block.strip().splitlines()
    asked = next((n for n, row in enumerate(rows) if row.startswith("Q: ")), None)
    if asked is None:
        raise InputError("No row starts with 'Q: '.")
    if asked and rows[0] != "Known:":
        raise InputError("An example starts with 'Known:' or 'Q: '.")
    task = Task(rows[asked].removeprefix("Q: "), read_draft(rows[1:asked]).lines)
    return task, read_draft(rows[asked + 1 :])


def written_example(task: Task, draft: Draft) -> str:
    return "\n".join([task.written(), *draft.rows()])
