"""The paper's rows, what it published for them, and the settings that each stands for."""

from collections.abc import Mapping
from dataclasses import dataclass

Published = tuple[float | None, ...]
"""fp@3, fp@5 and fp@10, from Llama-3.1-8B-Instruct on all 1,557 questions."""

SEARCHES = ("paper", "fermi-mcts")
CONTROL = "cot-median"
POOLING = "pooling"
"""The default method's second control: the same steps, and no search."""

PUBLISHED_METHODS: dict[str, Published] = {
    "mcr": (0.234, None, None),
    "spring": (0.307, 0.413, 0.571),
    "direct": (0.146, 0.196, 0.266),
    "cot": (0.463, 0.569, 0.700),
    "cot-sc": (0.466, 0.560, 0.681),
    "tot": (0.434, 0.555, 0.708),
    "paper": (0.489, 0.599, 0.733),
}
PUBLISHED_PATHS = 32
PUBLISHED_SELECTIONS: dict[str, Published] = {
    "reward": (0.408, 0.527, 0.683),
    "vote": (0.428, 0.545, 0.694),
    "density": PUBLISHED_METHODS["paper"],
}


@dataclass(frozen=True)
class Variant:
    name: str
    changes: Mapping[str, object]
    table: int | None = None
    """The paper's table. A variant in none is of the default method only."""
    published: Published | None = None


VARIANTS = (
    Variant(
        "neither reward", {"step_reward": "none", "path_reward": "none"}, 2, (0.434, 0.553, 0.705)
    ),
    Variant("no path reward", {"path_reward": "none"}, 2, (0.437, 0.553, 0.701)),
    Variant("no step reward", {"step_reward": "none"}, 2, (0.484, 0.597, 0.736)),
    Variant("stated confidence", {"step_reward": "confidence"}, 4, (0.469, 0.582, 0.726)),
    Variant("stated error range", {"step_reward": "range"}, 4, (0.460, 0.571, 0.708)),
    Variant("exact agreement", {"step_reward": "agreement"}, 4, (0.476, 0.584, 0.723)),
    Variant("the model as judge", {"path_reward": "judge"}),
    Variant("no adapter", {"adapter": False}),
    Variant("no facts", {"facts": False}),
    Variant("no redraw", {"redraw": False}),
    Variant("no new routes", {"routes": False}),
    Variant("no split", {"split": False}),
)
WITH_INDEX = "with an index"

VARIED = {"step_reward", "path_reward", "selection", "adapter", "facts", "index"}
VARIED |= {"redraw", "routes", "split"}
"""The settings that make a search a variant. Any other is part of its budget."""
