"""The web page and the JSON API behind it."""

from fermi_mcts._web.guard import check_exposure
from fermi_mcts._web.model_queue import ModelQueue
from fermi_mcts._web.server import WebServer, listen, open_in_browser, page_address
