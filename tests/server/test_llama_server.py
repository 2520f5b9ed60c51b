"""The 135M model, converted to GGUF, behind a real llama-server."""

import json
import re
import shutil
import subprocess
import sys
import time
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
def url(tmp_path_factory):
    from benchmarks.gguf_export import export_gguf

    folder = tmp_path_factory.mktemp("llama")
    weights, log = folder / "smollm2.gguf", folder / "server.log"
    export_gguf(locate(SMALL_MODEL), weights)
    flags = "--alias smollm2 --host 127.0.0.1 --port 0 --parallel 4 --ctx-size 8192 --threads 1"
    command = ["llama-server", "--model", weights, *flags.split()]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            yield address_in(log, process, "listening on")
        finally:
            process.kill()
    weights.unlink()


def address_in(log, process, after):
    for _ in range(1200):
        if found := re.search(rf"{after} (http://\S+)\s", log.read_text(errors="replace")):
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
    log = tmp_path / "serve.log"
    command = [sys.executable, "-m", "fermi_mcts", "serve", "--port", "0", *flags_for(url)]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            tab.goto(address_in(log, process, "Open"))
            enter(tab.get_by_label("Question", exact=True), QUESTION)
            expect(tab.get_by_text(urlsplit(url).netloc)).to_be_visible(timeout=600_000)
            expect(tab.locator("#figure")).to_contain_text(re.compile(r"\d"))
        finally:
            process.kill()


def test_a_wrong_name_and_a_long_prompt_are_refused(url, model):
    with pytest.raises(InputError, match="It has smollm2"):
        load_model("llama3", base_url=url)
    with pytest.raises(ModelError, match="larger context"):
        model.generate([Request(Prompt(query="1 " * 3000))])
