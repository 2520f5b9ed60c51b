import re
from dataclasses import replace

import pytest
from stand_in import JUDGE_CUES, MODEL, error, plausible, says

from fermi_mcts import ModelError, estimate, load_model
from fermi_mcts._models import Cost, Prompt, Reply, Request
from fermi_mcts._models.protocol import SHORT
from fermi_mcts._models.server.model import NO_USAGE

pytest_plugins = ["server_fixtures"]

QUESTION = "How many kettles are there in Bath?"
REQUEST = Request(Prompt(query="kettles in Bath:"), samples=8, stop=("\n", ", "))


def any_number(_, chance):
    return str(chance.randrange(10**9))


def ask(model, **changes):
    [reply] = model.generate([replace(REQUEST, **changes)])
    return reply


@pytest.mark.parametrize(
    ("quirk", "calls"),
    [({"most_choices": 1}, 8), ({"slots": 4}, 2), ({"slots": 1}, 8), ({"refuses": ("n",)}, 8)],
)
def test_samples_are_the_same_however_n_is_treated(serve, connect, quirk, calls):
    server = serve(write=any_number, **quirk)
    texts = ask(connect(server)).texts
    assert texts == ask(connect(serve(write=any_number))).texts
    assert len(set(texts)) == 8
    assert len(server.bodies) == calls


def test_a_short_reply_is_topped_up_unless_a_budget_forbids(serve, connect):
    server = serve(write=any_number)
    model = connect(server)
    whole = ask(model).texts
    server.most_choices = 3
    assert ask(model).texts == whole
    capped = ask(model, capped=True)
    assert (capped.texts, capped.notes) == (whole[:3] + ("",) * 5, (SHORT,))


def test_stops_are_applied_here(serve, connect):
    server = serve(write=lambda *_: "12 kg<stop 5> and more")
    assert ask(connect(server), stop=("<stop 5>",), samples=1).texts == ("12 kg",)
    assert "stop" not in server.bodies[0]


@pytest.mark.parametrize("refuses", [(), ("response_format",)])
def test_structured_output_is_asked_for_where_it_is_offered(serve, connect, refuses):
    server = serve(write=lambda *_: "a = 4\nb = 5", refuses=refuses)
    prompt = Prompt("Write.", (("Owls?", "x = 1\ny = 2"),), "Bats?")
    reply = ask(connect(server), prompt=prompt, stop=(), structured=True, samples=1)
    assert (reply.texts, reply.notes) == (("a = 4\nb = 5",), ())
    example = server.bodies[-1]["messages"][1]["content"]
    assert example == ("x = 1\ny = 2" if refuses else '{"lines":["x = 1","y = 2"]}')
    assert ("response_format" in server.bodies[-1]) == (not refuses)


def test_of_two_parameters_that_clash_the_temperature_stays(serve, connect):
    clash = error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    server = serve(fault=lambda body: {"temperature", "top_p"} <= body.keys() and clash)
    assert ask(connect(server), temperature=0.7).notes == ()
    assert (server.bodies[0]["temperature"], "top_p" in server.bodies[0]) == (0.7, False)


def test_a_key_that_may_not_list_models_still_works(serve, connect):
    assert all(ask(connect(serve(lists_models=error(401, "Missing scope: model.read")))).texts)


@pytest.mark.parametrize("count", [10**30, -5, 1e400, "many", [], 2.5])
def test_an_absurd_count_of_tokens_is_replaced_by_an_estimate(serve, connect, count):
    server = serve()
    model = connect(server)
    server.fault = lambda _: says("12", usage={"prompt_tokens": 8, "completion_tokens": count})
    assert ask(model, samples=1) == Reply(("12",), Cost(11, 3), (NO_USAGE,))


def test_neighbouring_seeds_share_no_samples(serve, connect):
    server = serve(write=any_number)
    model = connect(server)
    assert not set(ask(model, seed=1).texts) & set(ask(model, seed=2).texts)
    assert all(0 <= body["seed"] < 2**31 - 8 for body in server.bodies)


@pytest.mark.parametrize(
    ("owner", "expected"), [("llamacpp", 0), ("vllm", 0), ("ollama", None), ("openai", None)]
)
def test_hidden_sampler_defaults_are_overridden_where_possible(serve, connect, owner, expected):
    server = serve(owner=owner)
    ask(connect(server), temperature=0.7)
    [body] = server.bodies
    assert (body["temperature"], body["top_p"]) == (0.7, 1)
    assert body.get("top_k") == body.get("min_p") == expected


def test_refused_parameters_are_dropped_and_reported(serve, connect):
    server = serve(refuses=("temperature", "seed", "max_tokens", "reasoning_effort"))
    reply = ask(connect(server))
    assert all(reply.texts)
    assert reply.notes == tuple(
        f"The server refused the parameter {name}, so it was left out."
        for name in ("temperature", "seed")
    )
    assert server.bodies[0]["max_completion_tokens"] == 64


def test_the_limit_on_output_is_never_dropped(serve, connect):
    with pytest.raises(ModelError, match="Unsupported parameter: 'max_completion_tokens'"):
        connect(serve(refuses=("max_tokens", "max_completion_tokens")))


@pytest.mark.parametrize(
    "wording",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: {}. This model's maximum context "
        "length is 4096 tokens and your request has 3996 input tokens.",
        "This model's maximum context length is 4096 tokens. However, you requested too many "
        "tokens (3996 in the messages, {} in the completion).",
        "max_tokens={} cannot be greater than max_model_len=100. Request fewer output tokens.",
    ],
)
def test_a_limit_that_vllm_has_no_room_for_is_halved(serve, connect, wording):
    def past(room):
        return lambda body: body["max_tokens"] > room and error(400, wording.format(room + 1))

    model = connect(server := serve(owner="vllm"))
    server.fault = past(100)
    assert all(ask(model, limit=368).texts)
    assert [body["max_tokens"] for body in server.bodies] == [400, 200, 100]
    server.fault = past(10)
    with pytest.raises(ModelError, match="larger context"):
        ask(model)


FULL = error(500, "Context size has been exceeded.", type="server_error")


def test_a_sample_that_fills_llama_servers_context_alone_is_asked_for_once(serve, connect):
    model = connect(server := serve(owner="llamacpp"))
    server.fault = lambda _: FULL
    with pytest.raises(ModelError, match="larger context"):
        ask(model, samples=1)
    assert len(server.bodies) == 1


def test_samples_that_fill_llama_servers_context_together_take_turns(serve, connect):
    model = connect(server := serve(owner="llamacpp", write=any_number))
    requests = [replace(REQUEST, samples=4, seed=seed) for seed in range(4)]
    whole = [reply.texts for reply in model.generate(requests)]
    server.latency = 0.02
    server.fault = lambda body: (server.busy or body.get("n", 1) > 2) and FULL
    assert [reply.texts for reply in model.generate(requests)] == whole
    server.bodies.clear()
    model.generate(requests)
    assert [body["n"] for body in server.bodies] == [2] * 8


def test_the_cache_does_not_replay_a_sample_that_was_cut_off(serve, connect, tmp_path):
    server = serve(thinking="reasoning", thought=lambda body: "Hm. " * 300 * ("Bath" in str(body)))
    cache = tmp_path / "outputs.sqlite"
    assert not any(ask(connect(server, cache=cache, context=256)).texts)
    assert all((reply := ask(connect(server, cache=cache, context=4096))).texts)
    assert (ask(connect(server, cache=cache, context=4096)), server.bodies) == (reply, [])


@pytest.mark.parametrize(
    "reply",
    ["Sure! The answer is about **4,200**.", "Homes = 2,100\nSo there are roughly 4,200.\nBye!"],
)
def test_a_chain_may_end_in_a_sentence(serve, connect, reply):
    model = connect(serve(write=lambda *_: reply))
    assert estimate(QUESTION, model=model, method="cot-sc", N=2).value == 4200


def test_a_server_without_a_list_of_models_works(serve, connect):
    assert all(ask(connect(serve(lists_models=False))).texts)


def test_a_prompt_that_ollama_would_cut_is_not_sent(serve, connect):
    server, long = serve(owner="ollama", context=4096), Prompt(query="1, " * 2500)
    with pytest.raises(ModelError, match=r"4,096.*OLLAMA_CONTEXT_LENGTH"):
        ask(connect(server), prompt=long)
    assert server.bodies == []
    server.context = 2048
    with pytest.raises(ModelError, match="has cut it"):
        ask(connect(server, context=16384), prompt=long)


def test_an_overflow_is_not_retried(serve, connect):
    server = serve(context=100)
    with pytest.raises(ModelError, match="larger context"):
        ask(connect(server), prompt=Prompt(query="word " * 200))
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    ("quirk", "cost", "notes"),
    [
        ({}, Cost(8, 16), ()),
        ({"owner": "ollama"}, Cost(8, 16), ()),
        ({"owner": "llamacpp"}, Cost(6, 2 + 7 * 4), ()),
        ({"usage": False}, Cost(11, 8 * 4), (NO_USAGE,)),
    ],
)
def test_doubtful_usage_is_estimated_and_said(serve, connect, quirk, cost, notes):
    reply = ask(connect(serve(write=lambda *_: "12 kg", **quirk)))
    assert (reply.cost, reply.notes) == (cost, notes)


@pytest.mark.parametrize(
    "quirk",
    [{}, {"most_choices": 1}, {"owner": "llamacpp"}, {"usage": False}, {"thinking": "inline"}],
)
def test_most_tokens_holds_when_every_byte_is_a_token(serve, connect, quirk):
    model = connect(serve(write=lambda *_: "!" * 9000, **quirk))
    request = replace(REQUEST, prompt=Prompt("?" * 99, (("?", "!"),) * 9, "?" * 500, "!" * 50))
    [reply] = model.generate([replace(request, capped=True)])
    assert reply.texts == ("",) * 8
    assert 1000 < reply.cost.tokens <= model.most_tokens(request)


def test_max_tokens_is_a_hard_budget(serve, connect):
    model = connect(serve())
    result = estimate(QUESTION, model=model, method="cot-sc", N=400, max_tokens=7000)
    assert result.usage.tokens <= 7000
    assert 0 < len(result.paths) < 400


@pytest.mark.parametrize("method", ["fermi-mcts", "paper", "direct", "cot", "cot-sc", "tot"])
def test_a_chatty_model_gives_the_answers_of_a_terse_one(serve, connect, method):
    def terse(turn, _):
        if re.fullmatch("Q: .*", turn):
            return "homes = about 20\nkettles = about 20\nanswer = [homes] * [kettles]"
        if turn.endswith(JUDGE_CUES):
            return plausible(turn, _)
        return "Homes = 20\nAnswer = 400" if turn.startswith("Question:") else "20"

    def chatty(turn, chance):
        if (text := terse(turn, chance)) == "20":
            return "Sure, that is about **20**. Anything else?"
        return f"\nCertainly! Here it is:\n\n```\n{text}\n```\nHope that helps."

    budget = {"paper": {"K": 2, "m": 2}, "tot": {"K": 2}}.get(method, {})
    plain, wordy = (
        estimate(QUESTION, model=connect(serve(write=write)), method=method, N=3, **budget)
        for write in (terse, chatty)
    )
    assert plain.value == wordy.value
    assert {path.value for path in wordy.paths} <= {20, 400}
    assert [path.value for path in wordy.paths] == [path.value for path in plain.paths]


def test_a_parameter_named_only_in_its_own_field_is_dropped(serve, connect):
    server = serve(fault=lambda body: "seed" in body and error(400, "Not here", param="seed"))
    assert ask(connect(server)).notes == (
        "The server refused the parameter seed, so it was left out.",
    )


@pytest.mark.parametrize(("most_choices", "requests"), [(1, 4), (128, 1)])
def test_a_chat_model_writes_whole_sheets_in_a_few_requests(serve, connect, most_choices, requests):
    server = serve(most_choices=most_choices)
    found = estimate("How many kettles are there in Ambridge?", model=connect(server))
    assert len(server.bodies) == requests
    assert [factor.source for factor in found.factors] == ["model", "model"]
    assert found.interval.low < found.value < found.interval.high


def test_the_cache_replays_a_server(serve, tmp_path):
    server = serve()
    options = {"base_url": server.url, "cache": tmp_path / "outputs.sqlite"}
    first = estimate(QUESTION, model=load_model(MODEL, **options))
    model = load_model(MODEL, **options)
    server.bodies.clear()
    assert estimate(QUESTION, model=model).paths == first.paths
    assert server.bodies == []
