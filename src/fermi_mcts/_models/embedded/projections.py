"""The matrix multiplies, in floating point or in int8 on oneDNN."""

import ctypes
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

_HALF_UP = torch.tensor(128.5)
"""Added before truncating to uint8, it rounds and moves zero to 128 in one step."""
_NO_OFFSET = torch.zeros(1, dtype=torch.int64)


@dataclass(frozen=True)
class FloatProjection:
    weight: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        return functional.linear(x.to(self.weight.dtype), self.weight).float()


@dataclass(frozen=True)
class Int8Projection:
    """Weights have a scale for each output, and activations one for each token."""

    packed: Tensor
    """In oneDNN's own layout."""
    scales: Tensor
    offsets: Tensor
    """Take the activations' 128 back out. oneDNN's own zero point is slower."""

    @classmethod
    def quantizing(cls, weight: Tensor) -> "Int8Projection":
        scales = weight.abs().amax(1).clamp_min(1e-20) / 127
        levels = (weight / scales[:, None]).round_()
        return cls(_pack(levels.to(torch.int8)), scales, -128 * levels.sum(1) * scales)

    def __call__(self, x: Tensor) -> Tensor:
        steps = x.abs().amax(1, keepdim=True).clamp_min_(1e-20).mul_(1 / 127)
        return self.multiply((x * steps.reciprocal()).add_(_HALF_UP).to(torch.uint8)).mul_(steps)

    def multiply(self, levels: Tensor) -> Tensor:
        weights = (self.packed, self.scales, _NO_OFFSET, self.offsets)
        product: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            levels, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        return product


Projection = FloatProjection | Int8Projection


def packed_memory(packed: Tensor) -> memoryview:
    """The bytes of a packed matrix, for which PyTorch has no serialisation."""
    size, address = torch.ops.mkldnn._nbytes(packed), torch.ops.mkldnn.data_ptr(packed)
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


def blank_packed(outputs: int, inputs: int) -> Tensor:
    return _pack(torch.zeros(outputs, inputs, dtype=torch.int8))


def _pack(levels: Tensor) -> Tensor:
    packed: Tensor = torch.ops.onednn.qlinear_prepack(levels.contiguous(), [32, levels.shape[1]])
    return packed


@cache
def int8_fault() -> str | None:
    """Why int8 cannot be trusted on this machine, or None if it can."""
    signs = torch.tensor([1.0, 1.0, 1.0, -1.0]).repeat(64, 64)
    try:
        projection = Int8Projection.quantizing(signs)
        packed_memory(projection.packed)
        # Full-scale values overflow the 16-bit sums of CPUs without VNNI.
        products = [projection(signs[:rows]) for rows in (1, 32)]
    except (AttributeError, RuntimeError, NotImplementedError):
        return "this build of PyTorch has no oneDNN int8 multiply"
    if any((product - 256).abs().max() > 0.5 for product in products):
        return "this CPU's int8 multiply saturates (it lacks VNNI)"
    if not any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_vnni", "avx_vnni")):
        return "this CPU lacks VNNI, on which the int8 multiply relies"
    return None
