"""Documents in, passages out: a BM25 index on disk."""

from fermi_mcts._knowledge.documents.building import build_index
from fermi_mcts._knowledge.documents.index import Index, open_index
from fermi_mcts._knowledge.documents.passages import Passage, sentences
from fermi_mcts._knowledge.documents.sources import Source, find_sources
from fermi_mcts._knowledge.documents.statements import Statement, statements
from fermi_mcts._knowledge.documents.terms import stem

__all__ = [
    "Index",
    "Passage",
    "Source",
    "Statement",
    "build_index",
    "find_sources",
    "open_index",
    "sentences",
    "statements",
    "stem",
]
