"""What a report says: which runs stand in which table, and what each is compared with."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from statistics import fmean

from fermi_mcts._api.methods import METHODS
from fermi_mcts._research.grid import (
    CONTROL,
    POOLING,
    PUBLISHED_METHODS,
    PUBLISHED_SELECTIONS,
    SEARCHES,
    VARIANTS,
    Published,
)
from fermi_mcts._research.results import Scores
from fermi_mcts._research.runs import Difference, Run, paired_differences

SAME_COST = 1.25
"""Token counts within this ratio count as the same budget."""

BANDWIDTHS = (0.1, 0.2, 0.3, 0.5, 1.0, 2.0)
"""Of the answer density, in decades: those that a report compares when asked to."""

_ORDER = ["constant", "passages", *PUBLISHED_METHODS, "fermi-mcts", CONTROL, POOLING]
_SELECTIONS = {"reward": "highest reward", "vote": "weighted vote", "density": "density"}


@dataclass(frozen=True)
class TableRow:
    label: str
    run: Run
    scores: Mapping[str, Scores]
    published: Published | None = None
    reference: "TableRow | None" = None

    @cached_property
    def differences(self) -> list[Difference]:
        return paired_differences(self.scores, self.reference.scores) if self.reference else []

    @property
    def published_difference(self) -> float | None:
        """In fp@3, where the paper makes this same comparison."""
        other = self.reference
        if not (other and other.run.method == "paper" and other.published and self.published):
            return None
        ours, theirs = self.published[0], other.published[0]
        return None if ours is None or theirs is None else round(ours - theirs, 3)

    @property
    def claim(self) -> str:
        """What our interval says of the published difference's sign."""
        if not (published := self.published_difference) or not self.differences:
            return ""
        if (verdict := self.differences[0].verdict) not in ("better", "worse"):
            return "undecided"
        return "holds" if (verdict == "better") == (published > 0) else "fails"


@dataclass(frozen=True)
class ResultTable:
    name: str
    """Of its CSV file."""
    title: str
    note: str
    lines: list[TableRow]


@dataclass(frozen=True)
class ScoreCurve:
    label: str
    method: str
    points: dict[int, list[float]]
    """For each number of paths, every question's fp@3."""


class Comparisons:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = sorted(runs, key=lambda run: (run.setting, _rank(run.method), run.budget))
        self._whole = [run for run in self.runs if not run.variant]
        self._searches = [run for run in self._whole if run.method in SEARCHES]
        self._many_paths = [r for r in self._whole if r.method in (*SEARCHES, "tot", "cot-sc")]

    def tables(self) -> list[ResultTable]:
        against = "Each difference is from the same search with nothing changed."
        if any(run.variant and METHODS[run.method].computes for run in self.runs):
            against += " A typed path's reward uses entropy, whatever ranks its steps."
        return [
            ResultTable("table1", "Table 1: methods", "", list(self._methods())),
            ResultTable(
                "retrieval", "SPRING against the passages alone", "", list(self._retrieval())
            ),
            ResultTable(
                "table2", "Table 2: rewards", against, list(self._variants(2, "both rewards"))
            ),
            ResultTable(
                "table3",
                "Table 3: answer selection",
                "The answer is chosen again from the same stored paths.",
                list(self._selections()),
            ),
            ResultTable(
                "table4", "Table 4: step reward", against, list(self._variants(4, "entropy"))
            ),
            ResultTable(
                "variants", "Other variants", against, list(self._variants(None, "unchanged"))
            ),
            ResultTable(
                "same-cost",
                "Search against sampling at the same cost",
                f"`{CONTROL}` takes the median of as many chains as its tokens pay for. "
                f"`{POOLING}` follows each formula of one draw, and searches no further.",
                list(self._against_sampling()),
            ),
        ]

    def bandwidths(self) -> ResultTable:
        note = (
            "Each answer is chosen again from the same stored paths, and compared with the first "
            "run as it was. Choose on development questions, never on the test set."
        )
        return ResultTable("bandwidths", "Bandwidths", note, list(self._bandwidths()))

    def gains(self) -> ResultTable:
        note = "What each method gains from its first path to all of them."
        return ResultTable("figure2-gains", "Figure 2's ends", note, list(self._gains()))

    def curves(self) -> list[ScoreCurve]:
        return [self._curve(run) for run in self._many_paths if run.paths]

    def lacking_paths(self) -> list[Run]:
        return [run for run in self._many_paths if not run.paths]

    def label(self, run: Run) -> str:
        """Says whatever tells this run from the others."""
        twins = [each for each in self.runs if self._plain_label(each) == self._plain_label(run)]
        is_twin = sum(each.variant == run.variant for each in twins) > 1
        return self._plain_label(run) + (f" in {run.folder.name}" if is_twin else "")

    def _plain_label(self, run: Run) -> str:
        parts = zip(*(each.setting for each in self.runs), strict=True)
        questions, model, seed = run.setting
        words = zip((questions, model, f"seed {seed}"), parts, strict=True)
        details = [run.budget, *(word for word, values in words if len(set(values)) > 1)]
        return (
            f"{run.method} ({said})" if (said := ", ".join(filter(None, details))) else run.method
        )

    def _line(self, run: Run, name: str = "", published: Published | None = None) -> TableRow:
        label = f"{self.label(run)}: {name}" if name else self.label(run)
        return TableRow(label, run, run.scores, published)

    def _methods(self) -> Iterator[TableRow]:
        for run in self._whole:
            line = self._line(run, published=PUBLISHED_METHODS.get(run.method))
            search = next((each for each in self._searches if each.setting == run.setting), run)
            reference = self._line(search, published=PUBLISHED_METHODS.get(search.method))
            yield line if search is run else replace(line, reference=reference)

    def _retrieval(self) -> Iterator[TableRow]:
        for run, control in product(self._whole, repeat=2):
            if (run.method, control.method, control.setting) == ("spring", "passages", run.setting):
                yield replace(self._line(run), reference=self._line(control))

    def _variants(self, table: int | None, unchanged: str) -> Iterator[TableRow]:
        published = PUBLISHED_METHODS["paper"] if table else None
        families = defaultdict(list)
        for run in self.runs:
            families[run.method, run.budget, run.setting].append(run)
        for family in families.values():
            base = next((run for run in family if not run.variant), None)
            reference = self._line(base, unchanged, published) if base else None
            varied = [(run.variant, run) for run in family if run.variant]
            varied.sort(key=lambda pair: [*VARIANTS, pair[0]].index(pair[0]))
            lines = [
                replace(self._line(run, variant.name, variant.published), reference=reference)
                for variant, run in varied
                if variant.table == table
            ]
            yield from [*lines, reference] if lines and reference else lines

    def _selections(self) -> Iterator[TableRow]:
        for run in (each for each in self._searches if each.paths):
            *rivals, density = (
                TableRow(
                    f"{self.label(run)}: {name}", run, run.rescored(key), PUBLISHED_SELECTIONS[key]
                )
                for key, name in _SELECTIONS.items()
            )
            yield from (replace(line, reference=density) for line in rivals)
            yield density

    def _bandwidths(self) -> Iterator[TableRow]:
        firsts: dict[object, TableRow] = {}
        for run in (each for each in self._searches if each.paths):
            first = firsts.setdefault((run.method, run.setting), self._line(run))
            for width in BANDWIDTHS:
                label = f"{self.label(run)}: bandwidth {width:g}"
                yield TableRow(
                    label, run, run.rescored("density", bandwidth=width), reference=first
                )

    def _gains(self) -> Iterator[TableRow]:
        for run in (each for each in self._many_paths if each.paths):
            first = TableRow(f"{self.label(run)}: first path", run, run.rescored(paths=1))
            yield replace(self._line(run, "all paths"), reference=first)

    def _against_sampling(self) -> Iterator[TableRow]:
        """Each search beside its controls nearest in cost, on the questions that both have."""
        for search, kind in product(self._searches, (CONTROL, POOLING)):
            if kind == POOLING and not METHODS[search.method].computes:
                continue
            pairs = [
                (self._on_shared(control, search), self._on_shared(search, control))
                for control in self._whole
                if (control.method, control.setting) == (kind, search.setting)
                and control.results.keys() & search.results.keys()
            ]
            if pairs:
                control, line = min(pairs, key=lambda pair: abs(math.log(cost_ratio(*pair))))
                yield from (control, replace(line, reference=control))

    def _on_shared(self, run: Run, other: Run) -> TableRow:
        scores = {id: each for id, each in run.scores.items() if id in other.results}
        return TableRow(self.label(run), run, scores)

    def _curve(self, run: Run) -> ScoreCurve:
        most = max(1, *(len(each.paths) for each in run.paths))
        counts = sorted({min(2**power, most) for power in range(most.bit_length() + 1)})
        points = {n: [each[0] for each in run.rescored(paths=n).values()] for n in counts}
        return ScoreCurve(self.label(run), run.method, points)


def tokens(line: TableRow) -> float:
    return fmean(line.run.results[id].tokens for id in line.scores)


def cost_ratio(line: TableRow, reference: TableRow) -> float:
    return max(tokens(line), 1) / max(tokens(reference), 1)


def conclusion(search: TableRow, control: TableRow) -> str:
    """Search is called better only if the interval shows it, and it spent no more."""
    difference, ratio = search.differences[0], cost_ratio(search, control)
    cost = f"{tokens(search):,.0f} tokens a question against {tokens(control):,.0f}"
    rival = "pooling" if control.run.method == POOLING else "sampling"
    if difference.verdict not in ("better", "worse"):
        finding = f"is not shown to differ from {rival} on these {difference.pairs:,} questions"
    elif ratio > SAME_COST if difference.verdict == "better" else ratio < 1 / SAME_COST:
        finding = f"scores differently from {rival}, but the budgets are too unequal to say why"
    else:
        finding = f"is {difference.verdict} than {rival}"
    return f"{search.label} {finding}, at {cost}."


def _rank(method: str) -> int:
    return [*_ORDER, method].index(method)
