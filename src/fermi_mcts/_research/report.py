"""A report's files: Markdown to read, CSV to compute with, and the figure."""

import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from fermi_mcts._errors import SetupError
from fermi_mcts._extras import require_extra
from fermi_mcts._files import Destination
from fermi_mcts._research.comparisons import (
    Comparisons,
    ResultTable,
    ScoreCurve,
    TableRow,
    conclusion,
    tokens,
)
from fermi_mcts._research.grid import PUBLISHED_METHODS, PUBLISHED_PATHS
from fermi_mcts._research.results import DECADES, csv_text
from fermi_mcts._research.runs import FEWEST_PAIRS, Run, standard_error, summarize
from fermi_mcts._text import one_line

REPORT = "report.md"

_MARKERS = "osD^vP*X"

log = logging.getLogger("fermi_mcts")


def draw(curves: Sequence[ScoreCurve]) -> bytes:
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
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


_LEGEND = (
    "Scores are means ± their standard errors, and a failure scores 0. A difference is in fp@3, on "
    "the questions that both runs have, with a 95% paired bootstrap interval. It is called better "
    f"or worse only if the interval leaves out 0 and there are at least {FEWEST_PAIRS} questions; "
    "no allowance is made for the number of comparisons.\n\n"
    "The published figures are Maruta and Kato's: on all 1,557 questions of their benchmark, with "
    "Llama-3.1-8B-Instruct (MCR and SPRING used other models), N=32, K=8 and m=16. Those of a "
    "variant are for the `paper` method. With another model, budget or set of questions, compare "
    "the order of the rows and not their size. A published difference *holds* if our interval "
    "lies wholly on its side of 0, and *fails* if it lies wholly on the other."
)
_FIGURE_NOTE = (
    "Each point chooses the answer from the first paths of the same stored run, which is not quite "
    "a run with that budget: `tot` was as wide as its full budget, and a `fermi-mcts` path keeps "
    "the votes that its formula got later. In the paper, the search rises, `tot` stays flat and "
    "`cot-sc` dips."
)


def write_report(
    runs: Sequence[Run], out: Path, *, bandwidths: bool = False, overwrite: bool = False
) -> str:
    """Returns the Markdown. If one of the files may not be replaced, none is written."""
    files: dict[str, bytes] = {}
    comparisons = Comparisons(runs)
    parts = ["# Results", _LEGEND]
    for table in [*comparisons.tables(), *([comparisons.bandwidths()] if bandwidths else [])]:
        parts += _add_table(table, files)
    if curves := comparisons.curves():
        files["figure2.csv"] = csv_text(_curve_rows(curves)).encode()
        picture = _add_figure(curves, files)
        parts += ["## Figure 2: score against the number of paths", picture, _FIGURE_NOTE]
        parts += _add_table(comparisons.gains(), files)
    parts += ["## Runs", _markdown(map(_run_cells, comparisons.runs))]
    if names := ", ".join(_escaped(run.folder.name) for run in comparisons.lacking_paths()):
        parts.append(f"Table 3 and Figure 2 need stored paths. Left out, with none: {names}.")
    markdown = "\n\n".join(filter(None, parts)) + "\n"
    files[REPORT] = markdown.encode()
    for each in [Destination(out / name, overwrite=overwrite, rerun=True) for name in files]:
        each.write(files[each.path.name])
    return markdown


def _add_figure(curves: Sequence[ScoreCurve], files: dict[str, bytes]) -> str:
    """Returns its Markdown. The tables are worth having without it."""
    try:
        require_extra("plot", "Drawing figure2.png")
    except SetupError as missing:
        log.warning("%s", missing)
        return "The figure needs the `plot` extra. Its points are in `figure2.csv`."
    files["figure2.png"] = draw(curves)
    return "![fp@3 against the number of paths](figure2.png)"


def _add_table(table: ResultTable, files: dict[str, bytes]) -> list[str]:
    """Returns its paragraphs of Markdown."""
    if not table.lines:
        return []
    files[f"{table.name}.csv"] = csv_text(_csv_rows(table)).encode()
    parts = [f"## {table.title}", table.note, _markdown(map(_cells, table.lines))]
    if table.name == "same-cost":
        said = (conclusion(each, each.reference) for each in table.lines if each.reference)
        parts.append("\n".join(f"- {_escaped(sentence)}" for sentence in said))
    return parts


def _columns(line: TableRow) -> Iterator[tuple[int, Sequence[float]]]:
    return zip(DECADES, zip(*line.scores.values(), strict=True), strict=True)


def _cells(line: TableRow) -> dict[str, str]:
    cells = {"Method": line.label, "n": f"{len(line.scores):,}"}
    for k, scores in _columns(line):
        error = standard_error(scores)
        cells[f"fp@{k}"] = f"{fmean(scores):.3f}" + ("" if error is None else f" ± {error:.3f}")
    published = " / ".join(f"{each:.3f}" for each in line.published or () if each is not None)
    cells |= {"Tokens": f"{tokens(line):,.0f}", "Published": published, "Difference": ""}
    if line.reference and line.differences:
        gap = line.differences[0]
        cells["Difference"] = str(gap)
        if line.reference.run.method != line.run.method or not line.run.variant:
            cells["From"] = line.reference.label.rpartition(": ")[2]
        if gap.pairs < len(line.scores):
            cells["Difference"] += f", on {gap.pairs:,}"
    if line.claim:
        cells["Published difference"] = f"{line.published_difference:+.3f}, {line.claim}"
    return cells


def _run_cells(run: Run) -> dict[str, str]:
    summary = summarize(list(run.results.values()))
    questions, model, seed = run.setting
    error, width = summary["median_error"], summary["median_width"]
    return {
        "Folder": run.folder.name,
        "Questions": questions,
        "Model": model,
        "Seed": str(seed),
        "Failed": f"{summary['failed']:,} of {summary['n']:,}",
        "Median error, decades": "" if error is None else f"{error:.2f}",
        "Within 10×": f"{summary['within_10x']:.0%}",
        "Coverage": f"{summary['coverage']:.0%}",
        "Width, decades": "" if width is None else f"{width:.2f}",
        "Seconds": f"{summary['seconds_per_question']:.1f}",
    }


def _markdown(records: Iterable[dict[str, str]]) -> str:
    """Without columns that are empty throughout."""
    rows = list(records)
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if any(row.get(name) for row in rows)]
    body = ([_escaped(row.get(name, "")) for name in columns] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *body))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&]|(?<!\w)_|_(?!\w)", r"\\\g<0>", one_line(text))


def _csv_rows(table: ResultTable) -> list[list[object]]:
    records = [_csv_record(line) for line in table.lines]
    columns = dict.fromkeys(name for record in records for name in record)
    return [list(columns), *([_rounded(each.get(name)) for name in columns] for each in records)]


def _csv_record(line: TableRow) -> dict[str, object]:
    record: dict[str, object] = {"method": line.label, "run": line.run.folder.name}
    record |= {"n": len(line.scores), "tokens_per_question": tokens(line)}
    published = line.published or (None,) * len(DECADES)
    for (k, scores), figure in zip(_columns(line), published, strict=True):
        record[f"fp@{k}"], record[f"fp@{k}_se"] = fmean(scores), standard_error(scores)
        record[f"published_fp@{k}"] = figure
    if line.reference and line.differences:
        first = line.differences[0]
        record |= {"reference": line.reference.label, "pairs": first.pairs}
        for k, gap in zip(DECADES, line.differences, strict=True):
            name = f"difference_fp@{k}"
            record |= {name: gap.mean, f"{name}_low": gap.low, f"{name}_high": gap.high}
    if line.claim:
        record |= {"published_difference_fp@3": line.published_difference, "claim": line.claim}
    return record


def _curve_rows(curves: Sequence[ScoreCurve]) -> Iterator[Sequence[object]]:
    yield "method", "paths", "n", "fp@3", "fp@3_se"
    for curve in curves:
        for paths, scores in curve.points.items():
            figures = map(_rounded, (fmean(scores), standard_error(scores)))
            yield curve.label, paths, len(scores), *figures


def _rounded(value: object) -> object:
    return round(value, 4) if isinstance(value, float) else value
