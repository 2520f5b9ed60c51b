import os
import subprocess
import sys

import pytest
import torch
from conftest import SMALL_MODEL
from tiny_models import build

from fermi_mcts import InputError, load_model
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.core import compiler
from fermi_mcts._models.engine.core.bindings import load_library


def test_the_default_path_imports_neither_pytorch_nor_transformers(small_model):
    program = (
        "import sys, fermi_mcts; from fermi_mcts._models import Prompt, Request, loader;"
        "from fermi_mcts._models.engine.adapter import load_adapter;"
        "load_adapter(loader.SHIPPED_ADAPTER, loader.DEFAULT_MODEL);"
        f"model = fermi_mcts.load_model({SMALL_MODEL!r}, device='cpu');"
        "model.generate([Request(Prompt(query='1 + 1?'), grammar='start: /[0-9]/', chat=True)]);"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_without_the_core_pytorch_runs_and_says_why(tmp_path, monkeypatch, caplog):
    build("llama", tmp_path)
    monkeypatch.setattr(compiler, "FLAGS", ("--no-such-flag",))
    load_library.cache_clear()
    assert load_model(str(tmp_path), device="cpu").fingerprint.split()[-1] in ("bf16", "fp32")
    assert "no-such-flag" in caplog.text
    with pytest.raises(InputError, match="int8 needs the compiled core"):
        load_model(str(tmp_path), precision="int8")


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


@pytest.mark.parametrize(
    ("generation", "free", "device", "note"),
    [
        ((8, 6), 8e9, "cuda", ""),
        ((6, 1), 8e9, "cpu", "too old"),
        ((8, 6), 2e9, "cpu", "2.0 GB free"),
    ],
)
def test_a_gpu_is_chosen_only_if_it_will_do(monkeypatch, caplog, generation, free, device, note):
    monkeypatch.setattr(hardware, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: generation)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free, free))
    monkeypatch.setattr(torch, "ones", lambda *_, **__: torch.eye(2))
    assert hardware.choose_device(None, needed=5e9) == device
    assert note in caplog.text and bool(note) == bool(caplog.text)
    assert hardware.choose_device("cuda", needed=5e9) == "cuda"
