import json
import math
from pathlib import Path

import numpy as np
import pytest
from scripted import TUNERS, ScriptedModel

from fermi_mcts import InputError, estimate
from fermi_mcts._api.methods import settings_for
from fermi_mcts._models.engine.adapter import load_adapter
from fermi_mcts._models.loader import DEFAULT_MODEL, SHIPPED_ADAPTER
from fermi_mcts._research.calibration import Check, calibrate, held_out_reaches
from fermi_mcts._search.calibration import (
    SHIPPED,
    Evidence,
    calibration_for,
    fit,
    interval_score,
    read_calibration,
)

SAMPLE = Path(__file__).parent / "samples" / "calibration-1.json"
"""For the scripted model: a floor of 0.5, and the ratios 0.1, 0.2, ... 1.9."""


def ask(**settings):
    return estimate(TUNERS, model=ScriptedModel(), facts=False, adapter=False, **settings)


def checked(errors, evidence):
    return Check.of(errors, held_out_reaches(errors, evidence))


def test_ranges_hold_their_level_and_gain_from_each_sign_that_tells():
    rng = np.random.default_rng(0)
    signs = rng.uniform(0, [3, 4, 1], (600, 3))
    errors = list(np.abs(rng.normal(0, 0.2 * (1 + signs[:, 0]) * (1 + signs[:, 1]) ** 1.5)))
    evidence = [Evidence(*row) for row in signs]
    assert fit({}, errors, evidence).weights == pytest.approx((1, 1.5, 0, 0), abs=0.2)
    by_all, by_doubt, fixed = (
        checked(errors, [Evidence(*row[:count] or (0,)) for row in evidence]) for count in (3, 1, 0)
    )
    assert by_all.coverage == pytest.approx(0.8, abs=0.02)
    assert by_all.interval_score < 0.85 * by_doubt.interval_score
    assert by_doubt.interval_score < fixed.interval_score


def test_a_sign_of_trouble_never_narrows_a_range():
    doubts = np.linspace(0, 3, 50)
    assert not any(fit({}, list(np.exp(-doubts)), [Evidence(each) for each in doubts]).weights)


def test_the_shipped_calibration_is_the_fit_to_the_stored_runs():
    runs = Path(__file__).parents[1] / "results" / "default"
    fitted = calibrate([runs / name for name in ("olympiad", "statistics", "work-open")])
    assert fitted.calibration.weights == pytest.approx(read_calibration(SHIPPED).weights, abs=0.01)
    assert fitted.by_evidence.interval_score < fitted.fixed_width.interval_score


def test_the_interval_score_is_width_plus_ten_times_the_miss():
    assert interval_score([0.5, 2.0], [1.0, 1.0], 0.8) == pytest.approx((2 + 12) / 2)


@pytest.mark.parametrize(("level", "ratio"), [(0.5, 1.0), (0.8, 1.6), (0.95, 1.9)])
def test_a_calibration_gives_the_conformal_range(level, ratio):
    result = ask(calibration=SAMPLE, level=level)
    assert (result.interval.kind, result.interval.level) == ("calibrated", level)
    assert math.log10(result.interval.high / 90) == pytest.approx(ratio * (0.5 + result.doubt))
    assert result.interval.low * result.interval.high == pytest.approx(90**2)


def test_a_very_wide_range_leads_with_what_to_fill_in(fermi, tmp_path):
    (tmp_path / "wide.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | {"floor": 3}))
    wide, run = ask(calibration=tmp_path / "wide.json"), tmp_path / "run.json"
    assert "weak guess" in wide.warnings[0]
    wide.save(run)
    lead = "I cannot pin this down. Fill in: pianos per person. Check the formula."
    assert fermi("show", run)[1].startswith(f"{TUNERS}\n\n{lead}")
    for report in (tmp_path / "report.md", tmp_path / "report.html"):
        fermi("export", run, report)
        assert lead in report.read_text("utf-8").partition("About 90")[0]
    ask(calibration=SAMPLE).save(run)
    assert fermi("show", run)[1].startswith(f"{TUNERS}\n\nAbout 90")


def test_the_shipped_calibration_is_for_its_adapter_and_the_default_method_alone():
    model, shipped = DEFAULT_MODEL, load_adapter(SHIPPED_ADAPTER).fingerprint

    def applies(model, method, adapter=shipped):
        return calibration_for(model, method, settings_for(method, {}), adapter=adapter) is not None

    assert applies(model, "fermi-mcts")
    assert not applies(model, "fermi-mcts", adapter=None)
    assert not applies(model, "fermi-mcts", adapter="another")
    assert not applies(model, "paper")
    assert ask().interval.kind != "calibrated"


def test_a_calibration_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="fitted with selection density, not vote"):
        ask(calibration=SAMPLE, selection="vote")


@pytest.mark.parametrize(
    ("key", "error"), [(900, 1), (1000, (math.log10(0.09) ** 2 - 1 / 12) ** 0.5)]
)
def test_calibrate_fits_an_evaluation_and_allows_for_rounded_keys(fermi, tmp_path, key, error):
    rows = [{"question": f"{'So, ' * n}{TUNERS}", "answer": key} for n in range(20)]
    questions, run, file = tmp_path / "q.jsonl", tmp_path / "run", tmp_path / "range.json"
    questions.write_text("\n".join(map(json.dumps, rows)))
    fermi(
        "eval",
        questions,
        "--out",
        run,
        "--no-facts",
        "--no-adapter",
        "--limit",
        19,
        model=ScriptedModel(),
    )
    assert "needs 20" in fermi("calibrate", run, "--out", file)[2]
    fermi("eval", questions, "--out", run, "--no-facts", "--no-adapter", model=ScriptedModel())
    assert fermi("calibrate", run, "--out", file)[0] == 0
    assert ask(calibration=file).interval.high == pytest.approx(90 * 10**error, rel=1e-3)
