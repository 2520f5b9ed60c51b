"""An estimate as a worksheet: edit it, see what matters, split a factor, or compare with it."""

from fermi_mcts._worksheet.editing import alternatives, edit, worksheet
from fermi_mcts._worksheet.practice import Feedback, Match, compare
from fermi_mcts._worksheet.propagation import Influence, Uncertainty, uncertainty
from fermi_mcts._worksheet.refining import refine
from fermi_mcts._worksheet.sheet import check_run

__all__ = [
    "Feedback",
    "Influence",
    "Match",
    "Uncertainty",
    "alternatives",
    "check_run",
    "compare",
    "edit",
    "refine",
    "uncertainty",
    "worksheet",
]
