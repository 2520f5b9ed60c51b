# ruff: noqa: F811  The imported names are fixtures.
import csv
import json
from statistics import fmean

import pytest
from guessing import guesser, opener, questions  # noqa: F401
from scripted import ScriptedModel

from fermi_mcts._api.methods import METHODS
from fermi_mcts._research.grid import grid
from fermi_mcts._research.results import read_results, results_text
from fermi_mcts._research.runs import load_runs


def table(folder, name):
    with open(folder / f"{name}.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_reproduce_fills_every_table_with_one_model(fermi, guesser, questions, tmp_path):
    status, out, err = fermi(
        "reproduce", questions, "--model", "guesser", "--limit", 3, "--out", tmp_path / "grid"
    )
    assert (status, len(guesser)) == (0, 1)
    assert err.startswith("The budget is N=8, K=3, m=8.\n16 runs of 3 questions: about")
    report = tmp_path / "grid/report"
    assert out == (report / "report.md").read_text("utf-8")
    assert (report / "figure2.png").read_bytes().startswith(b"\x89PNG")
    published = {
        name: [row["published_fp@3"] for row in table(report, name)]
        for name in ("table1", "table2", "table3", "table4")
    }
    assert published == {
        "table1": ["", "0.146", "0.463", "0.466", "0.434", "0.489", "", "", "", ""],
        "table2": ["0.434", "0.437", "0.484", "0.489"],
        "table3": ["0.408", "0.428", "0.489"] * 2,
        "table4": ["0.469", "0.46", "0.476", "0.489"],
    }
    control, search, *_ = table(report, "same-cost")
    assert f"match_tokens={round(float(search['tokens_per_question']))}" in control["method"]
    assert table(report, "same-cost")[-1]["reference"] == "pooling"

    # More questions extend every run, though the search's mean cost moves.
    assert (
        fermi(
            "reproduce", questions, "--model", "guesser", "--limit", 4, "--out", tmp_path / "grid"
        )[0]
        == 0
    )
    assert {row["n"] for row in table(report, "table1")} == {"4"}


def test_the_default_search_has_variants_of_its_own(fermi, questions, tmp_path):
    only = "fermi-mcts,fermi-mcts-no-facts,fermi-mcts-no-adapter,fermi-mcts-no-path-reward"
    flags = "--method", "fermi-mcts", "--only", only, "--effort", "low", "--limit", 2
    assert fermi("reproduce", questions, *flags, "--out", tmp_path / "grid")[0] == 0
    assert [row["method"] for row in table(tmp_path / "grid/report", "variants")] == [
        f"fermi-mcts (effort=low): {name}" for name in ("no adapter", "no facts", "unchanged")
    ]
    assert len(table(tmp_path / "grid/report", "table2")) == 2


def test_the_grids_budgets(fermi, guesser, questions, tmp_path):
    def budget(trial):
        return trial.settings.iterations, trial.settings.candidates, trial.settings.samples

    small, full = grid("paper", {}, 0, full=False), grid("paper", {}, 0, full=True)
    assert budget(small["paper-neither-reward"]) == (8, 3, 8)
    assert budget(full["paper-neither-reward"]) == (32, 8, 16)
    assert [budget(small[name])[0] for name in ("cot", "cot-sc", "tot")] == [1, 8, 8]
    assert not {"mcr", "spring"} & full.keys()
    status, out, _ = fermi("reproduce", questions, "--plan", "--out", tmp_path / "grid")
    assert (status, len(out.splitlines()), guesser) == (0, 16, [])
    assert (
        "varies selection" in fermi("reproduce", questions, "--selection", "vote", "--out", "x")[2]
    )


def test_an_index_adds_the_retrieval_rows(fermi, tmp_path):
    (tmp_path / "owls.txt").write_text("There are 4,000 barn owls in Britain.")
    assert fermi("index", tmp_path / "owls.txt", "--out", tmp_path / "index")[0] == 0
    trials = grid("fermi-mcts", {"index": tmp_path / "index"}, 0, full=False)
    indexed = {name for name, trial in trials.items() if trial.settings.index}
    assert indexed == {"fermi-mcts-with-an-index"} | ({"mcr"} & METHODS.keys())


@pytest.mark.parametrize("selection", ["reward", "vote", "density"])
def test_choosing_again_equals_running_again(fermi, questions, tmp_path, selection):
    flags = "eval", questions, "--method", "paper", "-N", 6, "-K", 3, "-m", 2
    fermi(*flags, "--out", tmp_path / "stored")
    fermi(*flags, "--selection", selection, "--out", tmp_path / "again")
    stored, again = load_runs([tmp_path / "stored", tmp_path / "again"])
    assert stored.rescored(selection) == again.scores


@pytest.mark.parametrize(
    ("guesses", "budget", "finding"),
    [
        (["100"], 1, "paper (N=1, K=1) is better than sampling"),
        (["1"], 1, "is worse than sampling"),
        (["10"], 1, "is not shown to differ from sampling on these 10 questions"),
        (["100"], 0.2, "the budgets are too unequal"),
    ],
)
def test_search_is_better_only_if_shown(fermi, tmp_path, monkeypatch, guesses, budget, finding):
    file = tmp_path / "q.csv"
    file.write_text(
        "question,answer\n" + "".join(f"How many owls in wood {n}?,100\n" for n in range(10))
    )

    def evaluate(replies, out, *flags):
        model = ScriptedModel(lambda _: [f"Answer: {each}" for each in replies])
        return json.loads(
            fermi("eval", file, "--json", "--out", tmp_path / "runs" / out, *flags, model=model)[1]
        )

    spent = evaluate(guesses, "a", "--method", "paper", "-N", 1, "-K", 1)["tokens_per_question"]
    evaluate(["10"], "b", "--method", "cot-median", "--match-tokens", round(spent * budget))
    for log in tmp_path.glob("runs/*/*.jsonl"):
        log.unlink()
    status, out, _ = fermi("report", tmp_path / "runs", "--out", tmp_path / "report")
    assert status == 0 and finding in out
    assert "## Table 3" not in out and "Left out, with none: a." in out


def test_every_table_is_rebuilt_without_the_logs(fermi, questions, tmp_path):
    flags = "reproduce", questions, "--only", "paper,tot,cot-sc", "--out", tmp_path / "runs"
    fermi(*flags, "--limit", 2)
    (tmp_path / "runs/paper/paths.jsonl").unlink()  # As in a folder from before there was one.
    _, with_logs, _ = fermi(*flags, "--limit", 4)
    for log in tmp_path.glob("runs/*/log.jsonl"):
        log.unlink()
    assert fermi("report", tmp_path / "runs", "--out", tmp_path / "again")[1] == with_logs
    assert table(tmp_path / "again", "figure2") == table(tmp_path / "runs/report", "figure2")
    assert "## Table 3" in fermi(*flags, "--limit", 5)[1]
    assert "How many" not in (tmp_path / "runs/paper/paths.jsonl").read_text()


def test_a_run_from_before_a_setting_goes_on_as_it_began(fermi, guesser, questions, tmp_path):
    flags = "eval", questions, "--method", "cot-sc", "-N", 2, "--out", tmp_path / "run"
    fermi(*flags, "--limit", 1)
    file = tmp_path / "run/configuration.json"
    stored = json.loads(file.read_bytes())
    for name in ("chat", "independent"):
        del stored["settings"][name]
    file.write_text(json.dumps(stored))
    assert fermi(*flags, "--limit", 2)[0] == 0
    assert {(each.chat, each.independent) for each in guesser[-1].requests} == {(False, False)}
    assert "chat was False, not True" in fermi(*flags, "--chat")[2]
    _, out, _ = fermi("report", tmp_path / "run", "--out", tmp_path / "report")
    assert "| cot-sc (N=2, plain reading) | 2 |" in out


def test_bandwidths_are_compared_by_replay(fermi, questions, tmp_path):
    flags = questions, "-N", 6, "-K", 3, "-m", 2, "--limit", 6
    fermi("reproduce", *flags, "--bandwidths", "--out", tmp_path / "runs")
    fermi("eval", *flags, "--method", "paper", "--bandwidth", 0.1, "--out", tmp_path / "narrow")
    rows = table(tmp_path / "runs/report", "bandwidths")
    assert len(rows) == 18 and len({row["run"] for row in rows}) == 3
    scores = {
        row["method"].rpartition(" ")[2]: row["fp@3"] for row in rows if row["run"] == "paper"
    }
    [narrow] = load_runs([tmp_path / "narrow"])
    expected = fmean(result.fp3 for result in narrow.results.values())
    assert float(scores["0.1"]) == pytest.approx(expected, abs=1e-4) != float(scores["2"])


def test_the_plan_reckons_hours_from_the_answers_so_far(fermi, questions, tmp_path):
    flags = "reproduce", questions, "--only", "cot,tot", "--out", tmp_path
    fermi("eval", questions, "--method", "cot", "--limit", 2, "--out", tmp_path / "cot")
    slow = [
        each.model_copy(update={"seconds": 900})
        for each in read_results(tmp_path / "cot/results.csv")
    ]
    (tmp_path / "cot/results.csv").write_text(results_text(slow))
    _, out, err = fermi(*flags, "--plan")
    assert [line.endswith("; 2.5 hours left") for line in out.splitlines()] == [True, False]
    assert "what has begun needs 2.5 hours more" in err


@pytest.mark.parametrize(("chain", "claim"), [(10, "holds"), (100, "fails"), (50, "undecided")])
def test_a_published_difference_is_put_to_the_test(fermi, tmp_path, monkeypatch, chain, claim):
    file = tmp_path / "q.csv"
    file.write_text("question,answer\n" + "".join(f"How many in {n}?,100\n" for n in range(10)))
    for method, guess in (("paper", 50), ("cot", chain)):
        model = ScriptedModel({"": [f"Answer: {guess}"]})
        fermi(
            "eval",
            file,
            "--method",
            method,
            "-N",
            1,
            "--out",
            tmp_path / "runs" / method,
            model=model,
        )
    assert f"| -0.026, {claim} |" in fermi("report", tmp_path / "runs", "--out", tmp_path / "r")[1]


def test_a_report_needs_runs(fermi, tmp_path):
    status, _, err = fermi("report", tmp_path)
    assert status == 2 and "holds no run" in err


def test_the_plan_takes_no_pace_from_another_budget(fermi, questions, tmp_path):
    fermi("eval", questions, "--method", "cot-sc", "-N", 2, "--out", tmp_path / "cot-sc")
    flags = "reproduce", questions, "--only", "cot-sc", "--plan", "--out", tmp_path
    assert fermi(*flags, "-N", 2)[1].split() == ["cot-sc", "done"]
    assert fermi(*flags, "--full")[1].rstrip().endswith(" tokens")


def test_the_plan_of_a_named_set_fetches_nothing(fermi, tmp_path, monkeypatch):
    monkeypatch.delattr("urllib.request.urlopen")
    status, _, err = fermi("reproduce", "--full", "--plan", "--out", tmp_path)
    assert (status, "1,557 questions" in err) == (0, True)


def test_the_plan_gives_a_control_what_its_search_took(fermi, questions, tmp_path):
    fermi("reproduce", questions, "--only", "paper", "--limit", 1, "--out", tmp_path)
    [answer] = read_results(tmp_path / "paper/results.csv")
    flags = "--only", "cot-median-for-paper", "--limit", 1, "--plan", "--out", tmp_path
    _, _, err = fermi("reproduce", questions, *flags)
    assert "1 run of 1 question:" in err
    assert f" and {answer.tokens:,} tokens" in err


def test_the_plan_counts_no_answers_of_a_control_at_another_seed(fermi, questions, tmp_path):
    flags = "reproduce", questions, "--limit", 1, "--out", tmp_path
    fermi(*flags, "--only", "paper,cot-median-for-paper")
    plan = *flags, "--only", "cot-median-for-paper", "--plan"
    assert fermi(*plan)[1].split() == ["cot-median-for-paper", "done"]
    assert fermi(*plan, "--seed", 1)[1].rstrip().endswith(" tokens")
