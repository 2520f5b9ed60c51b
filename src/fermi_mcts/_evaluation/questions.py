"""Question files, checked in full before any model time is spent."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from fermi_mcts._errors import InputError
from fermi_mcts._evaluation.keys import (
    asked_unit,
    decimal_marks,
    in_unit,
    read_key,
    with_decimal_point,
)
from fermi_mcts._evaluation.question_files import Contents, Record, read_contents
from fermi_mcts._files import read_at_most
from fermi_mcts._sheet import checked_question
from fermi_mcts._tables import Number
from fermi_mcts._text import one_line, so_many

LARGEST_QUESTION_FILE = 50_000_000
FAULTS_SHOWN = 5

_BENCHMARK_PARTS = {"realfp": "RealFP", "synthfp": "SynthFP"}

log = logging.getLogger("fermi_mcts")


@dataclass(frozen=True)
class Question:
    text: str
    key: str | None = None
    """The known answer, as text. No method sees it."""
    source: str = ""
    unit: str | None = None
    """The unit that a batch asks for."""
    row: int = 0
    """Its place among the file's questions, from 1."""
    id: str = ""
    """Names the question in logs, wherever in the file it stands."""


def read_questions(path: Path, *, keyed: bool) -> list[Question]:
    """Every question of a file. With `keyed`, each must have an answer."""
    try:
        content = read_at_most(path, LARGEST_QUESTION_FILE)
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    contents = read_contents(content, str(path), keyed=keyed)
    source = _BENCHMARK_PARTS.get(path.stem.lower().rpartition("_")[2], "")
    marks = _decimal_marks(contents)
    questions, faults = [], []
    for record in contents.records:
        try:
            questions.append(_question(record, source, marks, keyed=keyed))
        except InputError as error:
            faults.append(f"{record.place}: {error}")
    if faults:
        more = f" And {len(faults) - FAULTS_SHOWN:,} more." if len(faults) > FAULTS_SHOWN else ""
        raise InputError(f"{path}, {' Also '.join(faults[:FAULTS_SHOWN])}{more}")
    for reason, places in contents.skipped.items():
        if places:
            shown = ", ".join(places[:FAULTS_SHOWN]) + ", ..." * (len(places) > FAULTS_SHOWN)
            lines = so_many(len(places), "line")
            log.warning("Skipped %s of %s, %s: %s.", lines, path, reason, shown)
    if not questions:
        raise InputError(f"{path} holds no questions.")
    return numbered(questions)


def numbered(questions: Iterable[Question]) -> list[Question]:
    """Give each its row and its id. A repeated question is a question of its own."""
    seen: Counter[str] = Counter()
    result = []
    for row, question in enumerate(questions, 1):
        content = json.dumps([question.text, question.key, question.unit])
        seen[content] += 1
        digest = hashlib.sha256(f"{seen[content]} {content}".encode()).hexdigest()
        # The letter keeps a spreadsheet from taking the id for a number.
        result.append(replace(question, row=row, id=f"q{digest[:11]}"))
    return result


def _question(record: Record, source: str, marks: set[str] | None, *, keyed: bool) -> Question:
    if record.fault:
        raise InputError(record.fault)
    fields = record.fields
    # Undoes the apostrophe that keeps a formula-like cell as text.
    text = checked_question(re.sub(r"^'(?=[-=+@])", "", fields.get("question", "")))
    source, unit = one_line(fields.get("source", source)), one_line(fields.get("unit", ""))
    if not keyed:
        return Question(text, None, source, asked_unit(unit) if unit else None)
    if not (key := one_line(fields.get("answer", ""))):
        raise InputError("The answer is missing.")
    if marks is not None and not isinstance(fields["answer"], Number):
        key = with_decimal_point(key, marks)
    read_key(key := in_unit(key, unit) if unit else key)
    return Question(text, key, source)


def _decimal_marks(contents: Contents) -> set[str] | None:
    """Those of a table's answers. Where none shows, only semicolons leave room for doubt."""
    if contents.delimiter is None:
        return None
    keys = (record.fields.get("answer", "") for record in contents.records)
    marks = decimal_marks(key for key in keys if not isinstance(key, Number))
    return marks or (set() if contents.delimiter == ";" else {"."})
