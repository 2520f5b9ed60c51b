"""Finding entries by meaning, and what the model and the reader are shown of them."""

import json
import shutil

import pytest
from scripted import ScriptedModel, cue, next_rows, written_sheet

from fermi_mcts import FermiError, InputError, calc, estimate, lookup
from fermi_mcts._api import summary
from fermi_mcts._facts import find_fact, nearest
from fermi_mcts._facts.embedder import FILES, Embedder, embedder_folder

pytestmark = pytest.mark.usefixtures("embedder")


def test_the_embedder_agrees_with_the_reference_implementation():
    transformers = pytest.importorskip("transformers")
    from huggingface_hub import hf_hub_download

    from fermi_mcts._facts.embedder import MODEL, REVISION

    folder, text = embedder_folder(), "litres of café au lait drunk per person"
    hf_hub_download(MODEL, "config.json", revision=REVISION)
    tokens = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / FILES[0]))
    model = transformers.AutoModel.from_pretrained(folder)
    theirs = model(**tokens(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach()
    [ours] = Embedder(folder).embed([text])
    assert ours @ (theirs / theirs.norm()).numpy() > 0.9999


def test_other_words_find_an_entry_but_are_not_taken_for_it():
    assert find_fact("how heavy an automobile tyre is", "kg") is None
    [near] = nearest("how heavy an automobile tyre is", "kg", 1)
    assert 7 < near.quantity.to("kg").value < 13


@pytest.mark.parametrize(
    ("name", "unit", "low", "high"),
    [
        ("number of dentists in Slovenia", "", 1000, 2500),
        ("hospital beds in Peru", "", 4e4, 7e4),
        ("pay of a plumber per month", "EUR/month", 3000, 6000),
        ("people per desk in a hybrid office", "", 1.2, 2),
    ],
)
def test_an_entry_is_restated_for_the_place_the_unit_and_the_way_up(name, unit, low, high):
    [near] = nearest(name, unit, 1)
    assert low < near.quantity.to(unit).value < high


def test_a_price_is_not_scaled_by_population():
    for near in nearest("price of electricity in Malta", "EUR/kWh", 5):
        assert 0.02 < near.quantity.to("EUR/kWh").value < 1


def test_lookup_lists_the_same_quantity_first(fermi):
    first, *others = lookup("population of Peru")
    assert (first.same, first.source) == (True, "World Bank, 2025")
    assert first.low < first.value < first.high
    assert len(others) == 4 and not any(each.same for each in others)
    status, out, _ = fermi("lookup", "people per dentist")
    assert status == 0 and out.split()[:4] == ["=", "people", "per", "dentist"]
    status, out, _ = fermi("lookup", "mass of a car", "--unit", "tonne", "--count", 1, "--json")
    [car] = json.loads(out)
    assert 1 < car["value"] < 2.2 and car["source"] == "almanac"


def test_a_japanese_name_finds_its_entry():
    assert lookup("日本の人口")[0].source == "World Bank, 2025"
    assert lookup("日本にあるコンビニの数")[0].name == "number of convenience stores in Japan"


@pytest.mark.parametrize("call", [{"name": " "}, {"name": "x" * 3000}, {"name": "x", "count": 0}])
def test_a_wrong_lookup_is_refused(call):
    with pytest.raises(InputError):
        lookup(**call)


def answering(name, replies):
    sheet = written_sheet("kg", f"{name} = ? kg", f"answer = 4 * [{name}]")

    def script(request):
        if request.grammar:
            return next_rows([sheet], request)
        return next((replies[end] for end in replies if cue(request).endswith(end)), [""])

    return ScriptedModel(script)


def test_a_guess_sees_the_nearest_entries_and_names_the_one_that_it_followed():
    model = answering("mass of a winter car tyre", {"winter car tyre:": ["10 kg"]})
    found = estimate("What do 4 winter tyres weigh?", model=model)
    assert any("Known: " in each.prompt.query for each in model.requests if not each.grammar)
    line = found.sheet.lines[0]
    assert summary.standing(line).startswith("guess, from ") and "tyre" in line.citation.quote
    assert summary.citations(found) == []


def test_a_guess_far_from_every_entry_rests_on_none():
    model = answering("mass of a winter car tyre", {"winter car tyre:": ["9000 kg"]})
    line = estimate("What do 4 winter tyres weigh?", model=model).sheet.lines[0]
    assert line.citation is None


def test_a_japanese_line_is_guessed_from_english_entries_and_is_still_a_guess():
    replies = {"English:": ["mass of a car tyre"], "mass of a car tyre:": ["10 kg"]}
    found = estimate("タイヤ4本の重さは？", model=answering("タイヤ一本の重さ", replies))
    line = found.sheet.lines[0]
    assert (line.name, line.source) == ("タイヤ一本の重さ", "model")
    assert line.citation.document == "almanac"


def test_a_line_that_a_table_answers_needs_no_model_and_no_embedder(monkeypatch, tmp_path):
    monkeypatch.setenv("FERMI_EMBEDDER", str(tmp_path))
    model = ScriptedModel()
    sheet = "population of Peru = ?\npeople per dentist = ?\n"
    found = calc(sheet + "answer = [population of Peru] / [people per dentist]", model=model)
    assert [summary.standing(each) for each in found.factors] == ["World Bank, 2025", "almanac"]
    assert found.interval.low < found.value < found.interval.high
    assert model.requests == []


@pytest.mark.parametrize("damage", ["missing", "cut short", "overwritten"])
def test_a_damaged_embedder_is_named(monkeypatch, tmp_path, damage):
    shutil.copy(embedder_folder() / FILES[0], tmp_path)
    weights = (embedder_folder() / FILES[1]).read_bytes()
    if damage != "missing":
        end = b"" if damage == "cut short" else bytes(4_000_000)
        (tmp_path / FILES[1]).write_bytes(weights[:-4_000_000] + end)
    monkeypatch.setenv("FERMI_EMBEDDER", str(tmp_path))
    with pytest.raises(FermiError, match="missing, damaged") as error:
        lookup("people per vet")
    assert str(tmp_path) in str(error.value)


def test_without_an_embedder_only_the_same_name_is_found(monkeypatch):
    monkeypatch.setenv("FERMI_EMBEDDER", "none")
    assert [each.same for each in lookup("people per dentist")] == [True]
