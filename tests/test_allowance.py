"""A calibrated range and the ranges of its sheet's lines tell one story."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scripted import SHEETS, TUNERS, TUNERS_SCRIPT, ScriptedModel, written_sheet

from fermi_mcts import InputError, calc, edit, estimate, refine, uncertainty
from fermi_mcts._api import alternatives, summary
from fermi_mcts._api.remarks import remarks
from fermi_mcts._cli.amendments import amended
from fermi_mcts._default.changes import DONE
from fermi_mcts._export.formats import FORMATS, render
from fermi_mcts._sheet import compute, read_sheet, simulate
from fermi_mcts._sheet.allowance import allowance_of, sized_to, with_allowance_of, without_allowance
from fermi_mcts._units import Quantity
from fermi_mcts._web.draft import DraftRow, PageDraft
from fermi_mcts._web.routes import on_route, with_run
from fermi_mcts._web.view import view_of

CALIBRATION = Path(__file__).parent / "samples" / "calibration-2.json"
ALLOWANCE = "allowance for a wrong formula"
RECALLING = TUNERS_SCRIPT | {"pianos per tuner:": ["6", "600", "60000", "6000000"]}
RECALLING |= {SHEETS: TUNERS_SCRIPT[SHEETS][:1]}


def ask(question=TUNERS, script=TUNERS_SCRIPT, **more):
    more = {"facts": False, "adapter": False, "calibration": CALIBRATION} | more
    return estimate(question, model=ScriptedModel(script), **more)


def middle_80(found):
    percentiles = uncertainty(found).distribution.percentiles
    return np.log10([percentiles[10], percentiles[90]])


def headline(found):
    return np.log10([found.interval.low, found.interval.high])


def reach_of(sheet, level):
    draws = simulate(computed := compute(sheet), computed.answer.term.dimension.unit, 0)
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return math.log10(high / low) / 2


def product(lines, unit="m", size=1):
    """Each line is a ratio of its range's ends to its middle, a source and a power."""
    rows = [
        f"x{n} = {size / ratio:.6g} to {size:g} to {size * ratio:.6g} {unit} # from {of}"
        for n, (ratio, of, _) in enumerate(lines)
    ]
    terms = (f"[x{n}]^{power}" for n, (*_, power) in enumerate(lines))
    return read_sheet("\n".join([*rows, f"answer = {' * '.join(terms)}"]))


sources = st.sampled_from(["model", "user", "almanac", "document"])
lines = st.lists(
    st.tuples(st.floats(1.1, 30), sources, st.sampled_from([1, -1, 2])), min_size=1, max_size=4
)
quickly = settings(max_examples=40, derandomize=True, deadline=None)


@quickly
@given(lines, st.floats(0.2, 5), st.sampled_from([0.5, 0.8, 0.9]))
def test_a_sized_sheet_comes_to_its_reach_and_changes_only_guesses(lines, wanted, level):
    before = product(lines)
    sheet, reach = sized_to(before, wanted, level)
    assert reach >= wanted and reach_of(sheet, level) == approx(reach, rel=0.06)
    assert compute(sheet).answer.value == compute(before).answer.value
    bare = without_allowance(sheet)
    assert allowance_of(sheet) and not allowance_of(bare)
    for old, new in zip(before.lines, bare.lines, strict=True):
        assert old == new or old.source == "model"
    assert reach_of(bare, level) <= reach_of(before, level) * 1.01


@quickly
@given(lines, st.floats(0.2, 5))
def test_the_unit_of_its_lines_changes_no_range(lines, wanted):
    metres, reach = sized_to(product(lines), wanted, 0.8)
    inches, other = sized_to(product(lines, "inch", 1 / 0.0254), wanted, 0.8)
    assert other == approx(reach, rel=1e-3)
    assert reach_of(inches, 0.8) == approx(reach_of(metres, 0.8), rel=0.02)


def test_the_unit_of_the_answer_changes_no_range():
    steps = ["cows = ? cow", "milk per cow = ? L/cow", "answer = [cows] * [milk per cow]"]
    script = {"cows:": ["200", "300"], "milk per cow:": ["20 L"], "A:": ["900 L", "90000 L"]}
    found = []
    for unit in ("L", "m^3", "gallon"):
        sheets = {SHEETS: [written_sheet(unit, *steps)]}
        each = ask("How much milk does the herd give?", script | sheets, unit=unit)
        assert each.basis == "formula"
        found.append(
            np.add([*headline(each), *middle_80(each)], math.log10(Quantity(1, each.unit).si))
        )
    assert found[1] == approx(found[0]) and found[2] == approx(found[0])


@pytest.mark.parametrize("script", [TUNERS_SCRIPT, RECALLING], ids=["worked out", "recalled"])
def test_the_exported_sheet_comes_to_the_headline_s_range(script):
    found = ask(script=script)
    assert found.interval.kind == "calibrated"
    assert (found.basis == "guess") == (script is RECALLING)
    again = calc(render(found, ".fermi").decode())
    assert again.value == found.value
    assert middle_80(again) == approx(headline(found), abs=0.03)


def test_a_figure_of_yours_narrows_the_range_but_leaves_the_doubt_about_the_formula():
    found = ask()
    assert "Units check out." in remarks(found)
    yours = edit(found, {each.name: each.value for each in found.factors if each.name != ALLOWANCE})
    assert 0.5 <= np.ptp(middle_80(yours)) / np.ptp(headline(found)) < 1
    assert summary.advice(yours).startswith("Check first: the formula (100%")
    assert uncertainty(yours).look_up_first is None
    caveat = "The range does not allow for a wrong formula."
    assert caveat not in remarks(yours) and caveat in remarks(edit(found, {ALLOWANCE: 1}))
    checked = edit(yours, {ALLOWANCE: 1})
    assert checked.interval.low == checked.interval.high == approx(90)


def test_a_part_of_the_allowance_s_name_is_refused_with_the_whole():
    with pytest.raises(InputError, match=f"Nearest: '{ALLOWANCE}'"):
        edit(ask(), {"allowance": 1})


def test_the_allowance_goes_along_to_another_way():
    found = ask()
    [other] = (index for index in alternatives(found) if index != found.chosen)
    assert allowance_of(edit(found, path=other).sheet) == found.sheet.line(ALLOWANCE)
    draft = on_route(with_run(PageDraft(), found), 1)
    assert ALLOWANCE in [row.name for row in draft.rows]
    assert [ALLOWANCE in each["formula"] for each in view_of(draft)["routes"]] == [False, False]


def test_a_follow_up_keeps_the_allowance_and_the_model_never_sees_it():
    found, change = ask(), "set: pianos per tuner = 300"
    model = ScriptedModel(lambda request: [DONE if request.prompt.lead.strip() else change])
    after = estimate("what about 300 pianos each?", earlier=found, model=model, facts=False)
    assert after.value == approx(180) and allowance_of(after.sheet) == allowance_of(found.sheet)
    assert ALLOWANCE not in " ".join([*after.changes, *(e.prompt.text for e in model.requests)])
    with pytest.raises(InputError, match="is no quantity"):
        refine(found, ALLOWANCE, model=model)


TAKINGS = f"""want: EUR
passes = 2000 pass
price = €62/pass # from almanac
{ALLOWANCE} = 0.2 to 5 # from model, supplied
"""
ALLOWED = f"[passes] * [price] * [{ALLOWANCE}]"


def followed(earlier, request, *rows):
    """The estimate after the model has replied with these rows, and all that it was shown."""
    model = ScriptedModel(lambda asked: [[*rows, DONE][asked.prompt.lead.count("\n")]])
    after = estimate(request, earlier=earlier, model=model, facts=False)
    return after, " ".join(each.prompt.text for each in model.requests)


@pytest.mark.parametrize(
    ("step", "low", "high"),
    [
        ("[answer] - [sum]", 24_800 - 120_000, 620_000 - 120_000),
        ("[sum] + [answer]", 24_800 + 120_000, 620_000 + 120_000),
        ("min([answer], [sum])", 24_800, 120_000),
    ],
)
def test_a_follow_up_s_exact_figure_neither_shrinks_the_doubt_nor_shares_it(step, low, high):
    before, rows = calc(f"{TAKINGS}answer = {ALLOWED}"), ["add: sum = 120000 EUR"]
    after, shown = followed(before, "take in €120,000", *rows, f"adjust: answer = {step}")
    assert (after.interval.low, after.interval.high) == approx((low, high), rel=0.03)
    again, shown_again = followed(after, "with 2000 passes at €50", "set: price = 50 EUR/pass")
    assert again.formula == after.formula and ALLOWANCE not in shown + shown_again


@pytest.mark.parametrize(
    ("was", "now", "kept"),
    [
        ("[a] * [b] * [*] - [c]", "[d] * [b] - [c]", "[d] * [b] * [*] - [c]"),
        ("[a] * [b] * [*]", "[a] * [b] - [a] * [c]", "[a] * [b] * [*] - [a] * [c]"),
        ("([a] + [b]) * [*]", "[d] + [b]", "([d] + [b]) * [*]"),
        ("[a] ^ 2 * [*]", "[a] ^ 2 - [c]", "[a]^2 * [*] - [c]"),
        ("[a]*[b] * [*]", "[a]*[b]", "[a]*[b] * [*]"),
        ("[a] * [*]", "[c] - [d]", "([c] - [d]) * [*]"),
    ],
)
def test_the_allowance_stays_on_its_part_of_a_changed_formula(was, now, kept):
    inputs, named = "a = 2\nb = 3\nc = 5\nd = 4\n", f"[{ALLOWANCE}]"
    earlier = read_sheet(f"{inputs}{ALLOWANCE} = 0.2 to 5\nanswer = {was.replace('[*]', named)}")
    sheet = with_allowance_of(read_sheet(f"{inputs}answer = {now}"), earlier)
    assert sheet.line("answer").text == kept.replace("[*]", named)


def test_the_model_does_not_see_an_allowance_in_a_subtotal_or_one_that_is_unused():
    before = amended(read_sheet(f"{TAKINGS}answer = {ALLOWED}"), "- costs = €120,000")
    after, shown = followed(calc(before), "at €70", "set: price = 70 EUR/pass")
    assert after.sheet.line("subtotal").text == ALLOWED and ALLOWANCE not in shown
    unused = calc(f"{TAKINGS}answer = [passes] * [price]")
    after, shown = followed(unused, "at €70", "set: price = 70 EUR/pass")
    assert after.interval.low == after.interval.high == 140_000 and ALLOWANCE not in shown


def test_taking_the_allowance_out_leaves_the_formula_as_it_was():
    sheet = read_sheet("x = 2 to 9 # from almanac\nanswer = ceil([x])")
    assert without_allowance(sized_to(sheet, 1, 0.8)[0]) == sheet


def typed_over(draft, values):
    rows = (
        row.model_copy(update={"text": values[row.name], "source": "user"})
        if row.name in values
        else row
        for row in draft.rows
    )
    return draft.model_copy(update={"rows": tuple(rows)})


def test_on_the_page_a_checked_formula_does_not_vouch_for_another_way():
    draft = with_run(PageDraft(), ask())
    other = on_route(typed_over(draft, {ALLOWANCE: "1"}), 1)
    assert view_of(other)["result"] == view_of(on_route(draft, 1))["result"]
    assert not view_of(other)["omissions"]


def test_the_page_does_not_offer_the_allowance_as_a_place_for_a_figure_or_as_a_term():
    draft = with_run(PageDraft(), ask())
    extra = DraftRow(key="extra", name="margin", text="1.2")
    other = on_route(draft.model_copy(update={"rows": (extra, *draft.rows)}), 1)
    [omission] = view_of(other)["omissions"]
    assert (omission["figure"]["name"], omission["fitting"]) == ("margin", [])
    rows = view_of(typed_over(draft, {"answer": ""}))["rows"].values()
    assert [row["name"] for row in rows if row.get("isAside")] == [ALLOWANCE]


def test_a_share_is_not_allowed_past_the_whole():
    sheet = read_sheet("want: %\nx = 40% # from almanac\nanswer = [x]")
    assert calc(sized_to(sheet, 1, 0.9)[0]).interval.high == approx(100, rel=0.01)


def test_an_allowance_scales_a_temperature_from_absolute_zero():
    found = calc(sized_to(read_sheet("x = 20 °C # from almanac\nanswer = [x]"), 0.1, 0.9)[0])
    assert found.value == 20 and found.interval.high + 273.15 == approx(293.15 * 1.3, rel=0.01)


def test_an_answer_that_may_be_negative_is_left_as_it_is():
    sheet = read_sheet("x = -5 to 20 # from model\nanswer = [x] + 1")
    assert sized_to(sheet, 1, 0.8) == (sheet, 1)


@pytest.mark.parametrize("suffix", sorted(FORMATS.keys() - {".xlsx"}))
def test_every_export_has_the_breakdown_beside_a_recalled_figure(suffix):
    assert "pianos per tuner" in render(ask(script=RECALLING), suffix).decode()


@pytest.mark.parametrize("suffix", sorted(FORMATS.keys() - {".xlsx", ".fermi"}))
def test_a_range_that_is_not_calibrated_has_no_percentage(suffix):
    found = ask(script=TUNERS_SCRIPT | {SHEETS: TUNERS_SCRIPT[SHEETS][:1]}, calibration=None)
    assert summary.range_text(found).startswith("roughly ")
    assert "(uncalibrated)" in render(found, suffix).decode()
    assert view_of(with_run(PageDraft(), found))["result"]["answers"][0]["level"] is None


def test_a_second_opinion_with_no_value_in_many_draws_is_left_out():
    lost = read_sheet("want: count\nx = -1 to 4 to 9\nanswer = [x]^0.5")
    found = ask(script=RECALLING).model_copy(update={"second_opinion": lost})
    assert "The second opinion:" not in render(found, ".md").decode()
