"""Arithmetic on given numbers is sure only if a working in prose comes to the same."""

import pytest
from pytest import approx
from scripted import ScriptedModel, next_rows

from fermi_mcts import edit, estimate, load
from fermi_mcts._models import Traits

QUESTION = "A hall has 240 seats, and 60 are taken. The rest sell at $15 each. What do they bring?"
ROWS = "want: USD\nroute: given\nseats = 240 seat\ntaken = 60 seat\nprice = 15 USD/seat\nanswer = "
RIGHT = f"{ROWS}([seats] - [taken]) * [price]"
WRONG = f"{ROWS}([seats] + [taken]) * [price]"
LEAVES_OUT = f"{ROWS}[seats] * [price]"
WORKING = "The rest are 240 - 60 = 180 seats.\nThey bring 180 * $15 = $2,700."
NAMES = {"240": "seats", "60": "seats taken", "15": "price", "180": "seats left", "2700": "takings"}


def model_of(sheets, working=WORKING, answer="$2,700"):
    def reply(request):
        if request.grammar:
            return next_rows(sheets, request)
        if not request.prompt.query.startswith("Problem:"):
            return [""]
        last = request.prompt.lead.rpartition("\n")[2]
        return [{"": working, "Answer:": answer}.get(last) or NAMES.get(last.split()[0], "")]

    return ScriptedModel(reply)


def ask(sheets, *prose, question=QUESTION, **settings):
    return estimate(question, model=model_of(sheets, *prose), facts=False, **settings)


def ends(found):
    return found.interval.low, found.interval.high


def test_two_readings_that_agree_have_no_range(fermi):
    found = ask([RIGHT])
    assert ends(found) == (2700, 2700)
    assert found.tree.visits == 4
    assert "A second reading" in fermi(QUESTION, model=model_of([RIGHT]))[1]


def test_sheets_that_agree_only_with_each_other_are_not_sure(fermi):
    found = ask([WRONG])
    assert (found.value, ends(found), found.interval.kind) == (4500, (2700, 4500), "unconfirmed")
    assert found.tree.visits == 8
    _, out, _ = fermi(QUESTION, model=model_of([WRONG]))
    assert out.startswith("I am not sure: two readings")
    assert "seats left" in out and "Units check out" not in out


def test_prose_picks_the_sheet_that_few_samples_wrote():
    found = ask([WRONG, WRONG, WRONG, RIGHT])
    assert ends(found) == (2700, 2700)
    assert RIGHT.endswith(found.sheet.line("answer").text)


def test_prose_leads_a_sheet_that_leaves_a_number_out_and_can_be_edited(tmp_path):
    ask([LEAVES_OUT]).save(tmp_path / "run.json")
    found = load(tmp_path / "run.json")
    assert (found.value, found.unit, ends(found)) == (2700, "USD", (2700, 3600))
    assert found.sheet.line("seats left").note == "The rest are 240 - 60 = 180 seats."
    assert edit(found, {"seats": 260}).value == 3000
    assert found.second_opinion.line("answer").text == "[seats] * [price]"


@pytest.mark.parametrize(
    ("working", "answer"),
    [
        ("It does not say.", "unknown"),
        (WORKING, "$99"),
        ("1 / 0 = 5", "5"),
        ("(" * 300 + "=1", "1"),
    ],
)
def test_with_no_second_reading_there_is_a_range(working, answer):
    found = ask([RIGHT], working, answer)
    assert (found.value, ends(found)) == (2700, approx((900, 8100)))


@pytest.mark.parametrize(
    ("working", "answer", "value"),
    [
        ("240 - 60 = 190 seats, so 190 * 15 = 2,750 dollars.", "$2,750", 2700),
        ("It is 240 seats * $15 - 60 seats * $15 = 3600 - 900 = 2700.", "$2700", 2700),
        ("One row is 60 minutes = 2 hours.\nThat costs 2 * 15 = 30.", "$30", 15),
        ("Of them, 60 / 240 = 0.25 are taken.", "25%", 0.25),
    ],
)
def test_code_does_the_arithmetic_and_conversions_of_the_prose(working, answer, value):
    model = model_of([LEAVES_OUT], working, answer)
    found = estimate(QUESTION.replace("What do they bring", "How much"), model=model, facts=False)
    [prose] = [path for path in found.paths if path.steps[-1].startswith("Answer:")]
    assert prose.value == approx(value)


def test_an_open_question_is_not_read_again():
    model = ScriptedModel()
    estimate("How many piano tuners work in Chicago?", model=model, facts=False)
    assert not any(each.prompt.query.startswith("Problem:") for each in model.requests)


def test_a_model_on_a_server_is_read_twice_too():
    local = model_of([])

    def reply(request):
        return [WRONG] if request.structured else local.script(request)

    model = ScriptedModel(reply)
    model.traits = Traits(remote=True)
    assert ends(estimate(QUESTION, model=model, facts=False)) == (2700, 4500)
