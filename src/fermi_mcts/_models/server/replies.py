"""From a chat model's reply to the bare continuation that a completion model would have written."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from pydantic import ValidationError

from fermi_mcts._language import find_quantities
from fermi_mcts._models.protocol import Prompt, Request
from fermi_mcts._models.server.bodies import Lines
from fermi_mcts._text import MONEY_SIGNS

_FENCE = re.compile(r"\s*(?:```\w*|---+|\$\$|\\[\[\]])\s*")
_BULLET = re.compile(r"^(?:[-*•>]|#+|\d{1,2}[.)](?=.*=)) +")
_BOLD = r"(?<![\w)\]])\*\*({})\*\*"
_BOLD_WORDS = re.compile(_BOLD.format(rf"[^\d\s{MONEY_SIGNS}~≈*](?:(?!\*\*).)*"))
_BOLD_FIGURE = re.compile(_BOLD.format(r"[^*]*\d[^*]*"))
_SUBSTANCE = re.compile(r"[\d=\[]")


def continuation(text: str, request: Request) -> str:
    """What a finished reply adds to the prompt. With no stop and no lead, that is all of it."""
    if not request.stop and not request.prompt.lead:
        return _listed(text) if request.structured else text
    # A marker such as "</answer>" surely ends a reply. A comma or a line break may not.
    for marker in (stop for stop in request.stop if len(stop.strip()) > 4):
        text = text.partition(marker)[0]
    lines = _own_lines(text, request.prompt)
    if "\n" not in request.stop:
        return re.sub(r"(?<=:)\n", " ", "\n".join(lines))
    return _before_commentary(_answering_line(lines, request.prompt), request.stop) if lines else ""


def _listed(text: str) -> str:
    """A server may take a schema and ignore it, so the JSON may be fenced, or absent."""
    try:
        listed = Lines.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:
        return text
    return "\n".join(listed.lines)


def _own_lines(text: str, prompt: Prompt) -> list[str]:
    """Without markup, a preamble, or what the prompt has already said."""
    *written, begun = prompt.lead.split("\n")
    query = prompt.query.strip().split("\n")
    echoes = {_bare(line) for line in (*query, *written)}
    lines = [_plain(line) for line in text.splitlines() if not _FENCE.fullmatch(line)]
    lines = [_after(query[-1], line) for line in lines if line and _bare(line) not in echoes]
    # A model may start over in its own words. What counts is from where it reaches the lead's end.
    start = next((place for place, line in enumerate(lines) if _after(begun, line) != line), 0)
    lines = [_after(begun, line) for line in lines[start : start + 1]] + lines[start + 1 :]
    return list(dropwhile(lambda line: line.endswith(":"), filter(None, lines)))


def _plain(line: str) -> str:
    """A bold figure stays bold, since that marks it as the answer among others."""
    return _BULLET.sub("", _BOLD_WORDS.sub(r"\1", line.replace("`", "")).strip())


def _bare(line: str) -> str:
    return "".join(_plain(line).casefold().split())


def _after(echo: str, line: str) -> str:
    """The line without `echo` at its start, whatever the case and spacing."""
    pattern = r"\s*".join(map(re.escape, _plain(echo).split()))
    # An echo never ends inside a word.
    found = re.match(rf"{pattern}(?!(?<=\w)\w)", line, re.IGNORECASE)
    return line[found.end() :].strip() if found else line


def _answering_line(lines: list[str], prompt: Prompt) -> str:
    """Where the examples give figures or formulas, a line with neither is small talk."""
    if any(_SUBSTANCE.search(reply) for _, reply in prompt.examples):
        for line in lines:
            if _SUBSTANCE.search(line) and not line.endswith(":"):
                return line
    return lines[0]


def _before_commentary(line: str, stops: Sequence[str]) -> str:
    """Cut at a stop such as ", ", but never before the line's figure."""
    cuts = sorted(found.start() for stop in stops for found in re.finditer(re.escape(stop), line))
    if not cuts:
        return line
    if bold := _BOLD_FIGURE.search(line):
        cuts = [cut for cut in cuts if cut >= bold.end()]
    elif (start := _first_figure(line)) is not None:
        cuts = [cut for cut in cuts if cut > start]
    return line[: cuts[0]] if cuts else line


def _first_figure(line: str) -> int | None:
    """Digits outrank words, as in "Here is one guess, about 40", and anything outranks a year."""
    try:
        mentions = find_quantities(line)
    except ValueError:
        return None
    ranked = [(each.is_year, line[each.start].isalpha(), each.start) for each in mentions]
    return min(ranked)[-1] if ranked else None
