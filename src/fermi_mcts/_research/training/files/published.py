"""Examples from WikiTableQuestions (Pasupat and Liang, 2015; CC BY-SA 4.0).

People wrote its questions and their answers, and no queries. A query is kept here if it comes to
the answer, and if the question's own words account for each of its parts. Those words only choose
examples, and play no part in answering.
"""

import csv
import io
import json
import math
import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from pathlib import Path

from fermi_mcts._default.drafts import Task
from fermi_mcts._default.file_prompts import UNCLEAR, sheet_prompt
from fermi_mcts._default.file_sheets import FileReader
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._documents import query as words
from fermi_mcts._documents.aggregates import Catalog
from fermi_mcts._documents.database import Column, Table
from fermi_mcts._documents.excerpts import excerpt_of
from fermi_mcts._documents.filters import MONTHS, plain_label
from fermi_mcts._documents.index_builder import database_of
from fermi_mcts._documents.query import Condition, Operand, Query
from fermi_mcts._documents.terms import terms
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._sheet import Sheet, compute

UNCLEAR_SHARE = 0.12
"""Of the questions that no query answers, the share that teach the model to say so."""
MOST_CONDITIONS = 14

_BEFORE = {
    "is at least": r"at least|no less than|minimum of|since",
    "is at most": r"at most|no more than|top|up to|within|as of",
    "is over": r"(?:more|greater|higher|larger|longer|taller|bigger|later|heavier)"
    r"(?: \w+){0,3} than|over|above|after|exceed\w*|past|beyond",
    "is under": r"(?:less|fewer|lower|smaller|shorter|earlier|faster)(?: \w+){0,3} than"
    r"|under|below|before|prior to|previous to",
}
_AFTER = {
    "is at least": r"or (?:more|higher|above|later|greater|over)|and (?:above|up|after)",
    "is at most": r"or (?:less|fewer|lower|below|earlier|under|better)",
}
_SAID = {
    "w": "win wins won victories winning", "l": "lose lost loss losses", "won": "win wins awards",
    "win": "won wins victories", "loss": "lose lost losses", "lost": "lose loss losses",
    "1st": "first won win wins gold", "2nd": "second silver", "3rd": "third", "4th": "fourth",
    "5th": "fifth", "h": "home", "a": "away", "at": "away road", "d": "draw draws tie",
    "t": "tie tied", "usa": "american us united", "united states": "american americans us usa",
    "united kingdom": "uk british", "france": "french", "netherlands": "dutch", "spain": "spanish",
    "ret": "retire retired finish", "dnf": "finish", "winner": "win won wins", "f": "female women",
}  # fmt: skip
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_NEGATION = re.compile(
    r"\b(?:not|other than|besides|except|excluding|outside|non|without|no)\b|n't"
)
_OPENING = re.compile(
    r"^.*?(?:how many|how much|(?:number|amount|total) of|what(?:'s| is| was| were| are)(?: the)?) "
)


@dataclass(frozen=True)
class Clue:
    """A condition, and the words of the question that speak for it."""

    condition: Condition
    said: frozenset[str]
    worth: float


def published_texts(path: Path) -> Iterator[tuple[str, str]]:
    rng = random.Random(0)
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        text = io.StringIO()
        csv.writer(text).writerows(record["table"])
        name = rng.choice(["table", "data", "list", "results", "export"])
        catalog = Catalog.of([database_of({f"{name}.csv": text.getvalue().encode()})])
        for case in record["questions"] if len(catalog.tables) == 1 else ():
            question = case["question"]
            excerpt, wanted = excerpt_of(catalog, (), question), wanted_unit(question)
            reader = FileReader(catalog, excerpt, Task(question), wanted)
            reply = _reply(reader, question, case["answer"])
            # A count of one or two comes about by chance too often.
            if rng.random() < (UNCLEAR_SHARE if not reply else 0.5 if case["answer"] < 3 else 0.9):
                reply = reply or f"want: count\n{_name(question)} = {UNCLEAR}"
                yield sheet_prompt(excerpt, question, (), True).text, f"{reply}\n"


def _name(question: str) -> str:
    rest = re.findall(r"[\w'.,%-]+", _OPENING.sub("", question.lower()))
    kept = [
        each for each in rest if each not in ("did", "does", "do", "are", "were", "there", "the")
    ]
    return " ".join(kept[:9])[:80].strip(".,") or "figure"


def _reply(reader: FileReader, question: str, key: float) -> str | None:
    [(name, table)] = reader.excerpt.tables.items()
    for _, queries in sorted(_candidates(name, table, question), key=lambda each: -each[0])[:60]:
        with suppress(InputError):
            outcomes = [reader.catalog.run(each) for each in queries]
            first, *rest = (each.values[""] for each in outcomes)
            if not math.isclose(first - sum(rest), key, rel_tol=0.005):
                continue
            if not _is_telling(reader.catalog, queries[0], first):
                continue
            if outcomes[0].citation.quote.rpartition(": ")[2].startswith("1 of "):
                queries = [
                    replace(x, aggregate=words.VALUE)
                    if x.aggregate == words.SUM and not rest
                    else x
                    for x in queries
                ]
            own = outcomes[0].unit or (reader.wanted.named and reader.wanted.unit) or "count"
            names = [_name(question)]
            if rest:
                names = [f"figure for {each.conditions[0].values[0][:40]}" for each in queries]
            rows = [f"{x} = {query} -> {own}" for x, query in zip(names, queries, strict=True)]
            answer = "answer = " + " - ".join(f"[{each}]" for each in names)
            reply = "\n".join([f"want: {own}", *rows, answer])
            sheet = reader.read(reply)
            if isinstance(sheet, Sheet) and math.isclose(
                compute(sheet).answer.value, key, rel_tol=0.01
            ):
                return reply
    return None


def _is_telling(catalog: Catalog, query: Query, value: float) -> bool:
    """Whether each condition on part of a label, or against one, bears on the figure."""
    for condition in query.conditions:
        if condition.test not in ("is", "is in", words.BETWEEN, *words.COMPARISONS):
            others = tuple(each for each in query.conditions if each != condition)
            if catalog.run(replace(query, conditions=others)).values[""] == value:
                return False
    return True


def _candidates(name: str, table: Table, question: str) -> Iterator[tuple[float, list[Query]]]:
    """Each with its worth. Two queries stand for their difference."""
    text, asked = plain_label(question), frozenset(terms(question))
    clues = [clue for column in table.columns for clue in _clues(column, text, asked)]
    clues = sorted(clues, key=lambda each: -each.worth)[:MOST_CONDITIONS]
    figures = list(_figures(table, text, asked))
    for chosen in _selections(clues):
        worth = sum(each.worth for each in chosen)
        said = frozenset[str]().union(*(each.said for each in chosen))
        # A whole label or a threshold that the query passes over makes a right answer mere luck.
        if any(each.worth >= 2 and not each.said & said for each in clues):
            continue
        conditions = tuple(each.condition for each in chosen)
        for more, aggregate, measure in figures:
            yield worth + more, [Query(name, aggregate, measure, conditions)]
    if re.search(r"\b(?:more|less|fewer|difference)\b", text):
        for one, other in permutations(clues, 2):
            if _are_rivals(one, other):
                for more, aggregate, measure in figures:
                    pair = [Query(name, aggregate, measure, (x.condition,)) for x in (one, other)]
                    yield one.worth + other.worth + more + 0.5, pair


def _are_rivals(one: Clue, other: Clue) -> bool:
    a, b = one.condition, other.condition
    is_same_test = (a.column, a.test) == (b.column, b.test) and a.test in ("is", "has", "is in")
    return is_same_test and not one.said & other.said


def _selections(clues: Sequence[Clue]) -> Iterator[tuple[Clue, ...]]:
    yield ()
    yield from ((each,) for each in clues)
    for one, other in combinations(clues, 2):
        if _are_rivals(one, other):
            a, b = one.condition, other.condition
            either = Condition(a.column, a.test, a.values + b.values)
            yield (Clue(either, one.said | other.said, one.worth + other.worth),)
        elif not one.said & other.said:
            yield one, other


def _figures(
    table: Table, text: str, asked: frozenset[str]
) -> Iterator[tuple[float, str, tuple[Operand, ...]]]:
    is_mean = bool(re.search(r"\b(?:average|mean)\b", text))
    counted = frozenset(terms(" ".join(_OPENING.sub("", text).split()[:3])))
    yield -2 * is_mean, words.COUNT, ()
    for column in table.columns:
        own, measure = frozenset(terms(column.name)), (Operand(column.name),)
        is_meant = _overlap(own, counted)
        if is_meant and column.kind == "label":
            is_said = re.search(r"\b(?:different|distinct|unique)\b", text)
            yield 1 if is_said else -0.3, words.DIFFERENT, measure
        if column.kind == "number" and (_overlap(own, asked) or (column.high or 0) != table.rows):
            worth = 0.6 if is_meant else -0.2 if _overlap(own, asked) else -3
            yield worth, words.SUM, measure
            yield from [(worth + 1, words.MEAN, measure)] * is_mean
            if re.search(r"\b(?:most|highest|largest|top|maximum)\b", text):
                yield worth, words.LARGEST, measure
            if re.search(r"\b(?:least|lowest|smallest|minimum)\b", text):
                yield worth - 0.1, words.SMALLEST, measure


def _overlap(one: frozenset[str], other: frozenset[str]) -> frozenset[str]:
    """The words of `other` that begin like one of `one`."""
    return frozenset(b for a in one for b in other if a == b or (len(a) > 3 and a[:4] == b[:4]))


def _clues(column: Column, text: str, asked: frozenset[str]) -> Iterator[Clue]:
    named = _overlap(frozenset(terms(column.name)), asked)
    bonus, is_negated = 0.5 * bool(named), bool(_NEGATION.search(text))

    def clue(test: str, values: Sequence[str], said: str, worth: float) -> Iterator[Clue]:
        yield Clue(Condition(column.name, test, (*values,)), frozenset(terms(said)), worth + bonus)
        if is_negated and (opposite := {"is": "is not", "has": "lacks"}.get(test)):
            yield from clue(opposite, values, said, worth + 0.1)

    if named:
        yield from clue("is empty" if is_negated else "is not empty", (), column.name, -0.9)
        if column.kind == "number":
            yield from (
                clue("is", ["0"], "no", 0) if is_negated else clue("is over", ["0"], "a", -0.8)
            )
    is_numeric = sum(bool(re.match(r"\W?\d", x)) for x in column.values) > len(column.values) / 2
    if column.kind != "label" or is_numeric:
        for test, values, said in _thresholds(text, column):
            yield from clue(test, values, said, 2.2 if test not in ("is", "is in") else 1.2)
    for month in MONTHS if column.kind == "date" else ():
        if found := re.search(
            rf"{month.lower()}(?: (\d\d?)\b|(\d\d?)[a-z]{{2}})?,?(?: of)?(?: (\d{{4}}))?", text
        ):
            year, day = found[3] or str(column.low)[:4], found[1] or found[2]
            period = f"{year}-{MONTHS.index(month) + 1:02}" + (f"-{int(day):02}" if day else "")
            yield from clue("is in", [period if day or found[3] else month], found[0], 2.5)
    spoken = set(re.findall(r"\w+", text))
    parts: dict[str, str] = {}
    for label in column.values:
        plain, own = plain_label(label), frozenset(terms(label))
        others = [each for each in column.values if plain in plain_label(each)]
        if len(label) <= 40 and own and len(near := _overlap(own, asked)) >= len(own):
            worth = 2 if own <= asked and len(plain) > 2 else 1.2
            yield Clue(Condition(column.name, "is", (label,)), near, worth + bonus + 0.1 * len(own))
            yield from clue("is not", [label], " ".join(sorted(near)), worth) if is_negated else ()
            parts |= {label: " ".join(sorted(near))} if len(others) > 1 else {}
        elif used := spoken.intersection(_SAID.get(plain, "").split()):
            yield from clue("is", [label], " ".join(sorted(used)), 1.5)
        elif used := spoken.intersection(_SAID.get(re.split(r"\W", plain)[0], "").split()):
            parts[f"^{re.split(r'[^A-Za-z0-9]', label)[0]}"] = " ".join(sorted(used))
        else:
            runs = re.findall(r"\w+", label)
            marks = "".join("x" if frozenset(terms(each)) & asked else " " for each in runs)
            for run in re.finditer("x+", marks):
                part = " ".join(runs[run.start() : run.end()])
                parts |= (
                    {part: part}
                    if 2 < len(part) < 30 and not frozenset(terms(part)) <= named
                    else {}
                )
    for part, heard in parts.items():
        test = "starts with" if part[0] == "^" else "has"
        yield from clue(test, [part.lstrip("^")], heard, 1 + 0.2 * len(heard.split()))


def _thresholds(text: str, column: Column) -> Iterator[tuple[str, list[str], str]]:
    for number, word in enumerate(_ORDINALS, 1):
        text = re.sub(rf"\b{word}\b", str(number), text)
    text = re.sub(r"(\d)(?:st|nd|rd|th)\b", r"\1", text)
    is_date, numbers = column.kind == "date", numbers_of(text)
    values = [f"{each.value:.12g}" for each in numbers]
    if len(values) == 2 and re.search(r"between|from|through|\d ?- ?\d", text):
        yield words.BETWEEN, values, " ".join(values)
    if decade := re.search(r"\b(19|20)?(\d)0'?s\b", text):
        start = f"{decade[1] or 19}{decade[2]}"
        yield words.BETWEEN, [f"{start}0", f"{start}9"], f"{decade[0]} {start}0"
    for each, value in zip(numbers, values, strict=True):
        before, after = text[: each.start], text[each.start :]
        tests = [
            t for t, cue in _BEFORE.items() if re.search(rf"(?:{cue}) (?:\S+ ){{0,2}}\W?$", before)
        ]
        tests += [t for t, cue in _AFTER.items() if re.match(rf"\S+ (?:\w+ )?(?:{cue})", after)]
        if tests and re.search(r"(?i)pos|rank|place|finish", column.name) and "least" in before:
            tests.append("is at most")
        for test in tests or ["is"] * (column.kind != "label"):
            dated = {"is over": "is after", "is under": "is before", "is": "is in"}
            yield dated.get(test, test) if is_date else test, [value], value
