"""The default model's tokenizer, read by its ranks, against Hugging Face's of the same file."""

import random
from pathlib import Path

import pytest

from fermi_mcts import ModelError
from fermi_mcts._models import DEFAULT_MODEL
from fermi_mcts._models.engine.architecture import read_shape
from fermi_mcts._models.engine.hub import cached
from fermi_mcts._models.engine.tokenizer import RankedTokenizer, Tokenizer, open_tokenizer

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def ours():
    if (folder := cached(DEFAULT_MODEL)) is None:
        pytest.skip(f"{DEFAULT_MODEL} is not downloaded.")
    shape = read_shape(folder)
    tokenizer = open_tokenizer(folder, shape.vocabulary, sorted(shape.end_tokens))
    assert isinstance(tokenizer, RankedTokenizer)
    return tokenizer


@pytest.fixture(scope="module")
def theirs(ours):
    return Tokenizer(ours.file, ours.vocabulary, ours.ends)


def test_real_texts_get_the_same_tokens(ours, theirs):
    files = [ROOT / "README.md", *(ROOT / "benchmarks" / "questions").glob("work_*.jsonl")]
    texts = [file.read_text("utf-8") for file in files]
    texts += ["<think>\n\n</think> a<|im_end|><code>", "東京の人口は？🙂", " " * 20_000 + "a", ""]
    for text in texts:
        assert ours.encode(text) == theirs.encode(text)


def test_any_tokens_are_the_same_text_which_gets_the_same_tokens(ours, theirs):
    draw = random.Random(0)
    for _ in range(3000):
        tokens = draw.choices(range(ours.vocabulary), k=6) + draw.choices(range(256), k=6)
        draw.shuffle(tokens)
        assert (text := ours.decode(tokens)) == theirs.decode(tokens)
        assert ours.encode(text) == theirs.encode(text)


def test_a_model_with_the_same_file_may_have_more_tokens_but_not_fewer(ours):
    folder, count = ours.file.parent, ours.vocabulary
    assert open_tokenizer(folder, count + 64, ours.ends).decode([*ours.encode("a"), count]) == "a"
    with pytest.raises(ModelError, match="more tokens than its model"):
        open_tokenizer(folder, count - 1, ours.ends).encode("a")


def test_a_grammar_sees_the_same_vocabulary(ours, theirs):
    def seen(tokenizer):
        each, tokens = tokenizer.for_grammars, range(tokenizer.vocabulary)
        spellings = [(each.decode_bytes([t]), each.is_special_token(t)) for t in tokens]
        cut_short = each.tokenize_bytes("answer = [東京の人口] * €3 東".encode()[:-1])
        return spellings, cut_short, each.eos_tokens, each.is_canonical, tokenizer.special

    assert seen(ours) == seen(theirs)
