"""The time and memory of `fermi calc` on lines that vary: python -m benchmarks.indexes"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 5
PRODUCTS = 9


def plan(sites, years):
    """Fifty lines. Nine have a range for each site, and 28 vary by both site and year."""
    names = [f"site{n}" for n in range(sites)]
    rows = ["want: EUR", f"each site: {', '.join(names)}", f"each year: 2027 to {2026 + years}"]
    rows += ["growth = 1% to 6%", "discount = 4% to 8%", "margin = 20% to 40%"]
    for n in range(PRODUCTS):
        rows += [
            f"buyers {n}[{name}] = {100 + n + k} to {200 + 3 * k} person"
            for k, name in enumerate(names)
        ]
        rows += [
            f"price {n} = €{20 + n} to €{30 + n}/person/year",
            f"sales {n} = [buyers {n}] * [price {n}] * (1 + [growth]) ^ ([year] - 2027)",
            f"profit {n} = [sales {n}] * [margin] - €{10 + n} to €{20 + n}/year",
            f"value {n} = [profit {n}] / (1 + [discount]) ^ ([year] - 2027)",
        ]
    rows += ["value = " + " + ".join(f"[value {n}]" for n in range(PRODUCTS))]
    return "\n".join([*rows, "answer = sum([value])"])


def measured(file):
    """Seconds on the clock and of the processor, and the most memory in MB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "fermi_mcts", "calc", file]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit("The sheet was refused.")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    sheets = {
        "starting up": "answer = 3 van * 2 to 5 L/van/day",
        "20 sites, 10 years": plan(20, 10),
        "200 sites, 10 years": plan(200, 10),
        "20 sites, 100 years": plan(20, 100),
    }
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{n}.fermi") for n in range(len(sheets))]
        for file, text in zip(files, sheets.values(), strict=True):
            file.write_text(text, "utf-8")
        # The sheets take turns, so that a busy moment slows all. The first round warms up.
        _, *rounds = ([measured(file) for file in files] for _ in range(REPEATS + 1))
    start, *others = (
        [statistics.median(each) for each in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    )
    print(f"starting up: {start[0]:.2f} s ({start[1]:.2f} s of processor), {start[2]:.0f} MB")
    for name, (clock, processor, memory) in zip(list(sheets)[1:], others, strict=True):
        more = f"{clock - start[0]:.2f} s more ({processor - start[1]:.2f} s of processor)"
        print(f"{name}: {more}, {memory:.0f} MB")


if __name__ == "__main__":
    main()
