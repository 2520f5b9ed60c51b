"""Each stand-in follows a report of how a real server treats a model that thinks."""

from dataclasses import replace

import pytest
from stand_in import THOUGHT, error, plausible, says

from fermi_mcts import NoAnswerError, estimate
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.protocol import UNFINISHED
from fermi_mcts._models.server.dialect import THINKING_TOKENS

pytest_plugins = ["server_fixtures"]

REQUEST = Request(Prompt(query="kettles in Bath:"), samples=2, stop=("\n", ", "))
COSTLY = "The model's thinking could not be turned off, and costs tokens."
PLACES = ["inline", "untagged", "hidden", "reasoning", "reasoning_content"]


def twelve(*_):
    return "12 kg"


def not_about_sums(body):
    return "" if "2 + 2" in str(body) else THOUGHT


def ask(model, **changes):
    [reply] = model.generate([replace(REQUEST, **changes)])
    return reply


# "untagged" is qwen3:4b on Ollama (ollama/ollama#12736), and "hidden" is Gemini.
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("thought", [lambda _: THOUGHT, not_about_sums])
def test_a_model_that_must_think_gets_room_to(serve, connect, place, thought):
    server = serve(thinking=place, thought=thought, write=twelve)
    model = connect(server)
    first = ask(model)
    assert (first.texts, first.notes) == (("12 kg", "12 kg"), (COSTLY,))
    assert first.cost.generated_tokens > 500
    server.bodies.clear()
    assert ask(model).texts == first.texts
    assert len(server.bodies) == 1


@pytest.mark.parametrize("place", PLACES)
def test_a_thought_that_was_cut_off_is_never_the_answer(serve, connect, place):
    endless = "It could be 3, or 7.\n" * THINKING_TOKENS
    model = connect(serve(thinking=place, thought=lambda _: endless, write=twelve))
    reply = ask(model, samples=1)
    assert (reply.texts, UNFINISHED in reply.notes) == (("",), True)
    with pytest.raises(NoAnswerError):
        estimate("How many kettles are there in Bath?", model=model, method="direct")


def test_a_thinker_that_writes_no_sheet_is_asked_outright(serve, connect):
    def all_but_sheets(turn, chance):
        return "Hard to say." if "want:" in (reply := plausible(turn, chance)) else reply

    server = serve(thinking="reasoning", write=all_but_sheets, most_choices=1)
    found = estimate("How many kettles are there in Ambridge?", model=connect(server))
    assert (found.basis, COSTLY in found.warnings) == ("guess", True)


def test_a_reply_that_fills_the_limit_with_no_reason_given_is_unfinished(serve, connect):
    def unexplained(body):
        usage = {"prompt_tokens": 8, "completion_tokens": body["max_tokens"]}
        return says("It could be 3, or", None, usage=usage)

    assert ask(connect(serve(fault=unexplained)), samples=1).texts == ("",)


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        ("ollama", "reasoning_effort", "none"),
        ("llamacpp", "chat_template_kwargs", {"enable_thinking": False}),
        ("vllm", "chat_template_kwargs", {"enable_thinking": False}),
    ],
)
def test_thinking_is_turned_off_where_it_can_be(serve, connect, owner, name, value):
    def thought(body):
        return "\n" if body.get(name) == value else THOUGHT  # Empty tags are no thought.

    reply = ask(connect(serve(owner=owner, thinking="inline", thought=thought, write=twelve)))
    assert (reply.texts, reply.notes) == (("12 kg", "12 kg"), ())


def test_a_model_that_ignores_none_is_asked_for_low(serve, connect):
    """As gpt-oss on Ollama."""

    def thought(body):
        return "A quick look." if body["reasoning_effort"] == "low" else THOUGHT

    reply = ask(connect(serve(owner="ollama", thinking="reasoning", thought=thought, write=twelve)))
    assert reply.texts == ("12 kg", "12 kg")
    assert reply.cost.generated_tokens < 50


@pytest.mark.parametrize("thought", [lambda _: THOUGHT, not_about_sums])
def test_a_limit_that_thoughts_use_up_is_no_refusal_of_n(serve, connect, thought):
    """OpenAI reports it with status 400."""
    server = serve(thinking="hidden", thought=thought, refuses_to_stop_short=True, write=twelve)
    model = connect(server)
    assert ask(model).texts == ("12 kg", "12 kg")
    server.bodies.clear()
    assert all(ask(model, samples=8).texts)
    assert [body["n"] for body in server.bodies] == [8]


def test_the_room_fits_the_context_and_the_largest_limit_allowed(serve, connect):
    ollama = serve(owner="ollama", thinking="reasoning", write=twelve)
    assert all(ask(connect(ollama)).texts)
    assert 4000 < ollama.bodies[0]["max_tokens"] < 4096

    too_large = error(400, "max_tokens is too large. This model supports at most 4096.")
    hosted = serve(thinking="hidden", fault=lambda body: body["max_tokens"] > 4096 and too_large)
    assert all(ask(connect(hosted)).texts)


def test_a_budget_holds_when_a_model_starts_to_think(serve, connect):
    model = connect(serve(thinking="reasoning", thought=not_about_sums, write=twelve))
    bound = model.most_tokens(REQUEST)
    reply = ask(model, capped=True)
    assert (reply.texts, reply.cost.tokens <= bound) == (("", ""), True)
    assert model.most_tokens(REQUEST) > 2 * THINKING_TOKENS
    assert all(ask(model, capped=True).texts)
