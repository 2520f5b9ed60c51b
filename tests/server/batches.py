"""Running `fermi batch` on a stand-in, here or in a process that can be killed."""

import csv
import os
import sys
from pathlib import Path

from stand_in import MODEL

IMPATIENT = (
    "import sys; from fermi_mcts._models.server import connection; connection.FIRST_WAIT = 0.001;"
    "from fermi_mcts._cli import main; sys.exit(main())"
)
ENVIRONMENT = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}


def write_questions(path, count):
    towns = (f"{chr(65 + number // 26)}{chr(97 + number % 26)}ton" for number in range(count))
    path.write_text("".join(f"How many kettles are there in {town}?\n" for town in towns))
    return path


def batch(questions, server, out, *flags):
    """The command's arguments."""
    model = ["--model", MODEL, "--base-url", server.url, "--method", "direct", "-N", 3]
    return [*map(str, ["batch", questions, "--out", out, *model, *flags])]


def rows(out):
    return list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))


def any_number(_, chance):
    return str(chance.randrange(1, 10**6))
