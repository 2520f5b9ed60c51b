"""The questions whose keys the almanac or a table happens to state, which flatter a score.

python -m benchmarks.stated_keys FILE...

A key counts as stated if an entry is near the question in meaning and within a factor of the key.
"""

import math
import sys
from pathlib import Path

from fermi_mcts._default.prompts import as_a_name
from fermi_mcts._facts import nearest
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._research.questions import read_key, read_questions

LEAST_NEARNESS = 0.7
FACTOR = 3
"""A key may be rounded to a power of ten."""


def stating(question):
    key = read_key(question.key)
    unit = key.unit or wanted_unit(question.text).unit
    for near in nearest(as_a_name(question.text), unit, 3, question.text):
        value = near.quantity.to(unit).value if unit is not None else near.quantity.value
        if near.nearness >= LEAST_NEARNESS and abs(math.log(value / key.value)) < math.log(FACTOR):
            return near.entry.names[0]
    return None


def main():
    for file in map(Path, sys.argv[1:]):
        questions = read_questions(file, keyed=True)
        stated = [(each, entry) for each in questions if (entry := stating(each))]
        for question, entry in stated:
            print(question.id, question.row, question.text, entry, sep="\t")
        print(f"{file.name}: {len(stated)} of {len(questions)} keys are stated.", file=sys.stderr)


if __name__ == "__main__":
    main()
