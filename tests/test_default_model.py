"""The default model has changed, and what was made for the first one still finds it."""

import json
from pathlib import Path

import pytest
from scripted import TUNERS, ScriptedModel

from fermi_mcts import InputError, estimate, load_model
from fermi_mcts._api import estimates, own_model
from fermi_mcts._models import DEFAULT_MODEL, FIRST_MODEL, SHIPPED_ADAPTERS
from fermi_mcts._models import engine as embedded
from fermi_mcts._models.engine import hub as source
from fermi_mcts._models.spring import read_checkpoint

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def opened(monkeypatch):
    """The names of the models that were opened, each as a scripted one."""
    names = []

    def open_embedded(name, *_):
        names.append(name)
        model = ScriptedModel()
        model.name = name
        return model

    monkeypatch.setattr(embedded, "open_embedded", open_embedded)
    estimates._open_once.cache_clear()
    yield names
    estimates._open_once.cache_clear()


@pytest.fixture
def calibration(tmp_path):
    fitted = json.loads((SAMPLES / "calibration-1.json").read_text())
    fitted["scope"]["model"] = FIRST_MODEL
    (tmp_path / "range.json").write_text(json.dumps(fitted))
    return tmp_path / "range.json"


def test_an_adapter_selects_its_model(opened):
    load_model()
    load_model(adapter_file=SHIPPED_ADAPTERS[FIRST_MODEL])
    assert opened == [DEFAULT_MODEL, FIRST_MODEL]


def test_a_calibration_selects_its_model_unless_another_is_named(opened, calibration, fermi):
    assert fermi(TUNERS, "--calibration", calibration)[0] == 0
    assert opened == [FIRST_MODEL]
    for model in (None, load_model()):
        assert estimate(TUNERS, model=model, calibration=calibration).model == FIRST_MODEL
    for model in (DEFAULT_MODEL, load_model(DEFAULT_MODEL)):
        with pytest.raises(InputError, match=f"fitted with model {FIRST_MODEL}"):
            estimate(TUNERS, model=model, calibration=calibration)


def test_a_checkpoint_selects_its_model_and_a_servers_calibration_none():
    checkpoint = SAMPLES / "spring-1.safetensors"
    assert own_model({"checkpoint": checkpoint}) == read_checkpoint(checkpoint)[0]
    assert own_model({"calibration": SAMPLES / "calibration-1.json"}) is None


def test_a_run_goes_on_with_the_model_that_it_began_with(opened, fermi, tmp_path):
    questions = tmp_path / "questions.csv"
    questions.write_text(f"question,answer\n{TUNERS},90\nSo: {TUNERS},90\n")
    command = ("eval", questions, "--out", tmp_path / "run")
    assert fermi(*command, "--model", FIRST_MODEL, "--limit", 1)[0] == 0
    assert fermi(*command)[0] == fermi(*command)[0] == 0
    assert opened == [FIRST_MODEL, FIRST_MODEL]


@pytest.mark.parametrize(
    ("downloaded", "is_told"),
    [([FIRST_MODEL], True), ([], False), ([FIRST_MODEL, DEFAULT_MODEL], False)],
)
def test_someone_who_upgrades_is_told_of_the_download(
    opened, monkeypatch, caplog, downloaded, is_told
):
    monkeypatch.setattr(source, "cached", lambda name: name in downloaded)
    load_model()
    assert (f"add --model {FIRST_MODEL}" in caplog.text) is is_told
