"""What a tree of rows does that a pool of sheets cannot: redraw, branch and stop."""

import pytest
from pytest import approx
from scripted import ScriptedModel, cue, next_rows

from fermi_mcts import NoAnswerError, estimate
from fermi_mcts._api.remarks import remarks
from fermi_mcts._default.reward import FACTORS

BAKERIES = "How many bakeries has the town?"
BY_DEMAND = """want: bakery
route: demand
residents = ? person
people per bakery = ? person/bakery
answer = [residents] / [people per bakery]"""
BY_SUPPLY = """want: bakery
route: supply
shops = ? shop
bakeries per shop = ? bakery/shop
answer = [shops] * [bakeries per shop]"""
GUESSES = {
    "residents": ["60000"],
    "people per bakery": ["2000"],
    "shops": ["500"],
    "bakeries per shop": ["0.04"],
}


def taught(sheets, direct, guesses=GUESSES, most=1):
    """It goes on with the first of its sheets that fits the rows so far and the grammar."""

    def reply(request):
        if request.grammar:
            return next_rows(sheets, request)[:most]
        named = [texts for name, texts in guesses.items() if cue(request).endswith(f"{name}:")]
        return named[0] if named else [direct]

    return ScriptedModel(reply)


def drawing(sheets, direct, guesses=GUESSES):
    """Its samples follow each of its sheets in turn."""
    return taught(sheets, direct, guesses, most=None)


def ask(model, question=BAKERIES, **settings):
    settings |= {} if "method" in settings else {"second_reading": False}
    return estimate(question, model=model, facts=False, **settings)


def routes_of(found):
    return {path.steps[1] for path in found.paths if path.formula}


def test_it_stops_when_the_direct_guess_agrees_with_the_first_route():
    found = ask(taught([BY_DEMAND, BY_SUPPLY], direct="35"))
    assert (found.tree.visits, routes_of(found)) == (4, {"route: demand"})


def test_when_no_two_paths_agree_a_second_wave_is_drawn():
    model = taught([BY_DEMAND], direct="9000")
    first, second = model.script, taught([BY_SUPPLY], direct="9000").script

    def reply(request):
        has_guessed = any(each.grammar is None and each.samples for each in model.requests)
        return (second if request.grammar and has_guessed else first)(request)

    model.script = reply
    found = ask(model)
    assert (found.tree.visits, routes_of(found)) == (8, {"route: demand", "route: supply"})
    assert found.value in (20, 30)


def test_a_direct_guess_that_is_far_off_is_not_offered():
    found = ask(drawing([BY_DEMAND, BY_SUPPLY], direct="9000"))
    assert 9000 in {path.value for path in found.paths}
    assert "9,000" not in " ".join(remarks(found))


def test_two_routes_that_agree_outweigh_the_one_that_is_drawn_most():
    astray = BY_DEMAND.replace("demand", "parts").replace("residents", "tourists")
    sheets, guesses = [*[astray] * 4, BY_DEMAND, BY_SUPPLY], GUESSES | {"tourists": ["60 million"]}
    assert ask(drawing(sheets, "none", guesses), N=30).value in (20, 30)


@pytest.mark.parametrize(("sound", "is_guessed"), [(1, True), (2, False)])
def test_a_flawed_sheet_gets_no_guesses_beside_two_sound_ones(sound, is_guessed):
    flawed = "want: bakery\nroute: parts\nloaves = ? loaf\nstreets = ? street/oven"
    sheets = [*[BY_DEMAND, BY_SUPPLY][:sound], f"{flawed}\nanswer = [loaves] * [streets]"]
    ask(model := drawing(sheets, direct="30"))
    assert any(cue(each).endswith("loaves:") for each in model.requests) is is_guessed


def test_no_row_is_drawn_again_once_a_sheet_is_sound():
    stuck = "want: bakery\nroute: parts\nbuns = ? bun\novens = ? oven\nvans = ? van\nvans = ? van"
    ask(model := drawing([BY_DEMAND, stuck], direct="30"))
    assert {each.temperature for each in model.requests} == {0.5}


def test_a_figure_per_million_people_is_not_taken_for_one_per_person():
    rate = "bakeries per million people"
    sheet = f"want: bakery\nroute: parts\nresidents = ? person\n{rate} = ? bakery/person"
    sheets = [f"{sheet}\nanswer = [residents] * [{rate}]", BY_DEMAND]
    found = ask(drawing(sheets, "none", GUESSES | {rate: ["500"]}))
    assert found.value == 30 and 3e7 not in {path.value for path in found.paths}


def test_sheets_share_their_vote_as_their_rows_were_drawn():
    rows = ["want: EUR", "route: given", "a = 30 EUR", "b = 40 EUR"]
    last = ["answer = [a] + [b]"] * 3 + ["answer = [b] - [a]"]
    model = ScriptedModel(lambda request: [*([row] for row in rows), last][_place(request)])
    found = ask(model, "€30 and €40: the total?")
    assert {path.value: path.votes for path in found.paths} == approx({70: 3 / 4, 10: 1 / 4})
    assert found.tree.visits == 4


@pytest.mark.parametrize(("redraw", "value"), [(True, 1200), (False, 1240)])
def test_an_answer_that_adds_unlike_things_is_drawn_again_and_hotter(redraw, value):
    rows = ["want: EUR", "route: given", "guests = 30 guest", "price = 40 EUR/guest"]

    def reply(request):
        last = "answer = [guests] * [price]" + " + [price]" * (request.temperature == 0.5)
        return [[*rows, last][_place(request)]]

    found = ask(ScriptedModel(reply), "30 guests at €40: total?", redraw=redraw)
    assert found.value == value


def test_arithmetic_takes_the_commonest_answer_and_not_the_one_in_the_middle():
    rows = ["want: EUR", "route: given", "a = 30 EUR", "b = 40 EUR"]
    last = ["answer = [a] + [b]"] * 2 + ["answer = [b] - [a] / 2", "answer = [b] - [a]"]
    model = ScriptedModel(lambda request: [*([row] for row in rows), last][_place(request)])
    assert ask(model, "€30 and €40: the total?").value == 70


def test_a_sheet_that_no_row_can_follow_is_answered_by_its_last_fitting_line():
    rows = BY_DEMAND.replace("answer", "bakeries") + "\nanswer = [bakeries] + [nothing]"
    found = ask(taught([rows], direct="none"))
    whole = ask(taught([BY_DEMAND], direct="none"))
    assert found.value == whole.value == 30
    assert found.paths[found.chosen].reward == approx(
        FACTORS.cut_short * whole.paths[whole.chosen].reward
    )


def test_half_of_a_calculation_is_not_made_an_answer():
    rows = ["want: EUR", "route: given", "a = 30 EUR", "b = 40 EUR", ""]
    model = ScriptedModel(lambda request: [rows[_place(request)] if request.grammar else ""])
    with pytest.raises(NoAnswerError):
        ask(model, "€30 and €40: the total?")


def test_a_guess_of_the_wrong_dimension_is_asked_for_again_in_its_unit():
    sheet = "want: m\nroute: parts\nsuits = 40 suit\ncloth in a suit = ? m/suit"
    guesses = {"cloth in a suit": ["5 m^2"], "cloth in a suit, in m,": ["3.5 m"]}
    model = taught([f"{sheet}\nanswer = [suits] * [cloth in a suit]"], "none", guesses)
    assert ask(model, "metres of cloth for 40 suits").value == approx(140)


def test_a_percentage_over_100_loses_to_one_under_it():
    rows = ["want: %", "route: given", "seats = 80 seat", "sold = 60 seat"]
    last = ["answer = [seats] / [sold]"] * 2 + ["answer = [sold] / [seats]"]
    model = ScriptedModel(lambda request: [*([row] for row in rows), last][_place(request)])
    assert ask(model, "80 seats, 60 sold. Occupancy in percent?").value == 75


@pytest.mark.parametrize(
    ("price", "copied", "currency"),
    [
        ("65p a kg", "65 GBP/kg", "GBP"),
        ("65p a kg", "0.65 GBP/kg", "GBP"),
        ("65 cents a kg", "65 USD/kg", "USD"),
        ("65 cents a kg", "65 cent/kg", "USD"),
    ],
)
def test_small_change_is_not_copied_as_pounds_or_dollars(price, copied, currency):
    rows = [f"want: {currency}", "route: given", f"fee = {copied}", "load = 200 kg"]
    rows.append("answer = [fee] * [load]")
    model = ScriptedModel(lambda request: [rows[_place(request)]])
    found = ask(model, f"200 kg at {price}: the cost in {currency}?")
    assert found.value == approx(130)


def test_a_sheet_of_almanac_figures_still_faces_the_direct_guess():
    sheet = "want: person\nroute: fact\npopulation of the world = ? person"
    model = taught([f"{sheet}\nanswer = [population of the world]"], direct="40 million")
    found = estimate("How many people play the oboe?", model=model)
    assert 4e7 in {path.value for path in found.paths}


def test_pooling_draws_the_same_sheets_once():
    found = ask(taught([BY_DEMAND, BY_SUPPLY], direct="9000"), method="pooling", K=4)
    assert (found.tree.visits, routes_of(found)) == (4, {"route: demand"})


def _place(request):
    return request.prompt.lead.count("\n")


def test_a_recalled_figure_that_changes_with_the_wording_is_not_sure():
    def sureness(plainly, roughly):
        model = taught([BY_DEMAND], direct=plainly)
        reply = model.script
        model.script = lambda asked: [roughly] if asked.prompt.lead == "About" else reply(asked)
        return ask(model).paths[-1].factors[0].confidence

    assert sureness("5", "5") == 1
    assert sureness("5", "100") == approx(0.6, abs=0.01)  # 1 / (1 + ln 2), or nearly
