"""However a table or a note is laid out and saved, it gives the same figures or says why not."""

import io
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from loaded import (
    cells,
    docx,
    fonts,
    html,
    load,
    named,
    origins,
    pdf,
    stream,
    typeset,
    word_table,
    xlsx,
)
from pypdf.generic import ArrayObject, NameObject, NumberObject, RectangleObject, TextStringObject

from fermi_mcts._documents import index_of

HEAD = ["site", "staff", "gas (kWh)"]
YORK, HULL = ["York", "12", "1800"], ["Hull", "3", "95"]
SENTENCE = "Each parcel weighs 2.5 kg."


def boxed(content):
    return html([content])


def in_a_form(operators):
    """Drawn from an object of its own, as a page is that was placed in another."""

    def finish(writer):
        box = RectangleObject([0, 0, 600, 800])
        form = stream(operators, Subtype=NameObject("/Form"), BBox=box, Resources=fonts())
        writer.pages[0]["/Resources"].update(named(XObject=named(X=writer._add_object(form))))

    return pdf("/X Do", finish=finish)


def filled_in(before, typed, after):
    def finish(writer):
        drawn = f"BT /F 12 Tf 0 4 Td ({typed}) Tj ET"
        box = RectangleObject([0, 0, 18, 16])
        look = stream(drawn, Subtype=NameObject("/Form"), BBox=box, Resources=fonts())
        field = named(
            Subtype=NameObject("/Widget"),
            FT=NameObject("/Tx"),
            F=NumberObject(4),
            T=TextStringObject("mass"),
            V=TextStringObject(typed),
            Rect=RectangleObject([160, 696, 178, 712]),
            AP=named(N=writer._add_object(look)),
        )
        fields = ArrayObject([writer._add_object(field)])
        writer.pages[0].update(named(Annots=fields))
        writer.root_object.update(named(AcroForm=named(Fields=fields)))

    return pdf(f"BT /F 12 Tf 50 700 Td ({before}) Tj 130 0 Td ({after}) Tj ET", finish=finish)


def far_blank():
    book = openpyxl.load_workbook(io.BytesIO(xlsx([HEAD, YORK, HULL])))
    book.active["XFD3000"].number_format = "0%"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return index_of([tmp_path])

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
    "total.pdf": pdf([HEAD, YORK], [["Page 2"], HEAD, HULL, ["", "15", "1895"]]),
    "sideways.pdf": pdf(f"0 1 -1 0 750 0 cm {typeset([HEAD, YORK, HULL])}"),
    "turned.pdf": pdf([HEAD, YORK, HULL], finish=lambda writer: writer.pages[0].rotate(90)),
    "placed.pdf": in_a_form(typeset([HEAD, YORK, HULL])),
    "marked.pdf": pdf(
        typeset([HEAD, YORK, HULL]).replace("(95) Tj", "(95) Tj /F 7 Tf 4 Ts (2) Tj")
    ),
    "long label.pdf": pdf([HEAD, YORK, ["and district"], HULL]),
    "tabbed.txt": "Bills\n\n" + "\n".join(map("\t".join, [HEAD, YORK, HULL])),
    "wrapped cell.pdf": pdf(
        typeset([HEAD, [], YORK, [], HULL])
        .replace("(York) Tj", "(York) Tj 0 -14 Td (North) Tj")
        .replace("(gas (kWh)) Tj", "(gas) Tj 0 -14 Td ((kWh)) Tj")
    ),
    "tight.pdf": pdf(typeset([HEAD, YORK, HULL]).replace("Tf 350", "Tf 228")),
    "plain.docx": docx(word_table(HEAD, YORK, HULL)),
    "text.xlsx": xlsx([[], ["Bills"], [], HEAD, YORK, HULL]),
    "far blank.xlsx": far_blank(),
    "sum.xlsx": xlsx([HEAD, YORK, HULL, ["Both", "=SUM(B2:B3)", "=SUM(C2:C3)"]]),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_column_is_read_whole(saved, name):
    index = saved(name, TABLES[name])
    table = index.database.tables[0]
    found = cells(index.database, table)["gas"]
    assert (found, table.column("gas").unit, index.notices) == ([1800, 95], "kWh", [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", html(HEAD, ["rowspan=2>York", "rowspan=2>12", "1800"], ["95"])),
        ("a.xlsx", xlsx([HEAD, ["York", 12, 1800], [None, None, 95]], merged=["A2:A3", "B2:B3"])),
    ],
)
def test_a_merged_label_is_repeated_and_a_merged_amount_is_not(name, content):
    found = cells(load({name: content}))
    assert (found["site"], found["staff"]) == (["York"] * 2, [12, None])


RENTS = [["year", "team", "rent"], [2024, "a", 2000], [None, "b", None], [2025, "c", 750]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xlsx", xlsx(RENTS, merged=["A2:A3", "C2:C3"])),
        ("a.xlsx", xlsx([RENTS[0], [2024, "a", "€2,000"], *RENTS[2:]], merged=["A2:A3", "C2:C3"])),
        (
            "a.html",
            html(RENTS[0], ["rowspan=2>2024", "a", "rowspan=2>2000"], ["b"], ["2025", "c", "750"]),
        ),
    ],
    ids=["number", "text", "html"],
)
def test_a_merged_year_is_repeated_and_an_amount_that_looks_like_one_is_not(name, content):
    found = cells(load({name: content}))
    assert [day[:4] for day in found["year"]] == ["2024", "2024", "2025"]
    assert found["rent"] == [2000, None, 750]


def test_a_name_that_is_merged_over_columns_joins_each():
    rows = [["site", "gas (kWh)", None], [None, "day", "night"], ["York", 3, 9]]
    database = load({"a.xlsx": xlsx(rows, merged=["A1:A2", "B1:C1"])})
    assert cells(database) == {"site": ["York"], "gas day": [3], "gas night": [9]}
    assert database.tables[0].column("gas night").unit == "kWh"


def test_a_table_runs_on_until_another_has_its_own_title():
    database = load({"a.pdf": pdf([HEAD, YORK], [HULL], [HULL], [["Plan"], HEAD, HULL])})
    assert origins(database) == [*[("a.pdf, pages 1-3", None)] * 3, ("a.pdf, page 4", None)]
    assert cells(database)["section"] == [None, None, None, "Plan"]


@pytest.mark.parametrize(
    ("header", "code", "stored", "value", "unit"),
    [
        ("revenue", '"R$" #,##0.00', 1000, 1000, "BRL"),
        ("revenue", "#,##0\\ [$€-407]", 1000, 1000, "EUR"),
        ("revenue", '_("$"* #,##0_);_("$"* \\(#,##0\\)', -5, -5, "USD"),
        ("revenue (CAD)", '"$"#,##0', 1000, 1000, "CAD"),
        ("revenue (EUR)", "[$£-809]#,##0", 1000, 1000, "EUR"),
        ("revenue (EUR thousands)", "#,##0,", 1_200_000, 1_200_000, "EUR"),
        ("revenue (EUR)", "#,##0,", 1_200_000, 1_200_000, "EUR"),
        ("revenue (EUR)", '#,##0,"k"', 1_200_000, 1_200_000, "EUR"),
        ("revenue (EUR)", '0.0"m"', 1.5, 1_500_000, "EUR"),
        ("revenue (€m)", '0.0"m"', 1.5, 1_500_000, "EUR"),
        ("revenue", '"£"0.0,,"m"', 1_500_000, 1_500_000, "GBP"),
        ("depth", '0.0"m"', 1.5, 1.5, "m"),
        ("mass", '0.0 "kg"', 1.5, 1.5, "kg"),
        ("share", "0%", 0.15, 0.15, "%"),
        ("share (%)", "0.0%", 0.15, 0.15, "%"),
        ("share", '0"%"', 15, 0.15, "%"),
        ("time", "[h]:mm", timedelta(hours=7.5), 7.5, "hour"),
    ],
)
def test_a_number_format_tells_what_the_header_does_not(header, code, stored, value, unit):
    [table] = load({"a.xlsx": xlsx([["site", header], ["York", stored]], {"B": code})}).tables
    assert (table.columns[1].low, table.columns[1].unit) == (pytest.approx(value), unit)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_each_kind_of_workbook_reads_alike(suffix):
    """LibreOffice saved all three from one workbook, which has a hidden tab too."""
    database = index_of([Path(__file__).parent / "workbooks" / f"formats.{suffix}"]).database
    found, [table] = cells(database), database.tables
    assert (found.pop("ratio")[1], table.column("ratio").unreadable) == (0.5, 1)
    assert found == {
        "region": ["north", "north"],
        "day": ["2025-03-04", "2025-04-03"],
        "share": [0.15, 0.07],
        "revenue": [1000, 2000],
        "cost": [1_200_000, 800_000],
        "profit": [1_500_000, 500_000],
        "margin": [0.2, 0.3],
    }
    assert [each.unit for each in table.columns[2:7]] == ["%", "BRL", "EUR", "EUR", "%"]


def test_a_formula_that_was_never_computed_is_unknown():
    with xlsxwriter.Workbook(saved_as_zero := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["tank", "A", "B", "C"])
        sheet.write_column(0, 1, ["volume", "=20*50", 0])
        sheet.write_formula(3, 1, "=2*100", None, 200)
    saved_bare = xlsx([["tank", "volume"], ["A", "=20*50"], ["B", 0], ["C", 200]])
    for content in (saved_as_zero.getvalue(), saved_bare):
        assert cells(load({"a.xlsx": content}))["volume"] == [["=20*50"], 0, 200]


@pytest.mark.parametrize(
    ("name", "text", "codec"),
    [
        ("a.csv", "town;sales\nŁódź;120\nKraków;340\n", "cp1250"),
        ("a.csv", "城市,销售额\n北京,120\n上海,340\n", "gbk"),
        ("a.csv", "cidade,preço médio\nSão Paulo,120\nBelém,340\n", "cp1252"),
        ("a.html", f"<meta charset=koi8-r>{html(['a', 'b'], ['Омск', '120'])}", "koi8-r"),
        ("a.html", html(["a", "b"], ["Köln", "120"]), "utf-8"),
        ("a.html", html(["a", "b"], ["Köln", "120"]), "utf-16"),
    ],
)
def test_text_is_read_in_its_own_encoding(name, text, codec):
    found = cells(load({name: text.encode(codec)}))
    assert all(x in text for x in [*found, *next(iter(found.values()))])


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def with_hidden(look, styles=""):
    shown = run("2.5 kg.", '<w:vanish w:val="0"/>')
    return docx(f"<w:p>{run('Each parcel weighs ')}{run('9', look)}{shown}</w:p>", styles)


PROSE = {
    "escaped.md": "Each parcel weighs 2\\.5 kg.",
    "struck.md": "Each parcel weighs ~~4~~ 2.5 kg.",
    "comment.md": "<!-- Each parcel weighs 4 kg. -->\nEach parcel weighs 2.5 kg.",
    "indented.txt": "\n        Each parcel\n        weighs 2.5 kg.",
    "ruled.txt": "Each parcel weighs 2.5 kg.\n----------",
    "struck.html": "Each parcel weighs <strike>4</strike> 2.5 kg.",
    "boxed.html": boxed(f"<p>Our vans are red.</p><p>{SENTENCE}</p>"),
    "notes.xlsx": xlsx({"Sites": [HEAD, YORK], "Notes": [["About"], [SENTENCE]]}),
    "columns.pdf": pdf(
        "BT /F 12 Tf 50 700 Td (Each parcel) Tj 0 -14 Td (weighs 2.5 kg.) Tj 0 -14 Td"
        " (Our vans are red.) Tj 250 28 Td (The hall is large and has) Tj"
        " 0 -14 Td (nine doors.) Tj ET"
    ),
    "hidden.docx": with_hidden("<w:vanish/>"),
    "styled.docx": with_hidden(
        '<w:rStyle w:val="Aside"/>',
        '<w:style w:type="character" w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>',
    ),
    "sideways.pdf": pdf(f"0 -1 1 0 -200 700 cm {typeset([[SENTENCE]])}"),
    "placed.pdf": in_a_form(typeset([[SENTENCE]])),
    "filled in.pdf": filled_in("Each parcel weighs", "2.5", "kg."),
}


@pytest.mark.parametrize("name", PROSE)
def test_prose_is_read_as_it_is_shown(saved, name):
    assert [each.text for each in saved(name, PROSE[name]).search("parcel", 5)] == [SENTENCE]


def test_a_raised_digit_in_a_pdf_stays_with_its_word(saved):
    drawn = "BT /F 12 Tf 50 700 Td (The hall has 40 m) Tj /F 7 Tf 5 Ts (2) Tj /F 12 Tf 0 Ts"
    index = saved("a.pdf", pdf(f"{drawn} ( of floor.) Tj ET"))
    assert index.search("hall", 1)[0].text == "The hall has 40 m² of floor."


def far_value():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(saved := io.BytesIO())
    return saved.getvalue()


UNREAD = {
    "deep.html": ("<div>" * 1500, "is damaged"),
    "lines.html": (html(HEAD, YORK, HULL, ["Bath", "1", "85<br>120"]), "is not understood"),
    "lines.csv": ('site,gas\nYork,1\nHull,2\nBath,"85\n120"', "is not understood"),
    "names.csv": ("site,gas", "holds no text or rows of data"),
    "nameless.csv": ("York,depot,12,1800", "the columns need names"),
    "formula.xlsx": (xlsx([HEAD, YORK, ["Hull", 3, "=B3*9"]]), "has no saved value"),
    "vast.xlsx": (far_value(), "a sheet of over 10,000,000 cells"),
    "long.csv": ("a,b\n" * 4_000_001, "over 4,000,000 rows"),
    "wide.csv": ("".join(f"gas {n}," for n in range(601)) + "\n" + "1," * 601, "over 600 columns"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_is_left_unread_is_named(saved, name):
    content, cause = UNREAD[name]
    saved("notes.md", "We have 4 vans.")
    [notice] = saved(name, content).notices
    assert name in notice
    assert cause in notice


@pytest.mark.parametrize(
    ("file", "name", "value", "unit"),
    [
        ("semicolon-3-decimals.csv", "mass", 1.25, "kg"),
        ("semicolon-euro.csv", "price", 35_000, "EUR"),
        ("quoted-decimal-commas.csv", "mass", 2100, "kg"),
        ("header-000.csv", "population", 5.3e6, ""),
        ("title-in-thousands.csv", "population", 5.3e6, ""),
        ("units-row.csv", "population", 5.3e6, ""),
    ],
)
def test_the_shared_files_read_right(shared_data, file, name, value, unit):
    database = index_of([shared_data / "files" / "misread" / file]).database
    assert (cells(database)[name][0], database.tables[0].column(name).unit) == (value, unit)
