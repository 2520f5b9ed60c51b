"""An estimate as the page shows it. Figures are put into words here, and never in the browser."""

from fermi_mcts import _summary as summary
from fermi_mcts._export import density_svg, tornado_svg
from fermi_mcts._export.report import report_of
from fermi_mcts._sheet import Branch, Estimate, alternatives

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
            for each in [estimate.interval]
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


def _line(estimate: Estimate, line: summary.Entry) -> dict[str, object]:
    factor = line.line
    is_total = (
        line.sign == "=" and not line.amount
    )  # It goes in the column of figures, under those that it comes from.
    return {
        "sign": line.sign,
        "name": factor.name if factor else "" if is_total else line.name,
        "nested": line.name.startswith(" "),
        "amount": line.name if is_total else line.amount,
        "standing": line.standing,
        "source": factor.source if factor else None,
        "spread": line.ends,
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
