"""The embedded engine: a Hugging Face model in this process."""

from fermi_mcts._models.engine.loading import open_embedded
