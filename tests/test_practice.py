"""What a student is told about their own sheet."""

import io
import re

import pytest
from pytest import approx

from fermi_mcts import InputError, calc, compare
from fermi_mcts._practice import review
from fermi_mcts._sheet import read_sheet

MILK = "milk per pupil per day"
OURS = {
    "milk": """# How many litres of milk does a school of 600 drink in a year?
        want: L
        pupils = 600 pupil
        milk per pupil = 0.2 L/pupil/day
        school days = 190 day
        answer = [pupils] * [milk per pupil] * [school days]""",
    "poles": """# How many utility poles are there in Japan?
        want: pole
        households in Japan = 55 million household
        poles per household = 0.5 pole/household
        answer = [households in Japan] * [poles per household]""",
    "trip": """# How many litres of fuel does the trip take?
        want: L
        distance = 500 km
        fuel use = 8 L/100km
        answer = [distance] * [fuel use]""",
    "電柱": """# 日本に電柱は何本ありますか？
        世帯数 = 5500万
        世帯あたりの電柱 = 0.5
        answer = [世帯数] * [世帯あたりの電柱]""",
}


def attempt(topic, formula, *values):
    names = re.findall(r"\[(.*?)\]", formula)
    return compare(calc(OURS[topic]), formula, dict(zip(names, values, strict=True)))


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
    assert "Yours is 10 times higher: 1.0 powers of ten away." in feedback.sentences
    assert feedback.hints[:2] == (
        "Look again at pianos per person: of your lines, it is furthest from ours.",
        "We put pianos per person lower than you do.",
    )


@pytest.mark.parametrize(
    ("values", "units"),
    [
        ((600, "0.25 litres", "190 days"), "physical"),
        (("600 pupils", "0.25 litres", "190 days"), "cancel"),
        (("600 pupils", "250 mL per pupil per day", "190 days"), "cancel"),
        ((600, "0.25 L/day", 190), "physical"),
        ((600, "0.25 L", 190), "physical"),
        ((600, 0.25, 190), "bare"),
    ],
)
def test_a_sound_attempt_is_read_as_it_was_meant(values, units):
    feedback = attempt("milk", f"[pupils] * [{MILK}] * [days]", *values)
    assert (feedback.value, feedback.unit, feedback.units) == (approx(28_500), "L", units)
    assert feedback.units_ok and not feedback.hints
    assert ("Your units check out." in feedback.checks) == (units == "cancel")
    assert feedback.matches[0].yours == approx(0.25)


def test_what_we_add_is_said():
    read = attempt("milk", f"[pupils] * [{MILK}] * [days]", 600, "0.25 litres", "190 days")
    assert read.checks[0] == f"We read {MILK} as 0.25 litres per day."
    rate = attempt("milk", "[pupils] * [milk]", 600, "0.25 L/day")
    assert (rate.checks[0], rate.value) == ("We took your rate over 1 year.", approx(54_787.5))


@pytest.mark.parametrize(
    ("topic", "formula", "values", "units", "hint"),
    [
        ("milk", "[a] * [b] * [c]", (600, "0.25 L", "190 days"), "misfit", "divide by a time"),
        ("milk", "1 / [a]", ("20 L",), "misfit", "multiply by a, or divide|upside down"),
        ("milk", f"[pupils] * [{MILK}]", (600, "0.25 L"), "physical", "asks about 1 year"),
        ("milk", "[a] * [milk] * [school]", (600, "0.25 L/day", 90), "physical", "1 year already"),
        ("milk", "[a]", (50,), "bare", "Our route uses: pupils; milk per pupil; school days"),
        ("trip", "[distance] * [economy]", ("500 km", "12 km/L"), "misfit", "by economy, or"),
        ("poles", "[a] * [b]", ("50M homes", "2 homes/pole"), "doubtful", "by b, or divide"),
        ("poles", "[homes] * [homes per pole]", ("50M", 2), "bare", "by homes per pole, or"),
    ],
)
def test_a_slip_gets_its_hint_and_none_of_our_figures(topic, formula, values, units, hint):
    feedback = attempt(topic, formula, *values)
    assert (feedback.units, feedback.units_ok) == (units, units in ("physical", "bare"))
    assert re.search(hint, feedback.hints[0])
    before = " ".join([*feedback.checks, *feedback.hints])
    assert not re.search(r"2[23],[08]00|0\.2 |\b40 |2[78](\.5)? million|55 million|0\.5", before)


def test_a_misfit_keeps_its_own_unit():
    wrong = attempt("milk", "[people] * [mug]", 10, "300 g")
    assert (wrong.units_ok, wrong.value, wrong.unit, wrong.decades) == (False, 3, "kg", None)
    assert "do not check out" in wrong.sentences[0]


@pytest.mark.parametrize(
    ("topic", "formula", "values"),
    [
        ("poles", "[households] / [households per pole]", ("55M", 20)),
        ("poles", "[homes] / [spacing]", ("55M homes", "20 homes/pole")),
        ("電柱", "[世帯数] / [電柱あたりの世帯]", ("5500万", 20)),
        ("trip", "[distance] / [fuel use]", ("500 km", "125 km/L")),
    ],
)
def test_a_reciprocal_is_recognised(topic, formula, values):
    feedback = attempt(topic, formula, *values)
    worst, other = feedback.matches
    assert (worst.reciprocal, worst.decades, other.decades) == (True, approx(-1), approx(0))
    assert re.search("lower than you|もっと小さく", feedback.hints[1])


def test_ratios_of_other_things_are_not_matched(tuners):
    only = {"paths": (), "chosen": None}
    values = {"people": "3M", "people per piano tuner": 30_000}
    feedback = compare(
        tuners.model_copy(update=only), "[people] / [people per piano tuner]", values
    )
    assert "people per piano tuner" not in [match.name for match in feedback.matches]


def test_a_bare_number_in_another_unit_is_not_blamed_if_the_answer_is_near():
    feedback = attempt("trip", "[distance] * [fuel use]", 500, 0.08)
    assert (feedback.value, feedback.hints) == (approx(40), ())
    assert any("(if that is your unit)" in each for each in feedback.sentences)


def test_a_sheet_with_steps_is_reviewed_and_its_faults_are_named():
    ours = calc(OURS["milk"])
    text = "pupils = 600 pupil\ndaily = [pupils] * 0.4 L/pupil/day\nyearly = [daily] * 38 week"
    assert review(ours, read_sheet(text)).value == approx(240 * 38 * 7)
    with pytest.raises(InputError, match=r"In 'pupils'.*yours to make"):
        review(ours, read_sheet(text.replace("600 pupil", "? pupil")))


def test_practice_does_not_blame_the_student_when_we_have_no_lines(tuners):
    bare = {"basis": "prose", "sheet": None, "formula": None, "factors": (), "paths": ()}
    prose, attempt = tuners.model_copy(update=bare | {"chosen": None}), ("[shops]", {"shops": 30})
    assert compare(tuners, *attempt).sentences[-1].startswith("None of your lines")
    assert compare(prose, *attempt).sentences[-1].startswith("We have no")


def test_a_sheet_from_a_file_gets_its_hint_before_our_answer(fermi, tmp_path):
    calc(OURS["poles"]).save(key := tmp_path / "key.json")
    (mine := tmp_path / "mine.fermi").write_text("homes per pole = 20\nx = 55M / [homes per pole]")
    status, out, _ = fermi("practice", key, "--sheet", mine)
    assert status == 0 and out.index("Look again at homes per pole") < out.index("28 million")
    assert fermi("practice", key, "--sheet", mine, "--formula", "2 * 3")[:2] == (2, "")


def test_a_student_may_slip_extend_the_attempt_and_leave_with_ours_unseen(
    fermi, tmp_path, monkeypatch
):
    calc(OURS["milk"]).save(key := tmp_path / "key.json")
    typed = ["600 * [milk per day]", "0.25", "what?", "* days = lots", "* days = 190", "quit"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    status, out, err = fermi("practice", key)
    assert (status, err.count("fermi: ")) == (0, 2)
    assert "You get 150 litres." in out and "You get 28,500 litres." in out and "23,000" not in out
