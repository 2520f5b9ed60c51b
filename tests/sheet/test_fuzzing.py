import random

from fuzzing import computes, sheet


def test_a_random_sheet_computes_or_is_refused():
    rng = random.Random(0)
    assert 30 < sum(computes(sheet(rng), rng) for _ in range(600)) < 570
