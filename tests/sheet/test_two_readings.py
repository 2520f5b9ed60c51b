"""A sheet means what its writer meant, or is refused with both spellings."""

import json
import re
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from pytest import approx

from fermi_mcts import InputError, calc, worksheet
from fermi_mcts._api.remarks import remarks
from fermi_mcts._sheet import read_sheet


def sheet(rows):
    return rows.replace("; ", "\n")


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        # A name gives the unit.
        ("want: USD/year; rate = $50/hour; hours per year = 1800; [rate] * [hours per year]", 9e4),
        ("want: USD/year; rate = $50/hour; billable hours = 1800; [rate] * [billable hours]", 9e4),
        ("want: USD; rate = $50/hour; hours = 6; days = 3; [rate] * [hours] * [days]", 900),
        ("rate = $50/hour; hours = 6; [rate] * [hours] + $20", 320),
        ("want: L/year; school days = 190; 0.3 L/day * [school days]", 57),
        ("want: USD/year; days worked = 365 - 104 - 25; $400/day * [days worked]", 94_400),
        ("want: kWh; hours = 5; days = 30; 2 kW * [hours] * [days]", 300),
        ("want: USD; years = 3; $100/month * [years]", 3600),
        ("want: USD/week; orders per day = 30; [orders per day] * $5", 1050),
        ("want: USD/year; rent = $900/month; yearly rent = [rent] * 12; [yearly rent]", 10_800),
        ("want: USD/month; pay = $60k/year; monthly pay = [pay] / 12; [monthly pay]", 5000),
        # Nobody has so many of anything.
        ("want: L/year; 2 L/day * 365", 730),
        ("want: USD/month; $0.10/hour * 24 * 30", 72),
        ("want: 1/day; 100 per second * 86400", 8.64e6),
        ("want: cm; 10 in * 2.54", 25.4),
        ("want: %; $30 / $120 * 100", 25),
        ("a = 70 beats/min; b = 80 years; [a] * 60 * 24 * 365 * [b]", 70 * 60 * 24 * 365 * 80),
        # These are multipliers.
        ("want: USD/month; rent = $900/month; [rent] * 12", 10_800),
        ("want: USD/year; rent = $900/month; flats = 12; [rent] * [flats]", 129_600),
        ("want: USD/year; team size = 12; $20/month * [team size]", 2880),
        ("want: USD/year; 3 * $900/month", 32_400),
        ("want: USD/year; $1200/month / 12", 1200),
        ("want: L/year; herd = 200; [herd] * 1 L/day", 73_050),
        ("want: kg; 1000 * 5 g", 5),
        ("want: kg; 12 * 2 kg", 24),
        # Working time.
        ("want: USD/year; $400 a day * 220 working days a year", 88_000),
        ("want: USD; 5 working days * 8 hours/day * $50/hour", 2000),
        ("want: USD; $60/hour * 20 min", 20),
        ("want: USD/day; servers = 20; $0.10/hour * [servers]", 48),
        ("want: USD/hour; salary = $83,200/year; [salary] / (2080 hours/year)", 40),
        # Temperatures.
        ("want: °C; 2.5 W * 32 °C/W", 80),
        ("2.5 W * 32 °C/W", 80),
        ("want: °C; 2.5 W * 32 K/W", 80),
        ("want: °C; 25 °C + 2.5 W * 32 K/W", 105),
        ("want: °C; 298.15 K + 2.5 W * 32 K/W", 105),
        ("want: W; 0.3 W/m²/K * 100 m² * 20 °C", 600),
        ("want: kJ; t = 35 °C; 150 kg * 4.2 kJ/kg/K * [t]", 22_050),
        ("want: kPa; 1 mol * 8.314 J/mol/K * 25 °C / 1 L", 8.314 * 298.15),
        ("want: °F; (1 kg * 20 °C + 3 kg * 60 °C) / 4 kg", 122),
        ("want: °C; 77 K", -196.15),
        # Shares.
        ("n = 200 people; buffer = 15%; [n] + [buffer]", 230),
        ("n = 200; buffer = 15%; [n] + [buffer]", 230),
        ("price = $80; discount = 25%; [price] - [discount]", 60),
        ("a = 4%; b = 3%; [a] + [b] -> %", 7),
        # Growth.
        ("rate = 12% per year; term = 36 months; (1 + [rate] / 12) ^ [term]", 1.01**36),
        ("rate = 12%; term = 3 years; (1 + [rate] / 12) ^ [term]", 1.01**36),
        ("rate = 12% a year; term = 3 years; (1 + [rate] / 12) ^ (12 * [term])", 1.01**36),
        ("rate = 12% a year; r = [rate] / 12; (1 + [r]) ^ 36", 1.01**36),
        ("monthly growth = 2%; (1 + [monthly growth]) ^ (2 years)", 1.02**24),
        ("g = 1 + 2% a month; [g] ^ (2 years)", 1.02**24),
        ("100 * (1 + 6%) ^ (5 years)", 100 * 1.06**5),
    ],
)
def test_the_reading_that_the_sheet_shows_is_taken(rows, value):
    *lines, answer = rows.split("; ")
    found = calc("\n".join([*lines, f"answer = {answer}"]))
    assert (found.value, found.warnings) == (approx(value), ())


@pytest.mark.parametrize(
    ("rows", "line", "values"),
    [
        (
            "want: EUR/year; rent = €2,000/month; answer = [rent] * 12 + €90,000/year",
            "answer",
            (114_000, 378_000),
        ),
        ("want: USD/year; answer = $45/hr * 40 * 52", "answer", (93_600,)),
        ("want: USD/hour; answer = $85k/year / 2080", "answer", (85e3 / 2080,)),
        ("want: USD/year; answer = $3/hour * 50", "answer", (150, 150 * 8766)),
        ("want: EUR/year; answer = €900/month * 10", "answer", (9000, 108_000)),
        ("want: EUR/year; answer = €12/day * 5 * 46", "answer", (2760, 2760 * 365.25)),
        ("want: USD/month; answer = $9000/year / 10", "answer", (900, 75)),
        ("want: USD/week; answer = 5 * $120/day", "answer", (600, 4200)),
        ("want: L/year; season = 120; answer = 6 L/day * [season]", "season", (720, 262_980)),
        ("want: £k; answer = £48,000 / 1000", "answer", (48, 0.048)),
        ("want: hour; answer = 10 person-days", "answer", (80, 240)),
        ("want: GBP; answer = 2 weeks * £450/day", "answer", (4500, 6300)),
        ("want: USD/month; s = $60k/year; answer = [s] / 12", "answer", (5000, 5000 / 12)),
        ("want: USD/year; n = 12; answer = $10/month * [n]", "n", (120, 1440)),
        ("want: kWh; e = 60 W * 5 h / 1000; answer = [e]", "e", (0.3, 0.0003)),
        ("want: s; answer = 1 GB * 8 / 100 Mbps", "answer", (80, 640)),
        ("want: yd^3; answer = 10 ft * 9 ft * 3 ft / 27", "answer", (10, 10 / 27)),
        ("want: USD; answer = 5 working days * $50/hour", "answer", (2000, 6000)),
        ("want: USD; answer = 5 days * $50/hour", "answer", (2000, 6000)),
        ("want: USD/year; wage = $20/hour; answer = [wage]", "answer", (40_000, 175_320)),
        ("want: USD/hour; answer = $80k/year", "answer", (40, 80e3 / 8766)),
        ("want: USD; day rate = $600/day; answer = [day rate] * 2 weeks", "answer", (6000, 8400)),
        ("n = 200 people; b = 0.15; answer = [n] + [b]", "answer", (230, None)),
        ("answer = 15% + 200", "answer", (230, None)),
    ],
)
def test_both_spellings_are_offered_and_can_be_pasted(rows, line, values):
    with pytest.raises(InputError) as raised:
        calc(sheet(rows))
    assert raised.value.name == line
    typed = read_sheet(sheet(rows))
    for spelling, value in zip(re.findall("`(.*?)`", str(raised.value)), values, strict=True):
        pasted = typed.with_lines(typed.line(line).model_copy(update={"text": spelling}))
        assert value is None or calc(pasted).value == approx(value)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("answer = 35 °C / 20 °C", "`a rise of 35 °C`, or `308.15 K`"),
        ("want: °C; answer = 300 K - 280 K", "may be a difference"),
        ("answer = (1 + 6% a year / 2) ^ (3 years)", "compounded that often"),
        ("answer = 5% a year + 2%", "points or a markup"),
        ("answer = 5 kg CO2e + 2 kg CH4", "do not add up"),
        ("a = -1 to 3; b = sqrt([a]); answer = [b] * 2", "In 'b': It has no value in"),
    ],
)
def test_a_figure_in_doubt_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        calc(sheet(rows))


def test_a_unit_that_was_supplied_is_shown():
    found = calc(sheet("rate = $50/hour; hours = 6; answer = [rate] * [hours]"))
    assert (found.unit, found.factors[1].unit) == ("USD", "hour")
    assert "In 'hours', 6 is read as 6 hour." in remarks(found)


YEAR = "How many litres do we drink in a year?"


@pytest.mark.parametrize(
    ("formula", "values", "litres"),
    [
        ("[water] * 365", {}, 109.5),
        ("[water] * [school days]", {"school days": 190}, 57),
        ("[water] * 12", {}, 0.3 * 12 * 365.25),
    ],
)
def test_a_period_is_supplied_only_where_the_sheet_lacks_it(formula, values, litres):
    assert worksheet(formula, {"water": "0.3 L/day"} | values, question=YEAR).value == approx(
        litres
    )


def test_a_numeral_that_may_be_the_days_of_the_period_is_refused():
    with pytest.raises(InputError, match="220 day/year"):
        worksheet("[water] * 220", {"water": "0.3 L/day"}, question=YEAR)


def test_an_error_speaks_of_the_units_that_were_typed():
    rows = "milk = 30 L/day; cost = €2/day; total = [milk] + [cost]; answer = [total]"
    with pytest.raises(InputError, match=r"In 'total'.*L/day.*EUR/day.*\[milk\] and \[cost\]"):
        calc(sheet(rows))


def misses(path, computed):
    """The rows of a file of keyed sheets that are wrong, or are refused and should not be."""
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        try:
            value = computed(row).value
        except InputError as error:
            if not row.get("or_refuse"):
                yield row, str(error)
            continue
        if row["expect"] is None or value != approx(row["expect"], rel=row.get("tolerance", 1e-4)):
            yield row, value


def test_sheets_that_other_calculators_got_wrong(shared_data):
    assert not list(misses(shared_data / "typed_sheets.jsonl", lambda row: calc(row["sheet"])))


def test_formulas_that_other_calculators_got_wrong(shared_data):
    def computed(row):
        asked = {"unit": row["unit"], "question": row.get("question", "")}
        return worksheet(row["formula"], row["values"], **asked)

    assert not list(misses(shared_data / "typed_cases.jsonl", computed))


TRADES = Path(__file__).with_name("trades.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("row", [row for row in TRADES if " => " in row])
def test_a_trades_sheet_is_never_wrong(row):
    rows, key = row.split(" => ")
    with suppress(InputError) if key.endswith("or refuse") else nullcontext():
        assert calc(sheet(rows)).value == approx(eval(key.removesuffix("or refuse")), rel=1e-4)
