"""Nothing that a model is taught or shown may be a near copy of a question that scores it."""

import gc
import json
import re
from pathlib import Path

import pytest

from fermi_mcts._api.methods import METHODS
from fermi_mcts._default.follow_up_writers import examples
from fermi_mcts._default.sheet_prompts import examples_in
from fermi_mcts._models import Prompt
from fermi_mcts._research.training import follow_ups
from fermi_mcts._research.training.worked import (
    ScoredQuestions,
    key_words,
    questions_in,
    worked_sheets,
)

OUR_QUESTIONS = Path(__file__).parents[2] / "benchmarks" / "questions"
PROMPTS = [each for each in gc.get_objects() if type(each) is Prompt]
"""Those of every method, which importing the table has made."""


@pytest.fixture(scope="module")
def keyed(shared_data):
    files = [*shared_data.glob("*_dev.jsonl"), *OUR_QUESTIONS.glob("*.jsonl")]
    questions = questions_in(
        [*files, shared_data / "fermi_test.jsonl", shared_data / "japanese.jsonl"]
    )
    for file in (shared_data / "fermi").glob("*.json"):
        questions += [row["question"] for row in json.loads(file.read_text("utf-8"))]
    return ScoredQuestions(questions)


def copies(keyed, questions):
    return [question for question in questions if keyed.holds(key_words(question))]


def test_a_reworded_question_counts_as_a_near_copy():
    ours = ["What is the number of llamas in Peru?", "How many llamas could carry a piano?"]
    assert copies(ScoredQuestions(["Number of llamas in Peru"]), ours) == ours[:1]


def test_no_worked_sheet_is_a_near_copy(keyed):
    taught = [*worked_sheets(), *examples_in("questions")]
    followed = {each.earlier.question for each in (*follow_ups.lessons(), *examples())}
    assert copies(keyed, [*(task.question for task, _ in taught), *followed]) == []


def test_no_example_in_a_prompt_is_a_near_copy(keyed):
    shown = "\n".join(prompt.prefix for prompt in PROMPTS)
    questions = set(re.findall(r"^(?:Q|Question|Text): (.*)", shown, re.MULTILINE))
    assert len(questions) > len(METHODS)
    assert copies(keyed, questions) == []


def test_no_question_that_the_probe_was_fitted_to_is_a_near_copy(keyed):
    labelled = OUR_QUESTIONS.parents[1] / "tools" / "labelled_sheets.jsonl"
    assert (questions := questions_in([labelled]))
    assert copies(keyed, questions) == []
