"""Each export, read back by the program that it is meant for."""

import io
import json
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pytest
from markdown_it import MarkdownIt
from pytest import approx

from fermi_mcts._export import FORMATS, density_svg, export, notebook_html, render, tornado_svg
from fermi_mcts._sheet import Citation, edit, uncertainty, worksheet

HOSTILE = '=HYPERLINK("http://example.com") <script>alert(1)</script> ![x](y) | *z*\nanswer = 1'
NAME = "=1+1 <img src=x> | `a`"

RUN_SQUIGGLE = """
const { run } = await import(process.argv[1]);
const answers = [];
for (const source of JSON.parse(process.argv[2])) {
  const ending = "\\nd = mx(answer)\\n[quantile(d, 0.05), quantile(d, 0.5), quantile(d, 0.95)]";
  const environment = { sampleCount: 10000, xyPointLength: 1000, seed: "fermi" };
  const { result } = await run(source.replace(/answer\\n$/, ending), { environment });
  answers.push(result.ok ? result.value.result.asJS() : result.value.toString());
}
console.log(JSON.stringify(answers));
"""


@pytest.fixture
def tea():
    return worksheet(
        "[people] * [tea per day] * (1 - [share spilt]) * 2 weeks",
        {"people": "800 to 1250", "tea per day": "200 to 800 mL/day", "share spilt": "5% to 20%"},
        unit="gallon",
    )


@pytest.fixture
def awkward():
    """What other programs read differently: signs, powers, logarithms, temperatures, names."""
    return [
        worksheet("-[to]^2 + 2^3^2 - (4 - [人]) / (2 / 5)", {"to": "2 to 3", "人": -3}),
        worksheet("log([a]) * log2(8) * log10([a]) * sqrt([a]) * exp(2) * pi", {"a": "50 to 90"}),
        worksheet("[room] + 5 K", {"room": "18 to 22 °C"}, unit="degF"),
        worksheet("[side] * [side] * 6e23 / 1e-9", {"side": "10 to 40 cm"}, unit="m^2"),
    ]


@pytest.fixture
def hostile():
    sheet = worksheet(f"[{NAME}] * 2", {NAME: "1 to 4"})
    citation = Citation(document="<b>census.md", quote="<script>Some 2,000 live here")
    cited = sheet.factors[0].model_copy(update={"citation": citation, "source": "document"})
    return sheet.model_copy(
        update={"question": HOSTILE, "factors": (cited,), "warnings": ("<r><x></r>", HOSTILE)}
    )


def page_of(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options).active


def test_libreoffice_recalculates_the_workbook(tea, awkward, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice (soffice)")
    estimates = [tea, edit(tea, {"tea per day": "900 mL"}), *awkward]
    pages = [page_of(render(each, ".xlsx")) for each in (tea, tea, *awkward)]
    assert (pages[1]["A8"].value, pages[1]["C8"].value) == ("tea per day", "mL/day")
    pages[1]["B8"] = 900
    files = [tmp_path / f"{index}.xlsx" for index in range(len(pages))]
    for page, file in zip(pages, files, strict=True):
        page.parent.save(file)  # This drops the stored results, so they have to be calculated.
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    subprocess.run(["soffice", profile, *convert, *files], check=True, timeout=180)

    done = [page_of((tmp_path / "out" / file.name).read_bytes(), data_only=True) for file in files]
    assert [page["B3"].value for page in done] == approx([each.value for each in estimates])
    top = uncertainty(tea).influences[0]
    assert (done[0]["G8"].value, done[0]["H8"].value) == approx((top.low, top.high))


def test_a_viewer_that_does_not_calculate_sees_the_figure(tea):
    assert page_of(render(tea, ".xlsx"), data_only=True)["B3"].value == approx(1331.4, rel=1e-4)


def squiggle_package():
    """Node finds packages through NODE_PATH for `require` only, not for `import`."""
    find = "console.log(require('url').pathToFileURL(require.resolve('@quri/squiggle-lang')).href)"
    if shutil.which("node"):
        found = subprocess.run(["node", "-e", find], capture_output=True, text=True, timeout=60)
        if found.returncode == 0:
            return found.stdout.strip()
    pytest.skip("needs node, with the npm package @quri/squiggle-lang on NODE_PATH")


def test_squiggle_runs_to_our_median_and_range(tuners, tea, awkward, hostile):
    share = worksheet("100 * [share of x]", {"share of x": "50% to 100%"})
    lopsided = share.factors[0].model_copy(update={"value": 0.9})
    share = edit(share.model_copy(update={"factors": (lopsided,)}))
    estimates = [edit(tuners), tea, hostile, share, *awkward]
    sources = json.dumps([render(each, ".squiggle").decode() for each in estimates])
    command = ["node", "--input-type=module", "-e", RUN_SQUIGGLE, squiggle_package(), sources]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr
    for ours, theirs in zip(estimates, json.loads(done.stdout), strict=True):
        assert theirs == approx([ours.interval.low, ours.value, ours.interval.high], rel=0.05)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "as_html",
    [
        notebook_html,
        lambda estimate: render(estimate, ".html").decode(),
        lambda estimate: MarkdownIt().enable("table").render(render(estimate, ".md").decode()),
    ],
)
def test_text_stays_text_in_documents(hostile, as_html):
    page = Parsed(as_html(hostile))
    assert "table" in page.tags and not page.tags & {
        "script",
        "img",
        "a",
        "b",
        "em",
        "code",
        "link",
    }
    assert not page.attributes & {"src", "href"}
    assert HOSTILE.replace("\n", " ") in page.text and NAME in page.text
    assert '"<script>Some 2,000 live here" (<b>census.md)' in page.text


def test_text_stays_text_in_the_workbook(hostile):
    cells = [cell for row in page_of(render(hostile, ".xlsx")).iter_rows() for cell in row]
    assert [cell.coordinate for cell in cells if cell.data_type == "f"] == ["B3", "G7", "H7"]
    assert not any(cell.hyperlink for cell in cells)
    texts = [cell.value.strip() for cell in cells if cell.data_type == "s"]
    assert {HOSTILE.replace("\n", " "), NAME, "<r><x></r>"} <= set(texts)
    assert any("census.md" in text for text in texts)


def test_squiggle_keeps_the_citation(hostile):
    assert "census.md" in render(hostile, ".squiggle").decode()


def test_the_tornado_has_a_bar_for_each_range(tuners):
    chart = ElementTree.fromstring(tornado_svg(tuners))
    bars = [
        (g.find("{*}text").text, float(g.find("{*}rect").get("width")))
        for g in chart.findall("{*}g")
    ]
    influences = uncertainty(tuners).influences
    assert [name for name, _ in bars] == [each.name for each in influences]
    ratio = (influences[0].share / influences[1].share) ** 0.5
    assert bars[0][1] / bars[1][1] == approx(ratio, rel=0.01)


@pytest.mark.parametrize(
    "values",
    [("1e-150 to 1e150", 0), ("1 to 9", 3), ("1 to 9", 1e9), ("1000 to 1000.001", 0), ("1e300", 0)],
)
def test_charts_are_sound_at_any_scale(values):
    sheet = worksheet("[a] - [b]", dict(zip("ab", values, strict=True)))
    for chart in (tornado_svg(sheet), density_svg(sheet)):
        assert bool(chart) == (" to " in values[0])
        assert "nan" not in chart and "inf" not in chart
        assert not chart or ElementTree.fromstring(chart).get("fill") == "currentColor"


@pytest.mark.parametrize("basis", ["guess", "prose"])
@pytest.mark.parametrize("suffix", FORMATS)
def test_an_estimate_without_a_formula_exports(tuners, tmp_path, basis, suffix):
    file = tmp_path / f"out{suffix.upper()}"
    export(tuners.model_copy(update={"basis": basis, "formula": None, "factors": ()}), file)
    if suffix == ".xlsx":
        assert page_of(file.read_bytes())["B3"].value == approx(90)
    else:
        assert "About 90" in file.read_text(encoding="utf-8")
