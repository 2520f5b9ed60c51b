"""The 135M model, converted to GGUF, behind a real llama-server."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from browsing import browser, enter, tab  # noqa: F401
from conftest import SMALL_MODEL
from playwright.sync_api import expect

from fermi_mcts import InputError, ModelError, estimate, load_model
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.engine.hub import locate

QUESTION = "How many piano tuners work in Chicago?"

pytestmark = pytest.mark.skipif(
    not shutil.which("llama-server"), reason="needs llama.cpp's llama-server on PATH"
)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    from benchmarks.gguf_export import export_gguf

    export_gguf(locate(SMALL_MODEL), file := tmp_path_factory.mktemp("llama") / "smollm2.gguf")
    yield file
    file.unlink()


@pytest.fixture(scope="module")
def url(weights):
    with llama_server(weights, "--ctx-size 8192", weights.with_name("server.log")) as address:
        yield address


def llama_server(weights, context, log):
    flags = f"--alias smollm2 --host 127.0.0.1 --port 0 --parallel 4 --threads 1 {context}"
    return running(["llama-server", "--model", weights, *flags.split()], log, "listening on")


@contextmanager
def running(command, log, before_address):
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            yield address_in(log, process, before_address)
        finally:
            process.kill()


def address_in(log, process, before_address):
    for _ in range(1200):
        if found := re.search(rf"{before_address} (http://\S+)\s", log.read_text(errors="replace")):
            return found[1]
        if process.poll() is not None:
            break
        time.sleep(0.1)
    pytest.fail(f"The server did not start:\n{log.read_text(errors='replace')}")


@pytest.fixture(scope="module")
def model(url):
    return load_model("smollm2", base_url=url)


def test_the_converted_model_knows_what_the_original_does(model):
    prompt = Prompt(query="What is the capital of France?")
    [reply] = model.generate([Request(prompt, stop=("\n", " It is a"), temperature=0)])
    assert reply.texts[0].startswith("The capital of France is Paris")


def test_more_samples_than_slots_stay_within_the_bound(model):
    request = Request(Prompt(query="Name a big number."), samples=6, limit=1, capped=True)
    [reply] = model.generate([request])
    assert len(reply.texts) == 6
    assert 0 < reply.cost.tokens <= model.most_tokens(request)
    assert not any("refused" in note for note in reply.notes)


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        # So small a model may give no figure on one path, and a server's samples vary.
        ("paper", {"N": 4, "wave": 4, "K": 2, "m": 2, "L": 1}),
        ("cot-sc", {"N": 3, "L": 1}),
    ],
)
def test_a_method_runs(model, method, settings):
    result = estimate(QUESTION, model=model, method=method, **settings)
    assert 0 < result.interval.low <= result.value <= result.interval.high
    assert result.usage.generated_tokens > 0
    assert result.model == "smollm2"


def flags_for(url):
    return ["--model", "smollm2", "--base-url", url, "-N", "2", "-m", "4"]


def test_the_command_answers_and_names_the_host(url, fermi):
    status, out, _ = fermi(QUESTION, *flags_for(url), "--json")
    run = json.loads(out)
    assert (status, run["host"]) == (0, urlsplit(url).netloc)
    assert 0 < run["interval"]["low"] <= run["value"] <= run["interval"]["high"]
    assert run["usage"]["generated_tokens"] > 0


def test_the_page_answers_and_names_the_host(url, tab, tmp_path):  # noqa: F811
    command = [sys.executable, "-m", "fermi_mcts", "serve", "--port", "0", "--no-browser"]
    command += flags_for(url)
    with running(command, tmp_path / "serve.log", "Open") as address:
        tab.goto(address)
        enter(tab.get_by_label("Question", exact=True), QUESTION)
        expect(tab.get_by_text(urlsplit(url).netloc)).to_be_visible(timeout=600_000)
        expect(tab.locator("#figure")).to_contain_text(re.compile(r"\d"))


def test_requests_that_fill_the_shared_context_together_take_turns(weights, tmp_path):
    log, question = tmp_path / "server.log", "What is the capital of France?"
    prompts = [Prompt(query=f"{word} " * 200 + question) for word in ("red", "tan", "sky", "oak")]
    with llama_server(weights, "--ctx-size 512 --kv-unified", log) as address:
        model = load_model("smollm2", base_url=address)
        replies = model.generate([Request(each, limit=1, capped=True) for each in prompts])
    assert "Context size has been exceeded" in log.read_text(errors="replace")
    assert all(reply.cost.generated_tokens for reply in replies)


def test_a_wrong_name_and_a_long_prompt_are_refused(url, model):
    with pytest.raises(InputError, match="It has smollm2"):
        load_model("llama3", base_url=url)
    with pytest.raises(ModelError, match="larger context"):
        model.generate([Request(Prompt(query="1 " * 3000))])
