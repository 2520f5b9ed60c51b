"""The sheet: its lines, checks, ranges and editing."""

from fermi_mcts._sheet.breakdowns import Breakdown, breakdowns
from fermi_mcts._sheet.checks import leftover, unit_warnings, verdict, warnings_of
from fermi_mcts._sheet.computation import compute, gives
from fermi_mcts._sheet.entries import (
    Values,
    adjusted,
    in_case,
    user_factor,
    with_unit_of,
    with_units_spelt,
    with_values,
)
from fermi_mcts._sheet.factors import (
    Factor,
    are_given,
    ends_in_unit,
    factors_of,
    formula_of,
    line_of,
    recalled,
    sheet_of_formula,
    unknown_line,
    want_of,
)
from fermi_mcts._sheet.indexes import in_words, member_name, read_index, write_index
from fermi_mcts._sheet.lines import (
    ANSWER,
    FILL_IN,
    Case,
    Citation,
    Index,
    Line,
    LineError,
    Sheet,
    checked_question,
    folded,
    names_in,
    unused_name,
)
from fermi_mcts._sheet.notation import open_sheet, read_sheet, write_line, write_sheet
from fermi_mcts._sheet.propagation import Influence, Interval, simulate
from fermi_mcts._sheet.rows import Computed, Row
from fermi_mcts._sheet.steps import joined, over_period, renamed, substituted, without
from fermi_mcts._sheet.typed import entered
