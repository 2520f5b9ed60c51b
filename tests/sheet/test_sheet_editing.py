import re

import pytest
from pytest import approx
from scripted import SHEETS, ScriptedModel, written_sheet

from fermi_mcts import InputError, NoAnswerError, calc
from fermi_mcts._api import alternatives, edit, worksheet
from fermi_mcts._api.calculation import refine

TEA = "tea per person per day"


@pytest.fixture
def tea():
    return worksheet(
        f"[people] * [{TEA}] * [share of days] * 1 week",
        {"people": 1000, TEA: "0.5 L/day", "share of days": 1},
        question="How many litres of tea does the office drink in a week?",
    )


def test_an_edit_recomputes_and_drops_what_is_stale(tuners):
    guessed = tuners.model_copy(update={"warnings": ("A weak guess.",), "basis": "guess"})
    edited = edit(guessed, {" POPULATION of  chicago": "5.4 million"})
    assert (edited.value, edited.basis, edited.chosen) == (approx(180), "formula", None)
    assert (edited.interval.kind, edited.warnings) == ("propagated", ())
    assert [factor.source for factor in edited.factors] == ["user", "model", "model"]
    assert edited.paths == tuners.paths


@pytest.mark.parametrize(
    ("entry", "litres"),
    [
        (3, 21_000),
        ("3", 21_000),
        ("３", 21_000),
        ("3 L", 21_000),
        ("3リットル", 21_000),
        ("300 mL", 2100),
        ("7 L/week", 7000),
        ("1 to 9", 21_000),
        ("1 to 9 L", 21_000),
        ("3 ± 1 L", 21_000),
        (1e-7, 7e-4),
    ],
)
def test_an_entry_takes_the_unit_that_is_meant(tea, entry, litres):
    edited = edit(tea, {TEA: entry})
    assert (edited.value, edited.unit) == (approx(litres), "L")


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"poeple": 5}, "Nearest: 'people'"),
        ({"tea": 5}, f"Nearest: '{TEA}'"),
        ({TEA: "3 kg"}, "is a volume per time .* is a mass"),
        ({TEA: "3 litrez"}, "'litrez'. Did you mean 'litre'"),
        ({TEA: "3%"}, "is a volume per time"),
        ({"people": "3 kg"}, "is a mass"),
        ({"people": "lots"}, "no quantity"),
        ({"people": float("nan")}, "no quantity"),
        ({"people": "30 40"}, "needs an operator"),
        ({"people": "9" * 300}, "over 200 characters"),
        ({"people": 1e308, TEA: 1e308}, "overflows"),
        ({"share of days": 120}, "between 0 and 100%"),
    ],
)
def test_a_bad_entry_is_refused(tea, values, complaint):
    with pytest.raises(InputError, match=complaint):
        edit(tea, values)


@pytest.mark.parametrize(
    ("name", "shown", "typed", "meant"),
    [
        ("market share", "60%", "70", 0.7),
        ("market share", 0.6, "70", 0.7),
        ("market share", "60%", "0.7", 0.7),
        ("market share", "60%", "40 to 90", 0.6),
        ("tax rate", "20%", 30, 0.3),
        ("uplift", "120%", 1.5, 1.5),
        ("uplift", "120%", 150, 1.5),
        ("rounds", 2, 30, 30),
    ],
)
def test_a_bare_number_over_a_percentage_is_one(name, shown, typed, meant):
    sales = worksheet(f"[{name}] * [buyers]", {name: shown, "buyers": 1000})
    assert edit(sales, {name: typed}).value == approx(1000 * meant)


def test_a_supplied_period_is_a_line_that_can_be_edited(tea):
    weekly = edit(tea, formula=f"[people] * [{TEA}]")
    assert [(each.name, each.supplied) for each in weekly.factors][-1] == ("period", True)
    assert edit(weekly, {"period": "5 days"}).value == approx(2500)


def test_another_path_keeps_the_users_figures(tuners):
    numbers = alternatives(tuners)
    assert len({tuners.paths[number].formula for number in numbers}) == len(numbers) == 2
    [other] = [number for number in numbers if number != tuners.chosen]
    assert edit(tuners, path=other).value == approx(135)
    mine = edit(tuners, {"population of Chicago": "1 million"})
    assert edit(mine, path=other).value == approx(50)


@pytest.mark.parametrize("number", [2, -1, 99])
def test_a_path_without_a_formula_is_refused(tuners, number):
    with pytest.raises(InputError, match="no path with a formula"):
        edit(tuners, path=number)


def test_your_own_formula_reuses_any_paths_factors(tuners):
    formula = "[population of chicago] / [people per piano tuner] * [share working]"
    assert edit(tuners, {"share working": "40%"}, formula=formula).value == approx(54)
    with pytest.raises(InputError, match="needs a value for 'share working'"):
        edit(tuners, formula=formula)
    with pytest.raises(InputError, match=r"gives a mass.*, but the answer is"):
        edit(tuners, formula="[population of Chicago] * 2 kg")


def test_a_rate_is_taken_over_the_questions_period(tea):
    assert edit(tea, formula=f"[people] * [{TEA}]").value == approx(3500)


def test_a_sheet_finds_its_own_unit():
    sheet = worksheet("[way: km] / [pace]", {"way": 30, "pace": "5 km/h"})
    assert (sheet.value, sheet.unit) == (approx(6), "hour")


def splitter(*formulas):
    def written(formula):
        unknowns = (f"{name} = ?" for name in re.findall(r"\[(.*?)\]", formula))
        return written_sheet("count", *unknowns, f"answer ={formula}")

    return ScriptedModel(
        {
            SHEETS: list(map(written, formulas)),
            "pianos per home:": ["0.1"],
            "people per home:": ["2.5"],
            "pianos in Chicago:": ["27,000"],
            "population of Chicago:": ["9"],
            "pianos per person:": ["0.3"],
            "piano ownership:": ["0.3"],
            "A:": ["0.3"],
        }
    )


def test_refining_grafts_a_real_formula(tuners):
    restating = [" [pianos per person]", " [piano ownership]", " [pianos per person] * 2"]
    model = splitter(*restating, " [pianos per home] / [people per home]")
    refined = refine(tuners, "Pianos per person", model=model, facts=False)
    assert refined.value == approx(180)
    assert [factor.name for factor in refined.factors] == [
        "population of Chicago",
        "pianos per home",
        "people per home",
        "pianos per tuner",
    ]
    assert refined.sheet.line("pianos per person").text == "[pianos per home] / [people per home]"
    assert refined.usage.requests == tuners.usage.requests + len(model.requests)
    with pytest.raises(NoAnswerError, match="no way to split"):
        refine(tuners, "pianos per person", model=splitter(*restating), facts=False)


def test_refining_keeps_the_figure_of_a_name_in_use(tuners):
    model = splitter(" [pianos in Chicago] / [population of Chicago]")
    refined = refine(tuners, "pianos per person", model=model, facts=False)
    assert refined.value == approx(45)
    assert (refined.factors[0].name, refined.factors[0].value) == ("population of Chicago", 2.7e6)


@pytest.mark.parametrize("typed", ["0.3 L/day", "0.3 L", "0.3", "0.3 L/person/day"])
def test_a_typed_rate_is_still_for_each_of_what_its_line_counted(typed):
    sheet = "want: L/day\npeople = 10 person\nmilk per day = 1 L/person/day\n"
    found = edit(calc(f"{sheet}answer = [people] * [milk per day]"), {"milk per day": typed})
    assert (found.value, found.warnings) == (approx(3), ())
