"""A chat model's reply as plain rows, without the ways in which such models dress a line."""

import re
from collections.abc import Iterable, Iterator

from fermi_mcts._default.sheet_prompts import GUESS
from fermi_mcts._sheet import ANSWER, folded
from fermi_mcts._text import one_line

_MARKUP = re.compile(r"^(?:[-*•>]|\d+[.)]) +|\*\*(?=\w)|(?<=[\w:])\*\*(?= ?[=:]|$| [^\d(])|`")
_REMARK = re.compile(r" (?:#|//).*| \([A-Za-z][^()\[\]*/+]*\)\.?$|[.,;]$")
_HEAD = re.compile(r"(want|route|plan|aside) ?[:=] ?(.*)", re.IGNORECASE)
_LINE = re.compile(r"\[?([^=\[\]]+?)\]?(?: ?:[^=]*)? ?[=≈] ?([^=≈]+)(?:[=≈].*)?")
_ROUGHLY = re.compile(r"^(?:about|around|roughly|approx\w*\.?) |^~ ?", re.IGNORECASE)
_DECLARED = re.compile(r"\[([^\[\]:]+?) ?: ?([^\[\]]*)\]")


def plain_rows(reply: str, known: Iterable[str]) -> Iterator[str]:
    """Rows that are only talk are passed over. `known` names the lines that stand above."""
    names = list(known)
    for written in reply.splitlines():
        row = _REMARK.sub("", _MARKUP.sub("", one_line(written))).strip()
        if head := _HEAD.fullmatch(row):
            yield f"{head[1].lower()}: {head[2].strip('[]')}"
        elif line := _LINE.fullmatch(row):
            name = ANSWER if folded(line[1]) == ANSWER else line[1]
            for used, unit in _DECLARED.findall(line[2]):  # "[pianos per tuner: pianos/tuner]"
                if folded(used) not in map(folded, names):
                    names.append(used)
                    yield f"{used} = ? {unit}"
            value = _ROUGHLY.sub(GUESS, _DECLARED.sub(r"[\1]", line[2].strip()))
            yield f"{name} = {_bracketed(value, names)}"
            names.append(name)


def _bracketed(value: str, names: list[str]) -> str:
    """Names that stand between operators without their brackets. After a number, it is a unit."""
    if not names or re.match(rf"{GUESS}|\?|\W?[\d.,]+ ?[^\d\s.,*/+(×-]", value):
        return value
    spelt = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    bare = re.compile(rf"\[[^\]]*\]|(?<!\w)({spelt})(?!\w)", re.IGNORECASE)
    return bare.sub(lambda found: f"[{found[1]}]" if found[1] else found[0], value)
