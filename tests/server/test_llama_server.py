"""The 135M model, converted to GGUF, behind a real llama-server."""

import re
import shutil
import subprocess
import time

import pytest
from conftest import SMALL_MODEL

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
    flags = "--alias smollm2 --host 127.0.0.1 --port 0 --parallel 4 --ctx-size 8192 --threads 2"
    command = ["llama-server", "--model", weights, *flags.split()]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            yield address_in(log, process)
        finally:
            process.kill()
    weights.unlink()


def address_in(log, process):
    for _ in range(1200):
        if found := re.search(r"listening on (http://\S+)\s", log.read_text(errors="replace")):
            return found[1]
        if process.poll() is not None:
            break
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')}")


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
        ("fermi-mcts", {"N": 2, "m": 4}),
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


def test_a_wrong_name_and_a_long_prompt_are_refused(url, model):
    with pytest.raises(InputError, match="It has smollm2"):
        load_model("llama3", base_url=url)
    with pytest.raises(ModelError, match="larger context"):
        model.generate([Request(Prompt(query="1 " * 3000))])
