"""An estimate in the terminal."""

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from fermi_mcts import _summary as summary
from fermi_mcts._cli.terminal import out
from fermi_mcts._practice import Feedback
from fermi_mcts._sheet import Branch, Estimate, alternatives, checked, uncertainty
from fermi_mcts._text import one_line

WIDTH = 80
INDENT = 2
HEADLINE_GAP = " " * 8


def print_estimate(estimate: Estimate, *, as_json: bool = False) -> None:
    estimate = checked(estimate)
    if as_json:
        print(estimate.model_dump_json(ensure_ascii=True))
        return
    found = uncertainty(estimate)
    shares = {each.name: each.share for each in found.influences} if found else {}
    _print(_headline(estimate))
    out.line()
    if working := _working(estimate, shares):
        _print(working, INDENT)
        out.line()
    if cases := summary.cases(estimate):
        _print("\n".join(cases), INDENT)
        out.line()
    for citation in summary.citations(estimate):
        _print(Text(citation, "dim"), INDENT)
    if remarks := summary.remarks(estimate):
        _print(summary.speaker(estimate)(" ", "").join(remarks), INDENT)
    if found and estimate.basis != "guess" and (name := found.look_up_first):
        _print(summary.advice(estimate, name, shares[name]), INDENT)
    for warning in estimate.warnings:
        _print(Text(one_line(warning), "yellow"), INDENT)


def print_paths(estimate: Estimate) -> None:
    for index, path in enumerate(estimate.paths):
        _print(_path_heading(estimate, index))
        _print("\n".join(map(one_line, path.steps)), INDENT)


def print_alternatives(estimate: Estimate) -> None:
    estimate = checked(estimate)
    indices = alternatives(estimate)
    _print("Take one of these with --path N." if indices else "No path of this run has a formula.")
    for index in indices:
        _print(_path_heading(estimate, index))
        _print(one_line(estimate.paths[index].formula or ""), INDENT)


def print_feedback(feedback: Feedback) -> None:
    _print("\n".join(map(one_line, feedback.sentences)))
    out.line()


def print_tree(estimate: Estimate) -> None:
    out.line()
    _print(_tree(estimate.tree) if estimate.tree else f"{one_line(estimate.method)} has no tree.")


def _headline(estimate: Estimate) -> Text:
    figure, spread = Text(summary.headline(estimate), "bold"), Text(summary.range_text(estimate))
    fits = figure.cell_len + len(HEADLINE_GAP) + spread.cell_len <= _width()
    return Text(HEADLINE_GAP if fits else "\n").join([figure, spread])


def _working(estimate: Estimate, shares: dict[str, float]) -> RenderableType | None:
    if steps := summary.prose_steps(estimate):
        return "\n".join(steps)
    if not (lines := summary.arithmetic(estimate)):
        return None
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold")
    table.add_column(overflow="fold")
    table.add_column(overflow="fold", style="dim")
    table.add_column(justify="right", style="dim", no_wrap=True)
    for line in lines:
        standing, share = line.standing, ""
        if line.line and line.line.name in shares and estimate.basis != "guess":
            share = summary.percentage(shares[line.line.name])
            standing += f", {line.ends}" if line.line.source == "user" else ""
        table.add_row(_signed(line), line.amount, standing, share)
        if line.sign == "=" and line is not lines[-1]:
            table.add_row()
    return table


def _signed(line: summary.Entry) -> Table:
    """The sign in a column of its own, so that a long name wraps under itself."""
    name = line.name.lstrip()
    cell = Table.grid()
    cell.add_column(width=2 + len(line.name) - len(name))
    cell.add_column(overflow="fold")
    cell.add_row(line.sign, name)
    return cell


def _path_heading(estimate: Estimate, index: int) -> Text:
    path = estimate.paths[index]
    value = "no answer" if path.value is None else summary.amount(estimate, path.value, path.unit)
    mark = ", chosen" if index == estimate.chosen else ""
    about = f"  reward {path.reward:.2f}, votes {path.votes:.3g}{mark}"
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
    for segments in out.render_lines(content, options, pad=False):
        line = Text.assemble(" " * indent, *((each.text, each.style or "") for each in segments))
        line.rstrip()
        out.print(line, soft_wrap=True)


def _width() -> int:
    return min(out.width, WIDTH)
