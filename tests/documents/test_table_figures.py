"""What is read from a table, and computed over its rows."""

import random

import pytest

from fermi_mcts._documents import index_of
from fermi_mcts._documents.headers import read_header
from fermi_mcts._facts.knowledge import Knowledge

FLEET = "vehicle,count,annual_km,l_per_100km,fuel\nvan,10,20000,9,diesel\ntruck,2,50000,30,diesel\n"
FLEET += "car,5,10000,6,petrol\nTotal,17,,,\n"
BILLS = "month,site,gas (kWh)\n" + "".join(
    f"{year}-{month:02},{site},{amount * (year - 2022)}\n"
    for year in (2023, 2024)
    for month in range(1, 13)
    for site, amount in (("Leeds depot", 100), ("York depot", 10))
)
TOTALS = "order,total (EUR)\nA,30\nB,600\nC,700\n"
ORDERS = "date,item,quantity,total (EUR)\n15/01/2024,nails,3,30\n02/03/2024,screws,1,600\n"
ORDERS += "20/07/2024,nails,4,700\n"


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
        ("Accounts ($m)\n,2023,2024\nRevenue,4,5\nRent,1,2\n", "revenue", 5e6, "USD"),
        ("Oven power (kW),36\nTray mass (g),900\n", "power of an oven", 36, "kW"),
        ("site,staff\nYork,3\n\nitem,mass (g)\nbun,80\n", "mass of a bun", 80, "g"),
        ("site,rent (EUR)\nYork,2000\nHull,2001\n", "rent of York", 2000, "EUR"),
    ],
)
def test_a_cell_is_read_by_its_columns_convention(knowing, table, name, value, unit):
    assert knowing(table).find(name, unit).quantity.to(unit).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("table", "notice"),
    [
        ("site;parcels\nYork;4.200\n", "row 2: in the column 'parcels', does 4.200 have decimals"),
        ("site,parcels\nYork,35.000\n", "does 35.000 have decimals"),
        ('site,parcels\nA,1.5\nB,"2,5"\nYork,"1,250"\n', "row 4: in the column 'parcels'"),
        ("site,parcels\nA,1\nB,2\nYork,lots\n", "row 4: 'lots' in the column 'parcels' is not"),
        ("site,parcels,unit\nA,1,k\nYork,2,milion\n", "'2 milion' in the column"),
    ],
)
def test_what_is_unclear_is_named_and_not_cited(knowing, table, notice):
    knowledge = knowing(table)
    assert knowledge.find("parcels in York", "") is None
    assert any(notice in each for each in knowledge.documents.indexes[0].notices)


@pytest.mark.parametrize(
    ("table", "question", "value", "unit", "rows"),
    [
        (FLEET, "How many litres do our vans burn a year?", 18000, "L/year", "row 2"),
        (FLEET, "How many litres of diesel do we burn a year?", 48000, "L/year", "rows 2-3"),
        (FLEET, "What does our fleet burn, except trucks?", 21000, "L/year", "rows 2, 4"),
        (FLEET, "How many vehicles do we have?", 17, "", "rows 2-4"),
        (BILLS, "How much gas did our York depot use in 2023?", 120, "kWh", "12 rows from 3 to 25"),
        (BILLS, "How much gas do we use per year?", 2640, "kWh/year", "rows 26-49"),
        (BILLS, "What is our average gas use per month?", 220, "kWh/month", "rows 26-49"),
        (BILLS, "How much gas did we use in Leeds in Q1 2024?", 600, "kWh", "rows 26, 28, 30"),
        (BILLS, "How much gas did we use in May 2023?", 110, "kWh", "rows 10-11"),
        (ORDERS, "What did we spend on nails?", 730, "EUR", "rows 2, 4"),
        (ORDERS, "What did we spend on nails in July?", 700, "EUR", "row 4"),
        ("date,rent (EUR)\n45353,5\n45400,7\n", "What was our rent in March?", 5, "EUR", "row 2"),
        (f"{ORDERS}soon,nails,1,9\n", "What did we spend on nails in July?", 700, "EUR", "row 4"),
        (TOTALS, "How many of our orders were over €500?", 2, "", "rows 3-4"),
    ],
)  # fmt: skip
def test_the_first_figure_answers_the_question(knowing, table, question, value, unit, rows):
    first = knowing(table, question).relevant(unit)[0]
    assert (first.quantity.to(unit).value, first.citation.document) == (value, f"a.csv, {rows}")


@pytest.mark.parametrize(
    "question", ["How much gas did our Hull depot use?", "How much gas did we use in 2019?"]
)
def test_another_place_or_year_has_no_figure(knowing, question):
    assert knowing(BILLS, question).relevant("kWh") == []


def test_a_price_list_is_joined_to_the_orders(knowing):
    files = {
        "orders.csv": "item,boxes ordered\ngloves,3\nmasks,2\ngloves,1\n",
        "prices.csv": "item,price per box (USD)\nmasks,5\ngloves,10\nsoap,7\n",
    }
    first = knowing(files, "What did our orders cost?").relevant("USD")[0]
    assert first.quantity.value == 50
    assert first.citation.document == "orders.csv, rows 2-4 with prices.csv"


def test_a_list_of_facts_gives_the_newest_of_each_that_is_needed(knowing):
    rows = ["Eire,population,3,,1960", "Eire,population,5,,2024", "Eire,cars per person,0.5,,2020"]
    rows += ["Eire,homicides,9,,2020", "Peru,population,34,,2024"]
    facts = "\n".join(["subject,measure,value,unit,year", *rows])
    found = knowing(facts, "How many cars are there in Eire?").relevant("")
    assert [each.quantity.value for each in found] == [0.5, 5]


@pytest.mark.parametrize("header", ["Balance GBP Cr", "Price EUR t", "Sales USD B2B", "VAT M"])
def test_a_letter_that_is_no_scale_leaves_the_column_alone(header):
    assert read_header(header).scale == 1


def test_dates_that_could_start_with_the_month_give_only_their_year(knowing):
    knowledge = knowing("date,rent (EUR)\n01/02/2024,5\n03/04/2024,7\n", "Our rent in February?")
    assert [each.name for each in knowledge.relevant("EUR")] == ["total rent, 2024"]
    assert "start with the day?" in knowledge.notices([knowledge.relevant("EUR")[0].factor()])[-1]


@pytest.mark.parametrize(("delimiter", "group", "mark"), [",,.", ";.,", "; ,", "\t'."])
def test_random_columns_add_up_in_any_locale(tmp_path, delimiter, group, mark):
    draw = random.Random(delimiter + group)
    amounts = [round(10 ** draw.uniform(-1, 7), 2) for _ in range(50)]
    cells = [f"{x:,.2f}".translate(str.maketrans(",.", group + mark)) for x in amounts]
    rows = [f'x{place}{delimiter}"{cell}"' for place, cell in enumerate(cells)]
    (tmp_path / "a.csv").write_text("\n".join([f"lot{delimiter}rent (EUR)", *rows]))
    [table] = index_of([tmp_path]).tables("rent")
    assert table.measures["rent"].values == amounts


def shown(folder, files, question):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    figures = Knowledge.of(question, docs=[folder], facts=False).relevant()
    return [pytest.approx(each.quantity.value) for each in figures]


@pytest.mark.parametrize(
    ("name", "text", "question", "wanted", "unwanted"),
    [
        (
            "clients.csv",
            "client,sector,linen (kg)\nElm care home,Care,900\nOak house,Care,100\nInn,Hotel,7",
            "How much linen do we get from the care sector?",
            1000,
            900,
        ),
        (
            "stock.csv",
            "item,unit,qty,unit cost (£)\nglue,tube,2,5\ntape,box of 12,3,10\nnail,each,10,1",
            "What is our stock worth?",
            50,
            20,
        ),
        (
            "machines.csv",
            "machine,water per cycle (L),year bought\nW1,500,2016\nW2,300,2014",
            "How much water does W2 use in a cycle?",
            300,
            300 * 2014,
        ),
        (
            "notes.txt",
            "Gas is 0,087 EUR per kWh. Rewash is 3,5 %.\n\nThe boiler costs 2.345 EUR a year.",
            "What does the boiler cost a year?",
            2345,
            2.345,
        ),
        (
            "notes.md",
            "Waste is £6 a bag. We put out 23 bags a week.\n\nThe hall has 9 doors.",
            "What does waste cost?",
            23,
            9,
        ),
    ],
)
def test_the_model_is_shown_the_figure_that_is_meant(
    tmp_path, name, text, question, wanted, unwanted
):
    values = shown(tmp_path, {name: text}, question)
    assert wanted in values and unwanted not in values


def test_short_lines_that_each_hold_a_figure_are_apart(tmp_path):
    (tmp_path / "a.txt").write_text("Tariffs\n\n  gas 0.09 EUR per kWh\n  water 4 EUR per m3\n")
    [figure] = Knowledge.of("What do we pay for water?", docs=[tmp_path]).relevant()[:1]
    assert (figure.quantity.value, "gas" in figure.name) == (4, False)
