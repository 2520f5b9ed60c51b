"""Two ways to have a model write a sheet: line by line under a grammar, or whole with guesses."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from fermi_mcts._default.checks import check_so_far, proofed, unspent, unused
from fermi_mcts._default.drafts import ADD, DONE, GIVEN, NONE, ROUTES, Task, read_draft
from fermi_mcts._default.follow_up_grammar import next_change
from fermi_mcts._default.grammar import next_row
from fermi_mcts._default.markup import plain_rows
from fermi_mcts._default.numbers import numbers_of, with_this_year
from fermi_mcts._default.sheet_prompts import prompt_for
from fermi_mcts._default.unit_change import restated_want
from fermi_mcts._default.unit_fit import Fit
from fermi_mcts._errors import InputError
from fermi_mcts._language import Wanted
from fermi_mcts._models import Request
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.screening import NO_QUANTITY, is_doubtful
from fermi_mcts._search.tree import Candidate
from fermi_mcts._sheet import ANSWER, compute, folded, unit_warnings
from fermi_mcts._units import Unit, read_unit, write_unit

ROW_LIMIT = 112
SHEET_LIMIT = 512
REDRAWS = 3
"""Further samples of a row, where none of the first passed its checks."""
HOTTEST = 2.0
REDRAW_HEAT = 1.5
"""Times the temperature: at the same one, the same row would come again."""
NEW_ROUTES = 2
"""Samples of a route that has not been taken."""


@dataclass(frozen=True)
class Prefix:
    """A state of the search: the rows written so far."""

    rows: tuple[str, ...] = ()
    is_finished: bool = False
    proof: Fit | None = field(default=None, compare=False)
    """None until it is finished, and for one that was given up."""

    @property
    def is_flawed(self) -> bool:
        proof = self.proof
        return bool(proof and (proof.moves or proof.idle or unit_warnings(compute(proof.sheet))))


class Scribe:
    def __init__(self, problem: Problem, task: Task, wanted: Wanted) -> None:
        self.problem, self.task, self.wanted = problem, task, wanted
        numbers = numbers_of(task.question)
        self.numbers = numbers if task.earlier else with_this_year(numbers)
        self._drawn: dict[Prefix, Counter[Prefix]] = defaultdict(Counter)
        """How often each page was followed by each other."""
        self._before: dict[Prefix, Prefix] = {}
        self._redrawn: set[Prefix] = set()

    def likelihood(self, page: Prefix) -> float:
        """How likely the model is to write this page, by the share of samples at each row."""
        if (before := self._before.get(page)) is None:
            return 1.0
        drawn = self._drawn[before]
        return self.likelihood(before) * (drawn[page] / drawn.total() if page in drawn else 1)

    def propose(self, states: Sequence[Prefix]) -> list[list[Candidate[Prefix]]]:
        """A sample for each path. Where none is sound, that place alone is drawn again."""
        if self.task.earlier and (want := restated_want(self.task.earlier, self.task.question)):
            with suppress(InputError):
                return [[Candidate(self._finished([f"want: {want}"]), 1.0)] for _ in states]
        found = self._draw(Counter(states))
        if self.problem.settings.redraw:
            failed = [page for page in found if all(each.state.is_flawed for each in found[page])]
            failed = [page for page in failed if not self._was_redrawn(self._before.get(page))]
            self._redrawn.update(page for page in failed if not self.task.earlier)
            for page, again in self._draw(dict.fromkeys(failed, REDRAWS), REDRAW_HEAT).items():
                sound = [each for each in again if not each.state.is_flawed]
                found[page] = sound or found[page] or again
        return [found[page] for page in states]

    def closed(self, page: Prefix) -> Prefix:
        """A page that no row could follow, answered by the last of its lines that will serve."""
        for line in () if self.task.earlier else reversed(read_draft(page.rows).lines):
            with suppress(InputError):
                ended = self._finished((*page.rows, f"{ANSWER} = [{line.name}]"))
                if ended.proof and self._is_whole(ended.proof):
                    self._before[ended] = page
                    return replace(ended, proof=replace(ended.proof, is_cut_short=True))
        return Prefix((*page.rows, "no row could follow"), True)

    def _is_whole(self, proof: Fit) -> bool:
        """One figure of several is no answer, and half a calculation would have no range."""
        if len(compute(proof.sheet).inputs) == 1:
            return bool(proof.sheet.unknowns) and not proof.idle
        return bool(proof.sheet.unknowns) or not (proof.idle or unused(proof.sheet, self.numbers))

    def _was_redrawn(self, page: Prefix | None) -> bool:
        """A sheet that goes wrong a second time is given up, since it would only ramble."""
        return page is not None and (
            page in self._redrawn or self._was_redrawn(self._before.get(page))
        )

    def _draw(
        self, samples: dict[Prefix, int], heat: float = 1
    ) -> dict[Prefix, list[Candidate[Prefix]]]:
        temperature = min(heat * self.problem.settings.temperature, HOTTEST)
        requests = [self._request(page, count, temperature) for page, count in samples.items()]
        found = {}
        for page, texts in zip(samples, self.problem.ask(requests), strict=True):
            if not (page.rows or self.task.earlier) and texts.count(NONE) > len(texts) / 2:
                raise InputError(NO_QUANTITY)
            pages: Counter[Prefix] = Counter()
            for text in (each for each in texts if each not in ("", NONE)):
                with suppress(InputError):
                    pages[self._following(page, text)] += 1
            self._drawn[page] += pages
            self._before |= dict.fromkeys(pages, page)
            found[page] = [Candidate(each, count / len(texts)) for each, count in pages.items()]
        return found

    def _finished(self, rows: Sequence[str]) -> Prefix:
        proof = proofed(self.task, read_draft(rows), self.numbers, self.wanted)
        return Prefix(tuple(rows), True, proof)

    def _request(self, page: Prefix, samples: int, temperature: float) -> Request:
        raise NotImplementedError

    def _following(self, page: Prefix, text: str) -> Prefix:
        """Raises `InputError` if the text cannot stand there."""
        raise NotImplementedError


class LineScribe(Scribe):
    """For a model that follows a grammar. It leaves its unknowns open."""

    def _request(self, page: Prefix, samples: int, temperature: float) -> Request:
        # A follow-up is right more often from examples than from the adapter.
        adapted = self.problem.is_taught("sheets") and not self.task.earlier
        prompt, draft = prompt_for(self.task, adapted=adapted), read_draft(page.rows)
        may_decline = adapted and not self.wanted.named and is_doubtful(self.problem)
        numbers, routes = unspent(self.numbers, draft), self._new_routes(page)
        task, wants, period = self.task, self._wants(), self.wanted.period
        if task.earlier:
            grammar = next_change(task, task.earlier, draft, numbers, wants)
        else:
            grammar = next_row(task, draft, numbers, wants, may_decline, routes or ROUTES, period)
        return Request(
            replace(prompt, lead="".join(f"{row}\n" for row in page.rows)),
            NEW_ROUTES if routes else samples,
            limit=ROW_LIMIT,
            temperature=temperature,
            adapted=adapted,
            grammar=grammar,
        )

    def _new_routes(self, page: Prefix) -> list[str]:
        """Coming back to the choice of route, it must take another, unless all is given."""
        if read_draft(page.rows).route or not self.problem.settings.routes:
            return []
        taken = {read_draft(each.rows).route for each in self._drawn[page]} - {None}
        left = [route for route in ROUTES if route not in taken]
        return left if taken - {GIVEN} and left != [GIVEN] else []

    def _following(self, page: Prefix, text: str) -> Prefix:
        if text == DONE:
            return self._finished(page.rows)
        rows = (*page.rows, text.strip())
        is_last = text.startswith(f"{ANSWER} =") and not self.task.earlier
        check_so_far(self.task, draft := read_draft(rows), self.numbers)
        if text.startswith(f"{ADD}:") and self._is_old(draft.lines[-1].name):
            raise InputError("That line is not new.")
        return self._finished(rows) if is_last else Prefix(rows)

    def _is_old(self, name: str) -> bool:
        lines = self.task.earlier.lines if self.task.earlier else ()
        return any(folded(line.name) == folded(name) for line in lines)

    def _wants(self) -> list[str]:
        wanted = self.wanted
        if not (wanted.named and wanted.unit):
            return []
        unit = Unit(read_unit(wanted.unit).powers, wanted.things)
        is_per = wanted.period and math.isclose(wanted.period.value, 1)
        rates = [unit / read_unit(wanted.period.unit)] if wanted.period and is_per else []
        return [write_unit(each) for each in (unit, *rates)]


class WholeScribe(Scribe):
    """For a chat model behind a server, where a request is dear and a long reply is not."""

    def _request(self, page: Prefix, samples: int, temperature: float) -> Request:
        task, wanted = self.task, self.wanted
        if wanted.named and wanted.unit:
            task = replace(task, question=f"{task.question} (Answer in {wanted.unit}.)")
        prompt = prompt_for(task, with_guesses=True)
        return Request(prompt, samples, (), SHEET_LIMIT, temperature, structured=True)

    def _following(self, page: Prefix, text: str) -> Prefix:
        above = (*self.task.known, *(self.task.earlier.lines if self.task.earlier else ()))
        rows = list(plain_rows(text, (line.name for line in above)))
        if not (rows and (self.task.earlier or rows[-1].startswith(f"{ANSWER} ="))):
            raise InputError("The reply is no sheet.")
        return self._finished(rows)
