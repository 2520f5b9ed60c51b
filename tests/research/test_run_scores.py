from statistics import fmean

import pytest

from fermi_mcts import Quantity
from fermi_mcts._api import Estimate
from fermi_mcts._record import Usage
from fermi_mcts._research.questions import read_key, read_questions
from fermi_mcts._research.results import Failure, LogEntry, result_of, scores_of
from fermi_mcts._research.runs import Difference, paired_differences, summarize
from fermi_mcts._sheet import Interval


def entry(key, value=None, unit="", source=""):
    known = {"configuration": "c", "id": "q", "row": 1, "question": "?", "key": key}
    if value is None:
        return LogEntry(**known, failure=Failure(reason="None.", usage=Usage(prompt_tokens=40)))
    estimate = Estimate(
        question="?",
        basis="guess",
        model="m",
        method="x",
        settings={},
        value=value,
        unit=unit,
        interval=Interval(low=value / 10, high=value * 10, level=0.8),
        usage=Usage(computed_tokens=100, seconds=2),
        seed=0,
    )
    return LogEntry(**known, source=source, estimate=estimate)


@pytest.mark.parametrize(
    ("key", "value", "unit", "pair", "mismatch"),
    [
        ("2 km", 500, "m", (500, 2000), False),
        ("2", 3, "km", (3, 2), False),
        ("2 hour", 3, "km", (3000, 7200), True),
        ("12 %", 6, "percent", (0.06, 0.12), False),
        ("12", 6, "percent", (6, 12), False),
        ("1 kB", 100, "bit", (100, 8000), False),
    ],
)
def test_what_is_compared(key, value, unit, pair, mismatch):
    assert 10 ** result_of(entry(key, value, unit)).error == pytest.approx(pair[0] / pair[1], 1e-5)
    assert result_of(entry(key, value, unit)).mismatch == mismatch


def test_a_summary_counts_its_failures():
    entries = [
        entry("10", 10, source="A"),
        entry("10", 100, source="A"),
        entry("1", 1e3),
        entry("5"),
    ]
    summary = summarize([result_of(each) for each in entries])
    sources = summary.pop("sources")
    assert (list(sources), sources["A"]["fp@3"]) == (["A"], pytest.approx(5 / 6))
    assert summary == pytest.approx(
        {"n": 4, "failed": 1, "fp@3": 5 / 12, "fp@3_se": 0.25, "fp@5": 0.55, "fp@5_se": 0.22174}
        | {"fp@10": 0.65, "fp@10_se": 0.22546, "median_error": 2, "median_width": 2}
        | {"within_2x": 0.25, "within_10x": 0.5, "coverage": 0.5, "unit_mismatches": 0}
        | {"tokens_per_question": 85, "seconds_per_question": 1.5},
        abs=1e-5,
    )


def test_pairing_finds_a_small_steady_gain_and_not_a_noisy_one():
    base = {f"q{n}": (n / 100,) for n in range(100)}
    steady = {id: (score + 0.01,) for id, (score,) in base.items()}
    noisy = {id: (s + 0.01 + 0.3 * (-1) ** n,) for n, (id, (s,)) in enumerate(base.items())}
    assert paired_differences(steady, base)[0].verdict == "better"
    assert paired_differences(base, steady)[0].verdict == "worse"
    [gap] = paired_differences(noisy, base)
    assert (gap.mean, gap.low, gap.high) == pytest.approx((0.01, -0.05, 0.07), abs=0.007)
    assert gap.verdict == "not decided"
    assert paired_differences({"q1": (1.0,)}, base)[0].verdict == "too few questions"


def test_always_63_scores_as_with_the_authors_scorer(shared_data):
    keys = [read_key(q.key) for q in read_questions(shared_data / "fermi_test.jsonl", keyed=True)]
    means = map(fmean, zip(*(scores_of(Quantity(63), key) for key in keys), strict=True))
    assert list(means) == pytest.approx([0.296, 0.421, 0.597], abs=0.005)


def test_a_gain_too_small_to_print_is_not_called_better():
    assert Difference(pairs=25, mean=3e-4, low=1e-5, high=1e-3).verdict == "not decided"
    assert Difference(pairs=25, mean=3e-3, low=1e-3, high=9e-3).verdict == "better"
