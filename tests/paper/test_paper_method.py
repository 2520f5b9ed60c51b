"""The published method and the baselines, on scripted prose."""

import pkgutil
import re

import pytest
from scripted import ScriptedModel

from fermi_mcts import InputError, NoAnswerError, _paper, estimate
from fermi_mcts._api.methods import settings_for
from fermi_mcts._search.settings import PLAIN_READING

QUESTION = "How many owls live in Wales?"
STEADY, WILD = "Woods in Wales = 500", "Mice in Wales = 9 million"


def is_judging(request):
    return "strict checker" in request.prompt.instruction


def owls(request):
    """One first step has a steady number and a sound ending; the other has neither."""
    lead, query = request.prompt.lead, request.prompt.query
    if is_judging(request):
        return ['Sound. {"score": 1.0}' if STEADY in query else 'Not so. {"score": 0.0}']
    if query.endswith("Rating:"):
        return ["9" if STEADY in query else "2"]
    if query.endswith(("Confidence:", "Range:")):
        sure = "Mice" not in query
        return [("90%" if sure else "10%") if "Conf" in query else "4 to 5" if sure else "1 to 900"]
    if (asked := lead or query).endswith("="):
        return ["10", "1e5", "1e9"] if asked.startswith("Mice in Wales =") else ["500"]
    if lead:
        return ["Answer = 2,000" if STEADY in lead else "Answer = 7"]
    return [WILD, STEADY]


def paper(script=owls, **settings):
    return estimate(QUESTION, model=ScriptedModel(script), method="paper", **settings)


def test_the_defaults_are_the_published_settings():
    s = settings_for("paper", {})
    assert (s.exploration, s.iterations, s.depth, s.candidates, s.samples) == (2, 32, 8, 8, 16)
    assert (s.temperature, s.step_reward, s.path_reward) == (0.6, "entropy", "judge")
    assert not (s.adapter or s.facts or s.early_stop)


def asked(**settings):
    model = ScriptedModel(owls)
    estimate(QUESTION, model=model, method="paper", N=1, **settings)
    [judged] = filter(is_judging, model.requests)
    return model.requests, judged.prompt, [r.prompt for r in model.requests if r.samples == 16]


def test_the_model_is_asked_as_in_the_paper():
    requests, judge, (mice, woods, answer) = asked()
    assert all(request.chat and request.independent for request in requests)
    assert not judge.examples
    assert judge.text.endswith("Answer = 2,000\nReason:")
    assert (mice.query, woods.query) == ("Mice in Wales =", "Woods in Wales =")
    assert "owls" not in woods.text
    assert answer.text.endswith(f"{QUESTION}\n{STEADY}\nAnswer =")


def test_the_plain_reading_asks_what_the_first_release_did():
    requests, judge, samples = asked(**PLAIN_READING)
    assert not any(request.chat or request.independent for request in requests)
    assert len(judge.examples) == 3 and all(QUESTION in each.text for each in samples)
    assert [(each.seed, each.limit) for each in requests] == [
        (1266190042, 64),
        (1803148047, 24),
        (416160596, 24),
        (173130376, 64),
        (799550597, 24),
        (1341842885, 96),
    ]


def test_an_ending_that_is_reached_again_votes_again():
    paths = paper(N=8).paths
    assert (len({path.steps for path in paths}), sum(path.votes for path in paths)) == (2, 8)


def test_the_map_of_equations_leads_to_code():
    places = re.findall(r" (_\S+)$", _paper.__doc__, re.MULTILINE)
    assert [callable(pkgutil.resolve_name(f"fermi_mcts.{each}")) for each in places] == [True] * 7


@pytest.mark.parametrize("reward", ["entropy", "agreement", "confidence", "range"])
def test_the_step_reward_prefers_the_steady_step(reward):
    assert paper(N=1, step_reward=reward).paths[0].steps == (STEADY, "Answer = 2,000")


def test_without_a_step_reward_the_seed_decides():
    first = {paper(N=1, step_reward="none", seed=seed).paths[0].steps[0] for seed in range(12)}
    assert first == {STEADY, WILD}


def test_one_iteration_is_one_path_and_the_judge_steers():
    result = paper()
    assert (result.value, len(result.paths), result.tree.visits) == (2000, 32, 32)
    steady, wild = result.tree.children
    assert (steady.mean_reward, wild.mean_reward) == (1, 0)
    assert steady.visits > 2 * wild.visits


def test_without_a_path_reward_every_path_earns_one():
    assert {path.reward for path in paper(N=4, path_reward="none").paths} == {1}


@pytest.mark.parametrize(
    ("verdict", "reward", "warning"),
    [("Hmm.", 0.5, "could not be read"), ('{"score": 0}', 0, "No path passed")],
)
def test_the_record_says_when_the_judge_was_no_help(verdict, reward, warning):
    result = paper(lambda r: [verdict] if is_judging(r) else owls(r), N=2)
    assert {path.reward for path in result.paths} == {reward}
    assert warning in result.warnings[0]


def test_at_the_depth_limit_the_answer_is_asked_for_once():
    assert paper(N=1, L=1).paths[0].steps == (STEADY, "Answer = 500")


def test_no_answer_is_said_plainly():
    with pytest.raises(NoAnswerError, match="No path gave"):
        paper(lambda _: ["Owls are birds"], N=2)


def test_tree_of_thoughts_answers_with_its_best_rated_path():
    result = estimate(QUESTION, model=ScriptedModel(owls), method="tot", N=2)
    assert result.value == 2000
    assert [(path.value, path.reward) for path in result.paths] == [(2000, 0.9), (7, 0.2)]


@pytest.mark.parametrize(
    ("method", "settings", "value", "paths"),
    [
        ("cot", {}, 1, 1),
        ("cot-sc", {"N": 5}, 900, 5),
        ("cot-median", {"match_tokens": 1}, 1, 2),
        ("cot-median", {"match_tokens": 65}, 20, 5),
        ("cot-median", {"N": 3}, 1, 3),
    ],
)
def test_chains(method, settings, value, paths):
    chains = [f"Woods = 5\nAnswer = {n}\nOwls = 3" for n in (1, 20, 300, 900, 900)]
    result = estimate(QUESTION, model=ScriptedModel(lambda _: chains), method=method, **settings)
    assert (result.value, len(result.paths)) == (value, paths)


@pytest.mark.parametrize(
    ("question", "reply", "value", "unit"),
    [
        ("How far is Cairo from Rome, in km?", "2,100", 2100, "km"),
        ("How far is Cairo from Rome, in km?", "2e6 m", 2000, "km"),
        ("How many litres does a tap drip in a week?", "3 L per day", 21, "L"),
        ("How long is a school career?", "378,691,200 seconds", 12, "year"),
    ],
)
def test_a_direct_answer_comes_in_the_unit_asked_for(question, reply, value, unit):
    result = estimate(question, model=ScriptedModel({"A:": [reply]}), method="direct")
    assert (result.value, result.unit) == (pytest.approx(value), unit)


def test_the_constant_loads_no_model():
    result = estimate("Owls of Wales?", model="./no-such-folder", method="constant")
    assert (result.value, result.usage.requests, result.model) == (15_000, 0, "no-such-folder")


def test_baselines_never_use_the_adapter():
    model = ScriptedModel(owls)
    model.adapter = "present"
    for method in ("paper", "tot", "cot"):
        estimate(QUESTION, model=model, method=method, N=2)
    assert not any(request.adapted for request in model.requests)
    with pytest.raises(InputError, match="no setting adapter"):
        paper(adapter=True)
