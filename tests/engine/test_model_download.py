"""Against a stand-in for the Hugging Face hub, through the hub's own client."""

import hashlib
import json
import logging
import random
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from fermi_mcts import ModelError
from fermi_mcts._models.engine.hub import locate

NAME, COMMIT = "someone/tiny", "a" * 40
WEIGHTS = random.Random(0).randbytes(100_000)
FILES = {"config.json": b"{}", "tokenizer.json": b"{ }", "model.safetensors": WEIGHTS}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        if "/tree/" in self.path:  # As on a mirror that serves only a model's files.
            self.send_error(404)
            return
        name = self.path.partition("?")[0].rpartition("/")[2]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        content = FILES.get(name) or json.dumps(self._listing()).encode()
        body, status = content[start:], 206 if start else 200
        length = len(body)
        if name == "model.safetensors" and self.command == "GET":
            self.server.starts.append(start)
            status, body = self.server.weights(start, status, body)
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def _listing(self):
        return {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.starts, server.weights = [], lambda start, status, body: (status, body)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1000)
        monkeypatch.setattr(logging.getLogger("fermi_mcts"), "propagate", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_an_interrupted_download_resumes(hub, caplog):
    caplog.set_level(logging.INFO, "fermi_mcts")
    sound, hub.weights = (
        hub.weights,
        lambda start, _, body: (400, body) if start else (200, body[:60_000]),
    )
    with pytest.raises(ModelError, match="Try again to resume"):
        locate(NAME)
    hub.starts, hub.weights = [], sound
    assert (locate(NAME) / "model.safetensors").read_bytes() == WEIGHTS
    assert hub.starts == [60_000]
    assert "is left" in caplog.text
    locate(NAME)
    assert hub.starts == [60_000]


def test_a_damaged_download_is_not_kept(hub):
    sound, hub.weights = hub.weights, lambda _, status, body: (status, body[::-1])
    with pytest.raises(ModelError, match="arrived damaged"):
        locate(NAME)
    hub.weights = sound
    assert (locate(NAME) / "model.safetensors").read_bytes() == WEIGHTS


def test_a_full_disk_is_found_before_the_download(hub, monkeypatch):
    full = shutil.disk_usage(".")._replace(free=50_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(ModelError, match=r"needs 0\.10 GB .* 0\.00 GB is free.*HF_HOME"):
        locate(NAME)
    assert hub.starts == []
