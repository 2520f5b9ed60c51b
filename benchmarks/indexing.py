"""How indexing scales to ten times the rows, pages or passages, and what a look-up costs.

python -m benchmarks.indexing [CORPUS...]
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path

from fermi_mcts._documents import build_index, find_sources
from fermi_mcts._facts.knowledge import Knowledge
from fermi_mcts._language.questions import wanted_unit

SITES = ["Leeds", "York", "Hull", "Derby", "Bath"]
GOODS = ["bread", "cake", "coffee", "tea", "soup", "salad"]
QUESTION = "What did our Leeds site take for coffee in 2025, in euros?"
UNKNOWNS = [
    ("price of coffee in Leeds", "EUR"),
    ("population of France", ""),
    ("mass of tea", "kg"),
]


def workbook(path, rows):
    import xlsxwriter

    draw = random.Random(0)
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Orders")
        sheet.write_row(0, 0, ["order", "date", "site", "product", "quantity", "price (EUR)"])
        for row in range(1, rows + 1):
            day = date(2025, 1, 1) + timedelta(draw.randrange(365))
            sold = [draw.choice(SITES), draw.choice(GOODS), draw.randint(1, 9)]
            sheet.write_row(row, 0, [f"A{row}", str(day), *sold, draw.randint(100, 900) / 100])


def pdf(path, pages):
    import matplotlib
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    draw = random.Random(0)
    with matplotlib.rc_context({"pdf.use14corefonts": True}), PdfPages(path) as file:
        for _ in range(pages):
            lines = [
                f"Our {draw.choice(SITES)} site sold {draw.randint(10, 999)} portions of "
                f"{draw.choice(GOODS)} in a week that the auditors chose."
                for _ in range(45)
            ]
            page = Figure((8.3, 11.7))
            page.text(0.05, 0.1, "\n".join(lines), weight="medium")
            file.savefig(page)


def measure(paths, copies, folder):
    """CPU seconds to index, peak megabytes, and a question's look-ups. In a process of its own."""
    sources, _ = find_sources(paths)
    started = time.process_time()
    build_index(sources * copies, folder)
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    Knowledge.of(QUESTION).find("mass of a car", "kg")  # Loads the units, as a question does.
    started = time.process_time()
    knowledge = Knowledge.of(QUESTION, index=folder, facts=False)
    knowledge.worked_out(wanted_unit(QUESTION))
    for name, unit in UNKNOWNS:
        knowledge.find(name, unit)
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*", type=Path)
    corpus = parser.parse_args().corpus
    print("input                 index s  peak MB  disk MB  look-ups s")
    with tempfile.TemporaryDirectory() as scratch:
        cases = []
        for write, name, size in [(workbook, "rows.xlsx", 10_000), (pdf, "pages.pdf", 50)]:
            for count in (size, 10 * size):
                write(path := Path(scratch, f"{count} {name}"), count)
                cases.append((path.name, [path], 1))
        cases += [(f"corpus x {copies}", corpus, copies) for copies in (1, 10) if corpus]
        for number, (name, paths, copies) in enumerate(cases):
            folder = Path(scratch, str(number))
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, peak, lookups = pool.submit(measure, paths, copies, folder).result()
            disk = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
            print(f"{name:20} {seconds:8.1f} {peak:8.0f} {disk:8.0f} {lookups:11.2f}", flush=True)


if __name__ == "__main__":
    main()
