"""Taking an estimate along: a workbook, Markdown, a page, Squiggle source, and charts."""

from fermi_mcts._export.formats import FORMATS, export, render
