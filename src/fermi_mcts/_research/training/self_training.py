"""Self-training: an adapter writes sheets for questions with keys, and the right ones are kept.

    python -m fermi_mcts._research.training.self_training QUESTIONS.jsonl ADAPTER OUT.jsonl

`fermi train-adapter --more OUT.jsonl` then learns from them.
"""

import argparse
import json
import math
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from tokenizers import Tokenizer

from fermi_mcts._default.drafts import Task, assembled, read_example
from fermi_mcts._default.sheet_prompts import prompt_for
from fermi_mcts._errors import FermiError
from fermi_mcts._models.engine.adapter import load_adapter
from fermi_mcts._research.training.adapter import learner_for
from fermi_mcts._research.training.lora import LoraNetwork, Past
from fermi_mcts._research.training.worked import check, training_text
from fermi_mcts._sheet import ANSWER, compute
from fermi_mcts._text import one_line

LONGEST_SHEET = 380
"""In tokens."""


def keyed_questions(path: Path) -> dict[str, float]:
    """From rows of `question` and `answer`. GSM8K's answers end in `#### KEY`."""
    rows = map(json.loads, path.read_bytes().splitlines())
    return {
        one_line(row["question"]): float(str(row["answer"]).rpartition("#")[2].replace(",", ""))
        for row in rows
    }


@torch.no_grad()
def sampled(
    learner: LoraNetwork, tokenizer: Tokenizer, prompts: Sequence[str], temperature: float
) -> list[str]:
    """A sheet for each prompt. There is no grammar, which would keep a GPU waiting."""
    texts = [each.ids for each in tokenizer.encode_batch(list(prompts))]
    starts, past = [len(text) for text in texts], Past()
    rows, ended = list(range(len(texts))), set[int]()
    breaks = {token for piece, token in tokenizer.get_vocab().items() if "Ċ" in piece}
    while len(ended) < len(texts):
        if past.length % 16 == 0 and ended.intersection(rows):
            past.keep([place for place, row in enumerate(rows) if row not in ended])
            rows = [row for row in rows if row not in ended]
        newest = [[texts[row][min(past.length, len(texts[row]) - 1)]] for row in rows]
        likeliest, tokens = learner.head(learner.outputs(newest, past)[:, 0]).topk(20)
        drawn = (likeliest / max(temperature, 1e-4)).softmax(1).multinomial(1)
        for row, token in zip(rows, tokens.gather(1, drawn)[:, 0].tolist(), strict=True):
            if row not in ended and len(texts[row]) == past.length:
                texts[row].append(token)
                sheet = texts[row][starts[row] :]
                if len(sheet) == LONGEST_SHEET or (
                    token in breaks and f"{ANSWER} =" in tokenizer.decode(sheet)
                ):
                    ended.add(row)
    return tokenizer.decode_batch([text[n:] for text, n in zip(texts, starts, strict=True)])


def if_right(question: str, reply: str, key: float) -> str | None:
    """The worked example, if it is sound and code computes it to the key."""
    block = f"{Task(question).written()}\n{reply.strip()}"
    try:
        check(block)
        value = compute(assembled(*read_example(block))).answer.value
    except FermiError:
        return None
    return block if math.isclose(value, key, rel_tol=1e-4) else None


def solved(
    keys: dict[str, float], adapter: Path, device: str, tries: int, at_once: int
) -> Iterator[str]:
    """One right sheet for each question that gets one in so many tries."""
    learner, encoder, _ = learner_for(load_adapter(adapter).model, device, adapter)
    torch.manual_seed(0)
    left = sorted(keys, key=len)
    with ProcessPoolExecutor() as checkers:
        for attempt in range(tries):
            found: list[str | None] = []
            for start in range(0, len(left), at_once):
                questions = left[start : start + at_once]
                prompts = [prompt_for(Task(each), adapted=True).text for each in questions]
                replies = sampled(
                    learner, encoder.tokenizer.library, prompts, 0.8 if attempt else 0.4
                )
                found += checkers.map(
                    if_right, questions, replies, map(keys.__getitem__, questions), chunksize=16
                )
            yield from filter(None, found)
            left = [question for question, block in zip(left, found, strict=True) if not block]
            sys.stderr.write(f"{len(keys) - len(left)} of {len(keys)} solved\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Keep the sampled sheets that reach their keys.")
    for name in ("questions", "adapter", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--at-once", type=int, default=1200, help="sheets written side by side")
    given = parser.parse_args()
    keys = keyed_questions(given.questions)
    with given.out.open("x", encoding="utf-8") as out:
        for block in solved(keys, given.adapter, given.device, given.tries, given.at_once):
            prompt, reply = training_text(*read_example(block))
            out.write(json.dumps({"prompt": prompt, "reply": reply}) + "\n")
            out.flush()


if __name__ == "__main__":
    main()
