"""Prompts and replies on invented firms' files, laid out as the estimator lays them out.

python -m fermi_mcts._research.training.files.examples OUT.jsonl [--tables WIKITABLES.jsonl]
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fermi_mcts._default.drafts import Task
from fermi_mcts._default.file_prompts import (
    GENERAL,
    MISSING,
    NO,
    YES,
    check_prompt,
    sheet_grammar,
    sheet_prompt,
)
from fermi_mcts._default.file_sheets import Absence, FileReader
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._documents.excerpts import Excerpt, excerpt_of
from fermi_mcts._documents.filters import CannotTell
from fermi_mcts._documents.matches import OWN
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.query import SPAN, Query, quoted, read_query
from fermi_mcts._errors import InputError
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._models.grammar import follows
from fermi_mcts._research.training.files.firms import Firm
from fermi_mcts._research.training.files.patterns import COMMON, FRAMES, SLOT, Topic, drawn, trades
from fermi_mcts._research.training.files.published import published_texts
from fermi_mcts._research.training.files.wordings import Asker, label_of, month_of
from fermi_mcts._research.training.worked import SHEETS, ScoredQuestions, key_words, questions_in
from fermi_mcts._sheet import ANSWER, Line, Sheet, compute

FIRMS = 480
QUESTIONS = 5
"""On each firm."""
ON_WHAT_IS_LEFT_OUT = 0.1
WITH_KNOWN = 0.18
"""Of the questions that the files cannot answer, the share for which the user gives the figure."""
ON_THE_WORLD = 0.16
CHECKED = 0.2
AS_A_LINE = 0.035
"""The share that are put as `calc` puts a `?` line."""

_SPOKEN = {"GBP": "pounds", "EUR": "euros", "USD": "dollars"}
_RULE = re.compile(r"<(\w+):([^<>]*)>")
_LABEL_SLOT = re.compile(r"\{(\w+)\.([a-z_]+)(2?)\}")


class Unfit(InputError):
    """The pattern does not suit this firm."""


@dataclass(frozen=True)
class Example:
    question: str
    excerpt: Excerpt
    known: tuple[Line, ...]
    reply: str


def training_texts(
    tables: Path | None = None, apart_from: Sequence[Path] = (), firms: int = FIRMS
) -> list[tuple[str, str]]:
    """`tables` is WikiTableQuestions' training set. No question is near one of `apart_from`."""
    rng, scored = random.Random(0), ScoredQuestions(questions_in(apart_from))
    names = [name for name in trades() if name not in (COMMON, FRAMES)]
    general = _general_questions()
    texts = list(published_texts(tables)) if tables else []
    uses: Counter[str] = Counter()
    for number in range(firms):
        firm = Firm(names[number % len(names)], rng)
        for example in _examples(firm, general, uses):
            if not scored.holds(key_words(example.question)):
                texts += _texts(firm, example)
    return rng.sample(texts, len(texts))


def _general_questions() -> list[str]:
    """Those of the worked sheets that are on the world, or that give their own numbers."""
    names = ("society", "science", "sizes", "populations", "commerce", "household", "no_quantity")
    rows = (row for x in names for row in (SHEETS / f"{x}.txt").read_text("utf-8").splitlines())
    asked = (row.removeprefix("Q: ") for row in rows if row.startswith("Q: ") and len(row) < 160)
    return [each for each in asked if not OWN.search(each) or len(numbers_of(each)) > 2]


def _examples(firm: Firm, general: Sequence[str], uses: Counter[str]) -> Iterator[Example]:
    """`uses` counts the examples of each reply pattern, so that none crowds out the rest."""
    found: dict[str, Example] = {}
    if firm.rng.random() < ON_THE_WORLD:
        question = firm.rng.choice(general)
        yield Example(question, excerpt_of(firm.catalog, firm.notes, question), (), GENERAL)
    for _ in range(12 * QUESTIONS):
        with suppress(InputError):
            wording, pattern = _pattern_for(firm)
            if firm.rng.random() < 1 / (1 + uses[pattern] / 2):
                example = _example_of(firm, wording, pattern)
                if pattern not in found and firm.rng.random() < _chance_of(example):
                    found[pattern] = example
                    uses[pattern] += 1
        if len(found) == QUESTIONS:
            break
    yield from found.values()


def _chance_of(example: Example) -> float:
    """Replies that join several sources are the hardest to write, and the rarest to be drawn."""
    if example.reply.endswith(MISSING):
        return 0.2
    if example.known:
        return 0.4
    sources = set(re.findall(r"= (from note|from [^:]+|\?)", example.reply))
    return 1 if len(sources) > 1 else 0.45


def _pattern_for(firm: Firm) -> tuple[str, str]:
    rng, topics = firm.rng, firm.present
    if rng.random() < ON_WHAT_IS_LEFT_OUT:
        left_out = (e for e in firm.topics if not (e in topics or firm.is_near_one_present(e)))
        topics = [each for each in left_out if each.questions] or topics
    weights = [min(len(each.questions), 6) + 4 * bool(each.row) + 0.01 for each in topics]
    [topic] = rng.choices(topics, weights)
    if topic.questions and (not (topic.row and topic in firm.present) or rng.random() < 0.62):
        wordings, reply = rng.choice(topic.questions)
        if not topic.about:
            return rng.choice(wordings), reply
        kind, asker = "", Asker(firm, firm.ledgers[topic.about[0]], topic.about[1])
    elif topic.row:
        frames = [each for each in trades()[FRAMES].topics if not each.wordings]
        [frame] = rng.choices(frames, [int(each.titles[0]) for each in frames])
        wordings, reply = rng.choice(frame.questions)
        kind, asker = frame.key, Asker(firm, firm.ledgers[topic.key])
    else:
        raise Unfit("There is no question on it.")
    if not (asked := asker.question(kind, rng.choice(wordings), reply)):
        raise Unfit("The table cannot be asked so.")
    return asked


def _example_of(firm: Firm, wording: str, pattern: str) -> Example:
    """Raises `InputError` unless the estimator reads the reply as it is meant."""
    rng, values = firm.rng, dict(firm.values)
    if not set(re.findall(r"(?:= |\{)(\w+)[.:]", wording + pattern)) <= firm.ledgers.keys():
        raise Unfit("The trade has no such table.")
    wording, pattern = _with_labels(firm, wording, pattern)
    question = _roughened(firm.filled(wording, values), firm, is_money=pattern[0] == "$")
    if (line := re.fullmatch(r"(\S+); ([^;{]+) = [^;]+", pattern)) and rng.random() < AS_A_LINE:
        question = f"Estimate: {line[2]} ({line[1].replace('$', firm.currency)})"
    excerpt = excerpt_of(firm.catalog, firm.notes, question)
    pattern = _RULE.sub(lambda rule: rule[2] * (rule[1] in firm.noted), pattern)
    want, *steps = re.sub(r"\$(?!\d)", firm.currency, pattern).split("; ")
    formula = "a" if " = " in steps[-1] else steps.pop()
    names, rows, known = [], [f"want: {want}"], list[Line]()
    for step in steps:
        name, _, source = step.partition(" = ")
        names.append(name := _with_articles(SLOT.sub(lambda slot: values.get(slot[2], ""), name)))
        text = _value(firm, source.removesuffix(" ?"), values, excerpt)
        unit = re.split(r"-> |\} ?", source.removesuffix(" ?"))[-1]
        if source.endswith(" ?") and not (text and _is_there(firm, text)):
            text = f"? {unit}"
        if not text and len(steps) > 1 and not known and rng.random() < WITH_KNOWN:
            known.append(Line(name=name, text=f"{drawn('2..60', rng)} {unit}"))
            continue
        rows.append(f"{name} = {text or MISSING}")
        if not text:
            return Example(question, excerpt, (*known,), "\n".join(rows))
    formula = re.sub(r"\b[a-h]\b", lambda letter: f"[{names[ord(letter[0]) - 97]}]", formula)
    reply = "\n".join([*rows, f"{ANSWER} = {SLOT.sub(lambda slot: values[slot[2]], formula)}"])
    task = Task(question, (*known,))
    sheet = FileReader(firm.catalog, excerpt, task, wanted_unit(question)).read(reply)
    if isinstance(sheet, Sheet):
        if compute(sheet).answer.value <= 0:
            raise Unfit("The answer is not positive.")
    elif isinstance(sheet, Absence) and " and " in sheet.cause and rng.random() < 0.7:
        raise Unfit("Filters that together leave no row would be too common.")
    if not follows(sheet_grammar(excerpt, question), f"{reply}\n"):
        raise Unfit("The grammar does not allow it.")
    return Example(question, excerpt, task.known, reply)


def _with_labels(firm: Firm, wording: str, pattern: str) -> tuple[str, str]:
    """A query holds a label as the table has it, and a question or a name as people say it."""
    chosen: dict[str, tuple[str, str]] = {}
    for slot in _LABEL_SLOT.finditer(wording):
        ledger = firm.ledgers[slot[1]]
        column = next(each for each in ledger.topic.columns if each.key == slot[2])
        if column.is_date:
            chosen.setdefault(slot[0], month_of(ledger, firm.rng))
        else:
            taken, absent = (
                (each for each, _ in chosen.values()),
                0.3 if " ?" in pattern else 0.13,
            )
            label, said = label_of(firm, ledger, column, *taken, absent=absent)
            chosen.setdefault(slot[0], (label, said))
    for slot_text, (label, said) in chosen.items():
        wording = wording.replace(slot_text, said)
        for test in (" is ", " is in ", " is not ", " or "):
            pattern = pattern.replace(test + slot_text, test + quoted(label))
        pattern = pattern.replace(slot_text, said)
    return wording, pattern


def _value(firm: Firm, source: str, values: dict[str, str], excerpt: Excerpt) -> str | None:
    """What a line says after its equals sign. None if the firm's files lack the figure."""
    if slot := SLOT.match(source):
        if slot[2] in firm.noted:
            shown = [firm.noted[slot[2]].text == each.text for each in excerpt.notes]
            if not any(shown):
                raise Unfit("The note is not shown.")
            return f"from note {shown.index(True) + 1}: {values[slot[2]]}{source[slot.end() :]}"
        if slot[2] in values:
            return values[slot[2]] + source[slot.end() :]
        topic = next(e for e in firm.topics if f"{{{slot[2]}=" in "".join(e.wordings))
        _check_absent(firm, topic)
        return None
    if " -> " not in source:
        return None if source == MISSING else source
    text, _, unit = SLOT.sub(lambda slot: values[slot[2]], source).rpartition(" -> ")
    query = _in_the_firms_words(firm, read_query(f"from {text}"), excerpt)
    if query and query.aggregate == SPAN:
        unit = firm.catalog.run(query).unit
    return f"{query} -> {unit}" if query else None


def _is_there(firm: Firm, text: str) -> bool:
    try:
        return text.startswith("from note") or bool(
            firm.catalog.run(read_query(text.split(" -> ")[0]))
        )
    except CannotTell:
        return False


def _check_absent(firm: Firm, topic: Topic) -> None:
    if topic not in firm.present and firm.is_near_one_present(topic):
        raise Unfit("Another file may hold the figure.")


def _in_the_firms_words(firm: Firm, query: Query, excerpt: Excerpt) -> Query | None:
    def table(key: str) -> str:
        ledger = firm.ledgers[key]
        if ledger.topic not in firm.present:
            _check_absent(firm, ledger.topic)
            raise LookupError(key)
        for name, each in excerpt.tables.items():
            if each.files == (f"{ledger.title}.csv",) and len(each.columns) == len(ledger.headers):
                return name
        raise Unfit("The table is not shown, or was read otherwise than it was written.")

    def column(key: str, of: str = query.table) -> str:
        keys = {each: place for place, each in enumerate(firm.ledgers[of].headers)}
        return excerpt.tables[table(of)].columns[keys[key]].name

    def value(text: str) -> str:
        return column(text) if text in firm.ledgers[query.table].cells else text

    try:
        measure = tuple(
            replace(e, column=column(e.column, e.table), table=table(e.table), key=column(e.key))
            if e.table
            else replace(e, column=column(e.column))
            for e in query.measure
        )
        conditions = tuple(
            replace(each, column=column(each.column), values=tuple(map(value, each.values)))
            for each in query.conditions
        )
        grouping = query.grouping and replace(query.grouping, column=column(query.grouping.column))
        return Query(table(query.table), query.aggregate, measure, conditions, grouping)
    except LookupError:
        return None


def _with_articles(text: str) -> str:
    return re.sub(r"\ba (?=[aeio][a-z])", "an ", text)


def _roughened(question: str, firm: Firm, *, is_money: bool) -> str:
    """As people type: with talk around it, in lower case, or with a slip."""
    rng, lists = firm.rng, firm.lists
    question = _with_articles(question)
    if is_money and "VAT" not in question and rng.random() < 0.1:
        question = question.replace("?", f"{rng.choice(['', ','])} {rng.choice(lists['@net'])}?", 1)
    elif is_money and rng.random() < 0.2:
        money = _SPOKEN.get(firm.currency, firm.currency)
        asked = re.sub(r"How much (?=d[io])", f"How many {money} ", question, count=1)
        question = asked if asked != question else question.replace("?", f", in {money}?", 1)
    if rng.random() < 0.12:
        question = f"{firm.filled(rng.choice(lists['@opening']), {})} {question}"
    elif rng.random() < 0.08 and question.endswith("?"):
        question = f"{question} {rng.choice(lists['@closing'])}"
    if rng.random() < 0.15:
        question = re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), question).rstrip("?")
    if rng.random() < 0.04 and (long := re.findall(r"\b[a-z]{7,}\b", question)):
        word = rng.choice(long)
        question = question.replace(word, word[:4] + word[5:], 1)
    return question


def _texts(firm: Firm, example: Example) -> Iterator[tuple[str, str]]:
    """The sheet, and now and then the check of a note's figure, or of a neighbour in its place."""
    question, reply, rng = example.question, example.reply, firm.rng
    yield sheet_prompt(example.excerpt, question, example.known, True).text, f"{reply}\n"

    def check(note: Passage, name: str, figure: str, verdict: str) -> tuple[str, str]:
        line = Line(name=name, text=figure)
        return check_prompt(note.titled, line, question, True).text, f"{verdict}\n"

    taken = re.findall(r"(.*) = from note (\d+): ([\d.]+)(.*)", reply)
    for name, number, value, unit in rng.sample(taken, min(len(taken), 1)):
        note = example.excerpt.notes[int(number) - 1]
        if rng.random() < CHECKED:
            yield check(note, name, value + unit, YES)
        beside = {firm.values[x] for x in firm.noted if firm.noted[x].text == note.text}
        others = sorted(each for each in beside if each[0].isdigit() and f" {each}" not in reply)
        if others and rng.random() < CHECKED / 3:
            yield check(note, name, rng.choice(others) + unit, NO)
    if lacking := re.search(rf"(.*) = (?:{MISSING}|\?)", reply):
        sought = key_words(lacking[1])
        near = [
            (name, slot, unit.rstrip().replace("$", firm.currency))
            for topic in firm.present
            for _, pattern in topic.questions
            for name, slot, unit in re.findall(r"; ([^;={}]+) = \{(\w+)\}([^;?{]*)", pattern)
            if slot in firm.noted and f" {firm.values[slot]}" not in reply
            if key_words(firm.noted[slot].titled) & sought
        ]
        if near and rng.random() < 2 * CHECKED:
            name, slot, unit = rng.choice(near)
            name = rng.choice([name, lacking[1]])
            yield check(firm.noted[slot], name, firm.values[slot] + unit, NO)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write prompts and replies on files.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--tables", type=Path, help="WikiTableQuestions' training set")
    parser.add_argument("--apart-from", type=Path, nargs="+", default=[], metavar="QUESTIONS")
    arguments = parser.parse_args()
    texts = training_texts(arguments.tables, arguments.apart_from)
    rows = (json.dumps({"prompt": prompt, "reply": reply}) + "\n" for prompt, reply in texts)
    arguments.out.write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
