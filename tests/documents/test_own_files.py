"""`docs`: each kind of file, what is said of gaps and disputes, and what is skipped."""

import io
import zipfile

import openpyxl
import pypdf
import pytest
from scripted import TUNERS, ScriptedModel

from fermi_mcts import InputError, estimate
from fermi_mcts._api.summary import standing
from fermi_mcts._documents import index_of
from fermi_mcts._facts.knowledge import Knowledge
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Quantity

SENTENCE = "Our office uses 180,000 kWh of gas a year."
ROWS = [["site", "floor area (m2)"], ["York", "1,200"], ["Hull", "85"]]
GUESS = Figure("our forklifts", Quantity(5), "model").factor()


def zipped(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return saved.getvalue()


def table(row, cell):
    return "".join(row.format("".join(cell.format(each) for each in cells)) for cells in ROWS)


def docx():
    text = "<w:p><w:r><w:t>{}</w:t></w:r></w:p>"
    rows = table("<w:tr>{}</w:tr>", f"<w:tc>{text}</w:tc>")
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = f"<w:body>{text.format(SENTENCE)}<w:tbl>{rows}</w:tbl></w:body>"
    return zipped({"word/document.xml": f"<w:document {space}>{body}</w:document>"})


def pdf(password=None, *, blank=False):
    writer, name = pypdf.PdfWriter(), pypdf.generic.NameObject
    writer.add_blank_page(600, 800)
    page = writer.add_blank_page(600, 800)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = pypdf.generic.DictionaryObject({name(k): name(v) for k, v in font.items()})
    for key in ("/F", "/Font"):
        fonts = pypdf.generic.DictionaryObject({name(key): fonts})
    page[name("/Resources")] = fonts
    content = pypdf.generic.DecodedStreamObject()
    shown = [
        f"BT /F 12 Tf {50 + 150 * x} {700 - 20 * y} Td ({cell}) Tj ET"
        for y, cells in enumerate([] if blank else [[SENTENCE], *ROWS])
        for x, cell in enumerate(cells)
    ]
    content.set_data("\n".join(shown).encode())
    page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def xlsx():
    book = openpyxl.Workbook()
    book.active.title = "Sites"
    for row in [["site", "floor area (m2)"], ["York", 1200], ["Hull", 85]]:
        book.active.append(row)
    book.create_sheet("Energy").append(["gas use of the office", 180000, "kWh/year"])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def html():
    rows = table("<tr>{}</tr>", "<td>{}</td>")
    footnoted = SENTENCE.replace("000", "000<sup>2</sup>")
    script = "<script>Our office uses 9 kWh of gas a year.</script>"
    return f"{script}<p>{footnoted}</p><table>{rows}</table>".encode()


def markdown():
    return f"{SENTENCE}\n\n{table('|{}' + chr(10), '{}|')}".encode()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes.md").write_text(SENTENCE)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "content", "places"),
    [
        ("a.docx", docx, ["a.docx", "a.docx"]),
        ("a.pdf", pdf, ["a.pdf, page 2", "a.pdf, page 2"]),
        ("a.xlsx", xlsx, ["a.xlsx, sheet Energy, row 1", "a.xlsx, sheet Sites, row 2"]),
        ("a.html", html, ["a.html", "a.html"]),
        ("a.md", markdown, ["a.md:1", "a.md, row 4"]),
    ],
)
def test_every_format_gives_the_same_figures(tmp_path, name, content, places):
    (tmp_path / name).write_bytes(content())
    knowledge = Knowledge.of("?", docs=[tmp_path / name])
    gas = knowledge.find("gas used by our office per year", "kWh/year")
    area = knowledge.find("floor area of York", "m^2")
    assert (gas.quantity.value, area.quantity.value) == (180_000, 1200)
    assert [gas.citation.document, area.citation.document] == places


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", lambda: pdf(blank=True), "holds no text: it may be a scan"),
        ("locked.pdf", lambda: pdf("secret"), "is locked with a password"),
        ("cut.xlsx", lambda: xlsx()[:2000], "is damaged"),
        ("cut.csv", lambda: b'site,gas\nYork,1\nHull,"2\n', "never closed"),
        ("logo.png", lambda: b"\x89PNG", "is not a spreadsheet"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_are_used(folder, name, content, cause):
    (folder / name).write_bytes(content())
    knowledge = Knowledge.of("?", docs=[folder])
    gas = knowledge.find("gas used by our office per year", "kWh/year")
    assert gas.quantity.value == 180_000
    [notice] = index_of([folder]).notices
    assert name in notice
    assert cause in notice


def test_an_oversized_file_is_skipped(folder):
    with (folder / "big.pdf").open("wb") as file:
        file.truncate(50_000_001)
    assert "big.pdf is over 50,000,000 bytes" in index_of([folder]).notices[0]


def test_files_are_indexed_again_only_when_they_change(folder):
    def bytes_read():
        told = []
        index_of([folder], lambda done, total: told.append((done, total)))
        return told[-1:]

    assert (bytes_read(), bytes_read()) == ([(len(SENTENCE),) * 2], [])
    (folder / "notes.md").write_text(SENTENCE.replace("180", "190"))
    found = Knowledge.of("?", docs=[folder]).find("gas use of the office", "kWh/year")
    assert found.quantity.value == 190_000


def test_two_files_that_disagree_are_both_shown(folder):
    (folder / "audit.csv").write_text("item,value,unit\ngas use of the office,150000,kWh/year\n")
    knowledge = Knowledge.of("How much gas does our office use?", docs=[folder])
    factor = knowledge.find("gas use of the office", "kWh/year").factor()
    assert (factor.low, factor.high) == (150_000, 180_000)
    [notice] = knowledge.notices([factor])
    assert all(each in notice for each in ("150,000", "audit.csv, row 2", "180,000", "notes.md:1"))


def test_a_gap_is_owned_up_to(folder):
    knowledge = Knowledge.of("How many forklifts do we have?", docs=[folder])
    assert knowledge.notices([GUESS]) == [
        'Not found in your files, so guessed: "our forklifts". Fill in your own.',
        "This answer uses no figure from your files.",
    ]
    assert "--docs" in Knowledge.of("How many forklifts do we have?").notices([GUESS])[0]
    assert Knowledge.of("How many forklifts are there?").notices([GUESS]) == []


def test_the_user_comes_before_files_and_files_before_references(tmp_path):
    (tmp_path / "a.txt").write_text("The population of Leeds is 812,000².")
    mine = Figure("Leeds population", Quantity(9), "user")

    def found(**sources):
        figure = Knowledge.of("?", **sources).find("population of Leeds", "")
        return figure and figure.source

    assert found(given=[mine], docs=[tmp_path]) == "user"
    assert (
        Knowledge.of("?", docs=[tmp_path]).find("population of Leeds", "").quantity.value == 812e3
    )
    assert (found(), found(facts=False)) == ("reference", None)


def test_the_library_takes_one_path(tmp_path):
    (tmp_path / "city.txt").write_text("Chicago has a population of 3 million.")
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-")
    result = estimate(TUNERS, model=ScriptedModel(), facts=False, docs=str(tmp_path))
    assert [each.value for each in result.factors if each.source == "document"] == [3e6]
    assert any("went unread: 1." in each for each in result.warnings)
    with pytest.raises(InputError, match="There is no file or folder"):
        estimate(TUNERS, model=ScriptedModel(), docs=tmp_path / "missing")


def test_a_guess_about_our_own_case_is_marked_in_the_answer(folder):
    question = TUNERS.replace("Chicago?", "Chicago, our city?")
    result = estimate(question, model=ScriptedModel(), facts=False, docs=folder)
    guessed = [line for line in result.sheet.lines if line.confidence is not None]
    assert {standing(line) for line in guessed} == {"guess: fill in"}
