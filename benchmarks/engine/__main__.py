"""python -m benchmarks.engine QUESTIONS.jsonl [--only PART ...]"""

import argparse
import json
from pathlib import Path

from fermi_mcts import load_model
from fermi_mcts._files import cache_folder
from fermi_mcts._models import DEFAULT_MODEL
from fermi_mcts._models.embedded.source import locate

PARTS = ["ceiling", "start", "scaling", "llama.cpp", "transformers", "fidelity"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="Its first five questions are recorded.")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    lines = arguments.questions.read_text("utf-8").splitlines()[:5]
    questions = [json.loads(line)["question"] for line in lines]

    # The engine comes first, since it must set PyTorch's allocator up before PyTorch loads.
    engine = load_model(arguments.model, precision="int8", device="cpu")
    import torch

    from benchmarks.engine import measures, workload

    folder = locate(arguments.model)
    recorded = workload.record(engine, questions)
    batches = workload.scripts(engine, recorded)
    scripts = [script for batch in batches for script in batch]
    ours = min(workload.replay(engine, recorded) for _ in range(2))
    print(f"{len(scripts)} requests, {sum(len(each.samples) for each in scripts)} samples")
    print(f"ours: {ours:.1f} s on {torch.get_num_threads()} threads", flush=True)

    for part in arguments.only:
        match part:
            case "ceiling":
                rate, ceiling = measures.decoding_and_ceiling(engine)
                result = f"{rate:.0f} of {ceiling:.0f} tokens/s, {rate / ceiling:.0%}"
            case "start":
                start, imports, read = measures.start_up(engine)
                result = f"{start:.2f} s; imports {imports:.2f} s, one read {read:.2f} s"
            case "scaling":
                runs = measures.scaling(engine, questions[0])
                result = "; ".join(f"N={n}: {s:.1f} s, {tokens} tokens" for n, s, tokens in runs)
            case "llama.cpp":
                from benchmarks.engine import llama_peer
                from benchmarks.gguf_export import export_gguf

                gguf = cache_folder() / f"{engine.fingerprint.split()[1]}.gguf"
                if not gguf.exists():
                    export_gguf(folder, gguf)
                theirs = llama_peer.replay(gguf, batches, torch.get_num_threads())
                result = f"{theirs:.1f} s, {theirs / ours:.1f} times ours"
            case "transformers":
                from benchmarks.engine import transformers_peer

                theirs = transformers_peer.replay(folder, batches)
                result = f"{theirs:.1f} s, {theirs / ours:.1f} times ours"
            case "fidelity":
                each = measures.fidelity(engine, folder, [s for s in scripts if s.prefix])
                result = "; ".join(
                    f"{name} ({len(kl)}): KL {kl.mean():.4f} ± {kl.std() / len(kl) ** 0.5:.4f}, "
                    f"top-1 {each['agreement'][chosen].float().mean():.1%}"
                    for name, chosen in (("all tokens", slice(None)), ("sampled", each["sampled"]))
                    if len(kl := each["kl"][chosen])
                )
        print(f"{part}: {result}", flush=True)


main()
