"""What a table's cells mean: numbers, units, dates, totals, and which files are one table."""

import random
import sqlite3
from datetime import date, timedelta

import pytest
from loaded import cells, load, origins, xlsx
from pytest import approx

from fermi_mcts._documents import index_of
from fermi_mcts._documents.headers import read_header, read_title
from fermi_mcts._units import parse_value
from fermi_mcts._units.vocabulary import CURRENCY_SIGN

LEDGER = "date,supplier,cost (EUR)\n2025-01-14,Paper Co,5\n2025-01-21,Ink Co,10\n"
LEDGER += "2025-02-13,Desk Co,40\n"


def lines(text):
    return text.replace(" / ", "\n")


def test_a_table_describes_its_columns():
    database = load({"fuel_log.csv": f"{LEDGER}soon,ink co,about 450\n,Ink Co,n/a\n"})
    [table] = database.tables
    assert (table.name, table.files, table.rows) == ("fuel log", ("fuel_log.csv",), 5)
    day, supplier, cost = table.columns
    assert (day.kind, day.grain, day.unreadable) == ("date", "day", 1)
    assert (day.low, day.high) == ("2025-01-14", "2025-02-13")
    assert supplier.values == ("Ink Co", "Paper Co", "Desk Co")
    assert (cost.name, cost.unit, cost.low, cost.high, cost.unreadable) == ("cost", "EUR", 5, 40, 1)
    with database.connect() as connection:
        query = f"SELECT sum(c2), count(x2), count(*) FROM {table.sql} WHERE c1 = 'Ink Co'"
        assert connection.execute(query).fetchone() == (10, 1, 3)
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            connection.execute("DELETE FROM tables")


def test_a_files_text_is_never_sql():
    attack = "x'); DROP TABLE tables; --"
    database = load({f"{attack}{n}.csv": f"{attack},cost\n{attack},{n}\n" for n in (1, 2)})
    assert cells(database) == {
        attack: [attack] * 2,
        "cost": [1, 2],
        "file": [f"{attack}{n}" for n in (1, 2)],
    }
    with database.connect() as connection:
        assert not any(
            "DROP" in sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master")
        )


@pytest.mark.parametrize(
    ("text", "name", "values", "unit"),
    [
        ("item;mass (kg) / parcel;1,250 / letter;0,020", "mass", [1.25, 0.02], "kg"),
        ("kind;price;mass / van;35.000 €;2100 / bike;4.200 €;45,5", "price", [35e3, 4200], "EUR"),
        ('vehicle,mass (kg) / van,"2.100" / bike,"45,5"', "mass", [2100, 45.5], "kg"),
        ('vehicle,mass (kg) / van,"2,100"', "mass", [2100], "kg"),
        ("vehicle,mass (kg) / van,2 100", "mass", [2100], "kg"),
        ("vehicle,mass (kg) / van,９．５", "mass", [9.5], "kg"),
        ("VEHICLE,MASS_KG / van,2100", "MASS kg", [2100], "kg"),
        ("x,n,mass / van,1,2.1 t / car,2,1.5 t / bike,4,20 kg", "mass", [2.1, 1.5, 0.02], "tonne"),
        ("country,population ('000) / Eire,5300", "population", [5.3e6], ""),
        ("country,population (m) / Eire,5.3", "population", [5.3e6], ""),
        ("Population in thousands / land,population / Eire,5300", "population", [5.3e6], ""),
        ("land,population / Eire,5300 / Figures in thousands", "population", [5.3e6], ""),
        ("country,population / ,thousands / Eire,5300", "population", [5.3e6], ""),
        ("town,population / Leeds,812000²", "population", [812e3], ""),
        ("€ thousands / site,rent,staff / York,90,12", "rent", [9e4], "EUR"),
        ("€ thousands / site,rent,staff / York,90,12", "staff", [12], ""),
        ("Sales of 3 million / site,visits / York,90", "visits", [90], ""),
        ("firm,revenue / Acme,$1.5B", "revenue", [1.5e9], "USD"),
        ("firm,revenue (CAD) / Acme,$15", "revenue", [15], "CAD"),
        ("firm,revenue (EUR) / Acme,1.5m", "revenue", [1.5e6], "EUR"),
        ("firm,revenue (₹ Cr) / Acme,1.5", "revenue", [1.5e7], "INR"),
        ("firm;sales (PLN) / Acme;1 200,50 zł / Bolt;7,- ", "sales", [1200.5, 7], "PLN"),
        ("site,profit (£k) / York,(1.5) / Hull,2 / Bath,3-", "profit", [-1500, 2000, -3000], "GBP"),
        ("site,staff,rent / York,3,$900 / Hull,5,450", "rent", [900, 450], "USD"),
        ("site,Waste % / York,53.8", "Waste %", [0.538], "%"),
        ("mass (kg) / 3 / 4.5", "mass", [3, 4.5], "kg"),
        ("site,gas (k Wh) / York,3", "gas", [3], "kWh"),
        ("site,share / York,7% / Hull,-", "share", [0.07, None], "%"),
        ("site,rent (EUR) / York,2000 / Hull,2001", "rent", [2000, 2001], "EUR"),
        ("item,qty,unit,price / oil,2,L,5 / gas,500,mL,7", "qty", [2, 0.5], "L"),
        ("item,qty,unit,price / oil,2,L,5 / gas,500,mL,7", "price", [5, 7], ""),
        ("Oven power (kW),36", "value", [36], "kW"),
        ("site,gas / A,1 / B,lots / C,tbc / D,", "gas", [1, ["lots"], ["tbc"], None], ""),
        ("site,gas / A,9 / B,4,200", "gas", [9, ["4,200"]], ""),
        ("site;parcels / York;4.200 / Hull;7", "parcels", [["4.200"], 7], ""),
        ("site,parcels / York,35.000", "parcels", [["35.000"]], ""),
        ('site,gas / A,1.5 / B,"2,5" / C,"1,250"', "gas", [1.5, 2.5, ["1,250"]], ""),
        ("site,n,unit / A,1,k / York,2,milion", "n", [1000, ["2"]], ""),
        ("site,gas / A,1 / B,1e999 / C,inf / D,3", "gas", [1, ["1e999"], ["inf"], 3], ""),
    ],
)  # fmt: skip
def test_a_number_is_read_by_its_columns_convention(text, name, values, unit):
    database = load(lines(text))
    assert cells(database)[name] == [approx(x) if isinstance(x, float) else x for x in values]
    assert database.tables[0].column(name).unit == unit


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("item,value,unit / oven,36,kW / tray,900,g / loaf,1,kg", ["kW", "g", "kg"]),
        ("Oven power (kW),36 / Tray mass (g),900 / Staff,4", ["kW", "g", ""]),
        ("assumption,amount / rent,€900 / staff,12 / tax,5%", ["EUR", "", "%"]),
        ("day,amount,currency / a,5,EUR / b,7,USD", ["EUR", "USD"]),
    ],
)
def test_rows_of_unlike_things_keep_their_own_units(text, units):
    database = load(lines(text))
    [table] = database.tables
    with database.connect() as connection:
        assert [unit for (unit,) in connection.execute(f"SELECT u1 FROM {table.sql}")] == units
    assert (table.columns[1].unit, set(table.columns[1].units)) == (None, set(units))


@pytest.mark.parametrize(
    ("delimiter", "group", "mark"), [",,.", ";.,", "; ,", "\t'.", [";", "", ","]]
)
def test_random_columns_are_read_in_any_locale(delimiter, group, mark):
    draw = random.Random(delimiter + group)
    amounts = [round(10 ** draw.uniform(-1, 7), 2) for _ in range(2500)]
    written = [f"{x:,.2f}".translate({ord(","): group, ord("."): mark}) for x in amounts]
    rows = [f'x{place}{delimiter}"{cell}"' for place, cell in enumerate(written)]
    assert cells(load("\n".join([f"lot{delimiter}rent (EUR)", *rows])))["rent"] == amounts


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%d %b %Y"),
        *("%Y/%m/%d", "%Y%m%d", "%A, %d %B %Y", "%Y-%m-%dT09:30:00Z", "%m/%d/%y 9:30 AM"),
        *("%Y年%m月%d日", "%a %d/%m/%Y", "%d%b%Y", "%Y-%m-%d 23:59:59.5+01:00", "%d-%m-%Y"),
    ],
)
def test_dates_are_read_in_any_layout(layout):
    draw = random.Random(layout)
    days = [date(2024, 1, 1) + timedelta(draw.randrange(900)) for _ in range(30)]
    text = "date,cost\n" + "".join(f'"{day.strftime(layout)}",1\n' for day in days)
    assert cells(load(text))["date"] == list(map(str, days))


@pytest.mark.parametrize(
    ("name", "written", "dates", "grain"),
    [
        ("a", "3. März 2025|1st April 2025", "2025-03-03 2025-04-01", "day"),
        ("a", "45353|45400", "2024-03-02 2024-04-18", "day"),
        ("a", "Mar-25|Apr-25", "2025-03-01 2025-04-01", "month"),
        ("a", "Mar 25|Apr 25", "2025-03-01 2025-04-01", "month"),
        ("a", "03/2025|2025-04", "2025-03-01 2025-04-01", "month"),
        ("a", "Q2 2025|2025-Q3", "2025-04-01 2025-07-01", "quarter"),
        ("a", "FY2024|2025", "2024-01-01 2025-01-01", "year"),
        ("costs 2025", "March|April", "2025-03-01 2025-04-01", "month"),
        ("a", "01/03/2025|01/04/2025", "2025-03-01 2025-04-01", "month"),
        ("a", "03/01/2025|04/01/2025", "2025-03-01 2025-04-01", "month"),
        ("january", "03/01/2025|04/01/2025", "2025-01-03 2025-01-04", "day"),
        ("a", "03/03/2025|10/03/2025", "2025-03-03 2025-03-10", "day"),
        ("a", "05/02/2024|03/04/2024", "2024-01-01 2024-01-01", "year"),
    ],
)
def test_a_date_is_as_exact_as_its_column_tells(name, written, dates, grain):
    database = load(
        {f"{name}.csv": "date,cost\n" + "".join(f"{x},1\n" for x in written.split("|"))}
    )
    assert (cells(database)["date"], database.tables[0].columns[0].grain) == (dates.split(), grain)


@pytest.mark.parametrize("months", [("Nov", "Jan"), ("11", "1")])
def test_a_month_takes_the_year_beside_it(months):
    text = "year,month,cost\n2024,{},5\n2025,{},7\n".format(*months)
    assert cells(load(text))["month"] == ["2024-11-01", "2025-01-01"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("month", ["March", "April"]),
        ("name", ["May", "Ada", "Bob"]),
        ("room", ["5A", "3B"]),
        ("zip", ["10115", "80331"]),
        ("store", ["0042", "0107"]),
        ("season", ["2021-22", "2022-23"]),
    ],
)
def test_labels_that_look_like_dates_or_numbers_stay_labels(name, values):
    assert cells(load(f"{name},cost\n" + "".join(f"{x},1\n" for x in values)))[name] == values


def test_the_months_of_a_year_that_starts_in_april_get_no_year():
    assert cells(load({"2025.csv": "month,cost\nDec,1\nJan,2\n"}))["month"] == ["Dec", "Jan"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (f"{LEDGER},,55", [5, 10, 40]),
        (f"{LEDGER}Total,,55", [5, 10, 40]),
        (f"{LEDGER}\n,Razem,55\n,Average,18.33", [5, 10, 40]),
        (f"{LEDGER},Whole year,55", [5, 10, 40]),
        (f"{LEDGER}2025-03-01,Total Tools,1000", [5, 10, 40, 1000]),
        (f"{LEDGER}2025-03-01,Total Tools,55", [5, 10, 40, 55]),
        (f"{LEDGER}2025-03-01,Lamp Co,about 450\nTotal,,505", [5, 10, 40, ["about 450"]]),
        (f"{LEDGER}Total,,70", [5, 10, 40, ["a total of 70"]]),
        (f"{LEDGER}2025-03-01,,55", [5, 10, 40, 55]),
        ("month,cost / 2025-01,10 / 2025-02,12 / Q1 2025,22 / 2025-04,9", [10, 12, 9]),
        ("site,cost / A,5 / B,7 / A,3 / Total Tools,10 / B,2", [5, 7, 3, 10, 2]),
        ("site,cost / A,5 / A,7 / Total A,12 / B,3 / B,4 / Total B,7", [5, 7, 3, 4]),
        ("site,cost / Asia,60703 / A,51200 / B,7700 / C,1803 / D,9", [51200, 7700, 1803, 9]),
        ("brand,cost / Shell,10 / BP,20 / Total,15", [10, 20, 15]),
        ("brand,cost / Shell,10 / Total Tools,10 / All Star,25", [10, 10, 25]),
        ("site,cost / A,500 / B,250 / C,750", [500, 250, 750]),
        ("site,cost / A,100 / B,100 / C,100 / D,300", [100, 100, 100, 300]),
        ("site,cost / A,512 / B,77 / C,140 / Company,729", [512, 77, 140]),
        ("site,cost / World,729 / A,512 / B,77 / C,140", [512, 77, 140]),
        ("site,cost / A,33.3 / B,33.3 / C,33.3 / Total,100", [33.3] * 3),
        ("site,rate,cost / A,2,10 / B,4,30 / Total,3,40", [10, 30]),
        ("item,cost / A,10 / B,30 / Subtotal,40 / VAT,8 / Total,48", [10, 30, 8]),
        ("site,van,cost / A,x,1 / A,y,2 / A Total,,3 / B,z,4 / B Total,,4 / ,,7", [1, 2, 4]),
        ("site,van,cost / A,,3 / A,x,1 / A,y,2 / B,,9 / B,z,4 / B,w,5", [1, 2, 4, 5]),
    ],
)
def test_a_row_is_a_total_because_it_adds_up(text, values):
    database = load(lines(text))
    assert cells(database, database.tables[0])["cost"] == values


def test_no_row_of_a_random_ledger_is_taken_for_a_total():
    draw = random.Random(0)
    files = {}
    for number in range(60):
        rows = [f"2025-01-{draw.randint(1, 28):02},{draw.choice('ABC')}," for _ in range(20)]
        amounts = [f"{row}{draw.randint(1, 9)},{draw.randint(1, 20) * 5}" for row in rows]
        files[f"{number}.csv"] = "\n".join(["date,site,boxes,cost", *amounts])
    assert load(files).tables[0].rows == 1200


@pytest.mark.parametrize("height", [60, 3000])
def test_rows_that_often_look_like_totals_are_entries(height):
    draw = random.Random(0)
    boxes = [draw.randint(1, 9) for _ in range(height)]
    rows = [f"{draw.choice(['All Saints', 'York'])},{draw.choice([*'xy', ''])},{n}" for n in boxes]
    assert cells(load("\n".join(["site,van,boxes", *rows, f",,{sum(boxes)}"])))["boxes"] == boxes


def test_each_of_many_subtotals_is_found():
    groups = (f"G{n},x,{n}\nG{n},y,7\nSubtotal,,{n + 7}\n" for n in range(600))
    assert load("group,van,boxes\n" + "".join(groups)).tables[0].rows == 1200


def test_sections_label_their_rows_and_named_totals_stay_at_hand():
    text = "item,EUR / Income / bread,700 / cake,250 / Turnover total,950 / Costs / flour,200"
    database = load(lines(f"{text} / rent,300 / Total outgoings,500"))
    entries, totals = (cells(database, each) for each in database.tables)
    assert entries["section"] == ["Income", "Income", "Costs", "Costs"]
    assert (totals["item"], totals["EUR"]) == (["Turnover total", "Total outgoings"], [950, 500])


def test_a_label_that_heads_its_group_fills_down():
    text = "depot,van,fuel / Leeds,V1,100 / ,V2,200 / York,V3,50 / ,V4,70 / ,,420"
    assert cells(load(lines(text)))["depot"] == ["Leeds", "Leeds", "York", "York"]


def test_a_column_for_each_period_becomes_a_row_for_each():
    text = (
        "Sales 2025 (€k) / site,staff,Jan,Feb,Total / York,3,4,5,9 / Hull,8,1,2,3 / Total,11,5,7,12"
    )
    database = load(lines(text))
    assert [cells(database, each) for each in database.tables] == [
        {
            "site": ["York", "York", "Hull", "Hull"],
            "period": ["2025-01-01", "2025-02-01"] * 2,
            "value": [4000, 5000, 1000, 2000],
        },
        {"site": ["York", "Hull"], "staff": [3, 8]},
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("site,staff / York,3 /  / item,mass (g) / bun,80", ["site staff", "item mass"]),
        ("site,staff,,item,mass / York,3,,bun,80 / Hull,4,,,", ["site staff", "item mass"]),
        ("site,staff,,rent,gas / York,3,,9,80", ["site staff rent gas"]),
        ("Pages,1 / Year,2025 / site,staff,rent / York,3,9", ["item value", "site staff rent"]),
        ("customer / Ada / Bob", ["customer"]),
        ("Made by,Ada / site,staff,rent / York,3,9", ["site staff rent"]),
        ("site,gas, / ,day,night / York,3,9", ["site gas day gas night"]),
        ("site,role / York,depot /  / Hull,shop", ["site role"]),
        ("site,cost (EUR),cost (USD) / York,3,4", ["site cost EUR cost USD"]),
        ("team,1st leg,2nd leg,home,away / York,3,4,a,b", ["team 1st leg 2nd leg home away"]),
    ],
)
def test_a_sheets_tables_and_headers_are_found(text, names):
    assert [" ".join(x.name for x in table.columns) for table in load(lines(text)).tables] == names


def test_files_with_the_same_columns_are_one_table():
    february = "Cost (EUR);Supplier;Date;Note\n7,5;Ink Co;13/02/2025;late\n"
    database = load({"costs-jan.csv": LEDGER, "costs-feb.csv": february})
    assert cells(database)["Cost"] == [7.5, 5, 10, 40]
    assert cells(database)["file"] == ["costs-feb", *["costs-jan"] * 3]
    assert origins(database)[:2] == [("costs-feb.csv", 2), ("costs-jan.csv", 2)]
    assert (database.tables[0].name, database.tables[0].column("Date").low) == (
        "costs",
        "2025-01-14",
    )


def test_a_tab_for_each_month_gives_its_rows_their_date():
    def tab(rent, gas):
        return [["item", "cost"], ["rent", rent], ["gas", gas], ["Total", rent + gas]]

    book = xlsx({"Jan": tab(90, 7), "Feb": tab(90, 7), "Mar": tab(90, 4), "Year": tab(270, 18)})
    database = load({"2025.xlsx": book})
    months, year = (cells(database, each) for each in database.tables)
    assert (sum(months["cost"]), year["cost"]) == (288, [270, 18])
    assert months["period"][::2] == ["2025-01-01", "2025-02-01", "2025-03-01"]
    assert months["tab"][::2] == ["Jan", "Feb", "Mar"]


@pytest.mark.parametrize(
    ("one", "other", "values"),
    [
        ("x,mass (kg) / a,500", "x,mass (t) / b,2", [500, 2000]),
        ("x,mass / a,5 / b,6", "x,mass / c,heavy", [5, 6, ["heavy"]]),
        ("x,code / a,B1 / b,B2", "x,code / c,70", ["B1", "B2", "70"]),
        ("x,day / a,03/14/2025", "x,day / b,04/02/2025", ["2025-03-14", "2025-04-02"]),
        ("x,day / a,14/03/2025", "x,day / b,04/02/2025", ["2025-03-14", "2025-02-04"]),
    ],
)
def test_files_of_one_table_are_read_alike(one, other, values):
    assert list(cells(load({"a.csv": lines(one), "b.csv": lines(other)})).values())[1] == values


def test_a_label_is_the_same_however_it_was_typed():
    [table] = load("site,n\nKöln,1\nKo\u0308ln,1\nＫöln,1\n köln ,1\n").tables
    assert table.columns[0].values == ("Köln",)


def test_a_copy_of_a_ledger_counts_once():
    assert load({"costs.csv": LEDGER, "costs (1).csv": LEDGER}).tables[0].rows == 3


def shifts(*hours):
    return "date,hours\n" + "".join(f"2025-01-1{day},{each}\n" for day, each in enumerate(hours))


@pytest.mark.parametrize(
    ("files", "total"),
    [
        ({"Ann.csv": shifts(8, 8, 8), "Bob.csv": shifts(8, 8, 8)}, 48),
        ({"Ann.csv": shifts(8, 4, 6), "Bob.csv": shifts(4, 6, 8)}, 36),
        ({"Ann.csv": shifts(8, 8, 8), "Copy of Ann.csv": shifts(8, 8, 8)}, 24),
    ],
)
def test_ledgers_that_are_only_alike_both_count(files, total):
    assert sum(cells(load(files))["hours"]) == total


def test_a_copy_under_another_name_is_said_to_count_once(tmp_path):
    for name in ("costs.csv", "export.csv"):
        (tmp_path / name).write_text(LEDGER)
    index = index_of([tmp_path])
    assert index.database.tables[0].rows == 3
    assert index.notices == ["costs.csv: another file has the same rows. They count once."]


def test_a_month_that_equals_the_others_together_is_no_summary():
    costs = {"Jan": (60, 40), "Feb": (120, 80), "Mar": (150, 150)}
    files = {f"{month} 2025.csv": f"item,cost\na,{a}\nb,{b}" for month, (a, b) in costs.items()}
    assert sum(cells(load(files))["cost"]) == 600


@pytest.mark.parametrize(
    ("text", "costs"),
    [
        ("item,cost (EUR) / a,50 / b,100 kr / c,7", [50, ["100 kr"], 7]),
        ("item,cost / a,€50 / a,100 zł / c,€7", [50, ["100 zł"], 7]),
        ("item,cost / a,50 Kč / b,100 zł", [["50 Kč"], ["100 zł"]]),
        ("item,cost / a,kr 50 / b,100 kr / c,7", [50, 100, 7]),
        ("item,cost (NOK) / a,50 / b,100 kr.", [50, 100]),
    ],
)
def test_a_local_sign_is_never_taken_for_another_currency(text, costs):
    assert cells(load(lines(text)))["cost"] == costs


def test_a_file_for_each_day_is_one_table():
    days = [date(2024, 1, 1) + timedelta(n) for n in range(520)]
    markdown = "".join(f"# {day}\n|site|cost|\n|-|-|\n|York|2|\n\n" for day in days)
    assert sum(cells(load({"log.md": markdown}))["cost"]) == 1040


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("site;n / York;4.200", "a.csv, row 2: '4.200' in the column 'n' may have decimals or"),
        ("site,n / A,1 / B,lots / C,2", "row 3: 'lots' in the column 'n' is not understood"),
        (f"{LEDGER}Total,,70", "row 5: 'a total of 70' in the column 'cost' is not the sum"),
        ("date,n / 05/02/2024,5 / 03/04/2024,7", "do the dates in 'date' start with the day?"),
    ],
)
def test_what_is_in_doubt_is_named(tmp_path, text, notice):
    (tmp_path / "a.csv").write_text(lines(text))
    assert notice in index_of([tmp_path]).notices[-1]


@pytest.mark.parametrize("header", ["Balance GBP Cr", "Price EUR t", "Sales USD B2B", "VAT M"])
def test_a_letter_that_is_no_scale_leaves_the_column_alone(header):
    assert read_header(header).scale == 1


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


def test_any_grid_of_odd_cells_loads_and_its_records_match_its_rows():
    draw = random.Random(0)
    odd = [
        *("", "", "", "a", "Total", "1", "2", "3", "1,5", "4.200", "€5", "7%", "2 kg", "n/a", "?")
    ]
    odd += ["Jan", "Feb", "2024", "2025", "Q1", "03/04/2025", "31/02/2025", "2025-02-30", "1e308"]
    odd += ["date", "year", "month", "unit", "value", "(kg)", "°C", "file", "2025年2月31日", "0"]
    for _ in range(150):
        width = draw.randint(1, 4)
        header = draw.choices(odd, k=width)
        pools = [draw.choices(odd, k=3) for _ in header]
        files = {}
        for name in ("a 2025.csv", "b.csv"):
            rows = [header, *([*map(draw.choice, pools)] for _ in range(draw.randint(1, 6)))]
            files[name] = "\n".join(map(";".join, rows))
        database = load(files)
        for table in database.tables:
            for column, found in zip(table.columns, cells(database, table).values(), strict=True):
                assert len(found) == table.rows
                assert sum(isinstance(each, list) for each in found) == column.unreadable, files
                known = [each for each in found if not isinstance(each, list | None)]
                if column.kind == "date":
                    assert all(map(date.fromisoformat, known))
                if column.kind != "label":
                    assert column.high == max(known, default=None), files
