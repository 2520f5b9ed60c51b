"""Reading typed lines: with history and completion at a terminal, and plainly from a pipe."""

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from fermi_mcts._cli.terminal import err
from fermi_mcts._sheet import Sheet
from fermi_mcts._text import one_line

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession


class Keyboard:
    def __init__(self, sheet: Callable[[], Sheet | None], commands: Mapping[str, str]) -> None:
        """Tab completes the names of the `sheet` in hand, and the keys of `commands`."""
        self._sheet, self._commands = sheet, commands
        self.is_live = sys.stdin.isatty()

    def read(self, prompt: str, *, is_reply: bool = False) -> str:
        """One line, or all that was pasted. Raises `EOFError` and `KeyboardInterrupt`.

        A reply to our question stays out of the history, where it would make no sense.
        """
        prompt = one_line(prompt) + " " if prompt else ""
        if self.is_live and sys.stderr.isatty():
            return self._editors[is_reply].prompt([("bold", prompt)]).strip()
        err.print(prompt, end="", soft_wrap=True)
        line = sys.stdin.readline()
        if prompt and not (line and self.is_live):
            err.line()
        if not line:
            raise EOFError
        return line.strip()

    def confirm(self, question: str, *, ended: bool) -> bool:
        """`ended` is what Ctrl-D means here."""
        try:
            return self.read(f"{question} [y/N]", is_reply=True).lower() in ("y", "yes")
        except EOFError:
            return ended
        except KeyboardInterrupt:
            return False

    @cached_property
    def _editors(self) -> list["PromptSession[str]"]:
        from fermi_mcts._cli.line_editor import line_editor  # Other commands start sooner for it.

        return [
            line_editor(self._sheet, self._commands, kept=True),
            line_editor(self._sheet, {}, kept=False),
        ]
