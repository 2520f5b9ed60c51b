"""The export formats, and the writers of the two plainest: Markdown and the sheet."""

import os
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from fermi_mcts._api import Estimate, summary, working
from fermi_mcts._api.remarks import where_asked
from fermi_mcts._api.result import run_file
from fermi_mcts._errors import InputError
from fermi_mcts._export.renderer import fill
from fermi_mcts._export.report import Report, report_of
from fermi_mcts._files import write_for_program
from fermi_mcts._sheet import write_line, write_sheet
from fermi_mcts._text import one_line


def markdown(report: Report) -> str:
    return fill("report.md", report=report, summary=summary, working=working)


def sheet_file(report: Report) -> str:
    """The sheet's text, with any doubt above it and the warnings below, as comments."""
    sheet = report.estimate.sheet or report.sheet
    if doubts := working.doubts(report.estimate):
        first, *rest = sheet.lines
        first = first.model_copy(update={"heading": "\n".join([*doubts, first.heading]).strip()})
        sheet = sheet.model_copy(update={"lines": (first, *rest)})
    said = [*report.estimate.warnings, *where_asked(report.estimate)]
    if report.estimate.basis == "guess" and (other := report.estimate.second_opinion):
        heading = report.say("The second opinion:", "参考の計算：")
        said += [heading, f"want: {other.want or 'count'}", *map(write_line, other.lines)]
    comments = "".join(f"# {one_line(each)}\n" for each in said)
    return write_sheet(sheet) + (comments and f"\n{comments}")


FORMATS = {
    ".xlsx": "workbook:workbook",
    ".svg": "slide:slide",
    ".csv": "plain_cells:plain_cells",
    ".md": "formats:markdown",
    ".html": "page:html_page",
    ".squiggle": "squiggle:squiggle",
    ".fermi": "formats:sheet_file",
}
"""Each writer of a `Report` by its file and function, so that a format pays only for its own."""

Kind = Literal["xlsx", "svg", "csv", "md", "html", "squiggle", "fermi", "json"]
"""What a server hands out: an export, or the run file."""
MEDIA_TYPES: dict[Kind, str] = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "svg": "image/svg+xml",
    "csv": "text/csv",
    "md": "text/markdown",
    "html": "text/html",
    "squiggle": "text/plain",
    "fermi": "text/plain",
    "json": "application/json",
}
LONGEST_NAME = 60


def rendered(run: Estimate, kind: Kind) -> bytes:
    return run_file(run) if kind == "json" else render(run, f".{kind}")


def file_name(title: str, kind: Kind) -> str:
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", title.lower()))
    return f"{'-'.join(words)[:LONGEST_NAME].strip('-') or 'estimate'}.{kind}"


def export(estimate: Estimate, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write the estimate in the format that the path ends with.

    `.xlsx` is a workbook with live formulas, `.svg` a chart for a slide, `.csv` plain cells, `.md`
    Markdown, `.html` one self-contained page, `.squiggle` Squiggle source, and `.fermi` the sheet.

    A file that exists is replaced if this function wrote it and nobody has changed it since, and
    otherwise only with `overwrite`.
    """
    content = render(estimate, Path(path).suffix)
    write_for_program(Path(path), content, overwrite=overwrite, rerun=True)


def render(estimate: Estimate, suffix: str) -> bytes:
    """The content of the file that `export` would write for a suffix such as ".md"."""
    if suffix.lower() not in FORMATS:
        raise InputError(f"There is no format {suffix!r}. Choose from {', '.join(FORMATS)}.")
    writer = resolve_name(f"{__package__}.{FORMATS[suffix.lower()]}")
    content: str | bytes = writer(report_of(estimate))
    return content.encode() if isinstance(content, str) else content
