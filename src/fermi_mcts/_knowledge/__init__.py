"""Where known values come from: the user, their files, published references and the almanac."""

from fermi_mcts._knowledge.figure import Figure
from fermi_mcts._knowledge.shelves import Knowledge, Working

__all__ = ["Figure", "Knowledge", "Working"]
