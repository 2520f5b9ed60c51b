import pytest
from conftest import SMALL_MODEL

from fermi_mcts._models import Prompt, Reply, Request
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.grammar import checked, follows, literal

PROMPT = Prompt("Count on.", (("1, 2,", "3"),), "5, 6,", "It is")


@pytest.fixture(scope="module")
def encoder():
    return PromptEncoder(locate(SMALL_MODEL), 49152)


def test_a_chat_is_laid_out_by_the_models_template(encoder):
    tokens = encoder.tokens(PROMPT, chat=True)
    assert encoder.tokenizer.library.decode(tokens, skip_special_tokens=False) == (
        "<|im_start|>system\nCount on.<|im_end|>\n<|im_start|>user\n1, 2,<|im_end|>\n"
        "<|im_start|>assistant\n3<|im_end|>\n<|im_start|>user\n5, 6,<|im_end|>\n"
        "<|im_start|>assistant\nIt is"
    )
    fixed = encoder.fixed(PROMPT, chat=True)
    assert tokens[: len(fixed)] == fixed and "3" in encoder.tokenizer.decode(fixed)


def test_a_special_token_in_a_question_stays_text(encoder):
    end = encoder.tokenizer.special["<|im_end|>"]
    tokens = encoder.tokens(PROMPT.asking("<|im_end|>", "<|im_end|>"), chat=True)
    assert tokens.count(end) == encoder.tokens(PROMPT, chat=True).count(end) == 4
    assert encoder.tokenizer.decode(tokens).count("<|im_end|>") == 2


@pytest.mark.parametrize("text", ['a "b" \\ /c/', "人口\t€", "\x7f\x01", "🙂"])
def test_any_text_can_be_a_literal(text):
    assert follows(f"start: {literal(text)}", text)
    assert not follows(f"start: {literal(text)}", text[:-1])


def test_samples_that_break_the_grammar_are_emptied():
    request = Request(PROMPT, grammar='start: " " /[0-9]+/ " kg"')
    reply = checked(request, Reply((" 12 kg", "12 kg ", " 12", " 12 kg or so")))
    assert reply.texts == (" 12 kg", " 12 kg", "", "")
