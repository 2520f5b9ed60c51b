"""The command in a real pseudo-terminal, with the scripted model, read off an emulated screen."""

import os
import sys
import time
from pathlib import Path

import pexpect
import pyte

TAB, UP, CTRL_C, CTRL_D, CLEAR = "\t", "\x1b[A", "\x03", "\x04", "\x15"
PATIENCE = 60
SCRIPTED = """
from scripted import ScriptedModel
from fermi_mcts.__main__ import main
raise SystemExit(main(opener=lambda _: ScriptedModel()))
"""


class Terminal:
    def __init__(self, folder, *arguments):
        paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
        own = {"TERM": "xterm", "PYTHONPATH": paths, "FERMI_HISTORY": str(folder / "history")}
        self._child = pexpect.spawn(
            sys.executable,
            ["-c", SCRIPTED, *map(str, arguments)],
            cwd=folder,
            env=os.environ | own,
            dimensions=(300, 100),
            encoding="utf-8",
        )
        self._screen = pyte.Screen(100, 300)
        self._screen.write_process_input = self._child.send  # It is asked where the cursor is.
        self._stream = pyte.Stream(self._screen)

    @property
    def text(self):
        return "\n".join(row.rstrip() for row in self._screen.display).rstrip()

    def keys(self, keys, until):
        """Type, and wait until the cursor's line reads `until`. Returns what has appeared."""
        start = self._screen.cursor.y
        self._child.send(keys)
        deadline = time.monotonic() + PATIENCE
        while True:
            row = self._screen.cursor.y
            has_moved = row > start or not keys.endswith(("\r", CTRL_C))
            if has_moved and self._screen.display[row].rstrip() == until:
                return "\n".join(self.text.splitlines()[start:])
            assert time.monotonic() < deadline, self.text
            self._read()

    def enter(self, line, until="fermi>"):
        return self.keys(line + "\r", until)

    def status(self, keys):
        """Type what ends the command."""
        self._child.send(keys)
        self._child.expect(pexpect.EOF, timeout=PATIENCE)
        self._stream.feed(self._child.before)
        self._child.close()
        return self._child.exitstatus

    def wait_for(self, pattern):
        """Until the command has written this, however soon it takes it back."""
        self._child.expect(pattern, timeout=PATIENCE)
        self._stream.feed(self._child.before + self._child.after)

    def close(self):
        self._child.close(force=True)

    def _read(self):
        try:
            self._stream.feed(self._child.read_nonblocking(65536, timeout=0.2))
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            raise AssertionError(f"The command ended:\n{self.text}") from None
