import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from fermi_mcts import fp_score
from fermi_mcts._language.questions import Wanted
from fermi_mcts._paper.step_rewards import agreement_reward, confidence_reward, range_reward
from fermi_mcts._search.density import entropy_reward, excess_entropy
from fermi_mcts._search.path_rewards import read_verdict
from fermi_mcts._search.paths import Path
from fermi_mcts._search.selection import choose
from fermi_mcts._sheet import read_sheet

OPEN = Wanted(None, False, None)


def path(value, reward=1.0, unit="", votes=1):
    return Path(value=value, unit=unit, reward=reward, votes=votes, steps=())


def test_entropy_agrees_with_numerical_integration():
    points, width = [0.0, 0.1, 0.5, 1.4], 0.3

    def surprise(x):
        p = stats.norm.pdf(x, points, width).mean()
        return -p * math.log(p)

    expected = integrate.quad(surprise, -3, 5)[0] - stats.norm(scale=width).entropy()
    assert excess_entropy(points, width) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("samples", "reward"),
    [
        ([5, 5, 5, 5], 1),
        ([1, 1, 1e9, 1e9], 1 / (1 + math.log(2))),
        ([1, 1e10, 1e20, 1e30], 1 / (1 + math.log(4))),
        ([5, None, 0, -3], 0.25),
        ([None], 0),
    ],
)
def test_entropy_reward(samples, reward):
    assert entropy_reward(samples, 0.3) == pytest.approx(reward)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-30, 30), min_size=1, max_size=12), st.floats(0.02, 3), st.floats(-9, 9))
def test_entropy_is_bounded_and_ignores_the_unit(points, width, shift):
    entropy = excess_entropy(points, width)
    assert 0 <= entropy <= math.log(len(points)) + 1e-6
    assert excess_entropy([x + shift for x in points], width) == pytest.approx(entropy, abs=1e-6)


def test_the_other_step_rewards():
    assert agreement_reward([3, 3, 4, None]) == 0.5
    assert [confidence_reward(text) for text in ("80%", "0.8", "80")] == pytest.approx([0.8] * 3)
    assert range_reward("10 to 1,000 kg") == pytest.approx(1 / 3)
    assert range_reward("0 to 5") == 0


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('Fine. {"score": 1.0}', 1),
        ("No. {'score':0}", 0),
        ('{"score": 0.5}.', 0.5),
        ('{"score": 10}', None),
        ('{"score": 1.5}', None),
        ("It is consistent.", None),
    ],
)
def test_reading_the_judge(reply, verdict):
    assert read_verdict(reply) == verdict


def test_each_selection_rule_picks_its_own_path():
    paths = [path(1e9), path(7, 0.6), path(7, 0.6), path(900, 0.9), path(1e3, 0.9), path(1200, 0.9)]
    rules = ("density", "reward", "vote", "median")
    assert [choose(paths, OPEN, rule, 0.3) for rule in rules] == [4, 0, 1, 4]


def test_rewards_and_votes_outweigh_numbers():
    paths = [path(10, 0.1), path(11, 0.1), path(12, 0.1), path(1e6, 0.2, votes=2)]
    assert choose(paths, OPEN, "density", 0.5) == 3


def test_a_slight_sheet_does_not_answer_for_lying_between_two_heavy_ones():
    prose = [path(200, 0.085), path(1300, 0.001), path(4500, 0.066)]
    sheet = read_sheet("want: count\nanswer = 1")
    sheets = [each.model_copy(update={"sheet": sheet, "formula": "1"}) for each in prose]
    assert choose(sheets, OPEN, "density", 1) == 0
    assert choose(prose, OPEN, "density", 1) == 1  # The paper has no such rule.


def test_answers_are_compared_in_one_unit():
    paths = [path(5, unit="m"), path(2, unit="km"), path(2100, unit="m"), path(2, unit="kg")]
    assert choose(paths, OPEN, "reward", 1) == 0
    assert choose(paths, OPEN, "density", 0.2) in (1, 2)
    assert choose(paths, Wanted("g", True, None), "density", 0.2) == 3
    assert choose(paths, Wanted("s", True, None), "density", 0.2) is None


def test_paths_count_equally_if_all_rewards_are_zero():
    paths = [path(None, 0), path(1, 0), path(500, 0), path(600, 0), path(700, 0)]
    assert choose(paths, OPEN, "density", 0.3) == 3


@pytest.mark.parametrize(
    ("prediction", "truth", "k", "score"),
    [
        (300, 3000, 3, 2 / 3),
        (3000, 300, 5, 0.8),
        (1, 1e9, 3, 0),
        (-1, 5, 3, 0),
        (0, 0, 3, 1),
        (0, 2, 3, 1 - math.log10(2)),
        (math.nan, 2, 3, 0),
    ],
)
def test_fp_score(prediction, truth, k, score):
    assert fp_score(prediction, truth, k=k) == pytest.approx(score)
