"""Answer keys: reading them, and putting an estimate on their scale."""

import re
from collections.abc import Iterable

from fermi_mcts._errors import InputError
from fermi_mcts._language import parse_quantity
from fermi_mcts._quantities import Quantity, parse_unit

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
