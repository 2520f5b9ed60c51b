"""Whole sheets on the search: a step is a row that the model writes, and code checks each."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from fermi_mcts._estimator.citing import from_the_files
from fermi_mcts._estimator.givens import Givens
from fermi_mcts._estimator.grading import DIRECT, grade_sheet, sureness, used_share
from fermi_mcts._estimator.guesses import Guesser, guesses_from, statement
from fermi_mcts._estimator.reasoner import TypedReasoner
from fermi_mcts._estimator.rules import MOST_LINES
from fermi_mcts._estimator.scribes import LineScribe, Page, WholeScribe
from fermi_mcts._estimator.script import Task
from fermi_mcts._estimator.valuation import valued
from fermi_mcts._inquiry.direct import direct_request
from fermi_mcts._inquiry.inquiry import Findings, Inquiry
from fermi_mcts._inquiry.judge import judge
from fermi_mcts._inquiry.replies import read_answer
from fermi_mcts._inquiry.searching import search
from fermi_mcts._models import THINKS, traits_of
from fermi_mcts._quantities import Unknown
from fermi_mcts._search import Candidate
from fermi_mcts._sheet import Path, Sheet, compute, line_of, recalled, sheet_fields

MOST_KNOWN = 8
MOST_CHANGES = 7
"""Rows of a follow-up, with the one that ends it."""


def estimate_by_search(inquiry: Inquiry) -> Iterator[Findings]:
    """From the files if they hold it all, else with sheets or with one-line formulas."""
    findings = Findings([])
    if paths := from_the_files(inquiry):
        yield Findings(paths)
        return
    if inquiry.earlier or inquiry.writer == "sheets":
        for findings in _write_sheets(inquiry):
            yield findings
        # Formulas take many small requests, and a model that thinks would do so before each.
        if inquiry.earlier or inquiry.settings.writer == "sheets" or THINKS in inquiry.notes:
            return
    if not any(path.sheet for path in findings.paths):
        yield from search(inquiry, TypedReasoner(inquiry))


def _write_sheets(inquiry: Inquiry) -> Iterator[Findings]:
    """One wave of sheets, and on the embedded engine a second if they disagree."""
    iterations = inquiry.settings.iterations
    writer = SheetWriter(inquiry)
    if writer.is_remote:
        width = math.ceil(iterations / 5)
        return search(inquiry, writer, iterations=width, wave=width, branching=width, depth=1)
    width = math.ceil(iterations / 3)
    depth = MOST_CHANGES if inquiry.earlier else MOST_LINES + 2
    return search(inquiry, writer, iterations=2 * width, wave=width, depth=depth)


class SheetWriter:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._earlier = earlier = inquiry.earlier
        figures = [*inquiry.given.values()]
        figures += [] if earlier else (each.factor() for each in inquiry.knowledge.relevant())
        task = Task(inquiry.question, tuple(map(line_of, figures[:MOST_KNOWN])), earlier)
        self.is_remote = traits_of(inquiry.model).remote
        self._scribe = (WholeScribe if self.is_remote else LineScribe)(inquiry, task)
        self._guesser = Guesser(inquiry, Givens(tuple(inquiry.given.values())))
        self._sheets: dict[Page, Sheet | None] = {}

    def start(self) -> Page:
        return Page()

    def is_finished(self, state: Page) -> bool:
        return state.is_finished

    def propose(self, states: Sequence[Page]) -> list[list[Candidate[Page]]]:
        return self._scribe.propose(states)

    def conclude(self, states: Sequence[Page]) -> list[Page]:
        return [Page((*page.rows, "no row could follow"), True) for page in states]

    def judge(self, states: Sequence[Page]) -> list[float]:
        """Only now are unknowns guessed, so a draft that fails costs no guess."""
        proofs = {page: page.proof for page in states if page.proof}
        sheets = valued([each.sheet for each in proofs.values()], self._guesser, self._earlier)
        self._sheets |= dict(zip(proofs, sheets, strict=True))
        whole = {page: sheet for page in proofs if (sheet := self._sheets[page])}
        match self._inquiry.settings.path_reward:
            case "dimensions":
                rewards = [
                    grade_sheet(
                        replace(proofs[page], sheet=sheet), self._scribe.numbers, self._earlier
                    )
                    for page, sheet in whole.items()
                ]
            case "judge":
                rewards = judge(self._inquiry, [page.rows for page in whole])
            case "none":
                rewards = [1.0] * len(whole)
        earned = dict(zip(whole, rewards, strict=True))
        return [earned.get(page, 0.0) for page in states]

    def last_step(self, state: Page) -> str:
        return state.rows[-1] if state.rows else self._inquiry.question

    def paths(self, ends: Sequence[tuple[Page, float]]) -> list[Path]:
        """A sheet has a vote for each path that ended at it, and the direct guess one for all."""
        paths = [self._path(page, reward, votes) for (page, reward), votes in Counter(ends).items()]
        best = max(paths, key=lambda path: path.reward)
        is_guessing = not best.sheet or any(each.source == "model" for each in best.factors)
        if is_guessing and not (self.is_remote or self._earlier) and self._direct:
            paths.append(self._direct.model_copy(update={"votes": len(ends)}))
        return paths

    def _path(self, page: Page, reward: float, votes: int) -> Path:
        if not (sheet := self._sheets.get(page)):
            return Path(value=None, unit="", reward=0, steps=page.rows, votes=votes)
        answer = compute(sheet).answer.quantity
        fields = sheet_fields(sheet)
        fields.update(steps=page.rows, votes=votes)
        return Path(value=answer.value, unit=answer.unit, reward=reward, **fields)

    @cached_property
    def _direct(self) -> Path | None:
        """The model's answer outright, in the dimension that most of the sheets have."""
        inquiry = self._inquiry
        [texts] = inquiry.ask([direct_request(inquiry, inquiry.settings.samples)])
        answers = [read_answer(text, inquiry.wanted) for text in texts]
        found = [compute(each).answer.quantity for each in self._sheets.values() if each]
        units = Counter(each.unit for each in found or filter(None, answers))
        whole = Unknown("direct guess", max(units, key=units.__getitem__, default=""))
        fitting = [each if each and each.fits(whole.unit or "") else None for each in answers]
        if not (guess := guesses_from(inquiry, {whole: fitting})[whole]):
            return None
        figure, sheet = guess.factor, recalled(guess.factor)
        return Path(
            value=figure.value,
            unit=figure.unit,
            reward=DIRECT * sureness(sheet) * used_share(sheet, self._scribe.numbers),
            steps=(statement(figure),),
            factors=(figure,),
            sheet=sheet,
        )
