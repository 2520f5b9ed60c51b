"""The default method, on scripted sheets and guesses."""

import pytest
from scripted import BY_PEOPLE, SHEETS, TUNERS, TUNERS_SCRIPT, ScriptedModel, cue, written_sheet

from fermi_mcts import InputError, ModelError, NoAnswerError, edit, estimate
from fermi_mcts._api.summary import headline
from fermi_mcts._default.guesses import read_sample
from fermi_mcts._facts import find_fact
from fermi_mcts._models import Traits
from fermi_mcts._units import Unknown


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


@pytest.mark.parametrize(
    ("text", "unit", "read"),
    [("3", "EUR/kg", "EUR/kg"), ("€3", "EUR", "EUR"), ("$3", "EUR", None), ("3", "USD", None)],
)
def test_a_bare_price_takes_only_a_currency_that_its_prompt_named(text, unit, read):
    sample = read_sample(text, Unknown("price of apples", unit))
    assert (sample and sample.unit) == read


def test_an_almanac_count_is_not_mistaken_for_a_ratio_of_times():
    assert find_fact("working days per year", "day/year").quantity.value == 240
    assert find_fact("working days per year", "1/year").quantity.value == 240


def test_a_given_fact_is_pinned_and_shown_to_the_model():
    result, model = ask(TUNERS_SCRIPT, given={"Chicago population": "9 million"})
    assert result.value == pytest.approx(300)
    assert asked(model, "population of Chicago:") == 0
    assert "Chicago population = 9000000" in model.requests[0].prompt.query


@pytest.mark.parametrize("adapter", [None, "present"])
def test_no_figure_is_invented_for_other_text(adapter):
    model = ScriptedModel({SHEETS: ["none"], "number:": [" no"], "A:": ["42"]})
    model.adapter = adapter
    with pytest.raises(InputError, match="does not ask for a quantity"):
        estimate("What is the capital of France?", model=model)


def test_an_unknown_is_sampled_once_and_a_path_counts_once():
    result, model = ask(TUNERS_SCRIPT, early_stop=False)
    assert asked(model, "population of Chicago:") == 2  # Once in each wording.
    assert result.tree.visits > len(result.paths) == 3


@pytest.mark.parametrize(
    "bad",
    [
        "[homes] *",
        "9**9**9",
        "[homes] / 0",
        "[homes] - [homes]",
        "__import__('os').getpid()",
        "[unknowable thing]",
        "(" * 500,
        "",
    ],
)
def test_a_bad_sheet_costs_one_path(bad):
    sheets = [written_sheet("tuner", "homes = ? home", f"answer = {bad}"), BY_PEOPLE]
    result, _ = ask(TUNERS_SCRIPT | {SHEETS: sheets, "A:": [""]})
    assert result.value == pytest.approx(135)


def test_a_sheet_of_the_wrong_dimension_costs_no_guess():
    wrong = written_sheet("tuner", "mass of a piano = ? kg", "answer = [mass of a piano]")
    _, model = ask(TUNERS_SCRIPT | {SHEETS: [wrong, BY_PEOPLE]})
    assert (asked(model, "mass of a piano:"), asked(model, "people per piano tuner:")) == (0, 2)


def test_units_convert_and_a_missing_period_is_added():
    name = "water drunk by a goat per day"
    goat = written_sheet("L", f"{name} = ? mL/day", f"answer = [{name}]")
    script = {SHEETS: [goat], "goat per day:": ["4 litres"]}
    result, _ = ask(script, "How many litres does a goat drink per week?")
    assert (result.value, result.unit) == (pytest.approx(28), "L")


def test_constants_are_looked_up_unless_facts_are_off():
    rows = "way = 300000 km", "speed of light = ? m/s", "answer = [way] / [speed of light]"
    script = {SHEETS: [written_sheet("s", *rows)], "light:": ["1 km/s"]}
    question = "How many seconds does light take over 300000 km?"
    result, _ = ask(script, question, facts=True)
    assert result.value == pytest.approx(1.0007, rel=1e-4)
    assert "constant" in [factor.source for factor in result.factors]
    assert ask(script, question)[0].value == pytest.approx(3e5)


def test_a_direct_guess_can_win_with_a_sheet_as_a_second_opinion():
    unsure = {SHEETS: [BY_PEOPLE], "people per piano tuner:": ["20,000", "20,000", "90", "9e6"]}
    result, _ = ask(TUNERS_SCRIPT | unsure)
    assert (result.value, result.basis, result.formula) == (50, "guess", "[recalled figure]")
    assert BY_PEOPLE.endswith(result.second_opinion.line("answer").text)
    assert edit(result, {"population of Chicago": "5.4 million"}).value == pytest.approx(270)


def test_a_japanese_question_is_answered_in_japanese():
    rows = "京都市の人口 = ? person", "寺1軒あたりの人口 = ? person/temple"
    sheet = written_sheet("temple", *rows, "answer = [京都市の人口] / [寺1軒あたりの人口]")
    script = {SHEETS: [sheet], "市の人口:": ["約１４４万人"], "あたりの人口:": ["120人"]}
    result, _ = ask(script, "京都にお寺は何軒ありますか？")
    assert result.value == pytest.approx(12_000)
    assert headline(result).startswith("約1.2万")


def formulas_adapter(*lines):
    model = ScriptedModel({"F:": lines} | TUNERS_SCRIPT | {"A:": [""]})
    model.traits = Traits(adapter_writes="formulas")
    return model


def test_an_adapter_that_writes_one_line_formulas_gives_sheets():
    line = " count = [population of Chicago] / [people per piano tuner]"
    result = estimate(TUNERS, model=formulas_adapter(" count = [a] *", line), facts=False)
    assert result.value == pytest.approx(135)
    assert result.sheet.line("population of Chicago").source == "model"


def test_a_one_line_formula_keeps_its_units_and_the_numbers_of_the_question():
    model = formulas_adapter(" L = 12 * [water per goat: L/day] * 1 week")
    model.script["goat per day:"] = ["4 L/day"]
    result = estimate("How many litres do 12 goats drink in a week?", model=model, facts=False)
    assert (result.value, result.unit) == (pytest.approx(336), "L")


def test_terminal_escapes_never_reach_the_record():
    model = formulas_adapter(" count = [tuners \x1b[2Jin\x07 town]")
    model.script["tuners in town:"] = ["80"]
    assert estimate(TUNERS, model=model, facts=False).formula == "[tuners in town]"


@pytest.mark.parametrize(
    ("method", "setting", "name"),
    [
        ("fermi-mcts", {"L": 3}, "depth"),
        ("fermi-mcts", {"wave": 2}, "wave"),
        ("fermi-mcts", {"step_reward": "none"}, "step_reward"),
        ("fermi-mcts", {"step_context": True}, "step_context"),
        ("fermi-mcts", {"force_number": False}, "force_number"),
        ("fermi-mcts", {"match_tokens": 9}, "match_tokens"),
        ("pooling", {"N": 3}, "iterations"),
        ("cot", {"K": 3}, "candidates"),
        ("paper", {"effort": "low"}, "effort"),
        ("paper", {"index": "."}, "index"),
        ("paper", {"checkpoint": "x"}, "checkpoint"),
        ("cot", {"m": 4}, "samples"),
        ("constant", {"temperature": 1}, "temperature"),
    ],
)
def test_a_setting_that_cannot_act_is_refused_by_name(method, setting, name):
    with pytest.raises(InputError, match=f"{method} has no setting {name}"):
        estimate(TUNERS, model=ScriptedModel(), method=method, **setting)


def test_a_run_records_only_its_methods_settings(tuners):
    assert {"effort", "samples"} <= tuners.settings.keys()
    assert not {"wave", "depth", "match_tokens"} & tuners.settings.keys()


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
        if progress.best and progress.best.paths[1:]:
            raise fault

    result, _ = ask(TUNERS_SCRIPT, effort="high", early_stop=False, on_progress=interrupt)
    assert result.value == pytest.approx(90)
    assert "Stopped early" in result.warnings[0]


def test_the_rows_are_told_as_they_come_and_then_the_first_sheet_before_its_wave_ends():
    told = []
    result, _ = ask(TUNERS_SCRIPT, on_progress=told.append)
    rows = [each.rows for each in told if each.rows]
    assert rows[0] == ("want: tuner",) and rows[-1][2] == "population of Chicago = ? person"
    first = next(each for each in told if each.best)
    assert (first.best.value, len(first.best.paths), first.rows) == (pytest.approx(135), 1, ())
    assert result.value == ask(TUNERS_SCRIPT)[0].value == pytest.approx(90)


def test_what_is_foreseen_is_then_asked():
    model, foreseen = ScriptedModel(), []
    model.foresee = foreseen.extend
    estimate(TUNERS, model=model, facts=False)
    assert len(foreseen) > 8
    assert {each.prompt for each in foreseen} <= {each.prompt for each in model.requests}
    sampled = {each for each in foreseen if each.samples}
    assert sampled and sampled <= set(model.requests)  # With the same seeds.


def test_a_direct_guess_that_was_made_is_not_begun_again_in_the_second_wave():
    def script(request):
        is_second_wave = any(cue(each).endswith("A:") for each in model.requests)
        if request.grammar and not is_second_wave:
            return [""]
        return ScriptedModel().generate([request])[0].texts

    model, foreseen = ScriptedModel(script), []
    model.foresee = foreseen.extend
    assert estimate(TUNERS, model=model, facts=False, early_stop=False).basis == "formula"
    assert foreseen and not any(each.samples for each in foreseen)


def test_the_time_limit_ends_the_search_once_there_is_an_answer():
    result, model = ask(TUNERS_SCRIPT, effort="high", early_stop=False, time=1e-9)
    assert "time limit" in result.warnings[0]
    assert asked(model, f"{TUNERS}\n") == 1


def test_the_token_budget_is_hard():
    with pytest.raises(NoAnswerError, match="budget of 5 tokens"):
        ask(TUNERS_SCRIPT, max_tokens=5)
    result, _ = ask(TUNERS_SCRIPT, N=5, m=1, early_stop=False, max_tokens=260)
    assert result.usage.tokens <= 260
    assert "budget" in result.warnings[0]


def test_an_unknown_keyword_names_the_nearest():
    with pytest.raises(InputError, match="Nearest: 'iterations'"):
        ask(TUNERS_SCRIPT, iteratons=3)
    with pytest.raises(InputError, match="Nearest: 'precision'"):
        ask(TUNERS_SCRIPT, precison="int8")


def test_a_change_of_temperature_is_a_difference():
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


@pytest.mark.parametrize("reply", ["1e305 m", "1e-322 m"])
def test_a_figure_at_the_edge_of_floats_is_no_answer(reply):
    with pytest.raises(NoAnswerError):
        estimate("How far in nm?", model=ScriptedModel({"A:": [reply]}), method="direct")


@pytest.mark.parametrize("wrong", [{"seed": 1.5}, {"unit": 5}, {"given": ["a"]}])
def test_an_argument_of_the_wrong_type_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        ask(TUNERS_SCRIPT, **wrong)


@pytest.mark.parametrize("value", ["30 or 40", "9" * 201])
def test_a_given_is_one_figure(value):
    with pytest.raises(InputError, match=r"word 'or'|200 characters"):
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
