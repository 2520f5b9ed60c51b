"""Other ways, splits and hints come only from what we would stand behind."""

import math

import pytest
from scripted import (
    BY_PEOPLE,
    BY_PIANOS,
    SHEETS,
    TUNERS,
    TUNERS_SCRIPT,
    ScriptedModel,
    written_sheet,
)

from fermi_mcts import NoAnswerError, compare, estimate, refine
from fermi_mcts._api import alternatives
from fermi_mcts._sheet import Interval


def ask(sheets, **guesses):
    script = (
        TUNERS_SCRIPT
        | {SHEETS: sheets}
        | {f"{k.replace('_', ' ')}:": v for k, v in guesses.items()}
    )
    return estimate(TUNERS, model=ScriptedModel(script), facts=False)


def offered(found):
    return [round(found.paths[index].value) for index in alternatives(found)]


def test_a_way_is_offered_only_if_it_is_checked_and_near():
    sheets = [BY_PIANOS, BY_PEOPLE, BY_PIANOS]
    assert offered(ask(sheets)) == [90, 135]
    far = ask(sheets, people_per_piano_tuner=["20"])
    assert any(path.value == 135_000 for path in far.paths) and offered(far) == [90]
    miscounted = BY_PEOPLE.replace("person/tuner", "person/piano")
    assert offered(ask([BY_PIANOS, miscounted, BY_PIANOS])) == [90]


def test_the_same_figures_under_other_names_are_no_other_way():
    reworded = BY_PIANOS.replace("demand", "parts").replace("pianos per tuner", "workload")
    found = ask([BY_PIANOS, reworded], workload=TUNERS_SCRIPT["pianos per tuner:"])
    assert len({path.formula for path in found.paths if path.formula}) == 2
    assert offered(found) == [90]


def test_a_split_that_disagrees_is_shown_and_not_applied(tuners):
    lines = ["pianos per home = ?", "people per home = ?"]
    parts = written_sheet("count", *lines, "answer = [pianos per home] / [people per home]")
    script = {SHEETS: [parts], "pianos per home:": ["50"], "people per home:": ["2.5"]}
    with pytest.raises(NoAnswerError, match=r"not applied.* gives 20, and the line has 0\.02"):
        refine(tuners, "pianos per person", model=ScriptedModel(script), facts=False)


def test_a_recalled_answer_is_split_by_its_question_and_keeps_its_range():
    recalled = ask([], A=["50", "400"])
    model = ScriptedModel(TUNERS_SCRIPT | {SHEETS: [BY_PIANOS]})
    split = refine(recalled, "recalled figure", model=model, facts=False)
    assert TUNERS in model.requests[0].prompt.text
    assert (split.value, split.sheet.lines[-1].name) == (pytest.approx(90), "answer")
    [before] = recalled.factors
    width = math.log10(split.interval.high / split.interval.low)
    assert width == pytest.approx(math.log10(before.high / before.low), rel=0.1)


def test_a_split_that_often_has_no_value_is_not_offered(tuners):
    lines = ["pianos per home = ?", "share of homes unplayed = ? %"]
    parts = written_sheet(
        "count", *lines, "answer = [pianos per home] / (1 - [share of homes unplayed])"
    )
    script = {SHEETS: [parts], "pianos per home:": ["0.01"], "share of homes unplayed:": ["50%"]}
    with pytest.raises(NoAnswerError, match="no way to split"):
        refine(tuners, "pianos per person", model=ScriptedModel(script), facts=False)


@pytest.mark.parametrize(("low", "is_steered"), [(1, False), (30, True)])
def test_practice_does_not_steer_an_answer_that_is_in_our_range(tuners, low, is_steered):
    interval = Interval(low=low, high=300, level=0.8, kind="calibrated")
    feedback = compare(tuners.model_copy(update={"interval": interval}), "[n]", {"n": 5})
    assert ("Our answer is higher than yours." in feedback.hints) is is_steered
    assert ("yours may be the better" in feedback.checks[-1]) is not is_steered


def test_practice_takes_no_hint_from_a_sheet_that_is_not_shown():
    found = ask([BY_PIANOS, BY_PEOPLE, BY_PIANOS], people_per_piano_tuner=["20"])
    values = {"people": "2.7 million", "people per piano tuner": 25_000}
    feedback = compare(found, "[people] / [people per piano tuner]", values)
    assert "per piano tuner" not in " ".join(feedback.hints)
    assert all(each.ours != 20 for each in feedback.matches)


def test_practice_gives_no_hint_on_a_guess_whose_samples_disagreed():
    found = ask([BY_PIANOS], pianos_per_person=["0.0002", "0.002", "0.02", "0.02", "0.2", "2"])
    values = {"population of Chicago": "2.7M", "pianos per person": 0.9, "pianos per tuner": 600}
    formula = "[population of Chicago] * [pianos per person] / [pianos per tuner]"
    assert not any("pianos per person" in each for each in compare(found, formula, values).hints)


def test_practice_does_not_steer_toward_an_answer_that_is_unconfirmed(tuners):
    doubted = tuners.interval.model_copy(update={"kind": "unconfirmed"})
    attempt = "[people] / [people per tuner]", {"people": "2.7M", "people per tuner": 500}
    assert "Our answer is lower than yours." in compare(tuners, *attempt).hints
    assert compare(tuners.model_copy(update={"interval": doubted}), *attempt).hints == ()


def test_practice_checks_what_is_counted_beside_a_recalled_figure():
    found = ask([BY_PIANOS], pianos_per_tuner=["6", "600", "60000", "6000000"])
    assert found.basis == "guess"
    values = {"people": "2.7 million person", "people per piano": "35 person/piano"}
    assert not compare(found, "[people] / [people per piano]", values).units_ok


def test_practice_knows_published_figures_that_our_sheet_lacks(tuners):
    ours = tuners.model_copy(update={"settings": {"facts": True}})
    values = {"population of Germany": "8.4 million", "people per tuner": 20_000}
    [match, *_] = compare(ours, "[population of Germany] / [people per tuner]", values).matches
    assert match.decades == pytest.approx(-1, abs=0.02)
