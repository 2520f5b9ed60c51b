"""A sheet that plans, and sets numbers aside."""

import pytest
from hall import model_of
from scripted import BY_PEOPLE, BY_PIANOS, SHEETS, TUNERS, TUNERS_SCRIPT, ScriptedModel

from fermi_mcts import calc, estimate, export
from fermi_mcts._default.guesses import listed_for
from fermi_mcts._default.method import REPEATS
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
plain pages = [offices] * [pages] * [weekdays] * (1 - [share in colour])
answer = [plain pages] * [price]"""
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
    assert "Set aside: printer ($900)." in out
    export(found, path := tmp_path / "pages.fermi")
    assert calc(path.read_text()).sheet.lines == found.sheet.lines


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


def test_a_server_plans_too():
    local = model()
    remote = ScriptedModel(lambda asked: [SHEET] if asked.structured else local.script(asked))
    remote.traits = Traits(remote=True)
    found = estimate(QUESTION, model=remote, facts=False)
    assert (found.interval.low, found.interval.high) == (80, 80)
    assert found.sheet.lines[0].heading.startswith("Only the pages")


def test_the_search_shows_one_sheet_what_the_almanac_holds(embedder):
    listed = listed_for(TUNERS)
    assert "piano tuner" in listed
    shown = BY_PEOPLE.replace("route: supply", f"route: almanac\nlisted: {listed}")
    scripted = ScriptedModel(TUNERS_SCRIPT | {SHEETS: [BY_PIANOS, shown]})
    scripted.traits = Traits(adapter_writes="reasons")

    def routes(**settings):
        found = estimate(TUNERS, model=scripted, **settings)
        return {path.steps[1]: path.votes for path in found.paths if path.formula}

    assert routes() == dict.fromkeys(["route: almanac", "route: demand"], 0.5**REPEATS)
    assert (
        routes(given={"pianos in Peru": 9}).keys()
        == routes(routes=False).keys()
        == {"route: demand"}
    )
