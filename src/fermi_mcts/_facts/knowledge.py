"""Every source of known values, asked in order of trust."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fermi_mcts._documents import Documents, index_of, open_index
from fermi_mcts._documents.derivation import Given, Working, derive, without_currency
from fermi_mcts._documents.matches import OWN
from fermi_mcts._documents.passages import file_of
from fermi_mcts._documents.shelf import figure_of
from fermi_mcts._documents.statements import Statement
from fermi_mcts._facts import find_fact
from fermi_mcts._language.names import meaning, same_name
from fermi_mcts._language.questions import Wanted
from fermi_mcts._sheet import FILL_IN, Citation, Factor, Line, Sheet, folded
from fermi_mcts._sheet.factors import Figure, Shelf
from fermi_mcts._units import format_quantity

NOTICES_SHOWN = 5
NEAREST_SHOWN = 3


@dataclass(frozen=True)
class Knowledge:
    """What is known for one question."""

    question: str = ""
    given: Sequence[Figure] = ()
    documents: Documents | None = None
    facts: bool = True
    _flawed: dict[Citation | None, Figure] = field(default_factory=dict)
    _relevant: dict[str | None, list[Figure]] = field(default_factory=dict)

    @staticmethod
    def of(
        question: str,
        *,
        given: Iterable[Figure] = (),
        docs: Sequence[Path] | None = None,
        index: Path | None = None,
        facts: bool = True,
    ) -> "Knowledge":
        """`docs` are indexed if they are new or have changed."""
        indexes = ([index_of(docs)] if docs else []) + ([open_index(index)] if index else [])
        return Knowledge(question, tuple(given), Documents(indexes) if indexes else None, facts)

    def find(self, name: str, unit: str | None) -> Figure | None:
        """The figure that is the same quantity as `name`, and fits `unit` (None: any)."""
        found = filter(None, (shelf(name, unit) for shelf in self._shelves()))
        return next(map(self._remembered, found), None)

    def named(self, unit: str | None) -> Figure | None:
        """The figure of which the whole question is the name: in other words, or as it is shown."""
        shown = (x for x in self.relevant() if unit is None or x.quantity.fits(unit))
        return next(
            (each for each in shown if folded(each.name) == folded(self.question)), None
        ) or self.find(self.question, unit)

    def relevant(self, unit: str | None = None) -> list[Figure]:
        """The few figures in the files that an answer in `unit` may need, the likeliest first."""
        if self.documents and unit not in self._relevant:  # Each report of progress asks again.
            self._relevant[unit] = self.documents.relevant(self.question, unit)
        return [self._remembered(figure) for figure in self._relevant.get(unit, [])]

    def worked_out(self, wanted: Wanted) -> list[Working[Figure]]:
        """The answer from the files' figures alone, and perhaps another reading that is as good."""
        if not self.documents:
            return []
        stated = self.documents.within_reach(without_currency(self.question))

        def figure(leaf: Statement | Given) -> Figure:
            if isinstance(leaf, Given):
                return Figure(leaf.name, leaf.quantity, "question")
            return self._remembered(figure_of(leaf, stated, leaf.quantity, meaning(self.question)))

        return [
            Working(each.formula, tuple(map(figure, each.inputs)), each.period, each.caveats)
            for each in derive(stated, self.question, wanted)
        ]

    def is_gap(self, factor: Factor | Line) -> bool:
        """Whether this is a guess at something that the user may know, and should fill in."""
        is_theirs = OWN.search(self.question) and (self.documents or OWN.search(factor.name))
        return factor.source == "model" and bool(is_theirs)

    def with_gaps_marked(self, sheet: Sheet) -> Sheet:
        marked = {"note": FILL_IN}
        lines = (
            line.model_copy(update=marked) if self.is_gap(line) and "[" not in line.text else line
            for line in sheet.lines
        )
        return sheet.model_copy(update={"lines": tuple(lines)})

    def notices(self, used: Sequence[Factor]) -> list[str]:
        """What a reader must be told of an answer that rests on these inputs."""
        notices = self._flaws(used)
        gaps = ", ".join(f'"{each.name}"' for each in used if self.is_gap(each))
        if not self.documents:
            hint = f"Only you can know {gaps}. Replace the guess, or name your files with --docs."
            return [hint] if gaps else []
        if gaps:
            notices.append(f"Not found in your files, so guessed: {gaps}. Fill in your own.")
        if not any(figure.source == "document" for figure in used):
            thing = self.documents.unmentioned(self.question) if OWN.search(self.question) else ""
            cause = f", which never mention {thing}" if thing else ""
            notices.append(f"This answer uses no figure from your files{cause}.")
        return notices + self._unread(used)

    def hints(self, used: Sequence[Factor]) -> list[str]:
        """What the files hold, if a question on the user's own case was answered without them."""
        if not (self.documents and OWN.search(self.question)):
            return []
        if any(x.source == "document" for x in used) or self.documents.unmentioned(self.question):
            return []
        advice = "To join such figures yourself, name them in a sheet for `fermi calc --docs`."
        return [f"{each} {advice}" for each in self.nearest()]

    def nearest(self) -> list[str]:
        found = "; ".join(map(_cited, self.relevant()[:NEAREST_SHOWN]))
        return [f"The nearest in your files: {found}."] if found else []

    def notices_of_line(self, line: Line) -> list[str]:
        """The same for one line that was looked up, where the question is its name."""
        notices = self._flaws([line])
        if self.documents and line.source != "document":
            notices.append(f'"{line.name}" was not found in your files.')
        return notices + self._unread([line])

    def _flaws(self, used: Sequence[Factor | Line]) -> list[str]:
        flawed = list(filter(None, (self._flawed.get(each.citation) for each in used)))
        return [_disagreement(figure) for figure in flawed if figure.rivals] + [
            f'"{each.name}" leaves out rows that have no figure: {each.blanks:,}.'
            for each in flawed
            if each.blanks
        ]

    def _unread(self, used: Sequence[Factor | Line]) -> list[str]:
        """An answer is handed on, so it names only the files that it cites, and counts the rest."""
        indexes = self.documents.indexes if self.documents else ()
        unread = [notice for index in indexes for notice in index.notices]
        cited = tuple(
            f"{file_of(each.citation.document)}{mark}"
            for each in used
            if each.citation and each.source == "document"
            for mark in (",", ":")
        )
        named = [notice for notice in unread if notice.startswith(cited)][:NOTICES_SHOWN]
        others = len(unread) - len(named)
        count = f"Files, or parts of them, went unread: {others:,}. `fermi index` lists them."
        return named + [count] * bool(others)

    def _remembered(self, figure: Figure) -> Figure:
        if figure.rivals or figure.blanks:
            self._flawed[figure.citation] = figure
        return figure

    def _shelves(self) -> Iterator[Shelf]:
        yield self._from_user
        if documents := self.documents:
            yield lambda name, unit: documents.find(name, unit, self.question)
        if self.facts:
            yield lambda name, unit: find_fact(name, unit, self.question)

    def _from_user(self, name: str, unit: str | None) -> Figure | None:
        fitting = (each for each in self.given if unit is None or each.quantity.fits(unit))
        return next((each for each in fitting if same_name(each.name, name)), None)


def _cited(figure: Figure) -> str:
    place = f" in {figure.citation.document}" if figure.citation else ""
    return f'"{figure.name}", {format_quantity(figure.quantity, figures=4)}{place}'


def _disagreement(figure: Figure) -> str:
    values = [
        f"{format_quantity(each.quantity, figures=4)} in {each.citation.document}"
        for each in (figure, *figure.rivals[:3])
        if each.citation
    ]
    return f'Your files disagree on "{figure.name}": {"; ".join(values)}. The first is used.'
