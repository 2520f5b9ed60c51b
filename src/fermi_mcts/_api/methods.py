"""The table of named methods. A new method is one more row."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from fermi_mcts._default.method import estimate_by_pooling, estimate_by_search
from fermi_mcts._errors import InputError
from fermi_mcts._paper import baselines
from fermi_mcts._paper.mcr import mcr, mcr_index
from fermi_mcts._paper.reasoner import paper
from fermi_mcts._paper.spring import passages_index, spring, spring_inputs
from fermi_mcts._search.paths import Findings
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.settings import PLAIN_READING, SYMBOLS, Settings

DEFAULT_METHOD = "fermi-mcts"


@dataclass(frozen=True)
class Method:
    run: Callable[[Problem], Iterator[Findings]]
    """Yields all that it has found, whenever that grows."""
    forecast: Callable[[Settings], tuple[int, int]]
    """Roughly the requests and tokens that a question will take."""
    takes: frozenset[str]
    """The settings that act under it. Any other is refused."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    """Where its settings differ from the published ones."""
    efforts: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    computes: bool = False
    """Code does its arithmetic, on a sheet. Otherwise the model does, in prose."""
    check: Callable[[Settings], object] = lambda _: None
    """Raises if something that the method needs is missing."""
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


_RANGE = frozenset({"level", "calibration"})
_METERED = _RANGE | {"time", "max_tokens"}
_PROMPTED = _METERED | {"temperature", "chat", "independent"}
_CHOSEN = _PROMPTED | {"selection", "bandwidth"}
_CHAINS = _CHOSEN | {"iterations", "depth"}
_REWARDED = frozenset({"samples", "step_bandwidth", "path_reward", "judge_examples"})
_TREE = frozenset({"iterations", "exploration", "branching", "early_stop"})
_SHEETS = _CHOSEN | _REWARDED | {"adapter", "facts", "docs", "index", "redraw"}
_RETRIEVED = _METERED | {"index", "force_number"}

_SHEET_DEFAULTS: dict[str, object] = {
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
        _SHEETS | _TREE | {"effort", "candidates", "routes", "second_reading"},
        _SHEET_DEFAULTS | {"branching": 16, "early_stop": True, "second_reading": True},
        {
            "low": {"iterations": 5, "candidates": 1},
            "medium": {"iterations": 18, "candidates": 1},
            "high": {"iterations": 28, "candidates": 3},
        },
        computes=True,
        basis="guess",
    ),
    "paper": Method(
        paper,
        _paper_forecast,
        _CHAINS | _REWARDED | _TREE | {"candidates", "wave", "step_reward", "step_context"},
    ),
    "direct": Method(
        baselines.direct, lambda _: (1, 40), _CHAINS - {"depth"}, {"iterations": 1}, basis="guess"
    ),
    "cot": Method(baselines.chains, _chains_forecast, _CHAINS, {"iterations": 1}),
    "cot-sc": Method(baselines.chains, _chains_forecast, _CHAINS, {"selection": "vote"}),
    "tot": Method(
        baselines.tree_of_thoughts,
        _tree_forecast,
        _CHAINS | {"candidates"},
        {"selection": "reward"},
    ),
    "mcr": Method(
        mcr,
        lambda settings: (2 * settings.iterations * settings.depth, 500 * settings.iterations),
        _PROMPTED | {"iterations", "depth", "index"},
        {"iterations": 5, "depth": 5, "temperature": 0.7},
        check=mcr_index,
    ),
    "spring": Method(spring, lambda _: (1, 650), _RETRIEVED | {"checkpoint"}, check=spring_inputs),
    "passages": Method(spring, lambda _: (1, 600), _RETRIEVED, check=passages_index),
    "constant": Method(
        baselines.constant, lambda _: (0, 0), _RANGE, basis="guess", needs_model=False
    ),
    "cot-median": Method(
        baselines.chains_to_budget,
        lambda settings: (1 + settings.match_tokens // 800, settings.match_tokens),
        _CHAINS | {"match_tokens"},
        {"selection": "median", "iterations": 4096},
    ),
    "pooling": Method(
        estimate_by_pooling,
        lambda settings: (2 * settings.candidates, 90 * settings.candidates),
        _SHEETS | {"candidates"},
        _SHEET_DEFAULTS | {"candidates": 6, "redraw": False},
        computes=True,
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
    for name in sorted(chosen.keys() - row.takes):
        letter = next((f" ({key})" for key in SYMBOLS if SYMBOLS[key] == name), "")
        takers = ", ".join(other for other, each in METHODS.items() if name in each.takes)
        raise InputError(f"{method} has no setting {name}{letter}. It is a setting of {takers}.")
    if settings.path_reward == "dimensions" and not row.computes:
        raise InputError(f"The dimension check needs a sheet, which {method} does not write.")
    return settings


def own_settings(method: str, settings: Settings) -> dict[str, JsonValue]:
    """Those that the method takes, as a run records them."""
    return settings.model_dump(mode="json", include=set(METHODS[method].takes))
