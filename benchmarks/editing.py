"""How long an edit takes to show in the page, and the list of estimates to open.

    python -m benchmarks.editing

It drives Chromium against `fermi serve`, with no model loaded. An edit to 100 lines with three
cases should show within 150 ms, and a list of 1,000 should open as readily as one of 10.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from fermi_mcts._sheet import read_sheet
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.reading import with_sheet
from fermi_mcts._web.store import Stamp, Store, Version

TARGET = 150
EDITS = 30
VISITS = 10
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SERVER = """
from fermi_mcts._models import Absent
from fermi_mcts._web import ModelQueue, WebServer, listen, page_address
with listen("127.0.0.1", 0) as listener:
    server = WebServer(ModelQueue(Absent("none")))
    print(f"{page_address(listener)}#key={server.key}", flush=True)
    server.serve_until_stopped(listener)
"""
# From the key press until the frame that holds the new figures has been drawn.
WATCH_EDIT = """() => {
  window.shown = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
    const figures = document.getElementById("figures");
    const before = figures.textContent;
    const watcher = new MutationObserver(() => {
      if (figures.textContent === before) return;
      watcher.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    });
    watcher.observe(figures, { subtree: true, childList: true, characterData: true });
  }, { once: true, capture: true }));
}"""
WATCH_LIST = """
window.shown = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector("#saved a")) requestAnimationFrame(() => resolve(performance.now()));
}).observe(document, { subtree: true, childList: true }));
"""


def budget() -> PageDraft:
    """100 lines: 33 items, each a range times a range, and their sum. Three cases change them."""
    lines = ["# What will the programme cost?", "above: 2 million"]
    for n in range(33):
        lines += [
            f"days of item {n} = {20 + n} to {60 + n} day",
            f"rate of item {n} = {400 + 10 * n} to {900 + 10 * n} EUR/day",
            f"item {n} = [days of item {n}] * [rate of item {n}]",
        ]
    lines.append("answer = " + " + ".join(f"[item {n}]" for n in range(33)))
    for case, days in (("low", "10 to 30"), ("high", "70 to 120"), ("late", "100 to 200")):
        lines += [f"case {case}: days of item {n} = {days}" for n in range(1, 6)]
    return with_sheet(PageDraft(), read_sheet("\n".join(lines)))


@contextmanager
def serving(estimates: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        store, draft = Store(Path(folder, "estimates.sqlite")), budget()
        for number in range(estimates):
            stamp = Stamp(writer="benchmark", serial=0)
            store.save("local", Version(id=f"{number:012}", stamp=stamp, draft=draft))
        command, variables = [sys.executable, "-c", SERVER], os.environ | {"FERMI_DATA": folder}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                yield server.stdout.readline().strip()
            finally:
                server.terminate()


def edits(tab: Page, url: str) -> list[float]:
    """Each is a figure that the server has not seen, so that no cache of results can help."""
    tab.goto(url)
    tab.locator("#saved a").first.click()
    box = tab.get_by_label("Value", exact=True).first
    times = []
    for number in range(EDITS + 1):
        box.fill(f"{100 + 7 * number} to {500 + 11 * number} day")
        box.press("Enter")
        tab.wait_for_selector("#answer[aria-busy=false]")
        tab.wait_for_selector("#kept:text-is('Saved')")
        box.focus()
        box.evaluate("box => box.setSelectionRange(box.value.length - 4, box.value.length - 4)")
        tab.evaluate(WATCH_EDIT)
        tab.keyboard.press("0")
        times.append(tab.evaluate("shown"))
    return times[1:]


def visits(tab: Page, url: str) -> list[float]:
    tab.add_init_script(WATCH_LIST)
    times = []
    for _ in range(VISITS + 1):
        tab.goto(url)
        times.append(tab.evaluate("shown"))
    return times[1:]


def report(label: str, milliseconds: list[float]) -> float:
    median, slowest = statistics.median(milliseconds), max(milliseconds)
    print(f"{label:36} median {median:4.0f} ms, slowest of {len(milliseconds)} {slowest:4.0f} ms")
    return median


def main() -> int:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        with serving(10) as url:
            edit = report("an edit, 100 lines and three cases", edits(browser.new_page(), url))
            report("the first screen, 10 estimates", visits(browser.new_page(), url))
        with serving(1000) as url:
            report("the first screen, 1,000 estimates", visits(browser.new_page(), url))
    return 0 if edit <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
