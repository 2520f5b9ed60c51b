"""A plugin, since a second conftest.py would hide the first from the tests that import it."""

from contextlib import ExitStack

import pytest
from stand_in import MODEL, StandIn

from fermi_mcts import load_model


@pytest.fixture
def serve(monkeypatch):
    """Start a stand-in server with the given quirks, for the length of the test."""
    monkeypatch.setattr("fermi_mcts._models.server.connection.FIRST_WAIT", 0.001)
    with ExitStack() as stack:
        yield lambda **quirks: stack.enter_context(StandIn(**quirks))


@pytest.fixture
def connect():
    """Open a stand-in's model, and forget the requests that opening it took."""

    def open_at(server, **options):
        model = load_model(MODEL, base_url=server.url, **options)
        server.bodies.clear()
        server.peak = 0
        return model

    return open_at
