"""How many follow-ups give the right answer. Each miss is printed, with the rows that made it."""

import argparse
import json
import math
import time
from pathlib import Path

from fermi_mcts import FermiError, NoAnswerError, Quantity, calc, estimate, load_model
from fermi_mcts._units import physical, read_unit

CASES = Path(__file__).with_name("questions") / "follow_ups.jsonl"


def is_right(case, found):
    """A tolerance above 1 is a factor, for a case that needs a guess."""
    if case["answer"] is None:
        return False
    key = Quantity(case["answer"], physical(read_unit(case["unit"], "value")))
    factor = case["tolerance"] if case["tolerance"] > 1 else 1 + case["tolerance"]
    in_its_unit = key.fits(found.unit) and math.isclose(key.to(found.unit).value, key.value)
    return in_its_unit and 1 / factor <= found.value / key.value <= factor


def miss(case, model, settings):
    """What went wrong, or else nothing. A case with no answer must leave the sheet alone."""
    earlier = calc(f"# {case['question']}\n{case['sheet']}")
    try:
        found = estimate(case["follow_up"], earlier=earlier, model=model, **settings)
    except FermiError as error:
        return "" if case["answer"] is None and isinstance(error, NoAnswerError) else str(error)
    if is_right(case, found):
        return ""
    lines = [f"{e.name} = {e.text}" for e in found.sheet.lines if e not in earlier.sheet.lines]
    said = f"{found.value:.6g} {found.unit}, not {case['answer']} {case['unit']}"
    return "\n    ".join([said, *lines, " ".join((*found.changes, *found.warnings))])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=CASES)
    parser.add_argument("--model")
    parser.add_argument("--device", choices=["cpu", "cuda", "mps"])
    parser.add_argument("--adapter-file", type=Path)
    parser.add_argument("--no-adapter", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="Take only each Nth case.")
    options = parser.parse_args()
    model = load_model(options.model, device=options.device, adapter_file=options.adapter_file)
    settings = {"adapter": False} if options.no_adapter else {}
    cases = [json.loads(e) for e in options.cases.read_text("utf-8").splitlines()[:: options.every]]
    started, right = time.perf_counter(), 0
    for case in cases:
        if fault := miss(case, model, settings):
            print(f"{case['follow_up']}: {fault}", flush=True)
        right += not fault
    print(f"{right} of {len(cases)}, at {(time.perf_counter() - started) / len(cases):.1f} s each")


if __name__ == "__main__":
    main()
