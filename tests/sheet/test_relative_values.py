"""A value typed as a change to the one that stood there."""

import pytest
from openpyxl import load_workbook
from pytest import approx

from fermi_mcts import calc

SHEET = """firms = 25000
fee = 90 to 160 EUR/month
growth = 5%
answer = [firms] * [fee] * (1 + [growth])
"""


@pytest.mark.parametrize(
    ("name", "value", "times"),
    [
        ("firms", "+10%", 1.1),
        ("fee", "-25 %", 0.75),
        ("fee", "[Fee] * 2", 2),
        ("fee", "[fee] + 10%", 1.1),
        ("fee", "120 + 10%", 1.1),
        ("growth", "-10%", 0.9 / 1.05),
    ],
)
def test_a_change_starts_from_the_lines_own_value(name, value, times):
    assert calc(SHEET, {name: value}).value == approx(calc(SHEET).value * times)


def test_a_change_keeps_the_range():
    before, after = calc(SHEET).interval, calc(SHEET, {"fee": "+10%"}).interval
    assert (after.low, after.high) == approx((before.low * 1.1, before.high * 1.1), rel=0.02)


def test_a_report_says_what_a_case_assumes_and_keeps_a_lines_note(fermi, tmp_path):
    text = SHEET.replace("25000", "25000  # trade register") + "case dear: fee = +10%\n"
    (tmp_path / "a.fermi").write_text(text)
    for out in (tmp_path / "a.md", tmp_path / "a.html"):
        assert fermi("export", tmp_path / "a.fermi", out)[0] == 0
        assert "with fee = +10%" in out.read_text("utf-8")
        assert "yours; trade register" in out.read_text("utf-8")


def test_in_a_workbook_a_relative_case_follows_the_base_figure(fermi, tmp_path):
    (tmp_path / "a.fermi").write_text(SHEET + "case more: firms = +10%\n")
    assert fermi("export", tmp_path / "a.fermi", tmp_path / "a.xlsx")[0] == 0
    rows = {row[0].value: row for row in load_workbook(tmp_path / "a.xlsx").active.iter_rows()}
    assert rows["firms, before the change"][2].value == f"=$B{rows['firms'][0].row}"
