"""The line editor, with its history file and its completions."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.output import create_output

from fermi_mcts._sheet import Sheet, folded
from fermi_mcts._text import one_line

_FILE = re.compile(r"(?:save|export|open) (.*)")
_NAMES = (
    (re.compile(r".*\[([^\[\]]*)"), "]"),
    (re.compile(r"(?:split|remove) (.*)"), ""),
    (re.compile(r"(?:case [^:]*: *|[-+*/] *)?([^=]*)"), " = "),
)
"""Where a name is being typed, and what follows it there."""


def line_editor(
    sheet: Callable[[], Sheet | None], commands: Mapping[str, str], *, kept: bool
) -> PromptSession[str]:
    return PromptSession(
        history=_history() if kept else InMemoryHistory(),
        completer=_Names(sheet, commands),
        complete_while_typing=False,
        reserve_space_for_menu=5,
        output=create_output(sys.stderr),  # Standard output holds only results.
    )


class _Names(Completer):
    def __init__(self, sheet: Callable[[], Sheet | None], commands: Mapping[str, str]) -> None:
        self._sheet, self._commands = sheet, commands

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.current_line_before_cursor
        if file := _FILE.fullmatch(typed):
            yield from PathCompleter(expanduser=True).get_completions(Document(file[1]), event)
            return
        places = ((found[1], end) for place, end in _NAMES if (found := place.fullmatch(typed)))
        if (sheet := self._sheet()) and (place := next(places, None)):
            begun, end = place
            end = "" if end.strip() in document.text_after_cursor[:1].split() else end
            for line in sheet.lines:
                if f" {folded(begun)}" in f" {folded(line.name)}" or (
                    not begun.isascii() and folded(begun) in folded(line.name)
                ):
                    name, value = one_line(line.name), one_line(line.text)[:40]
                    yield Completion(name + end, -len(begun), name, value)
        for usage, about in self._commands.items():
            word, space, _ = usage.partition(" ")
            if word.startswith(typed):
                yield Completion(word + space, -len(typed), usage, about)


class _KeptHistory(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):  # A full disk must not cost the line that was typed.
            super().store_string(string)


def _history() -> History:
    """Only its owner may read the file. `FERMI_HISTORY` moves it, or if empty turns it off."""
    usual = platformdirs.user_state_path("fermi-mcts") / "history"
    with suppress(OSError):
        if named := os.environ.get("FERMI_HISTORY", str(usual)):
            Path(named).parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(named, os.O_CREAT | os.O_RDWR, 0o600))
            return _KeptHistory(named)
    return InMemoryHistory()
