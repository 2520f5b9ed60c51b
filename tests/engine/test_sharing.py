"""A seed means one answer, at one cost, whatever the threads and whoever shares the passes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from tiny_models import BACKENDS, build, our_logits

from fermi_mcts import ModelError, load_model
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.engine.core.bindings import kernel_names, load_library

COUNTING = Prompt("Count on.", tuple((f"{n}, {n + 1},", str(n + 2)) for n in range(10, 20)))
TRUNK = list(range(300, 400))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    build("qwen3", folder := tmp_path_factory.mktemp("model"))
    return str(folder)


@pytest.mark.parametrize("kernels", kernel_names(load_library()))
def test_a_row_is_the_same_to_the_bit_whatever_its_company(tiny, kernels, monkeypatch):
    monkeypatch.setenv("FERMI_ISA", kernels)

    def logits(threads, sequences, rows_per_pass):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        engine = load_model(tiny, precision="int5")
        assert engine.batcher.network.core.kernels == kernels
        return our_logits(engine, sequences, rows_per_pass=rows_per_pass)[-1]

    others = [[7, 8, 9], [*TRUNK[:20], 5, 6, 7], [*TRUNK[:41], *range(33)]]
    np.testing.assert_array_equal(logits(1, [TRUNK], 1), logits(3, [*others, TRUNK], 97))


def question(model, number):
    model.reset()
    prompts = [COUNTING.asking(f"{n}, {n + 1},") for n in (number, number + 1)]
    first = model.generate([Request(each, 3, limit=6, temperature=1, seed=1) for each in prompts])
    return first + model.generate(
        [Request(prompts[0], 2, grammar='start: " " /[0-9]{2}/ " sheep"')]
    )


def test_questions_share_passes_and_change_neither_replies_nor_costs(small_model, monkeypatch):
    network, passes = small_model.batcher.network, []
    question(small_model, 30)
    compute = network.compute
    monkeypatch.setattr(network, "compute", lambda rows: compute(rows) or passes.append(rows))
    numbers = [40, 41, 40, 77]
    alone = [question(small_model, number) for number in numbers]
    apart, start = len(passes), threading.Barrier(len(numbers))

    def together(number):
        start.wait()
        return question(small_model, number)

    with ThreadPoolExecutor(len(numbers)) as threads:
        assert list(threads.map(together, numbers)) == alone
    assert len(passes) - apart < 0.75 * apart


def test_a_failed_pass_fails_all_who_shared_it_and_the_engine_goes_on(tiny, monkeypatch):
    model = load_model(tiny)
    before = question(model, 40)

    def fail(rows):
        raise MemoryError

    with monkeypatch.context() as patch, ThreadPoolExecutor(3) as threads:
        patch.setattr(model.batcher.network, "compute", fail)
        futures = [threads.submit(question, model, number) for number in range(3)]
        assert all(isinstance(future.exception(60), ModelError) for future in futures)
    assert question(model, 40) == before


@pytest.mark.parametrize(("precision", "device"), BACKENDS)
def test_a_fixed_prompt_is_computed_once_and_then_read_from_disk(
    tiny, precision, device, monkeypatch
):
    first = question(load_model(tiny, precision=precision, device=device), 40)
    model, positions = load_model(tiny, precision=precision, device=device), []
    compute = model.batcher.network.compute
    monkeypatch.setattr(
        model.batcher.network,
        "compute",
        lambda rows: compute(rows) or positions.extend(row.position for row in rows),
    )
    assert question(model, 40) == first
    assert min(positions) == len(model.encoder.fixed(COUNTING, chat=False)) > 64


def test_guessed_tokens_save_passes_and_change_no_reply(small_model, monkeypatch):
    network, passes = small_model.batcher.network, []
    compute = network.compute
    monkeypatch.setattr(network, "compute", lambda rows: compute(rows) or passes.append(len(rows)))
    prompt = Prompt(query="one red hen and two blue ducks\n" * 3)

    def replies(free_rows):
        monkeypatch.setattr(network, "free_rows", free_rows)
        small_model.reset()
        passes.clear()
        return small_model.generate([Request(prompt, 2, temperature=0.5)]), np.count_nonzero(passes)

    (plain, slow), (guessed, quick) = replies(0), replies(7)
    assert guessed == plain and quick < 0.7 * slow


@pytest.mark.parametrize(("temperature", "samples"), [(0, 1), (0.5, 1), (0.5, 0)])
def test_a_foreseen_request_saves_rows_and_changes_no_reply(
    small_model, monkeypatch, temperature, samples
):
    network, rows = small_model.batcher.network, []
    compute = network.compute
    monkeypatch.setattr(network, "compute", lambda each: compute(each) or rows.extend(each))
    monkeypatch.setattr(network, "free_rows", 7)
    first = Request(Prompt(query="A list of birds: robin,"), stop=(), limit=24)
    later = Request(COUNTING.asking("31, 32, 33, 34, 35,"), 1, (",", "\n"), 8, temperature)

    def replies(foreseen):
        small_model.reset()
        small_model.foresee(foreseen)
        found = small_model.generate([first])
        rows.clear()
        return [*found, *small_model.generate([later])], len(rows)

    (plain, many), (ahead, few) = replies([]), replies([replace(later, samples=samples)])
    assert ahead == plain and all(plain[1].texts)
    assert few == 0 if samples else few < many / 2
