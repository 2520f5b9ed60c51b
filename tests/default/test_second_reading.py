"""Arithmetic on given numbers is sure only if a working in prose comes to the same."""

import csv

import anyio
import openpyxl
import pytest
from hall import LEAVES_OUT, QUESTION, RIGHT, WORKING, WRONG, model_of
from mcp import Client
from pytest import approx
from scripted import ScriptedModel

from fermi_mcts import calc, edit, estimate, export, load
from fermi_mcts._mcp import create_server
from fermi_mcts._models import ModelOptions, Traits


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


DOUBT = "I am not sure: two readings"
OTHER = "The other reading: seats (240) − seats taken (60) = seats left (180);"


@pytest.mark.parametrize("suffix", [".md", ".html", ".squiggle", ".fermi", ".xlsx", ".csv"])
def test_an_export_says_the_doubt_first_and_has_both_readings(tmp_path, suffix):
    export(ask([WRONG]), path := tmp_path / f"hall{suffix}")
    if suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.values
        text = " ".join(str(cell) for row in rows for cell in row)
    else:
        text = path.read_text("utf-8")
    assert text.index(DOUBT) < text.index(
        "Answer" if suffix == ".xlsx" else "taken", text.rindex("bring?")
    )
    assert OTHER in text and "= $2,700" in text.replace("\\", "")
    if suffix == ".fermi":
        assert calc(text).value == 4500


def test_a_batch_says_the_doubt(fermi, tmp_path):
    (questions := tmp_path / "questions.txt").write_text(QUESTION)
    fermi("batch", questions, "--out", tmp_path / "answers.csv", model=model_of([WRONG]))
    [row] = csv.DictReader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines())
    assert row["warnings"].startswith(DOUBT) and OTHER in row["warnings"]


def test_an_assistant_is_told_the_doubt_and_the_other_reading():
    server = create_server(ModelOptions(), "fermi-mcts", {}, lambda _: model_of([WRONG]))

    async def call():
        async with Client(server) as client:
            return (await client.call_tool("estimate", {"question": QUESTION})).structured_content

    found = anyio.run(call)
    assert found["warnings"][0].startswith(DOUBT)
    assert found["second_opinion"]["lines"][0]["name"] == "seats"


def test_the_doubt_outlasts_other_figures_and_goes_with_the_formula():
    found = ask([WRONG])
    twice = edit(edit(found, {"seats": 260}), {"price": 10})
    halves = ScriptedModel(lambda e: ["done" if e.prompt.lead else "adjust: answer = [answer] / 2"])
    followed = estimate("half of that", earlier=twice, model=halves, facts=False)
    assert twice.value == 3200
    assert all("was in doubt" in each.warnings[0] for each in (twice, followed))
    assert edit(found, formula="([seats] - [taken]) * [price]").warnings == ()
    assert edit(ask([RIGHT]), {"seats": 260}).warnings == ()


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


def test_a_guess_that_happens_on_the_figure_confirms_nothing():
    guessing = f"{RIGHT.partition('answer')[0]}free = ? seat\nanswer = [free] * [price]"
    model = model_of([guessing])
    script = model.script
    unsure = ["180", "180", "1", "90000"]
    model.script = lambda asked: unsure if "free is about" in asked.prompt.text else script(asked)
    found = estimate(QUESTION, model=model, facts=False)
    assert (found.value, ends(found)) == (2700, approx((900, 8100)))


def test_the_prose_is_foreseen_once_while_the_sheets_are_written():
    model, foreseen = model_of([RIGHT]), []
    model.foresee = lambda requests: foreseen.append((*requests, len(model.requests)))
    estimate(QUESTION, model=model, facts=False)
    [(whole, asked_by_then)] = foreseen
    first_row = next(each for each in model.requests if not each.grammar)
    assert (whole.prompt, whole.temperature, asked_by_then) == (first_row.prompt, 0, 2)


def test_a_first_sheet_is_not_sure_before_the_prose_is_read():
    told = []
    ask([RIGHT], on_progress=told.append)
    assert next(each.best for each in told if each.best).interval.kind == "unconfirmed"


def test_a_figure_that_is_merely_close_confirms_nothing():
    found = ask([RIGHT], "They bring 2710 * 1 = $2,710.", "$2,710")
    assert found.interval.kind == "unconfirmed"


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
