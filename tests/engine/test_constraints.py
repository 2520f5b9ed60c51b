from dataclasses import replace

import pytest

from fermi_mcts import ModelError
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.engine.constraints import Constraint
from fermi_mcts._models.grammar import follows, literal

COUNTING = Prompt("Count on.", (("1, 2,", "3"), ("5, 6,", "7"), ("20, 21,", "22")), "11, 12,")


def ask(model, grammar, **fields):
    model.reset()
    [reply] = model.generate([Request(COUNTING, grammar=grammar, **fields)])
    return reply


@pytest.mark.parametrize(
    ("grammar", "stop"),
    [
        ('start: " [" ("人口" | "owls per wood") "]" (" * " /[1-9]{1,3}/)?', ("\n",)),
        ('start: " " /[0-9]{1,4}/ (" kg" | " €")', ("\n", ", ")),
        ('start: line line\nline: /[a-c]{1,3}/ " = " /[0-9]/ "\\n"', ()),
    ],
)
def test_every_sample_follows_its_grammar(small_model, grammar, stop):
    reply = ask(small_model, grammar, samples=12, temperature=2, stop=stop)
    assert all(follows(grammar, text) for text in reply.texts)
    assert len(set(reply.texts)) > 1


def test_the_model_chooses_where_an_open_ended_sample_stops(small_model):
    assert ask(small_model, 'start: " " /[0-9]+/', temperature=0).texts == (" 13",)


def test_forced_text_takes_no_pass_of_its_own(small_model, monkeypatch):
    passes, step = [], small_model.batcher.step
    monkeypatch.setattr(small_model.batcher, "step", lambda *a: passes.append(a) or step(*a))
    reply = ask(small_model, 'start: " the next number is 1" /[0-9]/ " of course"', temperature=0)
    assert reply.texts[0].endswith(" of course")
    [(_, _, needed)] = passes
    assert len(needed) == 10
    assert ask(small_model, f"start: {literal(' all forced')}").cost.computed_tokens == 0


def test_forced_text_keeps_to_the_limit(small_model):
    request = Request(COUNTING, 2, grammar=f"start: {literal(' a b c d e f g')} /[0-9]/", limit=3)
    small_model.reset()
    [reply] = small_model.generate([request])
    assert reply.texts == ("", "")
    assert reply.cost.tokens <= small_model.most_tokens(request)
    assert all(small_model.generate([replace(request, limit=12)])[0].texts)


@pytest.mark.parametrize("temperature", [0, 0.3, 1])
@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize("words", [r"[^\n]{1,20}", "[ a-z]{1,20}"])
def test_checking_the_likely_tokens_draws_what_a_whole_mask_would(
    small_model, monkeypatch, words, chat, temperature
):
    fields = {"samples": 6, "temperature": temperature, "chat": chat}
    lazily = ask(small_model, f"start: /{words}/", **fields)
    monkeypatch.setattr(Constraint, "allows_many", False)
    assert lazily == ask(small_model, f"start: /{words}/", **fields)
    assert lazily.cost.generated_tokens


def test_a_wrong_grammar_is_named(small_model):
    with pytest.raises(ModelError, match="grammar is not valid"):
        ask(small_model, "start: undefined")
