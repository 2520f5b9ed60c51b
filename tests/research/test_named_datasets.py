import functools
import hashlib
import json
import threading
from collections import Counter
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from fermi_mcts import FermiError, InputError
from fermi_mcts._research import datasets
from fermi_mcts._research.datasets import keyed_questions
from fermi_mcts._research.questions import read_questions

FILE = "realFP/test_realfp.json"
CONTENT = json.dumps([{"question": "How far is it?", "answer": "2 km", "program": ""}]).encode()


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    """The file that a local server offers in place of the authors' repository."""
    path = tmp_path / "site" / FILE
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(datasets, "ORIGIN", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FERMI_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield path
        server.shutdown()


def test_a_download_is_kept_and_a_damaged_copy_replaced(published, tmp_path, monkeypatch):
    monkeypatch.setitem(datasets.CHECKSUMS, FILE, hashlib.sha256(CONTENT).hexdigest())
    [question] = keyed_questions("realfp-test")
    assert (question.text, question.key, question.source) == ("How far is it?", "2 km", "RealFP")
    (tmp_path / "cache/datasets/test_realfp.json").write_text("[]")
    assert keyed_questions("realfp-test") == [question]
    published.unlink()
    assert keyed_questions("realfp-test") == [question]


def test_a_wrong_or_missing_download_is_refused(published, tmp_path):
    with pytest.raises(FermiError, match="wrong checksum"):
        keyed_questions("realfp-test")
    assert not (tmp_path / "cache").exists()
    with pytest.raises(InputError, match="not the published file"):
        keyed_questions("realfp-test", tmp_path / "site")
    published.unlink()
    with pytest.raises(FermiError, match=r"Could not download .* --data"):
        keyed_questions("realfp-test")


def test_the_named_benchmark_is_the_whole_benchmark(shared_data):
    named = keyed_questions("fermi-test", shared_data / "fermi")
    shared = read_questions(shared_data / "fermi_test.jsonl", keyed=True)
    assert len({each.id for each in named} & {each.id for each in shared}) == len(named) == 1557
    assert Counter(each.source for each in named[:100]) == {"RealFP": 36, "SynthFP": 64}
    assert len(keyed_questions("realfp-train", shared_data / "fermi")) == 185
