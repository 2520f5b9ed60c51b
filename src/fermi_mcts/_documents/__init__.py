"""The user's files: read into an index on disk, and searched for passages and figures."""

from fermi_mcts._documents.database import Column, Database, Table
from fermi_mcts._documents.documents import Documents
from fermi_mcts._documents.folders import index_of
from fermi_mcts._documents.index import FileIndex, open_index
from fermi_mcts._documents.index_builder import build_index, database_of, update_index
from fermi_mcts._documents.passages import Passage, sentences
from fermi_mcts._documents.sources import SourceFile, find_sources

__all__ = [
    "Column",
    "Database",
    "Documents",
    "FileIndex",
    "Passage",
    "SourceFile",
    "Table",
    "build_index",
    "database_of",
    "find_sources",
    "index_of",
    "open_index",
    "sentences",
    "update_index",
]
