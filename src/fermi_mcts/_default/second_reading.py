"""A second reading of a question that gives its numbers: free prose, which code then computes.

Prose follows "the rest" and "twice as many", where a sheet slips. A sheet keeps its units, where
prose slips. They fail apart, so an answer that both give is very likely right.

No grammar holds the prose, since one made a small model write nonsense. The results that it states
only tell which step a later one means.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.resources import files
from itertools import pairwise, product

from fermi_mcts._default.checks import unused
from fermi_mcts._default.numbers import Number, numbers_of
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import Wanted
from fermi_mcts._models import Prompt, Request, traits_of
from fermi_mcts._search.paths import Path, path_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import read_answer, read_quantity
from fermi_mcts._sheet import ANSWER, Line, Sheet, are_given, compute, want_of
from fermi_mcts._sheet.lines import unused_name
from fermi_mcts._text import MONEY_SIGNS, one_line
from fermi_mcts._units import Quantity

WORKING_LIMIT = 400
ROW_LIMIT = 90
MOST_ROWS = 16
NAME_LIMIT = 20
SHARE = 0.5
"""Of the weight of the sheets that guess nothing. Prose leads only if no figure has half of it."""
SHARE_IF_FULLER = 1.5
"""For prose that uses a number which every sheet leaves out."""
ROUNDING = 0.005
"""How far the figure that prose states may be from the result that it rounds."""
SAME = 0.001
"""Code computes both readings, so they differ only as 365 days do from a year."""

_ANSWER = "Answer:"
_EXAMPLES = files(__package__).joinpath("examples", "problems.txt").read_text("utf-8").strip()
_PROMPT = Prompt(
    "Work each problem out in short steps, one to a line, and write out all arithmetic. Use only "
    "the figures that the problem gives, and only those that matter. Convert a unit in a step of "
    "its own.",
    tuple(
        (f"{problem}\n", working)
        for problem, _, working in (each.partition("\n") for each in _EXAMPLES.split("\n\n"))
    ),
)

_NUMERAL = r"[0-9]+(?:\.[0-9]+)?%?"
_OPERAND = re.compile(rf"(?<![\w.]){_NUMERAL}")
_NOISE = re.compile(rf"[{MONEY_SIGNS}]|(?<=[0-9]),(?=[0-9]{{3}})")
_WORDS = r"(?: (?!pi\b|ceil|floor|sqrt)[A-Za-z][A-Za-z0-9'/]*){1,4}"
_TERM = rf"(?:(?:ceil|floor|sqrt)?\()*(?:(?<![\w.]){_NUMERAL}|pi)(?:{_WORDS})?\)*"
_ARITHMETIC = re.compile(rf"{_TERM}(?: ?[-+*/^×÷] ?{_TERM})* *$")
_NAME = re.compile(r"[^\[\]:=#.]+")
_RESULT = re.compile(rf" *-?({_NUMERAL})(?![0-9.%]* ?[-+*/^×÷] ?[0-9(])")


@dataclass(frozen=True)
class Step:
    sentence: str
    arithmetic: str
    """Over plain numerals, in the sheet's language."""
    result: str
    """As the prose states it."""


@dataclass
class Working:
    """The prose, written a row at a time."""

    problem: Problem
    rows: list[str] = field(default_factory=list)
    is_done: bool = False
    _is_foreseen: bool = False

    def foresee(self) -> None:
        """Have it written in the passes that write the sheets, which do not wait for it."""
        if not self._is_foreseen:
            self.problem.foresee([Request(_prompt(self.problem), 1, ("\n\n",), WORKING_LIMIT, 0)])
        self._is_foreseen = True

    def finished(self) -> list[str]:
        """No rows if it comes to no answer."""
        while not self.is_done:
            self._add_a_row()
        return self.rows if self._is_answered() else []

    def _add_a_row(self) -> None:
        prompt = replace(_prompt(self.problem), lead="".join(f"{row}\n" for row in self.rows))
        request = Request(prompt, limit=ROW_LIMIT, temperature=0)
        if is_whole := traits_of(self.problem.model).remote:
            request = replace(request, stop=("\n\nProblem:",), limit=WORKING_LIMIT)
        [(text,)] = self.problem.ask([request])
        for row in filter(None, map(one_line, text.splitlines())):
            if not self._is_answered():
                self.rows.append(row)
        is_stuck = not text.strip() or len(self.rows) >= MOST_ROWS
        self.is_done = is_whole or is_stuck or self._is_answered()

    def _is_answered(self) -> bool:
        return bool(self.rows) and self.rows[-1].startswith(_ANSWER)


def second_reading(working: Working, sheets: Sequence[Path]) -> Path | None:
    """None if the model finds that a figure is missing, or its answer is not worked out."""
    problem, rows = working.problem, working.finished()
    if not any(_steps(rows)):
        return None
    numbers = numbers_of(problem.question)
    try:
        reading = _path(problem, rows, numbers, {})
    except InputError:
        return None
    if agreeing := [each for each in sheets if confirms(reading, each)]:
        alike = min(agreeing, key=lambda each: len(left_out(each, problem.question)))
        # The sheet has the better names and units: 60 USD/week, where prose says "$60".
        return alike.model_copy(update={"steps": reading.steps, "reward": 1, "votes": 1})
    with suppress(InputError):
        reading = _path(problem, rows, numbers, _names(problem, rows, numbers))
    return reading


def weighed(reading: Path, sheets: Sequence[Path], question: str) -> Path:
    """With its votes against the sheets, unless one of them agrees with it."""
    if any(confirms(reading, each) for each in sheets):
        return reading.model_copy(update={"votes": 1})
    *by_sheets, by_prose = (set(left_out(e, question)) for e in (*sheets, reading) if e.sheet)
    is_fuller = by_sheets and set.intersection(*by_sheets) > by_prose
    weight = sum(each.votes * each.reward for each in sheets if are_given(each.factors)) or 1
    return reading.model_copy(update={"votes": weight * (SHARE_IF_FULLER if is_fuller else SHARE)})


def confirms(reading: Path, other: Path) -> bool:
    """Whether the other path is arithmetic on given figures, and comes to the same."""
    if not (reading.value and other.value and are_given(other.factors)):
        return False
    figure = Quantity(reading.value, reading.unit)
    value = figure.to(other.unit).value if figure.fits(other.unit) else figure.value
    return math.isclose(value, other.value, rel_tol=SAME)


def is_confirmed(reading: Path, paths: Iterable[Path], question: str) -> bool:
    """Whether a sheet comes to the prose's figure, and leaves no number unexplained."""
    sheets = (each for each in paths if each is not reading)
    return any(confirms(reading, each) and not left_out(each, question) for each in sheets)


def left_out(path: Path, question: str) -> list[Number]:
    """A number in words is as often no quantity, as in "the two quotes", so only digits count."""
    missing = unused(path.sheet, numbers_of(question)) if path.sheet else []
    return [each for each in missing if any(map(str.isdigit, each.text))]


def _names(problem: Problem, rows: Sequence[str], numbers: Sequence[Number]) -> dict[str, str]:
    """For each step's result, and for each number of the question that a step uses."""
    steps = list(_steps(rows))
    operands = (each for step in steps for each in _OPERAND.findall(step.arithmetic))
    given = [each for each in operands if _is_given_once(each, numbers)]
    numerals = list(dict.fromkeys([*given, *(step.result for step in steps)]))
    replies = problem.ask([_going_on(problem, rows, f"{each} is the") for each in numerals])
    names = (_NAME.match(one_line(text)) for (text,) in replies)
    return {each: name[0].strip() for each, name in zip(numerals, names, strict=True) if name}


def _prompt(problem: Problem) -> Prompt:
    return _PROMPT.asking(f"Problem: {problem.question}\n")


def _going_on(problem: Problem, rows: Sequence[str], start: str) -> Request:
    prompt = replace(_prompt(problem), lead="\n".join([*rows, start]))
    return Request(prompt, limit=NAME_LIMIT, temperature=0)


def _steps(rows: Sequence[str]) -> Iterator[Step]:
    """Each `arithmetic = result`. In `2 * 3 + 4 = 6 + 4 = 10`, the middle is passed over."""
    for row in rows:
        parts, written = _NOISE.sub("", row).split("="), None
        for left, right in pairwise(parts):
            written = written or _ARITHMETIC.search(left[-200:])
            if written and (result := _RESULT.match(right)):
                if arithmetic := _bare(written[0], right):
                    yield Step(row, arithmetic, result[1])
                written = None


def _bare(written: str, stated: str) -> str | None:
    """Without its words. A lone amount is a step only if it is put into another unit."""
    bare = re.sub(_WORDS, "", written).strip()
    if not re.fullmatch(_NUMERAL, bare):
        return bare
    before, after = read_quantity(written), read_quantity(stated.partition(",")[0])
    if before and after and before.unit and before.fits(after.unit):
        return f"{bare} * (1 {before.unit}) / (1 {after.unit})"
    return None


def _path(
    problem: Problem, rows: Sequence[str], numbers: Sequence[Number], names: Mapping[str, str]
) -> Path:
    """The working as a sheet, in which a numeral that is an earlier result names that step."""
    lines: dict[str, Line] = {}
    meant: dict[str, str] = {}

    def add(numeral: str, text: str, note: str = "") -> None:
        stem = "step" if numeral in meant else names.get(numeral, "step")
        name = meant[numeral] = unused_name(stem, [ANSWER, *lines])
        lines[name] = Line(name=name, text=text, source="question", note=note)

    def named(found: re.Match[str]) -> str:
        numeral = found[0]
        if numeral not in meant and numeral in names and _is_given_once(numeral, numbers):
            add(numeral, numeral)
        return f"[{meant[numeral]}]" if numeral in meant and numeral != "1" else numeral

    for step in _steps(rows):
        add(step.result, _OPERAND.sub(named, step.arithmetic), step.sentence)
    result, size = _answer(rows[-1], meant, problem.wanted)
    unit = "" if (size.value, size.unit) == (1, "") else f" * ({size.value:.12g} {size.unit})"
    answer = Line(name=ANSWER, text=f"[{meant[result]}]{unit}", source="model")
    sheet = Sheet(want=want_of(size.unit), lines=(*lines.values(), answer))
    used = tuple(row.line for row in compute(sheet).used)
    return path_of(sheet.model_copy(update={"lines": used}), tuple(rows), 1)


def _answer(row: str, results: Iterable[str], wanted: Wanted) -> tuple[str, Quantity]:
    """The result that the last row states, and what one of it amounts to."""
    stated = row.replace(",", "")
    if found := re.search(r"[0-9]+(?:\.[0-9]+)?", stated):
        scales = (1, 100) if "%" in stated else (1,)  # A result of 0.84 is stated as 84%.
        for result, scale in product(reversed([*results]), scales):
            value = float(result.rstrip("%")) * scale
            size = read_answer(stated.replace(found[0], str(scale), 1), wanted)
            if size and math.isclose(value, float(found[0]), rel_tol=ROUNDING):
                return result, size
    raise InputError("The answer is no result of the working.")


def _is_given_once(numeral: str, numbers: Sequence[Number]) -> bool:
    """Where two numbers of the question are equal, there is no telling which is meant."""
    value, is_percent = float(numeral.rstrip("%")), numeral.endswith("%")
    places = {
        each.start
        for each in numbers
        if each.is_percent == is_percent and math.isclose(each.value, value)
    }
    return value != 1 and len(places) == 1
