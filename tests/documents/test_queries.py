"""Queries in a sheet: their words, their figures and their refusals. No model takes part."""

import random
from datetime import date, timedelta

import pytest

from fermi_mcts import InputError, calc
from fermi_mcts._documents import query as words
from fermi_mcts._documents.query import Condition, Grouping, Operand, Query, read_query
from fermi_mcts._sheet import read_sheet, write_sheet

FILES = {
    "trips.csv": """Date,From,To,Mode,Distance (km),Cost (EUR),Time (min),Place,Remark
2025-12-30,Berlin,Munich,Flight,500,200,70,1st,
2026-01-10,Berlin,Munich,Rail,600,90,270,12th,late
2026-03-02,Berlin,Łódź,Rail,450,60,330,3rd,"late, and full"
2026-04-07,Bonn,Berlin,Flight,480,,65,2nd,
2026-05-20,Berlin,Research and Development,Car,20,10,30,9th,
""",
    "orders.csv": "item,qty,least,off (%)\ngloves,3,5,10\nmasks,2,1,0\ngloves,1,5,25\n",
    "prices.csv": "Article,price (USD),mass (kg)\nMasks,5,2\nGloves,10,1\nsoap,7,4\n",
    "staff.csv": "name,hours per week,rate (GBP)\nAda,30,20\nBo,10,15\n",
    "mixed.csv": "item,value,unit\nsand,2,tonne\nlime,500,kg\nhire,90,EUR\n",
    "vague.csv": "supplier,cost (EUR)\nA,10\nB,20\nC,about 450\nD,5\nE,7\n",
    "evil.csv": 'x; DROP TABLE t0 --,n # 1\n"\'); DELETE FROM t0; --",4\n"a ""b""",9\n',
}


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def run(line, docs):
    return calc(f"figure = ? {line}", docs=docs, guess=False)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("km from trips: sum of Distance", 2050),
        ("m from trips: sum of distance where mode is flight", 980_000),
        ("from trips.csv: sum of Distance where Mode is Flight or Car", 1000),
        ("km from trips: sum of Distance where Mode is not Flight and Date is in 2026", 1070),
        ("km from trips: sum of Distance where To is Berlin", 480),
        ("km from trips: sum of Distance where From is Berlin", 1570),
        ('km from trips: value of Distance where To is "Research and Development"', 20),
        ("km from trips: value of Distance where To is ŁODZ", 450),
        ("km from trips: sum of Distance where Date is in March", 450),
        ("km from trips: sum of Distance where Date is in 2026-Q2", 500),
        ("km from trips: sum of Distance where Date is from 2026-01 to 2026-03", 1050),
        ("km from trips: sum of Distance where Date is after 2026-03", 500),
        ("km from trips: sum of Distance where Date is before 2026", 500),
        ("km from trips: sum of Distance where Date is in Saturday or Sunday", 600),
        ("trip from trips: count of rows where Time is over 2 hour", 2),
        ("trip from trips: count of rows where Distance is from 450 to 500", 3),
        ("trip from trips: count of rows where Place is at most 3", 3),
        ("trip from trips: count of rows where Remark has late", 2),
        ("trip from trips: count of rows where Remark lacks full", 4),
        ("trip from trips: count of rows where Remark is empty", 3),
        ("from trips: count of different Mode", 3),
        ("EUR from trips: mean of Cost", 90),
        ("km from trips: median of Distance", 480),
        ("km from trips: last of Distance where Mode is Rail", 450),
        ("EUR from trips: value of Cost where Distance is smallest and Mode is Rail", 60),
        ("km from trips: sum of Distance for each Mode then largest", 1050),
        ("trip from trips: count of rows for each quarter of Date then smallest", 1),
        ("from orders: count of rows where qty is under least", 2),
        ("from orders: sum of qty where off is over 10", 1),
        ("% from orders: largest of off", 25),
        ("USD from orders: sum of qty times price in prices by item", 50),
        ("USD from orders: sum of qty times price in prices by item times off", 5.5),
        ("USD from prices: sum of price times mass", 48),
        ("GBP/week from staff: sum of hours per week times rate", 750),
        ("USD/box from prices: value of price where Article is soap", 7),
        ("kg from mixed: sum of value where item is sand or lime", 2500),
        ("EUR from vague: sum of cost where supplier is A or B", 30),
        ('from evil: sum of "n # 1" where "x; DROP TABLE t0 --" is "\'); DELETE FROM t0; --"', 4),
        ('from evil: sum of "n # 1" where "x; DROP TABLE t0 --" is "a \\"b\\""', 9),
    ],
)
def test_a_query_gives_its_figure_and_survives_a_file(docs, line, value):
    found = run(line, docs)
    assert found.value == pytest.approx(value)
    assert read_sheet(write_sheet(found.sheet)) == found.sheet


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("from trips: sum of Distance where From is Munich", "'Munich' under 'From'"),
        ("from trips: sum of Distance where Date is in 2019", "run from 2025-12-30 to 2026-05-20"),
        ("from trips: sum of Distance where Mode is not Fligt", "which holds 'Flight'"),
        ("from trips: sum of Mileage", "no column 'Mileage'. It has 'Date'"),
        ("from journeys: sum of Distance", "No table is called 'journeys'"),
        ("from trips: sum of Mode", "holds labels"),
        ("from trips: value of Distance", "Several rows"),
        ("kg from trips: sum of Distance", "gives km, and not kg"),
        ("from trips: total of Distance", "needs 'count of rows' or"),
        ("from trips: sum of Distance where Date is in 2026-13", "not a period"),
        ("from trips: sum of Time times Cost", "is not per it"),
        ("from mixed: sum of value", "Choose rows of one kind"),
        ("from vague: sum of cost", "'about 450' in vague.csv, row 4"),
        ("from vague: count of rows where cost is over 8", "could not be read"),
        ("from prices: sum of price times qty in orders by Article", "no single figure"),
        (f"from trips: sum of {' plus '.join(['Cost'] * 40)}", "at most 8 columns"),
    ],
)
def test_a_query_that_cannot_be_answered_names_the_cause(docs, line, cause):
    with pytest.raises(InputError) as raised:
        run(line, docs)
    assert cause in str(raised.value)


def test_the_citation_has_the_query_the_rows_and_the_blanks(docs):
    [factor] = run("EUR from trips: sum of Cost where Date is in 2026", docs).factors
    assert factor.citation.document == "trips.csv, rows 3, 4, 6"
    assert factor.citation.quote == (
        "from trips: sum of Cost where Date is in 2026: "
        "3 of 5 rows, dated 2026-01-10 to 2026-05-20, without 1 that is blank"
    )


def test_a_saved_figure_stands_until_its_query_is_edited(docs, fermi, tmp_path):
    saved = write_sheet(run("km from trips: sum of Distance where Mode is Rail", docs).sheet)
    assert "figure = 1050 km from trips: sum of Distance where Mode is Rail  #" in saved
    assert calc(saved).value == 1050
    (edited := tmp_path / "a.fermi").write_text(saved.replace("Rail", "Car", 1))
    status, out, _ = fermi("calc", edited, "--docs", docs, "--model", "/absent")
    assert (status, "About 20 km" in out) == (0, True)
    status, _, error = fermi("calc", edited)
    assert (status, "--docs" in error) == (2, True)


def test_groups_fill_a_line_that_varies(docs):
    sheet = "far = ? km from trips: sum of Distance for each Mode\nanswer = max([far])"
    found = calc(sheet, docs=docs)
    assert (found.value, found.sheet.line("far[Car]").text) == (1050, "20 km")
    assert found.sheet.line("far[Car]").query == "from trips: sum of Distance where Mode is Car"
    declared = f"each way: Rail, Flight, Car, Ferry\n{sheet}"
    assert calc(f"far[Ferry] = 3000 km\n{declared}", docs=docs).value == 3000
    with pytest.raises(InputError, match="No row is of 'Ferry'"):
        calc(declared, docs=docs)
    with pytest.raises(InputError, match="also have 'Car'"):
        calc(f"each way: Rail, Flight\n{sheet}", docs=docs)


def days(first, step, count):
    return [date.fromisoformat(first) + timedelta(step * n) for n in range(count)]


@pytest.mark.parametrize(
    ("dates", "span"),
    [
        (days("2025-01-06", 7, 8), "8 week"),
        ([f"2025-{month:02}" for month in range(1, 6)], "5 month"),
        ([f"2025-{month:02}-15" for month in range(1, 4)], "3 month"),
        (days("2025-06-03", 1, 26), "1 month"),
        (days("2026-03-02", 1, 5), "1 week"),
        (days("2026-03-11", 1, 10), "10 day"),
    ],
)
def test_the_time_that_rows_cover_takes_in_the_last_ones_period(tmp_path, dates, span):
    (tmp_path / "log.csv").write_text("when,n\n" + "".join(f"{day},1\n" for day in dates))
    assert run("from log: span of when", tmp_path).sheet.lines[0].text == span


def test_any_query_reads_back_from_its_words():
    rng = random.Random(0)
    pieces = ['"', "\\", ":", ": ", "#", "[", " -> ", ",", "x", "é", "2026", " of ", " is ", " or "]
    pieces += ["not ", "at least ", "month of ", "empty", " from ", " in ", " times ", "rows"]

    def name():
        return " ".join("".join(rng.choices(pieces, k=rng.randint(1, 3))).split())

    for _ in range(2000):
        measure = (Operand(name()), Operand(name(), "times", name(), name()))
        conditions = (
            Condition(name(), rng.choice(["is", "is not", "has", "is in"]), (name(), name())),
            Condition(name(), words.BETWEEN, (name(), name())),
            Condition(name(), rng.choice(words.STATES)),
        )
        grouping = Grouping(name(), rng.choice(["", "week"]), rng.choice(["", "mean"]))
        query = Query(name(), rng.choice(words.AGGREGATES), measure, conditions, grouping)
        assert read_query(str(query)) == query
        [line] = read_sheet(f"x = ? km {query}  # why").lines
        assert (line.query, line.note, line.uses) == (str(query), "why", [])


def test_groups_neither_drop_a_row_nor_count_one_twice(tmp_path):
    sheet = "cost = ? EUR from log: sum of cost {}for each site\nanswer = sum([cost])"
    (tmp_path / "log.csv").write_text("site,cost (EUR)\nKöln,6\nBonn,100\nKoln,10\n,7\n", "utf-8")
    with pytest.raises(InputError, match="leave out 1 row with no site"):
        calc(sheet.format(""), docs=tmp_path, guess=False)
    assert calc(sheet.format("where site is not empty "), docs=tmp_path, guess=False).value == 116


def test_an_undated_row_is_not_the_first_and_a_temperature_is_not_scaled(tmp_path):
    rows = "date,oven (°C)\n2026-02-01,160\n,150\n2026-01-01,140\n"
    (tmp_path / "log.csv").write_text(rows, "utf-8")
    assert run("°C from log: first of oven", tmp_path).value == pytest.approx(140)
    with pytest.raises(InputError):
        run("°F from log: mean of oven", tmp_path)


@pytest.mark.parametrize("odd", ["77 °F", "298.15 K"])
def test_temperatures_on_two_scales_are_not_averaged(tmp_path, odd):
    (tmp_path / "log.csv").write_text(f"site,oven\nA,20 °C\nB,30 °C\nC,{odd}\n", "utf-8")
    assert run("°C from log: mean of oven where site is A or B", tmp_path).value == 25
    with pytest.raises(InputError, match="would mix figures"):
        run("°C from log: mean of oven", tmp_path)


def test_a_condition_compares_figures_in_one_unit(tmp_path, docs):
    rows = "van,driven (km),allowed (miles)\nA,120,100\nB,170,100\nC,90,100\n"
    (tmp_path / "vans.csv").write_text(rows, "utf-8")
    assert run("from vans: count of rows where driven is over allowed", tmp_path).value == 1
    masses = "from mixed: {} where item is sand or lime and value {}"
    assert run(masses.format("count of rows", "is under 1 tonne"), docs).value == 1
    assert run("kg " + masses.format("value of value", "is largest"), docs).value == 2000


@pytest.mark.parametrize("test", ["is over 100 EUR", "is largest"])
def test_a_condition_does_not_compare_two_currencies(tmp_path, test):
    rows = "item,amount,currency\nA,90,EUR\nB,5000,JPY\nC,300,EUR\n"
    (tmp_path / "bills.csv").write_text(rows, "utf-8")
    query = f"from bills: count of rows where amount {test}"
    assert run(f"{query} and currency is EUR", tmp_path).value == 1
    with pytest.raises(InputError, match="would mix figures in EUR and JPY"):
        run(query, tmp_path)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("% from shops: mean of profit over revenue", "25%"),
        ("% from shops: mean of returns over orders", "5%"),
        ("from shops: mean of returns over orders", "0.05"),
        ("return/1000 order from shops: mean of returns over orders", "50 return/1000 order"),
        ("% from shops: mean of visited times bought", "2%"),
        ("%/year from shops: mean of visited", "15%/year"),
        ("K from shops: mean of high minus low", "15 K"),
        ("°F from shops: mean of high minus low", "27 delta_degF"),
    ],
)
def test_a_ratio_or_a_difference_of_columns_is_converted_as_one(tmp_path, line, text):
    (tmp_path / "shops.csv").write_text(
        "shop,profit (EUR),revenue (EUR),returns,orders,visited (%),bought (%),high (°C),low (°C)\n"
        "A,20,100,5,100,10,20,20,10\nB,60,200,15,300,20,10,30,10\n",
        "utf-8",
    )
    assert run(line, tmp_path).sheet.lines[0].text == text


def test_bare_figures_under_one_are_not_taken_for_percentages(tmp_path):
    (tmp_path / "shops.csv").write_text("shop,margin,markup\nA,0.2,20\nB,0.3,40\n", "utf-8")
    assert run("from shops: mean of margin", tmp_path).value == 0.25
    assert run("% from shops: mean of markup", tmp_path).sheet.lines[0].text == "30%"
    with pytest.raises(InputError, match="fractions or percentages"):
        run("% from shops: mean of margin", tmp_path)
