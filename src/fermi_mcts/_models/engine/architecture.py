"""The engine's architectures, as rows of data, and a model's shape from `config.json`."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fermi_mcts._errors import ModelError
from fermi_mcts._models.engine.core.bindings import WIDEST_HEAD

ARCHITECTURES: dict[str, dict[str, str]] = {
    "llama": {},
    "qwen2": {},
    "qwen3": {},
    "smollm3": {"rotary": "no_rope_layers"},
    "granite": {
        "embedding_scale": "embedding_multiplier",
        "attention_scale": "attention_multiplier",
        "residual_scale": "residual_multiplier",
        "logit_divisor": "logits_scaling",
    },
}
"""Where each departs from Llama: fields of `Shape`, and the keys of the config that set them.

A row must have Llama's weight names, RMS norms before each block, and SiLU gates. Biases and the
norms of heads need no entry, since they are used wherever the weights hold them. A model with a
sliding window, or a rotary embedding over part of a head, runs on Transformers.
"""


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    inner_width: int
    heads: int
    key_heads: int
    head_width: int
    vocabulary: int
    context: int
    epsilon: float
    frequencies: tuple[float, ...]
    """Of the rotary embedding, in radians a position."""
    end_tokens: frozenset[int]
    rotary: list[int]
    """For each layer, 1 if it has a rotary embedding."""
    attention_scale: float
    embedding_scale: float = 1
    residual_scale: float = 1
    logit_divisor: float = 1

    def __post_init__(self) -> None:
        sizes = (self.layers, self.width, self.inner_width, self.key_heads, self.head_width)
        if min(sizes) < 1 or self.heads % self.key_heads or len(self.rotary) < self.layers:
            raise ValueError("its sizes do not fit together")


def read_shape(folder: Path) -> Shape | None:
    """None for a model that only Transformers can run."""
    try:
        shape = _shape(json.loads((folder / "config.json").read_bytes()))
    except (ValueError, KeyError, AttributeError, TypeError, ZeroDivisionError) as error:
        raise ModelError(f"{folder / 'config.json'} is damaged: {error}.") from error
    return shape if (folder / "tokenizer.json").exists() else None


def _shape(config: dict[str, Any]) -> Shape | None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    rope_kind = rope.get("rope_type", rope.get("type", "default"))
    if (
        config.get("model_type") not in ARCHITECTURES
        or config.get("hidden_act", "silu") != "silu"
        or rope_kind not in ("default", "llama3")
        or config.get("use_sliding_window", config.get("sliding_window"))
        or (rope.get("partial_rotary_factor") or config.get("partial_rotary_factor") or 1) != 1
        or config.get("quantization_config")
    ):
        return None
    heads, layers = config["num_attention_heads"], config["num_hidden_layers"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    if head_width % 2 or head_width > WIDEST_HEAD:
        return None
    theta = rope.get("rope_theta", config.get("rope_theta", 10_000))
    frequencies = [theta ** (-index / head_width) for index in range(0, head_width, 2)]
    if rope_kind == "llama3":
        frequencies = [_llama3_frequency(frequency, rope) for frequency in frequencies]
    ends = config.get("eos_token_id")
    usual = {"rotary": [1] * layers, "attention_scale": head_width**-0.5}
    departures = {field: config[key] for field, key in ARCHITECTURES[config["model_type"]].items()}
    return Shape(
        layers=layers,
        width=config["hidden_size"],
        inner_width=config["intermediate_size"],
        heads=heads,
        key_heads=config.get("num_key_value_heads") or heads,
        head_width=head_width,
        vocabulary=config["vocab_size"],
        context=config["max_position_embeddings"],
        epsilon=config.get("rms_norm_eps", 1e-6),
        frequencies=tuple(frequencies),
        end_tokens=frozenset([ends] if isinstance(ends, int) else ends or []),
        **usual | departures,
    )


def _llama3_frequency(frequency: float, rope: dict[str, float]) -> float:
    """Slow waves are stretched by the factor, fast ones are kept, and those between are blended."""
    turns = rope["original_max_position_embeddings"] * frequency / (2 * math.pi)
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = min(1.0, max(0.0, (turns - low) / (high - low)))
    return frequency * (kept + (1 - kept) / rope["factor"])
