import io
import json
import re
import subprocess
import sys

import pytest
from pytest import approx
from rich.cells import cell_len
from scripted import SHEETS, TUNERS, TUNERS_SCRIPT, ScriptedModel

from fermi_mcts import calc, load
from fermi_mcts._api import worksheet

DOUBLE = "population of Chicago=5.4 million"


@pytest.fixture
def run(tuners, tmp_path):
    tuners.save(tmp_path / "run.json")
    return tmp_path / "run.json"


@pytest.fixture(autouse=True)
def wide_terminal(monkeypatch):
    monkeypatch.setattr("fermi_mcts._cli.terminal.out._width", 200)


def test_an_answer_shows_what_matters(fermi, run):
    _, out, _ = fermi("show", run)
    assert re.search(r"\n  × pianos per person +0.02 pianos per person +guess +36%\n", out)
    assert "  Look up first: pianos per person (36% of the uncertainty).\n" in out


def test_the_original_is_kept_unless_asked(fermi, run):
    before = run.read_bytes()
    status, out, err = fermi("edit", run, "--set", DOUBLE)
    assert status == 0 and out.startswith("About 180 ") and "Not saved" in err
    assert "does not allow for a wrong formula" in out
    assert fermi("edit", run, "--set", DOUBLE, "--save", run)[0] == 2
    _, out, _ = fermi("edit", run, "--set", DOUBLE, "--json", "--save", run.with_stem("new"))
    assert json.loads(out)["value"] == load(run.with_stem("new")).value == approx(180)
    assert run.read_bytes() == before
    fermi("edit", run, "--set", DOUBLE, "--overwrite")
    assert load(run).value == approx(180)


def test_alternatives_are_listed_and_taken(fermi, run):
    _, out, _ = fermi("edit", run, "--list")
    assert "Path 1:" in out and "Path 2:" in out and "Path 3:" not in out
    values = {json.loads(fermi("edit", run, "--path", n, "--json")[1])["value"] for n in (1, 2)}
    assert sorted(values) == approx([90, 135])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["edit"], "Nothing to change"),
        (["edit", "--set", "populaton of Chicago=3"], "Nearest: 'population of Chicago'"),
        (["edit", "--set", "population"], "needs a value"),
        (["edit", "--formula", "[a] *"], "formula"),
        (["edit", "--formula", "3", "--path", "2"], "not both"),
        (["refine", "pianos per tunr"], "Nearest: 'pianos per tuner'"),
        (["export", "out.pdf"], "Choose from .xlsx"),
    ],
)
def test_a_wrong_call_gets_one_line(fermi, run, arguments, complaint):
    status, out, err = fermi(arguments[0], run, *arguments[1:])
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err


@pytest.mark.parametrize(
    "damage",
    [
        lambda fields: fields.update(sheet="__import__('os')"),
        lambda fields: fields.update(unit="blorps"),
        lambda fields: fields.update(chosen=99),
        lambda fields: fields.update(format=2, factors=[{"name": "vans"}]),
        lambda fields: fields["paths"][0].update(unit="blorps"),
    ],
)
def test_a_damaged_run_is_refused_everywhere(fermi, run, damage):
    fields = json.loads(run.read_text())
    damage(fields)
    run.write_text(json.dumps(fields))
    page = run.with_suffix(".html")
    for command, *rest in (["show"], ["edit", "--set", DOUBLE], ["export", page]):
        status, _, err = fermi(command, run, *rest)
        assert (status, err.count("\n")) == (1, 1) and "damaged" in err
    assert not page.exists()


def test_editing_imports_no_torch(run):
    program = (
        "import sys; from fermi_mcts._cli import main; status = main(sys.argv[1:]);"
        "sys.exit(status or sorted({'torch', 'transformers'} & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", program, "edit", run, "--set", DOUBLE]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "About 180" in done.stdout


def test_refine_saves_the_split(fermi, run, monkeypatch):
    script = TUNERS_SCRIPT | {
        SHEETS: [
            "want: person\nroute: parts\nhomes = ? home\npeople per home = ? person/home\n"
            "answer = [homes] * [people per home]"
        ],
        "homes:": ["1 million"],
        "people per home:": ["3"],
    }
    monkeypatch.setattr("fermi_mcts._api.estimates.open_once", lambda _: ScriptedModel(script))
    status, out, _ = fermi("refine", run, "population of Chicago", "--no-facts", "--overwrite")
    assert status == 0 and "people per home" in out
    assert load(run).value == approx(100)


def test_practice_asks_first_and_forgives_a_slip(fermi, run, monkeypatch):
    typed = "[people] /\n[pianos] / [pianos per tuner]\nlots\n270,000\n300\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    status, out, err = fermi("practice", run)
    assert status == 0 and err.count("fermi: ") == 2 and "90" not in err
    assert out.index("You get 900 tuners, and we get 90 tuners.") < out.index("About 90")
    assert "you have 300 against our 600: 2 times lower" in out


def test_practice_reveals_nothing_without_an_attempt(fermi, run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("[people]\n"))
    assert fermi("practice", run)[:2] == (2, "")


def test_practice_answers_a_new_question(fermi):
    flags = ["--formula", "[tuners]", "--set", "tuners=9", "--no-facts", "--json"]
    assert json.loads(fermi("practice", TUNERS, *flags, model=ScriptedModel())[1])[
        "decades"
    ] == approx(-1)


def shown(fermi, folder, estimate):
    estimate.save(folder / "sheet.json")
    lines = fermi("show", folder / "sheet.json")[1].splitlines()
    assert all(cell_len(line) <= 80 and line == line.rstrip() for line in lines)
    return lines


def test_japanese_is_printed_and_aligned(fermi, tmp_path):
    values = {
        "東京の人口": "１４００万人",
        "1人1日のコーヒー": "0.1〜0.4 L/人",
        "飲む人の割合": "4割〜9割",
    }
    formula = " * ".join(f"[{name}]" for name in values)
    sheet = worksheet(formula, values, question="東京で飲まれるコーヒーは何リットルですか？")
    lines = shown(fermi, tmp_path, sheet)
    assert lines[2].startswith("約170万リットル")
    assert {cell_len(line.partition("入力値")[0]) for line in lines if "入力値" in line} == {38}
    assert lines[-1].startswith("  まず調べるもの：1人1日のコーヒー")


def test_long_names_wrap_and_escapes_stay_out(fermi, tmp_path):
    name = "mass of " + "very " * 25 + "heavy luggage"
    sheet = worksheet(f"([{name}] + 2 kg) * 3", {name: "20 to 60 kg"})
    fields = sheet.model_dump()
    fields["sheet"]["lines"][0]["citation"] = {"document": "a.md", "quote": "\x1b[2Jx"}
    text = "\n".join(shown(fermi, tmp_path, sheet.model_validate(fields)))
    assert "\x1b" not in text and "(a.md)" in text and "34.64 kg" in text


def test_an_edit_is_saved_although_it_cannot_be_shown(fermi, run, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("fermi_mcts._cli.sheets.print_estimate", full)
    assert fermi("edit", run, "--set", DOUBLE, "--overwrite")[0] == 1
    assert load(run).value == approx(180)


def test_the_lines_of_a_second_opinion_are_shown_and_exported(fermi, tmp_path):
    worked = calc(
        "want: count\nshops = 40\nstaff per shop = 3\nanswer = [shops] * [staff per shop]"
    )
    recalled = calc("want: count\nrecalled figure = 500")
    run = tmp_path / "run.json"
    recalled.model_copy(update={"second_opinion": worked.sheet}).save(run)
    assert "× staff per shop" in fermi("show", run)[1]
    fermi("export", run, tmp_path / "run.md")
    assert "shops (40) × staff per shop (3) = 120" in (tmp_path / "run.md").read_text("utf-8")
