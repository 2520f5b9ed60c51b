"""How long large files take to get ready, beside the time that libraries take just to read them.

python -m benchmarks.indexing [--scale 0.1] [CORPUS...]

Times are CPU seconds. "read" is Calamine, Python's `csv` or PDFium going through the file and
keeping nothing. "stored" also has `sqlite3` insert the cells as they are, with no types or checks.
"again" is a second use, with one total. "one more" is with a small file added to the folder.
"""

import argparse
import csv
import os
import random
import resource
import sqlite3
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path

from fermi_mcts._documents import build_index, find_sources, index_of

SITES = ["Leeds", "York", "Hull", "Derby", "Bath"]
GOODS = ["bread", "cake", "coffee", "tea", "soup", "salad"]
HEADER = [
    *("order", "date", "site", "product"),
    *(f"tag {n}" for n in range(6)),
    *(f"quantity {n}" for n in range(10)),
    *(f"price {n} (EUR)" for n in range(10)),
]


def orders(count):
    draw = random.Random(0)
    for number in range(count):
        day = date(2025, 1, 1) + timedelta(draw.randrange(365))
        labels = [draw.choice(SITES), *draw.choices(GOODS, k=7)]
        prices = [cents / 100 for cents in draw.choices(range(100, 90_000), k=10)]
        yield [f"A{number}", day, *labels, *draw.choices(range(1, 500), k=10), *prices]


def workbook(path, rows):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet("Orders")
        for number, row in enumerate([HEADER, *orders(rows)]):
            sheet.write_row(number, 0, row)


def table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerow(HEADER)
        csv.writer(file).writerows(orders(rows))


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


def rows_of(path):
    if path.suffix == ".xlsx":
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_path(path)
        yield from book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    elif path.suffix == ".pdf":
        from pypdfium2 import PdfDocument

        yield from ([page.get_textpage().get_text_range()] for page in PdfDocument(path))
    else:
        with path.open(newline="") as file:
            yield from csv.reader(file)


def store(path, target):
    rows = rows_of(path)
    width = len(next(rows))
    with closing(sqlite3.connect(target)) as database, database:
        database.execute(f"CREATE TABLE cells ({','.join(f'c{n}' for n in range(width))})")
        database.executemany(f"INSERT INTO cells VALUES ({','.join('?' * width)})", rows)


def use(folder):
    database = index_of([folder]).database
    for each in database.tables[:1]:
        with database.connect() as connection:
            total = f"SELECT sum({each.columns[-1].sql}) FROM {each.sql} WHERE c2 = 'Leeds'"
            connection.execute(total).fetchone()


def read(path):
    deque(rows_of(path), 0)


def measured(work, *arguments):
    """Seconds, and peak megabytes."""
    started = time.process_time()
    work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, peak / (1e6 if sys.platform == "darwin" else 1e3)


def alone(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measured, work, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    cases = [
        (workbook, "rows.xlsx", 100_000),
        (table, "rows.csv", 1_000_000),
        (pdf, "pages.pdf", 500),
    ]
    print("input                 read  stored   ready  peak MB   again  one more")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FERMI_CACHE"] = scratch
        for write, name, size in cases:
            count = round(size * options.scale)
            (folder := Path(scratch, name)).mkdir()
            alone(write, path := folder / name, count)
            seconds = [alone(read, path)[0], alone(store, path, f"{folder}.sqlite")[0]]
            (ready, peak), (again, _) = alone(index_of, [folder]), alone(use, folder)
            (folder / "sites.csv").write_text("site,staff\nLeeds,12\n")
            times = "".join(f"{each:8.1f}" for each in (*seconds, ready))
            later = f"{again:7.2f} {alone(index_of, [folder])[0]:9.2f}"
            print(f"{f'{count} {name}':18}{times} {peak:8.0f} {later}", flush=True)
        for copies in (1, 10) if options.corpus else ():
            sources = find_sources(options.corpus)[0] * copies
            ready, peak = alone(build_index, sources, Path(scratch, f"corpus {copies}"))
            print(f"{f'corpus x {copies}':34}{ready:8.1f} {peak:8.0f}")


if __name__ == "__main__":
    main()
