"""With no extra installed, a question is answered, and all else names the command to run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from tiny_models import build

from fermi_mcts._models.engine.hub import locate

HEAVY = ["torch", "transformers", "scipy", "matplotlib", "ray"]
SAMPLES = Path(__file__).parents[1] / "samples"
SPRING = SAMPLES / "spring-1.safetensors"
QUESTION = "How many owls live in Wales?"


@pytest.fixture
def bare_fermi(tmp_path):
    """The command, where no extra can be imported and nothing can be downloaded."""
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({HEAVY}));"
        "from fermi_mcts.__main__ import main; sys.exit(main())"
    )
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}

    def run(*arguments):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, env=offline, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_question_needs_no_extra(bare_fermi, small_model):
    folder = locate(small_model.name)
    run = bare_fermi(QUESTION, "--model", folder, "--method", "direct")
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["train-adapter", "--out", "a.safetensors"], "train"),
        (["train-spring", "qa.jsonl", "--out", "a.safetensors"], "train"),
        ([QUESTION, "--device", "cuda"], "torch"),
        ([QUESTION, "--precision", "fp32"], "torch"),
        ([QUESTION, "--method", "spring", "--checkpoint", SPRING], "torch"),
        ([QUESTION, "--method", "passages"], "torch"),
        ([QUESTION, "--model", "./gpt2"], "torch"),
    ],
)
def test_a_missing_extra_is_one_line_with_its_command(bare_fermi, tmp_path, arguments, extra):
    build("gpt2", tmp_path / "gpt2")
    run = bare_fermi(*arguments)
    assert run.returncode == 2
    [line] = run.stderr.splitlines()
    assert line.endswith(f'-m pip install ".[{extra}]"')


def test_a_report_with_no_extra_has_its_tables(bare_fermi, tmp_path):
    run = bare_fermi("report", SAMPLES / "eval-1", "--out", "report")
    assert run.returncode == 0 and (tmp_path / "report" / "report.md").exists()
