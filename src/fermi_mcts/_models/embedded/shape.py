"""The architectures of the fast path, Llama, Qwen2 and Qwen3, as read from `config.json`."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fermi_mcts._errors import ModelError


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    inner_width: int
    heads: int
    key_heads: int
    head_width: int
    context: int
    epsilon: float
    frequencies: tuple[float, ...]
    """Of the rotary embedding, in radians a position."""
    end_tokens: frozenset[int]


def read_shape(folder: Path) -> Shape | None:
    """None for a model that needs the plain path."""
    try:
        return _shape(json.loads((folder / "config.json").read_bytes()))
    except (ValueError, KeyError, AttributeError) as error:
        raise ModelError(f"{folder / 'config.json'} is damaged: {error}.") from error


def _shape(config: dict[str, Any]) -> Shape | None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    rope_kind = rope.get("rope_type", rope.get("type", "default"))
    if (
        config.get("model_type") not in ("llama", "qwen2", "qwen3")
        or config.get("hidden_act", "silu") != "silu"
        or rope_kind not in ("default", "llama3")
        or config.get("use_sliding_window")
        or config.get("quantization_config")
    ):
        return None
    heads = config["num_attention_heads"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    theta = rope.get("rope_theta", config.get("rope_theta", 10_000))
    frequencies = [theta ** (-index / head_width) for index in range(0, head_width, 2)]
    if rope_kind == "llama3":
        frequencies = [_llama3_frequency(frequency, rope) for frequency in frequencies]
    ends = config.get("eos_token_id")
    return Shape(
        layers=config["num_hidden_layers"],
        width=config["hidden_size"],
        inner_width=config["intermediate_size"],
        heads=heads,
        key_heads=config.get("num_key_value_heads") or heads,
        head_width=head_width,
        context=config["max_position_embeddings"],
        epsilon=config.get("rms_norm_eps", 1e-6),
        frequencies=tuple(frequencies),
        end_tokens=frozenset([ends] if isinstance(ends, int) else ends or []),
    )


def _llama3_frequency(frequency: float, rope: dict[str, float]) -> float:
    """Slow waves are stretched by the factor, fast ones are kept, and those between are blended."""
    turns = rope["original_max_position_embeddings"] * frequency / (2 * math.pi)
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = min(1.0, max(0.0, (turns - low) / (high - low)))
    return frequency * (kept + (1 - kept) / rope["factor"])
