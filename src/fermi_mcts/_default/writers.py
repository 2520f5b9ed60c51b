"""How a model writes a sheet: row by row under a grammar, or whole with its guesses."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from fermi_mcts._default.checks import check_so_far, finished_sheet, unspent, unused
from fermi_mcts._default.drafts import ALMANAC, GIVEN, NONE, Draft, Task, read_draft
from fermi_mcts._default.grammar import MOST_LINES, next_row
from fermi_mcts._default.guesses import listed_for
from fermi_mcts._default.markup import plain_rows
from fermi_mcts._default.numbers import numbers_of, with_this_year
from fermi_mcts._default.sense import is_an_estimate, probe_for, reading_of
from fermi_mcts._default.sheet_prompts import prompt_for
from fermi_mcts._default.unit_fit import Fit
from fermi_mcts._errors import InputError
from fermi_mcts._models import Prompt, Request, traits_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.screening import NO_QUANTITY, is_doubtful
from fermi_mcts._search.tree import Candidate
from fermi_mcts._sheet import ANSWER, compute, sheet_of_formula, unit_warnings, unknown_line
from fermi_mcts._text import one_line
from fermi_mcts._units import Unit, parse_formula, read_unit, unknowns, write_unit

ROW_LIMIT = 128
SHEET_LIMIT = 768
REDRAWS = 3
"""Further samples of a row, where none of the first passed its checks."""
HOTTEST = 2.0
REDRAW_HEAT = 1.5
"""Times the temperature: at the same one, the same row would come again."""


@dataclass(frozen=True)
class Prefix:
    """A state of the search: the rows written so far."""

    rows: tuple[str, ...] = ()
    is_finished: bool = False
    fit: Fit | None = field(default=None, compare=False)
    """None until it is finished, and for one that was given up."""
    sense: float | None = field(default=None, compare=False)
    """The probe's chance that it is, or will become, a sheet that makes sense."""

    @property
    def is_flawed(self) -> bool:
        fit = self.fit
        return bool(fit and (fit.moves or fit.idle or unit_warnings(compute(fit.sheet))))

    @property
    def is_sound(self) -> bool:
        return bool(self.fit) and not self.is_flawed


Drawn = dict[Prefix, list[Candidate[Prefix]]]
"""What may follow each prefix."""


def _ends(rows: Sequence[str]) -> bool:
    return any(line.name == ANSWER for line in read_draft(rows[-1:]).lines)


def writer_for(problem: Problem, task: Task, candidates: int) -> "Writer":
    if traits_of(problem.model).remote:
        return WholeWriter(problem, task)
    if problem.adapter_writes == "formulas":
        return FormulaWriter(problem, task)
    return RowWriter(problem, task, candidates)


class Writer:
    """Draws what may follow each prefix, and keeps count of how often it drew each."""

    depth = 1
    """The most steps that a sheet takes."""
    waves = 1

    def __init__(self, problem: Problem, task: Task) -> None:
        self.problem, self.task, self.wanted = problem, task, problem.wanted
        self.numbers = with_this_year(numbers_of(task.question))
        self._drawn: dict[Prefix, Counter[Prefix]] = defaultdict(Counter)
        """How often each prefix was followed by each other."""
        self._before: dict[Prefix, Prefix] = {}
        self._redrawn: set[Prefix] = set()

    def likelihood(self, prefix: Prefix) -> float:
        """How likely the model is to write this prefix, by the share of samples at each row."""
        if (before := self._before.get(prefix)) is None:
            return 1.0
        drawn = self._drawn[before]
        return self.likelihood(before) * (drawn[prefix] / drawn.total() if prefix in drawn else 1)

    def propose(self, states: Sequence[Prefix]) -> list[list[Candidate[Prefix]]]:
        """Samples for each path. Where none is sound, that place alone is drawn again."""
        found = self._draw({e: paths * self._candidates(e) for e, paths in Counter(states).items()})
        if self._may_redraw(found):
            failed = [
                prefix for prefix in found if all(each.state.is_flawed for each in found[prefix])
            ]
            failed = [
                prefix for prefix in failed if not self._was_redrawn(self._before.get(prefix))
            ]
            self._redrawn.update(failed)
            for prefix, again in self._draw(dict.fromkeys(failed, REDRAWS), REDRAW_HEAT).items():
                sound = [each for each in again if not each.state.is_flawed]
                found[prefix] = sound or found[prefix] or again
        return [found[prefix] for prefix in states]

    def closed(self, prefix: Prefix) -> Prefix:
        """A prefix that no row could follow, answered by the last of its lines that will serve."""
        for line in reversed(read_draft(prefix.rows).lines):
            with suppress(InputError):
                ended = self._finished((*prefix.rows, f"{ANSWER} = [{line.name}]"))
                if ended.fit and self._is_whole(ended.fit):
                    self._before[ended] = prefix
                    return replace(ended, fit=replace(ended.fit, is_cut_short=True))
        return Prefix((*prefix.rows, "no row could follow"), True)

    def _is_whole(self, fit: Fit) -> bool:
        """One figure of several is no answer, and half a calculation would have no range."""
        if len(compute(fit.sheet).inputs) == 1:
            return bool(fit.sheet.unknowns) and not fit.idle
        return bool(fit.sheet.unknowns) or not (fit.idle or unused(fit.sheet, self.numbers))

    def _candidates(self, prefix: Prefix) -> int:
        return 1

    def _may_redraw(self, found: Drawn) -> bool:
        return self.problem.settings.redraw

    def _was_redrawn(self, prefix: Prefix | None) -> bool:
        """A sheet that goes wrong a second time is given up, since it would only ramble."""
        return prefix is not None and (
            prefix in self._redrawn or self._was_redrawn(self._before.get(prefix))
        )

    def _draw(self, samples: dict[Prefix, int], heat: float = 1) -> Drawn:
        temperature = min(heat * self.problem.settings.temperature, HOTTEST)
        requests = [self._request(prefix, count, temperature) for prefix, count in samples.items()]
        found = {}
        for prefix, texts in zip(samples, self.problem.ask(requests), strict=True):
            declined = sum(text.strip() == NONE for text in texts)
            if not prefix.rows and declined > len(texts) / 2:
                raise InputError(NO_QUANTITY)
            prefixes: Counter[Prefix] = Counter()
            for text in (each for each in texts if each not in ("", NONE)):
                with suppress(InputError):
                    prefixes[self._following(prefix, text)] += 1
            self._drawn[prefix] += prefixes
            self._before |= dict.fromkeys(prefixes, prefix)
            found[prefix] = [
                Candidate(each, count / len(texts)) for each, count in prefixes.items()
            ]
        return found

    def _finished(self, rows: Sequence[str]) -> Prefix:
        fit = finished_sheet(self.task, read_draft(rows), self.numbers, self.wanted)
        return Prefix(tuple(rows), True, fit)

    def _wants(self) -> list[str]:
        wanted = self.wanted
        if not (wanted.named and wanted.unit):
            return []
        unit = Unit(read_unit(wanted.unit).powers, wanted.things)
        is_per = wanted.period and math.isclose(wanted.period.value, 1)
        rates = [unit / read_unit(wanted.period.unit)] if wanted.period and is_per else []
        return [write_unit(each).replace("percent", "%") for each in (unit, *rates)]

    def _request(self, prefix: Prefix, samples: int, temperature: float) -> Request:
        raise NotImplementedError

    def _following(self, prefix: Prefix, text: str) -> Prefix:
        """Raises `InputError` if the text cannot stand there."""
        raise NotImplementedError


class RowWriter(Writer):
    """For a model that follows a grammar. It leaves its unknowns open."""

    depth = MOST_LINES + 3
    waves = 2
    _has_a_sheet = False
    """Whether this wave has a sound one."""

    def __init__(self, problem: Problem, task: Task, candidates: int) -> None:
        """With a probe to choose among them, it draws so many `candidates` for a line."""
        super().__init__(problem, task)
        self._probe = probe_for(problem)
        self._per_line = candidates if self._probe else 1

    def propose(self, states: Sequence[Prefix]) -> list[list[Candidate[Prefix]]]:
        """Where the probe has a verdict on a line, that is its step reward."""
        found = super().propose(states)
        senses = self._senses(each.state for options in found for each in options)
        probed = {e: Candidate(replace(e, sense=sense), sense) for e, sense in senses.items()}
        return [
            [*self._by_the_almanac(prefix), *(probed.get(each.state, each) for each in options)]
            for prefix, options in zip(states, found, strict=True)
        ]

    def closed(self, prefix: Prefix) -> Prefix:
        ended = super().closed(prefix)
        return replace(ended, sense=self._senses([ended]).get(ended)) if ended.fit else ended

    def _candidates(self, prefix: Prefix) -> int:
        return 1 if read_draft(prefix.rows).route in (None, GIVEN) else self._per_line

    def _senses(self, states: Iterable[Prefix]) -> dict[Prefix, float]:
        """The probe's verdicts, on those that it can read."""
        if not self._probe:
            return {}
        read = [each for each in dict.fromkeys(states) if is_an_estimate(each.rows)]
        replies = self.problem.replies([reading_of(self.task, e.rows, self._probe) for e in read])
        verdicts = zip(read, (reply.verdict for reply in replies), strict=True)
        return {state: verdict for state, verdict in verdicts if verdict is not None}

    def _may_redraw(self, found: Drawn) -> bool:
        """Once a wave has a sound sheet, another is not worth holding all the rest up for."""
        is_new_wave = Prefix() in found
        is_found = any(each.state.is_sound for options in found.values() for each in options)
        self._has_a_sheet = is_found or (self._has_a_sheet and not is_new_wave)
        return super()._may_redraw(found) and not self._has_a_sheet

    def _by_the_almanac(self, prefix: Prefix) -> list[Candidate[Prefix]]:
        """Beside the model's own routes, one that starts from figures that the almanac holds."""
        problem, drawn = self.problem, self._drawn[prefix]
        is_open = {read_draft(each.rows[-1:]).route for each in drawn} - {None, GIVEN}
        is_trained = problem.adapter_writes == "reasons"
        if not (is_open and is_trained and problem.settings.routes and self._listed):
            return []
        route = Prefix((*prefix.rows, *Draft(route=ALMANAC, listed=self._listed).rows()))
        if route not in drawn:
            drawn[route], self._before[route] = drawn.total(), prefix
        return [Candidate(route, 1.0)]

    @cached_property
    def _listed(self) -> str:
        """Nothing where the user gave figures, which that route would pass over."""
        is_free = self.problem.settings.facts and not self.task.known
        return listed_for(self.task.question) if is_free else ""

    def _request(self, prefix: Prefix, samples: int, temperature: float) -> Request:
        adapted = self.problem.adapter_writes in ("sheets", "reasons")
        prompt, draft = prompt_for(self.task, adapted=adapted), read_draft(prefix.rows)
        may_decline = adapted and not self.wanted.named and is_doubtful(self.problem)
        numbers = self.numbers if draft.plan else unspent(self.numbers, draft)
        may_plan, period = self.problem.adapter_writes != "sheets", self.wanted.period
        grammar = next_row(self.task, draft, numbers, self._wants(), may_decline, period, may_plan)
        return Request(
            replace(prompt, lead="".join(f"{row}\n" for row in prefix.rows)),
            samples,
            limit=ROW_LIMIT,
            temperature=temperature,
            adapted=adapted,
            grammar=grammar,
        )

    def _following(self, prefix: Prefix, text: str) -> Prefix:
        rows = (*prefix.rows, text.strip())
        check_so_far(self.task, read_draft(rows), self.numbers)
        return self._finished(rows) if _ends(rows) else Prefix(rows)


class WholeWriter(Writer):
    """For a chat model behind a server, where a request is dear and a long reply is not."""

    def _request(self, prefix: Prefix, samples: int, temperature: float) -> Request:
        task, wanted = self.task, self.wanted
        if wanted.named and wanted.unit:
            task = replace(task, question=f"{task.question} (Answer in {wanted.unit}.)")
        prompt = prompt_for(task, with_guesses=True)
        return Request(prompt, samples, (), SHEET_LIMIT, temperature, structured=True)

    def _following(self, prefix: Prefix, text: str) -> Prefix:
        rows = list(plain_rows(text, (line.name for line in self.task.known)))
        if not _ends(rows):
            raise InputError("The reply is no sheet.")
        return self._finished(rows)


class FormulaWriter(Writer):
    """For a user's adapter that was trained to reply in one line, `UNIT = FORMULA`."""

    def _request(self, prefix: Prefix, samples: int, temperature: float) -> Request:
        prompt = Prompt(query=f"Q: {self.task.question}\nF:")
        return Request(prompt, samples, limit=ROW_LIMIT, temperature=temperature, adapted=True)

    def _following(self, prefix: Prefix, text: str) -> Prefix:
        unit, _, written = one_line(text).rpartition("=")
        formula = parse_formula(written)
        sheet = sheet_of_formula(formula, map(unknown_line, unknowns(formula)), unit.strip())
        return self._finished(Draft(sheet.want, lines=sheet.lines).rows())
