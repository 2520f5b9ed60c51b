import random

from fuzzing import computes, sheet

from fermi_mcts import calc


def test_a_random_sheet_computes_or_is_refused():
    rng = random.Random(0)
    assert 30 < sum(computes(sheet(rng), rng) for _ in range(600)) < 570


def test_numerals_whose_product_underflows_are_no_conversion():
    lines = "a = 1e-300 x 15% 人 per m² per °F a gigacalorie", "b = [a]", "answer = [b] * [b]"
    assert calc("\n".join(lines)).value == 0
