"""Every source of known values, asked in order of trust."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fermi_mcts._documents import Documents, index_of, open_index
from fermi_mcts._documents.matches import OWN
from fermi_mcts._documents.passages import file_of
from fermi_mcts._facts import find_fact
from fermi_mcts._language.names import same_name
from fermi_mcts._sheet import FILL_IN, Citation, Factor, Line, Sheet
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import format_quantity

NOTICES_SHOWN = 5


@dataclass(frozen=True)
class Knowledge:
    """What is known for one question."""

    question: str = ""
    given: Sequence[Figure] = ()
    documents: Documents | None = None
    facts: bool = True
    _disputed: dict[Citation | None, Figure] = field(default_factory=dict)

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
        figure = next(filter(None, self._candidates(name, unit)), None)
        if figure and figure.rivals:
            self._disputed[figure.citation] = figure
        return figure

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
        if not self.documents:
            gaps = _named(each for each in used if self.is_gap(each))
            hint = f"Only you can know {gaps}. Replace the guess, or name your files with --docs."
            return [hint] if gaps else []
        notices = self.notices_of_files(used)
        is_cited = any(each.source == "document" for each in used)
        if gaps := _named(e for e in used if self.is_gap(e) or (is_cited and e.source == "model")):
            notices.insert(0, f"Not found in your files, so guessed: {gaps}. Fill in your own.")
        return notices + ["This answer uses no figure from your files."] * (not is_cited)

    def notices_of_files(self, used: Sequence[Factor | Line]) -> list[str]:
        """The notices on the files. They name only those cited, since an answer is handed on."""
        disputed = filter(None, (self._disputed.get(each.citation) for each in used))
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
        return [*map(_disagreement, disputed), *named] + [count] * bool(others)

    def _candidates(self, name: str, unit: str | None) -> Iterator[Figure | None]:
        fitting = (each for each in self.given if unit is None or each.quantity.fits(unit))
        yield from (each for each in fitting if same_name(each.name, name))
        if self.documents:
            yield self.documents.find(name, unit, self.question)
        if self.facts:
            yield find_fact(name, unit, self.question)


def _named(factors: Iterable[Factor]) -> str:
    return ", ".join(f'"{each.name}"' for each in factors)


def _disagreement(figure: Figure) -> str:
    values = [
        f"{format_quantity(each.quantity, figures=4)} in {each.citation.document}"
        for each in (figure, *figure.rivals[:3])
        if each.citation
    ]
    return f'Your files disagree on "{figure.name}": {"; ".join(values)}. The first is used.'
