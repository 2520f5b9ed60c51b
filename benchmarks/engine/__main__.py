"""python -m benchmarks.engine QUESTIONS.jsonl [--release CHECKOUT] [--only PART ...]"""

import argparse
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from benchmarks.engine import measures, workload
from fermi_mcts import load_model
from fermi_mcts._files import cache_folder
from fermi_mcts._models.engine.hardware import thread_count
from fermi_mcts._models.engine.hub import locate

RECORDED_WITH = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LARGER = "HuggingFaceTB/SmolLM3-3B"
WITH_RELEASE = ["release", "start", "larger"]
PARTS = ["ceiling", "long", "shared", "avx2", "memory", "q8_0", "q4_0", "transformers", "fidelity"]


class Benchmark:
    """A method for each part, which returns its line of the report."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.workload = workload.load(arguments.questions, arguments.count)
        self.all = range(len(self.workload))
        self.prompt = self.workload[0][1][0][0].prompt

    @cached_property
    def engine(self):
        return load_model(self.arguments.model, precision=self.arguments.precision, device="cpu")

    @cached_property
    def ours(self) -> measures.Run:
        self.run(range(1))  # Fills the cache folder.
        print(f"ours, on {thread_count()} threads: {(run := self.run(self.all))}", flush=True)
        return run

    def run(self, questions: range, model: str | None = None, **environment: str) -> measures.Run:
        model = model or self.arguments.model
        return measures.in_process(self.arguments.questions, questions, model, **environment)

    def released(self, questions: range) -> measures.Run:
        return self.run(questions, RECORDED_WITH, PYTHONPATH=str(self.arguments.release / "src"))

    def against(self, seconds: float) -> str:
        return f"{seconds / self.ours.seconds:.2f} times ours"

    def release(self) -> str:
        return f"{(run := self.released(self.all))}; {self.against(run.seconds)}"

    def start(self) -> str:
        runs = [(self.run(range(0)).whole, self.released(range(0)).whole) for _ in range(3)]
        ours, theirs = map(min, zip(*runs, strict=True))
        return f"{ours:.2f} s; the release {theirs:.2f} s, {theirs / ours:.1f} times ours"

    def larger(self) -> str:
        """Each question in a process of its own."""
        self.run(range(1), LARGER)
        each = [range(index, index + 1) for index in self.all]
        runs = [(self.run(one, LARGER).whole, self.released(one).whole) for one in each]
        ours, theirs = (sum(side) / len(runs) for side in zip(*runs, strict=True))
        return (
            f"{ours:.1f} s a question; the release {theirs:.1f} s, {theirs / ours:.2f} times ours"
        )

    def memory(self) -> str:
        with tempfile.TemporaryDirectory() as empty:
            first, second = (self.run(range(1), LARGER, FERMI_CACHE=empty) for _ in range(2))
        peaks = f"{first.peak / 1e9:.2f} GB in {first.whole:.0f} s, then {second.peak / 1e9:.2f} GB"
        return f"{LARGER}'s first start and question {peaks}"

    def avx2(self) -> str:
        self.run(range(1), FERMI_ISA="avx2")
        return f"{(run := self.run(self.all, FERMI_ISA='avx2'))}; {self.against(run.seconds)}"

    def shared(self) -> str:
        workload.replay(self.engine, self.workload[:1])
        seconds = measures.shared(self.engine, self.workload)
        return f"{seconds:.1f} s; {self.against(seconds)}"

    def ceiling(self, repeats: int = 1, batches: tuple[int, ...] = (8, 32)) -> str:
        prompt = replace(self.prompt, examples=self.prompt.examples * repeats)
        rates = {batch: measures.decoding(self.engine, prompt, batch) for batch in batches}
        return f"after {len(self.engine.encoder.fixed(prompt, False))} tokens, " + "; ".join(
            f"batch {batch}: {rate:.0f} of {most:.0f} tokens/s, {rate / most:.0%}"
            for batch, (rate, most) in rates.items()
        )

    def long(self) -> str:
        return self.ceiling(repeats=9, batches=(8,))

    def q8_0(self, kind: str = "Q8_0") -> str:
        from benchmarks.engine import llama_peer
        from benchmarks.gguf_export import export_gguf

        gguf = cache_folder() / f"{self.engine.fingerprint.split()[1]}-{kind}.gguf"
        if not gguf.exists():
            export_gguf(locate(self.arguments.model), gguf, kind)
        seconds = llama_peer.replay(gguf, self.scripts(), thread_count())
        return f"{seconds:.1f} s; {self.against(seconds)}"

    def q4_0(self) -> str:
        return self.q8_0("Q4_0")

    def transformers(self) -> str:
        from benchmarks.engine import transformers_peer

        seconds = transformers_peer.replay(locate(self.arguments.model), self.scripts())
        return f"{seconds:.1f} s; {self.against(seconds)}"

    def fidelity(self) -> str:
        from benchmarks.engine.fidelity import fidelity

        return fidelity(self.engine, self.workload)

    def scripts(self) -> list[list[workload.Script]]:
        return workload.scripts(self.engine.encoder.tokenizer, self.workload)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="The everyday development set.")
    parser.add_argument("--count", type=int, choices=range(1, 6), default=5, help="Of questions.")
    parser.add_argument("--model", default=RECORDED_WITH)
    parser.add_argument("--precision", help="For the parts ceiling, long and fidelity.")
    parser.add_argument("--release", type=Path, help="A checkout of release 0.1, used once before.")
    parser.add_argument("--only", nargs="+", choices=PARTS + WITH_RELEASE)
    arguments = parser.parse_args()
    parts = arguments.only or PARTS + (WITH_RELEASE if arguments.release else [])
    if not arguments.release and set(parts) & set(WITH_RELEASE):
        parser.error(f"{', '.join(WITH_RELEASE)} need --release")
    benchmark = Benchmark(arguments)
    for part in parts:
        print(f"{part}: {getattr(benchmark, part)()}", flush=True)


main()
