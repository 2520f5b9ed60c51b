"""The user's files: read into an index on disk, and searched for passages and figures."""

from fermi_mcts._documents.documents import Documents
from fermi_mcts._documents.folders import index_of
from fermi_mcts._documents.index import FileIndex, open_index
from fermi_mcts._documents.index_builder import build_index, update_index
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.sources import SourceFile, find_sources
