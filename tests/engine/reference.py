"""What core.h promises, in NumPy."""

import numpy as np
from scipy.linalg import hadamard
from scipy.special import expit, softmax

from fermi_mcts._models.engine.core.bindings import GROUP, TILE

HADAMARD = hadamard(GROUP)


def turned(x):
    return (x.reshape(len(x), -1, GROUP) @ HADAMARD).reshape(x.shape)


def unpacked(blocks, inputs, bits):
    """The [output][input] weights, which apply to turned inputs."""
    blocks = blocks.reshape(-1, 2 * TILE + TILE * GROUP * bits // 8)
    scales = (blocks[:, : 2 * TILE].copy().view("<u2").astype("u4") << 16).view("f4")
    levels = blocks[:, 2 * TILE :]
    if bits < 8:
        nibbles, fifths = np.split(levels, [TILE * GROUP // 2], axis=1)
        levels = np.hstack([nibbles & 15, nibbles >> 4])
        if bits == 5:
            levels = levels + 16 * np.hstack([fifths >> bit & 1 for bit in range(8)])
    weights = (levels - 2.0 ** (bits - 1)).reshape(len(blocks), -1, TILE, 4) * scales[
        :, None, :, None
    ]
    by_tile = weights.reshape(-1, inputs // 4, TILE, 4)
    return by_tile.transpose(0, 2, 1, 3).reshape(-1, inputs)


def rounded(x):
    groups = turned(x).reshape(len(x), -1, GROUP)
    steps = np.abs(groups).max(2, keepdims=True) / 127 + 1e-30
    return (np.rint(groups / steps) * steps).reshape(x.shape)


def norm(x):
    return x / np.sqrt(np.mean(x**2, -1, keepdims=True) + 1e-5)


def attention(heads, count, gains, angles, sees):
    """`heads` is [row][head][width]: `count` queries, then keys, then values."""
    queries, (keys, values) = heads[:, :count], np.split(heads[:, count:], 2, axis=1)

    def placed(x, gains):
        first, second = np.split(norm(x) * gains, 2, axis=2)
        spun = (first + 1j * second) * np.exp(1j * angles[:, None])
        return np.concatenate([spun.real, spun.imag], axis=2)

    keys, values = (x.repeat(count // keys.shape[1], 1) for x in (placed(keys, gains[1]), values))
    scores = 0.3 * np.einsum("qhd,khd->hqk", placed(queries, gains[0]), keys)
    weights = softmax(np.where(sees, scores, -np.inf), axis=2)
    return np.einsum("hqk,khd->qhd", weights, values).reshape(len(heads), -1)


def gated(x):
    gates, values = x.reshape(len(x), -1, 2, TILE // 2).transpose(2, 0, 1, 3)
    return (gates * expit(gates) * values).reshape(len(x), -1)
