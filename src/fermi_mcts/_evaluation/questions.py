"""Question files, checked in full before any model time is spent."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from fermi_mcts._errors import InputError
from fermi_mcts._evaluation.keys import decimal_marks, read_key, with_decimal_point
from fermi_mcts._evaluation.sheets import Record, Sheet, read_sheet
from fermi_mcts._methods.checks import checked_question
from fermi_mcts._quantities import parse_unit
from fermi_mcts._tables import decode
from fermi_mcts._text import one_line

LARGEST_QUESTION_FILE = 50_000_000
FAULTS_SHOWN = 5

_BENCHMARK_PARTS = {"realfp": "RealFP", "synthfp": "SynthFP"}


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
        with path.open("rb") as file:
            content = file.read(LARGEST_QUESTION_FILE + 1)
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from error
    if len(content) > LARGEST_QUESTION_FILE:
        raise InputError(f"{path} is over {LARGEST_QUESTION_FILE:,} bytes. Split it.")
    sheet = read_sheet(decode(content, str(path)), str(path), keyed=keyed)
    source = _BENCHMARK_PARTS.get(path.stem.lower().rpartition("_")[2], "")
    marks = _decimal_marks(sheet)
    questions, faults = [], []
    for record in sheet.records:
        try:
            questions.append(_question(record, source, marks, keyed=keyed))
        except InputError as error:
            faults.append(f"line {record.line}: {error}")
    if faults:
        more = f" And {len(faults) - FAULTS_SHOWN:,} more." if len(faults) > FAULTS_SHOWN else ""
        raise InputError(f"{path}, {' Also '.join(faults[:FAULTS_SHOWN])}{more}")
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
    source, unit = one_line(fields.get("source", source)), fields.get("unit", "")
    if not keyed:
        return Question(text, None, source, parse_unit(unit) if unit else None)
    if not (key := one_line(fields.get("answer", ""))):
        raise InputError("The answer is missing.")
    if marks is not None:
        key = with_decimal_point(key, marks)
    if not read_key(key).unit and unit:
        read_key(key := f"{key} {one_line(unit)}")
    return Question(text, key, source)


def _decimal_marks(sheet: Sheet) -> set[str] | None:
    """Those of a CSV file's answers. Where none shows, only semicolons leave room for doubt."""
    if sheet.delimiter is None:
        return None
    marks = decimal_marks(record.fields.get("answer", "") for record in sheet.records)
    return marks or (set() if sheet.delimiter == ";" else {"."})
