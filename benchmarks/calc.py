"""`fermi calc` beside importing Pint and NumPy, and how it grows: python -m benchmarks.calc"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 9
IN_PROCESS = """
import sys, time, fermi_mcts
fermi_mcts.calc("answer = 3 van * 2 to 5 L/van/day")
text, started = open(sys.argv[1]).read(), time.perf_counter()
fermi_mcts.calc(text)
print(time.perf_counter() - started)
"""


def budget(lines):
    """Depots, each of three inputs and a step."""
    rows, depots = ["want: EUR/year"], range(lines // 4)
    for n in depots:
        rows += [
            f"vans {n} = {10 + n} vans",
            f"fuel per van {n} = {8 + n} to {20 + 2 * n} L/van/day",
            f"price {n} = €{1 + n / 1000}/L",
            f"cost {n} = [vans {n}] * [fuel per van {n}] * [price {n}]",
        ]
    return "\n".join([*rows, "answer = " + " + ".join(f"[cost {n}]" for n in depots)])


def run(*arguments):
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, *map(str, arguments)])
    return time.perf_counter() - started, output


def main():
    with tempfile.TemporaryDirectory() as folder:
        short, long = (Path(folder, f"{lines}.fermi") for lines in (200, 2000))
        for file in (short, long):
            file.write_text(budget(int(file.stem)), "utf-8")
        measures = {
            "import pint, numpy": lambda: run("-c", "import pint, numpy")[0],
            "fermi calc, 200 lines": lambda: run("-m", "fermi_mcts", "calc", short)[0],
            "fermi calc, 2,000 lines": lambda: run("-m", "fermi_mcts", "calc", long)[0],
            "calc() alone, 200 lines": lambda: float(run("-c", IN_PROCESS, short)[1]),
            "calc() alone, 2,000 lines": lambda: float(run("-c", IN_PROCESS, long)[1]),
        }
        rounds = [[measure() for measure in measures.values()] for _ in range(REPEATS)]
    for name, seconds in zip(measures, zip(*rounds, strict=True), strict=True):
        ends = f"{min(seconds):.3f} to {max(seconds):.3f}"
        print(f"{name}: {statistics.median(seconds):.3f} s ({ends})")


if __name__ == "__main__":
    main()
