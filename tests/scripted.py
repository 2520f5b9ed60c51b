"""A model that replies from a script, for testing logic."""

import re
from itertools import cycle, islice

from fermi_mcts._models import Cost, Reply
from fermi_mcts._models.grammar import follows

TUNERS = "How many piano tuners work in Chicago?"
BY_PIANOS = """want: tuner
route: demand
population of Chicago = ? person
pianos per person = ? piano/person
pianos per tuner = ? piano/tuner
answer = [population of Chicago] * [pianos per person] / [pianos per tuner]"""
BY_PEOPLE = """want: tuner
route: supply
population of Chicago = ? person
people per piano tuner = ? person/tuner
answer = [population of Chicago] / [people per piano tuner]"""

SHEETS = "sheets"
"""A script's key for the sheets that the model writes. Any other key is the end of a prompt."""
TUNERS_SCRIPT = {
    SHEETS: [BY_PIANOS, BY_PEOPLE, BY_PIANOS],
    "population of Chicago:": ["2.7 million"],
    "pianos per person:": ["0.02", "0.02", "0.02", "0.025"],
    "pianos per tuner:": ["600", "600", "600", "700"],
    "people per piano tuner:": ["20,000"],
    "A:": ["50"],
}
"""With `facts=False`, the answer is 2.7 million * 0.02 / 600 = 90."""


def written_sheet(want, *lines):
    return "\n".join([f"want: {want}", "route: parts", *lines])


def cue(request):
    """The prompt, with "population of Chicago:" for the sentence that asks for that guess."""
    return re.sub(" is about$| About$", lambda end: ":" * ("is" in end[0]), request.prompt.text)


def next_rows(sheets, request):
    """How each sheet goes on, of those that fit the rows so far and the grammar."""
    lead = request.prompt.lead
    rows = [each[len(lead) :].split("\n")[0] for each in sheets if each.startswith(lead)]
    return [row for row in rows if follows(request.grammar, row)] or [""]


class ScriptedModel:
    """Replies with the script's texts in turn, and otherwise with nothing.

    A script is a function of the request, or a mapping such as `TUNERS_SCRIPT`.
    """

    name = fingerprint = adapter = "scripted"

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
        samples = tuple(islice(cycle(self._texts(request)), request.samples))
        return Reply(samples, Cost(10, sum(len(sample.split()) for sample in samples)))

    def _texts(self, request):
        if callable(self.script):
            return self.script(request)
        if request.grammar and SHEETS in self.script:
            return next_rows(self.script[SHEETS], request)
        text = cue(request)
        return next((self.script[end] for end in self.script if text.endswith(end)), [""])
