"""A model that replies from a script, for testing logic."""

import re
from itertools import cycle, islice

from fermi_mcts._models import Cost, Reply

TUNERS = "How many piano tuners work in Chicago?"
TUNERS_SCRIPT = {
    "F: count =": [
        " [population of Chicago] * [pianos per person] / [pianos per tuner]",
        " [population of Chicago] / [people per piano tuner]",
        " [population of Chicago] * [pianos per person] / [pianos per tuner]",
    ],
    "population of Chicago:": ["2.7 million"],
    "pianos per person:": ["0.02", "0.02", "0.05", "0.01"],
    "pianos per tuner:": ["600", "600", "1,000"],
    "people per piano tuner:": ["20,000"],
    "A:": ["50"],
}
"""With `facts=False`, the answer is 2.7 million * 0.02 / 600 = 90."""


def cue(request):
    """The prompt, with "population of Chicago:" for the sentence that asks for that guess."""
    return re.sub(" is about$", ":", request.prompt.text)


class ScriptedModel:
    """Replies by how the prompt ends, with the script's texts in turn; otherwise with nothing."""

    name = fingerprint = "scripted"
    adapter = None

    def __init__(self, script=TUNERS_SCRIPT):
        self.script = script
        self.requests = []

    def generate(self, requests):
        self.requests += requests
        return [self._reply(request) for request in requests]

    def most_tokens(self, request):
        return 10 + request.samples * request.limit

    def reset(self):
        pass

    def _reply(self, request):
        text = cue(request)
        if callable(self.script):
            texts = self.script(request)
        else:
            texts = next((self.script[end] for end in self.script if text.endswith(end)), [""])
        samples = tuple(islice(cycle(texts), request.samples))
        return Reply(samples, Cost(10, sum(len(sample.split()) for sample in samples)))
