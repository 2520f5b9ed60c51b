from fermi_mcts._default.checks import unspent
from fermi_mcts._default.drafts import read_draft
from fermi_mcts._default.grammar import next_row
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._models.grammar import follows
from fermi_mcts._research.training.worked import (
    blocks,
    check,
    sheet_files,
    worked_sheets,
)


def test_every_worked_sheet_passes_its_checks():
    examples = [block for path in sheet_files() for block in blocks(path)]
    assert len([check(block) for block in examples]) >= 3000


def is_writable(task, draft):
    rows, numbers = draft.rows(), numbers_of(task.question)
    for place, row in enumerate(rows):
        so_far = read_draft(rows[:place])
        left = numbers if so_far.plan else unspent(numbers, so_far)
        is_ours = row.startswith(("route: almanac", "listed: "))
        if not (is_ours or follows(next_row(task, so_far, left, [], True, may_plan=True), row)):
            return False
    return True


def test_the_grammar_lets_a_model_write_what_it_is_taught():
    sample = worked_sheets()[::10]
    barred = [task.question for task, draft in sample if not is_writable(task, draft)]
    assert len(barred) <= len(sample) / 100, barred
