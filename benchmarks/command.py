"""A whole command's time, from start to exit, beside that of another checkout.

python -m benchmarks.command QUESTIONS.jsonl --release CHECKOUT [--limit 5] [--without-vnni]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from fermi_mcts._research.questions import read_questions

HERE = Path(__file__).parents[1]
AVX2 = {
    "FERMI_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def seconds(checkout: Path, arguments: list[str], without_vnni: bool) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "fermi_mcts", *arguments],
        env=environment | (AVX2 if without_vnni else {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask each checkout a question first, to warm it.")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--release", type=Path, required=True, help="A checkout of release 0.1.")
    parser.add_argument("--limit", type=int, default=5)
    parser.add_argument("--without-vnni", action="store_true", help="Hold both to AVX2.")
    chosen = parser.parse_args()
    # That is what the release falls back on, on a CPU that really lacks VNNI.
    precision = ["--precision", "fp32"] if chosen.without_vnni else []
    ours, theirs = [], []
    for asked in read_questions(chosen.questions, keyed=False)[: chosen.limit]:
        question = asked.text
        ours.append(seconds(HERE, [question], chosen.without_vnni))
        theirs.append(seconds(chosen.release, [question, *precision], chosen.without_vnni))
        print(f"{ours[-1]:6.1f} s against {theirs[-1]:6.1f} s  {question[:60]}", flush=True)
    print(f"In all, {sum(ours) / sum(theirs):.2f} of the release's time.")


if __name__ == "__main__":
    main()
