"""The prompt and practice, as a person at a keyboard meets them."""

import sys

import pytest
from pytest import approx
from scripted import TUNERS

from fermi_mcts import load

if sys.platform == "win32":
    pytest.skip("needs a pseudo-terminal", allow_module_level=True)

from pseudo_terminal import CLEAR, CTRL_C, CTRL_D, TAB, UP, Terminal


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*arguments, until="fermi>"):
        started.append(terminal := Terminal(tmp_path, *arguments))
        terminal.keys("", until)
        return terminal

    yield start
    for terminal in started:
        terminal.close()


def test_the_rows_and_the_first_sheet_are_shown_and_then_replaced(tmp_path):
    terminal = Terminal(tmp_path, TUNERS, "--no-facts")
    terminal.wait_for(r"population of Chicago = \? person")
    terminal.wait_for(r"(?s)So far: [^\n]*140.*?people per piano tuner +20,000")
    assert terminal.status("") == 0
    assert terminal.text.startswith("About 90") and "So far" not in terminal.text


def test_an_answer_is_corrected_saved_and_taken_up_tomorrow(start, tmp_path):
    today = start("--no-facts")
    assert "About 90" in today.enter(TUNERS)
    today.keys("chic" + TAB, "fermi> population of Chicago =")
    assert "About 180" in today.enter("5.4 million")
    today.keys(
        "* share in use = 50% * [pop" + TAB, "fermi> * share in use = 50% * [population of Chicago]"
    )
    today.keys(CTRL_C, "fermi>")
    assert "About 90" in today.enter("undo")
    assert "About 180" in today.enter("redo")
    today.keys(CTRL_D, "Leave without saving your changes? [y/N]")
    today.enter("n")
    today.keys("sa" + TAB, "fermi> save")
    assert "Wrote tuners.json" in today.enter("tuners")
    assert today.status(CTRL_D) == 0
    assert load(tmp_path / "tuners.json").value == approx(180)
    assert (tmp_path / "history").stat().st_mode & 0o077 == 0

    tomorrow = start()
    tomorrow.keys(UP, "fermi> save tuners")
    tomorrow.keys(UP, "fermi> redo")
    tomorrow.keys(CLEAR + "open tu" + TAB, "fermi> open tuners.json")
    assert "About 180" in tomorrow.enter("")
    assert tomorrow.status("quit\r") == 0


def test_missing_lines_are_asked_for_and_no_file_is_replaced_unasked(start, tmp_path):
    (file := tmp_path / "tea.md").write_text("mine")
    terminal = start()
    terminal.enter("answer = [cups] * [cup size]", "cups =")
    assert "million" in terminal.enter("2 milion", "cups =")
    terminal.enter("40", "cup size =")
    assert "About 10 litres" in terminal.enter("0.25 L")
    terminal.enter("export tea.md", "Replace tea.md? [y/N]")
    assert "Not written" in terminal.enter("") and file.read_text() == "mine"
    terminal.enter("export tea.md", "Replace tea.md? [y/N]")
    terminal.enter("y")
    assert "10 litres" in file.read_text()

    pasted = "\x1b[200~# How far?\nspeed = 5 km/hour\nanswer = [speed] * 2 hour\x1b[201~"
    assert "About 10 km" in terminal.enter(pasted)
    terminal.keys(CTRL_D, "Leave without saving your changes? [y/N]")
    assert terminal.status(CTRL_D) == 0


def test_a_student_gets_hints_and_another_try_before_our_answer(start):
    terminal = start("practice", TUNERS, "--no-facts", until="Your formula:")
    terminal.enter("[population] / [people per piano] / [pianos per tuner]", "population =")
    terminal.enter("3 million", "people per piano =")
    terminal.enter("500", "pianos per tuner =")
    assert "Look again at people per piano" in terminal.enter("600", "practice>")
    assert "We put people per piano lower" in terminal.enter("hint", "practice>")
    terminal.keys("peo" + TAB, "practice> people per piano =")
    assert "within a factor of 2" in terminal.enter("50", "practice>")
    assert "90" not in terminal.text
    assert terminal.status("\r") == 0
    assert "You get 100 tuners, and we get 90 tuners." in terminal.text
