"""Against a stand-in for the Hugging Face hub, through the hub's own client."""

import hashlib
import json
import logging
import random
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from fermi_mcts import InputError, ModelError, load_model
from fermi_mcts._models.engine.hub import locate

NAME, COMMIT = "someone/tiny", "a" * 40
WEIGHTS = random.Random(0).randbytes(100_000)
WANTED = {"config.json": b"{}", "tokenizer.json": b"{ }", "model.safetensors": WEIGHTS}
FILES = WANTED | {"model.py": b"code", "pytorch_model.bin": b"pickle", "onnx/config.json": b"[]"}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        name = path.partition("/resolve/")[2].partition("/")[2]
        content = FILES.get(name) or json.dumps(self._listing(path)).encode()
        status = 200 if NAME in path else 404
        if name and self.command == "GET":
            self.server.fetched.append(name)
            status = 400 if name == self.server.broken else status
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    do_HEAD = do_GET

    def _listing(self, path):
        if "/tree/" in path:
            return [{"type": "file", "path": n, "size": len(FILES[n]), "oid": n} for n in FILES]
        return {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fetched, server.broken = [], None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(logging.getLogger("fermi_mcts"), "propagate", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_a_model_is_fetched_once_into_the_hubs_blobs_with_no_code(hub, caplog):
    caplog.set_level(logging.INFO, "fermi_mcts")
    weights = locate(NAME) / "model.safetensors"
    assert weights.read_bytes() == WEIGHTS and weights.resolve().parent.name == "blobs"
    assert f"Downloading {NAME}, once: 0.00 GB" in caplog.text
    assert locate(NAME) == weights.parent
    assert sorted(hub.fetched) == sorted(WANTED)


@pytest.mark.parametrize("broken", ["tokenizer.json", "model.safetensors"])
def test_a_failed_download_is_finished_by_the_next(hub, broken):
    hub.broken = broken
    with pytest.raises(ModelError, match="Try again"):
        locate(NAME)
    hub.broken = None
    assert {file.name: file.read_bytes() for file in locate(NAME).iterdir()} == WANTED


@pytest.mark.parametrize("current", [COMMIT, "b" * 40])
def test_a_whole_snapshot_of_plain_files_serves_whatever_came_upstream(hub, tmp_path, current):
    home = tmp_path / "models--someone--tiny"
    for folder in (snapshot := home / "snapshots" / COMMIT, home / "refs"):
        folder.mkdir(parents=True)
    for name, content in WANTED.items():
        (snapshot / name).write_bytes(content)
    (home / "refs" / "main").write_text(current)
    assert (locate(NAME), hub.fetched) == (snapshot, [])


def test_a_full_disk_is_found_before_the_download(hub, monkeypatch):
    full = shutil.disk_usage(".")._replace(free=50_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(ModelError, match=r"needs 0\.10 GB .* 0\.00 GB is free.*HF_HOME"):
        locate(NAME)
    assert hub.fetched == []


def test_an_architecture_that_needs_an_extra_is_found_before_its_weights(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"\[torch\]"):
        load_model(NAME)
    assert "model.safetensors" not in hub.fetched


def test_a_mistyped_name_is_a_wrong_call(hub):
    with pytest.raises(InputError, match="has no model someone/tinny"):
        locate("someone/tinny")
