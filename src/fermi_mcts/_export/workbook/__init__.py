"""An estimate as a workbook to audit: inputs, conversions, live steps, tables and a chart."""

import io

import xlsxwriter

from fermi_mcts._export.report import Report
from fermi_mcts._export.workbook.book import Book
from fermi_mcts._export.workbook.estimate import EstimateWorksheet
from fermi_mcts._export.workbook.tables import TablesWorksheet
from fermi_mcts._export.workbook.trials import SensitivityWorksheet, SolveWorksheet


def workbook(report: Report) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as file:
        book = Book(file, report)
        # Every figure is given its cell before any formula is written, as each may refer to any.
        main = EstimateWorksheet(book)
        columns = enumerate(report.numeric.columns)
        tables = [TablesWorksheet(book, case) for case, column in columns if column.tables]
        if report.sheet.solve:
            SolveWorksheet(book).write()
        main.write()
        for each in tables:
            each.write()
        chart = tables[0].chart(report.main_line) if report.main_line else None
        if book.swept:
            sensitivity = SensitivityWorksheet(book)
            main.write_answers_at_ends(sensitivity.write())
            chart = chart or sensitivity.chart()
        main.finish(chart)
    return content.getvalue()
