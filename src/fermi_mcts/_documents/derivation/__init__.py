"""An answer worked out from the files' figures alone, by their words and their units."""

from fermi_mcts._documents.derivation.choice import Working, derive
from fermi_mcts._documents.derivation.demand import Given, without_currency

__all__ = ["Given", "Working", "derive", "without_currency"]
