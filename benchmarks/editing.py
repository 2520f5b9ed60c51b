"""How long an edit takes, in a running process and as a command. The target is 50 ms."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from fermi_mcts._export import density_svg, tornado_svg
from fermi_mcts._sheet import edit, uncertainty, worksheet

VALUES = {
    "population": "2.5 to 3 million",
    "share of adults": "70% to 85%",
    "cups per adult per day": "0.5 to 3 per day",
    "volume of a cup": "150 to 350 mL",
    "strength": "40 to 70 g/L",
    "price of beans": "10 to 30 USD/kg",
    "markup": "2 to 8",
}
FORMULA = " * ".join(f"[{name}]" for name in VALUES) + " * 1 year"
COMMAND = (
    "import sys; from fermi_mcts._cli import main;"
    "sys.exit(main(sys.argv[1:]) or ('torch' in sys.modules and 'It imported torch.'))"
)


def report(label: str, work: Callable[[int], object], repeats: int) -> None:
    """`work` gets a new figure each time, so that no cache of parsed text can help it."""
    work(1)
    milliseconds = []
    for repeat in range(repeats):
        started = time.perf_counter()
        work(3_000_000 + repeat)
        milliseconds.append(1000 * (time.perf_counter() - started))
    median, slowest = statistics.median(milliseconds), max(milliseconds)
    print(f"{label:34} median {median:7.1f} ms, slowest of {repeats} {slowest:7.1f} ms")


def main() -> None:
    sheet = worksheet(FORMULA, VALUES)

    def redraw(figure: int) -> object:
        edited = edit(sheet, {"population": f"{figure} people"})
        return uncertainty(edited), tornado_svg(edited), density_svg(edited)

    print(f"A worksheet of {len(VALUES)} factors")
    report("edit", lambda figure: edit(sheet, {"population": figure}), 50)
    report("edit, shares and both charts", redraw, 50)
    with tempfile.TemporaryDirectory() as folder:
        sheet.save(run := Path(folder, "run.json"))

        def command(figure: int) -> object:
            words = ["edit", str(run), "--set", f"population={figure}", "--json"]
            return subprocess.check_output([sys.executable, "-c", COMMAND, *words])

        report("fermi edit, from a cold start", command, 3)
    print("fermi edit imported no torch.")


if __name__ == "__main__":
    main()
