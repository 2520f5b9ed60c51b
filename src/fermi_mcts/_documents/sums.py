"""Which of a table's rows are totals of the others.

A row is a total because it adds up. Three rows of a ledger can add up by chance, so the less a row
is set apart, by a word such as "Total" or by blank labels, the less likely the chance must be.
"""

import re
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._documents.columns import ColumnValues

REACH = 500
"""The most rows that a subtotal is looked for over. A grand total may be of any number."""
MOST_SEARCHED = 20_000
"""In a column of more labels than this, only those near its ends are searched for a word."""
EXACT = 1e-9
ROUNDING = 0.005
"""How far a row that calls itself a total may be from the sum of the rounded figures."""

_MEAN = "average|mean|avg|durchschnitt"
_WORD = (
    r"(?:(?:grand|sub)[ -]?)?(?:total[es]?|totaal)|sum(?:me|ma|a)?|(?:ins)?gesamt\w*|zwischensumme"
    rf"|razem|celkem|итого|всего|overall|all|combined|ytd|full year|{_MEAN}|[合小総总][計计]"
)
TOTAL = re.compile(rf"(?i)(?<!\w)(?:{_WORD})(?!\w)")
_ONLY_TOTAL = re.compile(r"(?i)(?:(?:grand|sub)[ -]?)?totals?:?")
_FORMULA = re.compile(r"(?i)=(?:SUM|SUBTOTAL|AVERAGE)\((?:\d+,)?\$?([A-Z]+)[$\d]+:\$?\1[$\d]+\)")

Numbers = NDArray[np.float64]


@dataclass
class Totals:
    rows: set[int] = field(default_factory=set)
    named: list[int] = field(default_factory=list)
    """Those that say what no label of their parts does, such as "Total costs" or "Europe"."""
    doubtful: list[int] = field(default_factory=list)
    """Rows that stand as totals do, but do not add up."""


def find_totals(columns: Sequence[ColumnValues]) -> Totals:
    figures = [each for each in columns if each.kind == "number"]
    labels = [each for each in columns if each.kind != "number"]
    if not figures or (height := len(figures[0].values)) < 2:
        return Totals()
    worded, bare = _worded(labels), _bare(labels, height)
    rows = list(range(height)) if _is_list(labels) else sorted({0, height - 1, *worded, *bare})
    trial = _search(figures, labels, rows[:REACH], worded, bare)
    # Of the many rows from All Saints, or with no category, a few add up by chance.
    tried = Counter(worded.get(row) for row in rows[:REACH] if row in worded or row in bare)
    found = Counter(worded.get(row) for row in trial.rows if row in worded or row in bare)
    usual = {label for label, count in tried.items() if count > 2 and 2 * found[label] <= count}
    if not usual and len(rows) <= REACH:
        return trial
    entries = {row for row in {*worded, *bare} if worded.get(row) in usual} - {height - 1}
    entries -= {row for row in bare if _ONLY_TOTAL.fullmatch(worded.get(row, ""))}
    rows = [row for row in rows if row not in entries]
    worded = {row: label for row, label in worded.items() if row not in entries}
    return _search(figures, labels, rows, worded, bare - entries)


def _search(
    figures: Sequence[ColumnValues],
    labels: Sequence[ColumnValues],
    rows: Sequence[int],
    worded: dict[int, str],
    bare: set[int],
) -> Totals:
    """Try these rows from the top. Each total is left out of the sums for those after it."""
    formulas = {i for x in figures for i, text in x.unread.items() if _FORMULA.fullmatch(text)}
    totals, height = Totals(set(formulas)), len(figures[0].values)
    unread = sorted({row for each in figures for row in each.unread} - formulas)
    whole = np.array([np.nansum(each.values) for each in figures])
    is_list = _is_list(labels)
    after = 0  # The row after the last total.
    for row in (each for each in rows if each not in formulas):
        own = np.array([each.values[row] for each in figures])
        above = _run(figures, range(row - 1, max(row - REACH, 0) - 1, -1), totals.rows)
        below = _run(figures, range(row + 1, min(row + REACH, height)), worded)
        rest, others = whole - np.nan_to_num(own), above if row else below
        latest = above[: row - after]
        if row in worded:
            is_apart = row in bare or bool(_ONLY_TOTAL.fullmatch(worded[row]))
            is_whole = _is_sum(own, rest, ROUNDING if is_apart or row == height - 1 else EXACT)
            if is_apart or is_list:
                has_unread = bisect_left(unread, after) < bisect(unread, row)
                is_total = _sums_a_run(own, above, below) or (
                    (is_apart or len(latest) > 1) and _closes(own, latest, has_unread=has_unread)
                )
            else:
                is_total = len(latest) > 1 and _adds_up(own, latest.sum(0), latest)
            is_mean = re.search(_MEAN, worded[row].lower()) and _is_mean(own, above)
            is_total = is_total or is_whole or bool(is_mean)
        elif row in bare:
            until = next((x for x in range(row + 1, row + REACH) if x in bare), height)
            runs = [run for run in (latest, below[: until - row - 1]) if len(run) > 1]
            is_whole = len(others) > 1 and _adds_up(own, rest, others)
            is_total = is_whole or any(_adds_up(own, run.sum(0), run) for run in runs)
        else:
            digits = 3 if len(others) < 5 or np.any(others < 0) else 1
            is_whole = row in (0, height - 1) and _is_no_chance(own, rest, others, digits)
            is_total = is_whole or (is_list and _heads_a_run(own, above, below))
        if is_total:
            totals.rows.add(row)
            whole, after = rest, row + 1
            if not (is_whole and (row in worded or row in bare)) and _is_named(labels, row):
                totals.named.append(row)
        elif _stands_as_total(labels, row, worded.get(row, ""), own, above):
            totals.doubtful.append(row)
    return totals


def _is_list(labels: Sequence[ColumnValues]) -> bool:
    """Whether each row has a name of its own, as in a budget and not in a ledger."""
    names = labels[0].values if labels else np.array([])
    return 0 < len(names) <= REACH and len(set(names)) == len(names)


def _worded(labels: Sequence[ColumnValues]) -> dict[int, str]:
    """Rows with a word for a total. One with a day of its own is an entry, as from Total Tools."""
    worded: dict[int, str] = {}
    for column in labels:
        worded |= {row: text for row, text in column.unread.items() if TOTAL.search(text)}
    for column in [each for each in labels if each.kind == "label"][:3]:
        if len(distinct := set(column.values)) > MOST_SEARCHED:
            distinct = {*column.values[:REACH], *column.values[-REACH:]}
        if named := set(filter(TOTAL.search, distinct - {None})):
            worded |= {row: text for row, text in enumerate(column.values) if text in named}
    days = [each for each in labels if each.grain == "day"][:1]
    return {
        row: text
        for row, text in worded.items()
        if not any(each.values[row] for each in days) or _ONLY_TOTAL.fullmatch(text)
    }


def _bare(labels: Sequence[ColumnValues], height: int) -> set[int]:
    """Rows that lack at least half of the labels that most rows have, and have no new date."""
    blanks = (np.equal(each.values, np.array(None)) for each in labels)
    usual = [blank for blank in blanks if 2 * blank.sum() <= height]
    bare = np.flatnonzero(2 * np.sum(usual, 0) >= len(usual)).tolist() if usual else []
    days = next((each.values for each in labels if each.grain == "day"), [None] * height)
    return {row for row in bare if not days[row] or days[row] == days[row - 1]}


def _run(figures: Sequence[ColumnValues], rows: range, left_out: Container[int]) -> Numbers:
    """The figures of these rows, the nearest first, with 0 for a blank."""
    kept = np.array([row for row in rows if row not in left_out], int)
    run: Numbers = np.column_stack([each.values[kept] for each in figures])
    return np.nan_to_num(run)


def _equal(own: Numbers, sums: Numbers, tolerance: float = EXACT) -> NDArray[np.bool_]:
    is_near: NDArray[np.bool_] = np.abs(own - sums) <= tolerance * np.abs(sums)
    return is_near & np.not_equal(own, 0)


def _is_sum(own: Numbers, sums: Numbers, tolerance: float = EXACT) -> bool:
    """Whether half of its figures equal one row of `sums`, or any of three digits does."""
    equal = np.atleast_2d(_equal(own, sums, tolerance))
    enough = max(np.count_nonzero(np.nan_to_num(own)) / 2, 1)
    return bool(np.any(equal.sum(1) >= enough) or np.any(_equal(own, sums) & (np.abs(own) >= 100)))


def _adds_up(own: Numbers, sums: Numbers, parts: Numbers) -> bool:
    """Whether it is their sum, and its other figures could be rates or means."""
    is_rate = (parts.min(0) <= own) & (own <= parts.max(0))
    return _is_sum(own, sums) and bool(np.all(_equal(own, sums) | is_rate | np.isnan(own)))


def _is_mean(own: Numbers, above: Numbers) -> bool:
    filled = ~np.isnan(own)
    return len(above) > 1 and bool(_equal(own, above.mean(0), ROUNDING)[filled].all())


def _closes(own: Numbers, parts: Numbers, *, has_unread: bool) -> bool:
    """Whether it is their rounded sum, or may be with their cells that were not read."""
    may_be = has_unread and (np.any(own >= parts.sum(0)) or np.isnan(own).all())
    return bool(may_be) or _is_sum(own, parts.sum(0), ROUNDING)


def _sums_a_run(own: Numbers, above: Numbers, below: Numbers) -> bool:
    """Whether it is the sum of two or more rows that stand next to it."""
    return any(_is_sum(own, run.cumsum(0)[1:]) for run in (above, below))


def _heads_a_run(own: Numbers, above: Numbers, below: Numbers) -> bool:
    """Whether it is the sum of the names beside it, as a continent is of its countries."""
    for run in (above, below):
        for last in np.flatnonzero(_equal(own, (sums := run.cumsum(0))).any(1)):
            if last > 1 and _is_no_chance(own, sums[last], run[: last + 1], 5):
                return True
    return False


def _is_no_chance(own: Numbers, sums: Numbers, parts: Numbers, digits: int) -> bool:
    """Whether it adds up, to so many digits. Two rows need one more, and three columns one less."""
    if len(parts) < 2 or not _adds_up(own, sums, parts):
        return False
    equal = _equal(own, sums)
    fewest = min(len(f"{x:.9e}".partition("e")[0].strip("-0").replace(".", "")) for x in own[equal])
    distinct = min(len(set(column) - {0}) for column in parts.T[equal])
    return distinct > 1 and bool(fewest + (equal.sum() > 2) >= digits + (distinct < 3))


def _is_named(labels: Sequence[ColumnValues], row: int) -> bool:
    own = next((x for x in labels if x.kind == "label" and x.values[row]), None)
    if not own:
        return False
    rest = TOTAL.sub("", own.values[row]).strip(" :-").casefold()
    known = (x for column in labels for i, x in enumerate(column.values[:REACH]) if x and i != row)
    return bool(rest) and rest not in map(str.casefold, known)


def _stands_as_total(
    labels: Sequence[ColumnValues], row: int, word: str, own: Numbers, above: Numbers
) -> bool:
    """Whether it is larger than each row above it, and is called "Total" or ends the table bare."""
    is_bare = bool(labels) and all(x.values[row] is None for x in labels)
    is_last = is_bare and row == len(labels[0].values) - 1
    stands_apart = is_last or _ONLY_TOTAL.fullmatch(word)
    return bool(stands_apart and len(above) and np.any(own > above.max(0)))
