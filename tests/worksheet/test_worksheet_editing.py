import pytest
from pytest import approx
from scripted import ScriptedModel

from fermi_mcts import InputError, NoAnswerError
from fermi_mcts._methods.refining import refine
from fermi_mcts._practice import compare
from fermi_mcts._sheet import alternatives, edit, worksheet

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
        ({TEA: "3 litrez"}, "is a volume per time"),
        ({TEA: "3%"}, "is a volume per time"),
        ({"people": "3 kg"}, "is a mass"),
        ({"people": "lots"}, "no quantity"),
        ({"people": float("nan")}, "no quantity"),
        ({"people": "30 * 40"}, "one figure"),
        ({"people": "9" * 300}, "over 200 characters"),
        ({"people": 1e308, TEA: 1e308}, "overflows"),
        ({"share of days": 20}, "between 0 and 100%"),
    ],
)
def test_a_bad_entry_is_refused(tea, values, complaint):
    with pytest.raises(InputError, match=complaint):
        edit(tea, values)


def test_what_is_shown_as_a_percentage_is_checked_as_a_share():
    sales = worksheet("[market share] * [buyers]", {"market share": "30%", "buyers": 1000})
    with pytest.raises(InputError, match="is a share"):
        edit(sales, {"market share": "40"})


def test_another_path_keeps_the_users_figures(tuners):
    numbers = alternatives(tuners)
    assert len({tuners.paths[number].formula for number in numbers}) == len(numbers) == 2
    [other] = [number for number in numbers if number != tuners.chosen]
    assert edit(tuners, path=other).value == approx(135)
    mine = edit(tuners, {"population of Chicago": "1 million"})
    assert edit(mine, path=other).value == approx(50)


@pytest.mark.parametrize("number", [0, -1, 99])
def test_a_path_without_a_formula_is_refused(tuners, number):
    with pytest.raises(InputError, match="no path with a formula"):
        edit(tuners, path=number)


def test_your_own_formula_reuses_any_paths_factors(tuners):
    formula = "[population of chicago] / [people per piano tuner] * [share working]"
    assert edit(tuners, {"share working": "40%"}, formula=formula).value == approx(54)
    with pytest.raises(InputError, match="needs a value for 'share working'"):
        edit(tuners, formula=formula)
    with pytest.raises(InputError, match="gives a mass, but the answer is"):
        edit(tuners, formula="[population of Chicago] * 2 kg")


def test_a_rate_is_taken_over_the_questions_period(tea):
    assert edit(tea, formula=f"[people] * [{TEA}]").value == approx(3500)


def test_a_sheet_finds_its_own_unit():
    sheet = worksheet("[way: km] / [pace]", {"way": 30, "pace": "5 km/h"})
    assert (sheet.value, sheet.unit) == (approx(6), "hour")


def splitter(*formulas):
    return ScriptedModel(
        {
            "F: count =": formulas,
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
    assert refined.usage.requests == tuners.usage.requests + len(model.requests)
    with pytest.raises(NoAnswerError, match="no way to split"):
        refine(tuners, "pianos per person", model=splitter(*restating), facts=False)


def test_refining_keeps_the_figure_of_a_name_in_use(tuners):
    model = splitter(" [pianos in Chicago] / [population of Chicago]")
    refined = refine(tuners, "pianos per person", model=model, facts=False)
    assert refined.value == approx(45)
    assert (refined.factors[0].name, refined.factors[0].value) == ("population of Chicago", 2.7e6)


def test_practice_shows_where_breakdowns_part(tuners):
    feedback = compare(
        tuners,
        "[Chicago's population] * [pianos per person] / [workload]",
        {"Chicago's population": "2.7M", "pianos per person": 0.2, "workload": 600},
    )
    assert (feedback.units_ok, feedback.value, feedback.decades) == (True, approx(900), approx(1))
    assert [(match.our_name, match.decades) for match in feedback.matches] == [
        ("pianos per person", approx(1)),
        ("population of Chicago", approx(0)),
    ]
    assert "Yours is 10 times higher: 1.0 decades (powers of ten) away." in feedback.sentences


def test_practice_checks_units(tea):
    wrong = compare(tea, "[people] * [mug]", {"people": 10, "mug": "300 g"})
    assert (wrong.units_ok, wrong.value, wrong.unit, wrong.decades) == (False, 3, "kg", None)
    assert "do not check out" in wrong.sentences[0]
    right = compare(tea, f"1000 * [{TEA}] * 7", {TEA: "50 mL"})
    assert (right.decades, right.matches[0].yours) == (approx(-1), approx(0.05))


def test_practice_does_not_blame_the_student_when_we_have_no_factors(tuners):
    bare = {"basis": "guess", "formula": None, "factors": (), "paths": (), "chosen": None}
    attempt = ("[workshops]", {"workshops": 30})
    assert compare(tuners, *attempt).sentences[-1].startswith("None of your factors")
    assert compare(tuners.model_copy(update=bare), *attempt).sentences[-1].startswith("We have no")
