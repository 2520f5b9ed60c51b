"""The web page and the JSON API behind it."""

from fermi_mcts._web.desk import Desk
from fermi_mcts._web.guard import check_exposure
from fermi_mcts._web.server import Server, listen, page_address

__all__ = ["Desk", "Server", "check_exposure", "listen", "page_address"]
