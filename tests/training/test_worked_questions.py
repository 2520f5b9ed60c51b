import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from fermi_mcts._estimator.lessons import lessons
from fermi_mcts._estimator.numbers import numbers_of
from fermi_mcts._estimator.proofing import unspent
from fermi_mcts._estimator.rules import next_row
from fermi_mcts._estimator.script import read_draft
from fermi_mcts._models import follows
from fermi_mcts._quantities import dimension_of, formula_unit, parse_formula, parse_unit
from fermi_mcts._training.worked import SHEETS, blocks, check, worked_questions, worked_sheets

FUNCTION_WORDS = re.compile(
    r"\b(a|an|the|of|in|on|to|is|are|do|does|how|many|much|what|would|it|there|for|by|s|be)\b"
)
NEAR_COPY = 0.7
OUR_QUESTIONS = Path(__file__).parents[2] / "benchmarks" / "questions"


def content_words(question):
    words = re.findall(r"\w+", FUNCTION_WORDS.sub(" ", question.lower()))
    return frozenset(word.removesuffix("s") for word in words)


def near_copies(ours, theirs):
    """Those of our questions that share most of their content words with one of theirs."""
    having = defaultdict(list)
    for other in set(map(content_words, theirs)):
        for word in other:
            having[word].append(other)

    def is_near(words):
        shared = Counter(other for word in words for other in having[word])
        return any(n >= NEAR_COPY * (len(words) + len(other) - n) for other, n in shared.items())

    return [question for question in ours if is_near(content_words(question))]


def has_its_dimension(line):
    unit, text = line.split(" = ")
    formula = parse_formula(text)
    return dimension_of(formula_unit(formula)) == dimension_of(parse_unit(unit))


def test_there_are_two_thousand_distinct_questions():
    assert len({each.question for each in worked_questions()}) >= 2000


def test_every_formula_has_the_dimension_of_its_unit():
    lines = [each.line for each in worked_questions() if each.line != "none"]
    assert [line for line in lines if not has_its_dimension(line)] == []


def test_every_worked_sheet_passes_its_checks():
    examples = [block for path in SHEETS.glob("*.txt") for block in blocks(path)]
    assert len([check(block) for block in examples]) >= 3000


def test_a_reworded_question_counts_as_a_near_copy():
    ours = ["What is the number of llamas in Peru?", "How many llamas could carry a piano?"]
    assert near_copies(ours, ["Number of llamas in Peru"]) == ours[:1]


def test_none_is_a_near_copy_of_an_evaluation_question(shared_data):
    files = [*shared_data.glob("*_dev.jsonl"), shared_data / "fermi_test.jsonl"]
    files += [shared_data / "japanese.jsonl", *OUR_QUESTIONS.glob("work_*.jsonl")]
    rows = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    for file in (shared_data / "fermi").glob("*.json"):
        rows += json.loads(file.read_text("utf-8"))
    taught = [*worked_sheets(), *lessons("questions"), *lessons("follow_ups")]
    ours = [each.question for each in worked_questions()]
    ours += [(task.earlier or task).question for task, _ in taught]
    assert near_copies(ours, {row["question"] for row in rows}) == []


def is_writable(task, draft):
    rows, numbers = draft.rows(), numbers_of(task.question)
    for place, row in enumerate(rows):
        so_far = read_draft(rows[:place])
        if not follows(next_row(task, so_far, unspent(numbers, so_far), [], True), row):
            return False
    return True


def test_the_grammar_lets_a_model_write_what_it_is_taught():
    sample = [(task, draft) for task, draft in worked_sheets()[::10] if not task.earlier]
    barred = [task.question for task, draft in sample if not is_writable(task, draft)]
    assert len(barred) <= len(sample) / 100, barred
