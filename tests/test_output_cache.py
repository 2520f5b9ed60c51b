import sqlite3
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from multiprocessing import get_context

import pytest
from scripted import TUNERS, ScriptedModel

from fermi_mcts import InputError, ModelError, estimate
from fermi_mcts._models import Cost, Prompt, Reply, Request
from fermi_mcts._models.cache import CachedModel

REQUEST = Request(Prompt(query="pianos per tuner:"), samples=3)
REPLY = Reply(("600", "600", "600"), Cost(10, 3))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "outputs.sqlite"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def test_a_replayed_run_asks_nothing_and_reports_its_first_cost(path):
    first = estimate(TUNERS, model=CachedModel(ScriptedModel(), path), facts=False)
    silent = ScriptedModel({})
    again = estimate(TUNERS, model=CachedModel(silent, path), facts=False)
    assert silent.requests == []
    assert again.value == pytest.approx(90)
    assert again.paths == first.paths
    assert again.usage.tokens == first.usage.tokens > 0


@pytest.mark.parametrize(
    "change",
    [
        {"prompt": Prompt(query="pianos per", lead="tuner:")},
        {"samples": 2},
        {"stop": (".",)},
        {"limit": 5},
        {"temperature": 0},
        {"seed": 1},
        {"adapted": True},
    ],
)
def test_every_part_of_a_request_is_in_the_key(path, change):
    model, other = ScriptedModel(), replace(REQUEST, **change)
    cached = CachedModel(model, path)
    cached.generate([REQUEST])
    first, _, last, _ = cached.generate([REQUEST, other, REQUEST, other])
    assert first == last == REPLY
    assert model.requests == [REQUEST, other]


def test_a_new_adapter_keeps_plain_replies_and_a_new_model_keeps_none(path):
    requests = [REQUEST, replace(REQUEST, adapted=True)]
    models = first, retrained, other = ScriptedModel(), ScriptedModel(), ScriptedModel()
    first.adapter, retrained.adapter, other.fingerprint = "one", "two", "other"
    for model in models:
        CachedModel(model, path).generate(requests)
    assert [model.requests for model in models] == [requests, requests[1:], requests]


def ask_as(name, path):
    cached = CachedModel(ScriptedModel(lambda _: [name]), path)
    return [cached.generate([replace(REQUEST, seed=seed)]) for seed in range(20)]


def test_two_processes_agree_on_every_reply(path):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        one, two = pool.map(ask_as, ["one", "two"], [path, path])
    assert one == two == ask_as("three", path)


def test_other_threads_may_use_it(path):
    cached = CachedModel(ScriptedModel(), path)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cached.generate, [[REQUEST]] * 8)) == [[REPLY]] * 8


def test_another_programs_database_is_left_alone(tmp_path):
    execute(path := tmp_path / "shop.db", "CREATE TABLE orders (id)")
    before = path.read_bytes()
    with pytest.raises(InputError, match="another program's database"):
        CachedModel(ScriptedModel(), path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text("question,answer\n" * 50),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: execute(path, "UPDATE replies SET reply = '{\"texts'"),
        lambda path: execute(path, "UPDATE replies SET reply = replace(reply, '\"600\"', 600)"),
        lambda path: execute(path, "UPDATE replies SET reply = replace(reply, 10, 'NaN')"),
    ],
)
def test_a_damaged_file_is_named(path, damage):
    CachedModel(ScriptedModel(), path).generate([REQUEST])
    damage(path)
    with pytest.raises(ModelError, match=r"outputs\.sqlite is damaged"):
        CachedModel(ScriptedModel(), path).generate([REQUEST])


def test_a_folder_is_not_a_cache(tmp_path):
    with pytest.raises(ModelError, match="Could not use the cache"):
        CachedModel(ScriptedModel(), tmp_path)
