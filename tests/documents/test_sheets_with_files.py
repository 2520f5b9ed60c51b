"""A person's own formula, whose `?` lines come from their files."""

import pytest
from scripted import ScriptedModel

from fermi_mcts import calc, load

POWER = """want: EUR/year
total power of servers in Cork = ? W
electricity price in Cork = ? EUR/kWh
answer = [total power of servers in Cork] * [electricity price in Cork]
"""


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "infra").mkdir()
    (folder / "servers.csv").write_text(
        "host,site,cores,avg_power_w\nweb,Cork,16,221\ndb,Cork,48,1003\nmail,Graz,8,90\n"
    )
    (folder / "sites.csv").write_text(
        "site,electricity price (EUR/kWh),rack rent (EUR/month),racks\n"
        "Cork,0.25,900,3\nGraz,0.2,700,1\n"
    )
    (folder / "notes.md").write_text(
        "We ingest 400 GB of logs per day.\nLog retention is 30 days.\n"
        "The log cluster has a replication factor of 3.\n"
    )
    return folder


def test_open_lines_are_cited_to_the_digit_with_no_model(fermi, files, tmp_path):
    (sheet := tmp_path / "power.fermi").write_text(POWER)
    run = tmp_path / "run.json"
    status, _, _ = fermi("calc", sheet, "--docs", files, "--model", "/absent", "--save", run)
    assert status == 0
    found = load(run)
    assert found.value == pytest.approx(1.224 * 8766 * 0.25, rel=1e-3)
    assert [(each.value, each.citation.document) for each in found.factors] == [
        (1224, "servers.csv, rows 2-3"),
        (0.25, "sites.csv, row 2"),
    ]


def test_a_line_that_the_files_lack_is_guessed_and_the_tables_are_named(files):
    model = ScriptedModel(lambda request: ["7"])
    found = calc("cooling towers in Cork = ?", docs=[files], model=model, facts=False)
    assert found.factors[0].source == "model"
    assert any("not found in your files" in each for each in found.warnings)
    assert "'sites'" in found.hints[0]
    assert "'sites'" not in found.model_dump_json()


@pytest.mark.parametrize(
    ("name", "unit", "value"),
    [
        ("kiln temperature", "°F", 1652),
        ("kiln temperature", "K", 1173.15),
        ("kiln temperature rise", "°F", 1620),
    ],
)
def test_a_temperature_is_found_on_another_scale(tmp_path, name, unit, value):
    (note := tmp_path / "kiln.txt").write_text(f"The {name} is 900 °C.", "utf-8")
    found = calc(f"{name} = ? {unit}\nanswer = [{name}]", docs=[note], guess=False)
    assert found.value == pytest.approx(value)
