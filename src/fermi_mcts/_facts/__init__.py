"""What is known without the user: constants, published references and a model-written almanac."""

from fermi_mcts._facts.lookup import find_fact
from fermi_mcts._facts.nearest import Near, nearest
