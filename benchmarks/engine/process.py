"""One timed process: python -m benchmarks.engine.process QUESTIONS FIRST END MODEL

It loads a model and replays some questions, or with none draws one token. It runs against
release 0.1 too.
"""

import json
import os
import resource
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from benchmarks.engine import workload
from fermi_mcts import load_model


def led(model, questions: workload.Workload):
    """Make the engine draw as usual, and then take the recorded samples' tokens instead."""
    from fermi_mcts._models.engine.decoder import Decoder

    pairs = [pair for batches in questions for batch in batches for pair in batch]
    scripts = {pair[0]: workload.script(model.encoder.tokenizer, *pair) for pair in pairs}
    draw = Decoder.draw

    def recorded(decoder, stream, logits):
        draw(decoder, stream, logits)
        samples = scripts[stream.task.request].samples
        return [samples[index][len(stream.tokens)] for index in stream.samples]

    return patch.object(Decoder, "draw", recorded)


def main(file: str, first: str, end: str, name: str) -> None:
    model = load_model(name, device="cpu")
    recorded = workload.load(Path(file), max(int(end), 1))
    questions = recorded[int(first) : int(end)]
    if not questions:
        model.generate([replace(recorded[0][0][-1][0], samples=1, limit=1)])
    # Without the adapter, a model would not write formulas, and so would do other work.
    with nullcontext() if model.adapter else led(model, questions):
        seconds, rows = workload.replay(model, questions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(json.dumps({"seconds": seconds, "rows": rows, "peak": peak, "ended": time.time()}))
    sys.stdout.flush()
    os._exit(0)


main(*sys.argv[1:])
