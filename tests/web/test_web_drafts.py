"""What the server makes of a half-typed sheet."""

import pytest

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Interval, read_sheet
from fermi_mcts._sheet.steps import without
from fermi_mcts._web.draft import Before, PageDraft
from fermi_mcts._web.reading import read, with_sheet
from fermi_mcts._web.results import run_of
from fermi_mcts._web.routes import with_run
from fermi_mcts._web.view import view_of


def draft_of(text):
    return with_sheet(PageDraft(), read_sheet(text))


def typed(draft, line, **fields):
    rows = tuple(
        row.model_copy(update={"was": row.was or Before(name=row.name, text=row.text), **fields})
        if row.name == line
        else row
        for row in draft.rows
    )
    return draft.model_copy(update={"rows": rows})


def seen(draft):
    view = view_of(draft)
    return {row["name"]: row for row in view["rows"].values()}, view["result"]


@pytest.mark.parametrize(
    ("old", "new", "settled"),
    [
        ("60%", "70", "70%"),
        ("2 L/day", "1 to 3", "1 to 3 L/day"),
        ("2 L/day", "5 kg", "5 kg"),
        ("2 L/day", "?", "? L/day"),
        ("2 L/day", "2 milion", "2 milion"),
    ],
)
def test_a_bare_number_keeps_its_line_s_unit(old, new, settled):
    draft = typed(draft_of(f"x = {old}\nanswer = [x] * 2"), "x", text=new)
    assert read(draft).draft.rows[0].text == settled


def test_an_older_draft_is_saved_in_the_newest_format():
    assert PageDraft.from_fields({"format": 1, "question": "Why?"}, "It").format == 2


def test_a_name_that_is_taken_is_a_fault_and_moves_no_reference():
    draft = typed(draft_of("a = 2\nb = 3\nanswer = [a] / [b]"), "a", name="B")
    rows, _ = seen(read(draft).draft)
    assert rows["a"]["error"] == "Another line has this name."
    mended = read(typed(read(draft).draft, "B", name="c"))
    assert mended.sheet.lines[-1].text == "[c] / [b]"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("[a] + [b] - [c]", "[b] - [c]"),
        ("[a] - [b]", "-[b]"),
        ("[a] / [b]", "1 / [b]"),
        ("(1 + [a]) * [b]", "1 * [b]"),
        ("[b] ^ [a]", "[b]^[a]"),
        ("[a]", "[a]"),
    ],
)
def test_a_deleted_line_leaves_its_sum_or_product(text, left):
    assert without(text, "a") == left


def test_a_line_that_has_no_value_in_many_draws_is_at_fault():
    rows, result = seen(draft_of("a = -1 to 3\nb = sqrt([a])\nanswer = [b] * 2"))
    assert "no value in" in rows["b"]["error"] and result is None


def test_a_fault_that_the_answer_does_not_need_leaves_it_standing():
    rows, result = seen(draft_of("a = 2\nb = 3 kg +\nanswer = [a] * 2"))
    assert rows["b"]["error"] and result["answers"][0]["figure"] == "4"


def test_a_sum_of_ranges_says_that_they_are_independent_until_they_are_tied():
    parts = "a = 1 to 3\nb = 2 to 5\nk = 0.9 to 1.4\n"
    assert seen(draft_of(parts + "answer = [a] + [b]"))[0]["answer"]["addsRanges"]
    assert not seen(draft_of(parts + "answer = [a] * [k] + [b] * [k]"))[0]["answer"]["addsRanges"]


def test_a_search_s_range_stands_only_until_a_figure_changes(tuners):
    interval = Interval(low=20, high=400, level=0.8, kind="calibrated")
    draft = with_run(PageDraft(), tuners.model_copy(update={"interval": interval}))
    renamed = typed(draft, "pianos per tuner", name="workload")
    assert run_of(read(renamed)).interval == interval
    edited = typed(draft, "pianos per tuner", text="300")
    assert run_of(read(edited)).interval.kind == "propagated"


@pytest.mark.parametrize(
    "text",
    [
        "answer = -5 to 5",
        "answer = 0",
        "a = normal(23, 10)\nanswer = sqrt([a])",
        "answer = 1e-200 to 1e200",
        "answer = 10 to 30 °C",
        "above: soon\nanswer = 1 to 2",
        "above: 1e300\nanswer = 1 to 2",
        "answer = 1 to 2\ncase big: answer = 1e9",
    ],
)
def test_the_chart_holds_the_answer_whatever_its_size(text):
    _, result = seen(draft_of(text))
    curves = [each["curve"] for each in result["answers"] if each["curve"]]
    assert all(0 <= each["low"] <= each["value"] <= each["high"] <= 1 for each in curves)
    assert all(0 <= place <= 1 for place, _ in result["ticks"])


def test_a_case_cannot_be_left_to_the_model():
    draft = draft_of("a = 2 kg\nanswer = [a] * 2\ncase other: a = ? kg")
    assert seen(draft)[0]["a"]["cases"][0]["error"] == "A case needs a value of yours."
    with pytest.raises(InputError, match="Case 'other'"):
        run_of(read(draft))
