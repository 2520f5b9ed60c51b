"""Asking, editing and practising, in a real browser."""

import json
import re

import openpyxl
import pytest
from browsing import (
    ask,
    browser,
    button,
    choose,
    download,
    enter,
    field,
    line,
    open_fleet,
    open_sheet,
    shows,
    site,
    tab,
)
from hall import QUESTION, WRONG, model_of
from playwright.sync_api import expect
from scripted import TUNERS, TUNERS_SCRIPT
from served import PATIENCE, serving

from fermi_mcts._default.changes import DONE
from fermi_mcts._models.protocol import Traits

__all__ = ["browser", "site", "tab"]


def test_ask_edit_and_download(tab, site):
    ask(tab)
    expect(tab.locator("#matters li").first).to_contain_text("pianos per person")
    assert not re.search("propagated|calibrated|paths|tokens", tab.inner_text("body"), re.I)
    tab.get_by_text("Details of the search").click()
    expect(tab.locator("#details")).to_contain_text("tokens")

    enter(field(tab, "population of Chicago"), "5400000")
    shows(tab, "180 tuners")
    expect(line(tab, "population of Chicago")).not_to_contain_text("guess")
    expect(field(tab, "pianos per person")).to_be_focused()
    enter(field(tab, "pianos per tuner"), "100 to 900")
    shows(tab, "360 tuners")
    expect(field(tab, "pianos per tuner")).to_have_value("100 to 900 piano/tuner")
    assert tab.inner_text("#answer").count("% likely") == 1

    run = download(tab, "Run file")
    assert run.suggested_filename == "how-many-piano-tuners-work-in-chicago.json"
    assert json.loads(run.path().read_text())["value"] == pytest.approx(360)
    with download(tab, "Spreadsheet").path().open("rb") as file:
        rows = openpyxl.load_workbook(file, data_only=True).active.values
        numbers = [cell for row in rows for cell in row if isinstance(cell, int | float)]
    assert pytest.approx(360) in numbers and 5_400_000 in numbers


def test_a_budget_from_a_blank_sheet_by_keyboard(tab, site):
    button(tab, "Blank sheet").press("Enter")
    typed = "Cost?\nguests\n300 people\nvenue=€20,000\nfood\n[gu\n * €80/person\n"
    tab.keyboard.type(typed)
    expect(field(tab, "food")).to_have_value("[guests] * €80/person")
    expect(line(tab, "food").locator("output")).to_have_text("€24,000")
    button(tab, "Add the lines up").press("Enter")
    shows(tab, "€44,000")

    tab.get_by_placeholder("Add a line").focus()
    tab.keyboard.type("AV\n€12k\n")
    button(line(tab, "AV"), "Add it").click()
    shows(tab, "€56,000")
    assert site.model.requests == []


def test_a_lone_guess_keeps_its_label_when_a_line_joins_it(tab, site):
    choose(tab, "Open a sheet or run", "a.fermi", "recalled figure = 50  # from model")
    shows(tab, "50")
    tab.get_by_placeholder("Add a line").focus()
    tab.keyboard.type("cities=3\n")
    button(tab, "Multiply by it").click()
    shows(tab, "150")
    expect(line(tab, "recalled figure")).to_contain_text("guess")


def test_rename_move_delete_and_change_units(tab, site):
    open_fleet(tab)
    field(tab, "vans", "Name").fill("vehicles")
    tab.keyboard.press("Enter")
    expect(field(tab, "fuel")).to_have_value(re.compile(r"^\[vehicles\] \* \[distance\]"))
    tab.keyboard.press("Alt+ArrowDown")
    expect(tab.get_by_label("Name", exact=True).nth(1)).to_have_value("vehicles")
    expect(field(tab, "vehicles")).to_be_focused()

    button(tab, "More for share of days worked").click()
    button(tab, "Delete").click()
    shows(tab, "€1,200 per day")
    expect(field(tab, "fuel")).to_have_value("[vehicles] * [distance] * [fuel use]")

    button(tab, "More for fuel").click()
    enter(field(tab, "fuel", "Show in"), "L/week")
    expect(line(tab, "fuel").locator("output")).to_have_text("4,200 litres per week")
    enter(tab.get_by_label("Answer in"), "EUR/week")
    shows(tab, "€8,400 per week")


def test_a_display_setting_changes_no_figure(tab, site):
    text = "trip = 2 to 8 km\nanswer = [trip] * 2\nabove: 8\ncase far: trip = 30"
    choose(tab, "Open a sheet or run", "a.fermi", text)
    expect(tab.locator(".case b")).to_have_text(["8 km", "60 km"])
    button(tab, "More for trip").click()
    enter(field(tab, "trip", "Show in"), "m")
    expect(line(tab, "trip").locator("output")).to_have_text("4,000 m")
    expect(tab.locator(".case b")).to_have_text(["8 km", "60 km"])
    enter(tab.get_by_label("Answer in"), "m")
    expect(tab.locator(".case b")).to_have_text(["8,000 m", "60,000 m"])
    expect(tab.locator(".chance").first).to_contain_text("50%")
    expect(tab.get_by_label("Chance of passing")).to_have_value("8 km")
    expect(field(tab, "trip", "In case far")).to_have_value("30 km")


def test_a_value_of_another_kind_is_blamed_where_it_was_typed(tab, site):
    text = "rent = €2000/month\nmilk = 20 L/day\nanswer = [rent] + [milk] * €0/L"
    open_sheet(tab, text, "€2,000 per month")
    enter(field(tab, "rent"), "€2500")
    shows(tab, "€2,500 per month")
    for name, wrong, right in (("rent", "$2500/month", "2500"), ("milk", "30 litters/day", "30")):
        enter(field(tab, name), wrong)
        expect(line(tab, name).get_by_role("alert")).to_be_visible()
        expect(tab.locator("#sheet").get_by_role("alert")).to_have_count(1)
        assert "**" not in tab.inner_text("#sheet")
        enter(field(tab, name), right)
        shows(tab, "€2,500 per month")


def test_an_unused_line_with_no_value_is_marked_and_holds_nothing_up(tab, site):
    open_fleet(tab)
    tab.get_by_placeholder("Add a line").fill("tolls")
    expect(line(tab, "tolls")).to_contain_text("no value")
    assert json.loads(download(tab, "Run file").path().read_text())["value"] == pytest.approx(600)


def test_a_name_that_is_typed_in_full_is_the_first_offer(tab, site):
    open_sheet(tab, "milk price = 2\nmilk = 30\nanswer = 1", "1")
    field(tab, "answer").fill("[milk")
    tab.keyboard.press("Enter")
    shows(tab, "30")


def test_headings_and_cases_lose_nothing(tab, site):
    text = """# Costs
# Premises
rent = 10
heat = 2
fixed = [rent] + [heat]
food = 5
answer = [fixed] + [food]
case dear: food = 6
case typo: fod = 9"""
    choose(tab, "Open a sheet or run", "a.fermi", text)
    expect(tab.locator(".case b")).to_have_text(["17", "18", "no answer"])
    expect(field(tab, "fod", "In case typo")).to_have_value("9")
    expect(line(tab, "fod").get_by_role("alert")).to_contain_text("In typo")
    expect(field(tab, "fixed", "In case dear")).to_have_attribute("placeholder", "12")
    first = tab.locator("#sheet h3:text('Premises') + .line")
    field(tab, "rent").press("Alt+ArrowDown")
    expect(first).to_have_attribute("aria-label", "heat")
    button(tab, "More for heat").click()
    button(tab, "Delete").click()
    expect(first).to_have_attribute("aria-label", "rent")


def test_undo_stays_in_sight_on_a_phone(tab, site):
    tab.set_viewport_size({"width": 375, "height": 600})
    open_fleet(tab)
    enter(field(tab, "answer"), "[fuel] * €3/L")
    button(tab, "Try another way").scroll_into_view_if_needed()
    expect(tab.locator("#glance")).to_contain_text("€900 per day")
    expect(button(tab, "Undo")).to_be_in_viewport(ratio=1)


def test_figures_are_worded_as_people_write_them(tab, site):
    text = """# 日本に電柱は何本ある？
people = 70000000 to 84000000 to 101000000 person  # from model
poles = 0.155 pillar/person
answer = [people] * [poles]"""
    open_sheet(tab, text, "1300万")
    expect(field(tab, "people")).to_have_value("70 to 101 million people, likely 84 million")
    enter(field(tab, "answer"), "年4回")
    shows(tab, "4回/年")
    tab.go_back()
    open_sheet(tab, "answer = 2.7 million people / (28,000 people/tuner)", "96.4 tuners")


GAS = "site,year,gas (kWh),power (kWh)\nYork,2025,10,1\nHull,2025,5,about 450\nYork,2026,40,2\n"


def ask_about_the_gas(tab, site):
    reply = "want: kWh\ngas = from a: sum of gas where site is York -> kWh\nanswer = [gas]"
    site.model.script = lambda request: [reply]
    choose(tab, "Add files", "a.csv", GAS)
    expect(button(tab, "Remove a.csv")).to_be_visible()
    enter(tab.get_by_label("Question", exact=True), "How many kWh of gas did York use?")
    shows(tab, "50 kWh")
    expect(button(tab, "Stop")).to_be_hidden()


def test_an_exact_answer_from_files_keeps_its_warnings(tab, site):
    ask_about_the_gas(tab, site)
    expect(tab.locator("#warnings")).to_contain_text("about 450")
    tab.get_by_placeholder("Add a line").focus()
    tab.keyboard.type("years=2\n")
    button(tab, "Multiply by it").click()
    shows(tab, "100 kWh")
    expect(tab.locator("#warnings")).to_contain_text("about 450")
    assert "about 450" in download(tab, "Markdown").path().read_text()


def test_a_query_shows_its_file_and_rows_and_is_edited_with_no_model(tab, site):
    ask_about_the_gas(tab, site)
    asked, gas = len(site.model.requests), line(tab, "gas")
    expect(gas).to_contain_text("from a: sum of gas where site is York: 2 of 3 rows")
    expect(gas).to_contain_text("a.csv, rows 2, 4")
    button(gas, "Edit the query").click()
    tab.keyboard.press("Escape")
    expect(field(tab, "gas")).to_have_value("50 kWh")
    button(gas, "Edit the query").click()
    tab.keyboard.type(" or Leeds\n")
    expect(gas.get_by_role("alert")).to_contain_text("Leeds")
    enter(field(tab, "gas"), "? kWh from a: sum of gas where site is Hull")
    shows(tab, "5 kWh")

    enter(field(tab, "gas"), "? kWh from a: sum of gas for each site")
    expect(line(tab, "gas[York]")).to_contain_text("2 of 3 rows")
    button(tab, "Add them up").click()
    shows(tab, "55 kWh")
    button(line(tab, "gas[York]"), "Edit the query").click()
    tab.keyboard.type(" and year is 2026\n")
    shows(tab, "45 kWh")
    enter(field(tab, "gas[Hull]"), "7")
    enter(field(tab, "gas"), "? kWh from a: sum of gas for each site")
    shows(tab, "57 kWh")
    assert len(site.model.requests) == asked


def test_a_model_s_plan_shows_and_what_it_set_aside_is_no_fault(tab, site):
    sheet = """want: page
route: given
plan: Only the pages count.
offices = 2 office
pages = 400 page/office
aside: printer = 900 USD
answer = [offices] * [pages]"""
    site.model.script = model_of([sheet], "2 * 400 = 800.", "800").script
    site.model.traits = Traits(adapter_writes="reasons")
    asked = "Our 2 offices print 400 pages each. The printer was $900. How many pages is that?"
    enter(tab.get_by_label("Question", exact=True), asked)
    shows(tab, "800 pages")
    expect(tab.locator("#sheet h3")).to_have_text("Only the pages count.")
    expect(line(tab, "printer")).to_contain_text("set aside")
    expect(tab.locator(":is(.caution, .problem):visible")).to_have_count(0)
    enter(field(tab, "offices"), "3")
    shows(tab, "1,200 pages")
    assert json.loads(download(tab, "Run file").path().read_text())["warnings"] == []

    button(tab, "More for printer").click()
    expect(line(tab, "printer")).to_contain_text("The answer does without it.")


def test_the_host_of_a_server_s_model_is_named(tab, site):
    site.model.traits = Traits(host="gpu-box:8000")
    open_sheet(tab, "tuners = 1\nanswer = 2 * [tuners]", "2")
    assert "gpu-box" not in tab.inner_text("body")
    enter(field(tab, "tuners"), "?")
    expect(tab.locator("#remarks")).to_contain_text("gpu-box:8000")
    tab.go_back()
    ask(tab)
    expect(tab.locator("#remarks")).to_contain_text("gpu-box:8000")


def test_each_fault_stands_at_its_line_and_erases_nothing(tab, site):
    tab.set_viewport_size({"width": 400, "height": 2000})
    open_fleet(tab)
    top = tab.locator("#sheet").bounding_box()["y"]
    field(tab, "vans").fill("2.7 milion")
    field(tab, "answer").fill("[fuel] * (")
    enter(field(tab, "share of days worked"), "70")
    expect(field(tab, "share of days worked")).to_have_value("70%")
    expect(line(tab, "vans").get_by_role("alert")).to_contain_text("million")
    expect(line(tab, "answer").get_by_role("alert")).to_be_visible()
    expect(field(tab, "vans")).to_have_value("2.7 milion")
    expect(field(tab, "answer")).to_have_value("[fuel] * (")
    expect(tab.locator("#figure")).to_be_hidden()
    assert tab.locator("#sheet").bounding_box()["y"] == top

    enter(field(tab, "vans"), "20")
    enter(field(tab, "answer"), "[fuel] * [price]")
    button(tab, "Add a line “price”").click()
    tab.keyboard.type("€2/L\n")
    shows(tab, "€420 per day")
    expect(field(tab, "vans")).to_have_value("20 van")


def test_undo_goes_step_by_step_and_escape_restores(tab, site):
    open_fleet(tab)
    enter(field(tab, "vans"), "80")
    shows(tab, "€1,200 per day")
    tab.keyboard.press("ArrowUp")
    field(tab, "distance").select_text()
    tab.keyboard.type("300\n")
    shows(tab, "€2,400 per day")
    tab.keyboard.type("10")
    shows(tab, "€480 per day")
    tab.keyboard.press("Escape")
    expect(field(tab, "share of days worked")).to_have_value("50%")
    for figure in ("€1,200 per day", "€600 per day"):
        tab.keyboard.press("ControlOrMeta+z")
        shows(tab, figure)
    expect(button(tab, "Undo")).to_be_disabled()
    button(tab, "Redo").click()
    shows(tab, "€1,200 per day")


def test_a_click_straight_after_typing_lands_though_a_fault_appears(tab, site):
    open_fleet(tab)
    field(tab, "vans").fill("forty vanz kgg/")
    button(tab, "Add a case").click(delay=300)
    expect(tab.get_by_label("Name of case 1")).to_have_value("low")
    expect(line(tab, "vans").get_by_role("alert")).to_be_visible()


def test_a_tap_below_the_empty_line_lands_on_a_phone(tab, site):
    tab.set_viewport_size({"width": 375, "height": 900})
    button(tab, "Blank sheet").click()
    tab.keyboard.type("\ndogs\n10\nspend\n€30\n")
    button(tab, "Multiply the lines").click(delay=100)
    shows(tab, "€300")
    expect(field(tab, "answer")).to_have_value("[dogs] * [spend]")


def test_cases_stand_side_by_side_with_their_chances(tab, site):
    open_fleet(tab)
    enter(field(tab, "distance"), "100 to 225")
    for _ in range(2):
        button(tab, "Add a case").click()
    enter(field(tab, "vans", "In case low"), "20")
    enter(field(tab, "vans", "In case high"), "3 kg")
    expect(line(tab, "vans").get_by_role("alert")).to_contain_text("In high")
    expect(tab.locator(".case b")).to_have_text(["€600 per day", "€300 per day", "no answer"])
    enter(field(tab, "vans", "In case high"), "120")
    enter(tab.get_by_label("Chance of passing"), "600")
    expect(tab.locator(".chance")).to_contain_text(["50%", "<1%", "100%"])
    expect(tab.locator(".case .inside")).to_have_count(3)
    button(tab, "Remove case low").click()
    expect(tab.locator(".case b")).to_have_text(["€600 per day", "€1,800 per day"])
    assert "case high: vans = 120" in download(tab, "Sheet as text").path().read_text()


def test_another_route_keeps_the_user_s_figures(tab, site):
    ask(tab)
    enter(field(tab, "population of Chicago"), "5.4 million")
    enter(field(tab, "pianos per tuner"), "300")
    expect(tab.locator(".route b")).to_have_text(["360 tuners", "270 tuners"])
    tab.locator(".route").last.click()
    shows(tab, "270 tuners")
    expect(tab.locator(".route").last).to_contain_text("in use")
    tab.locator(".route").first.click()
    shows(tab, "360 tuners")
    button(tab, "Try another way").click()
    expect(tab.locator("#routes")).to_contain_text("found no other way")
    shows(tab, "360 tuners")


def test_the_model_fills_in_or_splits_one_line(tab, site):
    choose(
        tab, "Open a sheet or run", "a.fermi", "shops = 7\ntuners = 1\nanswer = [shops] * [tuners]"
    )
    shows(tab, "7")
    enter(field(tab, "tuners"), "?")
    shows(tab, "630")
    expect(line(tab, "tuners")).to_contain_text("guess")
    enter(field(tab, "tuners"), "100")
    button(tab, "More for tuners").click()
    button(tab, "Split into parts").click()
    expect(line(tab, "population of Chicago")).to_be_visible()
    expect(field(tab, "shops")).to_have_value("7")
    button(tab, "Undo").click()
    shows(tab, "700")


def test_a_follow_up_shows_what_changed_and_can_be_undone(tab, site):
    open_fleet(tab)
    enter(field(tab, "distance"), "300")
    site.model.script = {}
    enter(box := tab.get_by_label("Follow-up"), "what if we had 60 vans?")
    expect(tab.locator("#following")).to_contain_text("found no change")
    site.model.script = lambda request: [DONE if request.prompt.lead.strip() else "set: vans = 60"]
    box.press("Enter")
    shows(tab, "€1,800 per day")
    expect(tab.locator("#following")).to_contain_text("vans, from 40 vans to 60 vans")
    expect(tab.locator(".changed")).to_have_attribute("aria-label", "vans")
    expect(box).to_be_empty()
    button(tab, "Undo").click()
    shows(tab, "€1,200 per day")


def test_a_saved_run_opens_as_text_on_a_phone(tab, site, tuners):
    markup = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
    saved = tuners.model_dump_json().replace("pianos per person", "<b>" + "pianos" * 12)
    run = json.loads(saved) | {"question": markup, "warnings": [markup]}
    tab.set_viewport_size({"width": 340, "height": 700})
    choose(tab, "Open a sheet or run", "photo.png", b"\x89PNG\r\n\x1a\n\0\0")
    expect(tab.locator("#notice")).to_contain_text("photo.png cannot be opened as a sheet")
    choose(tab, "Open a sheet or run", "run.json", json.dumps(run).encode("utf-16"))
    shows(tab, "90 tuners")
    expect(tab.locator("#warnings")).to_have_text(markup)
    expect(tab.locator("main :is(script, img, .link b)")).to_have_count(0)
    for _ in range(3):
        button(tab, "Add a case").click()
    expect(tab.locator(".case")).to_have_count(4)
    assert tab.evaluate("() => [window.ran, document.documentElement.scrollWidth]") == [None, 340]
    assert site.model.requests == []


def test_practice_gives_a_hint_before_any_answer(tab, site):
    ask(tab)
    tab.get_by_role("link", name="New").click()
    tab.get_by_role("link", name="Practise").click()
    expect(button(tab, "Start")).to_be_visible()
    expect(tab.locator("#saved b")).to_have_text("")
    enter(tab.get_by_label("Question", exact=True), TUNERS)
    tab.keyboard.type("population of Chicago\n27 million\npeople per tuner\n20,000\n")
    enter(field(tab, "answer"), "[population of Chicago] / [people per tuner]")
    shows(tab, "1,350")
    button(tab, "Check my answer").click()
    expect(tab.locator("#feedback")).to_contain_text("over a factor of 10")
    assert "check out" not in tab.inner_text("body")
    button(tab, "Give me a hint").click()
    expect(tab.locator("#feedback")).to_contain_text("population of Chicago")
    assert not re.search(r"\b90\b|2\.7 million", tab.inner_text("#feedback"))

    asked = len(site.model.requests)
    enter(field(tab, "population of Chicago"), "3 million")
    shows(tab, "150")
    button(tab, "Check again").click()
    button(tab, "Show the answer").click()
    expect(tab.locator("#feedback tr").last).to_contain_text("90")
    assert len(site.model.requests) == asked


def test_uploaded_files_are_cited(tab, site):
    choose(tab, "Add files", "setup.exe", b"MZ")
    expect(tab.locator("#files")).to_contain_text("setup.exe is not a")
    choose(tab, "Add files", "city.md", "The population of Chicago is 5.4 million.")
    expect(button(tab, "Remove city.md")).to_be_visible()
    enter(tab.get_by_label("Question", exact=True), TUNERS)
    shows(tab, "180 tuners")
    expect(line(tab, "population of Chicago")).to_contain_text("city.md")
    tab.go_back()
    button(tab, "Remove city.md").click()
    expect(tab.locator("#files li")).to_have_count(0)
    ask(tab)


def test_stop_keeps_the_best_so_far(tab):
    with serving(early_stop=False) as site:
        site.model.hold(lambda requests: site.queue._tickets[0].progress.best is not None)
        tab.goto(site.address)
        enter(tab.get_by_label("Question", exact=True), TUNERS)
        expect(tab.locator("#answer")).to_contain_text("Best so far")
        expect(tab.get_by_label("Value").first).not_to_be_editable()
        button(tab, "Stop").click()
        expect(tab.locator("#warnings")).to_contain_text("Stopped early")
        expect(tab.get_by_label("Value").first).to_be_editable()
        site.wait_for_line(0)


def test_the_rows_show_as_they_are_written(tab, site):
    site.model.hold(lambda requests: "pianos per person" in requests[0].prompt.lead)
    enter(tab.get_by_label("Question", exact=True), TUNERS)
    expect(tab.locator("#rows-so-far")).to_contain_text("population of Chicago = ? person")
    site.model.free.set()
    shows(tab, "90 tuners")
    expect(tab.locator("#rows-so-far")).to_be_hidden()


def test_an_early_stop_or_a_refusal_leaves_the_question_and_a_sheet(tab, site):
    site.model.hold()
    enter(tab.get_by_label("Question", exact=True), TUNERS)
    expect(tab.locator(".progress")).to_contain_text("Looking for a way")
    button(tab, "Stop").click()
    expect(tab.locator(".ending")).to_contain_text("write the lines yourself")
    site.model.script = {}
    site.model.free.set()
    button(tab, "Ask the model").click()
    expect(tab.locator(".ending.problem")).to_be_visible()
    site.model.script = TUNERS_SCRIPT
    tab.get_by_label("Question", exact=True).press("Enter")
    shows(tab, "90 tuners")


def test_a_closed_tab_frees_the_model(tab, site):
    site.model.hold()
    enter(tab.get_by_label("Question", exact=True), TUNERS)
    assert site.model.held.wait(PATIENCE)
    tab.close()
    site.wait_for_line(0)
    batches = []
    site.model.hold(batches.append)
    site.model.free.set()
    site.wait_until_idle()
    assert batches == []


def test_an_unconfirmed_answer_shows_both_readings_and_keeps_its_doubt(tab, site):
    site.model.script = model_of([WRONG]).script
    expect(button(tab, "Estimate")).to_be_visible()
    enter(tab.get_by_label("Question", exact=True), QUESTION)
    expect(tab.locator("#admission")).to_contain_text("I am not sure")
    expect(tab.locator("#range")).to_have_text("Could be 2,700 to 4,500")
    expect(tab.locator("#other-reading")).to_contain_text("= $2,700")
    assert "I am not sure" in download(tab, "Sheet as text").path().read_text("utf-8")

    enter(field(tab, "seats"), "260")
    shows(tab, "$4,800")
    expect(tab.locator("#warnings")).to_contain_text("was in doubt")
    expect(tab.locator("#remarks")).not_to_contain_text("Units check out")
