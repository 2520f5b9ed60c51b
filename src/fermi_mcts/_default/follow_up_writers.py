"""How a model writes a follow-up: what it is shown, how it is asked, and what a reply is worth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from fermi_mcts._default.changes import DONE, KINDS, REFUSALS, SCALE, Change
from fermi_mcts._default.checks import invented, unused
from fermi_mcts._default.drafts import Task
from fermi_mcts._default.follow_up_grammar import next_change
from fermi_mcts._default.markup import plain_rows
from fermi_mcts._default.numbers import Number, numbers_of
from fermi_mcts._default.revisions import ready_to_follow, unsolved
from fermi_mcts._default.unit_fit import Fit
from fermi_mcts._default.writers import ROW_LIMIT, SHEET_LIMIT, Prefix, Writer
from fermi_mcts._errors import InputError
from fermi_mcts._models import Prompt, Request, traits_of
from fermi_mcts._search.problem import Problem
from fermi_mcts._sheet import (
    Line,
    Row,
    Sheet,
    compute,
    read_sheet,
    unit_warnings,
    write_index,
    write_line,
)
from fermi_mcts._units import Literal, format_formula, format_number

MOST_ROWS = 9
"""With the one that ends the reply."""
EACH_ROW = 0.7
"""A small model's follow-up more often changes too much than too little."""
UNUSED_BY_A_CHANGE = 0.2
INVENTED = 0.5
NEW_WARNING = 0.32

UNSOLVED = "unsolved: "
"""Begins the last step of a reply whose target cannot be met, and the cause follows."""

_LINE_KINDS = ("set", "adjust", "add")
_INSTRUCTION = (
    "Each sheet is followed by a request to change it. Write only what changes, in rows like those "
    "of the examples, and then 'done'. Use the lines' exact names, and copy the request's numbers. "
    "Write ? for a value that is not given. Units convert by themselves."
)


@dataclass(frozen=True)
class Lesson:
    """A worked follow-up."""

    earlier: Sheet
    request: str
    rows: tuple[str, ...]

    @property
    def reply(self) -> tuple[str, ...]:
        return self.rows if self.rows[0] in REFUSALS else (*self.rows, DONE)


def read_lessons(text: str) -> Iterator[Lesson]:
    """Each block is a sheet, and then any number of requests, each with its rows."""
    for block in text.strip().split("\n\n"):
        head, *requests = block.split("\nQ: ")
        question, _, lines = head.removeprefix("Earlier: ").partition("\n")
        earlier = ready_to_follow(read_sheet(lines).model_copy(update={"question": question}))
        for request, *rows in map(str.splitlines, requests):
            yield Lesson(earlier, request, tuple(rows))


def examples() -> list[Lesson]:
    path = Path(__file__).with_name("examples") / "follow_ups.txt"
    return list(read_lessons(path.read_text(encoding="utf-8")))


def follow_up_prompt(earlier: Sheet, request: str, *, adapted: bool) -> Prompt:
    """An adapter was trained on the bare task, and needs no examples."""
    return (Prompt() if adapted else _with_examples()).asking(_written(earlier, request))


@cache
def _with_examples() -> Prompt:
    shown = ((_written(each.earlier, each.request), "\n".join(each.reply)) for each in examples())
    return Prompt(_INSTRUCTION, tuple(shown))


def _written(earlier: Sheet, request: str) -> str:
    middles = {e.line.name: _middle(e) for e in compute(unsolved(earlier)).inputs if e.term.varies}
    lines = (Line(name=e.name, text=middles.get(e.name, e.text)) for e in earlier.lines)
    rows = [f"Earlier: {earlier.question}", f"want: {earlier.want}".replace("percent", "%")]
    rows += map(write_index, earlier.indexes)
    return "\n".join([*rows, *map(write_line, lines), f"Q: {request}", ""])


def _middle(row: Row) -> str:
    """The model has no use for a range's ends, and would copy their notation."""
    value = float(f"{row.value:.3g}")
    text = format_formula(Literal.of(value, row.unit))
    return (
        text.replace(f"{value:.0f}", format_number(value, figures=3).replace(",", ""), 1)
        if value >= 1e6
        else text
    )


def _rows_in(reply: str, earlier: Sheet) -> Iterator[str]:
    """A chat model's rows. Its lines go by what they hold, whatever kind it calls them."""
    names = [line.name for line in earlier.lines]
    for row in reply.splitlines():
        head, _, rest = row.strip("-*` ").partition(": ")
        kind = head.strip("*").lower()
        if kind in KINDS and kind not in _LINE_KINDS:
            yield f"{kind}: {rest.strip()}"
        else:
            for line in plain_rows(rest if kind in _LINE_KINDS else row, names):
                names.append(line.partition(" = ")[0])
                yield line


def left_out(rows: Sequence[str], request: str, before: Sheet, after: Sheet) -> list[Number]:
    """The request's numbers that no row holds. One that it corrects, "not 120", needs no place."""
    text = "\n".join([*rows, *(line.text for line in before.lines)])
    written = {each.value for each in numbers_of(f"{text}\n{SCALE.sub('', text)}")}
    numbers = [each for each in numbers_of(request) if each.value not in written]
    return unused(after, numbers)


class FollowUpWriter(Writer):
    """Row by row under the grammar, or whole for a model behind a server."""

    def __init__(self, problem: Problem, earlier: Sheet) -> None:
        super().__init__(problem, Task(problem.question))
        self._earlier, self._is_whole_reply = earlier, traits_of(problem.model).remote
        self.numbers = numbers_of(problem.question)
        if not self._is_whole_reply:
            self.depth, self.waves = MOST_ROWS, 2

    def closed(self, prefix: Prefix) -> Prefix:
        """Half a change is none."""
        return Prefix((*prefix.rows, "no row could follow"), True)

    def reward(self, rows: Sequence[str], sheet: Sheet) -> float:
        """A follow-up answers only for what it changed."""
        earlier, numbers = self._earlier, self.numbers
        changes = sum(not row.startswith(("want: ", "add: ", "each: ")) for row in rows)
        warnings = [len(unit_warnings(compute(each))) for each in (earlier, sheet)]
        return float(
            EACH_ROW ** max(changes, 1)
            * UNUSED_BY_A_CHANGE ** len(left_out(rows, self.task.question, earlier, sheet))
            * INVENTED ** max(invented(sheet, numbers) - invented(earlier, numbers), 0)
            * NEW_WARNING ** (warnings[1] > warnings[0])
        )

    def _request(self, prefix: Prefix, samples: int, temperature: float) -> Request:
        adapted = self.problem.adapter_writes == "reasons"
        prompt = follow_up_prompt(self._earlier, self.task.question, adapted=adapted)
        if self._is_whole_reply:
            return Request(prompt, samples, (), SHEET_LIMIT, temperature, structured=True)
        change = self._change(prefix.rows)
        return Request(
            replace(prompt, lead="".join(f"{row}\n" for row in prefix.rows)),
            samples,
            limit=ROW_LIMIT,
            temperature=temperature,
            adapted=adapted,
            grammar=next_change(change, not prefix.rows, self.numbers, self._wants()),
        )

    def _following(self, prefix: Prefix, text: str) -> Prefix:
        if (refusal := text.strip(" .\n").lower()) in REFUSALS:
            return Prefix((refusal,), True, Fit(self._earlier))
        if self._is_whole_reply:
            if not (written := list(_rows_in(text, self._earlier))):
                raise InputError("The reply holds no change.")
            return self._finished(written)
        if text == DONE:
            return self._finished(prefix.rows)
        rows = (*prefix.rows, text.strip())
        self._change(rows)
        return Prefix(rows)

    def _finished(self, rows: Sequence[str]) -> Prefix:
        """Rows that change nothing still weigh, so that no stray change wins instead."""
        sheet = self._change(rows).finished()
        for error in compute(sheet).errors.values() if sheet.solve else ():
            return Prefix((*rows, f"{UNSOLVED}{error}"), True, Fit(self._earlier))
        return Prefix(tuple(rows), True, Fit(sheet))

    def _change(self, rows: Sequence[str]) -> Change:
        return Change.to(self._earlier, self.task.question, rows)
