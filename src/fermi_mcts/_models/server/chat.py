"""A prompt laid out as a chat, its likely size, and the chat's reply read as a continuation."""

import math
import re
from collections.abc import Sequence
from itertools import dropwhile

from pydantic import ValidationError

from fermi_mcts._language.mentions import find_quantities
from fermi_mcts._models.protocol import Prompt, Request
from fermi_mcts._models.server.responses import Lines
from fermi_mcts._text import MONEY_SIGNS

Messages = list[dict[str, str]]

TOKENS_PER_TURN = 12
"""More than any chat template spends on marking one message."""

_JSON_WANTED = 'Reply in JSON, with a string for each line: {"lines": ["...", "..."]}'
_TOKEN_EACH = re.compile(r"[^A-Za-z ]")
_FENCE = re.compile(r"\s*(?:```\w*|---+|\$\$|\\[\[\]])\s*")
_BULLET = re.compile(r"^(?:[-*•>]|#+|\d{1,2}[.)](?=.*=)) +")
_BOLD = r"(?<![\w)\]])\*\*({})\*\*"
_BOLD_WORDS = re.compile(_BOLD.format(rf"[^\d\s{MONEY_SIGNS}~≈*](?:(?!\*\*).)*"))
_BOLD_FIGURE = re.compile(_BOLD.format(r"[^*]*\d[^*]*"))
_SUBSTANCE = re.compile(r"[\d=\[]")


def chat_for(request: Request, *, as_json: bool = False) -> Messages:
    """Examples become turns. There is no system message or prefill, which some servers lack."""
    prompt = request.prompt
    turns = [
        turn
        for query, reply in prompt.examples
        for turn in (("user", query.strip()), ("assistant", _written(reply, as_json)))
    ]
    turns.append(("user", _last_turn(prompt, single_line="\n" in request.stop)))
    opening = [prompt.instruction, _JSON_WANTED * as_json, turns[0][1]]
    turns[0] = ("user", "\n\n".join(filter(None, opening)))
    return [{"role": role, "content": content} for role, content in turns]


def _written(reply: str, as_json: bool) -> str:
    return Lines(lines=reply.strip().split("\n")).model_dump_json() if as_json else reply.strip()


def _last_turn(prompt: Prompt, *, single_line: bool) -> str:
    if not prompt.lead:
        return prompt.query.strip()
    if not single_line:
        wanted = "the rest"
    else:
        wanted = "the next line" if prompt.lead.endswith("\n") else "the rest of the last line"
    return (
        f"{prompt.query.strip()}\n\n"
        f"Write only {wanted} of your reply. So far it reads:\n{prompt.lead.strip()}"
    )


def most_prompt_tokens(messages: Messages) -> int:
    """No token is shorter than a byte."""
    return sum(TOKENS_PER_TURN + len(message["content"].encode()) for message in messages)


def likely_prompt_tokens(messages: Messages) -> int:
    return sum(TOKENS_PER_TURN // 2 + likely_tokens(message["content"]) for message in messages)


def likely_tokens(text: str) -> int:
    """On the high side: a token for each digit, sign or kanji, and for four other characters."""
    singles = len(_TOKEN_EACH.findall(text))
    return singles + math.ceil((len(text) - singles) / 4)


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
    last = _last_figure(lines)
    lines = [_after(query[-1], line) for line in lines if line and _bare(line) not in echoes]
    if begun and not lines and "=" not in last and _bare(last) == _bare(_last_figure(written)):
        lines = [last]  # It had given its result in a sentence, and says that again.
    # A model may start over in its own words. What counts is from where it reaches the lead's end.
    start = next((place for place, line in enumerate(lines) if _after(begun, line) != line), 0)
    lines = [_after(begun, line) for line in lines[start : start + 1]] + lines[start + 1 :]
    return list(dropwhile(lambda line: line.endswith(":"), filter(None, lines)))


def _last_figure(lines: list[str]) -> str:
    return next(filter(_SUBSTANCE.search, reversed(lines)), "")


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
