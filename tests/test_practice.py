import pytest
from pytest import approx

from fermi_mcts import compare, worksheet

TEA = "tea per person per day"


@pytest.fixture
def tea():
    return worksheet(
        f"[people] * [{TEA}] * [share of days] * 1 week",
        {"people": 1000, TEA: "0.5 L/day", "share of days": 1},
        question="How many litres of tea does the office drink in a week?",
    )


def test_practice_shows_where_breakdowns_part(tuners):
    feedback = compare(
        tuners,
        "[Chicago's population] * [pianos per person] / [workload]",
        {"Chicago's population": "2.7M", "pianos per person": 0.2, "workload": 600},
    )
    assert (feedback.units_ok, feedback.value, feedback.decades) == (True, approx(900), approx(1))
    assert [(match.our_name, match.decades) for match in feedback.matches] == [
        ("pianos per person", approx(1)),
        ("population of Chicago", approx(0)),
    ]
    assert "Yours is 10 times higher: 1.0 decades (powers of ten) away." in feedback.sentences


def test_practice_checks_units(tea):
    wrong = compare(tea, "[people] * [mug]", {"people": 10, "mug": "300 g"})
    assert (wrong.units_ok, wrong.value, wrong.unit, wrong.decades) == (False, 3, "kg", None)
    assert "do not check out" in wrong.sentences[0]
    right = compare(tea, f"1000 * [{TEA}] * 7", {TEA: "50 mL"})
    assert (right.decades, right.matches[0].yours) == (approx(-1), approx(0.05))


def test_practice_does_not_blame_the_student_when_we_have_no_factors(tuners):
    bare = {"basis": "guess", "formula": None, "factors": (), "paths": (), "chosen": None}
    attempt = ("[workshops]", {"workshops": 30})
    assert compare(tuners, *attempt).sentences[-1].startswith("None of your factors")
    assert compare(tuners.model_copy(update=bare), *attempt).sentences[-1].startswith("We have no")
