"""How often an input is said to be far from a known figure: as it was keyed, and ten times off.

python -m benchmarks.review
"""

import json
from pathlib import Path

from fermi_mcts._api.review import discrepancy
from fermi_mcts._default.drafts import assembled
from fermi_mcts._research.training.worked import worked_sheets
from fermi_mcts._sheet import Factor, factors_of

UNKNOWNS = Path(__file__).parent / "questions" / "unknowns.jsonl"


def keyed(times):
    for row in map(json.loads, UNKNOWNS.read_text("utf-8").splitlines()):
        figure = Factor.exact(row["value"] * times, row["unit"] or "")
        yield figure.model_copy(update={"name": row["name"]}), row["question"]


def given():
    for task, draft in worked_sheets():
        yield from ((each, task.question) for each in factors_of(assembled(task, draft)))


def main():
    for title, inputs, is_sound in [
        ("Figures that training questions give", given(), True),
        ("Keyed unknowns", keyed(1), True),
        ("The same, ten times too high", keyed(10), False),
        ("The same, ten times too low", keyed(0.1), False),
    ]:
        said = [discrepancy(*each) for each in inputs]
        print(f"{title}: {sum(map(bool, said))} of {len(said):,} are pointed out")
        for each in filter(None, said if is_sound else ()):
            print(f"  {each}")


if __name__ == "__main__":
    main()
