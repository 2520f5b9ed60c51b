"""An estimate is a sheet: a few named lines. The search grows it, and people edit it."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal

from fermi_mcts._errors import InputError
from fermi_mcts._record import Record
from fermi_mcts._text import one_line
from fermi_mcts._units import Formula, cell_name, parse_value, split_name, with_known_nouns
from fermi_mcts._units.line_syntax import with_query_apart

ANSWER = "answer"
MAX_LINES = 5000
MAX_CASES = 12
MAX_QUESTION_LENGTH = 2000

Source = Literal["model", "question", "document", "user", "constant", "reference", "almanac"]

SET_ASIDE = "set aside"
"""The note on a number of the question that does not matter."""
FILL_IN = "fill in"
"""The note on a guess at something that the user may know."""


MENTION = re.compile(r"\[([^\[\]:]*(?:\[[^\[\]]*\] ?)?)(?::[^\[\]]*)?\]")
"""A name in square brackets, with any members, or any unit that is declared for it."""


_RUN = re.compile(r"(from .+: .+): [0-9,]+ of [0-9,]+ rows[^:]*")
"""What a citation quotes of a query."""


def as_typed_names(text: str) -> str:
    """Without the mark that tells a line with its exceptions from the plain line."""
    return text.replace("[*]", "").replace(", *]", "]")


class LineError(InputError):
    """What is wrong with one line."""

    def __init__(self, name: str, cause: str) -> None:
        shown, cause = as_typed_names(name), as_typed_names(cause)
        super().__init__(cause if name in ("", ANSWER) else f"In {shown!r}: {cause}")
        self.name = name
        self.cause = cause


class Unsettled(InputError):
    """A line can be read in several ways, and the sheet does not show which."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(cause)
        self.name = name


class Citation(Record):
    document: str
    quote: str


class Line(Record):
    """An input (`40 van`), an unknown (`? L/100km`) or a step (`[vans] * [fuel per van]`)."""

    name: str
    """`members[Cork]` is the line `members` for one member of an index."""
    text: str
    """What stands after the equals sign, as it was typed."""
    unit: str | None = None
    """The unit to show it in, if not the units that went into it."""
    source: Source = "user"
    supplied: bool = False
    """Whether we added it, as the answer needs it: a period, an exchange rate or a density."""
    confidence: float | None = None
    """How well a guess's samples agreed, from 0 to 1."""
    citation: Citation | None = None
    note: str = ""
    heading: str = ""
    """The comment above it."""

    @property
    def stem(self) -> str:
        """Its name without any members."""
        return split_name(self.name)[0]

    @property
    def is_unknown(self) -> bool:
        return self.text.lstrip().startswith(("?", "？"))

    @property
    def query(self) -> str:
        """How its value was got from the user's tables, or is to be: "from trips: sum of km"."""
        if self.is_unknown:
            return with_query_apart(self.text)[1]
        found = self.citation and self.source == "document" and _RUN.fullmatch(self.citation.quote)
        return found[1] if found else ""

    @property
    def open_unit(self) -> str:
        """Of an unknown: what stands after the question mark, without any query."""
        return with_query_apart(self.text)[0].strip()[1:].strip()

    @property
    def uses(self) -> list[str]:
        """The lines that it names, as they are typed. An input has none."""
        return names_in(self.text)

    @property
    def formula(self) -> Formula:
        return formula_in(self.text)


class Index(Record):
    """What lines may vary by: `each site: Cork, Galway`."""

    name: str
    members: tuple[str, ...]


class Case(Record):
    """A variant of a sheet, such as "low" or "option B"."""

    name: str
    values: tuple[tuple[str, str], ...] = ()
    """The lines that it changes, each with the value typed over it."""


class Sheet(Record):
    __slots__ = ("_hash",)  # Unlike a field or a private attribute, a slot is not copied.

    question: str = ""
    want: str | None = None
    """The answer's unit, counted things included. Without one, it keeps the units typed."""
    above: str | None = None
    """A figure whose chance of being passed is reported."""
    solve: str | None = None
    """An input. The answer is then its value at which the last line comes to `target`."""
    target: str | None = None
    indexes: tuple[Index, ...] = ()
    lines: tuple[Line, ...] = ()
    cases: tuple[Case, ...] = ()

    def __hash__(self) -> int:
        """Worked out once, since a sheet is the key to its computation wherever a line is shown."""
        if (known := getattr(self, "_hash", None)) is None:
            object.__setattr__(self, "_hash", known := hash(tuple(self.__dict__.values())))
        return known

    @property
    def unknowns(self) -> list[Line]:
        """Those that wait for a value, unlike one that is solved for."""
        solved = folded(self.solve or "")
        return [line for line in self.lines if line.is_unknown and folded(line.name) != solved]

    @property
    def is_recalled(self) -> bool:
        """Whether it is one figure of the model's, with no arithmetic."""
        return len(self.lines) == 1 and self.lines[0].source == "model"

    def line(self, name: str) -> Line:
        """The line of this name, in any case. Raises `InputError`, naming the nearest, if none."""
        by_name = {line.name: line for line in self.lines}
        return by_name[find_name(name, by_name)]

    def with_lines(self, *lines: Line) -> Sheet:
        """The sheet with these lines in place of their namesakes.

        A new member joins the others of its name. Any other new line goes before the last line
        that is replaced, so that the parts of a split stand above it, or else before the last line.
        """
        new = {folded(line.name): line for line in lines}
        places = [n for n, line in enumerate(self.lines) if folded(line.name) in new]
        kept = [new.pop(folded(line.name), line) for line in self.lines]
        place = places[-1] if places else max(len(kept) - 1, 0)
        ends = {folded(line.stem): n + 0.25 for n, line in enumerate(kept)} if new else {}
        added = [(ends.get(folded(line.stem), place - 0.5), line) for line in new.values()]
        ordered = sorted([*enumerate(kept), *added], key=lambda each: each[0])
        return self.model_copy(update={"lines": tuple(line for _, line in ordered)})


def formula_in(text: str) -> Formula:
    """A value, parsed, with any noun as a counted thing. Raises `InputError`."""
    return with_known_nouns(text, text, parse_value)


def names_in(text: str) -> list[str]:
    """The names in square brackets, even of a value that is half written."""
    return [name.strip() for name in MENTION.findall(with_query_apart(text)[0]) if name.strip()]


@lru_cache(maxsize=16384)
def folded(name: str) -> str:
    """A name as it is compared: the same for any case, width, spacing or outer brackets."""
    name = one_line(unicodedata.normalize("NFKC", name[:1000])).casefold().strip("[] ")
    return cell_name(*split_name(f"{name}]")) if "[" in name else name


def find_name(typed: str, names: Collection[str]) -> str:
    if typed in names:
        return typed
    by_folded = {folded(name): name for name in names}
    if folded(typed) not in by_folded:
        raise InputError(f"There is no line {typed[:200]!r}.{nearest_hint(typed, names)}")
    return by_folded[folded(typed)]


def nearest_hint(typed: str, names: Iterable[str]) -> str:
    """A sentence to follow a refusal, with the name that is most like the one typed."""
    by_folded, wanted = {folded(name): name for name in names}, folded(typed)
    containing = [name for name in by_folded if wanted in name]
    nearest = difflib.get_close_matches(wanted, containing or by_folded, 1, 0)
    return f" Nearest: {by_folded[nearest[0]]!r}." if nearest else ""


def unused_name(stem: str, names: Collection[str]) -> str:
    taken = set(map(folded, names))
    choices = (stem, *(f"{stem} {number}" for number in range(2, len(taken) + 3)))
    return next(name for name in choices if folded(name) not in taken)


def checked_question(question: str) -> str:
    if len(question) > MAX_QUESTION_LENGTH:
        raise InputError(
            f"The question has {len(question):,} characters; the limit is {MAX_QUESTION_LENGTH:,}."
        )
    if not (question := one_line(question)):
        raise InputError("The question is empty.")
    return question
