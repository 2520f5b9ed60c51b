"""An estimate as HTML with its charts: a page of its own, or a fragment for a notebook."""

from fermi_mcts._api import Estimate, summary, working
from fermi_mcts._export.charts import density_svg, tornado_svg
from fermi_mcts._export.renderer import fill
from fermi_mcts._export.report import Report, report_of


def html_page(report: Report) -> str:
    return _html("page.html", report)


def notebook_html(estimate: Estimate) -> str:
    """A fragment with the table and the charts, whose styles reach nothing outside it."""
    return _html("report.html", report_of(estimate))


def _html(template: str, report: Report) -> str:
    tornado, density = tornado_svg(report.estimate), density_svg(report.estimate)
    return fill(
        template, report=report, summary=summary, working=working, tornado=tornado, density=density
    )
