"""Each question's paths without their text: enough to choose again, and fit to commit."""

from __future__ import annotations

import pathlib
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from fermi_mcts._evaluation.keys import read_key
from fermi_mcts._evaluation.log import LOG, Entry, entries
from fermi_mcts._evaluation.results import DECADES, Scores, scores_of
from fermi_mcts._files import write_text
from fermi_mcts._inquiry.selection import ballot_of, is_sane
from fermi_mcts._language import Wanted, wanted_unit
from fermi_mcts._quantities import Quantity, natural_unit
from fermi_mcts._record import Stored
from fermi_mcts._sheet import Path

FORMAT = 1
PATHS = "paths.jsonl"
FAILED: Scores = (0.0,) * len(DECADES)


class Ending(NamedTuple):
    value: float | None
    unit: str
    reward: float
    votes: float
    scores: Scores
    """What the question would score if this path answered it. The key itself is not kept."""


class Endings(Stored):
    format: int = FORMAT
    id: str
    wanted: str | None = None
    """The unit that the question asks for, and whether it names it."""
    named: bool = False
    is_arithmetic: bool = False
    least_share: float = 0.0
    paths: tuple[Ending, ...] = ()

    @classmethod
    def of(cls, entry: Entry) -> Endings:
        if (estimate := entry.estimate) is None or entry.key is None:
            return cls(id=entry.id)
        wanted, key = wanted_unit(estimate.question), read_key(entry.key)

        def ending(index: int, path: Path) -> Ending:
            figure = Quantity(path.value or 0.0, path.unit)
            if not is_sane(figure):
                return Ending(None, "", 0.0, 0.0, FAILED)
            if index == estimate.chosen:
                shown = Quantity(estimate.value, estimate.unit)
            else:  # A stored path is in the unit of the answer that won.
                shown = figure if wanted.named else natural_unit(figure)
            value, reward, votes = (
                float(f"{n:.12g}") for n in (figure.value, path.reward, path.votes)
            )
            return Ending(value, path.unit, reward, votes, scores_of(shown, key))

        paths = tuple(ending(*each) for each in enumerate(estimate.paths))
        ballot = ballot_of(estimate.paths, wanted)
        return cls(
            id=entry.id,
            wanted=wanted.unit,
            named=wanted.named,
            is_arithmetic=bool(ballot and ballot.is_arithmetic),
            least_share=ballot.least_share if ballot else 0.0,
            paths=paths,
        )

    def scores(self, selection: str, bandwidth: float, count: int | None = None) -> Scores:
        """If the answer is chosen in this way, from the first `count` paths."""
        paths = [
            Path(value=each.value, unit=each.unit, reward=each.reward, votes=each.votes, steps=())
            for each in self.paths[:count]
        ]
        if not (ballot := ballot_of(paths, Wanted(self.wanted, self.named, None))):
            return FAILED
        ballot = replace(ballot, is_arithmetic=self.is_arithmetic, least_share=self.least_share)
        return self.paths[ballot.winner(selection, bandwidth)].scores


def read_paths(folder: pathlib.Path, ids: Collection[str]) -> dict[str, Endings]:
    """Of these questions, those that the folder has. The log supplies what the file lacks."""
    file, log = folder / PATHS, folder / LOG
    lines = enumerate(file.read_bytes().splitlines() if file.is_file() else [], 1)
    stored = (Endings.from_json(line, f"{file}, line {n},") for n, line in lines if line.strip())
    found = {each.id: each for each in stored}
    if (missing := set(ids) - found.keys()) and log.exists():
        found |= {entry.id: Endings.of(entry) for entry in entries(log) if entry.id in missing}
    return {id: found[id] for id in ids if id in found}


def write_paths(folder: pathlib.Path, ids: Collection[str]) -> None:
    kept = read_paths(folder, ids).values()
    write_text(folder / PATHS, "".join(f"{each.model_dump_json()}\n" for each in kept))
