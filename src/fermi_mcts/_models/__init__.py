"""Text in, text out: the embedded engine, a server, and a cache around either."""

from fermi_mcts._models.grammar import checked, follows, literal
from fermi_mcts._models.loader import (
    DEFAULT_MODEL,
    FIRST_MODEL,
    SHIPPED_ADAPTERS,
    ModelOptions,
    model_name,
    open_model,
)
from fermi_mcts._models.protocol import (
    THINKS,
    Absent,
    Cost,
    Model,
    Prompt,
    Reply,
    Request,
    Traits,
    Writer,
    traits_of,
)

__all__ = [
    "DEFAULT_MODEL",
    "FIRST_MODEL",
    "SHIPPED_ADAPTERS",
    "THINKS",
    "Absent",
    "Cost",
    "Model",
    "ModelOptions",
    "Prompt",
    "Reply",
    "Request",
    "Traits",
    "Writer",
    "checked",
    "follows",
    "literal",
    "model_name",
    "open_model",
    "traits_of",
]
