"""An estimate in the terminal."""

from collections.abc import Iterable
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.console import RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text
from rich.tree import Tree

from fermi_mcts._api import Estimate, alternatives, checked, summary, working
from fermi_mcts._api.edits import influences
from fermi_mcts._api.remarks import remarks
from fermi_mcts._api.result import handed_on
from fermi_mcts._api.tables import ShownTable, tables_of
from fermi_mcts._cli.terminal import out
from fermi_mcts._search.paths import Branch
from fermi_mcts._sheet import Breakdown, breakdowns
from fermi_mcts._sheet.allowance import is_allowance
from fermi_mcts._text import one_line

WIDTH = 80
INDENT = 2
HEADLINE_GAP = " " * 8
GAPS = ("", " ", "  ", "  ", "  ")
"""Before a line's sign, name, amount, origin and share of the uncertainty."""
DIM = Style(dim=True)


def print_estimate(estimate: Estimate, *, as_json: bool = False) -> None:
    estimate = checked(estimate)
    if as_json:
        print(handed_on(estimate).model_dump_json(ensure_ascii=True))
        return
    shares = {each.name: each.share for each in influences(estimate)}
    if admission := summary.admission(estimate):
        _print(Text(admission, "bold yellow"))
    _print(_headline(estimate))
    out.line()
    if plan := working.plan(estimate):
        _print(f"{plan}\n", INDENT)
    if table := _working(estimate, shares):
        _print(table, INDENT)
        out.line()
    for line in breakdowns(estimate.computed) if estimate.computed else ():
        _print_tables(estimate, line, shares)
    if cases := summary.cases(estimate):
        _print("\n".join(cases), INDENT)
        out.line()
    for citation in summary.citations(estimate):
        _print(Text(citation, "dim"), INDENT)
    if said := remarks(estimate):
        _print(summary.speaker(estimate)(" ", "").join(said), INDENT)
    if advice := summary.advice(estimate):
        _print(advice, INDENT)
    for warning in (*estimate.warnings, *estimate.hints):
        _print(Text(one_line(warning), "yellow"), INDENT)
    if (other := summary.second_opinion(estimate)) and (table := _working(other, {})):
        heading = (
            "The second opinion, whose lines you can edit:",
            "参考の計算（各行を編集できます）：",
        )
        if estimate.interval.kind == "unconfirmed":
            heading = ("The other reading:", "もう一つの読み方：")
        _print(f"\n{summary.speaker(estimate)(*heading)}\n", INDENT)
        _print(table, INDENT)


def sheet_so_far(estimate: Estimate) -> RenderableType:
    """Its lines alone, with no range or notes, since it may yet be replaced."""
    return _working(estimate, {}) or ""


def print_paths(estimate: Estimate) -> None:
    for index, path in enumerate(estimate.paths):
        _print(_path_heading(estimate, index))
        _print("\n".join(map(one_line, path.steps)), INDENT)


def print_alternatives(estimate: Estimate) -> None:
    estimate = checked(estimate)
    indices = alternatives(estimate)
    _print("Take one of these with --path N." if indices else "This run has no sound formula.")
    for index in indices:
        _print(_path_heading(estimate, index))
        _print(one_line(estimate.paths[index].formula or ""), INDENT)


def print_sentences(sentences: Iterable[str]) -> None:
    _print("\n".join(map(one_line, sentences)))
    out.line()


def print_tree(estimate: Estimate) -> None:
    out.line()
    _print(_tree(estimate.tree) if estimate.tree else f"{one_line(estimate.method)} has no tree.")


def _headline(estimate: Estimate) -> Text:
    figure, spread = Text(summary.headline(estimate), "bold"), Text(summary.range_text(estimate))
    fits = figure.cell_len + len(HEADLINE_GAP) + spread.cell_len <= _width()
    return Text(HEADLINE_GAP if fits else "\n").join([figure, spread])


def _working(estimate: Estimate, shares: dict[str, float]) -> RenderableType | None:
    if steps := working.prose_steps(estimate):
        return "\n".join(steps)
    if not (lines := working.arithmetic(estimate)):
        return None
    rows: list[tuple[str, ...]] = []
    for line in lines:
        origin = _origin(line, shares if estimate.basis != "guess" else {})
        rows.append((line.sign, line.name, line.amount, *origin))
        if line.sign == "=" and line is not lines[-1]:
            rows.append(("",) * 5)
    return _in_columns(rows)


def _origin(line: working.ShownLine, shares: dict[str, float]) -> tuple[str, str]:
    """Where an input came from, and its share of the uncertainty."""
    names = shares.keys() & ([line.line.name] if line.line else line.parts)
    has_ends = names and line.line and (line.line.source == "user" or is_allowance(line.line))
    ends = f", {line.ends}" if has_ends else ""
    share = summary.percentage(sum(shares[name] for name in names)) if names else ""
    return line.standing + ends, share


def _print_tables(estimate: Estimate, line: Breakdown, shares: dict[str, float]) -> None:
    """Too wide a table goes on below, and is turned if it then needs fewer blocks."""
    found = list(tables_of(estimate, line))
    across = line.indexes[1:]
    if across and len(_blocks(found[0])) > 1:
        turned = list(tables_of(estimate, line, turned=True))
        found = min(found, turned, key=lambda tables: len(_blocks(tables[0])))
    for table in found:
        origins = [
            _origin(working.input_line(estimate, row), shares) if row else ("", "")
            for row in table.inputs
        ]
        _print(Text(table.title, "bold"), INDENT)
        for header, *rows in _blocks(table):
            width = max((cell_len(origin) for origin, _ in origins), default=0)
            asides = [f"  {set_cell_size(origin, width)} {share:>5}" for origin, share in origins]
            segments = [Segment(f"{' ' * INDENT}{header}\n", DIM)] if across else []
            for row, aside in zip_longest(rows, asides, fillvalue=""):
                segments += [
                    Segment(" " * INDENT + row),
                    Segment(aside.rstrip(), DIM),
                    Segment.line(),
                ]
            out.print(Segments([*segments, Segment.line()]), crop=False)


def _blocks(table: ShownTable) -> list[list[str]]:
    """Its rows as text, with as many columns as fit. Each block starts with the members."""
    labels, *columns = zip(table.header, *table.rows, strict=True)
    width = max(map(cell_len, labels[len(columns) == 1 :]))
    start = ["  " + set_cell_size(label, width) for label in labels]
    blocks = [start]
    for column in columns:
        width = max(map(cell_len, column)) + 2
        if blocks[-1] is not start and INDENT + cell_len(blocks[-1][0]) + width > _width():
            blocks.append(start)
        cells = (" " * (width - cell_len(cell)) + cell for cell in column)
        blocks[-1] = list(map(str.__add__, blocks[-1], cells))
    return blocks


def _in_columns(rows: list[tuple[str, ...]]) -> Segments:
    """Rich's tables would do, but take most of a long sheet's time."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    widths[0] = 1
    while sum(widths) + sum(map(len, GAPS)) + INDENT > _width() and max(widths[1:4]) > 2:
        widths[widths.index(max(widths[1:4]), 1)] -= 1
    lines: list[Segment] = []
    for row in rows:
        for *cells, share in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
            cells = [*map(set_cell_size, cells, widths), share.rjust(widths[-1])]
            texts = list(map(str.__add__, GAPS, cells))
            lines += [Segment("".join(texts[:3])), Segment("".join(texts[3:]), DIM), Segment.line()]
    return Segments(lines)


def _wrapped(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(out, width, overflow="fold")]


def _path_heading(estimate: Estimate, index: int) -> Text:
    path = estimate.paths[index]
    value = "no answer" if path.value is None else summary.amount(estimate, path.value, path.unit)
    mark = ", chosen" if index == estimate.chosen else ""
    sense = "" if path.sense is None else f", sense {path.sense:.0%}"
    about = f"  reward {path.reward:.2f}, votes {path.votes:.3g}{sense}{mark}"
    return Text.assemble(f"\nPath {index + 1}: ", (value, "bold"), (about, "dim"))


def _tree(branch: Branch) -> Tree:
    about = (
        f"  visits {branch.visits}, mean {branch.mean_reward:.2f}, step {branch.step_reward:.2f}"
    )
    tree = Tree(Text.assemble(one_line(branch.step), (about, "dim")), guide_style="dim")
    tree.children = [_tree(child) for child in branch.children]
    return tree


def _print(content: RenderableType, indent: int = 0) -> None:
    """Print within the width, without the spaces that Rich pads lines with."""
    options = out.options.update(width=max(_width() - indent, 1))
    printed: list[Segment] = []
    for line in out.render_lines(content, options, pad=False):
        while line and not line[-1].text.strip():
            line.pop()
        if line:
            last = Segment(line[-1].text.rstrip(), line[-1].style)
            printed += [Segment(" " * indent), *line[:-1], last]
        printed.append(Segment.line())
    out.print(Segments(printed), crop=False)


def _width() -> int:
    return min(out.width, WIDTH)
