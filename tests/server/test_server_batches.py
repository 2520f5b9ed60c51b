import json
import os
import signal
import subprocess
import sys
import threading

import pytest
from batches import ENVIRONMENT, IMPATIENT, any_number, batch, rows, write_questions
from stand_in import FAULTS, FILTERED, MODEL, error, says

from fermi_mcts._research.results import read_log

pytest_plugins = ["server_fixtures"]


@pytest.fixture
def questions(tmp_path):
    return write_questions(tmp_path / "questions.txt", 6)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "answers.csv"


def about(town, fault):
    return lambda body: town in str(body) and fault


def test_a_filtered_row_is_named_and_the_rest_go_on(fermi, serve, questions, out):
    server = serve(fault=about("Abton", FILTERED))
    for _ in range(2):
        status, _, err = fermi(*batch(questions, server, out))
        assert (status, "Answered 5 of 6" in err) == (0, True)
    assert [bool(row["value"]) for row in rows(out)] == [True, False, True, True, True, True]
    assert "content filter refused it: The prompt was filtered" in rows(out)[1]["error"]
    assert sum("Abton" in str(body) for body in server.bodies) == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (says(""), "an empty reply"),
        (error(500, "Oops"), "status 500: Oops"),
        (error(400, "Too long", type="exceed_context_size_error"), "a larger context"),
        (error(400, "Unheard of"), "status 400: Unheard of"),
    ],
)
def test_a_lost_row_gives_status_1_and_is_asked_again(fermi, serve, questions, out, fault, cause):
    server = serve(fault=about("Abton", fault))
    command = batch(questions, server, out, "--cache", out.with_suffix(".sqlite"))
    status, _, err = fermi(*command)
    assert (status, "Question 2 was lost" in err, "1 of 6 questions" in err) == (1, True, True)
    assert [cause in row["error"] for row in rows(out)] == [False, True] + [False] * 4

    server.fault = lambda _: None
    server.bodies.clear()
    assert fermi(*command)[0] == 0
    assert all(row["value"] for row in rows(out))
    assert {"Abton" in str(body) for body in server.bodies if "kettles" in str(body)} == {True}


def test_a_lost_row_is_not_scored(fermi, serve, tmp_path):
    file = tmp_path / "q.csv"
    file.write_text("question,answer\nHow many owls?,20\nHow many bats?,20\n")
    server = serve(write=lambda *_: "20", fault=about("bats", error(500, "Oops")))
    model = ["--model", MODEL, "--base-url", server.url, "--method", "direct"]
    status, printed, _ = fermi("eval", file, "--out", tmp_path / "run", "--json", *model)
    summary = json.loads(printed)
    assert (status, summary["n"], summary["lost"], summary["fp@3"]) == (1, 1, 1, 1)


def test_a_key_that_is_revoked_stops_the_batch_and_keeps_its_answers(fermi, serve, questions, out):
    server = serve(fault=about("Acton", error(401, "Revoked")))
    status, _, err = fermi(*batch(questions, server, out, "--concurrency", 1))
    assert (status, "needs an API key" in err) == (1, True)
    assert [bool(row["value"]) for row in rows(out)] == [True] * 2 + [False] * 4
    assert "Adton" not in str(server.bodies)


@pytest.mark.parametrize(
    "fault",
    [
        says("20", usage={"prompt_tokens": 10**30, "completion_tokens": 2**63}),
        says("1e308 light years"),
        says('\0\x1b[2J=1+1\n"20'),
        error(400, '\ud800 flagged \0\n"', code="content_filter"),
    ],
)
def test_no_reply_makes_the_folder_unreadable(fermi, serve, questions, out, fault):
    server = serve(fault=about("Abton", fault))
    fermi(*batch(questions, server, out))
    server.fault = lambda _: None
    assert fermi(*batch(questions, server, out))[0] == 0
    assert len(read_log(f"{out}.run")) == len(rows(out)) == 6


def test_questions_are_asked_side_by_side(fermi, serve, questions, out):
    all_six = threading.Barrier(6, timeout=20)
    server = serve(fault=lambda body: "kettles" in str(body) and all_six.wait() and None)
    assert fermi(*batch(questions, server, out))[0] == 0


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_faults_and_two_kills_change_no_answer(fermi, serve, tmp_path, out):
    questions, clean = write_questions(tmp_path / "questions.txt", 200), tmp_path / "clean.csv"
    assert fermi(*batch(questions, serve(write=any_number), clean))[0] == 0

    flaky = serve(write=any_number, failure_rate=0.2)
    flags = ["--timeout", 1, "--concurrency", 32]
    command = [sys.executable, "-c", IMPATIENT, *batch(questions, flaky, out, *flags)]
    statuses = []
    for town in ("Caton", "Faton", "Nowhere"):
        with subprocess.Popen(command, env=os.environ | ENVIRONMENT) as process:
            flaky.fault = lambda body, town=town: town in str(body) and process.kill()
            statuses.append(process.wait(120))
    assert statuses == [-signal.SIGKILL, -signal.SIGKILL, 0]
    assert rows(out) == rows(clean)
    assert len({row["value"] for row in rows(out)}) > 190
    assert 0.15 < len(flaky.failures) / len(flaky.bodies) < 0.25
    assert all(fault in flaky.failures for fault in FAULTS)
