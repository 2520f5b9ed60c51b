"""The shipped model's recorded replies, so that tests meet real ones without loading it.

After a change to a prompt, a grammar, the almanac, the adapter or its probe, record again with
`python tests/replay.py`, and read the difference in the sheets.
"""

import json
from pathlib import Path

from fermi_mcts import estimate, load_model
from fermi_mcts._models import DEFAULT_MODEL, Reply
from fermi_mcts._search.calibration import SHIPPED, read_calibration
from fermi_mcts._sheet.allowance import without_allowance

RECORDING = Path(__file__).with_name("replay.json")


def recordings():
    return json.loads(RECORDING.read_text(encoding="utf-8"))


def answer(recording, model):
    """The estimate for a recording's question, after any follow-up."""
    found = estimate(recording["question"], model=model, given=recording.get("given"))
    if follow_up := recording.get("follow_up"):
        return estimate(follow_up, model=model, earlier=found)
    return found


def sheet_of(found):
    """As the model wrote and valued it, so that a new calibration needs no new recording."""
    sheet = found.sheet if found.chosen is None else found.paths[found.chosen].sheet
    return [f"{line.name} = {line.text}" for line in without_allowance(sheet).lines]


def _key(request):
    """A request's seed is a hash of its whole prompt. The prompt's end is for a reader."""
    return f"{request.seed} x{request.samples} {request.prompt.text[-40:]}"


class ReplayedModel:
    name = fingerprint = DEFAULT_MODEL
    adapter = read_calibration(SHIPPED).scope["adapter"]

    def __init__(self, replies):
        self.replies = replies

    def generate(self, requests):
        return [self._reply(each, self.replies[_key(each)]) for each in requests]

    def _reply(self, request, recorded):
        if request.probe:
            return Reply((), verdict=recorded)
        return Reply(tuple(recorded.split("\n", request.samples - 1)))

    def most_tokens(self, request):
        return 0

    def reset(self):
        pass


class RecordingModel(ReplayedModel):
    def __init__(self, model):
        super().__init__({})
        self._model = model

    def generate(self, requests):
        for request, reply in zip(requests, self._model.generate(requests), strict=True):
            self.replies[_key(request)] = reply.verdict if request.probe else "\n".join(reply.texts)
        return super().generate(requests)


if __name__ == "__main__":
    shipped, recorded = load_model(), recordings()
    for each in recorded:
        shipped.reset()
        found = answer(each, recorder := RecordingModel(shipped))
        each |= {"value": found.value, "unit": found.unit, "sheet": sheet_of(found)}
        each["replies"] = recorder.replies
    RECORDING.write_text(json.dumps(recorded, indent=1, ensure_ascii=False) + "\n", "utf-8")
