"""The `fermi` command, as a user meets it."""

import io
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from conftest import SMALL_MODEL
from scripted import TUNERS, ScriptedModel

from fermi_mcts import __version__, load
from fermi_mcts._models import open_model

SAMPLE = Path(__file__).parent / "samples" / "run-1.json"


@pytest.fixture
def opener():
    return lambda options: open_model(options) if options.model else ScriptedModel()


def in_new_process(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_calc_imports_nothing_that_only_a_model_needs(tmp_path):
    (sheet := tmp_path / "fuel.fermi").write_text("answer = 3 van * 2 to 5 L/van/day")
    script = "import sys; from fermi_mcts._cli import main; main(); print(*sys.modules)"
    printed = in_new_process("-c", script, "calc", str(sheet)).stdout
    rooms = "_default _documents _export _facts _models.engine _models.server _paper _research"
    heavy = {f"fermi_mcts.{room}" for room in rooms.split()}

    assert "90% range" in printed
    assert not set(printed.split()) & {*heavy, "filelock", "llguidance", "pint", "rich.progress"}


def test_help_and_import_load_nothing_heavy():
    run = in_new_process("-X", "importtime", "-m", "fermi_mcts", "--help")
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "piano tuners" in run.stdout
    assert "fermi_mcts" in imported
    assert not imported & {"numpy", "pydantic", "rich.console", "torch", "fastapi", "ray"}
    assert re.search(r"\n  show +Show a saved run.\n", run.stdout)


def test_an_export_imports_only_its_own_writer(tmp_path):
    (sheet := tmp_path / "fuel.fermi").write_text("answer = 3 van * 2 to 5 L/van/day")
    script = "import sys; from fermi_mcts._cli import main; main(); print(*sys.modules)"
    run = in_new_process("-c", script, "export", str(sheet), str(out := tmp_path / "fuel.csv"))

    assert run.stderr == f"Wrote {out}.\n"
    assert not set(run.stdout.split()) & {"jinja2", "rich.console", "xlsxwriter"}


@pytest.mark.parametrize("command", ["ask", "calc", "train-adapter"])
def test_help_shows_a_repeatable_path_as_a_path(fermi, command):
    status, out, _ = fermi(command, "--help")
    assert status == 0
    assert "<path>" in out
    assert "list[" not in out


def test_every_public_name_is_there_on_first_use():
    run = in_new_process("-c", "from fermi_mcts import *")
    assert (run.returncode, run.stderr) == (0, "")


def test_version(fermi):
    assert fermi("--version") == (0, f"fermi-mcts {__version__}\n", "")


def test_the_real_model_answers_offline(small_model):
    arguments = [
        "How heavy is a horse, in kg?",
        "--model",
        SMALL_MODEL,
        "--json",
        "--effort",
        "low",
    ]
    run = in_new_process("-m", "fermi_mcts", *arguments, HF_HUB_OFFLINE="1")
    result = json.loads(run.stdout)
    assert result["unit"] == "kg"
    assert 0 < result["interval"]["low"] <= result["value"] <= result["interval"]["high"]
    assert result["usage"]["computed_tokens"] > 0


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_during_the_imports_shows_no_traceback():
    code = (
        "import signal, sys\n"
        "signal.signal(2, signal.default_int_handler)\n"
        "sys.addaudithook(lambda _, of: of[:1] == ('typer',) and signal.raise_signal(2))\n"
        "from fermi_mcts.__main__ import main\n"
        "main()"
    )
    run = in_new_process("-c", code, "--version")
    assert (run.returncode, run.stderr) == (-2, "")


def test_ask_save_and_show(fermi, tmp_path):
    file = tmp_path / "run.json"
    status, printed, _ = fermi(TUNERS, "--no-facts", "-m", 4, "--save", file)
    assert status == 0
    assert printed.startswith("About 90 ")
    assert "× pianos per person" in printed
    assert load(file).settings["samples"] == 4
    assert json.loads(fermi("show", file, "--json")[1]) == json.loads(file.read_text())
    shown = fermi("show", file, "--paths", "--tree")[1]
    assert printed in shown
    assert "Path 3" in shown
    assert "visits" in shown


def test_the_prompt_goes_on_after_a_bad_question(fermi, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"hello\n\n{TUNERS}\nquit\n{TUNERS}\n"))
    status, printed, complaints = fermi("--no-facts")
    assert (status, printed.count("About 90")) == (1, 1)
    assert "does not ask for a quantity" in complaints


def test_a_long_run_states_its_cost_first(fermi):
    assert "Expect about" in fermi(TUNERS, "--method", "paper")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "empty"),
        (["How many? " * 201], "limit is 2,000"),
        (["hello"], "does not ask for a quantity"),
        (["Who wrote Emma?"], "does not ask for a quantity"),
        ([TUNERS, "--unit", "blargs"], "Unknown unit"),
        ([TUNERS, "--method", "magic"], "no method 'magic'"),
        ([TUNERS, "-N", "0"], "iterations"),
        ([TUNERS, "--temperature", "nan"], "temperature"),
        ([TUNERS, "--given", "people"], "needs a value"),
        ([TUNERS, "--model", "not a model!"], "neither a folder"),
        (
            ["日本にある電柱は何本ですか？", "--model", "HuggingFaceTB/SmolLM2-1.7B-Instruct"],
            "only English",
        ),
        (["serve", "--model", "not a model!", "--calibration", "none.json"], "none.json"),
        ([TUNERS, "--colour"], "--colour"),
        (["how", "many", "cats"], "quotes"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(fermi, arguments, cause):
    status, printed, complaint = fermi(*arguments)
    assert (status, printed, complaint.count("\n")) == (2, "", 1)
    assert cause in complaint


@pytest.mark.parametrize(("code", "status", "cause"), [(404, 2, "no model"), (400, 1, "download")])
def test_a_failed_download_names_its_cause(code, status, cause):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(code)

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        run = in_new_process("-m", "fermi_mcts", TUNERS, "--model", "a/b", HF_ENDPOINT=address)
        hub.shutdown()
    assert (run.returncode, run.stderr.count("\n")) == (status, 1)
    assert cause in run.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b'{"format": 1, "question": "How ma', "damaged"),
        (b"\xff\xfe\x00", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b"[1]", "another kind of file"),
        (b'{"format": 1}', "damaged at value"),
        (SAMPLE.read_bytes().replace(b"piano", rb"\ud800"), "not Unicode"),
    ],
    ids=range(7),
)
def test_a_damaged_run_file_gets_one_line_and_status_1(fermi, tmp_path, content, cause):
    (tmp_path / "run.json").write_bytes(content)
    status, _, complaint = fermi("show", tmp_path / "run.json")
    assert (status, complaint.count("\n")) == (1, 1)
    assert cause in complaint
