import json
import re
from functools import partial

import pytest
import torch
import transformers
from conftest import SMALL_MODEL
from scripted import TUNERS, ScriptedModel

from fermi_mcts import estimate, parse_quantity
from fermi_mcts._documents import build_index, find_sources, open_index
from fermi_mcts._errors import FermiError, InputError, NoAnswerError
from fermi_mcts._models.engine.hub import locate
from fermi_mcts._models.grammar import follows
from fermi_mcts._models.spring import load_frozen, load_tokens, save_tokens
from fermi_mcts._paper.spring import QUANTITY
from fermi_mcts._research.training.spring import AnswerScore, read_examples, train_spring


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("baselines")


@pytest.fixture(scope="module")
def index(folder):
    (folder / "city.txt").write_text("Chicago has 2.7 million people.\n\nA tuner serves 30,000.")
    build_index(find_sources([folder / "city.txt"])[0], folder / "index")
    return folder / "index"


@pytest.fixture(scope="module")
def tiny(folder):
    """A Llama with random weights, under the name that a user would give it."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(SMALL_MODEL))
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.3,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder / "tiny")
    tokenizer.save_pretrained(folder / "tiny")
    return str(folder / "tiny")


@pytest.fixture(scope="module")
def data(folder):
    row = {"question": "How many?", "answer": 7, "passages": ["There are 7.", "It rains."]}
    (folder / "qa.jsonl").write_text(f"{json.dumps(row)}\n" * 12)
    return folder / "qa.jsonl"


def embedded(name):
    model = ScriptedModel({})
    model.name, model.fingerprint = name, "embedded 0"
    return model


def self_asking(request):
    query, lead = request.prompt.query, request.prompt.lead
    if query.startswith("Passage"):
        return [re.search(r"[0-9][0-9,.]*[0-9]( million)?", query)[0]]
    if query.startswith("Evidence"):
        return ["90" if lead else "2.7 million / 30,000 = 90."]
    if "Reply" not in lead:
        return ["How many people has Chicago?"]
    return ["Follow-up: How many does a tuner serve?" if request.temperature else "Done"]


def test_mcr_reasons_over_the_evidence_of_all_chains(index):
    model = ScriptedModel(self_asking)
    result = estimate(TUNERS, model=model, method="mcr", index=index)
    assert result.value == 90
    assert result.paths[0].steps == (
        "How many people has Chicago? 2.7 million (read: city.txt:1)",
        "How many does a tuner serve? 30,000 (read: city.txt:3)",
        "2.7 million / 30,000 = 90.",
        "Answer = 90",
    )
    assert [request.temperature for request in model.requests[:5]] == [0, 0.7, 0.7, 0.7, 0.7]
    assert "2.7 million\nHow many does a tuner serve? 30,000" in model.requests[-1].prompt.query
    assert model.requests[-1].temperature == 0


def test_mcr_needs_an_index():
    with pytest.raises(InputError, match="needs --index"):
        estimate(TUNERS, model=ScriptedModel(), method="mcr")


def test_training_lowers_the_held_out_loss(fermi, tiny, data, tmp_path):
    out = tmp_path / "tokens.safetensors"
    flags = ["--model", tiny, "--limit", 9, "--learning-rate", 0.05, "--epochs", 4]
    status, said, _ = fermi("train-spring", data, "--out", out, *flags)
    before, after = map(float, re.search(r"1 held-out row: (\S+) before, (\S+) ", said).groups())
    assert (status, after < before) == (0, True)
    assert "against 0.000 from the passages alone" in said
    assert load_tokens(out, tiny).shape == (50, 32)
    assert list(tmp_path.iterdir()) == [out]


def test_resumed_training_ends_where_an_unbroken_run_does(tiny, data, tmp_path):
    def train(name, on_step, epochs=1):
        out, examples = tmp_path / f"{name}.safetensors", read_examples(data, None)
        outcome = train_spring(
            tiny, examples, out, epochs=epochs, learning_rate=0.01, on_step=on_step
        )
        return outcome, load_tokens(out, tiny).tolist()

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("broken", interrupt)
    with pytest.raises(InputError, match="other rows or settings"):
        train("broken", interrupt, epochs=2)
    steps = []
    assert train("broken", lambda step, *_: steps.append(step)) == train("whole", lambda *_: None)
    assert steps == [2, 3]


def test_a_bad_training_row_is_named(fermi, tmp_path):
    (tmp_path / "qa.jsonl").write_text('\n{"question": "How many?", "answer": "7"}\n')
    status, _, err = fermi("train-spring", tmp_path / "qa.jsonl", "--out", tmp_path / "a")
    assert (status, "line 2, passages: Field required" in err) == (2, True)


def test_spring_decodes_as_transformers_does(tiny, index, tmp_path, monkeypatch):
    """Random weights write no number, so the three expected tokens are made to spell one."""
    model, virtual = load_frozen(tiny, "cpu"), torch.randn(50, 32)
    save_tokens(tmp_path / "a.safetensors", tiny, virtual)
    passages = ["city: Chicago has 2.7 million people.", "city: A tuner serves 30,000."]
    texts = [each.titled for each in open_index(index).search(TUNERS, 3)]
    assert sorted(texts) == sorted(passages)
    prompt = torch.cat([model.context(texts), model.query(virtual, TUNERS)])
    [expected] = model.network.generate(inputs_embeds=prompt[None], max_new_tokens=3).tolist()
    monkeypatch.setattr(
        model.tokenizer, "decode", lambda tokens, **_: " 90\n" if tokens == expected else ""
    )
    settings = {"method": "spring", "index": index, "checkpoint": tmp_path / "a.safetensors"}
    result = estimate(TUNERS, model=embedded(tiny), force_number=False, **settings)
    assert (result.value, result.usage.computed_tokens) == (90, len(prompt) + 2)
    with pytest.raises(NoAnswerError, match="budget of 60 tokens"):
        estimate(TUNERS, model=embedded(tiny), max_tokens=60, **settings)


@pytest.mark.parametrize("method", ["spring", "passages"])
def test_even_random_weights_are_made_to_write_a_number(tiny, index, tmp_path, method):
    save_tokens(tmp_path / "a.safetensors", tiny, torch.ones(50, 32))
    files = {"checkpoint": tmp_path / "a.safetensors"} if method == "spring" else {}
    ask = partial(estimate, TUNERS, model=embedded(tiny), method=method, index=index, **files)
    result = ask()
    assert result.value > 0
    assert (result.usage.prompt_tokens > 80) == (method == "spring")
    with pytest.raises(NoAnswerError):
        ask(force_number=False)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 160 million acres\n", 1.6e8),
        (" $1,250.5.", 1250.5),
        (" 0.003 m^3", 0.003),
        (" 3 x 10^8 m/s", 3e8),
        *((text, None) for text in ("", "\n", " The Nile", " 0", " 0.0", " 1,23", " -4")),
    ],
)
def test_what_spring_may_write_is_a_positive_quantity(text, value):
    assert (parse_quantity(text).value if follows(QUANTITY, text) else None) == value


def test_answers_are_matched_as_in_squad():
    assert AnswerScore.of("The 12 Million.", "12 million") == (1, 1)
    assert AnswerScore.of("12 million people now", "12 million") == (0, pytest.approx(2 / 3))
    assert AnswerScore.of("", "six") == (0, 0)


def test_spring_never_falls_back_to_a_plain_prompt(tiny, index, tmp_path):
    def refusal(checkpoint, model=None):
        with pytest.raises(FermiError) as raised:
            model = model or embedded(tiny)
            estimate(TUNERS, model=model, method="spring", index=index, checkpoint=checkpoint)
        return str(raised.value)

    path = tmp_path / "a.safetensors"
    assert "needs --checkpoint" in refusal(None)
    assert "no checkpoint" in refusal(path)
    path.write_text("junk")
    assert "is damaged" in refusal(path)
    save_tokens(path, "other/model", torch.zeros(50, 32))
    assert "trained for other/model" in refusal(path)
    assert "cannot run on a server" in refusal(path, ScriptedModel())
    save_tokens(path, tiny, torch.zeros(50, 8))
    assert "another model" in refusal(path)


def test_a_model_that_would_end_its_turn_at_once_is_made_to_answer(tiny, monkeypatch):
    model = load_frozen(tiny, "cpu")
    [seven], logits = model.encode("7"), torch.zeros(1, len(model.tokenizer))
    logits[0, model.tokenizer.eos_token_id], logits[0, seven] = 2, 1
    monkeypatch.setattr(type(model), "logits", lambda *_: logits.clone())
    assert model.answer(model.query(torch.zeros(0, 32), "How many?"))[0] == "7"
