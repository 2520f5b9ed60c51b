"""Nothing is lost, in a real browser."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from browsing import (
    ask,
    browser,
    button,
    choose,
    download,
    enter,
    field,
    open_fleet,
    open_sheet,
    saved,
    shows,
    site,
    tab,
)
from playwright.sync_api import expect
from scripted import TUNERS
from served import TOKEN, serving

from fermi_mcts._sheet import read_sheet
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.reading import with_sheet
from fermi_mcts._web.store import Stamp, Store, Version, data_folder

__all__ = ["browser", "site", "tab"]

SERVE_WITHOUT_A_MODEL = """
from fermi_mcts._cli import main
from fermi_mcts._models import Absent
main(["serve", "--port", "0"], lambda options: Absent("none"))
"""


def test_reload_back_and_a_second_question_keep_the_work(tab, site):
    open_fleet(tab)
    field(tab, "vans").fill("80")
    tab.reload()
    shows(tab, "€1,200 per day")
    expect(field(tab, "vans")).to_have_value("80 van")
    field(tab, "answer").fill("[fuel] * (")
    tab.get_by_role("link", name="New").click()
    ask(tab)
    tab.go_back()
    expect(tab.locator("#saved li")).to_have_count(2)
    tab.go_back()
    expect(field(tab, "answer")).to_have_value("[fuel] * (")
    button(tab, "Undo").click()
    shows(tab, "€1,200 per day")


def test_the_list_searches_renames_deletes_and_restores(tab, site):
    ask(tab)
    tab.go_back()
    open_fleet(tab)
    tab.go_back()
    expect(tab.locator("#saved b")).to_have_text(["€600 per day", "90 tuners"])
    tab.get_by_role("button", name="Rename What does").click()
    tab.keyboard.type("Fuel budget\n")
    tab.get_by_label("Search your estimates").fill("BUDGET")
    expect(tab.locator("#saved a span")).to_have_text(["Fuel budget"])
    button(tab, "Delete Fuel budget").click()
    expect(tab.locator("#saved a")).to_have_count(0)
    button(tab, "Undo").click()
    tab.get_by_role("link", name="Fuel budget").click()
    shows(tab, "€600 per day")
    assert download(tab, "Markdown").suggested_filename == "fuel-budget.md"
    tab.goto(f"{site.url}#0123456789ab")
    expect(tab.locator("#notice")).to_contain_text("may have been deleted")


def test_a_double_click_deletes_one_estimate_which_outlasts_a_reload(tab, site):
    for number in "123":
        open_sheet(tab, f"# Plan {number}\nanswer = {number}", number)
        tab.go_back()
    titles = tab.locator("#saved a span")
    expect(titles).to_have_count(3)
    button(tab, "Delete Plan 3").hover()
    for count in (1, 2):
        tab.mouse.down(click_count=count)
        tab.mouse.up(click_count=count)
        expect(titles).to_have_text(["Plan 2", "Plan 1"])
    tab.wait_for_timeout(300)  # For a second deletion, which must not come.
    tab.reload()
    expect(titles).to_have_text(["Plan 2", "Plan 1"])
    button(tab, "Restore Plan 3").click()
    expect(titles).to_have_count(3)

    button(tab, "Delete Plan 1").click()
    tab.once("dialog", lambda dialog: dialog.accept())
    button(tab, "Empty the bin").click()
    expect(tab.locator("#bin")).to_be_hidden()
    expect(titles).to_have_count(2)


def test_undo_and_redo_outlast_a_reload(tab, site):
    open_fleet(tab)
    button(tab, "More for share of days worked").click()
    button(tab, "Delete").click()
    shows(tab, "€1,200 per day")
    enter(tab.get_by_label("Answer in"), "EUR/week")
    shows(tab, "€8,400 per week")
    saved(tab)
    for step, figure in [("Undo", "€1,200"), ("Undo", "€600"), ("Redo", "€1,200")]:
        tab.reload()
        expect(button(tab, step)).to_be_enabled()
        button(tab, step).click()
        shows(tab, f"{figure} per day")


def test_only_what_is_kept_is_called_saved(tab, site):
    button(tab, "Blank sheet").click()
    expect(tab.locator("#kept")).to_have_text("")
    tab.go_back()
    open_fleet(tab)
    saved(tab)
    other = tab.context.new_page()
    other.goto(site.url)
    other.get_by_role("button", name="Delete What does").click()
    expect(tab.locator("#kept")).to_have_text("Deleted")
    button(tab, "Restore").click()
    expect(other.locator("#saved a")).to_have_count(1)


def test_a_file_is_neither_lost_to_a_bad_one_nor_for_good(tab, site):
    choose(tab, "Add files", "city.md", "The population of Chicago is 5.4 million.")
    expect(button(tab, "Remove city.md")).to_be_visible()
    choose(tab, "Add files", "city.md", "")
    expect(tab.locator("#files .problem")).to_contain_text("city.md")
    expect(button(tab, "Remove city.md")).to_be_visible()
    choose(tab, "Add files", "city.md", "The population of Chicago is 1 million.")
    expect(button(tab, "Restore city.md")).to_be_visible()
    tab.reload()
    with tab.expect_response("**/files/restore"):
        button(tab, "Restore city.md").click()
    enter(tab.get_by_label("Question", exact=True), TUNERS)
    shows(tab, "180 tuners")


def test_the_search_needs_no_accents_and_comes_back_with_the_server(tab):
    with serving() as first:
        tab.goto(first.address)
        open_sheet(tab, "# Yearly budget for a small café\nanswer = 1", "1")
        tab.go_back()
        search = tab.get_by_label("Search your estimates")
        search.fill("tea")
        expect(tab.locator("#saved")).to_contain_text("None has these words")
    search.fill("cafe budget")
    expect(tab.locator("#notice")).to_contain_text("cannot be reached")
    with serving(port=first.port):
        expect(tab.locator("#notice")).to_have_text("")
        expect(tab.locator("#saved a")).to_have_count(1)


def test_the_frozen_stores_open_whole(tab, site):
    samples, store = Path(__file__).parents[1] / "samples", data_folder() / "estimates.sqlite"
    tab.wait_for_load_state("networkidle")
    shutil.copy(samples / "estimates-1.sqlite", store)
    tab.goto(site.url)
    tab.get_by_label("Search your estimates").fill("chicago tuners")
    tab.get_by_role("link", name="Tuners").click()
    expect(tab.locator(".case b")).to_have_text(["180", "360"])
    expect(tab.locator(".route")).to_have_count(2)
    saved(tab)

    shutil.copy(samples / "estimates-2.sqlite", store)
    tab.goto(site.url)
    tab.get_by_role("button", name="Restore How many pencils").click()
    tab.get_by_role("link", name="How many pencils").click()
    expect(tab.locator("#follow-ups")).to_have_text("what about 900 pupils?")
    button(tab, "Undo").click()
    shows(tab, "6,000 pencils")
    saved(tab)

    shutil.copy(samples / "estimates-2-draft-2.sqlite", store)
    tab.goto(site.url)
    tab.get_by_role("link", name="haircuts").click()
    shows(tab, "0.044%")
    expect(field(tab, "population[Spain]")).to_have_value("50 million people")
    button(tab, "Undo").click()
    shows(tab, "€63 million")


def test_a_sheet_that_is_now_refused_opens_marked_and_keeps_its_figure(tab, site):
    draft = with_sheet(PageDraft(), read_sheet("a = 2 kg +\nanswer = 3 * [a]"))
    old = Version(id="0" * 12, stamp=Stamp(writer="a", serial=1), figure="6 kg", draft=draft)
    Store(data_folder() / "estimates.sqlite").save("local", old)
    tab.goto(f"{site.url}#{old.id}")
    expect(field(tab, "a")).to_have_attribute("aria-invalid", "true")
    expect(tab.locator("#answer")).to_contain_text("It was saved as 6 kg")
    tab.go_back()
    expect(tab.locator("#saved b")).to_have_text("6 kg")


def test_another_account_sees_no_estimates(tab, site, browser):
    open_fleet(tab)
    saved(tab)
    with browser.new_context() as elsewhere:
        stranger = elsewhere.new_page()
        for address in (site.url, tab.url):
            stranger.goto(address)
            expect(stranger.locator("#notice")).to_contain_text("needs its key")
            assert "fleet" not in stranger.inner_text("body")


def test_the_command_opens_the_page_with_no_key_on_a_command_line(tab, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER", "echo")
    command = [sys.executable, "-c", SERVE_WITHOUT_A_MODEL]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as server:
        try:
            said = next(line for line in server.stderr if line.startswith("Open "))
            [key] = re.findall(r"http://127.0.0.1:\d+/#key=(\w{32,}) ", said)
            opened = server.stdout.readline().strip()
            assert key not in opened
            modes = {path.stat().st_mode & 0o777 for path in (tmp_path / "data").iterdir()}
            assert modes == {0o600}
            tab.goto(opened, wait_until="commit")
            expect(tab.get_by_text("Try one")).to_be_visible()
        finally:
            server.terminate()


def test_two_tabs_follow_each_other_and_keep_both_sides_of_a_clash(tab, site):
    open_fleet(tab)
    saved(tab)
    other = tab.context.new_page()
    other.goto(tab.url)
    enter(field(other, "vans"), "80")
    shows(tab, "€1,200 per day")
    saved(other)

    tab.route("**/estimates/save", lambda route: route.abort())
    enter(field(tab, "vans"), "10")
    enter(field(other, "vans"), "20")
    shows(other, "€300 per day")
    saved(other)
    tab.unroute("**/estimates/save")
    expect(tab.locator("#notice")).to_contain_text("kept as a copy")
    shows(tab, "€150 per day")
    tab.get_by_role("link", name="New").click()
    expect(tab.locator("#saved b")).to_have_text(["€150 per day", "€300 per day"])


def test_edits_outlast_a_stopped_server_and_a_closed_tab(tab):
    with serving() as first:
        tab.goto(first.address)
        open_fleet(tab)
    enter(field(tab, "vans"), "80")
    expect(tab.locator("#offline")).to_contain_text("cannot be reached")
    expect(tab.locator("#figure:visible, output:visible")).to_have_count(0)
    with serving(port=first.port):
        shows(tab, "€1,200 per day")
        run = json.loads(download(tab, "Run file").path().read_text())
        assert run["value"] == pytest.approx(1200)
        saved(tab)
        expect(tab.locator("#offline")).to_be_hidden()
    enter(field(tab, "vans"), "20")
    address, tomorrow = tab.url, tab.context.new_page()
    tab.close()
    with serving(port=first.port):
        tomorrow.goto(address)
        shows(tomorrow, "€300 per day")


def test_with_a_token_each_browser_sees_only_its_own(tab, browser):
    with serving(TOKEN) as site, browser.new_context() as elsewhere:
        tab.goto(site.url)
        expect(tab.locator("#notice")).to_contain_text("needs its token")
        tab.goto(f"{site.url}#token={TOKEN}")
        expect(tab).to_have_url(site.url)
        ask(tab)
        saved(tab)
        colleague = elsewhere.new_page()
        colleague.goto(f"{site.url}#token={TOKEN}")
        expect(colleague.get_by_text("Try one")).to_be_visible()
        colleague.goto(tab.url)
        expect(colleague.locator("#notice")).to_contain_text("is not here")
