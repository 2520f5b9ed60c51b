"""What a call cost: by the server's count where it has one, and otherwise by an estimate."""

from fermi_mcts._models.protocol import Cost
from fermi_mcts._models.server.bodies import Choice, Completion, Usage
from fermi_mcts._models.server.chat import Messages, likely_prompt_tokens, likely_tokens

NO_USAGE = "The server does not count tokens, so they are estimated."
UNDERCOUNT = "The server counts the tokens of one sample in a request, so the rest are estimated."
CACHE_UNKNOWN = "The server does not say which prompt tokens it had cached, so all are counted."
TRUNCATED = "The server counted far fewer prompt tokens than were sent, and may have cut a prompt."


def cost_of(completion: Completion, messages: Messages, limit: int) -> tuple[Cost, list[str]]:
    """The cost, and what is doubtful about it."""
    usage = completion.usage or Usage()
    sent = likely_prompt_tokens(messages)
    lengths = [_length(choice, limit) for choice in completion.choices]
    if not usage.prompt_tokens or usage.completion_tokens is None:
        return Cost(sent, sum(lengths)), [NO_USAGE]

    generated, notes = usage.completion_tokens, []
    if completion.timings and len(lengths) > 1:
        generated = max(generated, min(generated, limit) + sum(lengths[1:]))
        notes.append(UNDERCOUNT)
    if completion.cached_tokens is None:
        notes.append(CACHE_UNKNOWN)
    if usage.prompt_tokens < sent / 3:
        notes.append(TRUNCATED)
    return Cost(max(0, usage.prompt_tokens - (completion.cached_tokens or 0)), generated), notes


def _length(choice: Choice, limit: int) -> int:
    message = choice.message
    text = (message.reasoning or message.reasoning_content or "") + (message.content or "")
    return limit if choice.met_limit else min(limit, likely_tokens(text) + 1)
