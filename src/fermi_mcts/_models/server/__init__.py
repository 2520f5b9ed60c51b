"""A model behind an OpenAI-compatible server."""

from fermi_mcts._models.server.model import ServerModel
