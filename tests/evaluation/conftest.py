import pytest
from guessing import open_guesser, write_questions


@pytest.fixture
def guesser(monkeypatch):
    """Makes the commands open the guesser. Lists the models that they opened."""
    opened = []

    def opener(options):
        opened.append(open_guesser(options))
        return opened[-1]

    monkeypatch.setattr("fermi_mcts._cli.running.open_model", opener)
    return opened


@pytest.fixture
def questions(tmp_path):
    return write_questions(tmp_path / "questions.csv")
