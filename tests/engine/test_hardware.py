import math
import os

import pytest
import torch
from conftest import SMALL_MODEL
from tiny_models import build

from fermi_mcts import InputError, ModelError, load_model
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.core import compiler
from fermi_mcts._models.engine.core.bindings import load_library


def test_a_core_that_cannot_be_compiled_says_why_and_what_to_do(tmp_path, monkeypatch):
    build("llama", tmp_path)
    monkeypatch.setattr(compiler, "FLAGS", ("--no-such-flag",))
    load_library.cache_clear()
    with pytest.raises(ModelError, match=r"could not be compiled.*no-such-flag.*--precision fp32"):
        load_model("nobody/never-fetched")
    assert load_model(str(tmp_path), precision="fp32").fingerprint.endswith("fp32")


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "800000 100000"}, 2),
        ("3:cpu:/docker/1", {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, math.inf),
        ("", {}, math.inf),
    ],
)
def test_the_cpu_quota_is_the_tightest_of_the_control_groups(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert hardware.cpu_quota(tmp_path) == cores


def test_threads_keep_to_the_quota(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(hardware, "cpu_quota", lambda: 0.5)
    assert hardware.thread_count() == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no CUDA device")
def test_a_gpu_that_is_not_there_is_refused_before_any_download():
    with pytest.raises(InputError, match="no cuda device"):
        load_model("nobody/never-fetched", device="cuda")


def test_an_instruction_set_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("FERMI_ISA", "mmx")
    with pytest.raises(InputError, match=r"runs only .*portable"):
        load_model(SMALL_MODEL, device="cpu")


def test_a_cache_folder_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch, caplog):
    build("llama", tmp_path)
    load_library()
    monkeypatch.setenv("FERMI_CACHE", os.path.join(tmp_path, "config.json", "cache"))
    assert load_model(str(tmp_path), device="cpu").fingerprint.endswith("int8")
    assert "next start will be slow" in caplog.text
