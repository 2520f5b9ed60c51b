"""A prompt laid out as a chat, and its size in tokens that we cannot count."""

import math
import re

from fermi_mcts._models.protocol import Prompt, Request

Messages = list[dict[str, str]]

TOKENS_PER_TURN = 12
"""More than any chat template spends on marking one message."""

_TOKEN_EACH = re.compile(r"[^A-Za-z ]")


def chat_for(request: Request) -> Messages:
    """Examples become turns. There is no system message or prefill, which some servers lack."""
    prompt = request.prompt
    turns = [
        turn
        for query, reply in prompt.examples
        for turn in (("user", query.strip()), ("assistant", reply.strip()))
    ]
    turns.append(("user", _last_turn(prompt, single_line="\n" in request.stop)))
    turns[0] = ("user", f"{prompt.instruction}\n\n{turns[0][1]}".strip())
    return [{"role": role, "content": content} for role, content in turns]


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
