"""LibreOffice and Squiggle compute our figures from our exports. Each is started once."""

import io
import json
import shutil
import subprocess
from itertools import takewhile

import numpy as np
import openpyxl
import pytest
from pytest import approx
from varied_sheets import SOLVED, TEXTS, estimate

from fermi_mcts._api import edit, estimate_of, uncertainty
from fermi_mcts._export import render
from fermi_mcts._sheet import breakdowns, compute, in_case

RUN_SQUIGGLE = """
const { run } = await import(process.argv[1]);
const sources = JSON.parse((await import("fs")).readFileSync(0, "utf8"));
const answers = {};
for (const [name, source] of Object.entries(sources)) {
  const all = source.includes("\\ncases = ") ? "concat([answer], Dict.values(cases))" : "[answer]";
  const quantile = '{|p| typeOf(d) == "Number" ? d : quantile(d, p)}';
  const quantiles = `{|d| List.map([0.05, 0.5, 0.95], ${quantile})}`;
  const code = source.replace(/answer\\n$/, `List.map(${all}, ${quantiles})`);
  const environment = { sampleCount: 8000, xyPointLength: 1000, seed: "fermi" };
  const { result } = await run(code, { environment });
  answers[name] = result.ok ? result.value.result.asJS() : result.value.toString();
}
console.log(JSON.stringify(answers));
"""


def with_cases(ours):
    cases = [in_case(ours.sheet, case) for case in ours.sheet.cases]
    return [ours, *(estimate_of(each, unit=ours.unit) for each in cases)]


def rows_of(page):
    return {row[0].value: row[1:] for row in page.rows}


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice (soffice)")
    folder = tmp_path_factory.mktemp("workbooks")
    contents = {name: render(estimate(name), ".xlsx") for name in TEXTS | SOLVED}
    books = {name: openpyxl.load_workbook(io.BytesIO(each)) for name, each in contents.items()}
    books["edited"] = openpyxl.load_workbook(io.BytesIO(contents["fleet"]))
    rows = rows_of(books["edited"].active)
    rows["distance per van"][0].value, rows["price per L"][0].value = 200, 2
    books["edited market"] = market = openpyxl.load_workbook(io.BytesIO(contents["market"]))
    rows = rows_of(market["Tables"])
    rows["population"][2].value, rows["share who ride"][4].value = 90e6, 0.06
    rows_of(market.active)["growth"][0].value = 0.01
    for name, factor in [*((name, 1.25) for name in SOLVED), ("rate of return", -1)]:
        books[f"{name} {factor}"] = book = openpyxl.load_workbook(io.BytesIO(contents[name]))
        rows_of(book.active)["costs"][0].value *= factor
    for name, book in books.items():
        book.save(folder / f"{name}.xlsx")  # This drops the stored results.
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run(["soffice", profile, *convert, *folder.glob("*.xlsx")], check=True, timeout=300)
    return {
        name: openpyxl.load_workbook(folder / "out" / f"{name}.xlsx", data_only=True)
        for name in books
    }


@pytest.mark.parametrize("name", TEXTS)
def test_libreoffice_computes_every_case_subtotal_and_end(recalculated, name):
    ours, page = estimate(name), recalculated[name].active
    answers = [each.value for each in with_cases(ours)]
    assert [cell.value for cell in page[3][1 : 1 + len(answers)]] == approx(answers, rel=1e-9)

    rows = rows_of(page)
    for line, row in compute(ours.sheet).rows.items():
        if not (row.over or row.at):
            size = 100 if "percent" in row.quantity.unit else 1
            assert size * rows[line][0].value == approx(row.value, rel=1e-9), line
    last = recalculated[name].worksheets[-1]
    summary = takewhile(lambda row: row[0].value, last.iter_rows(min_row=4))
    swept = {row[0].value: row[1:3] for row in summary if last.title == "Sensitivity"}
    for each in uncertainty(ours).influences:
        on_both = [swept.get(each.name), rows.get(each.name, ())[-3:-1]]
        for ends in ([cell.value for cell in cells] for cells in on_both if cells):
            assert ends in ([None, None], approx([each.low, each.high], rel=1e-9)), each.name


def test_libreoffice_computes_a_table_with_its_years_in_columns_and_its_totals(recalculated):
    ours = estimate("market")
    for case, page in zip(with_cases(ours), recalculated["market"].worksheets[1:-1], strict=True):
        revenue = {e.name: e for e in breakdowns(case.computed)}["revenue"]
        rows = [[cell.value for cell in row[:8]] for row in page.rows][-6:]
        assert rows[0] == ["revenue", "Unit", 2027, 2028, 2029, 2030, 2031, "Total (EUR)"]
        assert [row[0] for row in rows[1:]] == ["France", "Germany", "Italy", "Spain", "Total"]
        figures = np.array([row[2:] for row in rows[1:]])
        assert figures[:4, :5] == approx(revenue.values)
        assert figures[:4, 5] == approx(revenue.total("year").values)
        assert figures[4] == approx([*revenue.total("country").values, case.value])


def test_a_figure_typed_into_a_table_reaches_the_answer_and_the_cases(recalculated):
    changes = {"population[Germany]": "90 million", "share who ride[Spain]": "6%", "growth": "1%"}
    answers = [each.value for each in with_cases(edit(estimate("market"), changes))]
    assert [cell.value for cell in recalculated["edited market"].active[3][1:7]] == approx(answers)


@pytest.mark.parametrize("name", SOLVED)
def test_libreoffice_solves_again_after_an_edit(recalculated, name):
    answers = [each.value for each in with_cases(edit(estimate(name), {"costs": "+25%"}))]
    cells = recalculated[f"{name} 1.25"].active[3][1 : 1 + len(answers)]
    assert [cell.value for cell in cells] == approx(answers, rel=1e-6)
    assert answers[0] != approx(estimate(name).value, rel=0.05)


def test_a_target_that_cannot_be_reached_gives_an_error_and_no_figure(recalculated):
    assert recalculated["rate of return -1"].active["B3"].data_type == "e"


@pytest.mark.parametrize("name", TEXTS | SOLVED)
def test_the_stored_results_are_those_that_libreoffice_computes(recalculated, name):
    stored = openpyxl.load_workbook(io.BytesIO(render(estimate(name), ".xlsx")), data_only=True)
    for page in stored:
        numbers = [cell for row in page.rows for cell in row if isinstance(cell.value, int | float)]
        theirs = [recalculated[name][page.title][cell.coordinate].value for cell in numbers]
        assert theirs == approx(
            [cell.value for cell in numbers], rel=1e-9, abs=1e-6 * (name in SOLVED)
        )


def test_an_edited_cell_reaches_the_answer_and_the_cases(recalculated):
    changes = {"distance per van": 200, "answer": "[fuel] * 2 EUR/L"}
    answers = [each.value for each in with_cases(edit(estimate("fleet"), changes))]
    assert [cell.value for cell in recalculated["edited"].active[3][1:6]] == approx(answers)


@pytest.fixture(scope="module")
def quantiles():
    # Node finds packages through NODE_PATH for `require` only, not for `import`.
    find = "console.log(require('url').pathToFileURL(require.resolve('@quri/squiggle-lang')).href)"
    found = shutil.which("node") and subprocess.run(["node", "-e", find], capture_output=True)
    if not found or found.returncode:
        pytest.skip("needs node, with the npm package @quri/squiggle-lang on NODE_PATH")
    sources = json.dumps({name: render(estimate(name), ".squiggle").decode() for name in TEXTS})
    command = ["node", "--input-type=module", "-e", RUN_SQUIGGLE, found.stdout.decode().strip()]
    done = subprocess.run(command, input=sources.encode(), capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", TEXTS)
def test_squiggle_computes_our_median_and_range(quantiles, name):
    assert not isinstance(quantiles[name], str), quantiles[name]
    for ours, theirs in zip(with_cases(estimate(name)), quantiles[name], strict=True):
        low, high = ours.interval.low, ours.interval.high
        median = ours.distribution.percentiles[50] if ours.distribution else ours.value
        assert theirs == approx([low, median, high], rel=1e-9, abs=0.04 * (high - low))
