"""Each stored format's frozen sample opens, and a newer or a damaged file is refused.

The samples are never rewritten. A new format gets a new sample beside the old one.
"""

import json
import math
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from scripted import ScriptedModel

from fermi_mcts import FermiError, calc, load
from fermi_mcts._documents import open_index
from fermi_mcts._models import Cost, Prompt, Reply, Request
from fermi_mcts._models.cache import CachedModel
from fermi_mcts._models.config import read_config
from fermi_mcts._models.engine.adapter import load_adapter, save_adapter
from fermi_mcts._models.spring import load_tokens
from fermi_mcts._research.folder import read_paths
from fermi_mcts._research.results import read_log
from fermi_mcts._research.runs import load_runs
from fermi_mcts._research.training.state import TrainingState
from fermi_mcts._search.calibration import Evidence, read_calibration
from fermi_mcts._sheet import open_sheet
from fermi_mcts._web.store import Store
from fermi_mcts._web.view import view_of

SAMPLES = Path(__file__).parent / "samples"


def holds(whole, part):
    """Whether all that was stored is still there. A later format may add to it."""
    if isinstance(part, dict):
        if "factors" in part:  # Their order is the sheet's.
            whole, part = (
                each | {"factors": sorted(each["factors"], key=lambda factor: factor["name"])}
                for each in (whole, part)
            )
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == (pytest.approx(part, rel=1e-12) if isinstance(part, float) else part)


def open_run(path):
    stored, run = json.loads((SAMPLES / path.name).read_bytes()), load(path)
    shown = run.model_dump(mode="json")
    if run.second_opinion:  # Beside a recalled figure, format 1 has the other route's formula.
        shown |= calc(run.second_opinion).model_dump(mode="json", include={"formula", "factors"})
    assert holds(shown, stored | {"format": 3})
    if run.basis != "prose":
        assert calc(run.sheet).value == pytest.approx(stored["value"])


def open_fermi(path):
    sheet = open_sheet(path)
    assert calc(sheet).value == pytest.approx(33_000)
    assert (sheet.cases[0].name, sheet.line("rent").citation.document) == ("busy", "lease.md")
    assert sheet.line("period").supplied


def open_queried(path):
    found = calc(open_sheet(path))
    assert found.value == 1050
    assert found.sheet.lines[0].query == "from trips: sum of Distance where Mode is Rail"


def open_indexed(path):
    sheet = open_sheet(path)
    assert [each.members for each in sheet.indexes] == [("Cork", "Galway"), ("2027", "2028")]
    assert sheet.line("members[Cork]").citation.document == "members.csv"
    assert calc(sheet).value == pytest.approx(1250)


def open_evaluation(path):
    [run] = load_runs([path.parent])
    assert [result.fp3 for result in run.results.values()] == pytest.approx([2 / 3, 0], abs=1e-5)
    assert [entry.estimate and entry.estimate.value for entry in read_log(path.parent)] == [
        1000,
        None,
    ]


def open_paths(path):
    [endings] = read_paths(path.parent, ["owls"]).values()
    assert [endings.scores(way, 1.0)[0] for way in ("reward", "density")] == [0.0, 1.0]


def open_paths_of_sheets(path):
    [endings] = read_paths(path.parent, ["owls"]).values()
    assert endings.scores("density", 1.0)[0] == 1.0


def open_outputs(path):
    request = Request(Prompt(query="pianos per tuner:"), samples=3)
    reply = Reply(("600", "600", "1,000"), Cost(10, 3))
    assert CachedModel(ScriptedModel({}), path).generate([request]) == [reply]


def open_documents(path):
    [passage] = open_index(path.parent).search("shipped", 5)
    assert passage.text == "Our café ships 4,200 parcels a day."


def open_passages(path):
    open_documents(path)
    assert open_index(path.parent).database.tables == ()


def open_tables(path):
    open_documents(path)
    index = open_index(path.parent)
    assert index.search("Hull", 1)[0].document == "bills.csv:3"
    bills, facts = index.database.tables
    assert [(x.name, x.kind, x.unit) for x in bills.columns] == [
        ("date", "date", ""),
        ("site", "label", ""),
        ("gas", "number", "kWh"),
        ("cost", "number", "EUR"),
    ]
    with index.database.connect() as database:
        assert database.execute(
            f"SELECT place, line, c0, c1, c2, c3 FROM {bills.sql}"
        ).fetchall() == [
            ("bills.csv", 2, "2025-01-14", "York", 1800, 90),
            ("bills.csv", 3, "2025-02-13", "Hull", 95, None),
        ]
        assert database.execute(f"SELECT c0, c1, u1 FROM {facts.sql}").fetchall() == [
            ("oven power", 36, "kW"),
            ("tray mass", 900, "g"),
        ]


def open_calibration(path):
    assert read_calibration(path).reach(Evidence(0.5, 2, 0.2), 0.8) == pytest.approx(1.6)


def open_weighted_calibration(path):
    reach = read_calibration(path).reach(Evidence(0.5, 2, 0.2), 0.8)
    assert reach == pytest.approx(1.6 * 1.5**2 * 3**0.4 * math.exp(0.2))


def open_config(path):
    with patch.dict(os.environ, FERMI_CONFIG=str(path)):
        config = read_config()
    assert (config.model, config.concurrency, config.context) == ("qwen3:8b", 4, 8192)
    assert config.api_key.get_secret_value() == "sk-sample"
    assert "sk-sample" not in repr(config)


def open_checkpoint(path):
    assert load_tokens(path, "sample/model")[49].tolist() == [98, 99]


def open_adapter(path):
    adapter = load_adapter(path)
    assert adapter.model == "sample/model"
    assert adapter.weights_digest == ("0123456789abcdef" if path.stem == "adapter-3" else None)
    update = adapter.updates["model.layers.0.mlp.down_proj"]
    assert (update.down @ update.up).tolist() == [[8, 10], [16, 20], [24, 30]]
    assert adapter.writer == ("formulas" if path.stem == "adapter-1" else "sheets")


def open_progress(path):
    weight = torch.nn.Parameter(torch.zeros(2))
    optimizer = torch.optim.AdamW([weight])
    assert TrainingState(path, "sample plan", optimizer).restore() == 1
    assert weight.tolist() == [1, 2]
    assert optimizer.state[weight]["exp_avg"].tolist() == pytest.approx([1, 2])


def open_estimates(path):
    store = Store(path)
    [listed] = store.listed("local")
    draft = store.open("local", listed.id).draft
    assert (listed.title, draft.cases, len(draft.routes)) == ("Tuners", ("busy",), 2)
    assert [each["figure"] for each in view_of(draft)["result"]["answers"]] == ["180", "360"]


def open_indexed_estimate(path):
    store = Store(path)
    [listed] = store.listed("local")
    view = view_of(store.open("local", listed.id).draft)
    assert [each["size"] for each in view["indexes"].values()] == [4, 5]
    assert view["result"]["answers"][0]["figure"] == listed.figure == "0.044%"


FORMATS = {
    "run-1.json": open_run,
    "run-1-guess.json": open_run,
    "run-1-prose.json": open_run,
    "run-2.json": open_run,
    "run-3.json": open_run,
    "run-3-solved.json": open_run,
    "sheet-1.fermi": open_fermi,
    "sheet-2.fermi": open_indexed,
    "sheet-2-query.fermi": open_queried,
    "eval-1/configuration.json": open_evaluation,
    "eval-1/log.jsonl": open_evaluation,
    "eval-1/results.csv": open_evaluation,
    "paths-1/paths.jsonl": open_paths,
    "paths-1-sheets/paths.jsonl": open_paths_of_sheets,
    "outputs-1.sqlite": open_outputs,
    "index-1/fermi-index.sqlite": open_passages,
    "index-2/fermi-index.sqlite": open_tables,
    "index-3/fermi-index.sqlite": open_tables,
    "estimates-1.sqlite": open_estimates,
    "estimates-2.sqlite": open_estimates,
    "estimates-2-draft-2.sqlite": open_indexed_estimate,
    "calibration-1.json": open_calibration,
    "calibration-2.json": open_weighted_calibration,
    "config-1.toml": open_config,
    "spring-1.safetensors": open_checkpoint,
    "adapter-1.safetensors": open_adapter,
    "adapter-2.safetensors": open_adapter,
    "adapter-3.safetensors": open_adapter,
    "training-1.progress": open_progress,
}
every_format = pytest.mark.parametrize("name", FORMATS)


@pytest.fixture
def path(name, tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "samples") / name


def make_newer(path):
    """A later format, which keeps nothing but the way that it states its format."""
    match path.suffix:
        case ".json" | ".jsonl":
            path.write_text('{"format": 9, "id": [], "novelty": 1}\n')
        case ".fermi":
            path.write_text("format: 9\nnovelty!\n")
        case ".csv":
            path.write_text("novelty,format\nx,2\n")
        case ".toml":
            path.write_text("format = 2\nmodel = []\nnovelty = 1\n")
        case ".sqlite":
            with closing(sqlite3.connect(path)) as database:
                tables = {"outputs": "replies", "estimates": "estimates"}
                table = tables.get(path.stem.split("-")[0], "passages")
                database.execute(f"ALTER TABLE {table} RENAME TO novelty")
                database.execute("PRAGMA user_version = 9")
        case _:
            with safe_open(path, "pt") as file:
                about = {k: v for k, v in file.metadata().items() if k != "model"}
            about["format"] = about["format"][:-1] + "9"
            save_file({"novelty": torch.ones(1)}, path, about)


def test_every_sample_is_listed():
    files = (path for path in SAMPLES.rglob("[!.]*") if path.is_file())
    assert {path.relative_to(SAMPLES).as_posix() for path in files} == FORMATS.keys()


@every_format
def test_the_frozen_sample_opens(name, path):
    FORMATS[name](path)


@pytest.mark.parametrize("name", ["run-1.json", "calibration-1.json", "config-1.toml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_file_opens_however_an_editor_saved_it(name, path, encoding):
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    FORMATS[name](path)


@every_format
def test_a_newer_format_is_refused_and_left_as_it_is(name, path):
    make_newer(path)
    before = path.read_bytes()
    with pytest.raises(FermiError, match=r"has the newer format \d\. Upgrade fermi-mcts"):
        FORMATS[name](path)
    assert path.read_bytes() == before


@every_format
def test_a_damaged_file_is_named_and_not_called_newer(name, path):
    path.write_bytes(b"\0\1 damage\n" * 50)
    with pytest.raises(FermiError, match=Path(name).parts[0]) as raised:
        FORMATS[name](path)
    assert "Upgrade" not in str(raised.value)


@pytest.mark.parametrize("name", ["run-1.json", "calibration-1.json", "config-1.toml"])
def test_a_huge_file_is_refused_by_its_size(name, path):
    os.truncate(path, 50_000_001)
    with pytest.raises(FermiError, match=r"is over [\d,]+ bytes"):
        FORMATS[name](path)


@pytest.mark.parametrize("name", ["adapter-1.safetensors", "training-1.progress"])
def test_one_flipped_bit_of_a_weight_is_noticed(name, path):
    content = bytearray(path.read_bytes())
    content[-4] ^= 1
    path.write_bytes(content)
    with pytest.raises(FermiError, match="is damaged"):
        FORMATS[name](path)


@pytest.mark.parametrize("matrices", [{}, {"A": 1.0}, {"A": 1.0, "B": torch.nan}])
def test_an_adapter_that_lacks_a_sound_matrix_is_damaged(tmp_path, matrices):
    weights = {f"m.lora_{key}.weight": torch.full((2, 2), matrices[key]) for key in matrices}
    save_adapter(path := tmp_path / "a.safetensors", "sample/model", "", weights, 2)
    with pytest.raises(FermiError, match="is damaged"):
        open_adapter(path)


def test_a_report_reads_the_frozen_evaluation(fermi, tmp_path):
    status, out, _ = fermi("report", SAMPLES / "eval-1", "--out", tmp_path)
    assert status == 0 and "| 2 | 0.333 ± 0.333 |" in out
