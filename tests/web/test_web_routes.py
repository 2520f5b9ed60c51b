"""A person's figures and follow-ups, on other routes and under another question."""

from browsing import browser, button, download, enter, field, shows, site, tab
from playwright.sync_api import expect
from scripted import SHEETS, TUNERS, TUNERS_SCRIPT, written_sheet

from fermi_mcts._default.changes import DONE

__all__ = ["browser", "site", "tab"]

SCHOOL = "How many pencils do 600 pupils use?"


def school(pupils, each, guess):
    lines = [f"{pupils} = 600 pupil", f"{each} = ? pencil/pupil", f"answer = [{pupils}] * [{each}]"]
    return {SHEETS: [written_sheet("pencil", *lines)], f"{each}:": [guess]}


def follow_up(tab, site, words, change):
    site.model.script = lambda request: [DONE if request.prompt.lead.strip() else change]
    enter(tab.get_by_label("Follow-up", exact=True), words)


def ask_about_the_school(tab, site):
    site.model.script = school("pupils", "pencils per pupil", "10")
    enter(tab.get_by_label("Question", exact=True), SCHOOL)
    shows(tab, "6,000 pencils")
    expect(button(tab, "Stop")).to_be_hidden()


def try_another_way(tab, site):
    site.model.script = school("school roll", "yearly need", "20")
    button(tab, "Try another way").click()


def test_a_follow_up_s_figure_goes_along_and_the_title_stays(tab, site):
    ask_about_the_school(tab, site)
    follow_up(tab, site, "what about 900 pupils?", "set: pupils = 900")
    shows(tab, "9,000 pencils")
    try_another_way(tab, site)
    shows(tab, "18,000 pencils")
    expect(tab.get_by_label("Question", exact=True)).to_have_value(SCHOOL)
    expect(tab.locator("#follow-ups")).to_have_text("what about 900 pupils?")
    expect(tab.locator("#omissions")).to_be_hidden()
    assert "what about 900 pupils?" in download(tab, "Markdown").path().read_text()


def test_a_follow_up_that_cannot_go_along_is_named_and_can_be_applied(tab, site):
    ask_about_the_school(tab, site)
    change = "adjust: answer = [answer] * (1 + 50%)"
    follow_up(tab, site, "add 50% more", change)
    shows(tab, "9,000 pencils")
    adding = site.model.script
    try_another_way(tab, site)
    shows(tab, "12,000 pencils")
    expect(tab.locator("#omissions")).to_contain_text("your follow-up “add 50% more”")
    site.model.script = adding
    button(tab, "Apply it here").click()
    shows(tab, "18,000 pencils")
    expect(tab.locator("#omissions")).to_be_hidden()


def test_a_figure_whose_line_is_worded_differently_is_named_and_can_be_used(tab, site):
    ask_about_the_school(tab, site)
    enter(field(tab, "pencils per pupil"), "5")
    shows(tab, "3,000 pencils")
    try_another_way(tab, site)
    shows(tab, "12,000 pencils")
    tab.reload()
    expect(tab.locator("#omissions")).to_contain_text("for “pencils per pupil”")
    button(tab, "Use it for “yearly need”").click()
    shows(tab, "3,000 pencils")
    expect(tab.locator("#omissions")).to_be_hidden()


def test_a_changed_question_is_asked_again(tab, site):
    ask_about_the_school(tab, site)
    enter(field(tab, "pupils"), "700")
    tab.get_by_label("Question", exact=True).fill(TUNERS)
    expect(tab.locator("#earlier")).to_contain_text(SCHOOL)
    assert TUNERS not in download(tab, "Markdown").path().read_text()
    site.model.script = TUNERS_SCRIPT
    button(tab, "Ask again").click()
    shows(tab, "90 tuners")
    expect(tab.locator(".ending")).to_contain_text("without your “pupils”")
    expect(tab.locator("#earlier")).to_be_hidden()
    tab.reload()
    button(tab, "Undo").click()
    shows(tab, "7,000 pencils")
