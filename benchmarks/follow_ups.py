"""How many follow-ups give the right answer: python -m benchmarks.follow_ups [MODEL]"""

import json
import math
import sys
import time
from pathlib import Path

from fermi_mcts import FermiError, Quantity, calc, estimate, load_model
from fermi_mcts._units import physical, read_unit

CASES = Path(__file__).with_name("questions") / "follow_ups.jsonl"


def is_right(case, found):
    """A tolerance above 1 is a factor, for a case that needs a guess."""
    key = Quantity(case["answer"], physical(read_unit(case["unit"], "value")))
    factor = case["tolerance"] if case["tolerance"] > 1 else 1 + case["tolerance"]
    in_its_unit = key.fits(found.unit) and math.isclose(key.to(found.unit).value, key.value)
    return in_its_unit and 1 / factor <= found.value / key.value <= factor


def main(*name):
    model, right = load_model(*name), 0
    cases = [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
    started = time.perf_counter()
    for case in cases:
        try:
            earlier = calc(f"# {case['question']}\n{case['sheet']}")
            found = estimate(case["follow_up"], earlier=earlier, model=model)
            fault = "" if is_right(case, found) else " ".join((*found.changes, *found.warnings))
        except FermiError as error:
            fault = str(error)
        right += not fault
        print(f"{case['follow_up']}: {fault or 'right'}", flush=True)
    print(f"{right} of {len(cases)}, at {(time.perf_counter() - started) / len(cases):.1f} s each")


if __name__ == "__main__":
    main(*sys.argv[1:])
