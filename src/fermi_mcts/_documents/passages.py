"""Passages, and cutting running text into them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from fermi_mcts._text import one_line

LONGEST_PASSAGE = 1200
"""In characters: about 200 words."""
UNDER = " > "
"""Joins a file's name and its headings."""

_SENTENCE_END = re.compile(
    r"(?<=[.!?]) +(?=[^a-z)(;,])(?<!\b[A-Z]\. )(?<!\b(?:Mr|Ms|Dr|St|Mt|No|ca|vs|Rs)\. )"
    r"(?<!\b(?:e\.g|i\.e|est|Inc|Ltd|avg|Avg)\. )(?<!\b[Aa]pprox\. )(?<!\bc\. )"
    r"|(?<=[。！？])|\n"
)
_PLACE = re.compile(r":\d|, (?:sheet|rows?|pages?|[\d,]+ rows) ")
_FITTING = re.compile(rf"\S.{{0,{LONGEST_PASSAGE - 1}}}(?= |$)|\S{{1,{LONGEST_PASSAGE}}}")


@dataclass(frozen=True)
class Passage:
    document: str
    """What a citation names: an article, or a file and line."""
    text: str
    title: str = ""
    """The subject of the article that it is from. Notes and tables have none."""
    heading: str = ""
    """What a note is filed under: its file's name and its headings."""

    @property
    def titled(self) -> str:
        """As a model reads it."""
        return one_line(f"{self.title or self.heading}: {self.text}")


def file_of(document: str) -> str:
    """The name of the file in a citation, without the place in it."""
    return _PLACE.split(document)[0]


def stem_of(file: str) -> str:
    """A file's name in words, without its folder and suffix."""
    return one_line(re.sub(r"[-_]", " ", PurePosixPath(file.removesuffix(".gz")).stem))


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def pieces(text: str) -> Iterator[str]:
    """The text without control characters, cut between sentences wherever it is too long."""
    text = "\n".join(line for line in map(one_line, text.splitlines()) if line)
    if len(text) <= LONGEST_PASSAGE:
        yield from filter(None, [text])
        return
    piece = ""
    for sentence in sentences(text):
        for part in _FITTING.findall(sentence):
            if piece and len(piece) + len(part) >= LONGEST_PASSAGE:
                yield piece
                piece = ""
            piece = f"{piece}\n{part}" if piece else part
    yield piece
