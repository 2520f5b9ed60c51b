"""The paper's tables: their rows, what it published for each, and the runs that fill them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from fermi_mcts._api.methods import METHODS, own_settings
from fermi_mcts._errors import InputError
from fermi_mcts._research.configuration import Trial
from fermi_mcts._research.folder import read_configuration
from fermi_mcts._research.results import RESULTS, Result, read_results

Published = tuple[float | None, ...]
"""fp@3, fp@5 and fp@10, from Llama-3.1-8B-Instruct on all 1,557 questions."""

SEARCHES = ("paper", "fermi-mcts")
CONTROL = "cot-median"
POOLING = "pooling"
"""The default method's second control: the same steps, and no search."""

PUBLISHED_METHODS: dict[str, Published] = {
    "mcr": (0.234, None, None),
    "spring": (0.307, 0.413, 0.571),
    "direct": (0.146, 0.196, 0.266),
    "cot": (0.463, 0.569, 0.700),
    "cot-sc": (0.466, 0.560, 0.681),
    "tot": (0.434, 0.555, 0.708),
    "paper": (0.489, 0.599, 0.733),
}
PUBLISHED_PATHS = 32
PUBLISHED_SELECTIONS: dict[str, Published] = {
    "reward": (0.408, 0.527, 0.683),
    "vote": (0.428, 0.545, 0.694),
    "density": PUBLISHED_METHODS["paper"],
}


@dataclass(frozen=True)
class Variant:
    name: str
    changes: Mapping[str, object]
    table: int | None = None
    """The paper's table. A variant in none is of the default method only."""
    published: Published | None = None


VARIANTS = (
    Variant(
        "neither reward", {"step_reward": "none", "path_reward": "none"}, 2, (0.434, 0.553, 0.705)
    ),
    Variant("no path reward", {"path_reward": "none"}, 2, (0.437, 0.553, 0.701)),
    Variant("no step reward", {"step_reward": "none"}, 2, (0.484, 0.597, 0.736)),
    Variant("stated confidence", {"step_reward": "confidence"}, 4, (0.469, 0.582, 0.726)),
    Variant("stated error range", {"step_reward": "range"}, 4, (0.460, 0.571, 0.708)),
    Variant("exact agreement", {"step_reward": "agreement"}, 4, (0.476, 0.584, 0.723)),
    Variant("the model as judge", {"path_reward": "judge"}),
    Variant("no adapter", {"adapter": False}),
    Variant("no facts", {"facts": False}),
    Variant("no redraw", {"redraw": False}),
    Variant("no new routes", {"routes": False}),
)
WITH_INDEX = "with an index"

VARIED = {"step_reward", "path_reward", "selection", "adapter", "facts", "index"}
VARIED |= {"redraw", "routes"}
"""The settings that make a search a variant. Any other is part of its budget."""


SMALL_BUDGET = {"iterations": 8, "candidates": 3, "samples": 8}
"""For the paper's methods. The default search has no published budget, and keeps its own."""
STEP_BANDWIDTHS = (0.1, 0.3, 1.0)

_SIZED = ("cot-sc", "tot", *SEARCHES)
"""The methods that -N sizes. Any other has one chain, or a budget of its own."""


def grid(
    ablated: str, settings: Mapping[str, object], seed: int, *, full: bool
) -> dict[str, Trial]:
    """By the name of each run's folder, with Table 1 first. A search precedes its control."""
    if ablated not in SEARCHES:
        raise InputError(f"Only {' and '.join(SEARCHES)} have variants, not {ablated!r}.")
    shared = dict(settings)
    index, checkpoint = shared.pop("index", None), shared.pop("checkpoint", None)
    if fixed := sorted(shared.keys() & (VARIED | {"match_tokens"})):
        raise InputError(f"The grid varies {fixed[0]} itself. To set it, use `fermi eval`.")
    if checkpoint and not index:
        raise InputError("--checkpoint needs --index, from which spring takes its passages.")

    def trial(method: str, **changes: object) -> Trial:
        stated = shared if full or METHODS[method].computes else SMALL_BUDGET | shared
        takes = METHODS[method].takes - (
            set() if method in _SIZED else {"iterations", "candidates"}
        )
        return Trial.of(method, {k: v for k, v in stated.items() if k in takes} | changes, seed)

    trials = {method: trial(method) for method in ("constant", "direct", "cot", "cot-sc", "tot")}
    if index:
        trials["mcr"] = trial("mcr", index=index)
    if checkpoint:
        trials["spring"] = trial("spring", index=index, checkpoint=checkpoint)
        trials["passages"] = trial("passages", index=index)
    for search in SEARCHES:
        trials[search] = trial(search)
        _, tokens = trials[search].forecast(1)
        trials[f"{CONTROL}-for-{search}"] = trial(CONTROL, match_tokens=tokens)
    trials[POOLING] = trial(POOLING)
    computes, takes = METHODS[ablated].computes, METHODS[ablated].takes
    variants = {
        each.name: each.changes
        for each in VARIANTS
        if (each.table or computes) and takes.issuperset(each.changes)
    }
    if index and computes:
        variants[WITH_INDEX] = {"index": index}
    for name, changes in variants.items():
        trials[f"{ablated}-{name.replace(' ', '-')}"] = trial(ablated, **changes)
    return trials


def step_bandwidths(name: str, search: Trial) -> dict[str, Trial]:
    """The search as it is, then at each other step bandwidth.

    The runs share a cache, so one asks the model only where it has taken a different step.
    """
    stated = own_settings(search.method, search.settings)
    return {name: search} | {
        f"{name}-step-bandwidth-{width:g}": Trial.of(
            search.method, stated | {"step_bandwidth": width}, search.seed
        )
        for width in STEP_BANDWIDTHS
        if width != search.settings.step_bandwidth
    }


def narrowed(trials: Mapping[str, Trial], names: Collection[str]) -> dict[str, Trial]:
    for name in names:
        if name not in trials:
            raise InputError(f"The grid has no run {name!r}. Choose from {', '.join(trials)}.")
    return {name: trial for name, trial in trials.items() if not names or name in names}


def matched(name: str, trial: Trial, out: Path) -> Trial:
    """The trial, with a control given the tokens that its search took, or that it began with."""
    if trial.method != CONTROL:
        return trial
    search = name.removeprefix(f"{CONTROL}-for-")
    if (begun := read_configuration(out / name)) and _tokens(out / name):
        budget = begun.all_settings()["match_tokens"]
    elif spent := _tokens(out / search):
        budget = max(1, round(fmean(spent)))
    else:
        raise InputError(f"{name} takes its budget from the run {search}. Run that first.")
    stated = own_settings(CONTROL, trial.settings)
    return Trial.of(CONTROL, stated | {"match_tokens": budget}, trial.seed)


def seconds_so_far(folder: Path, trial: Trial) -> list[float]:
    """Of each answer that the folder holds. Those at other settings say nothing of this run."""
    begun = read_configuration(folder)
    if not begun or begun.departures(begun.continued(trial)):
        return []
    return [result.seconds for result in _results(folder)]


def _tokens(folder: Path) -> list[int]:
    return [result.tokens for result in _results(folder)]


def _results(folder: Path) -> list[Result]:
    return read_results(folder / RESULTS) if (folder / RESULTS).is_file() else []
