"""Nothing is lost, in a real browser."""

import json

import pytest
from browsing import (
    ask,
    browser,
    button,
    download,
    enter,
    field,
    open_fleet,
    saved,
    shows,
    site,
    tab,
)
from playwright.sync_api import expect
from served import TOKEN, serving

__all__ = ["browser", "site", "tab"]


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
