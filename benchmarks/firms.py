"""Questions on small firms' files: python -m benchmarks.firms QUESTIONS.jsonl...

Each firm's files are in a folder named as its questions are. A key of null means that the files
lack the figure, and the answer must say so.
"""

import argparse
import json
import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fermi_mcts import FermiError, estimate, load_model
from fermi_mcts._models import traits_of
from fermi_mcts._research.questions import read_key


def verdict(key, found):
    """Keys are in the unit that the question names, so a rate is compared by its number."""
    is_cited = any(each.source == "document" for each in found.factors)
    is_guessed = any(each.source == "model" for each in found.factors)
    if key is None:
        return "right" if is_guessed and found.warnings else "wrong and cited"
    if is_cited and math.isclose(found.value, read_key(str(key)).value, rel_tol=0.05):
        return "right"
    return "marked as a guess" if is_guessed else "wrong and cited"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    model = load_model(cache=arguments.cache)

    def judged(file, case):
        try:
            found = estimate(case["question"], model=model, docs=file.with_suffix(""))
        except FermiError as error:
            return "no answer", f"{case['question']} {error}"
        shown = f"{found.value:.4g} {found.unit} = {found.formula}, for {case['answer']}"
        return verdict(case["answer"], found), f"{case['question']} {shown}"

    cases = [
        (file, json.loads(line))
        for file in arguments.files
        for line in file.read_text("utf-8").splitlines()
    ]
    with ThreadPoolExecutor(traits_of(model).at_once) as pool:
        results = list(pool.map(judged, *zip(*cases, strict=True)))
    for name, details in results:
        print(f"{name}: {details}")
    print(dict(Counter(name for name, _ in results)))


if __name__ == "__main__":
    main()
