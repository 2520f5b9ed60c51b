"""Running text: the quantities in it, the unit that a question wants, and what names suggest."""

from fermi_mcts._language.hints import detect_language, names_a_share
from fermi_mcts._language.mentions import Mention, find_quantities, parse_quantity, parse_range
from fermi_mcts._language.questions import Wanted, wanted_unit

__all__ = [
    "Mention",
    "Wanted",
    "detect_language",
    "find_quantities",
    "names_a_share",
    "parse_quantity",
    "parse_range",
    "wanted_unit",
]
