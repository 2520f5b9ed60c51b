"""A scripted model that can play every method, and whose replies depend on the request's seed."""

import random

import pytest
from scripted import ScriptedModel

from fermi_mcts._models import ModelOptions
from fermi_mcts._research.results import read_log

THINGS = [
    "bakers",
    "buses",
    "cats",
    "clocks",
    "dentists",
    "doors",
    "lamps",
    "taxis",
    "trees",
    "vets",
]


def _reply(request):
    chance = random.Random(request.seed)
    end = request.prompt.text.rsplit("\n", 1)[-1]

    def sample():
        number = round(10 ** chance.gauss(3, 0.7))
        if request.grammar:
            name = f"{chance.choice(THINGS)} on the main street"
            rows = request.prompt.lead.splitlines()
            used = rows[-1].partition(" =")[0] if rows else ""
            answer = f"answer = [{used}] * {chance.randint(2, 4)}"
            return ["want: count", "route: demand", f"{name} = ?", answer][min(len(rows), 3)]
        if end.startswith("Rating"):
            return str(chance.randint(1, 10))
        return str(number) if end else f"Answer: {number}"

    return [sample() for _ in range(request.samples)]


def open_guesser(options: ModelOptions):
    model = ScriptedModel(_reply)
    model.name = options.model or "guesser"
    model.fingerprint = f"{model.name} {options.precision}"
    return model


def write_questions(path, count=12):
    """Their keys run from 100 to 10,000."""
    towns = ["Leeds", "York", "Bath", "Hull"]
    rows = [f"How many {thing} are there in {town}?" for town in towns for thing in THINGS]
    lines = [f"{text},{10 ** (2 + n % 3)},{'AB'[n % 2]}" for n, text in enumerate(rows[:count])]
    path.write_text("\n".join(["question,answer,source", *lines, ""]))
    return path


def outcomes(folder):
    """A log's entries in row order, without their timings."""
    untimed = {"estimate": {"usage": {"seconds"}}, "failure": {"usage": {"seconds"}}}
    return [e.model_dump(exclude=untimed) for e in sorted(read_log(folder), key=lambda e: e.row)]


@pytest.fixture
def guesser():
    """The models that the commands have opened."""
    return []


@pytest.fixture
def opener(guesser):
    def opened(options):
        guesser.append(open_guesser(options))
        return guesser[-1]

    return opened


@pytest.fixture
def questions(tmp_path):
    return write_questions(tmp_path / "questions.csv")
