"""A whole command's time, from start to exit, beside that of another checkout if one is named.

python -m benchmarks.command QUESTIONS.jsonl [--against CHECKOUT] [--limit 5]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from fermi_mcts._research.questions import read_questions

HERE = Path(__file__).parents[1]


def seconds(checkout: Path, question: str) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "fermi_mcts", question],
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask each checkout a question first, to warm it.")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--against", type=Path, help="Another checkout.")
    parser.add_argument("--limit", type=int, default=5)
    chosen = parser.parse_args()
    checkouts = [HERE, chosen.against] if chosen.against else [HERE]
    times = []
    for asked in read_questions(chosen.questions, keyed=False)[: chosen.limit]:
        times.append([seconds(checkout, asked.text) for checkout in checkouts])
        print(*(f"{each:6.1f} s" for each in times[-1]), asked.text[:60], flush=True)
    print(*(f"{sum(column):6.1f} s" for column in zip(*times, strict=True)), "in all")


if __name__ == "__main__":
    main()
