"""From a chat model's reply to the bare continuation that a completion model would have written."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from fermi_mcts._language import find_quantities
from fermi_mcts._models.protocol import Prompt, Request

_THINKING = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)
_FENCE = re.compile(r"\s*(?:```\w*|---+|\$\$|\\[\[\]])\s*")
_BULLET = re.compile(r"^(?:[-*•>]|#+|\d{1,2}[.)](?=.*=)) +")
_BOLD = r"(?<![\w)\]])\*\*({})\*\*"
_BOLD_WORDS = re.compile(_BOLD.format(r"[^\d\s$€£¥~≈*](?:(?!\*\*).)*"))
_BOLD_FIGURE = re.compile(_BOLD.format(r"[^*]*\d[^*]*"))
_SUBSTANCE = re.compile(r"[\d=\[]")


def markers(stops: Sequence[str]) -> list[str]:
    """The stops that surely end a reply, such as "</answer>". A comma or line break may not."""
    return [stop for stop in stops if len(stop.strip()) > 4]


def continuation(reply: str, request: Request, *, met_limit: bool) -> str:
    """Empty if the reply holds none, or if the limit may have cut it short."""
    text = _THINKING.sub("", reply).lstrip()
    ends = [text.index(marker) for marker in markers(request.stop) if marker in text]
    if ends:
        text, met_limit = text[: min(ends)], False
    lines = _own_lines(text, request.prompt)
    if "\n" not in request.stop:
        return "" if met_limit else re.sub(r"(?<=:)\n", " ", "\n".join(lines))
    if not lines:
        return ""
    place = _answering_line(lines, request.prompt)
    kept = _before_commentary(lines[place], request.stop)
    is_last = place == len(lines) - 1 and not text.endswith("\n")
    return "" if met_limit and is_last and kept == lines[place] else kept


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


def _answering_line(lines: list[str], prompt: Prompt) -> int:
    """Where the examples give figures or formulas, a line with neither is small talk."""
    if any(_SUBSTANCE.search(reply) for _, reply in prompt.examples):
        for place, line in enumerate(lines):
            if _SUBSTANCE.search(line) and not line.endswith(":"):
                return place
    return 0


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
