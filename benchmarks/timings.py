"""How long each task takes, through each way of calling, on a small input and a large one.

python -m benchmarks.timings [--against CHECKOUT] [--only TASK ...] [--ways WAY ...]

A cell is seconds on the clock, and in brackets their ratio to the other checkout's. A task that
needs no model is the median of three. One that needs it is run once, and only the command has it
on a large input, or beside the other checkout. The prompt, the library and MCP load the model in
their first question. A first start has the model downloaded, and nothing prepared.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.calc import budget
from benchmarks.command import HERE, WARM_UPS, installed
from benchmarks.indexing import table
from benchmarks.ways import WAYS, Command, Failed, Way
from fermi_mcts._export.formats import FORMATS

TASKS = (
    "first-start",
    "start",
    "question",
    "follow-up",
    "files",
    "batch",
    "lookup",
    "calc",
    "export",
)
REPEATS = 3
QUESTIONS = HERE / "benchmarks" / "questions"
FIRM = QUESTIONS / "firms" / "bikes"
SHEET_LINES = {"small": 8, "large": 200}
LONGEST_FOLLOWED = 56
LARGE_TABLE = 100_000
BATCH = 6


def questions_in(name: str) -> list[str]:
    rows = (QUESTIONS / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(row)["question"] for row in rows]


class Timings:
    """One checkout's seconds through one way, by the name of the row."""

    def __init__(self, kind: type[Way], environment: dict[str, str], folder: Path) -> None:
        self.kind, self.environment, self.folder = kind, environment, folder
        self.seconds: dict[str, float | Failed] = {}
        self._way = kind(environment, folder)
        self._sheets = {size: self._sheet(lines) for size, lines in SHEET_LINES.items()}

    def take(self, tasks: list[str]) -> None:
        with closing(self._way):
            if self.kind is not Command:
                self._time("start", self._way.start)
            if isinstance(self.seconds.get("start"), Failed):
                return
            for task in tasks:
                getattr(self, task.replace("-", "_"))()

    def start(self) -> None:
        if self.kind is Command:
            self._time("start", self._way.version, REPEATS)

    def first_start(self) -> None:
        if self.kind is Command:
            with tempfile.TemporaryDirectory() as empty:
                way = Command(self.environment | {"FERMI_CACHE": empty}, self.folder)
                self._time("first start", lambda: way.ask(WARM_UPS[0]))

    def question(self) -> None:
        self._time("question, small", lambda: self._way.ask(questions_in("work_open")[-1]))
        if self.kind is Command:
            self._time(
                "question, large", lambda: self._way.ask(questions_in("work_paragraphs")[-1])
            )

    def follow_up(self) -> None:
        def on(size: str, lines: int) -> None:
            if self._works(lambda: self._way.calc(self._sheet(lines))):
                request = "what if vans 1 were 60?"
                self._time(f"follow-up, {size}", lambda: self._way.follow_up(request))

        on("small", SHEET_LINES["small"])
        if self.kind is Command:
            on("large", LONGEST_FOLLOWED)

    def files(self) -> None:
        def on(size: str, docs: Path, question: str) -> None:
            with closing(self.kind(self.environment, self.folder, docs)) as way:
                if self._works(way.start):
                    self._time(f"question on files, {size}", lambda: way.ask(question))

        on("small", FIRM, questions_in(f"firms/{FIRM.name}")[0])
        if self.kind is Command:
            table(orders := self.folder / "orders.csv", LARGE_TABLE)
            on("large", orders, "What is the total of quantity 3 for the Leeds site?")

    def batch(self) -> None:
        if self.kind is Command:
            file = self.folder / "questions.txt"
            file.write_text("\n".join(questions_in("work_open")[-BATCH:]), "utf-8")
            self._time(f"batch of {BATCH}", lambda: self._way.batch(file))

    def lookup(self) -> None:
        if hasattr(self.kind, "lookup"):
            self._time("look-up", lambda: self._way.lookup("dentists in Spain"), REPEATS)

    def calc(self) -> None:
        for size, sheet in self._sheets.items():
            self._time(f"calc, {size}", lambda sheet=sheet: self._calc_anew(sheet), REPEATS)

    def export(self) -> None:
        for size, sheet in self._sheets.items():
            for suffix in FORMATS if self._works(lambda sheet=sheet: self._way.calc(sheet)) else ():
                outs = (self.folder / f"{size}{n}{suffix}" for n in range(REPEATS))
                name = f"export {suffix}, {size}"
                self._time(name, lambda outs=outs: self._way.export(next(outs)), REPEATS)

    def _sheet(self, lines: int) -> Path:
        file = self.folder / f"{lines}.fermi"
        file.write_text(f"# What does fuel cost us in a year?\n{budget(lines)}", "utf-8")
        return file

    def _calc_anew(self, sheet: Path) -> None:
        """With other prices each time, since a process remembers what it has computed."""
        sheet.write_text(sheet.read_text("utf-8").replace("€1.", "€1.0"), "utf-8")
        self._way.calc(sheet)

    def _works(self, call: Callable[[], None]) -> bool:
        """For what a task needs first. Its failure gets a row."""
        try:
            call()
        except Failed as fault:
            self.seconds["getting ready"] = fault
            return False
        return True

    def _time(self, row: str, call: Callable[[], None], repeats: int = 1) -> None:
        def once() -> float:
            started = time.perf_counter()
            call()
            return time.perf_counter() - started

        try:
            self.seconds[row] = statistics.median(once() for _ in range(repeats))
        except Failed as fault:
            self.seconds[row] = fault


def cell(ours: float | Failed, theirs: float | Failed | None) -> str:
    if isinstance(ours, Failed):
        return "failed"
    seconds = f"{ours:.{1 if ours >= 1 else 2 if ours >= 0.1 else 3}f}"
    return f"{seconds} ({ours / theirs:.2f})" if isinstance(theirs, float) else seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", type=Path, help="Another checkout.")
    parser.add_argument("--only", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=[*WAYS])
    chosen = parser.parse_args()
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        checkouts = filter(None, [HERE, chosen.against])
        environments = [installed(each, Path(folder, str(n))) for n, each in enumerate(checkouts)]
        for way in chosen.ways:
            print(f"Timing: {way}", file=sys.stderr)
            found = []
            for environment in environments:
                is_whole = way == "command" or not found
                found.append(Timings(WAYS[way], environment, Path(tempfile.mkdtemp(dir=folder))))
                found[-1].take([t for t in chosen.only if is_whole or t in TASKS[-3:]])
            for row, ours in found[0].seconds.items():
                rows[row][way] = cell(ours, found[1].seconds.get(row) if found[1:] else None)
                if isinstance(ours, Failed):
                    print(f"{row}: {str(ours).strip()[-300:]}", file=sys.stderr)
    print(f"| Seconds | {' | '.join(chosen.ways)} |\n|---|{'---|' * len(chosen.ways)}")
    for row, cells in rows.items():
        print(f"| {row} | {' | '.join(cells.get(way, '') for way in chosen.ways)} |")


if __name__ == "__main__":
    main()
