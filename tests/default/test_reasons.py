"""A sheet that plans, gives its reasons, sets numbers aside and sees its values."""

import pytest
from hall import model_of
from scripted import ScriptedModel

from fermi_mcts import calc, estimate, export
from fermi_mcts._models import Traits

QUESTION = (
    "Our 2 offices print 400 pages each weekday, and 3/5 are in colour. "
    "The rest cost $0.05 a page. The printer was $900. What do those cost us a week?"
)
SHEET = """want: USD/week
route: given
plan: Only the pages that are not in colour count.
offices = 2 office
pages = 400 page/office/day
weekdays = 5 day/week
share in colour = 3/5
price = 0.05 USD/page
aside: printer = 900 USD
# the rest, after the colour pages: plain pages = [offices] * [pages] * [weekdays] * (1 - [share in colour])
# each has its price: answer = [plain pages] * [price]"""  # noqa: E501
WORKING = "They print 2 * 400 * 5 = 4000.\nThe rest cost 4000 * 2 / 5 * 0.05 = $80."


def model(sheet=SHEET):
    scripted = model_of([sheet], WORKING, "$80")
    scripted.traits = Traits(adapter_writes="reasons")
    return scripted


def test_the_words_are_shown_and_outlast_an_export(fermi, tmp_path):
    found = estimate(QUESTION, model=model(), facts=False)
    assert (found.interval.low, found.interval.high, found.warnings) == (80, 80, ())
    assert found.sheet.line("weekdays").supplied
    assert not found.sheet.line("share in colour").supplied
    out = " ".join(fermi(QUESTION, "--no-facts", model=model())[1].split())
    assert "Only the pages that are not in colour count." in out
    assert "the rest, after the" in out and "Set aside: printer ($900)." in out
    export(found, path := tmp_path / "pages.fermi")
    assert calc(path.read_text()).sheet.lines == found.sheet.lines


def test_the_model_sees_a_steps_value_before_it_goes_on():
    estimate(QUESTION, model=(scripted := model()), facts=False)
    assert any(each.prompt.lead.endswith("\n= 1600 page/week\n") for each in scripted.requests)


def test_a_number_that_is_neither_used_nor_set_aside_leaves_a_doubt():
    silent = SHEET.replace("aside: printer = 900 USD\n", "")
    found = estimate(QUESTION, model=model(silent), facts=False)
    assert (found.value, found.interval.kind) == (80, "unconfirmed")
    assert "The answer does not use the question's $900." in found.warnings


@pytest.mark.parametrize("line", ["price = 7 USD/page", "price = 0.07 USD/page"])
def test_a_price_cannot_be_made_up(line):
    found = estimate(
        QUESTION, model=model(SHEET.replace("price = 0.05 USD/page", line)), facts=False
    )
    assert not any(line in path.steps for path in found.paths)


def test_a_server_gives_its_reasons_too():
    local = model()
    remote = ScriptedModel(lambda asked: [SHEET] if asked.structured else local.script(asked))
    remote.traits = Traits(remote=True)
    found = estimate(QUESTION, model=remote, facts=False)
    assert (found.interval.low, found.interval.high) == (80, 80)
    assert found.sheet.line("answer").note == "each has its price"
