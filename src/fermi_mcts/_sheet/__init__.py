"""The sheet: its lines, checks, ranges and editing, and the run that stores it."""

from fermi_mcts._sheet.checks import leftover, unit_warnings, verdict, warnings_of
from fermi_mcts._sheet.computation import Computed, LineError, Row, compute
from fermi_mcts._sheet.entries import Values, adjusted, entered, in_case, user_factor, with_values
from fermi_mcts._sheet.figures import Factor, are_given
from fermi_mcts._sheet.flat import (
    ends_in_unit,
    factor_of,
    line_of,
    recalled,
    sheet_fields,
    sheet_of_formula,
    unknown_line,
    want_of,
)
from fermi_mcts._sheet.lines import (
    ANSWER,
    FILL_IN,
    Case,
    Citation,
    Line,
    Sheet,
    Source,
    checked_question,
    folded,
)
from fermi_mcts._sheet.notation import open_sheet, read_sheet, write_line, write_sheet
from fermi_mcts._sheet.periods import over_period
from fermi_mcts._sheet.propagation import Distribution, Influence, Interval, simulate

__all__ = [
    "ANSWER",
    "FILL_IN",
    "Case",
    "Citation",
    "Computed",
    "Distribution",
    "Factor",
    "Influence",
    "Interval",
    "Line",
    "LineError",
    "Row",
    "Sheet",
    "Source",
    "Values",
    "adjusted",
    "are_given",
    "checked_question",
    "compute",
    "ends_in_unit",
    "entered",
    "factor_of",
    "folded",
    "in_case",
    "leftover",
    "line_of",
    "open_sheet",
    "over_period",
    "read_sheet",
    "recalled",
    "sheet_fields",
    "sheet_of_formula",
    "simulate",
    "unit_warnings",
    "unknown_line",
    "user_factor",
    "verdict",
    "want_of",
    "warnings_of",
    "with_values",
    "write_line",
    "write_sheet",
]
