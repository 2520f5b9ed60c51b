"""The default method, on scripted formulas and guesses."""

import pytest
from scripted import TUNERS, TUNERS_SCRIPT, ScriptedModel, cue

from fermi_mcts import InputError, ModelError, NoAnswerError, edit, estimate
from fermi_mcts._api.summary import headline
from fermi_mcts._default.formulas.written_line import read_proposal
from fermi_mcts._default.guesses import read_sample
from fermi_mcts._facts import find_fact
from fermi_mcts._language import wanted_unit
from fermi_mcts._units import Unknown, format_formula

GOOD = " [population of Chicago] / [people per piano tuner]"


def ask(script, question=TUNERS, **settings):
    model = ScriptedModel(script)
    return estimate(question, model=model, **{"facts": False, **settings}), model


def asked(model, ending):
    return sum(cue(request).endswith(ending) for request in model.requests)


def test_the_answer_is_a_real_path_and_multiplies_out(tuners):
    assert tuners.formula == "[population of Chicago] * [pianos per person] / [pianos per tuner]"
    values = {factor.name: factor.value for factor in tuners.factors}
    assert values == {
        "population of Chicago": 2.7e6,
        "pianos per person": 0.02,
        "pianos per tuner": 600,
    }
    assert tuners.value == tuners.paths[tuners.chosen].value == pytest.approx(90)


def test_an_unknown_is_sampled_once_and_a_path_counts_once():
    result, model = ask(TUNERS_SCRIPT, K=3, early_stop=False)
    draws = asked(model, "count =")
    assert asked(model, "population of Chicago:") == 1
    assert sorted(path.votes for path in result.paths if path.formula) == [draws, 2 * draws]
    assert result.tree.visits > len(result.paths) == 3


def test_pooling_draws_once_and_follows_each_formula():
    result, model = ask(TUNERS_SCRIPT, method="pooling", K=3)
    assert asked(model, "count =") == 1
    assert sorted(path.votes for path in result.paths) == [1, 2, 3]


@pytest.mark.parametrize(
    "bad",
    [
        " [homes] *",
        " 9**9**9",
        " [population of Chicago] / 0",
        " [population of Chicago] - [population of Chicago]",
        " __import__('os').getpid()",
        " [mass of a piano: kg]",
        " [unknowable thing]",
        " " + "(" * 500,
        "",
    ],
)
def test_a_bad_proposal_costs_one_candidate(bad):
    result, _ = ask(TUNERS_SCRIPT | {"F: count =": [bad, GOOD], "A:": [""]})
    assert result.value == pytest.approx(135)


def test_a_formula_of_the_wrong_dimension_costs_no_tokens():
    _, model = ask(TUNERS_SCRIPT | {"F: count =": [" [mass of a piano: kg]", GOOD]})
    assert asked(model, "mass of a piano:") == 0


def test_terminal_escapes_never_reach_the_record():
    result, _ = ask({"count =": [" [tuners \x1b[2Jin\x07 town]"], "tuners in town:": ["80"]})
    assert result.formula == "[tuners in town]"


def test_an_unsure_unknown_is_split_but_never_into_itself():
    whole = "[volume of a barn] / [volume of a bale]"
    script = {
        "count =": [" [volume of a barn: m^3] / [volume of a bale: L]"],
        "m^3 =": [" [volume of a barn: m^3] * 2", " [floor area: m^2] * [height: m]"],
        "volume of a barn:": ["10 m^3", "1e3 m^3", "1e5 m^3", "1e7 m^3"],
        "volume of a bale:": ["150 L"],
        "floor area:": ["200 m^2"],
        "height:": ["6 m"],
    }
    result, model = ask(script, "How many bales fit in a barn?", effort="high", early_stop=False)
    values = {path.formula: path.value for path in result.paths}
    assert values.keys() == {whole, "[floor area] * [height] / [volume of a bale]"}
    assert values["[floor area] * [height] / [volume of a bale]"] == pytest.approx(8000)
    assert asked(model, "L =") == 0


@pytest.mark.parametrize(
    ("question", "line", "mended"),
    [
        ("How many kg a year?", "[rice per day: g]", "[rice per day: g/day] * 1 year"),
        ("How many km/h?", "[speed: m/s] * 1 hour", "[speed: m/s]"),
        (
            "How many hours a year?",
            "[commute: minute/day] * [working days per year] * 1 year",
            "[commute: minute/day] * [working days per year: day/year] * 1 year",
        ),
        (
            "How many kg of salt?",
            "[lake: km^3] * [salt in a litre of brine: g]",
            "[lake: km^3] * [salt in a litre of brine: g/L]",
        ),
        ("How many glasses of milk?", "[milk: L]", "[milk: L] / [volume of one glass of milk: L]"),
        ("How many teaspoons?", "[tank: L] / [volume of a teaspoon: mL]", "[tank: L]"),
        ("How many hours?", "[speed: km/hour] / [route: km]", "[route: km] / [speed: km/hour]"),
        (
            "How many hours?",
            "[speed: km/hour] * [route: km] / [speed: km/hour]",
            "[route: km] / [speed: km/hour]",
        ),
        ("How many tonnes of milk?", "[milk: L]", "[milk: L] * [density of water: kg/m^3]"),
        ("How many litres?", "[flow: L/day] * [length of a month: day]", "[flow: L/day] * 1 month"),
        (
            "How many dollars a year?",
            "[rent per month: SEK]",
            "[rent per month: SEK/month] * 1 year * [value of one SEK in USD: USD/SEK]",
        ),
        (
            "How many euros?",
            "$40 * [guests]",
            "40 USD * [guests: count] * [value of one USD in EUR: EUR/USD]",
        ),
    ],
)
def test_a_slip_with_one_remedy_is_mended(question, line, mended):
    wanted = wanted_unit(question)
    proposal = read_proposal(line, wanted.unit, wanted.period, question)
    assert (proposal.fits, format_formula(proposal.formula, units=True)) == (True, mended)


def test_a_price_in_another_currency_is_guessed_in_it_and_exchanged():
    script = {
        "USD =": [" [adults in Oslo] * [price of a haircut: NOK]"],
        "adults in Oslo:": ["500,000"],
        "price of a haircut in NOK:": ["600"],
        "value of one NOK in USD:": ["0.1"],
    }
    result, _ = ask(script, "What would it cost, in dollars, to cut the hair of Oslo's adults?")
    assert (result.value, result.unit) == (pytest.approx(3e7), "USD")
    assert [factor.unit for factor in result.factors] == ["", "NOK", "USD/NOK"]


@pytest.mark.parametrize(
    ("text", "unit", "read"),
    [("3", "EUR/kg", "EUR/kg"), ("€3", "EUR", "EUR"), ("$3", "EUR", None), ("3", "USD", None)],
)
def test_a_bare_price_takes_only_a_currency_that_its_prompt_named(text, unit, read):
    sample = read_sample(text, Unknown("price of apples", unit))
    assert (sample and sample.unit) == read


def test_a_given_percentage_or_rate_becomes_a_factor_and_costs_no_reward():
    script = {"count =": [" 4000 / 1 day * 3% * 1 week"]}
    result, _ = ask(script, "In 2019 we shipped 4,000 boxes a day; 3% broke. How many per week?")
    assert (result.value, result.paths[0].reward) == (pytest.approx(840), 1)
    assert [factor.name for factor in result.factors] == ["given boxes", "given share"]


def test_units_convert_and_a_missing_period_is_added():
    script = {"L =": [" [water used by a goat per day: mL]"], "goat per day:": ["4 litres"]}
    result, _ = ask(script, "How many litres does a goat drink per week?")
    assert (result.value, result.unit) == (pytest.approx(28), "L")


def test_the_numbers_of_the_question_are_used_as_they_are():
    script = {"m^3 =": [" 40 L/day * 2 years", " [water in a tank: L]"], "tank:": ["900 L"]}
    result, _ = ask(script, "A tap leaks 40 L a day for 2 years. How much is lost?", unit="m^3")
    assert result.value == pytest.approx(29.22)
    assert [(each.value, each.source) for each in result.factors] == [
        (40, "question"),
        (2, "question"),
    ]


def test_a_given_rate_leaves_no_cancelling_periods():
    script = {"count =": [" 900 / 1 day / [parcels per van per day]"], "van per day:": ["90"]}
    result, _ = ask(script, "How many vans do 900 parcels a day need?")
    assert result.formula == "[given parcels] / [parcels per van per day]"


def test_an_almanac_count_is_not_mistaken_for_a_ratio_of_times():
    assert find_fact("working days per year", "day/year") is None
    assert find_fact("working days per year", "1/year").quantity.value == 240


@pytest.mark.parametrize(("who", "reward"), [("do Italians", 0.05), ("does an Italian", 1)])
def test_a_figure_per_person_is_no_total(who, reward):
    script = {"count =": [" [hats per Italian per year] * 1 year"], "per year:": ["2"]}
    result, _ = ask(script, f"How many hats {who} buy per year?")
    assert result.paths[0].reward == pytest.approx(reward)


@pytest.mark.parametrize(("guess", "value"), [("5,000", 1e5), ("0.001", 1e-5)])
def test_the_direct_guess_tells_which_way_up_a_ratio_goes(guess, value):
    formula = " [mass of a plum: g] / [mass of a tractor: kg]"
    script = {"count =": [formula], "A:": [guess], "plum:": ["50 g"], "tractor:": ["5000 kg"]}
    result, _ = ask(script, "How many plums weigh as much as a tractor?")
    assert [path.value for path in result.paths if path.formula] == [pytest.approx(value)]


def test_a_given_number_in_another_unit_is_invented():
    script = {"day =": [" 900 * 20 s / 20 s/day"]}
    result, _ = ask(script, "How many days do 900 calls of 20 seconds take?")
    assert [path.reward for path in result.paths if path.formula] == [0.5]


def test_a_given_fact_is_pinned_and_shown_to_the_model():
    result, model = ask(TUNERS_SCRIPT, given={"Chicago population": "9 million"})
    assert result.value == pytest.approx(300)
    assert asked(model, "population of Chicago:") == 0
    assert "9 million" in model.requests[0].prompt.query


def test_constants_come_from_the_library_unless_facts_are_off():
    script = {"s =": [" 3e5 km / [speed of light: m/s]"], "light:": ["1 km/s"]}
    question = "How many seconds does light take over 3e5 km?"
    result, _ = ask(script, question, facts=True)
    assert result.value == pytest.approx(1.0007, rel=1e-4)
    assert "constant" in [factor.source for factor in result.factors]
    assert ask(script, question)[0].value == pytest.approx(3e5)


def test_a_direct_guess_can_win_with_a_formula_as_a_second_opinion():
    result, _ = ask(TUNERS_SCRIPT | {"F: count =": [GOOD, *[""] * 15]}, K=16)
    assert (result.value, result.basis, result.formula) == (50, "guess", "[recalled figure]")
    assert result.second_opinion.line("answer").text == GOOD.strip()
    assert edit(result, {"population of Chicago": "5.4 million"}).value == pytest.approx(270)


@pytest.mark.parametrize("adapter", [None, "present"])
def test_no_figure_is_invented_for_other_text(adapter):
    model = ScriptedModel({"F:": [" none"], "number:": [" no"], "A:": ["42"]})
    model.adapter = adapter
    with pytest.raises(InputError, match="does not ask for a quantity"):
        estimate("What is the capital of France?", model=model)


def test_no_answer_is_said_plainly():
    with pytest.raises(NoAnswerError, match="No path gave"):
        ask({})


@pytest.mark.parametrize(
    ("name", "unit", "text", "read"),
    [
        ("rice eaten per person per day", "kg/year", "200 g", (200, "g/day")),
        ("visits per person per year", "1/year", "3", (3, "1/year")),
        ("hours worked per day", "hour/day", "8", (8, "hour/day")),
        ("price of diesel", "USD/L", "$1.50", (1.5, "USD/L")),
        ("years in a reign", "", "20 years", (20, "")),
        ("share of adults who swim", "", "30%", (0.3, "")),
        ("share of adults who swim", "", "30", None),
        ("mass of a plum", "g", "5 cm", None),
        ("mass of a plum", "g", "0 g", None),
    ],
)
def test_a_sample_counts_only_in_its_unknowns_dimension(name, unit, text, read):
    sample = read_sample(text, Unknown(name, unit))
    assert (sample and (sample.value, sample.unit)) == read


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), ModelError("The server went away.")])
def test_an_interruption_keeps_the_finished_paths(fault):
    def interrupt(progress):
        if progress.best:
            raise fault

    result, _ = ask(TUNERS_SCRIPT, effort="high", early_stop=False, on_progress=interrupt)
    assert result.value == pytest.approx(90)
    assert "Stopped early" in result.warnings[0]


def test_the_time_limit_ends_the_search_once_there_is_an_answer():
    result, model = ask(TUNERS_SCRIPT, effort="high", early_stop=False, time=1e-9)
    assert "time limit" in result.warnings[0]
    assert asked(model, "count =") == 1


def test_the_token_budget_is_hard():
    with pytest.raises(NoAnswerError, match="budget of 5 tokens"):
        ask(TUNERS_SCRIPT, max_tokens=5)
    result, _ = ask(TUNERS_SCRIPT, effort="high", early_stop=False, K=8, max_tokens=900)
    assert result.usage.tokens <= 900
    assert "budget" in result.warnings[0]


def test_an_unknown_keyword_names_the_nearest():
    with pytest.raises(InputError, match="Nearest: 'iterations'"):
        ask(TUNERS_SCRIPT, iteratons=3)
    with pytest.raises(InputError, match="Nearest: 'precision'"):
        ask(TUNERS_SCRIPT, precison="int8")


@pytest.mark.parametrize("setting", [{"effort": "low"}, {"index": "."}, {"checkpoint": "x"}])
def test_a_setting_that_the_method_would_ignore_is_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ask(TUNERS_SCRIPT, method="paper", **setting)


def test_a_change_of_temperature_is_a_difference():
    script = {"J =": [" 2 kg * 4200 J/kg/K * 10 °C"]}
    result, _ = ask(script, "How many joules heat 2 kg of water by 10 °C?")
    assert result.value == pytest.approx(84_000)
    assert read_sample("80 °C", Unknown("temperature rise", "K")).si == pytest.approx(80)


def test_a_range_of_temperatures_is_in_order():
    model = ScriptedModel({"A:": ["-30 °C", "-18 °C", "-5 °C"]})
    result = estimate("How cold is a freezer, in °C?", model=model, method="direct", N=3)
    ends = (result.interval.low, result.value, result.interval.high)
    assert ends == pytest.approx((-30, -18, -5))


def test_a_given_fact_is_not_pinned_on_its_inverse():
    result, _ = ask(TUNERS_SCRIPT, given={"tuners per piano": 0.001})
    assert "user" not in [factor.source for factor in result.factors]
    assert "does not use your figure" in result.warnings[-1]


def test_air_does_not_take_the_density_of_water():
    assert not read_proposal("[room: m^3]", "kg", None, "How heavy is the air in a room?").fits


def test_a_given_count_replaces_no_exponent_or_geometric_constant():
    script = {"L =": [" 3 * 4 / 3 * pi * [radius: cm]^3"], "radius:": ["10 cm"]}
    result, _ = ask(script, "How many litres do 3 balloons hold?")
    assert result.formula == "[given balloons] * 4 / 3 * pi * [radius]^3"


def test_one_name_in_two_units_is_one_variable():
    script = {
        "kg =": [" [mass of a cow: kg]", " [mass of a cow: tonne]", " 6 kg"],
        "cow:": ["6 kg"],
    }
    result, model = ask(script, "How many kg is a cow?")
    assert (len(result.paths), asked(model, "cow:")) == (1, 1)


@pytest.mark.parametrize("reply", ["1e305 m", "1e-322 m"])
def test_a_figure_at_the_edge_of_floats_is_no_answer(reply):
    with pytest.raises(NoAnswerError):
        estimate("How far in nm?", model=ScriptedModel({"A:": [reply]}), method="direct")


@pytest.mark.parametrize("wrong", [{"seed": 1.5}, {"unit": 5}, {"given": ["a"]}])
def test_an_argument_of_the_wrong_type_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        ask(TUNERS_SCRIPT, **wrong)


def test_a_japanese_question_is_answered_in_japanese():
    script = {"count =": [" [京都市の人口] / [寺1軒あたりの人口]"], "市の人口:": ["約１４４万人"]}
    result, _ = ask(script | {"あたりの人口:": ["120人"]}, "京都にお寺は何軒ありますか？")
    assert (result.value, headline(result)) == (pytest.approx(12_000), "約1.2万")


@pytest.mark.parametrize("value", ["30 or 40", "9" * 201])
def test_a_given_is_one_figure(value):
    with pytest.raises(InputError, match=r"needs an operator|200 characters"):
        ask(TUNERS_SCRIPT, given={"population of Chicago": value})


def test_a_given_keeps_its_stated_middle_and_is_missed_by_name():
    given = {"pianos per tuner": "600 ± 500", "zebras": 600}
    result, _ = ask(TUNERS_SCRIPT, given=given)
    assert [each.value for each in result.factors if each.source == "user"] == [600]
    assert "The answer does not use your figure for zebras." in result.warnings


def test_a_unit_may_be_the_amount_asked_for_or_its_rate():
    question = "How many litres of tea does Ireland drink in a week?"
    script = {"A:": ["7 million litres"]}
    assert ask(script, question, unit="L/day")[0].value == pytest.approx(1e6)
    assert ask(script, question, unit="m^3")[0].value == pytest.approx(7000)


@pytest.mark.parametrize(
    ("question", "unit", "reply", "stated"),
    [
        ("How many pounds does the NHS spend in a year?", "GBP", "£190", "GBP"),
        ("How much diesel does a van use?", "L/100km", "1.9 L/km", "L/100km"),
        ("What does a flight emit?", "tCO2e", "190 tonnes", "tonne"),
        ("What does a bed net cost for the good that it does?", "USD/DALY", "$190", "USD"),
    ],
)
def test_a_typed_unit_wins_over_the_wording(question, unit, reply, stated):
    result, _ = ask({"A:": [reply]}, question, unit=unit)
    assert (result.value, result.unit) == (pytest.approx(190), stated)
