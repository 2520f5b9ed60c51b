"""What the model reads and writes: a task, and the rows of its reply.

`_training/sheets/README.md` describes the format, with examples.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Line, Sheet, read_sheet, write_line
from fermi_mcts._units import checked_name

NONE = "none"
DONE = "done"
"""Ends a follow-up that is written line by line. A sheet ends with its answer."""
SET, ADJUST, ADD = "set", "adjust", "add"
"""The kinds of a follow-up's lines: a new value, a change to the old one, and a new line."""
PLAN, ASIDE, LISTED = "plan", "aside", "listed"
SET_ASIDE = "set aside"
"""The note on a number of the question that does not matter."""
GIVEN = "given"
"""The route of a sheet that guesses nothing."""
SIMILAR = "similar"
ROUTES = (GIVEN, "fact", "demand", "supply", "parts", "physics", SIMILAR)
ALMANAC = "almanac"
"""The route that only the search takes. The next row lists entries that are near the question."""

_REASONED = re.compile(r"# ([^:]*): (.*)")


@dataclass(frozen=True)
class Task:
    question: str
    known: tuple[Line, ...] = ()
    """Figures from the user or their files, which a step may use without defining them."""
    earlier: Sheet | None = None
    """The sheet that a follow-up changes."""

    def written(self) -> str:
        rows = ["Known:", *map(write_line, self.known)] if self.known else []
        if earlier := self.earlier:
            rows += [f"Earlier: {earlier.question}", f"want: {earlier.want or 'count'}"]
            rows += map(write_line, earlier.lines)
        return "\n".join([*rows, f"Q: {self.question}"])


@dataclass(frozen=True)
class Draft:
    """A reply, or the beginning of one."""

    want: str | None = None
    route: str | None = None
    lines: tuple[Line, ...] = ()
    dropped: tuple[str, ...] = ()
    replaced: tuple[tuple[str, str], ...] = ()
    """Inputs that give way to an unknown of the same kind: each one's name, and the new name."""
    declines: bool = False
    plan: str | None = None
    listed: str | None = None

    def rows(self) -> list[str]:
        heads = {"want": self.want, "route": self.route, LISTED: self.listed, PLAN: self.plan}
        rows = [f"{key}: {text}" for key, text in heads.items() if text is not None]
        rows += [f"drop: {name}" for name in self.dropped]
        rows += [f"replace: {old} -> {new}" for old, new in self.replaced]
        rows += map(row_of, self.lines)
        return [NONE] if self.declines else rows


def row_of(line: Line) -> str:
    """A line as the model writes it, with its reason first."""
    if line.note == SET_ASIDE:
        return f"{ASIDE}: {write_line(line)}"
    return f"# {line.note}: {write_line(line)}" if line.note else write_line(line)


def read_draft(rows: Iterable[str]) -> Draft:
    """Raises `InputError` for a row that is no part of a reply."""
    heads: dict[str, str] = {}
    lines: list[Line] = []
    dropped, replaced = [], []
    for row in map(str.strip, rows):
        key, colon, rest = row.partition(":")
        if row == NONE:
            return Draft(declines=True)
        if colon and key in ("want", "route", PLAN, LISTED):
            heads[key] = rest.strip()
        elif colon and key == "drop":
            dropped.append(rest.strip())
        elif colon and key == "replace":
            old, _, new = rest.partition("->")
            replaced.append((old.strip(), checked_name(new)))
        elif reasoned := _REASONED.fullmatch(row):
            lines += _lines(reasoned[2], note=reasoned[1].strip())
        elif colon and key == ASIDE:
            lines += _lines(rest, note=SET_ASIDE)
        else:
            lines += _lines(rest if key in (SET, ADJUST, ADD) else row)
    want, route, plan, listed = map(heads.get, ("want", "route", PLAN, LISTED))
    return Draft(want, route, (*lines,), (*dropped,), (*replaced,), plan=plan, listed=listed)


def _lines(row: str, note: str = "") -> list[Line]:
    written = read_sheet(row).lines
    return [Line(name=each.name, text=each.text, source="model", note=note) for each in written]


def read_example(block: str) -> tuple[Task, Draft]:
    rows = block.strip().splitlines()
    asked = next((n for n, row in enumerate(rows) if row.startswith("Q: ")), None)
    if asked is None:
        raise InputError("No row starts with 'Q: '.")
    start = next((n for n, row in enumerate(rows[:asked]) if row.startswith("Earlier: ")), asked)
    if start and rows[0] != "Known:":
        raise InputError("An example starts with 'Known:', 'Earlier: ' or 'Q: '.")
    earlier = None
    if start < asked:
        before = read_draft(rows[start + 1 : asked])
        question = rows[start].removeprefix("Earlier: ")
        earlier = Sheet(question=question, want=before.want, lines=before.lines)
    task = Task(rows[asked].removeprefix("Q: "), read_draft(rows[1:start]).lines, earlier)
    return task, read_draft(rows[asked + 1 :])


def written_example(task: Task, draft: Draft) -> str:
    return "\n".join([task.written(), *draft.rows()])
