"""What `--docs` reads, what it keeps, and what of that an answer hands on."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from scripted import TUNERS, ScriptedModel

from fermi_mcts import calc, estimate, load

SHEET = "gas used by our office per year = ? kWh/year"
NOTE = "Our office uses 180,000 kWh of gas a year."
CALC = ["calc", "gas.fermi", "--json", "--docs"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FERMI_CACHE", str(tmp_path / "cache"))
    Path("gas.fermi").write_text(SHEET)
    (folder := tmp_path / "merger").mkdir()
    (folder / "notes.md").write_text(NOTE)
    return folder


def cache_holds(text):
    files = (each for each in Path("cache").rglob("*") if each.is_file())
    return any(text.encode() in each.read_bytes() for each in files)


def test_files_that_are_skipped_are_named_on_the_terminal_alone(fermi, folder):
    (folder / "layoffs.png").write_bytes(b"\x89PNG")
    (folder / "lawsuit.pdf").write_bytes(b"%PDF-")
    (folder / "bonuses.csv").write_text("name,bonus\nAda,1\nBob,2\nCy,plenty\n")
    status, out, err = fermi(*CALC, folder, "--save", "run.json")
    assert fermi("export", "run.json", "run.md")[0] == status == 0
    assert fermi("export", "run.json", "run.fermi")[0] == 0
    for text in (out, *(each.read_text() for each in Path().glob("run.*"))):
        assert "notes.md:1" in text
        assert "went unread: 3" in text
        assert not any(word in text for word in ("layoffs", "lawsuit", "bonuses", "merger"))
    assert all(word in err for word in ("layoffs.png", "lawsuit.pdf", "bonuses.csv"))


def test_a_stored_run_opens_with_its_paths_and_is_handed_on_without_them(fermi, folder):
    run = calc(SHEET, docs=[folder]).model_dump(mode="json")
    warnings = [
        "Skipped /home/ada/merger/layoffs.png: it is not a Markdown file.",
        "Skipped: /home/ada/merger/lawsuit.pdf is locked with a password.",
        "bonuses.csv, row 4: more cells than columns, so the table is skipped.",
        '"rent" was not found in your files. The nearest there: "pay", 9 in bonuses.csv, row 2.',
        "notes.md: the columns need names above them, so the table is skipped.",
        'Your files disagree on "gas": 1 in notes.md:1; 2 in bills.csv, row 2. The first is used.',
    ]
    run |= {"format": 2, "model": "/home/ada/small", "warnings": warnings}
    Path("old.json").write_text(json.dumps(run | {"settings": {"docs": ["/home/ada/merger"]}}))
    assert list(load("old.json").warnings) == warnings
    assert load("old.json").settings == {"docs": ["/home/ada/merger"]}

    load("old.json").save("new.json")
    for suffix in ("md", "html", "squiggle", "fermi", "svg", "csv"):
        assert fermi("export", "old.json", f"new.{suffix}")[0] == 0
    for text in (each.read_text() for each in Path().glob("new.*")):
        assert all(each in text for each in ("unread: 3", "need names", "not found", "disagree"))
        assert not any(word in text for word in ("/ada", "layoffs", "lawsuit", "bonuses"))


def test_an_answer_holds_no_path_of_this_machine(folder):
    model = ScriptedModel()
    model.name = str(folder / "models" / "small")
    found = estimate(TUNERS, model=model, docs=[folder], facts=False)
    assert (found.model, "merger" in found.model_dump_json()) == ("small", False)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_link_out_of_the_folder_is_read_only_if_its_target_is_named(fermi, folder):
    (home := Path("home").absolute()).mkdir()
    (home / "diary.md").write_text("Our boat cost 90,000 EUR.")
    (folder / "link.md").symlink_to(home / "diary.md")
    (folder / "linked").symlink_to(home)
    status, _, err = fermi(*CALC, folder)
    assert (status, err.count("leads out of the folder"), cache_holds("boat")) == (0, 2, False)
    assert (fermi(*CALC, folder, "--docs", home)[2], cache_holds("boat")) == ("", True)


@pytest.mark.parametrize(
    "remove",
    [
        shutil.rmtree,
        lambda folder: (folder / "notes.md").unlink(),
        lambda folder: (folder / "notes.md").write_text("Struck out."),
    ],
)
def test_the_cache_goes_with_the_files(fermi, folder, remove):
    assert fermi(*CALC, folder, "--save", "run.json")[0] == fermi("show", "run.json")[0] == 0
    assert cache_holds(NOTE)
    remove(folder)
    assert (fermi("show", "run.json")[0], cache_holds(NOTE)) == (0, False)


def test_a_library_call_clears_the_cache_of_other_folders(folder):
    calc(SHEET, docs=folder)
    shutil.rmtree(folder)
    Path("other.md").write_text(NOTE.replace("180", "190"))
    assert (calc(SHEET, docs="other.md").value, cache_holds(NOTE)) == (190_000, False)


def test_a_damaged_cache_is_built_again(fermi, folder):
    fermi(*CALC, folder)
    [index] = Path("cache").rglob("*.sqlite")
    index.write_bytes(index.read_bytes().replace(b"180,000", b"\xff" * 7))
    assert json.loads(fermi(*CALC, folder)[1])["value"] == 180_000
