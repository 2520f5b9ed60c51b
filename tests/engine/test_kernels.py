"""Every kernel against NumPy, on random shapes: as shipped, sanitised, and emulated."""

import io
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import reference

from fermi_mcts._models.engine.core import bindings, compiler
from fermi_mcts._models.engine.core.bindings import (
    GROUP,
    TILE,
    kernel_names,
    load_library,
    packed_size,
    padded,
    round_up,
)
from fermi_mcts._models.engine.trie import PAGE

HERE = Path(__file__).parent
NATIVE = kernel_names(load_library())
X86 = ["avx512vnni", "avxvnni", "avx512", "avx2"] if platform.machine() == "x86_64" else []
LACKING = [name for name in X86 if name not in NATIVE]
WEIGHT_ERROR = {4: 0.11, 5: 0.055, 8: 0.008}
"""Relative to a normal weight. Each is about a tenth over what that many bits allow."""


def relative_error(ours, exact):
    return np.linalg.norm(ours - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("bits", WEIGHT_ERROR)
@pytest.mark.parametrize("kernels", NATIVE)
def test_the_shipped_multiply_is_exact_on_what_was_rounded(kernels, bits):
    rng = np.random.default_rng(bits)
    core = bindings.Core(load_library(), kernels, 2, 400)
    for rows in [*range(1, 14), 16, 17, 33, 128, 150]:
        outputs, inputs = rng.integers(20, 200), rng.integers(100, 400)
        weights, x = rng.normal(size=(outputs, inputs)), rng.normal(size=(rows, inputs))
        if rows == 3:  # Once turned, every level is at its extreme, where 16-bit sums overflow.
            weights[:, np.arange(inputs) % GROUP > 0] = x[:, np.arange(inputs) % GROUP > 0] = 0
        blocks = np.empty(packed_size(outputs, inputs, bits), np.uint8)
        core.pack(weights, bits, blocks)
        bias = padded(rng.normal(size=outputs), TILE)
        ours = core.apply(bindings.Linear(bindings.matrix(blocks, bias, inputs, bits)), x)
        stored = reference.unpacked(blocks, round_up(inputs, GROUP), bits)
        exact = reference.rounded(padded(x, 1, GROUP)) @ stored.T + bias
        assert relative_error(ours[:, : len(bias)], exact) < 5e-4
        assert (
            relative_error(reference.turned(stored), padded(weights, TILE, GROUP))
            < WEIGHT_ERROR[bits]
        )


class Case:
    """A random adapted layer, and a random trie in scattered slots, as driver.c reads them."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.bits, self.sent, self.linears = (4, 5, 8)[seed % 3], [], []
        self.width, inner = rng.integers(30, 200, 2)
        self.key_heads, self.head_width = rng.integers(1, 3), 2 * rng.integers(3, 70)
        self.heads = self.key_heads * rng.integers(1, 5)
        qkv = (self.heads + 2 * self.key_heads) * self.head_width
        self.send([max(qkv, 256), self.width, self.heads, self.key_heads, self.head_width])
        self.frequencies = rng.random(self.head_width // 2)
        self.sent.append(self.frequencies.tobytes())
        self.head_gains = self.send(rng.uniform(0.5, 1, (2, self.head_width)))
        self.add_linear(qkv, self.width)
        self.add_linear(self.width, self.heads * self.head_width)
        self.add_linear(2 * round_up(inner, TILE // 2), self.width)
        self.add_linear(self.width, inner)

        self.batcher = np.split(np.arange(100), [72, 73, 73 + rng.integers(1, 20)])
        slots, parents = rng.permutation(3 * PAGE)[:100], np.full(3 * PAGE, -1)
        self.sees = np.eye(100, dtype=bool)
        for row in np.flatnonzero(rng.random(99) < 0.97) + 1:
            parent = max(row - rng.geometric(0.6), 0)
            parents[slots[row]] = slots[parent]
            self.sees[row] |= self.sees[parent]
        self.positions, self.adapted = self.sees.sum(1) - 1, rng.integers(0, 2, 100)
        self.x = padded(rng.normal(size=(100, self.width)), 1, GROUP)
        self.send([3, *parents])
        for rows in self.batcher:
            self.send([len(rows), *slots[rows], *self.positions[rows], *self.adapted[rows]])
            self.send(self.x[rows])
        self.send([0])

    def send(self, values):
        values = np.asarray(values)
        values = values.astype("i4" if values.dtype.kind == "i" else "f4")
        self.sent.append(values.tobytes())
        return values

    def add_matrix(self, outputs, inputs, bits):
        weights = padded(self.rng.normal(0, inputs**-0.5, (outputs, inputs)), TILE, GROUP)
        self.send([len(weights) // TILE, weights.shape[1] // GROUP, bits])
        self.send(weights)
        return weights, self.send(padded(self.rng.normal(0, 0.1, outputs), TILE)), bits

    def add_linear(self, outputs, inputs):
        rank = self.rng.integers(4, 80)
        sizes = [(outputs, inputs, self.bits), (rank, inputs, 8), (outputs, rank, 8)]
        matrices = [self.add_matrix(*each) for each in sizes]
        centre, gains = (self.send(padded(self.rng.uniform(0, 1, inputs), GROUP)) for _ in "cg")
        self.linears.append((matrices, centre, gains))

    def check(self, output):
        stream = io.BytesIO(output)
        qkv, o, gate_up, down = (self.stored(stream, *each) for each in self.linears)
        products, results = [], []
        stride = round_up(len(self.linears[0][0][0][1]), GROUP)
        for rows in self.batcher:
            for into, width in ((products, stride), (results, self.x.shape[1])):
                into += list(
                    np.frombuffer(stream.read(4 * width * len(rows)), "f4").reshape(-1, width)
                )
        exact = qkv(self.x, adapted=0)
        assert relative_error(np.array(products)[:, : exact.shape[1]], exact) < 5e-4

        x, adapted = self.x[:, : self.width], self.adapted[:, None]
        heads = qkv(reference.norm(x), adapted)[
            :, : (self.heads + 2 * self.key_heads) * self.head_width
        ]
        angles = np.outer(self.positions, self.frequencies)
        heads = heads.reshape(100, -1, self.head_width)
        mixed = reference.attention(heads, self.heads, self.head_gains, angles, self.sees)
        x = x + o(mixed, adapted)[:, : self.width]
        x = x + down(reference.gated(gate_up(reference.norm(x), adapted)), adapted)[:, : self.width]
        assert max(map(relative_error, np.array(results)[:, : self.width], x)) < 0.025

    def stored(self, stream, matrices, centre, gains):
        """A linear map as a function, with the weights that the core rounded."""
        unpacked = []
        for weights, _, bits in matrices:
            blocks = np.frombuffer(stream.read(packed_size(*weights.shape, bits)), np.uint8)
            unpacked.append(reference.unpacked(blocks, weights.shape[1], bits).T)
            assert relative_error(reference.turned(unpacked[-1].T), weights) < WEIGHT_ERROR[bits]

        def linear(x, adapted):
            u = reference.rounded((padded(x, 1, GROUP) - centre) * gains)
            low = reference.rounded(padded((u @ unpacked[1] + matrices[1][1]) * adapted, 1, GROUP))
            return u @ unpacked[0] + matrices[0][1] + low @ unpacked[2]

        return linear


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """Builds driver.c with some kernels, once for each name."""
    folder = tmp_path_factory.mktemp("drivers")

    def build(name, command, kernels):
        files = [HERE / "driver.c", *(compiler.SOURCE / f"kernels/{each}.c" for each in kernels)]
        if not (folder / name).exists():
            flags = ["-I", compiler.SOURCE, "-o", folder / name, "-pthread", "-lm"]
            subprocess.run([*command, *files, *flags], check=True)
        return folder / name

    return build


def run_cases(*command):
    for seed in range(6):
        case = Case(seed)
        # The driver frees nothing of its own.
        settings = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
        run = subprocess.run(command, input=b"".join(case.sent), capture_output=True, env=settings)
        assert (run.returncode, run.stderr.decode()) == (0, "")
        case.check(run.stdout)


needs_gcc = pytest.mark.skipif(not (X86 and shutil.which("gcc")), reason="needs gcc on x86")
SANITISED = ["gcc", "-fsanitize=address", "-Wno-psabi"]


@needs_gcc
@pytest.mark.parametrize("kernels", NATIVE)
def test_a_layer_agrees_under_the_address_sanitiser(driver, kernels):
    run_cases(driver("sanitised", SANITISED, [*X86, "amx", "portable"]), kernels)


@needs_gcc
@pytest.mark.skipif(not Path("/usr/include/simde").is_dir(), reason="needs libsimde-dev")
@pytest.mark.parametrize("kernels", LACKING)
def test_a_kernel_that_this_cpu_lacks_agrees_through_simde(driver, kernels):
    command = [*SANITISED, f"-DEMULATED={kernels}_kernels", "-I", HERE / "emulation"]
    run_cases(driver(kernels, command, [kernels]), kernels)


@pytest.mark.skipif(not shutil.which("qemu-aarch64"), reason="needs qemu-user")
@pytest.mark.parametrize(
    ("kernels", "cpu"), [("dotprod", "cortex-a76"), ("portable", "cortex-a53")]
)
def test_the_arm_kernels_agree_under_qemu(driver, kernels, cpu):
    command = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-linux-musl", "-O1"]
    run_cases("qemu-aarch64", "-cpu", cpu, driver("arm", command, ["dotprod", "portable"]), kernels)


@pytest.mark.skipif("amx" not in NATIVE, reason="needs a CPU with AMX")
def test_the_matrix_unit_gives_the_same_bits_as_the_vector_units():
    rng = np.random.default_rng(0)
    weights, x = rng.normal(size=(TILE, 3 * GROUP)), rng.normal(size=(50, 3 * GROUP))
    cores = [bindings.Core(load_library(), name, 1, 400) for name in ("amx", "avx512vnni")]
    blocks, bias = np.empty(packed_size(*weights.shape, 5), np.uint8), np.zeros(TILE, "f4")
    cores[0].pack(weights, 5, blocks)
    linear = bindings.Linear(bindings.matrix(blocks, bias, 3 * GROUP, 5))
    assert np.array_equal(*(core.apply(linear, x)[:, :TILE] for core in cores))
