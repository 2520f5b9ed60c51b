"""The worked examples that an adapter learns from, and their checks.

`python -m fermi_mcts._research.training.worked FILE...` prints each bad sheet with its cause.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fermi_mcts._default.drafts import (
    ALMANAC,
    LISTED,
    ROUTES,
    Draft,
    Task,
    assembled,
    read_example,
    written_example,
)
from fermi_mcts._default.grammar import MOST_LINES
from fermi_mcts._default.numbers import FREE_NUMERALS, Number, is_defined, numbers_of, stands_in
from fermi_mcts._default.sheet_prompts import line_by_line, prompt_for
from fermi_mcts._errors import InputError
from fermi_mcts._record import Stored
from fermi_mcts._research.training import follow_ups
from fermi_mcts._sheet import ANSWER, Line, compute, folded, unit_warnings
from fermi_mcts._sheet.lines import SET_ASIDE
from fermi_mcts._units import literals, parse_value

_NEAR = 0.6
"""The share of their key words that two questions have in common, if one copies the other."""
_PLAIN = frozenset(
    re.findall(
        r"\w+",
        """a an the of in on at to for from by with and or is are was be do doe did it its this
        that there what how many much would will can we our us i my you your per each estimate
        approximately about number total take need s if as ha have""",
    )
)


def key_words(question: str) -> frozenset[str]:
    """Numbers are left out, since a question with other numbers is still a copy."""
    latin = (word.removesuffix("s") for word in re.findall(r"[a-z]+", question.lower()))
    # Japanese has no spaces, so pairs of kanji or katakana stand for its words.
    pairs = re.findall(r"(?=([\u30a0-\u30ff\u4e00-\u9fff]{2}))", question)
    return frozenset([*latin, *pairs]) - _PLAIN - {""}


class ScoredQuestions:
    """The questions that have answer keys."""

    def __init__(self, questions: Iterable[str]) -> None:
        self._holders: dict[str, list[frozenset[str]]] = defaultdict(list)
        for words in set(map(key_words, questions)):
            for word in words:
                self._holders[word].append(words)

    def holds(self, words: frozenset[str]) -> bool:
        shared = Counter(other for word in words for other in self._holders.get(word, ()))
        return any(count >= _NEAR * len(words | other) for other, count in shared.items())


def questions_in(paths: Iterable[Path]) -> list[str]:
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    return [row["question"] for row in map(json.loads, filter(None, lines)) if "question" in row]


SHEETS = Path(__file__).parent / "sheets"


class _Text(Stored):
    format: int = 1
    prompt: str
    reply: str


def sheet_files() -> list[Path]:
    return sorted(set(SHEETS.glob("*.txt")) - set(follow_ups.files()))


def worked_sheets() -> list[tuple[Task, Draft]]:
    return [read_example(block) for path in sheet_files() for block in blocks(path)]


def training_texts(limit: int | None = None, more: Sequence[Path] = ()) -> list[tuple[str, str]]:
    """Each prompt and the reply to learn, exactly as the estimator lays them out."""
    texts = [training_text(task, draft) for task, draft in worked_sheets()]
    texts += follow_ups.training_texts()
    texts += (text for path in more for text in _texts_in(path))
    # The files go by subject, and a limit must not leave the last of them out.
    shuffled = random.Random(0).sample(texts, len(texts))
    step = max(len(texts) // limit, 1) if limit else 1
    return shuffled[::step][:limit]


def _texts_in(path: Path) -> Iterator[tuple[str, str]]:
    for number, row in enumerate(path.read_bytes().splitlines(), 1):
        text = _Text.from_json(row, f"{path}, line {number},")
        yield text.prompt, text.reply


def training_text(task: Task, draft: Draft) -> tuple[str, str]:
    """The search writes the almanac's route and its list, so those rows are not to be learnt."""
    prompt = prompt_for(task, adapted=True).text
    reply = "".join(f"{row}\n" for row in line_by_line(draft))
    listed = f"{LISTED}: {draft.listed}\n"
    start = reply.index(listed) + len(listed) if draft.listed else 0
    return prompt + reply[:start], reply[start:]


def blocks(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8")
    return [block.strip() for block in text.split("\n\n") if block.strip()]


def check(block: str) -> Task:
    """Raises `InputError` with the example's first fault."""
    task, draft = read_example(block)
    if written_example(task, draft) != block:
        raise InputError("Its rows are out of order, or spaced unusually, or hold a comment.")
    if not draft.declines:
        _check_layout(task, draft)
        numbers = numbers_of(task.question)
        for line in draft.lines:
            _check_numbers(line, numbers, may_imply=bool(draft.plan))
        _check_sheet(task, draft)
    return task


def _check_layout(task: Task, draft: Draft) -> None:
    if not draft.want or draft.route not in (*ROUTES, ALMANAC):
        raise InputError(f"It needs 'want:' and then 'route:', one of {', '.join(ROUTES)}.")
    if not 0 < len(draft.lines) <= MOST_LINES or draft.lines[-1].name != ANSWER:
        raise InputError(f"It needs at most {MOST_LINES} lines, the last named 'answer'.")
    if (draft.route == "given") == any(line.is_unknown for line in draft.lines):
        raise InputError("The route is 'given' exactly when no line is '?'.")
    defined = {line.name for line in task.known}
    for line in draft.lines:
        if missing := set(line.uses) - defined:
            raise InputError(f"{line.name!r} uses {missing.pop()!r}, which no line above defines.")
        defined.add(line.name)


def _check_numbers(line: Line, numbers: Sequence[Number], *, may_imply: bool) -> None:
    if line.is_unknown:
        return
    try:
        written = literals(parse_value(line.text))
    except InputError:
        return  # Computing the sheet names the cause, or reads the word as a counted thing.
    for literal in written:
        value = literal.quantity.value
        if line.uses and literal.unit:
            raise InputError(f"The step {line.name!r} holds a unit. Give that figure a line.")
        if line.uses and abs(value) in FREE_NUMERALS:
            continue
        if not (
            stands_in(literal, numbers) or (may_imply and not line.uses and is_defined(literal))
        ):
            found = ", ".join(f"{each.value:g}" for each in numbers) or "none"
            raise InputError(
                f"The {value:g} of {line.name!r} is not among the question's numbers ({found}). "
                "Units convert by themselves, and a value that is not given is '?'."
            )


def _check_sheet(task: Task, draft: Draft) -> None:
    computed = compute(assembled(task, draft))
    used = {folded(row.line.name) for row in computed.used}
    if idle := [e.name for e in draft.lines if (folded(e.name) in used) == (e.note == SET_ASIDE)]:
        raise InputError(f"{idle[0]!r} must either be used by the answer, or set aside.")
    if warnings := unit_warnings(computed):
        raise InputError(warnings[0])


def faults(paths: Sequence[Path], keyed: ScoredQuestions) -> Iterator[tuple[Path, str, str | None]]:
    """Each example of the files, with what is wrong with it. No key's text is ever repeated."""
    given = {path.resolve() for path in paths}
    others = [path for path in sheet_files() if path.resolve() not in given]
    seen = {_identity(block) for path in others for block in blocks(path)}
    for path in paths:
        if path.name.startswith(follow_ups.STEM):
            yield from ((path, block, follow_ups.fault(block)) for block in blocks(path))
            continue
        for block in blocks(path):
            cause = None
            try:
                task = check(block)
                if _identity(block) in seen:
                    cause = "Another example has this question, route and context."
                elif keyed.holds(key_words(task.question)):
                    cause = "It is near an evaluation question. Write another, on another subject."
            except InputError as error:
                cause = str(error)
            seen.add(_identity(block))
            yield path, block, cause


def _identity(block: str) -> str:
    """A question may come again by another route, or with other figures known."""
    heads = ("Q: ", "route: ", "Known:")
    return folded(" ".join(row for row in block.splitlines() if row.startswith(heads)))


def main() -> int:
    parser = argparse.ArgumentParser(description="Check worked sheets.")
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--apart-from", type=Path, nargs="+", default=[], metavar="QUESTIONS")
    parser.add_argument("--prune", action="store_true", help="delete the bad examples")
    arguments = parser.parse_args()
    results = list(faults(arguments.files, ScoredQuestions(questions_in(arguments.apart_from))))
    for path, block, cause in results:
        if cause:
            sys.stdout.write(f"{path.name}: {cause}\n{block}\n\n")
    for path in arguments.files if arguments.prune else ():
        kept = [block for source, block, cause in results if source == path and not cause]
        path.write_text("\n\n".join(kept) + "\n", encoding="utf-8")
    bad = sum(cause is not None for *_, cause in results)
    sys.stdout.write(f"{len(results) - bad} good, {bad} bad\n")
    return int(bad > 0)


if __name__ == "__main__":
    sys.exit(main())
