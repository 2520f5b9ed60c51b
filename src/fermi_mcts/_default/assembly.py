"""From a reply to a sheet, with the known figures that it uses."""

from fermi_mcts._default.drafts import Draft, Task
from fermi_mcts._sheet import Sheet, folded


def assembled(task: Task, draft: Draft) -> Sheet:
    defined = {folded(line.name) for line in draft.lines}
    needed = {folded(name) for line in draft.lines for name in line.uses} - defined
    known = [line for line in task.known if folded(line.name) in needed]
    return Sheet(question=task.question, want=draft.want, lines=(*known, *draft.lines))
