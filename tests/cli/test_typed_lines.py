"""What each kind of line does at the prompt, fed through a pipe."""

import io
import json
import subprocess
import sys

import openpyxl
import pytest
from pytest import approx
from scripted import TUNERS, ScriptedModel

from fermi_mcts import calc, load
from fermi_mcts._cli.amendments import is_amendment
from fermi_mcts._language.hints import is_follow_up

FLEET = """# What does our fleet's fuel cost?
want: EUR/year
vans = 40 van  # from question
fuel per van = 2000 L/van/year
share of days worked = 50%
answer = [vans] * [fuel per van] * [share of days worked] * €2/L
"""
OPEN = "open fleet.fermi"


@pytest.fixture
def typed(fermi, monkeypatch, tmp_path):
    """Gives the status, each estimate that was shown, and the remarks."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fleet.fermi").write_text(FLEET, encoding="utf-8")

    def typed(*lines, model=None):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        status, out, err = fermi("--no-facts", "--json", model=model or ScriptedModel())
        return status, [json.loads(line) for line in out.splitlines()], err

    return typed


@pytest.mark.parametrize(
    ("lines", "value", "unit"),
    [
        (["Vans = 60"], 120_000, "EUR/year"),
        (["share of days worked = 75"], 120_000, "EUR/year"),
        (["+ insurance = €1000/month"], 92_000, "EUR/year"),
        (["+ tax = 20%"], 96_000, "EUR/year"),
        (["- 10%"], 72_000, "EUR/year"),
        (["+ €20k/year", "* 2"], 200_000, "EUR/year"),
        (["depots = 4", "/ [depots]"], 20_000, "EUR/year"),
        (["* 3 year"], 240_000, "EUR"),
        (["want: EUR/month"], 80_000 / 12, "EUR/month"),
        (["answer = [vans] * €100/van/year"], 4000, "EUR/year"),
        (["new", "a = 3 km", "a = 3 kg", "b = [a] * 2"], 6, "kg"),
        (["new", "rent = $2400", "+ 15%"], 2760, "USD"),
        (["vans = 60", "vans = 80", "undo", "undo", "redo"], 120_000, "EUR/year"),
        ([TUNERS, "undo"], 80_000, "EUR/year"),
    ],
)
def test_a_line_changes_the_estimate_in_hand(typed, lines, value, unit):
    status, shown, err = typed(OPEN, *lines)
    assert (status, shown[-1]["value"], shown[-1]["unit"]) == (0, approx(value), unit), err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("vans = 6 milion", "million"),
        ("vans = 3 kg", "is a mass"),
        ("vans =", "vans"),
        ("vans = [answer] * 2", "depend on themselves"),
        ("answer = [vanz] * 2", "Nearest: 'vans'"),
        ("+ insurance = 3 kg", "mass"),
        ("* vans = 3", "type * [vans]"),
        ("want: kg", "a mass"),
        ("case high: trucks = 3", "no line 'trucks'"),
        ("redo", "nothing to redo"),
        ("undoo", "Nearest: undo"),
        ("split trucks", "no line 'trucks'"),
        ("export fleet.pdf", "ends in one of"),
        ("save fleet.fermi/run.json", "Could not write"),
        ("save " + "x" * 300, "cannot be a file's name"),
        ("open nothing.json", "nothing.json"),
        ("open", "Name a run file"),
    ],
)
def test_a_refused_line_names_its_cause_and_loses_nothing(typed, line, cause):
    status, shown, err = typed(OPEN, "fuel per van = 1000", line, "show")
    assert status == 1 and cause in err
    assert shown[1] == shown[2] and shown[2]["value"] == 40_000


@pytest.mark.parametrize("line", ["undo", "show", "save", "* 2", "split vans"])
def test_a_command_with_no_estimate_says_so(typed, line):
    status, shown, err = typed(line)
    assert (status, shown) == (1, []) and "There is no" in err


def test_a_slip_in_a_name_is_pointed_out(typed):
    assert "If you meant 'fuel per van', type undo" in typed(OPEN, "fuel per vam = 3")[2]


def test_cases_and_a_threshold_reach_the_files(typed, tmp_path):
    changes = ["vans = 30 to 50", "above: 80k", "case high: vans = 80", "case high: Vans = 100"]
    status, shown, _ = typed(OPEN, *changes, "save", "export", "export 'my fleet.fermi'")
    name = "what-does-our-fleets-fuel-cost"
    assert status == 0 and 0.3 < shown[-1]["distribution"]["chance_above"] < 0.5
    assert load(tmp_path / f"{name}.json").value == shown[-1]["value"]
    assert (
        openpyxl.load_workbook(tmp_path / f"{name}.xlsx", data_only=True).active["C3"].value == 2e5
    )
    assert calc((tmp_path / "my fleet.fermi").read_text("utf-8")).value == shown[-1]["value"]


def test_the_model_fills_in_a_line_and_keeps_the_rest(typed):
    status, shown, err = typed("shops = 3", "tuners per shop = ?", "* [shops]")
    assert status == 0, err
    sources = {each["name"]: each["source"] for each in shown[-1]["factors"]}
    assert sources == {"tuners per shop": "model", "shops": "user"}
    assert shown[-1]["value"] == approx(3 * shown[-2]["value"])


@pytest.mark.parametrize(
    "question",
    [
        "If vans = 60, how much fuel do we use?",
        "Energy in a gram by E = mc^2?",
        "how many bits in a word if n = 64",
        "-40 °C air in a room: how heavy is it?",
        "case load of a public defender",
    ],
)
def test_a_question_is_not_taken_for_a_line(question):
    assert not is_amendment(question, None)


def test_a_question_is_not_taken_for_a_command(typed):
    for question in ("Export value of French wine", "open pubs in Dublin", "split peas in a bag?"):
        assert "There is no estimate" not in typed(question)[2]


def test_a_piped_prompt_loads_neither_the_line_editor_nor_a_model():
    code = (
        "import sys; from fermi_mcts._cli import main; main([]);"
        "print({'prompt_toolkit', 'torch'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], input=b"a = 2 * 3\n", capture_output=True)
    assert done.stdout.startswith(b"About 6") and done.stdout.strip().endswith(b"set()")


def test_a_follow_up_changes_the_sheet_in_hand_and_can_be_undone(typed):
    model = ScriptedModel(lambda request: ["done" if request.prompt.lead else "set: vans = 60"])
    status, shown, _ = typed(OPEN, "what if we had 60 vans?", "undo", model=model)
    assert (status, [each["value"] for each in shown]) == (0, [80_000, 120_000, 80_000])


@pytest.mark.parametrize(
    ("text", "is_one"),
    [
        ("and in France?", True),
        ("And how much per van?", True),
        ("per month", True),
        ("In a year, how many eggs does a hen lay?", False),
        ("Andorra's population", False),
    ],
)
def test_a_follow_up_is_told_from_a_new_question(text, is_one):
    assert is_follow_up(text) == is_one
