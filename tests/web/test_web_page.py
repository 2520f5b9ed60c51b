import json
import shutil

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright
from scripted import TUNERS
from served import PATIENCE, TOKEN, serving

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser):
    """Fails the test on any script error or breach of the content policy."""
    tab = browser.new_page()
    faults = []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture
def site(tab):
    with serving() as site:
        tab.goto(site.url)
        yield site


def enter(tab, label, text, within="body"):
    field = tab.locator(within).get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def ask(tab, question=TUNERS):
    enter(tab, "Question", question)
    expect(tab.locator("#headline")).to_have_text("About 90")
    expect(tab.locator("#searching")).to_be_hidden()


def download(tab, name):
    with tab.expect_download() as started:
        tab.get_by_role("button", name=name).click()
    return started.value.path()


def test_ask_edit_and_download(tab, site):
    ask(tab)
    expect(tab.locator("#ranges dt")).to_have_count(2)
    expect(tab.locator("#advice")).to_contain_text("Look up first: pianos per person")
    expect(tab.locator("#tornado rect")).to_have_count(3)
    expect(tab.locator("#density circle")).to_have_count(3)
    tab.get_by_text("The search tree").click()
    expect(tab.locator("#tree")).to_contain_text("pianos per tuner = 600")

    tab.get_by_label("population of Chicago", exact=True).first.fill("5400000")
    tab.keyboard.press("Tab")
    expect(tab.locator("#headline")).to_have_text("About 180")
    expect(tab.locator("#lines input").first).to_have_value("5.4 million")
    expect(tab.locator("#lines input").nth(1)).to_be_focused()

    enter(tab, "pianos per tuner", "3 kg", "#lines")
    expect(tab.locator("#edit-problem")).to_contain_text("pianos per tuner")
    enter(tab, "pianos per tuner", "100 to 900", "#lines")
    expect(tab.locator("#headline")).to_have_text("About 360")
    expect(tab.locator("#edit-problem")).to_be_hidden()
    expect(tab.locator("#lines tr").nth(2)).to_contain_text("100 to 900")

    assert json.loads(download(tab, "Run file").read_text())["value"] == pytest.approx(360)
    with download(tab, "Spreadsheet").open("rb") as file:
        rows = openpyxl.load_workbook(file, data_only=True).active.values
        numbers = [cell for row in rows for cell in row if isinstance(cell, int | float)]
    assert pytest.approx(360) in numbers and 5_400_000 in numbers

    tab.get_by_role("button", name="Undo all edits").click()
    expect(tab.locator("#headline")).to_have_text("About 90")
    tab.get_by_text("Change the formula").click()
    tab.get_by_role("button", name="people per piano tuner").click()
    expect(tab.locator("#headline")).to_have_text("About 140")
    tab.locator("#own").get_by_label("Formula").fill("[population of Chicago] * [share]")
    enter(tab, "share", "1 in 100,000", "#own")
    expect(tab.locator("#headline")).to_have_text("About 27")


def test_a_saved_run_opens_as_text_on_a_phone(tab, site, tuners, tmp_path):
    hostile = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
    saved = tuners.model_dump_json().replace("pianos per person", "<b>" + "pianos" * 12)
    run = json.loads(saved) | {"question": hostile, "warnings": [hostile]}
    (tmp_path / "run.json").write_text(json.dumps(run), encoding="utf-16")
    (tmp_path / "notes.json").write_text("shopping list")
    tab.set_viewport_size({"width": 340, "height": 700})

    tab.set_input_files("#run-file", tmp_path / "notes.json")
    expect(tab.locator("#problem")).to_contain_text("The run is damaged")
    tab.set_input_files("#run-file", tmp_path / "run.json")
    expect(tab.locator("#headline")).to_have_text("About 90")
    expect(tab.locator("#asked")).to_have_text(hostile)
    expect(tab.locator("main :is(script, img, b)")).to_have_count(0)
    assert tab.evaluate("() => [window.ran, document.documentElement.scrollWidth]") == [None, 340]
    assert site.model.requests == []

    enter(tab, "pianos per tuner", "1.25 to 3.75 million", "#lines")
    expect(tab.locator("#headline")).not_to_have_text("About 90")
    assert tab.locator("#lines input").last.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_practice_hides_our_answer_until_the_attempt_stands(tab, site):
    tab.get_by_text("Practise").click()
    tab.get_by_label("Question").fill(TUNERS)
    formula = "[population of Chicago] / [people per tuner]"
    tab.locator("#attempt").get_by_label("Formula").fill(formula)
    enter(tab, "population of Chicago", "9 million")
    expect(tab.locator("#problem")).to_contain_text("people per tuner")
    expect(tab.locator("#result")).to_be_hidden()

    asked = len(site.model.requests)
    enter(tab, "people per tuner", "1,000")
    expect(tab.locator("#feedback")).to_contain_text("9,000")
    expect(tab.locator("#feedback")).to_contain_text("population of Chicago")
    expect(tab.locator("#headline")).to_have_text("About 90")
    assert len(site.model.requests) == asked


def test_stop_keeps_the_best_so_far(tab):
    with serving(early_stop=False, wave=1) as site:
        site.model.hold(lambda requests: site.desk._line[0].progress.best is not None)
        tab.goto(site.url)
        enter(tab, "Question", TUNERS)
        expect(tab.locator("#headline")).to_contain_text("About")
        expect(tab.get_by_role("button", name="Run file")).to_be_disabled()
        tab.get_by_role("button", name="Stop").click()
        expect(tab.locator("#warnings")).to_contain_text("you cancelled")
        expect(tab.get_by_role("button", name="Run file")).to_be_enabled()
        site.wait_for_line(0)


def test_a_closed_tab_frees_the_model(tab, site):
    site.model.hold()
    enter(tab, "Question", TUNERS)
    expect(tab.locator("#progress")).to_contain_text("Searching")
    assert site.model.held.wait(PATIENCE)
    tab.close()
    site.wait_for_line(0)
    batches = []
    site.model.hold(batches.append)
    site.model.free.set()
    site.wait_until_idle()
    assert batches == []


def test_the_token_comes_from_the_address(tab):
    with serving(TOKEN) as site:
        tab.goto(site.url)
        enter(tab, "Question", TUNERS)
        expect(tab.locator("#problem")).to_contain_text("needs its token")
        tab.goto(f"{site.url}#token={TOKEN}")
        expect(tab).to_have_url(site.url)
        ask(tab)
