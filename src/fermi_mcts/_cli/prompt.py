"""The prompt: ask a question, correct and extend its sheet, undo, and keep the result."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from fermi_mcts._api import Estimate, estimate_of, load, recomputed
from fermi_mcts._api.result import run_file, with_work_of
from fermi_mcts._cli.amendments import amended, completed, is_amendment
from fermi_mcts._cli.display import print_estimate
from fermi_mcts._cli.keyboard import Keyboard
from fermi_mcts._cli.terminal import complain, out, remark
from fermi_mcts._errors import FermiError, FileTakenError, InputError
from fermi_mcts._export import FORMATS, render
from fermi_mcts._export.formats import file_name
from fermi_mcts._files import Destination
from fermi_mcts._language.hints import is_follow_up
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._sheet import Sheet, compute, folded, open_sheet, over_period, write_line
from fermi_mcts._sheet.rows import Misfit
from fermi_mcts._text import one_line
from fermi_mcts._units import physical

RUN = ".json"
COMMANDS = {
    "undo": "undo the last change or question",
    "redo": "redo it",
    "show": "show the estimate again",
    "lines": "show its lines, as you would type them",
    "split NAME": "have the model break a line down",
    "save FILE": "save a run file",
    "export FILE": f"write {', '.join(FORMATS)}",
    "open FILE": "open a run file or a .fermi sheet",
    "new": "begin a blank sheet",
    "help": "show this list",
    "quit": "leave; so does Ctrl-D",
}
_AMENDMENTS = {
    "vans = 60": "change a line, or add one; = ? asks the model",
    "+ insurance = €900/year": "add a line to the answer; also - * /",
    "and in France?": "have the model change the sheet; also what if, add, per",
    "want: EUR/month": "change the answer's unit",
    "above: 300k": "show the chance of exceeding a figure",
    "case high: vans = 80": "add a scenario",
}
_NO_LINES = "This figure rests on prose, and has no lines. Type new to begin a sheet."
_FILE = re.compile(r"(save|export|open)(?: +(\S*[^\s?？]|.*\.[a-z]{2,8}[\"']?))?", re.IGNORECASE)


@dataclass(frozen=True)
class ModelCalls:
    """What the prompt needs a model for."""

    ask: Callable[[str, Estimate | None], Estimate]
    """A question, or a follow-up on an estimate."""
    fill: Callable[[Sheet], Estimate]
    split: Callable[[Estimate, str], Estimate]


class Repl:
    def __init__(self, calls: ModelCalls, *, seed: int, as_json: bool, overwrite: bool) -> None:
        self._calls, self._seed, self._as_json = calls, seed, as_json
        self._overwrite = overwrite
        self._keyboard = Keyboard(lambda: self._sheet, COMMANDS)
        self._past: list[Estimate | None] = [None]
        """Each state, down to the one in hand. None is a blank sheet."""
        self._undone: list[Estimate | None] = []
        self._kept: list[Estimate] = []
        """Those that hold no work of the person's, or that a file holds."""
        self._files: dict[int, dict[Path, Destination]] = {}
        """By a state's id, the files that hold its estimate, which its other states share."""

    def run(self) -> bool:
        """Until the input ends. Returns whether every line went well."""
        is_live, went_well = self._keyboard.is_live, True
        if is_live:
            remark("Ask a question, or type help. Ctrl-D leaves.")
        while True:
            try:
                typed = self._keyboard.read("fermi>" if is_live else "")
                if typed.lower() in ("quit", "exit"):
                    raise EOFError
                if typed:
                    self._execute(typed)
            except (FermiError, PermissionError) as error:
                complain(str(error))
                went_well = False
            except KeyboardInterrupt:
                if not is_live:
                    raise
                remark("Interrupted. Ctrl-D leaves.")
            except EOFError:
                if not is_live or self._may_leave():
                    return went_well

    @property
    def _estimate(self) -> Estimate:
        if (estimate := self._past[-1]) is None:
            raise InputError("There is no estimate yet. Ask a question, or open a file.")
        return estimate

    @property
    def _sheet(self) -> Sheet | None:
        """All the lines that may be typed over, a second opinion's among them."""
        if not ((estimate := self._past[-1]) and estimate.sheet):
            return None
        others = estimate.second_opinion.lines if estimate.second_opinion else ()
        return Sheet(lines=(*estimate.sheet.lines, *others))

    def _execute(self, typed: str) -> None:
        word, _, rest = typed.partition(" ")
        plain: dict[str, Callable[[], None]] = {
            "undo": self._undo,
            "redo": self._redo,
            "show": lambda: self._show(self._estimate, titled=True),
            "lines": self._list,
            "new": lambda: self._take(None),
            "help": _help,
        }
        if typed.lower() in plain:
            plain[typed.lower()]()
        elif file := _FILE.fullmatch(typed):
            self._use_file(file[1].lower(), (file[2] or "").strip("\"'"))
        elif is_amendment(typed, self._sheet):
            self._amend(typed)
        elif word == "split" and not rest.endswith(("?", "？")):
            self._take(self._calls.split(self._estimate, rest))
        elif not rest and (near := get_close_matches(word, [*plain, "save", "quit"], 1, 0.75)):
            raise InputError(f"There is no command {word!r}. Nearest: {near[0]}.")
        elif self._past[-1] and is_follow_up(typed):
            self._take(self._calls.ask(one_line(typed), self._estimate))
        else:
            self._kept.append(found := self._calls.ask(one_line(typed), None))
            self._take(found, is_new=True)

    def _amend(self, typed: str) -> None:
        estimate = self._past[-1]
        if estimate and estimate.sheet is None:
            raise InputError(_NO_LINES)
        old = _edited_by(estimate, typed) if estimate else Sheet()
        sheet = amended(old, typed)
        if self._keyboard.is_live:
            try:
                sheet = completed(sheet, self._keyboard)
            except EOFError:
                raise InputError("Left as it was.") from None
        if sheet.question != old.question:
            estimate = None
        sheet = over_period(sheet, wanted_unit(sheet.question).period)
        if typed[0] in "*/×÷" and _is_misfit(sheet):
            sheet = sheet.model_copy(update={"want": None})
            compute(sheet).check()
            remark("The answer now measures something else. Type undo if that is a slip.")
        self._take(self._computed(sheet, estimate))
        _remark_on_near_names(old, sheet)

    def _computed(self, sheet: Sheet, earlier: Estimate | None) -> Estimate:
        if any(row.line.is_unknown for row in compute(sheet).used):
            found = self._calls.fill(sheet)
            if earlier is None or found.sheet is None:
                return found
            sheet, earlier = found.sheet, with_work_of(earlier, found)
        if earlier is None or earlier.computed is None:
            return estimate_of(sheet, self._seed)
        if (unit := compute(sheet).answer.unit).powers != earlier.computed.answer.unit.powers:
            earlier = earlier.model_copy(update={"unit": physical(unit)})
        return recomputed(earlier, sheet)

    def _take(
        self, estimate: Estimate | None, *, titled: bool = False, is_new: bool = False
    ) -> None:
        last = self._past[-1]
        goes_on = last and estimate and last.question == estimate.question and not is_new
        self._files[id(estimate)] = self._files[id(last)] if goes_on else {}
        self._past.append(estimate)
        self._undone.clear()
        self._show(estimate, titled=titled)

    def _undo(self) -> None:
        if len(self._past) == 1:
            raise InputError("There is nothing to undo.")
        self._undone.append(self._past.pop())
        self._show(self._past[-1], titled=True)

    def _redo(self) -> None:
        if not self._undone:
            raise InputError("There is nothing to redo.")
        self._past.append(self._undone.pop())
        self._show(self._past[-1], titled=True)

    def _show(self, estimate: Estimate | None, *, titled: bool) -> None:
        if estimate is None:
            remark("A blank sheet. Type name = value, or ask a question.")
            return
        if titled and estimate.question:
            remark(estimate.question)
        print_estimate(estimate, as_json=self._as_json)
        out.line(int(self._keyboard.is_live and not self._as_json))

    def _list(self) -> None:
        estimate = self._estimate
        if estimate.sheet is None:
            raise InputError(_NO_LINES)
        for sheet in filter(None, (estimate.sheet, estimate.second_opinion)):
            if sheet is estimate.second_opinion:
                remark("The second opinion, which takes over if you change a line of it:")
            out.print("\n".join(map(write_line, sheet.lines)), end="\n\n", soft_wrap=True)

    def _use_file(self, command: str, name: str) -> None:
        if command == "open":
            self._open(name)
            return
        estimate, usual = self._estimate, RUN if command == "save" else ".xlsx"
        files = self._files[id(estimate)]
        earlier = [each.path for each in files.values() if each.path.suffix == usual]
        default = Path(file_name(estimate.question, "json" if usual == RUN else "xlsx"))
        path = _path(name) if name else earlier[-1] if earlier else default
        path = path if path.suffix or path.is_dir() else path.with_suffix(usual)
        if (suffix := path.suffix.lower()) not in (RUN, *FORMATS):
            raise InputError(f"A file's name ends in one of: {', '.join([RUN, *FORMATS])}.")
        destination = files.get(path.resolve())
        if not (destination and destination.is_unchanged):
            destination = self._destination(path)
        if destination is None:
            remark("Not written.")
            return
        destination.write(run_file(estimate) if suffix == RUN else render(estimate, suffix))
        self._kept.append(estimate)
        files[path.resolve()] = destination
        remark(f"Wrote {path}.")

    def _destination(self, path: Path) -> Destination | None:
        """Where to write. Before a file is replaced, a person is asked, and a script is refused."""
        try:
            return Destination(path, overwrite=self._overwrite)
        except FileTakenError:
            if not self._keyboard.is_live:
                raise
        agrees = self._keyboard.confirm(f"Replace {path}?", ended=False)
        return Destination(path, overwrite=True) if agrees else None

    def _open(self, name: str) -> None:
        if not name:
            raise InputError("Name a run file or a sheet, as in: open fleet.fermi")
        path = _path(name)
        is_run = path.suffix.lower() == RUN
        estimate = load(path) if is_run else self._computed(open_sheet(path), None)
        self._kept.append(estimate)
        self._take(estimate, titled=True, is_new=True)
        if is_run:  # An export would not keep all that a person typed in a sheet's file.
            with suppress(FermiError):
                self._files[id(estimate)][path.resolve()] = Destination(path, overwrite=True)

    def _may_leave(self) -> bool:
        """Whether to leave, asking first if the last state of any estimate is unsaved."""
        ends = [
            state
            for state, after in zip(self._past, [*self._past[1:], None], strict=True)
            if state and not (after and after.question == state.question)
        ]
        lost = [each for each in ends if not any(each is kept for kept in self._kept)]
        if not lost:
            return True
        if lost[-1] is not self._past[-1]:
            remark("An earlier estimate has changes that no file holds. Type undo to return to it.")
        return self._keyboard.confirm("Leave without saving your changes?", ended=True)


def _edited_by(estimate: Estimate, typed: str) -> Sheet:
    """The sheet that a typed line changes: the estimate's own, or its second opinion."""
    name = folded(typed.partition("=")[0])
    for sheet in (estimate.sheet, estimate.second_opinion):
        if sheet and name in [folded(line.name) for line in sheet.lines]:
            return sheet
    return estimate.sheet or Sheet()


def _is_misfit(sheet: Sheet) -> bool:
    return any(isinstance(error.__cause__, Misfit) for error in compute(sheet).errors.values())


def _remark_on_near_names(old: Sheet, new: Sheet) -> None:
    """Say so if a new line goes unused, since it may be a slip for an old one."""
    names, used = [line.name for line in old.lines], {row.line.name for row in compute(new).used}
    for name in [line.name for line in new.lines if line.name not in (*names, *used)][:1]:
        near = get_close_matches(name, names, 1) or [each for each in names if name in each]
        if near:
            remark(f"{name!r} is a new line. If you meant {near[0]!r}, type undo.")
        else:
            remark(f"To bring it into the answer, type * [{name}] or + [{name}].")


def _help() -> None:
    usages = _AMENDMENTS | COMMANDS
    out.print("Ask a question, and then change its sheet. Tab completes names.")
    for usage, about in usages.items():
        out.print(f"  {usage:<{max(map(len, usages))}}  {about}", soft_wrap=True)
    out.line()


def _path(name: str) -> Path:
    if len(name.encode(errors="replace")) > 250 or name != one_line(name):
        raise InputError("That cannot be a file's name.")
    return Path(os.path.expanduser(name))
