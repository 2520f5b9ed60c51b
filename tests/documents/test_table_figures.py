"""A name that plainly says a column and a row, which needs no query and no model."""

import random

import pytest

from fermi_mcts._documents.headers import read_header
from fermi_mcts._facts.knowledge import Knowledge


@pytest.fixture
def knowing(tmp_path):
    def of(files, question="?"):
        for name, text in (files if isinstance(files, dict) else {"a.csv": files}).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return Knowledge.of(question, docs=[tmp_path], facts=False)

    return of


@pytest.mark.parametrize(
    ("table", "name", "value", "unit"),
    [
        ("item;mass (kg)\nparcel;1,250\nletter;0,020\n", "mass of a parcel", 1.25, "kg"),
        (
            "kind;price;mass (kg)\nvan;35.000 €;2100\nbike;4.200 €;45,5\n",
            "price of a van",
            35e3,
            "EUR",
        ),
        ('vehicle,mass (kg)\nvan,"2.100"\nbike,"45,5"\n', "mass of a van", 2100, "kg"),
        ('vehicle,mass (kg)\nvan,"2,100"\n', "mass of a van", 2100, "kg"),
        ("vehicle,mass (kg)\nvan,2 100\n", "mass of a van", 2100, "kg"),
        ("vehicle,mass (kg)\nvan,９．５\n", "mass of a van", 9.5, "kg"),
        ("VEHICLE,MASS_KG\nvan,2100\n", "mass of a van", 2100, "kg"),
        ("vehicle,mass\nvan,2.1 t\n", "mass of a van", 2100, "kg"),
        ("country,population ('000)\nEire,5300\n", "population of Eire", 5.3e6, ""),
        ("country,population (m)\nEire,5.3\n", "population of Eire", 5.3e6, ""),
        ("Population in thousands\nland,population\nEire,5300\n", "population of Eire", 5.3e6, ""),
        ("land,population\nEire,5300\nFigures in thousands\n", "population of Eire", 5.3e6, ""),
        ("country,population\n,thousands\nEire,5300\n", "population of Eire", 5.3e6, ""),
        ("town,population\nLeeds,812000²\n", "population of Leeds", 812e3, ""),
        ("€ thousands\nsite,rent,staff\nYork,90,12\n", "rent of York", 9e4, "EUR"),
        ("€ thousands\nsite,rent,staff\nYork,90,12\n", "staff in York", 12, ""),
        ("Sales of 3 million\nsite,visits\nYork,90\n", "visits in York", 90, ""),
        ("firm,revenue\nAcme,$1.5B\n", "revenue of Acme", 1.5e9, "USD"),
        ("firm,revenue ($B)\nAcme,1.5\n", "revenue of Acme", 1.5e9, "USD"),
        ("firm,revenue (₹ Cr)\nAcme,1.5\n", "revenue of Acme", 1.5e7, "INR"),
        ("site,profit (£k)\nYork,(1.5)\nHull,2\n", "profit of Hull", 2000, "GBP"),
        ("Accounts ($m)\n,2023,2024\nRevenue,4,5\nRent,1,2\n", "revenue in 2023", 4e6, "USD"),
        ("Oven power (kW),36\nTray mass (g),900\n", "power of an oven", 36, "kW"),
        ("site,staff\nYork,3\n\nitem,mass (g)\nbun,80\n", "mass of a bun", 80, "g"),
        ("site,rent (EUR)\nYork,2000\nHull,2001\n", "rent of York", 2000, "EUR"),
    ],
)
def test_a_cell_is_read_by_its_columns_convention(knowing, table, name, value, unit):
    assert knowing(table).find(name, unit).quantity.to(unit).value == pytest.approx(value)


@pytest.mark.parametrize("header", ["Balance GBP Cr", "Price EUR t", "Sales USD B2B", "VAT M"])
def test_a_letter_that_is_no_scale_leaves_the_column_alone(header):
    assert read_header(header).scale == 1


@pytest.mark.parametrize(("delimiter", "group", "mark"), [",,.", ";.,", "; ,", "\t'."])
def test_random_columns_add_up_in_any_locale(tmp_path, delimiter, group, mark):
    draw = random.Random(delimiter + group)
    amounts = [round(10 ** draw.uniform(-1, 7), 2) for _ in range(50)]
    cells = [f"{x:,.2f}".translate(str.maketrans(",.", group + mark)) for x in amounts]
    rows = [f'x{place}{delimiter}"{cell}"' for place, cell in enumerate(cells)]
    (tmp_path / "a.csv").write_text("\n".join([f"lot{delimiter}rent (EUR)", *rows]))
    found = Knowledge.of("", docs=[tmp_path], facts=False).find("total rent", "EUR")
    assert found.quantity.value == pytest.approx(sum(amounts))


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("site,parcels\nYork,35.000\n", "parcels in York"),
        ("site,parcels\nA,1\nB,2\nYork,lots\n", "parcels in York"),
        ("site,parcels\nLeeds,1\nHull,2\n", "parcels in York"),
        ("site,parcels\nYork,1\nYork,2\n", "parcels in York"),
        ("site,parcels\nYork,1\nHull,2\n", "parcels lost in York"),
        ("site,year,parcels\nYork,2023,1\nYork,2024,2\n", "parcels in York in 2019"),
    ],
)
def test_a_name_that_no_one_cell_answers_is_not_found(knowing, table, name):
    assert knowing(table).find(name, "") is None
