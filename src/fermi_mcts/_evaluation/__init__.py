"""Many questions at once: reading them, answering them, scoring and reporting."""

from fermi_mcts._evaluation.log import Entry, read_log

__all__ = ["Entry", "read_log"]
