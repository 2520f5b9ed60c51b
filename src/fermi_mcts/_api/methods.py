"""The table of named methods. A new method is one more row."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from fermi_mcts._default.method import estimate_by_pooling, estimate_by_search
from fermi_mcts._errors import InputError
from fermi_mcts._paper import baselines
from fermi_mcts._paper.mcr import mcr, mcr_index
from fermi_mcts._paper.reasoner import PaperReasoner
from fermi_mcts._paper.spring import passages_index, spring, spring_inputs
from fermi_mcts._search.problem import Findings, Problem
from fermi_mcts._search.searches import search
from fermi_mcts._search.settings import PLAIN_READING, SYMBOLS, Settings

DEFAULT_METHOD = "fermi-mcts"


@dataclass(frozen=True)
class Method:
    run: Callable[[Problem], Iterator[Findings]]
    """Yields all that it has found, whenever that grows."""
    forecast: Callable[[Settings], tuple[int, int]]
    """Roughly the requests and tokens that a question will take."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    """Where its settings differ from the published ones."""
    efforts: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    computes: bool = False
    """Code does its arithmetic, on a sheet. Otherwise the model does, in prose."""
    check: Callable[[Settings], object] = lambda _: None
    """Raises if something that the method needs is missing."""
    reads: tuple[str, ...] = ()
    """Which of the docs, the index and the checkpoint it can use."""
    basis: Literal["prose", "guess"] = "prose"
    """What an answer rests on, if it has no formula."""
    needs_model: bool = True


def _paper_forecast(settings: Settings) -> tuple[int, int]:
    expansions = settings.iterations * min(settings.depth, 3)
    steps = expansions * settings.candidates
    verdicts = settings.iterations * (settings.path_reward == "judge")
    return expansions + steps + verdicts, steps * (14 + 2 * settings.samples) + 200 * verdicts


def _tree_forecast(settings: Settings) -> tuple[int, int]:
    steps = settings.iterations * min(settings.depth, 3) * settings.candidates
    return steps + steps // settings.candidates, 30 * steps


def _chains_forecast(settings: Settings) -> tuple[int, int]:
    return -(-settings.iterations // baselines.CHAINS_PER_BATCH), 100 * settings.iterations


_TYPED: dict[str, object] = {
    **PLAIN_READING,
    "samples": 8,
    "temperature": 0.5,
    "path_reward": "dimensions",
    "adapter": True,
    "facts": True,
}

METHODS: dict[str, Method] = {
    DEFAULT_METHOD: Method(
        estimate_by_search,
        lambda settings: (settings.iterations, 30 * settings.iterations),
        _TYPED | {"branching": 16, "wave": 9, "early_stop": True},
        {
            "low": {"iterations": 5, "candidates": 4},
            "medium": {"iterations": 18},
            "high": {"iterations": 54, "branching": 32, "samples": 16},
        },
        computes=True,
        reads=("docs", "index"),
        basis="guess",
    ),
    "paper": Method(lambda problem: search(problem, PaperReasoner(problem)), _paper_forecast),
    "direct": Method(baselines.direct, lambda _: (1, 40), {"iterations": 1}, basis="guess"),
    "cot": Method(baselines.chains, _chains_forecast, {"iterations": 1}),
    "cot-sc": Method(baselines.chains, _chains_forecast, {"selection": "vote"}),
    "tot": Method(baselines.tree_of_thoughts, _tree_forecast, {"selection": "reward"}),
    "mcr": Method(
        mcr,
        lambda settings: (2 * settings.iterations * settings.depth, 500 * settings.iterations),
        {"iterations": 5, "depth": 5, "temperature": 0.7},
        check=mcr_index,
        reads=("index",),
    ),
    "spring": Method(
        spring,
        lambda _: (1, 650),
        {"iterations": 1, "temperature": 0},
        check=spring_inputs,
        reads=("index", "checkpoint"),
    ),
    "passages": Method(
        spring,
        lambda _: (1, 600),
        {"iterations": 1, "temperature": 0},
        check=passages_index,
        reads=("index",),
    ),
    "constant": Method(baselines.constant, lambda _: (0, 0), basis="guess", needs_model=False),
    "cot-median": Method(
        baselines.chains_to_budget,
        lambda settings: (1 + settings.match_tokens // 800, settings.match_tokens),
        {"selection": "median", "iterations": 4096},
    ),
    "pooling": Method(
        estimate_by_pooling,
        lambda settings: (2 * settings.candidates, 35 * settings.candidates),
        _TYPED | {"candidates": 14, "redraw": False},
        computes=True,
        reads=("docs", "index"),
        basis="guess",
    ),
}


def settings_for(method: str, changes: Mapping[str, object]) -> Settings:
    """The method's own settings, with the user's changes. None means no change."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    row = METHODS[method]
    chosen = {SYMBOLS.get(key, key): value for key, value in changes.items() if value is not None}
    effort = row.efforts.get(str(chosen.get("effort", "medium")), {})
    settings = Settings.checked(**{**row.defaults, **effort, **chosen})
    if not row.computes and (
        settings.adapter or settings.facts or settings.path_reward == "dimensions"
    ):
        raise InputError(
            f"The adapter, facts and dimension check need a sheet, which {method} does not write."
        )
    if settings.effort != "medium" and not row.efforts:
        raise InputError(f"{method} has no --effort. Set its -N, -K and -m instead.")
    for name in ("docs", "index", "checkpoint"):
        if getattr(settings, name) and name not in row.reads:
            raise InputError(f"{method} would not use the {name}.")
    return settings
