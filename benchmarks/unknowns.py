"""How well single unknowns are valued, by what each line rests on.

python -m benchmarks.unknowns FILE [--cache FILE] [--out FILE] [--against FILE]

Each line of FILE is JSON with an unknown's `name`, `unit` and `things`, its `question`, and the
true `value`. `--out` keeps each error, and
`--against` gives the paired difference from errors that were kept.
"""

import argparse
import json
import math
import statistics
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fermi_mcts import Quantity, load_model
from fermi_mcts._api.estimates import prepare
from fermi_mcts._default.guesses import Guesser
from fermi_mcts._units import Unknown

THREADS = 12


def scored(row, model):
    """The kind of line, its error in decades, whether its range holds the key, and its tokens."""
    problem = prepare(row["question"], unit="count")  # With a unit, no question is screened out.
    problem.meet(model)
    unknown = Unknown(row["name"], row["unit"], tuple(map(tuple, row["things"])))
    (guesser := Guesser(problem)).learn([unknown])
    factor = guesser.known[unknown]
    found = {"name": row["name"], "tokens": problem.usage.computed_tokens}
    if factor is None:
        return found | {"kind": "no value", "error": math.inf, "holds": False}
    key = Quantity(row["value"], row["unit"]).to(factor.unit).value
    guess = "guess, from an entry" if factor.citation else "guess"
    return found | {
        "kind": guess if factor.source == "model" else factor.source,
        "error": abs(math.log10(factor.value / key)),
        "holds": factor.low <= key <= factor.high,
        "confidence": factor.confidence,
        "width": math.log10(factor.high / factor.low),
    }


def summary(kind, scores):
    far = statistics.fmean(each["error"] > 1 for each in scores)
    median = 10 ** statistics.median(each["error"] for each in scores)
    holds = statistics.fmean(each["holds"] for each in scores)
    return f"{kind:22} {len(scores):4} {far:16.1%} {median:13.2f} {holds:16.0%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("file", "--cache", "--out", "--against"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.file.read_text("utf-8").splitlines()]
    model = load_model(cache=arguments.cache)
    with ThreadPoolExecutor(THREADS) as pool:
        scores = list(pool.map(lambda row: scored(row, model), rows))
    kinds = defaultdict(list)
    for each in scores:
        kinds[each["kind"]].append(each)
    print(f"{'line':22} {'n':>4} {'over 10 times off':>16} {'median factor':>13} 90% range holds")
    for kind, some in [*sorted(kinds.items()), ("all", scores)]:
        print(summary(kind, some))
    print(f"Tokens for each unknown: {statistics.fmean(each['tokens'] for each in scores):.0f}")
    if arguments.out:
        arguments.out.write_text(json.dumps(scores, ensure_ascii=False), "utf-8")
    if arguments.against:
        pairs = zip(scores, json.loads(arguments.against.read_text("utf-8")), strict=True)
        changes = [(ours["error"] > 1) - (theirs["error"] > 1) for ours, theirs in pairs]
        error = statistics.stdev(changes) / math.sqrt(len(changes))
        print(f"Over 10 times off, paired: {statistics.fmean(changes):+.1%} ± {error:.1%}")


if __name__ == "__main__":
    main()
