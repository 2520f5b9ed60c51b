"""What the server makes of indexes, members and blocks of cells."""

import random

import pytest

from fermi_mcts import calc
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import read_sheet, write_sheet
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.indexes import with_member_replaced, without_index
from fermi_mcts._web.pasting import Paste, pasted
from fermi_mcts._web.reading import read, with_sheet
from fermi_mcts._web.results import run_of
from fermi_mcts._web.view import view_of

INDEXES = "each site: Cork, Galway, Sligo\neach year: 2027 to 2028\n"
GYMS = f"""{INDEXES}
# People
staff[Cork] = 3 person  # counted
staff[Galway] = 2 person
staff[Sligo] = 1 person
pay = €10/person
pay[Cork] = [pay] + 100%
cost = [staff] * [pay] * ([year] - 2026)
answer = sum([cost])
"""


def draft_of(text):
    return with_sheet(PageDraft(), read_sheet(text))


def seen(draft):
    view = view_of(draft)
    return {row["name"]: {"key": key, **row} for key, row in view["rows"].items()}, view


def filled(text, name, at=None):
    """The cells that it fills, as "Cork, 2027=5"."""
    rows, _ = seen(draft := draft_of(GYMS))
    key = of = rows[name]["key"]
    if at:
        grids = rows[name]["table"]["grids"]
        cells = [cell for grid in grids for row in grid["rows"] for cell in row["cells"]]
        key = next(e["key"] for e in cells + rows[name]["table"]["members"] if e["at"] == at)
    found = pasted(Paste(draft=draft, key=key, of=of if at else "", column=0, text=text))
    places = {row.key: ", ".join(row.at) for row in (*draft.rows, *found.members)}
    return "; ".join(f"{places[key]}={text}" for key, text in found.fills.items())


@pytest.mark.parametrize(
    ("text", "name", "at", "cells"),
    [
        ("4\n5\n6\n", "staff", None, "Cork=4; Galway=5; Sligo=6"),
        ("4\t5\t6", "staff", None, "Cork=4; Galway=5; Sligo=6"),
        ("4\n5", "staff", ("Galway",), "Galway=4; Sligo=5"),
        ("Staff\n4\n5\n6\n15", "staff", ("Cork",), "Cork=4; Galway=5; Sligo=6"),
        ("4\n\n6", "staff", ("Cork",), "Cork=4; Galway=; Sligo=6"),
        ("sligo\t4\nCork\t(5)", "staff", ("Galway",), "Sligo=4; Cork=-5"),
        ("Sligo\tCork\n4\t5", "staff", ("Galway",), "Sligo=4; Cork=5"),
        ("Site\tSligo\tCork\nStaff\t4\t5", "staff", None, "Sligo=4; Cork=5"),
        ("Cork\t4\tperson\nSligo\t5\tperson", "staff", None, "Cork=4 person; Sligo=5 person"),
        ("Cork\t4\nGalway\t5\nSligo\t7", "pay", None, "Cork=4; Galway=5; Sligo=7; ="),
        ("2028\t4\n2027\t5", "cost", None, "2028=4; 2027=5"),
        ("1\t2", "cost", ("Sligo", "2027"), "Sligo, 2027=1; Sligo, 2028=2"),
        ("1\n2", "cost", ("Galway", "2028"), "Galway, 2028=1; Sligo, 2028=2"),
        ("\t2028\t2027\tAll\nSligo\t1\t4\t5", "cost", None, "Sligo, 2028=1; Sligo, 2027=4"),
        ("Year\tSligo\tCork\n2028\t1\t4", "cost", None, "Sligo, 2028=1; Cork, 2028=4"),
        ("2028\t2027\n1\t4", "cost", ("Galway", "2027"), "Galway, 2028=1; Galway, 2027=4"),
    ],
)
def test_where_pasted_cells_go(text, name, at, cells):
    assert filled(text, name, at) == cells


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("1\n2\n5\n9", "staff", "4 figures, for 3 members"),
        ("Cork\t1\nGalwya\t2\nSligo\t7", "staff", "Nearest: 'Galway'"),
        ("Spain\t1\nItaly\t2", "staff", "'Spain' is no member"),
        ("Dublin\t1\nCork\t2\nSligo\t7", "staff", "'Dublin' is no member"),
        ("Cork\t1\nSligo\t2\nTotal\t9", "staff", "'Total' is no member"),
        ("Cork\t1\ncork\t2", "staff", "'Cork' twice"),
        ("Cork\t1\t2\nSligo\t3\t4", "staff", "has 2 figures"),
        ("\t2027\t2028\t2029\nCork\t1\t2\t9", "cost", "'2029' is no member"),
        ("\t2024\t2025\nCork\t1\t2", "cost", "'2024' is no member"),
        ("2024\t2025\n1\t2", "cost", "'2024' is no member"),
    ],
)
def test_cells_that_fit_no_member_are_refused(text, name, cause):
    with pytest.raises(InputError, match=cause):
        filled(text, name)


@pytest.mark.parametrize("seed", range(20))
def test_a_labelled_table_lands_alike_however_it_is_laid_out(seed):
    draw = random.Random(seed)
    sites, years = draw.sample(["Cork", "Galway", "Sligo"], 3), draw.sample(["2027", "2028"], 2)
    values = {(site, year): draw.randint(10, 900_000) for site in sites for year in years}
    table = [[site, *(values[site, year] for year in years)] for site in sites]
    if draw.random() < 0.5:
        table.append(["Total", *(sum(row[n] for row in table) for n in (1, 2))])
    table.insert(0, [draw.choice(["", "Cost"]), *years])
    table = zip(*table, strict=True) if draw.random() < 0.5 else table
    found = filled("\r\n".join("\t".join(map(str, row)) for row in table), "cost")
    assert set(found.split("; ")) == {f"{s}, {y}={n}" for (s, y), n in values.items()}


def test_a_table_that_is_pasted_as_a_new_line_has_its_members():
    text = "Site\tRent\nCork\t€1\nGalway\t€2\nSligo\t€4"
    found = pasted(Paste(draft=draft_of(GYMS), key="spare", text=text))
    assert [row.name for row in found.members] == ["Rent[Cork]", "Rent[Galway]", "Rent[Sligo]"]
    assert {row.of for row in found.members} == {found.model_dump()["lines"][0]["key"]}


def test_a_sheet_comes_back_from_the_page_as_it_went_in():
    text = f"{GYMS}solve: pay\ntarget: 540 EUR\ncase a: staff = +10%\ncase b: cost[Sligo] = 0 EUR"
    sheet = read_sheet(text)
    back = read(with_sheet(PageDraft(), sheet)).sheet
    assert (back.indexes, back.lines, back.solve) == (sheet.indexes, sheet.lines, "pay")
    assert calc(write_sheet(back)).value == pytest.approx(20)
    figures = [each["figure"] for each in view_of(draft_of(text))["result"]["answers"]]
    assert figures == ["€20 per person", "€18.18 per person", "€22.50 per person"]


@pytest.mark.parametrize(
    ("last", "place", "value"),
    [
        ("sum([cost])", 0, 180),
        ("sum([cost])", 1, 90),
        ("sum([cost], site, year)", 0, 180),
        ("sum(max([cost], year))", 1, 90),
        ("sum([cost[2027]]) + [cost[Cork, 2027]]", 1, 150),
    ],
)
def test_without_an_index_the_sheet_is_for_its_first_member(last, place, value):
    reading = read(draft_of(GYMS.replace("sum([cost])", last)))
    draft, _ = without_index(reading.draft, reading.sheet, reading.draft.indexes[place].key)
    assert run_of(read(draft)).value == pytest.approx(value)


def test_a_misspelt_exception_leaves_no_answer_until_it_is_mended():
    rows, view = seen(draft := draft_of(GYMS.replace("pay[Cork]", "pay[Crok]")))
    assert "Nearest: 'Cork'" in rows["pay[Crok]"]["error"] and view["result"] is None
    assert view["strays"] == [{"member": "Crok", "count": 1, "heirs": ["Cork", "Galway", "Sligo"]}]
    assert run_of(read(with_member_replaced(draft, "Crok", "Cork"))).value == 270


def test_only_the_first_tables_of_a_large_sheet_are_open():
    steps = "".join(f"x{n} = [a] * [b] * {n + 2}\n" for n in range(3))
    rows, _ = seen(draft_of(f"each a: 1 to 20\neach b: 31 to 40\n{steps}answer = sum([x0])"))
    assert [len(rows[f"x{n}"]["table"]["grids"]) for n in range(3)] == [1, 0, 0]
