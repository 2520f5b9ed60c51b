"""llama.cpp: one shared cache, prefixes kept, and every sample a parallel sequence."""

import time
from itertools import count
from pathlib import Path

import llama_cpp as llama

from benchmarks.engine.workload import Script

CONTEXT = 4096
SEQUENCES = 256

Row = tuple[int, int, int, bool]
"""A token, its position, its sequence, and whether its logits are needed."""


def replay(gguf: Path, batches: list[list[Script]], threads: int) -> float:
    """With whichever kind of attention is faster on the first two batches."""
    llama.llama_backend_init()
    model = llama.llama_model_load_from_file(bytes(gguf), llama.llama_model_default_params())
    flash = min((False, True), key=lambda kind: _Context(model, threads, kind).replay(batches[:2]))
    seconds = _Context(model, threads, flash).replay(batches)
    llama.llama_model_free(model)
    return seconds


class _Context:
    def __init__(self, model: llama.llama_model_p, threads: int, flash: bool) -> None:
        settings = llama.llama_context_default_params()
        settings.n_ctx = settings.n_batch = CONTEXT
        settings.n_seq_max = SEQUENCES
        settings.n_threads = settings.n_threads_batch = threads
        settings.kv_unified = True
        settings.flash_attn_type = int(flash)
        self.context = llama.llama_init_from_model(model, settings)
        self.memory = llama.llama_get_memory(self.context)
        self.batch = llama.llama_batch_init(CONTEXT, 0, 1)

    def replay(self, batches: list[list[Script]]) -> float:
        prefixes = sorted({script.prefix for batch in batches for script in batch})
        for sequence, prefix in enumerate(prefixes):
            self._decode([(token, at, sequence, False) for at, token in enumerate(prefix)])
        started = time.perf_counter()
        for batch in batches:
            group_size = (SEQUENCES - len(prefixes)) // max(len(each.samples) for each in batch)
            for first in range(0, len(batch), group_size):
                self._run(batch[first : first + group_size], prefixes)
        seconds = time.perf_counter() - started
        llama.llama_free(self.context)
        return seconds

    def _run(self, scripts: list[Script], prefixes: list[tuple[int, ...]]) -> None:
        free = count(len(prefixes))
        sequences = [[next(free) for _ in script.samples] for script in scripts]
        prompts: list[Row] = []
        for script, (first, *_) in zip(scripts, sequences, strict=True):
            llama.llama_memory_seq_cp(self.memory, prefixes.index(script.prefix), first, -1, -1)
            prompts += [
                (token, len(script.prefix) + at, first, at == len(script.rest) - 1)
                for at, token in enumerate(script.rest)
            ]
        self._decode(prompts)

        steps: dict[int, list[Row]] = {}
        for script, own in zip(scripts, sequences, strict=True):
            start = len(script.prefix) + len(script.rest)
            for sequence, sample in zip(own, script.samples, strict=True):
                if sequence != own[0]:
                    llama.llama_memory_seq_cp(self.memory, own[0], sequence, -1, -1)
                for step, token in enumerate(sample[:-1]):
                    steps.setdefault(step, []).append((token, start + step, sequence, True))
        for step in sorted(steps):
            self._decode(steps[step])
        for sequence in range(len(prefixes), next(free)):
            llama.llama_memory_seq_rm(self.memory, sequence, -1, -1)

    def _decode(self, rows: list[Row]) -> None:
        batch = self.batch
        batch.n_tokens = len(rows)
        for index, (token, position, sequence, logits) in enumerate(rows):
            batch.token[index], batch.pos[index], batch.logits[index] = token, position, logits
            batch.n_seq_id[index], batch.seq_id[index][0] = 1, sequence
        if rows and (status := llama.llama_decode(self.context, batch)):
            raise RuntimeError(f"llama_decode returned {status}")
