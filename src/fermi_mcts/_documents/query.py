"""A query on one of the user's tables, in the words that a model writes and a person edits.

    query      from TABLE: figure [where condition {and condition}] [for each group [then pick]]
    figure     count of rows | count of different COLUMN | span of COLUMN | AGGREGATE of measure
    measure    term {(times | over | plus | minus) term}
    term       COLUMN | COLUMN in TABLE by COLUMN
    condition  COLUMN TEST VALUE {or VALUE} | COLUMN is from VALUE to VALUE | COLUMN STATE
    group      COLUMN | (day | week | month | quarter | year) of COLUMN

A name or a value stands in double quotes if it holds one of these words, or punctuation.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from fermi_mcts._errors import InputError
from fermi_mcts._text import one_line

COUNT, DIFFERENT, SPAN, VALUE = "count of rows", "count of different", "span of", "value of"
SUM, MEAN, LARGEST, SMALLEST = "sum of", "mean of", "largest of", "smallest of"
MEDIAN, FIRST, LAST = "median of", "first of", "last of"
AGGREGATES: tuple[str, ...] = (VALUE, SUM, MEAN, MEDIAN, LARGEST, SMALLEST, FIRST, LAST)
SIGNS = {"times": "*", "over": "/", "plus": "+", "minus": "-"}

IS, IS_NOT, BETWEEN = "is", "is not", "is from"
TEXT_TESTS = ("has", "lacks", "starts with")
COMPARISONS = {"is over": ">", "is under": "<", "is at least": ">=", "is at most": "<="}
COMPARISONS |= {"is before": "<", "is after": ">"}
DATE_TESTS = ("is in", "is not in")
STATES = ("is empty", "is not empty", "is largest", "is smallest")
PERIODS = ("day", "week", "month", "quarter", "year")
PICKS = ("largest", "smallest", "mean")
LONGEST_QUERY = 1000
MOST_OPERANDS = 8

_TESTS = (IS, IS_NOT, BETWEEN, *TEXT_TESTS, *COMPARISONS, *DATE_TESTS, *STATES)
_ENDS_A_NAME = frozenset(
    [*SIGNS, "where", "and", "or", "is", "in", "by", "for", "then", "has", "lacks", "starts", "to"]
)
_OPENS_A_PHRASE = frozenset(phrase.split()[1] for phrase in _TESTS if " " in phrase)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|:(?= |$)|(?:[^\s":]|:(?! |$))+|"')
_PUNCTUATION = re.compile(r'[",:;#\[\]>=\\]')


@dataclass(frozen=True)
class Operand:
    column: str
    sign: str = ""
    """The word that joins it to the operand before."""
    table: str = ""
    """Another table that holds the column, such as a price list."""
    key: str = ""
    """The column whose label finds each row's match in that table."""

    def __str__(self) -> str:
        source = f" in {quoted(self.table)} by {quoted(self.key)}" if self.table else ""
        return f"{self.sign} {quoted(self.column)}{source}".lstrip()


@dataclass(frozen=True)
class Condition:
    column: str
    test: str
    values: tuple[str, ...] = ()

    def __str__(self) -> str:
        joint = " to " if self.test == BETWEEN else " or "
        return f"{quoted(self.column)} {self.test} {joint.join(map(quoted, self.values))}".rstrip()


@dataclass(frozen=True)
class Grouping:
    column: str
    period: str = ""
    pick: str = ""
    """Which of the groups' figures is wanted. With none, all are."""

    def __str__(self) -> str:
        period = f"{self.period} of " if self.period else ""
        return f"for each {period}{quoted(self.column)}" + (self.pick and f" then {self.pick}")


@dataclass(frozen=True)
class Query:
    table: str
    aggregate: str
    measure: tuple[Operand, ...] = ()
    conditions: tuple[Condition, ...] = ()
    grouping: Grouping | None = None

    def __str__(self) -> str:
        where = " and ".join(map(str, self.conditions))
        parts = [self.aggregate, *self.measure, where and f"where {where}", self.grouping or ""]
        return f"from {quoted(self.table)}: " + " ".join(map(str, filter(None, parts)))


def quoted(name: str) -> str:
    """A name or a value as a query holds it."""
    name = one_line(name)
    words = name.split()
    is_plain = (
        words
        and not _PUNCTUATION.search(name)
        and _ENDS_A_NAME.isdisjoint(words)
        and words[0] not in _OPENS_A_PHRASE
        and not (words[0] in PERIODS and words[1:2] == ["of"])
    )
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def read_query(text: str) -> Query:
    """Raises `InputError`, with what was expected and where."""
    if len(text) > LONGEST_QUERY:
        raise InputError(f"A query may have at most {LONGEST_QUERY:,} characters.")
    words = _Words(text)
    words.expect(["from"])
    table = words.name()
    words.expect([":"])
    aggregate = words.expect([COUNT, DIFFERENT, SPAN, *AGGREGATES])
    measure = [] if aggregate == COUNT else [_operand(words, "")]
    while aggregate in AGGREGATES and (sign := words.take(SIGNS)):
        measure.append(_operand(words, sign))
    if len(measure) > MOST_OPERANDS:
        raise InputError(f"A query may join at most {MOST_OPERANDS} columns.")
    conditions: list[Condition] = []
    while words.take(["and" if conditions else "where"]):
        conditions.append(_condition(words))
    grouping = _grouping(words) if words.take(["for each"]) else None
    if words.left:
        raise words.fault("'and', 'for each' or its end" if conditions else "'where' or its end")
    return Query(table, aggregate, (*measure,), (*conditions,), grouping)


class _Words:
    def __init__(self, text: str) -> None:
        self.left: list[str] = _TOKEN.findall(text)

    def take(self, phrases: Iterable[str]) -> str:
        """The longest of the phrases that comes next, or nothing."""
        for phrase in sorted(phrases, key=len, reverse=True):
            if self.left[: len(words := phrase.split())] == words:
                del self.left[: len(words)]
                return phrase
        return ""

    def expect(self, phrases: Iterable[str]) -> str:
        if not (phrase := self.take(phrases)):
            raise self.fault(" or ".join(map(repr, phrases)))
        return phrase

    def name(self) -> str:
        if self.left and self.left[0].startswith('"'):
            try:
                name = str(json.loads(self.left[0]))
            except ValueError:
                raise self.fault("a name between two double quotes") from None
            del self.left[0]
            return name
        words = []
        while self.left and self.left[0] not in _ENDS_A_NAME and self.left[0][0] not in ':"':
            words.append(self.left.pop(0))
        if not words:
            raise self.fault("a name or a value")
        return " ".join(words)

    def fault(self, expected: str) -> InputError:
        place = f"in place of {' '.join(self.left[:3])!r}" if self.left else "at its end"
        return InputError(f"The query needs {expected} {place}.")


def _operand(words: _Words, sign: str) -> Operand:
    column = words.name()
    if not words.take(["in"]):
        return Operand(column, sign)
    table = words.name()
    words.expect(["by"])
    return Operand(column, sign, table, words.name())


def _condition(words: _Words) -> Condition:
    column, test = words.name(), words.expect(_TESTS)
    values = [] if test in STATES else [words.name()]
    if test == BETWEEN:
        words.expect(["to"])
        values.append(words.name())
    while test not in (BETWEEN, *STATES, *COMPARISONS) and words.take(["or"]):
        values.append(words.name())
    return Condition(column, test, (*values,))


def _grouping(words: _Words) -> Grouping:
    period = words.take(f"{each} of" for each in PERIODS).removesuffix(" of")
    column = words.name()
    return Grouping(column, period, words.expect(PICKS) if words.take(["then"]) else "")
