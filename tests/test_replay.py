"""The shipped model's recorded replies lead to the same sheets as when they were recorded."""

import pytest
from replay import ReplayedModel, answer, recordings, sheet_of


@pytest.mark.parametrize("recording", recordings(), ids=lambda each: each["question"][:40])
def test_recorded_replies_give_the_recorded_sheet(recording, embedder):
    found = answer(recording, ReplayedModel(recording["replies"]))
    assert sheet_of(found) == recording["sheet"]
    assert (found.value, found.unit) == (pytest.approx(recording["value"]), recording["unit"])
