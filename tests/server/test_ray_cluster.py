import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
from batches import ENVIRONMENT, any_number, batch, rows, write_questions

pytest_plugins = ["server_fixtures"]


@pytest.mark.skipif(
    sys.platform != "linux" or not importlib.util.find_spec("ray"), reason="needs Ray, on Linux"
)
def test_a_cluster_that_loses_a_worker_answers_as_one_process(fermi, serve, tmp_path):
    questions = write_questions(tmp_path / "questions.txt", 200)
    clean, out = tmp_path / "clean.csv", tmp_path / "answers.csv"
    fermi(*batch(questions, serve(write=any_number), clean))

    flaky = serve(write=any_number, failure_rate=0.2)
    command = batch(questions, flaky, out, "--timeout", 0.5)
    fermi(*command, "--limit", 2)
    env = os.environ | ENVIRONMENT
    env["RAY_USAGE_STATS_ENABLED"] = "0"
    env["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Loopback only.
    script = [sys.executable, Path(__file__).with_name("two_nodes.py"), tmp_path]
    on_ray = [*script, *command, "--limit", "199"]
    ended = subprocess.run(on_ray, env=env, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    assert "resuming, with 199 of 200" in fermi(*command)[2]

    assert (tmp_path / "killed").exists()
    assert rows(out) == rows(clean)
    loads = [line.split() for line in (tmp_path / "loads").read_text().splitlines()]
    nodes, processes = zip(*loads, strict=True)
    assert len(set(nodes)) == 2
    assert len(set(processes)) == len(processes)


def test_without_ray_the_remedy_is_named(fermi, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    questions = write_questions(tmp_path / "questions.txt", 1)
    status, _, err = fermi("batch", questions, "--ray", "local", "--out", tmp_path / "a.csv")
    assert status == 2 and '".[ray]"' in err
