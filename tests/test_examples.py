"""The sheets in `examples`, against the same arithmetic at each range's median."""

from math import ceil, sqrt
from pathlib import Path

import pytest

from fermi_mcts import calc

EXAMPLES = Path(__file__).parents[1] / "examples"
ANSWERS = {
    "budget": (sqrt(180 * 260) * sqrt(45 * 70) * 2 + 12_000 + 8 * sqrt(500 * 1200)) * 1.1,
    "market": 500_000 * sqrt(0.1 * 0.25) * 1 * 40,
    "capacity": ceil(2e6 * 60 * sqrt(3 * 6) / 86_400 / 240),
}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.fermi")), ids=lambda path: path.stem)
def test_an_example_computes_without_a_warning(path):
    found = calc(path.read_text(encoding="utf-8"))
    assert (found.value, found.warnings) == (pytest.approx(ANSWERS[path.stem]), ())
