"""Figure 2: the score against the number of paths."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from fermi_mcts._evaluation.comparisons import Curve
from fermi_mcts._evaluation.scores import standard_error
from fermi_mcts._evaluation.variants import PUBLISHED_METHODS, PUBLISHED_PATHS
from fermi_mcts._files import replacing

_MARKERS = "osD^vP*X"


def draw(curves: Sequence[Curve], path: Path) -> None:
    from matplotlib.figure import Figure  # Without pyplot, no display is ever looked for.

    figure = Figure(figsize=(7, 4.6), dpi=150, layout="constrained")
    axes = figure.subplots()
    ticks = {count for curve in curves for count in curve.points if count.bit_count() == 1}
    key = ""
    for number, curve in enumerate(curves):
        counts, colour = list(curve.points), f"C{number}"
        marker = _MARKERS[number % len(_MARKERS)]
        means = np.array([fmean(scores) for scores in curve.points.values()])
        errors = np.array([standard_error(scores) or 0 for scores in curve.points.values()])
        axes.plot(counts, means, color=colour, marker=marker, label=curve.label.replace("$", r"\$"))
        axes.fill_between(counts, means - errors, means + errors, color=colour, alpha=0.12, lw=0)
        if (published := PUBLISHED_METHODS.get(curve.method)) and published[0]:
            axes.plot(PUBLISHED_PATHS, published[0], color=colour, marker=marker, fillstyle="none")
            ticks |= {2**power for power in range(PUBLISHED_PATHS.bit_length())}
            key = " Hollow marks: published, with an 8B model on 1,557 questions."
    axes.set_xscale("log", base=2)
    axes.set_xticks(sorted(ticks), map(str, sorted(ticks)))
    axes.set(xlabel="Paths", ylabel="fp@3")
    axes.set_title(f"Bands: one standard error.{key}", fontsize=9, color="0.35")
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    with replacing(path) as scratch:
        figure.savefig(scratch)
