"""What is known without the user: constants, published references and a model-written almanac."""

from fermi_mcts._facts.lookup import find_fact
from fermi_mcts._facts.published import find_place, find_rate
from fermi_mcts._facts.related import related_facts

REFERENCES = (find_rate, find_place, find_fact)
"""In order of trust. Each takes a name and a unit, and gives a cited figure or None."""

__all__ = ["REFERENCES", "find_fact", "find_place", "find_rate", "related_facts"]
