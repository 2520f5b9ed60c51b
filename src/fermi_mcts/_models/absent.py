"""The model of a question that has met none yet, or whose method asks nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from fermi_mcts._errors import ModelError
from fermi_mcts._models.protocol import Reply, Request


@dataclass(frozen=True)
class Absent:
    name: str = "none"
    """Of the model that was named, so that a control stands beside that model's runs."""
    fingerprint: str = "none"
    adapter: str | None = None

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        raise ModelError("No model is loaded.")

    def most_tokens(self, request: Request) -> int:
        return 0

    def reset(self) -> None:
        pass
