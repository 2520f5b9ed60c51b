# ruff: noqa: F811  The imported names are fixtures.
import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from guessing import guesser, opener, outcomes, questions  # noqa: F401
from scripted import TUNERS, ScriptedModel

from fermi_mcts import ModelError
from fermi_mcts._cli import main
from fermi_mcts._research.results import read_log

SAMPLE = Path(__file__).parents[1] / "samples" / "eval-1"


@pytest.fixture
def evaluate(fermi, questions, tmp_path):
    def run(*flags, out="run", file=questions, model=None):
        return fermi(
            "eval",
            file,
            "--method",
            "cot-sc",
            "-N",
            4,
            "--out",
            tmp_path / out,
            *flags,
            model=model,
        )

    return run


def test_scores_and_log(fermi, tmp_path):
    file = tmp_path / "q.csv"
    file.write_text(f"question,answer\n{TUNERS},900\nWho wrote Hamlet?,1\n")
    status, out, err = fermi(
        "eval", file, "--no-facts", "--out", tmp_path / "run", "--json", model=ScriptedModel()
    )
    summary = json.loads(out)
    assert (status, summary["n"], summary["failed"]) == (0, 2, 1)
    assert summary["fp@3"] == pytest.approx(1 / 3, abs=1e-5)
    assert "Question 2 failed: That does not ask for a quantity" in err
    answered, failed = read_log(tmp_path / "run")
    assert (answered.estimate.value, failed.estimate) == (pytest.approx(90), None)
    assert len(answered.estimate.paths) > 1
    assert "Chicago" not in (tmp_path / "run/results.csv").read_text()


def test_a_failure_keeps_its_cost(evaluate):
    summary = json.loads(evaluate("--json", "--limit", 2, model=ScriptedModel({}))[1])
    assert (summary["failed"], summary["fp@3"], summary["median_error"]) == (2, 0, None)
    assert summary["tokens_per_question"] >= 10


def test_a_method_sees_only_the_question(evaluate, guesser, tmp_path):
    file = tmp_path / "q.jsonl"
    file.write_text('{"question": "How many owls?", "answer": "987654", "context": "SECRET"}')
    evaluate(file=file)
    asked = " ".join(request.prompt.text for request in guesser[0].requests)
    assert "owls" in asked and "987654" not in asked and "SECRET" not in asked


def test_order_restarts_and_torn_lines_change_nothing(evaluate, questions, tmp_path):
    evaluate(out="whole")
    evaluate("--limit", 5)
    for name in ("log.jsonl", "results.csv"):
        path = tmp_path / "run" / name
        path.write_bytes(path.read_bytes()[:-30])
    assert "resuming, with 4 of 12" in evaluate()[2]
    assert outcomes(tmp_path / "run") == outcomes(tmp_path / "whole")

    header, *rows = questions.read_text().splitlines()
    questions.write_text("\n".join([header, *reversed(rows)]))
    evaluate(out="reversed")
    values = {e.id: e.estimate.value for e in read_log(tmp_path / "reversed")}
    assert values == {e.id: e.estimate.value for e in read_log(tmp_path / "whole")}


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_run_goes_on(evaluate, questions, tmp_path):
    script = """
import os, signal, sys, guessing
from fermi_mcts._cli import main
def opener(options):
    model = guessing.open_guesser(options)
    model.reset = lambda: len(model.requests) > 5 and os.kill(os.getpid(), signal.SIGKILL)
    return model
main(sys.argv[1:], opener)"""
    here = Path(__file__).parent
    flags = ["eval", questions, "--method", "cot-sc", "-N", "4", "--out", tmp_path / "run"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(here), *sys.path])}
    killed = subprocess.run([sys.executable, "-c", script, *flags], env=env, timeout=120)
    assert killed.returncode == -signal.SIGKILL
    assert "resuming, with 6 of 12" in evaluate()[2]
    evaluate(out="whole")
    assert outcomes(tmp_path / "run") == outcomes(tmp_path / "whole")


def test_a_models_fault_stops_the_run_and_is_no_score(evaluate, tmp_path, monkeypatch):
    def fail(self, requests):
        raise ModelError("The server is down.")

    evaluate("--limit", 3)
    with monkeypatch.context() as patch:
        patch.setattr(ScriptedModel, "generate", fail)
        status, out, err = evaluate()
    assert (status, out, err.splitlines()[-1]) == (1, "", "fermi: The server is down.")
    assert len(read_log(tmp_path / "run")) == 3
    assert json.loads(evaluate("--json")[1])["failed"] == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--seed", 1], "seed was 0, not 1"),
        (["--temperature", 1], "temperature was 0.6, not 1.0"),
        (["--method", "tot"], "method was cot-sc, not tot"),
        (["--model", "other"], "name was guesser, not other"),
        (["--precision", "fp32"], "fingerprint was guesser None, not guesser fp32"),
    ],
)
def test_configurations_are_not_mixed(evaluate, tmp_path, flags, cause):
    evaluate("--limit", 2)
    before = {path: path.read_bytes() for path in (tmp_path / "run").glob("[!.]*")}
    status, _, err = evaluate("--limit", 2, *flags)
    assert status == 2 and cause in err
    assert before == {path: path.read_bytes() for path in before}


def test_what_changes_no_result_may_change(evaluate, tmp_path):
    evaluate("--limit", 2)
    assert evaluate("--cache", tmp_path / "c.sqlite", "--pool", 512, "--device", "cpu")[0] == 0


def test_a_setting_newer_than_the_run_counts_as_its_default(evaluate, tmp_path):
    evaluate("--limit", 2)
    path = tmp_path / "run/configuration.json"
    stored = json.loads(path.read_text())
    del stored["settings"]["bandwidth"]
    path.write_text(json.dumps(stored))
    assert evaluate("--bandwidth", 2)[0] == 2
    assert evaluate()[0] == 0


def test_results_alone_are_scored_and_resumed(evaluate, guesser, tmp_path):
    first = json.loads(evaluate("--limit", 8, "--json")[1])
    (tmp_path / "run/log.jsonl").unlink()
    assert json.loads(evaluate("--limit", 8, "--json")[1]) == first
    assert len(guesser) == 1
    whole = json.loads(evaluate("--json", out="whole")[1])
    assert json.loads(evaluate("--json")[1])["fp@3"] == whole["fp@3"]
    assert [entry.row for entry in read_log(tmp_path / "run")] == [9, 10, 11, 12]

    other = tmp_path / "other.csv"
    other.write_text("question,answer\nHow many owls?,5\n")
    assert "results for other questions" in evaluate(file=other)[2]


def test_a_corrected_key_replaces_its_result(evaluate, questions, tmp_path):
    evaluate()
    questions.write_text(questions.read_text().replace(",100,", ",200,", 1))
    assert "11 of 12" in evaluate()[2]
    assert len((tmp_path / "run/results.csv").read_text().splitlines()) == 13


def test_one_folder_has_one_writer(evaluate, tmp_path):
    (tmp_path / "run").mkdir()
    with FileLock(tmp_path / "run/.lock"):
        status, _, err = evaluate()
    assert status == 1 and "Another run is writing" in err


def test_a_wrong_call_loads_no_model(evaluate, guesser, questions):
    assert "need --ray" in evaluate("--workers", 2)[2]
    assert "no file or data set" in evaluate(file="nothing.csv")[2]
    assert "a folder is needed" in evaluate(out="questions.csv")[2]
    questions.write_text(questions.read_text() + "How many owls?,lots,A\n")
    status, _, err = evaluate("--limit", 1)
    assert (status, guesser) == (2, []) and "line 14" in err


def test_a_file_that_would_fail_every_question_stops_the_run(evaluate, tmp_path):
    status, _, err = evaluate("--calibration", SAMPLE.parent / "calibration-1.json")
    assert (status, "was fitted with" in err) == (2, True)
    assert not (tmp_path / "run/log.jsonl").exists()
    assert evaluate()[0] == 0


def test_a_long_run_states_its_cost_first(evaluate):
    err = evaluate("-N", 16)[2]
    assert err.startswith("cot-sc: expect about 24 requests and 19,200 tokens.\n")
    assert "1 of 12, 0:00:" in err


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("log.jsonl", '"row":1', '"row"', "line 1, is damaged"),
        ("log.jsonl", '"computed_tokens":', '"computed_tokens":' + "9" * 30, "damaged at tokens"),
        ("results.csv", "\n1,", "\nx,", "line 2, is damaged"),
        ("configuration.json", '"bandwidth": 1.0', '"bandwidth": null', "damaged at settings"),
    ],
)
def test_a_damaged_folder_is_refused(evaluate, tmp_path, name, old, new, cause):
    path = shutil.copytree(SAMPLE, tmp_path / "run") / name
    path.write_text(path.read_text().replace(old, new, 1))
    status, _, err = evaluate()
    assert status == 1 and cause in err


def test_a_row_torn_inside_a_quoted_cell_is_dropped(evaluate, questions, tmp_path):
    questions.write_text(questions.read_text().replace(",B\n", ',"Hull, 東"\n'), "utf-8")
    evaluate("--limit", 2)
    results = tmp_path / "run/results.csv"
    results.write_bytes(results.read_bytes().partition("東".encode())[0] + b"\xe6")
    assert "2 of 12 questions done" in evaluate()[2]


def test_a_report_takes_the_default_for_a_setting_newer_than_the_run(evaluate, fermi, tmp_path):
    evaluate("--limit", 2)
    path = tmp_path / "run/configuration.json"
    path.write_text(path.read_text().replace('"bandwidth": 1.0,', ""))
    assert fermi("report", tmp_path / "run", "--out", tmp_path / "report")[0] == 0


def test_batch_writes_csv_in_which_text_stays_text(fermi, tmp_path):
    file, out = tmp_path / "q.csv", tmp_path / "answers.csv"
    file.write_text(
        "question,unit\n=1+1 how many cafés?,\nHow far is Hull?,km\nWho is he?,\n", "utf-8"
    )
    status, _, err = fermi("batch", file, "--method", "constant", "--out", out)
    assert status == 0 and "Answered 2 of 3" in err
    first, second, third = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert first["question"] == "'=1+1 how many cafés?"
    assert (second["row"], second["unit"], second["error"]) == ("2", "km", "")
    assert third["value"] == "" and "does not ask for a quantity" in third["error"]


def test_batch_writes_whole_estimates_and_resumes(fermi, guesser, tmp_path):
    file, out = tmp_path / "q.txt", tmp_path / "answers.jsonl"
    file.write_text("How many owls?\nHow many bats?\nHow many owls?\n")
    for _ in range(2):
        assert fermi("batch", file, "--method", "cot", "--out", out)[0] == 0
    owls, bats, again = map(json.loads, out.read_text().splitlines())
    assert owls["value"] == again["value"] != bats["value"]
    assert (again["row"], again["method"], len(again["paths"]), len(guesser)) == (3, "cot", 1, 1)
    assert "would overwrite" in fermi("batch", out, "--out", out)[2]
    assert ".csv or .jsonl" in fermi("batch", file, "--out", tmp_path / "a.xlsx")[2]


def test_a_run_goes_on_with_the_model_and_precision_that_it_began_with(questions, tmp_path):
    opened = []

    def run(default, *flags):
        def opening(options):
            opened.append(model := ScriptedModel())
            model.name = options.model
            model.fingerprint = f"embedded 0123abcd {options.precision or default}"
            return model

        command = ["eval", questions, "--method", "direct", "--out", tmp_path / "run", *flags]
        return main(list(map(str, command)), opening)

    assert run("int8", "--limit", 1, "--model", "some/model") == run("int5", "--limit", 2) == 0
    assert (opened[1].name, opened[1].fingerprint) == ("some/model", "embedded 0123abcd int8")
    assert run("int5", "--limit", 3, "--precision", "int5") == 2
