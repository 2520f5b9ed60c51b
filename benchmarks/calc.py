"""How long `fermi calc` takes, beside another checkout: python -m benchmarks.calc [CHECKOUT]"""

import os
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
text, started = open(sys.argv[1], encoding="utf-8").read(), time.process_time()
fermi_mcts.calc(text)
print(time.process_time() - started)
"""


def budget(lines, vans="vans"):
    """Depots, each of three inputs and a step. Bare counts of vans get the check of conversions."""
    rows, depots = ["want: EUR/year"], range(lines // 4)
    for n in depots:
        rows += [
            f"vans {n} = {10 + n} {vans}",
            f"fuel per van {n} = {8 + n} to {20 + 2 * n} L{'/van' if vans else ''}/day",
            f"price {n} = €{1 + n / 1000:.4f}/L",
            f"cost {n} = [vans {n}] * [fuel per van {n}] * [price {n}]",
        ]
    return "\n".join([*rows, "answer = " + " + ".join(f"[cost {n}]" for n in depots)])


def run(checkout, *arguments):
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    return subprocess.check_output([sys.executable, *map(str, arguments)], env=environment)


def command(checkout, file):
    """Seconds on the clock, from starting Python to the printed answer."""
    started = time.perf_counter()
    run(checkout, "-m", "fermi_mcts", "calc", file)
    return time.perf_counter() - started


def call(checkout, file):
    """Seconds of processor time in `calc`."""
    return float(run(checkout, "-c", IN_PROCESS, file))


def main(*others):
    checkouts = [Path(__file__).parents[1], *map(Path, others)]
    measures = {
        "fermi calc, 200 lines": (command, budget(200)),
        "calc() alone, 200 lines": (call, budget(200)),
        "calc() alone, 200 lines with bare counts": (call, budget(200, vans="")),
        "calc() alone, 2,000 lines": (call, budget(2000)),
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "budget.fermi")
        # Every checkout runs from compiled bytecode, as an installed package does.
        os.environ.update(PYTHONPYCACHEPREFIX=folder, PYTHONDONTWRITEBYTECODE="")
        for name, (measure, text) in measures.items():
            file.write_text(text, "utf-8")
            # The checkouts take turns, so that a busy moment slows both. The first round warms up.
            _, *rounds = ([measure(each, file) for each in checkouts] for _ in range(REPEATS + 1))
            ours, *theirs = zip(*rounds, strict=True)
            median = statistics.median(ours)
            said = f"{name}: {median:.3f} s ({min(ours):.3f} to {max(ours):.3f})"
            for other in map(statistics.median, theirs):
                said += f", {median / other:.2f} times the other's {other:.3f} s"
            print(said)


if __name__ == "__main__":
    main(*sys.argv[1:])
