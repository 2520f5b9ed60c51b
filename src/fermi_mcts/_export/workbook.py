"""An estimate as a workbook, in which changing a factor's cell changes the answer."""

import io
from collections.abc import Mapping
from typing import Any

from fermi_mcts import _summary as summary
from fermi_mcts._export.expressions import expression, number
from fermi_mcts._export.report import Report
from fermi_mcts._quantities import Formula, Literal, Quantity, Unknown, format_formula, literals
from fermi_mcts._sheet import Sheet
from fermi_mcts._text import one_line

_FUNCTIONS = {
    "sqrt": "SQRT({})",
    "log": "LN({})",
    "log10": "LOG10({})",
    "log2": "LOG({}, 2)",
    "exp": "EXP({})",
}
_HEADINGS = (
    ("Factor", "要素"),
    ("Value", "値"),
    ("Unit", "単位"),
    ("Low (5%)", "下限 (5%)"),
    ("High (95%)", "上限 (95%)"),
    ("Source", "根拠"),
    ("Answer at low", "下限での答え"),
    ("Answer at high", "上限での答え"),
    ("SI per unit", "SI換算係数"),
)
_STYLES: dict[str, dict[str, object]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 14},
    "bold": {"bold": True},
    "heading": {"bold": True, "bottom": 1},
    "input": {"font_color": "#0000C0", "bg_color": "#FFF9E0"},
    "note": {"font_color": "#595959"},
}
ANSWER_ROW = 3
FIRST_FACTOR_ROW = 7


class _Cells:
    """Writes each cell as its own type, so that text is never taken for a formula or a link."""

    def __init__(self, book: Any) -> None:
        self._page = book.add_worksheet("Estimate")
        self._styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        self._page.set_column("A:A", 44)
        self._page.set_column("B:I", 17)

    def text(self, cell: str, text: str, style: str = "plain") -> None:
        text = one_line(text)[:32_000]
        # XlsxWriter takes text between <r> and </r> for markup, and would not escape it.
        text += " " if text.endswith("</r>") else ""
        if text:
            self._page.write_string(cell, text, self._styles[style])

    def number(self, cell: str, value: float, style: str = "plain") -> None:
        self._page.write_number(cell, value, self._styles[style])

    def formula(self, cell: str, formula: str, value: float, style: str = "plain") -> None:
        """`value` is what a viewer shows if it does not calculate."""
        self._page.write_formula(cell, f"={formula}", self._styles[style], value)


def workbook(report: Report) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        cells, estimate = _Cells(book), report.estimate
        cells.text("A1", report.title, "title")
        is_check = report.sheet and estimate.basis != "formula"
        label = report.say("Cross-check", "検算") if is_check else report.say("Answer", "答え")
        cells.text(f"A{ANSWER_ROW}", label, "bold")
        cells.text(f"C{ANSWER_ROW}", estimate.unit, "bold")
        if report.sheet:
            last_row = _write_sheet(cells, report, report.sheet)
        else:
            cells.number(f"B{ANSWER_ROW}", estimate.value, "bold")
            last_row = ANSWER_ROW
        for row, note in enumerate(_notes(report), last_row + 2):
            cells.text(f"A{row}", note, "note")
    return content.getvalue()


def _write_sheet(cells: _Cells, report: Report, sheet: Sheet) -> int:
    """Write the factors, the conversions and the answer, and give the last row used."""
    estimate, influences = report.estimate, report.influences
    cells.text(f"A{ANSWER_ROW + 1}", format_formula(sheet.formula), "note")
    for column, heading in zip("ABCDEFGHI", _HEADINGS, strict=True):
        cells.text(f"{column}{FIRST_FACTOR_ROW - 1}", report.say(*heading), "heading")

    # A number with a unit, such as `1 week`, gets a row too, so that its conversion shows.
    inputs: dict[str | Literal, Quantity] = {
        **{factor.name: Quantity(factor.value, factor.unit) for factor in sheet.factors},
        **{each: each.quantity for each in literals(sheet.formula) if each.quantity.unit},
    }
    rows = {key: row for row, key in enumerate(inputs, FIRST_FACTOR_ROW)}
    for key, quantity in inputs.items():
        name = key if isinstance(key, str) else report.say("fixed in the formula", "式の中の定数")
        cells.text(f"A{rows[key]}", name)
        cells.number(f"B{rows[key]}", quantity.value, "input")
        _write_unit(cells, rows[key], quantity.unit)
    last_row = FIRST_FACTOR_ROW + len(inputs)
    cells.text(f"A{last_row}", report.say("unit of the answer", "答えの単位"), "note")
    _write_unit(cells, last_row, estimate.unit)

    def answer(moved: str | None = None, column: str = "B") -> str:
        terms = {
            key: _in_si(f"{column if key == moved else 'B'}{row}", row, inputs[key].unit)
            for key, row in rows.items()
        }
        return _from_si(_in_cells(sheet.formula, terms), last_row, estimate.unit)

    cells.formula(f"B{ANSWER_ROW}", answer(), sheet.value_in(estimate.unit), "bold")
    for factor in sheet.factors:
        row = rows[factor.name]
        cells.text(f"F{row}", summary.standing(factor, estimate))
        if influence := influences.get(factor.name):
            cells.number(f"D{row}", factor.low, "input")
            cells.number(f"E{row}", factor.high, "input")
            cells.formula(f"G{row}", answer(factor.name, "D"), influence.low)
            cells.formula(f"H{row}", answer(factor.name, "E"), influence.high)
    return last_row


def _write_unit(cells: _Cells, row: int, unit: str) -> None:
    cells.text(f"C{row}", unit)
    cells.number(f"I{row}", to_si(unit)[0], "note")


def _in_cells(formula: Formula, terms: Mapping[str | Literal, str]) -> str:
    def term(leaf: Literal | Unknown) -> str:
        if isinstance(leaf, Unknown):
            return terms[leaf.name]
        return terms.get(leaf) or number(leaf.quantity.value)

    return expression(formula, term, _FUNCTIONS)


def _in_si(cell: str, row: int, unit: str) -> str:
    if not unit:
        return cell
    _, offset = to_si(unit)
    return f"({cell} * I{row}{f' + {number(offset)}' if offset else ''})"


def _from_si(formula: str, row: int, unit: str) -> str:
    if not unit:
        return formula
    _, offset = to_si(unit)
    return f"({formula}{f' - {number(offset)}' if offset else ''}) / I{row}"


def _notes(report: Report) -> list[str]:
    estimate = report.estimate
    exported = f"{summary.headline(estimate)}, {summary.range_text(estimate)}"
    return [
        report.say(
            "As exported (these notes do not follow the cells):",
            "書き出した時点の内容（セルを変えても更新されません）：",
        ),
        exported,
        *summary.prose_steps(estimate),
        *filter(None, [report.advice]),
        *report.notes,
        *summary.citations(estimate),
        report.provenance,
    ]
