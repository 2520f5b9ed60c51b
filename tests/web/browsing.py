"""Real Chromium on a real server, and the few moves that every test of the page makes."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from scripted import TUNERS
from served import PATIENCE, serving

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
FLEET = """# What does our fleet's fuel cost?
want: EUR/day
vans = 40 van
distance = 150 km/van/day
share of days worked = 50%
fuel use = 10 L/100km
fuel = [vans] * [distance] * [share of days worked] * [fuel use]
answer = [fuel] * €2/L
"""
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser, monkeypatch, tmp_path):
    """Fails the test on any script error or breach of the content policy."""
    monkeypatch.setenv("FERMI_DATA", str(tmp_path / "data"))
    context, faults = browser.new_context(), []
    context.on("weberror", lambda fault: faults.append(str(fault.error)))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield context.new_page()
    context.close()
    assert faults == []


@pytest.fixture
def site(tab):
    with serving() as site:
        tab.goto(site.address)
        yield site


def line(tab, name):
    return tab.get_by_role("group", name=name, exact=True)


def field(tab, name, label="Value"):
    return line(tab, name).get_by_label(label, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def enter(box, text):
    box.fill(text)
    box.page.keyboard.press("Enter")


def shows(tab, figure):
    expect(tab.locator("#figure")).to_have_text(figure)
    expect(tab.locator("#figure")).to_be_visible()
    expect(tab.locator("#answer")).to_have_attribute("aria-busy", "false")


def saved(tab):
    expect(tab.locator("#kept")).to_have_text("Saved")


def ask(tab):
    expect(button(tab, "Estimate")).to_be_visible()
    enter(tab.get_by_label("Question", exact=True), TUNERS)
    shows(tab, "90 tuners")
    expect(button(tab, "Stop")).to_be_hidden()


def choose(tab, label, name, content):
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    tab.get_by_label(label).set_input_files(file)


def open_fleet(tab):
    open_sheet(tab, FLEET, "€600 per day")


def open_sheet(tab, text, figure):
    choose(tab, "Open a sheet or run", "sheet.fermi", text)
    shows(tab, figure)


def paste(box, text):
    box.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    box.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    box.press("ControlOrMeta+v")


def download(tab, name):
    tab.get_by_text("Download").click()
    with tab.expect_download() as started:
        tab.get_by_role("button", name=name).click()
    return started.value
