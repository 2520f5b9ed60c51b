"""The sheet: its lines, checks, ranges and editing, and the run that stores it."""

from fermi_mcts._sheet.checks import leftover, unit_warnings, verdict, warnings_of
from fermi_mcts._sheet.computation import Computed, LineError, Row, compute
from fermi_mcts._sheet.edits import (
    Uncertainty,
    alternatives,
    edit,
    own_sheet,
    uncertainty,
    worksheet,
)
from fermi_mcts._sheet.entries import Values, adjusted, entered, in_case, user_factor, with_values
from fermi_mcts._sheet.flat import (
    ends_in_unit,
    factor_of,
    line_of,
    recalled,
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
from fermi_mcts._sheet.propagation import Influence, simulate
from fermi_mcts._sheet.record import (
    Branch,
    Distribution,
    Estimate,
    Factor,
    Interval,
    Path,
    Usage,
    are_given,
)
from fermi_mcts._sheet.results import estimate_of, recomputed, sheet_fields
from fermi_mcts._sheet.runs import checked, load, parse_run

__all__ = [
    "ANSWER",
    "FILL_IN",
    "Branch",
    "Case",
    "Citation",
    "Computed",
    "Distribution",
    "Estimate",
    "Factor",
    "Influence",
    "Interval",
    "Line",
    "LineError",
    "Path",
    "Row",
    "Sheet",
    "Source",
    "Uncertainty",
    "Usage",
    "Values",
    "adjusted",
    "alternatives",
    "are_given",
    "checked",
    "checked_question",
    "compute",
    "edit",
    "ends_in_unit",
    "entered",
    "estimate_of",
    "factor_of",
    "folded",
    "in_case",
    "leftover",
    "line_of",
    "load",
    "open_sheet",
    "over_period",
    "own_sheet",
    "parse_run",
    "read_sheet",
    "recalled",
    "recomputed",
    "sheet_fields",
    "sheet_of_formula",
    "simulate",
    "uncertainty",
    "unit_warnings",
    "unknown_line",
    "user_factor",
    "verdict",
    "want_of",
    "warnings_of",
    "with_values",
    "worksheet",
    "write_line",
    "write_sheet",
]
