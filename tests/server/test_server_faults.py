import json
import signal
import socket
import subprocess
import sys
import threading
import traceback
from dataclasses import replace
from email.utils import formatdate
from time import time

import pytest
from stand_in import FILTERED, HANG, MODEL, TRICKLE, Answer, error, says

from fermi_mcts import InputError, ModelError, load_model
from fermi_mcts._errors import FilteredError, RequestError
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.server.connection import ATTEMPTS, MOST_TIMEOUTS

pytest_plugins = ["server_fixtures"]

QUESTION = "How many kettles are there in Bath?"
REQUEST = Request(Prompt(query="kettles in Bath:"))
KEY = "sk-test-0123456789"


def test_requests_go_out_together_up_to_the_limit(serve, connect):
    server = serve()
    model = connect(server, concurrency=4)
    all_four = threading.Barrier(4, timeout=20)
    server.latency, server.fault = 0.05, lambda _: all_four.wait() and None
    replies = model.generate([replace(REQUEST, seed=seed) for seed in range(12)])
    assert all(reply.texts[0] for reply in replies)
    assert server.peak <= 4
    assert len(server.bodies) == 12


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Answer(body='{"choices": [{"mess'), "an unreadable reply"),
        (Answer(body={"choices": []}), "an unreadable reply"),
        (says("\ud83d"), "an unreadable reply"),
        (error(503, "Busy"), "status 503: Busy"),
        (says(None), "an empty reply"),
        # As OpenRouter reports a provider that fails once the status has been sent.
        (says("It is 12", "error"), "status 500: it ended with 'error'"),
        (error(200, "No provider", code=502), "status 502: No provider"),
    ],
)
def test_a_retry_is_the_same_request_and_retries_end(serve, connect, fault, cause):
    server = serve()
    model = connect(server)
    server.fault = lambda _: fault
    with pytest.raises(RequestError, match=f"{server.url} at attempt {ATTEMPTS}, on {cause}"):
        model.generate([REQUEST])
    assert server.bodies == server.bodies[:1] * ATTEMPTS


@pytest.mark.parametrize("fault", [HANG, TRICKLE])
def test_the_timeout_bounds_a_reply_that_never_ends(serve, connect, fault):
    server = serve(fault=lambda body: "kettles" in str(body) and fault)
    with pytest.raises(RequestError, match=f"attempt {MOST_TIMEOUTS}, on a time-out.*--timeout"):
        connect(server, timeout=0.2).generate([REQUEST])


def test_a_server_that_takes_one_request_at_a_time_is_not_crowded(serve, connect):
    server = serve(one_at_a_time=True, most_choices=1)
    model = connect(server, timeout=0.4, concurrency=16)
    server.latency = 0.11
    [reply] = model.generate([replace(REQUEST, samples=24)])
    assert all(reply.texts)
    assert len(server.bodies) < 48  # The first crowd times out, and is not sent again whole.


@pytest.mark.parametrize(
    "fault",
    [
        FILTERED,
        error(403, "Your input was flagged for violence", metadata={"reasons": ["violence"]}),
        says(None, "content_filter"),
        Answer(body={"choices": [{"message": {"refusal": "I cannot help."}}]}),
    ],
)
def test_a_filtered_prompt_is_told_from_other_refusals(serve, connect, fault):
    server = serve(fault=lambda body: "kettles" in str(body) and fault)
    with pytest.raises(FilteredError, match="content filter refused"):
        connect(server).generate([REQUEST])
    assert len(server.bodies) == 1


def test_retry_after_is_waited_for(serve, connect):
    server, arrivals = serve(), []
    model = connect(server)

    def busy_once(_):
        arrivals.append(time())
        return len(arrivals) == 1 and error(429, "Slow down", {"Retry-After": "0.3"})

    server.fault = busy_once
    model.generate([REQUEST])
    assert arrivals[1] - arrivals[0] >= 0.29


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (error(429, "No", type="insufficient_quota", code="credit_balance_exhausted"), "credit"),
        (error(429, "No", code="insufficient_quota"), "Add credit"),
        (error(429, "No", {"Retry-After": "3600"}), "wait of 3,600 s"),
        (error(429, "No", {"Retry-After": formatdate(time() + 9e4, usegmt=True)}), "wait of"),
        (error(200, "No", code=402), "Add credit"),
        (Answer(400, [{"error": {"message": "Please pass a valid API key"}}]), "needs an API key"),
        (error(403, "No"), "Check that the API key may use this model"),
        (error(400, "Bad\x1b[2J\nnews"), "status 400: Bad news"),
    ],
)
def test_a_lasting_fault_stops_the_whole_batch_at_once(serve, connect, fault, remedy):
    server = serve()
    model = connect(server, concurrency=1)
    server.fault = lambda _: fault
    with pytest.raises(ModelError, match=remedy):
        model.generate([REQUEST] * 5)
    assert len(server.bodies) <= 2  # The next may be on its way.


@pytest.mark.parametrize("owner", ["ollama", "llamacpp"])
def test_an_unknown_model_is_a_wrong_call(serve, fermi, owner):
    server = serve(owner=owner)
    status, _, complaint = fermi(QUESTION, "--model", "standin", "--base-url", server.url)
    assert status == 2
    assert "has no model 'standin'. It has stand-in." in " ".join(complaint.split())
    assert "kettles" not in json.dumps(server.bodies)


def test_an_address_that_is_not_the_api_is_a_wrong_call(serve):
    with pytest.raises(InputError, match="usually ends in /v1"):
        load_model(MODEL, base_url=serve().url.replace("/v1", "/api"))
    with pytest.raises(InputError, match="web page"):
        load_model(MODEL, base_url=serve(fault=lambda _: Answer(body="<html>Sign in")).url)


def test_a_redirect_is_not_followed(serve):
    other = serve()
    moved = Answer(307, "", {"Location": f"{other.url}/chat/completions"})
    with pytest.raises(InputError, match="status 307"):
        load_model(MODEL, base_url=serve(fault=lambda _: moved).url)
    assert other.bodies == []


def test_a_refused_connection_says_to_start_the_server():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"Could not connect.*Start the server"):
            load_model(MODEL, base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}")


def test_a_wrong_key_is_named_but_never_shown(serve, monkeypatch):
    server = serve(key="another")
    with pytest.raises(ModelError, match="needs an API key"):
        load_model(MODEL, base_url=server.url)
    monkeypatch.setenv("FERMI_API_KEY", KEY)
    with pytest.raises(ModelError, match=r"refused the API key\. Set FERMI_API_KEY") as caught:
        load_model(MODEL, base_url=server.url)
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_fault_in_mid_search_keeps_the_paths_and_leaks_no_key(
    serve, fermi, monkeypatch, tmp_path
):
    def second_batch_fails(body):
        return "kettles" in str(server.bodies[-2:-1]) and error(400, f"{KEY} was revoked")

    server = serve(key=KEY, fault=second_batch_fails)
    monkeypatch.setenv("FERMI_API_KEY", KEY)
    files = ["--save", tmp_path / "run.json", "--cache", tmp_path / "outputs.sqlite"]
    model = ["--model", MODEL, "--base-url", server.url]
    status, out, err = fermi(QUESTION, "--method", "cot-sc", "--json", *model, *files)
    run = json.loads(out)
    assert (status, len(run["paths"])) == (0, 8)
    assert any("[key] was revoked" in warning for warning in run["warnings"])
    assert KEY not in out + err
    assert [KEY.encode() in file.read_bytes() for file in tmp_path.iterdir()] == [False, False]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_a_silent_server(serve):
    asked = threading.Event()
    server = serve(fault=lambda body: "kettles" in str(body) and (asked.set() or HANG))
    # A background job inherits an ignored SIGINT, so the handler is put back.
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from fermi_mcts._cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, QUESTION, "--model", MODEL, "--base-url", server.url]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode != 0
