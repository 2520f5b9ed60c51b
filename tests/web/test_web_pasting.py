"""Cells that are copied from a spreadsheet."""

import random

import pytest
from browsing import browser, button, download, field, line, open_sheet, paste, shows, site, tab
from playwright.sync_api import expect

from fermi_mcts import calc
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Line, Sheet, read_sheet
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.pasting import Paste, pasted
from fermi_mcts._web.reading import with_sheet

__all__ = ["browser", "site", "tab"]

BUDGET = "rent = €1\nfood = €1\nfun = €1\nanswer = [rent] + [food] + [fun]"
DRAFT = with_sheet(PageDraft(), read_sheet(BUDGET))


def added(text):
    return pasted(Paste(draft=DRAFT, key="spare", text=text)).lines


def filled(text, row=0, column=0):
    paste = Paste(draft=DRAFT, key=DRAFT.rows[row].key, column=column, text=text)
    return list(pasted(paste).fills.values())


def test_a_column_fills_lines_and_two_figures_for_one_are_refused(tab, site):
    open_sheet(tab, BUDGET, "€3")
    paste(field(tab, "rent"), "350\r\n140\r\n110\r\n")
    shows(tab, "€600")
    paste(tab.get_by_placeholder("Add a line"), "Refund\t2000\t-500")
    expect(tab.locator("#notice")).to_contain_text("has 2 figures")
    expect(line(tab, "Refund")).to_have_count(0)
    field(tab, "food").fill("10\n20")  # As when cells are dropped on it.
    shows(tab, "€380")
    button(tab, "Add a case").click()
    paste(field(tab, "food", "In case low"), "1\n2")
    expect(tab.locator(".case b")).to_have_text(["€380", "€353"])


def test_a_table_s_header_and_total_are_not_added_up(tab, site):
    button(tab, "Blank sheet").click()
    table = "Item\tCost\r\nRent\t€350\r\nFood\t€140\r\nFun\t€110\r\nTotal\t€600\r\n"
    paste(tab.get_by_placeholder("Add a line"), table)
    button(tab, "Add the lines up").click()
    shows(tab, "€600")
    expect(tab.locator("#sheet h3")).to_have_text("Item, Cost")
    assert download(tab, "Spreadsheet").suggested_filename.endswith(".xlsx")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a\t1,500\tEUR\nb\tEUR\t20", ["1,500 EUR", "EUR 20"]),
        ("a\t2,000\nrefund\t(500)\nb\t($7)", ["2,000", "-500", "-$7"]),
        ('"two\nlines"\t5\nb\t6', ["5", "6"]),
        ("a\t5\nb\t7\nSumme\t12", ["5", "7", "[a] + [b]"]),
        ("a\t5\nb\t7\nTotal Energies\t30", ["5", "7", "30"]),
        ("all\t12\na\t5\nb\t7", ["[a] + [b]", "5", "7"]),
        ("a\t10\nb\t20\nc\t30\nd\t45", ["10", "20", "30", "45"]),
        ("a\t1500\nb\t0.2\nc\t1500", ["1500", "0.2", "1500"]),
        ("a\t3\nb\t4\nc\t8", ["3", "4", "8"]),
        ("a\t333\nb\t333\nc\t334\nd\t1,001", ["333", "333", "334", "[a] + [b] + [c]"]),
        ("a\t1\nb\t4\ns\t5\nc\t9\n\t14", ["1", "4", "[a] + [b]", "9", "[s] + [c]"]),
        ("Item\t2026\na\t5\nb\t7\nall\t12", ["5", "7", "[a] + [b]"]),
        ("lease\t2000\na\t5\nb\t7", ["2000", "5", "7"]),
        ("taxi\t5\ntaxi\t7\nall\t12", ["5", "7", "[taxi] + [taxi 2]"]),
        ("rent\t5\nb\t7\nall\t12", ["5", "7", "[rent 2] + [b]"]),
        ("Cost\n5\n7\n12", ["5", "7", "[line 1] + [line 2]"]),
        ("a = 1\nb = 2  # a note\nc = 3", ["1", "2", "3"]),
        ("a\t5\nb = 2 * [a]", ["5", "2 * [a]"]),
        ("wages\nheat", ["", ""]),
    ],
)
def test_what_cells_become(text, values):
    assert [each.text for each in added(text)] == values


@pytest.mark.parametrize(
    ("text", "values"),
    [("100\n200\n300", "100 200 300"), ("Cost\n5\n6\n7\n18", "5 6 7"), ("5\n6", "5 6")],
)
def test_a_column_goes_down_the_lines(text, values):
    assert filled(text) == values.split()


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("350\t140\t110", 0, "has 3 figures"),
        ("1\n2\n5\n9", 0, "4 figures, for 3 lines"),
        ('a\t"5\nb\t6', 0, "cannot be read"),
        ("1\n\n5", 0, "empty cell"),
        ("a\t1\nb\t2", 1, "one column of figures"),
        ("want: km\na = 1", 0, "open it as a .fermi file"),
        ("1\n" * 6000, 0, "at most 5,000"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_what_is_refused(text, column, cause):
    with pytest.raises(InputError, match=cause):
        filled(text, column=column)


@pytest.mark.parametrize("seed", range(20))
def test_subtotals_and_a_total_count_each_item_once(seed):
    draw = random.Random(seed)
    groups = [draw.choices(range(1000, 900_000), k=draw.randint(2, 5)) for _ in range(3)]
    figures = [*(each for group in groups for each in (*group, sum(group))), sum(map(sum, groups))]
    lines = added("\n".join(f"row {n}\t{each:,}" for n, each in enumerate(figures)))
    ones = tuple(each if each.uses else Line(name=each.name, text="1") for each in lines)
    assert calc(Sheet(lines=ones)).value == sum(map(len, groups))
