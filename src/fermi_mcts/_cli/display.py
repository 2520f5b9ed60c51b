"""An estimate in the terminal."""

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from fermi_mcts import _summary as summary
from fermi_mcts._cli.terminal import out
from fermi_mcts._record import Branch, Estimate
from fermi_mcts._text import one_line


def print_estimate(estimate: Estimate, *, as_json: bool = False) -> None:
    if as_json:
        print(estimate.model_dump_json(ensure_ascii=True))
        return
    headline = (summary.headline(estimate), "bold")
    out.print(Text.assemble(headline, " " * 8, summary.range_text(estimate)), "", sep="\n")
    if working := _working(estimate):
        _print_indented(working)
        out.print()
    for factor in estimate.factors:
        if cited := factor.citation:
            _print_indented(one_line(f'{factor.name}: "{cited.quote}" ({cited.document})'), "dim")
    if remarks := summary.remarks(estimate):
        _print_indented(" ".join(remarks))
    for warning in estimate.warnings:
        _print_indented(one_line(warning), "yellow")


def print_paths(estimate: Estimate) -> None:
    for index, path in enumerate(estimate.paths):
        value = (
            "no answer" if path.value is None else summary.amount(estimate, path.value, path.unit)
        )
        mark = ", chosen" if index == estimate.chosen else ""
        about = f"  reward {path.reward:.2f}, votes {path.votes:.3g}{mark}"
        out.print(Text.assemble(f"\nPath {index + 1}: ", (value, "bold"), (about, "dim")))
        _print_indented("\n".join(map(one_line, path.steps)))


def print_tree(estimate: Estimate) -> None:
    out.print()
    out.print(
        _tree(estimate.tree) if estimate.tree else f"{one_line(estimate.method)} has no tree."
    )


def _working(estimate: Estimate) -> RenderableType | None:
    if estimate.basis == "prose" and estimate.chosen is not None:
        return "\n".join(map(one_line, estimate.paths[estimate.chosen].steps))
    table = Table.grid(padding=(0, 3))
    for style in ("", "", "dim"):
        table.add_column(style=style, overflow="fold")
    for line in summary.arithmetic(estimate):
        indent = "  " if line.name.startswith(" ") else ""
        table.add_row(
            f"{line.sign or ' '} {indent}{one_line(line.name)}", line.amount, line.standing
        )
    return table if table.rows else None


def _tree(branch: Branch) -> Tree:
    about = (
        f"  visits {branch.visits}, mean {branch.mean_reward:.2f}, step {branch.step_reward:.2f}"
    )
    tree = Tree(Text.assemble(one_line(branch.step), (about, "dim")), guide_style="dim")
    tree.children = [_tree(child) for child in branch.children]
    return tree


def _print_indented(content: RenderableType, style: str = "") -> None:
    out.print(Padding(content, (0, 0, 0, 2), expand=False), style=style)
