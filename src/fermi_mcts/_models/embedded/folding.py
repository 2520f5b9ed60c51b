"""Rewriting a checkpoint as an equal network that is quicker to run and safe to round.

Each norm's gains are folded into the next matrix. For int8, activations are also turned by
orthogonal matrices, which spreads outlier channels over all the others. The turns cancel, and all
but the one before `down_proj` fold into the weights, where they cost nothing.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from fermi_mcts._errors import ModelError
from fermi_mcts._models.embedded.shape import Shape
from fermi_mcts._models.embedded.source import weight_files

FUSED = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "o": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}
"""A layer's four multiplies, and the checkpoint's modules that make up each."""
BLOCK = 64


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._files: dict[str, Path] = {}
        self.size = 0
        """The number of weights."""
        for path in weight_files(folder):
            try:
                with safe_open(path, "pt") as file:
                    names = file.keys()
                    self._files |= dict.fromkeys(names, path)
                    self.size += sum(math.prod(file.get_slice(n).get_shape()) for n in names)
            except SafetensorError as error:
                raise ModelError(f"{path} is damaged. Delete it, and fetch it again.") from error

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> Tensor:
        """Mapped from the file, and unmapped once dropped, so that memory stays low."""
        if name not in self._files:
            raise ModelError(f"The model's weights lack {name}.")
        with safe_open(self._files[name], "pt") as file:
            tensor: Tensor = file.get_tensor(name)
        return tensor


@dataclass(frozen=True)
class Folding:
    checkpoint: Checkpoint
    shape: Shape
    turned: bool

    def matrix(self, modules: list[str]) -> Tensor:
        """The weights of these modules, folded and stacked."""
        parts = []
        for module in modules:
            tied = module == "lm_head" and "lm_head.weight" not in self.checkpoint
            weight = self.checkpoint["model.embed_tokens.weight" if tied else f"{module}.weight"]
            parts.append(self.outputs(module, self.inputs(module, weight.float()).T).T)
        return torch.cat(parts)

    def bias(self, modules: list[str]) -> Tensor | None:
        if f"{modules[0]}.bias" not in self.checkpoint:
            return None
        return torch.cat([self.outputs(m, self.checkpoint[f"{m}.bias"].float()) for m in modules])

    def inputs(self, module: str, x: Tensor) -> Tensor:
        """Rewrite a matrix whose last axis runs over the module's inputs."""
        layer = module.rsplit(".", 2)[0]
        match module.rpartition(".")[2]:
            case "o_proj":
                return self._each_head(x)
            case "down_proj":
                return self.inner(x)
            case "gate_proj" | "up_proj":
                norm = f"{layer}.post_attention_layernorm"
            case "lm_head":
                norm = "model.norm"
            case _:
                norm = f"{layer}.input_layernorm"
        return self.stream(x * self.checkpoint[f"{norm}.weight"].float())

    def outputs(self, module: str, x: Tensor) -> Tensor:
        """Rewrite a matrix whose last axis runs over the module's outputs."""
        match module.rpartition(".")[2]:
            case "q_proj" | "k_proj":
                return self.paired(x)
            case "v_proj":
                return self._each_head(x)
            case "o_proj" | "down_proj":
                return self.stream(x)
            case _:
                return x

    def paired(self, x: Tensor) -> Tensor:
        """Put rotary partners side by side, so that position is one complex multiply."""
        return torch.unflatten(x, -1, (-1, 2, self.shape.head_width // 2)).mT.flatten(-3)

    def stream(self, x: Tensor) -> Tensor:
        """Turn the residual stream: within blocks, then across them."""
        if not self.turned:
            return x
        block = math.gcd(self.shape.width, BLOCK)
        blocks = torch.unflatten(_in_blocks(x, block), -1, (-1, block))
        return (_orthogonal(self.shape.width // block) @ blocks).flatten(-2)

    def inner(self, x: Tensor) -> Tensor:
        """Turn the feed-forward activations. This one is also done at run time."""
        return _in_blocks(x, math.gcd(self.shape.inner_width, BLOCK)) if self.turned else x

    def _each_head(self, x: Tensor) -> Tensor:
        return _in_blocks(x, self.shape.head_width) if self.turned else x


def _in_blocks(x: Tensor, size: int) -> Tensor:
    return (x.reshape(-1, size) @ _orthogonal(size).to(x.dtype)).view(x.shape)


@cache
def _orthogonal(size: int) -> Tensor:
    """An orthogonal matrix whose entries are all of about one size: Hadamard's, or Hartley's."""
    if size % 2 == 0:
        halves = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2)
        return torch.kron(halves, _orthogonal(size // 2))
    angles = torch.outer(*[torch.arange(size, dtype=torch.float64)] * 2) * 2 * math.pi / size
    return ((angles.cos() + angles.sin()) / math.sqrt(size)).float()
