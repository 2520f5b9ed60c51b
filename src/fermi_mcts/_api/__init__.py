"""What the library offers: `estimate`, `calc` and `edit`, their result, and its file.

Only the names that need no model are gathered here, so that work on a sheet starts quickly.
"""

from fermi_mcts._api.edits import Uncertainty, alternatives, edit, own_sheet, uncertainty, worksheet
from fermi_mcts._api.result import Estimate, estimate_of, recomputed
from fermi_mcts._api.runs import checked, load, parse_run
