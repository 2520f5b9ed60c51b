"""Answer keys: reading them, and putting an estimate on their scale."""

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress

from fermi_mcts._errors import InputError
from fermi_mcts._knowledge.documents.headers import SHARE, Header, read_header
from fermi_mcts._language import parse_quantity
from fermi_mcts._quantities import Quantity, parse_unit
from fermi_mcts._quantities.scales import ENGLISH_SCALES

LONGEST_KEY = 200

# The benchmark writes compound units for Pint: "$1.95 pound**-1", "12 people * km ** -2".
_WITH_POWERS = re.compile(r"(\$?)([-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?) *([A-Za-z].*\*\*.*)")
_PEOPLE = re.compile(r"\*? *\b(?:person|people)\b(?: *\*\* *-?[0-9])?")
_MOLAR = re.compile(r"(?<=[0-9])([eE][-+]?[0-9]+) M$")
_PERCENT = re.compile(r"%|\bper ?cent\b|％", re.IGNORECASE)
_DATE = re.compile(r"[0-9]{1,4}([-/])[0-9]{1,2}\1[0-9]{1,4}|^[0-9]{1,2}-[A-Z][a-z]{2}$")

_NUMBER = re.compile(r"[0-9][0-9.,]*[0-9](?:[eE](?=[-+]?[0-9]))?")
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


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
    marks = set()
    for number in (found for key in keys for found in _NUMBER.findall(key)):
        signs = re.findall(r"[.,]", number)
        if signs and not _EITHER_WAY.fullmatch(number):
            repeats = signs.count(signs[-1]) > 1
            marks.add(_other(signs[-1]) if repeats else signs[-1])
    return marks


def with_decimal_point(key: str, marks: set[str]) -> str:
    """Rewrite a key from a column with these decimal marks, so that it reads the same anywhere."""

    def rewrite(match: re.Match[str]) -> str:
        number = match[0]
        own = decimal_marks([number]) or marks
        if len(own) == 1:
            [mark] = own
            return number.replace(_other(mark), "").replace(mark, ".")
        if _EITHER_WAY.fullmatch(number):
            whole, part = re.split(r"[.,]", number)
            raise InputError(
                f"The answer {number} is ambiguous: its mark may be a decimal or a thousands one. "
                f"Write {whole}{part} or {whole}.{part}0."
            )
        return number

    return _NUMBER.sub(rewrite, key)


def _other(mark: str) -> str:
    return "," if mark == "." else "."
