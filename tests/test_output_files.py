"""No command or call replaces a file unasked, changes its mode, or loses another's write."""

import io
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from scripted import ScriptedModel

from fermi_mcts import FermiError, InputError, calc, edit, export, load
from fermi_mcts._files import Destination

SHEET = "vans = 40\ndepots = 2\nanswer = [vans] * [depots]\n"
MINE = "# My own work\nvans = 41\n"
QUESTION = "How many kettles are there in Cork?"
NO_MODEL = ["--model", "./no-such-model"]
BATCH = ["batch", "keys.csv", "--method", "constant", "--out", "answers.csv"]

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fleet.fermi").write_text(SHEET)
    Path("keys.csv").write_text(f"question,answer\n{QUESTION},1500\nHow many cats are in Cork?,9\n")
    calc(SHEET).save("run.json")


@pytest.fixture
def piped(fermi, monkeypatch):
    def run(*lines, flags=()):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))
        return fermi(*flags)

    return run


@pytest.mark.parametrize(
    "command",
    [
        ["export", "run.json", "mine.fermi"],
        ["calc", "fleet.fermi", "--save", "mine.json"],
        ["edit", "run.json", "--set", "vans=50", "--save", "mine.json"],
        [QUESTION, "--method", "constant", "--save", "mine.json"],
        BATCH,
    ],
)
def test_a_file_is_replaced_only_with_overwrite(fermi, command):
    (mine := Path(command[-1])).write_text(MINE)
    status, out, err = fermi(*command)
    assert (status, out, mine.read_text()) == (2, "", MINE)
    assert f"{mine} exists" in err
    assert fermi(*command, "--overwrite")[0] == 0
    assert mine.read_text() != MINE


@pytest.mark.parametrize(
    "command",
    [
        [QUESTION, *NO_MODEL, "--save", "mine.json"],
        ["refine", "run.json", "vans", *NO_MODEL, "--save", "mine.json"],
        ["batch", "keys.csv", *NO_MODEL, "--out", "mine.csv"],
        ["train-adapter", *NO_MODEL, "--out", "mine.safetensors"],
        ["train-spring", "rows.jsonl", *NO_MODEL, "--out", "mine.safetensors"],
        ["calibrate", "no-such-run", "--out", "mine.json"],
    ],
)
def test_the_refusal_comes_before_the_work(fermi, command):
    Path(command[-1]).write_text(MINE)
    status, _, err = fermi(*command)
    assert (status, f"{command[-1]} exists" in err) == (2, True)


def test_a_batch_goes_on_over_its_own_answers_until_they_are_changed(fermi):
    assert fermi(*BATCH, "--limit", 1)[0] == fermi(*BATCH)[0] == 0
    answers = Path("answers.csv")
    assert len(answers.read_text().splitlines()) == 3
    assert fermi(*BATCH, "--log", "another-run")[0] == 2
    answers.write_text(edited := answers.read_text() + "checked by me\n")
    assert (fermi(*BATCH)[0], answers.read_text()) == (2, edited)


def test_an_exact_answer_keeps_its_digits_in_a_batch(fermi):
    Path("sales.md").write_text("Our revenue is 1,234,567.89 EUR.")
    Path("asked.txt").write_text("What is our revenue in EUR?")
    sheet = "want: EUR\nrevenue = from note 1: 1234567.89 EUR\nanswer = [revenue]\n"
    model = ScriptedModel(
        lambda asked: [sheet if asked.prompt.query.startswith("Files:") else "yes"]
    )
    fermi("batch", "asked.txt", "--docs", "sales.md", "--out", "a.csv", model=model)
    assert "1234567.89" in Path("a.csv").read_text().split(",")


def test_a_report_is_written_again_until_a_file_of_it_is_changed(fermi):
    assert fermi("eval", "keys.csv", "--method", "constant", "--out", "runs/constant")[0] == 0
    assert fermi("report", "runs")[0] == fermi("report", "runs")[0] == 0
    (report := Path("runs/report/report.md")).parent.mkdir()
    for each in (report, Path("report/report.md")):
        each.write_text(MINE)
    assert "report.md exists" in fermi("reproduce", "keys.csv", *NO_MODEL, "--out", "runs")[2]
    assert (fermi("report", "runs")[0], Path("report/report.md").read_text()) == (2, MINE)
    assert fermi("report", "runs", "--overwrite")[0] == 0


def test_a_folder_with_a_log_of_the_users_own_is_no_run_folder(fermi):
    Path("log.jsonl").write_text('{"mine": 1}')
    assert fermi("eval", "keys.csv", "--method", "constant", "--out", ".")[0] == 2
    assert Path("log.jsonl").read_text() == '{"mine": 1}'


def test_a_program_replaces_its_own_files_and_no_others():
    for vans in (50, 60):
        (run := calc(SHEET, {"vans": vans})).save("run.json")
        export(run, "run.fermi")
    assert load("run.json").value == calc(Path("run.fermi").read_text()).value == 120
    for write in (run.save, lambda path, **keywords: export(run, path, **keywords)):
        Path("run.fermi").write_text(MINE)
        with pytest.raises(InputError, match="overwrite=True"):
            write("run.fermi")
        assert Path("run.fermi").read_text() == MINE
        write("run.fermi", overwrite=True)
        assert Path("run.fermi").read_text() != MINE


def test_an_empty_file_holds_nothing_to_lose(fermi):
    Path("made-by-mktemp.md").touch()
    assert fermi("export", "run.json", "made-by-mktemp.md")[0] == 0


def test_a_script_at_the_prompt_replaces_only_its_estimates_own_file(piped):
    assert piped("open run.json", "vans = 50", "save", "vans = 60", "undo", "redo", "save")[0] == 0
    assert load("run.json").value == 120
    assert piped("cats = 3", "save", "new", "dogs = 4", "save")[0] == 1
    assert load("estimate.json").value == 3
    lines = "open fleet.fermi", "vans = 50", "export fleet.fermi"
    assert (piped(*lines)[0], Path("fleet.fermi").read_text()) == (1, SHEET)
    assert piped(*lines, flags=["--overwrite"])[0] == 0
    assert "vans = 50" in Path("fleet.fermi").read_text()


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_file_keeps_its_mode_behind_a_link_too(fermi, mode):
    os.chmod("run.json", mode)
    os.symlink("run.json", "link.json")
    assert fermi("edit", "link.json", "--set", "vans=50", "--overwrite")[0] == 0
    assert (load("run.json").value, stat.S_IMODE(os.stat("run.json").st_mode)) == (100, mode)


def test_a_read_only_file_is_never_replaced(fermi):
    os.chmod("run.json", 0o444)
    status, _, err = fermi("edit", "run.json", "--set", "vans=50", "--overwrite")
    assert (status, "read-only" in err) == (1, True)
    with pytest.raises(FermiError, match="read-only"):
        calc(MINE).save("run.json", overwrite=True)
    assert load("run.json").value == 80


def test_of_two_edits_at_once_the_slower_is_refused(fermi, monkeypatch):
    def overtaken(run, values, **others):
        edit(run, {"depots": 10}).save("run.json")
        return edit(run, values, **others)

    monkeypatch.setattr("fermi_mcts._api.edit", overtaken)
    status, out, err = fermi("edit", "run.json", "--set", "vans=120", "--overwrite")
    assert (status, "just changed run.json" in err, "240" in out) == (1, True, True)
    assert load("run.json").value == 400


def test_many_writers_lose_no_write_and_leave_no_file(tmp_path):
    (tally := tmp_path / "tally" / "count").parent.mkdir()
    tally.touch()

    def add_one(_):
        with suppress(FermiError):
            Destination(tally, overwrite=True).write(tally.read_bytes() + b"x")
            return True
        return False

    with ThreadPoolExecutor(4) as pool:
        kept = sum(pool.map(add_one, range(100)))
    assert (len(tally.read_bytes()), os.listdir(tally.parent)) == (kept, ["count"])
    assert kept > 1


@posix
def test_what_a_killed_write_leaves_is_private_and_goes_at_the_next():
    os.chmod("run.json", 0o600)
    before = set(os.listdir())
    killed = "import os, fermi_mcts as f; os.fsync = lambda _: os.kill(os.getpid(), 9); "
    subprocess.run([sys.executable, "-c", killed + "f.calc('a = 3').save('run.json')"])
    left = [name for name in set(os.listdir()) - before if os.stat(name).st_size]
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in left] == [0o600]
    load("run.json").save("run.json")
    assert (set(os.listdir()), load("run.json").value) == (before, 80)
