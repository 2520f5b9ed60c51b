"""How indexing scales from a corpus to ten copies of it, and what a look-up costs.

python -m benchmarks.indexing CORPUS...
"""

import argparse
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from fermi_mcts._estimator.formulas import read_proposal
from fermi_mcts._estimator.lookup import rivals_for
from fermi_mcts._knowledge.documents import build_index, find_sources, open_index
from fermi_mcts._quantities import unknowns
from fermi_mcts._training.worked import worked_questions

FULL_CORPUS = 21_000_000
QUESTIONS = 100


def build(paths: list[Path], copies: int, folder: Path) -> tuple[int, float, float]:
    """Passages, seconds and peak megabytes. It runs in a process of its own."""
    sources, _ = find_sources(paths)
    started = time.perf_counter()
    passages = build_index(sources * copies, folder)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return passages, seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def milliseconds(folder: Path) -> tuple[float, float]:
    """The median of a search for a question, and of the look-up of an unknown."""
    index, worked = open_index(folder), worked_questions()
    searches, lookups = [], []
    for each in worked[:: len(worked) // QUESTIONS]:
        started = time.perf_counter()
        index.search(each.question, 3)
        searches.append(time.perf_counter() - started)
        proposal = read_proposal(each.line, None, None)
        for unknown in unknowns(proposal.formula) if proposal else []:
            started = time.perf_counter()
            rivals_for(index, unknown, each.question)
            lookups.append(time.perf_counter() - started)
    return 1000 * statistics.median(searches), 1000 * statistics.median(lookups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=Path)
    paths = parser.parse_args().corpus
    print("copies   passages  seconds  peak MB  disk MB  search ms  look-up ms")
    times = []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                passages, seconds, peak = pool.submit(build, paths, copies, folder).result()
            disk = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
            search, lookup = milliseconds(folder)
        times.append(seconds)
        print(
            f"{copies:6} {passages:10,} {seconds:8.1f} {peak:8.0f} {disk:8.0f} "
            f"{search:10.1f} {lookup:11.1f}"
        )
    scale = FULL_CORPUS / passages
    print(f"Ten times the corpus takes {times[1] / times[0]:.1f} times as long.")
    print(
        f"{FULL_CORPUS:,} passages, extrapolated linearly: "
        f"{seconds * scale / 60:.0f} minutes, {disk * scale / 1000:.0f} GB on disk."
    )


if __name__ == "__main__":
    main()
