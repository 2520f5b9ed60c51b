"""The user's files: read into an index on disk, and searched for passages and figures."""

from fermi_mcts._documents.folders import index_of, store_uploads
from fermi_mcts._documents.index import Index, open_index
from fermi_mcts._documents.index_builder import build_index
from fermi_mcts._documents.passages import Passage, sentences
from fermi_mcts._documents.shelf import Documents
from fermi_mcts._documents.sources import Source, find_sources

__all__ = [
    "Documents",
    "Index",
    "Passage",
    "Source",
    "build_index",
    "find_sources",
    "index_of",
    "open_index",
    "sentences",
    "store_uploads",
]
