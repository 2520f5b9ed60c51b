"""What the exports hold, and that text stays text in each."""

import csv
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pytest
from markdown_it import MarkdownIt
from pytest import approx
from varied_sheets import SOLVED, TEXTS, estimate

from fermi_mcts import InputError, calc
from fermi_mcts._api import estimate_of, uncertainty, worksheet
from fermi_mcts._export import FORMATS, export, render
from fermi_mcts._export.charts import density_svg, tornado_svg
from fermi_mcts._export.page import notebook_html
from fermi_mcts._sheet import Case, Citation

HOSTILE = '=HYPERLINK("http://example.com") <script>alert(1)</script> ![x](y) | *z*\nanswer = 1'
NAME = "=1+1 <img src=x> | `a`"


@pytest.fixture
def hostile():
    sheet = worksheet(f"[{NAME}] * 2", {NAME: "1 to 4"}).sheet
    citation = Citation(document="<b>census.md", quote="<script>Some 2,000 live here")
    said = {"citation": citation, "source": "document", "note": "=2+2", "heading": "=3+3"}
    case = Case(name="=4+4 <b>", values=((NAME, "7"),))
    sheet = sheet.with_lines(sheet.lines[0].model_copy(update=said))
    found = estimate_of(sheet.model_copy(update={"cases": (case,)}))
    return found.model_copy(update={"question": HOSTILE, "warnings": ("<r><x></r>", HOSTILE)})


def page_of(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options).active


def rows_of(estimate, **options):
    return {row[0].value: row[1:] for row in page_of(render(estimate, ".xlsx"), **options).rows}


def test_the_workbook_works_in_the_units_that_were_typed():
    rows = rows_of(estimate("fleet"))
    cell = {name: row[0].coordinate for name, row in rows.items()}
    names = list(rows)
    order = ["Inputs", "vans", "price per L", "Unit conversions", "days per year", "Steps", "fuel"]
    assert sorted(order, key=names.index) == order
    assert [rows[name][0].value for name in ("vans", "price per L")] == [40, 1.7]
    assert [rows[name][0].value for name in ("days per year", "km per 100km")] == [365.25, 100]
    yearly = cell["days per year"].replace("B", "$B$")
    assert rows["answer"][0].value == f"={cell['fuel']} * {cell['price per L']} * {yearly}"
    assert [each.value for each in rows["Inputs"][:3]] == ["Base", "more vans", "in miles"]
    assert [each.value for each in rows["vans"][1:3]] == [60, f"=${cell['vans']}"]
    assert (rows["fuel"][5].value, rows["vans"][-1].value) == ("L/day", "from the question")
    formats = [rows[name][0].number_format for name in ("share of days worked", "price per L")]
    assert formats == ["#,##0.0%", "#,##0.00"]


def test_b3_is_in_the_estimates_unit_and_a_viewer_that_does_not_calculate_sees_it():
    tea = worksheet("[cups] * 250 mL * 2 weeks", {"cups": "800 to 1250 per day"}, unit="gallon")
    tea = estimate_of(tea.sheet, unit="m**3")
    page = page_of(render(tea, ".xlsx"), data_only=True)
    assert (page["B3"].value, page["C3"].value) == (approx(3.5), "m³")
    assert {"volume", "period"} <= rows_of(tea).keys()


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_documents_carry_subtotals_cases_and_one_range(suffix):
    text = render(estimate("fleet"), suffix).decode()
    assert "450 litres per day" in text and "more vans: €420,000 per year" in text
    assert text.count("220,000 to 350,000") == 1


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_documents_carry_tables_and_each_member_s_range(suffix):
    text = render(estimate("market"), suffix).decode()
    assert all(each in text for each in ("2031", "260,000,000", "10 to 14", "last census"))


def test_charts_are_in_the_headlines_unit():
    wait = estimate_of(worksheet("[a] * 2", {"a": "2 to 4 hour"}).sheet, unit="s")
    for chart in (tornado_svg(wait), density_svg(wait)):
        texts = [each.text for each in ElementTree.fromstring(chart).findall("{*}text")]
        assert texts[0].endswith("(hour)") and all(2 <= float(tick) <= 12 for tick in texts[1:])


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
    formulas = [cell.value for cell in cells if cell.data_type == "f"]
    assert formulas and all(
        re.fullmatch(r"=(Sensitivity!)?[A-H$]+\d+( \* 2)?", e) for e in formulas
    )
    assert not any(cell.hyperlink for cell in cells)
    texts = [cell.value.strip() for cell in cells if cell.data_type == "s"]
    assert {HOSTILE.replace("\n", " "), NAME, "<r><x></r>", "=3+3", "=4+4 <b>"} <= set(texts)
    assert any("census.md" in text for text in texts)


def rows_in(estimate):
    return list(csv.reader(io.StringIO(render(estimate, ".csv").decode("utf-8-sig"))))


def drawn(estimate, tag):
    return ElementTree.fromstring(render(estimate, ".svg")).findall(f"{{*}}{tag}")


def texts_of(estimate):
    return [each.text or "" for each in drawn(estimate, "text")]


def test_text_stays_text_in_plain_cells_and_in_the_chart(hostile):
    cells = [cell for row in rows_in(hostile) for cell in row]
    assert f"'{NAME}" in cells and not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert {NAME, "=4+4 <b>"} <= set(texts_of(hostile))
    assert not Parsed(render(hostile, ".svg").decode()).tags & {"script", "img", "b"}


def test_members_stay_text():
    members = ["@SUM(A1)", "<b>&'x", "+1-1"]
    lines = "".join(f"cost[{each}] = ${n}\n" for n, each in enumerate(members, 1))
    index = f"each site: {', '.join(members)}"
    found = calc(f"# No XML has \uffff.\n{index}\n{lines}answer = sum([cost])\ncase a'/b: ")
    assert {"@SUM(A1)", "<b>&'x", "+1-1"} <= set(texts_of(found))
    assert "'@SUM(A1)" in [cell for row in rows_in(found) for cell in row]
    book = openpyxl.load_workbook(io.BytesIO(render(found, ".xlsx")))
    assert [cell.value for cell in book["Tables"][3][2:4]] == members[:2]
    assert book.sheetnames == ["Estimate", "Tables", "Tables 1 a b"]
    assert not Parsed(render(found, ".html").decode()).tags & {"b"}


def test_plain_cells_hold_the_lines_and_a_table_with_its_totals():
    market = estimate("market")
    rows = rows_in(market)
    assert len(set(map(len, rows))) == 1
    named = {row[0]: row[1:] for row in rows}
    assert list(map(float, named["Answer"][:3])) == approx(
        [market.value, market.interval.low, market.interval.high]
    )
    assert named["growth"][:4] == ["6", "4", "9", "%"]
    assert named["revenue"][0] == "" and named["revenue (EUR/year)"][-1] == "Total (EUR)"
    spain = [49e6 * 0.03 * 72 * 1.06**n for n in range(5)]
    assert list(map(float, named["Spain"])) == approx([*spain, sum(spain)])
    assert float(named["Total (EUR/year)"][-1]) == approx(market.value)


def test_years_are_drawn_as_a_line_inside_its_band():
    market = estimate("market")
    assert {"2027", "2031", "Total 1.97 billion", "Spain 134 million"} <= set(texts_of(market))
    [band], total = drawn(market, "polygon"), drawn(market, "polyline")[-1]
    ends, line = ([float(e.split(",")[1]) for e in x.get("points").split()] for x in (band, total))
    assert all(low > y > high for low, y, high in zip(ends[:5], line, ends[:4:-1], strict=True))


def test_members_are_drawn_as_bars_from_zero():
    sheet = "each site: A, B\ncost[A] = $100\ncost[B] = $250.50\nanswer = sum([cost])"
    _, first, second = (float(each.get("width")) for each in drawn(calc(sheet), "rect"))
    assert second / first == approx(2.505, rel=0.01) and "250.50" in texts_of(calc(sheet))


@pytest.mark.parametrize(
    ("lines", "caption"),
    [
        (
            "want: %; growth = 2%; growth[B] = 9%; sales = $4/year * (1 + [growth]) ^ [year]; "
            "answer = sum([sales[A]]) / sum([sales])",
            "sales by year (USD/year)",
        ),
        ("want: m3/year; use = 9 L/day; use[B] = 5 L/day; y = sum([use])", "use by site (m³/year)"),
        (
            "bill = $0.40/server/hour * 9 server * [year]; y = sum([bill])",
            "bill by year (USD/year)",
        ),
    ],
)
def test_the_chart_is_of_the_nearest_line_in_the_headline_s_unit(lines, caption):
    found = calc(f"each site: A, B; each year: 1 to 3; {lines}".replace("; ", "\n"))
    assert any(each.startswith(caption) for each in texts_of(found))


def test_a_point_s_label_keeps_off_the_axes():
    found = calc("each year: 2026 to 2030\nx = €401 * ([year] - 2027)\nanswer = sum([x])")
    heights = {each.text: float(each.get("y")) for each in drawn(found, "text")}
    assert heights["2026"] - heights["-401"] > 20


@pytest.mark.parametrize("suffix", [".md", ".html", ".svg", ".csv"])
def test_a_solution_says_what_was_solved_for(suffix):
    assert "Solved for customers: about" in render(estimate("break-even"), suffix).decode()


def test_an_exact_solution_is_drawn_where_the_line_crosses_its_target():
    solved = calc("cups = ? cup\nprofit = [cups] * $2.50/cup - $400", solve="cups", target=0)
    target, profit = (each.get("points").split() for each in drawn(solved, "polyline")[-2:])
    assert set(target) & set(profit) == {profit[3]} and "160" in texts_of(solved)
    assert ["profit", "0"] in [row[:2] for row in rows_in(estimate("break-even"))]


def test_a_sheet_without_indexes_is_drawn_as_its_range_and_what_drives_it():
    texts = texts_of(estimate("fleet"))
    assert texts.index("more vans") < texts.index("fuel use of a van") < texts.index("62%")


@pytest.mark.parametrize(("name", "worksheet"), [("market", "Tables"), ("fleet", "Sensitivity")])
def test_the_workbook_s_chart_is_drawn_from_its_cells(name, worksheet):
    [chart] = page_of(render(estimate(name), ".xlsx"))._charts
    assert all(each.val.numRef.f.startswith(f"{worksheet}!") for each in chart.series)
    assert len(chart.series) == {"market": 4, "fleet": 2}[name]


@pytest.mark.parametrize("name", TEXTS | SOLVED)
def test_a_sheet_reads_back_to_the_same_answer_and_has_a_sound_chart(name):
    ours = estimate(name)
    back = calc(render(ours, ".fermi").decode())
    assert (back.value, back.interval) == (ours.value, ours.interval)
    assert not re.search(r"\b(nan|inf)\b", render(ours, ".svg").decode())


def test_too_many_formulas_are_refused():
    cases = "".join(f"case {n}: size = {n}\n" for n in range(2, 5))
    large = calc(
        f"each a: 1 to 300\neach b: 1 to 300\nsize = 1\n{cases}x = sum([a] * [b] * [size])"
    )
    with pytest.raises(InputError, match="may have 250,000"):
        render(large, ".xlsx")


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
    assert not re.search(r"\b(nan|inf)\b", render(sheet, ".svg").decode())
    for chart in (tornado_svg(sheet), density_svg(sheet)):
        assert bool(chart) == (" to " in values[0])
        assert "nan" not in chart and "inf" not in chart
        assert not chart or ElementTree.fromstring(chart).get("fill") == "currentColor"


@pytest.mark.parametrize("basis", ["guess", "prose"])
@pytest.mark.parametrize("suffix", FORMATS)
def test_an_estimate_without_a_formula_exports(tuners, tmp_path, basis, suffix):
    file = tmp_path / f"out{suffix.upper()}"
    bare = {"basis": basis, "sheet": None, "formula": None, "factors": ()}
    export(tuners.model_copy(update=bare), file)
    if suffix == ".xlsx":
        assert page_of(file.read_bytes(), data_only=True)["B3"].value == approx(90)
    elif suffix == ".fermi":
        assert calc(file.read_text(encoding="utf-8")).value == approx(90)
    else:
        assert "About 90" in file.read_text(encoding="utf-8")


def test_a_slide_draws_a_case_in_another_unit_on_the_same_axis():
    found = calc("trip = 9 to 11 km\nanswer = [trip] * 2\ncase far: trip = 9 to 11 miles")
    chart = render(found, ".svg").decode()
    ticks = {label: float(x) for x, label in re.findall(r'<text x="([\d.]+)"[^>]*>(\d+)<', chart)}
    far = max(map(float, re.findall(r'<circle cx="([\d.]+)', chart)))
    assert ticks["30"] < far < ticks["35"]  # 19.9 miles are 32 km.
