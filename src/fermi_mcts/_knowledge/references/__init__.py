"""Reference facts: physical constants, chemistry and a model-written almanac."""

from fermi_mcts._knowledge.references.fact import Fact
from fermi_mcts._knowledge.references.lookup import find_fact
from fermi_mcts._knowledge.references.related import related_facts

__all__ = ["Fact", "find_fact", "related_facts"]
