"""The search and what it offers follow the probe, whose verdicts are scripted here."""

from dataclasses import replace

import pytest
from pytest import approx
from replay import ReplayedModel
from scripted import BY_PEOPLE, BY_PIANOS, SHEETS, TUNERS, TUNERS_SCRIPT, ScriptedModel

from fermi_mcts import NoAnswerError, calc, compare, edit, estimate, export, refine
from fermi_mcts._api.edits import alternatives
from fermi_mcts._api.summary import admission
from fermi_mcts._default.drafts import Task
from fermi_mcts._default.sense import reading_of


class ProbedModel(ScriptedModel):
    """A text gets the verdict of the first of `verdicts` whose words its lines hold."""

    adapter = ReplayedModel.adapter

    def __init__(self, verdicts, script=TUNERS_SCRIPT):
        super().__init__(script)
        self.verdicts = verdicts

    def _reply(self, request):
        lead, reply = request.prompt.lead, super()._reply(request)
        verdict = next((self.verdicts[words] for words in self.verdicts if words in lead), 0.7)
        return replace(reply, verdict=verdict if request.probe else None)


def ask(model, **settings):
    return estimate(TUNERS, model=model, facts=False, **settings)


def was_guessed(model, name):
    return any(e.prompt.text.endswith(f"{name} is about") for e in model.requests)


@pytest.mark.parametrize(("doubted", "value"), [("pianos", 135), ("people", 90)])
def test_a_senseless_sheet_beside_a_sensible_one_is_not_guessed(doubted, value):
    found = ask(model := ProbedModel({doubted: 0.1}), selection="reward")
    assert was_guessed(model, "pianos per tuner") == (doubted == "people")
    assert was_guessed(model, "people per piano tuner") == (doubted == "pianos")
    assert {path.sense: path.value for path in found.paths if path.sense} == {
        0.1: None,
        0.7: approx(value),
    }


def test_a_doubtful_sheet_counts_for_less_and_is_not_offered():
    doubting, trusting = (ask(ProbedModel({"people": each})) for each in (0.4, 0.7))
    doubted, trusted = (
        next(path for path in found.paths if path.value == approx(135))
        for found in (doubting, trusting)
    )
    assert doubted.reward < 0.85 * trusted.reward
    assert doubting.paths.index(doubted) not in alternatives(doubting)
    assert trusting.paths.index(trusted) in alternatives(trusting)


def test_only_a_wave_with_no_sensible_sheet_is_followed_by_another():
    assert [ask(ProbedModel({"": each})).tree.visits for each in (0.6, 0.4)] == [4, 8]


def test_a_sheet_that_miscounts_does_not_end_the_search():
    script = TUNERS_SCRIPT | {SHEETS: [BY_PEOPLE.replace("person/tuner", "person/piano")]}
    assert ask(ProbedModel({}, script)).tree.visits == 8


def test_an_answer_that_code_wrote_is_read_afresh():
    script = {SHEETS: ["want: tuner\nroute: fact\ntuners in Illinois = ? tuner"]}
    found = ask(ProbedModel({"answer": 0.1}, script | {"tuners in Illinois:": ["300"]}))
    assert [path.sense for path in found.paths if path.formula] == [0.1]


def test_the_range_widens_as_the_sheets_make_less_sense():
    def width(verdict):
        model = ProbedModel({"": verdict})
        model.name = ReplayedModel.name
        interval = ask(model, early_stop=False).interval
        assert interval.kind == "calibrated"
        return interval.high / interval.low

    assert width(0.2) > 2 * width(0.9)


def test_of_several_candidate_lines_the_most_promising_joins_the_tree():
    script = TUNERS_SCRIPT | {SHEETS: [BY_PIANOS, BY_PEOPLE.replace("supply", "demand")]}

    def written(candidates):
        found = ask(ProbedModel({"people": 0.9}, script), effort="low", K=candidates)
        return found.paths[0].value, found.paths[0].sense

    assert [written(1), written(2)] == [(approx(90), 0.7), (approx(135), 0.9)]


def test_a_split_that_makes_no_sense_is_not_applied():
    whole = calc("tuners = 100 tuner\nanswer = 2 * [tuners]")
    assert len(refine(whole, "tuners", model=ProbedModel({}), facts=False).sheet.lines) > 2
    with pytest.raises(NoAnswerError, match="no way to split"):
        refine(whole, "tuners", model=ProbedModel({"": 0.4}), facts=False)


def test_another_adapter_or_none_is_not_probed():
    other, unadapted = ProbedModel({}), ProbedModel({})
    other.adapter = "another"
    ask(other, K=3), ask(unadapted, adapter=False)
    assert not any(each.probe for each in (*other.requests, *unadapted.requests))


def test_a_reading_is_the_text_that_the_model_wrote_with_the_lines_as_its_lead():
    prompt = reading_of(Task(TUNERS), rows := BY_PEOPLE.split("\n")).prompt
    assert prompt.text == f"Q: {TUNERS}\n{BY_PEOPLE}\n"
    assert prompt.lead.splitlines() == rows[2:]


def test_an_answer_whose_formula_is_doubted_says_so_first_and_steers_no_student():
    script = TUNERS_SCRIPT | {"A:": [""]}
    doubted, trusted = (ask(ProbedModel({"": each}, script)) for each in (0.4, 0.6))
    assert "may not make sense" in admission(doubted) and not admission(trusted)
    hints = [compare(each, "[x]", {"x": "90000 tuner"}).hints for each in (doubted, trusted)]
    assert [any("Our route" in hint for hint in each) for each in hints] == [False, True]


def test_the_doubt_outlasts_a_change_of_figures_and_goes_into_an_export(tmp_path):
    doubted = ask(ProbedModel({"": 0.4}, TUNERS_SCRIPT | {"A:": [""]}))
    edited = edit(doubted, {"population of Chicago": "3 million"})
    assert "in doubt" in edited.warnings[0]
    export(doubted, file := tmp_path / "tuners.fermi")
    assert "may not make sense" in file.read_text("utf-8")
