# ruff: noqa: F811  The imported names are fixtures.
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
from guessing import guesser, outcomes, questions  # noqa: F401

HERE = Path(__file__).parent


@pytest.mark.skipif(
    sys.platform != "linux" or not importlib.util.find_spec("ray"), reason="needs Ray, on Linux"
)
def test_a_cluster_that_loses_a_worker_answers_as_one_process(fermi, guesser, questions, tmp_path):
    command = ["eval", str(questions), "--method", "paper", "-N", "4", "-K", "2", "--out"]
    fermi(*command, tmp_path / "alone")
    fermi(*command, tmp_path / "cluster", "--limit", 2)
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, (HERE, HERE.parent))),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Loopback only.
    }
    script = [sys.executable, HERE / "two_nodes.py", tmp_path]
    on_ray = [*script, *command, tmp_path / "cluster", "--limit", "11"]
    ended = subprocess.run(on_ray, env=env, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    assert "resuming, with 11 of 12" in fermi(*command, tmp_path / "cluster")[2]

    assert (tmp_path / "killed").exists()
    assert outcomes(tmp_path / "cluster") == outcomes(tmp_path / "alone")
    loads = [line.split() for line in (tmp_path / "loads").read_text().splitlines()]
    nodes, processes = zip(*loads, strict=True)
    assert len(set(nodes)) == 2
    assert len(set(processes)) == len(processes)


def test_without_ray_the_remedy_is_named(fermi, questions, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    status, _, err = fermi("eval", questions, "--ray", "local", "--out", tmp_path / "run")
    assert status == 2 and '".[ray]"' in err
