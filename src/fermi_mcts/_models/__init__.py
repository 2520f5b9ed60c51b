"""Text in, text out: the embedded engine, a server, and a cache around either."""

from fermi_mcts._models.loader import (
    DEFAULT_MODEL,
    ModelOptions,
    Opener,
    model_name,
    open_model,
    open_once,
)
from fermi_mcts._models.protocol import (
    Absent,
    AdapterKind,
    Cost,
    Model,
    Probe,
    Prompt,
    Reply,
    Request,
    Traits,
    traits_of,
)
