"""However a table or a note is laid out and saved, it gives the same figure or says why not."""

import io

import openpyxl
import pypdf
import pytest

from fermi_mcts._documents import index_of
from fermi_mcts._documents.headers import read_header, read_title
from fermi_mcts._facts.knowledge import Knowledge
from fermi_mcts._units import parse_value
from fermi_mcts._units.vocabulary import CURRENCY_SIGN

HEAD = ["site", "staff", "gas (kWh)"]
YORK, HULL = ["York", "12", "1800"], ["Hull", "3", "95"]


def pdf(*pages):
    writer, name = pypdf.PdfWriter(), pypdf.generic.NameObject
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = pypdf.generic.DictionaryObject({name(k): name(v) for k, v in font.items()})
    for key in ("/F", "/Font"):
        fonts = pypdf.generic.DictionaryObject({name(key): fonts})
    for rows in pages:
        page = writer.add_blank_page(600, 800)
        page[name("/Resources")] = fonts
        shown = [
            f"BT /F 12 Tf {50 + 150 * x} {700 - 20 * y} Td ({cell}) Tj ET"
            for y, cells in enumerate(rows)
            for x, cell in enumerate(cells)
            if cell
        ]
        content = pypdf.generic.DecodedStreamObject()
        content.set_data("\n".join(shown).encode())
        page.replace_contents(content)
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def html(*rows):
    """A cell that starts with "rowspan" has its attributes before a ">"."""
    cells = [[f"<td {x}" if x.startswith("rowspan") else f"<td>{x}" for x in row] for row in rows]
    return f"<table>{''.join('<tr>' + '</td>'.join(row) + '</td></tr>' for row in cells)}</table>"


def boxed(content):
    return html([content])


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [tmp_path]

    return save


TABLES = {
    "corner.md": "||staff|gas (kWh)|\n|-|-|-|\n|York|12|1800|\n|Hull|3|95|",
    "bar.md": "|site|staff|gas (kWh)|\n|-|-|-|\n|York \\| N|12|1800|\n|Hull|3|95|",
    "open.md": "site | gas (kWh)\n--- | ---\nYork | 1800\nHull | 95",
    "bar.html": html(HEAD, ["York | N", "12", "1800"], HULL),
    "label.html": html(HEAD, ["rowspan=2>York", "12", "1800"], ["3", "95"]),
    "amount.html": html(HEAD, ["York", "rowspan=2>12", "1800"], ["Hull", "95"]),
    "indented.html": html(HEAD, YORK, HULL).replace("><", ">\n  <"),
    "unclosed.html": html(HEAD, YORK, HULL).replace("</td>", "").replace("</tr>", ""),
    "nested.html": boxed(html(HEAD, YORK, HULL)),
    "styled.html": html(HEAD, ["York", "12", "<i>18</i>00"], HULL),
    "hidden.html": html(HEAD, ["York", "12", "<span style='display:none'>7</span>1800"], HULL),
    "lead.html": f"<p>We serve thousands of customers.</p>{html(HEAD, YORK, HULL)}",
    "Thousand Oaks.csv": "site,gas (kWh)\nYork,1800\nHull,95",
    "bar.pdf": pdf([HEAD, ["York | N", "12", "1800"], HULL]),
    "gap.pdf": pdf([HEAD, ["York", "", "1800"], HULL]),
    "corner.pdf": pdf([["", *HEAD[1:]], YORK, HULL]),
    "wrapped.pdf": pdf([["", "all", "gas"], ["site", "staff", "(kWh)"], YORK, HULL]),
    "footer.pdf": pdf([HEAD, YORK, HULL, *[[]] * 20, ["Annual report", "", "7"]]),
    "runs on.pdf": pdf([HEAD, YORK], [HULL]),
    "repeats.pdf": pdf([HEAD, YORK], [HEAD, HULL]),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_column_is_read_whole(saved, name):
    index = index_of(saved(name, TABLES[name]))
    [gas] = [table.measures["gas"] for table in index.tables("gas") if "gas" in table.measures]
    assert (gas.values, gas.stated_units, index.notices) == ([1800, 95], {"kWh"}, [])


def test_a_merged_label_is_repeated_and_a_merged_amount_is_not(saved):
    page = html(HEAD, ["rowspan=2>York", "rowspan=2>12", "1800"], ["95"])
    [table] = index_of(saved("a.html", page)).tables("gas")
    assert (table.labels["site"], table.measures["staff"].values) == (["York"] * 2, [12, None])


def test_a_table_runs_on_until_another_has_its_own_title(saved):
    index = index_of(saved("a.pdf", pdf([HEAD, YORK], [HULL], [HULL], [["Plan"], HEAD, HULL])))
    assert {each.document for each in index.tables("gas")} == {"a.pdf, pages 1-3", "a.pdf, page 4"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Each parcel weighs 2\\.5 kg."),
        ("a.md", "Each parcel weighs ~~4~~ 2.5 kg."),
        ("a.md", "<!-- Each parcel weighs 4 kg. -->\nEach parcel weighs 2.5 kg."),
        ("a.html", "Each parcel weighs <strike>4</strike> 2.5 kg."),
        ("a.html", boxed("<p>Our vans are red.</p><p>Each parcel weighs 2.5 kg.</p>")),
    ],
)
def test_prose_is_read_as_it_is_shown(saved, name, text):
    knowledge = Knowledge.of("?", docs=saved(name, text), facts=False)
    assert knowledge.find("weight of a parcel", "kg").quantity.value == 2.5


def merged():
    book = openpyxl.Workbook()
    for row in (HEAD, YORK, HULL):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(content := io.BytesIO())
    return content.getvalue()


UNREAD = {
    "deep.html": ("<div>" * 1500, "is damaged"),
    "lines.html": (html(HEAD, YORK, HULL, ["Bath", "1", "85<br>120"]), "is not understood"),
    "lines.csv": ('site,gas\nYork,1\nHull,2\nBath,"85\n120"', "is not understood"),
    "merged.xlsx": (merged(), "row 3: the first cell is blank or merged"),
    "names.csv": ("site,gas", "holds no text or rows of data"),
    "nameless.csv": ("York,depot,12,1800", "the columns need names"),
    "stray.pdf": (pdf([HEAD, YORK, ["and district"], HULL]), "the columns need names"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_is_left_unread_is_named(saved, name):
    content, cause = UNREAD[name]
    saved("notes.md", "We have 4 vans.")
    [notice] = index_of(saved(name, content)).notices
    assert name in notice
    assert cause in notice


@pytest.mark.parametrize("sign", CURRENCY_SIGN.replace("\\", "").split("|"))
def test_headers_know_every_currency_sign(sign):
    unit = parse_value(f"{sign}1").quantity.unit
    for written, scale in {"{}": 1, "{}k": 1e3, "k{}": 1e3, "{}000": 1e3, "{}m": 1e6}.items():
        header = read_header(f"rent ({written.format(sign)})")
        assert (header.unit, header.scale) == (unit, scale), written
    assert read_header(f"price per kg {sign}").unit == f"{unit}/kg"
    assert read_title([f"A budget of {sign}5m"]).multiple == 1


@pytest.mark.parametrize(
    "title",
    [
        "Thousands of people",
        "Sales in thousands of units",
        "Thousand Tonnes",
        "Thousand EUR",
        "Thousand persons",
        "Herds (Thousand Cattle)",
    ],
)
def test_a_title_still_scales(title):
    assert read_title([title]).multiple == 1000


def test_an_area_in_capitals():
    assert read_header("FLOOR AREA (M2)").unit == read_header("floor area (m2)").unit != ""


@pytest.mark.parametrize(
    ("file", "name", "value", "unit"),
    [
        ("semicolon-3-decimals.csv", "mass of a parcel", 1.25, "kg"),
        ("semicolon-euro.csv", "price of a van", 35_000, "EUR"),
        ("quoted-decimal-commas.csv", "mass of a van", 2100, "kg"),
        ("header-000.csv", "population of Ireland", 5.3e6, ""),
        ("title-in-thousands.csv", "population of Ireland", 5.3e6, ""),
        ("units-row.csv", "population of Ireland", 5.3e6, ""),
        ("footnote.md", "population of Leeds", 812_000, ""),
    ],
)
def test_the_shared_files_read_right(shared_data, file, name, value, unit):
    knowledge = Knowledge.of("?", docs=[shared_data / "files" / "misread" / file], facts=False)
    assert knowledge.find(name, unit).quantity.to(unit).value == pytest.approx(value)
