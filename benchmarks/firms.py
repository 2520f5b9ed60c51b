"""Questions on files: python -m benchmarks.firms QUESTIONS.jsonl...

A row has a `question` and an `answer`, and its files are in the folder that `files` names, or else
in one named as the questions are. A row may instead hold a `table` and its `questions`. An answer
of null means that the files lack the figure.

    right            within 5% (1% on a bare table), cited, and given as sure; or rightly absent
    wrong and cited  any other sure figure that rests on the files alone
    unanswered       a refusal, a guess that is marked as one, or "I am not sure"
"""

import argparse
import csv
import json
import math
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fermi_mcts import FermiError, estimate, load_model
from fermi_mcts._models import traits_of
from fermi_mcts._research.questions import read_key
from fermi_mcts._sheet import write_sheet
from fermi_mcts._units import Quantity


class Listener:
    """Passes requests on to a model, and keeps its replies on the files."""

    def __init__(self, model):
        self.model, self.replies = model, []

    def __getattr__(self, name):
        return getattr(self.model, name)

    def generate(self, requests):
        replies = self.model.generate(requests)
        for request, reply in zip(requests, replies, strict=True):
            if request.prompt.query.startswith(("Files:", "Note:")):
                self.replies.append({"query": request.prompt.query, "texts": reply.texts})
        return replies


def cases_in(file, scratch):
    for number, row in enumerate(map(json.loads, file.read_text("utf-8").splitlines())):
        if "table" not in row:
            docs = file.parent / row["files"] if "files" in row else file.with_suffix("")
            yield {"set": file.stem, "docs": docs, "tolerance": 0.05, **row}
            continue
        (docs := scratch / f"{file.stem}-{number}").mkdir()
        with (docs / "table.csv").open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows(row["table"])
        for each in row["questions"]:
            yield {"set": file.stem, "docs": docs, "tolerance": 0.01, **each}


def is_near(case, found):
    """Keys are in the unit that the question names, so a rate is compared by its number."""
    key, figure = read_key(str(case["answer"])), Quantity(found.value, found.unit)
    values = [figure.to(key.unit).value] if key.unit and figure.fits(key.unit) else [found.value]
    return any(math.isclose(each, key.value, rel_tol=case["tolerance"]) for each in values)


def verdict(case, found):
    sources = {each.source for each in found.factors} if found else set()
    is_cited = "document" in sources and found.interval.kind != "unconfirmed"
    is_outside = bool(sources - {"document", "question", "user", "constant"})
    if case["answer"] is None:
        if found and found.interval.kind == "unconfirmed":
            return "unanswered"
        return "wrong and cited" if is_cited and not is_outside else "right"
    if is_cited and is_near(case, found):
        return "right"
    return "wrong and cited" if is_cited and not is_outside else "unanswered"


def judged(case, model, settings):
    listener, started, found = Listener(model), time.perf_counter(), None
    try:
        found = estimate(case["question"], model=listener, docs=case["docs"], **settings)
        said = f"{found.value:.6g} {found.unit} ({found.interval.kind})"
    except FermiError as error:
        said = str(error)
    return {
        **{name: case[name] for name in ("set", "question", "answer")},
        "verdict": verdict(case, found),
        "said": said,
        "sheet": found and found.sheet and write_sheet(found.sheet),
        "seconds": round(time.perf_counter() - started, 2),
        "replies": listener.replies,
    }


def report(results):
    for name in [*dict.fromkeys(each["set"] for each in results), None]:
        counts = Counter(each["verdict"] for each in results if name in (each["set"], None))
        figures = (f"{counts[x]} {x}" for x in ("right", "unanswered", "wrong and cited"))
        print(f"{name or 'all'} ({counts.total()}): {', '.join(figures)}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, help="a JSON Lines file, with a row for each question")
    parser.add_argument("--report", action="store_true", help="the files are from --out: add up")
    parser.add_argument("--shard", default="1/1", metavar="I/N", help="the Ith of N parts, from 1")
    parser.add_argument("--no-adapter", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = ("model", "device", "precision", "adapter_file", "cache", "base_url")
    for name in options:
        parser.add_argument(f"--{name.replace('_', '-')}", help="as for `fermi`")
    arguments = parser.parse_args()
    if arguments.report:
        rows = (row for file in arguments.files for row in file.read_text("utf-8").splitlines())
        report([*map(json.loads, rows)])
        return
    part, parts = map(int, arguments.shard.split("/"))
    if not 1 <= part <= parts:
        parser.error("a shard is from 1/N to N/N")
    model = load_model(**{x: value for x in options if (value := getattr(arguments, x))})
    settings = {"seed": arguments.seed, "adapter": not arguments.no_adapter}
    results = []
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(traits_of(model).at_once) as pool,
    ):
        cases = [case for file in arguments.files for case in cases_in(file, Path(folder))]
        for result in pool.map(lambda x: judged(x, model, settings), cases[part - 1 :: parts]):
            results.append(result)
            print(f"{result['verdict']}: {result['question']} {result['said']}", flush=True)
            if arguments.out:
                arguments.out.write_text("".join(f"{json.dumps(x)}\n" for x in results), "utf-8")
    report(results)


if __name__ == "__main__":
    main()
