"""Question files and their answer keys, checked in full before any model time is spent."""

import difflib
import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fermi_mcts._documents.headers import SHARE, Header, read_header
from fermi_mcts._errors import InputError
from fermi_mcts._files import read_at_most
from fermi_mcts._language.mentions import parse_quantity
from fermi_mcts._research.question_files import Contents, QuestionRecord, read_contents
from fermi_mcts._sheet import checked_question
from fermi_mcts._text import one_line, so_many
from fermi_mcts._units import Quantity, parse_unit
from fermi_mcts._units.numerals import EITHER_WAY, ENGLISH_SCALES, decimal_mark
from fermi_mcts._workbooks import NumericCell

LONGEST_KEY = 200

# The benchmark writes compound units for Pint: "$1.95 pound**-1", "12 people * km ** -2".
_WITH_POWERS = re.compile(r"(\$?)([-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?) *([A-Za-z].*\*\*.*)")
_PEOPLE = re.compile(r"\*? *\b(?:person|people)\b(?: *\*\* *-?[0-9])?")
_MOLAR = re.compile(r"(?<=[0-9])([eE][-+]?[0-9]+) M$")
_PERCENT = re.compile(r"%|\bper ?cent\b|％", re.IGNORECASE)
_DATE = re.compile(r"[0-9]{1,4}([-/])[0-9]{1,2}\1[0-9]{1,4}|^[0-9]{1,2}-[A-Z][a-z]{2}$")

_NUMBER = re.compile(r"[0-9][0-9.,]*[0-9](?:[eE](?=[-+]?[0-9]))?")


def read_key(text: str) -> Quantity:
    """The quantity that a key states. A bare number or a count has no unit."""
    if len(text) > LONGEST_KEY:
        raise InputError(f"The answer has over {LONGEST_KEY} characters.")
    if _DATE.search(text):
        raise InputError(f"The answer {text!r} is a date, not a quantity.")
    if text.startswith("#"):
        raise InputError(f"The answer {text!r} is a spreadsheet's error, not a quantity.")
    if written := _WITH_POWERS.fullmatch(text):
        dollars, number, unit = written.groups()
        unit = _PEOPLE.sub("", f"USD*{unit}" if dollars else unit).strip("* ")
        return Quantity(parse_quantity(number).value, parse_unit(unit))
    key = parse_quantity(_MOLAR.sub(r"\1 mol/L", text))
    return key.to("percent") if not key.unit and _PERCENT.search(text) else key


def in_unit(key: str, cell: str) -> str:
    """The key with what its row's unit cell adds: a unit, a scale as in "$ million", or both."""
    own, stated = read_key(key), _read_unit_cell(cell)
    if stated.multiple != 1 and re.search(r"[^\W\deE]", key):
        raise InputError(f"Beside the scale {cell!r}, the answer {key!r} must be a bare number.")
    if own.unit:
        return key if stated.multiple == 1 else f"{own.value * stated.multiple:.15g} {own.unit}"
    value = own.value * (1 if stated.unit == SHARE else stated.scale)
    spelled = f"{value:.15g} {stated.unit}".replace(" 1/", "/")
    with suppress(InputError):  # A run's folder knows a question by its key as written.
        if read_key(f"{key} {cell}") == read_key(spelled):
            return f"{key} {cell}"
    return spelled.strip()


def asked_unit(cell: str) -> str:
    """The unit that a batch answers in. Its answers are written out in full, with no scale."""
    stated = _read_unit_cell(cell)
    return parse_unit(cell if stated.multiple == 1 else stated.unit or stated.name)


def _read_unit_cell(cell: str) -> Header:
    """A word that is no unit names what is counted, unless it is a mistyped scale."""
    stated = read_header(f"({cell})")
    for word in stated.name.lower().split():
        if near := difflib.get_close_matches(word, ENGLISH_SCALES, 1, 0.85):
            raise InputError(f"The unit {cell!r} is not understood. Did you mean {near[0]!r}?")
    return stated


def comparable(figure: Quantity, key: Quantity) -> float:
    """The magnitude to set against `key.si`.

    Against a key with a unit it is in SI base units, even if the dimensions differ, as in the
    benchmark's own scorer. A bare key is in the unit that the question asks for, as is the figure.
    """
    return figure.si if key.unit else figure.value


def decimal_marks(keys: Iterable[str]) -> set[str]:
    """The decimal marks that a column's keys show beyond doubt."""
    return {mark for key in keys for each in _NUMBER.findall(key) if (mark := decimal_mark(each))}


def with_decimal_point(key: str, marks: set[str]) -> str:
    """Rewrite a key from a column with these decimal marks, so that it reads the same anywhere."""

    def rewrite(match: re.Match[str]) -> str:
        number = match[0]
        own = decimal_marks([number]) or marks
        if len(own) == 1:
            [mark] = own
            return number.replace(".,".replace(mark, ""), "").replace(mark, ".")
        if EITHER_WAY.fullmatch(number):
            whole, part = re.split(r"[.,]", number)
            raise InputError(
                f"The answer {number} is ambiguous: its mark may be a decimal or a thousands one. "
                f"Write {whole}{part} or {whole}.{part}0."
            )
        return number

    return _NUMBER.sub(rewrite, key)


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


def _question(
    record: QuestionRecord, source: str, marks: set[str] | None, *, keyed: bool
) -> Question:
    if record.fault:
        raise InputError(record.fault)
    fields = record.fields
    # Undoes the apostrophe that keeps a formula-like cell as text.
    text = checked_question(re.sub(r"^'(?=[-=+@＝＋－＠])", "", fields.get("question", "")))
    source, unit = one_line(fields.get("source", source)), one_line(fields.get("unit", ""))
    if not keyed:
        return Question(text, None, source, asked_unit(unit) if unit else None)
    if not (key := one_line(fields.get("answer", ""))):
        raise InputError("The answer is missing.")
    if marks is not None and not isinstance(fields["answer"], NumericCell):
        key = with_decimal_point(key, marks)
    read_key(key := in_unit(key, unit) if unit else key)
    return Question(text, key, source)


def _decimal_marks(contents: Contents) -> set[str] | None:
    """Those of a table's answers. Where none shows, only semicolons leave room for doubt."""
    if contents.delimiter is None:
        return None
    keys = (record.fields.get("answer", "") for record in contents.records)
    marks = decimal_marks(key for key in keys if not isinstance(key, NumericCell))
    return marks or (set() if contents.delimiter == ";" else {"."})
