"""The user docs' examples are the contract, so they are run as they stand.

A transcript meets the shipped model's recorded replies, and must print what the page shows.
Other examples meet a stand-in server, which a config file names.
"""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt
from replay import ReplayedModel, recordings
from server.stand_in import MODEL, StandIn

from fermi_mcts._cli import COMMANDS, app_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ONLY_PARSED = ["engine", "evaluation", "method", "paper", "results", "servers", "web"]
"""Their examples need a cluster, a GPU, training or another program."""
WAITING = (["serve"], [], ["practice", "How many piano tuners work in Chicago?"])
"""They wait for a person, and have tests of their own."""
FILE_TO_SAVE = re.compile(r"as `([\w-]+\.(?:fermi|csv))`:\n\n```\n(.*?)```", re.DOTALL)

MILK = """want: L/day
route: demand
population of Ireland = about 5 million to 5.5 million person
drunk per person = about 0.2 to 0.5 L/person/day
answer = [population of Ireland] * [drunk per person]"""
CHANGES = {
    "and in France?": "replace: population of Ireland -> population of France",
    "what if we were 60?": "people = 60",
}


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [(each.info, each.content) for each in tokens if each.type == "fence"]


def commands(text):
    """The arguments of each `fermi` command, with what the text shows that it prints."""
    text = text.replace("\\\n", " ").replace("$BUDGET", "-N 8")
    found = re.findall(r"^(?:\$ )?fermi(?: (.*))?\n((?:(?!\$ |fermi\b).*\n)*)", text, re.MULTILINE)
    return [(shlex.split(words, comments=True), shown) for words, shown in found]


def reply(turn, _):
    return CHANGES.get(turn.rpartition("Q: ")[2].strip(), MILK)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with the files that the docs speak of, and a default model on a server."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for page in PAGES:
        for name, text in FILE_TO_SAVE.findall(page.read_text(encoding="utf-8")):
            (tmp_path / name).write_text(text, encoding="utf-8")
    shutil.copy(tmp_path / "fleet.fermi", tmp_path / "my-own.fermi")
    (tmp_path / "files").mkdir()
    (tmp_path / "files/fleet.md").write_text("Our vans burn 90,000 litres of diesel a year.")
    monkeypatch.chdir(tmp_path)
    with StandIn(write=reply) as server:
        (tmp_path / "config.toml").write_text(f'model = "{MODEL}"\nbase_url = "{server.url}"\n')
        monkeypatch.setenv("FERMI_CONFIG", str(tmp_path / "config.toml"))
        yield


def run_python(code):
    """An expression with a literal in its comment must have that value."""
    names, lines = {}, code.splitlines()
    for statement in ast.parse(code).body:
        shown = re.search(r"  # ([\d'\"].*|Quantity.*)$", lines[statement.end_lineno - 1])
        if shown and isinstance(statement, ast.Expr):
            value = eval(ast.unparse(statement), names)
            assert shown[1] == repr(value) or value == pytest.approx(ast.literal_eval(shown[1]))
        else:
            exec(ast.unparse(statement), names)


@pytest.mark.parametrize(
    "page", [e for e in PAGES if e.stem not in ONLY_PARSED], ids=lambda e: e.stem
)
def test_a_pages_examples_run_in_order(page, desk, fermi, embedder):
    recorded = ReplayedModel({k: v for each in recordings() for k, v in each["replies"].items()})
    for language, text in blocks(page):
        if language == "python":
            run_python(text)
        for words, shown in commands(text):
            if words in WAITING:
                continue
            status, out, err = fermi(*words, model=recorded if language == "console" else None)
            assert status == 0, (words, err)
            if language == "console" and shown.strip():
                assert out.split() == shown.split(), words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_and_flag_that_a_page_shows_exists(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("queries.jsonl", "solved.jsonl"):  # `--more` parses only if its file exists.
        Path(name).touch()
    group = typer.main.get_command(app_of())
    for words, _ in (each for _, text in blocks(page) for each in commands(text)):
        if words != ["--help"]:
            name, *rest = words if words and words[0] in COMMANDS else ["ask", *words]
            group.commands[name].make_context(name, rest)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_link_within_the_project_leads_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", e.lower()).replace(" ", "-") for e in headings]
