"""What a call cost: by the server's count where it has one, and otherwise by an estimate."""

from fermi_mcts._models.protocol import Cost
from fermi_mcts._models.server.bodies import Choice, Completion
from fermi_mcts._models.server.chat import Messages, likely_prompt_tokens, likely_tokens

NO_USAGE = "The server does not count tokens, so they are estimated."
TRUNCATED = "The server counted far fewer prompt tokens than were sent, and may have cut a prompt."


def cost_of(completion: Completion, messages: Messages, limit: int) -> tuple[Cost, list[str]]:
    """The cost, and what is doubtful about it."""
    usage, sent = completion.usage, likely_prompt_tokens(messages)
    lengths = [_length(choice, limit) for choice in completion.choices]
    if not usage.prompt_tokens or usage.completion_tokens is None:
        return Cost(sent, sum(lengths)), [NO_USAGE]
    generated = usage.completion_tokens + usage.unlisted_tokens
    if completion.timings:  # llama-server counts the first choice alone.
        generated = max(generated, min(generated, limit) + sum(lengths[1:]))
    cost = Cost(max(0, usage.prompt_tokens - completion.cached_tokens), generated)
    return cost, [TRUNCATED] * (usage.prompt_tokens < sent / 3)


def _length(choice: Choice, limit: int) -> int:
    text = choice.message.thought + choice.message.answer
    return limit if choice.met_limit else min(limit, likely_tokens(text) + 1)
