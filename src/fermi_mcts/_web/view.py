"""An estimate as the page shows it. Figures are put into words here, and never in the browser."""

from fermi_mcts import _summary as summary
from fermi_mcts._export import density_svg, tornado_svg
from fermi_mcts._export.report import Report, report_of
from fermi_mcts._record import Branch, Estimate, Interval
from fermi_mcts._worksheet import alternatives

_MEANINGS = {
    "calibrated": (
        "Calibrated: allows for a wrong formula too",
        "較正済み：式の誤りも見込んだ範囲",
    ),
    "spread": ("How far the search’s answers lie apart", "探索で得た答えのばらつき"),
    "propagated": (
        "Propagated: assumes that the formula is right",
        "誤差伝播：式が正しいとした範囲",
    ),
}


def view_of(estimate: Estimate) -> dict[str, object]:
    report = report_of(estimate)
    return {
        "run": estimate.model_dump(mode="json"),
        "language": summary.language(estimate),
        "asked": estimate.question,
        "headline": summary.headline(estimate),
        "ranges": [
            {
                "text": summary.range_text(estimate, each),
                "meaning": report.say(*_MEANINGS[each.kind]),
            }
            for each in _intervals(report)
        ],
        "lines": [_line(estimate, line) for line in summary.arithmetic(estimate)],
        "steps": summary.prose_steps(estimate),
        "citations": summary.citations(estimate),
        "remarks": " ".join(summary.remarks(estimate)),
        "warnings": estimate.warnings,
        "advice": report.advice or "",
        "tornado": tornado_svg(estimate),
        "density": density_svg(estimate),
        "alternatives": [_alternative(estimate, index) for index in alternatives(estimate)],
        "branches": [_branch(each) for each in estimate.tree.children] if estimate.tree else [],
        "provenance": report.provenance,
    }


def _intervals(report: Report) -> list[Interval]:
    """The estimate's own range and, if the figure is the formula's, that of its factors."""
    estimate, found = report.estimate, report.uncertainty
    if found and estimate.basis == "formula" and estimate.interval.kind != "propagated":
        return [estimate.interval, found.interval]
    return [estimate.interval]


def _line(estimate: Estimate, line: summary.Line) -> dict[str, object]:
    factor = line.factor
    is_total = line.sign == "="  # It goes in the column of figures, under those that it comes from.
    varies = factor and factor.low != factor.high
    return {
        "sign": line.sign,
        "name": factor.name if factor else "" if is_total else line.name,
        "nested": line.name.startswith(" "),
        "amount": line.name if is_total else line.amount,
        "standing": line.standing,
        "source": factor.source if factor else None,
        "spread": summary.span(estimate, factor.low, factor.high) if factor and varies else "",
    }


def _alternative(estimate: Estimate, index: int) -> dict[str, object]:
    path = estimate.paths[index]
    amount = summary.amount(estimate, path.value or 0)
    return {"path": index, "formula": path.formula, "amount": amount}


def _branch(branch: Branch) -> dict[str, object]:
    return {
        "step": branch.step,
        "about": f"visits {branch.visits}, mean reward {branch.mean_reward:.2f}",
        "children": [_branch(child) for child in branch.children],
    }
