"""The default method: a tree search in which each step is a row of a sheet."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from fermi_mcts._default.direct_guess import DirectGuess
from fermi_mcts._default.drafts import GIVEN, Task, assembled, read_draft
from fermi_mcts._default.follow_up_writers import FollowUpWriter
from fermi_mcts._default.from_files import from_the_files
from fermi_mcts._default.guesses import Guesser
from fermi_mcts._default.prompts import direct_prompts
from fermi_mcts._default.reward import marks_of, reward_of
from fermi_mcts._default.second_reading import Working, is_confirmed, second_reading, weighed
from fermi_mcts._default.unit_fit import Fit
from fermi_mcts._default.writers import Prefix, RowWriter, WholeWriter, writer_for
from fermi_mcts._models import Request
from fermi_mcts._search.path_rewards import path_rewards
from fermi_mcts._search.paths import Branch, Findings, Path, path_of, search
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.selection import (
    AGREEMENT,
    CONSENSUS,
    SAME,
    SENSIBLE,
    passes_its_checks,
    poll_of,
)
from fermi_mcts._search.tree import Candidate
from fermi_mcts._sheet import Sheet, are_given, compute, line_of

MOST_KNOWN = 8
ENOUGH_SHEETS = 2
"""Beside so many sound ones, a flawed sheet hardly ever wins, and its unknowns are not guessed."""
SENSELESS = 0.35
"""Nor are those of a sheet with less chance of making sense, beside one that probably does."""
REPEATS = 0.25
"""The power of its likelihood that a sheet with guesses has for votes.

The model's favourite way to an estimate is hardly its best, so each distinct one counts much alike.
"""


def estimate_by_search(problem: Problem) -> Iterator[Findings]:
    """From the user's files if it is about them. Else a wave of sheets, and perhaps a second."""
    if found := from_the_files(problem):
        yield found
        return
    settings, sheets = problem.settings, SheetReasoner(problem, problem.settings.candidates)
    width = math.ceil(settings.iterations / (3 if problem.earlier else 5))
    for findings in search(
        sheets,
        iterations=sheets.writer.waves * width,
        wave=width,
        depth=sheets.writer.depth,
        branching=settings.branching,
        exploration=settings.exploration,
        watch=sheets.watch,
    ):
        yield findings
        if reading := sheets.second_reading(findings.paths):
            findings = Findings([*findings.paths, reading], findings.tree, reading)
            yield findings
        if settings.early_stop and _is_settled(findings, problem):
            return


def estimate_by_pooling(problem: Problem) -> Iterator[Findings]:
    """The search's control: the same model and checks, and K sheets that are drawn once."""
    count, sheets = problem.settings.candidates, SheetReasoner(problem)
    return search(sheets, iterations=count, wave=count, depth=sheets.writer.depth, branching=count)


def _is_settled(findings: Findings, problem: Problem) -> bool:
    """An answer needs the second reading, a formula that makes sense, or else a second way."""
    paths = findings.paths
    if findings.second_reading:
        return is_confirmed(findings.second_reading, paths, problem.question)
    if (poll := poll_of(paths, problem.wanted)) is None:
        return False
    best = paths[poll.indices[poll.weights.index(max(poll.weights))]]
    if problem.earlier or are_given(best.factors):
        return max(poll.support(log, SAME) for log in poll.logs) >= CONSENSUS
    if probed := [each for each in paths if each.sense is not None]:
        return any(map(passes_its_checks, probed))
    return any(high - low <= AGREEMENT for low, high in pairwise(sorted(poll.logs)))


def _is_senseless(state: Prefix) -> bool:
    return state.sense is not None and state.sense < SENSELESS


class SheetReasoner:
    """The model writes each row, and code checks it. Unknowns get values when a sheet is done."""

    def __init__(self, problem: Problem, candidates: int = 1) -> None:
        figures = [*problem.given.values()]
        task = Task(problem.question, tuple(map(line_of, figures[:MOST_KNOWN])))
        self.writer = (
            FollowUpWriter(problem, problem.earlier)
            if problem.earlier
            else writer_for(problem, task, candidates)
        )
        self._problem, self._guesser = problem, Guesser(problem)
        self._sheets: dict[Prefix, Sheet | None] = {}
        self._working = Working(problem)
        self._readings: list[Path | None] = []
        self._direct: DirectGuess | None = None

    def start(self) -> Prefix:
        return Prefix()

    def is_finished(self, state: Prefix) -> bool:
        return state.is_finished

    def propose(self, states: Sequence[Prefix]) -> list[list[Candidate[Prefix]]]:
        return self.writer.propose(states)

    def watch(self, states: Sequence[Prefix]) -> None:
        """Show a sheet as it grows, answer with the first sound one, and look ahead."""
        problem = self._problem
        if not isinstance(self.writer, RowWriter):
            return
        for state in dict.fromkeys(each for each in states if not each.is_finished):
            self._foresee(state)
        if not (problem.first_found or self._sheets):
            problem.rows_so_far = max((each.rows for each in states), key=len)
            problem.first_found = self._first_found(states)

    def _foresee(self, state: Prefix) -> None:
        problem, draft = self._problem, read_draft(state.rows)
        if draft.route == GIVEN and problem.settings.second_reading:
            self._working.foresee()
        if draft.route not in (None, GIVEN) and not draft.lines:
            prompts = direct_prompts(problem.question, problem.wanted, [])
            problem.foresee([Request(each, samples=0) for each in prompts])
        if draft.lines and (last := draft.lines[-1]).is_unknown:
            alone = assembled(self.writer.task, replace(draft, want=None))
            self._guesser.foresee(compute(alone).rows[alone.line(last.name).name])

    def _first_found(self, states: Sequence[Prefix]) -> Findings | None:
        sound = [each for each in states if each.is_sound and not _is_senseless(each)]
        state = max(
            sound, key=lambda each: each.sense or self.writer.likelihood(each), default=None
        )
        if not (state and state.fit and (sheet := self._guesser.valued([state.fit.sheet])[0])):
            return None
        reward = self._reward(state, replace(state.fit, sheet=sheet))
        root = Branch(step=self._problem.question, visits=1, mean_reward=reward, step_reward=1)
        path = path_of(sheet, state.rows, reward, sense=state.sense)
        return Findings([path], root, is_first=True)

    def conclude(self, states: Sequence[Prefix]) -> list[Prefix]:
        return [self.writer.closed(state) for state in states]

    def judge(self, states: Sequence[Prefix]) -> list[float]:
        """Only now are unknowns guessed, so a draft that fails costs no guess."""
        fits = self._worth_guessing(states)
        self._begin_the_direct_guess([each.sheet for each in fits.values()])
        sheets = self._guesser.valued([each.sheet for each in fits.values()])
        self._sheets |= dict(zip(fits, sheets, strict=True))
        whole = {s: replace(fits[s], sheet=sheet) for s in fits if (sheet := self._sheets[s])}
        answered = {state: state.rows for state in whole}
        return path_rewards(self._problem, states, answered, lambda s: self._reward(s, whole[s]))

    def _worth_guessing(self, wave: Sequence[Prefix]) -> dict[Prefix, Fit]:
        """The finished sheets, less those with unknowns that others have already beaten."""
        fits = {state: state.fit for state in wave if state.fit}
        is_marked = self._problem.settings.path_reward == "dimensions"
        if not (is_marked and isinstance(self.writer, RowWriter)):
            return fits
        sound = {each for each in {*wave, *self._sheets} if each.is_sound}
        beaten = {each for each in fits if each.is_flawed and len(sound) >= ENOUGH_SHEETS}
        if any((each.sense or 0) >= SENSIBLE for each in sound):
            beaten.update(filter(_is_senseless, fits))
        return {
            state: fit
            for state, fit in fits.items()
            if state not in beaten or not fit.sheet.unknowns
        }

    def _begin_the_direct_guess(self, sheets: Sequence[Sheet]) -> None:
        """Where it is sure to be wanted, it shares the passes of the sheets' own guesses."""
        is_open = sheets and all(each.unknowns for each in sheets)
        if is_open and isinstance(self.writer, RowWriter) and not self._direct:
            self._direct = DirectGuess(self._problem, sheets)
            self._problem.foresee(self._direct.requests)

    def last_step(self, state: Prefix) -> str:
        return state.rows[-1] if state.rows else self._problem.question

    def paths(self, ends: Sequence[tuple[Prefix, float]]) -> list[Path]:
        """A sheet's votes follow from its likelihood, and the direct guess has one."""
        paths = [self._path(state, reward) for state, reward in dict(ends).items()]
        best = max(paths, key=lambda path: path.reward)
        if not (self._problem.earlier or any(are_given(each.factors) for each in paths)):
            paths = [each.model_copy(update={"votes": each.votes**REPEATS}) for each in paths]
        # A server's model has put its guesses in its sheets already.
        may_guess = not isinstance(self.writer, WholeWriter) and not are_given(best.factors)
        if (may_guess or not best.sheet) and not self._problem.earlier and self._direct_guess:
            paths.append(self._direct_guess)
        return paths

    def second_reading(self, paths: Sequence[Path]) -> Path | None:
        """Asked for once, if the model has taken the question to give all its numbers."""
        problem = self._problem
        is_given = any(f"route: {GIVEN}" in each.steps or are_given(each.factors) for each in paths)
        is_wanted = problem.settings.second_reading and not problem.earlier
        if is_wanted and is_given and not self._readings:
            self._readings.append(second_reading(self._working, paths))
        reading = next(iter(self._readings), None)
        return reading and weighed(reading, paths, problem.question)

    def _reward(self, state: Prefix, fit: Fit) -> float:
        if isinstance(self.writer, FollowUpWriter):
            return self.writer.reward(state.rows, fit.sheet)
        return reward_of(marks_of(fit, self._problem.question, state.sense))

    def _path(self, state: Prefix, reward: float) -> Path:
        votes, sense = self.writer.likelihood(state), state.sense
        if not (sheet := self._sheets.get(state)):
            return Path(value=None, unit="", reward=0, steps=state.rows, votes=votes, sense=sense)
        return path_of(sheet, state.rows, reward, votes, sense)

    @cached_property
    def _direct_guess(self) -> Path | None:
        sheets = list(filter(None, self._sheets.values()))
        self._direct = self._direct or DirectGuess(self._problem, sheets)
        return self._direct.path()
