"""A prompt laid out as a chat, and its size in tokens that we cannot count."""

import math
import re

from fermi_mcts._models.protocol import Prompt, Request
from fermi_mcts._models.server.bodies import Lines

Messages = list[dict[str, str]]

TOKENS_PER_TURN = 12
"""More than any chat template spends on marking one message."""

_JSON_WANTED = 'Reply in JSON, with a string for each line: {"lines": ["...", "..."]}'
_TOKEN_EACH = re.compile(r"[^A-Za-z ]")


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
