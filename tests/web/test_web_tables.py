"""Indexes, lines that vary and solving, in a real browser."""

import csv
import re
from xml.etree import ElementTree

import pytest
from browsing import (
    browser,
    button,
    choose,
    download,
    enter,
    field,
    line,
    open_sheet,
    paste,
    saved,
    shows,
    site,
    tab,
)
from playwright.sync_api import expect
from scripted import SHEETS, written_sheet

from fermi_mcts import calc
from fermi_mcts._default.changes import DONE

__all__ = ["browser", "site", "tab"]

GYMS = """# What will our gyms take?
each site: Cork, Galway
each year: 2027 to 2029
members[Cork] = 900 member
members[Galway] = 600 member
fee = €400/member
takings = [members] * [fee]
answer = sum([takings])
"""
HAIRCUTS = {
    SHEETS: [
        written_sheet(
            "EUR/year",
            "population = ? person",
            "spend per person = ? EUR/person/year",
            "answer = [population] * [spend per person]",
        )
    ],
    "population:": ["5 million"],
    "in EUR:": ["100"],
}


def cell(tab, name):
    return tab.get_by_role("cell").get_by_label(name, exact=True)


def figures(tab, title):
    rows = tab.get_by_role("region", name=title).get_by_role("row").all_inner_texts()
    return [" ".join(row.split()) for row in rows]


def more(tab, name, action):
    button(tab, f"More for {name}").click()
    button(tab, action).click()


def add_index(tab, name, members):
    button(tab, "Add an index").click()
    tab.keyboard.type(f"{name}\n{members}\n")


def add_line(tab, name, text):
    tab.get_by_placeholder("Add a line").focus()
    tab.keyboard.type(f"{name}=")
    enter(field(tab, name), text)


def solve(tab, name, target):
    button(tab, "Solve for an input").click()
    tab.get_by_label("Find").select_option(name)
    enter(tab.get_by_label("Target"), target)


def market_by_country_and_year(tab, site):
    site.model.script = HAIRCUTS
    enter(tab.get_by_label("Question", exact=True), "What is spent on haircuts in euros per year?")
    shows(tab, "€500 million")
    expect(button(tab, "Stop")).to_be_hidden()
    enter(field(tab, "spend per person"), "80 to 125")

    add_index(tab, "country", "France, Spain, Italy, Ireland")
    more(tab, "population", "Vary by country")
    people = "Country\tPeople\nSpain\t50 million\nFrance\t70 million\nItaly\t60 million\n"
    paste(field(tab, "population[France]"), f"{people}Ireland\t5 million\nTotal\t185 million")
    expect(line(tab, "Total of population")).to_contain_text("185 million people")
    expect(field(tab, "population")).to_be_empty()
    button(tab, "Add them up").click()
    shows(tab, "€19 billion")

    enter(field(tab, "result", "Name"), "market")
    add_index(tab, "year", "2028 to 2032")
    formula = field(tab, "market").input_value()
    enter(field(tab, "market"), f"{formula} * 1.1 ^ ([year] - 2028)")
    shows(tab, "€110 billion")
    add_line(tab, "our margin", "0.1%")
    add_line(tab, "investment", "€50 million")
    enter(field(tab, "answer"), "sum([market]) * [our margin] - [investment]")
    shows(tab, "€63 million")


@pytest.mark.parametrize("width", [1280, 360])
def test_from_a_question_to_a_table_a_break_even_and_a_chart(tab, site, width):
    tab.set_viewport_size({"width": width, "height": 800})
    market_by_country_and_year(tab, site)
    assert figures(tab, "market") == [
        "country 2028 2029 2030 2031 2032 Total",
        "France 7 billion 7.7 billion 8.47 billion 9.32 billion 10.2 billion 42.7 billion",
        "Spain 5 billion 5.5 billion 6.05 billion 6.66 billion 7.32 billion 30.5 billion",
        "Italy 6 billion 6.6 billion 7.26 billion 7.99 billion 8.78 billion 36.6 billion",
        "Ireland 500 million 550 million 605 million 666 million 732 million 3.05 billion",
        "Total 18.5 billion 20.4 billion 22.4 billion 24.6 billion 27.1 billion 113 billion",
    ]
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    chart = ElementTree.parse(download(tab, "Chart").path()).getroot()
    assert {"2028", "2032"} <= set(chart.itertext())
    rows = csv.reader(download(tab, "CSV").path().read_text("utf-8-sig").splitlines())
    assert any("Ireland" in row and "550000000" in row for row in rows)

    solve(tab, "our margin", "0")
    shows(tab, "0.044%")
    expect(tab.locator("#range")).to_contain_text("0.035 to 0.055")
    expect(line(tab, "our margin")).to_contain_text("solved for")
    expect(line(tab, "answer").locator("output")).to_have_text("€0")
    saved(tab)
    tab.reload()
    shows(tab, "0.044%")
    break_even = 100 * 50 / (18_500 * sum(1.1**n for n in range(5)))
    assert calc(download(tab, "Sheet as text").path().read_text()).value == pytest.approx(
        break_even
    )
    button(tab, "Use this value").click()
    expect(field(tab, "our margin")).to_have_value(f"{break_even:.6g}%")
    expect(tab.locator("#solving")).to_be_hidden()


def test_follow_ups_make_the_same_tables(tab, site):
    open_sheet(
        tab,
        "want: EUR/year\nrent in Spain = €100/year\nanswer = [rent in Spain] * 3",
        "€300 per year",
    )
    rows = ["each: year = next 5 -> sum", "grow: answer by 10%/year", DONE]
    site.model.script = lambda request: [rows[request.prompt.lead.count("\n")]]
    enter(tab.get_by_label("Follow-up", exact=True), "over the next five years at 10%")
    shows(tab, "€2,014.68")
    expect(line(tab, "Index year")).to_contain_text("5 members")
    expect(tab.get_by_role("group", name="Total of")).to_contain_text("€2,014.68")


def test_cells_are_typed_in_pasted_over_and_cleared(tab, site):
    open_sheet(tab, GYMS, "€600,000")
    enter(field(tab, "members[Galway]"), "100")
    shows(tab, "€400,000")
    enter(field(tab, "fee"), "€400/member * 1 ^ ([year] - 2027)")
    shows(tab, "€1.2 million")
    cell(tab, "takings[Cork, 2028]").click()
    tab.keyboard.type("0\n1000\n")
    shows(tab, "€801,000")
    expect(cell(tab, "takings[Galway, 2028]")).to_have_value("1000 EUR")
    expect(cell(tab, "takings[Cork, 2029]")).to_be_focused()
    paste(cell(tab, "takings[Cork, 2028]"), "1\t2\r\n3\t4\r\n")
    shows(tab, "€400,010")
    paste(cell(tab, "takings[Cork, 2029]"), "1\t2\r\n3\t4\r\n")
    expect(tab.locator("#notice")).to_contain_text("for 1 member of 'year'")
    enter(cell(tab, "takings[Cork, 2028]"), "5 kg")
    expect(line(tab, "takings[Cork, 2028]").get_by_role("alert")).to_contain_text("kg")
    expect(tab.locator("#figure")).to_be_hidden()
    enter(cell(tab, "takings[Cork, 2028]"), "")
    shows(tab, "€760,009")
    more(tab, "takings", "One value for all")
    shows(tab, "€1.2 million")


def test_members_and_indexes_come_and_go(tab, site):
    open_sheet(tab, GYMS.replace("[takings])", "[takings], site, year)"), "€1.8 million")
    enter(field(tab, "Index site", "Index"), "gym")
    expect(field(tab, "answer")).to_have_value("sum([takings], gym, year)")
    enter(field(tab, "members", "Name"), "joiners")
    expect(field(tab, "joiners[Cork]")).to_have_value("900 member")

    enter(members := field(tab, "Index gym", "Members"), "Cork, Sligo")
    expect(tab.locator("#figure")).to_be_hidden()
    button(tab, "Give it to Sligo").click()
    shows(tab, "€1.8 million")
    paste(members, "Cork\r\nSligo\r\nEnnis, Clare\r\n")
    expect(line(tab, "joiners")).to_contain_text("no line 'joiners[Ennis Clare]'")
    enter(field(tab, "joiners[Ennis Clare]"), "500")
    shows(tab, "€2.4 million")
    enter(members, "Cork, Ennis Clare")
    button(tab, "Delete it").click()
    shows(tab, "€1.68 million")

    enter(field(tab, "Index year", "Members"), "2029 to 2027")
    expect(tab.locator("#answer")).to_contain_text("the index year needs mending")
    tab.keyboard.press("ControlOrMeta+z")
    button(tab, "Remove index gym").click()
    shows(tab, "€1.08 million")
    expect(tab.locator("#notice")).to_contain_text("for Cork alone")
    expect(field(tab, "joiners")).to_have_value("900 member")
    saved(tab)
    tab.reload()
    button(tab, "Undo").click()
    shows(tab, "€1.68 million")


def test_a_member_s_line_can_be_typed_by_name_and_changed_in_a_case(tab, site):
    choose(
        tab,
        "Open a sheet or run",
        "a.fermi",
        f"{GYMS}case shut: takings[Galway] = 0\ncase busy: members = +10%",
    )
    expect(tab.locator(".case b")).to_have_text(["€600,000", "€360,000", "€660,000"])
    expect(line(tab, "Total of members")).to_contain_text("1,650 members")
    add_line(tab, "fee[Cork]", "[fee] + 50%")
    expect(line(tab, "fee[Galway]")).to_contain_text("€400 per member")
    enter(field(tab, "fee[Galway]", "In case busy"), "0")
    expect(tab.locator(".case b")).to_have_text(["€780,000", "€540,000", "€594,000"])


def test_the_model_is_asked_for_each_member(tab, site):
    open_sheet(tab, GYMS, "€600,000")
    site.model.script = lambda request: ["700" if "Galway" in request.prompt.text else "300"]
    more(tab, "fee", "Vary by site")
    enter(field(tab, "fee"), "?")
    expect(field(tab, "fee[Galway]")).to_have_value(re.compile("700"))
    expect(field(tab, "fee[Cork]")).to_have_value(re.compile("300"))
    expect(field(tab, "fee")).to_be_empty()


def test_no_solution_is_said_and_leaves_no_figure(tab, site):
    open_sheet(tab, GYMS, "€600,000")
    solve(tab, "members[Cork]", "100k")
    expect(tab.locator("#solve-fault")).to_contain_text("It would take -350 members")
    expect(tab.locator("#figure")).to_be_hidden()
    enter(tab.get_by_label("Target"), "1 million")
    shows(tab, "1,900 members")
    enter(field(tab, "members", "Name"), "joiners")
    expect(tab.get_by_label("Find")).to_have_value("joiners[Cork]")
    button(tab, "Stop solving").click()
    shows(tab, "€600,000")
