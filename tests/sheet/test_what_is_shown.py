"""Figures and ranges as people see them, and the unit that a bare number takes."""

import json

import pytest
from pytest import approx

from fermi_mcts import InputError, calc, edit, export, load, uncertainty
from fermi_mcts._api import summary
from fermi_mcts._sheet import open_sheet


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("€3,509.92", "€3,509.92"),
        ("€114,000 + €12,345", "€126,345"),
        ("$1,234,567.89", "$1,234,567.89"),
        ("$10,000 / 3", "$3,333.33"),
        ("$2.5 million", "$2.5 million"),
        ("$0.0035", "$0.0035"),
        ("1,234,567 people", "1,234,567 people"),
        ("2.7M people / (28k people/tuner)", "96.4 tuners"),
        ("1 kg / 3", "0.33333 kg"),
        ("0.1 kg + 0.2 kg", "0.3 kg"),
        ("$900/month * 12 items", "$10,800 per month"),
    ],
)
def test_an_exact_figure_keeps_its_digits(value, shown):
    assert summary.figure(calc(f"answer = {value}")) == shown


@pytest.mark.parametrize(
    ("value", "figure", "ends"),
    [
        ("160 kg to 850 million kg", "370,000 kg", "160 to 850,000,000"),
        ("31 million to 160 million", "70 million", "31 million to 160 million"),
        ("1001 to 1003", "1,002", "1,001 to 1,003"),
    ],
)
def test_each_end_of_a_range_can_be_read_alone(value, figure, ends):
    found = calc(f"answer = {value}")
    assert (summary.figure(found), summary.range_text(found)) == (figure, f"90% range {ends}")


def test_a_headline_lies_inside_its_range(tmp_path):
    tasks = "".join(f"t{n} = 1 to 30 days\n" for n in range(500))
    found = calc(tasks + "answer = " + " + ".join(f"[t{n}]" for n in range(500)))
    assert found.interval.low < found.value < found.interval.high
    assert found.value == approx(found.distribution.percentiles[50])
    found.save(tmp_path / "run.json")
    assert load(tmp_path / "run.json") == found


@pytest.mark.parametrize(
    ("was", "typed", "text"),
    [
        ("2%", "1", "1%"),
        ("10%", "0.5", "0.5%"),
        ("60%", "0.7", "70%"),
        ("60%", "0.5 to 0.8", "50 to 80%"),
        ("6%/year", "1", "1%/year"),
        ("€2,000/month", "€2500", "€2500/month"),
    ],
)
def test_a_typed_value_takes_its_lines_unit(was, typed, text):
    found = edit(calc(f"fee = {was}\nanswer = [fee] * 3"), {"fee": typed})
    assert found.sheet.line("fee").text == text


def test_bare_numbers_keep_their_unit_when_another_is_shown():
    text = "want: kg\nabove: 1000\nanswer = 500 to 2000 kg\ncase big: answer = 3000"
    found = calc(text, unit="tonne")
    assert (found.distribution.threshold, found.distribution.chance_above) == approx((1, 0.5), 1e-3)
    assert summary.cases(found) == ["big: 3 tonnes"]


@pytest.fixture
def stored(tmp_path):
    """Makes a run of format 2 in which one line has other text than gave its figure."""

    def run(sheet, line, text):
        fields = calc(sheet).model_dump(mode="json", exclude={"is_outdated"}) | {"format": 2}
        fields["sheet"]["lines"][line]["text"] = text
        (path := tmp_path / "run.json").write_text(json.dumps(fields))
        return path

    return run


def test_a_run_whose_sheet_is_refused_keeps_its_figure(stored, fermi, tmp_path):
    sheet = "want: EUR/year\nrent = €2,000/month\nanswer = [rent] * 12 items"
    path = stored(sheet, 1, "[rent] * 12")
    run = load(path)
    assert (run.value, run.is_outdated, uncertainty(run)) == (approx(288_000), True, None)
    status, out, _ = fermi("show", path)
    assert status == 0 and "288,000" in out and "answer = [rent] * 12  ← refused" in out
    for suffix in (".md", ".html", ".xlsx", ".squiggle", ".fermi"):
        export(run, tmp_path / f"run{suffix}")
    assert "288,000" in (text := (tmp_path / "run.md").read_text("utf-8")) and "refused" in text
    assert open_sheet(tmp_path / "run.fermi") == run.sheet
    run.save(path)
    assert load(path) == run
    with pytest.raises(InputError, match="may be a conversion"):
        edit(run, {"rent": "3000"})
    mended = edit(run, {"answer": "[rent]"})
    assert (mended.value, mended.is_outdated, mended.warnings) == (approx(24_000), False, ())


def test_a_run_whose_sheet_is_read_otherwise_keeps_its_figure(stored):
    path = stored("reach = 100k to 100k\nanswer = [reach] * 2", 0, "100 to 100k")
    run = load(path)
    assert run.value == 200_000 and "now gives 6,324.6" in run.warnings[0]
    assert run.warnings[1].startswith("In 'reach': it was read as 100,000")
    run.save(path)
    assert load(path) == run and edit(run).value == approx(6324.555)


def test_an_outdated_run_takes_the_unit_that_its_sheet_now_gives(stored):
    run = load(stored("hours = 6 items\nanswer = $50/hour * [hours]", 0, "6"))
    assert (run.value, run.unit, run.is_outdated) == (300, "USD/hour", True)
    assert (edit(run).value, edit(run).unit) == (300, "USD")


@pytest.mark.parametrize("above", ["5", "5 million", "$5M"])
def test_a_figure_to_pass_is_scaled_once(above):
    found = calc(f"want: $M\nabove: {above}\nanswer = $2.5M to $10M")
    assert (found.value, found.distribution.threshold) == (5, 5)
    assert summary.headline(found) == "About $5 million"
    assert summary.range_text(found) == "90% range 2.5 million to 10 million"


@pytest.mark.parametrize(
    ("value", "shown"), [("年4回", "約4回/年"), ("年4回 * 30円", "約120円/年")]
)
def test_japanese_counts_how_often(value, shown):
    found = calc(f"# どのくらいですか？\nanswer = {value}")
    assert (summary.headline(found), found.warnings) == (shown, ())


@pytest.mark.parametrize(
    ("step", "value", "unit"),
    [("[power] * [price]", 0.6, "EUR/hour"), ("[power] * [price] * [use]", 1.8, "EUR/day")],
)
def test_a_kilowatt_cancels_a_kilowatt_hour(step, value, unit):
    found = calc(f"power = 2 kW\nprice = 0.3 EUR/kWh\nuse = 3 hour/day\nanswer = {step}")
    assert (found.value, found.unit) == (pytest.approx(value), unit)
