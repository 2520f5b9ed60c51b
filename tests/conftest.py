import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from scripted import TUNERS, ScriptedModel

from fermi_mcts import estimate, load_model
from fermi_mcts._cli import main
from fermi_mcts._files import cache_folder
from fermi_mcts._models import open_model
from fermi_mcts._models.engine.core.bindings import NoCoreError, load_library

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads the user's models, config or server settings."""
    with pytest.MonkeyPatch.context() as patch:
        with suppress(NoCoreError):
            load_library()  # From a source tree, it is then compiled once and not in every run.
        cache = tmp_path_factory.mktemp("cache")
        with suppress(OSError):
            shutil.copytree(cache_folder() / "core", cache / "core")
        patch.setenv("FERMI_CACHE", str(cache))
        patch.setenv("FERMI_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("FERMI_CONFIG", str(tmp_path_factory.mktemp("config") / "config.toml"))
        patch.setenv("FERMI_HISTORY", "")
        patch.setenv("FERMI_EMBEDDER", "none")
        patch.delenv("OPENAI_BASE_URL", raising=False)
        patch.delenv("OPENAI_API_KEY", raising=False)
        patch.delenv("FERMI_API_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the question files in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def small_model():
    return load_model(SMALL_MODEL)


@pytest.fixture
def embedder(monkeypatch):
    """The real one, downloaded once. Other tests do without."""
    monkeypatch.delenv("FERMI_EMBEDDER")


@pytest.fixture
def tuners():
    """A finished estimate of 90, from the scripted model."""
    return estimate(TUNERS, model=ScriptedModel(), facts=False)


@pytest.fixture
def opener():
    """How the command opens its model. A test file overrides it to hand over its own."""
    return open_model


@pytest.fixture
def fermi(capsys, opener):
    """Run the command in this process, and get its status, standard output and standard error."""

    def run(*arguments, model=None):
        status = main([*map(str, arguments)], (lambda _: model) if model else opener)
        return status, *capsys.readouterr()

    return run
