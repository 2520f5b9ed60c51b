"""The worked follow-ups that an adapter learns from, and their checks."""

from pathlib import Path

from fermi_mcts._default.changes import REFUSALS, Change
from fermi_mcts._default.follow_up_grammar import next_change
from fermi_mcts._default.follow_up_writers import MOST_ROWS, Lesson, follow_up_prompt, read_lessons
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._errors import InputError
from fermi_mcts._models.grammar import follows
from fermi_mcts._sheet import compute, unit_warnings

STEM = "follow_ups"


def files() -> list[Path]:
    return sorted(Path(__file__).with_name("sheets").glob(f"{STEM}*.txt"))


def lessons() -> list[Lesson]:
    return [each for path in files() for each in read_lessons(path.read_text(encoding="utf-8"))]


def training_texts() -> list[tuple[str, str]]:
    return [
        (
            follow_up_prompt(each.earlier, each.request, adapted=True).text,
            "".join(f"{row}\n" for row in each.reply),
        )
        for each in lessons()
    ]


def fault(block: str) -> str | None:
    """The first among a sheet's follow-ups."""
    request = "The earlier sheet"
    try:
        for lesson in read_lessons(block):
            request = lesson.request
            check(lesson)
    except InputError as error:
        return f"{request}: {error}"
    return None


def check(lesson: Lesson) -> None:
    """Raises `InputError` unless a model could write the reply, and it gives a sound sheet."""
    earlier, request, rows = lesson.earlier, lesson.request, lesson.reply
    if len(rows) > MOST_ROWS:
        raise InputError(f"It has more than {MOST_ROWS} rows.")
    for place, row in enumerate(rows):
        change = Change.to(earlier, request, rows[:place])
        if not follows(next_change(change, not place, numbers_of(request)), row):
            raise InputError(f"The grammar does not allow {row!r}.")
    if rows[0] in REFUSALS:
        return
    if (sheet := change.finished()) == earlier:
        raise InputError("It changes nothing.")
    compute(sheet).check()
    if warnings := unit_warnings(compute(sheet)):
        raise InputError(warnings[0])
