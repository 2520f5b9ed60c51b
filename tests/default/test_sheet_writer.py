"""Whole sheets, from a scripted model that is held to each request's grammar."""

from datetime import date

import pytest
from pytest import approx
from scripted import ScriptedModel, cue

from fermi_mcts import InputError, NoAnswerError, estimate
from fermi_mcts._api.remarks import remarks
from fermi_mcts._default.checks import check_so_far, finished_sheet, unspent, unused
from fermi_mcts._default.drafts import Task, read_draft
from fermi_mcts._default.grammar import next_row
from fermi_mcts._default.numbers import numbers_of, with_this_year
from fermi_mcts._default.sheet_prompts import examples_in, line_by_line
from fermi_mcts._language.questions import Wanted
from fermi_mcts._models import Prompt, Request, Traits
from fermi_mcts._models.grammar import follows
from fermi_mcts._sheet import compute, unit_warnings

SERVERS = "35,000 requests a second, 800 rps a server, 60% utilisation: servers?"
SIZING = [
    "want: server",
    "route: given",
    "load = 35 thousand request/s",
    "capacity = 800 request/s/server",
    "utilisation = 60%",
    "answer = [load] / [capacity] / [utilisation]",
]
LESSONS = examples_in("questions")


def writing(rows, guesses=None):
    """A row may be a list: what the model tries first, and then when it is asked again."""
    tries = [list(row) if isinstance(row, list) else [row] for row in rows]

    def reply(request):
        if not request.grammar:
            return [
                text for end, text in (guesses or {}).items() if cue(request).endswith(end)
            ] or [""]
        left = tries[request.prompt.lead.count("\n")]
        row = left.pop(0) if len(left) > 1 else left[0]
        return [row if follows(request.grammar, row) else ""]

    return ScriptedModel(reply)


def in_sheets(question, **keywords):
    return estimate(question, second_reading=False, **keywords)


def chatting(reply, guesses=None):
    model = ScriptedModel(lambda request: [reply if request.structured else guesses or ""])
    model.traits = Traits(remote=True)
    return model


@pytest.mark.parametrize(
    ("task", "draft"), LESSONS, ids=[task.question[:30] for task, _ in LESSONS]
)
def test_each_lesson_follows_the_grammar_and_checks_out(task, draft):
    numbers, rows = numbers_of(task.question), line_by_line(draft)
    for place, row in enumerate(rows):
        so_far = read_draft(rows[:place])
        left = unspent(numbers, so_far)
        assert follows(next_row(task, so_far, left, [], False, may_plan=True), row), row
    proof = finished_sheet(task, draft, numbers, Wanted(None, False, None))
    assert not proof.moves
    assert unit_warnings(compute(proof.sheet)) == []


@pytest.mark.parametrize(
    "row",
    [
        "peak = 36000 request/s",
        "daily = [load] * 365",
        "answer = [load] / [speed]",
        "utilisation = 60",
        "Sure! Here is the sheet",
    ],
)
def test_a_bad_row_cannot_be_written(row):
    grammar = next_row(Task(SERVERS), read_draft(SIZING[:3]), numbers_of(SERVERS), [], False)
    assert follows(grammar, SIZING[3])
    assert not follows(grammar, row)


def test_arithmetic_on_given_numbers_is_exact_and_asks_for_no_guess():
    model = writing(SIZING)
    found = in_sheets(SERVERS, model=model, unit="server")
    assert (found.value, found.warnings) == (approx(35_000 / 800 / 0.6), ())
    assert found.interval.low == found.interval.high
    assert {factor.source for factor in found.factors} == {"question"}
    assert all(request.grammar for request in model.requests)


def test_a_row_that_cannot_stand_is_drawn_again_in_its_place():
    model = writing([*SIZING[:3], ["capacity = 800 zqx", SIZING[3]], *SIZING[4:]])
    assert in_sheets(SERVERS, model=model).value == approx(35_000 / 800 / 0.6)
    leads = [request.prompt.lead.count("\n") for request in model.requests if request.grammar]
    assert leads[:7] == [0, 1, 2, 3, 3, 4, 5]


@pytest.mark.parametrize(
    "row", ["days per month = 800 day/month", "peak = [load] / [load] * [load]", "twice = 35000/s"]
)
def test_a_conversion_a_cancelling_term_and_a_spent_number_are_drawn_again(row):
    found = in_sheets(SERVERS, model=writing([*SIZING[:3], [row, SIZING[3]], *SIZING[4:]]))
    assert list(found.paths[0].steps) == SIZING


def test_a_term_on_the_wrong_side_is_moved_where_the_units_say():
    model = writing([*SIZING[:5], "answer = [load] * [capacity] / [utilisation]"])
    assert in_sheets(SERVERS, model=model).value == approx(35_000 / 800 / 0.6)


@pytest.mark.parametrize("answer", ["[face] * [density]", "[length] * [face] * [density] / [age]"])
def test_a_line_that_the_units_need_is_brought_in_and_one_too_many_left_out(answer):
    rows = ["length = 2 m", "face = 3 m^2", "density = 700 kg/m^3", "age = 5 year"]
    model = writing(["want: kg", "route: given", *rows, f"answer = {answer}"])
    question = "A stack 2 m long with a 3 m^2 face, 5 years old, at 700 kg/m^3?"
    assert in_sheets(question, model=model).value == approx(4200)


@pytest.mark.parametrize(
    ("want", "lines", "may"),
    [
        ("count", [], False),
        ("count", ["bird = ? cm"], False),
        ("count", ["bird = ? cm", "plane = ? m"], True),
        ("kg", ["volume = ? L", "price = ? EUR/L"], False),
        ("kg", ["side = ? m", "density = ? kg/L"], True),
    ],
)
def test_the_answer_waits_until_its_lines_could_give_its_unit(want, lines, may):
    draft = read_draft([f"want: {want}", "route: physics", *lines])
    grammar = next_row(Task("How much?"), draft, [], [], False)
    assert follows(grammar, f"answer = [{draft.lines[0].name}]" if lines else "answer = 1") is may
    assert not follows(grammar, "answer = ? kg")


@pytest.mark.parametrize(
    ("question", "rows", "value"),
    [
        ("500 lb of clay at $2/lb?", ["USD", "one = 500 kg", "two = 2 USD/lb"], 1000),
        ("340 t of feed at €2/kg?", ["EUR", "one = 340 tonne", "two = 2 EUR/tonne"], 680_000),
        ("We lose 3% a year of €8000. Per month?", ["EUR/month", "one = 3%", "two = 8000 EUR"], 20),
        ("5000 tokens at $3 per million tokens?", ["USD", "one = 5000", "two = 3 USD"], 0.015),
        ("900 km at 11 L/100km?", ["L", "one = 900 km", "two = 11 L/km"], 99),
        ("900 km at 11 L/100km?", ["L", "one = 900 km", "two = 11 L/100km"], 99),
        ("200 kWh at 15p per kWh?", ["GBP", "one = 200 kWh", "two = 15 pence/kWh"], 30),
    ],
)
def test_a_given_number_keeps_the_questions_unit(question, rows, value):
    model = writing([f"want: {rows[0]}", "route: given", *rows[1:], "answer = [one] * [two]"])
    assert in_sheets(question, model=model).value == approx(value)


def test_a_basis_that_has_a_line_of_its_own_is_not_applied_twice():
    lines = ["views = 50000", "price = 2 EUR", "batch = 1000"]
    model = writing(["want: EUR", "route: given", *lines, "answer = [views] * [price] / [batch]"])
    assert in_sheets("50,000 views at €2 per 1,000 views?", model=model).value == approx(100)


def test_a_models_plain_arithmetic_names_its_rival_and_does_not_pass_for_certain():
    found = in_sheets(SERVERS, model=writing(SIZING))
    caution = "The figures are given, but the formula is the model's: check it."
    assert remarks(found) == [caution, "Units check out."]
    rival = found.paths[0].model_copy(update={"value": 44.0})
    assert "Another gives 44 servers." in remarks(
        found.model_copy(update={"paths": (*found.paths, rival)})
    )


def test_a_similar_place_must_be_scaled():
    rows = ["want: shop", "route: similar", "shops in Leeds = ? shop"]
    task, wanted = Task("How many shops has York?"), Wanted("", False, None)
    with pytest.raises(InputError, match="not scaled"):
        finished_sheet(task, read_draft([*rows, "answer = [shops in Leeds]"]), [], wanted)
    scaled = [*rows, "size ratio = ?", "answer = [shops in Leeds] * [size ratio]"]
    assert len(finished_sheet(task, read_draft(scaled), [], wanted).sheet.lines) == 3


def test_a_count_per_person_is_guessed_after_an_example_of_a_rare_one():
    rows = ["want: baker", "route: demand", "people = 9000 person", "bakers each = ? baker/person"]
    guesses = {"bakers each:": "0.002"}
    model = writing([*rows, "answer = [people] * [bakers each]"], guesses)
    assert in_sheets("How many bakers serve 9000 people?", model=model).value == approx(18)
    guesses = [each.prompt.text for each in model.requests if "bakers each is" in each.prompt.text]
    assert any("about 0.0003" in each for each in guesses)


def test_a_number_that_goes_unused_is_named():
    found = in_sheets(SERVERS, model=writing([*SIZING[:4], "answer = [load] / [capacity]"]))
    assert found.warnings == ("The answer does not use the question's 60%.",)
    assert unused(found.sheet, numbers_of("In 2030, at 800 rps")) == []


def test_a_rate_answers_an_amount_over_a_period_that_is_shown():
    rows = ["want: L/week", "route: demand", "pupils = 600 pupil", "milk drunk = ? L/pupil/day"]
    model = writing(
        [*rows, "answer = [pupils] * [milk drunk]"], {"milk drunk per day:": "0.25 L/day"}
    )
    found = in_sheets("How many litres of milk do 600 pupils drink in a week?", model=model)
    assert (found.value, found.unit) == (approx(1050), "L")
    assert [line.name for line in found.sheet.lines if line.supplied] == ["period"]
    assert found.interval.low < 1050 < found.interval.high


def test_the_period_is_not_supplied_twice_to_a_rate_that_is_divided_by_a_time():
    rows = ["want: L/week", "route: demand", "milk drunk = ? L/day", "shelf life = ? day"]
    guesses = {"milk drunk per day:": "150 L/day", "shelf life:": "10 day"}
    model = writing([*rows, "answer = [milk drunk] / [shelf life]"], guesses)
    found = in_sheets("How many litres of milk does a school drink in a week?", model=model)
    assert (found.value, found.formula) == (approx(1050), "[milk drunk] * [period]")


@pytest.mark.parametrize(
    "reply",
    [
        "homes = about 100 to 400 home\nlamps = 5 lamp/home\nanswer = [homes] * [lamps]",
        "Here it is:\n```\n**Want:** lamp\n- **homes** = ~200 homes  # a village\n"
        "2. `lamps per home` = 5 lamps/home (typical)\n"
        "Answer = homes × lamps per home = 1,000.\n```",
        "[homes: home] = 200\nanswer = [homes] * [lamps per home: lamps/home]",
    ],
)
def test_a_chat_models_sheet_is_read_however_it_is_dressed(reply):
    found = estimate("How many lamps are in the village?", model=chatting(reply, "5"), facts=False)
    assert (found.value, found.basis) == (approx(1000), "formula")
    assert {factor.source for factor in found.factors} == {"model"}
    assert found.interval.low < 1000 < found.interval.high


def test_a_known_figure_is_used_by_its_name_and_outranks_a_guess():
    model = chatting("homes = about 9 to 11 home\nanswer = [homes] * [lamps per home]")
    given = {"homes": 300, "lamps per home": 4}
    assert estimate("How many lamps are in the village?", model=model, given=given).value == 1200


def test_a_chat_models_own_range_is_not_trusted():
    reply = "want: car\nsales = about 4 to 5 million car\nanswer = [sales]"
    found = estimate("How many electric cars were sold last year?", model=chatting(reply))
    assert any("far too narrow" in each for each in found.warnings)


def test_a_chat_model_that_writes_no_sheet_is_asked_outright():
    model = ScriptedModel()
    model.traits = Traits(remote=True)
    question = "How many piano tuners work in Chicago?"
    found = estimate(question, model=model, facts=False)
    assert (found.value, found.basis) == (50, "guess")


def test_pooling_sends_a_server_the_prompt_of_the_search():
    prompts = []
    for method in ("fermi-mcts", "pooling"):
        model = ScriptedModel()
        model.traits = Traits(remote=True)
        estimate("How many piano tuners work in Chicago?", model=model, method=method)
        prompts.append(model.requests[0].prompt)
    assert prompts[0] == prompts[1]


def test_a_real_model_follows_the_grammar(small_model):
    grammar = next_row(Task(SERVERS), read_draft(SIZING[:3]), numbers_of(SERVERS), [], False)
    prompt = Prompt(query=f"Q: {SERVERS}\n", lead="\n".join([*SIZING[:3], ""]))
    [reply] = small_model.generate([Request(prompt, 8, limit=112, grammar=grammar)])
    rows = [text for text in reply.texts if text]
    assert rows
    assert all(follows(grammar, row) for row in rows)


def taught(rows, guesses=None):
    model = writing(rows, guesses)
    model.adapter, model.traits = "sheets", Traits(adapter_writes="sheets")
    return model


def test_an_adapter_that_was_taught_sheets_writes_them_with_no_examples():
    model = taught(SIZING)
    assert estimate(SERVERS, model=model, second_reading=False).value == approx(35_000 / 800 / 0.6)
    assert all(each.adapted and not each.prompt.prefix for each in model.requests)


def test_an_adapter_may_decline_only_a_text_that_sounds_like_no_quantity():
    with pytest.raises(InputError, match="does not ask for a quantity"):
        estimate("Write a poem about rain.", model=taught(["none"]))
    with pytest.raises(NoAnswerError):
        estimate("How many owls live in Wales?", model=taught(["none"]))


def test_a_range_in_the_question_is_a_given_line():
    rows = ["want: EUR", "route: given", "guests = 180 to 240 guest", "menu = 30 EUR/guest"]
    model = taught([*rows, "answer = [guests] * [menu]"])
    found = estimate("180 to 240 guests at €30 each: total cost?", model=model)
    assert found.value == approx(30 * (180 * 240) ** 0.5)
    assert found.sheet.line("guests").source == "question"
    assert found.interval.low < found.value < found.interval.high
    assert not found.warnings


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("28 to 35 L/100km over a day?", "28 to 35 L/100km"),
        ("10-15% of them?", "10% to 15%"),
        ("7.4m passengers, how many buses?", "7.4 million passenger"),
        ("It is -3°C outside. Heat loss?", "-3 degC"),
        ("$0.0000167 a call: the bill?", "0.0000167 USD/call"),
        ("Sales in 2018, and in 2030?", "2030 - 2018"),
        ("月間80万PVの広告収入は？", "80万 view/month"),
        ("手元資金が1億8000万円。何か月もつ？", "1億8000万 JPY"),
    ],
)
def test_a_given_line_may_spell_a_number_as_people_do(question, value):
    task, numbers = Task(question), numbers_of(question)
    head, row = ["want: count", "route: given"], f"人数 = {value}"
    assert follows(next_row(task, read_draft(head), numbers, [], False), row)
    check_so_far(task, read_draft([*head, row]), numbers)


def test_a_forecast_counts_its_years_from_this_one():
    now = date.today().year
    question = f"We have 200 shops and grow 10% a year. How many shops in {now + 3}?"
    rows = ["want: shop", "route: given", "shops = 200 shop", "growth = 10%"]
    rows += [f"years = {now + 3} - {now}", "answer = [shops] * (1 + [growth]) ^ [years]"]
    assert in_sheets(question, model=writing(rows)).value == approx(266.2)

    numbers = with_this_year(numbers_of(question))
    grammar = next_row(Task(question), read_draft(rows[:4]), numbers, [], False)
    assert not follows(grammar, f"years = {now + 3}")
    with pytest.raises(InputError, match="used as a power"):
        wrong = "answer = [shops] * (1 + [growth]) ^ [growth]"
        check_so_far(Task(question), read_draft([*rows[:4], wrong]), numbers)


def test_a_count_is_asked_for_as_a_number_of_its_things():
    rows = ["want: student", "route: fact", "left-handed students in Ohio = ? student"]
    model = writing([*rows, "answer = [left-handed students in Ohio]"])
    with pytest.raises(NoAnswerError):
        in_sheets("How many are left-handed?", model=model, facts=False)
    asked = [request.prompt.query for request in model.requests]
    assert "The number of left-handed students in Ohio is about" in asked
