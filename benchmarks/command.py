"""Whole commands on a terminal: the time to the first sheet and to the exit, memory, and fp@3.

python -m benchmarks.command QUESTIONS.jsonl... [--against CHECKOUT] [--limit 5]

It needs a POSIX system. The limit is for each file.
"""

import argparse
import compileall
import os
import pty
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from fermi_mcts import load
from fermi_mcts._research.questions import read_key, read_questions
from fermi_mcts._research.results import scores_of
from fermi_mcts._units import Quantity

HERE = Path(__file__).parents[1]
FERMI = (sys.executable, "-m", "fermi_mcts")
FIRST_ANSWER = re.compile(rb"So far")
WARM_UPS = (
    "How many kettles are sold in Ireland in a year?",
    "12 crates of 24 bottles at 330 mL each. How many litres?",
)


@dataclass(frozen=True)
class Measured:
    first: float
    """Seconds until an answer is on the screen."""
    whole: float
    gigabytes: float
    score: float

    def __str__(self) -> str:
        return (
            f"{self.first:6.1f} s {self.whole:6.1f} s {self.gigabytes:5.2f} GB {self.score:5.2f} |"
        )


def installed(checkout: Path, folder: Path) -> dict[str, str]:
    """The environment for a copy of a checkout with compiled bytecode, as an install has."""
    shutil.copytree(checkout / "src", source := folder / "src")
    compileall.compile_dir(source, quiet=2)
    return os.environ | {"PYTHONPATH": str(source), "PYTHONUNBUFFERED": "1"}


def measured(environment: dict[str, str], question: str, key: str = "1") -> Measured:
    run = Path(environment["PYTHONPATH"]).with_name("run.json")
    run.unlink(missing_ok=True)
    screen, terminal = pty.openpty()
    started, first, shown = time.perf_counter(), None, b""
    command = subprocess.Popen(
        [*FERMI, question, "--save", run],
        env=environment | {"TERM": "xterm"},
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    with suppress(OSError):  # How Linux says that the other end is closed.
        while more := os.read(screen, 2**16):
            shown += more
            if first is None and FIRST_ANSWER.search(shown):
                first = time.perf_counter() - started
    _, status, usage = os.wait4(command.pid, 0)
    whole, command.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    os.close(screen)
    if command.returncode:
        print("No answer:", shown.decode(errors="replace").rpartition("fermi: ")[2].strip())
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    found = None if command.returncode else load(run)
    score = scores_of(Quantity(found.value, found.unit), read_key(key))[0] if found else 0
    return Measured(first or whole, whole, peak / 1e9, score)


def in_all(runs: list[Measured]) -> Measured:
    firsts, wholes, gigabytes, scores = zip(*map(astuple, runs), strict=True)
    mean = statistics.fmean
    return Measured(mean(firsts), mean(wholes), max(gigabytes), mean(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("--against", type=Path, help="Another checkout.")
    parser.add_argument("--limit", type=int, default=5)
    chosen = parser.parse_args()
    files = [read_questions(file, keyed=True)[: chosen.limit] for file in chosen.questions]
    with tempfile.TemporaryDirectory() as folder:
        checkouts = filter(None, [HERE, chosen.against])
        environments = [installed(each, Path(folder, str(n))) for n, each in enumerate(checkouts)]
        for question in WARM_UPS:  # They fill the cache of fixed prompts.
            for environment in environments:
                measured(environment, question)
        print("   first    whole   memory  fp@3 |" * len(environments))
        rows = []
        for asked in (asked for questions in files for asked in questions):
            rows.append([measured(each, asked.text, asked.key) for each in environments])
            print(*rows[-1], " ".join(asked.text.split())[:40], flush=True)
    ours, *others = (in_all([*runs]) for runs in zip(*rows, strict=True))
    print(ours, *others, f"the means of {len(rows)}, and the most memory")
    print(f"The first sheet comes at {ours.first / ours.whole:.2f} of the whole.")
    for other in others:
        print(
            f"Of the other checkout's whole time, the first sheet takes "
            f"{ours.first / other.whole:.2f} and the whole {ours.whole / other.whole:.2f}."
        )
        gains = [this.score - that.score for this, that in rows]
        error = statistics.pstdev(gains) / max(len(gains) - 1, 1) ** 0.5
        print(f"The paired gain in fp@3 is {statistics.fmean(gains):+.3f} ± {error:.3f}.")


if __name__ == "__main__":
    main()
