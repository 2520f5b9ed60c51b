"""Setting a student's own sheet beside an estimate. No model is loaded."""

from fermi_mcts._practice.attempts import check_attempt
from fermi_mcts._practice.feedback import Feedback, compare, review
from fermi_mcts._practice.matches import Match
