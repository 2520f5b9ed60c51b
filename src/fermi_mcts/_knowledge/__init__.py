"""Where known values come from: the user, their files, published references and the almanac."""

from fermi_mcts._knowledge.derivation import Working
from fermi_mcts._knowledge.figure import Figure
from fermi_mcts._knowledge.shelves import Knowledge

__all__ = ["Figure", "Knowledge", "Working"]
