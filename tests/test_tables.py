import io
from datetime import date

import openpyxl
import pytest

from fermi_mcts import InputError, _tables
from fermi_mcts._tables import decode, read_rows
from fermi_mcts._workbooks import NumericCell, read_workbook

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]
WESTERN = ["van;35.000 €;2100\n", "site,area (m²),date\nYork,4,x\n", "item,cost (£)\nrent,£4,200\n"]


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Fleet"
    book.active.append([])
    book.active.append([" van ", 1.25, 0.6, 1200, date(2025, 3, 1), "1,5"])
    book.active["C2"].number_format = "0%"
    book.active["D2"].number_format = "#,##0\\ [$€-407]"
    book.create_sheet("Scratch").sheet_state = "hidden"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def cells(content, name):
    return {sheet.name: sheet.as_text() for sheet in read_workbook(content, name)}


@pytest.mark.parametrize("text", WESTERN)
@pytest.mark.parametrize("codec", ["cp1252", *UNICODE])
def test_a_short_file_decodes(text, codec):
    assert decode(text.replace("\n", "\r\n").encode(codec), "a.txt") == text


TAKEN_FOR_1250 = pytest.mark.xfail(reason="It is as likely to be Windows-1250.", strict=True)


@pytest.mark.parametrize("codec", [pytest.param("cp1252", marks=TAKEN_FOR_1250), *UNICODE])
def test_a_file_with_one_sign_beyond_ascii_decodes(codec):
    text = "site,area (m²)\nYork,4\n"
    assert decode(text.replace("\n", "\r\n").encode(codec), "a.txt") == text


@pytest.mark.parametrize(("text", "codec"), [("Склад большой", "cp1251"), ("東京の人口", "cp932")])
def test_other_scripts_decode(text, codec):
    assert decode(text.encode(codec), "a.txt") == text


def test_a_workbooks_cells_keep_their_signs():
    [(sheet, [(line, row)])] = cells(workbook(), "a.xlsx").items()
    assert (sheet, line, row) == ("Fleet", 2, ["van", "1.25", "60%", "1200 €", "2025-03-01", "1,5"])
    assert [cell for cell in row if isinstance(cell, NumericCell)] == row[1:4]


def test_a_csv_files_rows_keep_their_lines():
    rows = read_rows("Title\na;b\n\nx;1,5\n", "a.csv")
    assert list(rows) == [(1, ["Title"]), (2, ["a", "b"]), (4, ["x", "1,5"])]


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods"])
def test_a_damaged_workbook_is_named(name):
    with pytest.raises(InputError, match=f"{name} is damaged"):
        cells(workbook()[:900], name)


def test_a_workbook_that_unzips_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(_tables, "LARGEST_UNZIPPED", 100)
    with pytest.raises(InputError, match="over 100 bytes unzipped"):
        cells(workbook(), "a.xlsx")
