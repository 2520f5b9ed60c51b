"""An answer from the user's files: the model reads the question several times, and code compares.

A figure is given as sure only if most readings come to it.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from fermi_mcts._default.drafts import Task
from fermi_mcts._default.file_prompts import NO, YES, check_prompt, sheet_grammar, sheet_prompt
from fermi_mcts._default.file_sheets import Absence, FileReader, draws_on_the_files
from fermi_mcts._default.grammar import any_of
from fermi_mcts._default.guesses import Guesser
from fermi_mcts._default.writers import HOTTEST
from fermi_mcts._documents.aggregates import SeveralRows
from fermi_mcts._documents.query import AGGREGATES, VALUE
from fermi_mcts._errors import InputError, NotInFilesError
from fermi_mcts._models import Request, traits_of
from fermi_mcts._search.paths import Findings, path_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._sheet import Line, Sheet, compute, line_of
from fermi_mcts._text import one_line
from fermi_mcts._units import format_quantity

HEAT = 1.2
"""Times the temperature. Cooler samples would agree even where the model is in doubt."""
SURE = 0.6
"""The share of the readings that must come to one figure."""
SETTLED = 0.8
"""The share at which no more are drawn."""
SENSELESS = 0.25
"""What a reply that fails its checks counts for, against all readings."""
WAVES = 2
VERDICTS = 4
"""Samples of the check on a note's figure."""
MOST_READINGS = 2
LIMIT = 320
"""Tokens in a reply."""


@dataclass(frozen=True)
class Reading:
    """One way to take the question, and the share of the samples that took it so."""

    outcome: Sheet | Absence | None
    """None if the question is not about the files."""
    rows: tuple[str, ...]
    share: float


def from_the_files(problem: Problem) -> Findings | None:
    """None if the files have no bearing on the question. Raises if they lack what it needs."""
    if problem.earlier or not (documents := problem.knowledge.documents):
        return None
    if not (excerpt := documents.excerpt(problem.question)).text:
        return None
    task = Task(problem.question, tuple(map(line_of, problem.given.values())))
    reader = FileReader(documents.catalog, excerpt, task, problem.wanted)
    readings = _confirmed(problem, reader, _readings(problem, reader))
    if not readings or (best := readings[0]).outcome is None:
        return None
    if isinstance(best.outcome, Absence):
        raise NotInFilesError(_refusal(best.outcome))
    is_sure = best.share >= SURE
    shown = [each for each in readings if isinstance(each.outcome, Sheet)]
    shown = shown[: 1 if is_sure else MOST_READINGS]
    sheets = Guesser(problem).valued([e.outcome for e in shown if isinstance(e.outcome, Sheet)])
    if not sheets[0]:
        return None
    if (answer := compute(sheets[0]).answer.quantity).si <= 0:
        figure, working = format_quantity(answer, figures=6), " ".join(best.rows[1:])
        raise NotInFilesError(f"An estimate is above zero, and your files give {figure}: {working}")
    # The other reading has no weight, so that it is shown and never chosen.
    paths = [
        path_of(sheet, each.rows, reward=float(each is best), votes=each.share)
        for each, sheet in zip(shown, sheets, strict=True)
        if sheet
    ]
    return Findings(paths, is_doubted=not is_sure)


def _is_adapted(problem: Problem) -> bool:
    return problem.adapter_writes == "reasons"


def _readings(problem: Problem, reader: FileReader) -> list[Reading]:
    """The commonest first. If too few samples agree, as many are drawn again."""
    outcomes: list[tuple[str, Sheet | Absence | None]] = []
    aggregates, drawn, readings = AGGREGATES, 0, []
    for _ in range(WAVES):
        [texts] = problem.ask([_request(problem, reader, aggregates)])
        drawn += len(texts)
        for text in texts:
            try:
                outcomes.append((text, reader.read(text)))
            except SeveralRows:
                aggregates = tuple(each for each in AGGREGATES if each != VALUE)
            except InputError:
                continue
        readings = _tallied(outcomes, len(outcomes) + SENSELESS * (drawn - len(outcomes)))
        if readings and readings[0].share >= SETTLED:
            break
    # A guess in its place would pass for an answer about the user's own affairs.
    if not readings and any(map(draws_on_the_files, texts)):
        raise NotInFilesError(
            "Your files bear on this, but the model found no sound way to work it out from them. "
            "Ask for one figure at a time, or write the queries in a sheet."
        )
    return readings


def _request(problem: Problem, reader: FileReader, aggregates: Sequence[str]) -> Request:
    settings, task, adapted = problem.settings, reader.task, _is_adapted(problem)
    is_remote = traits_of(problem.model).remote
    return Request(
        sheet_prompt(reader.excerpt, task.question, task.known, adapted),
        settings.samples,
        (),
        LIMIT,
        min(HEAT * settings.temperature, HOTTEST),
        adapted=adapted,
        grammar=None if is_remote else sheet_grammar(reader.excerpt, task.question, aggregates),
        structured=is_remote,
    )


def _tallied(outcomes: Sequence[tuple[str, Sheet | Absence | None]], votes: float) -> list[Reading]:
    readings: dict[Hashable, Reading] = {}
    for text, outcome in outcomes:
        first = readings.get(key := _gist(outcome)) or Reading(outcome, (*text.splitlines(),), 0)
        readings[key] = replace(first, share=first.share + 1 / votes)
    return sorted(readings.values(), key=lambda each: -each.share)


def _gist(outcome: Sheet | Absence | None) -> Hashable:
    """The same for readings that differ only in their words."""
    if not isinstance(outcome, Sheet):
        return outcome is None
    computed = compute(outcome)
    if outcome.unknowns:
        known = (row for row in computed.inputs if row.line.source == "document")
        return frozenset(f"{row.term.si:.4g}" for row in known)
    return f"{computed.answer.term.si:.4g}"


def _confirmed(problem: Problem, reader: FileReader, readings: Sequence[Reading]) -> list[Reading]:
    """A reading that takes a note's figure for something else comes to an absence."""
    taken = list({line: None for each in readings[:MOST_READINGS] for line in _from_notes(each)})
    notes, adapted = {each.text: each.titled for each in reader.excerpt.notes}, _is_adapted(problem)
    requests = [
        Request(
            check_prompt(notes[line.citation.quote], line, problem.question, adapted),
            VERDICTS,
            limit=4,
            temperature=1,
            adapted=adapted,
            grammar=None if traits_of(problem.model).remote else f"start: {any_of([YES, NO])}",
        )
        for line in taken
        if line.citation
    ]
    verdicts = zip(taken, problem.ask(requests), strict=True)
    refused = {line for line, texts in verdicts if not any(YES in x.lower() for x in texts)}

    def checked(reading: Reading) -> Reading:
        wrong = [line for line in _from_notes(reading) if line in refused]
        return replace(reading, outcome=Absence(wrong[0].name)) if wrong else reading

    return [checked(each) for each in readings[:MOST_READINGS]]


def _from_notes(reading: Reading) -> list[Line]:
    lines = reading.outcome.lines if isinstance(reading.outcome, Sheet) else ()
    return [line for line in lines if line.source == "document" and not line.query]


def _refusal(absence: Absence) -> str:
    advice = "Give that figure with --given, or ask without the files for a rough estimate."
    return one_line(f'Your files do not hold "{absence.name}". {absence.cause or advice}')
